/* Each worker is a thread with its own stream and images, which takes one frame at a time from
 * reading to writing. Workers take turns only to queue the filter and to write, so one frame is
 * read while another is uploaded, a third downloaded and a fourth written. */
#include <voxrig/io/frame_filter.h>

#include <stdio.h>

#include "base/processor.h"
#include "base/threads.h"

enum {
    STREAM_WORKERS = 4,
    WORKERS_BYTES = 1 << 28, /* more workers are not worth more input than this */
};

typedef enum turn {
    TURN_TO_QUEUE,
    TURN_TO_WRITE,
} turn;

typedef struct pipeline {
    vxr_device *device;
    vxr_frame_filter filter;
    vxr_frame_reader *reader;
    vxr_frame_writer *const *writers;
    int writer_count;
    vxr_frames_info input;
    vxr_frame output;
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

typedef struct worker {
    pipeline *shared;
    int number;
    pthread_t thread;
    vxr_stream *stream;
    plane_images planes[VXR_MAX_PLANES];
} worker;

/* Taking turns */

/* Fails once an earlier frame has; only that one's message is kept. */
static vxr_status await_turn(pipeline *self, turn which, uint64_t index)
{
    pthread_mutex_lock(&self->lock);
    while (self->turns[which] != index && index < self->failed_at)
        pthread_cond_wait(&self->changed, &self->lock);
    const vxr_status status = index < self->failed_at ? VXR_OK : self->status;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void end_turn(pipeline *self, turn which)
{
    pthread_mutex_lock(&self->lock);
    self->turns[which]++;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static void end_worker(pipeline *self, vxr_status status, uint64_t index)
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

static vxr_status fit_images(worker *self, const vxr_frame *in, const vxr_frame *out)
{
    vxr_device *device = self->shared->device;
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

static vxr_status read_any_shape(worker *self, vxr_frame *frame, bool *got)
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

static vxr_status read_and_upload(worker *self, vxr_frame *frame, bool *got)
{
    const pipeline *shared = self->shared;
    if (shared->shapes_vary)
        return read_any_shape(self, frame, got);
    frame->plane_count = shared->input.shape.plane_count;
    for (int i = 0; i < frame->plane_count; i++)
        VXR_TRY(vxr_image_host(self->planes[i].pinned_in, VXR_WRITE, &frame->planes[i]));
    VXR_TRY(vxr_frame_reader_read(shared->reader, frame, got));
    frame->plane_count = shared->output.plane_count;
    for (int i = 0; *got && i < frame->plane_count; i++)
        if (self->planes[i].in.id)
            VXR_TRY(vxr_image_copy(self->stream, self->planes[i].pinned_in, self->planes[i].in));
    return VXR_OK;
}

static vxr_status filter_and_download(worker *self, vxr_frame *frame)
{
    const vxr_frame_filter *filter = &self->shared->filter;
    const plane_images *planes = self->planes;
    VXR_TRY(await_turn(self->shared, TURN_TO_QUEUE, frame->index));
    for (int i = 0; i < frame->plane_count; i++) {
        const vxr_status status =
            filter->queue(filter->data, self->stream, self->number, i, source_of(&planes[i]),
                          planes[i].out.id ? planes[i].out : planes[i].pinned_out);
        if (status != VXR_OK)
            return frame->path ? vxr_fail(status, "%s: %s", frame->path, vxr_message()) : status;
    }
    end_turn(self->shared, TURN_TO_QUEUE);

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

static vxr_status take_frames(worker *self, vxr_frame *frame)
{
    pipeline *shared = self->shared;
    const vxr_frame_filter *filter = &shared->filter;
    for (;;) {
        bool got = false;
        VXR_TRY(read_and_upload(self, frame, &got));
        if (!got)
            return VXR_OK;
        VXR_TRY(filter_and_download(self, frame));
        VXR_TRY(write_to(shared, true, frame));
        VXR_TRY(await_turn(shared, TURN_TO_WRITE, frame->index));
        VXR_TRY(write_to(shared, false, frame));
        if (filter->written)
            VXR_TRY(filter->written(filter->data, self->number, frame));
        end_turn(shared, TURN_TO_WRITE);
    }
}

static void *run_worker(void *data)
{
    worker *self = data;
    vxr_frame frame = {0};
    const vxr_status status = take_frames(self, &frame);
    end_worker(self->shared, status, frame.index);
    return NULL;
}

/* All the frames */

/* Images are decoded and encoded in the workers, so they are worth a worker for each core. */
static int count_workers(const pipeline *self)
{
    bool images = self->input.kind == VXR_FRAMES_FOLDER;
    for (int i = 0; i < self->writer_count; i++)
        images |= vxr_frame_writer_separate(self->writers[i]);
    const int cores = self->filter.threads ? self->filter.threads : vxr_processor_cores();
    const vxr_pixels *first = self->input.shape.planes;
    const size_t bytes = first->pitch * (size_t)first->height;
    int workers = STREAM_WORKERS;
    while (images && workers < cores && workers < VXR_MAX_FRAME_WORKERS &&
           workers * bytes < WORKERS_BYTES)
        workers++;
    return self->input.count && self->input.count < (uint64_t)workers ? (int)self->input.count
                                                                      : workers;
}

static void follow_progress(pipeline *self)
{
    pthread_mutex_lock(&self->lock);
    while (self->running) {
        vxr_cond_wait_until(&self->changed, &self->lock, vxr_now() + 0.1);
        const uint64_t done = self->turns[TURN_TO_WRITE];
        pthread_mutex_unlock(&self->lock);
        if (self->filter.progress)
            self->filter.progress(self->filter.progress_data, done, self->input.count);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
}

static vxr_status run_workers(pipeline *self, worker *workers, int count)
{
    for (int i = 0; i < count; i++) {
        workers[i] = (worker){self, i};
        VXR_TRY(vxr_stream_create(&workers[i].stream, self->device));
        VXR_TRY(fit_images(&workers[i], &self->input.shape, &self->output));
    }
    int started = 0;
    pthread_mutex_lock(&self->lock);
    while (started < count &&
           vxr_thread_start(&workers[started].thread, run_worker, &workers[started]) == VXR_OK)
        started++;
    self->running = started;
    pthread_mutex_unlock(&self->lock);
    if (started == 0)
        return vxr_fail(VXR_ERROR_DRIVER, "the system would not start a thread");
    follow_progress(self);
    while (started)
        pthread_join(workers[--started].thread, NULL);
    return self->status ? vxr_fail(self->status, "%s", self->message) : VXR_OK;
}

static void release_worker(worker *self)
{
    for (plane_images *plane = self->planes; plane < self->planes + VXR_MAX_PLANES; plane++) {
        (void)vxr_image_release(&plane->pinned_in);
        (void)vxr_image_release(&plane->in);
        (void)vxr_image_release(&plane->out);
        (void)vxr_image_release(&plane->pinned_out);
    }
    vxr_stream_destroy(&self->stream);
}

vxr_status vxr_frames_filter(vxr_device *device, vxr_frame_reader *reader,
                             vxr_frame_writer *const *writers, int writer_count,
                             const vxr_frame_filter *filter, uint64_t *frames)
{
    VXR_REQUIRE(device);
    VXR_REQUIRE(reader);
    if (writer_count > 0)
        VXR_REQUIRE(writers);
    pipeline self = {.device = device,
                     .reader = reader,
                     .writers = writers,
                     .writer_count = writer_count,
                     .input = *vxr_frame_reader_describe(reader),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .failed_at = UINT64_MAX};
    VXR_TRY(VXR_READ_OPTIONS(&self.filter, filter));
    VXR_REQUIRE(self.filter.queue);
    self.output = self.filter.output ? *self.filter.output : self.input.shape;
    self.shapes_vary = !self.filter.output && self.input.kind == VXR_FRAMES_FOLDER;
    if (self.output.plane_count < 1 || self.output.plane_count > self.input.shape.plane_count)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the output has %d planes, and the input %d",
                        self.output.plane_count, self.input.shape.plane_count);

    worker workers[VXR_MAX_FRAME_WORKERS] = {0};
    vxr_cond_init_monotonic(&self.changed);
    const vxr_status status = run_workers(&self, workers, count_workers(&self));
    pthread_cond_destroy(&self.changed);
    for (int i = 0; i < VXR_MAX_FRAME_WORKERS; i++)
        release_worker(&workers[i]);
    if (frames)
        *frames = self.turns[TURN_TO_WRITE];
    return status;
}
