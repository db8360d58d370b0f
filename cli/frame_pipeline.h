/* Frames in, a filter on the device, frames out: what `median`, `diff` and `clean` share. */
#ifndef CLI_FRAME_PIPELINE_H
#define CLI_FRAME_PIPELINE_H

#include <voxrig/image.h>
#include <voxrig/io/frames.h>

#include "cli.h"

/* The most frames that are under way at once. */
#define CLI_MAX_LANES 16

#define CLI_FRAMES_DETAILS                                                                         \
    "IN is an image, a folder of images, Y4M video, or raw frames with --raw; - is stdin.\n"       \
    "OUT is an image, a folder, images by index (out/%04d.png), .y4m or .raw; - is stdout,\n"      \
    "in the input's kind.\n"

typedef struct cli_frames {
    const char *input;
    cli_list outputs;
    vxr_frame_reader_options raw;
    cli_option options[4];
} cli_frames;

/* Empties `frames` and gives IN, -o and --raw, for an entry {.group = cli_frames_options(...)}. */
const cli_option *cli_frames_options(cli_frames *frames);

typedef struct cli_filter {
    /* Called once, with the device open. Changes `frames` from the input's to the output's. */
    vxr_status (*prepare)(void *data, vxr_frames_info *frames);

    /* Queues the work for one plane. No two calls overlap, and frames come in order. */
    vxr_status (*queue)(void *data, vxr_stream *stream, int lane, int plane, vxr_image source,
                        vxr_image target);

    /* May be NULL. Called when a frame has been written; these calls come in order too. */
    vxr_status (*written)(void *data, int lane, const vxr_frame *frame);

    bool any_shape; /* the output has the input's shape, which may change from image to image */
    void *data;
} cli_filter;

/* Opens the device, takes every frame through the filter, and returns the exit status. */
int cli_filter_frames(cli *cli, const cli_frames *frames, const cli_filter *filter);

#endif
