/* The pool: reuse, fragmentation, the cap, trimming, and threads. */
#include <pthread.h>
#include <stdatomic.h>

#include "support/late.h"

static vxr_device *plain_device(size_t max_memory)
{
    (void)test_device(); /* keeps a GPU's context from being made anew */
    vxr_device *device = NULL;
    assert_ok(vxr_device_create(
        &device, test_device_name(),
        VXR_OPTIONS(vxr_device_options, .max_memory = max_memory, .check = VXR_CHECK_OFF)));
    return device;
}

static vxr_pool_stats stats_of(vxr_device *device)
{
    vxr_pool_stats stats = VXR_SIZED(vxr_pool_stats);
    assert_ok(vxr_pool_measure(device, VXR_MEMORY_DEVICE, &stats));
    return stats;
}

static void statistics_follow_and_trimming_frees(void **unused)
{
    (void)unused;
    vxr_device *device = plain_device(0);
    vxr_buffer small = {0}, large = {0};
    for (int frame = 0; frame < 50; frame++) {
        assert_ok(vxr_buffer_release(&small));
        assert_ok(vxr_buffer_release(&large));
        assert_ok(vxr_buffer_create(&small, device, char, 1000, NULL));
        assert_ok(vxr_buffer_create(&large, device, char, 6 << 20, NULL));
        assert_ok(vxr_buffer_fill(vxr_device_stream(device), large, 1));
    }
    vxr_pool_stats stats = stats_of(device);
    assert_int_equal(stats.live, 1024 + (6 << 20));
    assert_int_equal(stats.reserved, 8 << 20);
    assert_int_equal(stats.allocations, 100);
    assert_int_equal(stats.driver_allocations, 2);

    assert_ok(vxr_buffer_release(&large));
    assert_ok(vxr_pool_trim(device));
    stats = stats_of(device);
    assert_int_equal(stats.reserved, 2 << 20);
    assert_int_equal(stats.peak_reserved, 8 << 20);
    assert_ok(vxr_buffer_release(&small));
    assert_ok(vxr_device_destroy(&device));
}

