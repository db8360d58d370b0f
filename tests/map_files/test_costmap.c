#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/image_file.h>
#include <voxrig/map.h>

#include "io/formats/yaml/tree.h"
#include "maps.h"

enum {
    OCCUPIED = 100,
    FREE = 0,
    UNKNOWN = -1,
};

/* A costmap as nav2's map_server loads it. */
typedef struct grid {
    vxr_pixels image;
    double resolution, origin[3], occupied_thresh, free_thresh;
} grid;

static grid load_grid(const char *path)
{
    grid loaded = {0};
    vxr_yaml *root = NULL;
    assert_ok(vxr_yaml_read(&root, path));
    assert_string_equal(vxr_yaml_get(root, "mode")->text, "trinary");
    assert_string_equal(vxr_yaml_get(root, "negate")->text, "0");
    assert_ok(vxr_yaml_number(vxr_yaml_get(root, "resolution"), &loaded.resolution));
    assert_ok(vxr_yaml_number(vxr_yaml_get(root, "occupied_thresh"), &loaded.occupied_thresh));
    assert_ok(vxr_yaml_number(vxr_yaml_get(root, "free_thresh"), &loaded.free_thresh));
    assert_ok(vxr_yaml_numbers(vxr_yaml_get(root, "origin"), loaded.origin, 3, NULL));
    assert_ok(
        vxr_image_file_read(test_path("%s", vxr_yaml_get(root, "image")->text), &loaded.image));
    vxr_yaml_destroy(&root);
    assert_true(loaded.origin[2] == 0);
    return loaded;
}

static grid make_grid(const vxr_snapshot *map, vxr_up up, double low, double high)
{
    return load_grid(test_save("plan.yaml", map,
                               VXR_OPTIONS(vxr_map_write_options, .up = up, .band_low = low,
                                           .band_high = high, .listener = test_hear_warnings())));
}

static int cell_at(const grid *plan, double x, double y)
{
    const double column = floor((x - plan->origin[0]) / plan->resolution);
    const double row = plan->image.height - 1 - floor((y - plan->origin[1]) / plan->resolution);
    if (column < 0 || row < 0 || column >= plan->image.width || row >= plan->image.height)
        return UNKNOWN;
    const uint8_t pixel = ((const uint8_t *)vxr_pixels_row(&plan->image, (int)row))[(int)column];
    assert_true(pixel == 0 || pixel == 205 || pixel == 254);
    const double occupancy = 1 - pixel / 255.0;
    return occupancy > plan->occupied_thresh ? OCCUPIED
           : occupancy < plan->free_thresh   ? FREE
                                             : UNKNOWN;
}

/* For each vxr_up, the costmap's x and y in the map's coordinates. Up is their cross product. */
static const int plan_axes[][2][3] = {
    [VXR_UP_X] = {{0, 1, 0}, {0, 0, 1}},  [VXR_UP_MINUS_X] = {{0, 1, 0}, {0, 0, -1}},
    [VXR_UP_Y] = {{1, 0, 0}, {0, 0, -1}}, [VXR_UP_MINUS_Y] = {{1, 0, 0}, {0, 0, 1}},
    [VXR_UP_Z] = {{1, 0, 0}, {0, 1, 0}},  [VXR_UP_MINUS_Z] = {{1, 0, 0}, {0, -1, 0}},
};

static vxr_pose to_plan(vxr_up up)
{
    const int *x = plan_axes[up][0], *y = plan_axes[up][1];
    return (vxr_pose){
        {{x[0], x[1], x[2]},
         {y[0], y[1], y[2]},
         {x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]}}};
}

