/* What frames are aligned with: a plane for each node of several grids, fitted to all the samples
 * that have fallen within one cell of it. A sample looks at its nearest node alone, and still gets
 * a smooth surface, since the nodes' neighbourhoods overlap.
 *
 * Nodes live in a table of fixed size, each in the one slot that its place gives it. A new node
 * takes the slot of one that the present frame does not touch, so old places fade out. Sums are
 * integers, and a contested slot goes to the highest tag: no result depends on who came first.
 *
 * A frame is learnt in four passes: claim, settle, add, fit. */
#ifndef VXR_TRACK_MODEL_H
#define VXR_TRACK_MODEL_H

#include "track/samples.h"

VXR_BEGIN_C

enum {
    VXR_RISES = 4, /* a sample serves its own level, and the next ones above it */
    VXR_LEVELS = VXR_FINE_LEVELS + VXR_RISES,
    VXR_FULL_AGE = 10,
    VXR_MOMENTS = 16,
    VXR_STEPS_A_CELL = 64,
    VXR_SAMPLE_WEIGHT = 16,    /* which it shares among its eight nodes */
    VXR_MOST_WEIGHT = 1 << 15, /* above it the sums are halved, which also keeps them in range */
};

/* Sums of weight times: 1, x, y, z; xx, xy, xz, yy, yz, zz; and for samples with a gray level g:
 * 1, g, gx, gy, gz, gg. Places are in steps from the node, and g is from -64 to 63. */
typedef struct vxr_moments {
    int32_t of[VXR_MOMENTS];
} vxr_moments;

/* In cells from its node. */
typedef struct vxr_plane {
    uint32_t tag;   /* of the node that has the slot; 0 for none */
    float variance; /* of its samples across it; below 0 if they make no plane */
    float normal[3], offset;
    int8_t slope[3];     /* gray levels a cell */
    uint8_t gray_spread; /* of the samples around that; 0 if it has no gray level */
    int16_t gray;        /* at the node, in sixteenths */
    uint8_t age;         /* the frames that it has had, up to VXR_FULL_AGE */
} vxr_plane;

typedef struct vxr_model {
    vxr_plane *planes;
    vxr_moments *moments;
    uint64_t *claims; /* high 32 bits: the last frame to ask for the slot. Low: the winner's tag */
    uint32_t mask;    /* the number of slots, less 1 */
} vxr_model;

/* Where a frame's samples lie. Floats are measured from the anchor, a node of the coarsest grid, so
 * they stay small however far the sensor goes. */
typedef struct vxr_placement {
    float pose[3][4];
    uint32_t anchor[3]; /* in finest cells */
} vxr_placement;

typedef struct vxr_address {
    uint32_t slot, tag;
} vxr_address;

#define VXR_OWNER_CLAIM UINT32_MAX

VXR_INLINE float vxr_cell_size(int level)
{
    return VXR_FINEST_CELL * (float)(1 << level);
}

VXR_INLINE float vxr_cells_a_metre(int level)
{
    return vxr_float_of(vxr_bits_of(1 / VXR_FINEST_CELL) - ((uint32_t)level << 23));
}

/* Nodes of one group of 4 x 4 x 4 lie together in the table. */
VXR_INLINE vxr_address vxr_address_of(const vxr_model *model, const uint32_t anchor[3], int level,
                                      const int node[3])
{
    uint32_t at[3];
    for (int i = 0; i < 3; i++)
        at[i] = ((anchor[i] >> level) + (uint32_t)node[i]) << level >> level;
    const uint64_t group =
        ((at[0] >> 2) * 0x9E3779B97F4A7C15u ^ (at[1] >> 2) * 0xC2B2AE3D27D4EB4Fu) +
        (at[2] >> 2) * 0x165667B19E3779F9u + (uint64_t)level;
    const uint64_t mixed = (group ^ group >> 29) * 0xBF58476D1CE4E5B9u;
    const uint32_t within = (at[0] & 3) | (at[1] & 3) << 2 | (at[2] & 3) << 4;
    const vxr_address address = {((uint32_t)(mixed >> 40) + within) & model->mask,
                                 (uint32_t)(mixed >> 9) >> 1 | 1};
    return address;
}

/* Learning */

typedef struct vxr_lesson {
    vxr_model model;
    vxr_placement placement;
    const vxr_sample *samples;
    int count;
    float gray_offset; /* added to the samples' */
    uint32_t frame;    /* from 1 */
    uint32_t *touched; /* their number, which starts as 0, and then the slots that are claimed */
} vxr_lesson;

/* A coarser level's cells catch four times as many samples, so it needs fewer. */
VXR_INLINE int vxr_thinning(int rise)
{
    return rise == 0 ? 1 : 1 << (2 * rise - 1);
}

/* An item is one sample at one level. */
VXR_INLINE int vxr_lesson_items(int samples)
{
    int items = 0;
    for (int rise = 0; rise < VXR_RISES; rise++)
        items += samples / vxr_thinning(rise);
    return items;
}

