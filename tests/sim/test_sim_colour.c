/* Colour, and the cameras in the street and around the sphere. */
#include <math.h>
#include <stdlib.h>

#include <voxrig/sim.h>

#include "support/test.h"

#define SCENE(...) VXR_OPTIONS(vxr_sim_options, __VA_ARGS__)
#define COLOUR(...) VXR_OPTIONS(vxr_sim_colour_options, __VA_ARGS__)

static vxr_sim *create(vxr_device *device, const vxr_sim_options *options)
{
    vxr_sim *sim = NULL;
    assert_ok(vxr_sim_create(&sim, device, options));
    return sim;
}

static vxr_pixels take_colour(vxr_device *device, const vxr_sim *sim, double time,
                              const vxr_sim_colour_options *options)
{
    static uint64_t rng;
    const vxr_intrinsics *lens =
        options && options->aligned ? vxr_sim_intrinsics(sim) : vxr_sim_colour_intrinsics(sim);
    test_guarded colour =
        test_guarded_create(&rng, vxr_device_stream(device), lens->width, lens->height, VXR_U8C3);
    assert_ok(vxr_sim_colour(colour.stream, sim, 0, time, colour.image, options));
    const vxr_pixels pixels = test_download(colour.stream, colour.image);
    test_guarded_release(&colour);
    return pixels;
}

static vxr_pixels true_depth(const vxr_sim *sim, double time)
{
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    vxr_image depth = {0};
    assert_ok(vxr_image_create(&depth, test_device(), lens->width, lens->height, VXR_F32, NULL));
    assert_ok(vxr_sim_depth(test_stream(), sim, 0, time, depth,
                            VXR_OPTIONS(vxr_sim_depth_options, .exact = true)));
    const vxr_pixels pixels = test_download(test_stream(), depth);
    assert_ok(vxr_image_release(&depth));
    return pixels;
}

static void move(const vxr_pose *pose, const double from[3], double to[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pose->matrix[axis];
        to[axis] = row[0] * from[0] + row[1] * from[1] + row[2] * from[2] + row[3];
    }
}

/* False for the sky. */
static bool point_at(const vxr_sim *sim, const vxr_pixels *depth, const vxr_pose *pose, int index,
                     double point[3])
{
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    const int x = index % lens->width, y = index / lens->width;
    const double z = ((const float *)depth->data)[index];
    move(pose, (const double[]){(x - lens->cx) / lens->fx * z, (y - lens->cy) / lens->fy * z, z},
         point);
    return z > 0;
}

/* The mean difference, in levels, between what the depth camera sees at `time` and what the colour
 * camera sees of the same points at `later`, were it mounted so. */
static double mismatch(const vxr_sim *sim, double time, double later, const vxr_pose *mounting)
{
    vxr_pose pose, viewer;
    assert_ok(vxr_sim_pose(sim, 0, time, &pose));
    assert_ok(vxr_sim_pose(sim, 0, later, &viewer));
    viewer = vxr_pose_compose(&viewer, mounting);
    const vxr_pose to_viewer = vxr_pose_invert(&viewer);
    vxr_pixels depth = true_depth(sim, time);
    vxr_pixels own =
        take_colour(test_device(), sim, time, COLOUR(.noise = VXR_SIM_NONE, .aligned = true));
    vxr_pixels other = take_colour(test_device(), sim, later, COLOUR(.noise = VXR_SIM_NONE));

    const vxr_intrinsics *lens = vxr_sim_colour_intrinsics(sim);
    double sum = 0;
    int count = 0;
    for (int i = 0; i < depth.width * depth.height; i += 7) {
        double world[3], local[3];
        if (!point_at(sim, &depth, &pose, i, world))
            continue;
        move(&to_viewer, world, local);
        const long x = lround(local[0] / local[2] * lens->fx + lens->cx);
        const long y = lround(local[1] / local[2] * lens->fy + lens->cy);
        if (x < 0 || y < 0 || x >= lens->width || y >= lens->height)
            continue;
        for (int channel = 0; channel < 3; channel++, count++)
            sum += abs(((const uint8_t *)own.data)[3 * i + channel] -
                       ((const uint8_t *)vxr_pixels_row(&other, y))[3 * x + channel]);
    }
    assert_true(count > 2000);
    vxr_pixels_destroy(&depth);
    vxr_pixels_destroy(&own);
    vxr_pixels_destroy(&other);
    return sum / count;
}

/* The texture stays put in the world, a long way down the street too, and tells a wrong pose. */
static void a_point_keeps_its_colour_from_view_to_view(void **state)
{
    (void)state;
    const vxr_pose identity = vxr_pose_identity();
    for (vxr_sim_scene scene = VXR_SIM_ROOM; scene <= VXR_SIM_SPHERE; scene++) {
        vxr_sim *sim = create(test_device(), SCENE(.scene = scene, .still = true,
                                                   .colour_width = 480, .colour_height = 300));
        const double time = 50000.98, later = time + 0.04;
        const double right = mismatch(sim, time, later, vxr_sim_colour_mounting(sim));
        const double wrong = mismatch(sim, time, later, &identity);
        if (right > 4 || wrong < 2.5 * right)
            fail_msg("in scene %d the colours differ by %g, and by %g if misplaced", scene, right,
                     wrong);
        vxr_sim_destroy(&sim);
    }
}

