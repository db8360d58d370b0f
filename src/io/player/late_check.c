#include "late_check.h"

#include <math.h>

void vxr_late_check_set_up(vxr_late_check *late, const vxr_recording *recording,
                           const vxr_input *input, const vxr_sensor *sensor)
{
    const vxr_rig_entry *entry = input->entry;
    const bool is_pair = sensor->kind == VXR_SENSOR_STEREO;
    if (recording->plan.track ||
        !(is_pair || (entry->follows_rig && recording->plan.has_live_poses)))
        return;
    late->options = (vxr_frame_check_options){
        .struct_size = sizeof late->options,
        .name = sensor->name,
        .depth_scale = is_pair ? 1 : sensor->depth_scale,
        /* A pair's far readings are meant to be cut, and the source has checked the others'. */
        .max_range = INFINITY,
        .listener = entry->recording.listener,
        .namer = entry->recording.namer,
        .is_static = entry->recording.is_static && !entry->follows_rig,
    };
}

static vxr_status make_room(vxr_late_check *late, size_t bytes)
{
    return vxr_reserve(&late->readings, &late->capacity, VXR_MAX(bytes, 1), 1, "a frame to check");
}

static vxr_status download(vxr_late_check *late, vxr_stream *stream, const vxr_rig_frame *frame,
                           vxr_observation *seen)
{
    if (!frame->camera) {
        const size_t bytes = frame->point_count * sizeof(float[3]);
        VXR_TRY(make_room(late, bytes));
        seen->points = late->readings;
        seen->point_count = frame->point_count;
        return vxr_buffer_download(stream, frame->points, late->readings, bytes);
    }
    vxr_image_info shape = VXR_SIZED(vxr_image_info);
    VXR_TRY(vxr_image_describe(frame->depth, &shape));
    VXR_TRY(make_room(late, shape.pitch * (size_t)shape.height));
    seen->depth =
        (vxr_pixels){late->readings, shape.pitch, shape.width, shape.height, shape.format};
    return vxr_image_download(stream, frame->depth, &seen->depth);
}

vxr_status vxr_late_check_see(vxr_late_check *late, vxr_stream *stream, const vxr_rig_frame *frame)
{
    if (!late->options.struct_size)
        return VXR_OK;
    if (!late->check) {
        late->options.intrinsics = frame->camera ? vxr_camera_intrinsics(frame->camera) : NULL;
        VXR_TRY(vxr_frame_check_create(&late->check, &late->options));
    }
    if (!vxr_frame_check_wants_frame(late->check))
        return VXR_OK;
    vxr_observation seen = {sizeof seen, frame->time, &frame->pose};
    VXR_TRY(download(late, stream, frame, &seen));
    vxr_frame_check_see(late->check, &seen);
    return VXR_OK;
}

void vxr_late_check_release(vxr_late_check *late)
{
    vxr_frame_check_destroy(&late->check);
    vxr_free(late->readings);
}
