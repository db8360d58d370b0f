/* Mistakes that a call refuses at once, in every mode. A to E are the failures of docs/memory.md.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <voxrig/voxrig.h>

#include "support/test.h"

#define MADE_HERE "made at " __FILE__
#define RELEASED_HERE "released at " __FILE__

static vxr_image make_frame(const char *name, vxr_memory memory)
{
    vxr_image image = {0};
    assert_ok(vxr_image_create(&image, test_device(), 64, 48, VXR_U16,
                               VXR_OPTIONS(vxr_memory_options, .memory = memory, .name = name)));
    return image;
}

static void case_a_filtering_what_another_camera_released(void **unused)
{
    (void)unused;
    vxr_image theirs = make_frame("left depth", 0), mine = make_frame("right depth", 0);
    const vxr_image remembered = theirs;
    assert_ok(vxr_image_release(&theirs));
    theirs = make_frame("newcomer", 0); /* very likely at the same address */
    assert_fails(vxr_median(test_stream(), remembered, mine, NULL), VXR_ERROR_HANDLE, "vxr_median",
                 "source", "\"left depth\"", MADE_HERE, RELEASED_HERE, "after its last use");
    assert_ok(vxr_median(test_stream(), theirs, mine, NULL));
    assert_ok(vxr_image_release(&theirs));
    assert_ok(vxr_image_release(&mine));
}

static void case_a_a_region_outside_its_image(void **unused)
{
    (void)unused;
    static const vxr_rect rects[] = {{-1, -1, 66, 50},
                                     {1, 0, 64, 48},
                                     {0, 47, 1, 2},
                                     {0, 0, 0, 1},
                                     {INT32_MAX, 0, INT32_MAX, 1}};
    vxr_image depth = make_frame("depth", 0), region = {0};
    for (size_t i = 0; i < sizeof rects / sizeof *rects; i++)
        assert_fails(vxr_image_region(&region, depth, rects[i]), VXR_ERROR_BOUNDS, "\"depth\"",
                     "64x48");
    assert_ok(vxr_image_release(&depth));
}

static void case_b_an_array_of_released_images(void **unused)
{
    (void)unused;
    vxr_image images[3];
    for (int i = 0; i < 3; i++) {
        vxr_image in_the_loop = images[i] = make_frame("level", 0);
        assert_ok(vxr_image_release(&in_the_loop));
    }
    vxr_image_array *array = NULL;
    assert_fails(vxr_image_array_create(&array, images, 3), VXR_ERROR_HANDLE, "image 0",
                 "\"level\"", RELEASED_HERE);
    vxr_array_view view;
    assert_fails(vxr_image_array_use(test_stream(), array, VXR_READ, &view), VXR_ERROR_HANDLE,
                 "never made");
}

static void case_b_host_memory_for_a_kernel(void **unused)
{
    (void)unused;
    vxr_buffer table = {0};
    vxr_buffer_view view;
    assert_ok(vxr_buffer_create(&table, test_device(), vxr_image_view, 3,
                                VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_HOST)));
    assert_fails(vxr_buffer_use(test_stream(), table, VXR_READ, &view), VXR_ERROR_WRONG_DEVICE,
                 "\"table\"", MADE_HERE, "host memory", "copy it to device memory");
    assert_ok(vxr_buffer_release(&table));

    vxr_image images[] = {make_frame("near", 0), make_frame("far", VXR_MEMORY_HOST)};
    vxr_image_array *array = NULL;
    assert_fails(vxr_image_array_create(&array, images, 2), VXR_ERROR_WRONG_DEVICE, "image 1",
                 "\"far\"");
    vxr_pixels pixels;
    assert_fails(vxr_image_host(images[0], VXR_READ, &pixels), VXR_ERROR_WRONG_DEVICE, "\"near\"",
                 "download it");
    for (int i = 0; i < 2; i++)
        assert_ok(vxr_image_release(&images[i]));
}

static void case_b_releasing_an_arrays_member(void **unused)
{
    (void)unused;
    vxr_image_array *levels = NULL;
    assert_ok(vxr_image_array_stack(&levels, test_device(), 8, 8, VXR_U8, 3, NULL));
    vxr_image member = vxr_image_array_member(levels, 2);
    assert_fails(vxr_image_release(&member), VXR_ERROR_HANDLE, "\"levels[2]\"", "borrowed");
    vxr_image_array_destroy(&levels);
    assert_fails(vxr_image_fill(test_stream(), member, 0), VXR_ERROR_HANDLE, "\"levels[2]\"",
                 "vxr_image_array_destroy");
}

