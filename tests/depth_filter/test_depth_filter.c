#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"
#include "support/test.h"

#define FILTERS(...) VXR_OPTIONS(vxr_depth_filter_options, __VA_ARGS__)

static bool chance(uint64_t *random, double probability)
{
    return test_random_unit(random) < probability;
}

static double between(uint64_t *random, double low, double high)
{
    return low + (high - low) * test_random_unit(random);
}

/* Sloping patches with noise, holes, strays, and values that are no depth at all. */
static vxr_pixels make_scene(uint64_t *random, const vxr_pixels *shape, double holes, double scale)
{
    static const float oddities[] = {0, NAN, -1, INFINITY, -INFINITY, 1e30f, 1e-42f, 1e-9f};
    vxr_pixels scene = {0};
    assert_ok(vxr_pixels_create(&scene, shape->width, shape->height, shape->format));
    for (int i = 0; i < scene.width * scene.height; i++) {
        const int x = i % scene.width, y = i / scene.width;
        const double surface = 0.6 + (x / 13 + y / 9) % 4 * 0.7 + 0.002 * x;
        const double metres =
            chance(random, 0.05) ? between(random, 0.1, 6) : surface + between(random, 0, 0.03);
        const bool hole = chance(random, holes);
        const int oddity = test_random_between(random, 0, holes > 0.9 ? 2 : 7);
        if (scene.format == VXR_U16)
            ((uint16_t *)scene.data)[i] = hole ? oddity % 2 * 65535 : (uint16_t)(metres / scale);
        else
            ((float *)scene.data)[i] = hole ? oddities[oddity] : (float)(metres / scale);
    }
    return scene;
}

static vxr_depth_filter_options random_options(uint64_t *random, uint64_t seed)
{
    vxr_depth_filter_options options = VXR_SIZED(vxr_depth_filter_options);
    options.depth_scale = chance(random, 0.5) ? 0.001 : 0.0002;
    options.min_depth = chance(random, 0.3) ? between(random, 0, 1) : 0;
    options.max_depth = chance(random, 0.3) ? between(random, 1, 3) : INFINITY;
    options.decimation = seed % 4 < 2 ? 1 : 2 + (int)(seed / 4 % 7);
    options.remove_flying = chance(random, 0.5);
    options.flying_step = between(random, 0.005, 0.1);
    options.spatial = chance(random, 0.5);
    options.spatial_iterations = test_random_between(random, 1, 5);
    options.spatial_alpha = fmin(between(random, 0.1, 1.1), 1);
    options.spatial_delta = between(random, 0.005, 0.05);
    options.temporal = chance(random, 0.7);
    options.persistence = options.temporal ? (vxr_persistence)(seed % 9) : VXR_PERSIST_NEVER;
    options.temporal_alpha = between(random, 0.1, 1);
    options.temporal_delta = between(random, 0.005, 0.05);
    options.stereo = chance(random, 0.3);
    options.fill = (vxr_hole_fill)test_random_between(random, 0, 3);
    options.fill_radius = chance(random, 0.5) ? test_random_between(random, 1, 40) : INT32_MAX;
    return options;
}

static void run_trial(vxr_device *device, uint64_t seed, int width, int height, int frames)
{
    static const double hole_rates[] = {0.02, 0.2, 0.5, 0.99};
    uint64_t random = seed;
    vxr_stream *stream = vxr_device_stream(device);
    oracle plain = {random_options(&random, seed)};
    const int side = plain.options.decimation;
    const vxr_pixels shape = {NULL, 0, width + side - 1, height + side - 1,
                              seed % 2 ? VXR_U16 : VXR_F32};
    const double holes = hole_rates[test_random_between(&random, 0, 3)];
    vxr_depth_filter *filter = NULL;
    assert_ok(vxr_depth_filter_create(&filter, device, shape.width, shape.height, shape.format,
                                      &plain.options));
    test_guarded in = test_guarded_create(&random, stream, shape.width, shape.height, shape.format);
    test_guarded out =
        test_guarded_create(&random, stream, shape.width / side, shape.height / side, shape.format);
    const vxr_image target = side == 1 && chance(&random, 0.3) ? in.image : out.image;

    for (int i = 0; i < (plain.options.temporal ? frames : 2); i++) {
        if (chance(&random, 0.05)) {
            assert_ok(vxr_depth_filter_reset(stream, filter));
            oracle_forget(&plain);
        }
        vxr_pixels scene = make_scene(&random, &shape, holes, plain.options.depth_scale);
        assert_ok(vxr_image_upload(stream, &scene, in.image));
        assert_ok(vxr_depth_filter_apply(stream, filter, in.image, target));
        vxr_pixels actual = test_download(stream, target), expected = oracle_clean(&plain, &scene);
        assert_pixels_equal(&actual, &expected);
        vxr_pixels_destroy(&scene);
        vxr_pixels_destroy(&actual);
        vxr_pixels_destroy(&expected);
    }
    test_guarded_release(&in);
    test_guarded_release(&out);
    vxr_depth_filter_destroy(&filter);
    oracle_forget(&plain);
}

