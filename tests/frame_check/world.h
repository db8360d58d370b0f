/* Worlds of boxes, and what a camera or a lidar sees of them. z is up. */
#ifndef TESTS_FRAME_CHECK_WORLD_H
#define TESTS_FRAME_CHECK_WORLD_H

#include <voxrig/camera.h>

typedef struct box {
    double low[3], high[3];
} box;

typedef struct world {
    box walls; /* seen from inside */
    box things[40];
    int count;
} world;

world furnished_room(void);

/* Along x, with parked cars, and gaps between its houses. */
world street(void);

/* A body with x forward, y left and z up. */
vxr_pose body_pose(double x, double y, double z, double yaw, double pitch);

/* Metres, for each pixel of a pinhole at an optical pose. */
void render_depth(const world *seen, const vxr_intrinsics *lens, const vxr_pose *pose,
                  bool along_ray, float *depth);

/* x, y, z for each of `rings` times `columns` rays; one ring is a 2D scanner. */
void render_scan(const world *seen, int rings, int columns, const vxr_pose *pose, float *points);

#endif
