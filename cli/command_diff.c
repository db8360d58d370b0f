#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <voxrig/difference.h>
#include <voxrig/io/output.h>

#include "frame_options.h"

typedef enum mode {
    MODE_SUBTRACT,
    MODE_ABSOLUTE,
    MODE_MASK,
    MODE_RESIDUAL,
    MODE_RESTORE,
} mode;

typedef struct diff {
    cli *cli;
    cli_frames frames;
    mode mode;
    const char *reference, *counts_path;
    double threshold;
    bool luma;
    vxr_difference_options options;

    vxr_difference *planes[VXR_MAX_PLANES];
    vxr_buffer counts[VXR_MAX_FRAME_WORKERS]; /* of changed pixels, in the first plane */
    vxr_output *counts_file;
    uint64_t changed;
} diff;

/* The first frame of any kind of input. Raw frames are laid out as the input's are. */
static vxr_status read_reference(const diff *self, vxr_frame *frame)
{
    vxr_frame_reader *reader = NULL;
    vxr_status status = vxr_frame_reader_open(&reader, self->reference, &self->frames.raw);
    if (status == VXR_ERROR_ARGUMENT)
        status = vxr_frame_reader_open(&reader, self->reference, NULL);
    bool got = false;
    if (status == VXR_OK)
        status = vxr_frame_reader_read(reader, frame, &got);
    vxr_frame_reader_close(&reader);
    VXR_TRY(status);
    return got ? VXR_OK : vxr_fail(VXR_ERROR_FORMAT, "%s holds no frames", self->reference);
}

static vxr_status set_reference(const diff *self, const vxr_frame *reference,
                                const vxr_frame *shape, int plane)
{
    const vxr_pixels *is = &reference->planes[plane], *must = &shape->planes[plane];
    if (plane >= reference->plane_count)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the reference %s has fewer planes than the frames' %d; give it as Y4M, or "
                        "compare the first plane alone with --luma",
                        self->reference, shape->plane_count);
    if (is->width != must->width || is->height != must->height || is->format != must->format)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the reference %s is %dx%d %s%s, but the frames are %dx%d %s",
                        self->reference, is->width, is->height, vxr_format_name(is->format),
                        plane ? " in its chroma" : "", must->width, must->height,
                        vxr_format_name(must->format));
    vxr_stream *stream = self->cli->stream;
    vxr_image image = {0};
    VXR_TRY(vxr_image_create(&image, self->cli->device, is->width, is->height, is->format, NULL));
    vxr_status status = vxr_image_upload(stream, is, image);
    if (status == VXR_OK)
        status = vxr_difference_set_reference(stream, self->planes[plane], image);
    (void)vxr_image_release(&image);
    return status;
}

static vxr_status load_reference(const diff *self, const vxr_frame *shape)
{
    vxr_frame reference = {0};
    vxr_status status = read_reference(self, &reference);
    for (int i = 0; status == VXR_OK && i < shape->plane_count; i++)
        status = set_reference(self, &reference, shape, i);
    vxr_frame_destroy(&reference);
    return status;
}

static vxr_status prepare_mask(diff *self, vxr_frames_info *frames)
{
    const vxr_format sample = vxr_format_sample(frames->shape.planes[0].format);
    if (sample != VXR_F32 && self->threshold >= ldexp(1, frames->bits) - 1)
        cli_warn(self->cli, "no difference of %d-bit samples is above a threshold of %g",
                 frames->bits, self->threshold);
    frames->bits = 8;
    for (int i = 0; i < frames->shape.plane_count; i++)
        frames->shape.planes[i].format = VXR_U8;
    for (int i = 0; i < VXR_MAX_FRAME_WORKERS; i++)
        VXR_TRY(vxr_buffer_create(&self->counts[i], self->cli->device, uint64_t, 1,
                                  VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED)));
    if (self->counts_path) {
        VXR_TRY(vxr_output_create(&self->counts_file, self->counts_path));
        fputs("frame,changed\n", vxr_output_file(self->counts_file));
    }
    return VXR_OK;
}

static vxr_status prepare(void *data, vxr_frames_info *frames)
{
    diff *self = data;
    vxr_frame *shape = &frames->shape;
    if (self->luma)
        shape->plane_count = 1;
    self->options.bits = frames->bits;
    for (int i = 0; i < shape->plane_count; i++)
        VXR_TRY(vxr_difference_create(&self->planes[i], self->cli->device, shape->planes[i].width,
                                      shape->planes[i].height, shape->planes[i].format,
                                      &self->options));
    if (self->reference)
        VXR_TRY(load_reference(self, shape));
    else if (frames->count == 1)
        cli_warn(self->cli, "the only frame is its own reference; name another with --reference");
    return self->mode == MODE_MASK ? prepare_mask(self, frames) : VXR_OK;
}

static vxr_status queue(void *data, vxr_stream *stream, int worker, int plane, vxr_image source,
                        vxr_image target)
{
    const diff *self = data;
    vxr_difference *difference = self->planes[plane];
    switch (self->mode) {
    case MODE_SUBTRACT:
        return vxr_difference_subtract(stream, difference, source, target);
    case MODE_ABSOLUTE:
        return vxr_difference_absolute(stream, difference, source, target);
    case MODE_RESIDUAL:
        return vxr_difference_residual(stream, difference, source, target);
    case MODE_RESTORE:
        return vxr_difference_restore(stream, difference, source, target);
    default:
        return vxr_difference_mask(
            stream, difference, source, target,
            VXR_OPTIONS(vxr_mask_options, .threshold = self->threshold,
                        .count = plane == 0 ? self->counts[worker] : (vxr_buffer){0}));
    }
}

