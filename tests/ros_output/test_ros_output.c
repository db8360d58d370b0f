/* What a listener ends up with after any edits, when messages are sent, and what is refused. The
 * layouts are checked by test_ros_output_peers.py. */
#include <math.h>
#include <stdlib.h>

#include <voxrig/io/ros_output.h>
#include <voxrig/map_blocks.h>
#include <voxrig/map_edit.h>

#include "io/ros/wire.h"
#include "map_files/maps.h"
#include "moving/wall.h"

#define WITH(...) VXR_OPTIONS(vxr_ros_output_options, __VA_ARGS__)
#define COSTMAP(...) VXR_OPTIONS(vxr_costmap_options, __VA_ARGS__)

static const double voxel = 0.25;

typedef struct listener {
    vxr_ros_output *output;
    vxr_ros_packet packet;
    double time;

    /* Of a grid. */
    double origin[2];
    int width, height;
    int8_t *cells;
    size_t cells_heard; /* in the last message */
} listener;

static listener listen_to(vxr_map *map, vxr_ros_output_kind kind,
                          const vxr_ros_output_options *options)
{
    listener self = {0};
    assert_ok(vxr_ros_output_create(&self.output, test_stream(), map, kind, options));
    return self;
}

static void leave(listener *self)
{
    vxr_ros_output_destroy(&self->output);
    vxr_ros_packet_destroy(&self->packet);
    free(self->cells);
}

/* Whether there was a message. */
static bool ask(listener *self, vxr_ros_want want)
{
    assert_ok(
        vxr_ros_output_next(test_stream(), self->output, want, self->time += 0.01, &self->packet));
    return self->packet.size > 0;
}

static void take_grid(listener *self)
{
    vxr_wire wire = {self->packet.bytes + 4, self->packet.size - 4, .at = 8, .alignment = 8};
    vxr_wire_string(&wire);
    const int first = (int)vxr_wire_u32(&wire), second = (int)vxr_wire_u32(&wire);
    const bool is_update = self->packet.is_update;
    if (!is_update)
        vxr_wire_f32(&wire);
    const int width = (int)vxr_wire_u32(&wire), height = (int)vxr_wire_u32(&wire);
    const int left = is_update ? first : 0, bottom = is_update ? second : 0;
    if (!is_update) {
        vxr_wire_f64s(&wire, self->origin, 2);
        vxr_wire_f64s(&wire, (double[5]){0}, 5);
        free(self->cells);
        self->cells = stage_allocate((size_t)width, (size_t)height);
        self->width = width, self->height = height;
    }
    const vxr_chars data = vxr_wire_counted(&wire);
    assert_int_equal(self->cells_heard = data.length, width * height);
    assert_in_range(left, 0, self->width - width);
    assert_in_range(bottom, 0, self->height - height);
    for (ptrdiff_t y = 0; y < height; y++)
        memcpy(self->cells + (bottom + y) * self->width + left, data.start + y * width,
               (size_t)width);
}

static bool hear_grid(listener *self, vxr_ros_want want)
{
    if (!ask(self, want))
        return false;
    take_grid(self);
    return true;
}

static int cell_at(const listener *self, double x, double y, double side)
{
    const int column = (int)floor((x - self->origin[0]) / side),
              row = (int)floor((y - self->origin[1]) / side);
    const bool is_on = column >= 0 && column < self->width && row >= 0 && row < self->height;
    return is_on ? self->cells[row * self->width + column] : -1;
}

/* By one query of the 16 m around the origin, which four tiles share. */
static void assert_grid_is_costmap(const listener *grid, vxr_map *map, vxr_costmap_options options)
{
    const int side = 64;
    options.origin[0] = options.origin[1] = -side * voxel / 2;
    vxr_image image = {0};
    assert_ok(vxr_image_create(&image, test_device(), side, side, VXR_U8, NULL));
    assert_ok(vxr_map_costmap(test_stream(), map, image, &options));
    vxr_pixels pixels = test_download(test_stream(), image);
    for (int y = 0; y < side; y++) {
        const uint8_t *row = vxr_pixels_row(&pixels, side - 1 - y);
        for (int x = 0; x < side; x++)
            assert_int_equal(cell_at(grid, options.origin[0] + (x + 0.5) * voxel,
                                     options.origin[1] + (y + 0.5) * voxel, voxel),
                             row[x] == 0     ? 100
                             : row[x] == 254 ? 0
                                             : -1);
    }
    vxr_pixels_destroy(&pixels);
    assert_ok(vxr_image_release(&image));
}

