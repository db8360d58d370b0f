/* Several frames in one call, against the same frames one by one on a CPU thread. Each test runs
 * on the device under test, and on a late one, where frames queue up as on a GPU. */
#include <math.h>

#include <voxrig/map_edit.h>

#include "scenes.h"
#include "support/late.h"

enum {
    CAMERAS = 3,
    MOST_FRAMES = 21
};

typedef struct shoot {
    vxr_device *device;
    vxr_stream *stream;
    vxr_map *map;
    vxr_camera *cameras[CAMERAS];
    vxr_posed_depth frames[MOST_FRAMES];
    vxr_ray_options options[MOST_FRAMES];
} shoot;

/* Cameras of several sizes and ranges, whose views overlap if `spread` is small. */
static void set_up(shoot *self, vxr_device *device, uint64_t state, double spread,
                   size_t max_memory)
{
    const vxr_intrinsics lenses[CAMERAS] = {scene_lens(70, 40), scene_lens(9, 7),
                                            scene_lens(33, 66)};
    *self = (shoot){device, vxr_device_stream(device), scene_map(device, 0.05, max_memory)};
    for (int i = 0; i < CAMERAS; i++)
        assert_ok(vxr_camera_create(&self->cameras[i], device, &lenses[i], NULL));
    for (int i = 0; i < MOST_FRAMES; i++) {
        vxr_pixels depth =
            scene_rough(&state, &lenses[i % CAMERAS], 0.4 + test_random_unit(&state));
        self->options[i] = *VXR_OPTIONS(vxr_ray_options, .max_range = 0.8 + 0.3 * (i % 4));
        self->frames[i] = (vxr_posed_depth){self->cameras[i % CAMERAS],
                                            test_upload(vxr_device_stream(device), &depth),
                                            scene_random_pose(&state, spread), &self->options[i]};
        vxr_pixels_destroy(&depth);
    }
}

static void tear_down(shoot *self)
{
    vxr_map_destroy(&self->map);
    for (int i = 0; i < MOST_FRAMES; i++)
        assert_ok(vxr_image_release(&self->frames[i].depth));
    for (int i = 0; i < CAMERAS; i++)
        vxr_camera_destroy(&self->cameras[i]);
}

static vxr_device *plain_cpu, *late;

static vxr_device *device_of(void **state)
{
    return *state ? late : test_device();
}

/* Returns how many the map took. */
static size_t add_one_by_one(const shoot *self, size_t count)
{
    size_t i = 0;
    for (const vxr_posed_depth *frame = self->frames; i < count; i++, frame++)
        if (vxr_map_add_depth(self->stream, self->map, frame->camera, frame->depth, &frame->pose,
                              frame->options))
            break;
    return i;
}

/* The voxels, and which frame changed each block last. */
static void assert_same_history(const shoot *actual, const shoot *expected)
{
    vxr_snapshot *snapshot = scene_snapshot(expected->stream, expected->map);
    assert_true(snapshot->count > 0);
    scene_assert_same(actual->stream, actual->map, snapshot);
    for (uint64_t moment = 1; moment < snapshot->frames; moment += 3) {
        vxr_map_changes *ours = NULL, *theirs = NULL;
        assert_ok(vxr_map_changes_since(actual->stream, actual->map, moment, &ours));
        assert_ok(vxr_map_changes_since(expected->stream, expected->map, moment, &theirs));
        assert_int_equal(ours->moment, theirs->moment);
        assert_int_equal(ours->blocks->count, theirs->blocks->count);
        vxr_map_changes_destroy(&ours);
        vxr_map_changes_destroy(&theirs);
    }
    vxr_snapshot_destroy(&snapshot);
}

static void a_batch_equals_its_frames_in_turn(void **state)
{
    static const double spreads[] = {0.05, 1, 3, 1e6};
    static const size_t counts[] = {8, 0, 1, MOST_FRAMES, 2, 7, 9};
    for (size_t round = 0; round < sizeof spreads / sizeof *spreads; round++) {
        shoot batched, in_turn;
        set_up(&batched, device_of(state), round + 1, spreads[round], 0);
        set_up(&in_turn, plain_cpu, round + 1, spreads[round], 0);
        if (round == 1) { /* these could add more than it pays to keep room for */
            batched.options[3].max_range = in_turn.options[3].max_range = 17;
            batched.options[12].max_range = in_turn.options[12].max_range = 60;
        }
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
            size_t added = SIZE_MAX;
            assert_ok(
                vxr_map_add_depths(batched.stream, batched.map, batched.frames, counts[i], &added));
            assert_int_equal(added, counts[i]);
            assert_int_equal(add_one_by_one(&in_turn, counts[i]), counts[i]);
        }
        assert_same_history(&batched, &in_turn);
        tear_down(&batched);
        tear_down(&in_turn);
    }
}

