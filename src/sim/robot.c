/* Rays against a robot's shapes and triangles, on the host. It shares no geometry with the
 * self-filter, which it is there to test. */
#include "sim/robot.h"

#include <math.h>

#include <voxrig/sim_robot.h>

#include "robot/robot.h"
#include "sensor/checks.h"
#include "sim/noise.h"

/* A ray is at from + t * along. */
typedef struct ray {
    double from[3], along[3];
} ray;

/* The stretch of a ray that is within a solid; empty if `enter` is the greater. */
typedef struct stretch {
    double enter, leave;
} stretch;

static void keep_in_slab(stretch *part, const ray *r, int axis, double half)
{
    const double middle = -r->from[axis] / r->along[axis], reach = half / fabs(r->along[axis]);
    if (r->along[axis] != 0)
        *part = (stretch){fmax(part->enter, middle - reach), fmin(part->leave, middle + reach)};
    else if (fabs(r->from[axis]) > half)
        part->enter = INFINITY;
}

/* A ball in 3 axes, and an endless cylinder in 2. */
static void keep_in_round(stretch *part, const ray *r, int axes, double radius)
{
    double a = 1e-30, b = 0, c = -radius * radius;
    for (int i = 0; i < axes; i++) {
        a += r->along[i] * r->along[i];
        b += r->along[i] * r->from[i];
        c += r->from[i] * r->from[i];
    }
    const double inside = b * b - a * c;
    if (inside < 0)
        part->enter = INFINITY;
    else
        *part = (stretch){fmax(part->enter, (-b - sqrt(inside)) / a),
                          fmin(part->leave, (-b + sqrt(inside)) / a)};
}

static double volume(const double a[3], const double b[3], const double c[3])
{
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* A ray meets a triangle if it passes all three edges on the same side. */
static double meet_mesh(const vxr_body_shape *mesh, const ray *r)
{
    double nearest = INFINITY;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        double c[3][3];
        for (int corner = 0; corner < 3; corner++)
            for (int axis = 0; axis < 3; axis++)
                c[corner][axis] = mesh->triangles[i][corner][axis] - r->from[axis];
        const double u = volume(r->along, c[0], c[1]), v = volume(r->along, c[1], c[2]),
                     w = volume(r->along, c[2], c[0]);
        if (u * v < 0 || v * w < 0 || u * w < 0 || u + v + w == 0)
            continue;
        const double t = volume(c[0], c[1], c[2]) / (u + v + w);
        nearest = t > 0 && t < nearest ? t : nearest;
    }
    return nearest;
}

static double meet(const vxr_body_shape *shape, const ray *r)
{
    stretch part = {-INFINITY, INFINITY};
    const int round_axes = shape->kind == VXR_ROBOT_SPHERE     ? 3
                           : shape->kind == VXR_ROBOT_CYLINDER ? 2
                                                               : 0;
    if (round_axes)
        keep_in_round(&part, r, round_axes, shape->half[0]);
    for (int axis = round_axes; axis < 3 && part.enter <= part.leave; axis++)
        keep_in_slab(&part, r, axis, shape->half[axis]);
    if (!(part.enter <= part.leave))
        return INFINITY;
    return shape->kind == VXR_ROBOT_MESH ? meet_mesh(shape, r)
           : part.enter > 0              ? part.enter
                                         : INFINITY;
}

double vxr_meet_robot(const vxr_robot *robot, const vxr_pose *to_shapes, const double along[3])
{
    double nearest = INFINITY;
    for (int i = 0; i < robot->info.shape_count; i++) {
        ray r;
        for (int axis = 0; axis < 3; axis++) {
            const double *row = to_shapes[i].matrix[axis];
            r.from[axis] = row[3];
            r.along[axis] = row[0] * along[0] + row[1] * along[1] + row[2] * along[2];
        }
        const double t = meet(&robot->shapes[i], &r);
        nearest = VXR_MIN(nearest, t);
    }
    return nearest;
}

void vxr_shapes_seen_from(const vxr_robot *robot, const vxr_pose *links, const vxr_pose *sensor,
                          vxr_pose *to_shapes)
{
    for (int i = 0; i < robot->info.shape_count; i++) {
        const vxr_pose shape =
            vxr_pose_compose(&links[robot->shapes[i].link], &robot->shapes[i].origin);
        const vxr_pose to_shape = vxr_pose_invert(&shape);
        to_shapes[i] = vxr_pose_compose(&to_shape, sensor);
    }
}

/* A frame on the host. */
typedef struct drawing {
    const vxr_robot *robot;
    vxr_pose *to_shapes; /* from the sensor */
    float *normals;      /* one for each reading */
    void *readings;
} drawing;

static vxr_status place_robot(drawing *d, const vxr_pose *links, const vxr_pose *sensor)
{
    const vxr_robot *robot = d->robot;
    VXR_TRY(vxr_robot_check_poses(robot, links));
    if (!(d->to_shapes = vxr_alloc((size_t)robot->info.shape_count, sizeof(vxr_pose), "a robot")))
        return VXR_ERROR_MEMORY;
    vxr_shapes_seen_from(robot, links, sensor, d->to_shapes);
    return VXR_OK;
}

/* Takes room for `count` readings, and their noise. */
static vxr_status prepare(vxr_job *job, drawing *d, const vxr_sim *sim, uint64_t sensor,
                          double time, size_t count)
{
    if (!(d->normals = vxr_alloc(count, sizeof(float), "a robot's noise")) ||
        !(d->readings = vxr_alloc(count, sizeof(float[3]), "a simulated frame")))
        return VXR_ERROR_MEMORY;
    vxr_noise noise = {0};
    vxr_status status = vxr_noise_begin(&noise, sim, sensor, time);
    if (!status)
        status = vxr_job_download(job, vxr_noise_normals(job, &noise, count), d->normals,
                                  count * sizeof(float));
    vxr_noise_end(&noise);
    return status;
}

