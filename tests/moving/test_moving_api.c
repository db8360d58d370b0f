/* Bad arguments, odd readings, refused frames and failing allocations. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "wall.h"

static void bad_arguments_are_named(void **state)
{
    (void)state;
    vxr_map *map = NULL;
    assert_fails(vxr_map_create(&map, test_device(), MOVING(.hold = -1)), VXR_ERROR_ARGUMENT,
                 "hold");
    assert_fails(vxr_map_create(&map, test_device(), MOVING(.settle = NAN)), VXR_ERROR_ARGUMENT,
                 "settle");
    assert_false(vxr_map_has_moving(NULL));

    wall self;
    wall_open(&self, NULL);
    vxr_moving_groups *groups = NULL;
    vxr_voxels *voxels = NULL;
    assert_fails(vxr_map_moving_groups(test_stream(), self.map, &groups), VXR_ERROR_ARGUMENT,
                 "no moving layer");
    assert_fails(vxr_map_moving_voxels(test_stream(), NULL, &voxels), VXR_ERROR_HANDLE, "NULL");
    self.frame.known_moving = self.frame.depth;
    assert_fails(wall_add(&self, 2), VXR_ERROR_ARGUMENT, "moving option");
    wall_close(&self);

    wall_open(&self, MOVING());
    assert_fails(wall_add(&self, INFINITY), VXR_ERROR_ARGUMENT, "time");
    self.frame.known_moving = self.frame.depth;
    assert_fails(wall_add(&self, 2), VXR_ERROR_ARGUMENT, "known_moving", "u8");
    self.frame.known_moving = (vxr_image){0};
    assert_ok(vxr_image_create(&self.frame.found_moving, test_device(), 5, 5, VXR_U8, NULL));
    assert_fails(wall_add(&self, 2), VXR_ERROR_ARGUMENT, "found_moving", "5x5");
    assert_ok(vxr_image_release(&self.frame.found_moving));

    vxr_posed_frame scan = {sizeof scan, vxr_pose_identity()};
    assert_ok(vxr_buffer_create(&scan.points, test_device(), float[3], 4, NULL));
    assert_ok(vxr_buffer_create(&scan.found_moving_points, test_device(), uint8_t, 3, NULL));
    assert_fails(vxr_map_add_frames(test_stream(), self.map, &scan, 1, NULL), VXR_ERROR_ARGUMENT,
                 "found_moving_points", "4 points");
    self.frame.known_moving_points = scan.found_moving_points;
    assert_fails(wall_add(&self, 2), VXR_ERROR_ARGUMENT, "depth image goes with known_moving");
    assert_ok(vxr_buffer_release(&scan.points));
    assert_ok(vxr_buffer_release(&scan.found_moving_points));
    wall_close(&self);
}

static void odd_readings_do_no_harm(void **state)
{
    (void)state;
    const float odd[] = {NAN,    INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, FLT_MIN,
                         1e-42F, 0,        -1,        1e20F,   0.001F};
    float values[HEIGHT * WIDTH];
    uint64_t random = 3;
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        values[i] = odd[test_random(&random) % (sizeof odd / sizeof *odd)];
    wall self;
    wall_open(&self, MOVING(.surface = true));
    vxr_image depth = test_upload(
        test_stream(),
        &(vxr_pixels){.data = values, .width = WIDTH, .height = HEIGHT, .format = VXR_F32});
    vxr_buffer points = {0};
    assert_ok(vxr_buffer_create(&points, test_device(), float[3], HEIGHT *WIDTH / 3, NULL));
    assert_ok(vxr_buffer_upload(test_stream(), values, sizeof values, points));
    for (int i = 0; i < 3; i++) {
        assert_ok(
            vxr_map_add_depth(test_stream(), self.map, self.camera, depth, &self.frame.pose, NULL));
        assert_ok(vxr_map_add_points(test_stream(), self.map, points, &self.frame.pose, NULL));
    }
    wall_show(&self, 1520, 2);
    assert_true(is_obstacle(&self, 1520));
    assert_ok(vxr_buffer_release(&points));
    assert_ok(vxr_image_release(&depth));
    wall_close(&self);
}

static void a_refused_frame_changes_neither_the_map_nor_its_clock(void **state)
{
    (void)state;
    wall self;
    wall_open(&self, MOVING(.max_memory = 600000));
    wall_show(&self, 1520, 2);
    self.frame.pose.matrix[0][3] = 50;
    self.frame.options = VXR_OPTIONS(vxr_ray_options, .max_range = 20);
    wall_draw(&self, 19000);
    assert_fails(wall_add(&self, 100), VXR_ERROR_LIMIT, "cap");
    assert_true(is_obstacle(&self, 1520));
    vxr_moving_groups *list = NULL;
    assert_ok(vxr_map_moving_groups(test_stream(), self.map, &list));
    assert_true(list->count == 1 && list->groups->voxels == 100);
    vxr_moving_groups_destroy(&list);
    wall_close(&self);
}

/* Frames are told apart by a number of 12 bits, and the log of moving voxels is a ring. */
static void it_outlasts_its_counters(void **state)
{
    (void)state;
    wall self;
    wall_open(&self, MOVING());
    vxr_posed_frame scan = {sizeof scan, vxr_pose_identity(),
                            VXR_OPTIONS(vxr_ray_options, .max_range = 0.5)};
    float points[49][3];
    for (int row = 0; row < 7; row++)
        for (int column = 0; column < 7; column++)
            memcpy(points[7 * row + column],
                   (float[]){0.05F * (float)row - 0.14F, 0.05F * (float)column - 0.14F, 0.11F},
                   sizeof *points);
    assert_ok(vxr_buffer_create(&scan.points, test_device(), float[3], 49, NULL));
    assert_ok(vxr_buffer_create(&scan.known_moving_points, test_device(), uint8_t, 49, NULL));
    assert_ok(vxr_buffer_upload(test_stream(), points, sizeof points, scan.points));
    uint8_t told[49];
    assert_ok(vxr_buffer_upload(test_stream(), memset(told, 1, sizeof told), sizeof told,
                                scan.known_moving_points));
    for (int i = 0; i < 4200; i++) {
        assert_ok(vxr_map_add_frames(test_stream(), self.map, &scan, 1, NULL));
        if (i % 5)
            continue;
        vxr_moving_groups *list = NULL;
        assert_ok(vxr_map_moving_groups(test_stream(), self.map, &list));
        assert_true(list->count == 1 && list->groups->voxels == 49 &&
                    fabs(list->groups->velocity[0]) < 1e-9);
        vxr_moving_groups_destroy(&list);
    }
    wall_show(&self, 1520, 0);
    assert_true(is_obstacle(&self, 1520));
    assert_int_equal(count_before_wall(&self, vxr_map_occupied), 0);
    assert_ok(vxr_buffer_release(&scan.points));
    assert_ok(vxr_buffer_release(&scan.known_moving_points));
    wall_close(&self);
}