static void case_c_a_second_init(void **unused)
{
    (void)unused;
    struct {
        vxr_image depth;
        vxr_stream *stream;
    } state = {{0}};
    assert_fails(vxr_image_fill(test_stream(), state.depth, 0), VXR_ERROR_HANDLE, "never made");
    assert_ok(vxr_image_create(&state.depth, test_device(), 64, 48, VXR_U16, NULL));
    assert_ok(vxr_stream_create(&state.stream, test_device()));
    assert_fails(vxr_image_create(&state.depth, test_device(), 64, 48, VXR_U16, NULL),
                 VXR_ERROR_LEAK, "\"state.depth\"", MADE_HERE, "_ensure");
    assert_fails(vxr_stream_create(&state.stream, test_device()), VXR_ERROR_LEAK,
                 "destroy that first");
    assert_ok(vxr_image_release(&state.depth));
    vxr_stream_destroy(&state.stream);
}

static void case_c_a_larger_frame(void **unused)
{
    (void)unused;
    static uint16_t larger[48][80];
    vxr_image depth = make_frame("depth", 0);
    assert_fails(vxr_image_upload(test_stream(), &(vxr_pixels){larger, 0, 80, 48, VXR_U16}, depth),
                 VXR_ERROR_BOUNDS, "80x48", "64x48", "\"depth\"", MADE_HERE, "vxr_image_ensure");
    assert_fails(vxr_image_download(test_stream(), depth, &(vxr_pixels){larger, 0, 64, 48, VXR_U8}),
                 VXR_ERROR_BOUNDS, "u8", "u16");
    assert_fails(vxr_image_upload(test_stream(), &(vxr_pixels){larger, 64, 64, 48, VXR_U16}, depth),
                 VXR_ERROR_ARGUMENT, "bytes, not pixels");
    assert_fails(vxr_image_copy(test_stream(), depth, depth), VXR_ERROR_ARGUMENT, "overlap");
    assert_ok(vxr_image_release(&depth));
    assert_fails(vxr_image_create(&depth, test_device(), 0, 10, VXR_U16, NULL), VXR_ERROR_ARGUMENT,
                 "0x10");
}

static vxr_status find_points_wrongly(vxr_device *device, vxr_buffer points)
{
    return vxr_buffer_create(&points, device, float[3], 100, NULL); /* fills only its own copy */
}

static void case_d_a_result_that_never_reaches_the_caller(void **unused)
{
    (void)unused;
    static vxr_device *device; /* it can never close now */
    assert_ok(vxr_device_create(&device, test_device_name(),
                                VXR_OPTIONS(vxr_device_options, .check = VXR_CHECK_OFF)));
    const vxr_buffer result = {0};
    float host[100][3];
    assert_ok(find_points_wrongly(device, result));
    assert_fails(vxr_buffer_download(vxr_device_stream(device), result, host, sizeof host),
                 VXR_ERROR_HANDLE, "source is empty");
    assert_fails(vxr_device_destroy(&device), VXR_ERROR_LEAK, "\"points\"", MADE_HERE, "1.2 KiB");
}

static void case_e_the_wrong_sizeof(void **unused)
{
    (void)unused;
    uint32_t words[100] = {0};
    vxr_buffer numbers = {0}, pointers = {0};
    assert_ok(vxr_buffer_create(&numbers, test_device(), uint32_t, 100, NULL));
    assert_ok(vxr_buffer_create(&pointers, test_device(), uint32_t *, 100, NULL));
    assert_fails(vxr_buffer_download(test_stream(), numbers, words, sizeof(uint32_t *)),
                 VXR_ERROR_BOUNDS, "8 bytes", "\"numbers\"", MADE_HERE, "400", "sizeof");
    assert_fails(vxr_buffer_upload(test_stream(), words, 100, numbers), VXR_ERROR_BOUNDS, "sizeof");
    assert_fails(vxr_buffer_copy(test_stream(), pointers, numbers), VXR_ERROR_BOUNDS,
                 "\"pointers\"", "\"numbers\"");
    assert_ok(vxr_buffer_release(&pointers));
    assert_fails(vxr_buffer_create(&pointers, test_device(), double, SIZE_MAX / 4, NULL),
                 VXR_ERROR_ARGUMENT, "\"pointers\"", "overflows");
    assert_fails(vxr_buffer_create(&pointers, test_device(), double, (size_t)-1, NULL),
                 VXR_ERROR_ARGUMENT, "negative");
    assert_fails(vxr_buffer_slice(&pointers, numbers, 1, SIZE_MAX), VXR_ERROR_BOUNDS, "has 100");
    assert_ok(vxr_buffer_release(&numbers));
}

