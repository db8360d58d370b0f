/* Depth, stereo and colour pictures. */
#include "core/rows.h"
#include "sim/noise.h"
#include "sim/robot.h"

/* One call's pictures. */
typedef struct frame {
    const vxr_sim *sim;
    int camera;
    double time;
    const vxr_intrinsics *lens;
    vxr_pose pose;
    vxr_view view;
    vxr_noise noise;
} frame;

static vxr_status end_frame(vxr_job *job, frame *shot, vxr_status status)
{
    status = vxr_job_end(job, status);
    vxr_noise_end(&shot->noise);
    return status;
}

/* A `format` of 0 stands for either of depth's. */
static vxr_status check_picture(const vxr_job *job, const frame *shot, const char *role,
                                const vxr_pixels *pixels, vxr_format format)
{
    VXR_TRY(vxr_sim_check_job(job, shot->sim));
    const vxr_intrinsics *lens = shot->lens;
    if (pixels->width != lens->width || pixels->height != lens->height)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %dx%d, but the simulated cameras are %dx%d",
                        role, pixels->width, pixels->height, lens->width, lens->height);
    if (format ? pixels->format != format : pixels->format != VXR_U16 && pixels->format != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %s; it must be %s", role,
                        vxr_format_name(pixels->format),
                        format ? vxr_format_name(format) : "u16 or f32");
    return VXR_OK;
}

static vxr_status render_view(vxr_job *job, const vxr_view *view)
{
    VXR_TRY(job->status);
    if (VXR_ON_GPU(job))
        vxr_render_cuda(job, view);
    else
        vxr_each_row(job, &view->target, VXR_SIMD_PICK(job->info->isa, vxr_render_row), view);
    return VXR_OK;
}

/* The room's exact depth tells where it hides the arm. */
static vxr_status add_arm(vxr_job *job, const frame *shot, const vxr_view *view)
{
    const int width = view->target.width, height = view->target.height;
    vxr_view exact = *view;
    exact.target = (vxr_pixels){vxr_job_scratch(job, (size_t)width * (size_t)height, sizeof(float)),
                                (size_t)width * sizeof(float), width, height, VXR_F32};
    exact.moving = (vxr_pixels){0};
    exact.normals = NULL;
    exact.events = NULL;
    exact.dropout_below = exact.speckle_below = 0;
    exact.units_a_metre = 1;
    VXR_TRY(render_view(job, &exact));
    return vxr_picture_arm(job, shot->sim, shot->time, shot->lens, &shot->pose, view,
                           exact.target.data);
}

static vxr_status render(vxr_job *job, frame *shot, const vxr_pixels *target)
{
    vxr_scene scene;
    vxr_scene_seen_from(&shot->sim->world, shot->time, &shot->pose, &scene);
    vxr_seen solids[VXR_MAX_SOLIDS];
    vxr_view view = shot->view;
    vxr_view_place(&view, &scene, shot->lens, &shot->pose, solids);
    view.solids = vxr_sim_share(job, solids, (size_t)view.count, sizeof *solids);
    view.target = *target;
    VXR_TRY(render_view(job, &view));
    return shot->sim->arm ? add_arm(job, shot, &view) : VXR_OK;
}

/* An error of `deviation` levels for each of `count` samples. */
static vxr_status add_level_noise(vxr_job *job, frame *shot, uint64_t sensor, double deviation,
                                  size_t count)
{
    VXR_TRY(vxr_sim_amount("noise", &deviation, 1.5, 255));
    VXR_TRY(vxr_noise_begin(&shot->noise, shot->sim, sensor, shot->time));
    shot->view.noise = (float)deviation;
    shot->view.normals = vxr_noise_normals(job, &shot->noise, count);
    return job->status;
}

static vxr_status read_depth_options(vxr_job *job, frame *shot,
                                     const vxr_sim_depth_options *options, vxr_format format)
{
    vxr_view *view = &shot->view;
    vxr_sim_depth_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    if (chosen.moving.id) {
        view->moving = vxr_job_image(job, "moving", chosen.moving, VXR_WRITE);
        VXR_TRY(check_picture(job, shot, "moving", &view->moving, VXR_U8));
    }
    const double scale = chosen.depth_scale ? chosen.depth_scale : format == VXR_U16 ? 0.001 : 1;
    if (!(scale >= 1e-9 && scale <= 1e9))
        return vxr_fail(VXR_ERROR_ARGUMENT, "depth_scale is %g; give metres a unit, such as 0.001",
                        scale);
    view->units_a_metre = (float)(1 / scale);
    VXR_TRY(vxr_sim_amount("noise", &chosen.noise, 0.001, 1));
    VXR_TRY(vxr_sim_amount("dropouts", &chosen.dropouts, 0.01, 1));
    VXR_TRY(vxr_sim_amount("speckle", &chosen.speckle, 0.002, 1));
    if (!chosen.exact) {
        view->noise = (float)chosen.noise;
        view->dropout_below = (uint32_t)(chosen.dropouts * 0x1p31);
        view->speckle_below = (uint32_t)(VXR_MIN(chosen.dropouts + chosen.speckle, 1) * 0x1p31);
    }
    return VXR_OK;
}

