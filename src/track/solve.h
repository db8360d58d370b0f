/* Gauss-Newton steps that bring a frame's samples onto the model's planes and gray levels, from
 * coarse levels to fine ones. The unknowns are a shift and a turn about the sensor, along the
 * world's axes. Each sample's equation is rounded to integers, so the sums have no order. */
#ifndef VXR_TRACK_SOLVE_H
#define VXR_TRACK_SOLVE_H

#include "track/model.h"

VXR_BEGIN_C

/* The places of a step's sums. The first 27 are those of row[i] * row[j], i <= j, for a row of six
 * slopes and a residual. */
enum {
    VXR_SUM_SQUARES = 27,
    VXR_SUM_SAMPLES,
    VXR_SUM_COVERED, /* samples with a plane near them */
    VXR_SUM_FITTING, /* and those on it */
    VXR_SUM_WEIGHT,
    VXR_SUM_GRAY_WEIGHT,
    VXR_SUM_GRAY_ERROR,
    VXR_SUMS,
};

enum {
    VXR_FALLBACK_LEVELS = 2,
    VXR_STEPS_A_RISE = 8, /* at most */
    VXR_MOST_STEPS = VXR_RISES * VXR_STEPS_A_RISE,
};

#define VXR_SLOPE_ONE 8192.0f
#define VXR_RESIDUAL_ONE 1048576.0f /* a metre */

#define VXR_EXPECTED_VARIANCES 9.0f /* three deviations */
#define VXR_GRAY_VARIANCE 25.0f
#define VXR_LEAST_RAMP 3.0f /* gray levels a cell */

typedef struct vxr_sums {
    int64_t of[VXR_SUMS];
} vxr_sums;

typedef struct vxr_estimate {
    float pose[3][4];  /* from the anchor */
    float gray_offset; /* the change of exposure */
    int rise;          /* above the samples' levels; -1 once it is done */
    int steps_here, steps;
} vxr_estimate;

typedef struct vxr_solution {
    vxr_estimate estimate;
    vxr_sums sums; /* of the last step */
} vxr_solution;

typedef struct vxr_problem {
    vxr_model model;
    uint32_t anchor[3];
    const vxr_sample *samples;
    int count;
    int full_age; /* of the oldest planes */
    float lever, least_variance;
    vxr_estimate start;
    vxr_solution *solution;
    vxr_sums *step_sums; /* on a GPU: zeros for each step */
} vxr_problem;

/* Coarse steps need few samples. */
VXR_INLINE int vxr_step_thinning(int rise)
{
    return rise == 0 ? 1 : 2 << rise;
}

VXR_INLINE void vxr_add_row(vxr_sums *sums, const float slope[3], const float arm[3],
                            float residual, float weight)
{
    const float root = sqrtf(weight), scale = root * VXR_SLOPE_ONE;
    const int32_t row[7] = {
        (int32_t)(scale * slope[0]),
        (int32_t)(scale * slope[1]),
        (int32_t)(scale * slope[2]),
        (int32_t)(scale * (arm[1] * slope[2] - arm[2] * slope[1])),
        (int32_t)(scale * (arm[2] * slope[0] - arm[0] * slope[2])),
        (int32_t)(scale * (arm[0] * slope[1] - arm[1] * slope[0])),
        (int32_t)(root * VXR_RESIDUAL_ONE * residual),
    };
    int at = 0;
    VXR_UNROLL
    for (int i = 0; i < 7; i++) {
        VXR_UNROLL
        for (int j = i; j < 7; j++)
            sums->of[at++] += (int64_t)row[i] * row[j];
    }
}

/* Falls from 1 towards 0 as a residual outgrows what is expected, so that what has moved or is new
 * counts for nothing. */
VXR_INLINE float vxr_trust(float residual, float expected_square)
{
    const float root = expected_square / (expected_square + residual * residual);
    return root * root;
}

