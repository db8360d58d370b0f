/* Forgetting, merging, and following a live map's changes. These calls block, are safe while other
 * threads add frames, and leave the map as it was if they fail. */
#ifndef VOXRIG_MAP_EDIT_H
#define VOXRIG_MAP_EDIT_H

#include <voxrig/map.h>

VXR_BEGIN_API

/* Forgetting makes voxels unknown. Blocks that are left wholly unknown make room for new ones. */

/* Lets `seconds` pass: every log-odds halves in `half_life`, and one that falls below 0.1 is
 * forgotten. Each call rounds towards 0, so make fewer than about 100 in a half-life. */
vxr_status vxr_map_decay(vxr_stream *stream, vxr_map *map, double seconds, double half_life);

vxr_status vxr_map_clear_box(vxr_stream *stream, vxr_map *map, const vxr_box *box);

/* Forgets all else. With a box around the robot, now and then, memory stays bounded. */
vxr_status vxr_map_keep_box(vxr_stream *stream, vxr_map *map, const vxr_box *box);

/* Adds the log-odds of a tidy snapshot with the same voxel size, within this map's clamps. */
vxr_status vxr_map_merge(vxr_stream *stream, vxr_map *map, const vxr_snapshot *other);

/* Empties the map, its count of frames too, and then merges `other` into it, unless that is NULL.
 * If that runs out of memory, the map stays empty. */
vxr_status vxr_map_reset(vxr_stream *stream, vxr_map *map, const vxr_snapshot *other);

/* To bring a copy up to date: empty it if `whole`, drop `removed`, then put `blocks` in. Only the
 * library makes these. */
typedef struct vxr_map_changes {
    uint64_t moment; /* to ask from next time */
    bool whole;      /* `blocks` is all of the map: at moment 0, or after very many removals */
    vxr_snapshot *blocks;
    vxr_voxels *removed;         /* places of blocks, not of voxels */
    vxr_voxels *removed_surface; /* the same for the surface layer */
} vxr_map_changes;

/* The blocks that really changed after `moment`, which is 0 or comes from an earlier result. */
vxr_status vxr_map_changes_since(vxr_stream *stream, vxr_map *map, uint64_t moment,
                                 vxr_map_changes **changes);
void vxr_map_changes_destroy(vxr_map_changes **changes);

/* Brings up to date a copy that is itself a map, with the same voxel size and rule. If the blocks
 * do not fit, the removals stay done, and the call may be made again. */
vxr_status vxr_map_apply_changes(vxr_stream *stream, vxr_map *copy, const vxr_map_changes *changes);

VXR_END_API

#endif