static int16_t floor_and_air(vxr_voxel at, void *height)
{
    return at.z == *(int *)height ? TEST_OCCUPIED : TEST_FREE;
}

/* A square of floor, with air above it. */
static void add_patch(vxr_map *map, vxr_voxel first, int side)
{
    vxr_snapshot *patch =
        test_map_of(voxel, first, (vxr_voxel){first.x + side - 1, first.y + side - 1, first.z + 4},
                    floor_and_air, &first.z);
    assert_ok(vxr_map_merge(test_stream(), map, patch));
    vxr_snapshot_destroy(&patch);
}

static vxr_map *empty_map(void)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_create(&map, test_device(), VXR_OPTIONS(vxr_map_options, .voxel = voxel)));
    return map;
}

static void edit_at_random(uint64_t *seed, vxr_map *map)
{
    const vxr_voxel first = {test_random_between(seed, -20, 12), test_random_between(seed, -20, 12),
                             test_random_between(seed, -4, 3)};
    const int side = test_random_between(seed, 3, 14);
    if (test_random_between(seed, 0, 3))
        add_patch(map, first, side);
    else
        assert_ok(vxr_map_clear_box(
            test_stream(), map,
            &(vxr_box){{first.x * voxel, first.y * voxel, -9},
                       {(first.x + 2 * side) * voxel, (first.y + 2 * side) * voxel, 9}}));
}

static void a_listener_that_misses_some_updates_still_has_the_costmap(void **state)
{
    (void)state;
    const vxr_costmap_options *const choices[] = {
        COSTMAP(.band_low = 0.1, .band_high = 0.6),
        COSTMAP(.local_ground = true, .ground_reach = 2, .ground_low = -2, .ground_high = 3)};
    for (int choice = 0; choice < 2; choice++) {
        uint64_t seed = 1;
        vxr_map *map = empty_map();
        listener grid = listen_to(map, VXR_ROS_GRID, WITH(.costmap = choices[choice]));
        assert_true(hear_grid(&grid, VXR_ROS_CHANGES));
        bool is_behind = false;
        for (int step = 0; step < 60; step++) {
            edit_at_random(&seed, map);
            if (ask(&grid, VXR_ROS_CHANGES)) {
                is_behind = grid.packet.is_update && step % 5 == 0;
                if (!is_behind)
                    take_grid(&grid);
            }
            if (!is_behind)
                assert_grid_is_costmap(&grid, map, *choices[choice]);
        }
        leave(&grid);
        vxr_map_destroy(&map);
    }
}

static int point_order(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(float[4]));
}

static void a_slice_that_followed_edits_is_a_fresh_one(void **state)
{
    (void)state;
    uint64_t seed = 2;
    vxr_map *map = empty_map();
    listener slices[2] = {listen_to(map, VXR_ROS_DISTANCE_SLICE, NULL)};
    for (int step = 0; step < 30; step++) {
        edit_at_random(&seed, map);
        ask(&slices[0], VXR_ROS_CHANGES);
    }
    slices[1] = listen_to(map, VXR_ROS_DISTANCE_SLICE, NULL);
    const size_t head = 136; /* bytes before the points, which one more follows */
    for (int i = 0; i < 2; i++) {
        assert_true(ask(&slices[i], VXR_ROS_WHOLE));
        const vxr_ros_packet *packet = &slices[i].packet;
        assert_int_equal((packet->size - head) % 16, 1);
        qsort(packet->bytes + head, (packet->size - head) / 16, 16, point_order);
    }
    assert_in_range(slices[0].packet.size, 5000, SIZE_MAX);
    assert_int_equal(slices[0].packet.size, slices[1].packet.size);
    assert_memory_equal(slices[0].packet.bytes + head, slices[1].packet.bytes + head,
                        slices[0].packet.size - head);
    leave(&slices[0]);
    leave(&slices[1]);
    vxr_map_destroy(&map);
}

