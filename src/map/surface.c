/* The calls on a map's surface layer. */
#include "layers/surface/surface.h"

#include "map/map.h"

bool vxr_map_has_surface(const vxr_map *map)
{
    return VXR_MAY_USE(map) && vxr_grid_layer(&map->grid, &vxr_surface_layer);
}

vxr_status vxr_map_surface_layer(const vxr_map *map, const vxr_layer **layer)
{
    if (!(*layer = vxr_grid_layer(&map->grid, &vxr_surface_layer)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the map has no surface layer, only occupancy; make it with the surface "
                        "option on, and add the frames to that");
    return VXR_OK;
}

static vxr_status render(vxr_job *job, const vxr_map *map, const vxr_camera *camera,
                         const vxr_pose *pose, const vxr_surface_images *given)
{
    VXR_TRY(job->status);
    vxr_surface_images images;
    const vxr_layer *layer;
    VXR_TRY(VXR_READ_OPTIONS(&images, given));
    VXR_TRY(vxr_map_surface_layer(map, &layer));
    return vxr_surface_render_images(job, layer, camera, pose, &images);
}

vxr_status vxr_map_render_surface(vxr_stream *stream, vxr_map *map, const vxr_camera *camera,
                                  const vxr_pose *pose, const vxr_surface_images *images)
{
    VXR_REQUIRE(pose);
    VXR_REQUIRE(images);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    return vxr_map_end(&job, map, render(&job, map, camera, pose, images));
}
