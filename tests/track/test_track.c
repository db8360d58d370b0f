/* Tracking against the truth, where all goes well. */
#include <math.h>

#include "scenery.h"

static const double period = 1 / 15.0;

static void a_camera_goes_round_the_room(void **state)
{
    (void)state;
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){0});
    for (int i = 0; i < 130; i++) {
        const vxr_tracked result = walk_step(&self, i * period, i * period);
        assert_int_equal(result.state, VXR_TRACKED);
        assert_true(i == 0 || (result.quality > 0.7 && result.residual < 0.02));
        assert_near_pose(result.pose, walk_truth(&self, i * period), 0.04);
    }
    assert_string_equal(self.heard, "");
    walk_end(&self);
}

static vxr_tracked drive(vxr_device *device, int scans, vxr_pose *truth)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_sim *sim = NULL;
    vxr_tracker *tracker = NULL;
    vxr_buffer points = {0}, times = {0};
    assert_ok(vxr_sim_create(
        &sim, device,
        VXR_OPTIONS(vxr_sim_options, .scene = VXR_SIM_STREET, .speed = 15, .columns = 256)));
    assert_ok(vxr_buffer_create(&points, device, float[3], vxr_sim_point_count(sim), NULL));
    assert_ok(vxr_buffer_create(&times, device, float, vxr_sim_point_count(sim), NULL));
    assert_ok(vxr_sim_lidar_pose(sim, 0.05, truth));
    assert_ok(vxr_tracker_create(&tracker, device, NULL,
                                 VXR_OPTIONS(vxr_track_options, .start_pose = truth)));

    vxr_tracked result = VXR_SIZED(vxr_tracked);
    for (int i = 0; i < scans; i++) {
        assert_ok(vxr_sim_scan(stream, sim, 0.1 * i, points, times, NULL));
        assert_ok(vxr_track(stream, tracker,
                            VXR_OPTIONS(vxr_track_frame, .time = 0.1 * i, .points = points,
                                        .point_times = times, .last_time = 0.1),
                            &result));
        assert_int_equal(result.state, i ? VXR_TRACKED : VXR_TRACK_STARTING);
    }
    assert_ok(vxr_sim_lidar_pose(sim, result.time, truth));

    /* The last sweep has been corrected in place: by the true pose, it lies on the street. */
    static float seen[32 * 256][3];
    assert_ok(vxr_buffer_download(stream, points, seen, sizeof seen));
    int count = 0, near = 0;
    for (int i = 0; i < 32 * 256; i += 7) {
        double p[3];
        for (int k = 0; k < 3; k++) {
            const double *row = truth->matrix[k];
            p[k] = row[0] * seen[i][0] + row[1] * seen[i][1] + row[2] * seen[i][2] + row[3];
        }
        count += !isnan(p[0]);
        near += fabs(vxr_sim_distance(sim, result.time, p)) < 0.1;
    }
    assert_true(near > 0.97 * count);

    vxr_tracker_destroy(&tracker);
    assert_ok(vxr_buffer_release(&points));
    assert_ok(vxr_buffer_release(&times));
    vxr_sim_destroy(&sim);
    return result;
}

static void a_lidar_drives_90_metres_and_drifts_under_half_a_percent(void **state)
{
    (void)state;
    vxr_pose truth;
    const vxr_tracked result = drive(test_device(), 60, &truth);
    assert_true(distance_between(&result.pose, &truth) < 0.005 * 90);
}

static void along_a_wall(vxr_device *device, bool with_colour, int frames, vxr_tracked *last)
{
    static const double wall[3] = {1.2, INFINITY, INFINITY};
    const vxr_pose start = looking(0, 0, 0, 0);
    walk self;
    walk_start(&self, device, NULL, (vxr_track_options){.start_pose = &start});
    for (int i = 0; i < frames; i++) {
        const vxr_pose pose = looking(0, 0.001 * i * i, 0, 0);
        walk_draw_box(&self, wall, &pose);
        *last = walk_track(
            &self,
            (vxr_track_frame){.time = i, .colour = with_colour ? self.colour : (vxr_image){0}});
    }
    walk_end(&self);
}

static void colour_keeps_a_flat_wall_from_sliding(void **state)
{
    (void)state;
    vxr_tracked last;
    along_a_wall(test_device(), true, 21, &last);
    assert_int_equal(last.state, VXR_TRACKED);
    assert_near_pose(last.pose, looking(0, 0.4, 0, 0), 0.02);
    along_a_wall(test_device(), false, 21, &last);
    assert_int_equal(last.state, VXR_TRACK_UNCONSTRAINED);
    assert_int_equal(last.blind_directions, 3);
}

