/* What one sensor saw at one moment, in host memory. Every source gives these, and a rig takes
 * them. An observation owns nothing. */
#ifndef VOXRIG_OBSERVATION_H
#define VOXRIG_OBSERVATION_H

#include <voxrig/pixels.h>
#include <voxrig/pose.h>

VXR_BEGIN_API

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
} vxr_observation;

VXR_END_API

#endif
