/* Weighted votes for a level, and their median. */
#ifndef VXR_STEREO_BALLOT_H
#define VXR_STEREO_BALLOT_H

#include "base/common.h"

#define VXR_MOST_VOTES 81

typedef struct vxr_ballot {
    int count, lowest, highest;
    uint32_t total; /* of the weights; below 2^29 */
    int16_t levels[VXR_MOST_VOTES];
    uint32_t weights[VXR_MOST_VOTES];
} vxr_ballot;

VXR_INLINE void vxr_ballot_open(vxr_ballot *ballot)
{
    ballot->count = ballot->highest = 0;
    ballot->lowest = INT16_MAX;
    ballot->total = 0;
}

VXR_INLINE void vxr_ballot_add(vxr_ballot *ballot, int level, uint32_t weight)
{
    ballot->levels[ballot->count] = (int16_t)level;
    ballot->weights[ballot->count++] = weight;
    ballot->lowest = VXR_MIN(ballot->lowest, level);
    ballot->highest = VXR_MAX(ballot->highest, level);
    ballot->total += weight;
}

VXR_INLINE uint32_t vxr_ballot_weight_up_to(const vxr_ballot *ballot, int level)
{
    uint32_t sum = 0;
    for (int i = 0; i < ballot->count; i++)
        sum += ballot->weights[i] & -(uint32_t)(ballot->levels[i] <= level);
    return sum;
}

VXR_INLINE bool vxr_ballot_median_is_above(const vxr_ballot *ballot, int level)
{
    return 2 * vxr_ballot_weight_up_to(ballot, level) < ballot->total;
}

/* The lowest level with half of the weight at or below it. Halving the range needs no sorting, and
 * keeps a warp's threads in step. */
VXR_INLINE int vxr_ballot_median(const vxr_ballot *ballot)
{
    int low = ballot->lowest, high = ballot->highest;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (vxr_ballot_median_is_above(ballot, middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
