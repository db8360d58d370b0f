#include <voxrig/random.h>

#include "core/rows.h"
#include "sim/view.h"

#define LARGEST_SIDE 16384
#define WIDEST_BASELINE 0.5 /* keeps the right camera out of the furniture */
#define FOCAL_LENGTH 0.527  /* in longer sides: 87 degrees of view, as a RealSense D435 has */

/* It never changes. Each frame has a generator of its own, so threads need no lock. */
struct vxr_sim {
    vxr_device *device;
    uint64_t seed;
    vxr_world world;
    vxr_intrinsics intrinsics;
    double baseline;
};

static vxr_status check_options(const vxr_sim_options *options)
{
    if (options->cameras < 0 || options->cameras > VXR_MAX_SIM_CAMERAS)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the simulator takes 1 to %d cameras, not %d",
                        VXR_MAX_SIM_CAMERAS, options->cameras);
    if (VXR_MIN(options->width, options->height) < 1 ||
        VXR_MAX(options->width, options->height) > LARGEST_SIDE)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "simulated cameras cannot be %dx%d; each side must be 1 to %d",
                        options->width, options->height, LARGEST_SIDE);
    if (!(options->baseline >= 0 && options->baseline <= WIDEST_BASELINE))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the baseline is %g; it must be above 0 and up to %g m",
                        options->baseline, WIDEST_BASELINE);
    return VXR_OK;
}

vxr_status vxr_sim_create(vxr_sim **sim, vxr_device *device, const vxr_sim_options *options)
{
    VXR_REQUIRE_EMPTY(sim);
    VXR_REQUIRE(device);
    vxr_sim_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    if (!chosen.width && !chosen.height) {
        chosen.width = 424;
        chosen.height = 240;
    }
    VXR_TRY(check_options(&chosen));

    *sim = vxr_alloc(1, sizeof **sim, "a simulator");
    if (!*sim)
        return VXR_ERROR_MEMORY;
    const double focal = FOCAL_LENGTH * VXR_MAX(chosen.width, chosen.height);
    **sim = (vxr_sim){
        .device = device,
        .seed = chosen.seed,
        .world = {VXR_MAX(chosen.cameras, 1), chosen.still},
        .intrinsics = {chosen.width, chosen.height, focal, focal, (chosen.width - 1) / 2.0,
                       (chosen.height - 1) / 2.0},
        .baseline = chosen.baseline ? chosen.baseline : 0.2,
    };
    return VXR_OK;
}

void vxr_sim_destroy(vxr_sim **sim)
{
    if (!sim)
        return;
    vxr_free(*sim);
    *sim = NULL;
}

const vxr_intrinsics *vxr_sim_intrinsics(const vxr_sim *sim)
{
    return sim ? &sim->intrinsics : NULL;
}

double vxr_sim_baseline(const vxr_sim *sim)
{
    return sim ? sim->baseline : 0;
}

