/* A frame's geometry in local coordinates, and the memory that it works in. */
#include "layers/surface/plan.h"

enum {
    STEEPEST_SLOPE = 8,       /* depth over width, about 83 degrees; any steeper is an edge */
    MOST_SHADOW_CELLS = 1024, /* along a side */
};

static vxr_pose local_pose(const vxr_pose *pose, const int32_t home[3], double voxel)
{
    vxr_pose local = *pose;
    for (int axis = 0; axis < 3; axis++)
        local.matrix[axis][3] = pose->matrix[axis][3] / voxel - (double)home[axis] * VXR_BLOCK_SIDE;
    return local;
}

static void narrow(const vxr_pose *pose, float matrix[3][4])
{
    for (int i = 0; i < 12; i++)
        matrix[i / 4][i % 4] = (float)VXR_CLAMP(pose->matrix[i / 4][i % 4], -1e12, 1e12);
}

/* The cells are a little wider than the gaps between the readings that darken them. */
static vxr_shadows plan_shadows(const vxr_map_frame *frame)
{
    const vxr_projection *lens = &frame->colour.lens;
    const float gap =
        frame->readings.image.depth.data ? VXR_SHADOW_STRIDE / frame->lens.focal_length : 1.0f / 32;
    const float narrowest = (float)VXR_MAX(lens->width, lens->height) / MOST_SHADOW_CELLS;
    const float pixels = VXR_MAX(gap * lens->focal_length, VXR_MAX(narrowest, 1));
    const float cells_per_pixel = 1 / pixels;
    return (vxr_shadows){.width = (int)((float)lens->width * cells_per_pixel) + 3,
                         .height = (int)((float)lens->height * cells_per_pixel) + 3,
                         .cells_per_pixel = cells_per_pixel,
                         .cell_angle = pixels / lens->focal_length};
}

static void plan_colour(vxr_surface_frame *plan, const vxr_map_frame *frame, double voxel)
{
    const vxr_frame_colour *colour = &frame->colour;
    plan->colour = (vxr_colour_view){.pixels = colour->image.data,
                                     .pitch = (int32_t)colour->image.pitch,

                                     .channels = vxr_format_channels(colour->image.format),
                                     .lens = colour->lens};
    const vxr_pose local = local_pose(&colour->pose, plan->home, voxel);
    const vxr_pose inverse = vxr_pose_invert(&local);
    narrow(&inverse, plan->colour.from_local);
    for (int axis = 0; axis < 3; axis++)
        if (colour->pose.matrix[axis][3] != frame->pose.matrix[axis][3])
            plan->colour.shadows = plan_shadows(frame);
}

void vxr_surface_plan(vxr_surface_frame *plan, const vxr_map_frame *frame, double voxel)
{
    const vxr_depth_frame *image = &frame->readings.image;
    *plan = (vxr_surface_frame){
        .voxels_per_unit = (float)((image->depth.data ? image->scale : 1) / voxel),
        .voxels_per_metre = (float)(1 / voxel),
        .min_range = (float)(frame->options.min_range / voxel),
        .max_range = (float)(frame->options.max_range / voxel),
    };
    for (int axis = 0; axis < 3; axis++)
        plan->home[axis] = (int32_t)floor(frame->pose.matrix[axis][3] / voxel / VXR_BLOCK_SIDE);
    const vxr_pose local = local_pose(&frame->pose, plan->home, voxel);
    const vxr_pose inverse = vxr_pose_invert(&local);
    narrow(&local, plan->to_local);
    narrow(&inverse, plan->from_local);
    if (frame->colour.image.data)
        plan_colour(plan, frame, voxel);

    if (image->depth.data) {
        plan->image = *image;
        if (frame->still_depth.data)
            plan->image.depth = frame->still_depth;
        plan->lens = frame->lens;
        plan->edge_share = fminf(STEEPEST_SLOPE * VXR_NORMAL_STEP / frame->lens.focal_length, 0.5f);
    } else {
        plan->points = frame->still_points.data ? frame->still_points : frame->readings.points;
        plan->point_colours = frame->colour.of_points;
        for (plan->bin_bits = 8; plan->points.count >> plan->bin_bits > 1;)
            plan->bin_bits++;
    }
}

static void *take(char *base, size_t *used, size_t count, size_t size)
{
    void *start = base && count ? base + *used : NULL;
    *used += VXR_ROUND_UP(count * size, 256);
    return start;
}

static size_t shadow_cells(const vxr_surface_frame *plan)
{
    return (size_t)plan->colour.shadows.width * (size_t)plan->colour.shadows.height;
}

static size_t bin_count(const vxr_surface_frame *plan)
{
    return (size_t)1 << plan->bin_bits;
}

size_t vxr_surface_lay_out(vxr_surface_frame *plan, char *base)
{
    size_t used = 0;
    plan->colour.shadows.ranges = take(base, &used, shadow_cells(plan), sizeof(float));
    if (plan->image.depth.data) {
        const size_t pixels = (size_t)plan->lens.width * (size_t)plan->lens.height;
        plan->readings = take(base, &used, pixels, sizeof *plan->readings);
        return used;
    }
    plan->sky = take(base, &used, VXR_SKY_CELLS, sizeof *plan->sky);
    plan->discs = take(base, &used, plan->points.count, sizeof *plan->discs);
    plan->entries = take(base, &used, 8 * plan->points.count, sizeof *plan->entries);
    plan->bins = take(base, &used, bin_count(plan) + 1, sizeof *plan->bins);
    plan->entry_count = base ? &plan->bins[bin_count(plan)].count : NULL;
    return used;
}

vxr_status vxr_surface_clear(vxr_job *job, const vxr_surface_frame *plan)
{
    if (plan->colour.shadows.ranges) /* to 3e38 */
        vxr_job_fill(job, plan->colour.shadows.ranges, 0x7F, shadow_cells(plan) * sizeof(float));
    if (plan->sky) {
        vxr_job_fill(job, plan->sky, 0xFF, VXR_SKY_CELLS * sizeof *plan->sky);
        vxr_job_fill(job, plan->bins, 0, (bin_count(plan) + 1) * sizeof *plan->bins);
    }
    return job->status;
}
