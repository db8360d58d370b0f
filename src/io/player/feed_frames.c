/* Frames without times, from a pipe or a file: depth, two views, or two views side by side. */
#include <string.h>
#include <time.h>

#include "feed.h"

static bool is_side_by_side(const vxr_rig_entry *entry)
{
    return entry->is_stereo && !entry->paths[1];
}

static vxr_pixels half_of(vxr_pixels whole, int view)
{
    whole.width /= 2;
    whole.data = (char *)whole.data + (size_t)view * vxr_row_bytes(&whole);
    return whole;
}

/* A pipe is always raw: to look at its first bytes would hold up the other cameras. */
static vxr_status choose_layout(const vxr_rig_feed *feed, vxr_frame_reader_options *options)
{
    const vxr_rig_entry *entry = feed->entry;
    *options = VXR_SIZED(vxr_frame_reader_options);
    if (!entry->is_live && !entry->format && !entry->size[0])
        return VXR_OK;
    const vxr_intrinsics *lens = &feed->calibration.intrinsics;
    options->width = entry->size[0] ? entry->size[0] : lens->width * (1 + is_side_by_side(entry));
    options->height = entry->size[0] ? entry->size[1] : lens->height;
    options->layout = entry->format ? entry->format : entry->is_stereo ? "u8" : "u16";
    if (!options->width)
        return vxr_yaml_fail(entry->node, "raw frames need a size, such as `size: 640x480`");
    return VXR_OK;
}

/* The reader refuses an argument only for its layout. */
static const vxr_yaml *culprit(const vxr_rig_entry *entry, int view, vxr_status status)
{
    const bool is_layout = entry->format && status == VXR_ERROR_ARGUMENT;
    return is_layout ? vxr_yaml_get(entry->node, "format") : entry->path_nodes[view];
}

static vxr_status open_reader(vxr_rig_feed *feed, int view, const vxr_frame_reader_options *options)
{
    VXR_TRY(vxr_frame_reader_open(&feed->readers[view], feed->entry->paths[view], options));
    const vxr_frames_info *info = vxr_frame_reader_describe(feed->readers[view]);
    vxr_frame *spare = &feed->spares[view];
    spare->plane_count = info->shape.plane_count;
    for (int i = 0; i < spare->plane_count; i++) {
        const vxr_pixels *shape = &info->shape.planes[i];
        VXR_TRY(vxr_pixels_create(&spare->planes[i], shape->width, shape->height, shape->format));
    }
    const vxr_format format = spare->planes[0].format;
    if (!feed->entry->is_stereo && format != VXR_U16 && format != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frames are %s, but depth is u16 or f32",
                        vxr_format_name(format));
    feed->total = info->count;
    return VXR_OK;
}

static vxr_status open_feed(vxr_rig_feed *feed)
{
    const vxr_rig_entry *entry = feed->entry;
    vxr_frame_reader_options options;
    VXR_TRY(vxr_rig_feed_read_calibration(feed));
    VXR_TRY(choose_layout(feed, &options));
    for (int view = 0; view < 2 && entry->paths[view]; view++) {
        const vxr_status status = open_reader(feed, view, &options);
        VXR_TRY(vxr_yaml_blame(culprit(entry, view, status), status));
    }
    if (entry->recording.poses)
        VXR_TRY(vxr_yaml_blame(
            vxr_yaml_get(entry->node, "poses"),
            vxr_pose_file_read(entry->recording.poses, &feed->poses, NULL, &entry->recording)));

    const vxr_pixels *first = &feed->spares[0].planes[0];
    if (!is_side_by_side(entry))
        return vxr_rig_feed_fit(feed, first, entry->is_stereo ? &feed->spares[1].planes[0] : NULL);
    if (first->width % 2)
        return vxr_yaml_fail(vxr_yaml_get(entry->node, "side_by_side"),
                             "side_by_side needs an even width, and the frames' is %d",
                             first->width);
    const vxr_pixels half = half_of(*first, 0);
    return vxr_rig_feed_fit(feed, &half, &half);
}

static double time_of(const vxr_rig_entry *entry, uint64_t index)
{
    if (entry->rate != 0 || !entry->is_live)
        return entry->time_offset + (double)index / (entry->rate != 0 ? entry->rate : 1);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return entry->time_offset + (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool starts_as_video(const vxr_pixels *pixels)
{
    static const char magic[] = "YUV4MPEG2";
    return vxr_row_bytes(pixels) >= sizeof magic && !memcmp(pixels->data, magic, sizeof magic - 1);
}

/* Into the buffer, or else into the spare planes. */
static vxr_status read_views(vxr_rig_feed *feed, const vxr_rig_buffer *buffer, bool *has_ended)
{
    for (int view = 0; view < 2 && feed->readers[view] && !*has_ended; view++) {
        vxr_frame frame = feed->spares[view];
        if (buffer)
            frame.planes[0] = buffer->pixels[view];
        bool got = false;
        VXR_TRY(vxr_frame_reader_read(feed->readers[view], &frame, &got));
        *has_ended = !got;
        if (got && feed->next == 0 && starts_as_video(&frame.planes[0]))
            return vxr_fail(VXR_ERROR_FORMAT,
                            "%s holds Y4M where raw frames are expected; give ffmpeg -f rawvideo",
                            vxr_input_name(feed->entry->paths[view]));
    }
    return VXR_OK;
}

static vxr_status pass_on(vxr_rig_feed *feed, const vxr_rig_buffer **buffer, bool *has_ended)
{
    vxr_rig_camera *camera = feed->cameras[0];
    if (!is_side_by_side(feed->entry))
        VXR_TRY(vxr_rig_acquire(camera, buffer));
    VXR_TRY(read_views(feed, *buffer, has_ended));
    if (*has_ended)
        return VXR_OK;

    const double time = time_of(feed->entry, feed->next++);
    vxr_pose found;
    const vxr_pose *pose = feed->poses ? &found : NULL;
    if (pose && vxr_trajectory_find(feed->poses, time, &found) != VXR_LOOKUP_FOUND) {
        if (feed->skipped++ == 0)
            vxr_warn(feed->entry->recording.listener,
                     "%s has no pose for the time %.3f; such frames are skipped",
                     feed->entry->recording.poses, time);
        return VXR_OK;
    }
    if (*buffer)
        return vxr_rig_submit(camera, buffer, time, pose);
    const vxr_pixels left = half_of(feed->spares[0].planes[0], 0);
    const vxr_pixels right = half_of(feed->spares[0].planes[0], 1);
    return vxr_rig_push_pair(camera, &left, &right, time, pose);
}

static vxr_status step(vxr_rig_feed *feed, bool *has_ended)
{
    const vxr_rig_buffer *buffer = NULL;
    const vxr_status status = pass_on(feed, &buffer, has_ended);
    vxr_rig_discard(feed->cameras[0], &buffer);
    return status;
}

const vxr_rig_feed_kind vxr_rig_feed_frames = {open_feed, vxr_rig_feed_describe, step};
