/* A depth image as point cloud files, for `cloud` and `stereo`. */
#ifndef CLI_DEPTH_CLOUD_H
#define CLI_DEPTH_CLOUD_H

#include <voxrig/camera.h>

#include "cli.h"

/* Makes *image on the command's device, with these pixels. The caller releases it in any case. */
vxr_status cli_upload(const cli *cli, const vxr_pixels *pixels, vxr_image *image);

/* Makes *pixels from an image. The caller destroys them in any case. */
vxr_status cli_download(const cli *cli, vxr_image image, vxr_pixels *pixels);

typedef struct cli_cloud {
    const vxr_intrinsics *intrinsics;
    double depth_scale;        /* 0: the default */
    double max_range;          /* 0: none */
    const vxr_pixels *colours; /* or NULL */

    /* Results. */
    size_t points;
    double nearest, farthest; /* in depth */
} cli_cloud;

/* Writes each of `paths`, and says so. */
vxr_status cli_write_cloud(const cli *cli, cli_cloud *cloud, vxr_image depth,
                           const cli_list *paths);

#endif
