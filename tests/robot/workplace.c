#include "workplace.h"

#include <math.h>

#include <voxrig/map_moving.h>
#include <voxrig/voxrig.h>

#include "support/test.h"

enum {
    FRAMES = 12,
    STILL_FRAMES = 5, /* at the end, with the cube */
    MOST_LINKS = 16,
};

static const double voxel = 0.02, period = 0.2;

/* The robot floats where nothing else is, and the camera looks there from this time on. */
static const vxr_pose base = {{{1, 0, 0, -0.7}, {0, 1, 0, -1.1}, {0, 0, 1, 0.5}}};
static const double start = 3.9;

typedef struct workplace {
    const vxr_robot *robot;
    vxr_robot *cube;
    vxr_sim *sim;
    vxr_pose links[MOST_LINKS], cube_pose;
} workplace;

static void pose_robot(workplace *w, int frame)
{
    double values[MOST_LINKS];
    assert_ok(vxr_sim_joints(w->robot, period * (frame < FRAMES ? frame : FRAMES), values));
    assert_ok(vxr_robot_pose_links(w->robot, values, w->links));
    for (int i = 0; i < vxr_robot_describe(w->robot)->link_count; i++)
        w->links[i] = vxr_pose_compose(&base, &w->links[i]);
}

/* Makes the same map with the filter and without. */
static void watch(workplace *w, vxr_map *filtered, vxr_map *plain)
{
    vxr_stream *stream = test_stream();
    const vxr_intrinsics *lens = vxr_sim_intrinsics(w->sim);
    const vxr_ray_options *rays = VXR_OPTIONS(vxr_ray_options, .max_range = 2.2);
    vxr_self_filter *filter = NULL;
    vxr_camera *camera = NULL;
    vxr_image depth = {0};
    assert_ok(vxr_self_filter_create(&filter, test_device(), w->robot));
    assert_ok(vxr_camera_create(&camera, test_device(), lens, NULL));
    assert_ok(vxr_image_create(&depth, test_device(), lens->width, lens->height, VXR_U16, NULL));
    for (int frame = 0; frame < FRAMES + STILL_FRAMES; frame++) {
        const double time = start + frame / 60.0;
        vxr_pose pose;
        pose_robot(w, frame);
        assert_ok(vxr_sim_pose(w->sim, 0, time, &pose));
        assert_ok(vxr_sim_depth(stream, w->sim, 0, time, depth, NULL));
        assert_ok(
            vxr_sim_add_robot_depth(stream, w->sim, w->robot, w->links, 0, time, depth, NULL));
        if (frame >= FRAMES)
            assert_ok(vxr_sim_add_robot_depth(stream, w->sim, w->cube, &w->cube_pose, 0, time,
                                              depth, NULL));
        assert_ok(vxr_map_add_depth(stream, plain, camera, depth, &pose, rays));
        assert_ok(vxr_self_filter_depth(stream, filter, w->links, camera, depth, &pose, depth,
                                        (vxr_image){0}));
        assert_ok(vxr_self_filter_clear(stream, filter, w->links, filtered));
        assert_ok(vxr_map_add_depth(stream, filtered, camera, depth, &pose, rays));
    }
    assert_ok(vxr_image_release(&depth));
    vxr_camera_destroy(&camera);
    vxr_self_filter_destroy(&filter);
}

typedef struct census {
    int of_cube, of_robot;
} census;

/* What is in the air is the cube's or the robot's. */
static void count_point(const workplace *w, const double p[3], census *found)
{
    double from_cube = 0;
    for (int axis = 0; axis < 3; axis++)
        from_cube = hypot(from_cube, p[axis] - w->cube_pose.matrix[axis][3]);
    if (vxr_sim_distance(w->sim, 0, p) > 3 * voxel)
        ++*(from_cube < 0.03 + voxel ? &found->of_cube : &found->of_robot);
}

static void count_voxels(const workplace *w, vxr_voxels **list, census *found)
{
    for (size_t i = 0; i < (*list)->count; i++) {
        const vxr_voxel v = (*list)->voxels[i];
        count_point(w, (double[]){(v.x + 0.5) * voxel, (v.y + 0.5) * voxel, (v.z + 0.5) * voxel},
                    found);
    }
    vxr_voxels_destroy(list);
}

static census count_all(const workplace *w, vxr_map *map)
{
    census found = {0}, in_mesh = {0};
    vxr_voxels *list = NULL;
    vxr_mesh *mesh = NULL;
    assert_ok(vxr_map_occupied(test_stream(), map, &list));
    count_voxels(w, &list, &found);
    assert_ok(vxr_map_moving_voxels(test_stream(), map, &list));
    count_voxels(w, &list, &found);
    assert_ok(vxr_map_mesh(test_stream(), map, &mesh, NULL));
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const float *p = mesh->positions[i];
        count_point(w, (double[]){p[0], p[1], p[2]}, &in_mesh);
    }
    vxr_mesh_destroy(&mesh);
    print_message("voxels: %d of the robot, %d of the cube; vertices: %d of the robot\n",
                  found.of_robot, found.of_cube, in_mesh.of_robot);
    found.of_robot += in_mesh.of_robot;
    return found;
}

void assert_leaves_no_voxel(const vxr_robot *robot, const char *hand, double reach)
{
    workplace w = {robot};
    int link;
    assert_ok(vxr_robot_find_link(robot, hand, &link));
    pose_robot(&w, FRAMES);
    const vxr_pose ahead = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, reach + 0.05 + 0.015}}};
    w.cube_pose = vxr_pose_compose(&w.links[link], &ahead);
    const vxr_robot_shape cube = {"cube", VXR_ROBOT_BOX, .size = {0.03, 0.03, 0.03}};
    assert_ok(
        vxr_robot_create(&w.cube, VXR_OPTIONS(vxr_robot_options, .links = &(vxr_robot_link){"cube"},
                                              .link_count = 1, .shapes = &cube, .shape_count = 1)));
    assert_ok(
        vxr_sim_create(&w.sim, test_device(),
                       VXR_OPTIONS(vxr_sim_options, .width = 212, .height = 160, .still = true)));
    vxr_map *maps[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++)
        assert_ok(vxr_map_create(
            &maps[i], test_device(),
            VXR_OPTIONS(vxr_map_options, .voxel = voxel, .surface = true, .moving = true)));
    watch(&w, maps[0], maps[1]);
    const census filtered = count_all(&w, maps[0]), plain = count_all(&w, maps[1]);
    assert_true(plain.of_robot > 300);
    assert_int_equal(filtered.of_robot, 0);
    assert_true(filtered.of_cube > 0);
    assert_int_equal(filtered.of_cube, plain.of_cube);
    vxr_map_destroy(&maps[0]);
    vxr_map_destroy(&maps[1]);
    vxr_sim_destroy(&w.sim);
    vxr_robot_destroy(&w.cube);
}
