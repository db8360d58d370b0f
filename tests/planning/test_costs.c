/* Costmaps that follow the ground, and their inflation: live, and as files. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/map_file.h>
#include <voxrig/query.h>

#include "scenes.h"

#define VOXEL 0.05

enum {
    LENGTH = 96,
    WIDTH = 24,
    LOWEST = -48,
    LAYERS = 96,
    OCCUPIED = 0,
    UNKNOWN = 205,
    FREE = 254,
};

/* By y and x, with the lowest y last, as in an image. */
typedef struct plan {
    uint8_t cells[WIDTH][LENGTH];
} plan;

static void set(vxr_snapshot *world, int x, int y, int z, int16_t log_odds)
{
    vxr_block *block =
        &world->blocks[x / 8 + LENGTH / 8 * (y / 8 + WIDTH / 8 * ((z - LOWEST) / 8))];
    block->x = x >> 3, block->y = y >> 3, block->z = z >> 3;
    block->log_odds[(x & 7) + 8 * (y & 7) + 64 * (z & 7)] = log_odds;
}

typedef double terrain(double x, double y);

/* Every voxel that the ground passes through, and free ones above them. Not yet tidy. */
static vxr_snapshot *world_of(terrain *height)
{
    vxr_snapshot *world = NULL;
    assert_ok(vxr_snapshot_create(&world, VOXEL, LENGTH * WIDTH * LAYERS / VXR_BLOCK_VOXELS));
    for (int i = 0; i < LENGTH * WIDTH; i++) {
        const int x = i % LENGTH, y = i / LENGTH;
        const double one = height((x + 0.01) * VOXEL, (y + 0.01) * VOXEL) / VOXEL,
                     other = height((x + 0.99) * VOXEL, (y + 0.99) * VOXEL) / VOXEL;
        for (int z = LOWEST; z < LOWEST + LAYERS; z++)
            set(world, x, y, z,
                z + 1 <= fmin(one, other) ? VXR_UNKNOWN
                : z <= fmax(one, other)   ? 100
                                          : -100);
    }
    return world;
}

/* Asserts that every back end gives the same. */
static plan draw(vxr_snapshot *world, const vxr_costmap_options *options,
                 const vxr_inflation_options *inflation)
{
    plan first = {0}, found;
    const vxr_pixels pixels = {
        .data = found.cells, .width = LENGTH, .height = WIDTH, .format = VXR_U8};
    assert_ok(vxr_snapshot_tidy(world));
    for (vxr_device *const *device = test_variants(); *device; device++) {
        vxr_stream *stream = vxr_device_stream(*device);
        vxr_map *map = scene_restore(*device, world);
        vxr_image cells = {0};
        assert_ok(vxr_image_create(&cells, *device, LENGTH, WIDTH, VXR_U8, NULL));
        assert_ok(inflation ? vxr_map_costs(stream, map, cells, options, inflation)
                            : vxr_map_costmap(stream, map, cells, options));
        assert_ok(vxr_image_download(stream, cells, &pixels));
        assert_ok(vxr_stream_wait(stream));
        if (device == test_variants())
            first = found;
        assert_memory_equal(&found, &first, sizeof found);
        assert_ok(vxr_image_release(&cells));
        vxr_map_destroy(&map);
    }
    return first;
}

static const vxr_costmap_options on_ground = {sizeof on_ground, .local_ground = true};

/* For x from `first` up to `end`. */
static void assert_strip(const plan *found, int first, int end, uint8_t cell)
{
    for (int i = 0; i < WIDTH * (end - first); i++)
        assert_int_equal(found->cells[i % WIDTH][first + i / WIDTH], cell);
}

static double cambered_ramp(double x, double y)
{
    return -0.4 + 0.18 * x - 0.05 * (y - 0.6) * (y - 0.6);
}

static double kerb(double x, double y)
{
    return 0.02 + 0.03 * y + (x > 2.4 ? 0.15 : 0);
}

static double dock(double x, double y)
{
    (void)y;
    return x < 2.4 ? 0.02 : -2.2;
}

static double level(double x, double y)
{
    (void)x, (void)y;
    return 0.02;
}

