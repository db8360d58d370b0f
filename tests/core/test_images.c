/* Images, regions, foreign pitches and arrays, used rightly. */
#include <string.h>

#include "core/job.h"
#include "stray.h"
#include "support/test.h"

static void every_width_and_place_keeps_its_pixels(void **unused)
{
    (void)unused;
    static const vxr_format formats[] = {VXR_U8, VXR_U8C3, VXR_U16, VXR_F32C3};
    uint64_t state = 1;
    for (int width = 1; width <= 130; width++) {
        const vxr_format format = formats[width % 4];
        vxr_pixels sent = test_random_pixels(&state, width, 3, format);
        test_guarded from = test_guarded_create(&state, test_stream(), width, 3, format);
        test_guarded to = test_guarded_create(&state, test_stream(), width, 3, format);
        assert_ok(vxr_image_upload(test_stream(), &sent, from.image));
        assert_ok(vxr_image_copy(test_stream(), from.image, to.image));
        assert_ok(vxr_image_fill(test_stream(), from.image, 0));
        vxr_pixels received = test_download(test_stream(), to.image);
        assert_pixels_equal(&received, &sent);
        test_guarded_release(&from);
        test_guarded_release(&to);
        vxr_pixels_destroy(&sent);
        vxr_pixels_destroy(&received);
    }
}

static void a_foreign_pitch_keeps_its_padding(void **unused)
{
    (void)unused;
    enum {
        PITCH = 141,
        ROWS = 4,
        START = 3
    };
    uint64_t state = 2;
    for (int width = 1; width <= 130; width++) {
        vxr_pixels sent = test_random_pixels(&state, width, ROWS, VXR_U8);
        vxr_image source = test_upload(test_stream(), &sent), wrapper = {0};
        uint8_t memory[START + PITCH * ROWS], expected[sizeof memory];
        memset(memory, 0xEE, sizeof memory);
        memset(expected, 0xEE, sizeof memory);
        for (int y = 0; y < ROWS; y++)
            memcpy(expected + START + y * PITCH, vxr_pixels_row(&sent, y), (size_t)width);

        const vxr_pixels mine = {memory + START, PITCH, width, ROWS, VXR_U8};
        if (width % 2) {
            assert_ok(vxr_image_download(test_stream(), source, &mine));
        } else {
            assert_ok(vxr_image_wrap(&wrapper, test_device(), &mine, NULL));
            assert_ok(vxr_image_copy(test_stream(), source, wrapper));
            assert_ok(vxr_image_release(&wrapper));
        }
        assert_memory_equal(memory, expected, sizeof memory);
        assert_ok(vxr_image_release(&source));
        vxr_pixels_destroy(&sent);
    }
}

static void overlap_is_exact(void **unused)
{
    (void)unused;
    uint64_t state = 3;
    for (int round = 0; round < 20000; round++) {
        uint8_t owners[200] = {0};
        vxr_pixels images[2];
        bool shared = false;
        for (int i = 0; i < 2; i++) {
            const int width = test_random_between(&state, 1, 6);
            const int pitch = round % 2 ? 12 : test_random_between(&state, width, 20);
            images[i] = (vxr_pixels){owners + test_random_between(&state, 0, 60), (size_t)pitch,
                                     width, test_random_between(&state, 1, 5), VXR_U8};
            for (int at = 0; at < width * images[i].height; at++)
                shared |= ((uint8_t *)vxr_pixels_row(&images[i], at / width))[at % width]++;
        }
        assert_int_equal(vxr_pixels_overlap(&images[0], &images[1]), shared);
    }
}

static uint16_t pixel_of(vxr_image image, int x, int y)
{
    vxr_pixels pixels = test_download(test_stream(), image);
    const uint16_t value = ((uint16_t *)vxr_pixels_row(&pixels, y))[x];
    vxr_pixels_destroy(&pixels);
    return value;
}

static void write_last_pixels(vxr_image_array *array, int width, int height, int growth)
{
    for (int i = 0; i < vxr_image_array_count(array); i++)
        assert_ok(vxr_image_fill(test_stream(), vxr_image_array_member(array, i), 0));
    for (int i = 0; i < vxr_image_array_count(array); i++) {
        stray write = {STRAY_MEMBER, .member = i, .x = width - 1 + growth * i, .y = height - 1};
        assert_ok(vxr_image_array_use(test_stream(), array, VXR_WRITE, &write.array));
        stray_launch(test_stream(), write);
        assert_ok(vxr_stream_launched(test_stream(), "stray"));
        assert_int_equal(pixel_of(vxr_image_array_member(array, i), write.x, write.y), STRAY_VALUE);
        assert_int_equal(pixel_of(vxr_image_array_member(array, i), 0, 0), 0);
    }
}

static void an_array_keeps_its_members_alive(void **unused)
{
    (void)unused;
    vxr_image images[5] = {{0}};
    for (int i = 0; i < 5; i++)
        assert_ok(vxr_image_create(&images[i], test_device(), 10 + 7 * i, 4, VXR_U16, NULL));
    vxr_image_array *array = NULL;
    assert_ok(vxr_image_array_create(&array, images, 5));
    for (int i = 0; i < 5; i++)
        assert_ok(vxr_image_release(&images[i]));
    write_last_pixels(array, 10, 4, 7);
    assert_int_equal(vxr_image_array_member(array, 5).id, 0);
    vxr_image_array_destroy(&array);
}

static void a_stack_is_one_allocation(void **unused)
{
    (void)unused;
    vxr_pool_stats before = VXR_SIZED(vxr_pool_stats), after = before;
    assert_ok(vxr_pool_measure(test_device(), VXR_MEMORY_DEVICE, &before));
    vxr_image_array *stack = NULL;
    assert_ok(vxr_image_array_stack(&stack, test_device(), 21, 5, VXR_U16, 20, NULL));
    assert_ok(vxr_pool_measure(test_device(), VXR_MEMORY_DEVICE, &after));
    assert_int_equal(after.allocations - before.allocations, 2); /* the pixels and the table */
    write_last_pixels(stack, 21, 5, 0);

    /* A member's neighbours are not its surroundings. */
    vxr_job job;
    vxr_rect place;
    vxr_job_begin(&job, "test", test_stream());
    assert_int_equal(
        vxr_job_whole_image(&job, "member", vxr_image_array_member(stack, 3), VXR_READ, &place)
            .height,
        5);
    assert_ok(vxr_job_end(&job, VXR_OK));
    vxr_image_array_destroy(&stack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_and_place_keeps_its_pixels),
        cmocka_unit_test(a_foreign_pitch_keeps_its_padding),
        cmocka_unit_test(overlap_is_exact),
        cmocka_unit_test(an_array_keeps_its_members_alive),
        cmocka_unit_test(a_stack_is_one_allocation),
    };
    return test_main(tests);
}