static int expected_cell(const vxr_snapshot *map, vxr_up up, double x, double y, double low,
                         double high)
{
    const vxr_pose axes = to_plan(up);
    int cell = UNKNOWN;
    for (int layer = -40; layer < 40; layer++) {
        const double height = (layer + 0.5) * map->voxel;
        int32_t at[3];
        for (int i = 0; i < 3; i++)
            at[i] = (int32_t)floor(
                (x * axes.matrix[0][i] + y * axes.matrix[1][i] + height * axes.matrix[2][i]) /
                map->voxel);
        const int16_t value = vxr_snapshot_voxel(map, (vxr_voxel){at[0], at[1], at[2]});
        if (height >= low && height <= high && value != VXR_UNKNOWN && cell != OCCUPIED)
            cell = value >= 0 ? OCCUPIED : FREE;
    }
    return cell;
}

static void nav2_reads_back_every_column_for_every_up_axis(void **state)
{
    (void)state;
    vxr_snapshot *map = test_random_map(3);
    for (vxr_up up = VXR_UP_X; up <= VXR_UP_MINUS_Z; up++) {
        grid plan = make_grid(map, up, -0.1, 0.15);
        assert_true(plan.free_thresh == 0.196);
        int kinds = 0;
        for (int i = 0; i < 70 * 70; i++) {
            const int column = i % 70 - 35, row = i / 70 - 35;
            const double x = (column + 0.5) * map->voxel, y = (row + 0.5) * map->voxel;
            const int cell = cell_at(&plan, x, y);
            assert_int_equal(cell, expected_cell(map, up, x, y, -0.1, 0.15));
            kinds |= cell == OCCUPIED ? 1 : cell == FREE ? 2 : 4;
        }
        assert_int_equal(kinds, 7);
        vxr_pixels_destroy(&plan.image);
    }
    vxr_snapshot_destroy(&map);
}

static void the_default_band_lies_between_floor_and_ceiling(void **state)
{
    (void)state;
    static const vxr_up ups[] = {VXR_UP_Z, VXR_UP_MINUS_Y, VXR_UP_MINUS_X};
    for (int i = 0; i < 3; i++) {
        vxr_pose to_room = to_plan(ups[i]);
        to_room.matrix[2][3] = 1.3 * i;
        vxr_snapshot *map = test_room(&to_room, i != 1);
        grid plan = make_grid(map, i < 2 ? VXR_UP_AUTO : ups[i], 0, 0);
        assert_string_equal(test_warnings(),
                            i != 1 ? ""
                                   : test_format("%s takes -y as up; if that is wrong, give up\n",
                                                 test_path("plan.yaml")));
        assert_int_equal(cell_at(&plan, -1.05, -1.05), FREE);
        assert_int_equal(cell_at(&plan, 1.05, 0.55), OCCUPIED);
        assert_int_equal(cell_at(&plan, 1.05, -0.55), FREE);
        assert_int_equal(cell_at(&plan, -2.55, 0.05), OCCUPIED);
        vxr_pixels_destroy(&plan.image);
        vxr_snapshot_destroy(&map);
    }
}

static void add_scan(vxr_map *map, const float point[3])
{
    vxr_pose sensor = vxr_pose_identity();
    sensor.matrix[0][3] = sensor.matrix[1][3] = sensor.matrix[2][3] = 0.05;
    vxr_buffer points = {0};
    assert_ok(vxr_buffer_create(&points, test_device(), float[3], 1, NULL));
    assert_ok(vxr_buffer_upload(test_stream(), point, sizeof(float[3]), points));
    assert_ok(vxr_map_add_points(test_stream(), map, points, &sensor, NULL));
    assert_ok(vxr_buffer_release(&points));
}

