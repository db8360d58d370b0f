/* Whether an alignment can be believed, and where to look when it cannot. */
#include "track/tracker.h"

enum {
    LEAST_SAMPLES = 100,
    SEARCHES_A_FRAME = 6,
    USUAL_RISE = 1,
    HIGHEST_RISE = VXR_RISES - 1,
};

/* Noise in the planes of a bare corridor gives it less than this. */
static const double least_constraint = 0.001;

/* Shares of a frame's samples that must fit: always, and to be believed after a search. */
static const double least_fitting = 0.25, least_found_fitting = 0.5;

/* The same as shares of the sensor's running means. */
static const double least_of_usual_fitting = 0.8, least_of_usual_agreement = 0.92;
static const double all_of_usual_fitting = 0.98;

/* No body strays this far from its guess in one frame: in metres, and radians. */
static const double longest_surprise = 0.5, widest_surprise = 0.35;

static double agreement(const vxr_alignment *alignment)
{
    return alignment->covered > 0 ? alignment->fitting / alignment->covered : 0;
}

static bool is_surprise(const vxr_tracker *tracker, const vxr_pose *guess, const vxr_pose *found)
{
    const vxr_twist change = vxr_twist_between(guess, found);
    const double *c = change.of;
    return (tracker->knows_velocity && hypot(hypot(c[0], c[1]), c[2]) > longest_surprise) ||
           hypot(hypot(c[3], c[4]), c[5]) > widest_surprise;
}

static void count_blind(const vxr_directions *directions, vxr_finding *finding)
{
    finding->blind_directions = 0;
    finding->constraint = 1;
    for (int i = 0; i < 6; i++) {
        finding->blind_directions += directions->strengths[i] < least_constraint;
        finding->constraint = fmin(finding->constraint, directions->strengths[i]);
    }
}

/* Where this sensor is blind its guess holds, and that has what the others have just seen. */
static void ask_other_sensors(const vxr_tracker *tracker, const vxr_track_call *call,
                              vxr_finding *finding)
{
    vxr_constraints all = finding->alignment.constraints;
    for (size_t i = 0; i < tracker->sensor_count; i++) {
        const vxr_tracked_sensor *other = &tracker->sensors[i];
        if (other != call->sensor && other->frames &&
            call->time - other->time <= 1.5 * other->period)
            vxr_constraints_add(&all, &other->constraints);
    }
    const vxr_directions directions = vxr_directions_of(&all);
    count_blind(&directions, finding);
}

static vxr_status try_from(vxr_tracker *tracker, const vxr_track_call *call, const vxr_pose *guess,
                           int rise, vxr_finding *finding)
{
    *finding = (vxr_finding){VXR_TRACK_LOST};
    VXR_TRY(vxr_aligner_align(&tracker->aligner, call->stream, guess, rise,
                              call->sensor->gray_offset, &finding->alignment));
    const vxr_directions directions = vxr_directions_of(&finding->alignment.constraints);
    finding->pose =
        vxr_keep_to_guess(&directions, least_constraint, guess, &finding->alignment.pose);
    count_blind(&directions, finding);
    return VXR_OK;
}

/* Coarse levels reach far, and so may catch hold of something that moves. They are tried only if
 * the fine ones fit worse than usual. */
static vxr_status follow_guess(vxr_tracker *tracker, const vxr_track_call *call,
                               const vxr_pose *guess, vxr_finding *finding)
{
    /* A new sensor may see only new things, which coarse levels would turn onto known ones. */
    if (!call->sensor->frames && tracker->has_begun && tracker->told != VXR_TRACK_LOST)
        return try_from(tracker, call, guess, 0, finding);
    if (call->sensor->fitting == 0 || tracker->told == VXR_TRACK_LOST)
        return try_from(tracker, call, guess, HIGHEST_RISE, finding);
    VXR_TRY(try_from(tracker, call, guess, USUAL_RISE, finding));
    if (finding->alignment.fitting >= all_of_usual_fitting * call->sensor->fitting)
        return VXR_OK;
    vxr_finding wider;
    VXR_TRY(try_from(tracker, call, guess, HIGHEST_RISE, &wider));
    if (wider.alignment.fitting > finding->alignment.fitting)
        *finding = wider;
    return VXR_OK;
}

/* Fewer samples fit when the view is new, but those near a plane then still lie on it. */
static bool fits(const vxr_tracked_sensor *sensor, const vxr_finding *finding, bool is_expected)
{
    const vxr_alignment *alignment = &finding->alignment;
    const bool fits_as_usual = alignment->fitting >= least_of_usual_fitting * sensor->fitting;
    const double usual = sensor->agreement > 0 ? sensor->agreement : 0.9;
    const bool agrees = agreement(alignment) >= least_of_usual_agreement * usual;
    if (is_expected)
        return alignment->fitting >= least_fitting &&
               (fits_as_usual || (agrees && !finding->blind_directions));
    return alignment->fitting >= least_found_fitting && fits_as_usual && agrees &&
           !finding->blind_directions;
}

