/* The steps of frame.h on each device. */
#ifndef VXR_LAYERS_MOVING_KERNELS_H
#define VXR_LAYERS_MOVING_KERNELS_H

#include "layers/moving/sift.h"
#include "layers/moving/update.h"
#include "layers/moving/weigh.h"

VXR_BEGIN_C

/* For a pass over the numbers of blocks. */
typedef struct vxr_moving_listing {
    vxr_blocks blocks;
    vxr_moving_view moving;
    vxr_voxel *voxels; /* NULL only counts them */
    uint32_t *count;
} vxr_moving_listing;

VXR_INLINE void vxr_list_moving(const vxr_moving_listing *work, size_t number)
{
    const vxr_moving_page *page =
        vxr_recent_page(&work->moving, (uint32_t)number, work->moving.hold);
    if (!page)
        return;
    const vxr_place place = work->blocks.places[number];
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        if (!vxr_is_moving_obstacle(&work->moving, page, cell))
            continue;
        const uint32_t at = vxr_fetch_add(work->count, 1);
        const vxr_voxel voxel = {place.x * VXR_BLOCK_SIDE + (cell & 7),
                                 place.y * VXR_BLOCK_SIDE + (cell >> 3 & 7),
                                 place.z * VXR_BLOCK_SIDE + (cell >> 6)};
        if (work->voxels)
            work->voxels[at] = voxel;
    }
}

#define VXR_MOVING_PASSES(X)                                                                       \
    X(vxr_forget_traces, vxr_forget_work, 256, VXR_TEAM)                                           \
    X(vxr_list_moving, vxr_moving_listing, 1024, VXR_TEAM)

VXR_MOVING_PASSES(VXR_DECLARE_PASS)

/* `still` is the occupancy layer's part in the batch, and `own` this layer's. */
typedef struct vxr_moving_steps {
    void (*sift)(const vxr_job *job, const vxr_moving_frame *frame);
    void (*weigh)(const vxr_job *job, const vxr_weighing *work);
    void (*sort)(const vxr_job *job, const vxr_moving_frame *frame);
    void (*update)(const vxr_job *job, const vxr_updating *still, const vxr_updating *own,
                   const vxr_moving_frame *frame);
} vxr_moving_steps;

VXR_SIMD_DECLARE(const vxr_moving_steps, vxr_moving_steps_cpu);

/* It also loads the kernels, which would hold the first frame up. */
const vxr_moving_steps *vxr_moving_steps_cuda(void);

VXR_END_C

#endif