static void rays_to_a_background_above_the_band_clear_it(void **state)
{
    (void)state;
    static const float obstacle[3] = {1, 0, 0.5F}, background[3] = {3, 0, 1.5F};
    vxr_map *map = NULL;
    assert_ok(vxr_map_create(&map, test_device(), VXR_OPTIONS(vxr_map_options, .voxel = 0.1)));
    for (int scan = 0; scan < 4; scan++) {
        add_scan(map, scan ? background : obstacle);
        vxr_snapshot *snapshot = NULL;
        assert_ok(vxr_map_snapshot(test_stream(), map, &snapshot));
        grid plan = make_grid(snapshot, VXR_UP_Z, 0.2, 1);
        assert_int_equal(cell_at(&plan, 1.05, 0.05), scan < 3 ? OCCUPIED : FREE);
        assert_int_equal(cell_at(&plan, 3.05, 0.05), UNKNOWN);
        vxr_pixels_destroy(&plan.image);
        vxr_snapshot_destroy(&snapshot);
    }
    vxr_map_destroy(&map);
}

static void doubtful_results_come_with_a_warning(void **state)
{
    (void)state;
    const vxr_pose tilted = {{{1, 0, 0}, {0, cos(0.3), -sin(0.3)}, {0, sin(0.3), cos(0.3)}}};
    vxr_snapshot *room = test_room(&tilted, false),
                 *speck = test_map_with(0.1, &(vxr_voxel){0, 0, 3}, 1);
    const struct {
        const vxr_snapshot *map;
        double low, high;
        const char *warning;
        int cell;
    } cases[] = {
        {room, 1, 1.2, "tilted from that by 17 degrees", FREE},
        {speck, 0, 0, "no floor", OCCUPIED},
        {speck, 1, 2, "nothing from 1 to 2 m", UNKNOWN},
        {speck, 0.31, 0.32, "", OCCUPIED},
        {speck, -INFINITY, INFINITY, "", OCCUPIED},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        grid plan = make_grid(cases[i].map, VXR_UP_AUTO, cases[i].low, cases[i].high);
        assert_contains(test_warnings(), cases[i].warning);
        assert_int_equal(cell_at(&plan, 0.05, 0.05), cases[i].cell);
        vxr_pixels_destroy(&plan.image);
    }
    vxr_snapshot_destroy(&room);
    vxr_snapshot_destroy(&speck);
}

/* Free air over a desk of 1.5 by 1 m, whose top is at 0.75 m, lifted by some voxels. */
typedef struct desk {
    int lift;
    bool has_side;
} desk;

static int16_t desk_alone(vxr_voxel at, void *data)
{
    const desk *self = data;
    const int z = at.z - self->lift;
    if (at.x < 30 && (z == 15 || (self->has_side && at.x == 29 && z >= 4 && z < 15)))
        return TEST_OCCUPIED;
    return z > 15 || (at.x >= 30 && z >= 4) ? TEST_FREE : VXR_UNKNOWN;
}

static void a_desk_is_not_taken_for_the_floor(void **state)
{
    (void)state;
    desk desks[] = {{0, false}, {0, true}, {100, true}, {-30, true}};
    for (desk *each = desks; each < desks + VXR_COUNT_OF(desks); each++) {
        vxr_snapshot *map = test_map_of(0.05, (vxr_voxel){0, 0, each->lift},
                                        (vxr_voxel){45, 19, each->lift + 30}, desk_alone, each);
        grid plan = make_grid(map, VXR_UP_Z, 0, 0);
        assert_contains(test_warnings(), "may be a table; choose others with band");
        assert_int_equal(cell_at(&plan, 0.5, 0.5), OCCUPIED);
        assert_int_equal(cell_at(&plan, 2, 0.5), FREE);
        vxr_pixels_destroy(&plan.image);
        vxr_snapshot_destroy(&map);
    }
}

static void a_desk_with_nothing_seen_below_is_warned_of(void **state)
{
    (void)state;
    desk high = {100, false};
    vxr_snapshot *map =
        test_map_of(0.05, (vxr_voxel){0, 0, 100}, (vxr_voxel){45, 19, 130}, desk_alone, &high);
    for (int is_near = 0; is_near < 2; is_near++) {
        vxr_pose camera = vxr_pose_identity();
        camera.matrix[2][3] = 5.75 + (is_near ? 0.6 : 1.4);
        test_save("desk.yaml", map,
                  VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_Z, .path_count = 1,
                              .paths = &(vxr_camera_path){.poses = &camera, .count = 1},
                              .listener = test_hear_warnings()));
        assert_int_equal(strstr(test_warnings(), "if it is a table") != NULL, is_near);
    }
    vxr_snapshot_destroy(&map);
}

