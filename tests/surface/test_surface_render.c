/* Rendered images against the true scene, from a pose that no frame had. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shots.h"

enum {
    WIDTH = 61,
    HEIGHT = 47,
    PIXELS = WIDTH * HEIGHT,
};

static const double voxel = 0.025;

typedef struct picture {
    vxr_pixels depth, normals, colour;
} picture;

static vxr_pixels take_back(vxr_stream *stream, test_guarded *image)
{
    const vxr_pixels pixels = test_download(stream, image->image);
    test_guarded_release(image);
    return pixels;
}

static picture render(vxr_device *device, const vxr_intrinsics *lens, const vxr_pose *pose,
                      vxr_format depth_format, double max_range)
{
    uint64_t state = 1;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_map *map = surface_map(device, voxel, 0);
    for (int i = -1; i <= 1; i++)
        add_ball(stream, map, 0.5 * i);
    vxr_camera *camera = NULL;
    assert_ok(vxr_camera_create(&camera, device, lens, NULL));
    test_guarded depth = test_guarded_create(&state, stream, WIDTH, HEIGHT, depth_format);
    test_guarded normals = test_guarded_create(&state, stream, WIDTH, HEIGHT, VXR_F32C3);
    test_guarded colour = test_guarded_create(&state, stream, WIDTH, HEIGHT, VXR_U8C4);
    assert_ok(vxr_map_render_surface(
        stream, map, camera, pose,
        VXR_OPTIONS(vxr_surface_images, .depth = depth.image, .max_range = max_range)));
    assert_ok(vxr_map_render_surface(stream, map, camera, pose,
                                     VXR_OPTIONS(vxr_surface_images, .normals = normals.image,
                                                 .colour = colour.image, .max_range = max_range)));
    vxr_camera_destroy(&camera);
    vxr_map_destroy(&map);
    return (picture){take_back(stream, &depth), take_back(stream, &normals),
                     take_back(stream, &colour)};
}

static void picture_free(picture *self)
{
    vxr_pixels_destroy(&self->depth);
    vxr_pixels_destroy(&self->normals);
    vxr_pixels_destroy(&self->colour);
}

static vxr_pose new_view(void)
{
    return pose_towards((double[]){-0.9, 0.2, 0.05}, (double[]){0, 0.02, 0});
}

/* The cosine between a normal and the true one, at a pixel's true depth. */
static double agreement(const shot *truth, int pixel, const float normal[3])
{
    const int x = pixel % WIDTH, y = pixel / WIDTH;
    const double depth = ((float *)truth->depth.data)[pixel];
    double ray[2], along = 0, squared = 0;
    assert_true(vxr_intrinsics_unproject(&truth->lens, (double[]){x, y}, ray));
    for (int axis = 0; axis < 3; axis++) {
        const double *row = truth->pose.matrix[axis];
        const double at = (row[0] * ray[0] + row[1] * ray[1] + row[2]) * depth + row[3];
        along += at * normal[axis];
        squared += at * at;
    }
    return squared < 0.1 ? along / sqrt(squared) : -normal[0];
}

static void it_shows_what_is_there(void **unused)
{
    (void)unused;
    vxr_intrinsics lens = scene_lens(WIDTH, HEIGHT);
    lens.fx = lens.fy = 70;
    lens.lens = VXR_LENS_KANNALA_BRANDT;
    const vxr_pose pose = new_view();
    shot truth = shot_of_depth(&ball_and_wall, &lens, &pose);
    shot_take_colour(&truth, &ball_and_wall, &lens, &pose);
    picture seen = render(test_device(), &lens, &pose, VXR_F32, 0);
    int near = 0, facing = 0, coloured = 0;
    for (int i = 0; i < PIXELS; i++) {
        const uint8_t *colour = (uint8_t *)seen.colour.data + 4 * i;
        near += fabsf(((float *)seen.depth.data)[i] - ((float *)truth.depth.data)[i]) < voxel / 4;
        facing += agreement(&truth, i, (float *)seen.normals.data + 3 * i) > 0.95;
        coloured +=
            colour[3] == 255 && memcmp(colour, (uint8_t *)truth.colour.data + 3 * i, 3) == 0;
    }
    assert_true(near > 0.9 * PIXELS && facing > 0.9 * PIXELS && coloured > 0.9 * PIXELS);

    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 2)));
    picture again = render(cpu, &lens, &pose, VXR_F32, 0);
    assert_pixels_equal(&seen.depth, &again.depth);
    assert_pixels_equal(&seen.normals, &again.normals);
    assert_pixels_equal(&seen.colour, &again.colour);
    assert_ok(vxr_device_destroy(&cpu));
    picture_free(&again);
    picture_free(&seen);
    shot_free(&truth);
}

