/* Worked examples, threads, and what is refused. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include <voxrig/difference.h>

#include "support/test.h"

static vxr_image blank(int width, int height, vxr_format format)
{
    vxr_image image = {0};
    assert_ok(vxr_image_create(&image, test_device(), width, height, format, NULL));
    assert_ok(vxr_image_fill(test_stream(), image, 0));
    return image;
}

/* Takes a frame of one u16 pixel, and gives |frame - reference|. */
static int distance(vxr_difference *difference, uint16_t value)
{
    const vxr_pixels pixel = {&value, 0, 1, 1, VXR_U16};
    vxr_image image = blank(1, 1, VXR_U16);
    assert_ok(vxr_image_upload(test_stream(), &pixel, image));
    assert_ok(vxr_difference_absolute(test_stream(), difference, image, image));
    assert_ok(vxr_image_download(test_stream(), image, &pixel));
    assert_ok(vxr_image_release(&image));
    return value;
}

static vxr_difference *one_pixel(const vxr_difference_options *options)
{
    vxr_difference *difference = NULL;
    assert_ok(vxr_difference_create(&difference, test_device(), 1, 1, VXR_U16, options));
    return difference;
}

static void a_hole_is_no_change_and_hides_none(void **state)
{
    (void)state;
    vxr_difference *difference = one_pixel(
        VXR_OPTIONS(vxr_difference_options, .follow = VXR_FOLLOW_PREVIOUS, .depth = true));
    assert_int_equal(distance(difference, 0), 0);
    assert_int_equal(distance(difference, 1000), 0);
    assert_int_equal(distance(difference, 65535), 0);
    assert_int_equal(distance(difference, 0), 0);
    assert_int_equal(distance(difference, 1300), 300);
    vxr_difference_destroy(&difference);
}

static void the_average_follows_the_exponential_and_arrives(void **state)
{
    (void)state;
    for (int rising = 0; rising < 2; rising++) {
        vxr_difference *difference =
            one_pixel(VXR_OPTIONS(vxr_difference_options, .follow = VXR_FOLLOW_AVERAGE));
        distance(difference, rising ? 0 : 65535);
        for (int i = 0; i < 220; i++)
            assert_true(fabs(distance(difference, rising ? 65535 : 0) - 65535 * pow(15.0 / 16, i)) <
                        0.501);
        vxr_difference_destroy(&difference);
    }
}

static void the_largest_block_sum_fits(void **state)
{
    (void)state;
    vxr_difference *difference = NULL;
    vxr_image frame = blank(64, 64, VXR_U16C4), sums = blank(1, 1, VXR_U32);
    assert_ok(vxr_difference_create(&difference, test_device(), 64, 64, VXR_U16C4, NULL));
    assert_ok(vxr_difference_set_reference(test_stream(), difference, frame));
    assert_ok(vxr_image_fill(test_stream(), frame, 255));
    assert_ok(vxr_difference_mask(test_stream(), difference, frame, (vxr_image){0},
                                  VXR_OPTIONS(vxr_mask_options, .block_sums = sums, .block = 64)));
    uint32_t sum = 0;
    assert_ok(vxr_image_download(test_stream(), sums, &(vxr_pixels){&sum, 0, 1, 1, VXR_U32}));
    assert_int_equal(sum, 64 * 64 * 4 * 65535);
    vxr_difference_destroy(&difference);
    assert_ok(vxr_image_release(&frame));
    assert_ok(vxr_image_release(&sums));
}

enum {
    SIDE = 512
};

typedef struct replacer {
    vxr_difference *difference;
    vxr_stream *stream;
    vxr_image image;
    atomic_bool stop;
    vxr_status status;
} replacer;

static void *keep_replacing(void *data)
{
    replacer *self = data;
    for (uint8_t level = 0; !self->stop && self->status == VXR_OK; level++) {
        self->status = vxr_image_fill(self->stream, self->image, level);
        if (self->status == VXR_OK)
            self->status =
                vxr_difference_set_reference(self->stream, self->difference, self->image);
        if (self->status == VXR_OK)
            self->status = vxr_stream_wait(self->stream);
    }
    return NULL;
}

/* Every reference is flat, so a result that is not has seen parts of two. */
static void another_thread_replaces_the_reference_whole(void **state)
{
    (void)state;
    replacer other = {.image = blank(SIDE, SIDE, VXR_U8)};
    vxr_image frame = blank(SIDE, SIDE, VXR_U8), target = blank(SIDE, SIDE, VXR_U8);
    assert_ok(vxr_stream_create(&other.stream, test_device()));
    assert_ok(vxr_difference_create(&other.difference, test_device(), SIDE, SIDE, VXR_U8, NULL));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_replacing, &other), 0);
    int torn = 0;
    for (int changes = 0, level = 0, i = 0; changes < 20 || i < 200; i++) {
        assert_ok(vxr_difference_absolute(test_stream(), other.difference, frame, target));
        vxr_pixels result = test_download(test_stream(), target);
        const uint8_t *bytes = result.data;
        torn += memcmp(bytes, bytes + 1, SIDE * SIDE - 1) != 0;
        changes += bytes[0] != level;
        level = bytes[0];
        vxr_pixels_destroy(&result);
    }
    other.stop = true;
    pthread_join(thread, NULL);
    assert_ok(other.status);
    assert_int_equal(torn, 0);
    vxr_difference_destroy(&other.difference);
    vxr_stream_destroy(&other.stream);
    assert_ok(vxr_image_release(&other.image));
    assert_ok(vxr_image_release(&frame));
    assert_ok(vxr_image_release(&target));
}

#define CREATE(format, ...)                                                                        \
    vxr_difference_create(&difference, test_device(), 8, 8, format,                                \
                          VXR_OPTIONS(vxr_difference_options, __VA_ARGS__))

