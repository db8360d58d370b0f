/* Eight cameras start and stop at random, each freeing its memory with work still queued, while the
 * others' medians stay exact. VOXRIG_TEST_RESTARTS shortens the run, for compute-sanitizer. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/median.h>

#include "support/test.h"

enum {
    CAMERAS = 8,
    HEIGHT = 8,
    MAX_WIDTH = 24
};

static atomic_int restarts_left, frames_checked, failures;

static bool is_median(const uint16_t *frame, int width, int x, int y, uint16_t claimed)
{
    int below = 0, equal = 0;
    for (int i = 0; i < 9; i++) {
        const int u = x + i % 3 - 1, v = y + i / 3 - 1;
        const uint16_t sample = frame[(v < 0        ? 0
                                       : v < HEIGHT ? v
                                                    : HEIGHT - 1) *
                                          width +
                                      (u < 0       ? 0
                                       : u < width ? u
                                                   : width - 1)];
        below += sample < claimed;
        equal += sample == claimed;
    }
    return below <= 4 && below + equal > 4;
}

static vxr_status film(uint64_t *state, vxr_stream *stream, vxr_image *raw, vxr_image *filtered)
{
    const int width = 8 * test_random_between(state, 1, MAX_WIDTH / 8);
    VXR_TRY(vxr_image_create(raw, test_device(), width, HEIGHT, VXR_U16, NULL));
    VXR_TRY(vxr_image_create(filtered, test_device(), width, HEIGHT, VXR_U16, NULL));
    for (int frames = test_random_between(state, 1, 3); frames--;) {
        uint16_t frame[HEIGHT * MAX_WIDTH], result[HEIGHT * MAX_WIDTH];
        test_random_bytes(state, frame, sizeof frame);
        VXR_TRY(vxr_image_upload(stream, &(vxr_pixels){frame, 0, width, HEIGHT, VXR_U16}, *raw));
        VXR_TRY(vxr_median(stream, *raw, *filtered, NULL));
        if (!frames)
            break; /* the last one is abandoned in flight */
        VXR_TRY(vxr_image_download(stream, *filtered,
                                   &(vxr_pixels){result, 0, width, HEIGHT, VXR_U16}));
        for (int i = 0; i < width * HEIGHT; i++)
            if (!is_median(frame, width, i % width, i / width, result[i]))
                return vxr_fail(VXR_ERROR_BOUNDS, "pixel %d is wrong", i);
        frames_checked++;
    }
    return VXR_OK;
}

static void *camera(void *seed)
{
    vxr_stream *stream = NULL;
    vxr_image raw = {0}, filtered = {0};
    if (vxr_stream_create(&stream, test_device()) || film(seed, stream, &raw, &filtered) ||
        vxr_image_release(&raw) || vxr_image_release(&filtered)) {
        print_error("%s\n", vxr_message());
        failures++;
    }
    vxr_stream_destroy(&stream);
    return NULL;
}

static void *keep_restarting(void *seed)
{
    while (restarts_left-- > 0 && !failures) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, camera, seed))
            failures++;
        else
            pthread_join(thread, NULL);
    }
    return NULL;
}

static void cameras_come_and_go(void **unused)
{
    (void)unused;
    const char *asked = getenv("VOXRIG_TEST_RESTARTS");
    const int restarts = asked ? (int)strtol(asked, NULL, 10) : 10000;
    restarts_left = restarts;
    (void)test_device();
    pthread_t slots[CAMERAS];
    uint64_t seeds[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        seeds[i] = (uint64_t)i;
        assert_int_equal(pthread_create(&slots[i], NULL, keep_restarting, &seeds[i]), 0);
    }
    for (int i = 0; i < CAMERAS; i++)
        pthread_join(slots[i], NULL);
    assert_int_equal(failures, 0);
    assert_true(frames_checked > restarts / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cameras_come_and_go)};
    return test_main(tests);
}
