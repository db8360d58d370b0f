/* Chooses the keyframes, has each run of them judged, and words the warnings. */
#include <voxrig/frame_check.h>

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "base/option_names.h"
#include "sensor/checks.h"
#include "sensor/frame_check/cures.h"

enum {
    KEPT_KEYFRAMES = 3,   /* from one run into the next, so that a break between them shows */
    LOOKS_A_STEP = 16,    /* after so many looks, the gap between looks doubles */
    WIDEST_GAP = 16,      /* frames */
    LASTING_LOOKS = 12,   /* for which a still sensor's view must stay changed */
    MOST_SEARCHES = 8,    /* for a cure */
    LOOKS_FOR_RANGE = 10, /* over which the share beyond the range is taken */
};

struct vxr_frame_check {
    vxr_frame_check_options options;
    char name[256];
    vxr_intrinsics intrinsics;
    vxr_pose mounting;

    uint64_t frames, next_look, looks, searches;
    bool has_warned_of_range, is_done;
    size_t readings, readings_beyond;

    vxr_keyframe_run run;
    bool has_latest; /* run.frames[run.count] is the last frame looked at, and no keyframe */
    bool is_judged;  /* the run, as it is */
    bool has_fitted; /* an earlier run did */
    int looks_since_keyframe;
    vxr_keyframe keyframes[VXR_RUN_LENGTH + 1];
    float distances[];
};

vxr_status vxr_frame_check_create(vxr_frame_check **check, const vxr_frame_check_options *options)
{
    VXR_REQUIRE_EMPTY(check);
    vxr_frame_check_options given;
    VXR_TRY(VXR_READ_OPTIONS(&given, options));
    if (!vxr_axes_name(given.axes))
        return vxr_fail(VXR_ERROR_ARGUMENT, "axes is %d, which is no vxr_axes", (int)given.axes);
    VXR_TRY(vxr_read_depth_scale(VXR_OPTIONS(vxr_camera_options, .depth_scale = given.depth_scale),
                                 &given.depth_scale));
    if (given.intrinsics)
        VXR_TRY(vxr_intrinsics_check(given.intrinsics));
    if (given.mounting)
        VXR_TRY(vxr_pose_check(given.mounting));

    const size_t cells = vxr_most_cells(given.intrinsics);
    vxr_frame_check *made =
        vxr_alloc(1, sizeof *made + (VXR_RUN_LENGTH + 1) * cells * sizeof(float), "a frame check");
    if (!made)
        return VXR_ERROR_MEMORY;
    snprintf(made->name, sizeof made->name, "%s", given.name ? given.name : "the sensor");
    made->mounting = given.mounting ? *given.mounting : vxr_pose_identity();
    given.mounting = &made->mounting;
    if (given.intrinsics) {
        made->intrinsics = *given.intrinsics;
        given.intrinsics = &made->intrinsics;
        made->run.cells = vxr_cells_for_camera(given.intrinsics);
    } else {
        given.axes = VXR_AXES_OPTICAL;
        given.depth_scale = 1;
    }
    if (!(given.max_range > 0))
        given.max_range = 5;
    made->options = given;
    for (size_t i = 0; i <= VXR_RUN_LENGTH; i++) {
        made->keyframes[i].distances = made->distances + i * cells;
        made->run.frames[i] = &made->keyframes[i];
    }
    *check = made;
    return VXR_OK;
}

void vxr_frame_check_destroy(vxr_frame_check **check)
{
    if (check) {
        vxr_free(*check);
        *check = NULL;
    }
}

/* The scale and the range */

static void warn_of_scale(const vxr_frame_check *check, double median)
{
    const vxr_frame_check_options *options = &check->options;
    if (!options->intrinsics) {
        vxr_warn(options->listener,
                 "the points of %s look wrong: half are %s than %.3g m; they must be in metres, "
                 "from the sensor",
                 check->name, median < 1 ? "nearer" : "further", median);
        return;
    }
    const double better = vxr_plausible_depth_scale(options->depth_scale, median);
    char value[32];
    snprintf(value, sizeof value, "%g", better);
    vxr_warn(options->listener,
             "the depth scale of %s looks wrong: at %g m a unit, the scene is %.2g m away; %s %s",
             check->name, options->depth_scale, median, better > 0 ? "try" : "check",
             VXR_OPTION_SET(options->namer, "depth_scale", better > 0 ? value : NULL));
}

