#include "clock_watch.h"

#include <string.h>

/* Seconds. Messages that overtake each other by less are common. */
static const double least_step = 0.1;

static double latest(const vxr_stamp_list *list)
{
    return list->times[list->count - 1];
}

static void append(vxr_stamp_list *list, double time)
{
    if (list->count == VXR_CLOCK_WITNESSES)
        memmove(list->times, list->times + 1, (size_t)--list->count * sizeof time);
    list->times[list->count++] = time;
}

/* Behind all recent stamps, and so not just behind one that was too far ahead. In a series that is
 * often out of order, that shows nothing. */
static bool is_step_back(const vxr_clock_watch *watch, double time)
{
    const vxr_stamp_list *recent = &watch->recent;
    for (int i = 0; i < recent->count; i++)
        if (time > recent->times[i])
            return false;
    return recent->count && time < latest(recent) - least_step &&
           8 * watch->disorders <= watch->stamps;
}

static bool stays_back(const vxr_clock_watch *watch, double time)
{
    return time >= latest(&watch->doubted) && time <= latest(&watch->recent);
}

vxr_clock_news vxr_clock_watch_add(vxr_clock_watch *watch, double time)
{
    watch->stamps++;
    if (watch->doubted.count && !stays_back(watch, time)) {
        watch->doubted.count = 0;
        watch->disorders++;
    }
    if (!watch->doubted.count && !is_step_back(watch, time)) {
        watch->disorders += watch->recent.count && time < latest(&watch->recent) - least_step;
        append(&watch->recent, time);
        return VXR_CLOCK_RUNS_ON;
    }
    append(&watch->doubted, time);
    if (watch->doubted.count < VXR_CLOCK_WITNESSES)
        return VXR_CLOCK_IN_DOUBT;
    watch->recent = watch->doubted;
    watch->doubted.count = 0;
    return VXR_CLOCK_WENT_BACK;
}
