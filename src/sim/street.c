/* A street along x, and the vehicle that drives down it. Each side is a row of plots, and what
 * stands on a plot follows from its number, so no stretch repeats and none is stored. */
#include <math.h>

#include "sim/pieces.h"
#include "sim/sim.h"

/* Centimetres. Across the street they count from its middle. */
enum {
    PLOT = 1200,
    PARKING = 350,
    KERB = 550,
    KERB_HEIGHT = 12,
    POSTS = 620,
    BACK = 2400,
    SIDE_STREET_END = 4000,
    MOST_PIECES = 11, /* on a plot */
    FOOTPATH = 735,
    LANE = 255,
    CAR_PIECES = 6,
    CAR_GAP = 6000,     /* in each lane */
    PEOPLE_GAP = 10000, /* after which they repeat */
};

_Static_assert(2 * MOST_PIECES * (200 * VXR_SIM_REACH / PLOT + 4) +
                       2 * CAR_PIECES * (200 * VXR_SIM_REACH / CAR_GAP + 2) +
                       VXR_MAX_SIM_PEOPLE * VXR_PERSON_PIECES *
                           (200 * VXR_SIM_REACH / PEOPLE_GAP + 2) <=
                   VXR_MAX_SOLIDS,
               "a scene has room for all that is in reach");

typedef struct plot {
    vxr_scene *scene;
    double start;
    bool is_on_the_right;
    uint64_t dice;
} plot;

/* From `low` to `high`, both included. Each call is a statement of its own, to fix their order. */
static int roll(plot *plot, int low, int high)
{
    plot->dice = vxr_sim_stir(plot->dice, 0);
    return low + (int)((plot->dice >> 24) % (uint64_t)(high - low + 1));
}

static void place(const plot *plot, vxr_piece piece)
{
    if (plot->is_on_the_right) {
        const int near = piece.y[0];
        piece.y[0] = -piece.y[1];
        piece.y[1] = -near;
    }
    vxr_scene_add(plot->scene, piece, plot->start);
}
#define PLACE(plot, piece) place(plot, (vxr_piece)piece)

static void build_house(plot *plot)
{
    static const int walls[] = {130, 140, 150, 170, 180, 190, 210};
    const int wall = walls[roll(plot, 0, VXR_COUNT_OF(walls) - 1)];
    const int front = roll(plot, 900, 1250);
    const int height = roll(plot, 600, 1600);
    const int alley = roll(plot, 0, 2) ? 0 : roll(plot, 100, 300);
    PLACE(plot, BOX(alley, PLOT, front, BACK, 0, height, wall));
    const int porch = roll(plot, 320, 550);
    PLACE(plot, BOX(porch, porch + 180, front - 90, front, 0, 280, 160));
    const int balcony = roll(plot, 750, 900);
    PLACE(plot, BOX(balcony, balcony + 260, front - 110, front, 340, 440, 80));
}

static void furnish_pavement(plot *plot)
{
    const int x = roll(plot, 200, 1000);
    if (roll(plot, 0, 1)) {
        PLACE(plot, POLE(x, POSTS, 9, 0, 650, 80));
        PLACE(plot, BOX(x - 12, x + 12, POSTS - 170, POSTS, 630, 650, 80));
    } else {
        const int crown = roll(plot, 110, 190);
        PLACE(plot, POLE(x, POSTS + 30, 17, 0, 320, 70));
        PLACE(plot, BALL(x, POSTS + 30, 290 + crown, crown, 100));
    }
    if (!roll(plot, 0, 2))
        PLACE(plot, POLE(x + 120, POSTS, 28, 0, 105, 220));
}

static void park_car(plot *plot)
{
    static const int paints[] = {60, 110, 120, 200, 210, 220};
    const int paint = paints[roll(plot, 0, VXR_COUNT_OF(paints) - 1)];
    const int back = roll(plot, 50, 650);
    const int front = back + roll(plot, 380, 490);
    const int roof = roll(plot, 140, 195);
    const int near = PARKING, far = KERB - 20;
    PLACE(plot, BOX(back, front, near, far, 28, 92, paint));
    PLACE(plot, BOX(back + 50, front - 120, near + 12, far - 12, 92, roof, paint));
    PLACE(plot, BOX(back + 50, back + 110, near + 5, far - 5, 0, 28, 60));
    PLACE(plot, BOX(front - 110, front - 50, near + 5, far - 5, 0, 28, 60));
}

static void fill_plot(plot *plot)
{
    const bool is_side_street = !roll(plot, 0, 8);
    if (is_side_street) {
        PLACE(plot, BOX(0, PLOT, SIDE_STREET_END, SIDE_STREET_END + 1000, 0, 1200, 140));
        return;
    }
    PLACE(plot, BOX(0, PLOT, KERB, BACK, 0, KERB_HEIGHT, 160));
    build_house(plot);
    furnish_pavement(plot);
    if (roll(plot, 0, 2))
        park_car(plot);
}

