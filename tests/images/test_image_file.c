/* Round trips, files written out by hand, and damaged ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/image_file.h>

#include "base/common.h"
#include "support/test.h"

static const char *const extensions[] = {"png", "tif", "pgm", "ppm", "pfm", "npy", "jpg"};

typedef struct file {
    char *bytes;
    size_t size;
} file;

#define LITERAL(text) ((file){(char *)(text), sizeof(text) - 1})

static file encode(const char *extension, const vxr_pixels *pixels)
{
    file made = {0};
    FILE *memory = open_memstream(&made.bytes, &made.size);
    assert_ok(vxr_image_file_encode(test_format("x.%s", extension), pixels, memory));
    fclose(memory);
    return made;
}

/* From memory of exactly its size, so that a sanitizer sees a read past the end. */
static vxr_status decode(file given, vxr_pixels *pixels)
{
    char *exact = calloc(VXR_MAX(given.size, 1), 1);
    memcpy(exact, given.bytes, given.size);
    const vxr_status status = vxr_image_file_decode("the name", exact, given.size, pixels);
    free(exact);
    return status;
}

static void expect(file given, int width, int height, vxr_format format, const void *samples)
{
    vxr_pixels pixels = {0};
    assert_ok(decode(given, &pixels));
    assert_pixels_equal(&pixels, (&(vxr_pixels){(void *)samples, width * vxr_format_size(format),
                                                width, height, format}));
    vxr_pixels_destroy(&pixels);
}

#define REFUSED(given, status, ...)                                                                \
    assert_fails(decode(given, &(vxr_pixels){0}), status, "the name", __VA_ARGS__)

static vxr_format format_for(const char *extension)
{
    return !strcmp(extension, "pfm")   ? VXR_F32
           : !strcmp(extension, "ppm") ? VXR_U8C3
           : !strcmp(extension, "jpg") ? VXR_U8
                                       : VXR_U16;
}

static void round_trip(uint64_t *random, const char *extension, vxr_format format)
{
    const int width = test_random_between(random, 1, 70),
              height = test_random_between(random, 1, 9);
    vxr_pixels source = test_random_pixels(random, width + 3, height, format);
    vxr_pixels target = test_random_pixels(random, width + 1, height, format);
    const vxr_pixels before = target;
    const uint8_t padding = ((uint8_t *)target.data)[target.pitch - 1];
    source.width = target.width = width;

    const file made = encode(extension, &source);
    assert_ok(vxr_image_file_decode_into("x", made.bytes, made.size, &target));
    assert_pixels_equal(&target, &source);
    assert_int_equal(((uint8_t *)target.data)[target.pitch - 1], padding);
    assert_fails(vxr_image_file_decode_into("x", made.bytes, made.size, &before),
                 VXR_ERROR_ARGUMENT, test_format("it is %dx%d", width, height));
    free(made.bytes);
    vxr_pixels_destroy(&source);
    vxr_pixels_destroy(&target);
}

static void each_format_gives_back_all_that_it_holds(void **state)
{
    (void)state;
    static const int formats_held[] = {8, 24, 2, 2, 2, 24};
    uint64_t random = 1;
    for (size_t i = 0; i < VXR_COUNT_OF(formats_held); i++) {
        int held = 0;
        for (int k = 0; k < 24; k++) {
            const vxr_format format = vxr_format_with_channels(VXR_U8 + k % 6, 1 + k / 6);
            if (vxr_image_file_check(test_format("x.%s", extensions[i]), format) == VXR_OK) {
                round_trip(&random, extensions[i], format);
                held++;
            }
        }
        assert_int_equal(held, formats_held[i]);
    }
}

static void jpeg_keeps_colours_in_order(void **state)
{
    (void)state;
    uint8_t flat[16 * 16][3];
    for (int i = 0; i < 16 * 16; i++)
        memcpy(flat[i], (uint8_t[]){200, 100, 30}, 3);
    const char *path = test_path("flat.JPEG");
    assert_ok(vxr_image_file_write(path, &(vxr_pixels){flat, 0, 16, 16, VXR_U8C3}));
    vxr_pixels back = {0};
    assert_ok(vxr_image_file_read(path, &back));
    assert_int_equal(back.format, VXR_U8C3);
    for (int c = 0; c < 3; c++)
        assert_true(abs(((uint8_t *)back.data)[c] - flat[0][c]) <= 2);
    assert_fails(vxr_image_file_read(path, &back), VXR_ERROR_LEAK, "would be lost");
    vxr_pixels_destroy(&back);
}

