#ifndef VXR_SIM_SIM_H
#define VXR_SIM_SIM_H

#include <voxrig/robot.h>

#include "core/job.h"
#include "sim/scene.h"

/* It never changes. Each frame has a generator of its own, so threads need no lock. */
struct vxr_sim {
    vxr_device *device;
    uint64_t seed;
    vxr_world world;
    vxr_intrinsics intrinsics, colour_intrinsics;
    vxr_pose colour_mounting;
    double baseline;
    int beams, columns;
    vxr_robot *arm; /* or NULL */
};

/* The job's own status, and then whether it runs on the simulator's device. */
vxr_status vxr_sim_check_job(const vxr_job *job, const vxr_sim *sim);

/* Checks an option that may be VXR_SIM_NONE, which becomes 0, or 0, which becomes `usual`. */
vxr_status vxr_sim_amount(const char *name, double *amount, double usual, double most);

static inline uint64_t vxr_sim_stir(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value ^ value >> 32) * 0x9e3779b97f4a7c15 + 1;
    return hash ^ hash >> 29;
}

#endif