/* A surface that rises by 3.6 degrees along x. */
static int16_t gentle_slope(vxr_voxel at, void *data)
{
    (void)data;
    return at.z == at.x / 16 ? TEST_OCCUPIED : at.z > at.x / 16 ? TEST_FREE : VXR_UNKNOWN;
}

static void a_tilt_is_warned_of_only_where_it_reaches_the_band(void **state)
{
    (void)state;
    for (int is_long = 0; is_long < 2; is_long++) {
        vxr_snapshot *map = test_map_of(
            0.05, (vxr_voxel){0}, (vxr_voxel){is_long ? 159 : 63, 19, 14}, gentle_slope, NULL);
        grid plan = make_grid(map, VXR_UP_AUTO, 0, 0);
        assert_int_equal(strstr(test_warnings(), "tilted") != NULL, is_long);
        vxr_pixels_destroy(&plan.image);
        vxr_snapshot_destroy(&map);
    }
}

static const char *first_line(const char *path)
{
    const char *text = test_read_file(path, NULL);
    return test_format("%.*s", (int)strcspn(text, "\n"), text);
}

static void a_guess_is_said_once_and_kept_for_the_run(void **state)
{
    (void)state;
    vxr_pose to_room = to_plan(VXR_UP_Z);
    vxr_snapshot *empty = test_map_with(0.1, NULL, 0), *early = test_room(&to_room, true);
    to_room = to_plan(VXR_UP_MINUS_Y);
    to_room.matrix[2][3] = 1;
    vxr_snapshot *late = test_room(&to_room, false);
    vxr_map_guesses guesses = {0};
    const vxr_map_write_options *options =
        VXR_OPTIONS(vxr_map_write_options, .guesses = &guesses, .notes = test_hear_warnings());
    test_save("run.yaml", empty, options);
    const char *first = first_line(test_save("run.yaml", early, options));
    assert_contains(test_warnings(), "just above the floor");
    assert_contains(first, "to 1.4 m along z");

    test_hear_warnings();
    assert_string_equal(first_line(test_save("run.yaml", late, options)), first);
    assert_string_equal(test_warnings(), "");
    assert_string_not_equal(first_line(test_save("run.yaml", late, NULL)), first);
    vxr_snapshot_destroy(&empty);
    vxr_snapshot_destroy(&early);
    vxr_snapshot_destroy(&late);
}

/* Through the map's frame, and the rotation that the YAML file gives. */
static int cell_under(const grid *plan, const char *path, const vxr_pose *to_room, double x,
                      double y)
{
    char *numbers = strstr(test_read_file(path, NULL), "qw: ") + 4;
    double q[4];
    for (int i = 0; i < 4; i++)
        q[i] = strtod(numbers, &numbers);
    vxr_pose to_costmap, place = vxr_pose_identity();
    assert_ok(vxr_pose_from_quaternion(&to_costmap, (double[3]){0}, q));
    place.matrix[0][3] = x, place.matrix[1][3] = y;
    const vxr_pose to_map = vxr_pose_invert(to_room), in_map = vxr_pose_compose(&to_map, &place);
    place = vxr_pose_compose(&to_costmap, &in_map);
    return cell_at(plan, place.matrix[0][3], place.matrix[1][3]);
}

