/* A lidar that moves while it measures. The oracle is the body's path in closed form: it drives
 * round a circle, and each point is a known place in the world, seen from where the lidar then is.
 */
#include <math.h>
#include <string.h>

#include "rigging.h"

enum {
    POINTS = 2000,
    SCANS = 3,
};

static const double speed = 15, turning = 1.5, period = 0.1, epoch = 1.7e9;
static const vxr_pose mounting = {{{0, -1, 0, 1.2}, {1, 0, 0, 0.3}, {0, 0, 1, 1.8}}};

static vxr_pose body_at(double time)
{
    const double c = cos(turning * time), s = sin(turning * time), radius = speed / turning;
    return (vxr_pose){{{c, -s, 0, radius * s}, {s, c, 0, radius * (1 - c)}, {0, 0, 1, 0}}};
}

static void place_of(int point, double place[3])
{
    const double angle = 2 * M_PI * point / POINTS, range = 5 + point % 46;
    place[0] = range * cos(angle);
    place[1] = range * sin(angle);
    place[2] = point % 7 - 3;
}

static void carry_back(const vxr_pose *pose, double point[3])
{
    double local[3] = {0};
    for (int row = 0; row < 3; row++)
        for (int axis = 0; axis < 3; axis++)
            local[axis] += pose->matrix[row][axis] * (point[row] - pose->matrix[row][3]);
    memcpy(point, local, sizeof local);
}

typedef struct scan {
    float points[POINTS][3], times[POINTS];
} scan;

/* `first` is when the first point is measured, after `time`. */
static void measure(scan *made, double time, double first)
{
    for (int i = 0; i < POINTS; i++) {
        made->times[i] = (float)(first + period * i / POINTS);
        const vxr_pose body = body_at(time + made->times[i]);
        double point[3];
        place_of(i, point);
        carry_back(&body, point);
        carry_back(&mounting, point);
        for (int axis = 0; axis < 3; axis++)
            made->points[i][axis] = (float)point[axis];
    }
}

typedef struct watcher {
    int scans;
    float points[POINTS][3];
    double errors[SCANS];
} watcher;

static vxr_status watch(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    watcher *self = data;
    VXR_TRY(vxr_buffer_download(stream, frame->points, self->points, sizeof self->points));
    double *worst = &self->errors[self->scans++];
    for (int i = 0; i < POINTS; i++) {
        double truth[3];
        place_of(i, truth);
        carry_back(&frame->pose, truth);
        const float *point = self->points[i];
        const double error =
            hypot(hypot(point[0] - truth[0], point[1] - truth[1]), point[2] - truth[2]);
        *worst = error <= *worst ? *worst : error;
    }
    return VXR_OK;
}

typedef enum told {
    BY_RIG_POSES,
    BY_LATE_RIG_POSES,
    BY_MOTION,
    BY_ONE_POSE_A_SCAN,
    WITHOUT_TIMES,
} told;

static vxr_rig_camera *join_lidar(rigging *rigged, watcher *seen)
{
    return rigging_join_with(rigged,
                             VXR_OPTIONS(vxr_rig_camera_options, .is_lidar = true,
                                         .mounting = &mounting, .tap = watch, .tap_data = seen));
}

