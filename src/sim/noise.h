/* One frame's random numbers, on the device. */
#ifndef VXR_SIM_NOISE_H
#define VXR_SIM_NOISE_H

#include <voxrig/random.h>

#include "sim/sim.h"

/* Each sensor has a number of its own. */
#define VXR_DEPTH_NOISE(camera) (2 * (uint64_t)(camera))
#define VXR_STEREO_NOISE(camera) (2 * (uint64_t)(camera) + 1)
#define VXR_COLOUR_NOISE(camera) (VXR_DEPTH_NOISE(VXR_MAX_SIM_CAMERAS) + (uint64_t)(camera))
#define VXR_LIDAR_NOISE VXR_COLOUR_NOISE(VXR_MAX_SIM_CAMERAS)

typedef struct vxr_noise {
    vxr_random *random;
    vxr_buffer normals, events;
} vxr_noise;

/* Gives the frame a sequence that no other has. */
vxr_status vxr_noise_begin(vxr_noise *noise, const vxr_sim *sim, uint64_t sensor, double time);

/* Each once. NULL, with job->status set, on failure. */
const float *vxr_noise_normals(vxr_job *job, vxr_noise *noise, size_t count);
const uint32_t *vxr_noise_events(vxr_job *job, vxr_noise *noise, size_t count);

/* After the job has ended. The noise may be all zero. */
void vxr_noise_end(vxr_noise *noise);

#endif
