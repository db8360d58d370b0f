/* The ways to call the median: regions, in place, batches, and mistakes. */
#include <math.h>
#include <sys/mman.h>

#include "base/common.h"
#include "oracle.h"

/* One window for each method. */
static const int sides[] = {3, 4, 6, 19};

static vxr_rect whole(const vxr_pixels *image)
{
    return (vxr_rect){0, 0, image->width, image->height};
}

static vxr_rect random_rect(uint64_t *state, int width, int height, const vxr_pixels *within)
{
    return (vxr_rect){test_random_between(state, 0, within->width - width),
                      test_random_between(state, 0, within->height - height), width, height};
}

static vxr_pixels part_of(const vxr_pixels *image, vxr_rect rect)
{
    char *data = (char *)vxr_pixels_row(image, rect.y) + rect.x * vxr_format_size(image->format);
    return (vxr_pixels){data, image->pitch, rect.width, rect.height, image->format};
}

static void the_default_is_3x3_with_the_edge_repeated(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    vxr_pixels pixels = test_random_pixels(&state, 37, 21, VXR_U16);
    vxr_pixels expected =
        oracle_median(&pixels, whole(&pixels), VXR_OPTIONS(vxr_median_options, .width = 3));
    vxr_image image = test_upload(test_stream(), &pixels);
    assert_ok(vxr_median(test_stream(), image, image, NULL));
    assert_image_equals(test_stream(), image, &expected);
    assert_ok(vxr_image_release(&image));
    vxr_pixels_destroy(&expected);
    vxr_pixels_destroy(&pixels);
}

/* The two regions share a parent, so they are sometimes apart and sometimes overlap. */
static void regions_read_their_parent_only_if_asked(void **unused)
{
    (void)unused;
    static const vxr_format formats[] = {VXR_U16, VXR_U8C3, VXR_F32};
    uint64_t state = 2;
    for (int i = 0; i < 48; i++) {
        vxr_pixels pixels = varied_pixels(&state, 170, 30, formats[i % 3]);
        const int width = test_random_between(&state, 1, 170);
        const int height = test_random_between(&state, 1, 16);
        const vxr_rect from = random_rect(&state, width, height, &pixels);
        const vxr_rect to = i % 5 ? random_rect(&state, width, height, &pixels) : from;
        const vxr_median_options *options =
            VXR_OPTIONS(vxr_median_options, .width = sides[i / 2 % 4],
                        .border = test_random(&state) % 4, .use_parent = i % 2);
        const vxr_pixels alone = part_of(&pixels, from);
        vxr_pixels expected = options->use_parent ? oracle_median(&pixels, from, options)
                                                  : oracle_median(&alone, whole(&alone), options);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_stream *stream = vxr_device_stream(*device);
            vxr_image parent = test_upload(stream, &pixels), source = {0}, target = {0};
            assert_ok(vxr_image_region(&source, parent, from));
            assert_ok(vxr_image_region(&target, parent, to));
            assert_ok(vxr_median(stream, source, target, options));
            assert_image_equals(stream, target, &expected);

            const vxr_pixels overwritten = part_of(&pixels, to);
            assert_ok(vxr_image_upload(stream, &overwritten, target));
            assert_image_equals(stream, parent, &pixels);
            assert_ok(vxr_image_release(&source));
            assert_ok(vxr_image_release(&target));
            assert_ok(vxr_image_release(&parent));
        }
        vxr_pixels_destroy(&expected);
        vxr_pixels_destroy(&pixels);
    }
}

enum {
    HUGE_WIDTH = 1 << 24,
    HUGE_HEIGHT = 300
};

