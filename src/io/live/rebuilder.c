/* The thread that looks at corrected paths. Most only add poses at their ends; one that moves the
 * body from where the map has it has the map made again. */
#include <math.h>

#include "live.h"

/* Metres. A turn of the body counts by how far it moves something this far away. */
static const double lever = 2;

void vxr_live_note_body(vxr_live_rebuilder *rebuilder, double time, const vxr_pose *pose)
{
    if (rebuilder->seen++ % ((uint64_t)1 << rebuilder->halvings))
        return;
    if (rebuilder->count == VXR_COUNT_OF(rebuilder->poses)) {
        rebuilder->count /= 2;
        rebuilder->halvings++;
        for (size_t i = 1; i < rebuilder->count; i++)
            rebuilder->poses[i] = rebuilder->poses[2 * i];
    }
    rebuilder->poses[rebuilder->count++] = (vxr_timed_pose){time, *pose};
}

static double shift_between(const vxr_pose *a, const vxr_pose *b)
{
    double turn = 0;
    for (int i = 0; i < 9; i++)
        turn = fmax(turn, fabs(a->matrix[i / 3][i % 3] - b->matrix[i / 3][i % 3]));
    return vxr_pose_distance(a, b) + lever * turn;
}

/* The next two need the lock. */

static vxr_status judge(vxr_ros_input *input, vxr_chars frame, vxr_trajectory *path, bool *differs)
{
    const vxr_live_rebuilder *rebuilder = &input->rebuilder;
    size_t shared = 0;
    for (const vxr_timed_pose *used = rebuilder->poses; used < rebuilder->poses + rebuilder->count;
         used++) {
        vxr_pose better;
        const bool is_found = vxr_trajectory_find(path, used->time, &better) == VXR_LOOKUP_FOUND;
        shared += is_found;
        *differs |= is_found && shift_between(&better, &used->pose) > input->voxel;
    }
    if (!*differs && (!rebuilder->count || vxr_trajectory_span(path, NULL, NULL) < 2))
        return VXR_OK; /* too early to find fault with it */
    if (!vxr_chars_is(frame, input->world.map_frame))
        return vxr_fail(
            VXR_ERROR_ARGUMENT, "it is in the frame \"%s\" and the map in \"%s\"; give %s",
            vxr_word_of(frame).text, vxr_word_of(vxr_chars_of(input->world.map_frame)).text,
            VXR_LIVE_OPTION(input, "world_frame"));
    if (!shared)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "it has no pose at any frame's time; each of its poses needs its own "
                        "stamp, and they may lie at most %s apart",
                        VXR_LIVE_OPTION(input, "max_gap"));
    for (int i = 0; i < input->counts.sensor_count && *differs; i++) {
        const vxr_live_sensor *sensor = input->sensors[i];
        if (sensor->setup && !sensor->setup->sensor.mounting)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "no fixed transforms join %s to \"%s\", which the path is taken to "
                            "move; %s names another frame",
                            sensor->topic->name, VXR_FRAME_NAME(input->world.body),
                            VXR_LIVE_OPTION(input, "body_frame"));
    }
    return VXR_OK;
}

/* As the key frames do, a pose that the path lacks moves as the one before it. */
static void follow_rebuild(vxr_ros_input *input, vxr_trajectory *path)
{
    vxr_live_rebuilder *rebuilder = &input->rebuilder;
    vxr_pose change = vxr_pose_identity();
    for (vxr_timed_pose *used = rebuilder->poses; used < rebuilder->poses + rebuilder->count;
         used++) {
        const vxr_pose undo = vxr_pose_invert(&used->pose);
        if (vxr_trajectory_find(path, used->time, &used->pose) == VXR_LOOKUP_FOUND)
            change = vxr_pose_compose(&used->pose, &undo);
        else
            used->pose = vxr_pose_compose(&change, &used->pose);
    }
    input->counts.rebuilds++;
}

static vxr_status rebuild(vxr_ros_input *input, vxr_chars frame, vxr_trajectory *path)
{
    bool differs = false;
    size_t key_frames = 0;
    pthread_mutex_lock(&input->rebuilder.rig_lock);
    pthread_mutex_lock(&input->lock);
    vxr_status status = judge(input, frame, path, &differs);
    pthread_mutex_unlock(&input->lock);
    if (!status && differs && !(status = vxr_rig_rebuild(input->mapper.rig, path, &key_frames))) {
        pthread_mutex_lock(&input->lock);
        follow_rebuild(input, path);
        pthread_mutex_unlock(&input->lock);
        vxr_warn(input->settings.player.notes,
                 "the path has changed, so the map was made again from %zu key frames", key_frames);
    }
    pthread_mutex_unlock(&input->rebuilder.rig_lock);
    return status;
}

static void follow_path(vxr_ros_input *input, vxr_live_topic *topic, const vxr_ros_message *message)
{
    vxr_trajectory *path = NULL;
    vxr_chars frame = {0};
    vxr_status read = vxr_trajectory_create(
        &path, VXR_OPTIONS(vxr_trajectory_options, .max_gap = vxr_live_options(input)->max_gap));
    if (!read)
        read = vxr_message_path(message, path, &frame);
    const vxr_status status = read ? read : rebuild(input, frame, path);
    vxr_trajectory_destroy(&path);
    pthread_mutex_lock(&input->lock);
    if (vxr_is_damage(read))
        vxr_live_count_damage(input, topic);
    else if (status)
        vxr_live_report(input, topic, VXR_TROUBLE_RIG, "%s does not rebuild the map: %s",
                        topic->name, vxr_message());
    pthread_mutex_unlock(&input->lock);
}

void *vxr_live_rebuild(void *data)
{
    vxr_ros_input *input = data;
    vxr_live_rebuilder *rebuilder = &input->rebuilder;
    pthread_mutex_lock(&input->lock);
    while (!input->is_closing) {
        vxr_held *path = rebuilder->path;
        vxr_live_topic *topic = rebuilder->topic;
        if (!path) {
            pthread_cond_wait(&rebuilder->news, &input->lock);
            continue;
        }
        rebuilder->path = NULL;
        const uint64_t number = rebuilder->taken;
        pthread_mutex_unlock(&input->lock);
        follow_path(input, topic, &path->message);
        pthread_mutex_lock(&input->lock);
        vxr_held_release(input, &path);
        rebuilder->looked_at = number;
        pthread_cond_broadcast(&rebuilder->news);
    }
    pthread_mutex_unlock(&input->lock);
    return NULL;
}