static void count_beyond_range(vxr_frame_check *check, const vxr_observation *frame,
                               const vxr_keyframe *taken)
{
    const double range = check->options.max_range;
    if (check->options.intrinsics) {
        for (int i = 0; i < check->run.cells.columns * check->run.cells.rows; i += 7) {
            check->readings += taken->distances[i] > 0;
            check->readings_beyond += taken->distances[i] > range;
        }
        return;
    }
    for (size_t i = 0; i < frame->point_count; i += frame->point_count / 2000 | 1) {
        const float *p = frame->points + 3 * i;
        const float squared = p[0] * p[0] + p[1] * p[1] + p[2] * p[2];
        check->readings += squared > 0 && isfinite(squared);
        check->readings_beyond += squared > range * range && isfinite(squared);
    }
}

static void warn_of_range_above(vxr_frame_check *check, double share)
{
    if (check->has_warned_of_range || check->readings_beyond <= share * check->readings)
        return;
    check->has_warned_of_range = true;
    vxr_warn(check->options.listener,
             "%.0f%% of the readings of %s lie beyond the range of %g m, and mark no obstacle; "
             "raise %s to map them",
             100.0 * check->readings_beyond / check->readings, check->name,
             check->options.max_range, VXR_OPTION(check->options.namer, "max_range"));
}

/* Lining up */

static void warn_without_cure(const vxr_frame_check *check, const vxr_verdict *verdict)
{
    const vxr_frame_check_options *options = &check->options;
    const unsigned long long from = check->run.frames[verdict->broken_at]->number;
    const double percent = 100 * (1 - vxr_agreement(verdict->votes));
    if (options->is_static)
        vxr_warn(options->listener,
                 "the frames of %s do not line up, so the map is smeared: the sensor seems to "
                 "move; give its poses in place of %s",
                 check->name, VXR_OPTION_SET(options->namer, "is_static", "true"));
    else if (check->has_fitted || 3 * verdict->failed < verdict->pairs)
        vxr_warn(options->listener,
                 "the frames of %s do not line up from about frame %llu on, so parts of the map "
                 "may be doubled; look for a jump in the poses or in their clock there",
                 check->name, from);
    else
        vxr_warn(options->listener,
                 "the frames of %s do not line up, so the map is smeared: %.0f%% of their points "
                 "lie where another frame saw empty space, and no usual mistake explains it; check "
                 "that the poses are this sensor's own (%s), on its clock, and %s",
                 check->name, percent, VXR_OPTION(options->namer, "mounting"),
                 options->intrinsics ? "that the lens and the depth scale are right" : "in metres");
}

static void judge(vxr_frame_check *check)
{
    const vxr_keyframe_run *run = &check->run;
    if (check->is_judged || run->count < 2)
        return;
    check->is_judged = true;
    vxr_pose poses[VXR_RUN_LENGTH];
    for (int i = 0; i < run->count; i++)
        poses[i] = run->frames[i]->pose;
    /* Most runs are right, and a quarter of their points shows that. */
    vxr_verdict verdict = vxr_judge_run(run, poses, (vxr_compare_options){.step = 4});
    if (verdict.failed || vxr_agreement(verdict.votes) < 0.96)
        verdict = vxr_judge_run(run, poses, (vxr_compare_options){.step = 1});
    const double agreement = vxr_agreement(verdict.votes);
    const bool fails = verdict.broken_at || 2 * verdict.failed > verdict.pairs;

    /* Frames that do not overlap at all may be right, so there only a cure shows a mistake. A wrong
     * scale may not show until the sensor travels, so later runs are searched too, if poor. */
    vxr_cure cure;
    if (agreement < (check->has_fitted ? 0.85 : 0.9) && !check->options.is_static &&
        check->searches++ < MOST_SEARCHES && vxr_find_cure(run, &check->options, &verdict, &cure)) {
        vxr_warn(check->options.listener,
                 "%s wrong: %.0f%% of the points of %s line up from frame to frame, and %.0f%% "
                 "would %s",
                 cure.culprit, 100 * agreement, check->name, 100 * cure.agreement, cure.advice);
        check->is_done = true;
    } else if (fails) {
        warn_without_cure(check, &verdict);
        check->is_done = true;
    }
    check->has_fitted |= run->count == VXR_RUN_LENGTH && verdict.pairs >= run->count;
}

/* Far enough for a mistake to show: by 8 degrees, or by 6% of the scene's size. */
static bool has_moved(const vxr_keyframe *from, const vxr_keyframe *to, double share)
{
    double cosine = -0.5, squared = 0;
    for (int row = 0; row < 3; row++) {
        const double *a = from->pose.matrix[row], *b = to->pose.matrix[row];
        cosine += (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) / 2;
        squared += (a[3] - b[3]) * (a[3] - b[3]);
    }
    return cosine < cos(share * 8 * M_PI / 180) || sqrt(squared) > share * 0.06 * from->median;
}