static void random_chains_equal_the_oracle(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (vxr_device *const *device = test_variants(); *device; device++) {
        for (int i = 0; i < (test_on_gpu() ? 260 : 65); i++, seed++)
            run_trial(*device, seed, 1 + (int)(seed * 37 % 130), 1 + (int)(seed * 11 % 37), 11);
        for (int i = 0; i < (test_on_gpu() ? 8 : 2); i++, seed++)
            run_trial(*device, seed, 284 + i, 131, 2);
    }
}

/* Worked examples, in millimetres */

enum {
    WIDTH = 32,
    HEIGHT = 24
};

typedef uint16_t scene[HEIGHT][WIDTH];

static vxr_depth_filter *filter_for_scenes(const vxr_depth_filter_options *options)
{
    vxr_depth_filter *filter = NULL;
    assert_ok(vxr_depth_filter_create(&filter, test_device(), WIDTH, HEIGHT, VXR_U16, options));
    return filter;
}

static void clean(vxr_depth_filter *filter, scene depth)
{
    const vxr_pixels pixels = {depth, sizeof *depth, WIDTH, HEIGHT, VXR_U16};
    vxr_image image = test_upload(test_stream(), &pixels);
    assert_ok(vxr_depth_filter_apply(test_stream(), filter, image, image));
    assert_ok(vxr_image_download(test_stream(), image, &pixels));
    assert_ok(vxr_image_release(&image));
}

static void clean_once(scene depth, const vxr_depth_filter_options *options)
{
    vxr_depth_filter *filter = filter_for_scenes(options);
    clean(filter, depth);
    vxr_depth_filter_destroy(&filter);
}

static int two_walls(int x)
{
    return x < WIDTH / 2 ? 1000 : 2000;
}

/* Column 16 is `between`. */
static void draw_walls(scene depth, uint16_t between)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            depth[y][x] = x == WIDTH / 2 ? between : (uint16_t)two_walls(x);
}

static void smoothing_lowers_noise_and_keeps_the_edge(void **state)
{
    (void)state;
    uint64_t random = 3;
    scene depth;
    int before = 0, after = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int noise = test_random_between(&random, -9, 9);
        depth[i / WIDTH][i % WIDTH] = (uint16_t)(two_walls(i % WIDTH) + noise);
        before += noise * noise;
    }
    clean_once(depth, FILTERS(.spatial = true));
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int error = depth[i / WIDTH][i % WIDTH] - two_walls(i % WIDTH);
        assert_true(abs(error) <= 4);
        after += error * error;
    }
    assert_true(after * 16 < before);
}

static void flying_pixels_go_and_the_walls_stay(void **state)
{
    (void)state;
    scene depth, expected;
    draw_walls(depth, 1400);
    draw_walls(expected, 0);
    depth[5][5] = 3000;
    expected[5][5] = 0;
    clean_once(depth, FILTERS(.remove_flying = true));
    assert_memory_equal(depth, expected, sizeof depth);
}

static void holes_take_the_chosen_side(void **state)
{
    (void)state;
    static const uint16_t chosen[] = {0, 1000, 2000, 1000};
    for (int fill = 0; fill < 4; fill++) {
        scene depth, expected;
        draw_walls(depth, 65535);
        draw_walls(expected, chosen[fill]);
        clean_once(depth, FILTERS(.fill = (vxr_hole_fill)fill));
        assert_memory_equal(depth, expected, sizeof depth);
    }
}

static void the_range_includes_its_ends(void **state)
{
    (void)state;
    for (int end = 1; end < 9000; end += 97) {
        scene depth = {{end - 1, end, end + 1}};
        clean_once(depth, FILTERS(.min_depth = end / 1000.0, .max_depth = end / 1000.0));
        assert_memory_equal(depth, ((uint16_t[]){0, end, 0}), 3 * sizeof(uint16_t));
    }
}

static void time_blends_jumps_and_persists(void **state)
{
    (void)state;
    static const uint16_t given[] = {1000, 1010, 0, 0, 0, 0, 1500, 0};
    static const uint16_t expected[] = {1000, 1004, 1004, 1004, 1004, 0, 1500, 0};
    vxr_depth_filter *filter =
        filter_for_scenes(FILTERS(.temporal = true, .persistence = VXR_PERSIST_2_OF_4));
    for (int i = 0; i < 8; i++) {
        scene depth = {{given[i]}};
        clean(filter, depth);
        assert_int_equal(depth[0][0], expected[i]);
    }
    vxr_depth_filter_destroy(&filter);
}

