/* Points of one frame are carried into a later one, under the user's reading of the recording and
 * under the usual other ones. With the right reading they land on the later frame's surfaces. */
#include "doubts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/formats/poses/poses.h"

enum {
    COLUMNS = 24,
    ROWS = 18,
    FEWEST_POINTS = 40,
    FEWEST_PAIRS = 3,
    MOST_PAIRS = 32,
    MAX_READINGS = 24,
};

/* The median depth of any real scene, in metres. */
static const double nearest_scene = 0.1, furthest_scene = 60;

/* Metres, millimetres, TUM, RealSense D405 and L515, KITTI, centimetres. */
static const double usual_scales[] = {0.001, 1, 0.0002, 0.0001, 0.00025, 1.0 / 256, 0.01};

typedef struct interpretation {
    double depth_scale, position_scale;
    bool inverted, w_first;
    vxr_axes axes;
    char remedy[120];
    int agreeing;
} interpretation;

struct vxr_doubts {
    const vxr_source *source;
    const vxr_sensor *sensor;
    bool concluded;

    interpretation readings[MAX_READINGS]; /* the user's is first */
    int reading_count;
    int pairs, tried;

    /* The earlier frame, in the depth's own units. */
    vxr_pose pose;
    double points[COLUMNS * ROWS][3];
    int point_count;
};

vxr_status vxr_doubts_create(vxr_doubts **doubts, const vxr_source *source,
                             const vxr_sensor *sensor)
{
    *doubts = vxr_alloc(1, sizeof **doubts, "a recording's checks");
    if (!*doubts)
        return VXR_ERROR_MEMORY;
    (*doubts)->source = source;
    (*doubts)->sensor = sensor;
    return VXR_OK;
}

void vxr_doubts_destroy(vxr_doubts **doubts)
{
    vxr_free(*doubts);
    *doubts = NULL;
}

/* 0 where there is no reading. */
static double depth_at(const vxr_pixels *depth, int x, int y)
{
    const void *row = vxr_pixels_row(depth, y);
    if (depth->format == VXR_U16)
        return ((const uint16_t *)row)[x] % UINT16_MAX;
    const float value = ((const float *)row)[x];
    return value > 0 && isfinite(value) ? value : 0;
}

static void keep_frame(vxr_doubts *doubts, const vxr_recorded_frame *frame)
{
    doubts->pose = frame->pose;
    doubts->point_count = 0;
    for (int i = 0; i < COLUMNS * ROWS; i++) {
        const int x = (2 * (i % COLUMNS) + 1) * frame->depth.width / (2 * COLUMNS);
        const int y = (2 * (i / COLUMNS) + 1) * frame->depth.height / (2 * ROWS);
        const double z = depth_at(&frame->depth, x, y);
        double ray[2], *point = doubts->points[doubts->point_count];
        if (z == 0 || !vxr_intrinsics_unproject(&doubts->sensor->intrinsics, (double[]){x, y}, ray))
            continue;
        point[0] = ray[0] * z;
        point[1] = ray[1] * z;
        point[2] = z;
        doubts->point_count++;
    }
}

static int compare_depths(const void *a, const void *b)
{
    const double first = ((const double *)a)[2], second = ((const double *)b)[2];
    return (first > second) - (first < second);
}

static bool is_plausible(double metres)
{
    return metres >= nearest_scene && metres <= furthest_scene;
}

static void warn_of_range(const vxr_doubts *doubts, double median)
{
    char remedy[64] = "check --depth-scale";
    for (size_t i = VXR_COUNT_OF(usual_scales); i-- > 0;)
        if (is_plausible(median * usual_scales[i]))
            snprintf(remedy, sizeof remedy, "try --depth-scale %g", usual_scales[i]);
    if (is_plausible(median / doubts->sensor->depth_scale) && doubts->sensor->depth_scale > 1)
        snprintf(remedy, sizeof remedy, "try --depth-scale %g", 1 / doubts->sensor->depth_scale);
    vxr_warn(doubts->source->options.listener,
             "the depth scale of %s looks wrong: at %g m a unit, the scene is %.3g m away; %s",
             doubts->sensor->name, doubts->sensor->depth_scale,
             median * doubts->sensor->depth_scale, remedy);
}

