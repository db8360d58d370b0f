/* Lidars, masks, colour, a program's own stages, and batches. */
#include <string.h>

#include <voxrig/map_edit.h>

#include "rigging.h"
#include "support/late.h"

#define REPLAY(...) VXR_OPTIONS(vxr_rig_options, .replay = true, __VA_ARGS__)
#define SEEN(...) VXR_OPTIONS(vxr_observation, __VA_ARGS__)

static const vxr_pose origin = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

/* A map that gets its frames without a rig. */
typedef struct direct {
    vxr_map *map;
    vxr_camera *camera;
} direct;

static direct direct_create(const vxr_intrinsics *lens)
{
    direct made = {0};
    assert_ok(vxr_map_create(&made.map, test_device(), NULL));
    assert_ok(vxr_camera_create(&made.camera, test_device(), lens, NULL));
    return made;
}

static void direct_add(direct *self, const vxr_pixels *depth, vxr_pose pose)
{
    vxr_image image = test_upload(test_stream(), depth);
    assert_ok(vxr_map_add_depth(test_stream(), self->map, self->camera, image, &pose, NULL));
    assert_ok(vxr_image_release(&image));
}

static void direct_add_wall(direct *self, int millimetres, vxr_pose pose)
{
    vxr_pixels wall = wall_pixels(&small_lens, millimetres);
    direct_add(self, &wall, pose);
    vxr_pixels_destroy(&wall);
}

/* Ends both. */
static void assert_same_map(rigging *rigged, direct *expected)
{
    assert_ok(vxr_rig_flush(rigged->rig));
    vxr_snapshot *a = snapshot_of(rigged->device, rigged->map);
    vxr_snapshot *b = snapshot_of(test_device(), expected->map);
    assert_true(b->count > 0);
    assert_true(snapshots_equal(a, b));
    vxr_snapshot_destroy(&a);
    vxr_snapshot_destroy(&b);
    vxr_camera_destroy(&expected->camera);
    vxr_map_destroy(&expected->map);
    rigging_destroy(rigged);
}

static void blank_columns(const vxr_pixels *depth, int count)
{
    for (int y = 0; y < depth->height; y++)
        memset(vxr_pixels_row(depth, y), 0, (size_t)count * sizeof(uint16_t));
}

static void a_lidar_and_a_camera_share_a_map(void **state)
{
    (void)state;
    uint64_t seed = 1;
    rigging rigged = rigging_create(test_device(), REPLAY(.window = 0));
    direct expected = direct_create(&small_lens);
    const vxr_ray_options *rays = VXR_OPTIONS(vxr_ray_options, .max_range = 2, .min_range = 0.5);
    vxr_rig_camera *camera = rigging_join(&rigged, .queue = 8);
    vxr_rig_camera *lidar = rigging_join_with(
        &rigged, VXR_OPTIONS(vxr_rig_camera_options, .is_lidar = true, .rays = rays, .queue = 8));

    for (int i = 0; i < 6; i++) {
        float points[500][3], kept[500][3];
        uint8_t mask[500];
        const size_t count = (size_t)(i * 370 % 500); /* the first scan is empty */
        size_t kept_count = 0;
        for (size_t k = 0; k < count; k++) {
            for (int axis = 0; axis < 3; axis++)
                points[k][axis] = (float)(3 * test_random_unit(&seed) - 1.5);
            if (!(mask[k] = k % 3 == 0))
                memcpy(kept[kept_count++], points[k], sizeof *kept);
        }
        const vxr_pose pose = pose_at(0.1 * i, 0, 0);
        assert_ok(push_wall(camera, 1000 + 100 * i, i, &pose));
        assert_ok(vxr_rig_observe(lidar,
                                  SEEN(.time = i, .pose = &pose, .points = *points,
                                       .point_count = count, .point_mask = mask),
                                  NULL));

        direct_add_wall(&expected, 1000 + 100 * i, pose);
        vxr_buffer scan = {0};
        assert_ok(vxr_buffer_create(&scan, test_device(), float[3], kept_count, NULL));
        assert_ok(vxr_buffer_upload(test_stream(), kept, kept_count * sizeof *kept, scan));
        assert_ok(vxr_map_add_points(test_stream(), expected.map, scan, &pose, rays));
        assert_ok(vxr_buffer_release(&scan));
    }
    assert_same_map(&rigged, &expected);
}

