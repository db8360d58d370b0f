/* Random bodies, against distances in doubles. Each mesh is two boxes that cross, so it is concave,
 * its parts overlap, and its distance is known. */
#include <math.h>

#include <voxrig/map_edit.h>
#include <voxrig/self_filter.h>

#include "support/test.h"

enum {
    SHAPES = 36, /* more than one launch takes */
    MESHES = 2,
    WIDTH = 97,
    HEIGHT = 61,
    PIXELS = WIDTH * HEIGHT,
};

static const double padding = 0.03, bars[2][3] = {{0.15, 0.04, 0.03}, {0.03, 0.12, 0.05}};
static const vxr_intrinsics lens = {WIDTH, HEIGHT, 100, 100, 48, 30};

typedef struct body {
    vxr_robot *robot;
    vxr_robot_shape shapes[SHAPES];
    vxr_pose origins[SHAPES], link;
    float corners[2 * 12 * 9];
} body;

static void make_cross(float *corner)
{
    static const int square[6][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, -1}, {1, 1}, {-1, 1}};
    for (int face = 0; face < 12; face++) {
        const double *half = bars[face / 6];
        const int w = face % 3, u = (w + 1) % 3, v = (w + 2) % 3;
        for (int i = 0; i < 6; i++, corner += 3) {
            corner[w] = (float)(face % 6 < 3 ? half[w] : -half[w]);
            corner[u] = (float)(square[i][0] * half[u]);
            corner[v] = (float)(square[i][1] * half[v]);
        }
    }
}

static vxr_pose random_pose(uint64_t *seed, double spread)
{
    double place[3], turn[4], length = 0;
    for (int i = 0; i < 4; i++) {
        place[i % 3] = spread * (test_random_unit(seed) - 0.5);
        turn[i] = test_random_unit(seed) - 0.5;
        length += turn[i] * turn[i];
    }
    for (int i = 0; i < 4; i++)
        turn[i] /= sqrt(length);
    vxr_pose pose;
    assert_ok(vxr_pose_from_quaternion(&pose, place, turn));
    return pose;
}

static vxr_status make_body(body *b, int count)
{
    uint64_t seed = 7;
    make_cross(b->corners);
    b->link = random_pose(&seed, 0);
    b->link.matrix[2][3] = 1;
    for (int i = 0; i < count; i++) {
        b->origins[i] = random_pose(&seed, i < MESHES ? 0.3 : 0.7);
        b->shapes[i] = (vxr_robot_shape){
            "link",         i < MESHES ? VXR_ROBOT_MESH : (vxr_robot_shape_kind)(1 + i % 3),
            &b->origins[i], 0.04,
            0.15,           {0.05, 0.1, 0.14},
            b->corners,     i < MESHES ? 24 : 0};
    }
    return vxr_robot_create(&b->robot,
                            VXR_OPTIONS(vxr_robot_options, .links = &(vxr_robot_link){"link"},
                                        .link_count = 1, .shapes = b->shapes, .shape_count = count,
                                        .padding = padding));
}

static double to_box(const double p[3], double x, double y, double z)
{
    const double a = fabs(p[0]) - x, b = fabs(p[1]) - y, c = fabs(p[2]) - z;
    return hypot(hypot(fmax(a, 0), fmax(b, 0)), fmax(c, 0)) + fmin(fmax(fmax(a, b), c), 0);
}

static double to_shape(const vxr_robot_shape *s, const double p[3])
{
    if (s->kind == VXR_ROBOT_SPHERE)
        return hypot(hypot(p[0], p[1]), p[2]) - s->radius;
    if (s->kind == VXR_ROBOT_BOX)
        return to_box(p, s->size[0] / 2, s->size[1] / 2, s->size[2] / 2);
    if (s->kind == VXR_ROBOT_CYLINDER)
        return to_box((double[]){hypot(p[0], p[1]), 0, p[2]}, s->radius, 1, s->length / 2);
    return fmin(to_box(p, bars[0][0], bars[0][1], bars[0][2]),
                to_box(p, bars[1][0], bars[1][1], bars[1][2]));
}

