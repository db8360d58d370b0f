#include <voxrig/rectify.h>

#include "lenses.h"

static vxr_stereo_geometry geometry_of(int width, int height, double offset)
{
    return (vxr_stereo_geometry){{width, height, 500, 500, 0, 0}, 0.12, offset};
}

static vxr_pixels convert_on(vxr_device *device, const vxr_pixels *disparity, double offset,
                             vxr_format format, double scale, bool in_place)
{
    const int width = disparity->width, height = disparity->height;
    uint64_t seed = (uint64_t)width;
    vxr_stream *stream = vxr_device_stream(device);
    const vxr_stereo_geometry geometry = geometry_of(width, height, offset);
    test_guarded in = test_guarded_create(&seed, stream, width, height, VXR_F32);
    test_guarded out = test_guarded_create(&seed, stream, width, height, format);
    const vxr_image depth = in_place ? in.image : out.image;
    assert_ok(vxr_image_upload(stream, disparity, in.image));
    assert_ok(vxr_disparity_to_depth(stream, &geometry, in.image, depth,
                                     VXR_OPTIONS(vxr_camera_options, .depth_scale = scale)));
    const vxr_pixels result = test_download(stream, depth);
    test_guarded_release(&out);
    test_guarded_release(&in);
    return result;
}

static void each_kind_of_disparity_has_its_depth(void **state)
{
    (void)state;
    float values[] = {20, 7, 0.5f, 0, -0.0f, -3, INFINITY, -INFINITY, -NAN};
    const vxr_pixels disparity = {values, sizeof values, 9, 1, VXR_F32};
    static const struct {
        double offset;
        float metres[9];
        uint16_t millimetres[9];
    } cases[] = {
        {0, {3, 60.0f / 7, 120, INFINITY, INFINITY, NAN, NAN, NAN, NAN}, {3000, 8571}},
        {3,
         {60.0f / 23, 6, 60 / 3.5f, 20, 20, INFINITY, NAN, NAN, NAN},
         {2609, 6000, 17143, 20000, 20000}},
    };
    for (int i = 0; i < 2; i++) {
        const double offset = cases[i].offset;
        vxr_pixels metres = convert_on(test_device(), &disparity, offset, VXR_F32, 0, false);
        vxr_pixels units = convert_on(test_device(), &disparity, offset, VXR_U16, 0, false);
        assert_memory_equal(metres.data, cases[i].metres, sizeof cases[i].metres);
        assert_memory_equal(units.data, cases[i].millimetres, sizeof cases[i].millimetres);
        vxr_pixels_destroy(&units);
        vxr_pixels_destroy(&metres);
    }
}

static void the_largest_depth_stops_short_of_the_value_for_no_reading(void **state)
{
    (void)state;
    const vxr_pixels disparity = {(float[]){600000.0f / 65534, 600000.0f / 65535}, 8, 2, 1,
                                  VXR_F32};
    vxr_pixels units = convert_on(test_device(), &disparity, 0, VXR_U16, 0.0001, false);
    assert_memory_equal(units.data, ((uint16_t[]){65534, 0}), 4);
    vxr_pixels_destroy(&units);
}

static void every_width_and_variant_gives_the_same_bits(void **state)
{
    (void)state;
    uint64_t seed = 4;
    vxr_device *cpu = plain_cpu();
    for (int width = 1; width <= 130; width++) {
        const int height = width > 128 ? 300 : 5;
        const vxr_format format = width & 1 ? VXR_U16 : VXR_F32;
        vxr_pixels disparity = test_random_pixels(&seed, width, height, VXR_F32);
        test_random_bytes(&seed, disparity.data, disparity.pitch * (size_t)height);
        for (int i = 0; i < width * height; i += 2)
            ((float *)disparity.data)[i] = (float)(100 * test_random_unit(&seed) - 10);
        vxr_pixels expected = convert_on(cpu, &disparity, width & 4, format, 0, false);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_pixels depth =
                convert_on(*device, &disparity, width & 4, format, 0, width % 4 == 0);
            assert_pixels_equal(&depth, &expected);
            vxr_pixels_destroy(&depth);
        }
        vxr_pixels_destroy(&expected);
        vxr_pixels_destroy(&disparity);
    }
    assert_ok(vxr_device_destroy(&cpu));
}

static void bad_arguments_are_refused_by_name(void **state)
{
    (void)state;
    vxr_stream *stream = test_stream();
    vxr_image whole = {0}, top = {0}, middle = {0}, bytes = {0};
    assert_ok(vxr_image_create(&whole, test_device(), 8, 8, VXR_F32, NULL));
    assert_ok(vxr_image_create(&bytes, test_device(), 8, 6, VXR_U8, NULL));
    assert_ok(vxr_image_region(&top, whole, (vxr_rect){0, 0, 8, 6}));
    assert_ok(vxr_image_region(&middle, whole, (vxr_rect){0, 1, 8, 6}));
    vxr_stereo_geometry geometry = geometry_of(8, 6, 0);
    assert_fails(vxr_disparity_to_depth(stream, &geometry, top, middle, NULL), VXR_ERROR_ARGUMENT,
                 "overlaps");
    assert_fails(vxr_disparity_to_depth(stream, &geometry, whole, whole, NULL), VXR_ERROR_ARGUMENT,
                 "8x8", "8x6");
    assert_fails(vxr_disparity_to_depth(stream, &geometry, bytes, top, NULL), VXR_ERROR_ARGUMENT,
                 "disparity is u8");
    assert_fails(vxr_disparity_to_depth(stream, &geometry, top, bytes, NULL), VXR_ERROR_ARGUMENT,
                 "depth is u8");
    geometry.baseline = -0.1;
    assert_fails(vxr_disparity_to_depth(stream, &geometry, top, top, NULL), VXR_ERROR_ARGUMENT,
                 "baseline");
    assert_ok(vxr_image_release(&middle));
    assert_ok(vxr_image_release(&top));
    assert_ok(vxr_image_release(&bytes));
    assert_ok(vxr_image_release(&whole));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_disparity_has_its_depth),
        cmocka_unit_test(the_largest_depth_stops_short_of_the_value_for_no_reading),
        cmocka_unit_test(every_width_and_variant_gives_the_same_bits),
        cmocka_unit_test(bad_arguments_are_refused_by_name),
    };
    return test_main(tests);
}
