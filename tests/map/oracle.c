#include "oracle.h"

#include <math.h>
#include <stdlib.h>

#include "support/test.h"

enum {
    STEPS = 16384
}; /* to a voxel; the rule rounds the sensor's position to these */

typedef struct sighting {
    int64_t at[3];
    int frame;
    bool hit;
} sighting;

static void see(oracle *map, const int64_t at[3], bool hit)
{
    if (map->count == map->capacity) {
        map->capacity = 2 * map->capacity + 1024;
        sighting *grown = realloc(map->sightings, map->capacity * sizeof *grown);
        if (!grown)
            abort();
        map->sightings = grown;
    }
    map->sightings[map->count++] = (sighting){{at[0], at[1], at[2]}, map->frame, hit};
}

void oracle_locate(const oracle *map, const vxr_pose *pose, const double point[3], double voxels[3])
{
    for (int i = 0; i < 3; i++) {
        const double *row = pose->matrix[i];
        voxels[i] =
            (row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]) / map->voxel;
    }
}

bool oracle_doubts(const oracle *map, const vxr_pose *pose, const double point[3])
{
    double voxels[3];
    oracle_locate(map, pose, point, voxels);
    for (int i = 0; i < 3; i++)
        if (fabs(voxels[i] - round(voxels[i])) < 0.01)
            return true;
    return fabs(hypot(hypot(point[0], point[1]), point[2]) - map->min_range) < 1e-5;
}

void oracle_add(oracle *map, const vxr_pose *pose, const double point[3])
{
    if (hypot(hypot(point[0], point[1]), point[2]) < map->min_range)
        return;
    double voxels[3], length = 0;
    int64_t origin[3], at[3], end[3], delta[3];
    oracle_locate(map, pose, point, voxels);
    for (int i = 0; i < 3; i++) {
        origin[i] = llround(pose->matrix[i][3] / map->voxel * STEPS);
        at[i] = (int64_t)floor((double)origin[i] / STEPS);
        end[i] = (int64_t)floor(voxels[i]);
        delta[i] = end[i] * STEPS + STEPS / 2 - origin[i];
        length = hypot(length, (double)delta[i] / STEPS * map->voxel);
    }
    const bool hit = length <= map->range;
    if (hit)
        see(map, end, true);
    const double freeing =
        fmin(hit ? length - map->margin : map->range, map->free_range ? map->free_range : INFINITY);

    while (at[0] != end[0] || at[1] != end[1] || at[2] != end[2]) {
        /* The face that the ray meets next, at the share way / span of its length. */
        int axis = -1;
        int64_t way = 0, span = 1;
        for (int i = 2; i >= 0; i--) {
            const int64_t to_face = llabs((at[i] + (delta[i] > 0)) * STEPS - origin[i]);
            if (delta[i] && (axis < 0 || to_face * span < way * llabs(delta[i]))) {
                axis = i;
                way = to_face;
                span = llabs(delta[i]);
            }
        }
        if (axis < 0 || freeing <= 0 || (double)way / (double)span * length > freeing)
            return;
        see(map, at, false);
        at[axis] += delta[axis] > 0 ? 1 : -1;
    }
}

static int compare_places(const sighting *a, const sighting *b)
{
    for (int i = 0; i < 3; i++)
        if (a->at[i] != b->at[i])
            return a->at[i] < b->at[i] ? -1 : 1;
    return 0;
}

/* By voxel, then frame, with hits first. */
static int compare(const void *left, const void *right)
{
    const sighting *a = left, *b = right;
    const int order = compare_places(a, b);
    return order ? order : a->frame != b->frame ? a->frame - b->frame : b->hit - a->hit;
}

static long log_odds(double probability)
{
    return lround(4096 * log(probability / (1 - probability)));
}

void oracle_assert_equal(oracle *map, const vxr_snapshot *snapshot)
{
    assert_true(map->count > 0);
    qsort(map->sightings, map->count, sizeof *map->sightings, compare);
    const long hit = log_odds(0.7), miss = log_odds(0.4);
    const long lowest = log_odds(0.1192), highest = log_odds(0.971);
    uint64_t known = 0;
    for (size_t i = 0; i < map->count; known++) {
        const sighting *first = &map->sightings[i];
        long value = 0;
        for (int frame = -1; i < map->count && !compare_places(first, &map->sightings[i]); i++) {
            if (map->sightings[i].frame == frame)
                continue;
            frame = map->sightings[i].frame;
            value += map->sightings[i].hit ? hit : miss;
            value = value < lowest ? lowest : value > highest ? highest : value;
        }
        const vxr_voxel voxel = {(int32_t)first->at[0], (int32_t)first->at[1],
                                 (int32_t)first->at[2]};
        if (vxr_snapshot_voxel(snapshot, voxel) != value)
            fail_msg("voxel (%d, %d, %d) is %d instead of %ld", voxel.x, voxel.y, voxel.z,
                     vxr_snapshot_voxel(snapshot, voxel), value);
    }
    uint64_t occupied, free_voxels;
    vxr_snapshot_count(snapshot, &occupied, &free_voxels);
    assert_int_equal(occupied + free_voxels, known);
}

void oracle_free(oracle *map)
{
    free(map->sightings);
}