static void the_extent_is_steady_and_updates_are_small(void **state)
{
    (void)state;
    vxr_map *map = empty_map();
    listener grid = listen_to(map, VXR_ROS_GRID, WITH(.min_x_size = 250, .min_y_size = 60));
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES));
    assert_true(grid.width == 1024 && grid.height == 256);
    assert_true(grid.origin[0] == -128 && grid.origin[1] == -32);

    add_patch(map, (vxr_voxel){490, 0, 1}, 4);
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES) && grid.packet.is_update);
    assert_int_equal(grid.cells_heard, 16);

    /* nav2 may have put the whole grid over that update. */
    assert_false(hear_grid(&grid, VXR_ROS_CHANGES));
    grid.time += 2;
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES) && grid.packet.is_update);
    assert_int_equal(grid.cells_heard, 1024 * 256);
    assert_false(hear_grid(&grid, VXR_ROS_CHANGES));

    assert_true(hear_grid(&grid, VXR_ROS_WHOLE_IF_CHANGED) && !grid.packet.is_update);
    assert_false(hear_grid(&grid, VXR_ROS_WHOLE_IF_CHANGED));

    add_patch(map, (vxr_voxel){0, 2000, 1}, 4);
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES) && !grid.packet.is_update);
    assert_int_equal(grid.height, 128 + 2048);
    assert_int_equal(cell_at(&grid, 0.1, 500.1, voxel), 100);
    assert_int_equal(cell_at(&grid, 122.6, 0.1, voxel), 100);

    assert_ok(vxr_map_keep_box(test_stream(), map, &(vxr_box){{-200, -9, -9}, {200, 9, 9}}));
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES));
    assert_true(grid.width == 1024 && grid.height == 256);
    leave(&grid);
    vxr_map_destroy(&map);
}

static void a_grid_that_is_too_large_is_refused_until_it_shrinks(void **state)
{
    (void)state;
    vxr_map *map = empty_map();
    listener grid = listen_to(map, VXR_ROS_GRID, NULL);
    add_patch(map, (vxr_voxel){0, 0, 1}, 2);
    add_patch(map, (vxr_voxel){1999999000, -1999999000, 1}, 2);
    assert_fails(vxr_ros_output_next(test_stream(), grid.output, VXR_ROS_CHANGES, 0, &grid.packet),
                 VXR_ERROR_LIMIT, "the grid would be", "larger voxels");
    assert_ok(vxr_map_clear_box(test_stream(), map, &(vxr_box){{-9, -9, -9}, {9, 9, 9}}));
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES));
    assert_int_equal(cell_at(&grid, 1999999000.5 * voxel, -1999998999.5 * voxel, voxel), 100);
    leave(&grid);
    vxr_map_destroy(&map);
}

/* The camera looks up, so the board is a square on the grid. No still voxel changes with it. */
static void what_moves_comes_and_goes_on_the_grid(void **state)
{
    (void)state;
    static wall scene;
    wall_open(&scene, MOVING());
    listener grid =
        listen_to(scene.map, VXR_ROS_GRID, WITH(.costmap = COSTMAP(.band_low = 1, .band_high = 2)));
    for (int i = 0; i < 6; i++) {
        wall_show(&scene, i % 2 ? 1520 : 0, 1.1 + i * 0.2);
        assert_true(hear_grid(&grid, VXR_ROS_CHANGES));
        assert_int_equal(cell_at(&grid, 0.01, 0.01, 0.05), i % 2 ? 100 : 0);
    }
    /* Out of view, it runs out by the clock alone. */
    scene.frame.pose.matrix[0][3] = 5;
    wall_show(&scene, 0, 2.2);
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES));
    assert_int_equal(cell_at(&grid, 0.01, 0.01, 0.05), 100);
    wall_show(&scene, 0, 4);
    assert_true(hear_grid(&grid, VXR_ROS_CHANGES));
    assert_int_equal(cell_at(&grid, 0.01, 0.01, 0.05), 0);
    leave(&grid);
    wall_close(&scene);
}

static void nothing_is_sent_unless_it_is_new_or_asked_for(void **state)
{
    (void)state;
    static wall scene;
    wall_open(&scene, MOVING(.voxel = 0.2, .surface = true));
    for (int kind = VXR_ROS_OCTOMAP_BINARY; kind <= VXR_ROS_MOVING_OBJECTS; kind++) {
        listener topic = listen_to(scene.map, (vxr_ros_output_kind)kind, NULL);
        assert_true(ask(&topic, VXR_ROS_CHANGES) && !topic.packet.is_update);
        assert_false(ask(&topic, VXR_ROS_CHANGES));
        wall_show(&scene, 0, 1 + kind * 0.1); /* the log-odds are at their clamps */
        assert_false(ask(&topic, VXR_ROS_CHANGES));
        assert_false(ask(&topic, VXR_ROS_WHOLE_IF_CHANGED));
        assert_true(ask(&topic, VXR_ROS_WHOLE) && !topic.packet.is_update);
        leave(&topic);
    }

    listener binary = listen_to(scene.map, VXR_ROS_OCTOMAP_BINARY, NULL),
             full = listen_to(scene.map, VXR_ROS_OCTOMAP_FULL, NULL);
    assert_true(ask(&binary, VXR_ROS_CHANGES) && ask(&full, VXR_ROS_CHANGES));
    assert_ok(vxr_map_decay(test_stream(), scene.map, 1, 1));
    assert_false(ask(&binary, VXR_ROS_CHANGES));
    assert_true(ask(&full, VXR_ROS_CHANGES));
    leave(&binary);
    leave(&full);
    wall_close(&scene);
}

