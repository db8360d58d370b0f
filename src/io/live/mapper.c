/* The thread that decodes frames and takes them through the rig. The rig has one frame at a time,
 * while the next is decoded, so frames reach the map in their line's order. */
#include "io/source/sensor_check.h"
#include "live.h"

/* Seconds. A mapper whose line has not shrunk in the first of these is too slow, and then skips the
 * frames that have waited for the second. */
static const double longest_backlog = 2, longest_wait = 0.05;

typedef struct vxr_live_errand {
    vxr_live_task *run;
    const void *data;
    bool is_answered;
    vxr_status status;
    char message[1024];
} vxr_live_errand;

/* A frame's end */

static void fail_frame(vxr_ros_input *input, vxr_live_job *job, vxr_status status,
                       bool is_unreadable)
{
    vxr_live_topic *topic = job->sensor->topic;
    pthread_mutex_lock(&input->lock);
    if (status == VXR_ERROR_FAULT)
        snprintf(input->mapper.fault, sizeof input->mapper.fault, "%s", vxr_message());
    if (is_unreadable) {
        topic->is_misshapen = true;
        vxr_live_count_damage(input, topic);
    } else {
        topic->counts.bad++;
        vxr_live_report(input, topic, VXR_TROUBLE_RIG, "%s loses frames that cannot be mapped: %s",
                        topic->name, vxr_message());
    }
    vxr_live_job_destroy(input, &job);
    pthread_mutex_unlock(&input->lock);
}

/* The pose that the rig was given, at a time within the frame's sweep. */
static vxr_pose given_pose_at(const vxr_live_job *job, double time)
{
    const vxr_timed_pose *motion = job->plan.motion;
    for (size_t i = 1; i < job->plan.motion_count; i++)
        if (motion[i - 1].time <= time && time <= motion[i].time)
            return vxr_pose_interpolate(&motion[i - 1].pose, &motion[i].pose,
                                        (time - motion[i - 1].time) /
                                            (motion[i].time - motion[i - 1].time));
    return job->pose;
}

static vxr_ros_frame describe(const vxr_live_job *job, const vxr_tracked *tracked, bool is_mapped)
{
    const vxr_pose *body = tracked ? &tracked->pose : &job->pose,
                   *mounting = job->setup->sensor.mounting;
    vxr_ros_frame frame = {job->sensor->topic->name,
                           job->frame->time,
                           is_mapped,
                           job->world.map_frame,
                           job->sensor_frame->name.key.start,
                           mounting ? vxr_pose_compose(body, mounting) : *body,
                           tracked};
    if (tracked) {
        const vxr_pose given = given_pose_at(job, tracked->time),
                       from_root = vxr_pose_invert(&given);
        frame.root_frame = job->world.frame->name.key.start;
        frame.body_frame = job->setup->is_on_body ? job->world.body->name.key.start
                           : mounting             ? frame.root_frame
                                                  : frame.sensor_frame;
        frame.root_pose = vxr_pose_compose(body, &from_root);
    }
    return frame;
}

static void count_mapped(vxr_ros_input *input, const vxr_live_job *job, const vxr_tracked *tracked)
{
    vxr_live_sensor *sensor = job->sensor;
    vxr_live_topic *topic = sensor->topic;
    topic->counts.integrated++;
    topic->counts.latency = vxr_now() - job->frame->taken_at;
    input->counts.integrated++;
    input->counts.time = job->frame->time;
    vxr_live_note_body(&input->rebuilder, tracked ? tracked->time : job->frame->time,
                       tracked ? &tracked->pose : &job->pose);
    if (!job->setup->sensor.colour_intrinsics || job->has_colour)
        return;
    topic->counts.colourless++;
    if (job->picture && sensor->partner)
        sensor->partner->is_misshapen = true;
    if (topic->counts.colourless > 3)
        vxr_live_report(input, topic, VXR_TROUBLE_COLOUR, "%s has frames without colour: %s",
                        topic->name,
                        job->picture ? "the pictures cannot be read"
                                     : "no picture is stamped near enough to them; see that its "
                                       "colour topic runs, on the same clock");
}

