/* The moving layer behind a rig: masks, clouds, saved costmaps, and the warning for a plain map. */
#include <math.h>

#include <voxrig/io.h>
#include <voxrig/rig.h>

#include "wall.h"

enum {
    PIXELS = WIDTH * HEIGHT,
    BOARD = 1520, /* millimetres */
};

typedef float cloud[PIXELS][3];

static void make_cloud(const wall *scene, cloud points)
{
    for (int y = 0, i = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++, i++) {
            const float z = points[i][2] = (float)scene->depth[y][x] / 1000;
            points[i][0] = z * (float)((x - wall_lens.cx) / wall_lens.fx);
            points[i][1] = z * (float)((y - wall_lens.cy) / wall_lens.fy);
        }
    }
}

/* Masks */

static vxr_status count_found(void *count, vxr_stream *stream, vxr_rig_frame *frame)
{
    static uint8_t found[PIXELS];
    size_t size = frame->point_count;
    if (frame->camera) {
        const vxr_intrinsics *lens = vxr_camera_intrinsics(frame->camera);
        size = (size_t)lens->width * (size_t)lens->height;
        VXR_TRY(vxr_image_download(stream, frame->found_moving,
                                   &(vxr_pixels){found, 0, lens->width, lens->height, VXR_U8}));
    } else {
        VXR_TRY(vxr_buffer_download(stream, frame->found_moving_points, found, size));
    }
    *(int *)count = 0;
    for (size_t i = 0; i < size; i++)
        *(int *)count += found[i] == 255;
    return VXR_OK;
}

static vxr_status mark_all(void *data, vxr_stream *stream, vxr_rig_frame *frame)
{
    (void)data;
    return frame->camera ? vxr_image_fill(stream, frame->known_moving, 1)
                         : vxr_buffer_fill(stream, frame->known_moving_points, 1);
}

typedef struct rigged {
    wall scene;
    vxr_rig *rig;
    vxr_rig_camera *sensor;
    bool is_lidar;
    int found;
} rigged;

/* A `decimation` of 0 stands for a lidar. */
static void rig_up(rigged *self, int decimation, bool marks_all)
{
    *self = (rigged){.is_lidar = !decimation};
    const vxr_rig_stage stages[] = {{VXR_STAGE_AFTER_MAP, count_found, &self->found},
                                    {VXR_STAGE_BEFORE_POSE, mark_all}};
    const vxr_rig_filter filter = {
        VXR_RIG_CLEAN_UP,
        .clean_up = VXR_OPTIONS(vxr_depth_filter_options, .decimation = decimation)};
    assert_ok(vxr_map_create(&self->scene.map, test_device(), MOVING()));
    assert_ok(vxr_rig_create(&self->rig, test_device(), self->scene.map,
                             VXR_OPTIONS(vxr_rig_options, .key_frame_memory = 1 << 20)));
    assert_ok(vxr_rig_join(&self->sensor, self->rig,
                           VXR_OPTIONS(vxr_rig_camera_options, .is_lidar = self->is_lidar,
                                       .intrinsics = decimation ? &wall_lens : NULL,
                                       .filters = &filter, .filter_count = decimation > 1,
                                       .stages = stages, .stage_count = 1 + marks_all)));
}

static void push(rigged *self, double time, const uint8_t *known)
{
    static cloud points;
    const vxr_pose pose = vxr_pose_identity();
    vxr_observation seen = {sizeof seen, time, &pose};
    if (self->is_lidar) {
        make_cloud(&self->scene, points);
        seen.points = points[0];
        seen.point_count = PIXELS;
        seen.known_moving_points = known;
    } else {
        seen.depth = (vxr_pixels){self->scene.depth, 0, WIDTH, HEIGHT, VXR_U16};
        seen.known_moving = (vxr_pixels){(void *)known, 0, WIDTH, HEIGHT, VXR_U8};
    }
    assert_ok(vxr_rig_observe(self->sensor, &seen, NULL));
    assert_ok(vxr_rig_flush(self->rig));
}

static void rig_down(rigged *self)
{
    vxr_rig_destroy(&self->rig);
    vxr_map_destroy(&self->scene.map);
}

static int board_readings(int decimation)
{
    return decimation == 2 ? 12 * 12 : 24 * 24;
}

static void a_stage_after_the_map_gets_what_moves(void **state)
{
    (void)state;
    for (int decimation = 0; decimation <= 2; decimation++) {
        rigged self;
        rig_up(&self, decimation, false);
        for (int i = 0; i < 6; i++) {
            wall_draw(&self.scene, i == 5 ? BOARD : 0);
            push(&self, 1 + 0.1 * i, NULL);
            assert_int_equal(self.found, i == 5 ? board_readings(decimation) : 0);
        }
        rig_down(&self);
    }
}

