/* A recording for a program that asks for frame after frame: its sources' frames, merged by time.
 */
#include "recording.h"

static vxr_status open_for_merge(vxr_recording *recording, const char *path,
                                 const vxr_recording_options *options)
{
    VXR_TRY(vxr_recording_load(recording, path, options));
    const vxr_rig_plan *plan = &recording->plan;
    if (plan->has_live_poses)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s takes its poses from a pipe, so it can only be played into a map",
                        plan->path);
    return VXR_OK;
}

vxr_status vxr_recording_open(vxr_recording **recording, const char *path,
                              const vxr_recording_options *options)
{
    VXR_REQUIRE_EMPTY(recording);
    VXR_REQUIRE(path);
    vxr_recording *made = vxr_alloc(1, sizeof *made, "a recording");
    if (!made)
        return VXR_ERROR_MEMORY;
    const vxr_status status = open_for_merge(made, path, options);
    if (status)
        vxr_recording_close(&made);
    *recording = made;
    return status;
}

void vxr_recording_close(vxr_recording **recording)
{
    if (!recording || !*recording)
        return;
    vxr_recording_release(*recording);
    vxr_free(*recording);
    *recording = NULL;
}

vxr_status vxr_recording_pin(vxr_recording *recording, vxr_device *device)
{
    VXR_REQUIRE(recording);
    VXR_REQUIRE(device);
    if (recording->has_started)
        return vxr_fail(VXR_ERROR_ARGUMENT, "vxr_recording_pin must come before the first frame");
    for (int i = 0; i < recording->plan.entry_count; i++)
        vxr_reader_pin(recording->inputs[i].reader, device);
    return VXR_OK;
}

/* The input whose frame comes next, or NULL at the end. */
static vxr_status find_earliest(vxr_recording *recording, vxr_input **earliest)
{
    *earliest = NULL;
    for (int i = 0; i < recording->plan.entry_count; i++) {
        vxr_input *input = &recording->inputs[i];
        if (!input->next && !input->has_ended)
            VXR_TRY(vxr_reader_next(input->reader, &input->next));
        input->has_ended = !input->next;
        if (input->next && (!*earliest || input->next->frame.time < (*earliest)->next->frame.time))
            *earliest = input;
    }
    return VXR_OK;
}

static void place_colour(const vxr_recording *recording, vxr_pending *pending)
{
    vxr_observation *observation = &pending->observation;
    const bool is_found =
        observation->colour_delay != 0 &&
        vxr_trajectory_find(recording->body, observation->time + observation->colour_delay,
                            &pending->colour_pose) == VXR_LOOKUP_FOUND;
    observation->colour_pose = is_found ? &pending->colour_pose : NULL;
}

/* Makes an input's frame the recording's, and says whether it has a pose. */
static bool take_frame(vxr_recording *recording, vxr_input *input)
{
    const vxr_rig_entry *entry = input->entry;
    vxr_recorded_frame *frame = &recording->frame;
    vxr_pose *body = &recording->body_pose;
    *frame = input->next->frame;
    *body = frame->pose;
    input->next->observation.pose = body;
    if (entry->follows_rig)
        place_colour(recording, input->next);
    input->next = NULL;
    if (entry->follows_rig &&
        vxr_trajectory_find(recording->body, frame->time, body) != VXR_LOOKUP_FOUND) {
        if (recording->unposed++ == 0)
            vxr_warn(entry->recording.listener, "%s has no pose for %s; such frames are skipped",
                     recording->plan.poses, frame->name);
        return false;
    }
    frame->sensor += input->first_sensor;
    frame->pose = entry->is_mounted ? vxr_pose_compose(body, &entry->mounting) : *body;
    return true;
}

vxr_status vxr_recording_next(vxr_recording *recording, const vxr_recorded_frame **frame)
{
    VXR_REQUIRE(recording);
    VXR_REQUIRE(frame);
    *frame = NULL;
    recording->has_started = true;
    vxr_input *input;
    do
        VXR_TRY(find_earliest(recording, &input));
    while (input && !take_frame(recording, input));
    *frame = input ? &recording->frame : NULL;
    return VXR_OK;
}
