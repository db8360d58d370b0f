/* Each joint has a series of its own, since an arm and its gripper often report apart. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "robot/robot.h"

/* In seconds. */
static const double usual_gap = 0.5, same_time = 1e-6, most_late = 1;
static const double full_turn = 6.283185307179586;

typedef struct sample {
    double time, value;
} sample;

typedef struct series {
    sample *samples; /* by time; those before `first` are forgotten */
    size_t first, end, capacity;
    double standing; /* or NaN */
    bool is_needed, goes_round;
} series;

struct vxr_joint_log {
    const vxr_robot *robot;
    double max_gap, history;
    int link;
    pthread_mutex_t lock;
    series joints[];
};

static void note_needed(vxr_joint_log *log, int link)
{
    for (const vxr_tree_link *links = log->robot->links; link >= 0; link = links[link].parent)
        if (links[link].driver >= 0)
            log->joints[links[link].driver].is_needed = true;
}

vxr_status vxr_joint_log_create(vxr_joint_log **log, const vxr_robot *robot,
                                const vxr_joint_log_options *options)
{
    VXR_REQUIRE_EMPTY(log);
    VXR_REQUIRE(robot);
    vxr_joint_log_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    if (!(chosen.max_gap >= 0 && chosen.history >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "max_gap is %g and history %g; both are seconds",
                        chosen.max_gap, chosen.history);
    VXR_TRY(vxr_robot_check_posable(robot));
    int link = robot->info.root;
    if (chosen.link)
        VXR_TRY(vxr_robot_find_link(robot, chosen.link, &link));
    vxr_joint_log *made = vxr_alloc(
        1, sizeof *made + (size_t)robot->info.joint_count * sizeof(series), "a log of joints");
    if (!made)
        return VXR_ERROR_MEMORY;
    made->robot = robot;
    made->max_gap = chosen.max_gap > 0 ? chosen.max_gap : usual_gap;
    made->history = chosen.history > 0 ? chosen.history : INFINITY;
    made->link = link;
    pthread_mutex_init(&made->lock, NULL);
    for (int i = 0; i < robot->info.link_count; i++) {
        const vxr_tree_link *each = &robot->links[i];
        if (each->driver >= 0 && !each->mimics) {
            made->joints[each->driver].standing = NAN;
            made->joints[each->driver].goes_round = each->kind == VXR_JOINT_CONTINUOUS;
        }
        if (robot->has_shapes[i] || i == link)
            note_needed(made, i);
    }
    *log = made;
    return VXR_OK;
}

void vxr_joint_log_destroy(vxr_joint_log **log)
{
    if (!log || !*log)
        return;
    for (int i = 0; i < (*log)->robot->info.joint_count; i++)
        vxr_free((*log)->joints[i].samples);
    pthread_mutex_destroy(&(*log)->lock);
    vxr_free(*log);
    *log = NULL;
}

vxr_status vxr_joint_log_check(const vxr_joint_log *log, const vxr_robot *robot, const char *link)
{
    int wanted = robot->info.root;
    if (link)
        VXR_TRY(vxr_robot_find_link(robot, link, &wanted));
    if (log->robot == robot && log->link == wanted)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "the log of joints was made for another robot or link");
}