static void churn(vxr_device *device, int steps, size_t (*size_of)(uint64_t *state))
{
    enum {
        LIVE = 48
    };
    uint64_t state = 11;
    vxr_buffer buffers[LIVE] = {{0}};
    size_t sizes[LIVE] = {0}, live = 0, peak = 0;
    uint64_t at_half = 0;
    for (int step = 0; step < steps; step++) {
        const int i = test_random_between(&state, 0, LIVE - 1);
        assert_ok(vxr_buffer_release(&buffers[i]));
        live -= sizes[i];
        live += sizes[i] = size_of(&state);
        peak = live > peak ? live : peak;
        assert_ok(vxr_buffer_create(&buffers[i], device, char, sizes[i], NULL));
        if (step == steps / 2)
            at_half = stats_of(device).driver_allocations;
    }
    const vxr_pool_stats stats = stats_of(device);
    print_message("reserved at most %.2f times the peak; driver allocations %d, then %d more\n",
                  (double)stats.peak_reserved / (double)peak, (int)at_half,
                  (int)(stats.driver_allocations - at_half));
    assert_true(stats.peak_reserved <= 2 * peak);
    assert_true(stats.driver_allocations - at_half <= at_half / 4);
    for (int i = 0; i < LIVE; i++)
        assert_ok(vxr_buffer_release(&buffers[i]));
    assert_ok(vxr_device_destroy(&device));
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum {
    CHURN_STEPS = 30000
};
#else
enum {
    CHURN_STEPS = 1000000
};
#endif

static size_t even_size(uint64_t *state)
{
    return (size_t)test_random_between(state, 1, 4 << 20);
}

static size_t any_magnitude(uint64_t *state)
{
    return (size_t)test_random_between(state, 1, 1 << test_random_between(state, 4, 24));
}

static void reserved_memory_levels_off(void **unused)
{
    (void)unused;
    churn(plain_device(0), CHURN_STEPS, even_size);
    churn(plain_device(0), CHURN_STEPS, any_magnitude);
}

static void the_cap_holds_and_busy_memory_counts_as_coming_back(void **unused)
{
    (void)unused;
    vxr_device *devices[] = {plain_device(5 << 20), late_device(5 << 20, VXR_CHECK_OFF),
                             late_device(5 << 20, VXR_CHECK_AFTER)};
    for (int i = 0; i < 3; i++) {
        vxr_buffer first = {0}, second = {0};
        assert_ok(vxr_buffer_create(&first, devices[i], char, 3 << 20, NULL));
        assert_fails(vxr_buffer_create(&second, devices[i], char, 3 << 20, NULL), VXR_ERROR_LIMIT,
                     "\"second\"", "3.0 MiB", "5.0 MiB", "max_memory");
        assert_ok(vxr_buffer_fill(vxr_device_stream(devices[i]), first, 1));
        assert_ok(vxr_buffer_release(&first));
        assert_ok(vxr_buffer_create(&second, devices[i], char, 5 << 20, NULL));
        assert_int_equal(late_count().pending, 0);
        assert_int_equal(stats_of(devices[i]).peak_reserved, 5 << 20);
        assert_ok(vxr_buffer_release(&second));
        assert_ok(vxr_device_destroy(&devices[i]));
    }
}

static void more_than_there_is_gives_an_error(void **unused)
{
    (void)unused;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* the sanitizers abort on such a request */
#endif
    vxr_buffer huge = {0};
    assert_fails(vxr_buffer_create(&huge, test_device(), char, (size_t)1 << 50, NULL),
                 VXR_ERROR_MEMORY, "\"huge\"", "1.0 PiB");
    assert_ok(vxr_buffer_create(&huge, test_device(), char, 1, NULL));
    assert_ok(vxr_buffer_fill(test_stream(), huge, 0));
    assert_ok(vxr_buffer_release(&huge));
}

enum {
    THREADS = 8,
    KEPT = 6,
    LARGEST = 3 * 2048
};

typedef struct painter {
    vxr_device *device;
    uint8_t pattern;
    vxr_status status;
    long wrong_bytes;
} painter;

/* Buffers pass between threads through here, so some are released far from where they were made. */
static _Atomic uint64_t mailbox;

static vxr_status paint_and_check(painter *self, vxr_stream *stream, vxr_buffer *buffers)
{
    uint64_t state = self->pattern;
    size_t sizes[KEPT] = {0};
    for (int step = 0; step < 1500; step++) {
        const int i = test_random_between(&state, 0, KEPT - 1);
        uint8_t bytes[LARGEST];
        if (buffers[i].id && step % 2) {
            VXR_TRY(vxr_buffer_download(stream, buffers[i], bytes, sizes[i]));
            for (size_t at = 0; at < sizes[i]; at++)
                self->wrong_bytes += bytes[at] != self->pattern;
        }
        if (step % 3 == 0)
            buffers[i].id = atomic_exchange(&mailbox, buffers[i].id);
        VXR_TRY(vxr_buffer_release(&buffers[i]));
        sizes[i] = (size_t)(step % 5 ? 2048 * test_random_between(&state, 1, 3)
                                     : test_random_between(&state, 1, LARGEST));
        VXR_TRY(vxr_buffer_create(&buffers[i], self->device, char, sizes[i], NULL));
        VXR_TRY(vxr_buffer_fill(stream, buffers[i], self->pattern));
        if (step % 500 == 499)
            VXR_TRY(vxr_pool_trim(self->device));
    }
    return VXR_OK;
}

static void *paint(void *data)
{
    painter *self = data;
    vxr_stream *stream = NULL;
    vxr_buffer buffers[KEPT] = {{0}};
    self->status = vxr_stream_create(&stream, self->device);
    if (!self->status)
        self->status = paint_and_check(self, stream, buffers);
    for (int i = 0; i < KEPT; i++)
        vxr_buffer_release(&buffers[i]);
    vxr_stream_destroy(&stream);
    return NULL;
}

static void no_thread_sees_anothers_pattern(void **unused)
{
    (void)unused;
    vxr_device *devices[] = {plain_device(0), late_device(0, VXR_CHECK_OFF)};
    for (int which = 0; which < 2; which++) {
        painter painters[THREADS];
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++) {
            painters[i] = (painter){devices[which], (uint8_t)(i + 1)};
            assert_int_equal(pthread_create(&threads[i], NULL, paint, &painters[i]), 0);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        for (int i = 0; i < THREADS; i++) {
            assert_int_equal(painters[i].status, VXR_OK);
            assert_int_equal(painters[i].wrong_bytes, 0);
        }
        assert_ok(vxr_buffer_release(&(vxr_buffer){atomic_exchange(&mailbox, 0)}));
        assert_int_equal(stats_of(devices[which]).live, 0);
        assert_ok(vxr_device_destroy(&devices[which]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_follow_and_trimming_frees),
        cmocka_unit_test(reserved_memory_levels_off),
        cmocka_unit_test(the_cap_holds_and_busy_memory_counts_as_coming_back),
        cmocka_unit_test(more_than_there_is_gives_an_error),
        cmocka_unit_test(no_thread_sees_anothers_pattern),
    };
    return test_main(tests);
}
