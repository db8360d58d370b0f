#include "track/floor.h"

#include "track/model.h"

enum {
    TRIALS = 2000,
    THINNING = 16, /* of the samples that judge a trial */
    REFITS = 4,
};

static const float least_upright = 0.5f, least_share = 0.05f;

/* The sensor is `height` above it. */
typedef struct plane {
    float normal[3], height;
} plane;

static void cross(const float a[3], const float b[3], float result[3])
{
    for (int i = 0; i < 3; i++)
        result[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static bool normalise(float v[3])
{
    const float length = sqrtf(vxr_dot(v, v));
    for (int i = 0; i < 3; i++)
        v[i] /= length;
    return length > 1e-4f;
}

static plane facing_sensor(const float normal[3], const float point[3])
{
    const float height = -vxr_dot(normal, point), sign = height < 0 ? -1 : 1;
    return (plane){{sign * normal[0], sign * normal[1], sign * normal[2]}, sign * height};
}

/* In units of how far a sample on the plane may lie from it. */
static float height_above(const plane *floor, const vxr_sample *sample)
{
    return (vxr_dot(floor->normal, sample->point) + floor->height) /
           (0.005f + 2 * sqrtf(sample->variance));
}

/* The share of samples on it, less twice that of those far under it, as a floor is under a table.
 */
static float merit(const plane *floor, const vxr_sample *samples, int count)
{
    int valid = 0, sum = 0;
    for (int i = 0; i < count / THINNING; i++) {
        const vxr_sample *sample = &samples[vxr_one_of((size_t)i, THINNING)];
        if (sample->level == VXR_NO_SAMPLE)
            continue;
        const float height = height_above(floor, sample);
        sum += fabsf(height) < 1 ? 1 : height < -8 ? -2 : 0;
        valid++;
    }
    return (float)sum / (float)VXR_MAX(valid, 1);
}

/* Three samples from the same part of the frame are likely to lie on one surface. */
static bool draw_plane(const vxr_sample *samples, int count, uint32_t trial, plane *drawn)
{
    const uint32_t first = vxr_scramble(3 * trial + 1) % (uint32_t)count;
    float edges[2][3], normal[3];
    for (uint32_t k = 0; k < 2; k++) {
        const uint32_t further = vxr_scramble(3 * trial + 2 + k) % (uint32_t)(count / 6 + 1);
        const vxr_sample *other = &samples[(first + further) % (uint32_t)count];
        if (other->level == VXR_NO_SAMPLE || samples[first].level == VXR_NO_SAMPLE)
            return false;
        for (int i = 0; i < 3; i++)
            edges[k][i] = other->point[i] - samples[first].point[i];
    }
    cross(edges[0], edges[1], normal);
    if (!normalise(normal))
        return false;
    *drawn = facing_sensor(normal, samples[first].point);
    return true;
}

static void refit(plane *floor, const vxr_sample *samples, int count, float band)
{
    double total = 0, sums[3] = {0}, products[6] = {0};
    for (const vxr_sample *sample = samples; sample < samples + count; sample++) {
        if (sample->level == VXR_NO_SAMPLE || fabsf(height_above(floor, sample)) >= band)
            continue;
        total++;
        for (int i = 0, at = 0; i < 3; i++) {
            sums[i] += sample->point[i];
            for (int j = i; j < 3; j++)
                products[at++] += (double)sample->point[i] * sample->point[j];
        }
    }
    float mean[3], spread[6];
    for (int i = 0, at = 0; i < 3; i++) {
        mean[i] = (float)(sums[i] / total);
        for (int j = i; j < 3; j++, at++)
            spread[at] = (float)(products[at] / total - sums[i] * sums[j] / (total * total));
    }
    vxr_plane fitted = {0};
    if (vxr_fit_normal(spread, &fitted))
        *floor = facing_sensor(fitted.normal, mean);
}

bool vxr_find_floor(const vxr_sample *samples, int count, const float up[3], const float forward[3],
                    vxr_pose *pose)
{
    plane floor = {{0}}, drawn;
    float best = 0;
    for (uint32_t trial = 0; trial < TRIALS && count > 0; trial++) {
        if (!draw_plane(samples, count, trial, &drawn) || vxr_dot(drawn.normal, up) < least_upright)
            continue;
        const float share = merit(&drawn, samples, count);
        if (share > best) {
            best = share;
            floor = drawn;
        }
    }
    if (best < least_share)
        return false;
    /* The band narrows, to shed the feet of walls. */
    for (int i = 0; i < REFITS; i++)
        refit(&floor, samples, count, 1.0f / (float)(i + 1));

    float x[3], y[3];
    cross(floor.normal, forward, y);
    if (!normalise(y))
        return false;
    cross(y, floor.normal, x);
    *pose = (vxr_pose){{{x[0], x[1], x[2], 0},
                        {y[0], y[1], y[2], 0},
                        {floor.normal[0], floor.normal[1], floor.normal[2], floor.height}}};
    return true;
}
