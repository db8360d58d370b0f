/* Forgetting and merging. Each first learns what it will do and takes all the memory for it, so
 * that a failure changes nothing. */
#include <voxrig/map_edit.h>

#include "map/map.h"
#include "map/passes.h"

/* Host copies for dropping the emptied blocks. */
typedef struct removal {
    uint8_t *emptied;
    vxr_place *places;
    uint32_t *moves; /* pairs of from and to */
    uint32_t gone, move_count;
} removal;

/* The last blocks that stay fill the holes. */
static vxr_status plan_removal(vxr_job *job, vxr_map *map, removal *plan)
{
    const uint32_t count = map->store.known_count;
    for (uint32_t i = 0; i < count; i++)
        plan->gone += plan->emptied[i];
    if (!plan->gone)
        return VXR_OK;
    if (!(plan->places = vxr_alloc(count, sizeof *plan->places, "a map's index")) ||
        !(plan->moves = vxr_alloc(plan->gone, 2 * sizeof *plan->moves, "a list of moves")))
        return VXR_ERROR_MEMORY;
    VXR_TRY(vxr_removals_reserve(&map->removals, plan->gone));
    for (uint32_t hole = 0, last = count; hole < count - plan->gone; hole++) {
        if (!plan->emptied[hole])
            continue;
        while (plan->emptied[--last]) {
        }
        plan->moves[2 * plan->move_count] = last;
        plan->moves[2 * plan->move_count++ + 1] = hole;
    }
    return vxr_job_download(job, map->store.blocks.places, plan->places,
                            count * sizeof *plan->places);
}

static vxr_status forget_with(vxr_job *job, vxr_map *map, vxr_forget_work work, removal *plan)
{
    vxr_block_store *store = &map->store;
    VXR_TRY(vxr_block_store_settle(job, store));
    const uint32_t count = store->known_count;
    if (!(plan->emptied = vxr_alloc(count, 1, "a list of blocks")))
        return VXR_ERROR_MEMORY;
    work.blocks = store->blocks;
    work.revision = (uint32_t)(store->revision + 1);
    work.emptied = vxr_job_scratch(job, count, 1);
    work.trying = true;
    vxr_forget_block_each(job, &work, count);
    VXR_TRY(vxr_job_download(job, work.emptied, plan->emptied, count));
    VXR_TRY(plan_removal(job, map, plan));
    const vxr_move_work moves = {
        store->blocks, .numbers = vxr_job_scratch(job, plan->move_count, 2 * sizeof(uint32_t))};
    VXR_TRY(vxr_job_copy(job, plan->moves, moves.numbers, plan->move_count * sizeof(uint32_t[2])));

    work.trying = false;
    vxr_forget_block_each(job, &work, count);
    const uint32_t left = count - plan->gone;
    vxr_block_store_changed(store, left);
    if (!plan->gone)
        return VXR_OK;
    for (uint32_t i = 0; i < count; i++)
        if (plan->emptied[i])
            vxr_removals_add(&map->removals, plan->places[i], store->revision);
    vxr_move_block_each(job, &moves, plan->move_count);
    vxr_job_copy(job, &left, store->blocks.count, sizeof left);
    return vxr_block_store_reindex(job, &store->blocks);
}

static vxr_status forget(const char *operation, vxr_stream *stream, vxr_map *map,
                         const vxr_box *box, int32_t kept_inside, int32_t kept_outside)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(box->low[axis] <= box->high[axis]))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s: along %c the box goes from %g to %g, but must rise", operation,
                            'x' + axis, box->low[axis], box->high[axis]);
    vxr_job job;
    vxr_map_begin(&job, operation, stream, map, VXR_WRITE);
    removal plan = {0};
    vxr_status status = job.status;
    if (!status) {
        const vxr_forget_work work = {.box = vxr_voxels_in(box, map->voxel),
                                      .kept_inside = kept_inside,
                                      .kept_outside = kept_outside};
        status = forget_with(&job, map, work, &plan);
    }
    vxr_free(plan.emptied);
    vxr_free(plan.places);
    vxr_free(plan.moves);
    return vxr_map_end(&job, map, status);
}

vxr_status vxr_map_decay(vxr_stream *stream, vxr_map *map, double seconds, double half_life)
{
    if (!(seconds >= 0 && half_life > 0 && isfinite(half_life)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: seconds is %g and half_life %g; the first must be 0 or more, and the "
                        "second above 0",
                        __func__, seconds, half_life);
    const int32_t kept = (int32_t)lround(exp2(-seconds / half_life) * VXR_DECAY_ONE);
    const vxr_box everywhere = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    return forget(__func__, stream, map, &everywhere, kept, kept);
}

vxr_status vxr_map_clear_box(vxr_stream *stream, vxr_map *map, const vxr_box *box)
{
    VXR_REQUIRE(box);
    return forget(__func__, stream, map, box, 0, VXR_DECAY_ONE);
}

vxr_status vxr_map_keep_box(vxr_stream *stream, vxr_map *map, const vxr_box *box)
{
    VXR_REQUIRE(box);
    return forget(__func__, stream, map, box, VXR_DECAY_ONE, 0);
}

static vxr_status merge(vxr_job *job, vxr_map *map, const vxr_snapshot *other, uint32_t *numbers)
{
    vxr_block_store *store = &map->store;
    VXR_TRY(vxr_snapshot_check(other));
    if (other->voxel != map->voxel)
        return vxr_fail(VXR_ERROR_ARGUMENT, "voxels of %g m cannot be merged into a map of %g m",
                        other->voxel, map->voxel);
    VXR_TRY(vxr_block_store_settle(job, store));
    vxr_move_work work = {store->blocks, (uint32_t)(store->revision + 1), map->rule};
    work.numbers = vxr_job_scratch(job, other->count, sizeof *numbers);
    work.outside = vxr_job_scratch(job, other->count, sizeof *other->blocks);
    vxr_job_copy(job, other->blocks, work.outside, other->count * sizeof *other->blocks);
    vxr_match_block_each(job, &work, other->count);
    VXR_TRY(vxr_job_download(job, work.numbers, numbers, other->count * sizeof *numbers));

    uint64_t count = store->known_count;
    for (size_t i = 0; i < other->count; i++)
        count += numbers[i] == VXR_NO_BLOCK;
    VXR_TRY(vxr_block_store_reserve(job, store, count));
    work.blocks = store->blocks;
    vxr_merge_block_each(job, &work, other->count);
    vxr_block_store_changed(store, (uint32_t)count);
    map->frames += other->frames;
    return VXR_OK;
}

vxr_status vxr_map_merge(vxr_stream *stream, vxr_map *map, const vxr_snapshot *other)
{
    VXR_REQUIRE(other);
    uint32_t *numbers = vxr_alloc(other->count, sizeof *numbers, "a list of blocks");
    if (!numbers)
        return VXR_ERROR_MEMORY;
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    const vxr_status status =
        vxr_map_end(&job, map, job.status ? job.status : merge(&job, map, other, numbers));
    vxr_free(numbers);
    return status;
}
