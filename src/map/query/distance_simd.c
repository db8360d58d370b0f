#include "map/query/distance_items.h"

enum {
    PIECE = 64
}; /* voxels that look outwards together, until the last of them is done */

static int32_t offer(int32_t *restrict best, const int32_t *restrict values, int count,
                     int32_t extra)
{
    int32_t worst = 0;
    for (int i = 0; i < count; i++) {
        best[i] = VXR_MIN(best[i], values[i] + extra);
        worst = VXR_MAX(worst, best[i]);
    }
    return worst;
}

static void spread_across_rows(const vxr_distance_work *work, size_t first, int count)
{
    const ptrdiff_t stride = vxr_region_stride(&work->region, work->axis);
    const int side = vxr_region_side(&work->region, work->axis);
    const int before = (int)(first / (size_t)stride % (size_t)side), after = side - 1 - before;
    const int32_t *from = work->from + first;
    int32_t *best = work->to + first, worst = work->far;
    for (int k = 1; k * k < worst && k <= VXR_MAX(before, after); k++) {
        if (k <= before)
            worst = offer(best, from - k * stride, count, k * k);
        if (k <= after)
            worst = offer(best, from + k * stride, count, k * k);
    }
}

static void spread_along_row(const int32_t *from, int32_t *best, int width, int first, int end)
{
    for (int k = 1; k < width; k++) {
        const int left = VXR_MAX(first, k), right = VXR_MIN(end, width - k);
        if (left < end)
            offer(best + left, from + left - k, end - left, k * k);
        if (first < right)
            offer(best + first, from + first + k, right - first, k * k);
        if (k % 4 == 0 && offer(best + first, from + first, end - first, 0) <= k * k)
            return;
    }
}

void VXR_SIMD(vxr_distance_spread_row)(const vxr_distance_work *work, size_t row)
{
    const int width = work->region.size[0];
    const size_t start = row * (size_t)width;
    memcpy(work->to + start, work->from + start, (size_t)width * sizeof *work->to);
    for (int first = 0; first < width; first += PIECE) {
        const int end = VXR_MIN(first + PIECE, width);
        if (work->axis == 0)
            spread_along_row(work->from + start, work->to + start, width, first, end);
        else
            spread_across_rows(work, start + (size_t)first, end - first);
    }
}
