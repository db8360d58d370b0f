#include <string.h>

#include "base/common.h"
#include "support/test.h"

vxr_pixels test_random_pixels(uint64_t *state, int width, int height, vxr_format format)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, width, height, format));
    const size_t bytes = pixels.pitch * (size_t)height;
    test_random_bytes(state, pixels.data, bytes);
    if (vxr_format_sample(format) == VXR_F32) {
        const uint32_t exponent = 0x7F800000;
        uint32_t *bits = pixels.data;
        for (size_t i = 0; i < bytes / sizeof *bits; i++)
            if ((bits[i] & exponent) == exponent)
                bits[i] ^= 0x40000000;
    }
    return pixels;
}

vxr_image test_upload(vxr_stream *stream, const vxr_pixels *pixels)
{
    vxr_image uploaded = {0};
    assert_ok(vxr_image_create(&uploaded, vxr_stream_device(stream), pixels->width, pixels->height,
                               pixels->format, NULL));
    assert_ok(vxr_image_upload(stream, pixels, uploaded));
    return uploaded;
}

vxr_pixels test_download(vxr_stream *stream, vxr_image image)
{
    vxr_image_info info = VXR_SIZED(vxr_image_info);
    assert_ok(vxr_image_describe(image, &info));
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, info.width, info.height, info.format));
    assert_ok(vxr_image_download(stream, image, &pixels));
    return pixels;
}

static void print_pixel(const char *label, const uint8_t *pixel, vxr_format format)
{
    const vxr_format sample = vxr_format_sample(format);
    const size_t size = vxr_format_size(sample);
    print_error("%s", label);
    for (int channel = 0; channel < vxr_format_channels(format); channel++) {
        union {
            uint32_t bits;
            float real;
        } value = {0};
        memcpy(&value, pixel + (size_t)channel * size, size);
        if (sample == VXR_F32)
            print_error(" %.9g (0x%08x)", value.real, value.bits);
        else
            print_error(" %u", value.bits);
    }
}

void test_assert_pixels_equal(const vxr_pixels *given_actual, const vxr_pixels *given_expected,
                              const char *file, int line)
{
    vxr_pixels actual, expected;
    test_assert_ok(vxr_read_pixels(&actual, given_actual), "the actual pixels", file, line);
    test_assert_ok(vxr_read_pixels(&expected, given_expected), "the expected pixels", file, line);
    if (actual.width != expected.width || actual.height != expected.height ||
        actual.format != expected.format) {
        print_error("the image is %dx%d %s instead of %dx%d %s\n", actual.width, actual.height,
                    vxr_format_name(actual.format), expected.width, expected.height,
                    vxr_format_name(expected.format));
        _fail(file, line);
    }
    const size_t size = vxr_format_size(actual.format);
    for (int y = 0; y < actual.height; y++) {
        const uint8_t *a = vxr_pixels_row(&actual, y), *b = vxr_pixels_row(&expected, y);
        if (memcmp(a, b, vxr_row_bytes(&actual)) == 0)
            continue;
        size_t x = 0;
        while (memcmp(a + x * size, b + x * size, size) == 0)
            x++;
        print_error("pixel (%zu, %d) of %dx%d %s", x, y, actual.width, actual.height,
                    vxr_format_name(actual.format));
        print_pixel(" is", a + x * size, actual.format);
        print_pixel(" instead of", b + x * size, actual.format);
        print_error("\n");
        _fail(file, line);
    }
}

test_guarded test_guarded_create(uint64_t *state, vxr_stream *stream, int width, int height,
                                 vxr_format format)
{
    const int left = test_random_between(state, 0, 17), top = test_random_between(state, 1, 2);
    const int right = test_random_between(state, 1, 40);
    test_guarded guarded = {.place = {left, top, width, height}, .stream = stream};
    guarded.noise = test_random_pixels(state, left + width + right, top + height + 2, format);
    guarded.outer = test_upload(stream, &guarded.noise);
    assert_ok(vxr_image_region(&guarded.image, guarded.outer, guarded.place));
    return guarded;
}

void test_guarded_release(test_guarded *guarded)
{
    vxr_pixels now = test_download(guarded->stream, guarded->outer);
    const vxr_rect place = guarded->place;
    const size_t size = vxr_format_size(now.format), offset = (size_t)place.x * size;
    for (int y = place.y; y < place.y + place.height; y++)
        memcpy((char *)vxr_pixels_row(&guarded->noise, y) + offset,
               (char *)vxr_pixels_row(&now, y) + offset, (size_t)place.width * size);
    assert_pixels_equal(&now, &guarded->noise);
    vxr_pixels_destroy(&now);
    vxr_pixels_destroy(&guarded->noise);
    assert_ok(vxr_image_release(&guarded->image));
    assert_ok(vxr_image_release(&guarded->outer));
}
