/* A sensor's pose is `correction` after its odometry and its mounting. With no odometry, the
 * correction is the body's pose, and has a velocity. */
#ifndef VXR_TRACK_TRACKER_H
#define VXR_TRACK_TRACKER_H

#include <voxrig/trajectory.h>

#include "track/aligner.h"

/* As of its last frame that was not lost. */
typedef struct vxr_tracked_sensor {
    uint64_t frames;
    double time, period;
    vxr_pose odometry, pose;
    vxr_constraints constraints;
    double fitting, agreement; /* running means, or 0: of all its samples, and of the covered */
    float gray_offset;
} vxr_tracked_sensor;

struct vxr_tracker {
    vxr_track_options options;
    vxr_pose start;
    vxr_aligner aligner;
    bool knows_map; /* it was given one */

    bool has_begun, knows_velocity;
    double time;
    vxr_pose correction;
    vxr_twist velocity;

    vxr_track_state told; /* what the listener last heard */
    uint64_t troubles, frames_in_trouble, search_place;
    bool has_suspect; /* a frame fitted, but only after a jump, which the next must bear out */
    vxr_pose suspect;

    vxr_tracked_sensor *sensors;
    size_t sensor_count, sensor_capacity;

    vxr_trajectory *path; /* during a sweep */
    vxr_buffer corrected;
};

/* The frame in hand. */
typedef struct vxr_track_call {
    vxr_stream *stream;
    vxr_track_frame frame;
    vxr_tracked_sensor *sensor;
    double time;           /* the middle of a sweep */
    vxr_pose body, placed; /* before the correction: the odometry, and with the mounting */
    bool has_odometry;     /* that moves: a constant one is only the sensor's place on the body */
} vxr_track_call;

typedef struct vxr_finding {
    vxr_track_state state;
    vxr_alignment alignment;
    vxr_pose pose; /* of the sensor */
    double constraint;
    int blind_directions;
    bool was_searched_for; /* it lies away from the guess, so it tells nothing of the velocity */
} vxr_finding;

/* Aligns the sampled frame from the guess, searches if that fails, and judges the result. */
vxr_status vxr_tracker_find(vxr_tracker *tracker, const vxr_track_call *call, const vxr_pose *guess,
                            vxr_finding *finding);

/* After the world has been corrected: moves the body by `change`, and learns the map anew. */
vxr_status vxr_tracker_move(vxr_tracker *tracker, vxr_stream *stream, const vxr_pose *change,
                            vxr_map *map);

#endif
