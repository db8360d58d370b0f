/* Several frames in one call, against the same frames one by one. */
#include <math.h>

#include <voxrig/map_edit.h>

#include "scenes.h"

enum {
    CAMERAS = 3,
    MOST_FRAMES = 21
};

typedef struct shoot {
    vxr_camera *cameras[CAMERAS];
    vxr_posed_depth frames[MOST_FRAMES];
    vxr_ray_options options[MOST_FRAMES];
} shoot;

/* Cameras of several sizes and ranges, whose views overlap if `spread` is small. */
static void set_up(shoot *self, vxr_device *device, uint64_t state, double spread)
{
    const vxr_intrinsics lenses[CAMERAS] = {scene_lens(70, 40), scene_lens(9, 7),
                                            scene_lens(33, 66)};
    *self = (shoot){{0}};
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
    for (int i = 0; i < MOST_FRAMES; i++)
        assert_ok(vxr_image_release(&self->frames[i].depth));
    for (int i = 0; i < CAMERAS; i++)
        vxr_camera_destroy(&self->cameras[i]);
}

/* Returns how many the map took. */
static size_t add_one_by_one(vxr_map *map, const vxr_posed_depth *frames, size_t count)
{
    size_t i = 0;
    while (i < count && vxr_map_add_depth(test_stream(), map, frames[i].camera, frames[i].depth,
                                          &frames[i].pose, frames[i].options) == VXR_OK)
        i++;
    return i;
}

/* The voxels, and which frame touched each block last. */
static void assert_same_history(vxr_map *map, vxr_map *expected)
{
    vxr_snapshot *snapshot = scene_snapshot(test_stream(), expected);
    assert_true(snapshot->count > 0);
    scene_assert_same(test_stream(), map, snapshot);
    for (uint64_t moment = 1; moment < snapshot->frames; moment += 3) {
        vxr_map_changes *ours = NULL, *theirs = NULL;
        assert_ok(vxr_map_changes_since(test_stream(), map, moment, &ours));
        assert_ok(vxr_map_changes_since(test_stream(), expected, moment, &theirs));
        assert_int_equal(ours->moment, theirs->moment);
        assert_int_equal(ours->blocks->count, theirs->blocks->count);
        vxr_map_changes_destroy(&ours);
        vxr_map_changes_destroy(&theirs);
    }
    vxr_snapshot_destroy(&snapshot);
}

static void a_batch_equals_its_frames_in_turn(void **unused)
{
    (void)unused;
    static const double spreads[] = {0.05, 1, 3, 1e6};
    static const size_t counts[] = {8, 0, 1, MOST_FRAMES, 2, 7, 9};
    for (size_t round = 0; round < sizeof spreads / sizeof *spreads; round++) {
        shoot self;
        set_up(&self, test_device(), round + 1, spreads[round]);
        if (round == 1) { /* too large a box to share a launch, and one that must be hashed */
            self.options[3].max_range = 17;
            self.options[12].max_range = 60;
        }
        vxr_map *batched = scene_map(test_device(), 0.05, 0);
        vxr_map *in_turn = scene_map(test_device(), 0.05, 0);
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
            size_t added = SIZE_MAX;
            assert_ok(vxr_map_add_depths(test_stream(), batched, self.frames, counts[i], &added));
            assert_int_equal(added, counts[i]);
            assert_int_equal(add_one_by_one(in_turn, self.frames, counts[i]), counts[i]);
        }
        assert_same_history(batched, in_turn);
        vxr_map_destroy(&batched);
        vxr_map_destroy(&in_turn);
        tear_down(&self);
    }
}

static void a_bad_frame_is_named_and_none_is_added(void **unused)
{
    (void)unused;
    shoot self;
    set_up(&self, test_device(), 5, 1);
    vxr_map *map = scene_map(test_device(), 0.05, 0);
    size_t added = SIZE_MAX;
    self.frames[11].pose.matrix[0][3] = NAN;
    assert_fails(vxr_map_add_depths(test_stream(), map, self.frames, 12, &added),
                 VXR_ERROR_ARGUMENT, "vxr_map_add_depths: frame 11: ", "pose");
    assert_int_equal(added, 0);
    self.frames[4].camera = self.cameras[0];
    assert_fails(vxr_map_add_depths(test_stream(), map, self.frames, 12, NULL), VXR_ERROR_ARGUMENT,
                 "frame 4: ", "9x7", "70x40");
    assert_fails(vxr_map_add_depths(test_stream(), map, NULL, 1, NULL), VXR_ERROR_ARGUMENT,
                 "frames is NULL");
    assert_fails(vxr_map_add_depths(test_stream(), NULL, self.frames, 1, NULL), VXR_ERROR_HANDLE,
                 "map is NULL");
    assert_int_equal(scene_stats(test_stream(), map).frames, 0);
    vxr_map_destroy(&map);
    tear_down(&self);
}

static void the_cap_stops_a_batch_at_the_same_frame(void **unused)
{
    (void)unused;
    shoot self;
    set_up(&self, test_device(), 6, 100);
    vxr_map *batched = scene_map(test_device(), 0.05, 150000);
    vxr_map *in_turn = scene_map(test_device(), 0.05, 150000);
    const size_t fitting = add_one_by_one(in_turn, self.frames, MOST_FRAMES);
    assert_in_range(fitting, 2, MOST_FRAMES - 1);
    size_t added = 0;
    assert_fails(vxr_map_add_depths(test_stream(), batched, self.frames, MOST_FRAMES, &added),
                 VXR_ERROR_LIMIT, "memory cap");
    assert_int_equal(added, fitting);
    assert_same_history(batched, in_turn);
    vxr_map_destroy(&batched);
    vxr_map_destroy(&in_turn);
    tear_down(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_equals_its_frames_in_turn),
        cmocka_unit_test(a_bad_frame_is_named_and_none_is_added),
        cmocka_unit_test(the_cap_stops_a_batch_at_the_same_frame),
    };
    return test_main(tests);
}
