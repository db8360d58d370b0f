/* A signed distance field for planners; see docs/planning.md. The results are the same bits on
 * every device. The calls queue their work on the stream, and any thread may make them. */
#ifndef VOXRIG_FIELD_H
#define VOXRIG_FIELD_H

#include <voxrig/query.h>

VXR_BEGIN_API

/* The largest max_distance, in voxels. */
#define VXR_MAX_FIELD_REACH 511

/* Distances on a box of voxels. The caller makes the buffer, and releases it. */
typedef struct vxr_field {
    size_t struct_size;
    vxr_region region;
    double voxel;         /* the map's, in metres */
    vxr_buffer distances; /* a float for each voxel of the region, in its order */
} vxr_field;

typedef struct vxr_field_options {
    size_t struct_size;
    double max_distance; /* in metres, on either side of a surface; default 2 */
    bool unknown_is_occupied;
} vxr_field_options;

/* Fills the field from the map as it is between two frames. A voxel gets the exact distance from
 * its centre to the nearest obstacle, each being a solid cube, whether in the region or not. An
 * obstacle gets minus the distance to the nearest voxel that is none. Both stop at max_distance. */
vxr_status vxr_map_field(vxr_stream *stream, vxr_map *map, const vxr_field *field,
                         const vxr_field_options *options);

/* From float[3] to float: the distance at each point, interpolated between the eight nearest voxel
 * centres. `gradients`, of float[3], get its derivatives, and may be an empty handle.
 *
 * What the field does not cover is never taken to be safe. Beyond the outermost centres the
 * distance falls by a metre for each metre, and a point that is not finite gets -Inf. */
vxr_status vxr_field_query_points(vxr_stream *stream, const vxr_field *field, vxr_buffer points,
                                  vxr_buffer distances, vxr_buffer gradients);

/* The same from float[4], a centre and a radius, less the radius: a collision is below 0. */
vxr_status vxr_field_query_spheres(vxr_stream *stream, const vxr_field *field, vxr_buffer spheres,
                                   vxr_buffer distances, vxr_buffer gradients);

VXR_END_API

#endif
