/* The whole mesh: against the oracle, against geometry, and as calls. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/sim.h>

#include "oracle.h"
#include "shapes.h"
#include "support/late.h"

static const vxr_voxel around_zero = {-2, -1, -2};

static vxr_mesh *mesh_of(const vxr_snapshot *snapshot, const vxr_mesh_options *options)
{
    vxr_map *map = shape_restore(test_device(), snapshot);
    vxr_mesh *mesh = shape_mesh(test_stream(), map, options);
    vxr_map_destroy(&map);
    return mesh;
}

static void release_buffers(vxr_mesh_buffers *buffers)
{
    assert_ok(vxr_buffer_release(&buffers->positions));
    assert_ok(vxr_buffer_release(&buffers->normals));
    assert_ok(vxr_buffer_release(&buffers->colours));
    assert_ok(vxr_buffer_release(&buffers->triangles));
}

static void *download(vxr_stream *stream, vxr_buffer buffer, size_t bytes)
{
    void *data = malloc(bytes + 1);
    assert_ok(vxr_buffer_download(stream, buffer, data, bytes));
    return data;
}

static void assert_map_gives(vxr_device *device, const vxr_snapshot *snapshot,
                             const vxr_mesh_options *options, const vxr_mesh *expected)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_map *map = shape_restore(device, snapshot);
    vxr_mesh *mesh = shape_mesh(stream, map, options);
    assert_meshes_equal(mesh, expected);
    vxr_mesh_destroy(&mesh);

    vxr_mesh_buffers buffers = VXR_SIZED(vxr_mesh_buffers);
    assert_ok(vxr_map_mesh_buffers(stream, map, &buffers, options));
    vxr_mesh copy = {snapshot->voxel, {0}, buffers.vertex_count, buffers.triangle_count};
    memcpy(copy.origin, buffers.origin, sizeof copy.origin);
    copy.positions = download(stream, buffers.positions, 12 * copy.vertex_count);
    copy.normals = download(stream, buffers.normals, 12 * copy.vertex_count);
    copy.colours = download(stream, buffers.colours, 4 * copy.vertex_count);
    copy.triangles = download(stream, buffers.triangles, 12 * copy.triangle_count);
    assert_meshes_equal(&copy, expected);
    oracle_mesh_free(&copy);
    release_buffers(&buffers);
    vxr_map_destroy(&map);
}

static void every_device_agrees_with_the_oracle(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < 2; seed++) {
        uint64_t state = seed;
        vxr_snapshot *snapshot = shape_snapshot(0.03, around_zero, 3, shape_noise_field, &state);
        const vxr_mesh_options *options = VXR_OPTIONS(vxr_mesh_options, .min_weight = 1.5 * seed);
        vxr_mesh expected = oracle_mesh(snapshot, seed ? 384 : 3);
        assert_true(expected.triangle_count > 5000);
        assert_manifold(&expected);
        for (vxr_device *const *device = test_variants(); *device; device++)
            assert_map_gives(*device, snapshot, options, &expected);
        vxr_device *late = late_kernel_device(NULL);
        assert_map_gives(late, snapshot, options, &expected);
        assert_ok(vxr_device_destroy(&late));

        vxr_mesh *mesh = NULL;
        assert_ok(vxr_snapshot_mesh(snapshot, &mesh, options));
        assert_meshes_equal(mesh, &expected);
        vxr_mesh_destroy(&mesh);
        oracle_mesh_free(&expected);
        vxr_snapshot_destroy(&snapshot);
    }
}

/* Random signs inside a skin of free space: each case, many times, beside every kind of face. */
static void sponge_field(void *data, vxr_voxel voxel, vxr_surface_sample *sample,
                         vxr_surface_colour *colour)
{
    (void)colour;
    const bool is_skin = voxel.x % 31 == 0 || voxel.y % 31 == 0 || voxel.z % 31 == 0;
    *sample = (vxr_surface_sample){(int16_t)(is_skin ? 1 : test_random_between(data, -2, 1)), 3};
}

