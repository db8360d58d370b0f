/* Rays walked side by side, one a lane, in whole numbers; for cast_simd.c. They free exactly the
 * voxels of ray.h's runs.
 *
 * Of two axes a < b, a's next face comes first if gap[a] * reach[b] < gap[b] * reach[a]. A step
 * changes a gap by a whole voxel, so only that difference's whole voxels need be kept. */
#ifndef VXR_GRID_RAY_BUNDLE_H
#define VXR_GRID_RAY_BUNDLE_H

#include "grid/sheet.h"
#include "grid/vectors.h"

enum {
    BUNDLE_REACH = 1024, /* ends lie within this on each axis, where the runs are exact too */
    SUBVOXEL_BITS = 14,
    LAG = 4, /* steps from finding a voxel to marking it, so that the two overlap */
    MOST_BLOCKS = 3 * BUNDLE_REACH / VXR_BLOCK_SIDE + 1, /* on one ray */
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

/* The patches of the blocks that the rays come to: lane i's nth is at n * LANES + i. */
typedef struct route {
    vxr_patch *patches[MOST_BLOCKS * LANES];
} route;

/* A voxel in each lane: its cell in the low half, and its place in the route in the high half. */
typedef union route_voxels {
    ints all;
    uint16_t halves[LANES][2];
} route_voxels;

static inline __attribute__((always_inline)) void miss_lanes(const route *blocks,
                                                             const route_voxels *voxels)
{
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        blocks->patches[voxels->halves[lane][1]]->misses[voxels->halves[lane][0]] = 0xFF;
}

/* The sheet must expect them. */
static inline __attribute__((always_inline)) void find_patches(vxr_sheet *sheet, ints keys,
                                                               vxr_patch **patches)
{
    uint32_t key[LANES], first[LANES];
    const words firsts = (words)keys * VXR_KEY_MIXER >> sheet->shift;
    memcpy(key, &keys, sizeof key);
    memcpy(first, &firsts, sizeof first);
    __asm__("" : "+m"(key), "+m"(first)); /* loads are quicker than taking lanes apart */
    const vxr_sheet_entry *entries = sheet->entries;
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++) {
        const vxr_sheet_entry *entry = &entries[first[lane]];
        patches[lane] = __builtin_expect(entry->key == key[lane], 1)
                            ? entry->patch
                            : vxr_sheet_search(sheet, key[lane], first[lane]);
    }
}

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

/* The walk over whole blocks, from their first faces. */
static inline void plan_route(vxr_sheet *sheet, ray_walk walk, ints count, const ints backwards[3],
                              int32_t first_key, route *blocks)
{
    ints strides[3];
    for (int axis = 0; axis < 3; axis++) {
        walk.reach[axis] *= VXR_BLOCK_SIDE;
        strides[axis] = signed_by(backwards[axis], (ints){0} + (1 << 10 * axis));
    }
    ints keys = (ints){0} + first_key;
    for (int n = 0, last = largest_lane(count); n <= last; n++) {
        const ints here = keys;
        keys += of_axis(take_step(&walk), strides) & (count > n);
        find_patches(sheet, here, &blocks->patches[n * LANES]);
    }
}

/* Marks the voxels that the lanes leave. One that is done stays on its last. */
static inline void free_voxels(const route *blocks, ray_walk walk, ints count,
                               const ints backwards[3], int32_t first_cell)
{
    ints field[3], within[3], across[3], at_face = {0};
    for (int axis = 0; axis < 3; axis++) {
        field[axis] = (ints){0} + (7 << 3 * axis);
        within[axis] = signed_by(backwards[axis], (ints){0} + (1 << 3 * axis));
        across[axis] = (LANES << 16) - 7 * within[axis];
        at_face |= field[axis] & ~backwards[axis];
    }
    ints voxel = (lane_numbers() << 16) + first_cell;
    route_voxels recent[LAG];
    for (int i = 0; i < LAG; i++)
        recent[i].all = voxel;
    for (unsigned left = (unsigned)largest_lane(count); left > 0; left--) {
        miss_lanes(blocks, &recent[left % LAG]);
        recent[left % LAG].all = voxel;
        const ray_step step = take_step(&walk);
        const ints leaves_block = ((voxel ^ at_face) & of_axis(step, field)) == 0;
        count -= 1;
        voxel += pick(leaves_block, of_axis(step, across), of_axis(step, within)) & (count > 0);
    }
    for (int i = 0; i < LAG; i++)
        miss_lanes(blocks, &recent[i]);
}

/* Marks the misses. Returns a bit for each ray that is left for the runs to do. */
static inline uint64_t walk_bundle(const vxr_viewpoint *viewpoint, vxr_sheet *sheet,
                                   const ray_bundle *rays)
{
    const int32_t *start = viewpoint->start;
    ray_walk walk;
    ints backwards[3], gap[3], steps[3], to_face[3], voxels = {0}, blocks = {0};
    for (int axis = 0; axis < 3; axis++) {
        const int32_t origin = viewpoint->sub_origin[axis];
        const ints reach = rays->end[axis] * VXR_SUBVOXELS + (VXR_SUBVOXELS / 2 - origin);
        backwards[axis] = reach >> 31;
        walk.reach[axis] = signed_by(backwards[axis], reach);
        gap[axis] = signed_by(backwards[axis], (VXR_SUBVOXELS & ~backwards[axis]) - origin);
        steps[axis] = signed_by(backwards[axis], rays->stop[axis]);
        to_face[axis] = (start[axis] ^ ~backwards[axis]) & 7;
        voxels += steps[axis];
        blocks += (steps[axis] + 7 - to_face[axis]) >> 3;
    }
    walk.xy = lead_of(gap, walk.reach, 0, 1);
    walk.xz = lead_of(gap, walk.reach, 0, 2);
    walk.yz = lead_of(gap, walk.reach, 1, 2);

    /* A lane that takes no part stays in the sensor's voxel, which any other frees. */
    const ints exact = passes_through(walk, steps);
    blocks &= exact;
    if (lane_bits(exact & (voxels > 0)) &&
        vxr_sheet_expect(sheet, (size_t)largest_lane(blocks) * LANES + 1)) {
        route through;
        plan_route(sheet, walked(walk, to_face), blocks, backwards,
                   VXR_KEY_OF(start[0], start[1], start[2]), &through);
        free_voxels(&through, walk, voxels & exact, backwards,
                    vxr_cell_of(start[0], start[1], start[2]));
    }
    return lane_bits(~exact);
}

#endif