static void the_streets_depth_ends_on_surfaces_or_in_the_sky(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), SCENE(.scene = VXR_SIM_STREET, .width = 64, .height = 64));
    vxr_pose pose;
    assert_ok(vxr_sim_pose(sim, 0, 190, &pose));
    vxr_pixels depth = true_depth(sim, 190);
    vxr_pixels colour =
        take_colour(test_device(), sim, 190, COLOUR(.noise = VXR_SIM_NONE, .aligned = true));
    int sky = 0;
    for (int i = 0; i < 64 * 64; i++) {
        double point[3];
        if (point_at(sim, &depth, &pose, i, point)) {
            assert_true(fabs(vxr_sim_distance(sim, 190, point)) < 2e-4);
        } else {
            assert_memory_equal((uint8_t *)colour.data + 3 * (size_t)i,
                                ((uint8_t[]){160, 195, 240}), 3);
            sky++;
        }
    }
    assert_in_range(sky, 200, 64 * 32);
    vxr_pixels_destroy(&depth);
    vxr_pixels_destroy(&colour);
    vxr_sim_destroy(&sim);
}

static void one_camera_sees_all_of_the_sphere_squarely(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), SCENE(.scene = VXR_SIM_SPHERE));
    uint64_t rng = 1;
    for (int trial = 0; trial < 500; trial++) {
        const double z = 2 * test_random_unit(&rng) - 1, angle = 2 * M_PI * test_random_unit(&rng);
        const double normal[3] = {sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
        double point[3], best = -1;
        for (int axis = 0; axis < 3; axis++)
            point[axis] = 0.03 + 0.5 * normal[axis];
        assert_true(fabs(vxr_sim_distance(sim, 0, point)) < 1e-9);
        for (int frame = 0; frame < 40; frame++) {
            vxr_pose pose;
            assert_ok(vxr_sim_pose(sim, 0, frame * VXR_SIM_TURN / 40, &pose));
            const vxr_pose inverse = vxr_pose_invert(&pose);
            double local[3], facing = 0;
            move(&inverse, point, local);
            for (int axis = 0; axis < 3; axis++)
                facing += normal[axis] * (pose.matrix[axis][3] - point[axis]);
            const double range = hypot(hypot(local[0], local[1]), local[2]);
            assert_true(fabs(local[1] / local[2]) * vxr_sim_intrinsics(sim)->fy < 120);
            best = fmax(best, facing / range);
        }
        assert_true(best > 0.5); /* within 60 degrees */
    }
    vxr_sim_destroy(&sim);
}

static void every_device_gives_the_same_bits(void **state)
{
    (void)state;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)));
    for (vxr_sim_scene scene = VXR_SIM_ROOM; scene <= VXR_SIM_SPHERE; scene++) {
        const vxr_sim_options *options =
            SCENE(.scene = scene, .colour_width = 541, .colour_height = 67);
        vxr_sim *sim = create(cpu, options);
        vxr_pixels expected = take_colour(cpu, sim, 77.7, NULL);
        vxr_sim_destroy(&sim);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            sim = create(*device, options);
            vxr_pixels actual = take_colour(*device, sim, 77.7, NULL);
            assert_pixels_equal(&actual, &expected);
            vxr_pixels_destroy(&actual);
            vxr_sim_destroy(&sim);
        }
        vxr_pixels_destroy(&expected);
    }
    assert_ok(vxr_device_destroy(&cpu));
}

static void a_wrong_image_is_refused(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), SCENE(.colour_width = 8, .colour_height = 6));
    vxr_image image = {0};
    assert_ok(vxr_image_create(&image, test_device(), 8, 6, VXR_U8, NULL));
    assert_fails(vxr_sim_colour(test_stream(), sim, 0, 0, image, NULL), VXR_ERROR_ARGUMENT, "u8c3");
    assert_fails(vxr_sim_colour(test_stream(), sim, 0, 0, image, COLOUR(.aligned = true)),
                 VXR_ERROR_ARGUMENT, "8x6", "424x240");
    assert_ok(vxr_image_release(&image));
    vxr_sim_destroy(&sim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_keeps_its_colour_from_view_to_view),
        cmocka_unit_test(the_streets_depth_ends_on_surfaces_or_in_the_sky),
        cmocka_unit_test(one_camera_sees_all_of_the_sphere_squarely),
        cmocka_unit_test(every_device_gives_the_same_bits),
        cmocka_unit_test(a_wrong_image_is_refused),
    };
    return test_main(tests);
}
