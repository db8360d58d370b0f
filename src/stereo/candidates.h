/* All of one pixel's disparities in vectors: their costs, and the search for the lowest sum. */
#ifndef VXR_STEREO_CANDIDATES_H
#define VXR_STEREO_CANDIDATES_H

#include "stereo/vector.h"

enum {
    MAX_WIDE_VECTORS = VXR_MAX_DISPARITIES / WIDE_LANES,
    NO_SUM = INT16_MAX,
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

/* What a search needs to know of the range. */
typedef struct search_range {
    vec indices[MAX_WIDE_VECTORS];
    vec absent[MAX_WIDE_VECTORS]; /* NO_SUM in the lanes that only pad the range */
} search_range;

static inline void search_range_init(search_range *range, const vxr_cpu_work *work)
{
    for (int index = 0; index < work->padded; index++) {
        const int vector = index / WIDE_LANES, lane = index % WIDE_LANES;
        range->indices[vector][lane] = (int16_t)index;
        range->absent[vector][lane] = index < work->plan.disparities ? 0 : NO_SUM;
    }
}

/* Each lane keeps its two lowest sums. The best index and its neighbours fall in different lanes,
 * so every lane's best rival is one of those two. */
typedef struct lane_search {
    vec lowest, second, where;
} lane_search;

ALWAYS_INLINE lane_search lane_search_start(void)
{
    return (lane_search){vec_splat(NO_SUM, true), vec_splat(NO_SUM, true), vec_splat(0, true)};
}

ALWAYS_INLINE void lane_search_next(lane_search *search, const search_range *range, int vector,
                                    vec sums)
{
    sums = (sums & NO_SUM) | range->absent[vector];
    search->where = vec_max(search->where, (sums < search->lowest) & range->indices[vector]);
    search->second = vec_min(search->second, vec_max(search->lowest, sums), true);
    search->lowest = vec_min(search->lowest, sums, true);
}

/* `sums` are the vectors that the search was given. */
ALWAYS_INLINE vxr_minimum lane_search_end(const lane_search *search, const vec *sums,
                                          int disparities)
{
    const int16_t cost = (int16_t)vec_lowest(search->lowest, true);
    const int index = vec_lowest(search->where | ((search->lowest != cost) & NO_SUM), true);
    const vec beside = (vec)((unsigned_vec)(search->where - (int16_t)(index - 1)) < 3);
    const int rival = vec_lowest(vec_select(beside, search->second, search->lowest), true);
    const int16_t *sum = (const int16_t *)sums + index;
    return (vxr_minimum){
        .index = index,
        .cost = (uint32_t)cost,
        .below = index > 0 ? (uint32_t)sum[-1] : VXR_NO_COST,
        .above = index + 1 < disparities ? (uint32_t)sum[1] : VXR_NO_COST,
        .rival = rival < NO_SUM ? (uint32_t)rival : VXR_NO_COST,
    };
}

#endif
