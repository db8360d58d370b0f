#include "reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "base/prefetch.h"
#include "sensor_check.h"

typedef struct sensor_state {
    vxr_frame_check *check;      /* may be NULL */
    uint64_t seen;               /* frames from the start on */
    int borrowed, most_borrowed; /* buffers */
} sensor_state;

struct vxr_reader {
    vxr_source *source;
    double origin;
    sensor_state *sensors;
    vxr_prefetch *prefetch;

    vxr_device *device;             /* whose pinned memory takes the depth, or NULL */
    vxr_rig_camera *const *cameras; /* whose buffers take the images, or NULL */
    vxr_pending *given;             /* the caller's frame, if that came with a buffer */

    uint64_t taken;
    _Atomic uint64_t skipped, bad, position;
    char first_skipped[1024], first_bad[1024]; /* their names, and why */
    uint64_t colourless;
    char first_colourless[1024];
    bool some_lack_more; /* than a pose */

    /* What a peek has found. */
    bool has_peeked;
    vxr_pending *peeked;
    vxr_status peek_status;
    char peek_message[2048];

    atomic_bool is_interrupted;
    bool has_ended;
};

/* Memory for images */

static int view_count(const vxr_sensor *sensor)
{
    return sensor->kind == VXR_SENSOR_STEREO ? 2 : sensor->kind == VXR_SENSOR_DEPTH;
}

static size_t image_bytes(const vxr_sensor *sensor)
{
    const size_t pixels = (size_t)sensor->intrinsics.width * (size_t)sensor->intrinsics.height;
    const vxr_intrinsics *colour = sensor->colour_intrinsics;
    return (size_t)view_count(sensor) * pixels * vxr_format_size(sensor->format) +
           (colour ? 3 * (size_t)colour->width * (size_t)colour->height : 0);
}

static int thread_count(const vxr_source *source)
{
    return source->calls->decode ? source->options.threads : 1;
}

/* A sensor's share of the frames that are decoded ahead is its share of all `frames`. */
static int count_buffers(const vxr_source *source, const vxr_sensor *sensor, uint64_t frames)
{
    if (!view_count(sensor) || !sensor->frames)
        return 1;
    const uint64_t ahead = vxr_prefetch_depth(thread_count(source), image_bytes(sensor));
    const uint64_t share = VXR_DIVIDE_UP(ahead * sensor->frames, frames);
    return (int)VXR_MIN(VXR_MIN(share, sensor->frames), VXR_MAX_RIG_QUEUE);
}

/* A frame that finds all of its camera's buffers out is decoded elsewhere, and copied. */
static vxr_status borrow_buffer(vxr_reader *reader, vxr_pending *pending)
{
    const int index = pending->frame.sensor;
    sensor_state *sensor = &reader->sensors[index];
    if (!reader->cameras || pending->buffer || !view_count(&reader->source->sensors[index]) ||
        sensor->borrowed == sensor->most_borrowed)
        return VXR_OK;
    VXR_TRY(vxr_rig_acquire(reader->cameras[index], &pending->buffer));
    sensor->borrowed++;
    return VXR_OK;
}

static void return_buffer(vxr_reader *reader)
{
    vxr_pending *given = reader->given;
    if (!given)
        return;
    vxr_rig_discard(reader->cameras[given->frame.sensor], &given->buffer);
    reader->sensors[given->frame.sensor].borrowed--;
    reader->given = NULL;
}

/* For a pinned image this waits until the frame that it held before has been uploaded. */
static vxr_status find_view(const vxr_reader *reader, vxr_pending *pending, int view,
                            vxr_pixels *pixels)
{
    const vxr_sensor *sensor = &reader->source->sensors[pending->frame.sensor];
    const int width = sensor->intrinsics.width, height = sensor->intrinsics.height;
    const vxr_format format = view ? sensor->right_format : sensor->format;
    if (pending->buffer) {
        *pixels = pending->buffer->pixels[view];
        return VXR_OK;
    }
    if (reader->device && sensor->kind == VXR_SENSOR_DEPTH) {
        VXR_TRY(vxr_image_ensure(&pending->pinned, reader->device, width, height, format,
                                 VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED,
                                             .name = "a recording's frame")));
        pending->frame.pinned = pending->pinned;
        return vxr_image_host(pending->pinned, VXR_WRITE, pixels);
    }
    VXR_TRY(vxr_pixels_fit(&pending->own[view], width, height, format));
    *pixels = pending->own[view];
    return VXR_OK;
}

