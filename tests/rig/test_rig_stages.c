/* Filter chains, taps and stereo pairs. */
#include <math.h>
#include <stdio.h>

#include <voxrig/sim.h>

#include "rigging.h"

enum {
    FRAMES = 6
};

typedef struct copies {
    int count;
    vxr_intrinsics lens;
    vxr_image unfiltered[FRAMES], depth[FRAMES], change[FRAMES];
} copies;

static vxr_status keep(vxr_stream *stream, vxr_image image, vxr_image *copy)
{
    vxr_image_info info = VXR_SIZED(vxr_image_info);
    if (!image.id)
        return VXR_OK;
    VXR_TRY(vxr_image_describe(image, &info));
    VXR_TRY(vxr_image_create(copy, info.device, info.width, info.height, info.format, NULL));
    return vxr_image_copy(stream, image, *copy);
}

static vxr_status copy_all(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    copies *kept = data;
    const int i = kept->count++;
    kept->lens = *vxr_camera_intrinsics(frame->camera);
    VXR_TRY(keep(stream, frame->unfiltered, &kept->unfiltered[i]));
    VXR_TRY(keep(stream, frame->depth, &kept->depth[i]));
    return keep(stream, frame->change, &kept->change[i]);
}

static void release_all(copies *kept)
{
    for (int i = 0; i < kept->count; i++) {
        assert_ok(vxr_image_release(&kept->unfiltered[i]));
        assert_ok(vxr_image_release(&kept->depth[i]));
        assert_ok(vxr_image_release(&kept->change[i]));
    }
}

static void assert_image_is(vxr_image image, const vxr_pixels *expected)
{
    vxr_pixels actual = test_download(test_stream(), image);
    assert_pixels_equal(&actual, expected);
    vxr_pixels_destroy(&actual);
}

static vxr_pixels rough_wall(uint64_t *state)
{
    vxr_pixels pixels = wall_pixels(&small_lens, 0);
    for (int i = 0; i < pixels.width * pixels.height; i++) {
        const int luck = test_random_between(state, 0, 9);
        ((uint16_t *)pixels.data)[i] =
            (uint16_t)(luck == 0   ? 0
                       : luck == 1 ? 65535
                                   : test_random_between(state, 9900, 10100));
    }
    return pixels;
}

static void a_chain_equals_its_filters_called_in_turn(void **unused)
{
    (void)unused;
    const vxr_rig_filter chain[] = {
        {VXR_RIG_MEDIAN, .median = VXR_OPTIONS(vxr_median_options, .width = 5, .height = 3)},
        {VXR_RIG_CLEAN_UP,
         .clean_up = VXR_OPTIONS(vxr_depth_filter_options, .decimation = 2, .temporal = true)},
        {VXR_RIG_MEDIAN},
    };
    copies kept = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera =
        rigging_join(&r, .is_static = true, .depth_scale = 0.0001, .filters = chain,
                     .filter_count = 3, .tap = copy_all, .tap_data = &kept);
    vxr_pixels frames[FRAMES];
    uint64_t state = 3;
    for (int i = 0; i < FRAMES; i++) {
        frames[i] = rough_wall(&state);
        assert_ok(vxr_rig_push(camera, &frames[i], i, NULL));
    }
    assert_ok(vxr_rig_flush(r.rig));
    assert_true(kept.lens.width == 16 && kept.lens.fx == 30 && kept.lens.cx == 7.5);

    vxr_stream *stream = test_stream();
    vxr_depth_filter *filter = NULL;
    vxr_image half = {0};
    assert_ok(vxr_depth_filter_create(&filter, r.device, 32, 24, VXR_U16,
                                      VXR_OPTIONS(vxr_depth_filter_options, .depth_scale = 0.0001,
                                                  .decimation = 2, .temporal = true)));
    assert_ok(vxr_image_create(&half, r.device, 16, 12, VXR_U16, NULL));
    for (int i = 0; i < FRAMES; i++) {
        vxr_image whole = test_upload(stream, &frames[i]);
        assert_ok(
            vxr_median(stream, whole, whole,
                       VXR_OPTIONS(vxr_median_options, .width = 5, .height = 3, .depth = true)));
        assert_ok(vxr_depth_filter_apply(stream, filter, whole, half));
        assert_ok(vxr_median(stream, half, half, VXR_OPTIONS(vxr_median_options, .depth = true)));
        vxr_pixels expected = test_download(stream, half);
        assert_image_is(kept.depth[i], &expected);
        assert_image_is(kept.unfiltered[i], &frames[i]);
        assert_int_equal(kept.change[i].id, 0);
        vxr_pixels_destroy(&expected);
        vxr_pixels_destroy(&frames[i]);
        assert_ok(vxr_image_release(&whole));
    }
    assert_ok(vxr_image_release(&half));
    vxr_depth_filter_destroy(&filter);
    release_all(&kept);
    rigging_destroy(&r);
}

