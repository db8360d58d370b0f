/* From a point in a camera's frame to its pixel, as kernels take it. Places in the image are
 * counted from its corner, so pixel 0 runs from 0 to 1.
 *
 * A pinhole's place is (x, y) / z * scale + offset. For any other lens, (x, y) / (z + range) *
 * scale
 * + offset is a place in a table, to be interpolated. That ratio stays below 1 however wide the
 * lens is. */
#ifndef VXR_SENSOR_PROJECTION_H
#define VXR_SENSOR_PROJECTION_H

#include <math.h>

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

/* One point at a time. False if the camera does not see it. */
VXR_INLINE bool vxr_project(const vxr_projection *lens, const float point[3], float place[2])
{
    const float range = sqrtf(point[0] * point[0] + point[1] * point[1] + point[2] * point[2]);
    const float inverse = 1 / (lens->table ? point[2] + range : point[2]);
    for (int i = 0; i < 2; i++)
        place[i] = point[i] * inverse * lens->scale[i] + lens->offset[i];
    const float cells = VXR_PROJECTION_SIDE - 1;
    if (!(point[2] > 0 && place[0] >= 0 && place[1] >= 0))
        return false;
    if (lens->table) {
        if (!(place[0] < cells && place[1] < cells))
            return false;
        const int column = (int)place[0], row = (int)place[1];
        const float across = place[0] - (float)column, down = place[1] - (float)row;
        for (int i = 0; i < 2; i++) {
            const float *top =
                lens->table + i * VXR_PROJECTION_NODES + row * VXR_PROJECTION_SIDE + column;
            const float *bottom = top + VXR_PROJECTION_SIDE;
            place[i] = (1 - down) * (top[0] + across * (top[1] - top[0])) +
                       down * (bottom[0] + across * (bottom[1] - bottom[0]));
        }
    }
    return place[0] >= 0 && place[1] >= 0 && place[0] < (float)lens->width &&
           place[1] < (float)lens->height;
}

VXR_END_C

#endif