static vxr_status provide_pixels(const vxr_reader *reader, vxr_pending *pending)
{
    vxr_observation *observation = &pending->observation;
    const int views = view_count(&reader->source->sensors[pending->frame.sensor]);
    if (views > 0)
        VXR_TRY(
            find_view(reader, pending, 0, views == 1 ? &observation->depth : &observation->left));
    return views > 1 ? find_view(reader, pending, 1, &observation->right) : VXR_OK;
}

/* Planning, on the caller's thread */

static bool is_usable(const vxr_pending *pending)
{
    return pending->lookup == VXR_LOOKUP_FOUND && !pending->lacks;
}

static vxr_status plan_any(vxr_reader *reader, vxr_pending *pending)
{
    vxr_source *source = reader->source;
    pending->frame = (vxr_recorded_frame){0};
    pending->observation = VXR_SIZED(vxr_observation);
    pending->lacks = NULL;
    *pending->colour_trouble = '\0';
    pending->is_planned = false;
    if (reader->is_interrupted)
        return VXR_OK;
    if (!source->calls->decode) {
        VXR_TRY(borrow_buffer(reader, pending));
        VXR_TRY(provide_pixels(reader, pending));
        pending->is_planned =
            reader->position > 0; /* a first frame that fails is of another kind */
    }
    VXR_TRY(source->calls->plan(source, pending));
    pending->frame.time += source->time_offset;
    if (isnan(reader->origin))
        reader->origin = pending->frame.time;
    return VXR_OK;
}

/* Passes over the frames that the options leave out. */
static vxr_status plan_frame(void *data, void *item, size_t *bytes)
{
    vxr_reader *reader = data;
    vxr_pending *pending = item;
    const vxr_recorded_frame *frame = &pending->frame;
    const vxr_recording_options *options = &reader->source->options;
    for (;; reader->position++) {
        VXR_TRY(plan_any(reader, pending));
        if (!frame->name ||
            (options->end != 0 && vxr_has_reached(frame->time, reader->origin, options->end)))
            return VXR_OK;
        if ((options->start == 0 || vxr_has_reached(frame->time, reader->origin, options->start)) &&
            reader->sensors[frame->sensor].seen++ % (uint64_t)options->every == 0)
            break;
    }
    const vxr_sensor *sensor = &reader->source->sensors[frame->sensor];
    *bytes = sizeof *pending + pending->message_size +
             (view_count(sensor) ? image_bytes(sensor) : pending->message_size);
    if (is_usable(pending))
        VXR_TRY(borrow_buffer(reader, pending));
    pending->is_planned = true;
    return VXR_OK;
}

/* Decoding, on any thread */

static vxr_status decode_frame(void *data, void *item)
{
    const vxr_reader *reader = data;
    const vxr_source *source = reader->source;
    vxr_pending *pending = item;
    if (!is_usable(pending) || !source->calls->decode)
        return VXR_OK;
    VXR_TRY(provide_pixels(reader, pending));

    vxr_pixels *depth = &pending->observation.depth;
    const vxr_pixels target = *depth;
    vxr_status status = source->calls->decode(source, pending);
    if (depth->data != target.data) {
        if (status == VXR_OK)
            status = vxr_depth_copy(depth, pending->frame.name, &target, source->first_name);
        vxr_pixels_destroy(depth);
        *depth = target;
    }
    return status;
}

/* The reader */

