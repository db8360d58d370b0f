/* Block matching. The fused form has a pixel's disparities in its vectors; the two steps, whose
 * costs lie in one image for each disparity, have a row's pixels there. */
#include "stereo/candidates.h"

/* Fused */

/* Moves a column's sums down: row `entering` comes in and, unless it is negative, `leaving` goes.
 */
ALWAYS_INLINE void slide_column(const vxr_cpu_work *work, vec *sums, int blocks, int x,
                                int entering, int leaving)
{
    const candidates in = candidates_of(work, x, entering);
    const candidates out = candidates_of(work, x, VXR_MAX(leaving, 0));
    for (int block = 0; block < blocks; block++) {
        const vec gain = candidate_costs(&in, block);
        const vec loss = leaving < 0 ? (vec){0} : candidate_costs(&out, block);
        for (int half = 0; half < 2; half++)
            sums[2 * block + half] += vec_widen(gain, half) - vec_widen(loss, half);
    }
}

static void match_row(const vxr_cpu_work *work, picker *picks, const vec *columns, int y)
{
    const ptrdiff_t vectors = work->padded / WIDE_LANES;
    const int radius = work->plan.window / 2, last = work->plan.width - 1;
    vec sums[MAX_WIDE_VECTORS] = {0};
    for (int x = -radius - 1; x < radius; x++)
        for (int i = 0; i < vectors; i++)
            sums[i] += columns[VXR_CLAMP(x, 0, last) * vectors + i];

    vxr_reset_claims(work, y);
    for (int x = 0; x <= last; x++) {
        const vec *entering = columns + VXR_MIN(x + radius, last) * vectors;
        const vec *leaving = columns + VXR_MAX(x - radius - 1, 0) * vectors;
        vec *slot = picker_slot(picks);
        lane_search search = picker_start();
        for (int i = 0; i < vectors; i++) {
            sums[i] += entering[i] - leaving[i];
            picker_add(picks, &search, slot, i, sums[i]);
        }
        picker_end(picks, &search, x, y);
    }
}

static void match_band(void *data, int band, int worker)
{
    const vxr_cpu_work work = *(const vxr_cpu_work *)data;
    const int width = work.plan.width, bottom = work.plan.height - 1, radius = work.plan.window / 2;
    const int top = band * work.band, blocks = work.padded / BYTE_LANES;
    picker picks;
    picker_init(&picks, data);

    vec *columns = vxr_worker_scratch(&work, worker);
    memset(columns, 0, (size_t)width * 2 * blocks * sizeof *columns);
    for (int y = top - 2 * radius; y < top + work.band && y <= bottom; y++) {
        const int entering = VXR_CLAMP(y + radius, 0, bottom);
        const int leaving = y > top ? VXR_MAX(y - radius - 1, 0) : -1;
        for (int x = 0; x < width; x++)
            slide_column(&work, columns + (ptrdiff_t)x * 2 * blocks, blocks, x, entering, leaving);
        if (y >= top)
            match_row(data, &picks, columns, y);
    }
    picker_flush(&picks);
}

/* Differences */

static ptrdiff_t unmirrored_pitch(const vxr_cpu_work *work)
{
    return work->plan.width + work->padded + BYTE_LANES;
}

static void write_differences(void *data, int y, int worker)
{
    const vxr_cpu_work *work = data;
    const int width = work->plan.width, disparities = work->plan.disparities;
    const ptrdiff_t pitch = unmirrored_pitch(work), last = width - 1 + disparities - 1;
    uint8_t *left = vxr_worker_scratch(work, worker), *right = left + 4 * pitch;
    memset(left, 0, 8 * (size_t)pitch);
    for (int byte = 0; byte < 4; byte++) {
        const uint32_t *descriptors = work->left + y * width;
        const uint8_t *mirrored = work->right + (4 * y + byte) * work->plane_pitch;
        for (int x = 0; x < width; x++)
            left[byte * pitch + x] = (uint8_t)(descriptors[x] >> 8 * byte);
        for (int i = 0; i <= last; i++)
            right[byte * pitch + i] = mirrored[last - i];
    }

    for (int index = 0; index < disparities; index++) {
        const vxr_image_view *image = &work->images.costs[index];
        uint8_t *row = (uint8_t *)image->data + y * image->pitch;
        for (int x = 0; x < width; x += BYTE_LANES) {
            const uint8_t *a = left + x, *b = right + x + disparities - 1 - index;
            const vec costs =
                vec_count_bits(vec_load(a) ^ vec_load(b), vec_load(a + pitch) ^ vec_load(b + pitch),
                               vec_load(a + 2 * pitch) ^ vec_load(b + 2 * pitch),
                               vec_load(a + 3 * pitch) ^ vec_load(b + 3 * pitch));
            if (x + BYTE_LANES <= width)
                memcpy(row + x, &costs, BYTE_LANES);
            else
                memcpy(row + x, &costs, (size_t)(width - x));
        }
    }
}