/* In unknown space the board would be still, were it not for the mask. */
static void a_pushed_mask_reaches_the_map_and_a_rebuilt_one(void **state)
{
    (void)state;
    for (int decimation = 0; decimation <= 2; decimation++) {
        rigged self;
        uint8_t known[PIXELS];
        rig_up(&self, decimation, false);
        wall_draw(&self.scene, BOARD);
        for (int i = 0; i < PIXELS; i++) /* one pixel is enough for a decimated one */
            known[i] = self.scene.depth[i / WIDTH][i % WIDTH] == BOARD && (decimation < 2 || i % 2);
        push(&self, 1, known);
        assert_int_equal(self.found, board_readings(decimation));
        assert_true(is_obstacle(&self.scene, BOARD));
        assert_int_equal(count_before_wall(&self.scene, vxr_map_occupied), 0);

        vxr_trajectory *body = NULL;
        const vxr_pose pose = vxr_pose_identity();
        assert_ok(vxr_trajectory_create(&body, NULL));
        assert_ok(vxr_trajectory_add(body, 1, &pose));
        assert_ok(vxr_rig_rebuild(self.rig, body, NULL));
        assert_int_equal(count_before_wall(&self.scene, vxr_map_occupied), 0);
        vxr_trajectory_destroy(&body);
        rig_down(&self);
    }
}

static void a_stage_can_say_what_moves(void **state)
{
    (void)state;
    for (int decimation = 0; decimation <= 1; decimation++) {
        rigged self;
        rig_up(&self, decimation, true);
        wall_draw(&self.scene, 0);
        push(&self, 1, NULL);
        assert_int_equal(self.found, PIXELS);
        rig_down(&self);
    }
}

/* A plain map */

static void count_warning(void *count, const char *warning)
{
    assert_contains(warning, "no moving layer");
    ++*(int *)count;
}

static int warnings_of(const vxr_map_options *map_options, vxr_rig_options options)
{
    int count = 0;
    vxr_map *map = NULL;
    vxr_rig *rig = NULL;
    options.struct_size = sizeof options;
    options.listener = (vxr_listener){count_warning, &count};
    assert_ok(vxr_map_create(&map, test_device(), map_options));
    assert_ok(vxr_rig_create(&rig, test_device(), map, &options));
    vxr_rig_destroy(&rig);
    vxr_map_destroy(&map);
    return count;
}

static void a_live_rig_warns_of_a_plain_map(void **state)
{
    (void)state;
    assert_int_equal(warnings_of(NULL, (vxr_rig_options){0}), 1);
    assert_int_equal(warnings_of(MOVING(), (vxr_rig_options){0}), 0);
    assert_int_equal(warnings_of(NULL, (vxr_rig_options){.replay = true}), 0);
    assert_int_equal(warnings_of(NULL, (vxr_rig_options){.no_moving = true}), 0);
}

static void a_plain_map_refuses_a_mask(void **state)
{
    (void)state;
    rigged self = {0};
    assert_ok(vxr_map_create(&self.scene.map, test_device(), NULL));
    assert_ok(vxr_rig_create(&self.rig, test_device(), self.scene.map, NULL));
    assert_ok(vxr_rig_join(&self.sensor, self.rig,
                           VXR_OPTIONS(vxr_rig_camera_options, .is_lidar = true)));
    assert_fails(
        vxr_rig_observe(self.sensor,
                        VXR_OPTIONS(vxr_observation, .points = (float[]){0, 0, 1}, .point_count = 1,
                                    .known_moving_points = (uint8_t[]){1}),
                        NULL),
        VXR_ERROR_ARGUMENT, "moving option");
    rig_down(&self);
}

/* Saved costmaps */

static int lethal_cells(const wall *scene, bool is_inflated)
{
    assert_ok(
        vxr_map_file_save(test_path("plan.yaml"), test_stream(), scene->map,
                          VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_Z, .band_low = 1,
                                      .band_high = 2, .inflation_radius = is_inflated ? 0.2 : 0)));
    vxr_pixels cells = {0};
    assert_ok(vxr_image_file_read(test_path("plan.pgm"), &cells));
    int count = 0;
    for (int y = 0; y < cells.height; y++)
        for (int x = 0; x < cells.width; x++)
            count += ((const uint8_t *)cells.data)[(size_t)y * cells.pitch + (size_t)x] ==
                     (is_inflated ? 100 : 0);
    vxr_pixels_destroy(&cells);
    return count;
}

static void a_saved_costmap_has_what_moves(void **state)
{
    (void)state;
    wall scene;
    wall_open(&scene, MOVING());
    assert_int_equal(lethal_cells(&scene, false), 0);
    wall_show(&scene, BOARD, 1.1);
    assert_int_equal(count_before_wall(&scene, vxr_map_occupied), 0);
    assert_int_equal(lethal_cells(&scene, false), 10 * 10); /* the board is 44 cm across */
    assert_int_equal(lethal_cells(&scene, true), 10 * 10);
    wall_close(&scene);
}

/* Clouds */

