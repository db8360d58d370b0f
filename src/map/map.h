/* The public map: a grid with its layers, behind a lock. */
#ifndef VXR_MAP_MAP_H
#define VXR_MAP_MAP_H

#include <pthread.h>

#include <voxrig/map.h>

#include "core/grave.h"
#include "grid/layer.h"

VXR_BEGIN_C

struct vxr_map {
    vxr_grave grave;
    vxr_device *device;
    vxr_map_options options; /* that it was made with */
    const vxr_layer *occupancy;
    pthread_mutex_t lock; /* for the grid, but for its voxel size and which layers it has */
    vxr_grid grid;
};

/* The kinds of layer that a map may have, in the order in which they take a frame, and then NULL.
 */
extern const vxr_layer_kind *const vxr_map_layers[];

/* Makes a map from such a list. `saved` may be NULL. */
vxr_status vxr_map_make(const char *operation, vxr_map **map, vxr_device *device,
                        const vxr_layer_kind *const *kinds, const vxr_snapshot *saved,
                        const vxr_map_options *options);

/* Every call on a map is a job between these two. They lock the map, and order the stream after
 * its earlier work: with VXR_READ, only after its changes. A NULL or stale `map` is refused. */
void vxr_map_begin(vxr_job *job, const char *operation, vxr_stream *stream, vxr_map *map,
                   vxr_access access);
vxr_status vxr_map_end(vxr_job *job, vxr_map *map, vxr_status status);

/* Gives the surface layer, or fails with the remedy if the map has none. Takes no lock. */
vxr_status vxr_map_surface_layer(const vxr_map *map, const vxr_layer **layer);

/* Gives `map` the contents of `other`, in one step for those who query it or follow its changes.
 * Blocks. */
vxr_status vxr_map_take_over(vxr_stream *stream, vxr_map *map, vxr_map *other);

/* Refuses the options that vxr_map_add_depth would refuse for this map. Takes no lock. */
vxr_status vxr_map_check_rays(const vxr_map *map, const vxr_ray_options *options);

VXR_END_C

#endif