static void a_pushed_mask_outlasts_the_filters(void **state)
{
    (void)state;
    const vxr_rig_filter halve = {
        VXR_RIG_CLEAN_UP, .clean_up = VXR_OPTIONS(vxr_depth_filter_options, .decimation = 2)};
    rigging rigged = rigging_create(test_device(), REPLAY(.window = 0));
    vxr_rig_camera *camera = rigging_join(&rigged, .filters = &halve, .filter_count = 1);
    vxr_pixels wall = wall_pixels(&small_lens, 3000);
    uint8_t mask[24][32] = {0};
    for (int y = 0; y < 24; y++)
        memset(mask[y], 1, 11); /* one pixel of the sixth pair */
    assert_ok(vxr_rig_observe(
        camera, SEEN(.pose = &origin, .depth = wall, .mask = {mask, 0, 32, 24, VXR_U8}), NULL));
    assert_ok(push_wall(camera, 2000, 1, &origin));

    vxr_intrinsics halved;
    assert_ok(vxr_intrinsics_decimate(&small_lens, 2, &halved));
    direct expected = direct_create(&halved);
    vxr_pixels masked = wall_pixels(&halved, 3000), whole = wall_pixels(&halved, 2000);
    blank_columns(&masked, 6);
    direct_add(&expected, &masked, origin);
    direct_add(&expected, &whole, origin);
    assert_same_map(&rigged, &expected);
    vxr_pixels_destroy(&wall);
    vxr_pixels_destroy(&masked);
    vxr_pixels_destroy(&whole);
}

static vxr_status move_wall(void *data, vxr_stream *stream, vxr_rig_frame *frame)
{
    frame->is_left_out = frame->time == 1;
    return vxr_image_upload(stream, data, frame->depth);
}

static vxr_status mask_left_part(void *data, vxr_stream *stream, vxr_rig_frame *frame)
{
    ++*(int *)data;
    vxr_image part = {0};
    VXR_TRY(vxr_image_region(&part, frame->mask,
                             (vxr_rect){.width = 8 + 4 * (int)frame->time, .height = 24}));
    const vxr_status status = vxr_image_fill(stream, part, 255);
    vxr_image_release(&part);
    return status;
}

static void own_stages_change_mask_and_leave_out(void **state)
{
    (void)state;
    vxr_pixels wall = wall_pixels(&small_lens, 3000);
    int masked = 0;
    gate tap = {0};
    const vxr_rig_stage stages[] = {{VXR_STAGE_AFTER_POSE, mask_left_part, &masked},
                                    {VXR_STAGE_BEFORE_POSE, move_wall, &wall}};
    rigging rigged = rigging_create(test_device(), REPLAY(.window = 0));
    vxr_rig_camera *camera = rigging_join(&rigged, .stages = stages, .stage_count = 2,
                                          .tap = gate_tap, .tap_data = &tap);
    for (int i = 0; i < 3; i++)
        assert_ok(push_wall(camera, 1000, i, &origin));
    assert_ok(vxr_rig_flush(rigged.rig));
    assert_int_equal(masked, 2);
    assert_int_equal(tap.count, 2);
    assert_int_equal(stats_of(camera).dropped, 1);

    direct expected = direct_create(&small_lens);
    for (int columns = 8; columns <= 16; columns += 8) {
        blank_columns(&wall, columns);
        direct_add(&expected, &wall, origin);
    }
    assert_same_map(&rigged, &expected);
    vxr_pixels_destroy(&wall);
}

/* Places each frame by how many the map has, and is lost at time 2. */
static vxr_status step_aside(void *data, vxr_stream *stream, vxr_rig_frame *frame)
{
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    VXR_TRY(vxr_map_measure(stream, data, &stats));
    if (!frame->is_posed)
        frame->pose = origin;
    frame->pose.matrix[0][3] += (double)stats.frames;
    frame->is_posed = frame->time != 2;
    return VXR_OK;
}

static void a_stage_finds_poses_with_the_map_so_far(void **state)
{
    (void)state;
    for (int replay = 0; replay < 2; replay++) {
        rigging rigged =
            rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .replay = replay));
        const vxr_rig_stage finder = {VXR_STAGE_FINDS_POSE, step_aside, rigged.map};
        gate tap = {0};
        vxr_rig_camera *camera = rigging_join(&rigged, .stages = &finder, .stage_count = 1,
                                              .tap = gate_tap, .tap_data = &tap);
        const vxr_pose guess = pose_at(0, 5, 0);
        for (int i = 0; i < 5; i++)
            assert_ok(push_wall(camera, 2000, i, i == 4 ? &guess : NULL));
        assert_ok(vxr_rig_flush(rigged.rig));
        assert_int_equal(stats_of(camera).unposed, 1);
        assert_pose_near(&tap.poses[3], pose_at(3, 5, 0));

        direct expected = direct_create(&small_lens);
        for (int i = 0; i < 4; i++)
            direct_add_wall(&expected, 2000, pose_at(i, i == 3 ? 5 : 0, 0));
        assert_same_map(&rigged, &expected);
    }
}