static vxr_status finish(vxr_job *job, drawing *d, vxr_status status)
{
    vxr_free(d->to_shapes);
    vxr_free(d->normals);
    vxr_free(d->readings);
    return vxr_job_end(job, status);
}

static void draw_pixels(const drawing *d, const vxr_intrinsics *lens, vxr_format format,
                        const vxr_sim_depth_options *options)
{
    const double scale = vxr_depth_scale_of(options->depth_scale, format);
    uint16_t *units = d->readings;
    float *lengths = d->readings;
    for (int y = 0, i = 0; y < lens->height; y++) {
        for (int x = 0; x < lens->width; x++, i++) {
            const double z =
                vxr_meet_robot(d->robot, d->to_shapes,
                               (double[]){(x - lens->cx) / lens->fx, (y - lens->cy) / lens->fy, 1});
            const double before = (format == VXR_U16 ? (double)units[i] : lengths[i]) * scale;
            if (isinf(z) || (before > 0 && before < z))
                continue;
            const double reading = (z + options->noise * z * z * d->normals[i]) / scale;
            if (format == VXR_U16)
                units[i] = reading > 0 && reading < 65534.5 ? (uint16_t)lround(reading) : 0;
            else
                lengths[i] = (float)reading;
        }
    }
}

static vxr_status add_depth(vxr_job *job, drawing *d, const vxr_sim *sim, const vxr_pose *links,
                            int camera, double time, vxr_image image,
                            const vxr_sim_depth_options *given)
{
    const vxr_pixels depth = vxr_job_image(job, "depth", image, VXR_WRITE);
    VXR_TRY(vxr_sim_check_job(job, sim));
    VXR_TRY(vxr_require_depth_format(&depth));
    VXR_TRY(vxr_require_camera_size("depth", &depth, "the simulator", &sim->intrinsics));
    vxr_sim_depth_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    VXR_TRY(vxr_sim_amount("noise", &options.noise, 0.001, 1));
    options.noise *= !options.exact;
    vxr_pose pose;
    VXR_TRY(vxr_sim_pose(sim, camera, time, &pose));
    VXR_TRY(place_robot(d, links, &pose));
    VXR_TRY(prepare(job, d, sim, VXR_DEPTH_NOISE(camera), time,
                    (size_t)depth.width * (size_t)depth.height));
    vxr_pixels host = depth;
    host.data = d->readings;
    host.pitch = vxr_row_bytes(&depth);
    vxr_job_copy_pixels(job, &depth, &host);
    VXR_TRY(vxr_job_wait(job));
    draw_pixels(d, &sim->intrinsics, depth.format, &options);
    vxr_job_copy_pixels(job, &host, &depth);
    return vxr_job_wait(job);
}

vxr_status vxr_sim_add_robot_depth(vxr_stream *stream, const vxr_sim *sim, const vxr_robot *robot,
                                   const vxr_pose *links, int camera, double time, vxr_image depth,
                                   const vxr_sim_depth_options *options)
{
    VXR_REQUIRE(sim);
    VXR_REQUIRE(robot);
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    drawing d = {robot};
    return finish(&job, &d, add_depth(&job, &d, sim, links, camera, time, depth, options));
}

static void draw_points(const drawing *d, size_t count, double noise)
{
    for (size_t i = 0; i < count; i++) {
        float *point = (float *)d->readings + 3 * i;
        const double along[3] = {point[0], point[1], point[2]};
        const double range = sqrt(along[0] * along[0] + along[1] * along[1] + along[2] * along[2]);
        const double share = range > 0 ? vxr_meet_robot(d->robot, d->to_shapes, along) : INFINITY;
        for (int axis = 0; axis < 3 && share < 1; axis++)
            point[axis] = (float)(along[axis] * (share + noise * d->normals[i] / range));
    }
}

static vxr_status add_scan(vxr_job *job, drawing *d, const vxr_sim *sim, const vxr_pose *links,
                           double time, vxr_buffer buffer, const vxr_sim_scan_options *given)
{
    const vxr_span points = vxr_job_buffer(job, "points", buffer, VXR_WRITE);
    VXR_TRY(vxr_sim_check_job(job, sim));
    if (points.element_size != sizeof(float[3]) || points.count != vxr_sim_point_count(sim))
        return vxr_fail(VXR_ERROR_ARGUMENT, "points must be %zu elements of float[3]",
                        vxr_sim_point_count(sim));
    vxr_sim_scan_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    VXR_TRY(vxr_sim_amount("noise", &options.noise, 0.01, 1));
    vxr_pose pose;
    VXR_TRY(vxr_sim_lidar_pose(sim, time, &pose));
    VXR_TRY(place_robot(d, links, &pose));
    VXR_TRY(prepare(job, d, sim, VXR_LIDAR_NOISE, time, points.count));
    const size_t bytes = points.count * points.element_size;
    VXR_TRY(vxr_job_download(job, points.data, d->readings, bytes));
    draw_points(d, points.count, options.exact ? 0 : options.noise);
    return vxr_job_copy(job, d->readings, points.data, bytes);
}

vxr_status vxr_sim_add_robot_scan(vxr_stream *stream, const vxr_sim *sim, const vxr_robot *robot,
                                  const vxr_pose *links, double time, vxr_buffer points,
                                  const vxr_sim_scan_options *options)
{
    VXR_REQUIRE(sim);
    VXR_REQUIRE(robot);
    vxr_job job;
    vxr_job_begin(&job, __func__, stream);
    drawing d = {robot};
    return finish(&job, &d, add_scan(&job, &d, sim, links, time, points, options));
}
