#include "tf_samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void vxr_tf_samples_destroy(vxr_tf_samples *samples)
{
    vxr_free(samples->items);
    *samples = (vxr_tf_samples){0};
}

static int by_time_and_serial(const void *left, const void *right)
{
    const vxr_tf_sample *a = left, *b = right;
    const int order = (a->time > b->time) - (a->time < b->time);
    return order ? order : (a->serial > b->serial) - (a->serial < b->serial);
}

/* How far the sorted samples that are not later than `time` reach. */
static size_t reach_of(const vxr_tf_samples *samples, double time)
{
    size_t reach = samples->first;
    for (size_t left = samples->end - samples->unsorted - reach; left > 0;) {
        const bool is_passed = samples->items[reach + left / 2].time <= time;
        reach += is_passed ? left / 2 + 1 : 0;
        left = is_passed ? (left - 1) / 2 : left / 2;
    }
    return reach;
}

/* Sorts only as far back as the disorder goes. */
static void sort(vxr_tf_samples *samples)
{
    if (samples->unsorted == 0)
        return;
    vxr_tf_sample *items = samples->items;
    double earliest = INFINITY;
    for (size_t i = samples->end - samples->unsorted; i < samples->end; i++)
        earliest = fmin(earliest, items[i].time);
    size_t kept = reach_of(samples, nextafter(earliest, -INFINITY));
    qsort(items + kept, samples->end - kept, sizeof *items, by_time_and_serial);
    for (size_t i = kept + 1; i < samples->end; i++) {
        kept += items[i].time != items[kept].time;
        items[kept] = items[i];
    }
    samples->end = kept + 1;
    samples->unsorted = 0;
}

static vxr_status make_room(vxr_tf_samples *samples)
{
    sort(samples);
    samples->end -= samples->first;
    if (samples->first)
        memmove(samples->items, samples->items + samples->first,
                samples->end * sizeof *samples->items);
    samples->first = 0;
    return vxr_reserve(&samples->items, &samples->capacity, 2 * samples->end + 1,
                       sizeof *samples->items, "tf's transforms");
}

vxr_status vxr_tf_samples_add(vxr_tf_samples *samples, const vxr_tf_sample *sample)
{
    if (samples->end == samples->capacity)
        VXR_TRY(make_room(samples));
    vxr_tf_sample *added = &samples->items[samples->end];
    if (samples->unsorted || (samples->end > samples->first && added[-1].time >= sample->time))
        samples->unsorted++;
    *added = *sample;
    added->serial = samples->added++;
    samples->end++;
    return VXR_OK;
}

vxr_tf_neighbours vxr_tf_samples_around(vxr_tf_samples *samples, double time)
{
    sort(samples);
    const size_t reach = reach_of(samples, time);
    return (vxr_tf_neighbours){reach > samples->first ? &samples->items[reach - 1] : NULL,
                               reach < samples->end ? &samples->items[reach] : NULL};
}

void vxr_tf_samples_drop_before(vxr_tf_samples *samples, double time)
{
    const vxr_tf_sample *needed = vxr_tf_samples_around(samples, time).before;
    if (needed)
        samples->first = (size_t)(needed - samples->items);
}

void vxr_tf_samples_keep(vxr_tf_samples *samples, double time, uint64_t count)
{
    sort(samples);
    const size_t reach = reach_of(samples, time);
    samples->end = samples->first;
    for (size_t i = samples->first; i < reach; i++)
        if (samples->added - samples->items[i].serial <= count)
            samples->items[samples->end++] = samples->items[i];
}
