#include "layers/occupancy/kernels.h"

VXR_OCCUPANCY_PASSES(VXR_DEFINE_PASS)

static vxr_status start(vxr_job *job, vxr_layer *layer, const vxr_map_options *options,
                        const vxr_snapshot *saved)
{
    if (VXR_ON_GPU(job))
        vxr_update_log_odds_load_cuda();
    vxr_map_rule *rule = layer->state;
    const double probabilities[4] = {options->hit, options->miss, options->lowest,
                                     options->highest};
    VXR_TRY(vxr_rule_from_probabilities(probabilities, rule));
    if (!saved)
        return VXR_OK;
    if ((options->hit != 0 && rule->hit != saved->rule.hit) ||
        (options->miss != 0 && rule->miss != saved->rule.miss) ||
        (options->lowest != 0 && rule->lowest != saved->rule.lowest) ||
        (options->highest != 0 && rule->highest != saved->rule.highest))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the saved map was made with other probabilities; leave "
                        "them out to go on with its own");
    *rule = saved->rule;
    return VXR_OK;
}

static void update(const vxr_job *job, const vxr_layer *layer, const vxr_frame_batch *batch)
{
    const vxr_updating updating = vxr_updating_of(layer, batch);
    const vxr_map_rule *rule = layer->state;
    if (VXR_ON_GPU(job))
        vxr_update_log_odds_cuda(job, &updating, *rule);
    else
        vxr_update_pages(job, &updating, VXR_SIMD_PICK(job->info->isa, vxr_update_log_odds), rule);
}

static void forget(const vxr_job *job, const vxr_layer *layer, const vxr_forget_work *work,
                   size_t count)
{
    (void)layer;
    vxr_forget_log_odds_each(job, work, count);
}

static void merge(const vxr_job *job, const vxr_layer *layer, const vxr_merge_work *work,
                  size_t count)
{
    const vxr_map_rule *rule = layer->state;
    vxr_merge_log_odds_each(job, &(vxr_log_odds_merge){*work, *rule}, count);
}

static vxr_status make_saved(const vxr_layer *layer, vxr_snapshot *snapshot,
                             vxr_saved_blocks *saved)
{
    if (!(saved->data = vxr_alloc(saved->count, sizeof(vxr_block), "a map's blocks")))
        return VXR_ERROR_MEMORY;
    vxr_free(snapshot->blocks);
    snapshot->blocks = saved->data;
    snapshot->count = saved->count;
    snapshot->rule = *(const vxr_map_rule *)layer->state;
    return VXR_OK;
}

static vxr_status find_saved(const vxr_layer *layer, const vxr_snapshot *snapshot,
                             vxr_saved_blocks *saved)
{
    (void)layer;
    *saved = (vxr_saved_blocks){snapshot->blocks, snapshot->count};
    return VXR_OK;
}

const vxr_layer_kind vxr_occupancy_layer = {
    .name = "occupancy",
    .page_bytes = sizeof(vxr_block) - VXR_SAVED_PLACE_BYTES,
    .state_bytes = sizeof(vxr_map_rule),
    .takes_marks = true,
    .start = start,
    .update = update,
    .forget = forget,
    .merge = merge,
    .make_saved = make_saved,
    .find_saved = find_saved,
};
