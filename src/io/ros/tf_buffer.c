#include "tf_buffer.h"

#include <math.h>

#include "clock_watch.h"
#include "key_table.h"

/* Stamps in seconds since 1970 are only good to a quarter of this. */
static const double same_time = 1e-6;
static const double default_max_gap = 0.5;
/* Seconds. A stamp that is further ahead of the next one was wrong. */
static const double least_stray = 1;

/* A live link keeps no more than this, whatever its stamps say. */
enum {
    MOST_LIVE_SAMPLES = 1 << 16
};

/* What places one child. */
typedef struct tf_link {
    vxr_keyed child;
    vxr_tf_samples timed;
    vxr_tf_samples statics; /* their times are when they were received */
    int latest_parent;      /* -1 for a root */
    double latest_time;
    int64_t slowness; /* long intervals less short ones */
    bool is_pace_given, is_held;
    vxr_clock_watch clock; /* with a history */
} tf_link;

struct vxr_tf_buffer {
    vxr_tf_options options;
    vxr_key_table links; /* one a frame, by its name */
    vxr_tf_repairs repairs;
};

static tf_link *link_of(const vxr_tf_buffer *buffer, int child)
{
    return buffer->links.records[child];
}

vxr_status vxr_tf_create(vxr_tf_buffer **buffer, vxr_tf_options options)
{
    *buffer = vxr_alloc(1, sizeof **buffer, "a tf buffer");
    if (!*buffer)
        return VXR_ERROR_MEMORY;
    (*buffer)->options = options;
    if (options.max_gap == 0)
        (*buffer)->options.max_gap = default_max_gap;
    return VXR_OK;
}

void vxr_tf_destroy(vxr_tf_buffer **buffer)
{
    vxr_tf_buffer *old = *buffer;
    if (!old)
        return;
    vxr_tf_clear(old);
    for (int i = 0; (size_t)i < old->links.count; i++)
        vxr_tf_samples_destroy(&link_of(old, i)->statics);
    vxr_key_table_destroy(&old->links);
    vxr_free(old);
    *buffer = NULL;
}

vxr_status vxr_tf_frame(vxr_tf_buffer *buffer, vxr_chars name, int *frame)
{
    tf_link *link = vxr_key_table_find(&buffer->links, name);
    if (!link) {
        VXR_TRY(vxr_check_ros_name(name));
        VXR_TRY(vxr_check_ros_count(buffer->links.count, "tf frames"));
        if (!(link = vxr_key_table_add(&buffer->links, name, sizeof *link)))
            return VXR_ERROR_MEMORY;
        link->latest_parent = -1;
    }
    *frame = link->child.number;
    return VXR_OK;
}

vxr_word vxr_tf_frame_name(const vxr_tf_buffer *buffer, int frame)
{
    return vxr_word_of(link_of(buffer, frame)->child.key);
}

/* Feeding */

/* History counts back from the sample before the new one, which may be a stray far ahead. */
static vxr_status add_sample(vxr_tf_samples *samples, const vxr_tf_sample *sample, double history)
{
    if (history > 0) {
        const vxr_tf_sample *previous = vxr_tf_samples_around(samples, sample->time).before;
        if (previous)
            vxr_tf_samples_drop_before(samples, previous->time - history);
        samples->first += samples->end - samples->first > MOST_LIVE_SAMPLES;
    }
    return vxr_tf_samples_add(samples, sample);
}

static vxr_status add_static(tf_link *link, vxr_tf_sample sample, double history)
{
    sample.time = sample.received;
    return add_sample(&link->statics, &sample, history);
}

static void mind_clock(vxr_tf_buffer *buffer, tf_link *link, double time)
{
    const vxr_clock_news news = vxr_clock_watch_add(&link->clock, time);
    if (news == VXR_CLOCK_WENT_BACK) {
        vxr_tf_samples_keep(&link->timed, INFINITY, VXR_CLOCK_WITNESSES - 1);
        buffer->repairs.restarts++;
    } else if (news == VXR_CLOCK_RUNS_ON && link->latest_time > time + least_stray) {
        vxr_tf_samples_keep(&link->timed, time + least_stray, UINT64_MAX);
        buffer->repairs.strays++;
    }
}

