/* Every back end against the walking oracle, voxel for voxel. */
#include <math.h>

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
                        .margin = self->truth.margin);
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
    for (int round = 0; round < 4; round++) {
        trial self = begin(0.07 + 0.1 * test_random_unit(&state), 1 + test_random_unit(&state),
                           round % 2 * 0.31);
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

/* The box around these rays is too large to hold, and the first hash table too small. */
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scans_follow_the_rule),
        cmocka_unit_test(ties_step_z_then_y_then_x),
        cmocka_unit_test(long_rays_follow_the_rule),
        cmocka_unit_test(depth_images_follow_the_rule),
    };
    return test_main(tests);
}
