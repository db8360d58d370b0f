/* Making, feeding, editing and saving a map. */
#include "binding.h"

OBJECT_KIND(map, vxr_map_destroy)

FUNCTION(map_create)
{
    vxr_device *device;
    vxr_map_options options = VXR_SIZED(vxr_map_options);
    PARSE("O&dkdddd", to_device, &device, &options.voxel, &options.max_memory, &options.hit,
          &options.miss, &options.lowest, &options.highest);
    vxr_map *map = NULL;
    return CALL(vxr_map_create(&map, device, &options)) ? capsule_of(&map_kind, map, NULL) : NULL;
}

FUNCTION(map_load)
{
    vxr_device *device;
    const char *path;
    vxr_map_options options = VXR_SIZED(vxr_map_options);
    PARSE("O&yk", to_device, &device, &path, &options.max_memory);
    const vxr_map_read_options reading = {sizeof reading, options.max_memory, mailbox};
    vxr_snapshot *snapshot = NULL;
    vxr_map *map = NULL;
    const bool loaded = CALL(vxr_map_file_read(path, &snapshot, &reading)) &&
                        CALL(vxr_map_restore(&map, device, snapshot, &options));
    vxr_snapshot_destroy(&snapshot);
    return loaded ? capsule_of(&map_kind, map, NULL) : NULL;
}

FUNCTION(map_save)
{
    vxr_stream *stream;
    vxr_map *map;
    const char *path;
    vxr_map_write_options options = {sizeof options, .listener = mailbox};
    PARSE("O&O&yi(dd)", to_stream, &stream, to_map, &map, &path, &options.up, &options.band_low,
          &options.band_high);
    vxr_snapshot *snapshot = NULL;
    const bool saved = CALL(vxr_map_snapshot(stream, map, &snapshot)) &&
                       CALL(vxr_map_file_write(path, snapshot, &options));
    vxr_snapshot_destroy(&snapshot);
    return none_if(saved);
}

FUNCTION(map_merge)
{
    vxr_stream *stream, *other_stream;
    vxr_map *map, *other;
    PARSE("O&O&O&O&", to_stream, &stream, to_map, &map, to_stream, &other_stream, to_map, &other);
    vxr_snapshot *snapshot = NULL;
    const bool merged = CALL(vxr_map_snapshot(other_stream, other, &snapshot)) &&
                        CALL(vxr_map_merge(stream, map, snapshot));
    vxr_snapshot_destroy(&snapshot);
    return none_if(merged);
}

FUNCTION(map_add_depth)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_camera *camera;
    vxr_image depth;
    optional_pose pose;
    vxr_ray_options options = VXR_SIZED(vxr_ray_options);
    PARSE("O&O&O&KO&dd", to_stream, &stream, to_map, &map, to_camera, &camera, &depth.id, to_pose,
          &pose, &options.max_range, &options.margin);
    return none_if(CALL(vxr_map_add_depth(stream, map, camera, depth, pose.given, &options)));
}

FUNCTION(map_add_points)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_buffer points;
    optional_pose pose;
    vxr_ray_options options = VXR_SIZED(vxr_ray_options);
    PARSE("O&O&KO&dd", to_stream, &stream, to_map, &map, &points.id, to_pose, &pose,
          &options.max_range, &options.margin);
    return none_if(CALL(vxr_map_add_points(stream, map, points, pose.given, &options)));
}

FUNCTION(map_measure)
{
    vxr_stream *stream;
    vxr_map *map;
    PARSE("O&O&", to_stream, &stream, to_map, &map);
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    if (!CALL(vxr_map_measure(stream, map, &stats)))
        return NULL;
    return Py_BuildValue("dkkkkk", stats.voxel, stats.frames, stats.blocks, stats.occupied,
                         stats.free, stats.memory);
}

FUNCTION(map_occupied)
{
    vxr_stream *stream;
    vxr_map *map;
    PARSE("O&O&", to_stream, &stream, to_map, &map);
    vxr_voxels *occupied = NULL;
    if (!CALL(vxr_map_occupied(stream, map, &occupied)))
        return NULL;
    PyObject *bytes = PyByteArray_FromStringAndSize(
        (const char *)occupied->voxels, (Py_ssize_t)(occupied->count * sizeof(vxr_voxel)));
    vxr_voxels_destroy(&occupied);
    return bytes;
}

FUNCTION(map_decay)
{
    vxr_stream *stream;
    vxr_map *map;
    double seconds, half_life;
    PARSE("O&O&dd", to_stream, &stream, to_map, &map, &seconds, &half_life);
    return none_if(CALL(vxr_map_decay(stream, map, seconds, half_life)));
}

FUNCTION(map_forget)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_box box;
    bool inside;
    PARSE("O&O&(ddd)(ddd)O&", to_stream, &stream, to_map, &map, &box.low[0], &box.low[1],
          &box.low[2], &box.high[0], &box.high[1], &box.high[2], to_bool, &inside);
    return none_if(CALL((inside ? vxr_map_clear_box : vxr_map_keep_box)(stream, map, &box)));
}

PyMethodDef map_functions[] = {ENTRY(map_create),
                               ENTRY(map_load),
                               ENTRY(map_save),
                               ENTRY(map_merge),
                               ENTRY(map_add_depth),
                               ENTRY(map_add_points),
                               ENTRY(map_measure),
                               ENTRY(map_occupied),
                               ENTRY(map_decay),
                               ENTRY(map_forget),
                               {0}};