static void any_solid_that_is_seen_all_round_is_closed(void **unused)
{
    (void)unused;
    uint64_t state = 7;
    vxr_snapshot *snapshot = shape_snapshot(0.05, around_zero, 4, sponge_field, &state);
    vxr_mesh *mesh = mesh_of(snapshot, NULL);
    assert_true(mesh->triangle_count > 50000);
    assert_int_equal(assert_manifold(mesh), 0);
    vxr_mesh_destroy(&mesh);
    vxr_snapshot_destroy(&snapshot);
}

static double volume_of(const vxr_mesh *mesh)
{
    double volume = 0;
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i / 3];
        const float *a = mesh->positions[corners[0]], *b = mesh->positions[corners[1]],
                    *c = mesh->positions[corners[2]];
        const size_t u = (i + 1) % 3, v = (i + 2) % 3;
        volume += a[i % 3] * ((double)b[u] * c[v] - (double)b[v] * c[u]) / 6;
    }
    return volume;
}

/* `centre` and `radius` are metres, and `tolerance` is voxels. */
static void assert_ball(const vxr_mesh *mesh, const double centre[3], double radius,
                        double tolerance)
{
    assert_int_equal(assert_manifold(mesh), 0);
    assert_int_equal(2 * mesh->vertex_count - mesh->triangle_count, 4); /* one part, no handles */
    double worst = 0;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        double square = 0, outward = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double offset = mesh->origin[axis] - centre[axis] + mesh->positions[i][axis];
            square += offset * offset;
            outward += offset * mesh->normals[i][axis];
        }
        worst = fmax(worst, fabs(sqrt(square) - radius) / mesh->voxel);
        assert_true(outward / radius > 1 - tolerance / 2);
    }
    print_message("the worst vertex is %.3f voxels off the sphere\n", worst);
    assert_true(worst <= tolerance);
    assert_float_equal(volume_of(mesh) / (4 * M_PI / 3 * pow(radius, 3)), 1, 0.03);
}

static void a_ball_keeps_its_shape_however_far_away(void **unused)
{
    (void)unused;
    shape_ball ball = {{15.3, 16, 16.5}, 10};
    const int32_t starts[] = {-2, 2000, 2100, -30000000, VXR_MAX_VOXEL_INDEX / 8 - 4};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        const vxr_voxel first = {starts[i], -1, -starts[i] / 2};
        vxr_snapshot *snapshot = shape_snapshot(0.02, first, 4, shape_ball_field, &ball);
        vxr_mesh *mesh = mesh_of(snapshot, NULL);
        const double centre[3] = {(8.0 * first.x + ball.centre[0]) * 0.02,
                                  (8.0 * first.y + ball.centre[1]) * 0.02,
                                  (8.0 * first.z + ball.centre[2]) * 0.02};
        assert_ball(mesh, centre, 0.2, 0.02);
        assert_int_equal(mesh->origin[0] == 0, i < 2);
        vxr_mesh_destroy(&mesh);
        vxr_snapshot_destroy(&snapshot);
    }
}

