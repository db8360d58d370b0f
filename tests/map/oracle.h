/* The mapping rule, done slowly: each ray is walked voxel by voxel, in exact arithmetic. */
#ifndef TESTS_MAP_ORACLE_H
#define TESTS_MAP_ORACLE_H

#include <voxrig/map.h>

typedef struct oracle {
    double voxel, range, margin, min_range;
    double free_range; /* 0 for the range */
    int frame;         /* raise it after each frame */
    size_t count, capacity;
    struct sighting *sightings;
} oracle;

/* The world position of a point of the sensor's frame, in voxels. */
void oracle_locate(const oracle *map, const vxr_pose *pose, const double point[3],
                   double voxels[3]);

/* Whether single precision could put the point in another voxel. Tests leave those out. */
bool oracle_doubts(const oracle *map, const vxr_pose *pose, const double point[3]);

void oracle_add(oracle *map, const vxr_pose *pose, const double point[3]);

/* Asserts that the snapshot holds just these voxels, with the same log-odds. */
void oracle_assert_equal(oracle *map, const vxr_snapshot *snapshot);

void oracle_free(oracle *map);

#endif
