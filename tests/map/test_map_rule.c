/* Every back end against the walking oracle, voxel for voxel. */
#include <math.h>

#include "grid/ray.h"
#include "oracle.h"
#include "scenes.h"

enum {
    MAX_VARIANTS = 8,
    MAX_POINTS = 2500
};

typedef struct trial {
    oracle truth;
    vxr_map *maps[MAX_VARIANTS];
} trial;

static trial begin(double voxel, double range, double margin)
{
    trial self = {{voxel, range, margin}};
    for (int i = 0; test_variants()[i]; i++)
        self.maps[i] = scene_map(test_variants()[i], voxel, 0);
    return self;
}

static void finish(trial *self)
{
    vxr_snapshot *first = scene_snapshot(vxr_device_stream(test_variants()[0]), self->maps[0]);
    oracle_assert_equal(&self->truth, first);
    for (int i = 0; test_variants()[i]; i++) {
        scene_assert_same(vxr_device_stream(test_variants()[i]), self->maps[i], first);
        vxr_map_destroy(&self->maps[i]);
    }
    vxr_snapshot_destroy(&first);
    oracle_free(&self->truth);
}

static vxr_ray_options options_of(const trial *self)
{
    return *VXR_OPTIONS(vxr_ray_options, .max_range = self->truth.range,
                        .margin = self->truth.margin, .min_range = self->truth.min_range,
                        .free_range = self->truth.free_range);
}

/* Four floats a point, as many lidar drivers have it. */
static void add_scan(trial *self, const vxr_pose *pose, float (*points)[4], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double point[3] = {points[i][0], points[i][1], points[i][2]};
        if (oracle_doubts(&self->truth, pose, point))
            points[i][i % 3] = NAN;
        else
            oracle_add(&self->truth, pose, point);
    }
    self->truth.frame++;
    const vxr_ray_options options = options_of(self);
    for (int i = 0; test_variants()[i]; i++) {
        vxr_stream *stream = vxr_device_stream(test_variants()[i]);
        vxr_buffer scan = {0};
        assert_ok(vxr_buffer_create(&scan, test_variants()[i], float[4], count, NULL));
        assert_ok(vxr_buffer_upload(stream, points, count * sizeof *points, scan));
        assert_ok(vxr_map_add_points(stream, self->maps[i], scan, pose, &options));
        assert_ok(vxr_buffer_release(&scan));
    }
}

static void add_random_scan(trial *self, uint64_t *state, const vxr_pose *pose, size_t count,
                            double spread)
{
    static float points[MAX_POINTS][4];
    for (size_t i = 0; i < count * 4; i++)
        points[i / 4][i % 4] = (float)(spread * (2 * test_random_unit(state) - 1));
    add_scan(self, pose, points, count);
}

static void scans_follow_the_rule(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (int round = 0; round < 6; round++) {
        trial self = begin(0.07 + 0.1 * test_random_unit(&state), 1 + test_random_unit(&state),
                           round % 2 * 0.31);
        self.truth.min_range = round / 2 == 1 ? 0.9 : 0;
        self.truth.free_range = round < 4 ? 0 : 0.83;
        for (int frame = 0; frame < 10; frame++) {
            const vxr_pose pose = scene_random_pose(&state, 0.4);
            add_random_scan(&self, &state, &pose, (size_t)test_random_between(&state, 0, 1200),
                            1.5);
        }
        finish(&self);
    }
}

