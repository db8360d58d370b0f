/* The room's arm in pictures and scans. A frame comes to the host, where the readings that meet the
 * arm are made again with the noise that they had. */
#include <voxrig/sim_robot.h>

#include "sim/arm_parts.h"
#include "sim/robot.h"

enum {
    ARM_GRAY = 190,
    ARM_TINT = 0xA06020, /* orange */
    MOST_COPIES = 5,
};

typedef struct drawing {
    vxr_job *job;
    const vxr_robot *arm;
    vxr_pose links[VXR_ARM_LINKS], to_shapes[VXR_ARM_SHAPES];
    void *copies[MOST_COPIES];
    int copy_count;
} drawing;

static vxr_status pose_arm(drawing *d, double time)
{
    double values[VXR_ARM_LINKS];
    VXR_TRY(vxr_sim_joints(d->arm, time, values));
    return vxr_robot_pose_links(d->arm, values, d->links);
}

/* These give nothing for nothing, and set job->status if they fail. */

static void *make_room(drawing *d, const void *on_device, size_t bytes)
{
    if (!on_device || d->job->status)
        return NULL;
    void *copy = d->copies[d->copy_count++] = vxr_alloc(bytes, 1, "a simulated frame");
    d->job->status = copy ? VXR_OK : VXR_ERROR_MEMORY;
    return copy;
}

static void *fetch(drawing *d, const void *on_device, size_t bytes)
{
    void *copy = make_room(d, on_device, bytes);
    if (copy)
        vxr_job_copy(d->job, on_device, copy, bytes);
    return copy;
}

static vxr_pixels fetch_pixels(drawing *d, const vxr_pixels *on_device)
{
    vxr_pixels copy = *on_device;
    copy.pitch = copy.data ? vxr_row_bytes(&copy) : 0;
    if ((copy.data = make_room(d, copy.data, copy.pitch * (size_t)copy.height)))
        vxr_job_copy_pixels(d->job, on_device, &copy);
    return copy;
}

static vxr_status finish(drawing *d, vxr_status status)
{
    const vxr_status waited = vxr_job_wait(d->job);
    while (d->copy_count)
        vxr_free(d->copies[--d->copy_count]);
    return status ? status : waited;
}

/* Pictures */

static void develop(const vxr_view *view, int x, int y, float depth)
{
    static const float no_normals[3];
    const size_t pixel = (size_t)y * (size_t)view->target.width + (size_t)x,
                 channels = (size_t)vxr_format_channels(view->target.format);
    const float *normals = view->normals ? view->normals + pixel * channels : no_normals;
    const uint32_t event = view->events ? view->events[pixel] : 0;
    const vxr_hit hit = {depth, ARM_GRAY, ARM_TINT | VXR_MOVER_TINT};
    void *row = vxr_pixels_row(&view->target, y);
    if (view->moving.data)
        ((uint8_t *)vxr_pixels_row(&view->moving, y))[x] = vxr_mover_label(view, hit, event);
    if (view->target.format == VXR_U8)
        ((uint8_t *)row)[x] = vxr_gray(view, vxr_sight_of(view, x, y), hit, *normals);
    else if (view->target.format == VXR_U8C3)
        vxr_colour(view, vxr_sight_of(view, x, y), hit, normals, (uint8_t *)row + 3 * (size_t)x);
    else if (view->target.format == VXR_U16)
        ((uint16_t *)row)[x] = vxr_reading_u16(vxr_reading(view, depth, *normals, event));
    else
        ((float *)row)[x] = vxr_reading(view, depth, *normals, event);
}

static vxr_status draw_picture(drawing *d, const vxr_intrinsics *lens, const vxr_view *view,
                               const float *behind)
{
    const size_t count = (size_t)lens->width * (size_t)lens->height,
                 channels = (size_t)vxr_format_channels(view->target.format);
    vxr_view host = *view;
    host.target = fetch_pixels(d, &view->target);
    host.moving = fetch_pixels(d, &view->moving);
    host.normals = fetch(d, view->normals, count * channels * sizeof *view->normals);
    host.events = fetch(d, view->events, count * sizeof *view->events);
    if (!(behind = fetch(d, behind, count * sizeof *behind)))
        return d->job->status;
    VXR_TRY(vxr_job_wait(d->job));
    for (int y = 0; y < lens->height; y++) {
        for (int x = 0; x < lens->width; x++) {
            const double along[3] = {(x - lens->cx) / lens->fx, (y - lens->cy) / lens->fy, 1};
            const float depth = (float)vxr_meet_robot(d->arm, d->to_shapes, along);
            if (depth < *behind++)
                develop(&host, x, y, depth);
        }
    }
    if (host.moving.data)
        vxr_job_copy_pixels(d->job, &host.moving, &view->moving);
    return vxr_job_copy_pixels(d->job, &host.target, &view->target);
}

vxr_status vxr_picture_arm(vxr_job *job, const vxr_sim *sim, double time,
                           const vxr_intrinsics *lens, const vxr_pose *pose, const vxr_view *view,
                           const float *behind)
{
    drawing d = {job, sim->arm};
    VXR_TRY(pose_arm(&d, time));
    vxr_shapes_seen_from(d.arm, d.links, pose, d.to_shapes);
    return finish(&d, draw_picture(&d, lens, view, behind));
}

/* Scans */

static void draw_point(const drawing *d, const vxr_scan *scan, size_t index)
{
    float *point = scan->points + 3 * index;
    const double along[3] = {point[0], point[1], point[2]};
    const double range = sqrt(along[0] * along[0] + along[1] * along[1] + along[2] * along[2]);
    const double share = range > 0 ? vxr_meet_robot(d->arm, d->to_shapes, along) : INFINITY;
    if (share >= 1)
        return;
    const double error = scan->normals ? scan->noise * scan->normals[index] : 0;
    for (int axis = 0; axis < 3; axis++)
        point[axis] = (float)(along[axis] * (share + error / range));
    if (scan->moving)
        scan->moving[index] = 255;
}

static vxr_status draw_scan(drawing *d, const vxr_sim *sim, double time, const vxr_column *columns,
                            const vxr_scan *scan)
{
    const size_t count = vxr_sim_point_count(sim);
    vxr_scan host = *scan;
    host.points = fetch(d, scan->points, count * sizeof(float[3]));
    host.moving = fetch(d, scan->moving, count);
    host.normals = fetch(d, scan->normals, count * sizeof *scan->normals);
    VXR_TRY(vxr_job_wait(d->job));
    for (size_t column = 0, index = 0; column < (size_t)scan->column_count; column++) {
        vxr_pose pose;
        VXR_TRY(vxr_sim_lidar_pose(sim, time + columns[column].time, &pose));
        vxr_shapes_seen_from(d->arm, d->links, &pose, d->to_shapes);
        for (int beam = 0; beam < scan->beam_count; beam++)
            draw_point(d, &host, index++);
    }
    if (host.moving)
        vxr_job_copy(d->job, host.moving, scan->moving, count);
    return vxr_job_copy(d->job, host.points, scan->points, count * sizeof(float[3]));
}

vxr_status vxr_scan_arm(vxr_job *job, const vxr_sim *sim, double time, const vxr_column *columns,
                        const vxr_scan *scan)
{
    drawing d = {job, sim->arm};
    VXR_TRY(pose_arm(&d, time));
    return finish(&d, draw_scan(&d, sim, time, columns, scan));
}
