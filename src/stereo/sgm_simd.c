/* Semi-global matching with one volume, written once and read once.
 *
 * A thread walks a few lines side by side, so that their steps overlap. On the way out it keeps the
 * costs and that path in its cache; on the way back it has both paths. Columns write their sum to
 * the volume; rows add theirs to it and pick the winner. */
#include <stdlib.h>

#include "stereo/candidates.h"

enum {
    PREFETCH_STEPS = 6,
    CACHE_LINE = 64,
    ABSENT_WIDE_COST = 0x4000,
};

/* What a path remembers of its last pixel. */
typedef struct path {
    vec totals[MAX_WIDE_VECTORS];
    int lowest;
} path;

/* One pixel of one line, as the way out leaves it for the way back. */
typedef struct stop {
    int x;
    vxr_link link; /* from the pixel before */
} stop;

/* The constants that specialise the code. `blocks` counts vectors of byte costs. */
typedef struct shape {
    bool rows, wide;
    int blocks;
} shape;

typedef struct sweep {
    path paths[VXR_BUNDLE];
    vec absent[2]; /* or-ed into the last block's costs, so that no path takes the padding */
    picker picks;
    vxr_cpu_work work;
    int first, lines, length;
    vec *kept; /* for each stop, its costs and then what the way out carried to it */
    stop *stops;
} sweep;

ALWAYS_INLINE int vectors_of(shape form)
{
    return form.wide ? 2 * form.blocks : form.blocks;
}

ALWAYS_INLINE void restart(path *walk, shape form)
{
    memset(walk->totals, 0, vectors_of(form) * sizeof(vec));
    walk->lowest = 0;
}

/* Moves a path on to a pixel with these costs, and gives what it carried there. */
ALWAYS_INLINE void advance(path *walk, vxr_link link, const vec *costs, vec *carried, shape form)
{
    const bool wide = form.wide;
    const vec p1 = vec_splat(link.p1, wide), p2 = vec_splat(link.p2, wide);
    const vec floor = vec_splat(walk->lowest + 1, wide);
    const vec beyond = vec_splat(wide ? ABSENT_WIDE_COST : UINT8_MAX, wide);
    vec before = beyond, here = walk->totals[0], lowest = beyond;
    for (int i = 0; i < vectors_of(form); i++) {
        const vec after = i + 1 < vectors_of(form) ? walk->totals[i + 1] : beyond;
        const vec neighbours =
            vec_min(vec_preceding(before, here, wide), vec_following(here, after, wide), wide);
        const vec best = vec_min(here, vec_add_capped(neighbours, p1, wide), wide);
        const vec excess = vec_min(vec_excess(best, floor, wide), p2, wide);
        const vec total = vec_add_capped(excess, costs[i], wide);
        carried[i] = excess;
        walk->totals[i] = total;
        lowest = i ? vec_min(lowest, total, wide) : total;
        before = here;
        here = after;
    }
    walk->lowest = vec_lowest(lowest, wide);
}

ALWAYS_INLINE void match_costs(const sweep *bundle, int x, int y, vec *costs, shape form)
{
    const candidates pixel = candidates_of(&bundle->work, x, y);
    for (int block = 0; block < form.blocks; block++) {
        const vec bytes = candidate_costs(&pixel, block);
        const bool last = block == form.blocks - 1;
        if (!form.wide)
            costs[block] = last ? bytes | bundle->absent[0] : bytes;
        for (int half = 0; form.wide && half < 2; half++)
            costs[2 * block + half] =
                last ? vec_widen(bytes, half) | bundle->absent[half] : vec_widen(bytes, half);
    }
}

/* The volume is cut into strips of a bundle's width, so that neither sweep meets a new page at
 * every step. */
ALWAYS_INLINE vec *volume_at(const sweep *bundle, unsigned x, int y, shape form)
{
    const size_t strip_row = (size_t)(x / VXR_BUNDLE) * bundle->work.plan.height + y;
    return (vec *)bundle->work.volume +
           (strip_row * VXR_BUNDLE + x % VXR_BUNDLE) * vectors_of(form);
}

/* The processor foresees neither steps from row to row nor the way back. */
ALWAYS_INLINE void prefetch_vectors(const vec *first, int count)
{
    for (int i = 0; i < count; i += CACHE_LINE / (int)sizeof(vec))
        __builtin_prefetch(first + i);
}

