/* Mistakes inside a user's kernel: checked accessors, and checked mode. What kills the process or
 * its GPU runs in a child, which is this program with the scenario's name as its argument. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stray.h"
#include "support/late.h"

#define MADE_HERE "made at " __FILE__

static vxr_device *checked_device(vxr_check side)
{
    (void)test_device(); /* keeps a GPU's context from being made anew */
    vxr_device *device = NULL;
    assert_ok(vxr_device_create(&device, test_device_name(),
                                VXR_OPTIONS(vxr_device_options, .check = side)));
    return device;
}

static vxr_status run(vxr_stream *stream, stray write)
{
    stray_launch(stream, write);
    VXR_TRY(vxr_stream_launched(stream, "careless"));
    return vxr_stream_wait(stream);
}

static void accessors_catch_a_bad_index(void **unused)
{
    (void)unused;
    vxr_stream *stream = test_stream();
    vxr_image_array *levels = NULL;
    vxr_buffer counts = {0}, bytes = {0};
    assert_ok(vxr_image_array_stack(&levels, test_device(), 20, 10, VXR_U16, 2, NULL));
    assert_ok(vxr_buffer_create(&counts, test_device(), uint32_t, 7, NULL));
    assert_ok(vxr_buffer_create(&bytes, test_device(), uint8_t, 28, NULL));
    const vxr_image second = vxr_image_array_member(levels, 1);
    assert_ok(vxr_image_fill(stream, second, 0));

    stray write = {STRAY_MEMBER, .y = 10};
    assert_ok(vxr_image_array_use(stream, levels, VXR_WRITE, &write.array));
    assert_fails(run(stream, write), VXR_ERROR_BOUNDS, "\"levels[0]\"", MADE_HERE, "20x10",
                 "(0, 10)", "line ");
    vxr_pixels below = test_download(stream, second);
    assert_int_equal(*(uint16_t *)below.data, 0); /* where that pixel would have been */
    vxr_pixels_destroy(&below);

    write = (stray){STRAY_MEMBER, .member = 2};
    assert_ok(vxr_image_array_use(stream, levels, VXR_WRITE, &write.array));
    assert_fails(run(stream, write), VXR_ERROR_BOUNDS, "\"levels\"", "has 2", "number 2");
    write = (stray){STRAY_PIXEL, .x = -1};
    assert_ok(vxr_image_use(stream, second, VXR_WRITE, &write.image));
    assert_fails(run(stream, write), VXR_ERROR_BOUNDS, "\"levels[1]\"", "(-1, 0)");
    write = (stray){STRAY_ELEMENT, .x = 7};
    assert_ok(vxr_buffer_use(stream, counts, VXR_WRITE, &write.buffer));
    assert_fails(run(stream, write), VXR_ERROR_BOUNDS, "\"counts\"", "number 7");
    write.x = 6;
    assert_ok(vxr_buffer_use(stream, bytes, VXR_WRITE, &write.buffer));
    assert_fails(run(stream, write), VXR_ERROR_BOUNDS, "\"bytes\"", "have 1 bytes", "type has 4");
    assert_ok(vxr_buffer_use(stream, counts, VXR_WRITE, &write.buffer));
    assert_ok(run(stream, write));

    vxr_image_array_destroy(&levels);
    assert_ok(vxr_buffer_release(&counts));
    assert_ok(vxr_buffer_release(&bytes));
}

static void canaries_catch_a_write_beside_the_pixels(void **unused)
{
    (void)unused;
    for (vxr_memory memory = VXR_MEMORY_DEVICE; memory <= VXR_MEMORY_PINNED; memory++) {
        vxr_device *device = checked_device(VXR_CHECK_AFTER);
        vxr_stream *stream = vxr_device_stream(device);
        vxr_image depth = {0};
        vxr_image_view view;
        assert_ok(vxr_image_create(&depth, device, 64, 9, VXR_U16,
                                   VXR_OPTIONS(vxr_memory_options, .memory = memory)));
        assert_ok(vxr_image_use(stream, depth, VXR_WRITE, &view));
        assert_fails(run(stream, (stray){.raw = (char *)view.data + 5 * view.pitch + 128}),
                     VXR_ERROR_BOUNDS, "\"careless\"", "padding after row 5", "\"depth\"",
                     MADE_HERE, "against the width");
        assert_ok(vxr_image_use(stream, depth, VXR_WRITE, &view));
        assert_fails(run(stream, (stray){.raw = (char *)view.data - 1}), VXR_ERROR_BOUNDS,
                     "byte -1", "\"depth\"");

        /* With no word to the library at all, the release still finds it. */
        assert_ok(vxr_image_use(stream, depth, VXR_WRITE, &view));
        stray_launch(stream, (stray){.raw = (char *)view.data + 128});
        assert_fails(vxr_image_release(&depth), VXR_ERROR_BOUNDS, "padding after row 0");
        assert_ok(vxr_device_destroy(&device));
    }
}

