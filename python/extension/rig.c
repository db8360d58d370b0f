#include "options.h"

OBJECT_KIND(rig, vxr_rig_destroy)
OBJECT_KIND(rig_camera, vxr_rig_leave)

/* The rig keeps its arguments alive: the map, and the log, and whatever holds the stages and the
 * watchers. With a log, it tracks. */
FUNCTION(rig_create)
{
    vxr_device *device;
    PyObject *map_capsule, *stages, *log;
    vxr_rig_options options;
    vxr_track_options track;
    PARSE("O&OOO&O&O", to_device, &device, &map_capsule, &stages, to_rig_options, &options,
          to_track_options, &track, &log);
    options.listener = mailbox;
    if (log != Py_None) {
        if (!to_track_log(log, &options.tracked_data))
            return NULL;
        options.track = &track;
        options.on_tracked = log_tracked;
    }
    vxr_map *map;
    vxr_rig *rig = NULL;
    if (!to_map(map_capsule, &map) || !CALL(vxr_rig_create(&rig, device, map, &options)))
        return NULL;
    return capsule_of(&rig_kind, rig, arguments);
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

OBJECT_KIND(trajectory, vxr_trajectory_destroy)

FUNCTION(trajectory_create)
{
    vxr_trajectory_options options = VXR_SIZED(vxr_trajectory_options);
    PARSE("d", &options.max_gap);
    vxr_trajectory *trajectory = NULL;
    if (!CALL(vxr_trajectory_create(&trajectory, &options)))
        return NULL;
    return capsule_of(&trajectory_kind, trajectory, NULL);
}

FUNCTION(trajectory_add)
{
    vxr_trajectory *trajectory;
    double time;
    optional_pose pose;
    PARSE("O&dO&", to_trajectory, &trajectory, &time, to_pose, &pose);
    return none_if(CALL(vxr_trajectory_add(trajectory, time, pose.given)));
}

FUNCTION(rig_rebuild)
{
    vxr_rig *rig;
    vxr_trajectory *body;
    PARSE("O&O&", to_rig, &rig, to_trajectory, &body);
    size_t key_frames = 0;
    return CALL(vxr_rig_rebuild(rig, body, &key_frames)) ? PyLong_FromSize_t(key_frames) : NULL;
}

/* A camera's options, and what they point to. */
typedef struct joining {
    vxr_rig_camera_options options;
    vxr_intrinsics intrinsics;
    vxr_stereo_calibration pair;
    vxr_stereo_options matching;
    vxr_median_options median;
    vxr_depth_filter_options clean_up;
    vxr_rig_filter filters[2];
    vxr_ray_options rays;
    vxr_rig_stage stages[VXR_MAX_RIG_STAGES];
} joining;

/* None for a lidar, bytes for a stereo pair, or a lens. */
static bool read_sensor(PyObject *sensor, joining *camera)
{
    if (sensor == Py_None) {
        camera->options.is_lidar = true;
        return true;
    }
    if (PyBytes_Check(sensor)) {
        camera->options.stereo = &camera->pair;
        camera->options.matching = &camera->matching;
        return to_stereo_calibration(sensor, &camera->pair);
    }
    camera->options.intrinsics = &camera->intrinsics;
    return to_intrinsics(sensor, &camera->intrinsics);
}

static bool read_stages(PyObject *stages, joining *camera)
{
    const Py_ssize_t count = PyList_Size(stages);
    if (!is_within_limit(count, VXR_MAX_RIG_STAGES, "stages"))
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        vxr_rig_stage *stage = &camera->stages[i];
        stage->run = run_stage;
        if (!PyArg_ParseTuple(PyList_GetItem(stages, i), "iO", &stage->place, &stage->data))
            return false;
    }
    camera->options.stages = camera->stages;
    camera->options.stage_count = (int)count;
    return true;
}

