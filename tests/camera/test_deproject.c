#include "lenses.h"

static vxr_intrinsics shrunk(vxr_intrinsics lens, int width, int height)
{
    const double x = (double)width / lens.width, y = (double)height / lens.height;
    lens.fx *= x, lens.cx *= x, lens.fy *= y, lens.cy *= y;
    lens.width = width, lens.height = height;
    return lens;
}

static vxr_pixels random_depth(uint64_t *seed, int width, int height, vxr_format format)
{
    static const float odd[] = {0, -0.0f, -1, NAN, -NAN, INFINITY, -INFINITY, 1e30f, 1e-42f};
    vxr_pixels depth = test_random_pixels(seed, width, height, format);
    for (int y = 0; y < height; y++) {
        void *row = vxr_pixels_row(&depth, y);
        for (int x = 0; x < width; x++) {
            const int pick = test_random_between(seed, 0, 40);
            if (format == VXR_F32)
                ((float *)row)[x] = pick < 9 ? odd[pick] : (float)(9 * test_random_unit(seed));
            else if (pick < 6)
                ((uint16_t *)row)[x] = (uint16_t)(pick - 3);
        }
    }
    return depth;
}

static vxr_pixels deproject_on(vxr_device *device, const vxr_intrinsics *lens, double scale,
                               const vxr_pixels *depth, const vxr_pose *pose)
{
    uint64_t seed = (uint64_t)lens->width;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_camera *camera = NULL;
    assert_ok(vxr_camera_create(&camera, device, lens,
                                VXR_OPTIONS(vxr_camera_options, .depth_scale = scale)));
    test_guarded in = test_guarded_create(&seed, stream, lens->width, lens->height, depth->format);
    test_guarded out = test_guarded_create(&seed, stream, lens->width, lens->height, VXR_F32C3);
    assert_ok(vxr_image_upload(stream, depth, in.image));
    assert_ok(vxr_deproject(stream, camera, in.image, pose, out.image));
    vxr_camera_destroy(&camera);
    const vxr_pixels points = test_download(stream, out.image);
    test_guarded_release(&out);
    test_guarded_release(&in);
    return points;
}

static void assert_point(const vxr_intrinsics *lens, const vxr_pose *pose, int x, int y, double z,
                         const float point[3])
{
    double ray[2];
    const bool seen = vxr_intrinsics_unproject(lens, (double[]){x, y}, ray) &&
                      hypot(ray[0], ray[1]) <= 64 && z > 0 && isfinite(z);
    for (int axis = 0; axis < 3; axis++) {
        const double *m = pose->matrix[axis];
        if (seen)
            assert_near(point[axis], z * (m[0] * ray[0] + m[1] * ray[1] + m[2]) + m[3],
                        1e-6 * (3 + z * (1 + hypot(ray[0], ray[1]))));
        else
            assert_true(isnan(point[axis]));
    }
}

static void assert_points(const vxr_intrinsics *lens, double scale, const vxr_pixels *depth,
                          const vxr_pose *pose, const vxr_pixels *points)
{
    for (int y = 0; y < lens->height; y++) {
        const void *row = vxr_pixels_row(depth, y);
        for (int x = 0; x < lens->width; x++) {
            const double units = depth->format == VXR_U16 ? ((const uint16_t *)row)[x] % 65535 : 0;
            const double z = scale * (depth->format == VXR_U16 ? units : ((const float *)row)[x]);
            assert_point(lens, pose, x, y, z, (const float *)vxr_pixels_row(points, y) + 3 * x);
        }
    }
}

static void every_lens_width_and_variant_gives_the_same_right_points(void **state)
{
    (void)state;
    uint64_t seed = 3;
    vxr_device *cpu = plain_cpu();
    const vxr_pose moved = turned(0.3, -1.1, 0.5, 1, -2, 0.5), still = turned(0, 0, 0, 0, 0, 0);
    for (int width = 1; width <= 130; width++) {
        const int height = width > 126 ? 300 : test_random_between(&seed, 3, 19);
        const vxr_intrinsics lens =
            shrunk(realsense_lenses[width % 3 ? width % REALSENSE_LENSES : 0], width, height);
        const vxr_format format = width & 1 ? VXR_U16 : VXR_F32;
        const double given = width & 2 ? 0.0002 : 0, usual = format == VXR_U16 ? 0.001 : 1;
        const vxr_pose *pose = width & 4 ? &moved : NULL;
        vxr_pixels depth = random_depth(&seed, width, height, format);
        vxr_pixels expected = deproject_on(cpu, &lens, given, &depth, pose);
        assert_points(&lens, given ? given : usual, &depth, pose ? pose : &still, &expected);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_pixels points = deproject_on(*device, &lens, given, &depth, pose);
            assert_pixels_equal(&points, &expected);
            vxr_pixels_destroy(&points);
        }
        vxr_pixels_destroy(&expected);
        vxr_pixels_destroy(&depth);
    }
    assert_ok(vxr_device_destroy(&cpu));
}

