#include "track/floor.h"

#include "base/floor_doubt.h"
#include "track/model.h"

enum {
    TRIALS = 2000,
    THINNING = 16, /* of the samples that judge a trial */
    REFITS = 4,
    CELLS = 128,  /* on a side of the view from above */
    LAYERS = 200, /* in which things are looked for under a table */
    SLAB = 6,     /* layers */
};

static const float least_upright = 0.5f, least_share = 0.05f;
static const float cell_side = 0.2f, layer_height = 0.01f; /* metres */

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

static float metres_above(const plane *floor, const vxr_sample *sample)
{
    return vxr_dot(floor->normal, sample->point) + floor->height;
}

/* How far a sample on a plane may lie from it. */
static float tolerance_of(const vxr_sample *sample)
{
    return 0.005f + 2 * sqrtf(sample->variance);
}

/* In tolerances. */
static float height_above(const plane *floor, const vxr_sample *sample)
{
    return metres_above(floor, sample) / tolerance_of(sample);
}

/* The share of samples on it, less some of those far under it. So a plane that only cuts through
 * things loses, and a table loses to a floor of its size, but not to a strip whose tilt is unsure.
 */
static float merit(const plane *floor, const vxr_sample *samples, int count)
{
    int valid = 0, sum = 0;
    for (int i = 0; i < count / THINNING; i++) {
        const vxr_sample *sample = &samples[vxr_one_of((size_t)i, THINNING)];
        if (sample->level == VXR_NO_SAMPLE)
            continue;
        const float height = height_above(floor, sample);
        sum += fabsf(height) < 1 ? 3 : height < -8 ? -1 : 0;
        valid++;
    }
    return (float)sum / (float)(3 * VXR_MAX(valid, 1));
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

static bool find_plane(const vxr_sample *samples, int count, const float up[3], plane *found)
{
    plane drawn;
    float best = 0;
    for (uint32_t trial = 0; trial < TRIALS && count > 0; trial++) {
        if (!draw_plane(samples, count, trial, &drawn) || vxr_dot(drawn.normal, up) < least_upright)
            continue;
        const float share = merit(&drawn, samples, count);
        if (share > best) {
            best = share;
            *found = drawn;
        }
    }
    if (best < least_share)
        return false;
    /* The band narrows, to shed the feet of walls. */
    for (int i = 0; i < REFITS; i++)
        refit(found, samples, count, 1.0f / (float)(i + 1));
    return true;
}

/* In square metres, by cells seen from above. Any level cuts the walls, so a cell counts only if
 * nothing stands in it. */
static double area_of(const plane *floor, const float x[3], const float y[3],
                      const vxr_sample *samples, int count)
{
    enum {
        ON_IT = 1,
        STANDING = 2
    };
    uint8_t cells[CELLS][CELLS] = {{0}}; /* they wrap around */
    for (const vxr_sample *sample = samples; sample < samples + count; sample++) {
        if (sample->level == VXR_NO_SAMPLE)
            continue;
        const float off = fabsf(metres_above(floor, sample)) - tolerance_of(sample);
        const unsigned long row = (unsigned long)lrintf(vxr_dot(y, sample->point) / cell_side),
                            column = (unsigned long)lrintf(vxr_dot(x, sample->point) / cell_side);
        cells[row % CELLS][column % CELLS] |= off < 0.03f                ? ON_IT
                                              : off > 0.1f && off < 0.4f ? STANDING
                                                                         : 0;
    }
    int bare = 0;
    for (int i = 0; i < CELLS * CELLS; i++)
        bare += cells[i / CELLS][i % CELLS] == ON_IT;
    return bare * cell_side * cell_side;
}

/* How far under the plane the lowest things lie; 0 if next to nothing is well below it. Stray
 * readings are few and scattered, so a thing is a slab with many, and its middle is taken. */
static float drop_below(const plane *surface, const vxr_sample *samples, int count)
{
    int layers[LAYERS] = {0}, valid = 0;
    for (const vxr_sample *sample = samples; sample < samples + count; sample++) {
        if (sample->level == VXR_NO_SAMPLE)
            continue;
        const float drop = -metres_above(surface, sample);
        if (drop > VXR_WELL_BELOW + tolerance_of(sample) && drop < LAYERS * layer_height)
            layers[VXR_MIN((int)(drop / layer_height), LAYERS - 1)]++;
        valid++;
    }
    const int enough = VXR_MAX(valid / 500, 8);
    for (int top = LAYERS - SLAB; top >= 0; top--) {
        int held = 0, sum = 0;
        for (int i = top; i < top + SLAB; i++) {
            held += layers[i];
            sum += i * layers[i];
        }
        if (held >= enough)
            return ((float)sum / (float)held + 0.5f) * layer_height;
    }
    return 0;
}

bool vxr_find_floor(const vxr_sample *samples, int count, const float up[3], const float forward[3],
                    vxr_floor *floor)
{
    plane level = {{0}};
    if (!find_plane(samples, count, up, &level))
        return false;
    const float *z = level.normal;
    float x[3], y[3];
    cross(z, forward, y);
    if (!normalise(y))
        return false;
    cross(y, z, x);

    double area = area_of(&level, x, y, samples, count);
    const float drop = area < VXR_LARGEST_TABLE ? drop_below(&level, samples, count) : 0;
    if (drop > 0) {
        level.height += drop;
        area = area_of(&level, x, y, samples, count);
    }
    *floor = (vxr_floor){
        {{{x[0], x[1], x[2], 0}, {y[0], y[1], y[2], 0}, {z[0], z[1], z[2], level.height}}},
        area,
        drop,
        vxr_may_be_table(area, level.height)};
    return true;
}

void vxr_floor_tell(const vxr_floor *floor, vxr_listener warnings, vxr_listener notes)
{
    const double height = floor->sensor.matrix[2][3];
    if (!floor->may_be_table)
        vxr_warn(notes, "z = 0 is the floor that the first frame shows, %.2f m below the sensor",
                 height);
    else if (floor->table > 0)
        vxr_warn(
            warnings,
            "the first frame shows a table or the like, and little or no floor; z = 0 is the "
            "lowest thing in view, %.2f m below that and %.2f m below the sensor. If the floor "
            "is lower, start with more of it in view, or from a given pose",
            floor->table, height);
    else
        vxr_warn(warnings,
                 "z = 0 is a level surface %.2f m below the sensor, of which the first frame shows "
                 "only %.1f square metres. If it is a table, it will be free on a costmap: start "
                 "with more floor in view, or from a given pose",
                 height, floor->area);
}
