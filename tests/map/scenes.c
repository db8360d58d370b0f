#include "scenes.h"

#include <math.h>

vxr_intrinsics scene_lens(int width, int height)
{
    const double focal = 0.87 * (width > height ? width : height);
    return (vxr_intrinsics){width, height, focal, focal, (width - 1) / 2.0, (height - 1) / 2.0};
}

vxr_pose scene_pose_at(double x, double y, double z)
{
    return (vxr_pose){{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}};
}

vxr_pose scene_random_pose(uint64_t *state, double spread)
{
    double position[3], quaternion[4], norm = 0;
    for (int i = 0; i < 3; i++)
        position[i] = spread * (2 * test_random_unit(state) - 1);
    for (int i = 0; i < 4; i++)
        norm = hypot(norm, quaternion[i] = test_random_unit(state) - 0.5);
    for (int i = 0; i < 4; i++)
        quaternion[i] /= norm;
    vxr_pose pose;
    assert_ok(vxr_pose_from_quaternion(&pose, position, quaternion));
    for (int i = 0; i < 9; i++)
        pose.matrix[i / 3][i % 3] += 1e-3 * (test_random_unit(state) - 0.5);
    return pose;
}

vxr_pixels scene_wall(const vxr_intrinsics *lens, float depth)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, lens->width, lens->height, VXR_F32));
    for (int i = 0; i < lens->width * lens->height; i++)
        ((float *)pixels.data)[i] = depth;
    return pixels;
}

vxr_pixels scene_rough(uint64_t *state, const vxr_intrinsics *lens, double metres)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, lens->width, lens->height, VXR_U16));
    const double slant = test_random_unit(state) - 0.5;
    for (int i = 0; i < lens->width * lens->height; i++) {
        const double across = (double)(i % lens->width) / lens->width - 0.5;
        const double depth = metres * (1 + slant * across + 0.03 * test_random_unit(state));
        const int luck = test_random_between(state, 0, 40);
        ((uint16_t *)pixels.data)[i] = luck == 0   ? 0
                                       : luck == 1 ? UINT16_MAX
                                       : luck == 2 ? (uint16_t)test_random(state)
                                                   : (uint16_t)(1000 * depth);
    }
    return pixels;
}

vxr_map *scene_map(vxr_device *device, double voxel, size_t max_memory)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_create(
        &map, device, VXR_OPTIONS(vxr_map_options, .voxel = voxel, .max_memory = max_memory)));
    return map;
}

vxr_snapshot *scene_random_snapshot(uint64_t *state, double voxel, int one_in)
{
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_snapshot_create(&snapshot, voxel, 64));
    for (int i = 0; i < 64; i++) {
        vxr_block *block = &snapshot->blocks[i];
        block->x = i % 4 - 2;
        block->y = i / 4 % 4 - 2;
        block->z = i / 16 - 2;
        if (test_random_between(state, 0, 2) == 0)
            continue;
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
            if (test_random_between(state, 1, one_in) == 1)
                block->log_odds[cell] = (int16_t)test_random_between(state, 0, 14000);
            else if (test_random_between(state, 0, 30))
                block->log_odds[cell] = (int16_t)test_random_between(state, -8000, -1);
        }
    }
    assert_ok(vxr_snapshot_tidy(snapshot));
    return snapshot;
}

vxr_map *scene_restore(vxr_device *device, const vxr_snapshot *snapshot)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_restore(&map, device, snapshot, NULL));
    return map;
}

vxr_status scene_add(vxr_stream *stream, vxr_map *map, const vxr_intrinsics *lens, double scale,
                     const vxr_pixels *depth, const vxr_pose *pose, const vxr_ray_options *options)
{
    vxr_camera *camera = NULL;
    assert_ok(vxr_camera_create(&camera, vxr_stream_device(stream), lens,
                                VXR_OPTIONS(vxr_camera_options, .depth_scale = scale)));
    uint64_t state = 1;
    test_guarded image =
        test_guarded_create(&state, stream, depth->width, depth->height, depth->format);
    assert_ok(vxr_image_upload(stream, depth, image.image));
    const vxr_status status = vxr_map_add_depth(stream, map, camera, image.image, pose, options);
    test_guarded_release(&image);
    vxr_camera_destroy(&camera);
    return status;
}

vxr_snapshot *scene_snapshot(vxr_stream *stream, vxr_map *map)
{
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_map_snapshot(stream, map, &snapshot));
    return snapshot;
}

vxr_map_stats scene_stats(vxr_stream *stream, vxr_map *map)
{
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    assert_ok(vxr_map_measure(stream, map, &stats));
    return stats;
}

void scene_assert_same(vxr_stream *stream, vxr_map *map, const vxr_snapshot *expected)
{
    vxr_snapshot *actual = scene_snapshot(stream, map);
    assert_int_equal(actual->frames, expected->frames);
    assert_int_equal(actual->count, expected->count);
    assert_memory_equal(actual->blocks, expected->blocks, expected->count * sizeof(vxr_block));
    vxr_snapshot_destroy(&actual);
}
