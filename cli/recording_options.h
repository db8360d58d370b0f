/* The options of every command that reads a recording. */
#ifndef CLI_RECORDING_OPTIONS_H
#define CLI_RECORDING_OPTIONS_H

#include <voxrig/io/recording.h>

#include "cli.h"

/* It points into itself, so it must stay where it is. */
typedef struct cli_recording {
    vxr_recording_options options;
    cli_list topics;
    cli_option group[15], frames_group[4], colour_group[5];
} cli_recording;

/* For an entry of the command's options: {.group = cli_recording_group(&recording)}. */
const cli_option *cli_recording_group(cli_recording *recording);

/* The same for --every, --start and --end. */
const cli_option *cli_recording_frames_group(cli_recording *recording);

/* And for --colour-intrinsics and so on. */
const cli_option *cli_recording_colour_group(cli_recording *recording);

/* An entry of its own, since simulated frames are never bad. */
cli_option cli_skip_bad_option(cli_recording *recording);

/* After cli_parse. Adds --threads and the listener. */
const vxr_recording_options *cli_recording_options(cli *cli, cli_recording *recording);

#endif
