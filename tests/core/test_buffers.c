/* Buffers, buffer sets, options and pointers, used rightly; and every allocation failing. */
#include <string.h>

#include <voxrig/voxrig.h>

#include "base/common.h"
#include "support/late.h"

static void bytes_survive_every_kind_of_memory(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    uint32_t sent[1001], received[1001];
    test_random_bytes(&state, sent, sizeof sent);
    for (int route = 0; route < 9; route++) {
        vxr_buffer from = {0}, to = {0}, middle = {0};
        assert_ok(vxr_buffer_create(&from, test_device(), uint32_t, 1001,
                                    VXR_OPTIONS(vxr_memory_options, .memory = route / 3)));
        assert_ok(vxr_buffer_create(&to, test_device(), uint32_t, 1001,
                                    VXR_OPTIONS(vxr_memory_options, .memory = route % 3)));
        assert_ok(vxr_buffer_upload(test_stream(), sent, sizeof sent, from));
        assert_ok(vxr_buffer_copy(test_stream(), from, to));
        assert_ok(vxr_buffer_slice(&middle, to, 7, 3));
        assert_ok(vxr_buffer_fill(test_stream(), middle, 0xAB));
        assert_ok(vxr_buffer_download(test_stream(), to, received, sizeof received));
        for (int i = 0; i < 1001; i++)
            assert_int_equal(received[i], i >= 7 && i < 10 ? 0xABABABAB : sent[i]);
        assert_ok(vxr_buffer_release(&from));
        assert_ok(vxr_buffer_release(&to));
        assert_ok(
            vxr_buffer_download(test_stream(), middle, received, 12)); /* it keeps `to` alive */
        assert_int_equal(received[2], 0xABABABAB);
        assert_ok(vxr_buffer_release(&middle));
    }
}

static void a_buffer_may_have_no_elements(void **unused)
{
    (void)unused;
    vxr_buffer none = {0};
    assert_ok(vxr_buffer_create(&none, test_device(), double, 0, NULL));
    vxr_buffer_info info = VXR_SIZED(vxr_buffer_info);
    assert_ok(vxr_buffer_describe(none, &info));
    assert_true(info.count == 0 && info.element_size == 8 && info.device == test_device());
    assert_ok(vxr_buffer_upload(test_stream(), NULL, 0, none));
    assert_ok(vxr_buffer_download(test_stream(), none, NULL, 0));
    assert_ok(vxr_buffer_release(&none));
    assert_ok(vxr_buffer_release(&none));
}

static void ensure_keeps_or_replaces(void **unused)
{
    (void)unused;
    vxr_buffer buffer = {0};
    assert_ok(vxr_buffer_ensure(&buffer, test_device(), float, 10, NULL));
    const vxr_buffer first = buffer;
    assert_ok(vxr_buffer_ensure(&buffer, test_device(), float, 10, NULL));
    assert_int_equal(buffer.id, first.id);
    assert_fails(vxr_buffer_ensure(&buffer, test_device(), float, SIZE_MAX, NULL),
                 VXR_ERROR_ARGUMENT, "overflows");
    assert_int_equal(buffer.id, first.id);
    assert_ok(vxr_buffer_ensure(&buffer, test_device(), float, 11, NULL));
    assert_fails(vxr_buffer_fill(test_stream(), first, 0), VXR_ERROR_HANDLE, "stale");
    assert_ok(vxr_buffer_release(&buffer));
}

static void a_set_drops_no_element(void **unused)
{
    (void)unused;
    uint64_t state = 2;
    for (int round = 0; round < 30; round++) {
        const size_t count = (size_t)test_random_between(&state, 0, round % 2 ? 9 : 999);
        const int streams = test_random_between(&state, 1, 7);
        vxr_buffer_set_options options = VXR_SIZED(vxr_buffer_set_options);
        options.granule = round % 3 ? 1 : 16;
        options.one_allocation = round % 5 < 2;
        vxr_buffer_set *there = NULL, *here = NULL;
        assert_ok(vxr_buffer_set_create(&there, test_device(), uint8_t, count, streams, &options));
        options.memory = VXR_MEMORY_PINNED;
        assert_ok(vxr_buffer_set_create(&here, test_device(), uint8_t, count, streams, &options));

        uint8_t expected[999], actual[999];
        size_t next = 0;
        for (int i = 0; i < vxr_buffer_set_streams(there); i++) {
            const vxr_buffer_part part = vxr_buffer_set_part(there, i);
            assert_int_equal(part.first, next);
            assert_true(part.first % options.granule == 0 || part.first == count);
            assert_true(part.count <= count / (size_t)streams + options.granule);
            assert_ok(vxr_buffer_fill(part.stream, part.buffer, (uint8_t)(i + 1)));
            memset(expected + next, i + 1, part.count);
            next += part.count;
        }
        assert_int_equal(next, count);
        assert_null(vxr_buffer_set_part(there, streams).stream);
        assert_ok(vxr_buffer_set_copy(there, here));
        assert_ok(vxr_buffer_set_download(here, actual, count));
        assert_memory_equal(actual, expected, count);
        vxr_buffer_set_destroy(&there);
        vxr_buffer_set_destroy(&here);
    }
}