static void impossible_options_are_named(void **state)
{
    (void)state;
    vxr_difference *difference = NULL;
    assert_fails(CREATE(VXR_S32, .bits = 0), VXR_ERROR_ARGUMENT, "s32");
    assert_fails(CREATE(VXR_U8, .depth = true), VXR_ERROR_ARGUMENT, "depth", "u8");
    assert_fails(CREATE(VXR_U8, .bits = 10), VXR_ERROR_ARGUMENT, "bits is 10");
    assert_fails(CREATE(VXR_U8, .rate = NAN), VXR_ERROR_ARGUMENT, "rate");
    assert_fails(CREATE(VXR_U8, .rate = 1.5), VXR_ERROR_ARGUMENT, "rate is 1.5");
    assert_fails(CREATE(VXR_U8, .follow = (vxr_follow)3), VXR_ERROR_ARGUMENT, "follow");
    assert_fails(vxr_difference_create(&difference, test_device(), 0, 10, VXR_U8, NULL),
                 VXR_ERROR_ARGUMENT, "0x10");
    assert_fails(vxr_difference_create(&difference, test_device(), 65536, 65536, VXR_U8, NULL),
                 VXR_ERROR_LIMIT, "2^31");
    assert_null(difference);
}

#define MASK(...)                                                                                  \
    vxr_difference_mask(stream, difference, frame, frame,                                          \
                        VXR_OPTIONS(vxr_mask_options, __VA_ARGS__))

static void a_refused_frame_changes_nothing(void **state)
{
    (void)state;
    vxr_stream *stream = test_stream();
    vxr_difference *difference = NULL;
    assert_ok(CREATE(VXR_U8, .follow = VXR_FOLLOW_PREVIOUS));
    vxr_image large = blank(9, 8, VXR_U8), deep = blank(8, 8, VXR_U16), frame = {0}, shifted = {0};
    vxr_buffer count = {0};
    assert_ok(vxr_image_region(&frame, large, (vxr_rect){0, 0, 8, 8}));
    assert_ok(vxr_image_region(&shifted, large, (vxr_rect){1, 0, 8, 8}));
    assert_ok(vxr_buffer_create(&count, test_device(), uint32_t, 2, NULL));

    const vxr_status wrong = VXR_ERROR_ARGUMENT;
    assert_fails(vxr_difference_subtract(stream, difference, large, frame), wrong, "frame is 9x8",
                 "8x8");
    assert_fails(vxr_difference_absolute(stream, difference, frame, deep), wrong, "target", "u16");
    assert_fails(vxr_difference_absolute(stream, difference, frame, shifted), wrong, "overlap");
    assert_fails(vxr_difference_residual(stream, difference, frame, deep), wrong, "s16");
    assert_fails(vxr_difference_restore(stream, difference, frame, frame), wrong, "no reference");
    assert_fails(vxr_difference_set_reference(stream, difference, large), wrong, "9x8");
    assert_fails(vxr_difference_subtract(stream, NULL, frame, frame), wrong, "difference");
    assert_fails(vxr_difference_subtract(NULL, difference, frame, frame), VXR_ERROR_HANDLE,
                 "stream");
    assert_fails(vxr_difference_subtract(stream, difference, (vxr_image){0}, frame),
                 VXR_ERROR_HANDLE, "frame");
    assert_fails(MASK(.threshold = -1), wrong, "threshold is -1");
    assert_fails(MASK(.threshold = NAN), wrong, "threshold");
    assert_fails(MASK(.block = 12), wrong, "block is 12");
    assert_fails(MASK(.block_sums = deep), wrong, "block_sums", "1x1 u32");
    assert_fails(MASK(.count = count), wrong, "one uint64_t");
    assert_fails(vxr_difference_get_reference(stream, difference, frame), wrong, "no reference");

    vxr_difference_destroy(&difference);
    assert_ok(vxr_buffer_release(&count));
    vxr_image *images[] = {&large, &deep, &frame, &shifted};
    for (int i = 0; i < 4; i++)
        assert_ok(vxr_image_release(images[i]));
}

static vxr_status every_call(vxr_device *device, void *data)
{
    (void)data;
    vxr_status (*const calls[])(vxr_stream *, vxr_difference *, vxr_image,
                                vxr_image) = {vxr_difference_subtract, vxr_difference_absolute,
                                              vxr_difference_residual, vxr_difference_restore};
    vxr_stream *stream = vxr_device_stream(device);
    vxr_difference *difference = NULL;
    vxr_image image = {0};
    VXR_TRY(
        vxr_difference_create(&difference, device, 40, 30, VXR_U8,
                              VXR_OPTIONS(vxr_difference_options, .follow = VXR_FOLLOW_AVERAGE)));
    vxr_status status = vxr_image_create(&image, device, 40, 30, VXR_U8, NULL);
    status = status ? status : vxr_image_fill(stream, image, 7);
    status = status ? status : vxr_difference_set_reference(stream, difference, image);
    for (int i = 0; i < 4; i++)
        status = status ? status : calls[i](stream, difference, image, image);
    status = status ? status : vxr_difference_mask(stream, difference, image, image, NULL);
    status = status ? status : vxr_difference_get_reference(stream, difference, image);
    vxr_difference_destroy(&difference);
    assert_ok(vxr_image_release(&image));
    return status;
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    (void)state;
    test_each_allocation_failing(every_call, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hole_is_no_change_and_hides_none),
        cmocka_unit_test(the_average_follows_the_exponential_and_arrives),
        cmocka_unit_test(the_largest_block_sum_fits),
        cmocka_unit_test(another_thread_replaces_the_reference_whole),
        cmocka_unit_test(impossible_options_are_named),
        cmocka_unit_test(a_refused_frame_changes_nothing),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