static double to_body(const body *b, double x, double y, double z)
{
    double nearest = INFINITY;
    for (int i = 0; i < SHAPES; i++) {
        const vxr_pose pose = vxr_pose_compose(&b->link, &b->origins[i]);
        double p[3];
        for (int k = 0; k < 3; k++)
            p[k] = pose.matrix[0][k] * (x - pose.matrix[0][3]) +
                   pose.matrix[1][k] * (y - pose.matrix[1][3]) +
                   pose.matrix[2][k] * (z - pose.matrix[2][3]);
        nearest = fmin(nearest, to_shape(&b->shapes[i], p));
    }
    return nearest;
}

typedef struct frame {
    uint16_t depth[PIXELS];
    uint8_t mask[PIXELS];
    float points[PIXELS][3];
} frame;

static void filter_on(vxr_device *device, const body *b, frame *f)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_self_filter *filter = NULL;
    vxr_camera *camera = NULL;
    vxr_image mask = {0};
    vxr_buffer points = {0};
    vxr_pixels pixels = {f->depth, 0, WIDTH, HEIGHT, VXR_U16};
    vxr_image depth = test_upload(stream, &pixels);
    assert_ok(vxr_self_filter_create(&filter, device, b->robot));
    assert_ok(vxr_camera_create(&camera, device, &lens, NULL));
    assert_ok(vxr_image_create(&mask, device, WIDTH, HEIGHT, VXR_U8, NULL));
    assert_ok(vxr_buffer_create(&points, device, float[3], PIXELS, NULL));
    assert_ok(vxr_buffer_upload(stream, f->points, sizeof f->points, points));

    /* The sensor and the body are far from the origin together. */
    const vxr_pose sensor = random_pose(&(uint64_t){3}, 1e6),
                   link = vxr_pose_compose(&sensor, &b->link);
    assert_ok(vxr_self_filter_depth(stream, filter, &link, camera, depth, &sensor, depth, mask));
    assert_ok(vxr_self_filter_points(stream, filter, &b->link, points, NULL));
    assert_fails(vxr_self_filter_points(stream, filter, &(vxr_pose){0}, points, NULL),
                 VXR_ERROR_ARGUMENT, "link");
    assert_ok(vxr_image_download(stream, depth, &pixels));
    assert_ok(vxr_image_download(stream, mask, &(vxr_pixels){f->mask, 0, WIDTH, HEIGHT, VXR_U8}));
    assert_ok(vxr_buffer_download(stream, points, f->points, sizeof f->points));
    assert_ok(vxr_image_release(&depth));
    assert_ok(vxr_image_release(&mask));
    assert_ok(vxr_buffer_release(&points));
    vxr_camera_destroy(&camera);
    vxr_self_filter_destroy(&filter);
}

static void readings_in_the_padded_body_go_on_every_device(void **state)
{
    (void)state;
    static frame given, first, other;
    body b = {0};
    assert_ok(make_body(&b, SHAPES));
    uint64_t seed = 1;
    for (int y = 0, i = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++, i++) {
            given.depth[i] = (uint16_t)test_random_between(&seed, 600, 1400);
            const double z = given.depth[i] / 1000.0;
            given.points[i][0] = (float)((x - lens.cx) / lens.fx * z);
            given.points[i][1] = (float)((y - lens.cy) / lens.fy * z);
            given.points[i][2] = (float)z;
        }
    }
    first = given;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", NULL));
    filter_on(cpu, &b, &first);
    assert_ok(vxr_device_destroy(&cpu));
    int own = 0;
    for (int i = 0; i < PIXELS; i++) {
        const double beyond =
            to_body(&b, given.points[i][0], given.points[i][1], given.points[i][2]) - padding;
        own += beyond < 0;
        if (fabs(beyond) < 0.002)
            continue;
        assert_int_equal(first.mask[i], beyond < 0 ? 255 : 0);
        assert_int_equal(first.depth[i], beyond < 0 ? 0 : given.depth[i]);
        assert_int_equal(!!isnan(first.points[i][0]), beyond < 0);
    }
    assert_in_range(own, PIXELS / 10, PIXELS / 2);
    for (vxr_device *const *device = test_variants(); *device; device++) {
        other = given;
        filter_on(*device, &b, &other);
        assert_memory_equal(other.depth, first.depth, sizeof first.depth);
        assert_memory_equal(other.mask, first.mask, sizeof first.mask);
        assert_memory_equal(other.points, first.points, sizeof first.points);
    }
    vxr_robot_destroy(&b.robot);
}

