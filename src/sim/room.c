/* A furnished room, and the loop that the sensors travel in it. */
#include "sim/pieces.h"

#include <math.h>

/* clang-format off */
#define LEGS(x0, x1, y0, y1, r, top) \
    POLE(x0, y0, r, 0, top, 80), POLE(x1, y0, r, 0, top, 80), \
    POLE(x0, y1, r, 0, top, 80), POLE(x1, y1, r, 0, top, 80)
#define CHAIR(x, y, back_x) \
    BOX(x - 20, x + 20, y - 20, y + 20, 40, 45, 120), \
    BOX(back_x, back_x + 5, y - 20, y + 20, 45, 95, 120), \
    LEGS(x - 18, x + 18, y - 18, y + 18, 2, 40)
/* clang-format on */

/* From the middle of the floor. Nothing under the sensors' loop is over 95 high. */
static const vxr_piece room = BOX(-300, 300, -250, 250, 0, 260, 170);

/* The first piece is the one that rolls. */
static const vxr_piece furniture[] = {
    BALL(-80, -120, 20, 20, 200),
    /* A sofa, with a low table before it and a picture above. */
    BOX(-200, -20, 160, 230, 0, 45, 110),
    BOX(-220, 0, 230, 250, 0, 90, 100),
    BOX(-220, -200, 160, 230, 0, 65, 100),
    BOX(-20, 0, 160, 230, 0, 65, 100),
    BOX(-160, -60, 50, 110, 35, 40, 190),
    LEGS(-155, -65, 55, 105, 2, 35),
    BOX(-170, -50, 245, 250, 120, 180, 80),
    /* A standard lamp. */
    POLE(-260, 210, 15, 0, 4, 70),
    POLE(-260, 210, 2, 4, 140, 70),
    POLE(-260, 210, 20, 140, 170, 220),
    /* A bookcase. */
    BOX(80, 85, 215, 250, 0, 180, 130),
    BOX(215, 220, 215, 250, 0, 180, 130),
    BOX(85, 215, 215, 250, 0, 10, 130),
    BOX(85, 215, 215, 250, 55, 60, 130),
    BOX(85, 215, 215, 250, 115, 120, 130),
    BOX(85, 215, 215, 250, 175, 180, 130),
    BOX(85, 145, 225, 250, 60, 90, 70),
    BOX(170, 215, 225, 250, 120, 150, 200),
    /* A dining table with four chairs. */
    BOX(120, 210, -90, 70, 70, 75, 190),
    LEGS(128, 202, -82, 62, 3, 70),
    CHAIR(85, -45, 65),
    CHAIR(85, 25, 65),
    CHAIR(245, -45, 260),
    CHAIR(245, 25, 260),
    /* An armchair. */
    BOX(-270, -200, 20, 80, 0, 45, 110),
    BOX(-290, -270, 5, 95, 0, 90, 100),
    BOX(-270, -200, 5, 20, 0, 65, 100),
    BOX(-270, -200, 80, 95, 0, 65, 100),
    /* A television on a sideboard. */
    BOX(-190, -30, -250, -205, 0, 50, 140),
    POLE(-110, -230, 5, 50, 60, 60),
    BOX(-165, -55, -235, -225, 60, 125, 60),
    /* A potted tree. */
    POLE(-255, -200, 18, 0, 35, 150),
    POLE(-255, -200, 2, 35, 90, 70),
    BALL(-255, -200, 115, 32, 100),
    /* A door, and a coat stand. */
    BOX(110, 200, -250, -245, 0, 200, 110),
    POLE(255, -205, 18, 0, 4, 70),
    POLE(255, -205, 2, 4, 175, 70),
    BOX(235, 275, -206, -204, 160, 163, 70),
    BOX(254, 256, -225, -185, 160, 163, 70),
};

/* People walk to and fro between these, in metres, clear of the furniture but not of each other. */
static const double walks[][2][2] = {
    {{0.2, -2.0}, {0.2, 1.2}},
    {{-1.9, -1.35}, {2.1, -1.35}},
    {{-1.6, -0.05}, {0.5, -2.0}},
    {{0.25, 0.2}, {-1.6, -1.6}},
};

static void add_person(const vxr_world *world, int number, double time, vxr_scene *scene)
{
    const double(*ends)[2] = walks[(size_t)number % VXR_COUNT_OF(walks)];
    const double length = hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]);
    const double walked = world->walking_speed * time + 0.9 * number;
    const double out = remainder(walked, 2 * length) / length, way = out < 0 ? -1 : 1;
    double place[3] = {0}, heading[2];
    for (int axis = 0; axis < 2; axis++) {
        place[axis] = ends[0][axis] + fabs(out) * (ends[1][axis] - ends[0][axis]);
        heading[axis] = way * (ends[1][axis] - ends[0][axis]) / length;
    }
    vxr_scene_add_person(scene, number, place, heading, way * walked);
}

_Static_assert(VXR_COUNT_OF(furniture) + (size_t)VXR_MAX_SIM_PEOPLE * VXR_PERSON_PIECES <=
                   VXR_MAX_SOLIDS,
               "a view has room for each piece");

static void gather(const vxr_world *world, double time, const double around[3], double reach,
                   vxr_scene *scene)
{
    (void)around;
    (void)reach;
    scene->air = vxr_solid_of(room, 0);
    for (size_t i = 0; i < VXR_COUNT_OF(furniture); i++)
        vxr_scene_add(scene, furniture[i], 0);
    const double rolled = world->still ? 0 : 1.2 * sin(vxr_turned_by(time));
    scene->solids[0].low[0] += rolled;
    scene->solids[0].high[0] += rolled;
    scene->solids[0].moves = !world->still;
    for (int number = 0; number < world->people; number++)
        add_person(world, number, time, scene);
}

/* A camera circles the middle of the room, and looks down and across it. */
static vxr_pose camera_pose(const vxr_world *world, int camera, double time)
{
    const double start = 2 * M_PI * camera / world->cameras, angle = start + vxr_turned_by(time);
    const double sway = 3 * vxr_turned_by(time) + 2.4 * camera;
    const double yaw = angle + (camera % 2 ? -2.2 : 2.2), down = 0.45 + 0.1 * sin(sway);
    const double place[3] = {1.6 * cos(angle), 1.25 * sin(angle), 1.7 + 0.05 * cos(sway)};
    return vxr_camera_looking(place, yaw, down);
}

static vxr_pose lidar_pose(const vxr_world *world, double time)
{
    (void)world;
    const double angle = vxr_turned_by(time);
    const double place[3] = {1.6 * cos(angle), 1.25 * sin(angle), 1.2};
    return vxr_body_heading(place, angle + M_PI / 2, 0.1 * sin(3 * angle), 0.1 * sin(2 * angle));
}

const vxr_scenery vxr_room_scenery = {gather, camera_pose, lidar_pose,
                                      .known = {{-4, -4, -1}, {4, 4, 3}}};