static void the_change_mask_shows_what_moved_by_metres(void **unused)
{
    (void)unused;
    copies kept = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = rigging_join(
        &r, .is_static = true, .depth_scale = 0.0001, .change = &VXR_SIZED(vxr_difference_options),
        .change_threshold = 0.1, .tap = copy_all, .tap_data = &kept);
    vxr_pixels frame = wall_pixels(&small_lens, 20000), expected = {0};
    assert_ok(vxr_rig_push(camera, &frame, 0, NULL));
    uint16_t *values = frame.data;
    values[5] = 18900;
    values[6] = 19100;
    values[7] = 0;
    assert_ok(vxr_rig_push(camera, &frame, 1, NULL));
    assert_ok(vxr_rig_flush(r.rig));

    assert_ok(vxr_pixels_create(&expected, 32, 24, VXR_U8));
    assert_image_is(kept.change[0], &expected);
    ((uint8_t *)expected.data)[5] = 255;
    assert_image_is(kept.change[1], &expected);
    vxr_pixels_destroy(&expected);
    vxr_pixels_destroy(&frame);
    release_all(&kept);
    rigging_destroy(&r);
}

static void pushes_take_any_pitch_and_floats(void **unused)
{
    (void)unused;
    const vxr_intrinsics lens = {13, 5, 20, 20, 6, 2};
    copies kept = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = rigging_join_with(
        &r, VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &lens, .format = VXR_F32,
                        .is_static = true, .tap = copy_all, .tap_data = &kept));
    float values[5][17];
    for (int i = 0; i < 5 * 17; i++)
        values[i / 17][i % 17] = 2.01f + 0.0001f * (float)i;
    const vxr_pixels part = {&values[0][3], sizeof values[0], 13, 5, VXR_F32};
    assert_ok(vxr_rig_push(camera, &part, 0, NULL));
    assert_ok(vxr_rig_flush(r.rig));
    assert_image_is(kept.depth[0], &part);
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    assert_true(is_occupied(snapshot, 0, 0, 2.025));
    vxr_snapshot_destroy(&snapshot);
    release_all(&kept);
    rigging_destroy(&r);
}

/* The simulator as a driver: its kernels write straight into the ring. */
static void film(const vxr_sim *sim, vxr_rig_camera *camera, bool is_pair, double time)
{
    const vxr_rig_buffer *buffer = NULL;
    vxr_pose pose;
    assert_ok(vxr_rig_acquire(camera, &buffer));
    assert_ok(is_pair ? vxr_sim_stereo(test_stream(), sim, 1, time, buffer->images[0],
                                       buffer->images[1], NULL)
                      : vxr_sim_depth(test_stream(), sim, 0, time, buffer->images[0], NULL));
    assert_ok(vxr_sim_pose(sim, is_pair, time, &pose));
    assert_ok(vxr_rig_submit(camera, &buffer, time, &pose));
}

typedef struct score {
    size_t found;        /* voxels that are occupied both here and in the true map */
    double near_surface; /* share of the occupied voxels within 1.5 voxels of the truth */
    double in_air;       /* share of the free voxels that are not deep in a solid */
} score;

static score score_map(const vxr_sim *sim, const vxr_snapshot *truth, const vxr_snapshot *map)
{
    size_t found = 0, counts[2] = {0}, right[2] = {0};
    for (const vxr_block *block = map->blocks; block < map->blocks + map->count; block++) {
        for (int i = 0; i < VXR_BLOCK_VOXELS; i++) {
            if (block->log_odds[i] == VXR_UNKNOWN)
                continue;
            const int at[3] = {8 * block->x + i % 8, 8 * block->y + i / 8 % 8,
                               8 * block->z + i / 64};
            const double centre[3] = {(at[0] + 0.5) * map->voxel, (at[1] + 0.5) * map->voxel,
                                      (at[2] + 0.5) * map->voxel};
            const double voxels = vxr_sim_distance(sim, 0, centre) / map->voxel;
            const bool occupied = block->log_odds[i] >= 0;
            found += occupied && vxr_snapshot_voxel(truth, (vxr_voxel){at[0], at[1], at[2]}) >= 0;
            counts[occupied]++;
            right[occupied] += occupied ? fabs(voxels) <= 1.5 : voxels > -1;
        }
    }
    return (score){found, (double)right[1] / (double)counts[1],
                   (double)right[0] / (double)counts[0]};
}

