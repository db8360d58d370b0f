#include "binding.h"

OBJECT_KIND(rig, vxr_rig_destroy)
OBJECT_KIND(rig_camera, vxr_rig_leave)

FUNCTION(rig_create)
{
    vxr_device *device;
    PyObject *map_capsule;
    vxr_rig_options options = {sizeof options, .listener = mailbox};
    PARSE("O&OO&ddddd", to_device, &device, &map_capsule, to_bool, &options.replay,
          &options.max_gap, &options.pose_history, &options.pose_wait, &options.window,
          &options.half_life);
    vxr_map *map;
    vxr_rig *rig = NULL;
    if (!to_map(map_capsule, &map) || !CALL(vxr_rig_create(&rig, device, map, &options)))
        return NULL;
    return capsule_of(&rig_kind, rig, map_capsule);
}

FUNCTION(rig_add_pose)
{
    vxr_rig *rig;
    double time;
    optional_pose pose;
    PARSE("O&dO&", to_rig, &rig, &time, to_pose, &pose);
    return none_if(CALL(vxr_rig_add_pose(rig, time, pose.given)));
}

FUNCTION(rig_flush)
{
    vxr_rig *rig;
    PARSE("O&", to_rig, &rig);
    return none_if(CALL(vxr_rig_flush(rig)));
}

FUNCTION(rig_join)
{
    PyObject *rig_capsule, *lens;
    vxr_rig_camera_options options = VXR_SIZED(vxr_rig_camera_options);
    vxr_stereo_options matching;
    optional_pose mounting;
    vxr_median_options median = VXR_SIZED(vxr_median_options);
    vxr_ray_options rays = VXR_SIZED(vxr_ray_options);
    PARSE("OOzidO&O&O&iddii", &rig_capsule, &lens, &options.name, &options.format,
          &options.depth_scale, to_matching, &matching, to_pose, &mounting, to_bool,
          &options.is_static, &median.width, &rays.max_range, &rays.margin, &options.queue,
          &options.when_full);

    vxr_intrinsics intrinsics;
    vxr_stereo_calibration pair;
    const bool is_pair = PyBytes_Check(lens);
    if (!(is_pair ? to_stereo_calibration(lens, &pair) : to_intrinsics(lens, &intrinsics)))
        return NULL;
    options.intrinsics = is_pair ? NULL : &intrinsics;
    options.stereo = is_pair ? &pair : NULL;
    options.matching = is_pair ? &matching : NULL;
    options.mounting = mounting.given;
    options.filters = &(vxr_rig_filter){VXR_RIG_MEDIAN, .median = &median};
    options.filter_count = median.width != 0;
    options.rays = &rays;

    vxr_rig *rig;
    vxr_rig_camera *camera = NULL;
    if (!to_rig(rig_capsule, &rig) || !CALL(vxr_rig_join(&camera, rig, &options)))
        return NULL;
    return capsule_of(&rig_camera_kind, camera, rig_capsule);
}

FUNCTION(rig_push)
{
    vxr_rig_camera *camera;
    double time;
    optional_pose pose;
    vxr_pixels first, second = {0};
    PARSE("O&dO&O&|O&", to_rig_camera, &camera, &time, to_pose, &pose, to_pixels, &first, to_pixels,
          &second);
    return none_if(CALL(second.format ? vxr_rig_push_pair(camera, &first, &second, time, pose.given)
                                      : vxr_rig_push(camera, &first, time, pose.given)));
}

static vxr_status check_shape(vxr_image view, const vxr_pixels *ring)
{
    vxr_image_info given = VXR_SIZED(vxr_image_info);
    VXR_TRY(vxr_image_describe(view, &given));
    if (given.width == ring->width && given.height == ring->height && given.format == ring->format)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "the frame is %dx%d %s, but the camera's are %dx%d %s",
                    given.width, given.height, vxr_format_name(given.format), ring->width,
                    ring->height, vxr_format_name(ring->format));
}

static vxr_status push_images(vxr_stream *stream, vxr_rig_camera *camera, const vxr_image views[2],
                              double time, const vxr_pose *pose)
{
    const vxr_rig_buffer *buffer = NULL;
    VXR_TRY(vxr_rig_acquire(camera, &buffer));
    vxr_status status = VXR_OK;
    for (int i = 0; i < 2 && views[i].id && !status; i++)
        if (!(status = check_shape(views[i], &buffer->pixels[i])))
            status = vxr_image_copy(stream, views[i], buffer->images[i]);
    if (!status)
        status = vxr_rig_submit(camera, &buffer, time, pose);
    if (status)
        vxr_rig_discard(camera, &buffer);
    return status;
}

FUNCTION(rig_push_images)
{
    vxr_stream *stream;
    vxr_rig_camera *camera;
    double time;
    optional_pose pose;
    vxr_image views[2] = {0};
    PARSE("O&O&dO&K|K", to_stream, &stream, to_rig_camera, &camera, &time, to_pose, &pose,
          &views[0].id, &views[1].id);
    return none_if(CALL(push_images(stream, camera, views, time, pose.given)));
}

FUNCTION(rig_advance)
{
    vxr_rig_camera *camera;
    double time;
    PARSE("O&d", to_rig_camera, &camera, &time);
    return none_if(CALL(vxr_rig_advance(camera, time)));
}

static PyObject *stats_if(bool worked, const vxr_rig_stats *stats)
{
    if (!worked)
        return NULL;
    return Py_BuildValue("kkkkkkdddd", stats->pushed, stats->integrated, stats->dropped,
                         stats->unposed, stats->failed, stats->pending, stats->rate,
                         stats->latency_median, stats->latency_p99, stats->latency_max);
}

FUNCTION(rig_measure)
{
    vxr_rig *rig;
    PARSE("O&", to_rig, &rig);
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    return stats_if(CALL(vxr_rig_measure(rig, &stats)), &stats);
}

FUNCTION(rig_camera_measure)
{
    vxr_rig_camera *camera;
    PARSE("O&", to_rig_camera, &camera);
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    return stats_if(CALL(vxr_rig_camera_measure(camera, &stats)), &stats);
}

PyMethodDef rig_functions[] = {ENTRY(rig_create),         ENTRY(rig_add_pose),
                               ENTRY(rig_flush),          ENTRY(rig_join),
                               ENTRY(rig_push),           ENTRY(rig_push_images),
                               ENTRY(rig_advance),        ENTRY(rig_measure),
                               ENTRY(rig_camera_measure), {0}};
