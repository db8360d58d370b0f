/* --intrinsics and --depth-scale, for the commands that take depth images. */
#ifndef CLI_CAMERA_OPTIONS_H
#define CLI_CAMERA_OPTIONS_H

#include <voxrig/io/calibration.h>

#include "cli.h"

typedef struct cli_camera {
    const char *source;        /* --intrinsics, or NULL */
    double depth_scale;        /* --depth-scale; after cli_camera_read, else the file's; else 0 */
    vxr_intrinsics intrinsics; /* set by cli_camera_read if there is a source */
    cli_option options[3];
} cli_camera;

/* Empties `camera` and gives its options, for an entry {.group = cli_camera_options(&camera)}. */
const cli_option *cli_camera_options(cli_camera *camera);

/* Reads the source, if there is one, for images of this shape. Its size may be 0: see
 * vxr_intrinsics_fit. */
vxr_status cli_camera_read(cli *cli, cli_camera *camera, const vxr_pixels *shape);

#endif