static interpretation *add_reading(vxr_doubts *doubts)
{
    interpretation *added = &doubts->readings[doubts->reading_count++];
    *added = (interpretation){.depth_scale = doubts->sensor->depth_scale,
                              .position_scale = 1,
                              .axes = doubts->source->options.axes};
    return added;
}

static void add_convention(vxr_doubts *doubts, bool inverted, vxr_axes axes)
{
    static const char *const flags[] = {" --axes optical", " --axes opengl", " --axes ros"};
    const vxr_recording_options *given = &doubts->source->options;
    if (inverted ? !doubts->source->poses_can_be_inverted : axes == given->axes)
        return;
    interpretation *other = add_reading(doubts);
    other->inverted = inverted;
    other->axes = axes;
    snprintf(other->remedy, sizeof other->remedy, "with%s%s",
             axes == given->axes ? "" : flags[axes],
             !inverted              ? ""
             : !given->invert_poses ? " --invert-poses (they look world-to-camera)"
             : axes == given->axes  ? "out --invert-poses"
                                    : " and without --invert-poses");
}

static void list_readings(vxr_doubts *doubts, double median)
{
    add_reading(doubts);
    for (int i = 0; i < 2 * (VXR_AXES_ROS + 1); i++)
        add_convention(doubts, i % 2, (vxr_axes)(i / 2));
    for (size_t i = 0; i < VXR_COUNT_OF(usual_scales); i++) {
        if (!is_plausible(median * usual_scales[i]) ||
            usual_scales[i] == doubts->sensor->depth_scale)
            continue;
        interpretation *other = add_reading(doubts);
        other->depth_scale = usual_scales[i];
        snprintf(other->remedy, sizeof other->remedy, "with --depth-scale %g", usual_scales[i]);
    }
    if (!doubts->source->poses_are_text)
        return;
    interpretation *other = add_reading(doubts);
    other->position_scale = 0.001;
    snprintf(other->remedy, sizeof other->remedy,
             "if the positions are millimetres; convert them to metres");
    other = add_reading(doubts);
    other->w_first = true;
    snprintf(other->remedy, sizeof other->remedy,
             "if the quaternions have w first; say so in a header that ends tx ty tz qw qx qy qz");
}

static vxr_pose reread(const vxr_pose *given, const interpretation *reading)
{
    vxr_pose pose = *given;
    if (reading->w_first) {
        double position[3], q[4];
        vxr_pose_to_quaternion(given, position, q);
        vxr_pose_from_quaternion(&pose, position, (double[]){q[1], q[2], q[3], q[0]});
    }
    if (reading->inverted)
        pose = vxr_pose_invert(&pose);
    /* Positions join the depth in its units. */
    for (int row = 0; row < 3; row++)
        pose.matrix[row][3] *= reading->position_scale / reading->depth_scale;
    return vxr_pose_to_optical(&pose, reading->axes);
}

static vxr_pose motion_between(const vxr_pose *earlier, const vxr_pose *later)
{
    const vxr_pose world_to_later = vxr_pose_invert(later);
    return vxr_pose_compose(&world_to_later, earlier);
}

/* Far enough for a wrong reading to show: by 5 degrees or 10 cm. */
static bool has_moved(const vxr_pose *earlier, const vxr_pose *later)
{
    const vxr_pose motion = motion_between(earlier, later);
    const double(*m)[4] = motion.matrix;
    const double cosine = (m[0][0] + m[1][1] + m[2][2] - 1) / 2;
    return cosine < 0.996 || hypot(hypot(m[0][3], m[1][3]), m[2][3]) > 0.1;
}