static vxr_status add_timed(vxr_tf_buffer *buffer, tf_link *link, const vxr_tf_sample *sample)
{
    const double history = buffer->options.history;
    if (history > 0)
        mind_clock(buffer, link, sample->time);
    if (link->timed.added && !link->is_pace_given && sample->time > link->latest_time)
        link->slowness += sample->time - link->latest_time > VXR_TF_SLOW_INTERVAL ? 1 : -1;
    link->latest_time = sample->time;
    return add_sample(&link->timed, sample, history);
}

vxr_status vxr_tf_add(vxr_tf_buffer *buffer, int child, const vxr_tf_sample *sample, bool is_static)
{
    tf_link *link = link_of(buffer, child);
    link->latest_parent = sample->parent;
    return is_static ? add_static(link, *sample, buffer->options.history)
                     : add_timed(buffer, link, sample);
}

vxr_status vxr_tf_add_message(vxr_tf_buffer *buffer, const vxr_ros_message *message,
                              uint64_t *ignored)
{
    vxr_transform_reader reader = vxr_message_transforms(message);
    for (vxr_transform transform; vxr_next_transform(&reader, &transform);) {
        if (!transform.is_valid || !vxr_transform_joins_two_frames(&transform)) {
            ++*ignored;
            continue;
        }
        int child;
        vxr_tf_sample sample = {transform.header.time, message->received, .pose = transform.pose};
        VXR_TRY(vxr_tf_frame(buffer, transform.header.frame, &sample.parent));
        VXR_TRY(vxr_tf_frame(buffer, transform.child, &child));
        VXR_TRY(vxr_tf_add(buffer, child, &sample, message->kind == VXR_MESSAGE_STATIC_TF));
    }
    *ignored += reader.fields.overrun;
    return VXR_OK;
}

void vxr_tf_set_slow(vxr_tf_buffer *buffer, int child, bool is_slow)
{
    link_of(buffer, child)->slowness = is_slow;
    link_of(buffer, child)->is_pace_given = true;
}

void vxr_tf_set_held(vxr_tf_buffer *buffer, int child, bool is_held)
{
    link_of(buffer, child)->is_held = is_held;
}

void vxr_tf_drop_before(vxr_tf_buffer *buffer, double time)
{
    for (int i = 0; (size_t)i < buffer->links.count; i++)
        vxr_tf_samples_drop_before(&link_of(buffer, i)->timed, time);
}

void vxr_tf_clear(vxr_tf_buffer *buffer)
{
    for (int i = 0; (size_t)i < buffer->links.count; i++) {
        tf_link *link = link_of(buffer, i);
        vxr_tf_samples_destroy(&link->timed);
        link->clock = (vxr_clock_watch){0};
        link->latest_time = 0;
    }
}

vxr_tf_repairs vxr_tf_count_repairs(const vxr_tf_buffer *buffer)
{
    return buffer->repairs;
}

/* Looking up */

/* A child's place at one moment. */
typedef struct tf_step {
    int parent;
    vxr_pose pose;
} tf_step;

static bool may_bridge(const vxr_tf_buffer *buffer, const tf_link *link, vxr_tf_neighbours around)
{
    const double max_gap = buffer->options.max_gap;
    return around.before->run == around.after->run &&
           (around.after->time - around.before->time <= max_gap + same_time ||
            (link->slowness > 0 && max_gap >= default_max_gap));
}

static vxr_tf_outcome step_by(const vxr_tf_sample *sample, tf_step *step)
{
    *step = (tf_step){sample->parent, sample->pose};
    return VXR_TF_FOUND;
}

static vxr_tf_outcome step_between(const vxr_tf_buffer *buffer, const tf_link *link,
                                   vxr_tf_neighbours around, double time, tf_step *step)
{
    const vxr_tf_sample *before = around.before, *after = around.after;
    const bool is_bridged = before && after && may_bridge(buffer, link, around);
    if (is_bridged && before->parent == after->parent) {
        const double fraction = (time - before->time) / (after->time - before->time);
        *step =
            (tf_step){before->parent, vxr_pose_interpolate(&before->pose, &after->pose, fraction)};
        return VXR_TF_FOUND;
    }
    if (before && time - before->time <= same_time)
        return step_by(before, step);
    if (after && after->time - time <= same_time)
        return step_by(after, step);
    if (is_bridged)
        return step_by(before, step);
    /* A live link's newest stamp may yet prove a stray. */
    const bool is_provisional =
        before && after && link->clock.stamps && after->time == link->latest_time;
    return !after || is_provisional ? VXR_TF_NOT_YET
           : !before                ? VXR_TF_BEFORE_FIRST
                                    : VXR_TF_IN_GAP;
}