static void netpbm_as_people_write_it(void **state)
{
    (void)state;
    expect(LITERAL("P5 2 1 255 \n#"), 2, 1, VXR_U8, "\n#");
    expect(LITERAL("P5\r\n# by a camera\r\n2 1\r\n255\r\nab"), 2, 1, VXR_U8, "ab");
    expect(LITERAL("P5\n2\t1 255\r\nb"), 2, 1, VXR_U8, "\nb");
    expect(LITERAL("P5#\n1#w\n1\n4095#last\n\x01\x02"), 1, 1, VXR_U16, (uint16_t[]){0x102});
    expect(LITERAL("P2\n2 2 1000\n0 1000 # row\n\n 007 8"), 2, 2, VXR_U16,
           (uint16_t[]){0, 1000, 7, 8});
    expect(LITERAL("P3 1 1 15 1 2 15\n"), 1, 1, VXR_U8C3, "\1\2\17");
    expect(LITERAL("Pf\n1 2\n-0.003922\n\0\0\x80\x3f\0\0\x80\x7f"), 1, 2, VXR_F32,
           (float[]){INFINITY, 1});
    expect(LITERAL("Pf\r\n1 1\r\n1,0e0\r\n\x40\0\0\0"), 1, 1, VXR_F32, (float[]){2});

    REFUSED(LITERAL("P5 0 10 255 "), VXR_ERROR_FORMAT, "0x10");
    REFUSED(LITERAL("P5 -2 1 255 ab"), VXR_ERROR_FORMAT, "width");
    REFUSED(LITERAL("P5 1 1 65536 ab"), VXR_ERROR_FORMAT, "65536");
    REFUSED(LITERAL("P2 1 1 9 10"), VXR_ERROR_FORMAT, "holds 10");
    REFUSED(LITERAL("Pf 1 1 x abcd"), VXR_ERROR_FORMAT, "scale");
}

static file npy(const char *type, const char *order, const char *shape, file data)
{
    static char bytes[512];
    const int size = snprintf(
        bytes, sizeof bytes, "\x93NUMPY\1%cv%c%-117s\n", 0, 0,
        test_format("{'descr': %s, 'fortran_order': %s, 'shape': %s, }", type, order, shape));
    memcpy(bytes + size, data.bytes, data.size);
    return (file){bytes, size + data.size};
}

static void numpy_arrays_of_each_kind(void **state)
{
    (void)state;
    const file six = LITERAL("abcdef"), eight = LITERAL("\0\0\0\0\0\0\xf8\x3f");
    expect(npy("'|u1'", "True", "(2, 3)", six), 3, 2, VXR_U8, "acebdf");
    expect(npy("'|u1'", "True", "(1, 2, 3)", six), 2, 1, VXR_U8C3, "acebdf");
    expect(npy("'|u1'", "False", "(1, 1, 1, 6)", six), 6, 1, VXR_U8, "abcdef");
    expect(npy("\">i2\"", "False", "(3L, 1L)", six), 1, 3, VXR_S16, "badcfe");
    expect(npy("'<f8'", "False", "(1,1)", eight), 1, 1, VXR_F32, (float[]){1.5f});
    expect(npy("'<f2'", "False", "(1, 3)", LITERAL("\0\xbe\1\0\0\x7c")), 3, 1, VXR_F32,
           (float[]){-1.5f, 0x1p-24f, INFINITY});
    expect(npy("'>i8'", "False", "(1, 1)", LITERAL("\xff\xff\xff\xff\xff\xff\xff\xfe")), 1, 1,
           VXR_S32, (int32_t[]){-2});

    REFUSED(npy("'<i8'", "False", "(1, 1)", eight), VXR_ERROR_FORMAT, "32 bits");
    REFUSED(npy("'|O'", "False", "(1, 1)", eight), VXR_ERROR_FORMAT, "dtype 'O'");
    REFUSED(npy("'|u1'", "False", "(6,)", six), VXR_ERROR_FORMAT, "shape (6,)");
    REFUSED(npy("'|u1'", "False", "(2, 1, 5)", six), VXR_ERROR_FORMAT, "shape (2, 1, 5)");
}

/* Each is refused for its size even though no allocation could succeed. */
static void huge_claims_are_refused_before_allocating(void **state)
{
    (void)state;
    vxr_allocation_fail_after(0);
    REFUSED(LITERAL("P5 1000001 1 255 a"), VXR_ERROR_LIMIT, "1000000");
    REFUSED(LITERAL("P6 20000 20000 255 a"), VXR_ERROR_LIMIT, "GiB");
    REFUSED(LITERAL("P5 4294967297 4294967296 255 a"), VXR_ERROR_LIMIT, "4294967297");
    REFUSED(LITERAL("P5 99999999999999999999999 1 255 a"), VXR_ERROR_LIMIT, "digits");
    REFUSED(LITERAL("P2 20000 20000 255 1"), VXR_ERROR_FORMAT, "cut short");
    REFUSED(LITERAL("Pf 10000 10000 -1 abcd"), VXR_ERROR_FORMAT, "cut short");
    REFUSED(npy("'<f4'", "False", "(10000, 10000)", LITERAL("")), VXR_ERROR_FORMAT, "cut short");
    REFUSED(LITERAL("\x93NUMPY\2\0\xff\xff\xff\xff"), VXR_ERROR_LIMIT, "header");
    REFUSED(
        LITERAL(
            "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x4e\x20\0\0\x4e\x20\x10\0\0\0\0\x96\x8b\xc5\xa6"),
        VXR_ERROR_FORMAT, "cut short");
    assert_true(vxr_allocation_failure_pending());
    vxr_allocation_fail_after(-1);
}

