#include <string.h>

#include <voxrig/io/image_file.h>

#include "io/formats/map/view.h"
#include "maps.h"

/* Into the room of a world whose z must be turned by `pitch` about x to be up; the room itself is
 * turned by `yaw` about the vertical. Both are in degrees. */
static vxr_pose turned_room(double pitch, double yaw)
{
    const double p = pitch * M_PI / 180, y = yaw * M_PI / 180;
    const vxr_pose about_x = {{{1, 0, 0}, {0, cos(p), -sin(p)}, {0, sin(p), cos(p), 1}}};
    const vxr_pose about_z = {{{cos(y), -sin(y), 0}, {sin(y), cos(y), 0}, {0, 0, 1}}};
    return vxr_pose_compose(&about_z, &about_x);
}

static double error_of_up(const vxr_pose *to_room, bool with_ceiling,
                          const vxr_map_write_options *options)
{
    vxr_snapshot *map = test_room(to_room, with_ceiling);
    const vxr_vector up = test_up_of(map, options);
    vxr_snapshot_destroy(&map);
    const double *truth = to_room->matrix[2];
    return acos(fmin(up.x * truth[0] + up.y * truth[1] + up.z * truth[2], 1)) * 180 / M_PI;
}

static void up_is_found_from_the_map_alone(void **state)
{
    (void)state;
    static const double worlds[][2] = {{0, 0}, {0, 35}, {12, 50}, {-90, 0}, {-70, 20}, {-112, -15}};
    for (size_t i = 0; i < VXR_COUNT_OF(worlds); i++) {
        const vxr_pose to_room = turned_room(worlds[i][0], worlds[i][1]);
        const double error = error_of_up(&to_room, false, &VXR_SIZED(vxr_map_write_options));
        if (error > (fmod(worlds[i][0], 90) == 0 ? 1e-3 : 0.7))
            fail_msg("world %zu: up is off by %g degrees", i, error);
    }
}

static void cameras_settle_any_other_world(void **state)
{
    (void)state;
    static const double worlds[][2] = {{0, 0}, {-90, 10}, {90, 0}, {180, 30}, {135, 0}, {-55, 70}};
    for (size_t i = 0; i < VXR_COUNT_OF(worlds); i++) {
        const vxr_pose to_room = turned_room(worlds[i][0], worlds[i][1]);
        const vxr_pose to_world = vxr_pose_invert(&to_room), looking_down = turned_room(-115, 40);
        const vxr_pose camera = vxr_pose_compose(&to_world, &looking_down);
        const double error = error_of_up(&to_room, true,
                                         VXR_OPTIONS(vxr_map_write_options,
                                                     .paths = &(vxr_camera_path){NULL, &camera, 1},
                                                     .path_count = 1));
        if (error > 0.7)
            fail_msg("world %zu: up is off by %g degrees", i, error);
    }
    const vxr_pose level = turned_room(0, 0);
    assert_true(error_of_up(&level, true,
                            VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_MINUS_Z)) > 179.9);
}

/* How many pixels have the colour, in any shade. */
static int count_hue(const char *path, vxr_vector colour)
{
    vxr_pixels picture = {0};
    assert_ok(vxr_image_file_read(path, &picture));
    assert_int_equal(picture.format, VXR_U8C3);
    int count = 0;
    for (int y = 0; y < picture.height; y++) {
        const uint8_t *pixel = vxr_pixels_row(&picture, y);
        for (int x = 0; x < picture.width; x++, pixel += 3)
            count += vxr_dot(vxr_unit((vxr_vector){pixel[0], pixel[1], pixel[2]}),
                             vxr_unit(colour)) > 0.9995F;
    }
    vxr_pixels_destroy(&picture);
    return count;
}

static void a_closed_room_shows_its_floor_and_its_cameras(void **state)
{
    (void)state;
    const vxr_pose level = turned_room(0, 0);
    vxr_pose poses[2] = {turned_room(-90, 0), turned_room(-90, 60)};
    poses[1].matrix[0][3] = -2;
    const vxr_camera_path paths[] = {{"walk", poses, 2}, {"idle", NULL, 0}};
    vxr_snapshot *map = test_room(&level, true);
    const char *path = test_save(
        "room.png", map, VXR_OPTIONS(vxr_map_write_options, .paths = paths, .path_count = 2));
    assert_in_range(count_hue(path, vxr_height_colours[0]), 250000, 700000);
    assert_in_range(count_hue(path, vxr_height_colours[VXR_HEIGHT_COLOURS - 1]), 1, 120000);
    assert_in_range(count_hue(path, vxr_path_colours[0]), 300, 3000);
    assert_int_equal(count_hue(path, vxr_path_colours[1]), 0);
    vxr_snapshot_destroy(&map);
}

