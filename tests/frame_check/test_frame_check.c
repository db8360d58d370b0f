/* Sensors move through worlds of boxes. Each mistake must bring a warning, with a cure only if that
 * works; and what is right must bring none, whatever walks or drives past. */
#include <math.h>
#include <string.h>

#include <voxrig/frame_check.h>

#include "base/common.h"
#include "support/test.h"
#include "world.h"

enum {
    WIDTH = 64,
    HEIGHT = 48,
};

static const vxr_intrinsics lens = {WIDTH, HEIGHT, 45, 45, 31.5, 23.5};
static char heard[2000];

static void hear(void *data, const char *text)
{
    (void)data;
    vxr_append(heard, sizeof heard, "%s\n", text);
}

static vxr_frame_check *start(vxr_frame_check_options options)
{
    options.struct_size = sizeof options;
    options.listener.hear = hear;
    options.max_range = options.max_range ? options.max_range : INFINITY;
    heard[0] = '\0';
    vxr_frame_check *check = NULL;
    assert_ok(vxr_frame_check_create(&check, &options));
    return check;
}

static const char *end(vxr_frame_check *check)
{
    vxr_frame_check_finish(check);
    vxr_frame_check_destroy(&check);
    return heard;
}

static void show_depth(vxr_frame_check *check, const world *seen, const vxr_pose *truth,
                       const vxr_pose *claimed, bool along_ray)
{
    float depth[WIDTH * HEIGHT];
    if (!vxr_frame_check_wants_frame(check))
        return;
    render_depth(seen, &lens, truth, along_ray, depth);
    vxr_frame_check_see(check, VXR_OPTIONS(vxr_observation, .pose = claimed,
                                           .depth = {depth, 0, WIDTH, HEIGHT, VXR_F32}));
}

static vxr_pose camera_at(double x, double y, double z, double yaw, double pitch)
{
    const vxr_pose body = body_pose(x, y, z, yaw, pitch);
    return vxr_pose_to_optical(&body, VXR_AXES_ROS);
}

static vxr_pose tour(double t)
{
    return camera_at(sin(0.1 * t), 0.8 * cos(0.13 * t), 1.3 + 0.2 * sin(0.3 * t), 0.12 * t + 0.3,
                     0.25 + 0.2 * sin(0.4 * t));
}

/* What the user's file holds. */
typedef struct mistake {
    vxr_axes axes;
    bool inverted, along_ray;
    int quaternion_shift, jump_at;
    double position_scale, late, marker_turn;
} mistake;

static vxr_pose as_written(int frame, mistake made)
{
    const vxr_pose identity = vxr_pose_identity();
    const vxr_pose optical = vxr_pose_to_optical(&identity, made.axes);
    const vxr_pose back = vxr_pose_invert(&optical);
    const vxr_pose marker =
        body_pose(made.marker_turn / 4, 0, 0, made.marker_turn, made.marker_turn);
    vxr_pose pose = tour(frame * (made.late ? 1 + 0.02 * frame : 1) + made.late);
    pose = vxr_pose_compose(&pose, &back);
    pose = vxr_pose_compose(&pose, &marker);
    if (made.jump_at && frame >= made.jump_at) {
        const vxr_pose jump = body_pose(0.5, 0.4, 0.2, 0.2, 0);
        pose = vxr_pose_compose(&jump, &pose);
    }
    if (made.inverted)
        pose = vxr_pose_invert(&pose);
    double p[3], q[4], shifted[4];
    vxr_pose_to_quaternion(&pose, p, q);
    for (int i = 0; i < 4; i++)
        shifted[(i + made.quaternion_shift) % 4] = q[i];
    for (int i = 0; i < 3 && made.position_scale; i++)
        p[i] *= made.position_scale;
    assert_ok(vxr_pose_from_quaternion(&pose, p, shifted));
    return pose;
}

static const char *tour_with(int frames, mistake made, vxr_frame_check_options options)
{
    options.intrinsics = &lens;
    options.has_pose_options = options.can_invert_poses = options.poses_are_text = true;
    vxr_frame_check *check = start(options);
    const world room = furnished_room();
    for (int i = 0; i < frames; i++) {
        const vxr_pose truth = tour(i);
        vxr_pose pose = options.is_static ? vxr_pose_identity() : as_written(i, made);
        if (options.invert_poses)
            pose = vxr_pose_invert(&pose);
        if (options.mounting)
            pose = vxr_pose_compose(&pose, options.mounting);
        pose = vxr_pose_to_optical(&pose, options.axes);
        show_depth(check, &room, &truth, &pose, made.along_ray);
    }
    return end(check);
}

#define MADE(...) ((mistake){__VA_ARGS__})
#define WITH(...) ((vxr_frame_check_options){__VA_ARGS__})

