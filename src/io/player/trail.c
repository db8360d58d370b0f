#include "trail.h"

#include <string.h>

vxr_status vxr_trail_tap(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    (void)stream;
    vxr_trail *trail = data;
    if (trail->seen++ % ((uint64_t)1 << trail->halvings))
        return VXR_OK;
    vxr_spin_lock(&trail->lock);
    if (trail->count == VXR_TRAIL_POSES) {
        trail->count /= 2;
        trail->halvings++;
        for (size_t i = 1; i < trail->count; i++)
            trail->poses[i] = trail->poses[2 * i];
    }
    trail->poses[trail->count++] = frame->pose;
    vxr_spin_unlock(&trail->lock);
    return VXR_OK;
}

size_t vxr_trail_show(vxr_trail *trail)
{
    vxr_spin_lock(&trail->lock);
    const size_t count = trail->count;
    memcpy(trail->shown, trail->poses, count * sizeof *trail->poses);
    vxr_spin_unlock(&trail->lock);
    return count;
}
