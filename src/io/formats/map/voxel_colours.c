#include "voxel_colours.h"

#include <string.h>

enum {
    BLOCKS_AT_ONCE = 128
};

static vxr_voxel place_of(const vxr_shell *shell, size_t voxel)
{
    const uint16_t *index = shell->voxels[voxel].index;
    return (vxr_voxel){(shell->origin[0] + index[0]) >> 3, (shell->origin[1] + index[1]) >> 3,
                       (shell->origin[2] + index[2]) >> 3};
}

/* The voxels of a block come together. Colours those of some blocks from *next on, and moves it. */
static vxr_status colour_some(const vxr_shell *shell, const vxr_saved_map *map,
                              vxr_surface_block *blocks, vxr_surface_colour *colours, size_t *next)
{
    size_t count = 0, end = *next;
    for (; end < shell->count; end++) {
        const vxr_voxel place = place_of(shell, end);
        if (count && vxr_compare_places(&place, &blocks[count - 1]) == 0)
            continue;
        if (count == BLOCKS_AT_ONCE)
            break;
        memcpy(&blocks[count++], &place, sizeof place);
    }
    VXR_TRY(vxr_saved_surface(map, blocks, count));
    for (const vxr_surface_block *block = blocks; *next < end; ++*next) {
        const vxr_voxel place = place_of(shell, *next);
        const uint16_t *index = shell->voxels[*next].index;
        block += vxr_compare_places(&place, block) != 0;
        colours[*next] = block->voxels.colours[vxr_cell_of(index[0], index[1], index[2])];
    }
    return VXR_OK;
}

vxr_status vxr_shell_colours(const vxr_shell *shell, const vxr_saved_map *map,
                             vxr_surface_colour **colours)
{
    if (!vxr_saved_has_surface(map) || shell->voxel != map->voxel)
        return VXR_OK;
    vxr_surface_colour *found = vxr_alloc(shell->count, sizeof *found, "voxels' colours");
    vxr_surface_block *blocks =
        found ? vxr_alloc(BLOCKS_AT_ONCE, sizeof *blocks, "voxels' colours") : NULL;
    vxr_status status = blocks ? VXR_OK : VXR_ERROR_MEMORY;
    for (size_t next = 0; status == VXR_OK && next < shell->count;)
        status = colour_some(shell, map, blocks, found, &next);
    bool has_any = false;
    for (size_t i = 0; status == VXR_OK && i < shell->count; i++)
        has_any |= found[i].weight > 0;
    vxr_free(blocks);
    if (has_any)
        *colours = found;
    else
        vxr_free(found);
    return status;
}
