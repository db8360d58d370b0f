/* The surface against the true shape and colour of what was seen. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "shots.h"

static const double voxel = 0.02, centre[3] = {0, 0, 0};
static const solid ball = {{0.013, 0, 0.007}, .radius = 0.2, .colour = {200, 30, 10}};
static const solid wall = {{0.903, 0, 0}, {0.1, 3, 3}, .colour = {10, 40, 220}};

typedef struct verdict {
    size_t count;        /* of crossings that are nearest to the solid */
    size_t right, wrong; /* of their colours; the rest have none */
    double worst, mean;  /* distance, in voxels */
} verdict;

static verdict judge(vxr_map *map, const world *truth, int which)
{
    const double size = scene_stats(test_stream(), map).voxel;
    crossings all = crossings_of(map);
    verdict result = {0};
    for (const crossing *each = all.list; each < all.list + all.count; each++) {
        const solid *nearest = NULL;
        const double error = fabs(world_distance(truth, each->at, &nearest)) / size;
        if (nearest != &truth->solids[which])
            continue;
        result.count++;
        result.worst = fmax(result.worst, error);
        result.mean += (error - result.mean) / (double)result.count;
        if (each->colour.weight)
            *(abs(each->colour.red - nearest->colour[0]) +
                          abs(each->colour.blue - nearest->colour[2]) <
                      80
                  ? &result.right
                  : &result.wrong) += 1;
    }
    free(all.list);
    return result;
}

static void add(vxr_map *map, shot frame, int times)
{
    for (int i = 0; i < times; i++)
        assert_ok(shots_add(test_stream(), map, &frame, 1, NULL));
    shot_free(&frame);
}

static shot look(const world *all, double x, double y, double z)
{
    const vxr_intrinsics lens = scene_lens(160, 120);
    const vxr_pose pose = pose_towards((double[]){x, y, z}, centre);
    return shot_of_depth(all, &lens, &pose);
}

static void a_ball_is_true_through_every_lens(void **unused)
{
    (void)unused;
    const world truth = {1, {ball}};
    vxr_intrinsics lenses[3] = {scene_lens(128, 128), scene_lens(128, 128), scene_lens(128, 128)};
    lenses[1].lens = VXR_LENS_BROWN_CONRADY;
    memcpy(lenses[1].distortion, (double[]){-0.25, 0.06, 0.01, -0.02}, 4 * sizeof(double));
    lenses[2].lens = VXR_LENS_KANNALA_BRANDT;
    lenses[2].fx = lenses[2].fy = 70;
    for (int kind = 0; kind < 3; kind++) {
        vxr_map *map = surface_map(test_device(), voxel, 0);
        for (int i = 0; i < 8; i++) { /* from the corners of a cube, with the ball off the axis */
            const double from[3] = {i & 1 ? 0.4 : -0.4, i & 2 ? 0.4 : -0.4, i & 4 ? 0.4 : -0.4};
            const vxr_pose pose = pose_towards(from, (double[]){0, 0, kind == 2 ? 0.3 : 0.08});
            shot frame = shot_of_depth(&truth, &lenses[kind], &pose);
            frame.max_range = 1.2;
            add(map, frame, 1);
        }
        const verdict result = judge(map, &truth, 0);
        assert_in_range(result.count, 1800, 2000); /* 1.5 for each voxel's face of area */
        assert_true(result.worst < 0.5 && result.mean < 0.1);
        vxr_map_destroy(&map);
    }
}

static void a_thin_board_keeps_both_faces(void **unused)
{
    (void)unused;
    const world truth = {1, {{{0.004, 0, 0}, {0.015, 0.2, 0.2}}}};
    vxr_map *map = surface_map(test_device(), voxel, 0);
    add(map, look(&truth, -1, 0.2, 0.1), 5);
    add(map, look(&truth, 1, 0.1, -0.2), 5);
    const verdict result = judge(map, &truth, 0);
    assert_true(result.count >= 2 * 19 * 19 && result.worst < 1);
    vxr_map_destroy(&map);
}

static void a_post_survives_poses_that_are_off(void **unused)
{
    (void)unused;
    const world truth = {2, {{{0, 0.01, 0}, {0.012, 0.012, 0.3}}, wall}};
    vxr_map *map = surface_map(test_device(), voxel, 0);
    for (int i = 0; i < 12; i++) {
        shot frame = look(&truth, -1, 0, 0);
        frame.pose.matrix[1][3] += i % 3 == 2 ? voxel : 0;
        add(map, frame, 1);
    }
    assert_true(judge(map, &truth, 0).count >= 4 * 30);
    /* Nothing joins it to the wall behind. */
    assert_true(judge(map, &truth, 0).worst < 1.5 && judge(map, &truth, 1).worst < 0.2);
    vxr_map_destroy(&map);
}

