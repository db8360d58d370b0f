/* A sphere with nothing around it, and paths from which all of it is seen. */
#include <math.h>

#include "sim/pieces.h"

#define ORBIT 1.5 /* metres from the origin */

static void gather(const vxr_world *world, double time, const double around[3], double reach,
                   vxr_scene *scene)
{
    (void)world;
    (void)time;
    (void)around;
    (void)reach;
    scene->air = (vxr_solid){VXR_SHAPE_BOX, {-1e6, -1e6, -1e6}, {1e6, 1e6, 1e6}, 90};
    vxr_scene_add(scene, (vxr_piece)BALL(0, 0, 0, 50, 190), 0);
}

/* In a turn a camera circles the sphere five times, and passes close to each pole once. */
static vxr_pose camera_pose(const vxr_world *world, int camera, double time)
{
    const double angle = vxr_turned_by(time), share = 2 * M_PI * camera / world->cameras;
    const double longitude = 5 * angle + 2.4 * camera, latitude = 1.3 * sin(angle + share);
    const double place[3] = {ORBIT * cos(latitude) * cos(longitude),
                             ORBIT * cos(latitude) * sin(longitude), ORBIT * sin(latitude)};
    return vxr_camera_looking(place, longitude + M_PI, latitude);
}

/* It goes with the first camera. */
static vxr_pose lidar_pose(const vxr_world *world, double time)
{
    static const vxr_pose forward_and_up = {{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}}};
    const vxr_pose camera = camera_pose(world, 0, time);
    return vxr_pose_compose(&camera, &forward_and_up);
}

const vxr_scenery vxr_sphere_scenery = {gather, camera_pose, lidar_pose,
                                        .known = {{-1, -1, -1}, {1, 1, 1}}};
