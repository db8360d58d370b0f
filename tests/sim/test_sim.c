/* The pictures, against the distance function, which shares no arithmetic with the ray tracer. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/sim.h>

#include "support/test.h"

#define SCENE(...) VXR_OPTIONS(vxr_sim_options, __VA_ARGS__)
#define DEPTH(...) VXR_OPTIONS(vxr_sim_depth_options, __VA_ARGS__)

static vxr_sim *create(vxr_device *device, const vxr_sim_options *options)
{
    vxr_sim *sim = NULL;
    assert_ok(vxr_sim_create(&sim, device, options));
    return sim;
}

static test_guarded guarded_image(vxr_device *device, const vxr_sim *sim, vxr_format format)
{
    static uint64_t rng;
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    return test_guarded_create(&rng, vxr_device_stream(device), lens->width, lens->height, format);
}

static vxr_pixels collect(test_guarded *image)
{
    const vxr_pixels pixels = test_download(image->stream, image->image);
    test_guarded_release(image);
    return pixels;
}

static vxr_pixels take_depth(vxr_device *device, const vxr_sim *sim, int camera, double time,
                             vxr_format format, const vxr_sim_depth_options *options)
{
    test_guarded depth = guarded_image(device, sim, format);
    assert_ok(vxr_sim_depth(depth.stream, sim, camera, time, depth.image, options));
    return collect(&depth);
}

static vxr_pixels true_depth(const vxr_sim *sim, int camera, double time)
{
    return take_depth(test_device(), sim, camera, time, VXR_F32, DEPTH(.exact = true));
}

static void take_pair(vxr_device *device, const vxr_sim *sim, double time,
                      const vxr_sim_stereo_options *options, vxr_pixels pair[2])
{
    test_guarded left = guarded_image(device, sim, VXR_U8);
    test_guarded right = guarded_image(device, sim, VXR_U8);
    assert_ok(vxr_sim_stereo(left.stream, sim, 0, time, left.image, right.image, options));
    pair[0] = collect(&left);
    pair[1] = collect(&right);
}

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%.7g is not within %g of %.7g", value, tolerance, expected);
}

static void distances_are_the_rooms(void **state)
{
    (void)state;
    const struct {
        double time, point[3], distance;
    } cases[] = {
        {0, {0.03, 0.03, 2.5}, 0.13},    /* under the ceiling */
        {0, {3.53, 0.03, 1}, -0.5},      /* beyond a wall */
        {0, {1.68, -0.07, 0.88}, 0.1},   /* over the dining table */
        {0, {-2.57, 2.03, 1}, 0.08},     /* beside the lamp's pole */
        {0, {-0.77, -1.17, 0.23}, -0.2}, /* the middle of the ball */
        {2, {-0.77, -1.17, 0.23}, 0.2},  /* which has rolled away */
        {2, {0.43, -1.17, 0.53}, 0.1},
    };
    vxr_sim *sim = create(test_device(), NULL),
            *still = create(test_device(), SCENE(.still = true));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_near(vxr_sim_distance(sim, cases[i].time, cases[i].point), cases[i].distance, 1e-9);
    assert_near(vxr_sim_distance(still, 2, cases[4].point), -0.2, 1e-9);
    assert_true(isnan(vxr_sim_distance(sim, NAN, cases[0].point)));
    vxr_sim_destroy(&sim);
    vxr_sim_destroy(&still);
}

static double distance_at(const vxr_sim *sim, double time, const vxr_pose *pose, int x, int y,
                          double depth)
{
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    double point[3];
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pose->matrix[axis];
        point[axis] = row[3] + depth * (row[0] * (x - lens->cx) / lens->fx +
                                        row[1] * (y - lens->cy) / lens->fy + row[2]);
    }
    return vxr_sim_distance(sim, time, point);
}