static vxr_mesh *mesh_of_simulated_sphere(double voxel, bool is_exact)
{
    vxr_sim *sim = NULL;
    vxr_camera *camera = NULL;
    vxr_map *map = NULL;
    vxr_image depth = {0};
    assert_ok(
        vxr_sim_create(&sim, test_device(), VXR_OPTIONS(vxr_sim_options, .scene = VXR_SIM_SPHERE)));
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    assert_ok(vxr_camera_create(&camera, test_device(), lens, NULL));
    assert_ok(vxr_image_create(&depth, test_device(), lens->width, lens->height, VXR_U16, NULL));
    assert_ok(vxr_map_create(&map, test_device(),
                             VXR_OPTIONS(vxr_map_options, .voxel = voxel, .surface = true)));
    for (int i = 0; i < 40; i++) {
        const double time = VXR_SIM_TURN * i / 40;
        vxr_pose pose;
        assert_ok(vxr_sim_pose(sim, 0, time, &pose));
        assert_ok(vxr_sim_depth(
            test_stream(), sim, 0, time, depth,
            VXR_OPTIONS(vxr_sim_depth_options, .speckle = VXR_SIM_NONE, .exact = is_exact)));
        assert_ok(vxr_map_add_depth(test_stream(), map, camera, depth, &pose, NULL));
    }
    vxr_mesh *mesh = shape_mesh(test_stream(), map, NULL);
    assert_ok(vxr_image_release(&depth));
    vxr_map_destroy(&map);
    vxr_camera_destroy(&camera);
    vxr_sim_destroy(&sim);
    return mesh;
}

static void a_sphere_that_a_camera_saw_is_closed_and_true(void **unused)
{
    (void)unused;
    for (int i = 0; i < 4; i++) {
        vxr_mesh *mesh = mesh_of_simulated_sphere(i < 2 ? 0.05 : 0.02, i % 2);
        assert_ball(mesh, (double[3]){0.03, 0.03, 0.03}, 0.5, 0.2);
        vxr_mesh_destroy(&mesh);
    }
}

static shape_ball large_ball = {{20, 20, 20}, 7}, small_ball = {{5, 5, 5}, 2};

static void two_balls_field(void *data, vxr_voxel voxel, vxr_surface_sample *sample,
                            vxr_surface_colour *colour)
{
    (void)data;
    shape_ball_field(&large_ball, voxel, sample, colour);
    shape_ball_field(&small_ball, voxel, sample, colour);
}

static void small_islands_are_dropped(void **unused)
{
    (void)unused;
    vxr_snapshot *both = shape_snapshot(0.1, around_zero, 4, two_balls_field, NULL);
    vxr_snapshot *large = shape_snapshot(0.1, around_zero, 4, shape_ball_field, &large_ball);
    vxr_mesh *all = mesh_of(both, NULL), *one = mesh_of(large, NULL);
    assert_true(all->triangle_count > one->triangle_count);
    /* The spheres have 0.50 and 6.16 square metres, and their meshes a little less. */
    const vxr_mesh none = {0.1};
    const vxr_mesh *const expected[] = {all, one, one, &none};
    const double areas[] = {0.42, 0.51, 6.0, 6.2};
    for (int i = 0; i < 4; i++)
        assert_map_gives(test_device(), both, VXR_OPTIONS(vxr_mesh_options, .min_island = areas[i]),
                         expected[i]);
    vxr_mesh_destroy(&all);
    vxr_mesh_destroy(&one);
    vxr_snapshot_destroy(&both);
    vxr_snapshot_destroy(&large);
}

static void a_surface_too_wide_for_floats_is_refused(void **unused)
{
    (void)unused;
    shape_ball ball = {{8, 8, 8}, 6};
    vxr_snapshot *snapshot = shape_snapshot(0.05, around_zero, 2, shape_ball_field, &ball);
    vxr_surface_block *blocks = snapshot->layers[0].blocks;
    blocks[snapshot->layers[0].count - 1].x = 300000;
    vxr_mesh *mesh = NULL;
    assert_fails(vxr_snapshot_mesh(snapshot, &mesh, NULL), VXR_ERROR_LIMIT, "120001 m wide in x");
    assert_null(mesh);
    vxr_snapshot_destroy(&snapshot);
}

