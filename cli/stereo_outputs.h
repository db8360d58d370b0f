/* The files that `voxrig stereo` writes. */
#ifndef CLI_STEREO_OUTPUTS_H
#define CLI_STEREO_OUTPUTS_H

#include <voxrig/rectify.h>

#include "cli.h"

typedef struct cli_stereo_outputs {
    cli_list disparity, depth; /* either may name point clouds too */
    const char *preview, *confidence, *views[2];
    double depth_scale, max_range;
    cli_option options[9];
} cli_stereo_outputs;

/* Empties `outputs` and gives its options, for a .group entry. */
const cli_option *cli_stereo_output_options(cli_stereo_outputs *outputs);

/* Fails, as wrong usage, if there is no output or one cannot be made from these arguments. */
vxr_status cli_stereo_outputs_check_names(const cli *cli, const cli_stereo_outputs *outputs,
                                          bool calibrated);

/* Fails if one could not be written, given the two views. */
vxr_status cli_stereo_outputs_check_files(const cli_stereo_outputs *outputs,
                                          const vxr_pixels views[2]);

typedef struct cli_stereo_result {
    vxr_image views[2], disparity, confidence;
    const vxr_stereo_geometry *geometry; /* NULL without a calibration */
} cli_stereo_result;

vxr_status cli_stereo_outputs_write(const cli *cli, const cli_stereo_outputs *outputs,
                                    const cli_stereo_result *result);

#endif
