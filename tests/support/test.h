/* What every test program shares. The same programs run on each back end: VOXRIG_TEST_DEVICE names
 * the device under test, "cpu" by default. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <voxrig/kernel.h>

VXR_BEGIN_C

#include <cmocka.h>

/* The exit status that CTest shows as skipped. */
#define TEST_SKIPPED 77

/* Runs an array of cmocka_unit_test; TEST_FILTER in the environment picks tests by pattern. Fails
 * if the shared devices end with live objects. */
#define test_main(tests) test_run(__FILE__, tests, sizeof(tests) / sizeof *(tests))
int test_run(const char *name, const struct CMUnitTest *tests, size_t count);

#define assert_ok(call) test_assert_ok(call, #call, __FILE__, __LINE__)
void test_assert_ok(vxr_status status, const char *call, const char *file, int line);

/* The call gives this status, and its message holds each of the words. */
#define assert_fails(call, expected, ...)                                                          \
    test_assert_fails(call, expected, #call, __FILE__, __LINE__, __VA_ARGS__, (const char *)NULL)
void test_assert_fails(vxr_status status, vxr_status expected, const char *call, const char *file,
                       int line, ...);

#define assert_contains(text, word) test_assert_contains(text, word, __FILE__, __LINE__)
void test_assert_contains(const char *text, const char *word, const char *file, int line);

/* The same size, format and bits; a failure names the first pixel that differs. */
#define assert_pixels_equal(actual, expected)                                                      \
    test_assert_pixels_equal(actual, expected, __FILE__, __LINE__)
void test_assert_pixels_equal(const vxr_pixels *actual, const vxr_pixels *expected,
                              const char *file, int line);

/* Devices, shared by a program's tests */

const char *test_device_name(void);
bool test_on_gpu(void);
vxr_device *test_device(void);
vxr_stream *test_stream(void);

/* Everything that must give the same bits: the GPU under test, or else the CPU with each
 * instruction set that it has, on one thread and on three. Ends with NULL. */
vxr_device *const *test_variants(void);

/* Seeded random numbers */

uint64_t test_random(uint64_t *state);
int test_random_between(uint64_t *state, int low, int high); /* both included */
double test_random_unit(uint64_t *state);                    /* from 0 to below 1 */
void test_random_bytes(uint64_t *state, void *data, size_t bytes);

/* Images */

/* Random bits; for f32, finite values. Free with vxr_pixels_destroy. */
vxr_pixels test_random_pixels(uint64_t *state, int width, int height, vxr_format format);
vxr_image test_upload(vxr_stream *stream, const vxr_pixels *pixels);
vxr_pixels test_download(vxr_stream *stream, vxr_image image);

/* An image at a random offset inside a larger one full of noise, so with an odd pitch and address.
 * Releasing it asserts that the surroundings are untouched. */
typedef struct test_guarded {
    vxr_image image, outer;
    vxr_rect place;
    vxr_pixels noise;
    vxr_stream *stream;
} test_guarded;

test_guarded test_guarded_create(uint64_t *state, vxr_stream *stream, int width, int height,
                                 vxr_format format);
void test_guarded_release(test_guarded *guarded);

/* Runs `scenario` on a fresh device with its first allocation failing, then its second, until none
 * fails. Each run must give VXR_ERROR_MEMORY and leak nothing. */
typedef vxr_status test_scenario(vxr_device *device, void *data);
void test_each_allocation_failing(test_scenario *scenario, void *data);

/* For such a scenario: a call that meets the failure notes it in `met`, and must work when it is
 * made again. */
#define TEST_SURVIVE(met, call)                                                                    \
    do {                                                                                           \
        const vxr_status first_try = (call);                                                       \
        if (first_try) {                                                                           \
            (met) = first_try;                                                                     \
            assert_ok(call);                                                                       \
        }                                                                                          \
    } while (0)

/* Files and the command (files.c). Returned text lasts until the program ends. */

/* Whether VOXRIG_DATA exists. A program that needs it returns TEST_SKIPPED without. */
bool test_has_data(void);
const char *test_data_path(const char *relative);

/* A path in a scratch folder that is removed at the end; missing parent folders are made. */
const char *test_path(const char *format, ...) VXR_PRINTF(1);
const char *test_format(const char *format, ...) VXR_PRINTF(1);

void test_write_file(const char *path, const void *data, size_t bytes);
void test_write_text(const char *path, const char *text);
const char *test_read_file(const char *path,
                           size_t *bytes); /* ends with a NUL; bytes may be NULL */
bool test_file_exists(const char *path);
bool test_files_equal(const char *path, const char *other);

typedef struct test_outcome {
    int status; /* the exit status, or 128 plus the signal */
    const char *out, *err;
    size_t out_bytes;
} test_outcome;

/* Runs a line of sh in the scratch folder, where `voxrig` is the built command, the device under
 * test is its default, and $DATA is VOXRIG_DATA. */
test_outcome test_shell(const char *format, ...) VXR_PRINTF(1);

/* The number after "key": in a JSON text. */
double test_json_number(const char *json, const char *key);

VXR_END_C

#endif
