/* A frame's way through the tracker: guess, sample, find, update the motion, learn. */
#include "track/tracker.h"

#include <inttypes.h>

#include "sensor/sweep.h"
#include "track/floor.h"

/* The guess runs on for this many of a sensor's frames, and then stands still. */
static const double longest_coast = 4;

/* Of a running mean, the share that is the last frame's. */
static const double recency = 0.2;

const char *vxr_track_state_name(vxr_track_state state)
{
    static const char *const names[] = {"tracked", "starting", "unconstrained", "lost"};
    return (unsigned)state < VXR_COUNT_OF(names) ? names[state] : "invalid";
}

/* Life */

static vxr_status build(vxr_tracker *tracker, vxr_device *device, vxr_map *map,
                        const vxr_track_options *given)
{
    vxr_track_options *options = &tracker->options;
    VXR_TRY(VXR_READ_OPTIONS(options, given));
    if (options->start_pose) {
        VXR_TRY(vxr_blame("start_pose", vxr_pose_check(options->start_pose)));
        tracker->start = *options->start_pose;
        options->start_pose = &tracker->start;
    }
    VXR_TRY(vxr_trajectory_create(&tracker->path,
                                  VXR_OPTIONS(vxr_trajectory_options, .max_gap = INFINITY)));
    VXR_TRY(vxr_aligner_create(&tracker->aligner, vxr_device_stream(device), map));
    tracker->knows_map = tracker->aligner.frames > 0;
    if (options->localise && !tracker->knows_map)
        return vxr_fail(VXR_ERROR_ARGUMENT, "there is no map to localise in, or it is empty");
    if (options->level && (tracker->knows_map || options->start_pose))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the world cannot be levelled, since a %s has fixed it already",
                        options->start_pose ? "start pose" : "saved map");
    return VXR_OK;
}

vxr_status vxr_tracker_create(vxr_tracker **tracker, vxr_device *device, vxr_map *map,
                              const vxr_track_options *options)
{
    VXR_REQUIRE_EMPTY(tracker);
    VXR_REQUIRE(device);
    if (!(*tracker = vxr_alloc(1, sizeof **tracker, "a tracker")))
        return VXR_ERROR_MEMORY;
    const vxr_status status = build(*tracker, device, map, options);
    if (status)
        vxr_tracker_destroy(tracker);
    return status;
}

void vxr_tracker_destroy(vxr_tracker **tracker)
{
    if (!tracker || !*tracker)
        return;
    vxr_aligner_destroy(&(*tracker)->aligner);
    vxr_trajectory_destroy(&(*tracker)->path);
    vxr_buffer_release(&(*tracker)->corrected);
    vxr_free((*tracker)->sensors);
    vxr_free(*tracker);
    *tracker = NULL;
}

vxr_status vxr_tracker_move(vxr_tracker *tracker, vxr_stream *stream, const vxr_pose *change,
                            vxr_map *map)
{
    vxr_aligner fresh = {0};
    const vxr_status status = vxr_aligner_create(&fresh, stream, map);
    vxr_aligner_destroy(status ? &fresh : &tracker->aligner);
    VXR_TRY(status);
    tracker->aligner = fresh;
    tracker->correction = vxr_pose_compose(change, &tracker->correction);
    tracker->has_suspect = false;
    for (size_t i = 0; i < tracker->sensor_count; i++) {
        vxr_tracked_sensor *sensor = &tracker->sensors[i];
        sensor->pose = vxr_pose_compose(change, &sensor->pose);
        sensor->fitting = sensor->agreement = 0;
    }
    return VXR_OK;
}

/* Checking a frame */

static vxr_status check_list(const char *role, vxr_buffer list, size_t size, size_t *count)
{
    vxr_buffer_info info = VXR_SIZED(vxr_buffer_info);
    VXR_TRY(vxr_blame(role, vxr_buffer_describe(list, &info)));
    *count = info.count;
    if (info.element_size != size)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s has elements of %zu bytes, but needs %zu", role,
                        info.element_size, size);
    return VXR_OK;
}