static void the_body_becomes_free_and_nothing_else_changes(void **state)
{
    (void)state;
    const double voxel = 0.03;
    body b = {0};
    assert_ok(make_body(&b, SHAPES));
    vxr_snapshot *solid = NULL, *after = NULL;
    assert_ok(vxr_snapshot_create(&solid, voxel, 1));
    solid->blocks[0].x = solid->blocks[0].y = 0;
    solid->blocks[0].z = 4;
    for (int i = 0; i < VXR_BLOCK_VOXELS; i++)
        solid->blocks[0].log_odds[i] = solid->rule.highest;
    vxr_map *map = NULL;
    vxr_self_filter *filter = NULL;
    assert_ok(vxr_map_restore(&map, test_device(), solid, NULL));
    assert_ok(vxr_self_filter_create(&filter, test_device(), b.robot));
    assert_ok(vxr_self_filter_clear(test_stream(), filter, &b.link, map));
    assert_ok(vxr_map_snapshot(test_stream(), map, &after));
    int freed = 0;
    for (int i = 0; i < 32 * 32 * 32; i++) {
        const vxr_voxel at = {i % 32 - 16, i / 32 % 32 - 16, i / 1024 + 17};
        const double beyond =
            to_body(&b, (at.x + 0.5) * voxel, (at.y + 0.5) * voxel, (at.z + 0.5) * voxel) -
            (padding - voxel * sqrt(0.75));
        freed += beyond < 0 && vxr_snapshot_voxel(solid, at) > 0;
        if (fabs(beyond) > 0.003)
            assert_int_equal(vxr_snapshot_voxel(after, at),
                             beyond < 0 ? solid->rule.lowest : vxr_snapshot_voxel(solid, at));
    }
    assert_true(freed > 0);

    vxr_map_changes *all = NULL, *none = NULL;
    assert_ok(vxr_map_changes_since(test_stream(), map, 0, &all));
    assert_ok(vxr_self_filter_clear(test_stream(), filter, &b.link, map));
    assert_ok(vxr_map_changes_since(test_stream(), map, all->moment, &none));
    assert_int_equal(none->blocks->count, 0);
    vxr_map_changes_destroy(&all);
    vxr_map_changes_destroy(&none);
    vxr_snapshot_destroy(&solid);
    vxr_snapshot_destroy(&after);
    vxr_self_filter_destroy(&filter);
    vxr_map_destroy(&map);
    vxr_robot_destroy(&b.robot);
}

static vxr_status clear_a_new_map(vxr_device *device, void *data)
{
    (void)data;
    body b = {0};
    vxr_map *map = NULL;
    vxr_self_filter *filter = NULL;
    vxr_status status = make_body(&b, 1);
    if (!status)
        status = vxr_self_filter_create(&filter, device, b.robot);
    if (!status)
        status = vxr_map_create(&map, device, NULL);
    if (!status)
        status = vxr_self_filter_clear(vxr_device_stream(device), filter, &b.link, map);
    vxr_map_destroy(&map);
    vxr_self_filter_destroy(&filter);
    vxr_robot_destroy(&b.robot);
    return status;
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    test_each_allocation_failing(clear_a_new_map, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readings_in_the_padded_body_go_on_every_device),
        cmocka_unit_test(the_body_becomes_free_and_nothing_else_changes),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return test_main(tests);
}