static void a_tilted_world_is_levelled(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        const double angle = i < 2 ? 0.3 : -0.04, c = cos(angle), s = sin(angle);
        const vxr_pose tilt = {{{c, 0, s, 0}, {0, 1, 0, 0}, {-s, 0, c, 0.9}}};
        const vxr_pose upright = to_plan(i % 2 ? VXR_UP_MINUS_Y : VXR_UP_Z);
        const vxr_pose to_room = vxr_pose_compose(&tilt, &upright);
        vxr_snapshot *room = test_room(&to_room, false);
        const char *path = test_save("level.yaml", room,
                                     VXR_OPTIONS(vxr_map_write_options,
                                                 .up = i == 3 ? VXR_UP_MINUS_Y : VXR_UP_AUTO,
                                                 .level = true, .listener = test_hear_warnings()));
        assert_string_equal(test_warnings(), "");
        grid plan = load_grid(path);
        for (int step = -10; step <= 10; step++)
            assert_int_equal(cell_under(&plan, path, &to_room, 0.2 * step, -1), FREE);
        assert_int_equal(cell_under(&plan, path, &to_room, 1.05, 0.55), OCCUPIED);
        vxr_pixels_destroy(&plan.image);
        vxr_snapshot_destroy(&room);
    }
}

static void any_name_gives_yaml_that_finds_its_image(void **state)
{
    (void)state;
    static const char *const names[] = {"caf\xe9.yaml", "caf\xe8.yaml", "\xc2\x85\xc2\x9b\x7f.yaml",
                                        "\xe2\x80\xa8\xef\xbf\xbe\xf0\x9f\x97\xba.yaml",
                                        "\xed\xa0\x80\xe2\x82.yaml"};
    vxr_snapshot *map = test_map_with(0.1, &(vxr_voxel){0}, 1);
    for (size_t i = 0; i < VXR_COUNT_OF(names); i++) {
        const char *path = test_save(names[i], map, NULL);
        for (const char *c = test_read_file(path, NULL); *c; c++)
            assert_true(*c == '\n' || (*c >= ' ' && *c <= '~'));
        grid plan = load_grid(path);
        vxr_pixels_destroy(&plan.image);
    }
    assert_true(test_file_exists(test_path("caf%%E9.pgm")) &&
                test_file_exists(test_path("caf%%E8.pgm")));
    vxr_snapshot_destroy(&map);
}

static void far_places_and_odd_names_survive(void **state)
{
    (void)state;
    const vxr_voxel places[] = {{100000001, -100000003, 0}, {0, 0, 0}};
    vxr_snapshot *map = test_map_with(0.05, places, 1);
    grid plan = load_grid(test_save("- caf\xc3\xa9: \"#1\" \\ <a>\n.yml", map, NULL));
    assert_int_equal(cell_at(&plan, 5000000.051, -5000000.149), OCCUPIED);
    assert_int_equal(cell_at(&plan, 5000000.049, -5000000.149), UNKNOWN);
    vxr_pixels_destroy(&plan.image);
    vxr_snapshot_destroy(&map);

    map = test_map_with(0.05, places, 2);
    assert_fails(vxr_map_file_write(test_path("vast.yaml"), map, NULL), VXR_ERROR_LIMIT,
                 "vast.yaml", "100000002 by 100000004");
    vxr_snapshot_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nav2_reads_back_every_column_for_every_up_axis),
        cmocka_unit_test(the_default_band_lies_between_floor_and_ceiling),
        cmocka_unit_test(rays_to_a_background_above_the_band_clear_it),
        cmocka_unit_test(doubtful_results_come_with_a_warning),
        cmocka_unit_test(a_desk_is_not_taken_for_the_floor),
        cmocka_unit_test(a_desk_with_nothing_seen_below_is_warned_of),
        cmocka_unit_test(a_tilt_is_warned_of_only_where_it_reaches_the_band),
        cmocka_unit_test(a_guess_is_said_once_and_kept_for_the_run),
        cmocka_unit_test(a_tilted_world_is_levelled),
        cmocka_unit_test(any_name_gives_yaml_that_finds_its_image),
        cmocka_unit_test(far_places_and_odd_names_survive),
    };
    return test_main(tests);
}
