/* Which device "auto" and "cuda" take, among pretended GPUs of which some do not work. */
#include "core/device.h"
#include "support/test.h"

static int gpu_count, first_that_works;
static vxr_status count_status;

static vxr_status pretend_count(int *count)
{
    *count = gpu_count;
    return count_status ? vxr_fail(count_status, "the driver has a complaint") : VXR_OK;
}

static vxr_status pretend_open(vxr_device *device)
{
    if (device->info.index < first_that_works)
        return vxr_fail(VXR_ERROR_NO_DEVICE, "no code for %s", device->info.id);
    return vxr_backend_cpu.open(device);
}

static vxr_device_info chosen;

static vxr_status choose(const char *which, vxr_status counting, int count, int first)
{
    count_status = counting, gpu_count = count, first_that_works = first;
    vxr_backend gpus = vxr_backend_cpu;
    gpus.count = pretend_count;
    gpus.open = pretend_open;
    vxr_device *device = NULL;
    VXR_TRY(vxr_device_choose(&device, which, NULL, &gpus));
    chosen = *vxr_device_describe(device);
    return vxr_device_destroy(&device);
}

static void auto_passes_over_what_cannot_run_and_says_why(void **unused)
{
    (void)unused;
    assert_ok(choose("auto", VXR_OK, 2, 0));
    assert_string_equal(chosen.id, "cuda:0");
    assert_string_equal(chosen.passed_over, "");

    assert_ok(choose("auto", VXR_OK, 2, 1));
    assert_string_equal(chosen.id, "cuda:1");
    assert_contains(chosen.passed_over, "no code for cuda:0");

    assert_ok(choose(NULL, VXR_OK, 2, 2));
    assert_string_equal(chosen.id, "cpu");
    assert_contains(chosen.passed_over, "no code for cuda:0");
    assert_contains(chosen.passed_over, "no code for cuda:1");

    assert_ok(choose("auto", VXR_ERROR_DRIVER, 0, 0));
    assert_contains(chosen.passed_over, "complaint");
}

static void a_machine_without_a_gpu_needs_no_excuse(void **unused)
{
    (void)unused;
    assert_ok(choose("auto", VXR_ERROR_NO_DEVICE, 0, 0));
    assert_string_equal(chosen.id, "cpu");
    assert_string_equal(chosen.passed_over, "");
}

static void a_gpu_that_is_asked_for_has_no_stand_in(void **unused)
{
    (void)unused;
    assert_fails(choose("cuda", VXR_OK, 2, 2), VXR_ERROR_NO_DEVICE, "no code");
    assert_fails(choose("cuda:0", VXR_OK, 2, 1), VXR_ERROR_NO_DEVICE, "no code for cuda:0");
    assert_fails(choose("cuda", VXR_ERROR_DRIVER, 0, 0), VXR_ERROR_NO_DEVICE, "complaint");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_passes_over_what_cannot_run_and_says_why),
        cmocka_unit_test(a_machine_without_a_gpu_needs_no_excuse),
        cmocka_unit_test(a_gpu_that_is_asked_for_has_no_stand_in),
    };
    return test_main(tests);
}