static void a_list_of_changes_has_changed_and_removed_blocks_once(void **state)
{
    (void)state;
    vxr_map *map = empty_map();
    for (int x = 0; x < 24; x += 8)
        add_patch(map, (vxr_voxel){x, 0, 0}, 2);
    vxr_block_list *all = NULL, *some = NULL, *none = NULL;
    assert_ok(vxr_map_list_changes(test_stream(), map, NULL, 0, &all));
    assert_true(all->whole && all->count == 3);

    assert_ok(vxr_map_clear_box(test_stream(), map, &(vxr_box){{2, 0, 0}, {9, 9, 9}}));
    add_patch(map, (vxr_voxel){16, 0, 0}, 2);
    assert_ok(vxr_map_list_changes(test_stream(), map, NULL, all->moment, &some));
    assert_true(!some->whole && some->count == 2);
    assert_memory_equal(some->places, all->places + 1, 2 * sizeof(vxr_voxel));

    assert_fails(vxr_map_list_changes(test_stream(), map, NULL, some->moment + 1, &none),
                 VXR_ERROR_ARGUMENT, "has not come yet");
    assert_ok(vxr_map_list_changes(test_stream(), map, NULL, some->moment, &none));
    assert_true(!none->whole && none->count == 0 && none->moment == some->moment);
    vxr_block_list_destroy(&all);
    vxr_block_list_destroy(&some);
    vxr_block_list_destroy(&none);
    vxr_map_destroy(&map);
}

static void clear_bbox_frees_what_was_known(void **state)
{
    (void)state;
    vxr_map *map = empty_map();
    add_patch(map, (vxr_voxel){-10, -10, 0}, 20);
    vxr_snapshot *before = NULL, *after = NULL;
    assert_ok(vxr_map_snapshot(test_stream(), map, &before));
    assert_fails(vxr_ros_clear_bbox(test_stream(), map, &(vxr_box){{1, 0, 0}, {0, 1, NAN}}),
                 VXR_ERROR_ARGUMENT, "must rise");
    assert_ok(vxr_ros_clear_bbox(test_stream(), map, &(vxr_box){{-0.6, 1, -9}, {0.6, 99, 0.3}}));
    assert_ok(vxr_map_snapshot(test_stream(), map, &after));
    for (vxr_block *block = before->blocks; block < before->blocks + before->count; block++) {
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
            const vxr_voxel at = test_voxel_of(block, cell);
            if (block->log_odds[cell] != VXR_UNKNOWN && at.x >= -3 && at.x <= 2 && at.y >= 4 &&
                at.z <= 1)
                block->log_odds[cell] = before->rule.lowest;
        }
    }
    assert_maps_equal(after, before);
    vxr_snapshot_destroy(&before);
    vxr_snapshot_destroy(&after);
    vxr_map_destroy(&map);
}

