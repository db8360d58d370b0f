/* A source's frames, decoded ahead and checked for sense. */
#include <inttypes.h>
#include <stdio.h>

#include "base/prefetch.h"
#include "doubts.h"
#include "io/formats/poses/poses.h"
#include "source.h"

struct vxr_recording {
    vxr_source *source;
    vxr_device *device; /* whose pinned memory takes the depth, or NULL */
    vxr_prefetch *ahead;
    vxr_doubts **doubts; /* one for each sensor; NULL for point clouds */
    uint64_t posed, skipped;
    char first_skipped[768]; /* its name, and why */
    bool started, ended;
};

static size_t frame_bytes(const vxr_source *source, const vxr_pending *pending)
{
    const vxr_sensor *sensor = &source->sensors[pending->frame.sensor];
    const size_t pixels = (size_t)sensor->intrinsics.width * (size_t)sensor->intrinsics.height;
    const size_t decoded = sensor->kind == VXR_SENSOR_DEPTH
                               ? pixels * vxr_format_size(sensor->format)
                               : pending->message_size;
    return sizeof *pending + pending->message_size + decoded;
}

static vxr_status plan_frame(void *data, void *item, size_t *bytes)
{
    vxr_source *source = ((const vxr_recording *)data)->source;
    vxr_pending *pending = item;
    pending->frame = (vxr_recorded_frame){0};
    VXR_TRY(source->calls->plan(source, pending));
    if (pending->frame.name)
        *bytes = frame_bytes(source, pending);
    return VXR_OK;
}

/* For a pinned image this waits until the frame that it held before has been uploaded. */
static vxr_status provide_pixels(vxr_device *device, const vxr_sensor *sensor, vxr_pending *pending,
                                 vxr_pixels *pixels)
{
    const int width = sensor->intrinsics.width, height = sensor->intrinsics.height;
    if (device) {
        VXR_TRY(vxr_image_ensure(&pending->pinned, device, width, height, sensor->format,
                                 VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED,
                                             .name = "a recording's frame")));
        pending->frame.pinned = pending->pinned;
        return vxr_image_host(pending->pinned, VXR_WRITE, pixels);
    }
    vxr_pixels *own = &pending->depth;
    if (own->width != width || own->height != height || own->format != sensor->format) {
        vxr_pixels_destroy(own);
        VXR_TRY(vxr_pixels_create(own, width, height, sensor->format));
    }
    *pixels = *own;
    return VXR_OK;
}

static vxr_status decode_frame(void *data, void *item)
{
    const vxr_recording *recording = data;
    const vxr_source *source = recording->source;
    vxr_pending *pending = item;
    vxr_recorded_frame *frame = &pending->frame;
    const vxr_sensor *sensor = &source->sensors[frame->sensor];
    if (pending->lookup != VXR_LOOKUP_FOUND)
        return VXR_OK;
    if (sensor->kind == VXR_SENSOR_DEPTH)
        VXR_TRY(provide_pixels(recording->device, sensor, pending, &frame->depth));

    const vxr_pixels target = frame->depth;
    vxr_status status = source->calls->decode(source, pending);
    if (frame->depth.data != target.data) {
        if (status == VXR_OK)
            status = vxr_depth_copy(&frame->depth, frame->name, &target, source->first_name);
        vxr_pixels_destroy(&frame->depth);
        frame->depth = target;
    }
    return status;
}

static vxr_status start(vxr_recording *recording, const char *path,
                        const vxr_recording_options *options)
{
    VXR_TRY(vxr_source_open(&recording->source, path, options));
    vxr_source *source = recording->source;
    bool placed;
    VXR_TRY(vxr_source_prepare(source, &placed));

    recording->doubts = vxr_alloc((size_t)source->sensor_count, sizeof(vxr_doubts *), "sensors");
    if (!recording->doubts)
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < source->sensor_count; i++)
        if (source->sensors[i].kind == VXR_SENSOR_DEPTH)
            VXR_TRY(vxr_doubts_create(&recording->doubts[i], source, &source->sensors[i]));

    return vxr_prefetch_create(&recording->ahead,
                               &(vxr_prefetch_job){.data = recording,
                                                   .item_size = sizeof(vxr_pending),
                                                   .threads = source->options.threads,
                                                   .plan = plan_frame,
                                                   .work = decode_frame,
                                                   .release = vxr_pending_release});
}

