#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

typedef struct scan_point {
    triple at, centre, normal;
    float range, weight;
    bool hit, coloured;
    uint8_t colour[3];
} scan_point;

typedef struct scan {
    const scan_point *sky[6 * 128 * 128];
    size_t count;
    scan_point points[];
} scan;

static int cell_of(triple direction)
{
    int face = 0;
    for (int i = 1; i < 3; i++)
        if (fabsf(direction.at[i]) > fabsf(direction.at[face]))
            face = i;
    int cell = face + (direction.at[face] < 0 ? 3 : 0);
    for (int i = 0; i < 3; i++)
        if (i != face)
            cell = cell * 128 +
                   (int)fminf(direction.at[i] * (64 / fabsf(direction.at[face])) + 64, 127);
    return cell;
}

static bool in_range(const oracle_frame *frame, float range)
{
    return range > 0.001f && range < 1e9f && range >= frame->nearest;
}

static triple side_of(triple ray, int which)
{
    const float level = sqrtf(ray.at[0] * ray.at[0] + ray.at[1] * ray.at[1]);
    const triple round =
        level > 0.001f ? (triple){{-ray.at[1] / level, ray.at[0] / level, 0}} : (triple){{1, 0, 0}};
    return which ? triple_cross(ray, round) : round;
}

static const scan_point *beside(const scan *all, triple ray, int which, float sign, int first)
{
    for (int step = first; step <= 5; step++) {
        const triple turn = triple_times(side_of(ray, which), sign * (1.0f / 80) * (float)step);
        const scan_point *found = all->sky[cell_of(triple_minus(ray, turn))];
        if (found)
            return found;
    }
    return NULL;
}

static bool in_line(triple a, triple b, float limit)
{
    return triple_dot(a, b) * triple_dot(a, b) >= limit * triple_dot(a, a) * triple_dot(b, b);
}

static triple tangent_of(const scan *all, triple point, triple ray, int which, float *trust)
{
    triple steps[2];
    int count = 0;
    for (int sign = 1; sign >= -1; sign -= 2) {
        const scan_point *found = beside(all, ray, which, (float)sign, 2);
        if (found)
            steps[count++] = triple_minus(found->at, point);
    }
    if (count == 2 && triple_dot(steps[0], steps[1]) < 0 && in_line(steps[0], steps[1], 0.9f))
        return triple_minus(steps[0], steps[1]);
    if (count == 2 && triple_dot(steps[1], steps[1]) < triple_dot(steps[0], steps[0]))
        steps[0] = steps[1];
    if (count && !in_line(steps[0], ray, 0.95f))
        return steps[0];
    *trust /= 4;
    return side_of(ray, which);
}

static void describe(const oracle_frame *frame, const scan *all, scan_point *point)
{
    const triple ray = triple_times(point->at, 1 / point->range);
    float trust = 1;
    const triple first = tangent_of(all, point->at, ray, 0, &trust);
    triple normal = triple_cross(first, tangent_of(all, point->at, ray, 1, &trust));
    if (triple_dot(normal, normal) <= 1e-20f || triple_dot(normal, normal) >= 1e30f)
        normal = ray;
    normal = triple_times(normal, 1 / sqrtf(triple_dot(normal, normal)));
    if (triple_dot(normal, ray) > 0)
        normal = triple_times(normal, -1);
    for (int i = 0; i < 3; i++) {
        const double *row = frame->to_local.matrix[i];
        point->normal.at[i] =
            triple_dot((triple){{(float)row[0], (float)row[1], (float)row[2]}}, normal);
    }
    const float slant = fmaxf(-triple_dot(normal, ray), 0.0625f);
    point->weight =
        256 * fminf(10 * (float)(1 / frame->voxel) / point->range, 1) * fmaxf(slant, 0.25f) * trust;
    const uint8_t(*own)[3] = (const uint8_t(*)[3])frame->given->point_colours;
    if (own)
        memcpy(point->colour, own[point - all->points], 3);
    point->coloured = own || oracle_colour(frame, point->centre, slant, point->colour);
}

static bool seen_through(const oracle_frame *frame, const scan *all, triple centre)
{
    const triple at = triple_moved(&frame->to_sensor, centre);
    const float range = sqrtf(triple_dot(at, at));
    if (!in_range(frame, range) || range + 4 > frame->farthest)
        return false;
    const scan_point *ahead = all->sky[cell_of(at)];
    bool through = !ahead || ahead->range > range + 4;
    for (int i = 0; i < 4 && through; i++) {
        const scan_point *found =
            beside(all, triple_times(at, 1 / range), i % 2, i < 2 ? 1 : -1, 1);
        through = found && found->range > range + 4;
    }
    return through;
}

static void update(const oracle_frame *frame, const void *data, triple centre,
                   vxr_surface_sample *sample, vxr_surface_colour *colour)
{
    const scan *all = data;
    if (sample->distance < 0 && seen_through(frame, all, centre)) {
        sample->weight /= 2;
        *colour = (vxr_surface_colour){0};
        oracle_blend(sample, 4, 32);
    }
    long long total = 0, sum = 0, coloured = 0, channels[3] = {0};
    for (const scan_point *point = all->points; point < all->points + all->count; point++) {
        if (fabsf(centre.at[0] - point->centre.at[0]) > 2 || !point->hit)
            continue;
        const triple offset = triple_minus(centre, point->centre);
        const float distance = triple_dot(offset, point->normal);
        const float taper = 1 - (triple_dot(offset, offset) - distance * distance) * (1 / 2.25f);
        if (triple_dot(offset, offset) >= 3.9f || taper <= 0)
            continue;
        const long long weight = 1 + (int)(point->weight * taper * oracle_share(distance));
        total += weight;
        sum += weight * (int)floorf(distance * 1024 + 0.5f);
        if (!point->coloured || fabsf(distance) >= 1.5f)
            continue;
        coloured += weight;
        for (int i = 0; i < 3; i++)
            channels[i] += weight * point->colour[i];
    }
    if (total)
        oracle_blend(sample, (float)sum / (float)total / 1024, total < 1023 ? (int)total : 1023);
    uint8_t mean[3];
    for (int i = 0; coloured && i < 3; i++)
        mean[i] = (uint8_t)floorf((float)channels[i] / (float)coloured + 0.5f);
    if (coloured)
        oracle_paint(colour, mean, coloured < 1023 ? (int)coloured : 1023);
}

void oracle_add_scan(surface_oracle *self, oracle_frame *frame)
{
    const size_t count = frame->given->point_count;
    scan *all = calloc(1, sizeof *all + count * sizeof *all->points);
    if (!all)
        abort();
    all->count = count;
    for (size_t i = 0; i < count; i++) {
        scan_point *point = &all->points[i];
        memcpy(point->at.at, frame->given->points[i], sizeof point->at);
        point->at = triple_times(point->at, (float)(1 / frame->voxel));
        point->range = sqrtf(triple_dot(point->at, point->at));
        if (!in_range(frame, point->range))
            continue;
        const scan_point **cell = &all->sky[cell_of(point->at)];
        if (!*cell || point->range < (*cell)->range)
            *cell = point;
        point->centre = triple_moved(&frame->to_local, point->at);
        if ((point->hit = point->range <= frame->farthest))
            oracle_note_reading(self, frame, point->centre, true);
    }
    for (size_t i = 0; i < count; i++)
        if (all->points[i].hit)
            describe(frame, all, &all->points[i]);
    oracle_each_voxel(self, frame, update, all);
    free(all);
}
