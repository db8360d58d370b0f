/* Colour through a rig. A wall at z = 2 is red where x < 0, and blue elsewhere. */
#include <string.h>

#include <voxrig/map_surface.h>

#include "rigging.h"

static const vxr_intrinsics wide_lens = {120, 60, 60, 60, 59.5, 29.5};
static const vxr_pose origin = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
static int warnings;

static void hear(void *data, const char *warning)
{
    (void)data;
    warnings += strstr(warning, "120x60") && strstr(warning, "32x24");
}

static rigging with_surface(void)
{
    rigging made = {test_device()};
    assert_ok(
        vxr_map_create(&made.map, made.device, VXR_OPTIONS(vxr_map_options, .surface = true)));
    assert_ok(vxr_rig_create(&made.rig, made.device, made.map,
                             VXR_OPTIONS(vxr_rig_options, .replay = true, .listener = {hear})));
    return made;
}

/* What a camera at this x sees. Noise in the green lets a stereo pair be matched. */
static vxr_pixels picture(const vxr_intrinsics *lens, double x)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, lens->width, lens->height, VXR_U8C3));
    for (int v = 0; v < lens->height; v++) {
        uint8_t *pixel = vxr_pixels_row(&pixels, v);
        for (int u = 0; u < lens->width; u++, pixel += 3) {
            const double on_wall = x + 2 * (u - lens->cx) / lens->fx;
            uint64_t seed = (uint64_t)(on_wall * 30 + 1000) * 1000 + (uint64_t)v;
            pixel[on_wall < 0 ? 0 : 2] = 200;
            pixel[1] = (uint8_t)test_random(&seed);
        }
    }
    return pixels;
}

/* Ends the rig. */
static void assert_wall(rigging *rigged, bool is_coloured)
{
    assert_ok(vxr_rig_flush(rigged->rig));
    vxr_snapshot *snapshot = snapshot_of(rigged->device, rigged->map);
    size_t count = 0, right = 0, wrong = 0, known = 0;
    const vxr_surface_block *blocks = vxr_snapshot_surface(snapshot, &count);
    for (size_t i = 0; i < count; i++) {
        for (int cell = 0; cell < 512; cell++) {
            const int x = 8 * blocks[i].x + cell % 8;
            const vxr_surface_colour colour = blocks[i].voxels.colours[cell];
            known += blocks[i].voxels.samples[cell].weight > 0;
            if (colour.weight && (x < -2 || x > 1))
                ++*((colour.red > colour.blue) == (x < 0) ? &right : &wrong);
        }
    }
    assert_true(known > 200);
    assert_int_equal(wrong, 0);
    assert_true(is_coloured ? right > 100 : right == 0);
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(rigged);
}

static void show_wall(vxr_rig_camera *camera, vxr_observation seen)
{
    seen.struct_size = sizeof seen;
    seen.depth = wall_pixels(&small_lens, 2000);
    assert_ok(vxr_rig_observe(camera, &seen, NULL));
    vxr_pixels_destroy(&seen.depth);
    vxr_pixels_destroy(&seen.colour);
}

static void aligned_colour_survives_decimation(void **state)
{
    (void)state;
    const vxr_rig_filter halve = {
        VXR_RIG_CLEAN_UP, .clean_up = VXR_OPTIONS(vxr_depth_filter_options, .decimation = 2)};
    for (int refused = 0; refused < 2; refused++) {
        rigging rigged = with_surface();
        show_wall(rigging_join(&rigged, .filters = &halve, .filter_count = 1, .no_colour = refused),
                  (vxr_observation){.pose = &origin, .colour = picture(&small_lens, 0)});
        assert_wall(&rigged, !refused);
    }
}

static void colour_has_its_own_lens_mounting_and_time(void **state)
{
    (void)state;
    const vxr_pose beside = pose_at(0.3, 0, 0), later = pose_at(0.4, 0, 0);
    for (int by_rig = 0; by_rig < 2; by_rig++) {
        rigging rigged = with_surface();
        assert_ok(vxr_rig_add_pose(rigged.rig, 0, &origin));
        assert_ok(vxr_rig_add_pose(rigged.rig, 0.1, &later));
        show_wall(
            rigging_join(&rigged, .colour_intrinsics = &wide_lens, .colour_mounting = &beside),
            (vxr_observation){.pose = by_rig ? NULL : &origin,
                              .colour = picture(&wide_lens, 0.7),
                              .colour_delay = 0.1,
                              .colour_pose = by_rig ? NULL : &later});
        assert_wall(&rigged, true);
    }
}

static void colour_of_the_wrong_size_is_told_once_and_loses_no_depth(void **state)
{
    (void)state;
    rigging rigged = with_surface();
    vxr_rig_camera *camera = rigging_join(&rigged, .name = "front");
    for (int i = 0; i < 3; i++)
        show_wall(camera,
                  (vxr_observation){.time = i, .pose = &origin, .colour = picture(&wide_lens, 0)});
    assert_int_equal(warnings, 1);
    assert_wall(&rigged, false);
}

static void a_pair_is_coloured_by_its_left_view(void **state)
{
    (void)state;
    vxr_stereo_calibration pair = {wide_lens, wide_lens, pose_at(0.2, 0, 0)};
    rigging rigged = with_surface();
    vxr_rig_camera *camera = rigging_join_with(
        &rigged, VXR_OPTIONS(vxr_rig_camera_options, .stereo = &pair, .format = VXR_U8C3,
                             .matching = VXR_OPTIONS(vxr_stereo_options, .disparities = 16)));
    vxr_pixels left = picture(&wide_lens, 0), right = picture(&wide_lens, 0.2);
    assert_ok(vxr_rig_push_pair(camera, &left, &right, 0, &origin));
    assert_wall(&rigged, true);
    vxr_pixels_destroy(&left);
    vxr_pixels_destroy(&right);
}

static void a_scan_brings_its_points_colours(void **state)
{
    (void)state;
    static float points[60][60][3];
    static uint8_t colours[60][60][3];
    for (int v = 0; v < 60; v++) {
        for (int u = 0; u < 60; u++) {
            memcpy(points[v][u], (float[]){0.02F * (u - 29.5F), 0.02F * (v - 29.5F), 2}, 12);
            colours[v][u][u < 30 ? 0 : 2] = 200;
        }
    }
    rigging rigged = with_surface();
    assert_ok(vxr_rig_observe(
        rigging_join_with(&rigged, VXR_OPTIONS(vxr_rig_camera_options, .is_lidar = true)),
        VXR_OPTIONS(vxr_observation, .pose = &origin, .points = **points, .point_count = 3600,
                    .point_colours = **colours),
        NULL));
    assert_wall(&rigged, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aligned_colour_survives_decimation),
        cmocka_unit_test(colour_has_its_own_lens_mounting_and_time),
        cmocka_unit_test(colour_of_the_wrong_size_is_told_once_and_loses_no_depth),
        cmocka_unit_test(a_pair_is_coloured_by_its_left_view),
        cmocka_unit_test(a_scan_brings_its_points_colours),
    };
    return test_main(tests);
}
