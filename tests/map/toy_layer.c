#include "toy_layer.h"

TOY_PASSES(VXR_DEFINE_PASS)

static vxr_status start(vxr_job *job, vxr_layer *layer, const vxr_map_options *options,
                        const vxr_snapshot *saved)
{
    (void)job, (void)options, (void)saved;
    layer->overreach = VXR_BLOCK_SIDE;
    return VXR_OK;
}

static void wish(const vxr_job *job, const vxr_layer *layer, const vxr_frame_batch *batch)
{
    for (int frame = 0; frame < batch->marks.count; frame++) {
        const toy_wish_work work = {batch->marks, batch->frames[frame].readings, layer->index,
                                    frame};
        toy_wish_each(job, &work, work.readings.points.count);
    }
}

static void update(const vxr_job *job, const vxr_layer *layer, const vxr_frame_batch *batch)
{
    const vxr_updating updating = vxr_updating_of(layer, batch);
    if (VXR_ON_GPU(job))
        toy_update_cuda(job, &updating);
    else
        vxr_update_pages(job, &updating, toy_update, NULL);
}

static void forget(const vxr_job *job, const vxr_layer *layer, const vxr_forget_work *work,
                   size_t count)
{
    (void)layer;
    toy_forget_each(job, work, count);
}

static void merge(const vxr_job *job, const vxr_layer *layer, const vxr_merge_work *work,
                  size_t count)
{
    (void)layer;
    toy_merge_each(job, work, count);
}

const vxr_layer_kind toy_layer = {
    .name = "toy",
    .page_bytes = VXR_BLOCK_VOXELS,
    .start = start,
    .wish = wish,
    .update = update,
    .forget = forget,
    .merge = merge,
};