static void a_decimated_pixel_looks_through_its_blocks_centre(void **state)
{
    (void)state;
    const vxr_intrinsics full = {
        641, 480, 520, 515, 318.6, 255.3, VXR_LENS_BROWN_CONRADY, {0.1, -0.05, 0.001, 0.002}};
    for (int side = 1; side <= VXR_MAX_DECIMATION; side++) {
        vxr_intrinsics small = full;
        assert_ok(vxr_intrinsics_decimate(&small, side, &small));
        assert_int_equal(small.width, 641 / side);
        assert_int_equal(small.height, 480 / side);
        double ray[2], pixel[2];
        assert_true(vxr_intrinsics_unproject(&small, (double[]){7, 50}, ray));
        assert_true(vxr_intrinsics_project(&full, ray, pixel));
        assert_true(fabs(pixel[0] - (7 * side + 8 * side - 1) / 2.0) < 1e-6);
        assert_true(fabs(pixel[1] - (50 * side + 51 * side - 1) / 2.0) < 1e-6);
    }
}

#define REFUSED(word, ...)                                                                         \
    assert_fails(                                                                                  \
        vxr_depth_filter_create(&filter, test_device(), 8, 3, VXR_U16, FILTERS(__VA_ARGS__)),      \
        VXR_ERROR_ARGUMENT, word)

static void what_makes_no_sense_is_named(void **state)
{
    (void)state;
    vxr_depth_filter *filter = NULL;
    REFUSED("depth_scale is -1", .depth_scale = -1);
    REFUSED("beyond max_depth", .min_depth = 3, .max_depth = 2);
    REFUSED("max_depth", .max_depth = NAN);
    REFUSED("decimation is 9", .decimation = 9);
    REFUSED("leaves nothing of 8x3", .decimation = 4);
    REFUSED("spatial_alpha is 1.5", .spatial_alpha = 1.5);
    REFUSED("spatial_iterations is 6", .spatial_iterations = 6);
    REFUSED("temporal_delta", .temporal_delta = INFINITY);
    REFUSED("needs the temporal", .persistence = VXR_PERSIST_ALWAYS);
    REFUSED("fill is 4", .fill = (vxr_hole_fill)4);
    REFUSED("fill_radius is -2", .fill_radius = -2);
    assert_fails(vxr_depth_filter_create(&filter, test_device(), 8, 8, VXR_U8, NULL),
                 VXR_ERROR_ARGUMENT, "u16 or f32");
    assert_fails(vxr_depth_filter_create(&filter, test_device(), 70000, 8, VXR_U16, NULL),
                 VXR_ERROR_LIMIT, "65535");

    filter = filter_for_scenes(FILTERS(.decimation = 2));
    vxr_image image = {0};
    assert_ok(vxr_image_create(&image, test_device(), WIDTH, HEIGHT, VXR_U16, NULL));
    assert_fails(vxr_depth_filter_apply(test_stream(), filter, image, image), VXR_ERROR_ARGUMENT,
                 "target is 32x24", "16x12");
    assert_ok(vxr_image_release(&image));
    vxr_depth_filter_destroy(&filter);
}

static vxr_status whole_chain(vxr_device *device, void *data)
{
    (void)data;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_depth_filter *filter = NULL;
    vxr_image image = {0};
    VXR_TRY(vxr_depth_filter_create(
        &filter, device, WIDTH, HEIGHT, VXR_U16,
        FILTERS(.remove_flying = true, .spatial = true, .temporal = true, .fill = VXR_FILL_LEFT)));
    vxr_status status = vxr_image_create(&image, device, WIDTH, HEIGHT, VXR_U16, NULL);
    status = status ? status : vxr_image_fill(stream, image, 3);
    status = status ? status : vxr_depth_filter_apply(stream, filter, image, image);
    status = status ? status : vxr_depth_filter_reset(stream, filter);
    vxr_depth_filter_destroy(&filter);
    assert_ok(vxr_image_release(&image));
    return status;
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    (void)state;
    test_each_allocation_failing(whole_chain, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chains_equal_the_oracle),
        cmocka_unit_test(smoothing_lowers_noise_and_keeps_the_edge),
        cmocka_unit_test(flying_pixels_go_and_the_walls_stay),
        cmocka_unit_test(holes_take_the_chosen_side),
        cmocka_unit_test(the_range_includes_its_ends),
        cmocka_unit_test(time_blends_jumps_and_persists),
        cmocka_unit_test(a_decimated_pixel_looks_through_its_blocks_centre),
        cmocka_unit_test(what_makes_no_sense_is_named),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