static void ramps_and_camber_are_free(void **unused)
{
    (void)unused;
    vxr_snapshot *world = world_of(cambered_ramp);
    plan found = draw(world, &on_ground, NULL);
    assert_strip(&found, 0, LENGTH, FREE);
    found = draw(world, NULL, NULL);
    assert_strip(&found, 70, LENGTH, OCCUPIED);
    found = draw(world, VXR_OPTIONS(vxr_costmap_options, .local_ground = true, .max_slope = 0.03),
                 NULL);
    assert_strip(&found, 25, LENGTH, OCCUPIED);
    vxr_snapshot_destroy(&world);
}

static void a_kerb_is_lethal_but_not_its_pavement(void **unused)
{
    (void)unused;
    vxr_snapshot *world = world_of(kerb);
    const plan found = draw(world, &on_ground, NULL);
    assert_strip(&found, 0, 48, FREE);
    assert_strip(&found, 48, 50, OCCUPIED);
    assert_strip(&found, 60, LENGTH, FREE);
    vxr_snapshot_destroy(&world);
}

static void a_drop_is_lethal_even_if_its_bottom_is_unseen(void **unused)
{
    (void)unused;
    for (int seen_from = LOWEST; seen_from < 0; seen_from += 43) {
        vxr_snapshot *world = world_of(dock);
        for (int i = 0; i < LENGTH * WIDTH * (seen_from - LOWEST); i++)
            set(world, i % LENGTH, i / LENGTH % WIDTH, LOWEST + i / LENGTH / WIDTH, VXR_UNKNOWN);
        const plan found = draw(world, &on_ground, NULL);
        assert_strip(&found, 0, 27, FREE);
        assert_strip(&found, 40, 48, OCCUPIED);
        vxr_snapshot_destroy(&world);
    }
}

static void tables_are_no_ground_and_wild_readings_no_pits(void **unused)
{
    (void)unused;
    vxr_snapshot *world = world_of(level);
    for (int i = 0; i < 16 * WIDTH; i++) {
        for (int z = 0; z <= 15; z++) /* the floor under the table was not seen */
            set(world, 10 + i % 16, i / 16, z, z == 15 ? 100 : VXR_UNKNOWN);
        set(world, 40 + i % 16, i / 16, 40, 100); /* a ceiling */
    }
    for (int z = -20; z <= 0; z++)
        set(world, 70 - z / 2, 12, z, z == -20 ? 100 : -100);
    for (int i = 0; i < 9; i++) { /* a reflection */
        set(world, 60 + i % 3, 5 + i / 3, -30, 100);
        set(world, 60 + i % 3, 5 + i / 3, -29, -100);
    }
    uint64_t state = 1;
    for (int i = 0; i < 16 * WIDTH * 3; i++) /* wild rays, under the table */
        set(world, 10 + i % 16, i / 16 % WIDTH, (int)test_random_between(&state, -40, -1), -100);
    const plan found = draw(world, &on_ground, NULL);
    assert_strip(&found, 0, 10, FREE);
    assert_strip(&found, 10, 26, OCCUPIED);
    assert_strip(&found, 26, LENGTH, FREE);
    vxr_snapshot_destroy(&world);
}

/* The inflation layer's rule, from every occupied cell in turn. */
static uint8_t nav2_cost(const plan *cells, int x, int y, const vxr_inflation_options *options)
{
    int most = 0;
    for (int i = 0; i < LENGTH * WIDTH; i++) {
        if (cells->cells[i / LENGTH][i % LENGTH] != OCCUPIED)
            continue;
        const int across = i % LENGTH - x, down = i / LENGTH - y;
        const double distance = sqrt(across * across + down * down), metres = distance * VOXEL;
        if (distance > ceil(options->inflation_radius / VOXEL))
            continue;
        const int cost = distance == 0 ? 254
                         : metres <= options->inscribed_radius
                             ? 253
                             : (int)(252 * exp(-options->cost_scaling_factor *
                                               (metres - options->inscribed_radius)));
        most = cost > most ? cost : most;
    }
    return cells->cells[y][x] == UNKNOWN && most < 253 ? 255 : (uint8_t)most;
}