static vxr_status misbehave(void *data, vxr_stream *stream, vxr_rig_frame *frame)
{
    (void)data, (void)stream;
    if (frame->time == 1)
        frame->depth = frame->mask;
    if (frame->time == 2)
        frame->pose.matrix[0][3] = 1;
    return frame->time == 3 ? vxr_fail(VXR_ERROR_IO, "my segmenter is gone") : VXR_OK;
}

static void mistakes_are_named(void **state)
{
    (void)state;
    rigging rigged = rigging_create(test_device(), NULL);
    const vxr_rig_stage stage = {VXR_STAGE_AFTER_POSE, misbehave};
    vxr_rig_camera *camera = rigging_join(&rigged, .stages = &stage, .stage_count = 1);
    static const char *const words[] = {"replaced a handle", "VXR_STAGE_FINDS_POSE", "segmenter"};
    for (int i = 0; i < 3; i++) {
        const vxr_status expected = i == 2 ? VXR_ERROR_IO : VXR_ERROR_ARGUMENT;
        assert_ok(push_wall(camera, 1000, i + 1, &origin));
        assert_fails(vxr_rig_flush(rigged.rig), expected, words[i]);
        assert_fails(push_wall(camera, 1000, 9, &origin), expected, words[i]);
    }

    vxr_pixels wall = wall_pixels(&small_lens, 1000);
    const float point[3] = {0, 0, 1};
    assert_fails(vxr_rig_observe(camera, SEEN(.points = point, .point_count = 1), NULL),
                 VXR_ERROR_ARGUMENT, "a depth camera");
    assert_fails(vxr_rig_observe(camera, SEEN(.depth = wall, .mask = wall), NULL),
                 VXR_ERROR_ARGUMENT, "the mask is 32x24 u16", "32x24 u8");
    assert_fails(vxr_rig_observe(camera, SEEN(.depth = wall, .colour = wall), NULL),
                 VXR_ERROR_ARGUMENT, "the colour", "u8c3");

    vxr_rig_camera *lidar = NULL;
#define JOIN(...) vxr_rig_join(&lidar, rigged.rig, VXR_OPTIONS(vxr_rig_camera_options, __VA_ARGS__))
    assert_fails(JOIN(.is_lidar = true, .intrinsics = &small_lens), VXR_ERROR_ARGUMENT, "either");
    assert_fails(JOIN(.is_lidar = true, .depth_scale = 1), VXR_ERROR_ARGUMENT, "a lidar takes no");
    assert_fails(JOIN(.is_lidar = true, .stages = &(vxr_rig_stage){0}, .stage_count = 1),
                 VXR_ERROR_ARGUMENT, "place");
    assert_fails(JOIN(.is_lidar = true, .rays = VXR_OPTIONS(vxr_ray_options, .max_range = -1)),
                 VXR_ERROR_ARGUMENT, "max_range");
    assert_ok(JOIN(.is_lidar = true));
    assert_fails(vxr_rig_push(lidar, &wall, 0, &origin), VXR_ERROR_ARGUMENT, "is a lidar");
    assert_fails(vxr_rig_observe(lidar, SEEN(.point_count = 1), NULL), VXR_ERROR_ARGUMENT, "NULL");
    assert_fails(vxr_rig_observe(lidar, SEEN(.points = point, .point_count = SIZE_MAX), NULL),
                 VXR_ERROR_LIMIT, "points");
    vxr_pixels_destroy(&wall);
    rigging_destroy(&rigged);
}

static vxr_status keep_colour(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    if (frame->time == 1 && frame->colour.id)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the earlier frame's colour has stayed");
    return frame->time == 0 ? vxr_image_download(stream, frame->colour, data) : VXR_OK;
}

static void colour_comes_along_with_an_acquired_buffer(void **state)
{
    (void)state;
    uint64_t seed = 2;
    vxr_pixels colour = test_random_pixels(&seed, 45, 17, VXR_U8C3);
    vxr_pixels kept = test_random_pixels(&seed, 45, 17, VXR_U8C3);
    rigging rigged = rigging_create(test_device(), NULL);
    direct expected = direct_create(&small_lens);
    vxr_rig_camera *camera = rigging_join(&rigged, .tap = keep_colour, .tap_data = &kept);
    const vxr_rig_buffer *buffer = NULL;
    assert_ok(vxr_rig_acquire(camera, &buffer));
    memset(buffer->pixels[0].data, 8, buffer->pixels[0].pitch * 24);
    assert_ok(vxr_rig_observe(
        camera, SEEN(.pose = &origin, .depth = buffer->pixels[0], .colour = colour), &buffer));
    assert_null(buffer);
    assert_ok(vxr_rig_flush(rigged.rig));
    assert_ok(push_wall(camera, 1000, 1, &origin));

    direct_add_wall(&expected, 0x808, origin);
    direct_add_wall(&expected, 1000, origin);
    assert_same_map(&rigged, &expected);
    assert_pixels_equal(&kept, &colour);
    vxr_pixels_destroy(&colour);
    vxr_pixels_destroy(&kept);
}

