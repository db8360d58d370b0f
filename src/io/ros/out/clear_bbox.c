/* A map can only forget a box, so its known voxels are then merged back in as free. */
#include <voxrig/io/ros_output.h>

#include <math.h>
#include <string.h>

#include <voxrig/map_blocks.h>
#include <voxrig/map_edit.h>

#include "base/common.h"
#include "base/snapshot.h"

/* Whether a cube of `side` voxels, given by its first, holds any point of the box. */
static bool meets(const vxr_box *box, double voxel, vxr_voxel first, int side)
{
    const int32_t at[3] = {first.x, first.y, first.z};
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] > floor(box->high[axis] / voxel) ||
            at[axis] + side <= floor(box->low[axis] / voxel))
            return false;
    return true;
}

static void keep_blocks_in(const vxr_box *box, vxr_block_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const vxr_voxel place = list->places[i];
        if (meets(box, list->voxel, vxr_voxel_of(place.x, place.y, place.z, 0), VXR_BLOCK_SIDE))
            list->places[kept++] = place;
    }
    list->count = kept;
}

static vxr_status free_blocks(vxr_stream *stream, vxr_map *map, const vxr_box *box,
                              const vxr_block_list *list, vxr_snapshot *freed)
{
    freed->rule = list->rule;
    for (size_t i = 0; i < list->count; i++)
        memcpy(&freed->blocks[i], &list->places[i], sizeof *list->places);
    VXR_TRY(vxr_map_read_blocks(stream, map, NULL, freed->blocks, freed->count));
    for (vxr_block *block = freed->blocks; block < freed->blocks + freed->count; block++) {
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
            const bool is_freed =
                block->log_odds[cell] != VXR_UNKNOWN &&
                meets(box, list->voxel, vxr_voxel_of(block->x, block->y, block->z, cell), 1);
            block->log_odds[cell] = is_freed ? list->rule.lowest : VXR_UNKNOWN;
        }
    }
    VXR_TRY(vxr_snapshot_tidy(freed));
    VXR_TRY(vxr_map_clear_box(stream, map, box));
    return vxr_map_merge(stream, map, freed);
}

vxr_status vxr_ros_clear_bbox(vxr_stream *stream, vxr_map *map, const vxr_box *box)
{
    VXR_REQUIRE(box);
    vxr_block_list *list = NULL;
    vxr_snapshot *freed = NULL;
    VXR_TRY(vxr_map_list_blocks(stream, map, NULL, &list));
    keep_blocks_in(box, list);
    vxr_status status = vxr_snapshot_create(&freed, list->voxel, list->count);
    if (!status)
        status = free_blocks(stream, map, box, list, freed);
    vxr_snapshot_destroy(&freed);
    vxr_block_list_destroy(&list);
    return status;
}
