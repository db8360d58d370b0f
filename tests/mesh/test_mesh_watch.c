/* A mesh that is kept up to date piece by piece, against the one that is made at once. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <voxrig/map_edit.h>

#include "shapes.h"
#include "support/late.h"

enum {
    MOST_PIECES = 2000
};

#define VOXEL 0.05

/* What a user of a watch keeps. The arrays of a piece are one allocation. */
typedef struct consumer {
    vxr_mesh_options options;
    vxr_mesh_watch *watch;
    size_t count;
    vxr_mesh_piece pieces[MOST_PIECES];
} consumer;

static int place_order(const void *first, const void *second)
{
    const vxr_voxel *a = first, *b = second;
    return a->x != b->x ? a->x - b->x : a->y != b->y ? a->y - b->y : a->z - b->z;
}

static consumer *consumer_create(vxr_map *map, double min_weight)
{
    consumer *made = calloc(1, sizeof *made);
    made->options = *VXR_OPTIONS(vxr_mesh_options, .min_weight = min_weight);
    assert_ok(vxr_mesh_watch_create(&made->watch, map, &made->options));
    return made;
}

static void consumer_destroy(consumer *user)
{
    for (size_t i = 0; i < user->count; i++)
        free(user->pieces[i].mesh.positions);
    vxr_mesh_watch_destroy(&user->watch);
    free(user);
}

static size_t bytes_of(const vxr_mesh *mesh)
{
    return 28 * mesh->vertex_count + 12 * mesh->triangle_count;
}

static vxr_mesh copy_of(const vxr_mesh *mesh)
{
    const size_t count = mesh->vertex_count;
    char *memory = malloc(bytes_of(mesh) + 1);
    vxr_mesh copy = *mesh;
    copy.positions = memcpy(memory, mesh->positions, 12 * count);
    copy.normals = memcpy(memory + 12 * count, mesh->normals, 12 * count);
    copy.colours = memcpy(memory + 24 * count, mesh->colours, 4 * count);
    copy.triangles = memcpy(memory + 28 * count, mesh->triangles, 12 * mesh->triangle_count);
    return copy;
}

/* Each piece must be news. */
static void take_piece(consumer *user, const vxr_mesh_piece *piece)
{
    const vxr_mesh_piece copy = {piece->place, copy_of(&piece->mesh)};
    size_t at = 0;
    while (at < user->count && place_order(&user->pieces[at].place, &piece->place) != 0)
        at++;
    if (at < user->count) {
        const vxr_mesh *old = &user->pieces[at].mesh;
        assert_true(bytes_of(old) != bytes_of(&copy.mesh) ||
                    memcmp((void *)old->positions, copy.mesh.positions, bytes_of(old)) != 0);
        free(old->positions);
        user->pieces[at] = user->pieces[--user->count];
    } else {
        assert_true(piece->mesh.triangle_count > 0);
    }
    assert_true(user->count < MOST_PIECES);
    if (piece->mesh.triangle_count)
        user->pieces[user->count++] = copy;
    else
        free(copy.mesh.positions);
}

static void take_changes(consumer *user, const vxr_mesh_changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        assert_true(!i || place_order(&changes->pieces[i - 1], &changes->pieces[i]) < 0);
        take_piece(user, &changes->pieces[i]);
    }
    qsort(user->pieces, user->count, sizeof *user->pieces, place_order);
}

static void assert_same_corner(const vxr_mesh *piece, uint32_t a, const vxr_mesh *whole, uint32_t b)
{
    assert_true(a < piece->vertex_count);
    for (int axis = 0; axis < 3; axis++) {
        const double gap = piece->origin[axis] - whole->origin[axis] + piece->positions[a][axis] -
                           whole->positions[b][axis];
        const bool is_exact = piece->origin[axis] == whole->origin[axis];
        if (fabs(gap) > (is_exact ? 0 : VOXEL / 256) ||
            piece->normals[a][axis] != whole->normals[b][axis])
            fail_msg("vertex %u of the whole mesh differs in its piece", b);
    }
    assert_true(memcmp(piece->colours[a], whole->colours[b], 4) == 0);
}