ALWAYS_INLINE void prefetch_descriptors(const vxr_cpu_work *work, int x, int y, shape form)
{
    const candidates ahead = candidates_of(work, x, y);
    __builtin_prefetch(&work->left[y * work->plan.width + x]);
    __builtin_prefetch(&work->brightness[y * work->plan.width + x]);
    for (int byte = 0; byte < 4; byte++)
        for (int at = 0; at <= form.blocks * BYTE_LANES; at += CACHE_LINE)
            __builtin_prefetch(ahead.planes + byte * ahead.pitch + at);
}

ALWAYS_INLINE void walk_out(sweep *bundle, shape form)
{
    const vxr_cpu_work *work = &bundle->work;
    const int width = work->plan.width, vectors = vectors_of(form);
    const int dx = form.rows ? 1 : work->axis, stride = form.rows ? 1 : width + dx;
    const int lines = bundle->lines, length = bundle->length, first = bundle->first;
    stop *here = bundle->stops;
    vec *kept = bundle->kept;
    for (int position = 0; position < length; position++) {
        if (!form.rows && position + PREFETCH_STEPS < length && position > 0)
            prefetch_descriptors(work, here[-1].x, position + PREFETCH_STEPS, form);
        for (int line = 0; line < lines; line++, here++, kept += 2 * vectors) {
            const int y = form.rows ? first + line : position;
            int x = form.rows ? position : position ? here[-lines].x + dx : first + line;
            vxr_link link = {0, 0};
            if (x < 0 || x == width) {
                x = x < 0 ? width - 1 : 0;
            } else if (position > 0) {
                const uint8_t *brightness = &work->brightness[y * width + x];
                link = work->links[abs(brightness[0] - brightness[-stride])];
            }
            *here = (stop){x, link};
            match_costs(bundle, x, y, kept, form);
            advance(&bundle->paths[line], link, kept, kept + vectors, form);
        }
    }
}

/* `both` is what the row's two paths carried. Every path's total also holds the costs. */
ALWAYS_INLINE void pick_winner(sweep *bundle, int x, int y, const vec *costs, const vec *both,
                               shape form)
{
    const vec *earlier = volume_at(bundle, x, y, form);
    const uint16_t paths = (uint16_t)bundle->work.plan.paths;
    vec *slot = picker_slot(&bundle->picks);
    lane_search search = picker_start();
    for (int i = 0; form.wide && i < vectors_of(form); i++)
        picker_add(&bundle->picks, &search, slot, i,
                   (vec)((unsigned_vec)costs[i] * paths) + both[i] + earlier[i]);
    for (int i = 0; !form.wide && i < vectors_of(form); i++) {
        const vec own = (vec)((byte_vec)costs[i] * 4);
        for (int half = 0; half < 2; half++) {
            const vec sums =
                vec_widen(own, half) + vec_widen(both[i], half) + vec_widen(earlier[i], half);
            if (i + 1 < form.blocks)
                picker_add_unpadded(&bundle->picks, &search, slot, 2 * i + half, sums);
            else
                picker_add(&bundle->picks, &search, slot, 2 * i + half, sums);
        }
    }
    picker_end(&bundle->picks, &search, x, y);
}

ALWAYS_INLINE void walk_back(sweep *bundle, shape form)
{
    const int vectors = vectors_of(form), lines = bundle->lines, length = bundle->length;
    const bool adds = form.wide && bundle->work.axis != VXR_AXIS_COLUMNS;
    const int first = bundle->first;
    for (int position = length - 1; position >= 0; position--) {
        const stop *here = bundle->stops + position * lines;
        const vec *kept = bundle->kept + (ptrdiff_t)position * lines * 2 * vectors;
        const int soon = VXR_MIN(PREFETCH_STEPS, position);
        for (int line = 0; line < lines; line++, here++, kept += 2 * vectors) {
            const int x = here->x, y = form.rows ? first + line : position;
            const vec *ahead =
                volume_at(bundle, here[-soon * lines].x, form.rows ? y : y - soon, form);
            prefetch_vectors(ahead, vectors);
            prefetch_vectors(kept - soon * lines * 2 * vectors, 2 * vectors);

            vec both[MAX_WIDE_VECTORS];
            const vxr_link link = position + 1 < length ? here[lines].link : (vxr_link){0, 0};
            advance(&bundle->paths[line], link, kept, both, form);
            for (int i = 0; i < vectors; i++)
                both[i] = vec_add(both[i], kept[vectors + i], form.wide);
            if (form.rows) {
                pick_winner(bundle, x, y, kept, both, form);
                continue;
            }
            vec *sum = volume_at(bundle, x, y, form);
            for (int i = 0; i < vectors; i++)
                sum[i] = adds ? sum[i] + both[i] : both[i];
        }
    }
}

