/* A frame into the map, on the CPU. */
#include "map/frame_pixels.h"

enum {
    RECENT_BITS = 12, /* of the table of ends already seen */
    CHUNK = 16,       /* crossings at a time */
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

/* Most voxels are marked already. Alone it is quicker to store regardless, but between threads each
 * store would take the cache line from the others. */
#define MARK(self, place)                                                                          \
    do {                                                                                           \
        if ((self)->alone || !LOAD(place))                                                         \
            STORE(place, 1);                                                                       \
    } while (0)

static inline __attribute__((always_inline)) void miss_in_box(const caster *self,
                                                              const vxr_run *run, int along)
{
    const vxr_sweep *sweep = &self->sweep;
    uint8_t *misses = self->marks.misses;
    uint32_t *keys = self->marks.keys;
    /* A ray leaves each block but its last by one of every eighth crossing. */
    const int leaving = (sweep->start[along] ^ ~run->backwards[along]) & 7;
    for (int first = 0; first < run->count; first += CHUNK) {
        const uint32_t last = (uint32_t)(run->count - 1 - first);
        uint32_t voxels[CHUNK];
#pragma GCC unroll 1
        for (uint32_t i = 0; i < CHUNK; i++) {
            const uint32_t k = (uint32_t)first + VXR_MIN(i, last);
#define AT(axis)                                                                                   \
    (axis == along ? vxr_run_coordinate(sweep, run, axis, (int32_t)k + 1)                          \
                   : vxr_run_voxel(sweep, run, axis, k))
            const int32_t x = AT(0), y = AT(1), z = AT(2);
#undef AT
            voxels[i] = vxr_box_slot(&self->marks, x, y, z) * VXR_BLOCK_VOXELS +
                        (uint32_t)vxr_cell_of(x, y, z);
        }
        __asm__("" : "+m"(voxels)); /* loads are cheaper than taking a vector apart */
        if (self->alone) {
#pragma GCC unroll 16
            for (int i = 0; i < CHUNK; i++)
                STORE(&misses[voxels[i]], 1);
        } else {
            for (int i = 0; i < CHUNK; i++)
                MARK(self, &misses[voxels[i]]);
        }
        MARK(self, &keys[voxels[leaving] / VXR_BLOCK_VOXELS]);
        MARK(self, &keys[voxels[leaving + 8] / VXR_BLOCK_VOXELS]);
        MARK(self, &keys[voxels[CHUNK - 1] / VXR_BLOCK_VOXELS]);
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
        MARK(self, &self->marks.misses[(size_t)slot * VXR_BLOCK_VOXELS + vxr_cell_of(x, y, z)]);
    }
}

static bool is_news(caster *self, uint64_t end)
{
    uint64_t *recent = &self->recent[vxr_end_hash(end, RECENT_BITS)];
    const bool news = *recent != end;
    *recent = end;
    return news;
}

static void cast(const caster *self, vxr_end end)
{
    const vxr_ray ray = vxr_ray_to(&self->sweep, end);
    if (ray.hits && !vxr_mark_hit(&self->marks, self->sweep.start, end.at, self->alone))
        return;
    const double share = vxr_ray_share(&self->sweep, &ray);
    vxr_run runs[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        runs[axis] = vxr_run_along(&self->sweep, &ray, share, axis);
    if (self->marks.hashed) {
        for (int axis = 0; axis < 3; axis++)
            miss_in_table(self, &runs[axis]);
        return;
    }
    miss_in_box(self, &runs[0], 0);
    miss_in_box(self, &runs[1], 1);
    miss_in_box(self, &runs[2], 2);
}

/* Repeats are sifted out first, with no branch that the data could make hard to predict. */
static void cast_row(caster *self, const row_ends *row)
{
    uint64_t news[STRIP];
    int count = 0;
    for (int word = 0; word < STRIP / 64; word++) {
        for (uint64_t bits = row->fresh[word]; bits; bits &= bits - 1) {
            const int x = word * 64 + __builtin_ctzll(bits);
            news[count] = vxr_end_pack((vxr_end){{row->at[0][x], row->at[1][x], row->at[2][x]}});
            count += is_news(self, news[count]);
        }
    }
    for (int i = 0; i < count; i++)
        cast(self, vxr_end_unpack(news[i]));
}

static void cast_rows(caster *self, const vxr_depth_frame *image, int top, int bottom)
{
    row_ends rows[2];
    for (int left = 0; left < image->depth.width; left += STRIP) {
        row_ends_clear(&rows[0]);
        row_ends_clear(&rows[1]);
        for (int y = top; y < bottom; y++) {
            find_ends(&self->sweep, image, left, y, &rows[~y & 1], &rows[y & 1]);
            cast_row(self, &rows[y & 1]);
        }
    }
}

static void cast_points(caster *self, const vxr_span *points, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const void *point = (const char *)points->data + i * points->element_size;
        const vxr_end found = vxr_end_of_point(&self->sweep, point);
        if (found.at[0] != VXR_NO_END && is_news(self, vxr_end_pack(found)))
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
