/* From a point in a camera's frame to its pixel, as kernels take it. Places in the image are
 * counted from its corner, so pixel 0 runs from 0 to 1.
 *
 * A pinhole's place is (x, y) / z * scale + offset. For any other lens, (x, y) / (z + range) *
 * scale
 * + offset is a place in a table, to be interpolated. That ratio stays below 1 however wide the
 * lens is. */
#ifndef VXR_SENSOR_PROJECTION_H
#define VXR_SENSOR_PROJECTION_H

#include <voxrig/camera.h>

#include "core/job.h"

VXR_BEGIN_C

enum {
    VXR_PROJECTION_SIDE = 129,
    VXR_PROJECTION_NODES = VXR_PROJECTION_SIDE * VXR_PROJECTION_SIDE,
};

typedef struct vxr_projection {
    int width, height;
    float scale[2], offset[2];
    float focal_length;
    const float *table; /* each node's x, then each node's y, NaN for none; NULL for a pinhole */
} vxr_projection;

/* Claims the camera's table for reading. `camera` is not NULL. */
vxr_projection vxr_job_projection(vxr_job *job, const vxr_camera *camera);

VXR_END_C

#endif
