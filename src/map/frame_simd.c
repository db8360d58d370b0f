/* A frame into the map, on the CPU. */
#include "map/frame.h"

enum {
    STRIP = 1024,     /* columns at a time */
    RECENT_BITS = 12, /* of the table of ends already seen */
    LANES = 16,       /* crossings at a time */
    POINTS_A_TASK = 16384,
};

#define LOAD(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)

typedef struct caster {
    vxr_sweep sweep;
    vxr_marks marks;
    bool alone; /* no other thread marks */
    uint64_t recent[1 << RECENT_BITS];
} caster;

static void miss_in_box(const caster *self, const vxr_run *run)
{
    uint8_t *misses = self->marks.misses;
    uint32_t *keys = self->marks.keys;
    for (int first = 0; first < run->count; first += LANES) {
        uint32_t voxels[LANES];
#pragma GCC unroll 1
        for (uint32_t i = 0; i < LANES; i++) {
            const uint32_t k = VXR_MIN((uint32_t)first + i, (uint32_t)run->count - 1);
            const int32_t x = vxr_run_voxel(&self->sweep, run, 0, k);
            const int32_t y = vxr_run_voxel(&self->sweep, run, 1, k);
            const int32_t z = vxr_run_voxel(&self->sweep, run, 2, k);
            voxels[i] = vxr_box_slot(&self->marks, x, y, z) * VXR_BLOCK_VOXELS +
                        (uint32_t)vxr_cell_of(x, y, z);
        }
        /* Most voxels are marked already. Alone it is quicker to store regardless, but between
         * threads each store would take the cache line from the others. */
        for (int i = 0; i < LANES; i++) {
            if (self->alone || !LOAD(&misses[voxels[i]])) {
                STORE(&misses[voxels[i]], 1);
                STORE(&keys[voxels[i] / VXR_BLOCK_VOXELS], 1);
            }
        }
    }
}

static void miss_in_table(const caster *self, const vxr_run *run)
{
    uint32_t last_key = 0, slot = VXR_NO_SLOT;
    for (uint32_t k = 0; k < (uint32_t)run->count; k++) {
        const int32_t x = vxr_run_voxel(&self->sweep, run, 0, k);
        const int32_t y = vxr_run_voxel(&self->sweep, run, 1, k);
        const int32_t z = vxr_run_voxel(&self->sweep, run, 2, k);
        const uint32_t key = vxr_slot_key(x, y, z);
        if (key != last_key)
            slot = vxr_hashed_slot(&self->marks, last_key = key);
        if (slot == VXR_NO_SLOT)
            return;
        uint8_t *miss = &self->marks.misses[(size_t)slot * VXR_BLOCK_VOXELS + vxr_cell_of(x, y, z)];
        if (self->alone || !LOAD(miss))
            STORE(miss, 1);
    }
}

static void cast(caster *self, vxr_end end)
{
    const uint64_t word = vxr_end_pack(end);
    uint64_t *recent = &self->recent[vxr_end_hash(word, RECENT_BITS)];
    if (*recent == word)
        return;
    *recent = word;

    const vxr_ray ray = vxr_ray_to(&self->sweep, end);
    if (ray.hits && !vxr_mark_hit(&self->marks, self->sweep.start, end.at))
        return;
    const double share = vxr_ray_share(&self->sweep, &ray);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const vxr_run run = vxr_run_along(&self->sweep, &ray, share, axis);
        if (self->marks.hashed)
            miss_in_table(self, &run);
        else
            miss_in_box(self, &run);
    }
}

/* Entry 0 stands for the pixel left of the strip. */
typedef struct row_ends {
    int32_t x[1 + STRIP], y[1 + STRIP], z[1 + STRIP];
} row_ends;

static inline __attribute__((always_inline)) void
find_ends(const vxr_sweep *restrict sweep, const float *restrict ray_x, const float *restrict ray_y,
          bool pinhole, const float *restrict depth, int width, row_ends *restrict ends)
{
    for (int i = 0; i < width; i++) {
        const vxr_end end = vxr_end_of_pixel(sweep, ray_x[i], ray_y[pinhole ? 0 : i], depth[i]);
        ends->x[i + 1] = end.at[0];
        ends->y[i + 1] = end.at[1];
        ends->z[i + 1] = end.at[2];
    }
}

static void ends_of_row(const vxr_sweep *sweep, const vxr_depth_frame *image, int left, int y,
                        int width, row_ends *ends)
{
    float converted[STRIP];
    const float *depth = (const float *)vxr_pixels_row(&image->depth, y) + left;
    if (image->depth.format == VXR_U16) {
        const uint16_t *raw = (const uint16_t *)vxr_pixels_row(&image->depth, y) + left;
        for (int i = 0; i < width; i++)
            converted[i] = vxr_depth_of_u16(raw[i]);
        depth = converted;
    }
    const size_t first = (size_t)y * (size_t)image->depth.width + (size_t)left;
    if (image->pinhole)
        find_ends(sweep, image->ray_x + left, image->ray_y + y, true, depth, width, ends);
    else
        find_ends(sweep, image->ray_x + first, image->ray_y + first, false, depth, width, ends);
}

static inline bool differ(const row_ends *a, int i, const row_ends *b, int j)
{
    return ((a->x[i] ^ b->x[j]) | (a->y[i] ^ b->y[j]) | (a->z[i] ^ b->z[j])) != 0;
}

