/* Each lane is a thread with its own stream and images, which takes one frame at a time from
 * reading to writing. Lanes take turns only to queue the filter and to write, so one frame is read
 * while another is uploaded, a third downloaded and a fourth written. */
#include "frame_pipeline.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    STREAM_LANES = 4,
    LANES_BYTES = 1 << 28, /* more lanes are not worth more input than this */
    LOOK_NANOSECONDS = 100 * 1000 * 1000,
    MAX_OUTPUTS = sizeof((cli_list *)NULL)->items / sizeof(char *),
};

typedef enum turn {
    TURN_TO_QUEUE,
    TURN_TO_WRITE,
} turn;

typedef struct pipeline {
    cli *cli;
    const cli_filter *filter;
    vxr_frame_reader *reader;
    vxr_frame_writer *writers[MAX_OUTPUTS];
    int writer_count;
    vxr_frames_info input, output;
    bool shapes_vary;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t turns[2]; /* the frame that may go next */
    int running;
    uint64_t failed_at; /* the first frame that failed; earlier ones still finish */
    vxr_status status;
    char message[2048];
} pipeline;

/* On the CPU the filter works on the pinned images themselves. */
typedef struct plane_images {
    vxr_image pinned_in, in, out, pinned_out;
} plane_images;

typedef struct lane {
    pipeline *shared;
    int number;
    pthread_t thread;
    vxr_stream *stream;
    plane_images planes[VXR_MAX_PLANES];
} lane;

/* Options */

static const char *parse_raw(const char *text, void *target)
{
    vxr_frame_reader_options *raw = target;
    const char *colon = strchr(text, ':');
    char size[32];
    cli_extent extent;
    if (!colon || !colon[1] ||
        snprintf(size, sizeof size, "%.*s", (int)(colon - text), text) >= (int)sizeof size ||
        cli_size(size, &extent))
        return "a size and a layout, such as 640x480:gray16le";
    raw->width = extent.width;
    raw->height = extent.height;
    raw->layout = colon + 1;
    return NULL;
}

const cli_option *cli_frames_options(cli_frames *frames)
{
    *frames = (cli_frames){
        .raw = VXR_SIZED(vxr_frame_reader_options),
        .options = {
            {"IN", NULL, "the frames", cli_text, &frames->input, true},
            {"-o", "OUT", "where the result goes; may repeat", cli_append, &frames->outputs, true},
            {"--raw", "WxH:LAYOUT",
             "IN is raw frames: u8, u16, f32, u8c3, or FFmpeg's gray16le, rgb24, yuv420p, ...",
             parse_raw, &frames->raw},
        }};
    return frames->options;
}

/* Taking turns */