/* An item, in the cell that it falls into. */
typedef struct vxr_fall {
    int level, node[3]; /* the cell's lowest corner */
    int steps[3];       /* from there */
    int has_gray, gray;
} vxr_fall;

VXR_INLINE bool vxr_fall_of(const vxr_lesson *lesson, int item, vxr_fall *fall)
{
    int rise = 0;
    for (; item >= lesson->count / vxr_thinning(rise); rise++)
        item -= lesson->count / vxr_thinning(rise);
    const vxr_sample *sample =
        &lesson->samples[vxr_one_of((size_t)item, (size_t)vxr_thinning(rise))];
    if (sample->level == VXR_NO_SAMPLE)
        return false;
    float place[3];
    vxr_carry(lesson->placement.pose, sample->point, place);
    fall->level = sample->level + rise;
    for (int i = 0; i < 3; i++) {
        const float cells = place[i] * vxr_cells_a_metre(fall->level), corner = floorf(cells);
        fall->node[i] = (int)corner;
        fall->steps[i] = (int)((cells - corner) * VXR_STEPS_A_CELL + 0.5f);
    }
    const int gray = (int)(0.5f * (sample->gray + lesson->gray_offset));
    fall->has_gray = sample->gray != VXR_NO_GRAY;
    fall->gray = fall->has_gray ? VXR_CLAMP(gray, 0, 127) - 64 : 0;
    return true;
}

/* The weight that a corner of the cell gets, which may be 0. */
VXR_INLINE int vxr_share_of(const vxr_lesson *lesson, const vxr_fall *fall, int corner,
                            vxr_address *address)
{
    int node[3], nearness = 1;
    for (int i = 0; i < 3; i++) {
        const int is_high = corner >> i & 1;
        node[i] = fall->node[i] + is_high;
        nearness *= is_high ? fall->steps[i] : VXR_STEPS_A_CELL - fall->steps[i];
    }
    const int unit = VXR_STEPS_A_CELL * VXR_STEPS_A_CELL * VXR_STEPS_A_CELL / VXR_SAMPLE_WEIGHT;
    const int weight = (nearness + unit / 2) / unit;
    if (weight)
        *address = vxr_address_of(&lesson->model, lesson->placement.anchor, fall->level, node);
    return weight;
}

/* On the CPU one thread learns, so it needs no atomics. */
VXR_INLINE void vxr_claim_slot(const vxr_lesson *lesson, vxr_address address)
{
    const bool is_owner = lesson->model.planes[address.slot].tag == address.tag;
    const uint64_t claim =
        (uint64_t)lesson->frame << 32 | (is_owner ? VXR_OWNER_CLAIM : address.tag);
    uint64_t *claims = &lesson->model.claims[address.slot];
    if (*claims >= claim)
        return;
#ifdef __CUDA_ARCH__
    if (atomicMax((unsigned long long *)claims, claim) >> 32 != lesson->frame)
        lesson->touched[atomicAdd(lesson->touched, 1) + 1] = address.slot;
#else
    if (*claims >> 32 != lesson->frame)
        lesson->touched[++*lesson->touched] = address.slot;
    *claims = claim;
#endif
}

VXR_INLINE void vxr_settle_slot(const vxr_model *model, uint32_t slot)
{
    const uint32_t winner = (uint32_t)model->claims[slot];
    if (winner == VXR_OWNER_CLAIM)
        return;
    model->planes[slot].tag = winner;
    model->planes[slot].age = 0;
    memset(&model->moments[slot], 0, sizeof(vxr_moments));
}

/* Each moment is the product of two of: 1, x, y, z, has_gray, gray. */
VXR_INLINE int vxr_factor(int side, int moment, const int steps[3], const vxr_fall *fall)
{
    /* A hexadecimal digit for each moment, the first at the right. */
    const uint64_t digits = side ? 0x5321003323213210 : 0x5555543221110000;
    const int which = (int)(digits >> 4 * moment & 15);
    return which == 0   ? 1
           : which == 1 ? steps[0]
           : which == 2 ? steps[1]
           : which == 3 ? steps[2]
           : which == 4 ? fall->has_gray
                        : fall->gray;
}

/* Symmetric matrices are xx, xy, xz, yy, yz, zz. */

VXR_INLINE void vxr_adjugate(const float m[6], float result[6])
{
    result[0] = m[3] * m[5] - m[4] * m[4];
    result[1] = m[2] * m[4] - m[1] * m[5];
    result[2] = m[1] * m[4] - m[2] * m[3];
    result[3] = m[0] * m[5] - m[2] * m[2];
    result[4] = m[1] * m[2] - m[0] * m[4];
    result[5] = m[0] * m[3] - m[1] * m[1];
}

