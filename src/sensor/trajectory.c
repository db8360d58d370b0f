#include <voxrig/trajectory.h>

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

/* Stamps in seconds since 1970 are only good to a quarter of this. */
static const double same_time = 1e-6;

/* A pose that belongs further back than this waits at the end for the next sort. */
enum {
    FARTHEST_INSERTION = 256
};

typedef struct sample {
    double time;
    uint64_t serial;
    vxr_pose pose;
} sample;

struct vxr_trajectory {
    pthread_mutex_t lock;
    double max_gap, history;
    sample *samples; /* those from `first` to before `end` are kept */
    size_t first, end, capacity;
    uint64_t added;
    bool unsorted;
};

static int compare_samples(const void *first, const void *second)
{
    const sample *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->serial < b->serial ? -1 : a->serial > b->serial;
}

/* The index of the first sample after `time`, or `end`. */
static size_t first_after(const vxr_trajectory *trajectory, double time)
{
    size_t low = trajectory->first, high = trajectory->end;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (trajectory->samples[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void drop_before(vxr_trajectory *trajectory, double time)
{
    const size_t after = first_after(trajectory, time);
    if (after > trajectory->first)
        trajectory->first = after - 1;
}

/* Leaves the samples in order, one for each time, and no older than the history needs. */
static void settle(vxr_trajectory *trajectory)
{
    sample *samples = trajectory->samples;
    if (trajectory->unsorted) {
        qsort(samples + trajectory->first, trajectory->end - trajectory->first, sizeof *samples,
              compare_samples);
        size_t kept = trajectory->first;
        for (size_t i = kept; i < trajectory->end; i++)
            if (i + 1 == trajectory->end || samples[i + 1].time != samples[i].time)
                samples[kept++] = samples[i];
        trajectory->end = kept;
        trajectory->unsorted = false;
    }
    if (trajectory->history > 0 && trajectory->end > trajectory->first)
        drop_before(trajectory, samples[trajectory->end - 1].time - trajectory->history);
}

static vxr_status make_room(vxr_trajectory *trajectory)
{
    if (trajectory->end < trajectory->capacity)
        return VXR_OK;
    settle(trajectory);
    const size_t count = trajectory->end - trajectory->first;
    if (trajectory->first > 0)
        memmove(trajectory->samples, trajectory->samples + trajectory->first,
                count * sizeof(sample));
    trajectory->first = 0;
    trajectory->end = count;
    return vxr_reserve(&trajectory->samples, &trajectory->capacity, count + count / 2 + 16,
                       sizeof(sample), "a trajectory's poses");
}

static void insert(vxr_trajectory *trajectory, double time, const vxr_pose *pose)
{
    sample *samples = trajectory->samples;
    size_t place = trajectory->unsorted ? trajectory->end : first_after(trajectory, time);
    if (place > trajectory->first && samples[place - 1].time == time) {
        samples[place - 1].pose = *pose;
        return;
    }
    if (trajectory->end - place > FARTHEST_INSERTION) {
        trajectory->unsorted = true;
        place = trajectory->end;
    }
    memmove(samples + place + 1, samples + place, (trajectory->end - place) * sizeof *samples);
    samples[place] = (sample){time, trajectory->added++, *pose};
    trajectory->end++;
}

static vxr_lookup look_up(const vxr_trajectory *trajectory, double time, vxr_pose *pose)
{
    const size_t index = first_after(trajectory, time);
    const sample *before = index > trajectory->first ? &trajectory->samples[index - 1] : NULL;
    const sample *after = index < trajectory->end ? &trajectory->samples[index] : NULL;

    if (before && after && after->time - before->time <= trajectory->max_gap + same_time)
        *pose = vxr_pose_interpolate(&before->pose, &after->pose,
                                     (time - before->time) / (after->time - before->time));
    else if (before && time - before->time <= same_time)
        *pose = before->pose;
    else if (after && after->time - time <= same_time)
        *pose = after->pose;
    else
        return !after ? VXR_LOOKUP_NOT_YET : !before ? VXR_LOOKUP_BEFORE_FIRST : VXR_LOOKUP_IN_GAP;
    return VXR_LOOKUP_FOUND;
}

vxr_status vxr_trajectory_create(vxr_trajectory **trajectory, const vxr_trajectory_options *options)
{
    VXR_REQUIRE_EMPTY(trajectory);
    vxr_trajectory_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    if (!(chosen.max_gap >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: max_gap is %g; give seconds above 0", __func__,
                        chosen.max_gap);
    if (!(chosen.history >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: history is %g; give seconds above 0", __func__,
                        chosen.history);

    vxr_trajectory *made = vxr_alloc(1, sizeof *made, "a trajectory");
    if (!made)
        return VXR_ERROR_MEMORY;
    pthread_mutex_init(&made->lock, NULL);
    made->max_gap = chosen.max_gap > 0 ? chosen.max_gap : 0.5;
    made->history = chosen.history;
    *trajectory = made;
    return VXR_OK;
}

void vxr_trajectory_destroy(vxr_trajectory **trajectory)
{
    if (!trajectory || !*trajectory)
        return;
    pthread_mutex_destroy(&(*trajectory)->lock);
    vxr_free((*trajectory)->samples);
    vxr_free(*trajectory);
    *trajectory = NULL;
}

vxr_status vxr_trajectory_add(vxr_trajectory *trajectory, double time, const vxr_pose *pose)
{
    VXR_REQUIRE(trajectory);
    if (!isfinite(time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the pose's time is %g; it must be finite", time);
    VXR_TRY(vxr_pose_check(pose));

    pthread_mutex_lock(&trajectory->lock);
    const vxr_status status = make_room(trajectory);
    if (status == VXR_OK)
        insert(trajectory, time, pose);
    pthread_mutex_unlock(&trajectory->lock);
    return status;
}

vxr_lookup vxr_trajectory_find(vxr_trajectory *trajectory, double time, vxr_pose *pose)
{
    if (isnan(time))
        return VXR_LOOKUP_BEFORE_FIRST;
    if (!trajectory)
        return VXR_LOOKUP_NOT_YET;
    vxr_pose unwanted;
    pthread_mutex_lock(&trajectory->lock);
    settle(trajectory);
    const vxr_lookup outcome = look_up(trajectory, time, pose ? pose : &unwanted);
    pthread_mutex_unlock(&trajectory->lock);
    return outcome;
}

void vxr_trajectory_drop_before(vxr_trajectory *trajectory, double time)
{
    if (!trajectory)
        return;
    pthread_mutex_lock(&trajectory->lock);
    settle(trajectory);
    drop_before(trajectory, time);
    pthread_mutex_unlock(&trajectory->lock);
}

void vxr_trajectory_drop_after(vxr_trajectory *trajectory, double time)
{
    if (!trajectory || isnan(time))
        return;
    pthread_mutex_lock(&trajectory->lock);
    settle(trajectory);
    trajectory->end = first_after(trajectory, time);
    pthread_mutex_unlock(&trajectory->lock);
}

size_t vxr_trajectory_span(vxr_trajectory *trajectory, double *first, double *last)
{
    if (!trajectory)
        return 0;
    pthread_mutex_lock(&trajectory->lock);
    settle(trajectory);
    const size_t count = trajectory->end - trajectory->first;
    if (count && first)
        *first = trajectory->samples[trajectory->first].time;
    if (count && last)
        *last = trajectory->samples[trajectory->end - 1].time;
    pthread_mutex_unlock(&trajectory->lock);
    return count;
}
