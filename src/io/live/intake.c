/* What is done with a message as it is taken. */
#include <math.h>

#include "io/ros/joint_message.h"
#include "io/ros/raw_image.h"
#include "live.h"

/* Seconds. A longer gap in the stamps is a pause, and no loss. */
static const double longest_gap = 2;

static vxr_status hold(vxr_ros_input *input, const vxr_ros_message *message, vxr_held **made)
{
    const size_t size = message->data.length;
    vxr_held *held = *made = vxr_realloc(NULL, sizeof *held + size, 1, "a message");
    if (!held)
        return VXR_ERROR_MEMORY;
    *held = (vxr_held){.users = 1, .message = *message, .taken_at = vxr_now()};
    held->message.data.start = memcpy(held->bytes, message->data.start, size);
    input->counts.queue_memory += size;
    return VXR_OK;
}

void vxr_held_release(vxr_ros_input *input, vxr_held **held)
{
    if (*held && --(*held)->users == 0) {
        input->counts.queue_memory -= (*held)->message.data.length;
        vxr_free(*held);
    }
    *held = NULL;
}

/* Clocks */

/* A simulation's first frame is stamped 0, and may come before /clock. It is no news that the next
 * is earlier than the time that was made up for it. */
static void begin_run(vxr_ros_input *input, const vxr_live_topic *topic, double to)
{
    input->run++;
    input->run_began_at = input->now;
    if (!topic->began_unstamped && input->counts.time_jumps++ == 0)
        vxr_warn(vxr_live_options(input)->listener,
                 "the time of %s went back from %.3f to %.3f, as when a bag loops or a simulation "
                 "restarts. Mapping goes on into the same map; reset that if the world is another "
                 "one now",
                 topic->name, topic->time, to);
}

/* The topics of one jump come over one by one, and share its run. */
static void follow_stamps(vxr_ros_input *input, vxr_live_topic *topic, double time, bool is_first)
{
    const double step = is_first ? 0 : time - topic->time;
    const bool is_shared = input->now < topic->shared_at + longest_gap;
    const bool has_jumped = step < -(is_shared ? longest_gap : VXR_LEAST_JUMP);
    const bool is_run_new = input->now < input->run_began_at + vxr_live_settling_time(input);
    if (has_jumped) {
        if (topic->run == input->run || !is_run_new)
            begin_run(input, topic, time);
        topic->jumped_at = input->now;
        topic->jump_middle = time - step / 2;
    } else if (step > 1e-6 && step < longest_gap && !is_shared) {
        vxr_pace_add(&topic->pace, step);
    }
    if (has_jumped || is_first || !is_run_new)
        topic->run = input->run;
    if (has_jumped || step >= 0)
        topic->time = time;
}

/* For a frame that has no stamp. */
static double present_time(const vxr_ros_input *input)
{
    return input->has_clock ? input->clock : input->pose_time != 0 ? input->pose_time : input->now;
}

static vxr_status take_clock(vxr_ros_input *input, const vxr_ros_message *message)
{
    double time;
    VXR_TRY(vxr_message_clock(message, &time));
    if (!input->has_clock || time != input->clock)
        input->clock_moved_at = input->now;
    input->has_clock = true;
    input->clock = time;
    input->clock_heard_at = input->now;
    return VXR_OK;
}

/* Readings and pictures */

static uint64_t form_of(const vxr_image_fields *image)
{
    uint64_t form = (uint64_t)image->raw.width << 32 | image->raw.height;
    for (size_t i = 0; i < image->raw.encoding.length; i++)
        form = form * 31 + (unsigned char)image->raw.encoding.start[i];
    return form;
}

static bool is_same_shape(const vxr_pixels *a, const vxr_pixels *b)
{
    return a->width == b->width && a->height == b->height && a->format == b->format;
}

/* The frames that wait still suit the old setup. */
static vxr_status drop_setup(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    VXR_TRY(vxr_live_release_all(input, sensor));
    vxr_live_setup_release(&sensor->setup);
    input->next_review = -INFINITY;
    return VXR_OK;
}

static vxr_status follow_shape(vxr_ros_input *input, vxr_live_topic *topic,
                               const vxr_ros_message *message)
{
    vxr_surveyed *surveyed = topic->surveyed;
    vxr_image_fields image;
    VXR_TRY(vxr_message_image_fields(message, &image));
    const bool may_differ = form_of(&image) != topic->form || topic->is_misshapen;
    topic->form = form_of(&image);
    topic->is_misshapen = false;
    if (!may_differ || !(surveyed->usable || surveyed->is_picture))
        return VXR_OK;
    const vxr_pixels old = surveyed->shape;
    VXR_TRY(vxr_survey_probe_again(&input->survey, surveyed, message));
    if (is_same_shape(&old, &surveyed->shape))
        return VXR_OK;
    for (int i = 0; i < input->counts.sensor_count; i++)
        if (input->sensors[i]->topic == topic || input->sensors[i]->partner == topic)
            VXR_TRY(drop_setup(input, input->sensors[i]));
    return VXR_OK;
}

static void join_line(vxr_live_topic *topic, vxr_held *held)
{
    vxr_held *before = TAILQ_LAST(&topic->line, vxr_held_line);
    while (before && before->run == held->run && before->time > held->time)
        before = TAILQ_PREV(before, vxr_held_line, line);
    if (before)
        TAILQ_INSERT_AFTER(&topic->line, before, held, line);
    else
        TAILQ_INSERT_HEAD(&topic->line, held, line);
}

