/* Real recordings, tracked with their poses put aside, end where those poses do. */
#include <voxrig/io/rig_player.h>

#include "scenery.h"

static void assert_ends_within(const char *name, double end, double metres)
{
    vxr_recording *recording = NULL;
    const char *path = test_data_path(name);
    assert_ok(vxr_recording_open(&recording, path, VXR_OPTIONS(vxr_recording_options, .end = end)));
    vxr_pose from_world = vxr_pose_identity(), last = from_world;
    size_t frames = 0;
    for (const vxr_recorded_frame *frame;
         vxr_recording_next(recording, &frame) == VXR_OK && frame;) {
        if (frames++ == 0)
            from_world = vxr_pose_invert(&frame->pose);
        last = vxr_pose_compose(&from_world, &frame->pose);
    }
    vxr_recording_close(&recording);

    vxr_rig_player *player = NULL;
    vxr_map *map = NULL;
    assert_ok(vxr_rig_player_open(
        &player, path,
        VXR_OPTIONS(vxr_rig_player_options, .track = true, .keep_trajectory = true,
                    .rays = VXR_OPTIONS(vxr_ray_options, .max_range = 4),
                    .recording =
                        VXR_OPTIONS(vxr_recording_options, .is_static = true, .end = end))));
    assert_ok(vxr_map_create(&map, test_device(), VXR_OPTIONS(vxr_map_options, .voxel = 0.2)));
    assert_ok(vxr_rig_player_start(player, test_device(), map));
    assert_ok(vxr_rig_player_finish(player));
    const vxr_tracked *found = NULL;
    assert_ok(vxr_rig_player_trajectory(player, frames, &found));
    assert_null(found);
    assert_ok(vxr_rig_player_trajectory(player, frames - 1, &found));
    assert_non_null(found);
    assert_int_equal(vxr_rig_player_tracked(player, VXR_TRACKED), frames);
    const vxr_pose start = vxr_pose_identity();
    assert_true(distance_between(&start, &last) > 5 * metres);
    assert_near_pose(found->pose, last, metres);
    vxr_rig_player_close(&player);
    vxr_map_destroy(&map);
}

static void a_hand_held_camera(void **state)
{
    (void)state;
    assert_ends_within("7scenes_kitchen_run", 40, 0.03);
}

static void a_lidar_on_a_car(void **state)
{
    (void)state;
    assert_ends_within("kitti_00", 0, 0.04);
}

static void a_lidar_that_meets_another_car(void **state)
{
    (void)state;
    assert_ends_within("oncoming_car", 0, 0.1);
}

int main(void)
{
    if (!test_has_data())
        return TEST_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hand_held_camera),
        cmocka_unit_test(a_lidar_on_a_car),
        cmocka_unit_test(a_lidar_that_meets_another_car),
    };
    return test_main(tests);
}