static void a_bad_frame_is_named_and_none_is_added(void **state)
{
    shoot self;
    set_up(&self, device_of(state), 5, 1, 0);
    size_t added = SIZE_MAX;
    self.frames[11].pose.matrix[0][3] = NAN;
    assert_fails(vxr_map_add_depths(self.stream, self.map, self.frames, 12, &added),
                 VXR_ERROR_ARGUMENT, "vxr_map_add_depths: frame 11: ", "pose");
    assert_int_equal(added, 0);
    self.frames[4].camera = self.cameras[0];
    assert_fails(vxr_map_add_depths(self.stream, self.map, self.frames, 12, NULL),
                 VXR_ERROR_ARGUMENT, "frame 4: ", "9x7", "70x40");
    assert_fails(vxr_map_add_depths(self.stream, self.map, NULL, 1, NULL), VXR_ERROR_ARGUMENT,
                 "frames is NULL");
    assert_fails(vxr_map_add_depths(self.stream, NULL, self.frames, 1, NULL), VXR_ERROR_HANDLE,
                 "map is NULL");
    assert_int_equal(scene_stats(self.stream, self.map).frames, 0);
    tear_down(&self);
}

static void the_cap_stops_a_batch_at_the_same_frame(void **state)
{
    shoot batched, in_turn;
    set_up(&batched, device_of(state), 6, 100, 150000);
    set_up(&in_turn, plain_cpu, 6, 100, 150000);
    const size_t fitting = add_one_by_one(&in_turn, MOST_FRAMES);
    assert_in_range(fitting, 2, MOST_FRAMES - 1);
    size_t added = 0;
    assert_fails(
        vxr_map_add_depths(batched.stream, batched.map, batched.frames, MOST_FRAMES, &added),
        VXR_ERROR_LIMIT, "memory cap");
    assert_int_equal(added, fitting);
    assert_same_history(&batched, &in_turn);
    tear_down(&batched);
    tear_down(&in_turn);
}

static void queued_frames_get_room_without_a_wait(void **unused)
{
    (void)unused;
    shoot queued, in_turn;
    set_up(&queued, late, 7, 100, 0);
    set_up(&in_turn, plain_cpu, 7, 100, 0);
    const long waits = late_count().host_waits;
    assert_int_equal(add_one_by_one(&queued, 12), 12);
    assert_int_equal(late_count().host_waits, waits);
    assert_int_equal(add_one_by_one(&queued, MOST_FRAMES), MOST_FRAMES);
    assert_true(late_count().host_waits > waits); /* the queue is not endless */
    assert_true(scene_stats(queued.stream, queued.map).spare_memory > 1 << 20);
    add_one_by_one(&in_turn, 12);
    add_one_by_one(&in_turn, MOST_FRAMES);
    assert_same_history(&queued, &in_turn);
    tear_down(&queued);
    tear_down(&in_turn);
}

static void frames_that_fit_need_no_room_to_spare(void **state)
{
    const vxr_device_options *small = VXR_OPTIONS(vxr_device_options, .max_memory = 16 << 20);
    vxr_device *device = *state ? late_kernel_device(small) : NULL;
    if (!device)
        assert_ok(vxr_device_create(&device, test_device_name(), small));
    shoot tight, in_turn;
    set_up(&tight, device, 8, 1, 0);
    set_up(&in_turn, plain_cpu, 8, 1, 0);
    for (int i = 0; i < MOST_FRAMES; i++) /* room for the most that they could add is 20 MiB */
        tight.options[i].max_range = in_turn.options[i].max_range = 7;
    assert_int_equal(add_one_by_one(&tight, 6), 6);
    add_one_by_one(&in_turn, 6);
    assert_same_history(&tight, &in_turn);
    tear_down(&tight);
    tear_down(&in_turn);
    assert_ok(vxr_device_destroy(&device));
}

static int open_devices(void **unused)
{
    (void)unused;
    late = late_kernel_device(NULL);
    return vxr_device_create(&plain_cpu, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1));
}

static int close_devices(void **unused)
{
    (void)unused;
    return vxr_device_destroy(&late) || vxr_device_destroy(&plain_cpu);
}

#define ON_BOTH(test)                                                                              \
    {#test, test, open_devices, close_devices, NULL},                                              \
    {                                                                                              \
#test "_when_late", test, open_devices, close_devices, &late                               \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_batch_equals_its_frames_in_turn),
        ON_BOTH(a_bad_frame_is_named_and_none_is_added),
        ON_BOTH(the_cap_stops_a_batch_at_the_same_frame),
        ON_BOTH(frames_that_fit_need_no_room_to_spare),
        cmocka_unit_test_setup_teardown(queued_frames_get_room_without_a_wait, open_devices,
                                        close_devices),
    };
    return test_main(tests);
}