static void each_convention_is_named_and_its_cure_works(void **unused)
{
    (void)unused;
    for (int i = 0; i < 8 * 8; i++) {
        const mistake made = {(vxr_axes)(i & 3), i & 4};
        const vxr_frame_check_options given = {.axes = (vxr_axes)(i >> 3 & 3),
                                               .invert_poses = i & 32};
        const char *said = tour_with(10, made, given);
        assert_int_equal(!!strstr(said, "axes"), made.axes != given.axes);
        assert_int_equal(!!strstr(said, "invert_poses"), made.inverted != given.invert_poses);
        if (made.axes != given.axes)
            assert_contains(said, test_format("with axes = %s", vxr_axes_name(made.axes)));
        if (made.inverted != given.invert_poses)
            assert_contains(said, made.inverted ? "with invert_poses" : "without invert_poses");
        if (made.axes == given.axes && made.inverted == given.invert_poses)
            assert_string_equal(said, "");
    }
}

static void other_misreadings_are_named(void **unused)
{
    (void)unused;
    assert_contains(tour_with(10, MADE(.quaternion_shift = 1), WITH(0)), "w first");
    assert_contains(tour_with(10, MADE(.quaternion_shift = 3), WITH(0)), "w last");
    assert_contains(tour_with(10, MADE(VXR_AXES_ROS, .quaternion_shift = 3), WITH(0)),
                    "axes = ros and if the quaternions have w last");
    assert_contains(tour_with(10, MADE(.position_scale = 1000), WITH(0)), "millimetres");
    assert_contains(tour_with(10, MADE(.position_scale = 100), WITH(0)), "centimetres");
    assert_contains(tour_with(16, MADE(.along_ray = true), WITH(0)), "along each ray");
    assert_contains(tour_with(10, MADE(0), WITH(.depth_scale = 5)), "with depth_scale = 1");

    const vxr_pose marker = body_pose(0.1, 0, 0, 0.4, 0.4), mounting = vxr_pose_invert(&marker);
    assert_string_equal(tour_with(10, MADE(.marker_turn = 0.4), WITH(.mounting = &mounting)), "");
    assert_contains(
        tour_with(10, MADE(.inverted = true, .marker_turn = 0.4), WITH(.mounting = &mounting)),
        "with invert_poses");
}

static void a_mistake_with_no_cure_is_given_none(void **unused)
{
    (void)unused;
    const mistake kinds[] = {{.marker_turn = 0.35},    {.marker_turn = 0.7},
                             {.marker_turn = 2},       {.late = 6},
                             {.position_scale = 3.28}, {.inverted = true, .marker_turn = 1}};
    for (size_t i = 0; i < VXR_COUNT_OF(kinds); i++) {
        assert_contains(tour_with(24, kinds[i], WITH(0)), "do not line up");
        assert_null(strstr(heard, "would"));
    }
    assert_contains(tour_with(6, MADE(0), WITH(.is_static = true)), "in place of is_static");
    assert_contains(tour_with(40, MADE(.jump_at = 20), WITH(0)), "from about frame 2");
    assert_string_equal(tour_with(200, MADE(0), WITH(0)), "");
}

/* `distance` is from the camera to the near side of somebody who crosses its view. */
static const char *watch_a_passer_by(double distance, double turn_from_frame)
{
    vxr_frame_check *check = start(WITH(.intrinsics = &lens, .is_static = true));
    const vxr_pose still = vxr_pose_identity();
    for (int i = 0; i < 100; i++) {
        world room = furnished_room();
        const double x = distance - 1, y = 0.08 * i - 2;
        room.things[room.count++] = (box){{x, y - 0.3, 0}, {x + 0.3, y + 0.3, 1.8}};
        const vxr_pose truth = camera_at(-1, 0, 1.2, i < turn_from_frame ? 0 : 0.6, 0.1);
        show_depth(check, &room, &truth, &still, false);
    }
    return end(check);
}

static void people_may_pass_a_still_camera_but_not_turn_it(void **unused)
{
    (void)unused;
    for (int decimetres = 3; decimetres < 25; decimetres += 4)
        assert_string_equal(watch_a_passer_by(0.1 * decimetres, INFINITY), "");
    assert_contains(watch_a_passer_by(2, 70), "seems to move");
}

static void people_may_walk_past_a_moving_camera(void **unused)
{
    (void)unused;
    vxr_frame_check *check = start(WITH(.intrinsics = &lens));
    for (int i = 0; i < 120; i++) {
        world room = furnished_room();
        for (int person = 0; person < 4; person++) {
            const double angle = 1.6 * person + (person % 2 ? 0.1 : -0.07) * i;
            const double x = 1.9 * cos(angle), y = 1.7 * sin(angle);
            room.things[room.count++] = (box){{x - 0.25, y - 0.25, 0}, {x + 0.25, y + 0.25, 1.8}};
        }
        const vxr_pose pose = tour(i / 2.0);
        show_depth(check, &room, &pose, &pose, false);
    }
    assert_string_equal(end(check), "");
}

typedef enum drive_poses {
    TRUE_POSES,
    NO_POSES,
    INVERTED_POSES,
    CAMERAS_POSES,
} drive_poses;

