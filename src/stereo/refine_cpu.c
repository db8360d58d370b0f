/* Picks to disparity: the left-right check, the median, speckle removal and hole filling.
 *
 * Each run of joined pixels in a row hangs from its first, and islands are trees of such runs. They
 * are found within bands of rows, and then joined across the seams. */
#include "stereo/cpu.h"

enum {
    BAND = 32
};

static ptrdiff_t checked_pitch(const vxr_stereo_plan *plan)
{
    return plan->width + 2;
}

size_t vxr_refine_scratch_bytes(const vxr_stereo_plan *plan)
{
    return (BAND + 2) * (size_t)checked_pitch(plan) * sizeof(int16_t);
}

static int32_t find_root(const int32_t *parents, int32_t node)
{
    while (parents[node] != node)
        node = parents[node];
    return node;
}

/* The smaller island goes under the larger, which keeps the trees flat. */
static void join(const vxr_matches *matches, int32_t a, int32_t b)
{
    a = find_root(matches->parents, a);
    b = find_root(matches->parents, b);
    if (a == b)
        return;
    const int32_t larger = matches->sizes[a] > matches->sizes[b] ? a : b, smaller = a + b - larger;
    matches->parents[smaller] = larger;
    matches->sizes[larger] += matches->sizes[smaller];
}

static void find_runs(const vxr_matches *matches, int32_t begin, int32_t end)
{
    int32_t run = begin;
    for (int32_t at = begin, before = VXR_UNMATCHED; at < end; before = matches->levels[at++]) {
        run = vxr_levels_join(before, matches->levels[at]) ? run : at;
        matches->parents[at] = run;
        matches->sizes[run] = at - run + 1;
    }
}

static void join_to_row_above(const vxr_matches *matches, int width, int y)
{
    int32_t last = -1, last_above = -1;
    for (int32_t at = y * width; at < (y + 1) * width; at++) {
        const int32_t run = matches->parents[at], above = matches->parents[at - width];
        if ((run != last || above != last_above) &&
            vxr_levels_join(matches->levels[at], matches->levels[at - width])) {
            join(matches, run, above);
            last = run;
            last_above = above;
        }
    }
}

static void take_medians(const int16_t *restrict checked, ptrdiff_t pitch, int16_t *restrict levels,
                         int width)
{
    for (int x = 0; x < width; x++)
        levels[x] = vxr_median_level(checked + x, pitch);
}

static void refine_band(void *data, int band, int worker)
{
    const vxr_cpu_work *work = data;
    const vxr_stereo_plan plan = work->plan;
    const vxr_matches matches = work->matches;
    const int width = plan.width, top = band * BAND, end = VXR_MIN(top + BAND, plan.height);
    const ptrdiff_t pitch = checked_pitch(&plan);
    int16_t *checked = (int16_t *)vxr_worker_scratch(work, worker) + pitch + 1;

    for (int y = top - 1; y <= end; y++) {
        int16_t *row = checked + (y - top) * pitch;
        for (int x = 0; x < width; x++)
            row[x] = vxr_checked_level(&plan, &matches, x, VXR_CLAMP(y, 0, plan.height - 1));
        row[-1] = row[0];
        row[width] = row[width - 1];
    }
    for (int y = top; y < end; y++) {
        take_medians(checked + (y - top) * pitch, pitch, matches.levels + y * width, width);
        if (plan.speckle == VXR_STEREO_OFF)
            continue;
        find_runs(&matches, y * width, (y + 1) * width);
        if (y > top)
            join_to_row_above(&matches, width, y);
    }
}

static void remove_speckles(const vxr_matches *matches, int32_t begin, int32_t end, int speckle)
{
    int32_t run = -1;
    bool small = false;
    for (int32_t at = begin; at < end; at++) {
        if (matches->parents[at] != run) {
            run = matches->parents[at];
            small = matches->sizes[find_root(matches->parents, run)] <= speckle;
        }
        if (small)
            matches->levels[at] = VXR_UNMATCHED;
    }
}

static void fill_holes(const void *data, int y)
{
    const vxr_pixels *disparity = data;
    const int width = disparity->width;
    float *row = vxr_pixels_row(disparity, y);
    for (int begin = 0, end = 0; begin < width; begin = ++end) {
        while (end < width && row[end] == INFINITY)
            end++;
        const float before = begin > 0 ? row[begin - 1] : INFINITY;
        const float after = end < width ? row[end] : INFINITY;
        for (int x = begin; x < end; x++)
            row[x] = VXR_MIN(before, after);
    }
}

void vxr_fill_holes_cpu(const vxr_job *job, const vxr_pixels *disparity)
{
    vxr_each_row(job, disparity, fill_holes, disparity);
}

static void write_row(const void *data, int y)
{
    const vxr_cpu_work *work = data;
    const vxr_stereo_plan plan = work->plan;
    const vxr_matches matches = work->matches;
    if (plan.speckle != VXR_STEREO_OFF)
        remove_speckles(&matches, y * plan.width, (y + 1) * plan.width, plan.speckle);

    const int16_t *levels = matches.levels + y * plan.width;
    float *disparity = vxr_pixels_row(&work->images.disparity, y);
    for (int x = 0; x < plan.width; x++)
        disparity[x] = vxr_level_disparity(&plan, levels[x]);
    if (plan.fill_holes)
        fill_holes(&work->images.disparity, y);
    if (work->images.confidence.data) {
        uint8_t *confidence = vxr_pixels_row(&work->images.confidence, y);
        for (int x = 0; x < plan.width; x++)
            confidence[x] = vxr_confidence(&plan, &matches, x, y, levels[x]);
    }
}

void vxr_refine_cpu(const vxr_job *job, vxr_cpu_work *work)
{
    const vxr_stereo_plan *plan = &work->plan;
    vxr_job_parallel(job, VXR_DIVIDE_UP(plan->height, BAND), refine_band, work);
    for (int y = BAND; y < plan->height && plan->speckle != VXR_STEREO_OFF; y += BAND)
        join_to_row_above(&work->matches, plan->width, y);
    vxr_each_row(job, &work->images.disparity, write_row, work);
}