static void a_near_view_outweighs_a_far_one(void **unused)
{
    (void)unused;
    const world truth = {1, {{{0.1, 0, 0}, {0.1, 0.3, 0.3}}}};
    vxr_map *map = surface_map(test_device(), voxel, 0);
    add(map, look(&truth, -0.9, 0, 0), 1);
    shot far = look(&truth, -4, 0, 0);
    far.pose.matrix[0][3] += voxel;
    add(map, far, 1);
    crossings all = crossings_of(map);
    size_t close = 0;
    for (size_t i = 0; i < all.count; i++)
        close += fabs(all.list[i].at[0]) < 0.1 * voxel;
    assert_true(close >= 26 * 26);
    free(all.list);
    vxr_map_destroy(&map);
}

static void speckle_makes_no_surface(void **unused)
{
    (void)unused;
    const world truth = {1, {wall}};
    vxr_map *map = surface_map(test_device(), voxel, 0);
    shot frame = look(&truth, -1, 0, 0);
    for (int i = 0; i < 100; i++)
        ((float *)frame.depth.data)[(5 + i / 10 * 11) * 160 + 5 + i % 10 * 15] =
            0.3f + 0.01f * (float)i;
    add(map, frame, 1);
    const verdict result = judge(map, &truth, 0);
    assert_true(result.count > 5000 && result.worst < 0.2);
    vxr_map_destroy(&map);
}

static shot scan_from(const world *all, double x)
{
    const vxr_pose pose = scene_pose_at(x, 0, 0);
    return shot_of_scan(all, &pose, 64, 0.8, 120);
}

static void what_has_gone_loses_its_surface(void **unused)
{
    (void)unused;
    const world before = {2, {ball, wall}}, after = {1, {wall}}, nothing = {0};
    for (int kind = 0; kind < 3; kind++) {
        vxr_map *map = surface_map(test_device(), 2 * voxel, 0);
        const bool lidar = kind == 2;
        add(map, lidar ? scan_from(&before, -1) : look(&before, -0.8, 0, 0), lidar ? 8 : 64);
        assert_true(judge(map, &before, 0).count > 100);
        add(map, lidar ? scan_from(&after, -1) : look(kind ? &nothing : &after, -2.5, 0, 0), 14);
        assert_int_equal(judge(map, &before, 0).count, 0);
        vxr_map_destroy(&map);
    }
}

static void a_lidar_finds_a_road_and_does_not_wear_it(void **unused)
{
    (void)unused;
    const world truth = {2,
                         {{{0, 0, -2.73}, {99, 99, 1}, .colour = {60, 60, 60}},
                          {{14, 2, 0}, {0.15, 0.15, 3}, .colour = {250, 250, 0}}}};
    vxr_map *map = surface_map(test_device(), 0.2, 0);
    for (int i = 0; i < 12; i++) {
        shot frame = scan_from(&truth, 0.7 * i - 4);
        frame.max_range = 40;
        add(map, frame, 1);
    }
    const verdict road = judge(map, &truth, 0), pole = judge(map, &truth, 1);
    assert_true(road.count > 6000 && road.mean < 0.05 && road.right > 0.98 * (double)road.count);
    assert_true(pole.count > 40 && pole.mean < 0.7);
    vxr_map_destroy(&map);
}

/* From the side, the ball hides a part of the wall that the sensor sees. */
static void hidden_surfaces_stay_uncoloured(void **unused)
{
    (void)unused;
    const world truth = {2, {ball, wall}};
    vxr_intrinsics lens = scene_lens(200, 180);
    lens.lens = VXR_LENS_BROWN_CONRADY;
    lens.distortion[0] = -0.2;
    const vxr_pose aside = pose_towards((double[]){-1, 0.25, 0}, centre);
    for (int lidar = 0; lidar < 2; lidar++) {
        vxr_map *map = surface_map(test_device(), voxel, 0);
        shot frame = lidar ? scan_from(&truth, -1) : look(&truth, -1, 0, 0);
        shot_take_colour(&frame, &truth, &lens, &aside);
        add(map, frame, 1);
        const verdict front = judge(map, &truth, 0), back = judge(map, &truth, 1);
        assert_true(front.right > front.count / 2 &&
                    front.wrong < front.count / 6); /* its outline */
        assert_true(back.right > back.count / 2 && back.wrong == 0);
        vxr_map_destroy(&map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ball_is_true_through_every_lens),
        cmocka_unit_test(a_thin_board_keeps_both_faces),
        cmocka_unit_test(a_post_survives_poses_that_are_off),
        cmocka_unit_test(a_near_view_outweighs_a_far_one),
        cmocka_unit_test(speckle_makes_no_surface),
        cmocka_unit_test(what_has_gone_loses_its_surface),
        cmocka_unit_test(a_lidar_finds_a_road_and_does_not_wear_it),
        cmocka_unit_test(hidden_surfaces_stay_uncoloured),
    };
    return test_main(tests);
}
