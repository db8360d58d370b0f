/* Every device against the oracle, bit for bit, on frames of every kind. */
#include <math.h>
#include <stdlib.h>

#include "oracle.h"
#include "support/late.h"

enum {
    SHOTS = 11
};

/* A ball, which moves from shot to shot, and a post before a wall. */
static world world_at(const double origin[3], int index)
{
    world all = {3,
                 {{{1.1, 0.3 * (index % 3) - 0.3, 0}, .radius = 0.25, .colour = {250, 10, 30}},
                  {{0.7, 0.2, 0}, {0.03, 0.03, 1}, .colour = {0, 255, 7}},
                  {{2.1, 0, 0}, {0.1, 1.1, 0.6}, .colour = {90, 90, 200}}}};
    for (int i = 0; i < 9; i++)
        all.solids[i / 3].centre[i % 3] += origin[i % 3];
    return all;
}

static void roughen_depth(uint64_t *state, shot *self, bool as_u16)
{
    static const float odd[] = {0, -1, NAN, INFINITY, 1e-30f, 3e38f, 0.4f};
    float *depth = self->depth.data;
    vxr_pixels whole = {0};
    assert_ok(vxr_pixels_create(&whole, self->lens.width, self->lens.height, VXR_U16));
    for (int i = 0; i < whole.width * whole.height; i++) {
        const size_t luck = test_random(state) % 300;
        depth[i] = luck < sizeof odd / sizeof *odd
                       ? odd[luck]
                       : depth[i] * (float)(1 + 0.01 * test_random_unit(state));
        ((uint16_t *)whole.data)[i] = depth[i] > 0 ? (uint16_t)fminf(1000 * depth[i], 65535) : 0;
    }
    vxr_pixels_destroy(as_u16 ? &self->depth : &whole);
    if (as_u16)
        self->depth = whole;
}

static void roughen_scan(uint64_t *state, shot *self)
{
    static const float odd[][3] = {{0},       {NAN, 1, 1},  {3e38f, 1, 0},
                                   {0, 0, 1}, {-1, -1, -1}, {0, 1e-30f, 0}};
    for (size_t i = 0; i < self->point_count; i++) {
        const size_t luck = test_random(state) % 300;
        const float noise = (float)(1 + 0.01 * test_random_unit(state));
        for (int axis = 0; axis < 3; axis++)
            self->points[i][axis] =
                luck < sizeof odd / sizeof *odd ? odd[luck][axis] : self->points[i][axis] * noise;
    }
    test_random_bytes(state, self->point_colours, 3 * self->point_count);
}

static void add_random_colour(uint64_t *state, shot *self, const vxr_pose *view, int index)
{
    static const vxr_format formats[] = {VXR_U8C3, VXR_U8, VXR_U8C4};
    free(self->point_colours);
    self->point_colours = NULL;
    self->colour_lens = scene_lens(41 + index, 33);
    self->colour = test_random_pixels(state, 41 + index, 33, formats[index % 3]);
    self->colour_pose = *view;
    self->colour_pose.matrix[1][3] += index % 4 ? 0.2 : 0;
}

static shot random_shot(uint64_t *state, const double origin[3], int index, bool scan)
{
    const world all = world_at(origin, index);
    double from[3], at[3];
    for (int axis = 0; axis < 3; axis++) {
        from[axis] = origin[axis] + 0.3 * (test_random_unit(state) - 0.5);
        at[axis] = origin[axis] + (axis == 0) + 0.2 * (test_random_unit(state) - 0.5);
    }
    vxr_pose view = pose_towards(from, at);
    view.matrix[index % 3][1] += 1e-3;
    vxr_intrinsics lens = scene_lens(test_random_between(state, 30, 90), index == 5 ? 1 : 50);
    if (index == 7) /* wider than the CPU reads at a time */
        lens = scene_lens(341, 9);
    lens.fy *= index % 3 ? 1.1 : -1.1; /* y may be up */
    const vxr_pose level = scene_pose_at(from[0], from[1], from[2]);
    shot result =
        scan ? shot_of_scan(&all, &level, 14, 1.5, 70) : shot_of_depth(&all, &lens, &view);
    if (scan)
        roughen_scan(state, &result);
    else
        roughen_depth(state, &result, index % 2);
    if (index % 5)
        add_random_colour(state, &result, &view, index);
    result.min_range = index % 4 == 1 ? 0.75 : 0;
    result.max_range = index % 4 == 2 ? 1.9 : 2.6;
    return result;
}

