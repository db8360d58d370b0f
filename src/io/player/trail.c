#include "trail.h"

#include <string.h>

void vxr_trail_clear(vxr_trail *trail)
{
    vxr_spin_lock(&trail->lock);
    trail->seen = trail->count = 0;
    trail->halvings = 0;
    vxr_spin_unlock(&trail->lock);
}

void vxr_trail_add(vxr_trail *trail, const vxr_pose *pose)
{
    if (trail->seen++ % ((uint64_t)1 << trail->halvings))
        return;
    vxr_spin_lock(&trail->lock);
    if (trail->count == VXR_TRAIL_POSES) {
        trail->count /= 2;
        trail->halvings++;
        for (size_t i = 1; i < trail->count; i++)
            trail->poses[i] = trail->poses[2 * i];
    }
    trail->poses[trail->count++] = *pose;
    vxr_spin_unlock(&trail->lock);
}

size_t vxr_trail_show(vxr_trail *trail)
{
    vxr_spin_lock(&trail->lock);
    const size_t count = trail->count;
    memcpy(trail->shown, trail->poses, count * sizeof *trail->poses);
    vxr_spin_unlock(&trail->lock);
    return count;
}