/* On the CPU, only the pages that the test touches take up memory. */
static vxr_status make_huge(vxr_image *image, void **mapping)
{
    if (test_on_gpu())
        return vxr_image_create(image, test_device(), HUGE_WIDTH, HUGE_HEIGHT, VXR_U8, NULL);
    *mapping = mmap(NULL, (size_t)HUGE_WIDTH * HUGE_HEIGHT, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (*mapping == MAP_FAILED)
        return VXR_ERROR_MEMORY;
    madvise(*mapping, (size_t)HUGE_WIDTH * HUGE_HEIGHT, MADV_NOHUGEPAGE);
    const vxr_pixels pixels = {*mapping, 0, HUGE_WIDTH, HUGE_HEIGHT, VXR_U8};
    return vxr_image_wrap(image, test_device(), &pixels, NULL);
}

static void a_narrow_region_of_more_than_2_to_the_32_pixels_is_right(void **unused)
{
    (void)unused;
    vxr_image huge = {0}, source = {0}, target = {0};
    void *mapping = NULL;
    const vxr_status made = make_huge(&huge, &mapping);
    if (made == VXR_ERROR_MEMORY)
        skip();
    assert_ok(made);
    uint64_t state = 3;
    vxr_pixels pixels = test_random_pixels(&state, 200, HUGE_HEIGHT, VXR_U8);
    assert_ok(vxr_image_region(&source, huge, (vxr_rect){HUGE_WIDTH - 200, 0, 200, HUGE_HEIGHT}));
    assert_ok(vxr_image_region(&target, huge, (vxr_rect){4, 0, 200, HUGE_HEIGHT}));
    assert_ok(vxr_image_upload(test_stream(), &pixels, source));
    for (size_t i = 0; i < VXR_COUNT_OF(sides); i++) {
        const vxr_median_options *options = VXR_OPTIONS(vxr_median_options, .width = sides[i]);
        vxr_pixels expected = oracle_median(&pixels, whole(&pixels), options);
        assert_ok(vxr_median(test_stream(), source, target, options));
        assert_image_equals(test_stream(), target, &expected);
        vxr_pixels_destroy(&expected);
    }
    vxr_pixels_destroy(&pixels);
    assert_ok(vxr_image_release(&source));
    assert_ok(vxr_image_release(&target));
    assert_ok(vxr_image_release(&huge));
    if (mapping)
        munmap(mapping, (size_t)HUGE_WIDTH * HUGE_HEIGHT);
}

static vxr_image_array *upload_all(vxr_stream *stream, const vxr_pixels *pixels, int count)
{
    vxr_image images[16] = {{0}};
    for (int i = 0; i < count; i++)
        images[i] = test_upload(stream, &pixels[i]);
    vxr_image_array *array = NULL;
    assert_ok(vxr_image_array_create(&array, images, count));
    for (int i = 0; i < count; i++)
        assert_ok(vxr_image_release(&images[i]));
    return array;
}

static void batches_of_mixed_sizes_are_right(void **unused)
{
    (void)unused;
    static const int counts[] = {1, 3, 13};
    uint64_t state = 4;
    for (int round = 0; round < 12; round++) {
        const int count = counts[round % 3];
        const vxr_median_options *options = VXR_OPTIONS(
            vxr_median_options, .width = sides[round % 4], .ignore_zero = round / 4 % 2);
        vxr_pixels pixels[13], expected[13];
        for (int i = 0; i < count; i++) {
            pixels[i] =
                varied_pixels(&state, test_random_between(&state, 1, 140),
                              test_random_between(&state, 1, 40), round < 8 ? VXR_U16 : VXR_U8C2);
            expected[i] = oracle_median(&pixels[i], whole(&pixels[i]), options);
        }
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_stream *stream = vxr_device_stream(*device);
            vxr_image_array *sources = upload_all(stream, pixels, count);
            vxr_image_array *targets = upload_all(stream, pixels, count);
            assert_ok(vxr_median_batch(stream, sources, targets, options));
            assert_ok(vxr_median_batch(stream, sources, sources, options));
            for (int i = 0; i < count; i++) {
                assert_image_equals(stream, vxr_image_array_member(targets, i), &expected[i]);
                assert_image_equals(stream, vxr_image_array_member(sources, i), &expected[i]);
            }
            vxr_image_array_destroy(&sources);
            vxr_image_array_destroy(&targets);
        }
        for (int i = 0; i < count; i++) {
            vxr_pixels_destroy(&pixels[i]);
            vxr_pixels_destroy(&expected[i]);
        }
    }
}

static void a_batch_may_write_over_another_members_source(void **unused)
{
    (void)unused;
    uint64_t state = 5;
    const vxr_median_options *options = VXR_OPTIONS(vxr_median_options, .width = 5);
    vxr_pixels pixels[] = {test_random_pixels(&state, 50, 40, VXR_S16),
                           test_random_pixels(&state, 50, 40, VXR_S16)};
    vxr_image_array *sources = upload_all(test_stream(), pixels, 2), *targets = NULL;
    const vxr_image swapped[] = {vxr_image_array_member(sources, 1),
                                 vxr_image_array_member(sources, 0)};
    assert_ok(vxr_image_array_create(&targets, swapped, 2));
    assert_ok(vxr_median_batch(test_stream(), sources, targets, options));
    for (int i = 0; i < 2; i++) {
        vxr_pixels expected = oracle_median(&pixels[i], whole(&pixels[i]), options);
        assert_image_equals(test_stream(), swapped[i], &expected);
        vxr_pixels_destroy(&expected);
        vxr_pixels_destroy(&pixels[i]);
    }
    vxr_image_array_destroy(&targets);
    vxr_image_array_destroy(&sources);
}

#define CHECK(format, ...) vxr_median_check(format, VXR_OPTIONS(vxr_median_options, __VA_ARGS__))