/* Of a child with both kinds of transform, tf2 keeps the kind that it received last. Here the timed
 * ones hold wherever they reach, so that a repeated static one does not tear a hole in them. */
static vxr_tf_outcome step_up(vxr_tf_buffer *buffer, int child, vxr_tf_moment moment, tf_step *step)
{
    tf_link *link = link_of(buffer, child);
    if (link->clock.doubted.count)
        return VXR_TF_NOT_YET;
    const vxr_tf_neighbours timed = vxr_tf_samples_around(&link->timed, moment.time);
    const vxr_tf_outcome outcome = step_between(buffer, link, timed, moment.time, step);
    if (outcome == VXR_TF_FOUND)
        return outcome;
    if (link->is_held && (timed.before || timed.after))
        return step_by(timed.before ? timed.before : timed.after, step);

    /* Static transforms are latched, so the first also serves what was received before it. */
    const vxr_tf_neighbours statics = vxr_tf_samples_around(&link->statics, moment.received);
    const vxr_tf_sample *held = statics.before ? statics.before : statics.after;
    if (held && (!timed.before || held->received > timed.before->received))
        return step_by(held, step);
    return link->latest_parent < 0 ? VXR_TF_APART : outcome;
}

/* The way up from frames[0]: poses[i] places frames[i] in frames[i + 1]. */
typedef struct tf_climb {
    int frames[VXR_MAX_TF_DEPTH + 1];
    vxr_pose poses[VXR_MAX_TF_DEPTH];
    int steps;
    vxr_tf_outcome end; /* why it goes no further */
} tf_climb;

static int position_in(const int *frames, int count, int frame)
{
    for (int i = 0; i < count; i++)
        if (frames[i] == frame)
            return i;
    return -1;
}

/* Climbs until it meets one of `goals`, and returns which, or -1. */
static int climb_to(vxr_tf_buffer *buffer, int frame, vxr_tf_moment moment, const int *goals,
                    int goal_count, tf_climb *climb)
{
    climb->end = VXR_TF_FOUND;
    for (climb->steps = 0;; climb->steps++) {
        climb->frames[climb->steps] = frame;
        const int met = position_in(goals, goal_count, frame);
        if (met >= 0)
            return met;
        tf_step step;
        climb->end = step_up(buffer, frame, moment, &step);
        if (climb->end == VXR_TF_FOUND && climb->steps == VXR_MAX_TF_DEPTH)
            climb->end = VXR_TF_TOO_DEEP;
        if (climb->end != VXR_TF_FOUND)
            return -1;
        climb->poses[climb->steps] = step.pose;
        frame = step.parent;
    }
}

vxr_tf_result vxr_tf_carry(vxr_tf_buffer *buffer, int source, int target, vxr_tf_moment moment,
                           vxr_pose *pose)
{
    tf_climb up, down;
    climb_to(buffer, source, moment, &target, 1, &up);
    const int met = climb_to(buffer, target, moment, up.frames, up.steps + 1, &down);
    if (met < 0) {
        const tf_climb *stuck = up.end != VXR_TF_APART || down.end == VXR_TF_APART ? &up : &down;
        return (vxr_tf_result){stuck->end, stuck->frames[stuck->steps]};
    }
    for (int i = 0; i < met; i++)
        *pose = vxr_pose_compose(&up.poses[i], pose);
    for (int i = down.steps - 1; i >= 0; i--) {
        const vxr_pose inverse = vxr_pose_invert(&down.poses[i]);
        *pose = vxr_pose_compose(&inverse, pose);
    }
    return (vxr_tf_result){VXR_TF_FOUND, target};
}

int vxr_tf_root(const vxr_tf_buffer *buffer, int frame)
{
    for (int i = 0; i < VXR_MAX_TF_DEPTH && link_of(buffer, frame)->latest_parent >= 0; i++)
        frame = link_of(buffer, frame)->latest_parent;
    return frame;
}