FUNCTION(rig_join)
{
    PyObject *rig_capsule, *sensor, *clean_up, *stages, *watcher;
    joining camera = {.median = VXR_SIZED(vxr_median_options)};
    vxr_rig_camera_options *options = &camera.options;
    PARSE("OOO&O&(ii)O!O&O!O", &rig_capsule, &sensor, to_rig_camera_options, options, to_matching,
          &camera.matching, &camera.median.width, &camera.median.height, &PyDict_Type, &clean_up,
          to_ray_options, &camera.rays, &PyList_Type, &stages, &watcher);
    if (!read_sensor(sensor, &camera) || !read_stages(stages, &camera) ||
        !to_depth_filter_options(clean_up, &camera.clean_up) ||
        (watcher != Py_None && !to_watcher(watcher, &options->tap_data)))
        return NULL;
    options->tap = options->tap_data ? watch_rig_frame : NULL;
    options->rays = &camera.rays;
    options->filters = camera.filters;
    if (camera.median.width)
        camera.filters[options->filter_count++] =
            (vxr_rig_filter){VXR_RIG_MEDIAN, .median = &camera.median};
    if (vxr_depth_filter_options_imply(&camera.clean_up))
        camera.filters[options->filter_count++] =
            (vxr_rig_filter){VXR_RIG_CLEAN_UP, .clean_up = &camera.clean_up};

    vxr_rig *rig;
    vxr_rig_camera *joined = NULL;
    if (!to_rig(rig_capsule, &rig) || !CALL(vxr_rig_join(&joined, rig, options)))
        return NULL;
    return capsule_of(&rig_camera_kind, joined, rig_capsule);
}

FUNCTION(rig_wait_for_room)
{
    vxr_rig_camera *camera;
    double seconds;
    PARSE("O&d", to_rig_camera, &camera, &seconds);
    PyThreadState *state = PyEval_SaveThread();
    const bool has_room = vxr_rig_wait_for_room(camera, seconds);
    PyEval_RestoreThread(state);
    return PyBool_FromLong(has_room);
}

FUNCTION(rig_observe)
{
    vxr_rig_camera *camera;
    optional_pose pose;
    vxr_observation seen;
    PARSE("O&O&O&", to_rig_camera, &camera, to_pose, &pose, to_observation, &seen);
    seen.pose = pose.given;
    return none_if(CALL(vxr_rig_observe(camera, &seen, NULL)));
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

/* The depth, or both views, go from the device straight into the ring. */
static vxr_status observe_images(vxr_stream *stream, vxr_rig_camera *camera,
                                 const vxr_image views[2], vxr_observation *seen)
{
    const vxr_rig_buffer *buffer = NULL;
    VXR_TRY(vxr_rig_acquire(camera, &buffer));
    vxr_status status = VXR_OK;
    for (int i = 0; i < 2 && views[i].id && !status; i++)
        if (!(status = check_shape(views[i], &buffer->pixels[i])))
            status = vxr_image_copy(stream, views[i], buffer->images[i]);
    *(views[1].id ? &seen->left : &seen->depth) = buffer->pixels[0];
    seen->right = buffer->pixels[1];
    if (!status)
        status = vxr_rig_observe(camera, seen, &buffer);
    if (status)
        vxr_rig_discard(camera, &buffer);
    return status;
}

FUNCTION(rig_observe_images)
{
    vxr_stream *stream;
    vxr_rig_camera *camera;
    optional_pose pose;
    vxr_observation seen;
    vxr_image views[2] = {0};
    PARSE("O&O&O&O&K|K", to_stream, &stream, to_rig_camera, &camera, to_pose, &pose, to_observation,
          &seen, &views[0].id, &views[1].id);
    seen.pose = pose.given;
    return none_if(CALL(observe_images(stream, camera, views, &seen)));
}

FUNCTION(rig_advance)
{
    vxr_rig_camera *camera;
    double time;
    PARSE("O&d", to_rig_camera, &camera, &time);
    return none_if(CALL(vxr_rig_advance(camera, time)));
}

PyObject *tuple_of_stats(const vxr_rig_stats *stats)
{
    return Py_BuildValue("kkkkkkdddd", stats->pushed, stats->integrated, stats->dropped,
                         stats->unposed, stats->failed, stats->pending, stats->rate,
                         stats->latency_median, stats->latency_p99, stats->latency_max);
}

FUNCTION(rig_measure)
{
    vxr_rig *rig;
    PARSE("O&", to_rig, &rig);
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    return CALL(vxr_rig_measure(rig, &stats)) ? tuple_of_stats(&stats) : NULL;
}

FUNCTION(rig_camera_measure)
{
    vxr_rig_camera *camera;
    PARSE("O&", to_rig_camera, &camera);
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    return CALL(vxr_rig_camera_measure(camera, &stats)) ? tuple_of_stats(&stats) : NULL;
}

PyMethodDef rig_functions[] = {ENTRY(rig_create),         ENTRY(rig_add_pose),
                               ENTRY(rig_flush),          ENTRY(trajectory_create),
                               ENTRY(trajectory_add),     ENTRY(rig_rebuild),
                               ENTRY(rig_join),           ENTRY(rig_wait_for_room),
                               ENTRY(rig_observe),        ENTRY(rig_observe_images),
                               ENTRY(rig_advance),        ENTRY(rig_measure),
                               ENTRY(rig_camera_measure), {0}};
