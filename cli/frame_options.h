/* Frames in, a filter on the device, frames out: what `median`, `diff` and `clean` share. */
#ifndef CLI_FRAME_OPTIONS_H
#define CLI_FRAME_OPTIONS_H

#include <voxrig/io/frame_filter.h>
#include <voxrig/io/recording.h>

#include "cli.h"

#define CLI_FRAMES_DETAILS                                                                         \
    "IN is an image, a folder of images, Y4M video, or raw frames with --raw; - is stdin.\n"       \
    "OUT is an image, a folder, images by index (out/%04d.png), .y4m or .raw; - is stdout,\n"      \
    "in the input's kind.\n"

typedef struct cli_frames {
    const char *input;
    cli_list outputs;
    vxr_frame_reader_options raw;
    vxr_recording *recording; /* if the command sets it, the frames are this one's */
    cli_option options[4];
} cli_frames;

/* Empties `frames` and gives IN, -o and --raw, for an entry {.group = cli_frames_options(...)}. */
const cli_option *cli_frames_options(cli_frames *frames);

typedef struct cli_filter {
    /* Called once, with the device open. Changes `frames` from the input's to the output's. */
    vxr_status (*prepare)(void *data, vxr_frames_info *frames);

    /* As in vxr_frame_filter. */
    vxr_plane_filter *queue;
    vxr_status (*written)(void *data, int worker, const vxr_frame *frame);

    bool any_shape; /* the output has the input's shape, which may change from image to image */
    void *data;
} cli_filter;

/* Opens the device, takes every frame through the filter, and returns the exit status. */
int cli_filter_frames(cli *cli, const cli_frames *frames, const cli_filter *filter);

#endif