static void beyond_the_range_there_is_nothing(void **unused)
{
    (void)unused;
    const vxr_intrinsics lens = scene_lens(WIDTH, HEIGHT);
    const vxr_pose pose = pose_towards((double[]){-1, 0, 0}, (double[3]){0});
    picture whole = render(test_device(), &lens, &pose, VXR_U16, 1.2);
    picture real = render(test_device(), &lens, &pose, VXR_F32, 1.2);
    assert_in_range(((uint16_t *)whole.depth.data)[PIXELS / 2], 747, 753);
    assert_int_equal(((uint16_t *)whole.depth.data)[0], 0);
    assert_true(((float *)real.depth.data)[0] == INFINITY &&
                isnan(((float *)real.normals.data)[0]));
    assert_memory_equal(real.colour.data, (uint8_t[4]){0}, 4);
    picture_free(&whole);
    picture_free(&real);
}

static void bad_requests_are_named(void **unused)
{
    (void)unused;
    const vxr_intrinsics lens = scene_lens(WIDTH, HEIGHT);
    const vxr_pose pose = new_view();
    vxr_map *plain = scene_map(test_device(), voxel, 0),
            *map = surface_map(test_device(), voxel, 0);
    vxr_camera *camera = NULL;
    vxr_image depth = {0}, small = {0};
    assert_ok(vxr_camera_create(&camera, test_device(), &lens, NULL));
    assert_ok(vxr_image_create(&depth, test_device(), WIDTH, HEIGHT, VXR_F32, NULL));
    assert_ok(vxr_image_create(&small, test_device(), 8, 8, VXR_U8C3, NULL));
#define RENDER(map, camera, ...)                                                                   \
    vxr_map_render_surface(test_stream(), map, camera, &pose,                                      \
                           VXR_OPTIONS(vxr_surface_images, __VA_ARGS__))
    assert_fails(RENDER(plain, camera, .depth = depth), VXR_ERROR_ARGUMENT, "no surface layer");
    assert_fails(RENDER(map, camera, .max_range = 1), VXR_ERROR_ARGUMENT, "no image");
    assert_fails(RENDER(map, NULL, .colour = small), VXR_ERROR_ARGUMENT, "camera is NULL");
    assert_fails(RENDER(map, camera, .colour = small), VXR_ERROR_ARGUMENT, "colour is 8x8");
    assert_fails(RENDER(map, camera, .colour = depth), VXR_ERROR_ARGUMENT, "u8c3");
    assert_fails(RENDER(map, camera, .normals = depth), VXR_ERROR_ARGUMENT, "f32c3");
    assert_fails(RENDER(map, camera, .depth = depth, .max_range = NAN), VXR_ERROR_ARGUMENT,
                 "max_range");
    assert_fails(RENDER(NULL, camera, .depth = depth), VXR_ERROR_HANDLE, "NULL");
    assert_ok(RENDER(map, camera, .depth = depth));
    assert_ok(vxr_image_release(&depth));
    assert_ok(vxr_image_release(&small));
    vxr_camera_destroy(&camera);
    vxr_map_destroy(&plain);
    vxr_map_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_shows_what_is_there),
        cmocka_unit_test(beyond_the_range_there_is_nothing),
        cmocka_unit_test(bad_requests_are_named),
    };
    return test_main(tests);
}
