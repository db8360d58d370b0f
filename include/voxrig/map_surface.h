/* Looking at the surface layer of a live map, which vxr_map_options.surface turns on. */
#ifndef VOXRIG_MAP_SURFACE_H
#define VOXRIG_MAP_SURFACE_H

#include <voxrig/map.h>
#include <voxrig/surface.h>

VXR_BEGIN_API

/* It never changes, so any thread may ask. False for NULL. */
bool vxr_map_has_surface(const vxr_map *map);

/* Images of a camera's size to fill. Those that are not wanted are zero. */
typedef struct vxr_surface_images {
    size_t struct_size;
    /* u16 or f32, in the camera's units. No surface is +Inf and no ray is NaN; in u16 both are 0.
     */
    vxr_image depth;
    /* f32c3: unit vectors in the world, out of the surface; NaN where there is none. */
    vxr_image normals;
    /* u8c3 or u8c4: red, green, blue and 255; zeros where there is no coloured surface. */
    vxr_image colour;
    double max_range; /* metres along each ray; default 5 */
} vxr_surface_images;

/* What `camera` would see from `pose`. Rays pass through unknown space, and through surfaces from
 * behind. Does not wait. */
vxr_status vxr_map_render_surface(vxr_stream *stream, vxr_map *map, const vxr_camera *camera,
                                  const vxr_pose *pose, const vxr_surface_images *images);

VXR_END_API

#endif
