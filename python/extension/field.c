#include "binding.h"

/* From (first, size, voxel, the buffer's id). */
static int to_field(PyObject *given, void *target)
{
    vxr_field *field = target;
    vxr_region *region = &field->region;
    field->struct_size = sizeof *field;
    return PyArg_ParseTuple(given, "(iii)(iii)dK", &region->first.x, &region->first.y,
                            &region->first.z, &region->size[0], &region->size[1], &region->size[2],
                            &field->voxel, &field->distances.id);
}

FUNCTION(map_field)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_field field;
    vxr_field_options options = VXR_SIZED(vxr_field_options);
    PARSE("O&O&O&dO&", to_stream, &stream, to_map, &map, to_field, &field, &options.max_distance,
          to_bool, &options.unknown_is_occupied);
    return none_if(CALL(vxr_map_field(stream, map, &field, &options)));
}

FUNCTION(field_query)
{
    vxr_stream *stream;
    vxr_field field;
    bool are_spheres;
    vxr_buffer places, distances, gradients;
    PARSE("O&O&O&KKK", to_stream, &stream, to_field, &field, to_bool, &are_spheres, &places.id,
          &distances.id, &gradients.id);
    return none_if(CALL((are_spheres ? vxr_field_query_spheres : vxr_field_query_points)(
        stream, &field, places, distances, gradients)));
}

PyMethodDef field_functions[] = {ENTRY(map_field), ENTRY(field_query), {0}};