/* The two cameras start from opposite ends of the loop, so each sees much that the other does not.
 */
static score map_the_room(const vxr_sim *sim, const vxr_snapshot *truth, bool with_depth,
                          bool with_pair)
{
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    const vxr_stereo_calibration pair = {*lens, *lens, pose_at(vxr_sim_baseline(sim), 0, 0)};
    const vxr_rig_filter median = {VXR_RIG_MEDIAN,
                                   .median = VXR_OPTIONS(vxr_median_options, .width = 5)};
    rigging r = rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .replay = true));
    vxr_rig_camera *cameras[2] = {
        rigging_join_with(&r, VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = lens,
                                          .filters = &median, .filter_count = 1)),
        rigging_join_with(
            &r, VXR_OPTIONS(vxr_rig_camera_options, .stereo = &pair,
                            .matching = VXR_OPTIONS(vxr_stereo_options, .disparities = 64))),
    };
    const bool is_used[2] = {with_depth, with_pair};
    for (int frame = 0; frame < 3; frame++) {
        const double time = frame * VXR_SIM_TURN / 10;
        for (int i = 0; i < 2; i++) {
            assert_ok(vxr_rig_advance(cameras[i], time));
            if (is_used[i])
                film(sim, cameras[i], i == 1, time);
        }
    }
    assert_ok(vxr_rig_flush(r.rig));
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    const score result = score_map(sim, truth, snapshot);
    printf("%s%s: %zu true voxels found; %.2f%% of the occupied near a surface; %.2f%% of the free "
           "in air\n",
           with_depth ? " depth" : "", with_pair ? " stereo" : "", result.found,
           100 * result.near_surface, 100 * result.in_air);
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
    return result;
}

static void a_stereo_pair_and_a_depth_camera_map_the_true_room(void **unused)
{
    (void)unused;
    vxr_sim *sim = NULL;
    assert_ok(vxr_sim_create(&sim, test_device(),
                             VXR_OPTIONS(vxr_sim_options, .cameras = 2, .still = true)));
    vxr_snapshot *truth = NULL;
    assert_ok(vxr_sim_occupancy(sim, 0, 0.05, &truth));
    const score depth = map_the_room(sim, truth, true, false),
                pair = map_the_room(sim, truth, false, true);
    const score both = map_the_room(sim, truth, true, true);
    assert_true(depth.near_surface > 0.99 && depth.in_air > 0.999);
    assert_true(pair.near_surface > 0.9 && pair.in_air > 0.99);
    assert_true(both.near_surface > 0.95 && both.in_air > 0.99);
    assert_true(10 * both.found > 11 * depth.found && 10 * both.found > 11 * pair.found);
    vxr_snapshot_destroy(&truth);
    vxr_sim_destroy(&sim);
}

/* The rectified view of a pair that is toed in looks elsewhere than its left camera. */
static void a_pair_is_placed_by_its_rectified_view(void **unused)
{
    (void)unused;
    const vxr_intrinsics lens = {64, 48, 60, 60, 31.5, 23.5};
    const vxr_stereo_calibration pair = {lens, lens, pose_at(0.1, 0, 0.01)};
    gate g = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera =
        rigging_join_with(&r, VXR_OPTIONS(vxr_rig_camera_options, .stereo = &pair,
                                          .format = VXR_U8C3, .right_format = VXR_U8,
                                          .is_static = true, .tap = gate_tap, .tap_data = &g));
    uint64_t state = 1;
    vxr_pixels left = test_random_pixels(&state, 64, 48, VXR_U8C3);
    vxr_pixels right = test_random_pixels(&state, 64, 48, VXR_U8);
    assert_ok(vxr_rig_push_pair(camera, &left, &right, 0, NULL));
    assert_ok(vxr_rig_flush(r.rig));
    /* Its x axis lies along the baseline. */
    assert_float_equal(g.poses[0].matrix[2][0] / g.poses[0].matrix[0][0], 0.1, 1e-6);
    vxr_pixels_destroy(&left);
    vxr_pixels_destroy(&right);
    rigging_destroy(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_equals_its_filters_called_in_turn),
        cmocka_unit_test(the_change_mask_shows_what_moved_by_metres),
        cmocka_unit_test(pushes_take_any_pitch_and_floats),
        cmocka_unit_test(a_stereo_pair_and_a_depth_camera_map_the_true_room),
        cmocka_unit_test(a_pair_is_placed_by_its_rectified_view),
    };
    return test_main(tests);
}