static void a_point_beyond_a_float_is_no_point(void **state)
{
    (void)state;
    const vxr_intrinsics lens = {2, 1, 1, 1, -1, 0};
    const vxr_pixels depth = {(float[]){2, 3e38f}, 8, 2, 1, VXR_F32};
    vxr_pixels points = deproject_on(test_device(), &lens, 0, &depth, NULL);
    assert_memory_equal(points.data, ((float[]){2, 0, 2, NAN, NAN, NAN}), 6 * sizeof(float));
    vxr_pixels_destroy(&points);
}

static void bad_arguments_are_refused_by_name(void **state)
{
    (void)state;
    vxr_device *device = test_device();
    vxr_stream *stream = test_stream();
    const vxr_intrinsics lens = {8, 6, 5, 5, 4, 3}, in_metres = {8, 6, 0.004, 0.004, 3.5, 2.5};
    vxr_camera *camera = NULL;
    assert_fails(vxr_camera_create(&camera, device, &in_metres, NULL), VXR_ERROR_ARGUMENT,
                 "no pixel has a ray", "pixels");
    assert_fails(vxr_camera_create(&camera, device, &lens,
                                   VXR_OPTIONS(vxr_camera_options, .depth_scale = -1)),
                 VXR_ERROR_ARGUMENT, "depth scale");
    assert_null(camera);
    assert_ok(vxr_camera_create(&camera, device, &lens, NULL));
    assert_true(vxr_camera_intrinsics(camera)->cy == 3);

    vxr_image depth = {0}, small = {0}, points = {0};
    assert_ok(vxr_image_create(&depth, device, 8, 6, VXR_U16, NULL));
    assert_ok(vxr_image_create(&small, device, 4, 3, VXR_U16, NULL));
    assert_ok(vxr_image_create(&points, device, 8, 6, VXR_F32C3, NULL));
    assert_fails(vxr_deproject(stream, NULL, depth, NULL, points), VXR_ERROR_ARGUMENT, "camera");
    assert_fails(vxr_deproject(stream, camera, small, NULL, points), VXR_ERROR_ARGUMENT, "4x3",
                 "8x6");
    assert_fails(vxr_deproject(stream, camera, points, NULL, points), VXR_ERROR_ARGUMENT,
                 "u16 or f32");
    assert_fails(vxr_deproject(stream, camera, depth, NULL, small), VXR_ERROR_ARGUMENT, "f32c3");
    assert_fails(vxr_deproject(stream, camera, depth, &(vxr_pose){0}, points), VXR_ERROR_ARGUMENT,
                 "singular");
    assert_fails(vxr_deproject(stream, camera, (vxr_image){0}, NULL, points), VXR_ERROR_HANDLE,
                 "depth");

    vxr_device *other = plain_cpu();
    assert_fails(vxr_deproject(vxr_device_stream(other), camera, depth, NULL, points),
                 VXR_ERROR_WRONG_DEVICE, "camera");
    assert_ok(vxr_device_destroy(&other));
    assert_ok(vxr_image_release(&points));
    assert_ok(vxr_image_release(&small));
    assert_ok(vxr_image_release(&depth));
    vxr_camera_destroy(&camera);
}

static vxr_status make_points(vxr_device *device, void *data)
{
    vxr_camera *camera = NULL;
    vxr_image depth = {0}, points = {0};
    vxr_stream *stream = vxr_device_stream(device);
    vxr_status status = vxr_camera_create(&camera, device, data, NULL);
    status = status ? status : vxr_image_create(&depth, device, 16, 12, VXR_U16, NULL);
    status = status ? status : vxr_image_create(&points, device, 16, 12, VXR_F32C3, NULL);
    status = status ? status : vxr_image_fill(stream, depth, 1);
    status = status ? status : vxr_deproject(stream, camera, depth, NULL, points);
    vxr_image_release(&points);
    vxr_image_release(&depth);
    vxr_camera_destroy(&camera);
    return status;
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    vxr_intrinsics lens = shrunk(realsense_lenses[2], 16, 12);
    test_each_allocation_failing(make_points, &lens);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_lens_width_and_variant_gives_the_same_right_points),
        cmocka_unit_test(a_point_beyond_a_float_is_no_point),
        cmocka_unit_test(bad_arguments_are_refused_by_name),
        cmocka_unit_test(survives_running_out_of_memory),
    };
    return test_main(tests);
}
