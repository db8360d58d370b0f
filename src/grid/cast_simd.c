/* Casting a part of a frame onto a sheet. */
#include "grid/pixel_ends.h"
#include "grid/ray_bundle.h"
#include "grid/ray_order.h"

enum {
    RECENT_BITS = 12 /* of the table of ends already seen */
};

typedef struct caster {
    vxr_viewpoint viewpoint;
    vxr_sheet *sheet;
    uint64_t recent[1 << RECENT_BITS];
    int waiting; /* rays, in the sheet */
} caster;

/* A crossing in each lane. Lanes past the end repeat the first. */
static void miss_along(const caster *self, const vxr_run *run)
{
    const vxr_run_line line = vxr_line_of(&self->viewpoint, run);
    for (int first = 0; first < run->count && vxr_sheet_expect(self->sheet, LANES);
         first += LANES) {
        ints at[3];
        for (int axis = 0; axis < 3; axis++) {
            const int32_t start = vxr_run_voxel(&self->viewpoint, run, axis, 0);
            int32_t voxels[LANES];
            for (int lane = 0, k = first; lane < LANES; lane++, k++)
                voxels[lane] = k > 0 && k < run->count
                                   ? (int32_t)((line.at[axis] + (uint64_t)k * line.step[axis]) >>
                                               VXR_RUN_FRACTION_BITS)
                                   : start;
            memcpy(&at[axis], voxels, sizeof voxels);
        }
        ints voxels = VXR_KEY_OF(at[0], at[1], at[2]);
        find_patches(self->sheet, &voxels, 1);
        voxels |= (at[0] & 7) | (at[1] & 7) << 3 | (at[2] & 7) << 6;
        miss_lanes(self->sheet->misses, &voxels);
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

/* For rays that may be cut short by the range or the margin. */
static void find_stops(const vxr_viewpoint *viewpoint, ray_bundle *rays)
{
    for (int lane = 0; lane < LANES; lane++) {
        const vxr_ray ray = vxr_ray_to(viewpoint, end_in_lane(rays, lane));
        const double share = vxr_ray_share(viewpoint, &ray);
        for (int axis = 0; axis < 3 && share != 1; axis++)
            rays->stop[axis][lane] =
                vxr_ray_stop(viewpoint->sub_origin[axis], ray.reach[axis], share);
    }
}

static void walk_lanes(const caster *self, const vxr_waiting_ray *rays)
{
    const vxr_viewpoint *viewpoint = &self->viewpoint;
    ray_bundle bundle;
    int32_t longest = 0; /* squared */
    for (int lane = 0; lane < LANES; lane++) {
        int32_t length = 0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            const int32_t at = bundle.end[axis][lane] = bundle.stop[axis][lane] =
                rays[lane].end[axis];
            length += at * at;
        }
        longest = VXR_MAX(longest, length);
    }
    /* A ray is less than a voxel longer than from centre to centre. */
    if (viewpoint->margin != 0 || (sqrt(longest) + 1) * VXR_SUBVOXELS > viewpoint->free_range)
        find_stops(viewpoint, &bundle);
    for (uint64_t left = walk_bundle(viewpoint, self->sheet, &bundle); left; left &= left - 1)
        miss_by_runs(self, end_in_lane(&bundle, __builtin_ctzll(left)));
}

static void walk_waiting(caster *self)
{
    vxr_waiting_ray *rays = self->sheet->rays;
    sort_rays(rays, self->waiting);
    memset(rays + self->waiting, 0,
           LANES * sizeof *rays); /* rays of no length fill the last bundle */
    for (int first = 0; first < self->waiting; first += LANES)
        walk_lanes(self, rays + first);
    self->waiting = 0;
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
    const uint32_t voxel = vxr_sheet_patch(self->sheet, (uint32_t)VXR_KEY_OF(x, y, z)) |
                           (uint32_t)vxr_cell_of(x, y, z);
    uint64_t *word = &self->sheet->hits[voxel / 64];
    const uint64_t before = *word;
    *word |= UINT64_C(1) << voxel % 64;
    return *word != before;
}

static inline __attribute__((always_inline)) void cast(caster *self, vxr_end end)
{
    if (vxr_ray_to(&self->viewpoint, end).hits && !mark_hit(self, end))
        return;
    const int32_t reach = abs(end.at[0]) | abs(end.at[1]) | abs(end.at[2]);
    if (reach >= BUNDLE_REACH) {
        miss_by_runs(self, end);
    } else if (reach) {
        self->sheet->rays[self->waiting++] = waiting_ray(end);
        if (self->waiting == VXR_MOST_WAITING)
            walk_waiting(self);
    }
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
        cast(self, vxr_near_end(news[i]));
}

static void cast_rows(caster *self, const vxr_depth_frame *image, int top, int bottom)
{
    row_ends rows[2];
    for (int left = 0; left < image->depth.width; left += STRIP) {
        row_ends_clear(&rows[0]);
        row_ends_clear(&rows[1]);
        for (int y = top; y < bottom; y++) {
            const row_input input = input_of_row(&self->viewpoint, image, left, y);
            find_ends(&self->viewpoint, &input, &rows[~y & 1], &rows[y & 1]);
            cast_row(self, &input, &rows[y & 1]);
        }
    }
}

/* vxr_end_of_point for a vector of points. Returns a bit for each that is too far for it. */
static inline uint64_t ends_of_points(const vxr_viewpoint *viewpoint, const vxr_span *points,
                                      size_t first, int count, ints ends[3])
{
    float columns[3][LANES] = {{0}};
    for (int lane = 0; lane < count; lane++) {
        const float *point = (const void *)((const char *)points->data +
                                            (first + (size_t)lane) * points->element_size);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            columns[axis][lane] = point[axis];
    }
    floats at[3];
    memcpy(at, columns, sizeof at);
    ints far = {0}, any = {0};
    for (int axis = 0; axis < 3; axis++) {
        const ints size = (ints)at[axis] & INT32_MAX;
        far |= size > (int32_t)viewpoint->farthest_bits;
        any |= size;
    }
    const ints reading = ~far & (any != 0) & ~VXR_POINT_TOO_NEAR(viewpoint, at);
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (floats)((ints)at[axis] & reading);
    for (int axis = 0; axis < 3; axis++)
        ends[axis] = floor_of(VXR_POINT_COORDINATE(viewpoint, axis, at));
    ends[0] = pick(reading, ends[0], (ints){0} + VXR_NO_END);
    return lane_bits(far);
}

/* As in a row of pixels, repeats are sifted out first. */
static void cast_points(caster *self, const vxr_span *points, size_t first, size_t end)
{
    while (first < end) {
        uint64_t news[STRIP];
        int count = 0;
        for (int taken = 0; taken < STRIP && first < end; taken += LANES, first += LANES) {
            ints ends[3];
            uint64_t far = ends_of_points(&self->viewpoint, points, first,
                                          (int)VXR_MIN(end - first, LANES), ends);
            int32_t at[3][LANES];
            memcpy(at, ends, sizeof at);
            for (int lane = 0; lane < LANES; lane++) {
                if (at[0][lane] == VXR_NO_END)
                    continue;
                news[count] = vxr_end_pack((vxr_end){{at[0][lane], at[1][lane], at[2][lane]}});
                count += is_news(self, news[count]);
            }
            for (; far; far &= far - 1) {
                const size_t i = first + (size_t)__builtin_ctzll(far);
                const void *point = (const char *)points->data + i * points->element_size;
                cast_if_news(self, vxr_end_of_point(&self->viewpoint, point));
            }
        }
        for (int i = 0; i < count; i++)
            cast(self, vxr_end_unpack(news[i]));
    }
}

/* Moves a patch's marks into bits. A route may have come to a block and marked nothing in it. */
static bool pack_patch(uint8_t *restrict misses, uint64_t *restrict hits,
                       vxr_block_marks *restrict marks)
{
    uint64_t any = 0;
#pragma GCC unroll 8 /* one memset becomes a string instruction, which is slow to start */
    for (size_t word = 0; word < VXR_COUNT_OF(marks->hits); word++) {
        any |= marks->misses[word] = byte_bits(misses + 64 * word);
        any |= marks->hits[word] = hits[word];
        memset(misses + 64 * word, 0, 64);
    }
    memset(hits, 0, sizeof marks->hits);
    return any != 0;
}

static void pack(vxr_sheet *sheet, vxr_packed_marks *packed)
{
    /* Parts vary, and a growing array stops every thread while its pages move. */
    const size_t room = sheet->count <= packed->mark_capacity ? sheet->count : 2 * sheet->count;
    if (!sheet->state && (vxr_reserve(&packed->keys, &packed->key_capacity, room,
                                      sizeof *packed->keys, "a frame's marks") ||
                          vxr_reserve(&packed->marks, &packed->mark_capacity, room,
                                      sizeof *packed->marks, "a frame's marks")))
        sheet->state = VXR_SHEET_NO_MEMORY;
    packed->count = 0;
    for (size_t i = 0; i < sheet->count; i++) {
        vxr_block_marks lost;
        if (pack_patch(sheet->misses + i * VXR_BLOCK_VOXELS,
                       sheet->hits + i * VXR_BLOCK_VOXELS / 64,
                       sheet->state ? &lost : &packed->marks[packed->count]) &&
            !sheet->state)
            packed->keys[packed->count++] = sheet->keys[i];
    }
    vxr_sheet_restart(sheet);
}

void VXR_SIMD(vxr_cast)(const vxr_readings *readings, size_t first, size_t end, vxr_sheet *sheet,
                        vxr_packed_marks *packed)
{
    caster self = {readings->viewpoint, sheet};
    if (vxr_sheet_expect(sheet, 1)) {
        if (readings->image.depth.data)
            cast_rows(&self, &readings->image, (int)first, (int)end);
        else
            cast_points(&self, &readings->points, first, end);
        walk_waiting(&self);
    }
    pack(sheet, packed);
}
