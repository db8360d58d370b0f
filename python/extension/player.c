/* The library's player, which takes a recording or a rig.yaml into a map. */
#include "options.h"

OBJECT_KIND(rig_player, vxr_rig_player_close)

/* A player's options, and what they point to. */
typedef struct playing {
    vxr_rig_player_options options;
    recording_choice recording;
    vxr_map_options map;
    vxr_ray_options rays, own_rays[MOST_NAMED_SENSORS];
    vxr_sensor_rays sensor_rays[MOST_NAMED_SENSORS];
    vxr_depth_filter_options clean_up;
    vxr_stereo_options matching;
} playing;

/* A dict of ray options by the sensors' names. */
static bool read_sensor_rays(PyObject *by_name, playing *play)
{
    if (!is_within_limit(PyDict_Size(by_name), MOST_NAMED_SENSORS, "sensors with their own rays"))
        return false;
    PyObject *name, *rays;
    int count = 0;
    for (Py_ssize_t position = 0; PyDict_Next(by_name, &position, &name, &rays); count++) {
        play->sensor_rays[count].rays = &play->own_rays[count];
        if (!PyArg_Parse(name, "y", &play->sensor_rays[count].sensor) ||
            !to_ray_options(rays, &play->own_rays[count]))
            return false;
    }
    play->options.sensor_rays = play->sensor_rays;
    play->options.sensor_ray_count = count;
    return true;
}

/* The player keeps its arguments alive. The last is a list for the map and the stages. */
FUNCTION(player_open)
{
    const char *path;
    playing play;
    vxr_rig_player_options *options = &play.options;
    PyObject *sensor_rays, *clean_up, *matching, *kept;
    PARSE("yO&O&O&O&O!(ii)O!OO", &path, to_rig_player_options, options, to_recording_choice,
          &play.recording, to_map_options, &play.map, to_ray_options, &play.rays, &PyDict_Type,
          &sensor_rays, &options->median, &options->median_height, &PyDict_Type, &clean_up,
          &matching, &kept);
    if (!read_sensor_rays(sensor_rays, &play) ||
        !to_depth_filter_options(clean_up, &play.clean_up) ||
        (matching != Py_None && !to_matching(matching, &play.matching)))
        return NULL;
    options->recording = &play.recording.options;
    options->map = &play.map;
    options->rays = &play.rays;
    options->clean_up = vxr_depth_filter_options_imply(&play.clean_up) ? &play.clean_up : NULL;
    options->matching = matching != Py_None ? &play.matching : NULL;
    options->stop_at_failure = true;
    options->notes = notepad;

    vxr_rig_player *player = NULL;
    if (!CALL(vxr_rig_player_open(&player, path, options)))
        return NULL;
    /* The command's --level also serves its costmaps, so the player cannot tell this. */
    if (options->level && !vxr_rig_player_describe(player)->is_tracked)
        mailbox.hear(mailbox.data, "level has no effect on a recording without track=True; "
                                   "to level a costmap, give it to save");
    return capsule_of(&rig_player_kind, player, arguments);
}

FUNCTION(player_map_options)
{
    vxr_rig_player *player;
    PARSE("O&", to_rig_player, &player);
    return dict_of_map_options(vxr_rig_player_describe(player)->map);
}

FUNCTION(player_add_stage)
{
    vxr_rig_player *player;
    vxr_rig_stage stage = {.run = run_stage};
    PARSE("O&iO", to_rig_player, &player, &stage.place, &stage.data);
    return none_if(CALL(vxr_rig_player_add_stage(player, VXR_EVERY_CAMERA, stage)));
}

FUNCTION(player_start)
{
    vxr_rig_player *player;
    vxr_device *device;
    vxr_map *map;
    PARSE("O&O&O&", to_rig_player, &player, to_device, &device, to_map, &map);
    return none_if(CALL(vxr_rig_player_start(player, device, map)));
}

FUNCTION(player_wait)
{
    vxr_rig_player *player;
    double seconds;
    PARSE("O&d", to_rig_player, &player, &seconds);
    PyThreadState *state = PyEval_SaveThread();
    const bool has_ended = vxr_rig_player_wait(player, seconds);
    PyEval_RestoreThread(state);
    return PyBool_FromLong(has_ended);
}