static void true_depth_is_the_first_surface(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), SCENE(.cameras = 12, .width = 53, .height = 30));
    for (int camera = 0; camera < 12; camera++) {
        const double time = camera * 0.37;
        vxr_pose pose;
        assert_ok(vxr_sim_pose(sim, camera, time, &pose));
        assert_ok(vxr_pose_check(&pose));
        vxr_pixels depth = true_depth(sim, camera, time);
        for (int i = 0; i < 53 * 30; i++) {
            const double z = ((float *)depth.data)[i];
            assert_near(distance_at(sim, time, &pose, i % 53, i / 53, z), 0, 1e-5);
            /* No ray is over 1.5 times as long as its depth, and only a graze is under 2 cm. */
            for (double walked = 0; walked < z;) {
                const double clear = distance_at(sim, time, &pose, i % 53, i / 53, walked);
                assert_true(clear > -1e-5);
                walked += fmax(clear / 1.5, 0.02);
            }
        }
        vxr_pixels_destroy(&depth);
    }
    vxr_sim_destroy(&sim);
}

/* The disparities that `voxrig simulate` names rest on this. */
static void nothing_comes_very_near(void **state)
{
    (void)state;
    for (int square = 0; square < 2; square++) {
        const int width = square ? 60 : 106;
        vxr_sim *sim = create(test_device(), SCENE(.cameras = 7, .width = width, .height = 60));
        float nearest = INFINITY;
        for (int i = 0; i < 7 * 40; i++) {
            vxr_pixels depth = true_depth(sim, i % 7, i * VXR_SIM_TURN / (7 * 40));
            for (int pixel = 0; pixel < width * 60; pixel++)
                nearest = fminf(nearest, ((float *)depth.data)[pixel]);
            vxr_pixels_destroy(&depth);
        }
        assert_near(nearest, square ? 0.6 : 0.8, 0.1);
        vxr_sim_destroy(&sim);
    }
}

static void every_device_gives_the_same_bits(void **state)
{
    (void)state;
    const int sizes[][2] = {{1, 1}, {37, 131}, {541, 64}, {424, 240}};
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)));
    for (int i = 0; i < 4; i++) {
        const vxr_sim_options *scene =
            SCENE(.seed = i, .width = sizes[i][0], .height = sizes[i][1]);
        const double time = 2.1 * i;
        vxr_pixels expected[4], actual[4];
        for (int variant = -1; variant < 0 || test_variants()[variant]; variant++) {
            vxr_device *device = variant < 0 ? cpu : test_variants()[variant];
            vxr_pixels *pictures = variant < 0 ? expected : actual;
            vxr_sim *sim = create(device, scene);
            take_pair(device, sim, time, NULL, pictures);
            pictures[2] = take_depth(device, sim, 0, time, VXR_U16, NULL);
            pictures[3] = take_depth(device, sim, 0, time, VXR_F32, DEPTH(.speckle = 0.1));
            for (int k = 0; k < 4 && variant >= 0; k++) {
                assert_pixels_equal(&actual[k], &expected[k]);
                vxr_pixels_destroy(&actual[k]);
            }
            vxr_sim_destroy(&sim);
        }
        for (int k = 0; k < 4; k++)
            vxr_pixels_destroy(&expected[k]);
    }
    assert_ok(vxr_device_destroy(&cpu));
}

enum {
    PIXELS = 424 * 240
};

static void noise_grows_with_the_square_of_depth(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), NULL);
    vxr_pixels truth = true_depth(sim, 0, 0);
    vxr_pixels noisy =
        take_depth(test_device(), sim, 0, 0, VXR_F32,
                   DEPTH(.noise = 0.004, .dropouts = VXR_SIM_NONE, .speckle = VXR_SIM_NONE));
    double squares[2] = {0}, counts[2] = {0};
    for (int i = 0; i < PIXELS; i++) {
        const double z = ((float *)truth.data)[i], error = (((float *)noisy.data)[i] - z) / (z * z);
        squares[z > 3] += error * error;
        counts[z > 3]++;
    }
    for (int far = 0; far < 2; far++) {
        assert_true(counts[far] > 10000);
        assert_near(sqrt(squares[far] / counts[far]), 0.004, 0.0001);
    }
    vxr_pixels_destroy(&truth);
    vxr_pixels_destroy(&noisy);
    vxr_sim_destroy(&sim);
}

