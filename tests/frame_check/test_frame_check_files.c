/* A camera moves through a box. Each mistake in the files must bring the warning that mends it. */
#include <math.h>
#include <stdio.h>

#include <voxrig/io/image_file.h>

#include "recordings/playback.h"

enum {
    WIDTH = 160,
    HEIGHT = 120,
    FOCAL = 100,
    FRAMES = 10
};

static vxr_pose pose_at(int frame)
{
    const double t = frame, q[] = {0.3 + 0.02 * t, 0.5 - 0.07 * t, 0.2 + 0.03 * t, 0.7};
    const double length = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    vxr_pose pose;
    assert_ok(vxr_pose_from_quaternion(
        &pose, (double[]){0.9 - 0.15 * t, 0.1 * t - 0.3, 0.6 - 0.12 * t},
        (double[]){q[0] / length, q[1] / length, q[2] / length, q[3] / length}));
    return pose;
}

static double depth_of_wall(const vxr_pose *pose, int x, int y)
{
    static const double half_sides[] = {2.5, 1.5, 2};
    double nearest = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double *m = pose->matrix[axis];
        const double speed =
            m[0] * (x - WIDTH / 2.0) / FOCAL + m[1] * (y - HEIGHT / 2.0) / FOCAL + m[2];
        nearest = fmin(nearest, (copysign(half_sides[axis], speed) - m[3]) / speed);
    }
    return nearest;
}

static void write_frames(const char *folder, double units)
{
    static uint16_t samples[HEIGHT][WIDTH];
    for (int i = 0; i < FRAMES; i++) {
        const vxr_pose pose = pose_at(i);
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                samples[y][x] = (uint16_t)lround(units * depth_of_wall(&pose, x, y));
        assert_ok(vxr_image_file_write(test_path("%s/%d.pgm", folder, i),
                                       &(vxr_pixels){samples, 0, WIDTH, HEIGHT, VXR_U16}));
    }
}

typedef enum mistake {
    NO_MISTAKE,
    INVERTED,
    OPENGL,
    ROS,
    NED,
    W_FIRST,
    MILLIMETRES
} mistake;

static const char *write_poses(mistake kind)
{
    static const vxr_pose opengl = {{{1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, -1, 0}}};
    static const vxr_pose ros = {{{0, -1, 0, 0}, {0, 0, -1, 0}, {1, 0, 0, 0}}};
    static const vxr_pose ned = {{{0, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 0, 0}}};
    const char *text = "", *path = test_path("poses.txt");
    for (int i = 0; i < FRAMES; i++) {
        vxr_pose pose = pose_at(i);
        if (kind == INVERTED)
            pose = vxr_pose_invert(&pose);
        if (kind == OPENGL || kind == ROS)
            pose = vxr_pose_compose(&pose, kind == ROS ? &ros : &opengl);
        if (kind == NED)
            pose = vxr_pose_compose(&pose, &ned);
        double p[3], q[4];
        vxr_pose_to_quaternion(&pose, p, q);
        for (int k = 0; k < 3; k++)
            text = test_format("%s%f ", text, p[k] * (kind == MILLIMETRES ? 1000 : 1));
        for (int k = 0; k < 4; k++)
            text =
                test_format("%s%f%s", text, q[(k + 3 * (kind == W_FIRST)) % 4], k < 3 ? " " : "\n");
    }
    test_write_text(path, text);
    return path;
}

static const char *warnings(const char *folder, mistake kind, vxr_recording_options options)
{
    options.struct_size = sizeof options;
    options.calibration = "100,100,80,60";
    options.poses = write_poses(kind);
    return play_well(test_path("%s", folder), &options)->warnings;
}

#define WITH(...) ((vxr_recording_options){__VA_ARGS__})

static void a_wrong_pose_convention_is_named_and_its_remedy_works(void **state)
{
    (void)state;
    write_frames("mm", 1000);
    assert_string_equal(warnings("mm", NO_MISTAKE, WITH(0)), "");
    assert_contains(warnings("mm", INVERTED, WITH(0)), "with invert_poses");
    assert_string_equal(warnings("mm", INVERTED, WITH(.invert_poses = true)), "");
    assert_contains(warnings("mm", NO_MISTAKE, WITH(.invert_poses = true)), "without invert_poses");
    assert_contains(warnings("mm", OPENGL, WITH(0)), "with axes = opengl");
    assert_string_equal(warnings("mm", OPENGL, WITH(.axes = VXR_AXES_OPENGL)), "");
    assert_contains(warnings("mm", ROS, WITH(0)), "with axes = ros");
    assert_string_equal(warnings("mm", ROS, WITH(.axes = VXR_AXES_ROS)), "");
    assert_contains(warnings("mm", NED, WITH(0)), "with axes = ned");
    assert_string_equal(warnings("mm", NED, WITH(.axes = VXR_AXES_NED)), "");
    assert_contains(play_well(test_path("mm"), VXR_OPTIONS(vxr_recording_options, .is_static = true,
                                                           .calibration = "100,100,80,60"))
                        ->warnings,
                    "seems to move");
    assert_contains(warnings("mm", W_FIRST, WITH(0)), "w first");
    assert_contains(warnings("mm", MILLIMETRES, WITH(0)), "millimetres");
}

static void a_wrong_depth_scale_is_named_and_its_remedy_works(void **state)
{
    (void)state;
    write_frames("fifths", 5000);
    assert_contains(warnings("fifths", NO_MISTAKE, WITH(0)), "depth_scale = 0.0002");
    assert_string_equal(warnings("fifths", NO_MISTAKE, WITH(.depth_scale = 0.0002)), "");
    assert_contains(warnings("fifths", NO_MISTAKE, WITH(.depth_scale = 5000)),
                    "depth_scale = 0.0002");
    write_frames("mm", 1000);
    assert_contains(warnings("mm", NO_MISTAKE, WITH(.depth_scale = 1)), "depth_scale = 0.001");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_pose_convention_is_named_and_its_remedy_works),
        cmocka_unit_test(a_wrong_depth_scale_is_named_and_its_remedy_works),
    };
    return test_main(tests);
}
