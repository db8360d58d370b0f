/* A frame's geometry, and bounds on where its rays can go. */
#include "grid/frame.h"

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

static void plan_box(vxr_map_frame *frame, const int32_t home[3], double range, int overreach)
{
    vxr_readings *readings = &frame->readings;
    const bool scan = !readings->image.depth.data;
    const cone rays =
        scan ? (cone){.solid_angle = 4 * M_PI} : cone_of(&readings->image, &frame->pose);
    vxr_block_box *box = &frame->box;
    double widths[3];
    for (int axis = 0; axis < 3; axis++) {
        int32_t reach[2];
        for (int side = 0; side < 2; side++) {
            vector direction = {{0}};
            direction.at[axis] = side ? 1 : -1;
            reach[side] =
                (int32_t)(range * (scan ? 1 : cone_reach(&rays, direction))) + BOX_PADDING;
        }
        box->corner[axis] = (home[axis] - reach[0] - overreach) >> 3;
        box->sides[axis] = ((home[axis] + reach[1] + overreach) >> 3) - box->corner[axis] + 1;
        readings->viewpoint.start[axis] = home[axis] - box->corner[axis] * VXR_BLOCK_SIDE;
        widths[axis] = (double)(reach[0] + reach[1]) / VXR_BLOCK_SIDE;
    }
    const uint32_t whole_box = (uint32_t)(box->sides[0] * box->sides[1] * box->sides[2]);

    /* The blocks that a convex body meets are no more than its volume when widened by a cube: a
     * block, plus on each side the overreach and the two voxels by which a ray's may stray. */
    const double edge = 1 + 2.0 * (2 + overreach) / VXR_BLOCK_SIDE, radius = range / VXR_BLOCK_SIDE;
    const double volume =
        rays.solid_angle * radius * radius * radius / 3 +
        edge * (widths[0] * widths[1] + widths[1] * widths[2] + widths[2] * widths[0]) +
        edge * edge * (widths[0] + widths[1] + widths[2]) + edge * edge * edge;
    frame->most_blocks = volume < whole_box ? (uint32_t)volume + 1 : whole_box;
}

static vxr_status place_sensor(vxr_viewpoint *viewpoint, int32_t home[3], const vxr_pose *pose,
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
        viewpoint->sub_origin[axis] = (int32_t)(subvoxel & (VXR_SUBVOXELS - 1));
        viewpoint->origin[axis] = (float)viewpoint->sub_origin[axis] / VXR_SUBVOXELS;
        home[axis] = (int32_t)((subvoxel - viewpoint->sub_origin[axis]) / VXR_SUBVOXELS);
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
    if (!(options->free_range >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "free_range is %g, but must be above 0",
                        options->free_range);
    if (options->free_range == 0 || options->free_range > metres)
        options->free_range = metres;
    if (metres / voxel > VXR_MAX_RAY_VOXELS)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "a range of %g m is %.0f voxels of %g m, and a ray has at most %d; lower "
                        "the range, or use larger voxels",
                        metres, metres / voxel, voxel, VXR_MAX_RAY_VOXELS);
    return VXR_OK;
}

vxr_status vxr_map_frame_plan(vxr_map_frame *frame, const vxr_grid *grid, const vxr_pose *pose,
                              const vxr_ray_options *given)
{
    const double voxel = grid->voxel;
    VXR_TRY(vxr_ray_options_read(&frame->options, given, voxel));
    VXR_TRY(vxr_pose_check(pose));
    frame->pose = *pose;
    const vxr_ray_options options = frame->options;
    const vxr_depth_frame *image = &frame->readings.image;
    const double range = options.max_range / voxel;
    const double unit_voxels = (image->depth.data ? image->scale : 1) / voxel;
    if (!(unit_voxels > 1e-20 && unit_voxels < 1e20))
        return vxr_fail(VXR_ERROR_ARGUMENT, "a depth scale of %g makes no sense", image->scale);
    vxr_viewpoint *viewpoint = &frame->readings.viewpoint;
    int32_t home[3];
    VXR_TRY(place_sensor(viewpoint, home, pose, voxel));
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            viewpoint->matrix[row][column] = (float)(pose->matrix[row][column] * unit_voxels);
    viewpoint->range = range * VXR_SUBVOXELS;
    viewpoint->free_range = options.free_range / voxel * VXR_SUBVOXELS;
    viewpoint->margin = options.margin / voxel * VXR_SUBVOXELS;
    const float nearest = (float)(options.min_range / (image->depth.data ? image->scale : 1));
    viewpoint->nearest_squared = nearest * nearest;

    /* A pose may shrink or stretch a little. Even the longest ray at the longest range fits. */
    const double x = fmax(-image->ray_min[0], image->ray_max[0]);
    const double y = fmax(-image->ray_min[1], image->ray_max[1]);
    const double longest_ray = image->depth.data ? sqrt(1 + x * x + y * y) : 2;
    viewpoint->clearing_depth = (float)((range + 2) * 1.125 / unit_voxels);
    viewpoint->farthest_bits = vxr_bits_of((float)(VXR_FARTHEST_END / longest_ray / unit_voxels));
    double fastest = 0; /* that a coordinate grows with depth */
    for (int axis = 0; axis < 3; axis++) {
        const float *row = viewpoint->matrix[axis];
        fastest = fmax(fastest, fabsf(row[0]) * x + fabsf(row[1]) * y + fabsf(row[2]));
    }
    viewpoint->near_depth = (float)((VXR_NEAR - 3) / fastest);

    int overreach = 0;
    for (int i = 0; i < grid->tables.layer_count; i++)
        overreach = VXR_CLAMP(grid->layers[i].overreach, overreach, VXR_MAX_OVERREACH);
    plan_box(frame, home, range, overreach);
    return VXR_OK;
}
