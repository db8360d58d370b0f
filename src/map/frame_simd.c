/* A frame into the map, on the CPU. */
#include "map/frame_pixels.h"
#include "map/ray_bundle.h"

enum {
    RECENT_BITS = 12, /* of the table of ends already seen */
    POINTS_A_TASK = 16384,
};

typedef struct caster {
    vxr_sweep sweep;
    vxr_marks marks;
    bool alone;   /* no other thread marks */
    bool blindly; /* see MARK */
    ray_bundle waiting;
    uint64_t recent[1 << RECENT_BITS];
} caster;

static void miss_along(const caster *self, const vxr_run *run)
{
    const vxr_marks *marks = &self->marks;
    uint32_t last_key = 0, slot = VXR_NO_SLOT;
    for (uint32_t k = 0; k < (uint32_t)run->count; k++) {
        const int32_t x = vxr_run_voxel(&self->sweep, run, 0, k);
        const int32_t y = vxr_run_voxel(&self->sweep, run, 1, k);
        const int32_t z = vxr_run_voxel(&self->sweep, run, 2, k);
        const uint32_t key = vxr_slot_key(x, y, z);
        if (key != last_key) {
            last_key = key;
            slot = marks->hashed ? vxr_hashed_slot(marks, key) : vxr_box_slot(marks, x, y, z);
            if (slot == VXR_NO_SLOT)
                return;
            if (!marks->hashed)
                MARK(false, &marks->keys[slot]);
        }
        MARK(self->blindly, &marks->misses[(size_t)slot * VXR_BLOCK_VOXELS + vxr_cell_of(x, y, z)]);
    }
}

/* For the rays that a bundle cannot take. */
static void miss_by_runs(const caster *self, vxr_end end)
{
    const vxr_ray ray = vxr_ray_to(&self->sweep, end);
    const double share = vxr_ray_share(&self->sweep, &ray);
    for (int axis = 0; axis < 3; axis++) {
        const vxr_run run = vxr_run_along(&self->sweep, &ray, share, axis);
        miss_along(self, &run);
    }
}

static void walk_waiting(caster *self)
{
    ray_bundle *rays = &self->waiting;
    for (int lane = rays->count; lane < LANES; lane++)
        for (int axis = 0; axis < 3; axis++)
            rays->stop[axis][lane] = 0;
    uint64_t left = self->blindly ? walk_bundle(&self->sweep, &self->marks, true, rays)
                                  : walk_bundle(&self->sweep, &self->marks, false, rays);
    for (; left; left &= left - 1) {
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

static inline __attribute__((always_inline)) void cast(caster *self, vxr_end end)
{
    const vxr_sweep *sweep = &self->sweep;
    const vxr_ray ray = vxr_ray_to(sweep, end);
    if (ray.hits && !vxr_mark_hit(&self->marks, sweep->start, end.at, self->alone))
        return;
    if (self->marks.hashed || (abs(end.at[0]) | abs(end.at[1]) | abs(end.at[2])) >= BUNDLE_REACH) {
        miss_by_runs(self, end);
        return;
    }
    const double share = vxr_ray_share(sweep, &ray);
    ray_bundle *rays = &self->waiting;
    bool frees = false;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t stop = share == 1
                                 ? end.at[axis]
                                 : vxr_ray_stop(sweep->sub_origin[axis], ray.reach[axis], share);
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
            cast_if_news(self, end_of_pixel(&self->sweep, input, x));
    for (int i = 0; i < count; i++)
        cast(self, near_end(news[i]));
}

static void cast_rows(caster *self, const vxr_depth_frame *image, int top, int bottom)
{
    const float near = near_depth(&self->sweep, image);
    row_ends rows[2];
    for (int left = 0; left < image->depth.width; left += STRIP) {
        row_ends_clear(&rows[0]);
        row_ends_clear(&rows[1]);
        for (int y = top; y < bottom; y++) {
            const row_input input = input_of_row(&self->sweep, image, left, y, near);
            find_ends(&self->sweep, &input, &rows[~y & 1], &rows[y & 1]);
            cast_row(self, &input, &rows[y & 1]);
        }
    }
}

static void cast_points(caster *self, const vxr_span *points, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const void *point = (const char *)points->data + i * points->element_size;
        cast_if_news(self, vxr_end_of_point(&self->sweep, point));
    }
}

typedef struct marking {
    const vxr_map_frame *frame;
    size_t items; /* rows or points */
    int tasks, threads;
} marking;

static void mark_share(void *data, int task, int worker)
{
    (void)worker;
    const marking *all = data;
    const vxr_map_frame *frame = all->frame;
    caster self = {frame->sweep, frame->marks, all->tasks == 1, all->threads <= 2};
    const size_t first = all->items * (size_t)task / (size_t)all->tasks;
    const size_t end = all->items * (size_t)(task + 1) / (size_t)all->tasks;
    if (frame->image.depth.data)
        cast_rows(&self, &frame->image, (int)first, (int)end);
    else
        cast_points(&self, &frame->points, first, end);
    if (self.waiting.count)
        walk_waiting(&self);
}

static void mark(const vxr_job *job, const vxr_map_frame *frame)
{
    const bool image = frame->image.depth.data;
    const size_t items = image ? (size_t)frame->image.depth.height : frame->points.count;
    const size_t worthwhile = 1 + items / (image ? 16 : POINTS_A_TASK);
    const size_t wanted = job->info->threads == 1 ? 1 : (size_t)job->info->threads * 4;
    const int tasks = (int)VXR_MIN(wanted, worthwhile);
    marking all = {frame, items, tasks, VXR_MIN(tasks, job->info->threads)};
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
#pragma GCC unroll 8 /* one memset becomes a string instruction, which is slow to start */
    for (int line = 0; line < VXR_BLOCK_VOXELS; line += 64)
        memset(misses + line, 0, 64);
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
