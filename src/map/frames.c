/* The calls that add frames. */
#include <stdio.h>

#include "grid/frame.h"
#include "map/map.h"

static vxr_status add_one(vxr_job *job, vxr_map *map, vxr_map_frame *frame, const vxr_pose *pose,
                          const vxr_ray_options *options)
{
    VXR_TRY(job->status);
    VXR_TRY(vxr_map_frame_plan(frame, &map->grid, pose, options));
    return vxr_grid_integrate(job, &map->grid, frame, 1, &(size_t){0});
}

static vxr_status add_several(vxr_job *job, vxr_map *map, const vxr_posed_depth *given,
                              vxr_map_frame *frames, size_t count, size_t *added)
{
    VXR_TRY(job->status);
    for (size_t i = 0; i < count; i++) {
        frames[i].readings.image = vxr_job_depth(job, given[i].camera, given[i].depth);
        if (!job->status)
            job->status =
                vxr_map_frame_plan(&frames[i], &map->grid, &given[i].pose, given[i].options);
        if (job->status) {
            char culprit[32];
            snprintf(culprit, sizeof culprit, "frame %zu", i);
            return vxr_blame(culprit, job->status);
        }
    }
    return vxr_grid_integrate(job, &map->grid, frames, count, added);
}

vxr_status vxr_map_check_rays(const vxr_map *map, const vxr_ray_options *options)
{
    return vxr_ray_options_read(&(vxr_ray_options){0}, options, map->grid.voxel);
}

vxr_status vxr_map_add_depth(vxr_stream *stream, vxr_map *map, const vxr_camera *camera,
                             vxr_image depth, const vxr_pose *pose, const vxr_ray_options *options)
{
    VXR_REQUIRE(pose);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    vxr_map_frame frame = {.readings.image = vxr_job_depth(&job, camera, depth)};
    return vxr_map_end(&job, map, add_one(&job, map, &frame, pose, options));
}

vxr_status vxr_map_add_depths(vxr_stream *stream, vxr_map *map, const vxr_posed_depth *frames,
                              size_t count, size_t *added)
{
    size_t unwanted;
    added = added ? added : &unwanted;
    *added = 0;
    if (count)
        VXR_REQUIRE(frames);
    vxr_map_frame *plans = vxr_alloc(count, sizeof *plans, "the frames' plans");
    if (!plans)
        return vxr_blame(__func__, VXR_ERROR_MEMORY);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    const vxr_status status = add_several(&job, map, frames, plans, count, added);
    vxr_free(plans);
    return vxr_map_end(&job, map, status);
}

vxr_status vxr_map_add_points(vxr_stream *stream, vxr_map *map, vxr_buffer points,
                              const vxr_pose *pose, const vxr_ray_options *options)
{
    VXR_REQUIRE(pose);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    vxr_map_frame frame = {.readings.points = vxr_job_buffer(&job, "points", points, VXR_READ)};
    const size_t size = frame.readings.points.element_size;
    if (!job.status && (size < 3 * sizeof(float) ||
                        (size | (uintptr_t)frame.readings.points.data) % sizeof(float)))
        job.status = vxr_fail(VXR_ERROR_ARGUMENT,
                              "points has elements of %zu bytes, but each must be a whole point of "
                              "aligned floats; make the buffer with a type such as float[3]",
                              size);
    return vxr_map_end(&job, map, add_one(&job, map, &frame, pose, options));
}