/* The first sample that is not before `time`, or the end. */
static size_t search(const series *joint, double time)
{
    size_t low = joint->first, high = joint->end;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (joint->samples[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adding */

static vxr_status make_room(series *joint)
{
    if (joint->first > joint->end / 2) {
        joint->end -= joint->first;
        memmove(joint->samples, joint->samples + joint->first, joint->end * sizeof(sample));
        joint->first = 0;
    }
    return vxr_reserve(&joint->samples, &joint->capacity, joint->end + 1, sizeof(sample),
                       "a joint's values");
}

static void insert(series *joint, sample added, double history)
{
    if (added.time == -INFINITY) {
        joint->standing = added.value;
        return;
    }
    if (isfinite(history) && joint->end &&
        added.time < joint->samples[joint->end - 1].time - most_late)
        joint->first = joint->end = 0;
    const size_t at = search(joint, added.time);
    if (at == joint->end || joint->samples[at].time != added.time)
        memmove(joint->samples + at + 1, joint->samples + at, (joint->end++ - at) * sizeof added);
    joint->samples[at] = added;
    while (joint->first + 1 < at && joint->samples[joint->first + 1].time < added.time - history)
        joint->first++;
}

static vxr_status add(vxr_joint_log *log, double time, const char *const *names,
                      const double *values, int count)
{
    int joints[VXR_MAX_ROBOT_LINKS];
    for (int i = 0; i < count; i++) {
        joints[i] = i;
        if (names)
            VXR_TRY(vxr_robot_find_joint(log->robot, names[i], &joints[i]));
        if (joints[i] < 0)
            continue;
        if (!isfinite(values[i]))
            return vxr_fail(VXR_ERROR_ARGUMENT, "the value of joint %s is %g",
                            log->robot->joint_names[joints[i]], values[i]);
        VXR_TRY(make_room(&log->joints[joints[i]]));
    }
    for (int i = 0; i < count; i++)
        if (joints[i] >= 0)
            insert(&log->joints[joints[i]], (sample){time, values[i]}, log->history);
    return VXR_OK;
}

vxr_status vxr_joint_log_add(vxr_joint_log *log, double time, const char *const *names,
                             const double *values, int count)
{
    VXR_REQUIRE(log);
    if (count > 0)
        VXR_REQUIRE(values);
    const int joint_count = log->robot->info.joint_count;
    if (names ? count < 0 || count > VXR_MAX_ROBOT_LINKS : count != joint_count)
        return vxr_fail(VXR_ERROR_ARGUMENT, "there are %d values, and %d joints that take one",
                        count, joint_count);
    if (!(time < INFINITY))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the time of the joint values is %g", time);
    pthread_mutex_lock(&log->lock);
    const vxr_status status = add(log, time, names, values, count);
    pthread_mutex_unlock(&log->lock);
    return status;
}

/* Looking up */

static bool is_empty(const series *joint)
{
    return joint->end == 0 && isnan(joint->standing);
}

static vxr_lookup value_at(const series *joint, double time, double max_gap, double *value)
{
    if (is_empty(joint))
        return VXR_LOOKUP_NOT_YET;
    if (joint->end == 0) {
        *value = joint->standing;
        return VXR_LOOKUP_FOUND;
    }
    const size_t at = search(joint, time - same_time);
    if (at == joint->end)
        return VXR_LOOKUP_NOT_YET;
    const sample after = joint->samples[at];
    if (after.time <= time + same_time) {
        *value = after.value;
        return VXR_LOOKUP_FOUND;
    }
    if (at == joint->first)
        return VXR_LOOKUP_BEFORE_FIRST;
    const sample before = joint->samples[at - 1];
    const double change = after.value - before.value, gap = after.time - before.time;
    if (gap > max_gap + same_time && change != 0)
        return VXR_LOOKUP_IN_GAP;
    *value = before.value + (joint->goes_round ? remainder(change, full_turn) : change) *
                                (time - before.time) / gap;
    return VXR_LOOKUP_FOUND;
}

vxr_lookup vxr_joint_log_find(vxr_joint_log *log, double time, vxr_pose *links,
                              const char **lacking)
{
    if (!log || !links)
        return VXR_LOOKUP_NOT_YET;
    const vxr_robot *robot = log->robot;
    double values[VXR_MAX_ROBOT_LINKS];
    vxr_lookup lookup = VXR_LOOKUP_FOUND;
    pthread_mutex_lock(&log->lock);
    for (int i = 0; i < robot->info.joint_count && lookup == VXR_LOOKUP_FOUND; i++) {
        values[i] = 0;
        const vxr_lookup own = value_at(&log->joints[i], time, log->max_gap, &values[i]);
        if (log->joints[i].is_needed)
            lookup = own;
        if (lookup != VXR_LOOKUP_FOUND && lacking)
            *lacking = robot->joint_names[i];
    }
    pthread_mutex_unlock(&log->lock);
    if (lookup != VXR_LOOKUP_FOUND)
        return lookup;

    vxr_robot_follow_joints(robot, values, links);
    const vxr_pose from_root = vxr_pose_invert(&links[log->link]);
    for (int i = 0; i < robot->info.link_count; i++)
        links[i] = vxr_pose_compose(&from_root, &links[i]);
    return VXR_LOOKUP_FOUND;
}

const char *vxr_joint_log_lacking(vxr_joint_log *log)
{
    if (!log)
        return NULL;
    const char *name = NULL;
    pthread_mutex_lock(&log->lock);
    for (int i = 0; i < log->robot->info.joint_count && !name; i++)
        if (log->joints[i].is_needed && is_empty(&log->joints[i]))
            name = log->robot->joint_names[i];
    pthread_mutex_unlock(&log->lock);
    return name;
}