static void case_e_state_that_was_never_initialised(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (int i = 0; i < 1000; i++) {
        const vxr_buffer garbage = {i == 0 ? 1 : i == 1 ? (uintptr_t)&state : test_random(&state)};
        assert_fails(vxr_buffer_fill(test_stream(), garbage, 0), VXR_ERROR_HANDLE, "initialised");
    }
    assert_fails(vxr_stream_wait(NULL), VXR_ERROR_HANDLE, "vxr_stream_create");
    assert_fails(vxr_buffer_set_wait(NULL), VXR_ERROR_ARGUMENT, "set is NULL");
}

static void case_e_a_dropped_remainder(void **unused)
{
    (void)unused;
    uint32_t words[1003];
    vxr_buffer_set *numbers = NULL, *rounded = NULL;
    assert_fails(vxr_buffer_set_create(&numbers, test_device(), uint32_t, 1003, 0, NULL),
                 VXR_ERROR_ARGUMENT, "streams is 0");
    assert_ok(vxr_buffer_set_create(&numbers, test_device(), uint32_t, 1003, 4, NULL));
    assert_ok(vxr_buffer_set_create(&rounded, test_device(), uint32_t, 1003 / 4 * 4, 4, NULL));
    assert_fails(vxr_buffer_set_copy(numbers, rounded), VXR_ERROR_BOUNDS, "\"numbers\"", "1003",
                 "\"rounded\"", "1000", MADE_HERE);
    assert_fails(vxr_buffer_set_download(numbers, words, 1000 * sizeof *words), VXR_ERROR_BOUNDS,
                 "4012");
    vxr_buffer_part part = vxr_buffer_set_part(numbers, 0);
    assert_fails(vxr_buffer_download(part.stream, part.buffer, words, 1003 / 4 * sizeof *words),
                 VXR_ERROR_BOUNDS, "\"numbers[0]\"", "251");
    assert_fails(vxr_buffer_release(&part.buffer), VXR_ERROR_HANDLE, "borrowed");
    vxr_buffer_set_destroy(&numbers);
    vxr_buffer_set_destroy(&rounded);
}

static void a_double_release(void **unused)
{
    (void)unused;
    vxr_image depth = make_frame("depth", 0), copy = depth;
    assert_fails(vxr_buffer_release(&(vxr_buffer){depth.id}), VXR_ERROR_HANDLE, "no buffer");
    assert_ok(vxr_image_release(&depth));
    assert_fails(vxr_image_release(&copy), VXR_ERROR_HANDLE, "\"depth\"", MADE_HERE, RELEASED_HERE,
                 "twice");
}

static void a_handle_stays_stale_when_its_slot_is_reused(void **unused)
{
    (void)unused;
    vxr_device *device = NULL;
    assert_ok(
        vxr_device_create(&device, "cpu", VXR_OPTIONS(vxr_device_options, .check = VXR_CHECK_OFF)));
    vxr_buffer buffer = {0};
    assert_ok(vxr_buffer_create(&buffer, device, char, 1, NULL));
    const vxr_buffer stale = buffer;
    for (int i = 0; i < 5000; i++) {
        assert_ok(vxr_buffer_release(&buffer));
        assert_ok(vxr_buffer_create(&buffer, device, char, 1, NULL));
        assert_fails(vxr_buffer_fill(vxr_device_stream(device), stale, 0), VXR_ERROR_HANDLE,
                     "stale");
    }
    assert_contains(vxr_message(), "long ago");
    assert_ok(vxr_buffer_release(&buffer));
    assert_ok(vxr_device_destroy(&device));
}