static vxr_status use_the_layer(vxr_device *device, void *data)
{
    (void)data;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_status met = VXR_OK;
    vxr_map *map = NULL;
    vxr_moving_groups *groups = NULL;
    vxr_voxels *voxels = NULL;
    vxr_posed_frame scan = {sizeof scan, vxr_pose_identity()};
    const float points[4][3] = {{1.01F, 0, 0}, {1.06F, 0, 0}, {1.11F, 0, 0}, {1.16F, 0, 0}};
    TEST_SURVIVE(met, vxr_map_create(&map, device, MOVING()));
    TEST_SURVIVE(met, vxr_buffer_create(&scan.points, device, float[3], 4, NULL));
    TEST_SURVIVE(met, vxr_buffer_create(&scan.known_moving_points, device, uint8_t, 4, NULL));
    TEST_SURVIVE(met, vxr_buffer_upload(stream, points, sizeof points, scan.points));
    TEST_SURVIVE(met, vxr_buffer_upload(stream, "\1\1\1\1", 4, scan.known_moving_points));
    TEST_SURVIVE(met, vxr_map_add_frames(stream, map, &scan, 1, NULL));
    TEST_SURVIVE(met, vxr_map_moving_groups(stream, map, &groups));
    TEST_SURVIVE(met, vxr_map_moving_voxels(stream, map, &voxels));
    assert_true(groups->count == 1 && voxels->count == 4);
    vxr_moving_groups_destroy(&groups);
    vxr_voxels_destroy(&voxels);
    vxr_map_destroy(&map);
    assert_ok(vxr_buffer_release(&scan.points));
    assert_ok(vxr_buffer_release(&scan.known_moving_points));
    return met;
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    test_each_allocation_failing(use_the_layer, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(odd_readings_do_no_harm),
        cmocka_unit_test(a_refused_frame_changes_neither_the_map_nor_its_clock),
        cmocka_unit_test(it_outlasts_its_counters),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return test_main(tests);
}
