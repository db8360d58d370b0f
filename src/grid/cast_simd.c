/* Casting a part of a frame onto a sheet. */
#include "grid/pixel_ends.h"
#include "grid/ray_bundle.h"

enum {
    RECENT_BITS = 12 /* of the table of ends already seen */
};

typedef struct caster {
    vxr_viewpoint viewpoint;
    vxr_sheet *sheet;
    ray_bundle waiting;
    uint64_t recent[1 << RECENT_BITS];
} caster;

/* A crossing in each lane. Lanes past the end repeat the last. */
static void miss_along(const caster *self, const vxr_run *run)
{
    for (int first = 0; first < run->count && vxr_sheet_expect(self->sheet, LANES);
         first += LANES) {
        int32_t voxels[3][LANES];
        for (int axis = 0; axis < 3; axis++)
            for (int lane = 0; lane < LANES; lane++)
                voxels[axis][lane] = vxr_run_voxel(&self->viewpoint, run, axis,
                                                   (uint32_t)VXR_MIN(first + lane, run->count - 1));
        ints at[3];
        memcpy(at, voxels, sizeof at);
        vxr_patch *patches[LANES];
        find_patches(self->sheet, VXR_KEY_OF(at[0], at[1], at[2]), patches);
        const ints cells = (at[0] & 7) | (at[1] & 7) << 3 | (at[2] & 7) << 6;
        for (int lane = 0; lane < LANES; lane++)
            patches[lane]->misses[cells[lane]] = 0xFF;
    }
}

/* For the rays that a bundle cannot take. */
static void miss_by_runs(const caster *self, vxr_end end)
{
    const vxr_ray ray = vxr_ray_to(&self->viewpoint, end);
    const double share = vxr_ray_share(&self->viewpoint, &ray);
    for (int axis = 0; axis < 3; axis++) {
        const vxr_run run = vxr_run_along(&self->viewpoint, &ray, share, axis);
        miss_along(self, &run);
    }
}

static void walk_waiting(caster *self)
{
    ray_bundle *rays = &self->waiting;
    for (int lane = rays->count; lane < LANES; lane++)
        for (int axis = 0; axis < 3; axis++)
            rays->stop[axis][lane] = 0;
    for (uint64_t left = walk_bundle(&self->viewpoint, self->sheet, rays); left; left &= left - 1) {
        const int lane = __builtin_ctzll(left);
        miss_by_runs(self, (vxr_end){{rays->end[0][lane], rays->end[1][lane], rays->end[2][lane]}});
    }
    rays->count = 0;
}

static bool is_news(caster *self, uint64_t end)
{
    uint64_t *recent = &self->recent[vxr_end_hash(end, RECENT_BITS)];
    const bool news = *recent != end;
    *recent = end;
    return news;
}

/* True for the first reading to end here, which then casts the ray. */
static inline bool mark_hit(const caster *self, vxr_end end)
{
    const int32_t *start = self->viewpoint.start;
    const int32_t x = start[0] + end.at[0], y = start[1] + end.at[1], z = start[2] + end.at[2];
    if (!vxr_sheet_expect(self->sheet, 1))
        return false;
    const int cell = vxr_cell_of(x, y, z);
    uint64_t *word = &vxr_sheet_patch(self->sheet, (uint32_t)VXR_KEY_OF(x, y, z))->hits[cell / 64];
    const uint64_t before = *word;
    *word |= UINT64_C(1) << cell % 64;
    return *word != before;
}

static inline __attribute__((always_inline)) void cast(caster *self, vxr_end end)
{
    const vxr_viewpoint *viewpoint = &self->viewpoint;
    const vxr_ray ray = vxr_ray_to(viewpoint, end);
    if (ray.hits && !mark_hit(self, end))
        return;
    if ((abs(end.at[0]) | abs(end.at[1]) | abs(end.at[2])) >= BUNDLE_REACH) {
        miss_by_runs(self, end);
        return;
    }
    const double share = vxr_ray_share(viewpoint, &ray);
    ray_bundle *rays = &self->waiting;
    bool frees = false;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t stop =
            share == 1 ? end.at[axis]
                       : vxr_ray_stop(viewpoint->sub_origin[axis], ray.reach[axis], share);
        rays->end[axis][rays->count] = end.at[axis];
        rays->stop[axis][rays->count] = stop;
        frees |= stop != 0;
    }
    rays->count += frees;
    if (rays->count == LANES)
        walk_waiting(self);
}