static vxr_pose short_walk(vxr_device *device)
{
    walk self;
    vxr_tracked result = {0};
    walk_start(&self, device, NULL, (vxr_track_options){0});
    for (int i = 0; i < 6; i++) {
        const vxr_pose *mounting = vxr_sim_colour_mounting(self.sim);
        vxr_camera *lens = NULL;
        vxr_intrinsics distorted = *vxr_sim_colour_intrinsics(self.sim);
        distorted.lens = VXR_LENS_BROWN_CONRADY;
        distorted.distortion[0] = 0.001;
        vxr_image colour = {0};
        assert_ok(vxr_camera_create(&lens, device, &distorted, NULL));
        assert_ok(
            vxr_image_create(&colour, device, distorted.width, distorted.height, VXR_U8C3, NULL));
        assert_ok(vxr_sim_colour(self.stream, self.sim, 0, i * period, colour, NULL));
        assert_ok(vxr_sim_depth(self.stream, self.sim, 0, i * period, self.depth, NULL));
        result = walk_track(&self, (vxr_track_frame){.time = i * period,
                                                     .colour_camera = lens,
                                                     .colour_mounting = mounting,
                                                     .colour = colour});
        assert_ok(vxr_image_release(&colour));
        vxr_camera_destroy(&lens);
    }
    assert_near_pose(result.pose, walk_truth(&self, 5 * period), 0.01);
    walk_end(&self);
    return result.pose;
}

static void all_devices_give_the_same_bits(void **state)
{
    (void)state;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", NULL));
    vxr_pose truth;
    const vxr_pose expected[2] = {short_walk(cpu), drive(cpu, 4, &truth).pose};
    assert_ok(vxr_device_destroy(&cpu));
    for (vxr_device *const *device = test_variants(); *device; device++) {
        const vxr_pose found[2] = {short_walk(*device), drive(*device, 4, &truth).pose};
        assert_memory_equal(found, expected, sizeof found);
    }
}

static void odometry_that_drifts_is_corrected_far_from_the_origin(void **state)
{
    (void)state;
    const vxr_pose far = {{{1, 0, 0, 5e5}, {0, 1, 0, -4e6}, {0, 0, 1, 127.5}}};
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){0});
    vxr_tracker_destroy(&self.tracker);
    assert_ok(vxr_tracker_create(&self.tracker, test_device(), NULL, NULL));
    for (int i = 0; i < 30; i++) {
        const double time = 0.2 * i; /* too far apart to guess without odometry */
        const vxr_pose near = walk_truth(&self, time), truth = vxr_pose_compose(&far, &near);
        vxr_pose odometry = truth;
        odometry.matrix[0][3] += 0.02 * i;
        odometry.matrix[2][3] -= 0.01 * i;
        assert_ok(vxr_sim_depth(self.stream, self.sim, 0, time, self.depth, NULL));
        const vxr_tracked result =
            walk_track(&self, (vxr_track_frame){.time = time, .odometry = &odometry});
        assert_int_equal(result.state, VXR_TRACKED);
        assert_near_pose(result.pose, truth, 0.04);
    }
    walk_end(&self);
}

static void it_localises_in_a_saved_map_from_a_rough_start(void **state)
{
    (void)state;
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){0});
    vxr_snapshot *room = NULL;
    vxr_map *map = NULL;
    assert_ok(vxr_sim_occupancy(self.sim, 0, 0.05, &room));
    assert_ok(vxr_map_restore(&map, test_device(), room, NULL));
    vxr_pose start = walk_truth(&self, 3);
    start.matrix[0][3] += 0.15;
    start.matrix[1][3] -= 0.1;
    walk_end(&self);

    for (int localise = 0; localise < 2; localise++) {
        walk_start(&self, test_device(), map,
                   (vxr_track_options){.start_pose = &start, .localise = localise});
        for (int i = 0; i < 20; i++) {
            const vxr_tracked result = walk_step(&self, i * period, 3 + i * period);
            assert_int_equal(result.state, VXR_TRACKED);
            assert_near_pose(result.pose, walk_truth(&self, 3 + i * period), 0.05);
        }
        walk_end(&self);
    }
    vxr_map_destroy(&map);
    vxr_snapshot_destroy(&room);
}

