/* What stands in a scene, and the paths that the sensors take through it. This runs on the host. */
#ifndef VXR_SIM_SCENE_H
#define VXR_SIM_SCENE_H

#include <voxrig/map.h>
#include <voxrig/sim.h>

#include "base/common.h"

VXR_BEGIN_C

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
    bool moves;
} vxr_solid;

enum {
    VXR_MAX_SOLIDS = 960
};

/* No sensor sees anything farther away, in metres. */
#define VXR_SIM_REACH 130

/* A world at one moment, as far as it can be seen from one place. */
typedef struct vxr_scene {
    vxr_solid air; /* its faces are the walls, or lie beyond all reach */
    int count;
    vxr_solid solids[VXR_MAX_SOLIDS];
} vxr_scene;

typedef struct vxr_world {
    const struct vxr_scenery *scenery;
    int cameras;
    bool still;
    double speed;
    int people;
    double walking_speed;
    bool traffic, parked;
} vxr_world;

/* One of the vxr_sim_scenes. */
typedef struct vxr_scenery {
    /* Sets the air, and adds at least the solids within `reach` of `around`. */
    void (*gather)(const vxr_world *world, double time, const double around[3], double reach,
                   vxr_scene *scene);
    vxr_pose (*camera_pose)(const vxr_world *world, int camera, double time);
    vxr_pose (*lidar_pose)(const vxr_world *world, double time);
    vxr_box known; /* what the true map covers, before it moves along x with the world's speed */
} vxr_scenery;

extern const vxr_scenery vxr_room_scenery, vxr_street_scenery, vxr_sphere_scenery;

/* The moment of their paths at which the sensors are. */
static inline double vxr_path_time(const vxr_world *world, double time)
{
    return world->parked ? 0 : time;
}

void vxr_scene_around(const vxr_world *world, double time, const double point[3], double reach,
                      vxr_scene *scene);
void vxr_scene_seen_from(const vxr_world *world, double time, const vxr_pose *pose,
                         vxr_scene *scene);

/* truth.c */
double vxr_scene_distance(const vxr_scene *scene, const double point[3]);
vxr_status vxr_scene_occupancy(const vxr_scene *scene, const vxr_box *box, double voxel,
                               vxr_snapshot **truth);

VXR_END_C

#endif
