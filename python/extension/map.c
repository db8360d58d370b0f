/* Making, feeding and editing a map. */
#include "options.h"

OBJECT_KIND(map, vxr_map_destroy)
OBJECT_KIND(snapshot, vxr_snapshot_destroy)

PyObject *capsule_of_snapshot(vxr_snapshot *snapshot)
{
    return capsule_of(&snapshot_kind, snapshot, NULL);
}

FUNCTION(map_create)
{
    vxr_device *device;
    vxr_map_options options;
    PARSE("O&O&", to_device, &device, to_map_options, &options);
    vxr_map *map = NULL;
    return CALL(vxr_map_create(&map, device, &options)) ? capsule_of(&map_kind, map, NULL) : NULL;
}

FUNCTION(map_restore)
{
    vxr_device *device;
    vxr_snapshot *snapshot;
    vxr_map_options options;
    PARSE("O&O&O&", to_device, &device, to_snapshot, &snapshot, to_map_options, &options);
    vxr_map *map = NULL;
    if (!CALL(vxr_map_restore(&map, device, snapshot, &options)))
        return NULL;
    return Py_BuildValue("Nd", capsule_of(&map_kind, map, NULL), snapshot->voxel);
}

FUNCTION(map_snapshot)
{
    vxr_stream *stream;
    vxr_map *map;
    PARSE("O&O&", to_stream, &stream, to_map, &map);
    vxr_snapshot *snapshot = NULL;
    return CALL(vxr_map_snapshot(stream, map, &snapshot)) ? capsule_of_snapshot(snapshot) : NULL;
}

FUNCTION(map_merge)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_snapshot *other;
    PARSE("O&O&O&", to_stream, &stream, to_map, &map, to_snapshot, &other);
    return none_if(CALL(vxr_map_merge(stream, map, other)));
}

FUNCTION(map_add_depth)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_camera *camera;
    vxr_image depth;
    optional_pose pose;
    vxr_ray_options options;
    PARSE("O&O&O&KO&O&", to_stream, &stream, to_map, &map, to_camera, &camera, &depth.id, to_pose,
          &pose, to_ray_options, &options);
    return none_if(CALL(vxr_map_add_depth(stream, map, camera, depth, pose.given, &options)));
}

FUNCTION(map_add_points)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_buffer points;
    optional_pose pose;
    vxr_ray_options options;
    PARSE("O&O&KO&O&", to_stream, &stream, to_map, &map, &points.id, to_pose, &pose, to_ray_options,
          &options);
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
                               ENTRY(map_restore),
                               ENTRY(map_snapshot),
                               ENTRY(map_merge),
                               ENTRY(map_add_depth),
                               ENTRY(map_add_points),
                               ENTRY(map_measure),
                               ENTRY(map_occupied),
                               ENTRY(map_decay),
                               ENTRY(map_forget),
                               {0}};
