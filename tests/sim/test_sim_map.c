/* Maps of the simulated room, scored voxel by voxel against the truth. */
#include <math.h>

#include <voxrig/map.h>
#include <voxrig/median.h>
#include <voxrig/rectify.h>
#include <voxrig/sim.h>
#include <voxrig/stereo.h>

#include "support/test.h"

#define VOXEL 0.05
#define RANGE 5.0

enum {
    CAMERAS = 2,
    FRAMES = 16, /* each, in one turn */
    SIDE = 128,  /* voxels, of a cube round the room */
};

typedef struct rig {
    vxr_sim *sim;
    vxr_camera *camera;
    vxr_image depth, left, right;
} rig;

static rig create_rig(void)
{
    rig made = {0};
    assert_ok(vxr_sim_create(&made.sim, test_device(),
                             VXR_OPTIONS(vxr_sim_options, .cameras = CAMERAS, .still = true)));
    assert_ok(vxr_camera_create(&made.camera, test_device(), vxr_sim_intrinsics(made.sim), NULL));
    assert_ok(vxr_image_create(&made.depth, test_device(), 424, 240, VXR_F32, NULL));
    assert_ok(vxr_image_create(&made.left, test_device(), 424, 240, VXR_U8, NULL));
    assert_ok(vxr_image_create(&made.right, test_device(), 424, 240, VXR_U8, NULL));
    return made;
}

static void destroy_rig(rig *cameras)
{
    assert_ok(vxr_image_release(&cameras->depth));
    assert_ok(vxr_image_release(&cameras->left));
    assert_ok(vxr_image_release(&cameras->right));
    vxr_camera_destroy(&cameras->camera);
    vxr_sim_destroy(&cameras->sim);
}

static double time_of(int shot)
{
    const int frame = shot / CAMERAS;
    return frame * VXR_SIM_TURN / FRAMES;
}

static vxr_pose pose_of(const rig *cameras, int shot)
{
    vxr_pose pose;
    assert_ok(vxr_sim_pose(cameras->sim, shot % CAMERAS, time_of(shot), &pose));
    return pose;
}

typedef struct recipe {
    bool exact, stereo;
    double speckle;
    int median;
} recipe;

static void match_pair(const rig *cameras, int shot)
{
    vxr_stream *stream = test_stream();
    const vxr_stereo_geometry geometry = {.camera = *vxr_sim_intrinsics(cameras->sim),
                                          .baseline = vxr_sim_baseline(cameras->sim)};
    assert_ok(vxr_sim_stereo(stream, cameras->sim, shot % CAMERAS, time_of(shot), cameras->left,
                             cameras->right, NULL));
    assert_ok(vxr_stereo_match(stream, cameras->left, cameras->right, cameras->depth,
                               (vxr_image){0}, VXR_OPTIONS(vxr_stereo_options, .disparities = 64)));
    assert_ok(vxr_disparity_to_depth(stream, &geometry, cameras->depth, cameras->depth, NULL));
}

static void take_depth(const rig *cameras, int shot, recipe how)
{
    if (how.stereo)
        match_pair(cameras, shot);
    else
        assert_ok(vxr_sim_depth(
            test_stream(), cameras->sim, shot % CAMERAS, time_of(shot), cameras->depth,
            VXR_OPTIONS(vxr_sim_depth_options, .speckle = how.speckle, .exact = how.exact)));
    if (how.median)
        assert_ok(vxr_median(test_stream(), cameras->depth, cameras->depth,
                             VXR_OPTIONS(vxr_median_options, .width = how.median, .depth = true)));
}

/* The voxels that a true ray ends in. No map can know the others, such as the ceiling's. */
static bool in_sight[SIDE][SIDE][SIDE];

static void note_sighted(const vxr_intrinsics *lens, const vxr_pose *pose, const float *depth)
{
    for (int y = 0; y < lens->height; y++) {
        for (int x = 0; x < lens->width; x++) {
            const double z = depth[y * lens->width + x];
            const double p[] = {(x - lens->cx) / lens->fx * z, (y - lens->cy) / lens->fy * z, z};
            int at[3];
            for (int axis = 0; axis < 3; axis++) {
                const double *row = pose->matrix[axis];
                const double world = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
                at[axis] = (int)floor(world / VOXEL) + SIDE / 2;
            }
            in_sight[at[0]][at[1]][at[2]] |= p[0] * p[0] + p[1] * p[1] + z * z < RANGE * RANGE;
        }
    }
}