static void case_d_scratch_released_before_its_kernel(void **unused)
{
    (void)unused;
    vxr_device *device = checked_device(VXR_CHECK_AFTER);
    vxr_stream *stream = vxr_device_stream(device);
    vxr_buffer scratch = {0}, next = {0};
    stray write = {STRAY_ELEMENT, .x = 3};
    assert_ok(vxr_buffer_create(&scratch, device, uint32_t, 8, NULL));
    assert_ok(vxr_buffer_use(stream, scratch, VXR_WRITE, &write.buffer));
    assert_ok(vxr_buffer_release(&scratch));
    assert_ok(vxr_buffer_create(&next, device, uint32_t, 8, NULL));
    assert_fails(run(stream, write), VXR_ERROR_BOUNDS, "\"careless\"", "byte 12", "\"scratch\"",
                 "released at " __FILE__, "keep the handle");

    uint32_t fresh[8];
    assert_ok(vxr_buffer_download(stream, next, fresh, sizeof fresh));
    for (int i = 0; i < 8; i++)
        assert_int_equal(fresh[i], 0xCDCDCDCD); /* poisoned, and not the same memory */
    assert_ok(vxr_buffer_release(&next));

    void *stale;
    assert_ok(vxr_buffer_create(&next, device, char, 8,
                                VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_HOST)));
    assert_ok(vxr_buffer_host(next, VXR_WRITE, &stale));
    assert_ok(vxr_buffer_release(&next));
    assert_int_equal(*(uint8_t *)stale, 0xDD);
    *(uint8_t *)stale = 0;
    assert_fails(vxr_device_destroy(&device), VXR_ERROR_BOUNDS, "\"next\"", "after its release");
    assert_ok(vxr_device_destroy(&device));
}

static void *fail_elsewhere(void *device)
{
    vxr_buffer buffer = {0};
    const bool failed = vxr_buffer_create(&buffer, device, char, 1, NULL) == VXR_ERROR_FAULT;
    return failed ? strdup(vxr_message()) : NULL;
}

/* What another thread, which has done nothing wrong, is told. */
static const char *bystanders_message(vxr_device *device)
{
    pthread_t thread;
    void *message = NULL;
    if (pthread_create(&thread, NULL, fail_elsewhere, device) == 0)
        pthread_join(thread, &message);
    const char *kept = test_format("%s", message ? (char *)message : "nothing");
    free(message);
    return kept;
}

static void after_a_fault_every_thread_hears_the_first_failure(void **unused)
{
    (void)unused;
    for (vxr_check check = VXR_CHECK_OFF; check <= VXR_CHECK_AFTER; check++) {
        vxr_device *device = late_device(0, check);
        vxr_stream *stream = vxr_device_stream(device);
        vxr_image depth = {0};
        assert_ok(vxr_image_create(&depth, device, 8, 8, VXR_U8, NULL));
        late_set_faulty(true);
        const vxr_status status = vxr_image_fill(stream, depth, 0);
        assert_int_equal(status ? status : vxr_stream_wait(stream), VXR_ERROR_FAULT);
        late_set_faulty(false);
        const char *message = bystanders_message(device);
        assert_contains(message, "first failing operation is");
        assert_contains(message, "vxr_image_fill");
        assert_contains(message, "must restart");
        assert_int_equal(strstr(message, "VOXRIG_CHECK=1") != NULL, check == VXR_CHECK_OFF);
        assert_ok(vxr_image_release(&depth));
        assert_ok(vxr_device_destroy(&device));
    }
}

static int child(const char *scenario)
{
    static vxr_image depth;
    vxr_image_view view;
    assert_ok(vxr_image_create(&depth, test_device(), 64, 9, VXR_U16, NULL));
    assert_ok(vxr_image_fill(test_stream(), depth, 0));
    if (strcmp(scenario, "leak") == 0)
        return EXIT_SUCCESS;
    assert_ok(vxr_image_use(test_stream(), depth, VXR_WRITE, &view));
    const ptrdiff_t row = strcmp(scenario, "above") == 0 ? -1 : view.height;
    run(test_stream(), (stray){.raw = (char *)view.data + row * (ptrdiff_t)view.pitch});
    fprintf(stderr, "%s\n", bystanders_message(test_device()));
    return EXIT_FAILURE;
}

static test_outcome run_child(const char *check, const char *scenario)
{
    char *self = realpath("/proc/self/exe", NULL);
    /* Sanitizers would add their own report of the crash. */
    const test_outcome outcome =
        test_shell("ulimit -c 0; ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0 "
                   "VOXRIG_CHECK=%s $VOXRIG_TEST_EMULATOR '%s' %s",
                   check, self, scenario);
    free(self);
    return outcome;
}

static void case_a_guard_pages_catch_a_row_outside(void **unused)
{
    (void)unused;
    for (int above = 0; above < 2; above++) {
        const test_outcome outcome = run_child(above ? "before" : "1", above ? "above" : "below");
        assert_int_not_equal(outcome.status, 0);
        assert_contains(outcome.err, "image \"depth\" (" MADE_HERE);
        assert_contains(outcome.err,
                        test_on_gpu() ? "first failing operation is \"careless\"" : "guard page");
        assert_contains(outcome.err, test_on_gpu() ? "must restart"
                                     : above       ? "byte -160"
                                                   : "byte 1440");
    }
}

static void leaks_are_listed_at_a_clean_exit(void **unused)
{
    (void)unused;
    test_outcome outcome = run_child("1", "leak");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "never released");
    assert_contains(outcome.err, "image \"depth\" (" MADE_HERE);
    outcome = run_child("0", "leak");
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.err, "");
    assert_contains(test_shell("VOXRIG_CHECK=yes voxrig devices").err, "VOXRIG_CHECK is \"yes\"");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accessors_catch_a_bad_index),
        cmocka_unit_test(canaries_catch_a_write_beside_the_pixels),
        cmocka_unit_test(case_d_scratch_released_before_its_kernel),
        cmocka_unit_test(after_a_fault_every_thread_hears_the_first_failure),
        cmocka_unit_test(case_a_guard_pages_catch_a_row_outside),
        cmocka_unit_test(leaks_are_listed_at_a_clean_exit),
    };
    return argc > 1 ? child(argv[1]) : test_main(tests);
}
