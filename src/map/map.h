#ifndef VXR_MAP_MAP_H
#define VXR_MAP_MAP_H

#include <pthread.h>

#include <voxrig/map.h>

#include "map/block_store.h"

VXR_BEGIN_C

typedef struct vxr_removal {
    vxr_voxel place;
    uint64_t revision;
} vxr_removal;

/* The latest blocks to have been dropped, for those who follow the map's changes. */
typedef struct vxr_removals {
    vxr_removal *list;
    size_t count, capacity;
    uint64_t lost_until; /* the last revision of which some have left the list */
} vxr_removals;

vxr_status vxr_removals_reserve(vxr_removals *removals, size_t more);
void vxr_removals_add(vxr_removals *removals, vxr_place place, uint64_t revision);

struct vxr_map {
    vxr_device *device;
    double voxel;
    vxr_map_rule rule;

    pthread_mutex_t lock; /* for what follows */
    uint64_t frames;
    vxr_block_store store;
    vxr_removals removals;
    vxr_buffer marks; /* see marks.h */
    char *mark_memory;
    uint32_t mark_slots;
};

/* Every call on a map is a job between these two. They lock the map, and order the stream after
 * its earlier work: with VXR_READ, only after its changes. `map` may be NULL, which is refused. */
void vxr_map_begin(vxr_job *job, const char *operation, vxr_stream *stream, vxr_map *map,
                   vxr_access access);
vxr_status vxr_map_end(vxr_job *job, vxr_map *map, vxr_status status);

/* Refuses the options that vxr_map_add_depth would refuse for this map. Takes no lock. */
vxr_status vxr_map_check_rays(const vxr_map *map, const vxr_ray_options *options);

/* The driver loads a kernel at its first launch, which would hold the first frame up. */
void vxr_frame_kernels_load_cuda(void);

/* For the first `count` blocks: add to totals[0] the occupied voxels and to totals[1] the known
 * ones; or list the occupied ones in any order, counting in *listed. */
void vxr_tally_cuda(const vxr_job *job, const vxr_blocks *blocks, uint32_t count, uint64_t *totals);
void vxr_list_occupied_cuda(const vxr_job *job, const vxr_blocks *blocks, uint32_t count,
                            vxr_voxel *voxels, uint64_t *listed);

VXR_END_C

#endif