/* Waits for the frame that the rig has. */
static void finish_frame(vxr_ros_input *input)
{
    vxr_live_mapper *mapper = &input->mapper;
    vxr_live_job *job = mapper->in_rig;
    if (!job)
        return;
    mapper->in_rig = NULL;
    const vxr_status status = vxr_rig_flush(mapper->rig);
    const vxr_rig_stats before = mapper->counted;
    mapper->counted = VXR_SIZED(vxr_rig_stats);
    vxr_rig_measure(mapper->rig, &mapper->counted);
    if (status) {
        job->sensor->owes_failure = true;
        fail_frame(input, job, status, false);
        return;
    }
    const vxr_tracked *tracked = mapper->is_tracked ? &mapper->tracked : NULL;
    const vxr_ros_frame frame =
        describe(job, tracked, mapper->counted.integrated > before.integrated);
    vxr_live_topic *topic = job->sensor->topic;
    if (frame.is_mapped)
        vxr_trail_add(&job->sensor->trail, &frame.pose);
    pthread_mutex_lock(&input->lock);
    if (frame.is_mapped)
        count_mapped(input, job, tracked);
    else
        ++*(mapper->counted.unposed > before.unposed ? &topic->counts.unposed
                                                     : &topic->counts.left_out);
    pthread_mutex_unlock(&input->lock);

    if (input->settings.input.on_frame)
        input->settings.input.on_frame(input->settings.input.data, &frame);
    pthread_mutex_lock(&input->lock);
    vxr_live_job_destroy(input, &job);
    pthread_mutex_unlock(&input->lock);
}

/* A frame's start */

static vxr_status provide_view(const vxr_sensor *sensor, vxr_format format, vxr_pixels *own,
                               vxr_pixels *view)
{
    VXR_TRY(vxr_pixels_fit(own, sensor->intrinsics.width, sensor->intrinsics.height, format));
    *view = *own;
    return VXR_OK;
}

static vxr_status decode(vxr_live_job *job)
{
    const vxr_sensor *sensor = &job->setup->sensor;
    vxr_pending *pending = &job->sensor->decoded;
    vxr_observation *seen = &pending->observation;
    *seen = (vxr_observation){sizeof *seen, job->frame->time, &job->pose,
                              .link_poses = job->has_links ? job->links : NULL};
    if (sensor->kind != VXR_SENSOR_POINTS)
        VXR_TRY(provide_view(sensor, sensor->format, &pending->own[0],
                             sensor->kind == VXR_SENSOR_DEPTH ? &seen->depth : &seen->left));
    if (sensor->kind == VXR_SENSOR_STEREO)
        VXR_TRY(provide_view(sensor, sensor->right_format, &pending->own[1], &seen->right));

    pending->details = &job->plan;
    vxr_status status = vxr_decode_planned(sensor, pending);
    pending->details = NULL;
    if (sensor->kind == VXR_SENSOR_DEPTH && seen->depth.data != pending->own[0].data) {
        if (!status)
            status = vxr_depth_copy(&seen->depth, "the image", &pending->own[0], "the one before");
        vxr_pixels_destroy(&seen->depth);
        seen->depth = pending->own[0];
    }
    job->has_colour = seen->colour.data;
    if (job->has_colour) {
        seen->colour_delay = job->colour_delay;
        seen->colour_pose = job->has_colour_pose ? &job->colour_pose : NULL;
    }
    return status;
}

static vxr_status push(vxr_ros_input *input, const vxr_live_job *job)
{
    vxr_live_sensor *sensor = job->sensor;
    const vxr_observation *seen = &sensor->decoded.observation;
    VXR_TRY(vxr_live_provide_camera(input, job));
    input->mapper.is_tracked = false;
    if (sensor->owes_failure)
        vxr_rig_observe(sensor->camera, seen, NULL); /* which reports it, and does nothing else */
    sensor->owes_failure = false;
    VXR_TRY(vxr_rig_observe(sensor->camera, seen, NULL));

    const vxr_source placing = {
        .in_rig = {job->setup->sensor.mounting, .is_tracked = input->settings.player.track}};
    vxr_sensor_check_see(sensor->check, &placing, seen);
    return VXR_OK;
}

static void start_frame(vxr_ros_input *input, vxr_live_job *job)
{
    vxr_status status = decode(job);
    if (status) {
        fail_frame(input, job, status, vxr_is_damage(status));
        return;
    }
    finish_frame(input);
    status = push(input, job);
    if (status)
        fail_frame(input, job, status, false);
    else
        input->mapper.in_rig = job;
}