static void options_may_be_older_or_newer(void **unused)
{
    (void)unused;
    vxr_buffer buffer = {0};
    const vxr_memory_options older = {offsetof(vxr_memory_options, name), VXR_MEMORY_HOST,
                                      "unseen"};
    assert_ok(vxr_buffer_create(&buffer, test_device(), char, 1, &older));
    assert_fails(vxr_buffer_create(&buffer, test_device(), char, 1, NULL), VXR_ERROR_LEAK,
                 "\"buffer\"");
    vxr_buffer_info short_info = {offsetof(vxr_buffer_info, element_size), .count = 77};
    assert_ok(vxr_buffer_describe(buffer, &short_info));
    assert_true(short_info.memory == VXR_MEMORY_HOST && short_info.count == 77);
    assert_ok(vxr_buffer_release(&buffer));

    struct {
        vxr_memory_options known;
        uint64_t later;
    } newer = {{sizeof newer}, 1};
    assert_fails(vxr_buffer_create(&buffer, test_device(), char, 1, &newer.known),
                 VXR_ERROR_ARGUMENT, "later version");
    newer.later = 0;
    assert_ok(vxr_buffer_create(&buffer, test_device(), char, 1, &newer.known));
    assert_ok(vxr_buffer_release(&buffer));
}

static vxr_pointer_info describe(const void *pointer)
{
    vxr_pointer_info info = VXR_SIZED(vxr_pointer_info);
    assert_ok(vxr_pointer_describe(test_device(), pointer, &info));
    return info;
}

static void a_raw_pointer_is_told_what_it_is(void **unused)
{
    (void)unused;
    static const vxr_pointer_kind kinds[] = {VXR_POINTER_DEVICE, VXR_POINTER_PINNED,
                                             VXR_POINTER_HOST};
    for (vxr_memory memory = VXR_MEMORY_DEVICE; memory <= VXR_MEMORY_HOST; memory++) {
        vxr_buffer table = {0};
        assert_ok(vxr_buffer_create(&table, test_device(), char, 100,
                                    VXR_OPTIONS(vxr_memory_options, .memory = memory)));
        vxr_buffer_view view;
        assert_ok(memory == VXR_MEMORY_DEVICE
                      ? vxr_buffer_use(test_stream(), table, VXR_READ, &view)
                      : vxr_buffer_host(table, VXR_READ, &view.data));
        const char *inside = (char *)view.data + 99;
        vxr_pointer_info info = describe(inside);
        assert_int_equal(info.kind, kinds[memory]);
        assert_contains(info.text, "byte 99 of buffer \"table\" (made at " __FILE__);
        assert_ok(vxr_buffer_release(&table));
        info = describe(inside);
        assert_int_equal(info.kind, VXR_POINTER_RELEASED);
        assert_contains(info.text, "released at " __FILE__);
    }
    const vxr_pointer_info local = describe(&unused);
    assert_true(local.kind == VXR_POINTER_FOREIGN && local.memory == VXR_MEMORY_HOST);
    assert_int_equal(describe(NULL).kind, VXR_POINTER_NULL);
}

static void a_timer_measures_its_span(void **unused)
{
    (void)unused;
    vxr_timer *timer = NULL;
    double seconds = -1;
    assert_ok(vxr_timer_create(&timer, test_device()));
    assert_fails(vxr_timer_stop(test_stream(), timer), VXR_ERROR_ARGUMENT, "never started");
    const double before = vxr_now();
    assert_ok(vxr_timer_start(test_stream(), timer));
    assert_fails(vxr_timer_read(timer, &seconds), VXR_ERROR_ARGUMENT, "not been stopped");
    assert_ok(vxr_timer_stop(test_stream(), timer));
    assert_ok(vxr_timer_read(timer, &seconds));
    assert_true(seconds >= 0 && seconds <= vxr_now() - before);
    vxr_timer_destroy(&timer);
}

