/* Tracking and key frames in a rig. */

#include "rig/rigging.h"
#include "scenery.h"

static const double period = 1 / 15.0;

typedef struct path {
    int count;
    vxr_tracked results[64];
} path;

static void note(void *data, const vxr_tracked *result)
{
    path *self = data;
    self->results[self->count++] = *result;
}

static vxr_rig_camera *join(rigging *rigged, const walk *scene, const vxr_pose *mounting)
{
    return rigging_join_with(rigged, VXR_OPTIONS(vxr_rig_camera_options, .mounting = mounting,
                                                 .intrinsics = vxr_sim_intrinsics(scene->sim)));
}

static void push(vxr_rig_camera *camera, const walk *scene, double time, double seen_at,
                 const vxr_pose *pose)
{
    assert_ok(vxr_sim_depth(scene->stream, scene->sim, 0, seen_at, scene->depth, NULL));
    vxr_pixels depth = test_download(scene->stream, scene->depth);
    assert_ok(vxr_rig_push(camera, &depth, time, pose));
    vxr_pixels_destroy(&depth);
}

static void assert_same_maps(rigging *a, rigging *b)
{
    assert_ok(vxr_rig_flush(a->rig));
    assert_ok(vxr_rig_flush(b->rig));
    vxr_snapshot *one = snapshot_of(a->device, a->map), *other = snapshot_of(b->device, b->map);
    assert_true(one->count > 0 && snapshots_equal(one, other));
    vxr_snapshot_destroy(&one);
    vxr_snapshot_destroy(&other);
}

static void lost_frames_stay_out_of_the_map(void **state)
{
    (void)state;
    walk scene;
    walk_start(&scene, test_device(), NULL, (vxr_track_options){0});
    static path seen;
    const vxr_pose mounting = looking(0.2, 0, 0.5, 0.3);
    rigging tracked = rigging_create(
        test_device(), VXR_OPTIONS(vxr_rig_options, .track = &VXR_SIZED(vxr_track_options),
                                   .on_tracked = note, .tracked_data = &seen));
    vxr_rig_camera *camera = join(&tracked, &scene, &mounting);
    for (int i = 0; i < 16; i++)
        push(camera, &scene, i * period, i == 8 ? 4 : i * period, NULL);
    assert_ok(vxr_rig_flush(tracked.rig));
    assert_int_equal(seen.count, 16);
    assert_int_equal(stats_of(camera).unposed, 1);
    assert_near_pose(seen.results[0].pose, vxr_pose_identity(), 1e-6);

    rigging given = rigging_create(test_device(), NULL);
    camera = join(&given, &scene, &mounting);
    for (int i = 0; i < 16; i++)
        if (i != 8)
            push(camera, &scene, i * period, i * period, &seen.results[i].pose);
    assert_same_maps(&tracked, &given);

    /* Localising in that map leaves it alone. */
    vxr_rig_destroy(&tracked.rig);
    seen.count = 0;
    assert_ok(
        vxr_rig_create(&tracked.rig, test_device(), tracked.map,
                       VXR_OPTIONS(vxr_rig_options, .on_tracked = note, .tracked_data = &seen,
                                   .track = VXR_OPTIONS(vxr_track_options, .localise = true))));
    const vxr_pose tenth = seen.results[10].pose;
    camera = join(&tracked, &scene, &mounting);
    for (int i = 0; i <= 10; i++)
        push(camera, &scene, i * period, i * period, NULL);
    assert_same_maps(&tracked, &given);
    assert_near_pose(seen.results[10].pose, tenth, 0.04);
    rigging_destroy(&tracked);
    rigging_destroy(&given);
    walk_end(&scene);
}

static vxr_trajectory *true_path(const walk *scene, const vxr_pose *world, int frames)
{
    vxr_trajectory *better = NULL;
    assert_ok(vxr_trajectory_create(&better, NULL));
    for (int i = 0; i < frames; i++) {
        const vxr_pose truth = walk_truth(scene, i * period),
                       pose = vxr_pose_compose(world, &truth);
        assert_ok(vxr_trajectory_add(better, i * period, &pose));
    }
    return better;
}

