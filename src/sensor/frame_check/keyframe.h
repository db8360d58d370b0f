/* A frame boiled down to a coarse grid of distances and a few hundred points, and the comparison of
 * two such: one's points, carried into the other's view, should land on its surfaces. */
#ifndef VXR_SENSOR_FRAME_CHECK_KEYFRAME_H
#define VXR_SENSOR_FRAME_CHECK_KEYFRAME_H

#include <voxrig/camera.h>
#include <voxrig/observation.h>

enum {
    VXR_KEYFRAME_SAMPLES = 768,
    VXR_FEWEST_SAMPLES = 24, /* that say anything */
};

/* How a sensor's view is cut into cells. A camera's are evenly spaced pixels. Those of points are
 * steps of bearing about an axis, and of height along it. */
typedef struct vxr_view_cells {
    int columns, rows;
    bool is_camera;

    vxr_intrinsics lens;
    bool is_pinhole;
    int pixels[2]; /* from cell to cell, along x and y */

    int axis;
    bool is_flat; /* a 2D scanner */
} vxr_view_cells;

vxr_view_cells vxr_cells_for_camera(const vxr_intrinsics *lens);
vxr_view_cells vxr_cells_for_points(const float *points, size_t count);

/* The most that columns times rows can be. */
size_t vxr_most_cells(bool is_camera);

typedef struct vxr_keyframe {
    uint64_t number; /* among the sensor's frames, from 0 */
    vxr_pose pose;
    float *distances; /* a camera's depth or a point's range, in metres; 0 for none */
    float median;     /* of those */
    int sample_count;
    float samples[VXR_KEYFRAME_SAMPLES][3]; /* on smooth surfaces, in the sensor's frame */
} vxr_keyframe;

/* Fills the distances, the median and the samples. */
void vxr_keyframe_take(vxr_keyframe *keyframe, const vxr_view_cells *cells,
                       const vxr_observation *frame, double depth_scale);

/* Points that land on the other frame's surface agree. Those that lie in space which it saw to be
 * empty conflict. Hidden ones, and those outside its view, say nothing. */
typedef struct vxr_votes {
    int agree, conflict;
} vxr_votes;

typedef struct vxr_compare_options {
    int step;             /* 1 takes every sample, 4 every fourth */
    bool depth_along_ray; /* reads a camera's distances as ranges */
} vxr_compare_options;

/* Both ways. `motion` carries the first's points into the second's frame. */
vxr_votes vxr_keyframes_compare(const vxr_view_cells *cells, const vxr_keyframe *first,
                                const vxr_keyframe *second, const vxr_pose *motion,
                                vxr_compare_options options);

#endif