static void the_floor_levels_the_world(void **state)
{
    (void)state;
    for (int i = 0; i < 8; i++) {
        walk self;
        walk_start(&self, test_device(), NULL, (vxr_track_options){.level = true});
        const vxr_pose found = walk_step(&self, 0, i).pose, truth = walk_truth(&self, i);
        assert_string_equal(self.heard, "");
        for (int k = 0; k < 3; k++)
            assert_float_equal(found.matrix[2][k], truth.matrix[2][k], 0.002);
        const double floor = 0.03; /* the room's */
        assert_float_equal(found.matrix[2][3], truth.matrix[2][3] - floor, 0.005);
        walk_end(&self);
    }
    walk self;
    const vxr_pose level = looking(0, 0, 0, 0);
    walk_start(&self, test_device(), NULL, (vxr_track_options){.level = true});
    walk_draw_box(&self, (const double[]){1, INFINITY, INFINITY}, &level);
    walk_track(&self, (vxr_track_frame){0});
    assert_contains(self.heard, "no floor");
    walk_end(&self);
}

/* A camera 1.3 m above the floor looks down at a table of 0.75 m, which ends `edge` metres ahead.
 * A wall stands at `wall`. Gives the height at which the tracker puts the camera. */
static double level_over_table(walk *self, double edge, double wall)
{
    walk_start(self, test_device(), NULL, (vxr_track_options){.level = true});
    const vxr_intrinsics *lens = vxr_sim_intrinsics(self->sim);
    const double pitch = 0.6;
    vxr_pixels depth = {0};
    assert_ok(vxr_pixels_create(&depth, lens->width, lens->height, VXR_U16));
    for (int v = 0; v < depth.height; v++) {
        const double y = (v - lens->cy) / lens->fy;
        const double ahead = cos(pitch) - y * sin(pitch), down = sin(pitch) + y * cos(pitch);
        const double drop = 0.55 / down * ahead < edge ? 0.55 : 1.3;
        const double z = down > 0 ? fmin(drop / down, wall / ahead) : wall / ahead;
        for (int u = 0; u < depth.width; u++)
            ((uint16_t *)vxr_pixels_row(&depth, v))[u] = (uint16_t)lround(1000 * z);
    }
    assert_ok(vxr_image_upload(self->stream, &depth, self->depth));
    const double height = walk_track(self, (vxr_track_frame){0}).pose.matrix[2][3];
    vxr_pixels_destroy(&depth);
    walk_end(self);
    return height;
}

static void a_table_is_not_taken_for_the_floor_in_silence(void **state)
{
    (void)state;
    walk self;
    assert_float_equal(level_over_table(&self, 1.2, 3.4), 1.3, 0.05); /* floor shows behind it */
    assert_string_equal(self.heard, "");

    const double wall_foot = level_over_table(&self, 1.2, 2); /* seen down to 0.92 m */
    assert_true(wall_foot > 0.82 && wall_foot < 0.93);
    assert_contains(self.heard, "little or no floor");

    assert_float_equal(level_over_table(&self, 1.2, 1.2), 0.55, 0.02);
    assert_contains(self.heard, "If it is a table");
}

/* Each sees one wall and no more, and neither could be tracked alone. */
static void three_cameras_on_one_body_are_solved_as_one(void **state)
{
    (void)state;
    static const double box[3] = {4, 4, 4};
    const vxr_pose mountings[3] = {looking(0.1, 0, 0, 0),
                                   looking(0, 0.1, 0, M_PI / 2),
                                   {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0.1}}}};
    vxr_pose body = {{{1, 0, 0, 2.8}, {0, 1, 0, 2.8}, {0, 0, 1, 2.8}}};
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){.start_pose = &body});
    for (int i = 0; i < 45; i++) {
        const double time = i * period / 3;
        for (int k = 0; k < 3; k++)
            body.matrix[k][3] = 2.8 - 0.1 * (k + 1) * time * time;
        const vxr_pose pose = vxr_pose_compose(&body, &mountings[i % 3]);
        walk_draw_box(&self, box, &pose);
        const vxr_tracked result = walk_track(
            &self, (vxr_track_frame){.time = time, .sensor = i % 3, .mounting = &mountings[i % 3]});
        if (i >= 6)
            assert_int_equal(result.state, VXR_TRACKED);
        assert_near_pose(result.pose, body, 0.015);
    }
    walk_end(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_camera_goes_round_the_room),
        cmocka_unit_test(a_lidar_drives_90_metres_and_drifts_under_half_a_percent),
        cmocka_unit_test(colour_keeps_a_flat_wall_from_sliding),
        cmocka_unit_test(all_devices_give_the_same_bits),
        cmocka_unit_test(odometry_that_drifts_is_corrected_far_from_the_origin),
        cmocka_unit_test(it_localises_in_a_saved_map_from_a_rough_start),
        cmocka_unit_test(the_floor_levels_the_world),
        cmocka_unit_test(a_table_is_not_taken_for_the_floor_in_silence),
        cmocka_unit_test(three_cameras_on_one_body_are_solved_as_one),
    };
    return test_main(tests);
}