static void check_device(vxr_device *device, const surface_oracle *expected, const shot *shots,
                         size_t at_once)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_map *map = surface_map(device, expected->voxel, 0);
    for (size_t i = 0; i < SHOTS; i += at_once)
        assert_ok(shots_add(stream, map, shots + i, at_once, NULL));
    vxr_snapshot *snapshot = scene_snapshot(stream, map);
    surface_oracle_assert_equal(expected, snapshot);
    vxr_snapshot_destroy(&snapshot);
    vxr_map_destroy(&map);
}

/* `scans` has a bit for each shot that is one. */
static void check_against_oracle(uint64_t state, double voxel, double far_off, unsigned scans)
{
    const double origin[3] = {far_off, -far_off, 0.1};
    shot shots[SHOTS];
    surface_oracle expected = {voxel};
    for (int i = 0; i < SHOTS; i++) {
        shots[i] = random_shot(&state, origin, i, scans >> i & 1);
        surface_oracle_add(&expected, &shots[i]);
    }
    assert_true(expected.count >= 8);
    for (vxr_device *const *device = test_variants(); *device; device++) {
        check_device(*device, &expected, shots, 1);
        check_device(*device, &expected, shots, SHOTS);
    }
    vxr_device *late = late_kernel_device(NULL);
    check_device(late, &expected, shots, SHOTS);
    assert_ok(vxr_device_destroy(&late));
    for (int i = 0; i < SHOTS; i++)
        shot_free(&shots[i]);
    free(expected.blocks);
}

static void depth_images_follow_the_rule(void **unused)
{
    (void)unused;
    check_against_oracle(1, 0.05, 0, 0);
    check_against_oracle(2, 0.023, 0, 0);
}

static void scans_follow_the_rule(void **unused)
{
    (void)unused;
    check_against_oracle(3, 0.06, 0, ~0u);
}

static void both_follow_it_far_from_the_origin(void **unused)
{
    (void)unused;
    check_against_oracle(4, 0.04, 5e6, 0x292);
}

/* The oracle knows only pinholes, so the CPU's plainest kernels stand in for it. */
static void other_lenses_give_the_same_bits_everywhere(void **unused)
{
    (void)unused;
    uint64_t state = 5;
    shot shots[4];
    for (int i = 0; i < 4; i++) {
        shots[i] = random_shot(&state, (double[3]){0}, i + 1, i == 2);
        shots[i].lens.lens = i % 2 ? VXR_LENS_KANNALA_BRANDT : VXR_LENS_BROWN_CONRADY;
        shots[i].colour_lens.lens = i % 2 ? VXR_LENS_BROWN_CONRADY : VXR_LENS_KANNALA_BRANDT;
        shots[i].lens.distortion[0] = shots[i].colour_lens.distortion[0] = -0.4; /* which folds */
    }
    vxr_device *plain = NULL;
    assert_ok(vxr_device_create(
        &plain, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1, .isa = VXR_ISA_BASELINE)));
    vxr_map *map = surface_map(plain, 0.04, 0);
    assert_ok(shots_add(vxr_device_stream(plain), map, shots, 4, NULL));
    vxr_snapshot *expected = scene_snapshot(vxr_device_stream(plain), map);
    vxr_map_destroy(&map);
    for (vxr_device *const *device = test_variants(); *device; device++) {
        map = surface_map(*device, 0.04, 0);
        assert_ok(shots_add(vxr_device_stream(*device), map, shots, 4, NULL));
        assert_same_maps(vxr_device_stream(*device), map, expected);
        vxr_map_destroy(&map);
    }
    vxr_snapshot_destroy(&expected);
    assert_ok(vxr_device_destroy(&plain));
    for (int i = 0; i < 4; i++)
        shot_free(&shots[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_images_follow_the_rule),
        cmocka_unit_test(scans_follow_the_rule),
        cmocka_unit_test(both_follow_it_far_from_the_origin),
        cmocka_unit_test(other_lenses_give_the_same_bits_everywhere),
    };
    return test_main(tests);
}