VXR_INLINE void vxr_add_gray_row(const vxr_problem *problem, const vxr_estimate *estimate,
                                 const vxr_sample *sample, const vxr_plane *plane,
                                 const float from_node[3], const float arm[3], float cell,
                                 float trust, vxr_sums *sums)
{
    float slope[3] = {(float)plane->slope[0], (float)plane->slope[1], (float)plane->slope[2]};
    const float error =
        (float)plane->gray / 16 + vxr_dot(slope, from_node) - sample->gray - estimate->gray_offset;
    const float variance = (float)(plane->gray_spread * plane->gray_spread) + VXR_GRAY_VARIANCE;
    const float weight = trust * vxr_trust(error, VXR_EXPECTED_VARIANCES * variance) / variance;
    sums->of[VXR_SUM_GRAY_WEIGHT] += (int32_t)(65536 * weight);
    sums->of[VXR_SUM_GRAY_ERROR] += (int32_t)(65536 * weight * error);

    /* In metres: how far along its ramp the sample seems to have slid. */
    const float steepness = sqrtf(vxr_dot(slope, slope));
    if (steepness < VXR_LEAST_RAMP)
        return;
    const float metres = cell / steepness;
    for (int i = 0; i < 3; i++)
        slope[i] /= steepness;
    const float worth = weight * problem->least_variance / (metres * metres);
    vxr_add_row(sums, slope, arm, error * metres, VXR_MIN(worth, 1.0f));
}

VXR_INLINE void vxr_add_sample(const vxr_problem *problem, const vxr_estimate *estimate, int item,
                               vxr_sums *sums)
{
    const size_t thinning = (size_t)vxr_step_thinning(estimate->rise);
    const vxr_sample *sample = &problem->samples[vxr_one_of((size_t)item, thinning)];
    if (sample->level == VXR_NO_SAMPLE)
        return;
    sums->of[VXR_SUM_SAMPLES]++;
    float place[3], from_node[3];
    vxr_carry(estimate->pose, sample->point, place);

    /* Where it has no plane yet, or the sensor was farther away, a coarser level may have one. */
    const vxr_plane *plane = NULL;
    int level = sample->level + estimate->rise;
    for (const int last = VXR_MIN(level + VXR_FALLBACK_LEVELS, VXR_LEVELS - 1);; level++) {
        int node[3];
        for (int i = 0; i < 3; i++) {
            const float cells = place[i] * vxr_cells_a_metre(level), nearest = floorf(cells + 0.5f);
            node[i] = (int)nearest;
            from_node[i] = cells - nearest;
        }
        const vxr_address address = vxr_address_of(&problem->model, problem->anchor, level, node);
        plane = &problem->model.planes[address.slot];
        if (plane->tag == address.tag && plane->variance >= 0)
            break;
        if (level == last)
            return;
    }

    const float cell = vxr_cell_size(level);
    const float distance = (vxr_dot(plane->normal, from_node) - plane->offset) * cell;
    const float variance = sample->variance + plane->variance * cell * cell;
    /* A coarse step expects the sample to be a good part of a cell away. */
    const float reach = estimate->rise ? 0.3f * cell : 0;
    const float expected = VXR_EXPECTED_VARIANCES * variance + reach * reach;
    /* What moves is in planes that are young, or far thicker than the sensor's noise. */
    const float noise = 2 * sample->variance + 0.02f * reach * reach;
    const float crispness = noise < variance ? noise / variance : 1;
    const float age = (float)VXR_MIN(plane->age, problem->full_age) / (float)problem->full_age;
    const float trust = age * age * crispness * crispness * vxr_trust(distance, expected);
    const float weight = trust * problem->least_variance / (variance + 0.02f * reach * reach);
    float arm[3];
    for (int i = 0; i < 3; i++)
        arm[i] = (place[i] - estimate->pose[i][3]) * (1 / problem->lever);
    vxr_add_row(sums, plane->normal, arm, distance, weight);
    sums->of[VXR_SUM_COVERED]++;
    sums->of[VXR_SUM_FITTING] += distance * distance < expected;
    sums->of[VXR_SUM_WEIGHT] += (int32_t)(65536 * weight);
    if (plane->gray_spread && sample->gray != VXR_NO_GRAY)
        vxr_add_gray_row(problem, estimate, sample, plane, from_node, arm, cell, trust, sums);
}

