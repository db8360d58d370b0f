/* The calls that add frames. */
#include <stdio.h>

#include <voxrig/map_frames.h>
#include <voxrig/map_moving.h>

#include "grid/frame.h"
#include "map/map.h"
#include "sensor/checks.h"

vxr_status vxr_map_check_rays(const vxr_map *map, const vxr_ray_options *options)
{
    return vxr_ray_options_read(&(vxr_ray_options){0}, options, map->grid.voxel);
}

/* Checking a frame, and claiming its memory */

static vxr_status take_depth(vxr_job *job, const vxr_posed_frame *given, vxr_map_frame *frame)
{
    frame->readings.image = vxr_job_depth(job, given->camera, given->depth);
    VXR_TRY(job->status);
    frame->lens = vxr_job_projection(job, given->camera);
    return job->status;
}

static vxr_status take_points(vxr_job *job, const vxr_posed_frame *given, vxr_map_frame *frame)
{
    const vxr_span points = vxr_job_buffer(job, "points", given->points, VXR_READ);
    VXR_TRY(job->status);
    if (points.element_size < 3 * sizeof(float) ||
        (points.element_size | (uintptr_t)points.data) % sizeof(float))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "points has elements of %zu bytes, but each must be a whole point of "
                        "aligned floats; make the buffer with a type such as float[3]",
                        points.element_size);
    frame->readings.points = points;
    return VXR_OK;
}

static vxr_status take_colour_image(vxr_job *job, const vxr_posed_frame *given,
                                    vxr_frame_colour *colour)
{
    const vxr_camera *camera = given->colour_camera ? given->colour_camera : given->camera;
    if (!camera)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a colour image beside points needs its colour_camera");
    const vxr_pixels image = colour->image = vxr_job_image(job, "colour", given->colour, VXR_READ);
    colour->lens = vxr_job_projection(job, camera);
    colour->pose = given->colour_pose ? *given->colour_pose : given->pose;
    VXR_TRY(job->status);
    if (image.format != VXR_U8C3 && image.format != VXR_U8C4 && image.format != VXR_U8)
        return vxr_fail(VXR_ERROR_ARGUMENT, "colour is %s; it must be u8c3, u8c4 or u8",
                        vxr_format_name(image.format));
    VXR_TRY(vxr_require_camera_size(
        "colour", &image,
        given->colour_camera ? "its camera" : "it has no colour_camera, and the depth's",
        vxr_camera_intrinsics(camera)));
    if (vxr_pixels_extent(&image) + image.pitch > INT32_MAX)
        return vxr_fail(VXR_ERROR_LIMIT, "colour spans %s; the most is 2 GiB",
                        vxr_bytes_text(vxr_pixels_extent(&image)).text);
    return given->colour_pose ? vxr_blame("colour_pose", vxr_pose_check(&colour->pose)) : VXR_OK;
}

static vxr_status take_point_colours(vxr_job *job, const vxr_posed_frame *given,
                                     vxr_map_frame *frame)
{
    if (given->colour.id || !given->points.id)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "point_colours are for points that have no colour image");
    const vxr_span colours = vxr_job_buffer(job, "point_colours", given->point_colours, VXR_READ);
    VXR_TRY(job->status);
    if (colours.count != frame->readings.points.count || colours.element_size < 3)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "point_colours has %zu elements of %zu bytes, but there are %zu points; "
                        "each needs one of at least 3 bytes, such as uint8_t[3]",
                        colours.count, colours.element_size, frame->readings.points.count);
    frame->colour.of_points = colours;
    return VXR_OK;
}

static vxr_status take_mask(vxr_job *job, const char *role, vxr_image image, vxr_buffer of_points,
                            vxr_access access, const vxr_readings *readings, vxr_pixels *mask)
{
    const vxr_pixels *depth = &readings->image.depth;
    if (depth->data ? of_points.id : image.id)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a depth image goes with %s, and points with %s_points",
                        role, role);
    if (image.id) {
        *mask = vxr_job_image(job, role, image, access);
        VXR_TRY(job->status);
        if (mask->format != VXR_U8)
            return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %s; it must be u8", role,
                            vxr_format_name(mask->format));
        return vxr_require_same_size(role, mask, "depth", depth);
    }
    if (of_points.id) {
        const vxr_span bytes = vxr_job_buffer(job, role, of_points, access);
        VXR_TRY(job->status);
        if (bytes.count != readings->points.count || bytes.element_size != 1)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s_points has %zu elements of %zu bytes, but there are %zu points; "
                            "each needs one byte",
                            role, bytes.count, bytes.element_size, readings->points.count);
        *mask = (vxr_pixels){.data = bytes.data, .height = 1, .format = VXR_U8};
    }
    return VXR_OK;
}

static vxr_status take_time_and_masks(vxr_job *job, const vxr_map *map,
                                      const vxr_posed_frame *given, vxr_map_frame *frame)
{
    if (!isfinite(frame->time = given->time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "time is %g; it must be finite", given->time);
    if (!(given->known_moving.id | given->known_moving_points.id | given->found_moving.id |
          given->found_moving_points.id))
        return VXR_OK;
    if (!vxr_map_has_moving(map))
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "a mask of moving readings needs a map that was made with the moving option on");
    VXR_TRY(take_mask(job, "known_moving", given->known_moving, given->known_moving_points,
                      VXR_READ, &frame->readings, &frame->masks.told));
    return take_mask(job, "found_moving", given->found_moving, given->found_moving_points,
                     VXR_WRITE, &frame->readings, &frame->masks.found);
}