static void dropouts_and_speckle_take_their_shares(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), NULL);
    vxr_pixels truth = true_depth(sim, 0, 1);
    vxr_pixels noisy = take_depth(test_device(), sim, 0, 1, VXR_F32,
                                  DEPTH(.noise = VXR_SIM_NONE, .dropouts = 0.2, .speckle = 0.05));
    double lost = 0, wild = 0, wild_sum = 0;
    for (int i = 0; i < PIXELS; i++) {
        const float z = ((float *)noisy.data)[i];
        lost += z == 0;
        if (z != 0 && z != ((float *)truth.data)[i]) {
            wild++;
            wild_sum += z;
            assert_near(z, 3.15, 2.85);
        }
    }
    assert_near(lost / PIXELS, 0.2, 0.005);
    assert_near(wild / PIXELS, 0.05, 0.003);
    assert_near(wild_sum / wild, 3.15, 0.1);
    vxr_pixels_destroy(&truth);
    vxr_pixels_destroy(&noisy);
    vxr_sim_destroy(&sim);
}

static void u16_is_rounded_and_never_wraps(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), NULL);
    vxr_pixels truth = true_depth(sim, 0, 0);
    vxr_pixels units =
        take_depth(test_device(), sim, 0, 0, VXR_U16, DEPTH(.depth_scale = 5e-5, .exact = true));
    int too_far = 0;
    for (int i = 0; i < PIXELS; i++) {
        const double wanted = ((float *)truth.data)[i] * 20000.0;
        too_far += wanted >= 65534.5;
        assert_near(((uint16_t *)units.data)[i], wanted < 65534.5 ? wanted : 0, 0.51);
    }
    assert_in_range(too_far, 1000, PIXELS - 1000);
    vxr_pixels_destroy(&truth);
    vxr_pixels_destroy(&units);
    vxr_sim_destroy(&sim);
}

static void each_frame_has_its_own_noise(void **state)
{
    (void)state;
    const struct {
        uint64_t seed;
        int camera;
        double time, shared;
    } frames[] = {{0, 0, 0, 1},   {1, 0, 0, 0.5},   {0x100000001, 0, 0, 0.5},
                  {0, 1, 0, 0.5}, {0, 0, 0.1, 0.5}, {0, 0, -0.0, 1}};
    vxr_pixels pictures[6];
    for (int i = 0; i < 6; i++) {
        vxr_sim *sim = create(test_device(), SCENE(.seed = frames[i].seed, .cameras = 2));
        pictures[i] = take_depth(test_device(), sim, frames[i].camera, frames[i].time, VXR_U16,
                                 DEPTH(.dropouts = 0.5));
        double alike = 0;
        for (int pixel = 0; pixel < PIXELS; pixel++)
            alike += !((uint16_t *)pictures[i].data)[pixel] == !((uint16_t *)pictures->data)[pixel];
        assert_near(alike / PIXELS, frames[i].shared, 0.01);
        vxr_sim_destroy(&sim);
    }
    for (int i = 0; i < 6; i++)
        vxr_pixels_destroy(&pictures[i]);
}

/* The share of left pixels whose gray is found in the right view at the true disparity + offset. */
static double agreement(const vxr_sim *sim, const vxr_pixels pair[2], const vxr_pixels *depth,
                        double offset)
{
    const uint8_t *left = pair[0].data, *right = pair[1].data;
    double agreeing = 0, visible = 0;
    for (int i = 0; i < PIXELS; i++) {
        const double shift =
            vxr_sim_intrinsics(sim)->fx * vxr_sim_baseline(sim) / ((float *)depth->data)[i] +
            offset;
        const int whole = (int)shift;
        if (i % 424 <= whole)
            continue;
        const double gray =
            right[i - whole] + (right[i - whole - 1] - right[i - whole]) * (shift - whole);
        agreeing += fabs(gray - left[i]) < 3;
        visible++;
    }
    return agreeing / visible;
}