static void assert_up_to_date(vxr_stream *stream, vxr_map *map, const consumer *user)
{
    vxr_mesh *whole = shape_mesh(stream, map, &user->options);
    size_t next = 0;
    for (size_t i = 0; i < user->count; i++) {
        const vxr_mesh *piece = &user->pieces[i].mesh;
        assert_true(next + piece->triangle_count <= whole->triangle_count);
        for (size_t k = 0; k < piece->triangle_count; k++, next++)
            for (int corner = 0; corner < 3; corner++)
                assert_same_corner(piece, piece->triangles[k][corner], whole,
                                   whole->triangles[next][corner]);
    }
    assert_int_equal(next, whole->triangle_count);
    vxr_mesh_destroy(&whole);
}

/* Returns how many pieces came. */
static size_t catch_up(vxr_stream *stream, vxr_map *map, consumer *user)
{
    vxr_mesh_changes changes;
    assert_ok(vxr_mesh_watch_update(stream, user->watch, &changes));
    take_changes(user, &changes);
    assert_up_to_date(stream, map, user);
    return changes.count;
}

static vxr_map *empty_map(vxr_device *device)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_create(&map, device,
                             VXR_OPTIONS(vxr_map_options, .voxel = VOXEL, .surface = true)));
    return map;
}

/* Looks along z at a slanted wall. */
static void see_wall(vxr_device *device, vxr_map *map, double x, double range)
{
    vxr_stream *stream = vxr_device_stream(device);
    const vxr_intrinsics lens = {48, 36, 45, 45, 23.5, 17.5};
    float depths[36][48];
    for (int i = 0; i < 36 * 48; i++)
        depths[i / 48][i % 48] = (float)(range + 0.004 * (i % 48));
    vxr_image image = test_upload(stream, &(vxr_pixels){depths, 0, 48, 36, VXR_F32});
    vxr_camera *camera = NULL;
    vxr_pose pose = vxr_pose_identity();
    pose.matrix[0][3] = x;
    assert_ok(vxr_camera_create(&camera, device, &lens, NULL));
    assert_ok(vxr_map_add_depth(stream, map, camera, image, &pose, NULL));
    vxr_camera_destroy(&camera);
    assert_ok(vxr_image_release(&image));
}

static void merge_ball(vxr_stream *stream, vxr_map *map, vxr_voxel first, double radius)
{
    vxr_snapshot *ball =
        shape_snapshot(VOXEL, first, 3, shape_ball_field, &(shape_ball){{12, 12, 12}, radius});
    assert_ok(vxr_map_merge(stream, map, ball));
    vxr_snapshot_destroy(&ball);
}

static void change_somehow(uint64_t *state, vxr_device *device, vxr_map *map)
{
    vxr_stream *stream = vxr_device_stream(device);
    const double x = 2 * test_random_unit(state) - 1, size = test_random_unit(state);
    const vxr_box box = {{x - size - 0.3, -1, 0}, {x + size + 0.3, size, 3}};
    switch (test_random_between(state, 0, 6)) {
    case 0:
        assert_ok(vxr_map_clear_box(stream, map, &box));
        break;
    case 1:
        assert_ok(vxr_map_keep_box(stream, map, &box));
        break;
    case 2:
        assert_ok(vxr_map_decay(stream, map, 2 * size, 1));
        break;
    case 3:
        merge_ball(stream, map, (vxr_voxel){(int)(4 * x), -1, 1}, 3 + 5 * size);
        break;
    default:
        see_wall(device, map, x, 0.8 + size);
    }
}

static void follow_changes(vxr_device *device, uint64_t state)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_map *map = empty_map(device);
    consumer *eager = consumer_create(map, 0), *lazy = consumer_create(map, 0.6);
    size_t pieces = catch_up(stream, map, eager);
    for (int step = 0; step < 40; step++) {
        change_somehow(&state, device, map);
        pieces += catch_up(stream, map, eager);
        if (step % 7 == 6)
            catch_up(stream, map, lazy);
    }
    assert_true(pieces > 300);
    assert_int_equal(catch_up(stream, map, eager), 0);
    consumer_destroy(eager);
    consumer_destroy(lazy);
    vxr_map_destroy(&map);
}