static vxr_status take_any(vxr_job *job, const vxr_posed_frame *given, vxr_map_frame *frame)
{
    if (!given->depth.id == !given->points.id)
        return vxr_fail(VXR_ERROR_ARGUMENT, "it has %s; give one of them",
                        given->depth.id ? "both depth and points" : "neither depth nor points");
    VXR_TRY((given->depth.id ? take_depth : take_points)(job, given, frame));
    if (given->point_colours.id)
        return take_point_colours(job, given, frame);
    return given->colour.id ? take_colour_image(job, given, &frame->colour) : VXR_OK;
}

/* One frame */

typedef vxr_status frame_taker(vxr_job *job, const vxr_posed_frame *given, vxr_map_frame *frame);

static vxr_status plan(vxr_job *job, vxr_map *map, frame_taker *take, const vxr_posed_frame *given,
                       vxr_map_frame *frame)
{
    VXR_TRY(job->status);
    VXR_TRY(take(job, given, frame));
    VXR_TRY(take_time_and_masks(job, map, given, frame));
    return vxr_map_frame_plan(frame, &map->grid, &given->pose, given->options);
}

static vxr_status add_one(const char *operation, vxr_stream *stream, vxr_map *map,
                          frame_taker *take, const vxr_posed_frame *given)
{
    vxr_job job;
    vxr_map_begin(&job, operation, stream, map, VXR_WRITE);
    vxr_map_frame frame = {0};
    const vxr_status status = plan(&job, map, take, given, &frame);
    return vxr_map_end(
        &job, map, status ? status : vxr_grid_integrate(&job, &map->grid, &frame, 1, &(size_t){0}));
}

vxr_status vxr_map_add_depth(vxr_stream *stream, vxr_map *map, const vxr_camera *camera,
                             vxr_image depth, const vxr_pose *pose, const vxr_ray_options *options)
{
    VXR_REQUIRE(pose);
    const vxr_posed_frame frame = {
        .pose = *pose, .options = options, .camera = camera, .depth = depth};
    return add_one(__func__, stream, map, take_depth, &frame);
}

vxr_status vxr_map_add_points(vxr_stream *stream, vxr_map *map, vxr_buffer points,
                              const vxr_pose *pose, const vxr_ray_options *options)
{
    VXR_REQUIRE(pose);
    const vxr_posed_frame frame = {.pose = *pose, .options = options, .points = points};
    return add_one(__func__, stream, map, take_points, &frame);
}

/* Several */

/* Plans element `index` of a caller's array. */
typedef vxr_status element_planner(vxr_job *job, vxr_map *map, const void *array, size_t index,
                                   vxr_map_frame *frame);

static vxr_status plan_posed_depth(vxr_job *job, vxr_map *map, const void *array, size_t index,
                                   vxr_map_frame *frame)
{
    const vxr_posed_depth *own = (const vxr_posed_depth *)array + index;
    const vxr_posed_frame given = {
        .pose = own->pose, .options = own->options, .camera = own->camera, .depth = own->depth};
    return plan(job, map, take_depth, &given, frame);
}

static vxr_status plan_posed_frame(vxr_job *job, vxr_map *map, const void *array, size_t index,
                                   vxr_map_frame *frame)
{
    const size_t stride = ((const vxr_posed_frame *)array)->struct_size;
    const vxr_posed_frame *own = (const vxr_posed_frame *)((const char *)array + index * stride);
    if (own->struct_size != stride || stride % _Alignof(vxr_posed_frame) || !stride)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "struct_size is %zu; set it to sizeof(vxr_posed_frame) in every frame",
                        own->struct_size);
    vxr_posed_frame given;
    VXR_TRY(VXR_READ_OPTIONS(&given, own));
    return plan(job, map, take_any, &given, frame);
}

static vxr_status plan_all(vxr_job *job, vxr_map *map, element_planner *plan_element,
                           const void *array, vxr_map_frame *frames, size_t count)
{
    VXR_TRY(job->status);
    for (size_t i = 0; i < count; i++) {
        const vxr_status status = plan_element(job, map, array, i, &frames[i]);
        if (status) {
            char culprit[32];
            snprintf(culprit, sizeof culprit, "frame %zu", i);
            return vxr_blame(culprit, status);
        }
    }
    return VXR_OK;
}

static vxr_status add_several(const char *operation, vxr_stream *stream, vxr_map *map,
                              element_planner *plan_element, const void *array, size_t count,
                              size_t *added)
{
    size_t unwanted;
    added = added ? added : &unwanted;
    *added = 0;
    if (count && !array)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: frames is NULL", operation);
    vxr_map_frame *frames = vxr_alloc(count, sizeof *frames, "the frames' plans");
    if (!frames)
        return vxr_blame(operation, VXR_ERROR_MEMORY);
    vxr_job job;
    vxr_map_begin(&job, operation, stream, map, VXR_WRITE);
    vxr_status status = plan_all(&job, map, plan_element, array, frames, count);
    if (!status)
        status = vxr_grid_integrate(&job, &map->grid, frames, count, added);
    vxr_free(frames);
    return vxr_map_end(&job, map, status);
}

vxr_status vxr_map_add_depths(vxr_stream *stream, vxr_map *map, const vxr_posed_depth *frames,
                              size_t count, size_t *added)
{
    return add_several(__func__, stream, map, plan_posed_depth, frames, count, added);
}

vxr_status vxr_map_add_frames(vxr_stream *stream, vxr_map *map, const vxr_posed_frame *frames,
                              size_t count, size_t *added)
{
    return add_several(__func__, stream, map, plan_posed_frame, frames, count, added);
}