/* Solves the damped equations by elimination. The result is in metres, turns times the lever. */
VXR_INLINE void vxr_solve_step(const vxr_sums *sums, double damping, double step[6])
{
    double m[6][7];
    int at = 0;
    VXR_UNROLL
    for (int i = 0; i < 6; i++) {
        VXR_UNROLL
        for (int j = i; j < 7; j++)
            m[i][j] = (double)sums->of[at++];
    }
    const double extra = damping * (m[0][0] + m[1][1] + m[2][2]) + 1;
    VXR_UNROLL
    for (int i = 0; i < 6; i++) {
        m[i][i] = 1 / (m[i][i] + extra);
        VXR_UNROLL
        for (int k = i + 1; k < 6; k++) {
            VXR_UNROLL
            for (int j = k; j < 7; j++)
                m[k][j] -= m[i][k] * m[i][i] * m[i][j];
        }
    }
    VXR_UNROLL
    for (int i = 5; i >= 0; i--) {
        double rest = -m[i][6] * (VXR_SLOPE_ONE / VXR_RESIDUAL_ONE);
        VXR_UNROLL
        for (int j = i + 1; j < 6; j++)
            rest -= m[i][j] * step[j];
        step[i] = rest * m[i][i];
    }
}

/* Turns by Cayley's formula, which needs no sine: a sine's bits differ between devices. */
VXR_INLINE void vxr_turn(float pose[3][4], const float half[3])
{
    const float scale = 2 / (1 + vxr_dot(half, half));
    for (int column = 0; column < 3; column++) {
        const float v[3] = {pose[0][column], pose[1][column], pose[2][column]};
        const float once[3] = {half[1] * v[2] - half[2] * v[1], half[2] * v[0] - half[0] * v[2],
                               half[0] * v[1] - half[1] * v[0]};
        pose[0][column] += scale * (once[0] + half[1] * once[2] - half[2] * once[1]);
        pose[1][column] += scale * (once[1] + half[2] * once[0] - half[0] * once[2]);
        pose[2][column] += scale * (once[2] + half[0] * once[1] - half[1] * once[0]);
    }
}

/* Takes a step, and goes down a level once the steps have become small. */
VXR_INLINE void vxr_take_step(const vxr_problem *problem, const vxr_sums *sums,
                              vxr_estimate *estimate)
{
    double step[6], size = 0;
    /* Damping keeps it from wandering along what it cannot see. */
    vxr_solve_step(sums, estimate->rise ? 3e-3 : 3e-4, step);
    float half_turn[3];
    for (int i = 0; i < 3; i++) {
        estimate->pose[i][3] += (float)step[i];
        half_turn[i] = (float)step[3 + i] / (2 * problem->lever);
        size += step[i] * step[i] + step[3 + i] * step[3 + i];
    }
    vxr_turn(estimate->pose, half_turn);
    if (sums->of[VXR_SUM_GRAY_WEIGHT] > 65536)
        estimate->gray_offset +=
            (float)sums->of[VXR_SUM_GRAY_ERROR] / (float)sums->of[VXR_SUM_GRAY_WEIGHT];

    const double small = 2e-4 * problem->lever * (double)(1 << 3 * estimate->rise / 2);
    estimate->steps++;
    if (++estimate->steps_here == VXR_STEPS_A_RISE || size < small * small) {
        estimate->rise--;
        estimate->steps_here = 0;
    }
}

VXR_END_C

#endif
