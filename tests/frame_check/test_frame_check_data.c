/* Real recordings bring no warning as they are, and the right one when their poses are spoilt. */
#include <stdlib.h>

#include <voxrig/frame_check.h>
#include <voxrig/io/recording.h>

#include "base/common.h"
#include "support/test.h"

typedef enum spoiling {
    AS_THEY_ARE,
    INVERTED,
    STATIC,
    OFF_THE_SENSOR,
    SPOILINGS
} spoiling;

static const char *const expected[] = {"", "if they were inverted", "seems to move", "not line up"};

/* One check for each spoiling, so that the files are read once. */
typedef struct checks {
    vxr_frame_check *each[SPOILINGS];
    char heard[SPOILINGS][1000];
} checks;

static void hear(void *heard, const char *text)
{
    vxr_append(heard, 1000, "%s\n", text);
}

static void start(checks *all, const char *name, const vxr_intrinsics *lens, double depth_scale)
{
    *all = (checks){0};
    for (int i = 0; i < SPOILINGS; i++)
        assert_ok(vxr_frame_check_create(
            &all->each[i], VXR_OPTIONS(vxr_frame_check_options, .name = name, .intrinsics = lens,
                                       .depth_scale = depth_scale, .is_static = i == STATIC,
                                       .max_range = 80, .listener = {hear, all->heard[i]})));
}

static void show(checks *all, const vxr_pose *pose, vxr_observation frame)
{
    static const vxr_pose askew = {
        {{0.6, -0.48, 0.64, 0.2}, {0.8, 0.36, -0.48, 0}, {0, 0.8, 0.6, 0}}};
    const vxr_pose poses[] = {*pose, vxr_pose_invert(pose), vxr_pose_identity(),
                              vxr_pose_compose(pose, &askew)};
    frame.struct_size = sizeof frame;
    for (int i = 0; i < SPOILINGS; i++) {
        frame.pose = &poses[i];
        vxr_frame_check_see(all->each[i], &frame);
    }
}

static void end(checks *all)
{
    for (int i = 0; i < SPOILINGS; i++) {
        vxr_frame_check_finish(all->each[i]);
        vxr_frame_check_destroy(&all->each[i]);
    }
    assert_string_equal(all->heard[AS_THEY_ARE], "");
    for (int i = 1; i < SPOILINGS; i++)
        assert_contains(all->heard[i], expected[i]);
}

static void depth_cameras(void **unused)
{
    (void)unused;
    static const char *const sets[][2] = {{"7scenes_kitchen"},
                                          {"7scenes_kitchen_run"},
                                          {"3dmatch_sample"},
                                          {"tum_fr1_rpy", "517.3,516.5,318.6,255.3"}};
    for (size_t i = 0; i < VXR_COUNT_OF(sets); i++) {
        vxr_recording *recording = NULL;
        assert_ok(
            vxr_recording_open(&recording, test_data_path(sets[i][0]),
                               VXR_OPTIONS(vxr_recording_options, .calibration = sets[i][1])));
        const vxr_sensor *sensor = vxr_recording_sensor(recording, 0);
        checks all;
        start(&all, sets[i][0], &sensor->intrinsics, sensor->depth_scale);
        const vxr_recorded_frame *frame;
        while (vxr_recording_next(recording, &frame) == VXR_OK && frame)
            show(&all, &frame->pose, (vxr_observation){.depth = frame->depth});
        vxr_recording_close(&recording);
        end(&all);
    }
}

static void lidar_drives(void **unused)
{
    (void)unused;
    static const char *const sets[] = {"kitti_00", "oncoming_car"};
    for (size_t i = 0; i < VXR_COUNT_OF(sets); i++) {
        char *rows =
            (char *)test_read_file(test_data_path(test_format("%s/poses.txt", sets[i])), NULL);
        checks all;
        start(&all, sets[i], NULL, 0);
        for (int scan = 0; rows[0] && rows[1]; scan++) {
            vxr_pose pose;
            for (int k = 0; k < 12; k++)
                pose.matrix[k / 4][k % 4] = strtod(rows, &rows);
            size_t bytes;
            float *points = (float *)test_read_file(
                test_data_path(test_format("%s/velodyne/%06d.bin", sets[i], scan)), &bytes);
            for (size_t k = 0; k < 3 * (bytes / 16); k++)
                points[k] = points[k + k / 3]; /* drops the intensities */
            show(&all, &pose, (vxr_observation){.points = points, .point_count = bytes / 16});
        }
        end(&all);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_cameras),
        cmocka_unit_test(lidar_drives),
    };
    return test_has_data() ? test_main(tests) : TEST_SKIPPED;
}