/* The frames lie so far apart that each is a key frame, and the camera leaves before the end. */
static void a_rebuilt_map_equals_a_fresh_one(void **state)
{
    (void)state;
    walk scene;
    walk_start(&scene, test_device(), NULL, (vxr_track_options){0});
    const vxr_pose same = vxr_pose_identity();
    vxr_trajectory *better = true_path(&scene, &same, 120);
    rigging drifted =
        rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .key_frame_memory = 1 << 20));
    rigging fresh = rigging_create(test_device(), NULL);
    assert_fails(vxr_rig_rebuild(fresh.rig, better, NULL), VXR_ERROR_ARGUMENT, "key_frame_memory");
    assert_fails(vxr_rig_rebuild(drifted.rig, better, NULL), VXR_ERROR_ARGUMENT,
                 "no key frames yet");

    vxr_rig_camera *cameras[2] = {join(&drifted, &scene, NULL), join(&fresh, &scene, NULL)};
    for (int i = 0; i < 120; i += 6) {
        vxr_pose pose;
        assert_int_equal(vxr_trajectory_find(better, i * period, &pose), VXR_LOOKUP_FOUND);
        push(cameras[1], &scene, i * period, i * period, &pose);
        pose.matrix[0][3] += 0.01 * i;
        push(cameras[0], &scene, i * period, i * period, &pose);
    }
    assert_ok(vxr_rig_leave(&cameras[0]));
    for (int again = 0; again < 2; again++) {
        size_t count = 0;
        assert_ok(vxr_rig_rebuild(drifted.rig, better, &count));
        assert_int_equal(count, 20);
        assert_same_maps(&drifted, &fresh);
    }
    vxr_trajectory_drop_after(better, -1);
    assert_fails(vxr_rig_rebuild(drifted.rig, better, NULL), VXR_ERROR_ARGUMENT, "no pose for any");
    assert_same_maps(&drifted, &fresh);

    vxr_trajectory_destroy(&better);
    rigging_destroy(&drifted);
    rigging_destroy(&fresh);
    walk_end(&scene);
}

static void key_frames_keep_to_their_cap_and_tracking_goes_on_after_a_rebuild(void **state)
{
    (void)state;
    walk scene;
    walk_start(&scene, test_device(), NULL, (vxr_track_options){0});
    static path seen;
    const size_t cap = 100000; /* for seven frames */
    const vxr_pose world = pose_at(10, -3, 0.5), start = walk_truth(&scene, 0);
    rigging rigged = rigging_create(
        test_device(),
        VXR_OPTIONS(vxr_rig_options, .track = VXR_OPTIONS(vxr_track_options, .start_pose = &start),
                    .on_tracked = note, .tracked_data = &seen, .key_frame_memory = cap));
    vxr_rig_camera *camera = join(&rigged, &scene, NULL);
    vxr_trajectory *better = true_path(&scene, &world, 30);
    for (int i = 0; i < 60; i++) {
        push(camera, &scene, i * period, i * period, NULL);
        size_t count = 0;
        if (i == 45) { /* with frames still on their way */
            assert_ok(vxr_rig_rebuild(rigged.rig, better, &count));
            assert_in_range(count, 4, 7);
        }
    }
    assert_ok(vxr_rig_flush(rigged.rig));
    const vxr_pose truth = walk_truth(&scene, 59 * period);
    assert_int_equal(seen.results[59].state, VXR_TRACKED);
    assert_near_pose(seen.results[59].pose, vxr_pose_compose(&world, &truth), 0.06);
    vxr_trajectory_destroy(&better);
    rigging_destroy(&rigged);
    walk_end(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lost_frames_stay_out_of_the_map),
        cmocka_unit_test(a_rebuilt_map_equals_a_fresh_one),
        cmocka_unit_test(key_frames_keep_to_their_cap_and_tracking_goes_on_after_a_rebuild),
    };
    return test_main(tests);
}
