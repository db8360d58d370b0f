/* tf and pose topics go into the survey, which finds routes, and into one buffer, which follows
 * them. */
#include <math.h>

#include "live.h"

/* Seconds without a message, after which a link is not about to bring another. */
static const double quiet_time = 0.25;

static vxr_tf_edge *edge_of(const vxr_ros_input *input, const vxr_live_topic *topic,
                            const vxr_ros_message *message, const vxr_transform *transform)
{
    return vxr_tf_survey_edge(&input->survey.tf, topic->surveyed->space, message, transform);
}

/* No frame's name holds a NUL, as these keys do. */
vxr_status vxr_live_edge_frame(vxr_ros_input *input, const vxr_tf_edge *edge, bool is_child,
                               int *frame)
{
    if (!edge->link->space->is_tf)
        return vxr_tf_frame(input->tf, VXR_KEY(edge->key.number, is_child), frame);
    return vxr_tf_frame(input->tf, (is_child ? edge->link->child : edge->parent)->name.key, frame);
}

/* What the node publishes of tracking comes back to it. */
static bool is_own(const vxr_ros_input *input, const vxr_transform *transform)
{
    const vxr_live_world *world = &input->world;
    return input->settings.player.track && world->frame &&
           vxr_chars_is(transform->header.frame, world->map_frame);
}

static vxr_status feed(vxr_ros_input *input, const vxr_tf_edge *edge, vxr_tf_sample sample)
{
    int child;
    VXR_TRY(vxr_live_edge_frame(input, edge, false, &sample.parent));
    VXR_TRY(vxr_live_edge_frame(input, edge, true, &child));
    if (!edge->link->space->is_tf) {
        vxr_tf_set_slow(input->tf, child, !edge->varies);
        if (vxr_live_options(input)->invert_poses)
            sample.pose = vxr_pose_invert(&sample.pose);
    }
    return vxr_tf_add(input->tf, child, &sample, edge->is_static);
}

/* The frames that wait only for their turn are about to lose their poses. */
static vxr_status mind_jump(vxr_ros_input *input, const vxr_tf_edge *edge, double time)
{
    if (!edge || edge->is_static || !edge->stamps.count || time > edge->last.time - VXR_LEAST_JUMP)
        return VXR_OK;
    input->poses_jumped_at = input->now;
    input->ignores_turns = true;
    const vxr_status status = vxr_live_release(input);
    input->ignores_turns = false;
    return status;
}

static vxr_status take_transform(vxr_ros_input *input, const vxr_live_topic *topic,
                                 const vxr_ros_message *message, const vxr_transform *transform)
{
    VXR_TRY(mind_jump(input, edge_of(input, topic, message, transform), transform->header.time));
    VXR_TRY(vxr_tf_survey_add(&input->survey.tf, topic->surveyed->space, message, transform));
    vxr_tf_edge *edge = edge_of(input, topic, message, transform);
    if (!edge || !transform->is_valid)
        return VXR_OK;
    if (edge->stamps.count == 1) {
        edge->may_move = vxr_kind_is_tf(message->kind) && !edge->is_static &&
                         !vxr_live_options(input)->is_static &&
                         vxr_role_is_world(vxr_frame_role_of(edge->parent->name.key.start)) &&
                         !vxr_role_is_world(vxr_frame_role_of(edge->link->child->name.key.start));
        input->next_review = -INFINITY;
    }
    if (edge->may_move || !vxr_kind_is_tf(message->kind))
        input->pose_time = transform->header.time;
    return feed(
        input, edge,
        (vxr_tf_sample){transform->header.time, message->received, .pose = transform->pose});
}

vxr_status vxr_live_take_transforms(vxr_ros_input *input, vxr_live_topic *topic,
                                    const vxr_ros_message *message)
{
    vxr_surveyed *surveyed = topic->surveyed;
    const bool is_tf = vxr_kind_is_tf(message->kind);
    if (!surveyed->space)
        VXR_TRY(vxr_tf_survey_add_space(&input->survey.tf, is_tf ? "/tf" : topic->name,
                                        message->kind, &surveyed->space));
    if (is_tf)
        input->tf_space = surveyed->space;

    vxr_transform_reader reader = vxr_message_transforms(message);
    vxr_transform invalid = {.is_valid = true};
    for (vxr_transform transform; vxr_next_transform(&reader, &transform);) {
        if (!is_own(input, &transform))
            VXR_TRY(take_transform(input, topic, message, &transform));
        if (!transform.is_valid)
            invalid = transform;
    }
    VXR_TRY(vxr_message_check(&reader.fields));
    if (invalid.is_valid)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "the pose of \"%s\" in \"%s\" is not finite, or has no unit quaternion",
                    vxr_word_of(invalid.child).text, vxr_word_of(invalid.header.frame).text);
}

static bool is_constant(const vxr_tf_link *link)
{
    return !link->edges->next && !link->edges->varies;
}

/* As in a bag, a mount that is repeated on /tf holds for all time, but where nothing else moves the
 * sensor a constant link says when there are poses. */
static bool may_hold(const vxr_ros_input *input, const vxr_sensor_poses *poses,
                     const vxr_tf_link *link)
{
    bool others_move = false;
    for (size_t i = 0; i < poses->timed_count; i++)
        others_move |= poses->timed_links[i] != link && vxr_tf_link_moves(poses->timed_links[i]);
    const bool is_odometry = link->edges->may_move || !link->space->is_tf;
    return is_constant(link) && ((others_move && !is_odometry) || link->stamps.count == 1 ||
                                 link->stamps.slowness > 0 || vxr_live_options(input)->is_static);
}

/* A link may be about to move for the first time, so one that is due soon is waited for. */
void vxr_live_hold_links(vxr_ros_input *input, const vxr_live_sensor *sensor, double time,
                         bool may_wait)
{
    const vxr_sensor_poses *poses = &sensor->poses;
    for (size_t i = 0; i < poses->timed_count; i++) {
        const vxr_tf_link *link = poses->timed_links[i];
        const vxr_tf_sample *last = &link->edges->last;
        const bool is_due =
            input->settings.input.in_order ||
            (link->stamps.slowness <= 0 && input->now < last->received + quiet_time);
        int child;
        if (vxr_live_edge_frame(input, link->edges, true, &child) == VXR_OK)
            vxr_tf_set_held(input->tf, child,
                            may_hold(input, poses, link) &&
                                (!may_wait || !is_due || last->time >= time));
    }
}
