#include "tracking.h"

#include <voxrig/io/output.h>

#include "io/formats/text/text.h"
#include "player.h"

static void note(void *data, const vxr_tracked *result)
{
    vxr_tracking *self = data;
    pthread_mutex_lock(&self->lock);
    self->counts[result->state]++;
    if (self->keep_trajectory && (self->body_sensor < 0 || result->sensor == self->body_sensor)) {
        if (vxr_reserve(&self->trajectory, &self->capacity, self->count + 1, sizeof *result,
                        "a trajectory"))
            self->is_incomplete = true;
        else
            self->trajectory[self->count++] = *result;
    }
    pthread_mutex_unlock(&self->lock);
}

bool vxr_tracking_leaves_out(const vxr_recording *recording, const vxr_rig_entry *entry)
{
    return recording->plan.track && entry->is_fixed;
}

/* Sensors that bring poses of their own each place a body of their own. */
static int find_body_sensor(const vxr_recording *recording)
{
    int first = -1;
    bool is_one_body = true;
    for (int i = 0; i < recording->plan.entry_count; i++) {
        const vxr_input *input = &recording->inputs[i];
        if (input->entry->is_fixed)
            continue;
        first = first < 0 ? input->first_sensor : first;
        is_one_body &= input->entry->is_mounted || input->entry->follows_rig;
    }
    return is_one_body ? -1 : first;
}

/* Each sensor needs a place on the body, and only one can be the body itself. */
static vxr_status check_mountings(const vxr_recording *recording)
{
    const vxr_input *unplaced = NULL;
    for (int i = 0; i < recording->plan.entry_count; i++) {
        const vxr_input *input = &recording->inputs[i];
        if (!input->lacks_poses || input->entry->is_mounted)
            continue;
        if (unplaced)
            return vxr_yaml_fail(input->entry->node,
                                 "%s and %s have neither poses nor a mounting, so they cannot be "
                                 "tracked as one body",
                                 recording->sensors[unplaced->first_sensor].name,
                                 recording->sensors[input->first_sensor].name);
        unplaced = input;
    }
    return VXR_OK;
}

vxr_status vxr_tracking_set_up(vxr_tracking *tracking, vxr_recording *recording,
                               const vxr_rig_player_options *options)
{
    vxr_rig_plan *plan = &recording->plan;
    const char *start = options->start_pose ? options->start_pose : plan->start_pose;
    if (!plan->track && (start || options->keep_trajectory))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for tracking; add %s",
                        VXR_OPTION(plan->namer, start ? "start_pose" : "trajectory"),
                        VXR_OPTION_SET(plan->namer, "track", "true"));
    if (!plan->track)
        return VXR_OK;
    VXR_TRY(check_mountings(recording));
    tracking->options = (vxr_track_options){
        sizeof tracking->options, .level = options->level || plan->level,
        .localise = options->localise || plan->localise, .notes = options->notes};
    if (start) {
        VXR_TRY(vxr_source_note_file(recording->inputs->source, start));
        VXR_TRY(vxr_mounting_read(start, &tracking->start,
                                  VXR_OPTIONS(vxr_recording_options, .namer = plan->namer)));
        tracking->options.start_pose = &tracking->start;
    }
    tracking->keep_trajectory = options->keep_trajectory;
    tracking->body_sensor = find_body_sensor(recording);
    plan->rig.track = &tracking->options;
    plan->rig.on_tracked = note;
    plan->rig.tracked_data = tracking;
    return VXR_OK;
}

uint64_t vxr_rig_player_tracked(vxr_rig_player *player, vxr_track_state state)
{
    if (!player || (unsigned)state > VXR_TRACK_LOST)
        return 0;
    pthread_mutex_lock(&player->tracking.lock);
    const uint64_t count = player->tracking.counts[state];
    pthread_mutex_unlock(&player->tracking.lock);
    return count;
}

vxr_status vxr_rig_player_trajectory(vxr_rig_player *player, size_t index,
                                     const vxr_tracked **found)
{
    VXR_REQUIRE(player);
    VXR_REQUIRE(found);
    const vxr_tracking *tracking = &player->tracking;
    if (!tracking->keep_trajectory || !player->has_ended)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: the player must keep its trajectory, and have finished", __func__);
    if (tracking->is_incomplete)
        return vxr_fail(VXR_ERROR_MEMORY, "out of host memory for the trajectory");
    *found = index < tracking->count ? &tracking->trajectory[index] : NULL;
    return VXR_OK;
}

/* A pose that is partly a guess is a comment, so that no reader takes it for a measured one. */
static void write_row(FILE *file, const vxr_tracked *found)
{
    double values[8] = {found->time};
    vxr_pose_to_quaternion(&found->pose, values + 1, values + 4);
    if (found->state >= VXR_TRACK_UNCONSTRAINED)
        fprintf(file, "# %s: ", vxr_track_state_name(found->state));
    for (int i = 0; i < 8; i++)
        fprintf(file, "%s%c", vxr_number_format(values[i]).text, i < 7 ? ' ' : '\n');
}

vxr_status vxr_rig_player_write_trajectory(vxr_rig_player *player, const char *path)
{
    const vxr_tracked *poses = NULL;
    VXR_REQUIRE(path);
    VXR_TRY(vxr_rig_player_trajectory(player, 0, &poses));
    const size_t count = player->tracking.count;
    VXR_TRY(vxr_rig_player_check_output(player, path));
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    fputs("# timestamp tx ty tz qx qy qz qw\n", vxr_output_file(output));
    /* Of sensors that fire together, the last has the word of all. */
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || poses[i + 1].time != poses[i].time ||
            poses[i + 1].state > poses[i].state)
            write_row(vxr_output_file(output), &poses[i]);
    return vxr_output_finish(&output, VXR_OK);
}
