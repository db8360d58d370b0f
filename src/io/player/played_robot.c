#include "played_robot.h"

#include <string.h>

#include <voxrig/io/urdf.h>

#include "io/source/bag/bag_source.h"
#include "io/source/bag/robot_motion.h"

static vxr_status read_bag(vxr_played_robot *played, const vxr_source *source, bool wants_joints,
                           vxr_tf_buffer **tf)
{
    const vxr_robot_info *info = vxr_robot_describe(played->body.robot);
    if (vxr_bag_source_restarts(source))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s: its clock starts again, so a robot's motion cannot be followed in it",
                        source->path);
    VXR_TRY(vxr_tf_create(tf, (vxr_tf_options){.max_gap = source->options.max_gap}));
    for (int i = 0, frame; i < info->link_count; i++)
        VXR_TRY(vxr_tf_frame(*tf, vxr_chars_of(info->link_names[i]), &frame));
    return vxr_bag_read_motion(source, played->body.robot, *tf,
                               wants_joints ? played->body.joints : NULL);
}

static vxr_status make_views(vxr_played_robot *played, const vxr_recording *recording)
{
    const vxr_rig_plan *plan = &recording->plan;
    if (!(played->buffers = vxr_alloc((size_t)plan->entry_count, sizeof(void *), "a robot")) ||
        !(played->views =
              vxr_alloc((size_t)recording->sensor_count, sizeof *played->views, "a robot")))
        return VXR_ERROR_MEMORY;
    played->input_count = plan->entry_count;
    played->sensor_count = recording->sensor_count;
    for (int i = 0; i < plan->entry_count; i++) {
        const vxr_input *input = &recording->inputs[i];
        if (!vxr_is_bag_source(input->source))
            continue;
        VXR_TRY(read_bag(played, input->source, !plan->joints, &played->buffers[i]));
        for (int own = 0; own < input->source->sensor_count; own++) {
            vxr_robot_view *view = &played->views[input->first_sensor + own];
            const vxr_chars frame = vxr_bag_source_frame(input->source, own);
            view->time_offset = input->source->time_offset;
            if (frame.length)
                VXR_TRY(vxr_robot_view_join(view, &played->body, played->buffers[i], frame,
                                            plan->joints));
        }
    }
    return VXR_OK;
}

/* `fixed` is whether the sensor stands in the world while the rig's body moves. */
static vxr_status check_view(const vxr_played_robot *played, const vxr_rig_plan *plan,
                             const vxr_robot_view *view, const char *sensor, bool fixed,
                             vxr_listener notes)
{
    if (view->has_all_links)
        return VXR_OK;
    if (!played->body.joints)
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "%s has a floating or planar joint, and tf does not join all its links to %s",
            plan->robot, sensor);
    const char *lacking = vxr_joint_log_lacking(played->body.joints);
    if (lacking && !vxr_line_pipe_is_open(&played->pipe))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "joint %s of %s has no value, and tf does not join all the links to %s; "
                        "give it in %s",
                        lacking, plan->robot, sensor,
                        VXR_OPTION_SET(plan->namer, "joints", "FILE"));
    if (!view->tf && plan->rig.robot_link && fixed)
        return vxr_fail(VXR_ERROR_ARGUMENT, "with %s, %s must follow the rig's poses",
                        VXR_OPTION(plan->namer, "robot_link"), sensor);
    if (!view->tf && !plan->rig.robot_link && view == played->views)
        vxr_warn(notes, "the robot stands with %s at the world's origin; if it carries %s, give %s",
                 vxr_robot_describe(played->body.robot)->link_names[played->body.anchor], sensor,
                 VXR_OPTION(plan->namer, "robot_link"));
    return VXR_OK;
}

/* A replay reads a pipe whole, as it does a file. */
static vxr_status open_joints(vxr_played_robot *played, const vxr_recording *recording)
{
    const vxr_rig_plan *plan = &recording->plan;
    const bool is_live = recording->is_live && plan->joints && vxr_is_pipe(plan->joints);
    if (is_live)
        VXR_TRY(vxr_line_pipe_open(&played->pipe, plan->joints));
    return vxr_jointed_robot_start(
        &played->body,
        VXR_OPTIONS(vxr_joint_log_options, .max_gap = plan->entries->recording.max_gap,
                    .history = is_live ? VXR_PIPED_HISTORY : 0, .link = plan->rig.robot_link),
        is_live ? NULL : plan->joints);
}

