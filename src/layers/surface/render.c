#include "layers/surface/render.h"

#include "grid/frame.h"
#include "sensor/checks.h"

VXR_DEFINE_PASS(vxr_render_surface, vxr_surface_render, 256, 1)

/* An image that is not wanted has no data. */
static vxr_status take_image(vxr_job *job, const char *role, vxr_image image,
                             const vxr_camera *camera, vxr_pixels *pixels)
{
    if (!image.id)
        return VXR_OK;
    *pixels = vxr_job_image(job, role, image, VXR_WRITE);
    VXR_TRY(job->status);
    return vxr_require_camera_size(role, pixels, "the camera", vxr_camera_intrinsics(camera));
}

static vxr_status take_images(vxr_job *job, const vxr_camera *camera,
                              const vxr_surface_images *images, vxr_surface_render *work)
{
    if (!images->depth.id && !images->normals.id && !images->colour.id)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "there is no image to fill: give depth, normals or colour");
    work->camera =
        images->depth.id ? vxr_job_depth(job, camera, images->depth) : vxr_job_rays(job, camera);
    VXR_TRY(job->status);
    VXR_TRY(take_image(job, "depth", images->depth, camera, &work->camera.depth));
    VXR_TRY(take_image(job, "normals", images->normals, camera, &work->normals));
    VXR_TRY(take_image(job, "colour", images->colour, camera, &work->colour));
    if (work->normals.data)
        VXR_TRY(vxr_require_format("normals", &work->normals, VXR_F32C3));
    if (work->colour.data && work->colour.format != VXR_U8C3 && work->colour.format != VXR_U8C4)
        return vxr_fail(VXR_ERROR_ARGUMENT, "colour is %s; it must be u8c3 or u8c4",
                        vxr_format_name(work->colour.format));
    return VXR_OK;
}

vxr_status vxr_surface_render_images(vxr_job *job, const vxr_layer *layer, const vxr_camera *camera,
                                     const vxr_pose *pose, const vxr_surface_images *images)
{
    const double voxel = layer->grid->voxel;
    vxr_ray_options rays;
    VXR_TRY(vxr_ray_options_read(
        &rays, VXR_OPTIONS(vxr_ray_options, .max_range = images->max_range), voxel));
    VXR_TRY(vxr_pose_check(pose));
    vxr_surface_render work = {.view = vxr_view_of(layer),
                               .range = (float)(rays.max_range / voxel)};
    VXR_TRY(take_images(job, camera, images, &work));
    work.units_per_voxel = images->depth.id ? (float)(voxel / work.camera.scale) : 0;
    for (int axis = 0; axis < 3; axis++) {
        /* From beyond the map's reach there is nothing to see, however far off that is. */
        const double beyond = VXR_MAX_VOXEL_INDEX + 2 * VXR_MAX_RAY_VOXELS;
        const double position = VXR_CLAMP(pose->matrix[axis][3] / voxel, -beyond, beyond);
        work.home[axis] = (int32_t)floor(position / VXR_BLOCK_SIDE) * VXR_BLOCK_SIDE;
        for (int column = 0; column < 3; column++)
            work.pose[axis][column] = (float)pose->matrix[axis][column];
        work.pose[axis][3] = (float)(position - work.home[axis]);
    }
    const vxr_intrinsics *lens = vxr_camera_intrinsics(camera);
    work.width = lens->width;
    vxr_render_surface_each(job, &work, (size_t)lens->width * (size_t)lens->height);
    return VXR_OK;
}