FUNCTION(player_stop)
{
    vxr_rig_player *player;
    PARSE("O&", to_rig_player, &player);
    vxr_rig_player_stop(player);
    return none();
}

FUNCTION(player_finish)
{
    vxr_rig_player *player;
    PARSE("O&", to_rig_player, &player);
    return none_if(CALL(vxr_rig_player_finish(player)));
}

FUNCTION(player_measure)
{
    vxr_rig_player *player;
    PARSE("O&", to_rig_player, &player);
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    if (!CALL(vxr_rig_player_measure(player, VXR_EVERY_CAMERA, &stats)))
        return NULL;
    const uint64_t skipped = vxr_rig_player_skipped(player);
    const uint64_t bad = vxr_rig_player_bad(player);
    stats.pushed += skipped + bad;
    stats.failed += bad;
    stats.unposed += skipped;
    return Py_BuildValue("Nkk", tuple_of_stats(&stats), vxr_rig_player_position(player),
                         vxr_rig_player_describe(player)->frames);
}

FUNCTION(player_measure_sensors)
{
    vxr_rig_player *player;
    PARSE("O&", to_rig_player, &player);
    const vxr_rig_player_info *info = vxr_rig_player_describe(player);
    PyObject *all = PyTuple_New(info->camera_count);
    for (int i = 0; all && i < info->camera_count; i++) {
        vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
        const bool is_measured = CALL(vxr_rig_player_measure(player, i, &stats));
        put_item(&all, i,
                 is_measured ? Py_BuildValue("yN", info->names[i], tuple_of_stats(&stats)) : NULL);
    }
    return all;
}

FUNCTION(player_paths)
{
    vxr_rig_player *player;
    PARSE("O&", to_rig_player, &player);
    const vxr_rig_player_info *info = vxr_rig_player_describe(player);
    const vxr_camera_path *paths = vxr_rig_player_paths(player);
    PyObject *all = PyTuple_New(paths ? info->camera_count : 0);
    for (int i = 0; all && paths && i < info->camera_count; i++) {
        PyObject *path =
            Py_BuildValue("yiN", info->names[i], info->sensors[i]->kind == VXR_SENSOR_POINTS,
                          bytes_of(paths[i].poses, paths[i].count * sizeof(vxr_pose)));
        put_item(&all, i, path);
    }
    return all;
}

/* The poses, if they were kept, and how many frames were lost and unconstrained. */
FUNCTION(player_tracked)
{
    vxr_rig_player *player;
    bool were_kept;
    PARSE("O&O&", to_rig_player, &player, to_bool, &were_kept);
    PyObject *all = PyList_New(0);
    for (size_t i = 0; all && were_kept; i++) {
        const vxr_tracked *found = NULL;
        const bool is_known = CALL(vxr_rig_player_trajectory(player, i, &found));
        if (is_known && !found)
            break;
        PyObject *one = is_known ? tuple_of_tracked(found) : NULL;
        if (!one || PyList_Append(all, one) < 0)
            Py_CLEAR(all);
        Py_XDECREF(one);
    }
    return Py_BuildValue("Nkk", all, vxr_rig_player_tracked(player, VXR_TRACK_LOST),
                         vxr_rig_player_tracked(player, VXR_TRACK_UNCONSTRAINED));
}

FUNCTION(player_check_output)
{
    vxr_rig_player *player;
    const char *path;
    PARSE("O&y", to_rig_player, &player, &path);
    return none_if(CALL(vxr_rig_player_check_output(player, path)) && CALL(vxr_output_check(path)));
}

FUNCTION(player_write_trajectory)
{
    vxr_rig_player *player;
    const char *path;
    PARSE("O&y", to_rig_player, &player, &path);
    return none_if(CALL(vxr_rig_player_write_trajectory(player, path)));
}

PyMethodDef player_functions[] = {ENTRY(player_open),
                                  ENTRY(player_map_options),
                                  ENTRY(player_add_stage),
                                  ENTRY(player_start),
                                  ENTRY(player_wait),
                                  ENTRY(player_stop),
                                  ENTRY(player_finish),
                                  ENTRY(player_measure),
                                  ENTRY(player_measure_sensors),
                                  ENTRY(player_paths),
                                  ENTRY(player_tracked),
                                  ENTRY(player_check_output),
                                  ENTRY(player_write_trajectory),
                                  {0}};