static void two_consumers_follow_frames_merges_and_forgetting(void **unused)
{
    (void)unused;
    uint64_t seed = 0;
    for (vxr_device *const *device = test_variants(); *device; device++)
        follow_changes(*device, seed++);
    vxr_device *late = late_kernel_device(NULL);
    follow_changes(late, seed);
    assert_ok(vxr_device_destroy(&late));
}

static void only_pieces_that_changed_come(void **unused)
{
    (void)unused;
    vxr_stream *stream = test_stream();
    vxr_map *map = empty_map(test_device());
    consumer *user = consumer_create(map, 0);
    merge_ball(stream, map, (vxr_voxel){0, 0, 0}, 7);
    const size_t one_ball = catch_up(stream, map, user);
    assert_true(one_ball >= 19);
    /* The same again changes weights, and nothing of the mesh. */
    merge_ball(stream, map, (vxr_voxel){0, 0, 0}, 7);
    assert_int_equal(catch_up(stream, map, user), 0);
    /* The origin of pieces changes within this one. */
    merge_ball(stream, map, (vxr_voxel){2047, 0, 0}, 7);
    assert_int_equal(catch_up(stream, map, user), one_ball);
    assert_ok(vxr_map_clear_box(stream, map, &(vxr_box){{-9, -9, -9}, {9, 9, 9}}));
    assert_int_equal(catch_up(stream, map, user), one_ball);
    assert_int_equal(user->count, one_ball);
    /* Pieces that lie far apart still come in order. */
    for (int i = 0; i < 4; i++)
        merge_ball(stream, map, (vxr_voxel){1000 - 700 * i, 255 * (i % 2), 500 * (i % 3)}, 7);
    assert_int_equal(catch_up(stream, map, user), 4 * one_ball);
    consumer_destroy(user);
    vxr_map_destroy(&map);
}

/* Noise gives the largest pieces, and more than a new watch has room for. */
static void a_watch_that_starts_late_gets_everything(void **unused)
{
    (void)unused;
    uint64_t state = 3;
    vxr_snapshot *noise =
        shape_snapshot(VOXEL, (vxr_voxel){-2, -2, -2}, 4, shape_noise_field, &state);
    vxr_map *map = shape_restore(test_device(), noise);
    consumer *user = consumer_create(map, 0);
    assert_int_equal(catch_up(test_stream(), map, user), 57); /* seven blocks are unknown */
    size_t bytes = 0;
    for (size_t i = 0; i < user->count; i++) {
        assert_manifold(&user->pieces[i].mesh);
        bytes += bytes_of(&user->pieces[i].mesh);
    }
    assert_true(bytes > 1 << 20);
    consumer_destroy(user);
    vxr_map_destroy(&map);
    vxr_snapshot_destroy(&noise);
}

static void speck_field(void *data, vxr_voxel voxel, vxr_surface_sample *sample,
                        vxr_surface_colour *colour)
{
    (void)data, (void)colour;
    sample->weight = (voxel.x | voxel.y | voxel.z) % 8 == 0;
}

/* The map remembers only its last 65,536 removals. */
static void a_watch_that_slept_through_many_removals_catches_up(void **unused)
{
    (void)unused;
    vxr_stream *stream = test_stream();
    vxr_map *map = empty_map(test_device());
    consumer *user = consumer_create(map, 0);
    merge_ball(stream, map, (vxr_voxel){-9, 0, 0}, 7);
    merge_ball(stream, map, (vxr_voxel){-4, 0, 0}, 7);
    const size_t two_balls = catch_up(stream, map, user);
    vxr_snapshot *specks = shape_snapshot(VOXEL, (vxr_voxel){0}, 6, speck_field, NULL);
    for (size_t removed = 0; removed < 70000; removed += specks->layers->count) {
        assert_ok(vxr_map_merge(stream, map, specks));
        assert_ok(vxr_map_clear_box(stream, map, &(vxr_box){{-2, -9, -9}, {9, 9, 9}}));
    }
    assert_int_equal(catch_up(stream, map, user), two_balls / 2);
    assert_int_equal(user->count, two_balls / 2);
    vxr_snapshot_destroy(&specks);
    consumer_destroy(user);
    vxr_map_destroy(&map);
}