static vxr_status take_depth(vxr_job *job, frame *shot, vxr_image depth,
                             const vxr_sim_depth_options *options)
{
    const vxr_pixels target = vxr_job_image(job, "depth", depth, VXR_WRITE);
    VXR_TRY(check_picture(job, shot, "depth", &target, 0));
    VXR_TRY(vxr_sim_pose(shot->sim, shot->camera, shot->time, &shot->pose));
    vxr_view *view = &shot->view;
    VXR_TRY(read_depth_options(job, shot, options, target.format));
    if (view->noise > 0 || view->speckle_below) {
        const size_t count = (size_t)target.width * (size_t)target.height;
        VXR_TRY(
            vxr_noise_begin(&shot->noise, shot->sim, VXR_DEPTH_NOISE(shot->camera), shot->time));
        view->normals = vxr_noise_normals(job, &shot->noise, count);
        view->events = vxr_noise_events(job, &shot->noise, count);
    }
    return render(job, shot, &target);
}

vxr_status vxr_sim_depth(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                         vxr_image depth, const vxr_sim_depth_options *options)
{
    VXR_REQUIRE(sim);
    frame shot = {sim, camera, time, &sim->intrinsics};
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    return end_frame(&job, &shot, take_depth(&job, &shot, depth, options));
}

static vxr_status take_pair(vxr_job *job, frame *shot, vxr_image left, vxr_image right,
                            const vxr_sim_stereo_options *options)
{
    const vxr_pixels first = vxr_job_image(job, "left", left, VXR_WRITE);
    const vxr_pixels second = vxr_job_image(job, "right", right, VXR_WRITE);
    VXR_TRY(check_picture(job, shot, "left", &first, VXR_U8));
    VXR_TRY(check_picture(job, shot, "right", &second, VXR_U8));
    if (vxr_pixels_overlap(&first, &second))
        return vxr_fail(VXR_ERROR_ARGUMENT, "left and right overlap; give two separate images");
    VXR_TRY(vxr_sim_pose(shot->sim, shot->camera, shot->time, &shot->pose));
    vxr_sim_stereo_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    const size_t count = (size_t)first.width * (size_t)first.height;
    VXR_TRY(add_level_noise(job, shot, VXR_STEREO_NOISE(shot->camera), chosen.noise, 2 * count));
    VXR_TRY(render(job, shot, &first));

    shot->view.normals += count;
    for (int axis = 0; axis < 3; axis++)
        shot->pose.matrix[axis][3] += shot->sim->baseline * shot->pose.matrix[axis][0];
    return render(job, shot, &second);
}

vxr_status vxr_sim_stereo(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                          vxr_image left, vxr_image right, const vxr_sim_stereo_options *options)
{
    VXR_REQUIRE(sim);
    frame shot = {sim, camera, time, &sim->intrinsics};
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    return end_frame(&job, &shot, take_pair(&job, &shot, left, right, options));
}

static vxr_status take_colour(vxr_job *job, frame *shot, vxr_image colour,
                              const vxr_sim_colour_options *options)
{
    const vxr_pixels target = vxr_job_image(job, "colour", colour, VXR_WRITE);
    VXR_TRY(job->status);
    vxr_sim_colour_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    VXR_TRY(vxr_sim_pose(shot->sim, shot->camera, shot->time, &shot->pose));
    if (!chosen.aligned) {
        shot->lens = &shot->sim->colour_intrinsics;
        shot->pose = vxr_pose_compose(&shot->pose, &shot->sim->colour_mounting);
    }
    VXR_TRY(check_picture(job, shot, "colour", &target, VXR_U8C3));
    const size_t count = 3 * (size_t)target.width * (size_t)target.height;
    if (chosen.noise != VXR_SIM_NONE)
        VXR_TRY(add_level_noise(job, shot, VXR_COLOUR_NOISE(shot->camera), chosen.noise, count));
    return render(job, shot, &target);
}

vxr_status vxr_sim_colour(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                          vxr_image colour, const vxr_sim_colour_options *options)
{
    VXR_REQUIRE(sim);
    frame shot = {sim, camera, time, &sim->intrinsics};
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    return end_frame(&job, &shot, take_colour(&job, &shot, colour, options));
}
