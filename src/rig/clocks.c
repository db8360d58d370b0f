#include "rig/clocks.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/common.h"

/* In seconds: how far stamps may come out of order, and how far a frame's may run ahead of the time
 * that has really passed, as it does when a recording is played fast. */
static const double disorder = 1, haste = 60;

enum {
    REPEATS_OF_A_STOPPED_CLOCK = 10
};

/* The first, second, fourth, eighth... are told, so that a broken clock does not fill a log. */
VXR_PRINTF(3)
static void trouble(uint64_t *count, vxr_clock_warning *warning, const char *format, ...)
{
    const uint64_t before = (*count)++;
    if (*count & before)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->text, sizeof warning->text, format, arguments);
    va_end(arguments);
    if (before)
        vxr_append(warning->text, sizeof warning->text, " (%" PRIu64 " such troubles so far)",
                   *count);
}

static bool has_just_stopped(uint64_t *repeats, bool is_repeat)
{
    *repeats = is_repeat ? *repeats + 1 : 0;
    return *repeats == REPEATS_OF_A_STOPPED_CLOCK;
}

/* Poses */

static vxr_status settle_doubt(vxr_pose_clock *clock, vxr_trajectory *poses, double history,
                               double time, vxr_clock_warning *warning)
{
    const double doubted = clock->doubted;
    clock->has_doubt = false;
    if (doubted > clock->latest && time >= doubted - disorder) {
        clock->latest = doubted; /* there was a pause */
    } else if (doubted > clock->latest) {
        vxr_trajectory_drop_after(poses, clock->latest);
        trouble(&clock->troubles, warning,
                "a pose stamped %.3f, %.3f s ahead of the others, is dropped", doubted,
                doubted - clock->latest);
    } else if (time > doubted && time < clock->latest - disorder && time <= doubted + disorder) {
        vxr_trajectory_drop_after(poses, -INFINITY);
        trouble(&clock->troubles, warning,
                "the poses' time went back from %.3f to %.3f, so their history starts again",
                clock->latest, doubted);
        clock->latest = doubted;
        clock->restarted_at = vxr_now();
        return vxr_trajectory_add(poses, doubted, &clock->doubted_pose);
    } else if (doubted < clock->latest - history) {
        trouble(&clock->troubles, warning,
                "a pose stamped %.3f, %.3f s behind the others, is of no use", doubted,
                clock->latest - doubted);
    }
    return VXR_OK;
}

vxr_status vxr_pose_clock_add(vxr_pose_clock *clock, vxr_trajectory *poses, double history,
                              double time, const vxr_pose *pose, vxr_clock_warning *warning)
{
    if (clock->has_doubt && isfinite(time) && vxr_pose_check(pose) == VXR_OK)
        VXR_TRY(settle_doubt(clock, poses, history, time, warning));
    VXR_TRY(vxr_trajectory_add(poses, time, pose));
    if (!clock->has_begun)
        *clock = (vxr_pose_clock){.has_begun = true, .latest = time, .restarted_at = -INFINITY};
    if (has_just_stopped(&clock->repeats, time == clock->latest))
        trouble(&clock->troubles, warning, "the poses' clock has stopped at %.3f", time);

    if (fabs(time - clock->latest) <= disorder) {
        clock->latest = fmax(clock->latest, time);
    } else {
        clock->has_doubt = true;
        clock->doubted = time;
        clock->doubted_pose = *pose;
    }
    vxr_trajectory_drop_before(poses, clock->latest - history);
    return VXR_OK;
}

/* Frames */

static void begin(vxr_frame_clock *camera, const vxr_frame_clock *rig, const char *name,
                  double stamp, double now, vxr_clock_warning *warning)
{
    *camera = (vxr_frame_clock){.has_begun = true, .stamp_before_jump = NAN};
    if (!rig->has_begun)
        return;
    camera->offset = rig->offset;
    if (fabs(stamp - rig->stamp) <= haste + (now - rig->seen_at))
        return;
    camera->offset = rig->steady - stamp;
    trouble(&camera->troubles, warning,
            "%s stamps its frames %.3f, but another sensor %.3f; they seem to use two clocks", name,
            stamp, rig->stamp);
}

static void follow(vxr_frame_clock *camera, const char *name, double stamp, double now,
                   vxr_clock_warning *warning)
{
    const double step = stamp - camera->stamp, passed = now - camera->seen_at;
    if (has_just_stopped(&camera->repeats, step == 0))
        trouble(&camera->troubles, warning, "%s: the frames' clock has stopped at %.3f", name,
                stamp);
    const double before_jump = camera->stamp_before_jump;
    camera->stamp_before_jump = NAN;
    if (step >= -disorder && step <= haste + passed)
        return;
    camera->offset = camera->steady - stamp;
    if (fabs(stamp - before_jump) <= disorder + passed)
        return; /* back from an outlier, which has been told */
    camera->stamp_before_jump = camera->stamp;
    if (step < 0)
        camera->stepped_back_at = now;
    trouble(&camera->troubles, warning, "%s: the frames' time went %s from %.3f to %.3f", name,
            step < 0 ? "back" : "ahead", camera->stamp, stamp);
}

double vxr_frame_clock_see(vxr_frame_clock *camera, vxr_frame_clock *rig, const char *name,
                           double stamp, double now, vxr_clock_warning *warning)
{
    if (camera->has_begun)
        follow(camera, name, stamp, now, warning);
    else
        begin(camera, rig, name, stamp, now, warning);
    camera->stamp = stamp;
    camera->seen_at = now;
    camera->steady = stamp + camera->offset;
    *rig = *camera;
    return camera->steady;
}

vxr_lookup vxr_clocks_judge(const vxr_pose_clock *poses, const vxr_frame_clock *camera,
                            double stamp, double patience, vxr_lookup lookup)
{
    const bool rests_on_doubt = poses->has_doubt && lookup == VXR_LOOKUP_IN_GAP &&
                                poses->doubted > poses->latest && stamp > poses->latest;
    const bool awaits_restart = poses->has_begun && camera->stepped_back_at > 0 &&
                                poses->restarted_at < camera->stepped_back_at - patience &&
                                stamp < poses->latest - disorder &&
                                vxr_now() < camera->stepped_back_at + patience;
    return rests_on_doubt || awaits_restart ? VXR_LOOKUP_NOT_YET : lookup;
}