/* One ray a frame, since in a full frame other rays would cover a wrong voxel up. */
static void ties_step_z_then_y_then_x(void **unused)
{
    (void)unused;
    static const double places[][3] = {{0, 0, 0}, {0.5, 0.5, 0.5}, {0, 0.5, 0.25}, {-1, 0, 0.5}};
    uint64_t state = 2;
    for (size_t place = 0; place < sizeof places / sizeof *places; place++) {
        trial self = begin(1, 50, 0);
        for (int ray = 0; ray < 125; ray++) {
            const double *at = places[place];
            const vxr_pose pose = scene_pose_at(at[0] + 64 * ray, at[1], at[2]);
            const int length = test_random_between(&state, 1, 5);
            float point[1][4];
            for (int axis = 0, digits = ray; axis < 3; axis++, digits /= 5)
                point[0][axis] = (float)((digits % 5 - 2) * length - (digits % 5 < 2) * (ray % 2) +
                                         0.625 - at[axis]);
            add_scan(&self, &pose, point, 1);
        }
        finish(&self);
    }
}

/* These rays come to more blocks than a GPU's first table, or a thread's first sheet, holds. */
static void long_rays_follow_the_rule(void **unused)
{
    (void)unused;
    uint64_t state = 3;
    trial self = begin(0.1, 100, 0);
    for (int frame = 0; frame < 2; frame++) {
        const vxr_pose pose = scene_random_pose(&state, 3);
        add_random_scan(&self, &state, &pose, frame ? 20 : 140, 80);
    }
    finish(&self);
}

static void add_image(trial *self, const vxr_intrinsics *lens, const vxr_pose *pose, double scale,
                      vxr_pixels *raw, bool as_floats)
{
    vxr_pixels floats = scene_wall(lens, NAN);
    for (int i = 0; i < lens->width * lens->height; i++) {
        uint16_t *value = (uint16_t *)raw->data + i;
        const int row = i / lens->width;
        const double pixel[2] = {i % lens->width, row}, z = *value * scale;
        double ray[2];
        if (*value == 0 || *value == UINT16_MAX || !vxr_intrinsics_unproject(lens, pixel, ray))
            continue;
        const double point[3] = {ray[0] * z, ray[1] * z, z};
        if (oracle_doubts(&self->truth, pose, point)) {
            *value = 0;
        } else {
            oracle_add(&self->truth, pose, point);
            ((float *)floats.data)[i] = *value;
        }
    }
    self->truth.frame++;
    const vxr_ray_options options = options_of(self);
    for (int i = 0; test_variants()[i]; i++)
        assert_ok(scene_add(vxr_device_stream(test_variants()[i]), self->maps[i], lens, scale,
                            as_floats ? &floats : raw, pose, &options));
    vxr_pixels_destroy(&floats);
}

static void depth_images_follow_the_rule(void **unused)
{
    (void)unused;
    static const int sizes[][2] = {{1, 1}, {1, 70}, {1100, 3}, {67, 45}, {33, 64}, {96, 35}};
    uint64_t state = 4;
    for (int round = 0; round < 12; round++) {
        trial self = begin(0.08, 1.3 + test_random_unit(&state), 0);
        self.truth.min_range = round % 4 == 3 ? 1.25 : 0;
        self.truth.free_range = round % 5 == 2 ? 0.77 : 0;
        vxr_intrinsics lens = scene_lens(sizes[round % 6][0], sizes[round % 6][1]);
        if (round >= 6) { /* wide, and off its axis */
            lens.lens = round % 2 ? VXR_LENS_KANNALA_BRANDT : VXR_LENS_BROWN_CONRADY;
            lens.distortion[0] = 0.02;
            lens.fx *= 0.7;
            lens.cx *= 0.5;
        }
        for (int frame = 0; frame < 3; frame++) {
            const vxr_pose pose = scene_random_pose(&state, 0.3);
            vxr_pixels depth = scene_rough(&state, &lens, 0.5 + 2 * test_random_unit(&state));
            add_image(&self, &lens, &pose, frame == 1 ? 0.0007 : 0.001, &depth, frame == 2);
            vxr_pixels_destroy(&depth);
        }
        finish(&self);
    }
}