VXR_INLINE void vxr_times(const float m[6], const float v[3], float result[3])
{
    result[0] = m[0] * v[0] + m[1] * v[1] + m[2] * v[2];
    result[1] = m[1] * v[0] + m[3] * v[1] + m[4] * v[2];
    result[2] = m[2] * v[0] + m[4] * v[1] + m[5] * v[2];
}

/* The direction in which the samples spread least is the one that the adjugate stretches most. */
VXR_INLINE bool vxr_fit_normal(const float spread[6], vxr_plane *plane)
{
    float a[6], v[3], w[3];
    vxr_adjugate(spread, a);
    const float area = a[0] + a[3] + a[5], width = area / (spread[0] + spread[3] + spread[5]);
    if (!(width > 0.01f)) /* a point, or one ring of a lidar */
        return false;
    for (int i = 0; i < 6; i++)
        a[i] *= 1 / area;
    const bool is_x = a[0] >= a[3] && a[0] >= a[5], is_y = !is_x && a[3] >= a[5];
    v[0] = is_x, v[1] = is_y, v[2] = !is_x && !is_y;
    for (int i = 0; i < 2; i++) {
        vxr_times(a, v, w);
        vxr_times(a, w, v);
    }
    const float scale = 1 / sqrtf(vxr_dot(v, v));
    for (int i = 0; i < 3; i++)
        plane->normal[i] = v[i] * scale;
    vxr_times(spread, plane->normal, w);
    const float variance = vxr_dot(w, plane->normal);
    plane->variance = VXR_MAX(variance, 0.0f);
    return variance < 0.4f * width; /* or it is a corner, or foliage */
}

/* The gray level as a ramp along the plane. */
VXR_INLINE void vxr_fit_gray(const float mean[VXR_MOMENTS], const float spread[6], vxr_plane *plane)
{
    const float *n = plane->normal, gray = mean[11];
    const float stiff[6] = {spread[0] + n[0] * n[0], spread[1] + n[0] * n[1],
                            spread[2] + n[0] * n[2], spread[3] + n[1] * n[1],
                            spread[4] + n[1] * n[2], spread[5] + n[2] * n[2]};
    float a[6], with_place[3], slope[3];
    vxr_adjugate(stiff, a);
    for (int i = 0; i < 3; i++)
        with_place[i] = (mean[12 + i] - gray * mean[1 + i]) / VXR_STEPS_A_CELL;
    vxr_times(a, with_place, slope);
    const float scale = 1 / vxr_dot(stiff, a);
    for (int i = 0; i < 3; i++) {
        plane->slope[i] = (int8_t)floorf(VXR_CLAMP(2 * slope[i] * scale, -127.0f, 127.0f) + 0.5f);
        slope[i] = plane->slope[i];
    }
    const float left = 4 * (mean[15] - gray * gray) - 2 * vxr_dot(slope, with_place);
    plane->gray_spread = (uint8_t)(1 + sqrtf(VXR_MAX(left, 0.0f)));
    plane->gray =
        (int16_t)(16 * (2 * (gray + 64.5f) - vxr_dot(slope, mean + 1) / VXR_STEPS_A_CELL));
}

VXR_INLINE void vxr_fit_slot(const vxr_model *model, uint32_t slot)
{
    vxr_moments sums = model->moments[slot];
    if (sums.of[0] > VXR_MOST_WEIGHT) {
        while (sums.of[0] > VXR_MOST_WEIGHT)
            for (int i = 0; i < VXR_MOMENTS; i++)
                sums.of[i] /= 2;
        model->moments[slot] = sums;
    }
    float mean[VXR_MOMENTS];
    const float each = 1 / (float)sums.of[0], cell = 1.0f / VXR_STEPS_A_CELL;
    for (int i = 0; i < VXR_MOMENTS; i++)
        mean[i] = (float)sums.of[i] * each;
    float spread[6] = {mean[4] - mean[1] * mean[1], mean[5] - mean[1] * mean[2],
                       mean[6] - mean[1] * mean[3], mean[7] - mean[2] * mean[2],
                       mean[8] - mean[2] * mean[3], mean[9] - mean[3] * mean[3]};
    for (int i = 0; i < 6; i++)
        spread[i] *= cell * cell;

    vxr_plane plane = {model->planes[slot].tag, 0, {0, 0, 0}, 0, {0, 0, 0}, 0, 0, 0};
    plane.age = (uint8_t)VXR_MIN(model->planes[slot].age + 1, VXR_FULL_AGE);
    if (sums.of[0] < VXR_SAMPLE_WEIGHT || !vxr_fit_normal(spread, &plane)) {
        plane.variance = -1;
    } else {
        plane.offset = vxr_dot(plane.normal, mean + 1) * cell;
        if (sums.of[10] >= sums.of[0] - sums.of[0] / 64)
            vxr_fit_gray(mean, spread, &plane);
    }
    model->planes[slot] = plane;
}

VXR_END_C

#endif
