/* The room, what stands in it, and the cameras' paths. Everything here runs on the host. */
#ifndef VXR_SIM_SCENE_H
#define VXR_SIM_SCENE_H

#include <voxrig/sim.h>

#include "base/common.h"

typedef enum vxr_shape {
    VXR_SHAPE_BOX,
    VXR_SHAPE_CYLINDER, /* upright */
    VXR_SHAPE_BALL,
} vxr_shape;

/* A shape that fills its bounds. */
typedef struct vxr_solid {
    vxr_shape shape;
    double low[3], high[3];
    int gray;
} vxr_solid;

enum {
    VXR_MAX_SOLIDS = 80
};

typedef struct vxr_scene {
    vxr_solid room; /* the air */
    int count;
    vxr_solid solids[VXR_MAX_SOLIDS];
} vxr_scene;

/* The settings that the room and the paths depend on. */
typedef struct vxr_world {
    int cameras;
    bool still;
} vxr_world;

void vxr_scene_at(vxr_world world, double time, vxr_scene *scene);
vxr_pose vxr_camera_path(vxr_world world, int camera, double time);

double vxr_scene_distance(const vxr_scene *scene, const double point[3]);
vxr_status vxr_scene_occupancy(const vxr_scene *scene, double voxel, vxr_snapshot **truth);

#endif
