#include "rig/forgetting.h"

#include <math.h>

#include <voxrig/map_edit.h>

/* Each decay rounds towards unknown, so there should not be too many. */
static const double crop_every = 1, decays_in_a_half_life = 16;

static vxr_box box_at(const vxr_pose *pose)
{
    vxr_box box;
    for (int axis = 0; axis < 3; axis++)
        box.low[axis] = box.high[axis] = pose->matrix[axis][3];
    return box;
}

static vxr_box widened(vxr_box box, const vxr_box *other, double margin)
{
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = fmin(box.low[axis], other->low[axis] - margin);
        box.high[axis] = fmax(box.high[axis], other->high[axis] + margin);
    }
    return box;
}

static bool is_crop_due(const vxr_forgetting *forgetting, double time)
{
    return forgetting->window > 0 && time - forgetting->cropped_at >= crop_every;
}

static bool is_decay_due(const vxr_forgetting *forgetting, double time)
{
    return forgetting->half_life > 0 &&
           time - forgetting->decayed_at >= forgetting->half_life / decays_in_a_half_life;
}

bool vxr_forgetting_is_due(const vxr_forgetting *forgetting, double time)
{
    return forgetting->has_begun &&
           (is_crop_due(forgetting, time) || is_decay_due(forgetting, time));
}

vxr_status vxr_forget_before(vxr_stream *stream, vxr_map *map, vxr_forgetting *forgetting,
                             double time, const vxr_pose *pose)
{
    const vxr_box here = box_at(pose);
    if (!forgetting->has_begun) {
        forgetting->has_begun = true;
        forgetting->cropped_at = forgetting->decayed_at = time;
        forgetting->visited = here;
    }
    forgetting->visited = widened(forgetting->visited, &here, 0);

    if (is_crop_due(forgetting, time)) {
        const vxr_box kept = widened(here, &forgetting->visited, forgetting->window);
        VXR_TRY(vxr_map_keep_box(stream, map, &kept));
        forgetting->cropped_at = time;
        forgetting->visited = here;
    }
    if (is_decay_due(forgetting, time)) {
        const double passed = time - forgetting->decayed_at;
        VXR_TRY(vxr_map_decay(stream, map, passed, forgetting->half_life));
        forgetting->decayed_at = time;
    }
    return VXR_OK;
}
