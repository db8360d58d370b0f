/* The matcher's memory and order of work on the CPU. */
#include "stereo/cpu.h"

static uint32_t used_bits(const vxr_pixels *view)
{
    if (vxr_format_sample(view->format) != VXR_U16)
        return 0;
    const int channels = vxr_format_channels(view->format);
    uint32_t bits = 0;
    for (int y = 0; y < view->height && bits < 0x8000; y++) {
        const uint16_t *row = vxr_pixels_row(view, y);
        for (int x = 0; x < view->width; x++)
            bits |= channels == 1 ? row[x] : vxr_used_bits(row, x, channels);
    }
    return bits;
}

int vxr_views_headroom(const vxr_pixels *left, const vxr_pixels *right)
{
    return vxr_headroom(used_bits(left) | used_bits(right));
}

static void lay_out(vxr_layout *layout, vxr_cpu_work *work, int workers)
{
    const vxr_stereo_plan *plan = &work->plan;
    const size_t rows = (size_t)plan->height, pixels = rows * (size_t)plan->width;
    work->scratch = vxr_layout_take(layout, (size_t)workers, work->scratch_bytes);
    if (work->images.disparity.data)
        work->matches = vxr_matches_take(layout, plan);
    if (!work->images.left.data)
        return;

    const int border = VXR_CENSUS_RADIUS;
    work->luma_pitch = plan->width + 2 * border;
    for (int view = 0; view < 2; view++) {
        uint16_t *corner =
            vxr_layout_take(layout, (rows + 2 * border) * work->luma_pitch, sizeof *corner);
        work->luma[view] = corner ? corner + border * work->luma_pitch + border : NULL;
    }
    work->plane_pitch = plan->width + work->padded;
    work->left = vxr_layout_take(layout, pixels, sizeof *work->left);
    work->brightness = vxr_layout_take(layout, pixels, 1);
    work->right = vxr_layout_take(layout, 4 * rows, (size_t)work->plane_pitch);
    if (plan->method == VXR_STEREO_SGM)
        work->volume =
            vxr_layout_take(layout, rows * VXR_ROUND_UP(plan->width, VXR_BUNDLE) * work->padded,
                            vxr_paths_fit_bytes(plan) ? 1 : 2);
}

static void describe(const vxr_job *job, vxr_cpu_work *work)
{
    const vxr_describe_kernels *kernels = VXR_SIMD_PICK(job->info->isa, vxr_describe);
    work->headroom = vxr_views_headroom(&work->images.left, &work->images.right);
    vxr_each_row(job, &work->images.left, kernels->luma, work);
    vxr_each_row(job, &work->images.left, kernels->describe, work);
}

static void sweep(const vxr_job *job, vxr_cpu_work *work, const vxr_sgm_kernels *kernels)
{
    static const vxr_axis axes[] = {VXR_AXIS_COLUMNS, VXR_AXIS_DOWN_LEFT, VXR_AXIS_DOWN_RIGHT};
    const vxr_stereo_plan *plan = &work->plan;
    for (unsigned contrast = 0; contrast < VXR_COUNT_OF(work->links); contrast++)
        work->links[contrast] = vxr_link_across(plan, contrast);
    for (int i = 0; i < (plan->paths == 8 ? 3 : 1); i++) {
        work->axis = axes[i];
        vxr_job_parallel(job, VXR_DIVIDE_UP(plan->width, VXR_COLUMNS_A_TASK), kernels->columns,
                         work);
    }
    vxr_job_parallel(job, VXR_DIVIDE_UP(plan->height, VXR_BUNDLE), kernels->rows, work);
}

vxr_status vxr_stereo_cpu(vxr_job *job, const vxr_stereo_plan *plan,
                          const vxr_stereo_images *images, char **memory)
{
    const vxr_sgm_kernels *sgm = VXR_SIMD_PICK(job->info->isa, vxr_sgm);
    const vxr_block_kernels *block = VXR_SIMD_PICK(job->info->isa, vxr_block_matching);
    const int workers = job->info->threads;
    vxr_cpu_work work = {
        .plan = *plan,
        .images = *images,
        .padded = VXR_ROUND_UP(plan->disparities, sgm->vector_bytes),
        .band = VXR_DIVIDE_UP(plan->height, workers),
    };
    const size_t scratch_bytes =
        plan->method == VXR_STEREO_SGM ? sgm->scratch_bytes(&work) : block->scratch_bytes(&work);
    work.scratch_bytes = VXR_ROUND_UP(VXR_MAX(scratch_bytes, vxr_refine_scratch_bytes(plan)), 256);

    vxr_layout layout = {0};
    lay_out(&layout, &work, workers);
    VXR_TRY(vxr_layout_open(&layout, job, plan, memory));
    lay_out(&layout, &work, workers);

    if (images->left.data)
        describe(job, &work);
    if (!images->disparity.data) {
        vxr_job_parallel(job, plan->height, block->differences, &work);
        return VXR_OK;
    }
    if (images->costs)
        vxr_job_parallel(job, VXR_DIVIDE_UP(plan->height, VXR_SELECT_ROWS), block->select, &work);
    else if (plan->method == VXR_STEREO_BLOCK)
        vxr_job_parallel(job, VXR_DIVIDE_UP(plan->height, work.band), block->match, &work);
    else
        sweep(job, &work, sgm);
    vxr_refine_cpu(job, &work);
    return VXR_OK;
}