static void bad_options_are_refused_at_once(void **state)
{
    (void)state;
    const struct {
        int kind;
        const vxr_ros_output_options *options;
        const char *words;
    } cases[] = {
        {0, NULL, "no vxr_ros_output_kind"},
        {VXR_ROS_MOVING_OBJECTS + 1, NULL, "no vxr_ros_output_kind"},
        {VXR_ROS_MESH, NULL, "surface"},
        {VXR_ROS_MOVING_OBJECTS, NULL, "moving"},
        {VXR_ROS_OCTOMAP_FULL, WITH(.crop = &(vxr_box){{0, 0, 2}, {1, 1, 1}}), "along z"},
        {VXR_ROS_FREE_CUBES, WITH(.max_depth = 17), "max_depth"},
        {VXR_ROS_OCCUPIED_CUBES, WITH(.color_factor = NAN), "color_factor"},
        {VXR_ROS_GRID, WITH(.min_y_size = -1), "min_y_size"},
        {VXR_ROS_GRID, WITH(.costmap = COSTMAP(.band_low = 1)), "must rise"},
        {VXR_ROS_GRID, WITH(.costmap = COSTMAP(.max_slope = 0.1)), "local_ground"},
        {VXR_ROS_GRID, WITH(.costmap = COSTMAP(.local_ground = true, .max_slope = 9)), "max_slope"},
        {VXR_ROS_GRID, WITH(.crop = &(vxr_box){{0, 0, 2}, {1, 1, 3}}), "outside the crop"},
        {VXR_ROS_DISTANCE_SLICE, WITH(.max_distance = 1000), "max_distance"},
    };
    vxr_map *map = empty_map();
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        vxr_ros_output *output = NULL;
        assert_fails(vxr_ros_output_create(&output, test_stream(), map,
                                           (vxr_ros_output_kind)cases[i].kind, cases[i].options),
                     VXR_ERROR_ARGUMENT, cases[i].words);
        assert_null(output);
    }

    listener tree = listen_to(map, VXR_ROS_OCTOMAP_BINARY, NULL);
    assert_fails(vxr_ros_output_next(test_stream(), tree.output, VXR_ROS_WHOLE, NAN, &tree.packet),
                 VXR_ERROR_ARGUMENT, "stamp");
    assert_fails(vxr_ros_tf_encode(&(vxr_ros_frame){0}, &tree.packet), VXR_ERROR_ARGUMENT,
                 "not tracked");
    add_patch(map, (vxr_voxel){40000, 0, 0}, 1);
    assert_fails(vxr_ros_output_next(test_stream(), tree.output, VXR_ROS_WHOLE, 0, &tree.packet),
                 VXR_ERROR_LIMIT, "ends 8192.0 m from the origin");
    assert_int_equal(tree.packet.size, 0);
    leave(&tree);
    vxr_map_destroy(&map);
}

typedef struct trial {
    vxr_ros_output_kind kind;
    vxr_snapshot *map;
    vxr_ros_packet expected;
} trial;

static vxr_status make_one_message(vxr_device *device, void *data)
{
    trial *plan = data;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_status met = VXR_OK;
    vxr_map *map = NULL;
    vxr_ros_output *output = NULL;
    vxr_ros_packet packet = {0};
    TEST_SURVIVE(met, vxr_map_restore(&map, device, plan->map, NULL));
    TEST_SURVIVE(met, vxr_ros_output_create(&output, stream, map, plan->kind, NULL));
    TEST_SURVIVE(met, vxr_ros_output_next(stream, output, VXR_ROS_CHANGES, 1, &packet));
    if (plan->expected.size) {
        assert_int_equal(packet.size, plan->expected.size);
        assert_memory_equal(packet.bytes, plan->expected.bytes, packet.size);
        vxr_ros_packet_destroy(&packet);
    } else {
        plan->expected = packet;
    }
    vxr_ros_output_destroy(&output);
    vxr_map_destroy(&map);
    return met;
}

static void the_message_after_a_lack_of_memory_is_right(void **state)
{
    (void)state;
    const vxr_ros_output_kind kinds[] = {VXR_ROS_PLANNING_SCENE, VXR_ROS_OCCUPIED_CENTRES,
                                         VXR_ROS_GRID, VXR_ROS_DISTANCE_SLICE};
    for (size_t i = 0; i < VXR_COUNT_OF(kinds); i++) {
        trial plan = {kinds[i], test_map_with(voxel, &(vxr_voxel){40, 40, 2}, 1)};
        assert_ok(make_one_message(test_device(), &plan));
        test_each_allocation_failing(make_one_message, &plan);
        vxr_ros_packet_destroy(&plan.expected);
        vxr_snapshot_destroy(&plan.map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listener_that_misses_some_updates_still_has_the_costmap),
        cmocka_unit_test(a_slice_that_followed_edits_is_a_fresh_one),
        cmocka_unit_test(the_extent_is_steady_and_updates_are_small),
        cmocka_unit_test(a_grid_that_is_too_large_is_refused_until_it_shrinks),
        cmocka_unit_test(what_moves_comes_and_goes_on_the_grid),
        cmocka_unit_test(nothing_is_sent_unless_it_is_new_or_asked_for),
        cmocka_unit_test(a_list_of_changes_has_changed_and_removed_blocks_once),
        cmocka_unit_test(clear_bbox_frees_what_was_known),
        cmocka_unit_test(bad_options_are_refused_at_once),
        cmocka_unit_test(the_message_after_a_lack_of_memory_is_right),
    };
    return test_main(tests);
}
