#include "options.h"

OBJECT_KIND(sim, vxr_sim_destroy)

FUNCTION(sim_create)
{
    vxr_device *device;
    vxr_sim_options options;
    PARSE("O&O&", to_device, &device, to_sim_options, &options);
    vxr_sim *sim = NULL;
    if (!CALL(vxr_sim_create(&sim, device, &options)))
        return NULL;
    return capsule_of(&sim_kind, sim, NULL);
}

FUNCTION(sim_describe)
{
    vxr_sim *sim;
    PARSE("O&", to_sim, &sim);
    return Py_BuildValue("NNNdk", tuple_of_intrinsics(vxr_sim_intrinsics(sim)),
                         tuple_of_intrinsics(vxr_sim_colour_intrinsics(sim)),
                         bytes_of_pose(vxr_sim_colour_mounting(sim)), vxr_sim_baseline(sim),
                         vxr_sim_point_count(sim));
}

FUNCTION(sim_pose)
{
    vxr_sim *sim;
    int camera;
    double time;
    PARSE("O&id", to_sim, &sim, &camera, &time);
    vxr_pose pose;
    return CALL(vxr_sim_pose(sim, camera, time, &pose)) ? bytes_of(&pose, sizeof pose) : NULL;
}

FUNCTION(sim_depth)
{
    vxr_stream *stream;
    vxr_sim *sim;
    int camera;
    double time;
    vxr_image depth;
    vxr_sim_depth_options options;
    PARSE("O&O&idKO&K", to_stream, &stream, to_sim, &sim, &camera, &time, &depth.id,
          to_sim_depth_options, &options, &options.moving.id);
    return none_if(CALL(vxr_sim_depth(stream, sim, camera, time, depth, &options)));
}

FUNCTION(sim_stereo)
{
    vxr_stream *stream;
    vxr_sim *sim;
    int camera;
    double time;
    vxr_image left, right;
    vxr_sim_stereo_options options;
    PARSE("O&O&idKKO&", to_stream, &stream, to_sim, &sim, &camera, &time, &left.id, &right.id,
          to_sim_stereo_options, &options);
    return none_if(CALL(vxr_sim_stereo(stream, sim, camera, time, left, right, &options)));
}

FUNCTION(sim_colour)
{
    vxr_stream *stream;
    vxr_sim *sim;
    int camera;
    double time;
    vxr_image colour;
    vxr_sim_colour_options options;
    PARSE("O&O&idKO&", to_stream, &stream, to_sim, &sim, &camera, &time, &colour.id,
          to_sim_colour_options, &options);
    return none_if(CALL(vxr_sim_colour(stream, sim, camera, time, colour, &options)));
}

FUNCTION(sim_lidar_pose)
{
    vxr_sim *sim;
    double time;
    PARSE("O&d", to_sim, &sim, &time);
    vxr_pose pose;
    return CALL(vxr_sim_lidar_pose(sim, time, &pose)) ? bytes_of_pose(&pose) : NULL;
}

FUNCTION(sim_scan)
{
    vxr_stream *stream;
    vxr_sim *sim;
    double time;
    vxr_buffer points, times;
    vxr_sim_scan_options options;
    PARSE("O&O&dKKO&K", to_stream, &stream, to_sim, &sim, &time, &points.id, &times.id,
          to_sim_scan_options, &options, &options.moving.id);
    return none_if(CALL(vxr_sim_scan(stream, sim, time, points, times, &options)));
}

static vxr_status measure_distances(const vxr_sim *sim, double time, const double *points,
                                    size_t count, double *distances)
{
    for (size_t i = 0; i < count; i++)
        distances[i] = vxr_sim_distance(sim, time, points + 3 * i);
    return VXR_OK;
}

FUNCTION(sim_distances)
{
    vxr_sim *sim;
    double time;
    void *points, *distances;
    size_t count;
    PARSE("O&dO&kO&", to_sim, &sim, &time, to_address, &points, &count, to_address, &distances);
    return none_if(CALL(measure_distances(sim, time, points, count, distances)));
}

FUNCTION(sim_occupancy)
{
    vxr_sim *sim;
    double time, voxel;
    PARSE("O&dd", to_sim, &sim, &time, &voxel);
    vxr_snapshot *truth = NULL;
    return CALL(vxr_sim_occupancy(sim, time, voxel, &truth)) ? capsule_of_snapshot(truth) : NULL;
}

/* It runs on the caller's thread. What a signal's handler raises is kept for after the call. */
static vxr_status heed_signals(void *raised, uint64_t done, uint64_t total)
{
    (void)done;
    (void)total;
    PyObject **exception = raised;
    const PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0)
        PyErr_Fetch(&exception[0], &exception[1], &exception[2]);
    PyGILState_Release(state);
    return exception[0] ? vxr_fail(VXR_ERROR_IO, "interrupted") : VXR_OK;
}

FUNCTION(sim_record)
{
    const char *folder;
    vxr_device *device;
    vxr_sim_options scene;
    vxr_sim_recording_options options;
    vxr_sim_depth_options depth;
    vxr_sim_scan_options scan;
    PARSE("yO&O&O&O&O&", &folder, to_device, &device, to_sim_options, &scene,
          to_sim_recording_options, &options, to_sim_depth_options, &depth, to_sim_scan_options,
          &scan);
    PyObject *raised[3] = {0};
    options.depth = &depth;
    options.scan = &scan;
    options.namer = name_argument;
    options.progress = heed_signals;
    options.data = raised;
    const bool is_written = CALL(vxr_sim_record(folder, device, &scene, &options));
    if (raised[0])
        PyErr_Restore(raised[0], raised[1], raised[2]);
    return none_if(is_written && !raised[0]);
}

PyMethodDef simulator_functions[] = {
    ENTRY(sim_create),    ENTRY(sim_describe),  ENTRY(sim_pose),       ENTRY(sim_depth),
    ENTRY(sim_stereo),    ENTRY(sim_colour),    ENTRY(sim_lidar_pose), ENTRY(sim_scan),
    ENTRY(sim_distances), ENTRY(sim_occupancy), ENTRY(sim_record),     {0}};
