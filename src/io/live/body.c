/* The robot that is kept out of the map. */
#include <math.h>
#include <voxrig/io/urdf.h>

#include "live.h"

void vxr_live_body_release(vxr_live_body **body)
{
    if (*body && --(*body)->users == 0) {
        vxr_jointed_robot_destroy(&(*body)->jointed);
        vxr_free(*body);
    }
    *body = NULL;
}

static vxr_status start_body(vxr_ros_input *input, vxr_jointed_robot *body)
{
    const vxr_rig_player_options *player = &input->settings.player;
    const vxr_robot_info *info = vxr_robot_describe(body->robot);
    if (!(body->link_frames = vxr_alloc((size_t)info->link_count, sizeof(int), "a robot")))
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < info->link_count; i++)
        VXR_TRY(vxr_tf_frame(input->tf, vxr_chars_of(info->link_names[i]), &body->link_frames[i]));
    return vxr_jointed_robot_start(
        body,
        VXR_OPTIONS(vxr_joint_log_options, .max_gap = vxr_live_options(input)->max_gap,
                    .history = player->joints ? 0 : VXR_LIVE_HISTORY, .link = player->robot_link),
        player->joints);
}

vxr_status vxr_live_adopt_robot(vxr_ros_input *input, vxr_robot *robot)
{
    vxr_live_body *body = vxr_alloc(1, sizeof *body, "a robot");
    if (!body) {
        vxr_robot_destroy(&robot);
        return VXR_ERROR_MEMORY;
    }
    *body = (vxr_live_body){1, {robot}};
    const vxr_status status = start_body(input, &body->jointed);
    vxr_live_body_release(status ? &body : &input->body);
    VXR_TRY(status);
    input->body = body;
    input->next_review = -INFINITY;
    for (int i = 0; i < input->counts.sensor_count; i++) {
        vxr_free(input->sensors[i]->view.links);
        input->sensors[i]->view = (vxr_robot_view){0};
    }
    return VXR_OK;
}

vxr_status vxr_live_take_description(vxr_ros_input *input, const vxr_live_topic *topic,
                                     const vxr_ros_message *message)
{
    vxr_wire fields = vxr_message_fields(message);
    const vxr_chars text = vxr_wire_string(&fields);
    VXR_TRY(vxr_message_check(&fields));
    if (input->description && vxr_chars_is(text, input->description))
        return VXR_OK;
    vxr_free(input->description);
    if (!(input->description = vxr_alloc(text.length + 1, 1, "a robot's description")))
        return VXR_ERROR_MEMORY;
    memcpy(input->description, text.start, text.length);

    vxr_robot *robot = NULL;
    vxr_status status =
        vxr_urdf_decode(topic->name, text.start, text.length, &robot,
                        VXR_OPTIONS(vxr_urdf_options, .padding = input->settings.player.padding,
                                    .listener = input->once));
    if (!status)
        status = vxr_live_adopt_robot(input, robot);
    if (status && !input->body)
        return vxr_fail(status, "%s, so the robot's body is not kept out of the map",
                        vxr_message());
    return status;
}

vxr_status vxr_live_view_robot(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    const vxr_source *source = &input->settings.source;
    const vxr_frame_id *frame = sensor->poses.route.sensor;
    const bool is_turned =
        source->options.axes && !vxr_kind_has_points(sensor->topic->surveyed->kind);
    if (!input->body || !frame->name.key.length || is_turned || source->in_rig.mounting)
        return VXR_OK;
    return vxr_robot_view_join(&sensor->view, &input->body->jointed, input->tf, frame->name.key,
                               input->settings.player.joints);
}

vxr_tf_outcome vxr_live_find_posture(vxr_ros_input *input, vxr_live_sensor *sensor,
                                     vxr_tf_moment moment)
{
    if (!input->body)
        return VXR_TF_FOUND;
    const vxr_jointed_robot *body = &input->body->jointed;
    vxr_robot_view *view = &sensor->view;
    if (!view->has_all_links && !body->joints) {
        vxr_fail(VXR_ERROR_ARGUMENT, "the robot has a floating or planar joint, and tf does not "
                                     "join all its links to the sensor");
        return VXR_TF_APART;
    }
    const char *lacking = NULL;
    vxr_tf_outcome outcome = VXR_TF_NOT_YET;
    if (view->tf) {
        outcome = vxr_robot_view_find(view, body, moment, &lacking);
    } else {
        /* The rig places the robot itself, and must not have to wait for the joints. */
        vxr_pose *links = vxr_alloc((size_t)vxr_robot_describe(body->robot)->link_count,
                                    sizeof *links, "a robot's links");
        if (!links)
            return outcome;
        outcome = (vxr_tf_outcome)vxr_joint_log_find(body->joints, moment.time, links, &lacking);
        vxr_free(links);
    }
    if (outcome != VXR_TF_FOUND)
        vxr_fail(VXR_ERROR_ARGUMENT,
                 "the robot's %s is not known at their time; its JointStates, or its links on /tf, "
                 "must be published",
                 lacking);
    return outcome;
}
