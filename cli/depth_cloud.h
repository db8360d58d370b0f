/* A depth image as point cloud files, for `cloud` and `stereo`. */
#ifndef CLI_DEPTH_CLOUD_H
#define CLI_DEPTH_CLOUD_H

#include <voxrig/io/cloud_file.h>

#include "cli.h"

/* Makes *image on the command's device, with these pixels. The caller releases it in any case. */
vxr_status cli_upload(const cli *cli, const vxr_pixels *pixels, vxr_image *image);

/* Makes *pixels from an image. The caller destroys them in any case. */
vxr_status cli_download(const cli *cli, vxr_image image, vxr_pixels *pixels);

/* Writes each of `paths`, and says so. */
vxr_status cli_write_clouds(const cli *cli, const cli_list *paths, vxr_image depth,
                            const vxr_intrinsics *intrinsics,
                            const vxr_depth_cloud_options *options,
                            vxr_depth_cloud_summary *summary);

#endif