/* Of things that repeat every `gap` metres from `x`, the first that may be within reach. */
static double first_from(double x, double gap, double low)
{
    return x + gap * ceil((low - 5 - x) / gap);
}

/* Cars keep right: at 12 m/s against the vehicle, and at 15 m/s with it. */
static void add_traffic(double time, double low, double high, vxr_scene *scene)
{
    static const vxr_piece car[CAR_PIECES] = {
        BOX(-215, 215, -85, 85, 28, 92, 120), BOX(-130, 110, -75, 75, 92, 150, 120),
        BOX(-165, -105, -80, -58, 0, 28, 60), BOX(105, 165, -80, -58, 0, 28, 60),
        BOX(-165, -105, 58, 80, 0, 28, 60),   BOX(105, 165, 58, 80, 0, 28, 60),
    };
    const double gap = CAR_GAP / 100.0;
    for (int lane = 0; lane < 2; lane++) {
        const double first = first_from(lane ? 15 * time - 12 : 40 - 12 * time, gap, low);
        for (int i = 0; first + i * gap < high + 5; i++)
            for (int piece = 0; piece < CAR_PIECES; piece++)
                vxr_scene_add_mover(
                    scene, car[piece],
                    (const double[]){first + i * gap, (lane ? -LANE : LANE) / 100.0, 0});
    }
}

/* They walk both ways on both pavements, and keep the pavement's height over side streets. */
static void add_people(const vxr_world *world, double time, double low, double high,
                       vxr_scene *scene)
{
    const double gap = PEOPLE_GAP / 100.0, walked = world->walking_speed * time;
    for (int number = 0; number < world->people; number++) {
        const double heading[2] = {number & 2 ? 1 : -1, 0},
                     y = (number & 1 ? -FOOTPATH : FOOTPATH) / 100.0;
        const double first =
            first_from(10 + gap * number / world->people + heading[0] * walked, gap, low);
        for (int i = 0; first + i * gap < high + 5; i++)
            vxr_scene_add_person(scene, number,
                                 (const double[]){first + i * gap, y, KERB_HEIGHT / 100.0}, heading,
                                 walked);
    }
}

static void gather(const vxr_world *world, double time, const double around[3], double reach,
                   vxr_scene *scene)
{
    const double wide = 2.0 * VXR_SIM_REACH, length = PLOT / 100.0;
    scene->air = (vxr_solid){
        VXR_SHAPE_BOX,
        {around[0] - wide, around[1] - wide, VXR_OFF_GRID},
        {around[0] + wide, around[1] + wide, fabs(around[2]) + wide},
        90,
    };
    const int64_t first = (int64_t)floor((around[0] - VXR_OFF_GRID - reach) / length);
    for (int64_t number = first; (double)number * length <= around[0] + reach; number++) {
        for (int side = 0; side < 2; side++) {
            const uint64_t dice = vxr_sim_stir(vxr_sim_stir(1, (uint64_t)number), (uint64_t)side);
            fill_plot(&(plot){scene, (double)number * length, side, dice});
        }
    }
    if (world->traffic)
        add_traffic(time, around[0] - reach, around[0] + reach, scene);
    add_people(world, time, around[0] - reach, around[0] + reach, scene);
}

/* The vehicle weaves within the road, and rocks on its springs. */
static vxr_pose lidar_pose(const vxr_world *world, double time)
{
    const double x = world->speed * time;
    const double place[3] = {x, 0.9 * sin(x / 11) + 0.6 * sin(x / 37), 1.8 + 0.02 * sin(x / 3)};
    const double slope = 0.9 / 11 * cos(x / 11) + 0.6 / 37 * cos(x / 37);
    return vxr_body_heading(place, atan(slope), 0.01 * sin(x / 4), 0.02 * sin(x / 7));
}

/* The cameras look outwards from a ring under the lidar, and the first looks ahead. */
static vxr_pose camera_pose(const vxr_world *world, int camera, double time)
{
    const double yaw = 2 * M_PI * camera / world->cameras;
    const double place[3] = {0.3 * cos(yaw), 0.3 * sin(yaw), -0.2};
    const vxr_pose body = lidar_pose(world, time), mounting = vxr_camera_looking(place, yaw, 0.08);
    return vxr_pose_compose(&body, &mounting);
}

const vxr_scenery vxr_street_scenery = {gather, camera_pose, lidar_pose,
                                        .known = {{-20, -13, 0}, {20, 13, 6}}};
