/* The frames of a real recording, on a device, for timing the map. */
#ifndef BENCH_MAP_CLIP_H
#define BENCH_MAP_CLIP_H

#include <voxrig/map.h>

#include "octomap_peer.h"

enum {
    CLIP_MOST_FRAMES = 64
};

typedef enum clip_kind {
    CLIP_KITCHEN, /* 7scenes_kitchen: 40 depth images, to 5 m */
    CLIP_KITTI,   /* kitti_00: 5 scans, to 100 m */
} clip_kind;

typedef struct clip {
    clip_kind kind;
    vxr_stream *stream;
    vxr_map *map;
    vxr_ray_options rays;
    int count;
    vxr_pose poses[CLIP_MOST_FRAMES];
    vxr_camera *camera;
    vxr_image depths[CLIP_MOST_FRAMES];
    vxr_buffer scans[CLIP_MOST_FRAMES];
} clip;

bool clip_exists(clip_kind kind);
clip clip_load(vxr_device *device, clip_kind kind);
void clip_unload(clip *self);

void clip_new_map(clip *self, double voxel);
void clip_add(const clip *self, int frame);

/* Gives OctoMap all the frames, and returns its mean seconds for one. */
double clip_add_to_octomap(const clip *self, octomap_peer *peer);

#endif
