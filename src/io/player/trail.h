/* A camera's poses in bounded memory: whenever they fill it, every other one goes. */
#ifndef VXR_IO_RIG_TRAIL_H
#define VXR_IO_RIG_TRAIL_H

#include <voxrig/pose.h>

#include "base/spin.h"

enum {
    VXR_TRAIL_POSES = 1024
};

/* Starts zeroed. */
typedef struct vxr_trail {
    vxr_spin lock;
    uint64_t seen;
    int halvings;
    size_t count;
    vxr_pose poses[VXR_TRAIL_POSES], shown[VXR_TRAIL_POSES];
} vxr_trail;

/* Both from one thread. */
void vxr_trail_clear(vxr_trail *trail);
void vxr_trail_add(vxr_trail *trail, const vxr_pose *pose);

/* Copies the poses to `shown`, where adding leaves them alone, and returns how many there are. */
size_t vxr_trail_show(vxr_trail *trail);

#endif
