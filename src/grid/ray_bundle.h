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
    ROUTE_PADDING = 6,
};
_Static_assert(1 << SUBVOXEL_BITS == VXR_SUBVOXELS, "a shift stands for a division");

typedef struct ray_bundle {
    int32_t end[3][LANES], stop[3][LANES];
} ray_bundle;

static inline vxr_end end_in_lane(const ray_bundle *rays, int lane)
{
    return (vxr_end){{rays->end[0][lane], rays->end[1][lane], rays->end[2][lane]}};
}

typedef struct ray_walk {
    ints reach[3];
    ints xy, xz, yz; /* below 0 if the first axis has the next face */
} ray_walk;

typedef struct ray_step {
    choice on_x, on_y;
} ray_step;

/* The patches of the blocks that the rays come to, in order. Each lane's are in its own column. */
typedef struct route {
    ints patches[MOST_BLOCKS + ROUTE_PADDING];
} route;

/* All the lanes are read first, since a load may have to wait for earlier stores' addresses. */
static inline __attribute__((always_inline)) void miss_lanes(uint8_t *misses, ints *voxels)
{
    __asm__("" : "+m"(*voxels)); /* loads are quicker than taking a register apart */
    uint64_t pairs[LANES / 2];
#pragma GCC unroll 8
    for (int pair = 0; pair < LANES / 2; pair++)
        memcpy(&pairs[pair], (const char *)voxels + 8 * pair, 8);
#pragma GCC unroll 8
    for (int pair = 0; pair < LANES / 2; pair++)
        misses[(uint32_t)pairs[pair]] = misses[pairs[pair] >> 32] = 0xFF;
}

/* Turns keys into patches, in place. The sheet must expect them. */
static inline void find_patches(vxr_sheet *sheet, ints *vectors, int count)
{
    const vxr_sheet_entry *entries = sheet->entries;
    const int shift = sheet->shift;
    for (uint32_t *keys = (uint32_t *)vectors; count > 0; count--, keys += LANES) {
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++) {
            const vxr_sheet_entry *first = &entries[keys[lane] * VXR_KEY_MIXER >> shift];
            keys[lane] = __builtin_expect(first->key == keys[lane], 1)
                             ? first->patch
                             : vxr_sheet_search(sheet, keys[lane]);
        }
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
    const ints zero = {0}, *reach = walk->reach;
    const choice on_x = less_than(walk->xy & walk->xz, zero);
    const choice on_y = less_than(~walk->xy & walk->yz, zero), on_z = neither(on_x, on_y);
    walk->xy = add_in(on_y, add_in(on_x, walk->xy, reach[1]), -reach[0]);
    walk->xz = add_in(on_z, add_in(on_x, walk->xz, reach[2]), -reach[0]);
    walk->yz = add_in(on_z, add_in(on_y, walk->yz, reach[2]), -reach[1]);
    return (ray_step){on_x, on_y};
}

static inline ints of_axis(ray_step step, const ints values[3])
{
    return choose(step.on_x, values[0], choose(step.on_y, values[1], values[2]));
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
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        walk.reach[axis] *= VXR_BLOCK_SIDE;
        strides[axis] = signed_by(backwards[axis], (ints){0} + (1 << 10 * axis));
    }
    ints keys = (ints){0} + first_key;
    const int length = largest_lane(count) + 1;
    blocks->patches[0] = (ints){0} + (int32_t)vxr_sheet_patch(sheet, (uint32_t)first_key);
    for (int n = 1; n < length; n++)
        blocks->patches[n] = keys += of_axis(take_step(&walk), strides) & (count >= n);
    find_patches(sheet, blocks->patches + 1, length - 1);
    memset(&blocks->patches[length], 0, ROUTE_PADDING * sizeof(ints));
}

/* Marks the voxels that the lanes leave. One that is done stays on its last.
 *
 * In eight steps a ray passes at most one block face on each axis. So the next three patches are
 * enough for a lap of eight, and after n laps a ray has passed from n - 2 to n + 2 faces. */
static inline void free_voxels(uint8_t *misses, const route *blocks, ray_walk walk, ints count,
                               const ints backwards[3], int32_t first_cell)
{
    ints field[3], flip = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        field[axis] = (ints){0} + (7 << 3 * axis);
        flip |= field[axis] & backwards[axis];
    }
    ints cell = flip ^ first_cell; /* mirrored, so that it only rises */
    ints patch = blocks->patches[0], faces = {0}, voxel = patch | first_cell;
    ints recent[LAG];
    for (int i = 0; i < LAG; i++)
        recent[i] = voxel;
    misses[voxel[0]] = 0xFF;
    const ints zero = {0};
    for (int lap = 0, left = largest_lane(count) - 1; left > 0; lap++, count -= VXR_BLOCK_SIDE) {
        ints next[3] = {{0}};
        for (int passed = VXR_MAX(lap - 2, 0); passed <= lap + 2; passed++) {
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++)
                next[i] =
                    choose(equal(faces, zero + passed), blocks->patches[passed + 1 + i], next[i]);
        }
#pragma GCC unroll 8
        for (int i = 0; i < VXR_BLOCK_SIDE; i++) {
            if (left-- == 0)
                break;
            const ints moving = of_axis(take_step(&walk), field);
            cell = (cell & ~moving) | ((cell + (moving & 0111)) & moving);
            const choice leaves = equal(cell & moving, zero);
            faces = add_in(leaves, faces, zero + 1);
            patch = choose(leaves, next[0], patch);
            next[0] = choose(leaves, next[1], next[0]);
            next[1] = choose(leaves, next[2], next[1]);
            voxel = choose(less_than(zero + i + 1, count), patch | (cell ^ flip), voxel);
            if (lap > 0 || i >= LAG)
                miss_lanes(misses, &recent[i % LAG]);
            recent[i % LAG] = voxel;
        }
    }
    for (int i = 0; i < LAG; i++)
        miss_lanes(misses, &recent[i]);
}

/* Marks the misses. Returns a bit for each ray that is left for the runs to do. */
static inline uint64_t walk_bundle(const vxr_viewpoint *viewpoint, vxr_sheet *sheet,
                                   const ray_bundle *rays)
{
    const int32_t *start = viewpoint->start;
    ray_walk walk;
    ints backwards[3], gap[3], steps[3], to_face[3], voxels = {0}, blocks = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const int32_t origin = viewpoint->sub_origin[axis];
        ints end, stop;
        memcpy(&end, rays->end[axis], sizeof end);
        memcpy(&stop, rays->stop[axis], sizeof stop);
        const ints reach = end * VXR_SUBVOXELS + (VXR_SUBVOXELS / 2 - origin);
        backwards[axis] = reach >> 31;
        walk.reach[axis] = signed_by(backwards[axis], reach);
        gap[axis] = signed_by(backwards[axis], (VXR_SUBVOXELS & ~backwards[axis]) - origin);
        steps[axis] = signed_by(backwards[axis], stop);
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
        free_voxels(sheet->misses, &through, walk, voxels & exact, backwards,
                    vxr_cell_of(start[0], start[1], start[2]));
    }
    return lane_bits(~exact);
}

#endif