static void pairs_agree_at_the_true_disparity(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), SCENE(.baseline = 0.1));
    vxr_pixels depth = true_depth(sim, 0, 1), pair[2], noisy[2];
    take_pair(test_device(), sim, 1, VXR_OPTIONS(vxr_sim_stereo_options, .noise = VXR_SIM_NONE),
              pair);
    assert_near(agreement(sim, pair, &depth, 0), 1, 0.15);
    assert_near(agreement(sim, pair, &depth, 2), 0, 0.3);
    assert_near(agreement(sim, pair, &depth, -2), 0, 0.3);

    take_pair(test_device(), sim, 1, VXR_OPTIONS(vxr_sim_stereo_options, .noise = 4), noisy);
    double squares = 0, shared = 0;
    for (int i = 0; i < PIXELS; i++) {
        const int left = ((uint8_t *)noisy[0].data)[i] - ((uint8_t *)pair[0].data)[i];
        const int right = ((uint8_t *)noisy[1].data)[i] - ((uint8_t *)pair[1].data)[i];
        squares += left * left + right * right;
        shared += left * right;
    }
    assert_near(sqrt(squares / (2 * PIXELS)), 4, 0.1);
    assert_near(shared / PIXELS, 0, 0.3);
    for (int side = 0; side < 2; side++) {
        vxr_pixels_destroy(&pair[side]);
        vxr_pixels_destroy(&noisy[side]);
    }
    vxr_pixels_destroy(&depth);
    vxr_sim_destroy(&sim);
}