static void every_cut_is_refused_and_every_flip_survived(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++) {
        vxr_pixels source = test_random_pixels(&random, 7, 5, format_for(extensions[i]));
        const file whole = encode(extensions[i], &source);
        /* A TIFF ends with the offset of its next page, which nothing needs. */
        for (size_t size = 8; size < whole.size - (strcmp(extensions[i], "tif") ? 0 : 4); size++)
            REFUSED(((file){whole.bytes, size}), VXR_ERROR_FORMAT, "cut short");
        for (size_t at = 0; at < whole.size; at++) {
            vxr_pixels pixels = {0};
            const char flip = (char)(1 << test_random_between(&random, 0, 7));
            whole.bytes[at] ^= flip;
            if (decode(whole, &pixels) != VXR_OK)
                assert_null(pixels.data);
            else if (!strcmp(extensions[i], "png"))
                assert_pixels_equal(&pixels, &source);
            whole.bytes[at] ^= flip;
            vxr_pixels_destroy(&pixels);
        }
        free(whole.bytes);
        vxr_pixels_destroy(&source);
    }
}

static void what_is_no_image_is_named(void **state)
{
    (void)state;
    REFUSED(LITERAL(""), VXR_ERROR_FORMAT, "empty");
    REFUSED(LITERAL("P2: 718.8 0 607.1"), VXR_ERROR_FORMAT, "not a PNG");
    REFUSED(LITERAL("version https://git-lfs.github.com/spec/v1\n"), VXR_ERROR_FORMAT, "git lfs");
    assert_fails(vxr_image_file_read(test_path("absent.png"), &(vxr_pixels){0}), VXR_ERROR_IO,
                 "absent.png", "No such file");
    assert_string_equal(vxr_image_file_kind("MM\0*", 4), "TIFF");
    assert_null(vxr_image_file_kind("MMap", 4));
}

static void a_refused_write_keeps_the_old_file(void **state)
{
    (void)state;
    const char *path = test_path("old.png");
    const vxr_pixels pixel = {(float[]){1}, 0, 1, 1, VXR_F32};
    test_write_text(path, "old");
    assert_fails(vxr_image_file_write(path, &pixel), VXR_ERROR_ARGUMENT, "old.png", "f32", ".tif");
    assert_fails(vxr_image_file_write(test_path("x.bmp"), &pixel), VXR_ERROR_ARGUMENT, ".png");
    assert_string_equal(test_read_file(path, NULL), "old");

    uint64_t random = 3;
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++) {
        vxr_pixels pixels = test_random_pixels(&random, 200, 200, format_for(extensions[i]));
        FILE *full = fopen("/dev/full", "w");
        assert_fails(vxr_image_file_encode(test_format("x.%s", extensions[i]), &pixels, full),
                     VXR_ERROR_IO, "No space");
        fclose(full);
        vxr_pixels_destroy(&pixels);
    }
}

static vxr_status write_and_read(vxr_device *device, void *data)
{
    (void)device;
    uint8_t samples[64] = {1, 2, 3};
    const vxr_pixels pixels = {samples, 0, 4, 4, format_for(data)};
    const char *path = test_path("small.%s", (const char *)data);
    vxr_pixels back = {0};
    VXR_TRY(vxr_image_file_write(path, &pixels));
    VXR_TRY(vxr_image_file_read_into(path, &pixels));
    VXR_TRY(vxr_image_file_read(path, &back));
    vxr_pixels_destroy(&back);
    return VXR_OK;
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++)
        test_each_allocation_failing(write_and_read, (void *)extensions[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_gives_back_all_that_it_holds),
        cmocka_unit_test(jpeg_keeps_colours_in_order),
        cmocka_unit_test(netpbm_as_people_write_it),
        cmocka_unit_test(numpy_arrays_of_each_kind),
        cmocka_unit_test(huge_claims_are_refused_before_allocating),
        cmocka_unit_test(every_cut_is_refused_and_every_flip_survived),
        cmocka_unit_test(what_is_no_image_is_named),
        cmocka_unit_test(a_refused_write_keeps_the_old_file),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
