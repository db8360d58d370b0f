/* A frame's geometry, and bounds on where its rays can go. */
#include "map/frame.h"

/* Rays end at voxel centres, not at the points, and the last crossing may round outwards. */
enum {
    BOX_PADDING = 3
};

typedef struct vector {
    double at[3];
} vector;

static double dot(vector a, vector b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static vector cross(vector a, vector b)
{
    return (vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static vector unit(vector a)
{
    const double scale = 1 / sqrt(dot(a, a));
    return (vector){{a.at[0] * scale, a.at[1] * scale, a.at[2] * scale}};
}

/* The directions of an image's rays: the cone on four unit corners, each face with its inward
 * normal. */
typedef struct cone {
    vector corners[4], normals[4];
    double solid_angle;
} cone;

static cone cone_of(const vxr_depth_frame *image, const vxr_pose *pose)
{
    const double slack = 1e-3; /* so that a single row or column has an inside */
    cone result = {.solid_angle = 0};
    for (int i = 0; i < 4; i++) {
        const double x = i == 1 || i == 2 ? image->ray_max[0] + slack : image->ray_min[0] - slack;
        const double y = i >= 2 ? image->ray_max[1] + slack : image->ray_min[1] - slack;
        for (int axis = 0; axis < 3; axis++)
            result.corners[i].at[axis] =
                pose->matrix[axis][0] * x + pose->matrix[axis][1] * y + pose->matrix[axis][2];
        result.corners[i] = unit(result.corners[i]);
    }
    for (int i = 0; i < 4; i++)
        result.normals[i] = unit(cross(result.corners[i], result.corners[(i + 1) % 4]));
    for (int i = 1; i < 3; i++) { /* two triangles, by Van Oosterom and Strackee's formula */
        const vector a = result.corners[0], b = result.corners[i], c = result.corners[i + 1];
        result.solid_angle += 2 * atan2(dot(a, cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a));
    }
    return result;
}

/* The largest component along `direction` of any unit ray in the cone, or 0. */
static double cone_reach(const cone *rays, vector direction)
{
    double reach = 0;
    bool inside = true;
    for (int i = 0; i < 4; i++) {
        const vector from = rays->corners[i], to = rays->corners[(i + 1) % 4];
        const double height = dot(direction, rays->normals[i]);
        inside &= height >= 0;
        reach = VXR_MAX(reach, dot(direction, from));
        if (dot(cross(from, direction), rays->normals[i]) > 0 &&
            dot(cross(direction, to), rays->normals[i]) > 0)
            reach = VXR_MAX(reach, sqrt(fabs(1 - height * height)));
    }
    return inside ? 1 : reach;
}

static void plan_box(vxr_map_frame *frame, const vxr_pose *pose, const int32_t home[3],
                     double range)
{
    const bool scan = !frame->image.depth.data;
    const cone rays = scan ? (cone){.solid_angle = 4 * M_PI} : cone_of(&frame->image, pose);
    vxr_marks *marks = &frame->marks;
    double widths[3];
    for (int axis = 0; axis < 3; axis++) {
        int32_t reach[2];
        for (int side = 0; side < 2; side++) {
            vector direction = {{0}};
            direction.at[axis] = side ? 1 : -1;
            reach[side] =
                (int32_t)(range * (scan ? 1 : cone_reach(&rays, direction))) + BOX_PADDING;
        }
        marks->corner[axis] = (home[axis] - reach[0]) >> 3;
        marks->sides[axis] = ((home[axis] + reach[1]) >> 3) - marks->corner[axis] + 1;
        frame->sweep.start[axis] = home[axis] - marks->corner[axis] * VXR_BLOCK_SIDE;
        widths[axis] = (double)(reach[0] + reach[1]) / VXR_BLOCK_SIDE;
    }
    const uint32_t slots = (uint32_t)(marks->sides[0] * marks->sides[1] * marks->sides[2]);
    marks->hashed = slots > VXR_MAX_BOX_SLOTS;
    marks->slots = slots;

    /* The blocks that a convex body meets are no more than its volume when swept by a cube: a
     * block, plus the two voxels on each side by which a ray's voxels may stray from the cone. */
    const double edge = 1 + 4.0 / VXR_BLOCK_SIDE, radius = range / VXR_BLOCK_SIDE;
    const double swept =
        rays.solid_angle * radius * radius * radius / 3 +
        edge * (widths[0] * widths[1] + widths[1] * widths[2] + widths[2] * widths[0]) +
        edge * edge * (widths[0] + widths[1] + widths[2]) + edge * edge * edge;
    frame->most_blocks = swept < slots ? (uint32_t)swept + 1 : slots;
}

static vxr_status place_sensor(vxr_sweep *sweep, int32_t home[3], const vxr_pose *pose,
                               double voxel)
{
    for (int axis = 0; axis < 3; axis++) {
        const double position = pose->matrix[axis][3] / voxel;
        if (!(fabs(position) < VXR_MAX_VOXEL_INDEX - 2 * VXR_MAX_RAY_VOXELS))
            return vxr_fail(VXR_ERROR_LIMIT,
                            "the pose lies at %c = %g m, and voxels of %g m reach %g m; use larger "
                            "voxels, or move the origin",
                            'x' + axis, pose->matrix[axis][3], voxel, voxel * VXR_MAX_VOXEL_INDEX);
        const int64_t subvoxel = llround(position * VXR_SUBVOXELS);
        sweep->sub_origin[axis] = (int32_t)(subvoxel & (VXR_SUBVOXELS - 1));
        sweep->origin[axis] = (float)sweep->sub_origin[axis] / VXR_SUBVOXELS;
        home[axis] = (int32_t)((subvoxel - sweep->sub_origin[axis]) / VXR_SUBVOXELS);
    }
    return VXR_OK;
}

vxr_status vxr_ray_options_read(vxr_ray_options *options, const vxr_ray_options *given,
                                double voxel)
{
    VXR_TRY(VXR_READ_OPTIONS(options, given));
    const double metres = options->max_range = options->max_range == 0 ? 5 : options->max_range;
    if (!(metres > 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "max_range is %g, but must be above 0", metres);
    if (!(options->margin >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "margin is %g, but must be 0 or more", options->margin);
    if (!(options->min_range >= 0 && options->min_range < metres))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "min_range is %g, but must be from 0 to below max_range, which is %g",
                        options->min_range, metres);
    if (metres / voxel > VXR_MAX_RAY_VOXELS)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "a range of %g m is %.0f voxels of %g m, and a ray has at most %d; lower "
                        "the range, or use larger voxels",
                        metres, metres / voxel, voxel, VXR_MAX_RAY_VOXELS);
    return VXR_OK;
}

vxr_status vxr_map_frame_plan(vxr_map_frame *frame, double voxel, const vxr_pose *pose,
                              const vxr_ray_options *given)
{
    vxr_ray_options options;
    VXR_TRY(vxr_ray_options_read(&options, given, voxel));
    VXR_TRY(vxr_pose_check(pose));
    const double range = options.max_range / voxel;
    const double unit_voxels = (frame->image.depth.data ? frame->image.scale : 1) / voxel;
    if (!(unit_voxels > 1e-20 && unit_voxels < 1e20))
        return vxr_fail(VXR_ERROR_ARGUMENT, "a depth scale of %g makes no sense",
                        frame->image.scale);
    vxr_sweep *sweep = &frame->sweep;
    int32_t home[3];
    VXR_TRY(place_sensor(sweep, home, pose, voxel));
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            sweep->matrix[row][column] = (float)(pose->matrix[row][column] * unit_voxels);
    sweep->range = range * VXR_SUBVOXELS;
    sweep->margin = options.margin / voxel * VXR_SUBVOXELS;
    const float nearest =
        (float)(options.min_range / (frame->image.depth.data ? frame->image.scale : 1));
    sweep->nearest_squared = nearest * nearest;

    /* A pose may shrink or stretch a little. Even the longest ray at the longest range fits. */
    const vxr_depth_frame *image = &frame->image;
    const double x = fmax(-image->ray_min[0], image->ray_max[0]);
    const double y = fmax(-image->ray_min[1], image->ray_max[1]);
    const double longest_ray = image->depth.data ? sqrt(1 + x * x + y * y) : 2;
    sweep->clearing_depth = (float)((range + 2) * 1.125 / unit_voxels);
    sweep->farthest_bits = vxr_bits_of((float)(VXR_FARTHEST_END / longest_ray / unit_voxels));
    plan_box(frame, pose, home, range);
    return VXR_OK;
}
