#include "sensor/deproject.h"
#include "sensor/checks.h"

static vxr_status deproject(const vxr_job *job, vxr_deprojection *work, const vxr_pose *pose)
{
    VXR_TRY(vxr_require_format("points", &work->points, VXR_F32C3));
    VXR_TRY(vxr_require_same_size("points", &work->points, "depth", &work->frame.depth));
    if (vxr_pixels_overlap(&work->points, &work->frame.depth))
        return vxr_fail(VXR_ERROR_ARGUMENT, "points and depth overlap; use separate images");
    VXR_TRY(vxr_pose_check(pose));

    work->scale = (float)work->frame.scale;
    for (int i = 0; i < 12; i++)
        work->pose[i / 4][i % 4] = (float)pose->matrix[i / 4][i % 4];
    if (VXR_ON_GPU(job))
        vxr_deproject_cuda(job, work);
    else
        vxr_each_row(job, &work->points, VXR_SIMD_PICK(job->info->isa, vxr_deproject_row), work);
    return VXR_OK;
}

vxr_status vxr_deproject(vxr_stream *stream, const vxr_camera *camera, vxr_image depth,
                         const vxr_pose *pose, vxr_image points)
{
    const vxr_pose identity = vxr_pose_identity();
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    vxr_deprojection work = {.frame = vxr_job_depth(&job, camera, depth)};
    work.points = vxr_job_image(&job, "points", points, VXR_WRITE);
    return vxr_job_end(&job,
                       job.status ? job.status : deproject(&job, &work, pose ? pose : &identity));
}