/* The line */

static void answer(vxr_ros_input *input, vxr_live_errand *request)
{
    finish_frame(input);
    request->status = request->run ? request->run(input, request->data) : VXR_OK;
    if (request->status)
        snprintf(request->message, sizeof request->message, "%s", vxr_message());
    pthread_mutex_lock(&input->lock);
    request->is_answered = true;
    pthread_cond_broadcast(&input->mapper.has_answered);
    pthread_mutex_unlock(&input->lock);
}

vxr_status vxr_live_request(vxr_ros_input *input, vxr_live_task *run, const void *data)
{
    vxr_live_mapper *mapper = &input->mapper;
    if (pthread_equal(pthread_self(), mapper->thread))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "this is the input's own thread, which would wait for itself");
    vxr_live_errand request = {run, data};
    vxr_live_job job = {.request = &request};
    pthread_mutex_lock(&input->lock);
    TAILQ_INSERT_TAIL(&mapper->line, &job, line);
    pthread_cond_signal(&mapper->has_work);
    while (!request.is_answered) /* NOLINT(bugprone-infinite-loop): the mapper sets it */
        pthread_cond_wait(&mapper->has_answered, &input->lock);
    pthread_mutex_unlock(&input->lock);
    return request.status ? vxr_fail(request.status, "%s", request.message) : VXR_OK;
}

/* The next three need the lock. */

static size_t count_jobs(vxr_live_mapper *mapper, double now)
{
    mapper->counted_at = now;
    mapper->counted_jobs = 0;
    for (const vxr_live_job *job = TAILQ_FIRST(&mapper->line); job; job = TAILQ_NEXT(job, line))
        mapper->counted_jobs++;
    return mapper->counted_jobs;
}

static bool is_outdated(vxr_ros_input *input, const vxr_live_job *job)
{
    vxr_live_mapper *mapper = &input->mapper;
    const double now = input->now;
    const size_t before = mapper->counted_jobs;
    if (now > mapper->counted_at + longest_backlog && count_jobs(mapper, now) > before)
        mapper->too_slow_at = now;
    return job->frame && !input->settings.input.in_order &&
           now < mapper->too_slow_at + longest_backlog && now > job->queued_at + longest_wait;
}

/* A robot needs a fresh map more than it needs every frame. A sensor's newest frame takes the turn
 * of its oldest, so that no sensor starves. */
static vxr_live_job *skip_to_newest(vxr_ros_input *input, vxr_live_job *job)
{
    vxr_live_mapper *mapper = &input->mapper;
    for (vxr_live_job *later = TAILQ_FIRST(&mapper->line), *next; later; later = next) {
        next = TAILQ_NEXT(later, line);
        if (later->request || later->world.number != job->world.number || later->body != job->body)
            break;
        if (later->sensor != job->sensor)
            continue;
        TAILQ_REMOVE(&mapper->line, later, line);
        vxr_live_count_drop(input, job->sensor->topic);
        vxr_live_job_destroy(input, &job);
        job = later;
        mapper->too_slow_at = input->now;
    }
    return job;
}

/* NULL when the input closes, or if there is none and the rig has a frame to finish. */
static vxr_live_job *take_job(vxr_ros_input *input, bool *is_closing)
{
    vxr_live_mapper *mapper = &input->mapper;
    pthread_mutex_lock(&input->lock);
    while (!input->is_closing && !mapper->in_rig && TAILQ_EMPTY(&mapper->line)) {
        pthread_cond_wait(&mapper->has_work, &input->lock);
        count_jobs(mapper, input->now);
    }
    *is_closing = input->is_closing;
    vxr_live_job *job = *is_closing ? NULL : TAILQ_FIRST(&mapper->line);
    if (job) {
        TAILQ_REMOVE(&mapper->line, job, line);
        job = is_outdated(input, job) ? skip_to_newest(input, job) : job;
    }
    pthread_mutex_unlock(&input->lock);
    return job;
}

void *vxr_live_map(void *data)
{
    vxr_ros_input *input = data;
    for (bool is_closing = false; !is_closing;) {
        vxr_live_job *job = take_job(input, &is_closing);
        if (!job)
            finish_frame(input);
        else if (job->request)
            answer(input, job->request);
        else
            start_frame(input, job);
    }
    vxr_live_end_rig(input);
    return NULL;
}