static void a_map_looks_the_same_5000_km_away(void **state)
{
    (void)state;
    const vxr_pose tilted = turned_room(-80, 25);
    vxr_snapshot *map = test_room(&tilted, false);
    const char *near = test_save("near.png", map, NULL);
    test_shift_map(map, (vxr_voxel){6250000, -6250000, 1000});
    assert_true(test_files_equal(test_save("far.png", map, NULL), near));
    vxr_snapshot_destroy(&map);
}

static void coarsening_loses_no_occupied_place(void **state)
{
    (void)state;
    vxr_snapshot *map = test_random_map(2);
    vxr_voxels *occupied = NULL;
    assert_ok(vxr_snapshot_occupied(map, &occupied));
    bool expected[16][16][16] = {0};
    size_t count = 0;
    for (const vxr_voxel *at = occupied->voxels; at < occupied->voxels + occupied->count; at++) {
        bool *cell = &expected[(at->x + 32) / 4][(at->y + 32) / 4][(at->z + 32) / 4];
        count += !*cell;
        *cell = true;
    }
    vxr_shell shell = test_make_shell(map, count);
    assert_true(shell.voxel == 4 * map->voxel);
    assert_int_equal(shell.count, count);
    for (size_t i = 0; i < count; i++) {
        const uint16_t *at = shell.voxels[i].index;
        assert_true(expected[at[0] + shell.origin[0] + 8][at[1] + shell.origin[1] + 8]
                            [at[2] + shell.origin[2] + 8]);
    }
    vxr_shell_destroy(&shell);
    vxr_voxels_destroy(&occupied);
    vxr_snapshot_destroy(&map);
}

static void extreme_maps_are_drawn(void **state)
{
    (void)state;
    const vxr_voxel ends[] = {{-1999999999, -1999999999, 0}, {1999999990, 1999999990, 1999999990}};
    vxr_pose lost = vxr_pose_identity();
    lost.matrix[0][3] = 1e9;
    for (int i = 0; i < 3; i++) {
        vxr_snapshot *map = test_map_with(i ? 0.001 : 100, ends, i ? 2 : 1);
        const char *path = test_save("extreme.png", map,
                                     VXR_OPTIONS(vxr_map_write_options,
                                                 .paths = &(vxr_camera_path){NULL, &lost, 1},
                                                 .path_count = i == 2));
        assert_true(count_hue(path, i == 2 ? vxr_path_colours[0] : vxr_height_colours[0]) >=
                    (i != 1));
        vxr_snapshot_destroy(&map);
    }
}

static void a_surface_is_drawn_in_its_colours(void **state)
{
    (void)state;
    const vxr_vector red = {200, 30, 30};
    int covered[2];
    for (int has_mesh = 0; has_mesh < 2; has_mesh++) {
        vxr_snapshot *map = test_red_ball(has_mesh);
        const char *path = test_save("ball.png", map, NULL);
        covered[has_mesh] = count_hue(path, red);
        assert_int_equal(count_hue(path, vxr_height_colours[2]), 0);
        vxr_snapshot_destroy(&map);
    }
    /* A disc with no cracks: 20 of the 21 voxels from its middle to the margin, which is 544 pixels
     * away. Cubes stick out of it. */
    const double disc = M_PI * pow(544 * 20 / 21.0, 2);
    assert_in_range(covered[1], 0.995 * disc, 1.01 * disc);
    assert_in_range(covered[0], 0.95 * disc, 1.1 * disc);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(up_is_found_from_the_map_alone),
        cmocka_unit_test(cameras_settle_any_other_world),
        cmocka_unit_test(a_closed_room_shows_its_floor_and_its_cameras),
        cmocka_unit_test(a_map_looks_the_same_5000_km_away),
        cmocka_unit_test(coarsening_loses_no_occupied_place),
        cmocka_unit_test(extreme_maps_are_drawn),
        cmocka_unit_test(a_surface_is_drawn_in_its_colours),
    };
    return test_main(tests);
}