static void drive(vxr_device *device, told how, double first, watcher *seen)
{
    *seen = (watcher){0};
    rigging rigged = rigging_create(
        device, VXR_OPTIONS(vxr_rig_options, .replay = how != BY_LATE_RIG_POSES, .pose_wait = 60));
    vxr_rig_camera *lidar = join_lidar(&rigged, seen);
    vxr_timed_pose path[60];
    for (int i = 0; i < 60; i++) {
        path[i] = (vxr_timed_pose){epoch + 0.01 * (i - 15), body_at(0.01 * (i - 15))};
        if (how == BY_RIG_POSES)
            assert_ok(vxr_rig_add_pose(rigged.rig, path[i].time, &path[i].pose));
    }
    for (int i = 0; i < SCANS; i++) {
        static scan measured;
        measure(&measured, period * i, first);
        const vxr_pose body = body_at(period * i);
        assert_ok(
            vxr_rig_observe(lidar,
                            VXR_OPTIONS(vxr_observation, .time = epoch + period * i,
                                        .pose = how >= BY_MOTION ? &body : NULL,
                                        .points = *measured.points, .point_count = POINTS,
                                        .point_times = how == WITHOUT_TIMES ? NULL : measured.times,
                                        .motion = path, .motion_count = how == BY_MOTION ? 60 : 0),
                            NULL));
    }
    for (int i = 0; i < 60 && how == BY_LATE_RIG_POSES; i++) {
        assert_ok(vxr_rig_add_pose(rigged.rig, path[i].time, &path[i].pose));
        sleep_for(0.0005);
    }
    assert_ok(vxr_rig_flush(rigged.rig));
    assert_int_equal(seen->scans, SCANS);
    rigging_destroy(&rigged);
}

static void known_poses_bring_each_point_within_a_millimetre(void **state)
{
    (void)state;
    static watcher seen;
    for (told how = BY_RIG_POSES; how <= BY_MOTION; how++) {
        for (int half = 0; half < 3; half++) { /* stamped at the start, middle or end */
            drive(test_device(), how, -period * half / 2, &seen);
            for (int i = 0; i < SCANS; i++)
                assert_true(seen.errors[i] < 0.001);
        }
    }
    drive(test_device(), WITHOUT_TIMES, 0, &seen);
    assert_true(seen.errors[1] > 5);
}

static void one_pose_a_scan_is_carried_on(void **state)
{
    (void)state;
    static watcher seen;
    for (int half = 0; half < 3; half++) {
        drive(test_device(), BY_ONE_POSE_A_SCAN, -period * half / 2, &seen);
        /* What is left is the bend's distance from its chords. */
        assert_true(seen.errors[1] < 0.06 && seen.errors[2] < 0.06);
    }
}

static void all_devices_give_the_same_bits(void **state)
{
    (void)state;
    static watcher on_cpu, seen;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", NULL));
    drive(cpu, BY_MOTION, 0, &on_cpu);
    assert_ok(vxr_device_destroy(&cpu));
    for (vxr_device *const *device = test_variants(); *device; device++) {
        drive(*device, BY_MOTION, 0, &seen);
        assert_memory_equal(seen.points, on_cpu.points, sizeof seen.points);
    }
}

static void bad_times_are_refused_and_missed_returns_stay_missed(void **state)
{
    (void)state;
    static watcher seen;
    static scan measured;
    rigging rigged = rigging_create(test_device(), NULL);
    vxr_rig_camera *lidar = join_lidar(&rigged, &seen);
    measure(&measured, 0, 0);
    const vxr_timed_pose path[] = {{0, body_at(0)}, {period, body_at(period)}};
    const vxr_observation observation = {
        sizeof observation,    .pose = &path[0].pose,         .points = *measured.points,
        .point_count = POINTS, .point_times = measured.times, .motion = path,
        .motion_count = 2};
    measured.times[5] = 1e8F;
    assert_fails(vxr_rig_observe(lidar, &observation, NULL), VXR_ERROR_ARGUMENT, "1e+08",
                 "seconds");

    memset(measured.points[5], 0, sizeof *measured.points);
    memset(measured.points[6], 0, sizeof *measured.points);
    measured.times[7] = NAN;
    assert_ok(vxr_rig_observe(lidar, &observation, NULL));
    assert_ok(vxr_rig_flush(rigged.rig));
    for (int i = 0; i < POINTS; i++)
        assert_int_equal(isnan(seen.points[i][0]) != 0, i >= 5 && i <= 7);
    rigging_destroy(&rigged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_poses_bring_each_point_within_a_millimetre),
        cmocka_unit_test(one_pose_a_scan_is_carried_on),
        cmocka_unit_test(all_devices_give_the_same_bits),
        cmocka_unit_test(bad_times_are_refused_and_missed_returns_stay_missed),
    };
    return test_main(tests);
}
