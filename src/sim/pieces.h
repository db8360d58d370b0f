/* What the sceneries are written with. */
#ifndef VXR_SIM_PIECES_H
#define VXR_SIM_PIECES_H

#include "sim/scene.h"

/* A solid, in centimetres. Its gray, a multiple of 10 from 60 to 220, also picks its colour. */
typedef struct vxr_piece {
    vxr_shape shape;
    int x[2], y[2], z[2];
    int gray;
} vxr_piece;

/* clang-format off */
#define BOX(x0, x1, y0, y1, z0, z1, gray) {VXR_SHAPE_BOX, {x0, x1}, {y0, y1}, {z0, z1}, gray}
#define POLE(x, y, r, z0, z1, gray) \
    {VXR_SHAPE_CYLINDER, {(x) - (r), (x) + (r)}, {(y) - (r), (y) + (r)}, {z0, z1}, gray}
#define BALL(x, y, z, r, gray) \
    {VXR_SHAPE_BALL, {(x) - (r), (x) + (r)}, {(y) - (r), (y) + (r)}, {(z) - (r), (z) + (r)}, gray}
/* clang-format on */

/* Every piece is moved by this on each axis. Surfaces that lay on the faces of voxels would belong
 * to either side by chance. */
#define VXR_OFF_GRID 0.03

/* `along` moves it by so many metres on x. */
vxr_solid vxr_solid_of(vxr_piece piece, double along);
void vxr_scene_add(vxr_scene *scene, vxr_piece piece, double along);

/* people.c. `place` is added to the piece's own; a person stands on it, and `heading` is a unit
 * vector. */
enum {
    VXR_PERSON_PIECES = 9
};
void vxr_scene_add_mover(vxr_scene *scene, vxr_piece piece, const double place[3]);
void vxr_scene_add_person(vxr_scene *scene, int number, const double place[3],
                          const double heading[2], double walked);

/* The angle that a loop of VXR_SIM_TURN seconds has reached. */
double vxr_turned_by(double time);

/* A level camera that is then tipped `down`. A `yaw` of 0 looks along x. */
vxr_pose vxr_camera_looking(const double place[3], double yaw, double down);

/* A frame with x forward and z up. */
vxr_pose vxr_body_heading(const double place[3], double yaw, double pitch, double roll);

#endif