/* Moves keyframes to the end of the run's list, where they are spares. */
static void drop_keyframes(vxr_keyframe_run *run, int first, int count)
{
    for (; count > 0; count--, run->count--) {
        vxr_keyframe *dropped = run->frames[first];
        for (int i = first; i < VXR_RUN_LENGTH; i++)
            run->frames[i] = run->frames[i + 1];
        run->frames[VXR_RUN_LENGTH] = dropped;
    }
}

static void keep_latest(vxr_frame_check *check)
{
    check->run.count++;
    check->has_latest = check->is_judged = false;
    check->looks_since_keyframe = 0;
    if (check->run.count == VXR_RUN_LENGTH) {
        judge(check);
        drop_keyframes(&check->run, 0, VXR_RUN_LENGTH - KEPT_KEYFRAMES);
    }
}

/* By its poses the sensor stands still, so a frame matters only if it shows something else. */
static void consider_still_frame(vxr_frame_check *check)
{
    vxr_keyframe_run *run = &check->run;
    const vxr_keyframe *latest = run->frames[run->count];
    int match = -1;
    for (int i = run->count - 1; i >= 0 && !has_moved(run->frames[i], latest, 1); i--) {
        const vxr_likeness likeness = vxr_likeness_of(&run->cells, run->frames[i], latest);
        /* Two scans of a street are partly alike wherever they were taken. */
        const bool must_be_alike = !run->cells.is_camera && i < run->count - 1;
        if (likeness >= (must_be_alike ? VXR_ALIKE : VXR_PARTLY_ALIKE))
            match = i;
    }
    if (match < 0) {
        keep_latest(check);
        return;
    }
    /* If an earlier view is back, what came between was somebody passing close by. */
    drop_keyframes(run, match + 1, run->count - 1 - match);
    check->has_latest = true;
    if (++check->looks_since_keyframe == LASTING_LOOKS && check->options.is_static)
        judge(check);
}

static bool suits(vxr_frame_check *check, vxr_observation *frame)
{
    const vxr_intrinsics *lens = check->options.intrinsics;
    if (!lens)
        return frame->points && frame->point_count >= VXR_FEWEST_SAMPLES;
    vxr_pixels *depth = &frame->depth;
    if (!depth->data || depth->width != lens->width || depth->height != lens->height ||
        (depth->format != VXR_U16 && depth->format != VXR_F32))
        return false;
    if (!depth->pitch)
        depth->pitch = vxr_row_bytes(depth);
    check->options.depth_scale = vxr_depth_scale_of(check->options.depth_scale, depth->format);
    return true;
}

bool vxr_frame_check_wants_frame(vxr_frame_check *check)
{
    if (!check || check->is_done)
        return false;
    if (check->frames >= check->next_look)
        return true;
    check->frames++;
    return false;
}

void vxr_frame_check_see(vxr_frame_check *check, const vxr_observation *observation)
{
    vxr_observation frame;
    if (!vxr_frame_check_wants_frame(check))
        return;
    const uint64_t number = check->frames++;
    if (VXR_READ_OPTIONS(&frame, observation) != VXR_OK || !suits(check, &frame))
        return;
    vxr_keyframe_run *run = &check->run;
    if (!check->options.intrinsics && run->count == 0)
        run->cells = vxr_cells_for_points(frame.points, frame.point_count);
    vxr_keyframe *latest = run->frames[run->count];
    vxr_keyframe_take(latest, &run->cells, &frame, check->options.depth_scale);
    check->has_latest = false;
    if (latest->median == 0)
        return;
    const uint64_t doublings = VXR_MIN(check->looks / LOOKS_A_STEP, 8);
    check->next_look = number + VXR_MIN(1U << doublings, WIDEST_GAP);

    if (check->looks++ == 0 && !vxr_is_plausible_scene(latest->median, run->cells.is_camera)) {
        warn_of_scale(check, latest->median);
        check->is_done = true;
        return;
    }
    if (isfinite(check->options.max_range) && !check->has_warned_of_range) {
        count_beyond_range(check, &frame, latest);
        warn_of_range_above(check, check->looks < LOOKS_FOR_RANGE ? 0.85 : 0.5);
    }
    if (!frame.pose || latest->sample_count < VXR_FEWEST_SAMPLES)
        return;
    latest->number = number;
    latest->pose = *frame.pose;
    if (run->count == 0 || has_moved(run->frames[run->count - 1], latest, 1))
        keep_latest(check);
    else
        consider_still_frame(check);
}

void vxr_frame_check_finish(vxr_frame_check *check)
{
    if (!check || check->is_done)
        return;
    warn_of_range_above(check, 0.5);
    vxr_keyframe_run *run = &check->run;
    if (check->has_latest && has_moved(run->frames[run->count - 1], run->frames[run->count], 0.4))
        keep_latest(check);
    judge(check);
}
