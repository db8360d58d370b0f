/* What one sensor saw at one moment, in host memory. Every source gives these, and a rig takes
 * them. An observation owns nothing. */
#ifndef VOXRIG_OBSERVATION_H
#define VOXRIG_OBSERVATION_H

#include <voxrig/pixels.h>
#include <voxrig/pose.h>

VXR_BEGIN_API

/* This comes in arrays, and so never grows. */
typedef struct vxr_timed_pose {
    double time;
    vxr_pose pose;
} vxr_timed_pose;

/* Parts that are absent are zero. */
typedef struct vxr_observation {
    size_t struct_size;
    double time;          /* seconds */
    const vxr_pose *pose; /* of the body that carries the sensor; NULL if it is not known */

    /* The readings: a depth image, a stereo pair, or points. */
    vxr_pixels depth; /* u16 or f32 */
    vxr_pixels left, right;
    const float *points; /* x, y, z of each, packed, in metres in the sensor's frame */
    size_t point_count;  /* may be 0 */

    vxr_pixels colour; /* u8c3: red, green, blue */

    /* Readings to leave out, where these are not 0: they neither hit nor free anything. */
    vxr_pixels mask;           /* u8, of the depth's size; for a pair, of the rectified left view */
    const uint8_t *point_mask; /* one for each point */

    const uint8_t *point_colours; /* red, green and blue of each point */

    /* When each point was measured, in seconds after `time`; they may be negative. */
    const float *point_times;
    /* Beside `pose`: more poses of the body, from before the first point until after the last, as
     * far as they are known. */
    const vxr_timed_pose *motion;
    size_t motion_count;

    /* For colour that was taken at another time: how many seconds after `time`, and beside `pose`,
     * where the body was then. */
    double colour_delay;
    const vxr_pose *colour_pose;

    /* For a rig with a robot, in place of joint values: each link's pose in the sensor's frame. */
    const vxr_pose *link_poses;

    /* For a map with the moving layer, shaped as `mask` and `point_mask` are: where these are not
     * 0, as by a segmenter's word, a reading counts as moving however long it stays. */
    vxr_pixels known_moving;
    const uint8_t *known_moving_points;
} vxr_observation;

VXR_END_API

#endif