static void learn_what_is_in_sight(const rig *cameras)
{
    static int shot;
    for (; shot < CAMERAS * FRAMES; shot++) {
        take_depth(cameras, shot, (recipe){.exact = true});
        vxr_pixels depth = test_download(test_stream(), cameras->depth);
        const vxr_pose pose = pose_of(cameras, shot);
        note_sighted(vxr_sim_intrinsics(cameras->sim), &pose, depth.data);
        vxr_pixels_destroy(&depth);
    }
}

static vxr_snapshot *make_map(const rig *cameras, recipe how)
{
    vxr_map *map = NULL;
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_map_create(&map, test_device(), VXR_OPTIONS(vxr_map_options, .voxel = VOXEL)));
    for (int shot = 0; shot < CAMERAS * FRAMES; shot++) {
        const vxr_pose pose = pose_of(cameras, shot);
        take_depth(cameras, shot, how);
        assert_ok(vxr_map_add_depth(test_stream(), map, cameras->camera, cameras->depth, &pose,
                                    VXR_OPTIONS(vxr_ray_options, .max_range = RANGE)));
    }
    assert_ok(vxr_map_snapshot(test_stream(), map, &snapshot));
    vxr_map_destroy(&map);
    return snapshot;
}

typedef struct score {
    double precision; /* of the map's occupied voxels, the share that truly are */
    double recall;    /* of the true ones in sight, the share that the map has */
    double close;     /* of the map's occupied voxels, the share within two of a surface */
} score;

static score score_of(const char *title, recipe how)
{
    rig cameras = create_rig();
    learn_what_is_in_sight(&cameras);
    vxr_snapshot *map = make_map(&cameras, how), *truth = NULL;
    assert_ok(vxr_sim_occupancy(cameras.sim, 0, VOXEL, &truth));
    vxr_voxels *mapped = NULL, *real = NULL;
    assert_ok(vxr_snapshot_occupied(map, &mapped));
    assert_ok(vxr_snapshot_occupied(truth, &real));

    double right = 0, close = 0, sighted = 0, found = 0;
    for (const vxr_voxel *v = mapped->voxels; v < mapped->voxels + mapped->count; v++) {
        const double centre[] = {(v->x + 0.5) * VOXEL, (v->y + 0.5) * VOXEL, (v->z + 0.5) * VOXEL};
        right += vxr_snapshot_voxel(truth, *v) >= 0;
        close += fabs(vxr_sim_distance(cameras.sim, 0, centre)) < 2 * VOXEL;
    }
    for (const vxr_voxel *v = real->voxels; v < real->voxels + real->count; v++) {
        if (in_sight[v->x + SIDE / 2][v->y + SIDE / 2][v->z + SIDE / 2]) {
            sighted++;
            found += vxr_snapshot_voxel(map, *v) >= 0;
        }
    }
    assert_true(sighted > 0.5 * (double)real->count);
    const score result = {right / (double)mapped->count, found / sighted,
                          close / (double)mapped->count};
    print_message("%-24s precision %.4f, recall %.4f, close %.4f\n", title, result.precision,
                  result.recall, result.close);
    vxr_voxels_destroy(&mapped);
    vxr_voxels_destroy(&real);
    vxr_snapshot_destroy(&map);
    vxr_snapshot_destroy(&truth);
    destroy_rig(&cameras);
    return result;
}

static void exact_depth_gives_the_truth(void **state)
{
    (void)state;
    const score exact = score_of("exact depth", (recipe){.exact = true});
    assert_true(exact.precision > 0.999 && exact.recall > 0.98);
}

static void usual_noise_costs_little(void **state)
{
    (void)state;
    const score usual = score_of("usual noise, median 5", (recipe){.median = 5});
    assert_true(usual.precision > 0.94 && usual.recall > 0.98);
}

static void the_median_improves_both_under_speckle(void **state)
{
    (void)state;
    const score raw = score_of("5% speckle", (recipe){.speckle = 0.05});
    const score filtered = score_of("5% speckle, median 5", (recipe){.speckle = 0.05, .median = 5});
    assert_true(filtered.precision > 0.94 && filtered.precision > raw.precision + 0.3);
    assert_true(filtered.recall > 0.98 && filtered.recall > raw.recall + 0.01);
}

static void stereo_pairs_map_the_room(void **state)
{
    (void)state;
    const score stereo = score_of("stereo pairs", (recipe){.stereo = true});
    assert_true(stereo.close > 0.9 && stereo.recall > 0.95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_depth_gives_the_truth),
        cmocka_unit_test(usual_noise_costs_little),
        cmocka_unit_test(the_median_improves_both_under_speckle),
        cmocka_unit_test(stereo_pairs_map_the_room),
    };
    return test_main(tests);
}
