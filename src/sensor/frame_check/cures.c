#include "sensor/frame_check/cures.h"

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "base/option_names.h"

enum {
    MOST_READINGS = 64,
    SCREENING_STEP = 4,
};

/* Millimetres, metres, TUM, RealSense D405 and L515, KITTI, centimetres. */
static const double usual_scales[] = {0.001, 1, 0.0002, 0.0001, 0.00025, 1.0 / 256, 0.01};

typedef enum quaternion_order {
    ORDER_AS_READ,
    ORDER_W_FIRST, /* but it was read as last */
    ORDER_W_LAST,  /* but it was read as first */
} quaternion_order;

/* One way to understand the user's files. */
typedef struct reading {
    vxr_axes axes;
    quaternion_order order;
    double depth_scale, position_scale;
    bool invert; /* once more */
    bool along_ray;
} reading;

bool vxr_is_plausible_scene(double metres, bool is_camera)
{
    return metres >= (is_camera ? 0.1 : 0.01) && metres <= (is_camera ? 60 : 300);
}

double vxr_plausible_depth_scale(double given, double median_metres)
{
    const double units = median_metres / given;
    if (given > 1 && vxr_is_plausible_scene(units / given, true))
        return 1 / given; /* units a metre, as Open3D has it */
    for (size_t i = 0; i < VXR_COUNT_OF(usual_scales); i++)
        if (vxr_is_plausible_scene(units * usual_scales[i], true))
            return usual_scales[i];
    return 0;
}

/* The likelier come first. */
static int list_readings(const vxr_keyframe_run *run, const vxr_frame_check_options *options,
                         reading *list)
{
    const reading given = {options->axes, .depth_scale = options->depth_scale, .position_scale = 1};
    const bool can_invert = options->can_invert_poses || !options->has_pose_options;
    int count = 0;
    for (quaternion_order order = 0; order <= (options->poses_are_text ? ORDER_W_LAST : 0);
         order++) {
        for (int invert = 0; invert <= can_invert; invert++) {
            for (vxr_axes axes = 0; vxr_axes_name(axes); axes++) {
                /* Points need no axes, unless their poses are a camera's: see reread. */
                const bool applies = run->cells.is_camera || axes == 0 || axes == VXR_AXES_ROS;
                if (applies && (order || invert || axes != given.axes))
                    list[count++] = (reading){axes, order, given.depth_scale, 1, invert};
            }
        }
    }
    if (run->cells.is_camera) {
        list[count] = given;
        list[count++].along_ray = true;
        for (size_t i = 0; i < VXR_COUNT_OF(usual_scales); i++) {
            const double median = run->frames[0]->median / given.depth_scale * usual_scales[i];
            list[count] = given;
            list[count].depth_scale = usual_scales[i];
            count += usual_scales[i] != given.depth_scale && vxr_is_plausible_scene(median, true);
        }
    }
    for (int i = 0; i < 2 && (options->poses_are_text || !options->has_pose_options); i++) {
        list[count] = given;
        list[count++].position_scale = i ? 0.01 : 0.001;
    }
    return count;
}

static vxr_pose reorder(const vxr_pose *pose, quaternion_order order)
{
    double position[3], q[4];
    vxr_pose_to_quaternion(pose, position, q);
    const int shift = order == ORDER_W_FIRST ? 1 : 3;
    const double turned[] = {q[shift], q[(shift + 1) % 4], q[(shift + 2) % 4], q[(shift + 3) % 4]};
    vxr_pose result = *pose;
    vxr_pose_from_quaternion(&result, position, turned);
    return result;
}

/* Undoes what made a pose from the user's numbers, and does it again in another way. */
static vxr_pose reread(const vxr_pose *given, const vxr_frame_check_options *options,
                       const reading *other)
{
    const vxr_pose mounted = vxr_pose_to_optical(options->mounting, options->axes);
    const vxr_pose unmount = vxr_pose_invert(&mounted);
    vxr_pose pose = vxr_pose_compose(given, &unmount);
    if (options->invert_poses)
        pose = vxr_pose_invert(&pose);

    if (other->order)
        pose = reorder(&pose, other->order);
    for (int axis = 0; axis < 3; axis++)
        pose.matrix[axis][3] *= other->position_scale;
    if (options->invert_poses != other->invert)
        pose = vxr_pose_invert(&pose);
    pose = vxr_pose_compose(&pose, options->mounting);
    /* The keyframes keep their scale, so the positions take the opposite change. */
    for (int axis = 0; axis < 3; axis++)
        pose.matrix[axis][3] *= options->depth_scale / other->depth_scale;
    if (options->intrinsics)
        return vxr_pose_to_optical(&pose, other->axes);

    const vxr_pose identity = vxr_pose_identity();
    const vxr_pose camera = vxr_pose_to_optical(&identity, other->axes);
    const vxr_pose lidar_in_camera = vxr_pose_invert(&camera);
    return vxr_pose_compose(&pose, &lidar_in_camera);
}

