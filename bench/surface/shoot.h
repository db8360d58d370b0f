/* A recording's frames on a device, with colour, and a map to add them to. */
#ifndef BENCH_SURFACE_SHOOT_H
#define BENCH_SURFACE_SHOOT_H

#include <voxrig/voxrig.h>

#include "bench.h"

enum {
    MAX_FRAMES = 100,
};

typedef struct shoot {
    vxr_stream *stream;
    vxr_camera *camera, *colour_camera;
    vxr_map *map;
    int count;
    vxr_posed_frame frames[MAX_FRAMES];
    vxr_pose colour_poses[MAX_FRAMES];
    vxr_surface_images rendered;
} shoot;

/* `folder` is one of the 7-Scenes folders under VOXRIG_DATA. */
void shoot_load(shoot *self, vxr_device *device, const char *folder);
void shoot_unload(shoot *self);

/* Replaces the map by an empty one. */
void shoot_start_map(shoot *self, double voxel, bool surface);

#endif
