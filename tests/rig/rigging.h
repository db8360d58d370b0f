/* What the rig's tests share: a small camera that faces a wall, and a way to hold a rig still. */
#ifndef TESTS_RIG_RIGGING_H
#define TESTS_RIG_RIGGING_H

#include <pthread.h>

#include <voxrig/rig.h>

#include "support/test.h"

extern const vxr_intrinsics small_lens;

typedef struct rigging {
    vxr_device *device;
    vxr_map *map;
    vxr_rig *rig;
} rigging;

rigging rigging_create(vxr_device *device, const vxr_rig_options *options);
void rigging_destroy(rigging *rigging);

/* A camera with the small lens and these further options. */
#define rigging_join(rigging, ...)                                                                 \
    rigging_join_with(rigging,                                                                     \
                      VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &small_lens, __VA_ARGS__))
vxr_rig_camera *rigging_join_with(rigging *rigging, const vxr_rig_camera_options *options);

/* u16 pixels that all have this value. */
vxr_pixels wall_pixels(const vxr_intrinsics *lens, int value);

/* Pushes a wall for the small lens. */
vxr_status push_wall(vxr_rig_camera *camera, int millimetres, double time, const vxr_pose *pose);

vxr_pose pose_at(double x, double y, double z);
void assert_pose_near(const vxr_pose *actual, vxr_pose expected);
vxr_rig_stats stats_of(vxr_rig_camera *camera);
vxr_rig_stats totals_of(vxr_rig *rig);
void sleep_for(double seconds);

/* Polls a condition that another thread will bring about, and fails after a minute. */
#define await(condition)                                                                           \
    for (int waited = 0; !(condition); waited++) {                                                 \
        if (waited == 60000)                                                                       \
            fail_msg("never came true: %s", #condition);                                           \
        sleep_for(0.001);                                                                          \
    }

/* Runs a line of sh that must succeed. */
test_outcome run_well(const char *line);

vxr_snapshot *snapshot_of(vxr_device *device, vxr_map *map);
bool snapshots_equal(const vxr_snapshot *a, const vxr_snapshot *b);
bool is_occupied(const vxr_snapshot *snapshot, double x, double y, double z);

/* A tap's data. The tap notes each frame, and keeps the rig's thread while the gate is shut. */
typedef struct gate {
    _Atomic bool is_shut;
    _Atomic int count;
    double times[64];
    vxr_pose poses[64];
} gate;

vxr_rig_tap gate_tap;

#endif