static vxr_status take_readings(vxr_ros_input *input, vxr_live_topic *topic,
                                const vxr_ros_message *message)
{
    vxr_surveyed *surveyed = topic->surveyed;
    vxr_wire fields = vxr_message_fields(message);
    const vxr_header header = vxr_take_header(message, &fields);
    VXR_TRY(vxr_message_check(&fields));
    if (vxr_kind_has_image(message->kind))
        VXR_TRY(follow_shape(input, topic, message));
    const bool was_known = surveyed->usable || surveyed->is_picture,
               is_first = !surveyed->stamps.count;
    const size_t units = surveyed->units.count;
    VXR_TRY(vxr_survey_note(&input->survey, surveyed, message));
    if (topic->sensor && surveyed->units.count != units)
        VXR_TRY(drop_setup(input, topic->sensor));

    const double time = header.time != message->received ? header.time : present_time(input);
    vxr_frame_id *frame;
    VXR_TRY(vxr_tf_survey_add_frame(&input->survey.tf, header.frame, &frame));
    if (topic->last_frame && frame != topic->last_frame)
        topic->shared_at = input->now;
    topic->last_frame = frame;
    follow_stamps(input, topic, time, is_first);
    topic->began_unstamped = (is_first || topic->began_unstamped) &&
                             header.time == message->received && !input->has_clock;
    if (!surveyed->usable && !surveyed->is_picture) {
        if (topic->position >= 0 || !surveyed->refusals)
            return vxr_fail(VXR_ERROR_FORMAT, "%s",
                            surveyed->problem ? surveyed->problem : "it holds no readings");
        topic->counts.left_out++;
        return VXR_OK;
    }
    if (!was_known)
        input->next_review = -INFINITY;
    if (!vxr_live_make_room(input, message->data.length)) {
        vxr_live_count_drop(input, topic);
        return VXR_OK;
    }
    vxr_held *held;
    VXR_TRY(hold(input, message, &held));
    held->time = time;
    held->run = topic->run;
    held->frame = frame;
    join_line(topic, held);
    return VXR_OK;
}

/* Other messages */

/* A lens for another size of image is of no use until the images have changed too. */
static vxr_status take_camera(vxr_ros_input *input, vxr_surveyed *info,
                              const vxr_ros_message *message)
{
    vxr_camera_info camera;
    const vxr_status status = vxr_message_camera_info(message, &camera);
    const bool was_usable = info->usable;
    VXR_TRY(vxr_survey_note(&input->survey, info, message));
    if (status)
        return vxr_message_camera_info(message, &camera); /* for its message */
    const bool is_resized =
        camera.raw.width != info->camera.raw.width || camera.raw.height != info->camera.raw.height;
    if (!was_usable || is_resized)
        input->next_review = -INFINITY;
    if (!is_resized && !info->camera_varies)
        return VXR_OK;
    VXR_TRY(vxr_survey_probe_again(&input->survey, info, message));
    for (int i = 0; i < input->counts.sensor_count && !is_resized; i++)
        if (input->sensors[i]->infos[0] == info || input->sensors[i]->infos[1] == info)
            VXR_TRY(drop_setup(input, input->sensors[i]));
    return VXR_OK;
}

static vxr_status take_path(vxr_ros_input *input, vxr_live_topic *topic,
                            const vxr_ros_message *message)
{
    vxr_live_rebuilder *rebuilder = &input->rebuilder;
    vxr_held *path;
    VXR_TRY(hold(input, message, &path));
    vxr_held_release(input, &rebuilder->path);
    rebuilder->path = path;
    rebuilder->topic = topic;
    rebuilder->taken++;
    pthread_cond_broadcast(&rebuilder->news);
    return VXR_OK;
}

static vxr_status take_any(vxr_ros_input *input, vxr_live_topic *topic,
                           const vxr_ros_message *message)
{
    const vxr_jointed_robot *robot = input->body ? &input->body->jointed : NULL;
    switch (topic->extra) {
    case VXR_EXTRA_CLOCK:
        return take_clock(input, message);
    case VXR_EXTRA_JOINTS:
        return robot && robot->joints ? vxr_message_joints(message, robot->robot, 0, robot->joints)
                                      : VXR_OK;
    case VXR_EXTRA_ROBOT:
        return vxr_live_take_description(input, topic, message);
    case VXR_EXTRA_PATH:
        return take_path(input, topic, message);
    case VXR_EXTRA_NONE:
        break;
    }
    if (vxr_kind_has_readings(message->kind))
        return take_readings(input, topic, message);
    if (vxr_kind_has_poses(message->kind))
        return vxr_live_take_transforms(input, topic, message);
    return vxr_kind_has_camera(message->kind)
               ? take_camera(input, topic->surveyed, message)
               : vxr_survey_note(&input->survey, topic->surveyed, message);
}

vxr_status vxr_live_take(vxr_ros_input *input, vxr_live_topic *topic, vxr_chars bytes)
{
    const vxr_ros_message message = {topic->surveyed->kind, topic->encoding, input->now, bytes};
    topic->first_heard = fmin(topic->first_heard, input->now);
    topic->last_heard = input->now;
    topic->surveyed->messages++;
    topic->counts.received++;
    const vxr_status status = take_any(input, topic, &message);
    if (vxr_is_damage(status)) {
        vxr_live_count_damage(input, topic);
        return VXR_OK;
    }
    topic->counts.dropped += status != VXR_OK;
    return status;
}