static vxr_verdict try_reading(const vxr_keyframe_run *run, const vxr_frame_check_options *options,
                               const reading *other, int step)
{
    vxr_pose poses[VXR_RUN_LENGTH];
    for (int i = 0; i < run->count; i++)
        poses[i] = reread(&run->frames[i]->pose, options, other);
    return vxr_judge_run(run, poses, (vxr_compare_options){step, other->along_ray});
}

static void add_advice(vxr_cure *cure, const char *first, const char *second)
{
    vxr_append(cure->advice, sizeof cure->advice, "%s%s%s", *cure->advice ? " and " : "", first,
               second);
}

static void advise_on_axes(vxr_cure *cure, const vxr_frame_check_options *options, vxr_axes axes)
{
    static const char *const in_words[] = {
        [VXR_AXES_OPTICAL] = "x right, y down, z forward",
        [VXR_AXES_OPENGL] = "x right, y up, z backward",
        [VXR_AXES_ROS] = "x forward, y left, z up",
        [VXR_AXES_NED] = "x forward, y right, z down",
    };
    if (!options->intrinsics)
        add_advice(cure,
                   "if they are a camera's (z forward), as KITTI's are; give the lidar's place "
                   "on that camera with ",
                   VXR_OPTION_SET(options->namer, "mounting", "FILE"));
    else if (options->has_pose_options)
        add_advice(cure, "with ", VXR_OPTION_SET(options->namer, "axes", vxr_axes_name(axes)));
    else
        add_advice(cure, "if they were converted from camera axes of ", in_words[axes]);
}

static void advise(vxr_cure *cure, const vxr_frame_check_options *options, const reading *other)
{
    cure->culprit = "the poses look";
    cure->advice[0] = '\0';
    if (other->invert && options->has_pose_options)
        add_advice(cure, options->invert_poses ? "without " : "with ",
                   VXR_OPTION_SET(options->namer, "invert_poses", "true"));
    else if (other->invert)
        add_advice(cure, "if they were inverted", "");
    if (other->invert && !options->invert_poses)
        vxr_append(cure->advice, sizeof cure->advice, " (they look world-to-camera)");
    if (other->axes != options->axes)
        advise_on_axes(cure, options, other->axes);
    if (other->order)
        add_advice(cure, "if the quaternions have w ",
                   other->order == ORDER_W_FIRST
                       ? "first; say so in a header that ends tx ty tz qw qx qy qz"
                       : "last; say so in a header that ends tx ty tz qx qy qz qw");
    if (other->position_scale != 1)
        add_advice(cure, "if the positions are ",
                   other->position_scale < 0.005 ? "millimetres; convert them to metres"
                                                 : "centimetres; convert them to metres");
    if (other->along_ray) {
        cure->culprit = "the depth looks";
        add_advice(cure, "if it is measured along each ray; convert it to the distance along z",
                   "");
    }
    if (other->depth_scale != options->depth_scale) {
        char scale[32];
        snprintf(scale, sizeof scale, "%g", other->depth_scale);
        cure->culprit = "the depth scale looks";
        add_advice(cure, "with ", VXR_OPTION_SET(options->namer, "depth_scale", scale));
    }
}

bool vxr_find_cure(const vxr_keyframe_run *run, const vxr_frame_check_options *options,
                   const vxr_verdict *given, vxr_cure *cure)
{
    reading readings[MOST_READINGS];
    const int count = list_readings(run, options, readings);
    const reading *best = NULL;
    double best_merit = 0;
    for (const reading *each = readings; each < readings + count; each++) {
        const vxr_verdict verdict = try_reading(run, options, each, SCREENING_STEP);
        if (vxr_merit(verdict.votes) >
            1.1 * best_merit) { /* the likelier yields only to a clear win */
            best = each;
            best_merit = vxr_merit(verdict.votes);
        }
    }
    if (!best)
        return false;
    const vxr_verdict cured = try_reading(run, options, best, 1);
    cure->agreement = vxr_agreement(cured.votes);
    advise(cure, options, best);

    int samples = 0;
    for (int i = 0; i < run->count; i++)
        samples += run->frames[i]->sample_count;
    const bool fits = cure->agreement >= 0.75 && 4 * cured.failed <= cured.pairs &&
                      3 * cured.votes.agree >= samples;
    const double missing = 1 - vxr_agreement(given->votes);
    return fits && missing > 2.5 * (1 - cure->agreement) + 0.05 &&
           vxr_merit(cured.votes) > vxr_merit(given->votes);
}