/* Wild pixels at a corner, at an edge, as a pair and in a gap; and a wire, which is not wild. */
static void draw_speckle(wall *scene)
{
    wall_draw(scene, 0);
    for (int i = 0; i < 81; i++)
        scene->depth[50 + i / 9][20 + i % 9] = 0;
    scene->depth[0][0] = scene->depth[30][WIDTH - 1] = scene->depth[54][24] = 700;
    scene->depth[10][10] = scene->depth[10][11] = scene->depth[20][20] = 4500;
    for (int y = 0; y < HEIGHT; y++)
        scene->depth[y][70] = BOARD;
}

static void a_cloud_loses_its_speckle_in_any_order_and_frame(void **state)
{
    (void)state;
    static wall scene;
    static cloud image, points;
    static int sources[PIXELS];
    draw_speckle(&scene);
    make_cloud(&scene, image);
    uint64_t seed = 1;
    for (int form = 0; form < 6; form++) {
        const int axis = form % 3;
        const bool is_shuffled = form >= 3; /* and without its gaps */
        int count = 0;
        for (int i = 0; i < PIXELS; i++) {
            if (is_shuffled && image[i][2] == 0)
                continue;
            const int other = is_shuffled ? test_random_between(&seed, 0, count) : count;
            sources[count++] = sources[other];
            sources[other] = i;
        }
        for (int i = 0; i < count; i++)
            for (int k = 0; k < 3; k++)
                points[i][(k + axis) % 3] = image[sources[i]][k] * (axis == 2 ? -1.0f : 1.0f);
        assert_ok(vxr_drop_speckle(points[0], (size_t)count, 0.05));
        for (int i = 0; i < count; i++) {
            const int y = sources[i] / WIDTH, depth = scene.depth[y][sources[i] % WIDTH];
            if (depth != BOARD || (y > 0 && y < HEIGHT - 1))
                assert_int_equal(!!isnan(points[i][0]), depth == 700 || depth == 4500);
        }
    }
}

/* Each return has a range of its own, as among leaves. The first scans cover a camera's view. */
static void a_lidar_keeps_its_lone_returns(void **state)
{
    (void)state;
    static cloud points;
    const double steps[][2] = {{0.003, 0.006}, {0.003, 0.035}, {0.012, 0.003}, {0.065, 0.02}};
    uint64_t seed = 1;
    for (size_t form = 0; form < sizeof steps / sizeof *steps; form++) {
        for (int i = 0; i < PIXELS; i++) {
            const int column = i % WIDTH - WIDTH / 2, ring = i / WIDTH - HEIGHT / 2;
            const double around = column * steps[form][0], up = ring * steps[form][1],
                         range = test_random_between(&seed, 100, 3000) / 100.0;
            points[i][0] = (float)(range * cos(up) * cos(around));
            points[i][1] = (float)(range * cos(up) * sin(around));
            points[i][2] = (float)(range * sin(up));
        }
        assert_ok(vxr_drop_speckle(points[0], PIXELS, 0.05));
        for (int i = 0; i < PIXELS; i++)
            assert_false(isnan(points[i][0]));
    }
}

static void any_floats_are_safe(void **state)
{
    (void)state;
    static wall scene;
    static cloud points;
    const float odd[] = {NAN, INFINITY, -INFINITY, 0, 1e-42f, 3e38f, -3e38f, 1};
    uint64_t seed = 1;
    wall_draw(&scene, 0);
    for (int spoilt = 10; spoilt <= 100000; spoilt *= 10) {
        make_cloud(&scene, points);
        for (int i = 0; i < spoilt; i++)
            points[test_random_between(&seed, 0, PIXELS - 1)][i % 3] =
                odd[test_random_between(&seed, 0, 7)];
        assert_ok(vxr_drop_speckle(points[0], PIXELS, 0.05));
    }
    assert_ok(vxr_drop_speckle(NULL, 0, 0.05));
    assert_fails(vxr_drop_speckle(points[0], PIXELS, 0), VXR_ERROR_ARGUMENT, "voxel");
}

static void a_rig_drops_a_clouds_speckle(void **state)
{
    (void)state;
    rigged self;
    rig_up(&self, 0, false);
    wall_draw(&self.scene, 0);
    self.scene.depth[20][20] = 700;
    push(&self, 1, NULL);
    assert_true(is_obstacle(&self.scene, WALL));
    assert_int_equal(count_before_wall(&self.scene, vxr_map_occupied), 0);
    rig_down(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stage_after_the_map_gets_what_moves),
        cmocka_unit_test(a_pushed_mask_reaches_the_map_and_a_rebuilt_one),
        cmocka_unit_test(a_stage_can_say_what_moves),
        cmocka_unit_test(a_live_rig_warns_of_a_plain_map),
        cmocka_unit_test(a_plain_map_refuses_a_mask),
        cmocka_unit_test(a_saved_costmap_has_what_moves),
        cmocka_unit_test(a_cloud_loses_its_speckle_in_any_order_and_frame),
        cmocka_unit_test(a_lidar_keeps_its_lone_returns),
        cmocka_unit_test(any_floats_are_safe),
        cmocka_unit_test(a_rig_drops_a_clouds_speckle),
    };
    return test_main(tests);
}
