#include <voxrig/surface.h>

#include "base/common.h"
#include "base/snapshot.h"

const vxr_surface_block *vxr_snapshot_surface(const vxr_snapshot *snapshot, size_t *count)
{
    const vxr_snapshot_layer *layer =
        snapshot ? vxr_snapshot_find_layer(snapshot, VXR_SURFACE_LAYER) : NULL;
    if (count)
        *count = layer ? layer->count : 0;
    return layer ? layer->blocks : NULL;
}

vxr_status vxr_snapshot_add_surface(vxr_snapshot *snapshot, size_t count,
                                    vxr_surface_block **blocks)
{
    VXR_REQUIRE(snapshot);
    VXR_REQUIRE(blocks);
    if (vxr_snapshot_surface(snapshot, NULL))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the snapshot already has a surface", __func__);
    void *made;
    VXR_TRY(vxr_snapshot_add_layer(snapshot, VXR_SURFACE_LAYER, sizeof **blocks, count, &made));
    *blocks = made;
    return VXR_OK;
}