static void a_destroyed_stream(void **unused)
{
    (void)unused;
    vxr_stream *stream = NULL;
    assert_ok(vxr_stream_create(&stream, test_device()));
    vxr_stream *copy = stream;
    vxr_stream_destroy(&stream);
    assert_fails(vxr_stream_wait(copy), VXR_ERROR_HANDLE, MADE_HERE, "destroyed");
    vxr_stream_destroy(&copy);
}

static void the_wrong_device(void **unused)
{
    (void)unused;
    vxr_device *other = NULL;
    assert_ok(vxr_device_create(&other, "cpu", NULL));
    vxr_image depth = make_frame("depth", 0);
    assert_fails(vxr_image_fill(vxr_device_stream(other), depth, 0), VXR_ERROR_WRONG_DEVICE,
                 "\"depth\"", MADE_HERE, "another device", "a stream of its own device");
    assert_ok(vxr_image_release(&depth));
    assert_ok(vxr_device_destroy(&other));
    assert_fails(vxr_device_create(&other, "gpu", NULL), VXR_ERROR_ARGUMENT, "cuda:N");
    assert_int_equal(vxr_device_create(&other, "cuda:999", NULL), VXR_ERROR_NO_DEVICE);
}

static void a_leak_keeps_the_device_open(void **unused)
{
    (void)unused;
    vxr_device *device = NULL;
    vxr_stream *stream = NULL;
    vxr_image forgotten = {0};
    assert_ok(vxr_device_create(&device, test_device_name(), NULL));
    assert_ok(vxr_stream_create(&stream, device));
    assert_ok(vxr_image_create(&forgotten, device, 8, 8, VXR_U8, NULL));
    assert_fails(vxr_device_destroy(&device), VXR_ERROR_LEAK, "2 objects",
                 "image \"forgotten\" (" MADE_HERE, "stream (" MADE_HERE);
    assert_ok(vxr_image_fill(stream, forgotten, 0));
    assert_ok(vxr_image_release(&forgotten));
    vxr_stream_destroy(&stream);
    assert_ok(vxr_device_destroy(&device));
}

static void use_after_fork(void **unused)
{
    (void)unused;
    vxr_image depth = make_frame("depth", 0), fresh = {0};
    const pid_t child = fork();
    if (child == 0) {
        vxr_device *own = NULL;
        const bool named =
            vxr_image_fill(test_stream(), depth, 0) == VXR_ERROR_FORKED &&
            strstr(vxr_message(), "fork()") && vxr_image_release(&depth) == VXR_ERROR_FORKED &&
            vxr_image_create(&fresh, test_device(), 1, 1, VXR_U8, NULL) == VXR_ERROR_FORKED;
        _exit(named && !vxr_device_create(&own, "cpu", NULL) &&
                      !vxr_image_create(&fresh, own, 1, 1, VXR_U8, NULL)
                  ? EXIT_SUCCESS
                  : EXIT_FAILURE);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(vxr_image_fill(test_stream(), depth, 0));
    assert_ok(vxr_image_release(&depth));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_a_filtering_what_another_camera_released),
        cmocka_unit_test(case_a_a_region_outside_its_image),
        cmocka_unit_test(case_b_an_array_of_released_images),
        cmocka_unit_test(case_b_host_memory_for_a_kernel),
        cmocka_unit_test(case_b_releasing_an_arrays_member),
        cmocka_unit_test(case_c_a_second_init),
        cmocka_unit_test(case_c_a_larger_frame),
        cmocka_unit_test(case_d_a_result_that_never_reaches_the_caller),
        cmocka_unit_test(case_e_the_wrong_sizeof),
        cmocka_unit_test(case_e_state_that_was_never_initialised),
        cmocka_unit_test(case_e_a_dropped_remainder),
        cmocka_unit_test(a_double_release),
        cmocka_unit_test(a_handle_stays_stale_when_its_slot_is_reused),
        cmocka_unit_test(a_destroyed_stream),
        cmocka_unit_test(the_wrong_device),
        cmocka_unit_test(a_leak_keeps_the_device_open),
        cmocka_unit_test(use_after_fork),
    };
    return test_main(tests);
}