static vxr_status build(vxr_reader *reader)
{
    const vxr_source *source = reader->source;
    reader->sensors = vxr_alloc((size_t)source->sensor_count, sizeof *reader->sensors, "sensors");
    if (!reader->sensors)
        return VXR_ERROR_MEMORY;
    const uint64_t frames = vxr_source_frames(source);
    for (int i = 0; i < source->sensor_count; i++) {
        reader->sensors[i].most_borrowed = count_buffers(source, &source->sensors[i], frames);
        VXR_TRY(vxr_reader_check_range(reader, i, INFINITY));
    }
    return vxr_prefetch_create(&reader->prefetch,
                               &(vxr_prefetch_job){.data = reader,
                                                   .item_size = sizeof(vxr_pending),
                                                   .threads = thread_count(source),
                                                   .plan = plan_frame,
                                                   .work = decode_frame,
                                                   .release = vxr_pending_release});
}

vxr_status vxr_reader_create(vxr_reader **reader, vxr_source *source, double origin)
{
    if (!(*reader = vxr_alloc(1, sizeof **reader, "a source's reader")))
        return VXR_ERROR_MEMORY;
    (*reader)->source = source;
    (*reader)->origin = origin;
    const vxr_status status = build(*reader);
    if (status)
        vxr_reader_destroy(reader);
    return status;
}

void vxr_reader_destroy(vxr_reader **reader)
{
    vxr_reader *old = *reader;
    if (!old)
        return;
    vxr_prefetch_destroy(&old->prefetch);
    for (int i = 0; old->sensors && i < old->source->sensor_count; i++)
        vxr_frame_check_destroy(&old->sensors[i].check);
    vxr_free(old->sensors);
    vxr_free(old);
    *reader = NULL;
}

vxr_status vxr_reader_check_range(vxr_reader *reader, int sensor, double max_range)
{
    vxr_frame_check **check = &reader->sensors[sensor].check;
    vxr_frame_check_destroy(check);
    return vxr_sensor_check_create(check, reader->source, &reader->source->sensors[sensor],
                                   max_range);
}

void vxr_reader_pin(vxr_reader *reader, vxr_device *device)
{
    reader->device = device;
}

void vxr_reader_borrow_from(vxr_reader *reader, vxr_rig_camera *const *cameras)
{
    reader->cameras = cameras;
}

int vxr_reader_held(const vxr_reader *reader, int sensor)
{
    return reader->sensors[sensor].most_borrowed;
}

void vxr_reader_interrupt(vxr_reader *reader)
{
    reader->is_interrupted = true;
    if (reader->source->calls->interrupt)
        reader->source->calls->interrupt(reader->source);
}

uint64_t vxr_reader_skipped(const vxr_reader *reader)
{
    return reader->skipped;
}

uint64_t vxr_reader_bad(const vxr_reader *reader)
{
    return reader->bad;
}

uint64_t vxr_reader_position(const vxr_reader *reader)
{
    return reader->position;
}

static void skip(vxr_reader *reader, const vxr_pending *pending)
{
    const vxr_source *source = reader->source;
    reader->some_lack_more |= pending->lacks != NULL;
    if (reader->skipped++)
        return;
    char *text = reader->first_skipped;
    const size_t size = sizeof reader->first_skipped;
    const vxr_lookup lookup = pending->lookup;
    snprintf(text, size, "%s: %s", pending->frame.name,
             pending->lacks                      ? pending->lacks
             : !source->timed                    ? "its pose is missing"
             : lookup == VXR_LOOKUP_BEFORE_FIRST ? "it comes before the first pose"
             : lookup == VXR_LOOKUP_NOT_YET      ? "it comes after the last pose"
                                                 : "it falls in a gap between poses");
    if (!pending->lacks && source->timed && lookup == VXR_LOOKUP_IN_GAP)
        vxr_append(text, size, ", which %s can bridge",
                   VXR_OPTION(source->options.namer, "max_gap"));
    if (source->is_live)
        vxr_warn(source->options.listener, "such frames are skipped: %s", text);
}