static vxr_status add_count(void *data, int worker, const vxr_frame *frame)
{
    diff *self = data;
    void *count = NULL;
    VXR_TRY(vxr_buffer_host(self->counts[worker], VXR_READ, &count));
    const uint64_t changed = *(const uint64_t *)count;
    self->changed += changed;
    if (self->counts_file) {
        FILE *file = vxr_output_file(self->counts_file);
        fprintf(file, "%" PRIu64 ",%" PRIu64 "\n", frame->index, changed);
        fflush(file);
    }
    return VXR_OK;
}

static bool counts_share_stdout(const diff *self)
{
    bool taken = self->cli->json;
    for (int i = 0; i < self->frames.outputs.count; i++)
        taken |= strcmp(self->frames.outputs.items[i], "-") == 0;
    return taken && self->counts_path && strcmp(self->counts_path, "-") == 0;
}

static const char *find_conflict(const diff *self)
{
    if (self->mode != MODE_MASK && !isnan(self->threshold))
        return "--threshold is for --mode mask";
    if (self->mode != MODE_MASK && self->counts_path)
        return "--counts is for --mode mask";
    if (self->options.rate != 0 && self->options.follow != VXR_FOLLOW_AVERAGE)
        return "--rate is for --follow average";
    if (self->options.rate != 0 && (self->options.rate < 1.0 / 4096 || self->options.rate > 1))
        return "--rate must be from 1/4096 to 1";
    if (self->mode == MODE_RESTORE && !self->reference)
        return "--mode restore needs the --reference that the residuals were made with";
    if (self->reference && strcmp(self->reference, "-") == 0 &&
        strcmp(self->frames.input, "-") == 0)
        return "only one of IN and --reference can be standard input";
    return counts_share_stdout(self) ? "--counts - needs standard output to itself" : NULL;
}

static int compare_frames(diff *self)
{
    const bool masks = self->mode == MODE_MASK;
    const cli_filter filter = {prepare, queue, masks ? add_count : NULL, .data = self};
    int exit_status = cli_filter_frames(self->cli, &self->frames, &filter);
    if (masks)
        cli_report_count("changed", self->changed);
    if (self->counts_file && exit_status == CLI_DONE)
        exit_status = cli_finish(self->cli, vxr_output_finish(&self->counts_file, VXR_OK));
    else if (self->counts_file)
        (void)vxr_output_finish(&self->counts_file, VXR_ERROR_IO);
    for (int i = 0; i < VXR_MAX_PLANES; i++)
        vxr_difference_destroy(&self->planes[i]);
    for (int i = 0; i < VXR_MAX_FRAME_WORKERS; i++)
        (void)vxr_buffer_release(&self->counts[i]);
    return exit_status;
}

static int run(cli *cli)
{
    static const char *const modes[] = {"subtract", "absolute", "mask",
                                        "residual", "restore",  NULL};
    static const char *const follows[] = {"nothing", "previous", "average", NULL};
    diff self = {cli, .threshold = NAN, .options = VXR_SIZED(vxr_difference_options)};
    cli_choice chosen = {modes, -1}, follow = {follows};
    const cli_option options[] = {
        {.group = cli_frames_options(&self.frames)},
        {"--reference", "IMAGE", "an image, or a video's first frame (default IN's first frame)",
         cli_text, &self.reference},
        {"--mode", "MODE", "subtract (default), absolute, mask, residual or restore", cli_choose,
         &chosen},
        {"--threshold", "T", "a mask shows differences above T, in the samples' units (default 0)",
         cli_nonnegative, &self.threshold},
        {"--follow", "WHAT",
         "the reference follows nothing (default), the previous frame, or the "
         "average",
         cli_choose, &follow},
        {"--rate", "R", "a frame's weight in the average (default 0.0625)", cli_positive,
         &self.options.rate},
        {"--depth", NULL, "the frames are depth: a pixel with no reading has not changed", cli_flag,
         &self.options.depth},
        {"--luma", NULL, "compare and write only a video's first plane", cli_flag, &self.luma},
        {"--counts", "OUT", "write each mask's count of changed pixels, as CSV", cli_text,
         &self.counts_path},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;

    const bool asks_for_mask = !isnan(self.threshold) || self.counts_path;
    self.mode = chosen.index >= 0 ? (mode)chosen.index : asks_for_mask ? MODE_MASK : MODE_SUBTRACT;
    self.options.follow = (vxr_follow)follow.index;
    const char *conflict = find_conflict(&self);
    if (conflict)
        return cli_wrong_usage(cli, "%s", conflict);
    self.threshold = fmax(self.threshold, 0);
    return compare_frames(&self);
}

const cli_command cli_command_diff = {
    "diff",
    "compare frames with a reference frame",
    CLI_FRAMES_DETAILS
    "\n"
    "  subtract  max(frame - reference, 0)\n"
    "  absolute  |frame - reference|\n"
    "  mask      255 where that is above the threshold, else 0; implied by --threshold\n"
    "  residual  frame - reference + half the range, wrapped\n"
    "  restore   the frames again, exactly, from their residuals\n\n"
    "  voxrig diff now.png --reference before.png --depth --threshold 100 -o moved.png\n"
    "  ffmpeg -i in.mp4 -f yuv4mpegpipe - | voxrig diff - --mode absolute -o - | ffplay -\n",
    run,
};
