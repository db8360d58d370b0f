/* Rays walked side by side, one a lane, in whole numbers; for frame_simd.c. They free exactly the
 * voxels of ray.h's runs.
 *
 * Of two axes a < b, a's next face comes first if gap[a] * reach[b] < gap[b] * reach[a]. A step
 * changes a gap by a whole voxel, so only that difference's whole voxels need be kept. */
#ifndef VXR_MAP_RAY_BUNDLE_H
#define VXR_MAP_RAY_BUNDLE_H

#include "map/frame.h"
#include "map/lanes.h"

enum {
    BUNDLE_REACH = 1024, /* ends lie within this on each axis, where the runs are exact too */
    SUBVOXEL_BITS = 14,
    LAG = 4, /* steps from finding a voxel to marking it, so that the two overlap */
};
_Static_assert(1 << SUBVOXEL_BITS == VXR_SUBVOXELS, "a shift stands for a division");

typedef struct ray_bundle {
    ints end[3], stop[3]; /* each ray frees at least one voxel */
    int count;
} ray_bundle;

typedef struct ray_walk {
    ints reach[3];
    ints xy, xz, yz; /* below 0 if the first axis has the next face */
} ray_walk;

typedef struct ray_step {
    ints on_x, on_y;
} ray_step;

/* Most voxels are marked already. It is quicker to store blindly, unless many threads would keep
 * taking the cache line from each other. */
#define MARK(blindly, place)                                                                       \
    do {                                                                                           \
        if ((blindly) || !__atomic_load_n(place, __ATOMIC_RELAXED))                                \
            __atomic_store_n(place, 1, __ATOMIC_RELAXED);                                          \
    } while (0)

/* Marks each lane's index. All are read first, since a load may have to wait until the addresses of
 * earlier stores are known. */
#define MARK_LANES(blindly, marks, indices)                                                        \
    do {                                                                                           \
        uint64_t pairs[LANES / 2];                                                                 \
        _Pragma("GCC unroll 8") for (int pair = 0; pair < LANES / 2; pair++)                       \
            memcpy(&pairs[pair], (const char *)&(indices) + 8 * pair, 8);                          \
        _Pragma("GCC unroll 8") for (int pair = 0; pair < LANES / 2; pair++)                       \
        {                                                                                          \
            MARK(blindly, &(marks)[(uint32_t)pairs[pair]]);                                        \
            MARK(blindly, &(marks)[pairs[pair] >> 32]);                                            \
        }                                                                                          \
    } while (0)

static inline ints signed_by(ints backwards, ints value)
{
    return (value ^ backwards) - backwards;
}

static inline ints lead_of(const ints gap[3], const ints reach[3], int a, int b)
{
    const int32_t part = VXR_SUBVOXELS - 1;
    return gap[a] * (reach[b] >> SUBVOXEL_BITS) - gap[b] * (reach[a] >> SUBVOXEL_BITS) +
           ((gap[a] * (reach[b] & part) - gap[b] * (reach[a] & part)) >> SUBVOXEL_BITS);
}

/* The walk after so many steps on each axis. The products may wrap; their differences do not. */
static inline ray_walk walked(ray_walk walk, const ints steps[3])
{
#define GAIN(a, b)                                                                                 \
    (ints)((words)steps[a] * (words)walk.reach[b] - (words)steps[b] * (words)walk.reach[a])
    walk.xy += GAIN(0, 1);
    walk.xz += GAIN(0, 2);
    walk.yz += GAIN(1, 2);
#undef GAIN
    return walk;
}

static inline ray_step take_step(ray_walk *walk)
{
    const ints on_x = (walk->xy & walk->xz) >> 31, on_y = (~walk->xy & walk->yz) >> 31;
    const ints not_z = on_x | on_y;
    walk->xy += (on_x & walk->reach[1]) - (on_y & walk->reach[0]);
    walk->xz += (on_x & walk->reach[2]) - (~not_z & walk->reach[0]);
    walk->yz += (on_y & walk->reach[2]) - (~not_z & walk->reach[1]);
    return (ray_step){on_x, on_y};
}

static inline ints of_axis(ray_step step, const ints values[3])
{
    return pick(step.on_x, values[0], pick(step.on_y, values[1], values[2]));
}

/* Whether the walk comes to these counts of steps: each axis's last face lies before the others'
 * next ones. A cut that is rounded at an edge may miss by a voxel. */
static inline ints passes_through(ray_walk start, const ints steps[3])
{
    const ray_walk at = walked(start, steps);
    const ints *reach = at.reach;
    return ((steps[0] == 0) | ((at.xy < reach[1]) & (at.xz < reach[2]))) &
           ((steps[1] == 0) | ((at.xy >= -reach[0]) & (at.yz < reach[2]))) &
           ((steps[2] == 0) | ((at.xz >= -reach[0]) & (at.yz >= -reach[1])));
}

