/* The late device that has kernels, on which other tests rely: it is late, and gets there. */
#include <voxrig/rig.h>

#include "core/job.h"
#include "support/late.h"

static void a_fence_is_reached_late_by_polling(void **unused)
{
    (void)unused;
    vxr_device *device = late_kernel_device(NULL);
    vxr_stream *stream = vxr_device_stream(device);
    assert_true(vxr_device_queues_work(device));
    uint64_t progress = 0;
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    vxr_job_report(&job, &progress, 7);
    assert_non_null(vxr_job_scratch(&job, 1, 1)); /* a later kernel does not hurry the report */
    assert_ok(vxr_job_end(&job, VXR_OK));
    vxr_fence fence;
    assert_ok(vxr_stream_fence(stream, &fence));

    late_set_stalled(true);
    for (int i = 0; i < 2 * LATE_POLLS; i++)
        assert_false(vxr_fence_reached(fence));
    late_set_stalled(false);
    for (int i = 1; i < LATE_POLLS; i++)
        assert_false(vxr_fence_reached(fence));
    assert_int_equal(progress, 0);
    assert_true(vxr_fence_reached(fence));
    assert_int_equal(progress, 7);
    assert_int_equal(late_count().pending, 0);
    assert_ok(vxr_device_destroy(&device));
}

static vxr_snapshot *map_through_a_rig(vxr_device *device)
{
    const vxr_intrinsics lens = {32, 24, 30, 30, 15.5, 11.5};
    vxr_map *map = NULL;
    vxr_rig *rig = NULL;
    vxr_rig_camera *camera = NULL;
    assert_ok(vxr_map_create(&map, device, NULL));
    assert_ok(vxr_rig_create(&rig, device, map, VXR_OPTIONS(vxr_rig_options, .replay = true)));
    assert_ok(vxr_rig_join(&camera, rig, VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &lens)));
    uint64_t state = 1;
    uint16_t depth[24][32];
    const vxr_pixels pixels = {depth, sizeof *depth, 32, 24, VXR_U16};
    for (int frame = 0; frame < 12; frame++) {
        for (int i = 0; i < 24 * 32; i++)
            depth[i / 32][i % 32] = (uint16_t)test_random_between(&state, 500, 2000);
        const vxr_pose pose = {{{1, 0, 0, 0.1 * frame}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
        assert_ok(vxr_rig_push(camera, &pixels, frame, &pose));
    }
    assert_ok(vxr_rig_flush(rig));
    vxr_rig_destroy(&rig);
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_map_snapshot(vxr_device_stream(device), map, &snapshot));
    vxr_map_destroy(&map);
    return snapshot;
}

static void a_rig_makes_the_same_map_there(void **unused)
{
    (void)unused;
    vxr_device *device = late_kernel_device(NULL);
    const long vain_polls = late_count().vain_polls;
    vxr_snapshot *late = map_through_a_rig(device), *prompt = map_through_a_rig(test_device());
    assert_true(late_count().vain_polls > vain_polls);
    assert_true(late->count > 0);
    assert_int_equal(late->count, prompt->count);
    assert_memory_equal(late->blocks, prompt->blocks, late->count * sizeof *late->blocks);
    vxr_snapshot_destroy(&late);
    vxr_snapshot_destroy(&prompt);
    assert_ok(vxr_device_destroy(&device));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fence_is_reached_late_by_polling),
        cmocka_unit_test(a_rig_makes_the_same_map_there),
    };
    return test_main(tests);
}