static void occupancy_agrees_with_distance(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), NULL);
    const double voxels[] = {0.05, 0.13};
    uint64_t rng = 1;
    for (int size = 0; size < 2; size++) {
        const double voxel = voxels[size], reach = voxel * sqrt(3) / 2;
        vxr_snapshot *truth = NULL;
        assert_ok(vxr_sim_occupancy(sim, 2, voxel, &truth));
        for (int i = 0; i < 100000; i++) {
            const double p[] = {test_random_unit(&rng) * 7 - 3.5, test_random_unit(&rng) * 6 - 3,
                                test_random_unit(&rng) * 3 - 0.2};
            const vxr_voxel at = {(int)floor(p[0] / voxel), (int)floor(p[1] / voxel),
                                  (int)floor(p[2] / voxel)};
            const double centre[] = {(at.x + 0.5) * voxel, (at.y + 0.5) * voxel,
                                     (at.z + 0.5) * voxel};
            const int value = vxr_snapshot_voxel(truth, at);
            if (value >= 0)
                assert_near(vxr_sim_distance(sim, 2, centre), 0, reach);
            else
                assert_int_equal(value != VXR_UNKNOWN, vxr_sim_distance(sim, 2, p) > 0);
        }
        vxr_snapshot_destroy(&truth);
    }
    vxr_sim_destroy(&sim);
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    vxr_device *device = test_device();
    vxr_stream *stream = test_stream();
    vxr_sim *sim = NULL;
    assert_fails(vxr_sim_create(&sim, device, SCENE(.cameras = -1)), VXR_ERROR_ARGUMENT, "not -1");
    assert_fails(vxr_sim_create(&sim, device, SCENE(.width = 64)), VXR_ERROR_ARGUMENT, "64x0");
    assert_fails(vxr_sim_create(&sim, device, SCENE(.baseline = NAN)), VXR_ERROR_ARGUMENT,
                 "baseline");
    sim = create(device, SCENE(.cameras = 2, .width = 8, .height = 6));

    vxr_image depth = {0}, gray = {0}, small = {0};
    vxr_snapshot *truth = NULL;
    assert_ok(vxr_image_create(&depth, device, 8, 6, VXR_U16, NULL));
    assert_ok(vxr_image_create(&gray, device, 8, 6, VXR_U8, NULL));
    assert_ok(vxr_image_create(&small, device, 8, 5, VXR_U16, NULL));
    assert_fails(vxr_sim_depth(stream, sim, 2, 0, depth, NULL), VXR_ERROR_ARGUMENT, "camera 2");
    assert_fails(vxr_sim_depth(stream, sim, 0, INFINITY, depth, NULL), VXR_ERROR_ARGUMENT, "time");
    assert_fails(vxr_sim_depth(stream, sim, 0, 0, small, NULL), VXR_ERROR_ARGUMENT, "8x5", "8x6");
    assert_fails(vxr_sim_depth(stream, sim, 0, 0, gray, NULL), VXR_ERROR_ARGUMENT, "u16 or f32");
    assert_fails(vxr_sim_depth(stream, sim, 0, 0, depth, DEPTH(.speckle = 2)), VXR_ERROR_ARGUMENT,
                 "speckle is 2");
    assert_fails(vxr_sim_depth(stream, sim, 0, 0, depth, DEPTH(.depth_scale = -1)),
                 VXR_ERROR_ARGUMENT, "depth_scale");
    assert_fails(vxr_sim_stereo(stream, sim, 0, 0, gray, depth, NULL), VXR_ERROR_ARGUMENT,
                 "right is u16");
    assert_fails(vxr_sim_stereo(stream, sim, 0, 0, gray, gray, NULL), VXR_ERROR_ARGUMENT,
                 "overlap");
    assert_fails(vxr_sim_occupancy(sim, 0, 0.001, &truth), VXR_ERROR_ARGUMENT, "voxel is 0.001");
    assert_ok(vxr_image_release(&depth));
    assert_ok(vxr_image_release(&gray));
    assert_ok(vxr_image_release(&small));
    vxr_sim_destroy(&sim);
}

static vxr_status use_everything(vxr_device *device, void *data)
{
    (void)data;
    vxr_sim *sim = NULL;
    vxr_image images[3] = {0};
    vxr_snapshot *truth = NULL;
    vxr_status status = vxr_sim_create(&sim, device, SCENE(.width = 8, .height = 6));
    for (int i = 0; i < 3 && status == VXR_OK; i++)
        status = vxr_image_create(&images[i], device, 8, 6, i ? VXR_U8 : VXR_F32, NULL);
    if (status == VXR_OK)
        status = vxr_sim_depth(vxr_device_stream(device), sim, 0, 0, images[0], NULL);
    if (status == VXR_OK)
        status = vxr_sim_stereo(vxr_device_stream(device), sim, 0, 0, images[1], images[2], NULL);
    if (status == VXR_OK)
        status = vxr_sim_occupancy(sim, 0, 0.5, &truth);
    vxr_snapshot_destroy(&truth);
    for (int i = 0; i < 3; i++)
        vxr_image_release(&images[i]);
    vxr_sim_destroy(&sim);
    return status;
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    (void)state;
    test_each_allocation_failing(use_everything, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_are_the_rooms),
        cmocka_unit_test(true_depth_is_the_first_surface),
        cmocka_unit_test(nothing_comes_very_near),
        cmocka_unit_test(every_device_gives_the_same_bits),
        cmocka_unit_test(noise_grows_with_the_square_of_depth),
        cmocka_unit_test(dropouts_and_speckle_take_their_shares),
        cmocka_unit_test(u16_is_rounded_and_never_wraps),
        cmocka_unit_test(each_frame_has_its_own_noise),
        cmocka_unit_test(pairs_agree_at_the_true_disparity),
        cmocka_unit_test(occupancy_agrees_with_distance),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