/* A row of names holds for the rows after it, so a writer that comes again may send it again. */
static vxr_status add_row(void *data, const vxr_text *where, const vxr_row *row)
{
    vxr_played_robot *played = data;
    vxr_joint_columns *columns = &played->columns;
    double time, values[VXR_MAX_FIELDS];
    if (vxr_row_names_joints(row))
        return vxr_joint_columns_read(columns, where, row);
    if (!columns->count)
        return vxr_text_fail(
            where, "joint values need a row of names before them, with \"time\" among those");
    VXR_TRY(vxr_joint_row_read(columns, where, row, &time, values));
    const vxr_status status =
        vxr_rig_add_joints(played->rig, time, columns->names, values, columns->joint_count);
    return status == VXR_ERROR_ARGUMENT ? vxr_text_fail(where, "%s", vxr_message()) : status;
}

vxr_line_pipe *vxr_played_robot_pipe(vxr_played_robot *played, vxr_rig *rig)
{
    played->rig = rig;
    played->pipe.take = add_row;
    played->pipe.data = played;
    return &played->pipe;
}

static vxr_status keep_text(vxr_rig_plan *plan, const char *given, const char **kept)
{
    if (!given)
        return VXR_OK;
    VXR_TRY(vxr_paths_add(&plan->files, vxr_strdup(given)));
    *kept = plan->files.items[plan->files.count - 1];
    return VXR_OK;
}

vxr_status vxr_played_robot_open(vxr_played_robot *played, vxr_recording *recording,
                                 const vxr_rig_player_options *options)
{
    vxr_rig_plan *plan = &recording->plan;
    if (options->joints && strcmp(options->joints, "-") == 0 && plan->stdin_user)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is standard input, which line %d of %s has taken",
                        VXR_OPTION(plan->namer, "joints"), plan->stdin_user->line, plan->path);
    VXR_TRY(keep_text(plan, options->robot, &plan->robot));
    VXR_TRY(keep_text(plan, options->joints, &plan->joints));
    VXR_TRY(keep_text(plan, options->robot_link, &plan->rig.robot_link));
    VXR_OVERRIDE(plan->padding, options->padding);
    if (!plan->robot && (plan->joints || plan->rig.robot_link || plan->padding != 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "a robot's joints, link or padding need %s",
                        VXR_OPTION_SET(plan->namer, "robot", "URDF"));
    if (!plan->robot)
        return VXR_OK;
    played->listener = plan->rig.listener;
    VXR_TRY(vxr_urdf_read(
        plan->robot, &played->body.robot,
        VXR_OPTIONS(vxr_urdf_options, .padding = plan->padding, .listener = played->listener)));
    VXR_TRY(open_joints(played, recording));
    VXR_TRY(make_views(played, recording));
    for (const vxr_input *in = recording->inputs; in < recording->inputs + plan->entry_count; in++)
        for (int i = in->first_sensor; i < in->first_sensor + in->source->sensor_count; i++)
            VXR_TRY(check_view(played, plan, &played->views[i], recording->sensors[i].name,
                               plan->poses && !in->entry->follows_rig, options->notes));
    plan->rig.robot = played->body.robot;
    plan->rig.joints = played->body.joints;
    return VXR_OK;
}

void vxr_played_robot_destroy(vxr_played_robot *played)
{
    for (int i = 0; i < played->input_count; i++)
        vxr_tf_destroy(&played->buffers[i]);
    for (int i = 0; i < played->sensor_count; i++)
        vxr_free(played->views[i].links);
    vxr_line_pipe_close(&played->pipe);
    vxr_free(played->buffers);
    vxr_free(played->views);
    vxr_jointed_robot_destroy(&played->body);
}

bool vxr_played_robot_pose(vxr_played_robot *played, int sensor, vxr_observation *observation)
{
    if (!played->body.robot || !played->views[sensor].tf)
        return true;
    const vxr_robot_view *view = &played->views[sensor];
    const vxr_tf_moment moment = {observation->time, observation->time - view->time_offset};
    const char *lacking = NULL;
    const bool is_found =
        vxr_robot_view_find(view, &played->body, moment, &lacking) == VXR_TF_FOUND;
    observation->link_poses = view->links;
    if (!is_found && played->skipped++ == 0)
        vxr_warn(played->listener,
                 "the robot's %s is not known at %.3f; frames without a posture are skipped",
                 lacking, observation->time);
    return is_found;
}