/* Selection */

enum {
    TILE = 256,
    MARGINS = VXR_MAX_STEREO_WINDOW - 1
};

/* A vxr_search for each pixel in one row of a tile, field by field so that the loop vectorises. */
typedef struct row_searches {
    int index[TILE];
    uint32_t cost[TILE], below[TILE], above[TILE], rival[TILE], last[TILE], earlier[TILE];
} row_searches;

ALWAYS_INLINE vxr_search get_search(const row_searches *row, int x)
{
    return (vxr_search){{row->index[x], row->cost[x], row->below[x], row->above[x], row->rival[x]},
                        row->last[x],
                        row->earlier[x]};
}

ALWAYS_INLINE void set_search(row_searches *row, int x, vxr_search search)
{
    row->index[x] = search.best.index;
    row->cost[x] = search.best.cost;
    row->below[x] = search.best.below;
    row->above[x] = search.best.above;
    row->rival[x] = search.best.rival;
    row->last[x] = search.last;
    row->earlier[x] = search.earlier;
}

/* Adds `sign` times the costs of row y, from column `first` on, repeating the image's edges. */
ALWAYS_INLINE void add_row(uint32_t *restrict sums, int first, int count,
                           const vxr_image_view *image, int y, uint32_t sign)
{
    const uint8_t *row = (uint8_t *)image->data + VXR_CLAMP(y, 0, image->height - 1) * image->pitch;
    const uint16_t *deep_row = (const uint16_t *)(const void *)row;
    const bool deep = image->format == VXR_U16;
    const int begin = VXR_MAX(-first, 0), end = VXR_MIN(count, image->width - first);
    for (int i = begin; i < end; i++)
        sums[i] += sign * (deep ? deep_row[first + i] : row[first + i]);
    for (int i = 0; i < begin; i++)
        sums[i] = sums[begin];
    for (int i = end; i < count; i++)
        sums[i] = sums[end - 1];
}

static void search_index(row_searches *restrict rows, vxr_rect tile, const vxr_image_view *image,
                         int index, int window)
{
    const int radius = window / 2, first = tile.x - radius, count = tile.width + 2 * radius;
    uint32_t columns[TILE + MARGINS] = {0}, sums[TILE];
    for (int y = tile.y - radius; y < tile.y + radius; y++)
        add_row(columns, first, count, image, y, 1);
    for (int row = 0; row < tile.height; row++) {
        add_row(columns, first, count, image, tile.y + row + radius, 1);
        memcpy(sums, columns, sizeof sums);
        for (int tap = 1; tap < window; tap += 2)
            for (int x = 0; x < tile.width; x++)
                sums[x] += columns[x + tap] + columns[x + tap + 1];
        for (int x = 0; x < tile.width; x++)
            set_search(&rows[row], x, vxr_search_next(get_search(&rows[row], x), index, sums[x]));
        add_row(columns, first, count, image, tile.y + row - radius, (uint32_t)-1);
    }
}

static void select_band(void *data, int band, int worker)
{
    const vxr_cpu_work *work = data;
    const vxr_stereo_plan *plan = &work->plan;
    row_searches *rows = vxr_worker_scratch(work, worker);
    vxr_rect tile = {.y = band * VXR_SELECT_ROWS};
    tile.height = VXR_MIN(VXR_SELECT_ROWS, plan->height - tile.y);
    for (int row = 0; row < tile.height; row++)
        vxr_reset_claims(work, tile.y + row);

    for (; tile.x < plan->width; tile.x += TILE) {
        tile.width = VXR_MIN(TILE, plan->width - tile.x);
        for (int row = 0; row < tile.height; row++)
            for (int x = 0; x < tile.width; x++)
                set_search(&rows[row], x, vxr_search_start());
        for (int index = 0; index < plan->disparities; index++)
            search_index(rows, tile, &work->images.costs[index], index, plan->window);
        for (int row = 0; row < tile.height; row++)
            for (int x = 0; x < tile.width; x++)
                vxr_record(plan, &work->matches, tile.x + x, tile.y + row,
                           get_search(&rows[row], x).best);
    }
}

static size_t scratch_bytes(const vxr_cpu_work *work)
{
    if (!work->images.disparity.data)
        return 8 * (size_t)unmirrored_pitch(work);
    if (work->images.costs)
        return VXR_SELECT_ROWS * sizeof(row_searches);
    return (size_t)work->plan.width * work->padded * sizeof(int16_t);
}

const vxr_block_kernels VXR_SIMD(vxr_block_matching) = {scratch_bytes, match_band,
                                                        write_differences, select_band};