vxr_status vxr_recording_open(vxr_recording **recording, const char *path,
                              const vxr_recording_options *options)
{
    VXR_REQUIRE_EMPTY(recording);
    VXR_REQUIRE(path);
    vxr_recording *made = vxr_alloc(1, sizeof *made, "a recording");
    if (!made)
        return VXR_ERROR_MEMORY;
    const vxr_status status = start(made, path, options);
    if (status == VXR_OK)
        *recording = made;
    else
        vxr_recording_close(&made);
    return status;
}

void vxr_recording_close(vxr_recording **recording)
{
    if (!recording || !*recording)
        return;
    vxr_recording *old = *recording;
    vxr_prefetch_destroy(&old->ahead);
    for (int i = 0; old->doubts && i < old->source->sensor_count; i++)
        vxr_doubts_destroy(&old->doubts[i]);
    vxr_free(old->doubts);
    vxr_source_close(&old->source);
    vxr_free(old);
    *recording = NULL;
}

int vxr_recording_sensor_count(const vxr_recording *recording)
{
    return recording ? recording->source->sensor_count : 0;
}

const vxr_sensor *vxr_recording_sensor(const vxr_recording *recording, int index)
{
    const bool exists = index >= 0 && index < vxr_recording_sensor_count(recording);
    return exists ? &recording->source->sensors[index] : NULL;
}

uint64_t vxr_recording_total(const vxr_recording *recording)
{
    return recording ? vxr_source_frames(recording->source) : 0;
}

uint64_t vxr_recording_skipped(const vxr_recording *recording)
{
    return recording ? recording->skipped : 0;
}

vxr_status vxr_recording_pin(vxr_recording *recording, vxr_device *device)
{
    VXR_REQUIRE(recording);
    VXR_REQUIRE(device);
    if (recording->started)
        return vxr_fail(VXR_ERROR_ARGUMENT, "vxr_recording_pin must come before the first frame");
    recording->device = device;
    return VXR_OK;
}

static void skip(vxr_recording *recording, const vxr_pending *pending)
{
    static const char *const reasons[] = {
        [VXR_LOOKUP_BEFORE_FIRST] = "it comes before the first pose",
        [VXR_LOOKUP_NOT_YET] = "it comes after the last pose",
        [VXR_LOOKUP_IN_GAP] = "it falls in a gap between poses, which --max-gap can bridge",
    };
    if (recording->skipped++ == 0)
        snprintf(recording->first_skipped, sizeof recording->first_skipped, "%s: %s",
                 pending->frame.name,
                 recording->source->timed ? reasons[pending->lookup] : "its pose is missing");
}

static vxr_status finish(vxr_recording *recording)
{
    const vxr_source *source = recording->source;
    recording->ended = true;
    for (int i = 0; i < source->sensor_count; i++)
        vxr_doubts_conclude(recording->doubts[i]);
    if (recording->skipped && !recording->posed)
        return vxr_fail(VXR_ERROR_FORMAT, "none of the frames of %s has a pose; the first is %s",
                        source->path, recording->first_skipped);
    if (recording->skipped)
        vxr_warn(source->options.listener,
                 "skipped %" PRIu64 " of %" PRIu64 " frames for lack of a pose; the first is %s",
                 recording->skipped, recording->skipped + recording->posed,
                 recording->first_skipped);
    return VXR_OK;
}

vxr_status vxr_recording_next(vxr_recording *recording, const vxr_recorded_frame **frame)
{
    VXR_REQUIRE(recording);
    VXR_REQUIRE(frame);
    *frame = NULL;
    recording->started = true;
    while (!recording->ended) {
        void *item;
        const vxr_status status = vxr_prefetch_next(recording->ahead, &item);
        vxr_pending *pending = item;
        if (!pending)
            return finish(recording);
        if (status == VXR_OK && pending->lookup != VXR_LOOKUP_FOUND) {
            skip(recording, pending);
            continue;
        }
        recording->posed++;
        VXR_TRY(status);
        vxr_doubts_see(recording->doubts[pending->frame.sensor], &pending->frame);
        if (pending->frame.depth.data)
            pending->frame.pose =
                vxr_pose_to_optical(&pending->frame.pose, recording->source->options.axes);
        *frame = &pending->frame;
        break;
    }
    return VXR_OK;
}
