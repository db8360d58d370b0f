/* Times as files write them, and whether those of a pose file can be trusted. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "poses.h"

/* Takes exactly `digits` digits, after one of `marks` unless that is empty. */
static bool take_number(vxr_chars *rest, const char *marks, size_t digits, int *value)
{
    const size_t skip = *marks != 0;
    int64_t number;
    if (rest->length < skip + digits || (skip && !strchr(marks, rest->start[0])) ||
        !vxr_chars_integer((vxr_chars){rest->start + skip, digits}, &number) || number < 0)
        return false;
    *value = (int)number;
    *rest = (vxr_chars){rest->start + skip + digits, rest->length - skip - digits};
    return true;
}

/* ISO 8601, as pandas writes a column of dates. */
static bool read_date(vxr_chars rest, double *seconds)
{
    struct tm date = {0};
    if (!take_number(&rest, "", 4, &date.tm_year) || !take_number(&rest, "-", 2, &date.tm_mon) ||
        !take_number(&rest, "-", 2, &date.tm_mday) || !take_number(&rest, "T ", 2, &date.tm_hour) ||
        !take_number(&rest, ":", 2, &date.tm_min) || !take_number(&rest, ":", 2, &date.tm_sec))
        return false;
    date.tm_year -= 1900;
    date.tm_mon -= 1;

    size_t length = 0;
    while (length < rest.length && !strchr("Z+-", rest.start[length]))
        length++;
    double fraction = 0;
    if (length && (rest.start[0] != '.' ||
                   !vxr_chars_number((vxr_chars){rest.start, length}, &fraction) || fraction >= 1))
        return false;
    vxr_chars zone = {rest.start + length, rest.length - length};
    const int east = zone.length && zone.start[0] == '-' ? -1 : 1;
    int hours = 0, minutes = 0;
    if (zone.length && !vxr_chars_is(zone, "Z") &&
        !(take_number(&zone, "+-", 2, &hours) && take_number(&zone, ":", 2, &minutes) &&
          !zone.length))
        return false;
    *seconds = (double)timegm(&date) - east * (3600.0 * hours + 60.0 * minutes) + fraction;
    return true;
}

bool vxr_chars_seconds(vxr_chars span, double ticks, double *seconds)
{
    double value;
    if (!vxr_chars_number(span, &value))
        return read_date(span, seconds);
    if (!isfinite(value))
        return false;
    if (ticks == 0)
        ticks = value >= 1e17 ? 1e9 : value >= 1e14 ? 1e6 : value >= 1e11 ? 1e3 : 1;
    /* A double cannot hold a date in nanoseconds, so that would round twice. */
    int64_t whole;
    if (vxr_chars_integer(span, &whole)) {
        const int64_t full_seconds = whole / (int64_t)ticks, rest = whole % (int64_t)ticks;
        *seconds = (double)full_seconds + (double)rest / ticks;
    } else {
        *seconds = value / ticks;
    }
    return true;
}

/* Metres, with a radian of turn counted as about one. */
static double pose_distance(const vxr_pose *a, const vxr_pose *b)
{
    double squares = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++) {
            const double step = a->matrix[row][column] - b->matrix[row][column];
            squares += step * step * (column < 3 ? 0.5 : 1);
        }
    return sqrt(squares);
}

static vxr_status check_repeats(const vxr_poses *poses, const char *path, vxr_listener listener)
{
    size_t repeats = 0, conflicts = 0;
    double first_conflict = 0;
    for (const vxr_timed_pose *at = poses->items + 1; at < poses->items + poses->count; at++) {
        if (at->time != at[-1].time)
            continue;
        repeats++;
        if (pose_distance(&at->pose, &at[-1].pose) > 0.01 && conflicts++ == 0)
            first_conflict = at->time;
    }
    /* A spreadsheet that keeps six digits turns every time into the same 1.30503E+09. */
    if (3 * repeats > 2 * poses->count)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s: %zu of its %zu poses have the time of the one before; the times have "
                        "lost digits, so save them again in full",
                        path, repeats, poses->count);
    if (conflicts)
        vxr_warn(listener,
                 "%s: time repeats: %zu of its %zu poses have the time of the one before but "
                 "another place, first at %.6f s, and only one of each can be right",
                 path, conflicts, poses->count, first_conflict);
    return VXR_OK;
}

static int by_time_then_place(const void *a, const void *b)
{
    const vxr_timed_pose *first = *(const vxr_timed_pose *const *)a;
    const vxr_timed_pose *second = *(const vxr_timed_pose *const *)b;
    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (first > second) - (first < second);
}

/* Rows that are merely out of order make a shorter path once sorted. After a clock has stepped
 * back, two stretches of the path share their times, and the sorted one zigzags between them. */
static vxr_status measure_detour(const vxr_poses *poses, double max_gap, double *detour)
{
    const vxr_timed_pose **sorted =
        (const vxr_timed_pose **)vxr_alloc(poses->count, sizeof(void *), "poses");
    if (!sorted)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < poses->count; i++)
        sorted[i] = &poses->items[i];
    qsort((void *)sorted, poses->count, sizeof(void *), by_time_then_place);
    *detour = 0;
    for (size_t i = 1; i < poses->count; i++) {
        const vxr_timed_pose *from = sorted[i - 1], *to = sorted[i];
        if (to == from + 1 || to->time - from->time <= max_gap)
            *detour += pose_distance(&from->pose, &to->pose);
        *detour -= pose_distance(&poses->items[i - 1].pose, &poses->items[i].pose);
    }
    vxr_free((void *)sorted);
    return VXR_OK;
}

vxr_status vxr_poses_check_times(const vxr_poses *poses, const char *path, double max_gap,
                                 vxr_listener listener)
{
    VXR_TRY(check_repeats(poses, path, listener));
    if (!poses->step_back_line)
        return VXR_OK;
    double detour;
    VXR_TRY(measure_detour(poses, max_gap > 0 ? max_gap : 0.5, &detour));
    if (detour <= 0.05)
        return VXR_OK;
    const vxr_timed_pose *at = poses->items + 1;
    while (at->time >= at[-1].time)
        at++;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "%s, line %d: time went back, from %.6f to %.6f s, so different poses share "
                    "their times; mend the times, or keep only the rows before or after that line",
                    path, poses->step_back_line, at[-1].time, at->time);
}
