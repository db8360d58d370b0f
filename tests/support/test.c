/* Running tests, their devices, and seeded numbers. */
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/processor.h"

static vxr_device *shared_device, *variants[8];

const char *test_device_name(void)
{
    const char *name = getenv("VOXRIG_TEST_DEVICE");
    return name && *name ? name : "cpu";
}

bool test_on_gpu(void)
{
    return strcmp(test_device_name(), "cpu") != 0;
}

vxr_device *test_device(void)
{
    if (!shared_device)
        assert_ok(vxr_device_create(&shared_device, test_device_name(), NULL));
    return shared_device;
}

vxr_stream *test_stream(void)
{
    return vxr_device_stream(test_device());
}

vxr_device *const *test_variants(void)
{
    if (variants[0])
        return variants;
    if (test_on_gpu()) {
        variants[0] = test_device();
        return variants;
    }
    vxr_device **next = variants;
    for (vxr_isa isa = VXR_ISA_BASELINE; isa <= vxr_processor_isa(); isa++)
        for (int threads = 1; threads <= 3; threads += 2)
            assert_ok(vxr_device_create(
                next++, "cpu", VXR_OPTIONS(vxr_device_options, .threads = threads, .isa = isa)));
    return variants;
}

static bool close_device(vxr_device **device)
{
    if (vxr_device_destroy(device) == VXR_OK)
        return true;
    fprintf(stderr, "%s\n", vxr_message());
    return false;
}

int test_run(const char *name, const struct CMUnitTest *tests, size_t count)
{
    const char *filter = getenv("TEST_FILTER");
    if (filter)
        cmocka_set_test_filter(filter);
    bool passed = _cmocka_run_group_tests(name, tests, count, NULL, NULL) == 0;
    for (vxr_device **variant = variants; passed && *variant && *variant != shared_device;
         variant++)
        passed = close_device(variant);
    return passed && close_device(&shared_device) ? EXIT_SUCCESS : EXIT_FAILURE;
}

void test_assert_ok(vxr_status status, const char *call, const char *file, int line)
{
    if (status == VXR_OK)
        return;
    print_error("%s gave %s: %s\n", call, vxr_status_name(status), vxr_message());
    _fail(file, line);
}

void test_assert_contains(const char *text, const char *word, const char *file, int line)
{
    if (text && strstr(text, word))
        return;
    print_error("\"%s\" is not in: %s\n", word, text ? text : "NULL");
    _fail(file, line);
}

void test_assert_fails(vxr_status status, vxr_status expected, const char *call, const char *file,
                       int line, ...)
{
    if (status != expected) {
        print_error("%s gave %s instead of %s: %s\n", call, vxr_status_name(status),
                    vxr_status_name(expected), status ? vxr_message() : "");
        _fail(file, line);
    }
    va_list words;
    va_start(words, line);
    for (const char *word; (word = va_arg(words, const char *));)
        test_assert_contains(vxr_message(), word, file, line);
    va_end(words);
}

/* SplitMix64 */
uint64_t test_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

int test_random_between(uint64_t *state, int low, int high)
{
    return (int)(low + (int64_t)(test_random(state) % (uint64_t)((int64_t)high - low + 1)));
}

double test_random_unit(uint64_t *state)
{
    return (double)(test_random(state) >> 11) * 0x1p-53;
}

void test_random_bytes(uint64_t *state, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        const uint64_t bits = test_random(state);
        memcpy((char *)data + done, &bits, VXR_MIN(sizeof bits, bytes - done));
    }
}

void test_each_allocation_failing(test_scenario *scenario, void *data)
{
    (void)test_device(); /* keeps a GPU's context from being made anew each time */
    for (long successes = 0;; successes++) {
        const long allocations = vxr_live_host_allocations();
        vxr_device *device = NULL;
        assert_ok(vxr_device_create(&device, test_device_name(), NULL));
        vxr_allocation_fail_after(successes);
        const vxr_status status = scenario(device, data);
        const bool failed_one = !vxr_allocation_failure_pending();
        vxr_allocation_fail_after(-1);
        if (status != (failed_one ? VXR_ERROR_MEMORY : VXR_OK))
            fail_msg("with allocation %ld failing, the result is %s: %s", successes,
                     vxr_status_name(status), status ? vxr_message() : "");
        assert_ok(vxr_device_destroy(&device));
        if (vxr_live_host_allocations() != allocations)
            fail_msg("with allocation %ld failing, %ld allocations leak", successes,
                     vxr_live_host_allocations() - allocations);
        if (!failed_one) {
            assert_true(successes > 0);
            return;
        }
    }
}