static vxr_status check_time(double time)
{
    if (!isfinite(time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the time is %g; it must be finite", time);
    return VXR_OK;
}

vxr_status vxr_sim_pose(const vxr_sim *sim, int camera, double time, vxr_pose *pose)
{
    VXR_REQUIRE(sim);
    VXR_REQUIRE(pose);
    VXR_TRY(check_time(time));
    if (camera < 0 || camera >= sim->world.cameras)
        return vxr_fail(VXR_ERROR_ARGUMENT, "there is no camera %d; the simulator has 0 to %d",
                        camera, sim->world.cameras - 1);
    *pose = vxr_camera_path(sim->world, camera, time);
    return VXR_OK;
}

double vxr_sim_distance(const vxr_sim *sim, double time, const double point[3])
{
    if (!sim || !point || !isfinite(time + point[0] + point[1] + point[2]))
        return NAN;
    vxr_scene scene;
    vxr_scene_at(sim->world, time, &scene);
    return vxr_scene_distance(&scene, point);
}

vxr_status vxr_sim_occupancy(const vxr_sim *sim, double time, double voxel, vxr_snapshot **truth)
{
    VXR_REQUIRE(sim);
    VXR_REQUIRE_EMPTY(truth);
    VXR_TRY(check_time(time));
    if (!(voxel >= 0.01 && voxel <= 1))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: voxel is %g; it must be from 0.01 to 1 m",
                        __func__, voxel);
    vxr_scene scene;
    vxr_scene_at(sim->world, time, &scene);
    return vxr_scene_occupancy(&scene, voxel, truth);
}

/* One call's pictures: one of depth, or two of gray. */
typedef struct frame {
    const vxr_sim *sim;
    int camera;
    double time;
    vxr_pose pose;
    vxr_view view;
    vxr_random *random;
    vxr_buffer normals, events;
} frame;

static vxr_status end_frame(vxr_job *job, frame *shot, vxr_status status)
{
    status = vxr_job_end(job, status);
    vxr_buffer_release(&shot->normals);
    vxr_buffer_release(&shot->events);
    vxr_random_destroy(&shot->random);
    return status;
}

static vxr_status check_picture(const vxr_job *job, const frame *shot, const char *role,
                                const vxr_pixels *pixels, bool gray)
{
    VXR_TRY(job->status);
    const vxr_intrinsics *lens = &shot->sim->intrinsics;
    if (job->device != shot->sim->device)
        return vxr_fail(VXR_ERROR_WRONG_DEVICE, "the simulator belongs to another device");
    if (pixels->width != lens->width || pixels->height != lens->height)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %dx%d, but the simulated cameras are %dx%d",
                        role, pixels->width, pixels->height, lens->width, lens->height);
    if (gray ? pixels->format != VXR_U8 : pixels->format != VXR_U16 && pixels->format != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %s; it must be %s", role,
                        vxr_format_name(pixels->format), gray ? "u8" : "u16 or f32");
    return VXR_OK;
}

static vxr_status read_amount(const char *name, double *amount, double usual, double most)
{
    if (*amount != VXR_SIM_NONE && !(*amount >= 0 && *amount <= most))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %g; it must be above 0 and up to %g, or none",
                        name, *amount, most);
    *amount = *amount == VXR_SIM_NONE ? 0 : *amount ? *amount : usual;
    return VXR_OK;
}

static uint64_t stir(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value ^ value >> 32) * 0x9e3779b97f4a7c15 + 1;
    return hash ^ hash >> 29;
}

/* Gives the frame a sequence that no other has. Fewer twisters are quicker to seed. */
static vxr_status seed_frame(const vxr_job *job, frame *shot, bool gray)
{
    const double time = shot->time + 0.0; /* never -0 */
    uint64_t time_bits;
    memcpy(&time_bits, &time, sizeof time_bits);
    const uint64_t seed =
        stir(stir(stir(0, shot->sim->seed), 2 * (uint64_t)shot->camera + gray), time_bits);
    return vxr_random_create(&shot->random, job->device, seed,
                             VXR_OPTIONS(vxr_random_options, .ordering = VXR_ORDERING_LEGACY));
}

/* NULL, with job->status set, on failure. */
static const void *draw(vxr_job *job, const frame *shot, vxr_buffer *noise, size_t count,
                        vxr_distribution distribution)
{
    if (job->status == VXR_OK)
        job->status = vxr_buffer_create(noise, job->device, uint32_t, count, NULL);
    if (job->status == VXR_OK)
        job->status = vxr_random_fill(job->stream, shot->random, *noise,
                                      VXR_OPTIONS(vxr_draw_options, .distribution = distribution));
    return vxr_job_buffer(job, "noise", *noise, VXR_READ).data;
}