ALWAYS_INLINE void walk(sweep *bundle, shape form)
{
    for (int line = 0; line < bundle->lines; line++)
        restart(&bundle->paths[line], form);
    walk_out(bundle, form);
    walk_back(bundle, form);
}

/* The usual ranges get loops of a known length. */
ALWAYS_INLINE void walk_any(sweep *bundle, bool rows)
{
    const int blocks = bundle->work.padded / BYTE_LANES;
    if (!vxr_paths_fit_bytes(&bundle->work.plan))
        walk(bundle, (shape){rows, true, blocks});
    else if (blocks == 64 / BYTE_LANES)
        walk(bundle, (shape){rows, false, 64 / BYTE_LANES});
    else if (blocks == 128 / BYTE_LANES)
        walk(bundle, (shape){rows, false, 128 / BYTE_LANES});
    else if (blocks == 256 / BYTE_LANES)
        walk(bundle, (shape){rows, false, 256 / BYTE_LANES});
    else
        walk(bundle, (shape){rows, false, blocks});
}

static size_t kept_bytes(const vxr_cpu_work *work, int length)
{
    return (size_t)length * VXR_BUNDLE * 2 * work->padded *
           (vxr_paths_fit_bytes(&work->plan) ? 1 : 2);
}

static size_t scratch_bytes(const vxr_cpu_work *work)
{
    const int length = VXR_MAX(work->plan.width, work->plan.height);
    return kept_bytes(work, length) + (size_t)length * VXR_BUNDLE * sizeof(stop);
}

static void prepare(sweep *bundle, const vxr_cpu_work *work, int worker, int length)
{
    bundle->work = *work;
    bundle->length = length;
    bundle->kept = vxr_worker_scratch(work, worker);
    bundle->stops = (stop *)((char *)bundle->kept + kept_bytes(work, length));
    picker_init(&bundle->picks, work);

    const int present = work->plan.disparities - (work->padded - BYTE_LANES);
    for (int lane = 0; lane < BYTE_LANES; lane++)
        if (vxr_paths_fit_bytes(&work->plan))
            ((uint8_t *)bundle->absent)[lane] = lane < present ? 0 : UINT8_MAX;
        else
            bundle->absent[lane / WIDE_LANES][lane % WIDE_LANES] =
                lane < present ? 0 : ABSENT_WIDE_COST;
}

static void sweep_columns(void *data, int task, int worker)
{
    const vxr_cpu_work *work = data;
    const int end = VXR_MIN((task + 1) * VXR_COLUMNS_A_TASK, work->plan.width);
    sweep bundle;
    prepare(&bundle, work, worker, work->plan.height);
    for (bundle.first = task * VXR_COLUMNS_A_TASK; bundle.first < end; bundle.first += VXR_BUNDLE) {
        bundle.lines = VXR_MIN(VXR_BUNDLE, end - bundle.first);
        walk_any(&bundle, false);
    }
}

static void sweep_rows(void *data, int task, int worker)
{
    const vxr_cpu_work *work = data;
    sweep bundle;
    prepare(&bundle, work, worker, work->plan.width);
    bundle.first = task * VXR_BUNDLE;
    bundle.lines = VXR_MIN(VXR_BUNDLE, work->plan.height - bundle.first);
    for (int line = 0; line < bundle.lines; line++)
        vxr_reset_claims(work, bundle.first + line);
    walk_any(&bundle, true);
    picker_flush(&bundle.picks);
}

const vxr_sgm_kernels VXR_SIMD(vxr_sgm) = {BYTE_LANES, scratch_bytes, sweep_columns, sweep_rows};