static const char *drive(int rings, drive_poses kind, double max_range)
{
    enum {
        COLUMNS = 300
    };
    static float points[3 * 16 * COLUMNS];
    vxr_frame_check *check = start(WITH(.is_static = kind == NO_POSES, .max_range = max_range,
                                        .has_pose_options = true, .can_invert_poses = true));
    for (int i = 0; i < 14; i++) {
        world road = street();
        road.things[road.count++] = (box){{30 - 1.5 * i, 2, 0}, {34.5 - 1.5 * i, 4, 1.6}};
        road.things[road.count++] = (box){{i + 12, -1, 0}, {i + 17, 1, 2}}; /* just ahead */
        vxr_pose pose = body_pose(i, 0.3 * sin(0.3 * i), rings > 1 ? 1.7 : 0.5, 0.03 * i, 0);
        render_scan(&road, rings, COLUMNS, &pose, points);
        if (kind == NO_POSES)
            pose = vxr_pose_identity();
        if (kind == INVERTED_POSES)
            pose = vxr_pose_invert(&pose);
        if (kind == CAMERAS_POSES)
            pose = vxr_pose_to_optical(&pose, VXR_AXES_ROS);
        vxr_frame_check_see(check, VXR_OPTIONS(vxr_observation, .pose = &pose, .points = points,
                                               .point_count = (size_t)rings * COLUMNS));
    }
    return end(check);
}

static void lidars_are_checked_in_traffic(void **unused)
{
    (void)unused;
    for (int rings = 1; rings <= 16; rings += 15) {
        assert_string_equal(drive(rings, TRUE_POSES, 80), "");
        assert_contains(drive(rings, NO_POSES, 0), "seems to move");
        assert_contains(drive(rings, INVERTED_POSES, 0), "with invert_poses");
    }
    assert_contains(drive(16, CAMERAS_POSES, 0), "as KITTI's are");
    assert_contains(drive(16, TRUE_POSES, 5), "beyond the range of 5 m");
}

static const char *one_wall(vxr_format format, float value, vxr_frame_check_options options)
{
    float floats[WIDTH * HEIGHT];
    uint16_t integers[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        floats[i] = i % 3 ? value : NAN;
        integers[i] = i % 3 ? (uint16_t)value : UINT16_MAX;
    }
    options.intrinsics = &lens;
    vxr_frame_check *check = start(options);
    const vxr_pixels depth = {format == VXR_U16 ? (void *)integers : floats, 0, WIDTH, HEIGHT,
                              format};
    vxr_frame_check_see(check, VXR_OPTIONS(vxr_observation, .depth = depth));
    vxr_frame_check_destroy(&check);
    return heard;
}

static void one_frame_without_a_pose_shows_a_wrong_scale(void **unused)
{
    (void)unused;
    assert_string_equal(one_wall(VXR_U16, 2000, WITH(.max_range = 5)), "");
    assert_string_equal(one_wall(VXR_F32, 2, WITH(0)), "");
    assert_string_equal(one_wall(VXR_U16, 0, WITH(.max_range = 5)), "");
    assert_contains(one_wall(VXR_U16, 2000, WITH(.depth_scale = 1000)), "try depth_scale = 0.001");
    assert_contains(one_wall(VXR_F32, 2000, WITH(0)), "try depth_scale = 0.001");
    assert_contains(one_wall(VXR_F32, 2, WITH(.depth_scale = 0.001)), "try depth_scale = 1");
    assert_contains(one_wall(VXR_U16, 9000, WITH(.max_range = 5)), "raise max_range");
}

static void nonsense_is_refused_or_passed_over(void **unused)
{
    (void)unused;
    vxr_frame_check *check = NULL;
    assert_fails(vxr_frame_check_create(&check, VXR_OPTIONS(vxr_frame_check_options, .axes = 9)),
                 VXR_ERROR_ARGUMENT, "axes");
    assert_false(vxr_frame_check_wants_frame(NULL));

    uint64_t state = 1;
    float bits[3 * WIDTH * HEIGHT];
    for (int camera = 0; camera < 2; camera++) {
        check = start(WITH(.intrinsics = camera ? &lens : NULL, .max_range = 5));
        vxr_frame_check_see(check, NULL);
        for (int i = 0; i < 30; i++) {
            vxr_pose pose;
            test_random_bytes(&state, &pose, sizeof pose);
            test_random_bytes(&state, bits, sizeof bits);
            for (size_t k = 0; k < VXR_COUNT_OF(bits) && i % 2 == 0; k++)
                bits[k] = 2;
            vxr_frame_check_see(check, VXR_OPTIONS(vxr_observation, .pose = &pose, .points = bits,
                                                   .point_count = WIDTH * HEIGHT,
                                                   .depth = {bits, 0, WIDTH, HEIGHT, VXR_F32}));
        }
        assert_null(strstr(end(check), "would"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_convention_is_named_and_its_cure_works),
        cmocka_unit_test(other_misreadings_are_named),
        cmocka_unit_test(a_mistake_with_no_cure_is_given_none),
        cmocka_unit_test(people_may_pass_a_still_camera_but_not_turn_it),
        cmocka_unit_test(people_may_walk_past_a_moving_camera),
        cmocka_unit_test(lidars_are_checked_in_traffic),
        cmocka_unit_test(one_frame_without_a_pose_shows_a_wrong_scale),
        cmocka_unit_test(nonsense_is_refused_or_passed_over),
    };
    return test_main(tests);
}