static void render(const vxr_job *job, frame *shot, const vxr_pixels *target)
{
    vxr_scene scene;
    vxr_scene_at(shot->sim->world, shot->time, &scene);
    vxr_view_aim(&shot->view, &scene, &shot->sim->intrinsics, &shot->pose);
    shot->view.target = *target;
    if (VXR_ON_GPU(job))
        vxr_render_cuda(job, &shot->view);
    else
        vxr_each_row(job, target, VXR_SIMD_PICK(job->info->isa, vxr_render_row), &shot->view);
}

static vxr_status read_depth_options(const vxr_sim_depth_options *options, vxr_format format,
                                     vxr_view *view)
{
    vxr_sim_depth_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    const double scale = chosen.depth_scale ? chosen.depth_scale : format == VXR_U16 ? 0.001 : 1;
    if (!(scale >= 1e-9 && scale <= 1e9))
        return vxr_fail(VXR_ERROR_ARGUMENT, "depth_scale is %g; give metres a unit, such as 0.001",
                        scale);
    view->units_a_metre = (float)(1 / scale);
    VXR_TRY(read_amount("noise", &chosen.noise, 0.001, 1));
    VXR_TRY(read_amount("dropouts", &chosen.dropouts, 0.01, 1));
    VXR_TRY(read_amount("speckle", &chosen.speckle, 0.002, 1));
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
    VXR_TRY(check_picture(job, shot, "depth", &target, false));
    VXR_TRY(vxr_sim_pose(shot->sim, shot->camera, shot->time, &shot->pose));
    vxr_view *view = &shot->view;
    VXR_TRY(read_depth_options(options, target.format, view));
    if (view->noise > 0 || view->speckle_below) {
        const size_t count = (size_t)target.width * (size_t)target.height;
        VXR_TRY(seed_frame(job, shot, false));
        view->normals = draw(job, shot, &shot->normals, count, VXR_DISTRIBUTION_NORMAL);
        view->events = draw(job, shot, &shot->events, count, VXR_DISTRIBUTION_BITS);
        VXR_TRY(job->status);
    }
    render(job, shot, &target);
    return VXR_OK;
}

vxr_status vxr_sim_depth(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                         vxr_image depth, const vxr_sim_depth_options *options)
{
    VXR_REQUIRE(sim);
    frame shot = {sim, camera, time};
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    return end_frame(&job, &shot, take_depth(&job, &shot, depth, options));
}

static vxr_status take_pair(vxr_job *job, frame *shot, vxr_image left, vxr_image right,
                            const vxr_sim_stereo_options *options)
{
    const vxr_pixels first = vxr_job_image(job, "left", left, VXR_WRITE);
    const vxr_pixels second = vxr_job_image(job, "right", right, VXR_WRITE);
    VXR_TRY(check_picture(job, shot, "left", &first, true));
    VXR_TRY(check_picture(job, shot, "right", &second, true));
    if (vxr_pixels_overlap(&first, &second))
        return vxr_fail(VXR_ERROR_ARGUMENT, "left and right overlap; give two separate images");
    VXR_TRY(vxr_sim_pose(shot->sim, shot->camera, shot->time, &shot->pose));
    vxr_sim_stereo_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    VXR_TRY(read_amount("noise", &chosen.noise, 1.5, 255));

    const size_t count = (size_t)first.width * (size_t)first.height;
    VXR_TRY(seed_frame(job, shot, true));
    shot->view.noise = (float)chosen.noise;
    shot->view.normals = draw(job, shot, &shot->normals, 2 * count, VXR_DISTRIBUTION_NORMAL);
    VXR_TRY(job->status);
    render(job, shot, &first);

    shot->view.normals += count;
    for (int axis = 0; axis < 3; axis++)
        shot->pose.matrix[axis][3] += shot->sim->baseline * shot->pose.matrix[axis][0];
    render(job, shot, &second);
    return VXR_OK;
}

vxr_status vxr_sim_stereo(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                          vxr_image left, vxr_image right, const vxr_sim_stereo_options *options)
{
    VXR_REQUIRE(sim);
    frame shot = {sim, camera, time};
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    return end_frame(&job, &shot, take_pair(&job, &shot, left, right, options));
}