/* On a device whose fences come late, as a GPU's do. */
static vxr_device *late_or_gpu(void)
{
    vxr_device *device = NULL;
    if (!test_on_gpu())
        return late_kernel_device(NULL);
    assert_ok(vxr_device_create(&device, test_device_name(), NULL));
    return device;
}

static void ready_frames_go_in_batches_between_forgettings(void **state)
{
    (void)state;
    vxr_device *device = late_or_gpu();
    rigging rigged = rigging_create(device, REPLAY(.half_life = 96, .is_timed = true));
    direct expected = direct_create(&small_lens);
    vxr_rig_camera *camera = rigging_join(&rigged, .queue = 40);
    (void)rigging_join(&rigged, .name = "silent"); /* so all wait for the flush */
    for (int i = 0; i < 40; i++) {
        const vxr_pose pose = pose_at(0.03 * i, 0, 0);
        assert_ok(push_wall(camera, 1000 + 500 * (i % 3), i, &pose));
        if (i && i % 6 == 0)
            assert_ok(vxr_map_decay(test_stream(), expected.map, 6, 96));
        direct_add_wall(&expected, 1000 + 500 * (i % 3), pose);
    }
    assert_ok(vxr_rig_flush(rigged.rig));
    const vxr_rig_stats stats = totals_of(rigged.rig);
    assert_int_equal(stats.integrated, 40);
    assert_true(stats.batched > 0);
    assert_same_map(&rigged, &expected);
    assert_ok(vxr_device_destroy(&device));
}

static void a_frame_counts_only_once_its_fence_is_reached(void **state)
{
    (void)state;
    vxr_device *device = late_kernel_device(NULL);
    rigging rigged = rigging_create(device, NULL);
    direct expected = direct_create(&small_lens);
    gate tap = {0};
    vxr_rig_camera *camera = rigging_join(&rigged, .tap = gate_tap, .tap_data = &tap);
    late_set_stalled(true);
    for (int i = 0; i < 5; i++) {
        assert_ok(push_wall(camera, 1000 + 300 * i, i, &origin));
        direct_add_wall(&expected, 1000 + 300 * i, origin);
    }
    await(tap.count == 2);
    sleep_for(0.02);
    assert_int_equal(tap.count, 2); /* both workspaces are taken */
    assert_int_equal(stats_of(camera).pending, 5);
    late_set_stalled(false);
    assert_same_map(&rigged, &expected);
    assert_ok(vxr_device_destroy(&device));
}

static void a_bad_frame_in_a_batch_fails_alone_or_stops_the_rest(void **state)
{
    (void)state;
    for (int stops = 0; stops < 2; stops++) {
        rigging rigged =
            rigging_create(test_device(), REPLAY(.stop_at_failure = stops, .is_timed = true));
        direct expected = direct_create(&small_lens);
        vxr_rig_camera *camera = rigging_join(&rigged, .queue = 8);
        (void)rigging_join(&rigged, .name = "silent");
        for (int i = 0; i < 7; i++) {
            const vxr_pose pose = pose_at(i == 3 ? 1e12 : i, 0, 0);
            assert_ok(push_wall(camera, 2000, i, &pose));
            if (i < 3 || (i > 3 && !stops))
                direct_add_wall(&expected, 2000, pose);
        }
        assert_int_not_equal(vxr_rig_flush(rigged.rig), VXR_OK);
        assert_contains(vxr_message(), "the frame at 3.0");
        assert_int_equal(stats_of(camera).failed, 1);
        assert_int_equal(stats_of(camera).dropped, stops ? 3 : 0);
        assert_true(stats_of(camera).mapping_seconds > 0);
        assert_same_map(&rigged, &expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lidar_and_a_camera_share_a_map),
        cmocka_unit_test(a_pushed_mask_outlasts_the_filters),
        cmocka_unit_test(own_stages_change_mask_and_leave_out),
        cmocka_unit_test(a_stage_finds_poses_with_the_map_so_far),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(colour_comes_along_with_an_acquired_buffer),
        cmocka_unit_test(ready_frames_go_in_batches_between_forgettings),
        cmocka_unit_test(a_frame_counts_only_once_its_fence_is_reached),
        cmocka_unit_test(a_bad_frame_in_a_batch_fails_alone_or_stops_the_rest),
    };
    return test_main(tests);
}