/* Fails once an earlier frame has; only that one's message is kept. */
static vxr_status wait_for(pipeline *self, turn which, uint64_t index)
{
    pthread_mutex_lock(&self->lock);
    while (self->turns[which] != index && index < self->failed_at)
        pthread_cond_wait(&self->changed, &self->lock);
    const vxr_status status = index < self->failed_at ? VXR_OK : self->status;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void pass_on(pipeline *self, turn which)
{
    pthread_mutex_lock(&self->lock);
    self->turns[which]++;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static void leave(pipeline *self, vxr_status status, uint64_t index)
{
    pthread_mutex_lock(&self->lock);
    if (status != VXR_OK && index < self->failed_at) {
        self->failed_at = index;
        self->status = status;
        snprintf(self->message, sizeof self->message, "%s", vxr_message());
        vxr_frame_reader_stop(self->reader);
    }
    self->running--;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* One frame */

static vxr_status fit(vxr_image *pinned, vxr_image *image, vxr_device *device,
                      const vxr_pixels *shape)
{
    VXR_TRY(vxr_image_ensure(pinned, device, shape->width, shape->height, shape->format,
                             VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED)));
    if (vxr_device_describe(device)->kind == VXR_DEVICE_CPU)
        return VXR_OK;
    return vxr_image_ensure(image, device, shape->width, shape->height, shape->format, NULL);
}

static vxr_status fit_images(lane *self, const vxr_frame *in, const vxr_frame *out)
{
    vxr_device *device = self->shared->cli->device;
    for (int i = 0; i < in->plane_count; i++)
        VXR_TRY(fit(&self->planes[i].pinned_in, &self->planes[i].in, device, &in->planes[i]));
    for (int i = 0; i < out->plane_count; i++)
        VXR_TRY(fit(&self->planes[i].pinned_out, &self->planes[i].out, device, &out->planes[i]));
    return VXR_OK;
}

static vxr_image source_of(const plane_images *images)
{
    return images->in.id ? images->in : images->pinned_in;
}

static vxr_status read_any_shape(lane *self, vxr_frame *frame, bool *got)
{
    vxr_frame image = {0};
    vxr_status status = vxr_frame_reader_read(self->shared->reader, &image, got);
    *frame = image;
    if (*got)
        status = fit_images(self, &image, &image);
    if (*got && status == VXR_OK)
        status = vxr_image_upload(self->stream, image.planes, source_of(self->planes));
    vxr_frame_destroy(&image);
    return status;
}

static vxr_status read_and_upload(lane *self, vxr_frame *frame, bool *got)
{
    const pipeline *shared = self->shared;
    if (shared->shapes_vary)
        return read_any_shape(self, frame, got);
    frame->plane_count = shared->input.shape.plane_count;
    for (int i = 0; i < frame->plane_count; i++)
        VXR_TRY(vxr_image_host(self->planes[i].pinned_in, VXR_WRITE, &frame->planes[i]));
    VXR_TRY(vxr_frame_reader_read(shared->reader, frame, got));
    frame->plane_count = shared->output.shape.plane_count;
    for (int i = 0; *got && i < frame->plane_count; i++)
        if (self->planes[i].in.id)
            VXR_TRY(vxr_image_copy(self->stream, self->planes[i].pinned_in, self->planes[i].in));
    return VXR_OK;
}

static vxr_status filter_and_download(lane *self, vxr_frame *frame)
{
    const cli_filter *filter = self->shared->filter;
    const plane_images *planes = self->planes;
    VXR_TRY(wait_for(self->shared, TURN_TO_QUEUE, frame->index));
    for (int i = 0; i < frame->plane_count; i++) {
        const vxr_status status =
            filter->queue(filter->data, self->stream, self->number, i, source_of(&planes[i]),
                          planes[i].out.id ? planes[i].out : planes[i].pinned_out);
        if (status != VXR_OK)
            return frame->path ? vxr_fail(status, "%s: %s", frame->path, vxr_message()) : status;
    }
    pass_on(self->shared, TURN_TO_QUEUE);

    for (int i = 0; i < frame->plane_count; i++)
        if (planes[i].out.id)
            VXR_TRY(vxr_image_copy(self->stream, planes[i].out, planes[i].pinned_out));
    for (int i = 0; i < frame->plane_count; i++)
        VXR_TRY(vxr_image_host(planes[i].pinned_out, VXR_READ, &frame->planes[i]));
    return VXR_OK;
}

static vxr_status write_to(const pipeline *self, bool separate, const vxr_frame *frame)
{
    for (int i = 0; i < self->writer_count; i++)
        if (vxr_frame_writer_separate(self->writers[i]) == separate)
            VXR_TRY(vxr_frame_writer_write(self->writers[i], frame));
    return VXR_OK;
}

static vxr_status take_frames(lane *self, vxr_frame *frame)
{
    pipeline *shared = self->shared;
    const cli_filter *filter = shared->filter;
    for (;;) {
        bool got = false;
        VXR_TRY(read_and_upload(self, frame, &got));
        if (!got)
            return VXR_OK;
        VXR_TRY(filter_and_download(self, frame));
        VXR_TRY(write_to(shared, true, frame));
        VXR_TRY(wait_for(shared, TURN_TO_WRITE, frame->index));
        VXR_TRY(write_to(shared, false, frame));
        if (filter->written)
            VXR_TRY(filter->written(filter->data, self->number, frame));
        pass_on(shared, TURN_TO_WRITE);
    }
}

static void *run_lane(void *data)
{
    lane *self = data;
    vxr_frame frame = {0};
    const vxr_status status = take_frames(self, &frame);
    leave(self->shared, status, frame.index);
    return NULL;
}

/* All the frames */

/* Images are decoded and encoded in the lanes, so they are worth a lane for each core. */
static int count_lanes(const pipeline *self)
{
    bool images = self->input.kind == VXR_FRAMES_FOLDER;
    for (int i = 0; i < self->writer_count; i++)
        images |= vxr_frame_writer_separate(self->writers[i]);
    const long cores = self->cli->threads ? self->cli->threads : sysconf(_SC_NPROCESSORS_ONLN);
    const vxr_pixels *first = self->input.shape.planes;
    const size_t bytes = first->pitch * (size_t)first->height;
    int lanes = STREAM_LANES;
    while (images && lanes < cores && lanes < CLI_MAX_LANES && lanes * bytes < LANES_BYTES)
        lanes++;
    return self->input.count && self->input.count < (uint64_t)lanes ? (int)self->input.count
                                                                    : lanes;
}

static void watch(pipeline *self)
{
    pthread_mutex_lock(&self->lock);
    while (self->running) {
        struct timespec later;
        clock_gettime(CLOCK_REALTIME, &later);
        const ldiv_t time = ldiv(later.tv_nsec + LOOK_NANOSECONDS, 1000000000);
        later = (struct timespec){.tv_sec = later.tv_sec + time.quot, .tv_nsec = time.rem};
        pthread_cond_timedwait(&self->changed, &self->lock, &later);
        if (cli_interrupted())
            vxr_frame_reader_stop(self->reader);
        if (self->input.count != 1)
            cli_progress(self->cli, "frames", self->turns[TURN_TO_WRITE], self->input.count);
    }
    pthread_mutex_unlock(&self->lock);
}

static vxr_status run_lanes(pipeline *self, lane *lanes, int count)
{
    for (int i = 0; i < count; i++) {
        lanes[i] = (lane){self, i};
        VXR_TRY(vxr_stream_create(&lanes[i].stream, self->cli->device));
        VXR_TRY(fit_images(&lanes[i], &self->input.shape, &self->output.shape));
    }
    int started = 0;
    pthread_mutex_lock(&self->lock);
    while (started < count &&
           pthread_create(&lanes[started].thread, NULL, run_lane, &lanes[started]) == 0)
        started++;
    self->running = started;
    pthread_mutex_unlock(&self->lock);
    if (started == 0)
        return vxr_fail(VXR_ERROR_DRIVER, "the system would not start a thread");
    watch(self);
    while (started)
        pthread_join(lanes[--started].thread, NULL);
    return self->status ? vxr_fail(self->status, "%s", self->message) : VXR_OK;
}

static vxr_status filter_all(pipeline *self, const char *input)
{
    lane lanes[CLI_MAX_LANES] = {0};
    const vxr_status status = run_lanes(self, lanes, count_lanes(self));
    for (int i = 0; i < CLI_MAX_LANES; i++) {
        for (plane_images *plane = lanes[i].planes; plane < lanes[i].planes + VXR_MAX_PLANES;
             plane++) {
            (void)vxr_image_release(&plane->pinned_in);
            (void)vxr_image_release(&plane->in);
            (void)vxr_image_release(&plane->out);
            (void)vxr_image_release(&plane->pinned_out);
        }
        vxr_stream_destroy(&lanes[i].stream);
    }
    const uint64_t frames = self->turns[TURN_TO_WRITE];
    cli_report_count("frames", frames);
    cli_report_count("width", (uint64_t)self->output.shape.planes[0].width);
    cli_report_count("height", (uint64_t)self->output.shape.planes[0].height);
    cli_report_text("format", vxr_format_name(self->output.shape.planes[0].format));
    VXR_TRY(status);
    if (cli_interrupted())
        return vxr_fail(VXR_ERROR_IO, "interrupted after %" PRIu64 " frames", frames);
    if (frames == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s holds no frames",
                        strcmp(input, "-") == 0 ? "standard input" : input);
    return VXR_OK;
}

static vxr_status prepare(pipeline *self)
{
    self->input = self->output = *vxr_frame_reader_describe(self->reader);
    self->shapes_vary = self->filter->any_shape && self->input.kind == VXR_FRAMES_FOLDER;
    VXR_TRY(cli_open_device(self->cli));
    return self->filter->prepare(self->filter->data, &self->output);
}

static vxr_status open_writers(pipeline *self, const cli_list *outputs)
{
    for (; self->writer_count < outputs->count; self->writer_count++)
        VXR_TRY(vxr_frame_writer_create(
            &self->writers[self->writer_count], outputs->items[self->writer_count], &self->output,
            VXR_OPTIONS(vxr_frame_writer_options, .listener = cli_listener(self->cli))));
    return VXR_OK;
}

static int count_stdout(const cli_list *outputs)
{
    int count = 0;
    for (int i = 0; i < outputs->count; i++)
        count += strcmp(outputs->items[i], "-") == 0;
    return count;
}

int cli_filter_frames(cli *cli, const cli_frames *frames, const cli_filter *filter)
{
    if (count_stdout(&frames->outputs) > 1)
        return cli_wrong_usage(cli, "-o - can be given only once");
    pipeline self = {.cli = cli,
                     .filter = filter,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .failed_at = UINT64_MAX};

    /* The reader and the writers take their arguments straight from the command line. */
    vxr_frame_reader_options reading = frames->raw;
    reading.listener = cli_listener(cli);
    vxr_status status = vxr_frame_reader_open(&self.reader, frames->input, &reading);
    bool misused = status == VXR_ERROR_ARGUMENT;
    if (status == VXR_OK)
        status = prepare(&self);
    if (status == VXR_OK) {
        cli_catch_interrupts();
        status = open_writers(&self, &frames->outputs);
        misused = status == VXR_ERROR_ARGUMENT;
    }
    if (status == VXR_OK)
        status = filter_all(&self, frames->input);
    for (int i = 0; i < self.writer_count; i++)
        status = vxr_frame_writer_finish(&self.writers[i], status);
    vxr_frame_reader_close(&self.reader);
    return misused ? cli_wrong_usage(cli, "%s", vxr_message()) : cli_finish(cli, status);
}
