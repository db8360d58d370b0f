/* The simulator's own arm. */
#include <math.h>

#include <voxrig/map_moving.h>
#include <voxrig/rig.h>
#include <voxrig/self_filter.h>
#include <voxrig/sim_robot.h>

#include "support/test.h"
#include "workplace.h"

static void a_moving_arm_leaves_no_voxel(void **state)
{
    (void)state;
    vxr_robot *arm = NULL;
    assert_ok(vxr_sim_arm(&arm));
    assert_leaves_no_voxel(arm, "hand", 0.11);
    vxr_robot_destroy(&arm);
}

static void a_lidar_loses_just_the_points_on_the_arm(void **state)
{
    (void)state;
    enum {
        POINTS = 16 * 256
    };
    static float scans[3][POINTS][3]; /* of the room, with the arm, and filtered */
    vxr_stream *stream = test_stream();
    vxr_robot *arm = NULL;
    vxr_sim *sim = NULL;
    vxr_self_filter *filter = NULL;
    vxr_buffer points = {0};
    vxr_pose links[7], pose;
    const vxr_sim_scan_options *exact =
        VXR_OPTIONS(vxr_sim_scan_options, .duration = VXR_SIM_NONE, .exact = true);
    assert_ok(vxr_sim_arm(&arm));
    assert_ok(vxr_robot_pose_links(arm, (double[]){0, 0.3, 0.3, 0, 0}, links));
    for (int i = 0; i < 7; i++)
        links[i].matrix[2][3] += 0.7;
    assert_ok(vxr_sim_create(&sim, test_device(),
                             VXR_OPTIONS(vxr_sim_options, .beams = 16, .columns = 256)));
    assert_ok(vxr_self_filter_create(&filter, test_device(), arm));
    assert_ok(vxr_buffer_create(&points, test_device(), float[3], POINTS, NULL));
    assert_ok(vxr_sim_lidar_pose(sim, 1, &pose));
    assert_ok(vxr_sim_scan(stream, sim, 1, points, (vxr_buffer){0}, exact));
    assert_ok(vxr_buffer_download(stream, points, scans[0], sizeof scans[0]));
    assert_ok(vxr_sim_add_robot_scan(stream, sim, arm, links, 1, points, exact));
    assert_ok(vxr_buffer_download(stream, points, scans[1], sizeof scans[1]));
    assert_ok(vxr_self_filter_points(stream, filter, links, points, &pose));
    assert_ok(vxr_buffer_download(stream, points, scans[2], sizeof scans[2]));
    int on_arm = 0;
    for (int i = 0; i < POINTS; i++) {
        on_arm += scans[1][i][0] != scans[0][i][0];
        assert_int_equal(!!isnan(scans[2][i][0]), scans[1][i][0] != scans[0][i][0]);
    }
    assert_in_range(on_arm, 10, POINTS / 10);
    assert_ok(vxr_buffer_release(&points));
    vxr_self_filter_destroy(&filter);
    vxr_sim_destroy(&sim);
    vxr_robot_destroy(&arm);
}

/* The room's arm, behind a rig */

typedef struct watching {
    bool is_stereo, is_tracked, is_unfiltered;
    bool gives_links; /* in the camera's frame, as tf does; or else the joints' values */
} watching;

typedef struct watched {
    int of_arm; /* voxels in the air around it */
    double drift;
} watched;

enum {
    LINKS = 8,
    WIDTH = 424,
    HEIGHT = 240,
    FRAMES = 4,
};

static int count_in_the_air(const vxr_sim *sim, vxr_map *map)
{
    int count = 0;
    for (int moving = 0; moving < 2; moving++) {
        vxr_voxels *list = NULL;
        assert_ok((moving ? vxr_map_moving_voxels : vxr_map_occupied)(test_stream(), map, &list));
        for (const vxr_voxel *v = list->voxels; v < list->voxels + list->count; v++) {
            const double at[3] = {(v->x + 0.5) * 0.05, (v->y + 0.5) * 0.05, (v->z + 0.5) * 0.05};
            count += hypot(at[0] - 1, at[1] - 1.4) < 0.9 && vxr_sim_distance(sim, 0, at) > 0.12;
        }
        vxr_voxels_destroy(&list);
    }
    return count;
}

static void push_frame(const vxr_sim *sim, watching how, vxr_rig_camera *camera,
                       vxr_observation seen)
{
    vxr_image images[2] = {{0}, {0}};
    vxr_pixels views[2] = {{0}, {0}};
    for (int i = 0; i <= how.is_stereo; i++)
        assert_ok(vxr_image_create(&images[i], test_device(), WIDTH, HEIGHT,
                                   how.is_stereo ? VXR_U8 : VXR_U16, NULL));
    assert_ok(how.is_stereo
                  ? vxr_sim_stereo(test_stream(), sim, 0, seen.time, images[0], images[1], NULL)
                  : vxr_sim_depth(test_stream(), sim, 0, seen.time, images[0], NULL));
    for (int i = 0; i <= how.is_stereo; i++)
        views[i] = test_download(test_stream(), images[i]);
    *(how.is_stereo ? &seen.left : &seen.depth) = views[0];
    seen.right = views[1];
    assert_ok(vxr_rig_observe(camera, &seen, NULL));
    for (int i = 0; i < 2; i++) {
        assert_ok(vxr_image_release(&images[i]));
        vxr_pixels_destroy(&views[i]);
    }
}

