#include "resuming.h"

#include <inttypes.h>
#include <math.h>

#include "io/formats/text/text.h"

vxr_status vxr_resuming_begin(vxr_resuming *resuming, const vxr_recording *recording,
                              vxr_stream *stream, vxr_map *map, bool *is_wanted)
{
    resuming->plan = &recording->plan;
    *is_wanted = !recording->is_live;
    for (int i = 0; i < recording->plan.entry_count; i++)
        *is_wanted &= recording->plan.entries[i].recording.start == 0;
    if (!*is_wanted)
        return VXR_OK;
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    VXR_TRY(vxr_map_measure(stream, map, &stats));
    resuming->old_frames = stats.frames;
    resuming->old_voxels = stats.occupied + stats.free;
    *is_wanted = stats.frames > 0;
    return VXR_OK;
}

vxr_status vxr_resuming_compare(vxr_resuming *resuming, vxr_stream *stream, vxr_map *map)
{
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    VXR_TRY(vxr_map_measure(stream, map, &stats));
    resuming->is_repeating =
        stats.frames > resuming->old_frames && stats.occupied + stats.free == resuming->old_voxels;
    return VXR_OK;
}

static void warn(vxr_resuming *resuming, const char *start)
{
    if (!atomic_exchange(&resuming->is_repeating, false))
        return;
    const vxr_rig_plan *plan = resuming->plan;
    vxr_warn(plan->rig.listener,
             "the map has %" PRIu64 " frames already, and the first of %s shows it nothing new. If "
             "it was made from this recording, those frames now count twice; %s%s",
             resuming->old_frames, plan->path, VXR_OPTION_SET(plan->namer, "start", start),
             start ? " goes on after them" : " passes over frames that a map has");
}

void vxr_resuming_see(vxr_resuming *resuming, double seconds)
{
    if (resuming->seen++ != resuming->old_frames || !resuming->is_repeating)
        return;
    char start[32];
    vxr_format_c(start, sizeof start, "%.12g", floor((seconds + VXR_TIME_TOLERANCE) * 1e4) / 1e4);
    warn(resuming, start);
}

void vxr_resuming_finish(vxr_resuming *resuming)
{
    warn(resuming, NULL);
}