static void cast_if_news(caster *self, vxr_end end)
{
    if (end.at[0] != VXR_NO_END && is_news(self, vxr_end_pack(end)))
        cast(self, end);
}

/* Repeats are sifted out first, with no branch that the data could make hard to predict. */
static void cast_row(caster *self, const row_input *input, const row_ends *row)
{
    uint32_t news[STRIP];
    int count = 0;
    for (int first = 0; first < input->width; first += 64) {
        for (uint64_t bits = row->fresh[first / 64]; bits; bits &= bits - 1) {
            news[count] = near_word(row, first + __builtin_ctzll(bits));
            count += is_news(self, news[count]);
        }
    }
    for (int x = 0; row->any_far && x < input->width; x++)
        if (NEAR_AT(row, x) == VXR_NO_END)
            cast_if_news(self, end_of_pixel(&self->viewpoint, input, x));
    for (int i = 0; i < count; i++)
        cast(self, near_end(news[i]));
}

static void cast_rows(caster *self, const vxr_depth_frame *image, int top, int bottom)
{
    const float near = near_depth(&self->viewpoint, image);
    row_ends rows[2];
    for (int left = 0; left < image->depth.width; left += STRIP) {
        row_ends_clear(&rows[0]);
        row_ends_clear(&rows[1]);
        for (int y = top; y < bottom; y++) {
            const row_input input = input_of_row(&self->viewpoint, image, left, y, near);
            find_ends(&self->viewpoint, &input, &rows[~y & 1], &rows[y & 1]);
            cast_row(self, &input, &rows[y & 1]);
        }
    }
}

static void cast_points(caster *self, const vxr_span *points, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const void *point = (const char *)points->data + i * points->element_size;
        cast_if_news(self, vxr_end_of_point(&self->viewpoint, point));
    }
}

/* Moves a patch's marks into bits. A route may have come to a block and marked nothing in it. */
static bool pack_patch(vxr_patch *restrict patch, vxr_block_marks *restrict marks)
{
    uint64_t any = 0;
#pragma GCC unroll 8 /* one memset becomes a string instruction, which is slow to start */
    for (size_t word = 0; word < VXR_COUNT_OF(marks->hits); word++) {
        any |= marks->misses[word] = byte_bits(patch->misses + 64 * word);
        any |= marks->hits[word] = patch->hits[word];
        memset(patch->misses + 64 * word, 0, 64);
    }
    memset(patch->hits, 0, sizeof patch->hits);
    return any != 0;
}

static void pack(vxr_sheet *sheet, vxr_packed_marks *packed)
{
    if (!sheet->state && (vxr_reserve(&packed->keys, &packed->key_capacity, sheet->count,
                                      sizeof *packed->keys, "a frame's marks") ||
                          vxr_reserve(&packed->marks, &packed->mark_capacity, sheet->count,
                                      sizeof *packed->marks, "a frame's marks")))
        sheet->state = VXR_SHEET_NO_MEMORY;
    packed->count = 0;
    for (size_t i = 0; i < sheet->count; i++) {
        vxr_patch *patch = vxr_sheet_nth(sheet, i);
        if (sheet->state)
            memset(patch, 0, sizeof *patch);
        else if (pack_patch(patch, &packed->marks[packed->count]))
            packed->keys[packed->count++] = sheet->keys[i];
    }
    if (sheet->count)
        memset(sheet->entries, 0, sheet->entry_count * sizeof *sheet->entries);
    sheet->count = 0;
}

void VXR_SIMD(vxr_cast)(const vxr_readings *readings, size_t first, size_t end, vxr_sheet *sheet,
                        vxr_packed_marks *packed)
{
    caster self = {readings->viewpoint, sheet};
    if (readings->image.depth.data)
        cast_rows(&self, &readings->image, (int)first, (int)end);
    else
        cast_points(&self, &readings->points, first, end);
    if (self.waiting.count)
        walk_waiting(&self);
    pack(sheet, packed);
}