static vxr_status use_the_whole_core(vxr_device *device, void *data)
{
    enum {
        STREAMS = 4,
        LAYERS = 14
    };
    vxr_status met = VXR_OK;
    vxr_device *second = NULL;
    vxr_stream *streams[STREAMS] = {0};
    vxr_buffer buffer = {0}, slice = {0}, wrapper = {0};
    vxr_image image = {0}, region = {0}, wrapped = {0};
    vxr_image_array *stack = NULL, *pair = NULL;
    vxr_buffer_set *set = NULL;
    vxr_timer *timer = NULL;
    vxr_pixels pixels = {0};
    vxr_array_view view;
    vxr_fence fence;
    uint16_t mine[64] = {0};

    (void)data;
    TEST_SURVIVE(met, vxr_device_create(&second, "cpu", NULL));
    TEST_SURVIVE(met, vxr_timer_create(&timer, device));
    TEST_SURVIVE(met, vxr_pixels_create(&pixels, 8, 8, VXR_U16));
    TEST_SURVIVE(met, vxr_buffer_create(&buffer, device, uint16_t, 64, NULL));
    TEST_SURVIVE(met, vxr_buffer_ensure(&buffer, device, uint16_t, 3 << 20, NULL));
    TEST_SURVIVE(met, vxr_buffer_slice(&slice, buffer, 5, 64));
    TEST_SURVIVE(met, vxr_buffer_wrap(&wrapper, device, mine, 64, NULL));
    TEST_SURVIVE(met, vxr_image_create(&image, device, 4, 4, VXR_U16, NULL));
    TEST_SURVIVE(met, vxr_image_ensure(&image, device, 9, 9, VXR_U16, NULL));
    TEST_SURVIVE(met, vxr_image_region(&region, image, (vxr_rect){1, 1, 8, 8}));
    TEST_SURVIVE(met, vxr_image_wrap(&wrapped, device, &pixels, NULL));
    TEST_SURVIVE(met, vxr_image_array_create(&pair, (vxr_image[]){image, region}, 2));
    TEST_SURVIVE(met, vxr_image_array_stack(&stack, device, 8, 8, VXR_U16, LAYERS, NULL));
    TEST_SURVIVE(met, vxr_buffer_set_create(&set, device, int, 10, 3, NULL));
    for (int i = 0; i < STREAMS; i++) {
        TEST_SURVIVE(met, vxr_stream_create(&streams[i], device));
        TEST_SURVIVE(met, vxr_buffer_fill(streams[i], slice, (uint8_t)i));
        TEST_SURVIVE(met, vxr_image_fill(streams[i], region, (uint8_t)i));
        TEST_SURVIVE(met, vxr_image_array_use(streams[i], stack, VXR_READ, &view));
        TEST_SURVIVE(met, vxr_stream_launched(streams[i], "nothing"));
        TEST_SURVIVE(met, vxr_stream_fence(streams[i], &fence));
    }
    TEST_SURVIVE(met, vxr_buffer_copy(streams[0], slice, wrapper));
    TEST_SURVIVE(met, vxr_image_copy(streams[1], region, wrapped));
    TEST_SURVIVE(met, vxr_pool_trim(device));
    for (int i = 0; i < STREAMS; i++)
        vxr_stream_destroy(&streams[i]);
    assert_int_equal(mine[63], 0x0303);
    assert_int_equal(((uint16_t *)pixels.data)[63], 0x0303);

    vxr_buffer_set_destroy(&set);
    vxr_image_array_destroy(&stack);
    vxr_image_array_destroy(&pair);
    vxr_timer_destroy(&timer);
    vxr_buffer *const buffers[] = {&buffer, &slice, &wrapper};
    vxr_image *const images[] = {&image, &region, &wrapped};
    for (int i = 0; i < 3; i++) {
        assert_ok(vxr_buffer_release(buffers[i]));
        assert_ok(vxr_image_release(images[i]));
    }
    vxr_pixels_destroy(&pixels);
    assert_ok(vxr_device_destroy(&second));
    return met;
}

static void any_allocation_may_fail(void **unused)
{
    (void)unused;
    test_each_allocation_failing(use_the_whole_core, NULL);
}

static void any_allocation_may_fail_with_work_pending(void **unused)
{
    (void)unused;
    for (vxr_check check = VXR_CHECK_OFF; check <= VXR_CHECK_AFTER; check++) {
        for (long successes = 0, spare = 0; !spare; successes++) {
            const long before = vxr_live_host_allocations();
            vxr_device *device = late_device(0, check);
            vxr_allocation_fail_after(successes);
            const vxr_status status = use_the_whole_core(device, NULL);
            spare = vxr_allocation_failure_pending();
            vxr_allocation_fail_after(-1);
            assert_true(status == VXR_OK || (status == VXR_ERROR_MEMORY && !spare));
            assert_ok(vxr_device_destroy(&device));
            assert_int_equal(vxr_live_host_allocations(), before);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_survive_every_kind_of_memory),
        cmocka_unit_test(a_buffer_may_have_no_elements),
        cmocka_unit_test(ensure_keeps_or_replaces),
        cmocka_unit_test(a_set_drops_no_element),
        cmocka_unit_test(options_may_be_older_or_newer),
        cmocka_unit_test(a_raw_pointer_is_told_what_it_is),
        cmocka_unit_test(a_timer_measures_its_span),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_allocation_may_fail_with_work_pending),
    };
    return test_main(tests);
}
