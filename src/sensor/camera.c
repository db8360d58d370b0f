#include <math.h>

#include "base/intrinsics.h"
#include "core/grave.h"
#include "sensor/checks.h"
#include "sensor/depth.h"
#include "sensor/projection.h"

struct vxr_camera {
    vxr_grave grave;
    vxr_intrinsics intrinsics;
    double depth_scale; /* 0: by the image's format */
    bool pinhole;
    vxr_buffer rays; /* the table of x, that of y, and unless a pinhole the projection's */
    size_t counts[2];
    double ray_min[2], ray_max[2];
    vxr_projection projection;
};

typedef struct ray_tables {
    const vxr_intrinsics *intrinsics;
    float *x, *y;
} ray_tables;

static void trace_pinhole(const ray_tables *tables)
{
    const vxr_intrinsics *lens = tables->intrinsics;
    for (int x = 0; x < lens->width; x++) {
        const double ray = (x - lens->cx) / lens->fx;
        tables->x[x] = fabs(ray) <= VXR_LONGEST_RAY ? (float)ray : NAN;
    }
    for (int y = 0; y < lens->height; y++) {
        const double ray = (y - lens->cy) / lens->fy;
        tables->y[y] = fabs(ray) <= VXR_LONGEST_RAY ? (float)ray : NAN;
    }
}

static void trace_row(void *data, int y, int worker)
{
    (void)worker;
    const ray_tables *tables = data;
    const int width = tables->intrinsics->width;
    for (int x = 0; x < width; x++) {
        double ray[2];
        const bool found = vxr_intrinsics_unproject(tables->intrinsics, (double[]){x, y}, ray) &&
                           ray[0] * ray[0] + ray[1] * ray[1] <= VXR_LONGEST_RAY * VXR_LONGEST_RAY;
        tables->x[(size_t)y * width + x] = found ? (float)ray[0] : NAN;
        tables->y[(size_t)y * width + x] = found ? (float)ray[1] : NAN;
    }
}

static vxr_status find_bounds(vxr_camera *camera, int axis, const float *rays)
{
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < camera->counts[axis]; i++) {
        low = rays[i] < low ? rays[i] : low;
        high = rays[i] > high ? rays[i] : high;
    }
    camera->ray_min[axis] = low;
    camera->ray_max[axis] = high;
    if (low <= high)
        return VXR_OK;
    const vxr_intrinsics *lens = &camera->intrinsics;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "no pixel has a ray with fx %g, fy %g, cx %g, cy %g and this %s lens; all four "
                    "must be in pixels",
                    lens->fx, lens->fy, lens->cx, lens->cy, vxr_lens_name(lens->lens));
}

/* Lays the table over all that the pixels see. */
static void span_projection(vxr_camera *camera, const ray_tables *rays)
{
    double low[2] = {1, 1}, high[2] = {-1, -1};
    for (size_t i = 0; i < camera->counts[0]; i++) {
        const double ray[2] = {rays->x[i], rays->y[i]};
        const double shrink = 1 / (1 + sqrt(1 + ray[0] * ray[0] + ray[1] * ray[1]));
        for (int axis = 0; axis < 2; axis++) {
            const double place = ray[axis] * shrink;
            low[axis] = place < low[axis] ? place : low[axis];
            high[axis] = place > high[axis] ? place : high[axis];
        }
    }
    const double margin =
        1 / fmin(camera->intrinsics.fx, fabs(camera->intrinsics.fy)); /* a pixel or two */
    for (int axis = 0; axis < 2; axis++) {
        const double scale = (VXR_PROJECTION_SIDE - 1) / (high[axis] - low[axis] + 2 * margin);
        camera->projection.scale[axis] = (float)scale;
        camera->projection.offset[axis] = (float)((margin - low[axis]) * scale);
    }
}

static void fill_projection(vxr_camera *camera, const ray_tables *rays, float *table)
{
    const vxr_intrinsics *lens = &camera->intrinsics;
    vxr_projection *projection = &camera->projection;
    *projection = (vxr_projection){.width = lens->width,
                                   .height = lens->height,
                                   .scale = {(float)lens->fx, (float)lens->fy},
                                   .offset = {(float)(lens->cx + 0.5), (float)(lens->cy + 0.5)},
                                   .focal_length = (float)fmin(lens->fx, fabs(lens->fy))};
    if (camera->pinhole)
        return;
    span_projection(camera, rays);
    for (int node = 0; node < VXR_PROJECTION_NODES; node++) {
        const int column = node % VXR_PROJECTION_SIDE, row = node / VXR_PROJECTION_SIDE;
        const double x = (column - (double)projection->offset[0]) / projection->scale[0];
        const double y = (row - (double)projection->offset[1]) / projection->scale[1];
        const double z = (1 - x * x - y * y) / 2;
        double pixel[2];
        const bool found = z > 0 && vxr_intrinsics_project(lens, (double[]){x / z, y / z}, pixel) &&
                           fabs(pixel[0]) + fabs(pixel[1]) < 4 * VXR_MAX_CAMERA_SIDE;
        table[node] = found ? (float)(pixel[0] + 0.5) : NAN;
        table[VXR_PROJECTION_NODES + node] = found ? (float)(pixel[1] + 0.5) : NAN;
    }
}