/* Marks the voxels that the lanes leave. One that is done stays on its last, which is returned. */
static inline __attribute__((always_inline)) ints free_voxels(const vxr_marks *marks, bool blindly,
                                                              ray_walk walk, ints count,
                                                              const ints backwards[3],
                                                              const ints strides[3], int32_t first)
{
    ints field[3], within[3], across[3], at_face = {0};
    for (int axis = 0; axis < 3; axis++) {
        field[axis] = (ints){0} + (7 << 3 * axis);
        within[axis] = signed_by(backwards[axis], (ints){0} + (1 << 3 * axis));
        across[axis] = strides[axis] * VXR_BLOCK_VOXELS - 7 * within[axis];
        at_face |= field[axis] & ~backwards[axis];
    }
    uint8_t *misses = marks->misses;
    ints voxel = (ints){0} + first;
    ints recent[LAG];
    for (int i = 0; i < LAG; i++)
        recent[i] = voxel;
    for (unsigned left = (unsigned)largest_lane(count); left > 0; left--) {
        MARK_LANES(blindly, misses, recent[left % LAG]);
        recent[left % LAG] = voxel;
        const ray_step step = take_step(&walk);
        const ints leaves_block = ((voxel ^ at_face) & of_axis(step, field)) == 0;
        count -= 1;
        voxel += pick(leaves_block, of_axis(step, across), of_axis(step, within)) & (count > 0);
    }
    for (int i = 0; i < LAG; i++)
        MARK_LANES(blindly, misses, recent[i]);
    return voxel;
}

/* The same walk over whole blocks, from their first faces. */
static inline __attribute__((always_inline)) void note_blocks(const vxr_marks *marks, bool blindly,
                                                              ray_walk walk, ints count,
                                                              const ints strides[3], int32_t first)
{
    for (int axis = 0; axis < 3; axis++)
        walk.reach[axis] *= VXR_BLOCK_SIDE;
    uint32_t *keys = marks->keys;
    ints slot = (ints){0} + first;
    for (int left = largest_lane(count); left > 0; left--) {
        MARK_LANES(blindly, keys, slot);
        count -= 1;
        slot += of_axis(take_step(&walk), strides) & (count > 0);
    }
}

/* Marks the misses in a box. Returns a bit for each ray that is left for the runs to do. */
static inline __attribute__((always_inline)) uint64_t
walk_bundle(const vxr_sweep *sweep, const vxr_marks *marks, bool blindly, const ray_bundle *rays)
{
    const int32_t *start = sweep->start;
    const int32_t slots_apart[3] = {1, marks->sides[0], marks->sides[0] * marks->sides[1]};
    ray_walk walk;
    ints backwards[3], gap[3], steps[3], to_face[3], strides[3], voxels = {0}, blocks = {0};
    for (int axis = 0; axis < 3; axis++) {
        const int32_t origin = sweep->sub_origin[axis];
        const ints reach = rays->end[axis] * VXR_SUBVOXELS + (VXR_SUBVOXELS / 2 - origin);
        backwards[axis] = reach >> 31;
        walk.reach[axis] = signed_by(backwards[axis], reach);
        gap[axis] = signed_by(backwards[axis], (VXR_SUBVOXELS & ~backwards[axis]) - origin);
        steps[axis] = signed_by(backwards[axis], rays->stop[axis]);
        to_face[axis] = (start[axis] ^ ~backwards[axis]) & 7;
        strides[axis] = signed_by(backwards[axis], (ints){0} + slots_apart[axis]);
        voxels += steps[axis];
        blocks += (steps[axis] + 7 - to_face[axis]) >> 3;
    }
    walk.xy = lead_of(gap, walk.reach, 0, 1);
    walk.xz = lead_of(gap, walk.reach, 0, 2);
    walk.yz = lead_of(gap, walk.reach, 1, 2);

    /* A lane that takes no part stays in the sensor's voxel, which any other frees. */
    const ints exact = passes_through(walk, steps);
    if (!lane_bits(exact & (voxels > 0)))
        return lane_bits(~exact);
    const int32_t slot = (int32_t)vxr_box_slot(marks, start[0], start[1], start[2]);
    const int32_t voxel = slot * VXR_BLOCK_VOXELS + vxr_cell_of(start[0], start[1], start[2]);
    const ints last = free_voxels(marks, blindly, walk, voxels & exact, backwards, strides, voxel);
    note_blocks(marks, blindly, walked(walk, to_face), blocks & exact, strides, slot);
    const words last_slot = (words)last / VXR_BLOCK_VOXELS;
    MARK_LANES(blindly, marks->keys, last_slot);
    return lane_bits(~exact);
}

#endif