static void impossible_options_are_refused_by_name(void **unused)
{
    (void)unused;
    const vxr_status bad = VXR_ERROR_ARGUMENT;
    const vxr_border constant = VXR_BORDER_CONSTANT;
    assert_ok(vxr_median_check(VXR_U8, NULL));
    assert_fails(vxr_median_check(7, NULL), bad, "format");
    assert_fails(CHECK(VXR_U8, .width = -3), bad, "-3x-3", "1 to 255");
    assert_fails(CHECK(VXR_U8, .width = 3, .height = -1), bad, "3x-1");
    assert_fails(CHECK(VXR_U8, .width = 3, .height = 256), VXR_ERROR_LIMIT, "3x256", "255");
    assert_fails(CHECK(VXR_U8, .width = INT32_MAX), VXR_ERROR_LIMIT, "255");
    assert_fails(CHECK(VXR_U8, .anchored = true, .anchor_x = 3), bad, "(3, 0)", "3x3");
    assert_fails(CHECK(VXR_U8, .anchored = true, .anchor_y = -1), bad, "(0, -1)");
    assert_fails(CHECK(VXR_U8, .anchor_y = 1), bad, "anchored");
    assert_fails(CHECK(VXR_U8, .even = 4), bad, "even is 4");
    assert_fails(CHECK(VXR_U8, .border = 4), bad, "border is 4");
    assert_fails(CHECK(VXR_U8, .border_value = 9), bad, "VXR_BORDER_CONSTANT");
    assert_fails(CHECK(VXR_U8, .border = constant, .border_value = 256), bad, "256", "0 to 255");
    assert_fails(CHECK(VXR_U16, .border = constant, .border_value = 0.5), bad, "0.5", "whole");
    assert_fails(CHECK(VXR_S16, .border = constant, .border_value = NAN), bad, "-32768 to 32767");
    assert_fails(CHECK(VXR_F32, .border = constant, .border_value = 1e39), bad, "1e+39");
    assert_ok(CHECK(VXR_F32, .border = constant, .border_value = NAN));
    assert_ok(CHECK(VXR_S32, .border = constant, .border_value = INT32_MIN));
    assert_fails(CHECK(VXR_U8, .depth = true), bad, "u8", "ignore_zero");
}

static void images_that_do_not_match_are_refused_and_left_alone(void **unused)
{
    (void)unused;
    uint64_t state = 6;
    vxr_stream *stream = test_stream();
    vxr_pixels pixels[] = {test_random_pixels(&state, 8, 8, VXR_U16),
                           test_random_pixels(&state, 8, 9, VXR_U16),
                           test_random_pixels(&state, 8, 8, VXR_S16)};
    vxr_image_array *all = upload_all(stream, pixels, 3), *two = upload_all(stream, pixels, 2);
    const vxr_image plain = vxr_image_array_member(all, 0), taller = vxr_image_array_member(all, 1);
    const vxr_status bad = VXR_ERROR_ARGUMENT;
    vxr_image empty = {0};
    assert_fails(vxr_image_create(&empty, test_device(), 0, 10, VXR_U16, NULL), bad, "0x10");
    assert_fails(vxr_median(stream, empty, plain, NULL), VXR_ERROR_HANDLE, "source");
    assert_fails(vxr_median(stream, plain, empty, NULL), VXR_ERROR_HANDLE, "target");
    assert_fails(vxr_median(stream, plain, taller, NULL), bad, "vxr_median", "8x8", "8x9");
    assert_fails(vxr_median(stream, plain, vxr_image_array_member(all, 2), NULL), bad, "u16",
                 "s16");

    vxr_image_array *twice = NULL;
    assert_ok(vxr_image_array_create(&twice, (const vxr_image[]){plain, plain}, 2));
    assert_fails(vxr_median_batch(stream, NULL, all, NULL), bad, "sources");
    assert_fails(vxr_median_batch(stream, all, two, NULL), bad, "3 sources", "2 targets");
    assert_fails(vxr_median_batch(stream, all, all, NULL), bad, "member 2", "one format");
    assert_fails(vxr_median_batch(stream, two, twice, NULL), bad, "member 1", "8x9");
    assert_fails(vxr_median_batch(stream, twice, twice, NULL), bad, "targets 0 and 1 overlap");
    for (int i = 0; i < 3; i++) {
        assert_image_equals(stream, vxr_image_array_member(all, i), &pixels[i]);
        vxr_pixels_destroy(&pixels[i]);
    }
    vxr_image_array_destroy(&twice);
    vxr_image_array_destroy(&two);
    vxr_image_array_destroy(&all);
}

static vxr_status filter_every_way(vxr_device *device, void *unused)
{
    (void)unused;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_image_array *array = NULL;
    VXR_TRY(vxr_image_array_stack(&array, device, 8, 8, VXR_F32, 8, NULL));
    const vxr_image first = vxr_image_array_member(array, 0);
    vxr_status status = vxr_image_fill(stream, first, 1);
    if (!status)
        status = vxr_median(stream, first, first, VXR_OPTIONS(vxr_median_options, .width = 99));
    if (!status)
        status = vxr_median_batch(stream, array, array, NULL);
    vxr_image_array_destroy(&array);
    return status;
}

static void running_out_of_memory_leaks_nothing(void **unused)
{
    (void)unused;
    test_each_allocation_failing(filter_every_way, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_3x3_with_the_edge_repeated),
        cmocka_unit_test(regions_read_their_parent_only_if_asked),
        cmocka_unit_test(a_narrow_region_of_more_than_2_to_the_32_pixels_is_right),
        cmocka_unit_test(batches_of_mixed_sizes_are_right),
        cmocka_unit_test(a_batch_may_write_over_another_members_source),
        cmocka_unit_test(impossible_options_are_refused_by_name),
        cmocka_unit_test(images_that_do_not_match_are_refused_and_left_alone),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
