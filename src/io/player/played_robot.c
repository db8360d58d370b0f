#include "played_robot.h"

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
    if (lacking)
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
        &played->body.robot, plan->robot,
        VXR_OPTIONS(vxr_urdf_options, .padding = plan->padding, .listener = played->listener)));
    VXR_TRY(vxr_jointed_robot_start(&played->body,
                                    VXR_OPTIONS(vxr_joint_log_options,
                                                .max_gap = plan->entries->recording.max_gap,
                                                .link = plan->rig.robot_link),
                                    plan->joints));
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