static void costs_are_nav2s_and_count_what_lies_outside(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    vxr_snapshot *world = world_of(level);
    for (int i = 0; i < 90; i++) {
        const int x = (int)test_random_between(&state, 0, LENGTH - 1),
                  y = (int)test_random_between(&state, 0, WIDTH - 1);
        for (int z = 0; z < 40; z++)
            set(world, x, y, z, i % 10 ? VXR_UNKNOWN : 100);
    }
    const vxr_inflation_options inflation = {sizeof inflation, 0.62, 0.17, 3};
    const plan cells = draw(world, NULL, NULL), costs = draw(world, NULL, &inflation);
    const plan shifted =
        draw(world, VXR_OPTIONS(vxr_costmap_options, .origin = {0, 12 * VOXEL}), &inflation);
    for (int i = 0; i < LENGTH * WIDTH; i++)
        assert_int_equal(costs.cells[i / LENGTH][i % LENGTH],
                         nav2_cost(&cells, i % LENGTH, i / LENGTH, &inflation));
    assert_memory_equal(shifted.cells[12], costs.cells[0], sizeof(uint8_t[12][LENGTH]));
    vxr_snapshot_destroy(&world);
}

static plan saved(const vxr_snapshot *world, const vxr_map_write_options *options)
{
    plan found;
    vxr_pixels image = {0};
    assert_ok(vxr_map_file_write(test_path("plan.yaml"), world, options));
    assert_ok(vxr_image_file_read(test_path("plan.pgm"), &image));
    assert_true(image.width == LENGTH && image.height == WIDTH);
    for (int row = 0; row < WIDTH; row++)
        memcpy(found.cells[row], vxr_pixels_row(&image, row), LENGTH);
    vxr_pixels_destroy(&image);
    return found;
}

static void files_hold_what_the_live_map_gives(void **unused)
{
    (void)unused;
    vxr_snapshot *world = world_of(kerb);
    vxr_map_write_options options = {sizeof options, .up = VXR_UP_Z, .local_ground = true};
    const plan cells = draw(world, &on_ground, NULL);
    plan found = saved(world, &options);
    assert_memory_equal(&found, &cells, sizeof found);

    options.inflation_radius = 0.3;
    found = saved(world, &options);
    assert_strip(&found, 0, 42, 0);
    assert_strip(&found, 45, 46, 59); /* 252 exp(-0.5) is 152, of 1 to 252, in 1 to 98 */
    assert_strip(&found, 46, 48, 99);
    assert_strip(&found, 48, 50, 100);
    options.local_ground = false;
    options.band_low = 0.15, options.band_high = 1;
    found = saved(world, &options);
    assert_strip(&found, 45, 46, 59);
    assert_strip(&found, 48, LENGTH, 100);
    vxr_snapshot_destroy(&world);
}

static void senseless_options_are_named(void **unused)
{
    (void)unused;
    const struct {
        vxr_map_write_options options;
        const char *word;
    } cases[] = {
        {{sizeof cases->options, .max_slope = 0.1}, "local_ground"},
        {{sizeof cases->options, .local_ground = true, .max_slope = 15}, "max_slope"},
        {{sizeof cases->options, .inflation_radius = NAN}, "inflation_radius"},
        {{sizeof cases->options, .inflation_radius = 0.2, .inscribed_radius = 0.3},
         "inscribed_radius"},
        {{sizeof cases->options, .cost_scaling_factor = -1}, "cost_scaling_factor"},
    };
    vxr_snapshot *world = world_of(level);
    assert_ok(vxr_snapshot_tidy(world));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(vxr_map_file_write(test_path("bad.yaml"), world, &cases[i].options),
                     VXR_ERROR_ARGUMENT, cases[i].word);
    vxr_snapshot_destroy(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ramps_and_camber_are_free),
        cmocka_unit_test(a_kerb_is_lethal_but_not_its_pavement),
        cmocka_unit_test(a_drop_is_lethal_even_if_its_bottom_is_unseen),
        cmocka_unit_test(tables_are_no_ground_and_wild_readings_no_pits),
        cmocka_unit_test(costs_are_nav2s_and_count_what_lies_outside),
        cmocka_unit_test(files_hold_what_the_live_map_gives),
        cmocka_unit_test(senseless_options_are_named),
    };
    return test_main(tests);
}
