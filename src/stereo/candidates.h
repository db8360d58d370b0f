/* All of one pixel's disparities in vectors: their costs, and the search for the lowest sum. */
#ifndef VXR_STEREO_CANDIDATES_H
#define VXR_STEREO_CANDIDATES_H

#include "stereo/vector.h"

enum {
    MAX_WIDE_VECTORS = VXR_MAX_DISPARITIES / WIDE_LANES,
    NO_SUM = INT16_MAX,
    QUEUE = 32,
};

typedef struct candidates {
    vec descriptor[4]; /* the left pixel's bytes, each in every lane */
    const uint8_t *planes;
    ptrdiff_t pitch;
} candidates;

ALWAYS_INLINE candidates candidates_of(const vxr_cpu_work *work, int x, int y)
{
    const uint8_t *bytes = (const uint8_t *)&work->left[y * work->plan.width + x];
    return (candidates){
        .descriptor = {vec_splat(bytes[0], false), vec_splat(bytes[1], false),
                       vec_splat(bytes[2], false), vec_splat(bytes[3], false)},
        .planes = work->right + 4 * work->plane_pitch * y + work->plan.width - 1 - x,
        .pitch = work->plane_pitch,
    };
}

/* As bytes, from index BYTE_LANES * block on. */
ALWAYS_INLINE vec candidate_costs(const candidates *of, int block)
{
    const uint8_t *planes = of->planes + block * BYTE_LANES;
    return vec_count_bits(of->descriptor[0] ^ vec_load(planes),
                          of->descriptor[1] ^ vec_load(planes + of->pitch),
                          of->descriptor[2] ^ vec_load(planes + 2 * of->pitch),
                          of->descriptor[3] ^ vec_load(planes + 3 * of->pitch));
}

/* Each lane keeps its two lowest sums. The best index and its neighbours fall in different lanes,
 * so every lane's best rival is one of those two. */
typedef struct lane_search {
    vec lowest, second, where;
} lane_search;

/* Ending a search takes three reductions and two divisions, each waiting for the last. So pixels
 * queue here, and go through each of those steps together. */
typedef struct picker {
    vec indices[MAX_WIDE_VECTORS];
    vec absent[MAX_WIDE_VECTORS]; /* NO_SUM in the lanes that only pad the range */
    vec sums[QUEUE * MAX_WIDE_VECTORS];
    lane_search searches[QUEUE];
    int x[QUEUE], y[QUEUE];
    int queued, vectors;
    const vxr_cpu_work *work;
} picker;

static inline void picker_init(picker *queue, const vxr_cpu_work *work)
{
    queue->work = work;
    queue->queued = 0;
    queue->vectors = work->padded / WIDE_LANES;
    for (int index = 0; index < work->padded; index++) {
        const int vector = index / WIDE_LANES, lane = index % WIDE_LANES;
        queue->indices[vector][lane] = (int16_t)index;
        queue->absent[vector][lane] = index < work->plan.disparities ? 0 : NO_SUM;
    }
}

ALWAYS_INLINE lane_search picker_start(void)
{
    return (lane_search){vec_splat(NO_SUM, true), vec_splat(NO_SUM, true), vec_splat(0, true)};
}

/* Where the next pixel's sums go. */
ALWAYS_INLINE vec *picker_slot(picker *queue)
{
    return &queue->sums[queue->queued * queue->vectors];
}

ALWAYS_INLINE void picker_add_unpadded(const picker *queue, lane_search *search, vec *slot,
                                       int vector, vec sums)
{
    slot[vector] = sums;
    search->where = vec_max(search->where, (sums < search->lowest) & queue->indices[vector]);
    search->second = vec_min(search->second, vec_max(search->lowest, sums), true);
    search->lowest = vec_min(search->lowest, sums, true);
}

/* In the padding, the sums may be anything. */
ALWAYS_INLINE void picker_add(const picker *queue, lane_search *search, vec *slot, int vector,
                              vec sums)
{
    picker_add_unpadded(queue, search, slot, vector, (sums & NO_SUM) | queue->absent[vector]);
}

ALWAYS_INLINE uint32_t or_no_cost(int sum)
{
    return sum < NO_SUM ? (uint32_t)sum : VXR_NO_COST;
}

static void picker_flush(picker *queue)
{
    const vxr_stereo_plan plan = queue->work->plan;
    const vxr_matches matches = queue->work->matches;
    const lane_search *searches = queue->searches;
    const int count = queue->queued, padded = queue->vectors * WIDE_LANES;
    int16_t cost[QUEUE], index[QUEUE], below[QUEUE], above[QUEUE], rival[QUEUE];
    vxr_pick picks[QUEUE];

    for (int i = 0; i < count; i++)
        cost[i] = (int16_t)vec_lowest(searches[i].lowest, true);
    for (int i = 0; i < count; i++)
        index[i] = (int16_t)vec_lowest(
            searches[i].where | ((searches[i].lowest != cost[i]) & NO_SUM), true);
    for (int i = 0; i < count; i++) {
        const vec distance = searches[i].where - index[i];
        const vec beside = (distance > -2) & (distance < 2);
        rival[i] =
            (int16_t)vec_lowest(vec_select(beside, searches[i].second, searches[i].lowest), true);
        const int16_t *sum = (const int16_t *)queue->sums + i * padded + index[i];
        below[i] = index[i] > 0 ? sum[-1] : NO_SUM;
        above[i] = index[i] + 1 < padded ? sum[1] : NO_SUM;
    }
    for (int i = 0; i < count; i++)
        picks[i] = vxr_judge(plan.uniqueness,
                             (vxr_minimum){index[i], (uint32_t)cost[i], or_no_cost(below[i]),
                                           or_no_cost(above[i]), or_no_cost(rival[i])});
    for (int i = 0; i < count; i++)
        vxr_record_pick(&plan, &matches, queue->x[i], queue->y[i],
                        (vxr_minimum){index[i], (uint32_t)cost[i]}, picks[i]);
    queue->queued = 0;
}

ALWAYS_INLINE void picker_end(picker *queue, const lane_search *search, int x, int y)
{
    queue->searches[queue->queued] = *search;
    queue->x[queue->queued] = x;
    queue->y[queue->queued] = y;
    if (++queue->queued == QUEUE)
        picker_flush(queue);
}

#endif