static vxr_status check_scan(const vxr_track_frame *frame)
{
    size_t points, times;
    VXR_TRY(check_list("points", frame->points, sizeof(float[3]), &points));
    if (!frame->point_times.id)
        return VXR_OK;
    VXR_TRY(check_list("point_times", frame->point_times, sizeof(float), &times));
    if (times != points)
        return vxr_fail(VXR_ERROR_ARGUMENT, "there are %zu points, but %zu times", points, times);
    if (!(frame->first_time <= frame->last_time) || !isfinite(frame->last_time - frame->first_time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "first_time is %g, and last_time %g", frame->first_time,
                        frame->last_time);
    return VXR_OK;
}

static vxr_status check_frame(const vxr_track_frame *frame)
{
    if (!isfinite(frame->time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frame's time is %g; it must be finite",
                        frame->time);
    if (frame->sensor < 0 || frame->sensor >= VXR_MAX_TRACKED_SENSORS)
        return vxr_fail(VXR_ERROR_ARGUMENT, "sensor is %d; they are numbered from 0 to %d",
                        frame->sensor, VXR_MAX_TRACKED_SENSORS - 1);
    if (!frame->camera == !frame->points.id)
        return vxr_fail(VXR_ERROR_ARGUMENT, "give either a camera and its depth, or points");
    const vxr_pose *const poses[] = {frame->mounting, frame->odometry, frame->colour_mounting};
    static const char *const roles[] = {"mounting", "odometry", "colour_mounting"};
    for (size_t i = 0; i < VXR_COUNT_OF(roles); i++)
        if (poses[i])
            VXR_TRY(vxr_blame(roles[i], vxr_pose_check(poses[i])));
    return frame->camera ? VXR_OK : check_scan(frame);
}

static bool is_same_pose(const vxr_pose *a, const vxr_pose *b)
{
    for (int i = 0; i < 12; i++)
        if (a->matrix[i / 4][i % 4] != b->matrix[i / 4][i % 4])
            return false;
    return true;
}

static vxr_status begin_call(vxr_tracker *tracker, const vxr_track_frame *given,
                             vxr_track_call *call)
{
    const vxr_track_frame *frame = &call->frame;
    VXR_TRY(VXR_READ_OPTIONS(&call->frame, given));
    VXR_TRY(check_frame(frame));
    VXR_TRY(vxr_reserve(&tracker->sensors, &tracker->sensor_capacity, (size_t)frame->sensor + 1,
                        sizeof *tracker->sensors, "a tracker's sensors"));
    while (tracker->sensor_count <= (size_t)frame->sensor)
        tracker->sensors[tracker->sensor_count++] = (vxr_tracked_sensor){0};
    call->sensor = &tracker->sensors[frame->sensor];
    call->time =
        frame->time + (frame->point_times.id ? (frame->first_time + frame->last_time) / 2 : 0);
    call->body = frame->odometry ? vxr_pose_tidied(frame->odometry) : vxr_pose_identity();
    call->has_odometry =
        call->sensor->frames && !is_same_pose(&call->body, &call->sensor->odometry);
    call->placed = frame->mounting ? vxr_pose_compose(&call->body, frame->mounting) : call->body;
    return VXR_OK;
}

/* The motion */

static vxr_pose guess_correction(const vxr_tracker *tracker, const vxr_track_call *call)
{
    const double limit = call->sensor->period > 0 ? longest_coast * call->sensor->period : INFINITY;
    const double passed = VXR_CLAMP(call->time - tracker->time, -limit, limit);
    return vxr_pose_moved(&tracker->correction, vxr_twist_scaled(tracker->velocity, passed));
}

/* Takes the tracker's velocity out of a sweep. */
static vxr_status correct_sweep(vxr_tracker *tracker, const vxr_track_call *call, vxr_buffer target)
{
    const vxr_track_frame *frame = &call->frame;
    vxr_sweep sweep = {(float)frame->first_time, (float)frame->last_time};
    const double first = fmin(sweep.first, 0), length = fmax(sweep.last, 0) - first;
    vxr_trajectory_drop_after(tracker->path, -INFINITY);
    for (int i = 0; i <= 8; i++) {
        const double time = first + length * i / 8;
        const vxr_pose pose = vxr_twist_pose(vxr_twist_scaled(tracker->velocity, time));
        VXR_TRY(vxr_trajectory_add(tracker->path, time, &pose));
    }
    vxr_sweep_follow(&sweep, tracker->path, 0, &call->placed, false, &(vxr_pose){0});
    return vxr_sweep_correct(call->stream, &sweep, frame->points, frame->point_times, target);
}

static vxr_status sample(vxr_tracker *tracker, const vxr_track_call *call)
{
    vxr_buffer points = call->frame.points;
    if (call->frame.point_times.id) {
        size_t count;
        VXR_TRY(check_list("points", points, sizeof(float[3]), &count));
        VXR_TRY(vxr_buffer_ensure(&tracker->corrected, vxr_stream_device(call->stream), float[3],
                                  count, NULL));
        VXR_TRY(correct_sweep(tracker, call, points = tracker->corrected));
    }
    return vxr_aligner_sample(&tracker->aligner, call->stream, &call->frame, points);
}

static double mean_with(double mean, double value)
{
    return mean > 0 ? mean + recency * (value - mean) : value;
}

/* What the guess missed is put down to the velocity, over the time since this sensor last looked.
 */
static void move_on(vxr_tracker *tracker, const vxr_track_call *call, const vxr_pose *guessed,
                    const vxr_finding *finding)
{
    vxr_tracked_sensor *sensor = call->sensor;
    const vxr_pose unplace = vxr_pose_invert(&call->placed);
    const vxr_pose correction = vxr_pose_compose(&finding->pose, &unplace);
    const double passed = sensor->frames ? call->time - sensor->time : 0;
    const vxr_alignment *alignment = &finding->alignment;
    if (finding->was_searched_for || call->has_odometry) {
        tracker->velocity = (vxr_twist){{0}};
    } else if (passed > 0) {
        const vxr_twist missed = vxr_twist_between(guessed, &correction);
        for (int i = 0; i < 6; i++)
            tracker->velocity.of[i] += missed.of[i] / passed;
    }
    tracker->knows_velocity |= passed > 0;
    tracker->correction = vxr_pose_tidied(&correction);
    tracker->time = call->time;

    if (passed > 0 && !finding->was_searched_for)
        sensor->period = mean_with(sensor->period, passed);
    if (alignment->covered > 0) {
        sensor->fitting = mean_with(sensor->fitting, alignment->fitting);
        sensor->agreement = mean_with(sensor->agreement, alignment->fitting / alignment->covered);
        sensor->gray_offset = alignment->gray_offset;
    }
    sensor->frames++;
    sensor->time = call->time;
    sensor->odometry = call->body;
    sensor->pose = finding->pose;
    sensor->constraints = alignment->constraints;
}

/* The start */

static vxr_status level(vxr_tracker *tracker, const vxr_track_call *call)
{
    static const float ups[2][3] = {{0, -1, 0}, {0, 0, 1}}, forwards[2][3] = {{0, 0, 1}, {1, 0, 0}};
    vxr_sample *samples = vxr_alloc(VXR_MOST_SAMPLES, sizeof *samples, "a frame's samples");
    if (!samples)
        return VXR_ERROR_MEMORY;
    const vxr_status status = vxr_buffer_download(call->stream, tracker->aligner.samples, samples,
                                                  sizeof(vxr_sample[VXR_MOST_SAMPLES]));
    const bool is_lidar = !call->frame.camera;
    vxr_floor floor;
    if (!status && vxr_find_floor(samples, tracker->aligner.sample_count, ups[is_lidar],
                                  forwards[is_lidar], &floor)) {
        const vxr_pose unplace = vxr_pose_invert(&call->placed);
        tracker->correction = vxr_pose_compose(&floor.sensor, &unplace);
        vxr_floor_tell(&floor, tracker->options.listener, tracker->options.notes);
    } else if (!status) {
        vxr_warn(tracker->options.listener,
                 "the first frame shows no floor, so the world is not levelled");
    }
    vxr_free(samples);
    return status;
}

static void place_start(vxr_tracker *tracker, const vxr_track_call *call)
{
    const vxr_pose undo = vxr_pose_invert(&call->body);
    tracker->correction = tracker->options.start_pose ? vxr_pose_compose(&tracker->start, &undo)
                                                      : vxr_pose_identity();
    tracker->time = call->time;
}

/* Telling */

/* Only the first few troubles are told, and then ever fewer, so that a bad run does not fill a log.
 */
static void tell(vxr_tracker *tracker, const vxr_tracked *result)
{
    const vxr_track_state state = result->state == VXR_TRACK_STARTING ? VXR_TRACKED : result->state;
    const vxr_listener listener = tracker->options.listener;
    tracker->troubles += state != VXR_TRACKED && tracker->told == VXR_TRACKED;
    const bool is_told = tracker->troubles < 4 || !(tracker->troubles & (tracker->troubles - 1));
    if (state != tracker->told && is_told) {
        if (state == VXR_TRACK_LOST)
            vxr_warn(listener,
                     "tracking is lost at %.3f: the frame is blank, or does not fit what is known "
                     "near its guess. Frames are left out until a known place is seen again",
                     result->time);
        else if (state == VXR_TRACK_UNCONSTRAINED)
            vxr_warn(listener,
                     "tracking is unconstrained at %.3f: the view does not fix %d of the 6 "
                     "directions, as in a bare corridor. It keeps to its guess along them, and "
                     "frames are left out",
                     result->time, result->blind_directions);
        else
            vxr_warn(listener, "tracking picks up again at %.3f, after %" PRIu64 " frames",
                     result->time, tracker->frames_in_trouble);
    }
    tracker->told = state;
    tracker->frames_in_trouble = state == VXR_TRACKED ? 0 : tracker->frames_in_trouble + 1;
}

/* A frame */

static vxr_status learn(vxr_tracker *tracker, const vxr_track_call *call, bool is_first_motion,
                        vxr_finding *finding)
{
    vxr_aligner *aligner = &tracker->aligner;
    const vxr_track_frame *frame = &call->frame;
    if (frame->point_times.id && !tracker->knows_velocity) {
        finding->state = VXR_TRACK_STARTING;
    } else if (frame->point_times.id) {
        VXR_TRY(correct_sweep(tracker, call, frame->points));
        VXR_TRY(vxr_aligner_sample(aligner, call->stream, frame, frame->points));
        /* So far the model has only sweeps that were not corrected. */
        if (is_first_motion && !tracker->knows_map)
            VXR_TRY(vxr_aligner_forget_all(aligner, call->stream));
    }
    if (tracker->options.localise || (tracker->knows_map && finding->state == VXR_TRACK_STARTING))
        return VXR_OK;
    return vxr_aligner_learn(aligner, call->stream, &finding->pose, call->sensor->gray_offset);
}

static vxr_status track(vxr_tracker *tracker, vxr_track_call *call, vxr_tracked *result)
{
    if (!tracker->has_begun)
        place_start(tracker, call);
    if (call->has_odometry)
        tracker->velocity = (vxr_twist){{0}};
    VXR_TRY(sample(tracker, call));
    if (!tracker->has_begun && tracker->options.level)
        VXR_TRY(level(tracker, call));

    const vxr_pose guessed = guess_correction(tracker, call);
    const vxr_pose guess = vxr_pose_compose(&guessed, &call->placed);
    vxr_finding finding;
    VXR_TRY(vxr_tracker_find(tracker, call, &guess, &finding));
    if (finding.state != VXR_TRACK_LOST) {
        const bool knew_velocity = tracker->knows_velocity;
        tracker->has_begun = true;
        move_on(tracker, call, &guessed, &finding);
        VXR_TRY(learn(tracker, call, !knew_velocity, &finding));
    }
    *result = (vxr_tracked){
        .state = finding.state,
        .time = call->time,
        .pose = vxr_pose_compose(finding.state == VXR_TRACK_LOST ? &guessed : &tracker->correction,
                                 &call->body),
        .quality = finding.alignment.fitting,
        .residual = finding.alignment.residual,
        .constraint = finding.constraint,
        .blind_directions = finding.blind_directions,
        .sensor = call->frame.sensor,
    };
    tell(tracker, result);
    return VXR_OK;
}

vxr_status vxr_track(vxr_stream *stream, vxr_tracker *tracker, const vxr_track_frame *frame,
                     vxr_tracked *result)
{
    VXR_REQUIRE(stream);
    VXR_REQUIRE(tracker);
    VXR_REQUIRE(frame);
    vxr_track_call call = {stream};
    vxr_tracked found = {.state = VXR_TRACK_LOST};
    VXR_TRY(vxr_blame(__func__, VXR_WRITE_RESULT(result, &found)));
    VXR_TRY(vxr_blame(__func__, begin_call(tracker, frame, &call)));
    VXR_TRY(vxr_blame(__func__, track(tracker, &call, &found)));
    return VXR_WRITE_RESULT(result, &found);
}