static void push_frames(const vxr_sim *sim, const vxr_robot *arm, watching how, vxr_rig *rig,
                        vxr_rig_camera *camera)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        double time = frame / 15.0, values[LINKS];
        vxr_pose pose, links[LINKS];
        assert_ok(vxr_sim_pose(sim, 0, time, &pose));
        assert_ok(vxr_sim_joints(arm, time, values));
        assert_ok(vxr_robot_pose_links(arm, values, links));
        const vxr_pose to_camera = vxr_pose_invert(&pose);
        for (int i = 0; i < LINKS; i++)
            links[i] = vxr_pose_compose(&to_camera, &links[i]);
        if (!how.is_unfiltered && !how.gives_links)
            assert_ok(
                vxr_rig_add_joints(rig, time, NULL, values, vxr_robot_describe(arm)->joint_count));
        push_frame(sim, how, camera,
                   (vxr_observation){sizeof(vxr_observation), time, how.is_tracked ? NULL : &pose,
                                     .link_poses = how.gives_links ? links : NULL});
    }
    assert_ok(vxr_rig_flush(rig));
}

static void keep_pose(void *pose, const vxr_tracked *result)
{
    *(vxr_pose *)pose = result->pose;
}

static watched watch(watching how)
{
    vxr_sim *sim = NULL;
    vxr_robot *arm = NULL;
    vxr_map *map = NULL;
    vxr_rig *rig = NULL;
    vxr_rig_camera *camera = NULL;
    vxr_pose start, end, found;
    assert_ok(vxr_sim_create(&sim, test_device(),
                             VXR_OPTIONS(vxr_sim_options, .arm = true, .still = true)));
    assert_ok(vxr_sim_room_arm(&arm));
    assert_ok(vxr_sim_pose(sim, 0, 0, &start));
    assert_ok(vxr_sim_pose(sim, 0, (FRAMES - 1) / 15.0, &end));
    found = end;
    assert_ok(vxr_map_create(&map, test_device(), VXR_OPTIONS(vxr_map_options, .moving = true)));
    const vxr_track_options *track = VXR_OPTIONS(vxr_track_options, .start_pose = &start);
    assert_ok(vxr_rig_create(&rig, test_device(), map,
                             VXR_OPTIONS(vxr_rig_options, .replay = true,
                                         .robot = how.is_unfiltered ? NULL : arm,
                                         .track = how.is_tracked ? track : NULL,
                                         .on_tracked = keep_pose, .tracked_data = &found)));
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    vxr_stereo_calibration pair = {*lens, *lens, vxr_pose_identity()};
    pair.right_to_left.matrix[0][3] = vxr_sim_baseline(sim);
    const vxr_stereo_options *matching = VXR_OPTIONS(vxr_stereo_options, .disparities = 48);
    assert_ok(
        vxr_rig_join(&camera, rig,
                     VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = how.is_stereo ? NULL : lens,
                                 .stereo = how.is_stereo ? &pair : NULL,
                                 .matching = how.is_stereo ? matching : NULL)));
    push_frames(sim, arm, how, rig, camera);
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    assert_ok(vxr_rig_measure(rig, &stats));
    assert_int_equal(stats.integrated, FRAMES);
    vxr_rig_destroy(&rig);
    watched result = {count_in_the_air(sim, map)};
    for (int axis = 0; axis < 3; axis++)
        result.drift = hypot(result.drift, found.matrix[axis][3] - end.matrix[axis][3]);
    vxr_map_destroy(&map);
    vxr_robot_destroy(&arm);
    vxr_sim_destroy(&sim);
    return result;
}

static void a_stereo_pair_leaves_no_voxel_beside_the_arm(void **state)
{
    (void)state;
    assert_true(watch((watching){.is_stereo = true, .is_unfiltered = true}).of_arm > 50);
    assert_int_equal(watch((watching){.is_stereo = true}).of_arm, 0);
}

static void a_tracked_camera_leaves_none_and_keeps_its_course(void **state)
{
    (void)state;
    for (int gives_links = 0; gives_links < 2; gives_links++) {
        const watched result = watch((watching){.is_tracked = true, .gives_links = gives_links});
        assert_int_equal(result.of_arm, 0);
        assert_true(result.drift > 0 && result.drift < 0.005);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moving_arm_leaves_no_voxel),
        cmocka_unit_test(a_lidar_loses_just_the_points_on_the_arm),
        cmocka_unit_test(a_stereo_pair_leaves_no_voxel_beside_the_arm),
        cmocka_unit_test(a_tracked_camera_leaves_none_and_keeps_its_course),
    };
    return test_main(tests);
}
