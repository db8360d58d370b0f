/* A folder of depth images, or a bag with a camera for each depth topic. */
#include <math.h>
#include <string.h>

#include "feed.h"

static vxr_status open_recording(vxr_rig_feed *feed)
{
    vxr_rig_entry *entry = feed->entry;
    if (entry->calibration_count)
        entry->recording.calibration = entry->calibrations[0];
    VXR_TRY(vxr_recording_open(&feed->recording, entry->paths[0], &entry->recording));
    feed->camera_count = vxr_recording_sensor_count(feed->recording);
    feed->total = vxr_recording_total(feed->recording);
    if (feed->camera_count > 1 && (entry->is_mounted || entry->follows_rig))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "one mounting cannot place %d topics; give each a camera of its own, or "
                        "give this one `poses` and `body_frame`",
                        feed->camera_count);
    for (int i = 0; i < feed->camera_count; i++) {
        const vxr_sensor *sensor = vxr_recording_sensor(feed->recording, i);
        if (sensor->kind != VXR_SENSOR_DEPTH)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s holds point clouds, and a rig has only cameras; `voxrig map` takes "
                            "them",
                            sensor->name);
    }
    return VXR_OK;
}

static vxr_status open_feed(vxr_rig_feed *feed)
{
    const vxr_status status = vxr_yaml_blame(feed->entry->path_nodes[0], open_recording(feed));
    if (!status || !feed->entry->node || !strstr(vxr_message(), " --"))
        return status;
    return vxr_fail(status,
                    "%s\nHere those options are the camera's keys: calibration, intrinsics, "
                    "depth_scale, poses, static, topics and so on",
                    vxr_message());
}

static void describe(const vxr_rig_feed *feed, int camera, vxr_rig_camera_options *options)
{
    const vxr_sensor *sensor = vxr_recording_sensor(feed->recording, camera);
    options->name = sensor->name;
    options->intrinsics = &sensor->intrinsics;
    options->format = sensor->format;
    options->depth_scale = sensor->depth_scale;
}

static vxr_status step(vxr_rig_feed *feed, bool *has_ended)
{
    const vxr_recorded_frame *frame = NULL;
    VXR_TRY(vxr_recording_next(feed->recording, &frame));
    feed->skipped = vxr_recording_skipped(feed->recording);
    if ((*has_ended = !frame))
        return VXR_OK;

    /* The recording's order is the replay's, so its other cameras have nothing before this. */
    const double time = frame->time + feed->entry->time_offset;
    for (int i = 0; i < feed->camera_count; i++)
        if (i != frame->sensor)
            VXR_TRY(vxr_rig_advance(feed->cameras[i],
                                    i < frame->sensor ? nextafter(time, INFINITY) : time));
    return vxr_rig_push(feed->cameras[frame->sensor], &frame->depth, time,
                        feed->entry->follows_rig ? NULL : &frame->pose);
}

const vxr_rig_feed_kind vxr_rig_feed_recording = {open_feed, describe, step};
