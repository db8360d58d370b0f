/* Scenes with a known truth to track in: the simulator's, and a box of any size, which may be a
 * bare corridor or a single painted wall. */
#ifndef TESTS_TRACK_SCENERY_H
#define TESTS_TRACK_SCENERY_H

#include <voxrig/sim.h>
#include <voxrig/track.h>

#include "support/test.h"

/* A small camera in the simulator's room, and a tracker for it. */
typedef struct walk {
    vxr_stream *stream;
    vxr_sim *sim;
    vxr_camera *camera;
    vxr_image depth, colour;
    vxr_tracker *tracker;
    char heard[2048];
} walk;

/* The tracker starts at the true pose for time 0, unless `options` says otherwise. */
void walk_start(walk *self, vxr_device *device, vxr_map *map, vxr_track_options options);
void walk_end(walk *self);
vxr_pose walk_truth(const walk *self, double time);

/* Tracks self->depth as it is. */
vxr_tracked walk_track(walk *self, vxr_track_frame frame);

/* Tracks the room as it is seen at `seen_at`, stamped with `time`. */
vxr_tracked walk_step(walk *self, double time, double seen_at);

/* Fills self->depth and self->colour with the inside of a box around the origin, whose half sizes
 * may be infinite. Its faces are painted with blotches. */
void walk_draw_box(walk *self, const double half[3], const vxr_pose *pose);

/* A camera at this place with z up, turned from +x about z. */
vxr_pose looking(double x, double y, double z, double heading);

double distance_between(const vxr_pose *a, const vxr_pose *b);
double degrees_between(const vxr_pose *a, const vxr_pose *b);

#define assert_near_pose(found, truth, metres)                                                     \
    do {                                                                                           \
        const vxr_pose a_ = (found), b_ = (truth);                                                 \
        if (!(distance_between(&a_, &b_) <= (metres) &&                                            \
              degrees_between(&a_, &b_) <= 50 * (metres)))                                         \
            fail_msg("%g m and %g degrees off", distance_between(&a_, &b_),                        \
                     degrees_between(&a_, &b_));                                                   \
    } while (0)

#endif