/* Nine pixels in ten end in the same voxel as the one to their left or above. */
static void cast_row(caster *self, const row_ends *row, const row_ends *above, int width)
{
    uint8_t fresh[STRIP + 64];
    for (int i = 0; i < width; i++)
        fresh[i] = (row->x[i + 1] != VXR_NO_END) & differ(row, i + 1, row, i) &
                   differ(row, i + 1, above, i + 1);
    memset(fresh + width, 0, 64);

    for (int first = 0; first < width; first += 64) {
        uint64_t bits = 0;
        for (int part = 0; part < 64; part += 8) {
            uint64_t bytes;
            memcpy(&bytes, fresh + first + part, sizeof bytes);
            bits |= (bytes * UINT64_C(0x0102040810204080)) >> 56 << part; /* a bit from each byte */
        }
        for (; bits; bits &= bits - 1) {
            const int i = first + __builtin_ctzll(bits) + 1;
            cast(self, (vxr_end){{row->x[i], row->y[i], row->z[i]}});
        }
    }
}

static void cast_rows(caster *self, const vxr_depth_frame *image, int top, int bottom)
{
    row_ends rows[2];
    for (int left = 0; left < image->depth.width; left += STRIP) {
        const int width = VXR_MIN(STRIP, image->depth.width - left);
        memset(rows, 0, sizeof rows);
        for (int i = 0; i <= width; i++)
            rows[0].x[i] = rows[1].x[i] = VXR_NO_END;
        for (int y = top; y < bottom; y++) {
            ends_of_row(&self->sweep, image, left, y, width, &rows[y & 1]);
            cast_row(self, &rows[y & 1], &rows[~y & 1], width);
        }
    }
}

static void cast_points(caster *self, const vxr_span *points, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const void *point = (const char *)points->data + i * points->element_size;
        const vxr_end found = vxr_end_of_point(&self->sweep, point);
        if (found.at[0] != VXR_NO_END)
            cast(self, found);
    }
}

typedef struct marking {
    const vxr_map_frame *frame;
    size_t items; /* rows or points */
    int tasks;
} marking;

static void mark_share(void *data, int task, int worker)
{
    (void)worker;
    const marking *all = data;
    const vxr_map_frame *frame = all->frame;
    caster self = {frame->sweep, frame->marks, all->tasks == 1};
    const size_t first = all->items * (size_t)task / (size_t)all->tasks;
    const size_t end = all->items * (size_t)(task + 1) / (size_t)all->tasks;
    if (frame->image.depth.data)
        cast_rows(&self, &frame->image, (int)first, (int)end);
    else
        cast_points(&self, &frame->points, first, end);
}

static void mark(const vxr_job *job, const vxr_map_frame *frame)
{
    const bool image = frame->image.depth.data;
    const size_t items = image ? (size_t)frame->image.depth.height : frame->points.count;
    const size_t worthwhile = 1 + items / (image ? 16 : POINTS_A_TASK);
    const size_t wanted = job->info->threads == 1 ? 1 : (size_t)job->info->threads * 4;
    marking all = {frame, items, (int)VXR_MIN(wanted, worthwhile)};
    vxr_job_parallel(job, all.tasks, mark_share, &all);
}

static void count(const vxr_job *job, const vxr_map_frame *frame, uint32_t *fresh)
{
    (void)job;
    const vxr_marks *marks = &frame->marks;
    for (uint32_t slot = 0; slot < marks->slots; slot++)
        if (marks->keys[slot])
            *fresh +=
                vxr_block_find(&frame->blocks, vxr_slot_place(marks, slot, marks->keys[slot])) ==
                VXR_NO_BLOCK;
}

static void update_block(int16_t *restrict voxels, uint32_t *restrict hits,
                         uint8_t *restrict misses, vxr_map_rule rule)
{
    enum {
        MISS = 1,
        HIT = 2
    };
    for (int word = 0; word < VXR_HIT_WORDS; word++)
        for (; hits[word]; hits[word] &= hits[word] - 1)
            misses[word * 32 + __builtin_ctz(hits[word])] = HIT;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        voxels[cell] = vxr_updated(voxels[cell], misses[cell] == HIT, misses[cell] == MISS, rule);
    memset(misses, 0, VXR_BLOCK_VOXELS);
}

static void apply(const vxr_job *job, const vxr_map_frame *frame)
{
    (void)job;
    const vxr_marks *marks = &frame->marks;
    const vxr_blocks *blocks = &frame->blocks;
    for (uint32_t slot = 0; slot < marks->slots; slot++) {
        if (!marks->keys[slot])
            continue;
        const vxr_place place = vxr_slot_place(marks, slot, marks->keys[slot]);
        uint32_t number = vxr_block_find(blocks, place);
        if (number == VXR_NO_BLOCK) {
            number = vxr_block_add(blocks, place);
            int16_t *voxels = vxr_block_voxels(blocks, number);
            for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
                voxels[cell] = VXR_UNKNOWN;
        }
        blocks->places[number].revision = frame->revision;
        update_block(vxr_block_voxels(blocks, number), marks->hits + (size_t)slot * VXR_HIT_WORDS,
                     marks->misses + (size_t)slot * VXR_BLOCK_VOXELS, frame->rule);
        marks->keys[slot] = 0;
    }
}

const vxr_frame_kernels VXR_SIMD(vxr_frame_kernels_cpu) = {mark, count, apply};