static vxr_status conclude(vxr_reader *reader)
{
    const vxr_source *source = reader->source;
    const uint64_t skipped = reader->skipped, bad = reader->bad,
                   all = reader->taken + skipped + bad;
    reader->has_ended = true;
    if (reader->is_interrupted)
        return VXR_OK;
    for (int i = 0; i < source->sensor_count; i++)
        vxr_frame_check_finish(reader->sensors[i].check);
    if (all && !reader->taken)
        return vxr_fail(VXR_ERROR_FORMAT, "none of the frames of %s %s; the first is %s",
                        source->path, bad || reader->some_lack_more ? "can be used" : "has a pose",
                        bad ? reader->first_bad : reader->first_skipped);
    if (skipped)
        vxr_warn(source->options.listener,
                 "skipped %" PRIu64 " of %" PRIu64 " frames%s; the first is %s", skipped, all,
                 reader->some_lack_more ? "" : " for lack of a pose", reader->first_skipped);
    if (reader->colourless)
        vxr_warn(source->options.listener,
                 "%" PRIu64 " of %" PRIu64 " frames are mapped without colour; the first is %s",
                 reader->colourless, reader->taken, reader->first_colourless);
    if (bad)
        vxr_warn(source->options.listener,
                 "passed over %" PRIu64 " of %" PRIu64
                 " frames that cannot be read; the first is %s",
                 bad, all, reader->first_bad);
    return VXR_OK;
}

static void complete_colour(vxr_reader *reader, vxr_pending *pending)
{
    vxr_observation *observation = &pending->observation;
    if (observation->colour_pose) {
        pending->colour_pose =
            vxr_pose_to_optical(observation->colour_pose, reader->source->options.axes);
        observation->colour_pose = &pending->colour_pose;
    }
    if (observation->colour.data)
        return;
    observation->colour_pose = NULL;
    observation->colour_delay = 0;
    if (reader->colourless++ == 0)
        snprintf(reader->first_colourless, sizeof reader->first_colourless, "%s: %s",
                 pending->frame.name,
                 *pending->colour_trouble ? pending->colour_trouble
                                          : "no colour image goes with it");
}

static void complete(vxr_reader *reader, vxr_pending *pending)
{
    vxr_recorded_frame *frame = &pending->frame;
    vxr_observation *observation = &pending->observation;
    frame->depth = observation->depth;
    frame->points = observation->points;
    frame->point_count = observation->point_count;
    frame->observation = observation;
    if (view_count(&reader->source->sensors[frame->sensor]))
        frame->pose = vxr_pose_to_optical(&frame->pose, reader->source->options.axes);
    if (reader->source->sensors[frame->sensor].colour_intrinsics)
        complete_colour(reader, pending);
    observation->time = frame->time;
    observation->pose = &frame->pose;
    vxr_sensor_check_see(reader->sensors[frame->sensor].check, reader->source, observation);
}

/* The next frame that can be used, or NULL at the end. */
static vxr_status fetch(vxr_reader *reader, vxr_pending **frame)
{
    for (*frame = NULL; !*frame && !reader->has_ended;) {
        return_buffer(reader);
        void *item;
        const vxr_status status = vxr_prefetch_next(reader->prefetch, &item);
        vxr_pending *pending = item;
        if (!pending)
            return conclude(reader);
        reader->given = pending->buffer ? pending : NULL;
        reader->position++;
        if (status == VXR_OK && !is_usable(pending)) {
            skip(reader, pending);
        } else if (pending->is_planned && reader->source->options.skip_bad &&
                   vxr_is_damage(status)) {
            if (reader->bad++ == 0)
                snprintf(reader->first_bad, sizeof reader->first_bad, "%s", vxr_message());
        } else {
            reader->taken++;
            VXR_TRY(pending->is_planned ? vxr_source_advise_skipping(reader->source, status)
                                        : status);
            *frame = pending;
        }
    }
    return VXR_OK;
}

const vxr_pending *vxr_reader_peek(vxr_reader *reader)
{
    if (!reader->has_peeked && (reader->peek_status = fetch(reader, &reader->peeked)))
        snprintf(reader->peek_message, sizeof reader->peek_message, "%s", vxr_message());
    reader->has_peeked = true;
    return reader->peeked;
}

vxr_status vxr_reader_next(vxr_reader *reader, vxr_pending **frame)
{
    vxr_reader_peek(reader);
    reader->has_peeked = false;
    if ((*frame = reader->peeked))
        complete(reader, *frame);
    return reader->peek_status ? vxr_fail(reader->peek_status, "%s", reader->peek_message) : VXR_OK;
}