/* The n-th of an endless spread of poses around one. Every fourth lies twice as far out. */
static vxr_pose somewhere_near(const vxr_pose *pose, uint64_t n, const vxr_track_call *call)
{
    const bool is_lidar = !call->frame.camera;
    const double reach = (is_lidar ? 4 : 0.75) * (n % 4 == 3 ? 2 : 1);
    const int upright = is_lidar ? 2 : 1;
    vxr_twist twist = {{0}};
    for (int i = 0; i < 4; i++) {
        const double draw = vxr_scramble((uint32_t)(4 * n + i + 1)) / 0x1p31 - 1;
        if (i < 3)
            twist.of[i] = draw * reach * (i == upright ? 0.25 : 1);
        else
            twist.of[3 + upright] = draw * (n % 2 ? 0.6 : 0.1);
    }
    return vxr_pose_moved(pose, twist);
}

static vxr_status search(vxr_tracker *tracker, const vxr_track_call *call, const vxr_pose *guess,
                         vxr_finding *best)
{
    best->state = VXR_TRACK_LOST;
    for (int i = 0; i < SEARCHES_A_FRAME; i++) {
        const vxr_pose *last = call->sensor->frames ? &call->sensor->pose : guess;
        const vxr_pose start =
            i == 0 ? *last : somewhere_near(i % 2 ? last : guess, tracker->search_place++, call);
        vxr_finding tried;
        VXR_TRY(try_from(tracker, call, &start, HIGHEST_RISE, &tried));
        if (fits(call->sensor, &tried, false) &&
            (best->state == VXR_TRACK_LOST || tried.alignment.fitting > best->alignment.fitting)) {
            *best = tried;
            best->state = VXR_TRACKED;
        }
    }
    return VXR_OK;
}

static void suspect(vxr_tracker *tracker, const vxr_track_call *call, const vxr_pose *pose)
{
    const vxr_pose unplace = vxr_pose_invert(&call->placed);
    tracker->suspect = vxr_pose_compose(pose, &unplace);
    tracker->has_suspect = true;
}

/* Ground that nothing has seen yet is no sign of trouble, if the pose is known some other way. */
static bool opens_new_ground(const vxr_tracker *tracker, const vxr_track_call *call,
                             const vxr_alignment *alignment)
{
    if (tracker->options.localise || (tracker->knows_map && !tracker->knows_velocity))
        return false;
    const bool is_new_sensor = !call->sensor->frames && tracker->told != VXR_TRACK_LOST;
    return alignment->covered < (is_new_sensor ? least_found_fitting : least_fitting) &&
           (is_new_sensor || call->has_odometry || !tracker->aligner.frames);
}

vxr_status vxr_tracker_find(vxr_tracker *tracker, const vxr_track_call *call, const vxr_pose *guess,
                            vxr_finding *finding)
{
    const vxr_finding lost = {VXR_TRACK_LOST, .pose = *guess, .blind_directions = 6};
    if (tracker->has_suspect) {
        const vxr_pose start = vxr_pose_compose(&tracker->suspect, &call->placed);
        tracker->has_suspect = false;
        VXR_TRY(try_from(tracker, call, &start, HIGHEST_RISE, finding));
        if (finding->alignment.samples >= LEAST_SAMPLES && fits(call->sensor, finding, false)) {
            finding->state = VXR_TRACKED;
            finding->was_searched_for = true;
            return VXR_OK;
        }
    }

    VXR_TRY(follow_guess(tracker, call, guess, finding));
    if (finding->alignment.samples < LEAST_SAMPLES) {
        *finding = lost;
        return VXR_OK;
    }
    if (opens_new_ground(tracker, call, &finding->alignment)) {
        *finding = (vxr_finding){VXR_TRACKED, .pose = *guess};
        return VXR_OK;
    }
    const bool is_expected = tracker->told != VXR_TRACK_LOST && tracker->aligner.frames &&
                             (tracker->knows_velocity || !tracker->knows_map);
    const bool has_jumped = is_surprise(tracker, guess, &finding->pose);
    if (!has_jumped && fits(call->sensor, finding, is_expected)) {
        if (finding->blind_directions)
            ask_other_sensors(tracker, call, finding);
        finding->state = finding->blind_directions ? VXR_TRACK_UNCONSTRAINED : VXR_TRACKED;
        finding->was_searched_for = !is_expected;
        return VXR_OK;
    }

    if (!fits(call->sensor, finding, false))
        VXR_TRY(search(tracker, call, guess, finding));
    if (fits(call->sensor, finding, false))
        suspect(tracker, call, &finding->pose);
    *finding = lost;
    return VXR_OK;
}