static bool lands_on_surface(const vxr_doubts *doubts, const vxr_pixels *depth,
                             const vxr_pose *motion, const double point[3])
{
    double moved[3], pixel[2];
    for (int row = 0; row < 3; row++) {
        const double *m = motion->matrix[row];
        moved[row] = m[0] * point[0] + m[1] * point[1] + m[2] * point[2] + m[3];
    }
    const double z = moved[2], ray[2] = {moved[0] / z, moved[1] / z};
    if (!(z > 0) || !vxr_intrinsics_project(&doubts->sensor->intrinsics, ray, pixel))
        return false;
    const double x = pixel[0] + 0.5, y = pixel[1] + 0.5;
    return x >= 0 && x < depth->width && y >= 0 && y < depth->height &&
           fabs(depth_at(depth, (int)x, (int)y) - z) < 0.02 * z;
}

static void try_readings(vxr_doubts *doubts, const vxr_recorded_frame *frame)
{
    for (int i = 0; i < doubts->reading_count; i++) {
        interpretation *reading = &doubts->readings[i];
        const vxr_pose earlier = reread(&doubts->pose, reading);
        const vxr_pose later = reread(&frame->pose, reading);
        const vxr_pose motion = motion_between(&earlier, &later);
        for (int k = 0; k < doubts->point_count; k++)
            reading->agreeing +=
                lands_on_surface(doubts, &frame->depth, &motion, doubts->points[k]);
    }
    doubts->tried += doubts->point_count;
    doubts->pairs++;
}

/* The earlier readings are the more usual, and yield only to one that is clearly better. */
static const interpretation *best_reading(const vxr_doubts *doubts)
{
    const interpretation *best = doubts->readings;
    for (int i = 1; i < doubts->reading_count; i++)
        if (doubts->readings[i].agreeing > 1.25 * best->agreeing)
            best = &doubts->readings[i];
    return best;
}

/* Most recordings are right, and show it at once. */
static bool has_seen_enough(const vxr_doubts *doubts)
{
    const bool fits =
        best_reading(doubts) == doubts->readings && 3 * doubts->readings->agreeing > doubts->tried;
    return doubts->pairs >= (fits ? FEWEST_PAIRS : MOST_PAIRS);
}

/* Starts at the first frame that shows enough. */
static void begin(vxr_doubts *doubts, const vxr_recorded_frame *frame)
{
    keep_frame(doubts, frame);
    if (doubts->point_count < FEWEST_POINTS)
        return;
    qsort(doubts->points, (size_t)doubts->point_count, sizeof *doubts->points, compare_depths);
    const double median = doubts->points[doubts->point_count / 2][2];
    const bool plausible = is_plausible(median * doubts->sensor->depth_scale);
    if (plausible)
        list_readings(doubts, median);
    else
        warn_of_range(doubts, median);
    doubts->concluded = !plausible;
}

void vxr_doubts_see(vxr_doubts *doubts, const vxr_recorded_frame *frame)
{
    if (!doubts || doubts->concluded)
        return;
    if (doubts->reading_count == 0) {
        begin(doubts, frame);
    } else if (has_moved(&doubts->pose, &frame->pose)) {
        try_readings(doubts, frame);
        keep_frame(doubts, frame);
        if (has_seen_enough(doubts))
            vxr_doubts_conclude(doubts);
    }
}

void vxr_doubts_conclude(vxr_doubts *doubts)
{
    if (!doubts || doubts->concluded || doubts->tried < FEWEST_POINTS)
        return;
    doubts->concluded = true;
    const interpretation *given = doubts->readings, *best = best_reading(doubts);
    const double as_given = 100.0 * given->agreeing / doubts->tried;
    const double at_best = 100.0 * best->agreeing / doubts->tried;
    if (best != given && at_best >= 10)
        vxr_warn(doubts->source->options.listener,
                 "the %s wrong: %.0f%% of the points of %s line up from frame to frame, and %.0f%% "
                 "would %s",
                 best->depth_scale == given->depth_scale ? "poses look" : "depth scale looks",
                 as_given, doubts->sensor->name, at_best, best->remedy);
}