static vxr_status fill_rays(vxr_job *job, vxr_camera *camera, float *host)
{
    const vxr_span rays = vxr_job_buffer(job, "camera", camera->rays, VXR_WRITE);
    VXR_TRY(job->status);
    ray_tables tables = {&camera->intrinsics, host, host + camera->counts[0]};
    if (camera->pinhole)
        trace_pinhole(&tables);
    else
        vxr_job_parallel(job, camera->intrinsics.height, trace_row, &tables);
    VXR_TRY(find_bounds(camera, 0, tables.x));
    VXR_TRY(find_bounds(camera, 1, tables.y));
    fill_projection(camera, &tables, tables.y + camera->counts[1]);
    VXR_TRY(vxr_job_copy(job, host, rays.data, rays.count * sizeof *host));
    return vxr_job_wait(job);
}

static vxr_status make_rays(vxr_camera *camera, vxr_device *device)
{
    const size_t width = (size_t)camera->intrinsics.width;
    const size_t height = (size_t)camera->intrinsics.height;
    camera->counts[0] = camera->pinhole ? width : width * height;
    camera->counts[1] = camera->pinhole ? height : width * height;
    const size_t count =
        camera->counts[0] + camera->counts[1] + (camera->pinhole ? 0 : 2 * VXR_PROJECTION_NODES);
    VXR_TRY(vxr_buffer_create(&camera->rays, device, float, count,
                              VXR_OPTIONS(vxr_memory_options, .name = "a vxr_camera's rays")));
    float *host = vxr_alloc(count, sizeof *host, "a camera's rays");
    if (!host)
        return VXR_ERROR_MEMORY;

    vxr_job job;
    vxr_job_begin(&job, "vxr_camera_create", vxr_device_stream(device));
    const vxr_status status = vxr_job_end(&job, fill_rays(&job, camera, host));
    vxr_free(host);
    return status;
}

vxr_status vxr_camera_create(vxr_camera **camera, vxr_device *device,
                             const vxr_intrinsics *intrinsics, const vxr_camera_options *options)
{
    VXR_REQUIRE_EMPTY(camera);
    VXR_REQUIRE(device);
    VXR_REQUIRE(intrinsics);
    double depth_scale;
    VXR_TRY(vxr_read_depth_scale(options, &depth_scale));
    VXR_TRY(vxr_intrinsics_check(intrinsics));

    vxr_camera *made = vxr_alloc(1, sizeof *made, "a camera");
    if (!made)
        return VXR_ERROR_MEMORY;
    made->grave = vxr_grave_make("camera", device);
    made->intrinsics = *intrinsics;
    made->depth_scale = depth_scale;
    made->pinhole = vxr_is_pinhole(intrinsics);
    const vxr_status status = make_rays(made, device);
    if (status != VXR_OK)
        vxr_camera_destroy(&made);
    *camera = made;
    return status;
}

void vxr_camera_destroy_at(const char *site, vxr_camera **camera)
{
    if (!camera || !*camera)
        return;
    if (!vxr_report_refusal("vxr_camera_destroy", vxr_alive(&(*camera)->grave))) {
        vxr_buffer_release(&(*camera)->rays);
        vxr_bury(&(*camera)->grave, site);
    }
    *camera = NULL;
}

void(vxr_camera_destroy)(vxr_camera **camera)
{
    vxr_camera_destroy_at(NULL, camera);
}

const vxr_intrinsics *vxr_camera_intrinsics(const vxr_camera *camera)
{
    return VXR_MAY_USE(camera) ? &camera->intrinsics : NULL;
}

static vxr_status check_depth(const vxr_camera *camera, const vxr_pixels *depth)
{
    VXR_TRY(vxr_require_depth_format(depth));
    return vxr_require_camera_size("depth", depth, "the camera", &camera->intrinsics);
}

vxr_depth_frame vxr_job_rays(vxr_job *job, const vxr_camera *camera)
{
    if (job->status == VXR_OK)
        job->status =
            camera ? vxr_alive(&camera->grave) : vxr_fail(VXR_ERROR_ARGUMENT, "camera is NULL");
    const float *rays = camera ? vxr_job_buffer(job, "camera", camera->rays, VXR_READ).data : NULL;
    if (!rays)
        return (vxr_depth_frame){0};
    return (vxr_depth_frame){
        .ray_x = rays,
        .ray_y = rays + camera->counts[0],
        .pinhole = camera->pinhole,
        .ray_min = {camera->ray_min[0], camera->ray_min[1]},
        .ray_max = {camera->ray_max[0], camera->ray_max[1]},
    };
}

vxr_depth_frame vxr_job_depth(vxr_job *job, const vxr_camera *camera, vxr_image depth)
{
    vxr_depth_frame frame = vxr_job_rays(job, camera);
    frame.depth = vxr_job_image(job, "depth", depth, VXR_READ);
    if (frame.ray_x && job->status == VXR_OK)
        job->status = check_depth(camera, &frame.depth);
    if (!frame.ray_x || job->status != VXR_OK)
        return (vxr_depth_frame){0};
    frame.scale = vxr_depth_scale_of(camera->depth_scale, frame.depth.format);
    return frame;
}

vxr_projection vxr_job_projection(vxr_job *job, const vxr_camera *camera)
{
    if (job->status == VXR_OK)
        job->status = vxr_alive(&camera->grave);
    vxr_projection projection = camera->projection;
    const float *rays = camera->pinhole ? NULL : vxr_job_rays(job, camera).ray_y;
    projection.table = rays ? rays + camera->counts[1] : NULL;
    return projection;
}