/* The CPU has one way for ends within 512 voxels, another up to 1,024, and a third beyond. */
static void deep_narrow_views_follow_the_rule(void **unused)
{
    (void)unused;
    uint64_t state = 5;
    trial self = begin(0.01, 12.5, 0);
    vxr_intrinsics lens = scene_lens(19, 5);
    lens.fx = lens.fy = 900;
    for (int frame = 0; frame < 2; frame++) {
        const vxr_pose pose = scene_pose_at(test_random_unit(&state), 0.013, -frame);
        vxr_pixels depth = scene_rough(&state, &lens, 1);
        for (int i = 0; i < lens.width * lens.height; i++)
            ((uint16_t *)depth.data)[i] = (uint16_t)test_random_between(&state, 4000, 14000);
        add_image(&self, &lens, &pose, 0.001, &depth, frame == 1);
        vxr_pixels_destroy(&depth);
    }
    finish(&self);
}

static void assert_frees_the_runs(vxr_stream *stream, vxr_map *map, const vxr_viewpoint *viewpoint,
                                  vxr_end end)
{
    const vxr_ray ray = vxr_ray_to(viewpoint, end);
    vxr_snapshot *made = scene_snapshot(stream, map);
    uint64_t crossings = 0;
    for (int along = 0; along < 3; along++) {
        const vxr_run run = vxr_run_along(viewpoint, &ray, vxr_ray_share(viewpoint, &ray), along);
        for (uint32_t k = 0; k < (uint32_t)run.count; k++, crossings++) {
            const vxr_voxel voxel = {vxr_run_voxel(viewpoint, &run, 0, k),
                                     vxr_run_voxel(viewpoint, &run, 1, k),
                                     vxr_run_voxel(viewpoint, &run, 2, k)};
            assert_int_equal(vxr_snapshot_voxel(made, voxel), made->rule.miss);
        }
    }
    assert_int_equal(scene_stats(stream, map).free, crossings);
    vxr_snapshot_destroy(&made);
}

/* Which voxel holds a cut that lies exactly on an edge is a matter of rounding, so the oracle has
 * no say. But every back end must round as ray.h does. */
static void cuts_on_edges_agree(void **unused)
{
    (void)unused;
    const vxr_pose pose = scene_pose_at(0.5, 0.5, 0.5);
    for (int round = 0; round < 8 * 3 * 3; round++) {
        const int signs = round % 8, short_axis = round / 8 % 3, voxels_cut = round / 24 * 5;
        const double range = 0.75 + 1.5 * voxels_cut;
        vxr_viewpoint viewpoint = {.range = range * VXR_SUBVOXELS,
                                   .free_range = range * VXR_SUBVOXELS};
        vxr_end end;
        float point[3];
        for (int axis = 0; axis < 3; axis++) {
            end.at[axis] = (signs >> axis & 1 ? -16 : 16) * (axis == short_axis ? 1 : 2);
            point[axis] = (float)end.at[axis];
            viewpoint.sub_origin[axis] = VXR_SUBVOXELS / 2;
        }
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_stream *stream = vxr_device_stream(*device);
            vxr_map *map = scene_map(*device, 1, 0);
            vxr_buffer scan = {0};
            assert_ok(vxr_buffer_create(&scan, *device, float[3], 1, NULL));
            assert_ok(vxr_buffer_upload(stream, point, sizeof point, scan));
            assert_ok(vxr_map_add_points(stream, map, scan, &pose,
                                         VXR_OPTIONS(vxr_ray_options, .max_range = range)));
            assert_frees_the_runs(stream, map, &viewpoint, end);
            assert_ok(vxr_buffer_release(&scan));
            vxr_map_destroy(&map);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scans_follow_the_rule),
        cmocka_unit_test(ties_step_z_then_y_then_x),
        cmocka_unit_test(long_rays_follow_the_rule),
        cmocka_unit_test(depth_images_follow_the_rule),
        cmocka_unit_test(deep_narrow_views_follow_the_rule),
        cmocka_unit_test(cuts_on_edges_agree),
    };
    return test_main(tests);
}