typedef struct walker {
    vxr_map *map;
    atomic_bool is_done;
} walker;

static void *walk(void *data)
{
    walker *self = data;
    uint64_t state = 11;
    for (int step = 0; step < 60; step++)
        change_somehow(&state, test_device(), self->map);
    see_wall(test_device(), self->map, 0, 1);
    self->is_done = true;
    return NULL;
}

static void a_watch_follows_another_thread_from_its_own_stream(void **unused)
{
    (void)unused;
    walker other = {empty_map(test_device())};
    consumer *user = consumer_create(other.map, 0);
    vxr_stream *stream = NULL;
    pthread_t thread;
    assert_ok(vxr_stream_create(&stream, test_device()));
    assert_int_equal(pthread_create(&thread, NULL, walk, &other), 0);
    while (!other.is_done) {
        vxr_mesh_changes changes;
        assert_ok(vxr_mesh_watch_update(stream, user->watch, &changes));
        take_changes(user, &changes);
        usleep(50);
    }
    pthread_join(thread, NULL);
    catch_up(stream, other.map, user);
    assert_true(user->count > 0);
    consumer_destroy(user);
    vxr_stream_destroy(&stream);
    vxr_map_destroy(&other.map);
}

static vxr_status watch_a_ball(vxr_device *device, void *ball)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_status met = VXR_OK;
    vxr_map *map = NULL;
    vxr_mesh_changes changes;
    consumer *user = calloc(1, sizeof *user);
    TEST_SURVIVE(met, vxr_map_restore(&map, device, ball, NULL));
    TEST_SURVIVE(met, vxr_mesh_watch_create(&user->watch, map, NULL));
    TEST_SURVIVE(met, vxr_mesh_watch_update(stream, user->watch, &changes));
    take_changes(user, &changes);
    assert_int_equal(user->count, 8);
    TEST_SURVIVE(met, vxr_map_clear_box(stream, map, &(vxr_box){{-1, -1, -1}, {0.39, 1, 1}}));
    TEST_SURVIVE(met, vxr_mesh_watch_update(stream, user->watch, &changes));
    take_changes(user, &changes);
    assert_int_equal(user->count, 4);
    consumer_destroy(user);
    vxr_map_destroy(&map);
    return met;
}

static void an_update_that_fails_loses_nothing(void **unused)
{
    (void)unused;
    vxr_snapshot *ball =
        shape_snapshot(VOXEL, (vxr_voxel){0}, 2, shape_ball_field, &(shape_ball){{8, 8, 8}, 4});
    test_each_allocation_failing(watch_a_ball, ball);
    vxr_snapshot_destroy(&ball);
}

static void watches_that_make_no_sense_are_refused(void **unused)
{
    (void)unused;
    vxr_map *plain = NULL, *map = empty_map(test_device());
    vxr_mesh_watch *watch = NULL;
    assert_ok(vxr_map_create(&plain, test_device(), NULL));
    assert_fails(vxr_mesh_watch_create(&watch, plain, NULL), VXR_ERROR_ARGUMENT, "no surface");
    assert_fails(vxr_mesh_watch_create(&watch, map, VXR_OPTIONS(vxr_mesh_options, .min_island = 1)),
                 VXR_ERROR_ARGUMENT, "min_island");
    assert_null(watch);
    vxr_map_destroy(&plain);
    vxr_map_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_consumers_follow_frames_merges_and_forgetting),
        cmocka_unit_test(only_pieces_that_changed_come),
        cmocka_unit_test(a_watch_that_starts_late_gets_everything),
        cmocka_unit_test(a_watch_that_slept_through_many_removals_catches_up),
        cmocka_unit_test(a_watch_follows_another_thread_from_its_own_stream),
        cmocka_unit_test(an_update_that_fails_loses_nothing),
        cmocka_unit_test(watches_that_make_no_sense_are_refused),
    };
    return test_main(tests);
}
