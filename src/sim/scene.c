#include "sim/hit.h"
#include "sim/pieces.h"

vxr_solid vxr_solid_of(vxr_piece piece, double along)
{
    vxr_solid solid = {piece.shape, .gray = piece.gray};
    const int *spans[] = {piece.x, piece.y, piece.z};
    for (int axis = 0; axis < 3; axis++) {
        solid.low[axis] = spans[axis][0] / 100.0 + VXR_OFF_GRID;
        solid.high[axis] = spans[axis][1] / 100.0 + VXR_OFF_GRID;
    }
    solid.low[0] += along;
    solid.high[0] += along;
    return solid;
}

void vxr_scene_add(vxr_scene *scene, vxr_piece piece, double along)
{
    scene->solids[scene->count++] = vxr_solid_of(piece, along);
}

void vxr_scene_around(const vxr_world *world, double time, const double point[3], double reach,
                      vxr_scene *scene)
{
    scene->count = 0;
    world->scenery->gather(world, time, point, fmin(reach, VXR_SIM_REACH), scene);
}

void vxr_scene_seen_from(const vxr_world *world, double time, const vxr_pose *pose,
                         vxr_scene *scene)
{
    const double place[3] = {pose->matrix[0][3], pose->matrix[1][3], pose->matrix[2][3]};
    vxr_scene_around(world, time, place, VXR_SIM_REACH, scene);
}

/* Red, green and blue as multiples of the gray, with 0x80 for 1. */
static uint32_t tint_of(int gray)
{
    static const uint32_t tints[] = {
        0x787c90, /*  60: black plastic */
        0xa87c58, /*  70: dark wood */
        0x7c8090, /*  80: steel */
        0x808084, /*  90: asphalt */
        0x58b858, /* 100: leaves */
        0x5080e8, /* 110: blue */
        0xf05048, /* 120: red */
        0xb88450, /* 130: oak */
        0xb86850, /* 140: brick */
        0xc07048, /* 150: clay */
        0x84807c, /* 160: concrete */
        0x846444, /* 170: floorboards */
        0x6c8c90, /* 180: pale blue */
        0x987850, /* 190: pine */
        0x985020, /* 200: orange */
        0x787878, /* 210: white */
        0x847c48, /* 220: yellow */
    };
    return tints[gray / 10 - 6];
}

vxr_seen vxr_seen_from(const vxr_solid *solid, const vxr_pose *pose)
{
    vxr_seen seen = {.gray = (float)solid->gray,
                     .tint = tint_of(solid->gray) | (solid->moves ? VXR_MOVER_TINT : 0),
                     .shape = solid->shape};
    for (int axis = 0; axis < 3; axis++) {
        const double middle = (solid->low[axis] + solid->high[axis]) / 2;
        seen.centre[axis] = (float)(middle - pose->matrix[axis][3]);
        seen.half[axis] = (float)(solid->high[axis] - middle);
    }
    return seen;
}

double vxr_turned_by(double time)
{
    return 2 * M_PI * fmod(time, VXR_SIM_TURN) / VXR_SIM_TURN;
}

vxr_pose vxr_camera_looking(const double place[3], double yaw, double down)
{
    const double east = cos(yaw), north = sin(yaw), level = cos(down), steep = sin(down);
    return (vxr_pose){{
        {north, -steep * east, level * east, place[0]},
        {-east, -steep * north, level * north, place[1]},
        {0, -level, -steep, place[2]},
    }};
}

vxr_pose vxr_body_heading(const double place[3], double yaw, double pitch, double roll)
{
    const double east = cos(yaw), north = sin(yaw), level = cos(pitch), steep = sin(pitch);
    const vxr_pose headed = {{
        {level * east, -north, steep * east, place[0]},
        {level * north, east, steep * north, place[1]},
        {-steep, 0, level, place[2]},
    }};
    const vxr_pose rolled = {{{1, 0, 0}, {0, cos(roll), -sin(roll)}, {0, sin(roll), cos(roll)}}};
    return vxr_pose_compose(&headed, &rolled);
}