static void calls_that_make_no_sense_are_refused(void **unused)
{
    (void)unused;
    vxr_stream *stream = test_stream();
    vxr_map *plain = NULL, *empty = NULL;
    vxr_snapshot *snapshot = NULL;
    vxr_mesh *mesh = NULL;
    assert_ok(vxr_map_create(&plain, test_device(), NULL));
    assert_ok(vxr_map_create(&empty, test_device(), VXR_OPTIONS(vxr_map_options, .surface = true)));
    assert_ok(vxr_map_snapshot(stream, plain, &snapshot));
    assert_fails(vxr_map_mesh(stream, plain, &mesh, NULL), VXR_ERROR_ARGUMENT, "no surface layer");
    assert_fails(vxr_snapshot_mesh(snapshot, &mesh, NULL), VXR_ERROR_ARGUMENT, "no surface layer");
    assert_fails(vxr_map_mesh(stream, NULL, &mesh, NULL), VXR_ERROR_HANDLE, "NULL");
    assert_fails(
        vxr_map_mesh(stream, empty, &mesh, VXR_OPTIONS(vxr_mesh_options, .min_weight = NAN)),
        VXR_ERROR_ARGUMENT, "min_weight");
    assert_fails(
        vxr_map_mesh(stream, empty, &mesh, VXR_OPTIONS(vxr_mesh_options, .min_island = -1)),
        VXR_ERROR_ARGUMENT, "min_island");

    mesh = shape_mesh(stream, empty, NULL);
    assert_int_equal(mesh->vertex_count + mesh->triangle_count, 0);
    assert_fails(vxr_map_mesh(stream, empty, &mesh, NULL), VXR_ERROR_LEAK, "mesh");
    vxr_mesh_buffers buffers = VXR_SIZED(vxr_mesh_buffers);
    assert_ok(vxr_map_mesh_buffers(stream, empty, &buffers, NULL));
    assert_fails(vxr_map_mesh_buffers(stream, empty, &buffers, NULL), VXR_ERROR_LEAK, "release");
    release_buffers(&buffers);
    vxr_mesh_destroy(&mesh);
    vxr_snapshot_destroy(&snapshot);
    vxr_map_destroy(&plain);
    vxr_map_destroy(&empty);
}

static vxr_status mesh_in_each_way(vxr_device *device, void *snapshot)
{
    vxr_stream *stream = vxr_device_stream(device);
    const vxr_mesh_options *islands = VXR_OPTIONS(vxr_mesh_options, .min_island = 0.01);
    vxr_status met = VXR_OK;
    vxr_map *map = NULL;
    vxr_mesh *mesh = NULL, *other = NULL;
    vxr_mesh_buffers buffers = VXR_SIZED(vxr_mesh_buffers);
    TEST_SURVIVE(met, vxr_map_restore(&map, device, snapshot, NULL));
    TEST_SURVIVE(met, vxr_map_mesh(stream, map, &mesh, islands));
    TEST_SURVIVE(met, vxr_snapshot_mesh(snapshot, &other, NULL));
    assert_meshes_equal(mesh, other);
    TEST_SURVIVE(met, vxr_map_mesh_buffers(stream, map, &buffers, NULL));
    release_buffers(&buffers);
    vxr_mesh_destroy(&mesh);
    vxr_mesh_destroy(&other);
    vxr_map_destroy(&map);
    return met;
}

static void running_out_of_memory_leaks_nothing(void **unused)
{
    (void)unused;
    vxr_snapshot *snapshot = shape_snapshot(0.1, around_zero, 2, shape_ball_field, &small_ball);
    test_each_allocation_failing(mesh_in_each_way, snapshot);
    vxr_snapshot_destroy(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_device_agrees_with_the_oracle),
        cmocka_unit_test(any_solid_that_is_seen_all_round_is_closed),
        cmocka_unit_test(a_ball_keeps_its_shape_however_far_away),
        cmocka_unit_test(a_sphere_that_a_camera_saw_is_closed_and_true),
        cmocka_unit_test(small_islands_are_dropped),
        cmocka_unit_test(a_surface_too_wide_for_floats_is_refused),
        cmocka_unit_test(calls_that_make_no_sense_are_refused),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
