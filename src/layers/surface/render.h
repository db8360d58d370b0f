/* What a camera would see of the surface. A pixel's ray steps through the voxels until the
 * interpolated distance turns from outside to inside. Lengths are in voxels. */
#ifndef VXR_SURFACE_RENDER_H
#define VXR_SURFACE_RENDER_H

#include "base/unroll.h"
#include "layers/surface/lanes.h"
#include "layers/surface/surface.h"
#include "sensor/depth.h"

VXR_BEGIN_C

#define VXR_RENDER_STEP 0.75f

typedef struct vxr_surface_render {
    vxr_layer_view view;
    vxr_depth_frame camera; /* its rays; and the depth to fill, whose data may be NULL */
    vxr_pixels normals, colour;
    int width;
    int32_t home[3];  /* the first voxel of the camera's block */
    float pose[3][4]; /* from there */
    float range, units_per_voxel;
} vxr_surface_render;

typedef struct vxr_surface_ray {
    vectors origin, direction;
    vxr_cursor cursor;
} vxr_surface_ray;

VXR_INLINE vectors vxr_along(const vxr_surface_ray *ray, float length)
{
    return minus(ray->origin, scaled(ray->direction, -length));
}

/* The eight voxels around a point. Corner i + 2 j + 4 k lies i, j and k above the lowest. */
typedef struct vxr_surface_cube {
    float fraction[3];
    const vxr_surface_sample *samples[8];
} vxr_surface_cube;

/* False unless all are known. */
VXR_INLINE bool vxr_cube_at(const vxr_surface_render *work, vxr_surface_ray *ray, float length,
                            vxr_surface_cube *cube)
{
    const vectors at = vxr_along(ray, length);
    const float corner[3] = {at.x - 0.5f, at.y - 0.5f, at.z - 0.5f};
    int32_t low[3];
    int straddled = 0; /* a bit for each axis on which the cube lies in two blocks */
    VXR_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        cube->fraction[axis] = corner[axis] - to_floats(floor_of(corner[axis]));
        low[axis] = work->home[axis] + floor_of(corner[axis]);
        straddled |= ((low[axis] & 7) == 7) << axis;
    }
    const vxr_surface_voxels *pages[8];
    bool known = true;
    VXR_UNROLL
    for (int i = 0; i < 8; i++) {
        const int32_t x = low[0] + (i & 1), y = low[1] + (i >> 1 & 1), z = low[2] + (i >> 2);
        const int shared = i & ~straddled;
        pages[i] = shared & 1   ? pages[i & 6]
                   : shared & 2 ? pages[i & 5]
                   : shared & 4 ? pages[i & 3]
                                : (const vxr_surface_voxels *)vxr_cursor_page(&ray->cursor,
                                                                              &work->view, x, y, z);
        if (!pages[i])
            return false;
        cube->samples[i] = &pages[i]->samples[vxr_cell_of(x, y, z)];
        known &= cube->samples[i]->weight != 0;
    }
    return known;
}

/* Between two values; or with `slope`, how steeply they rise. */
VXR_INLINE float vxr_between(float low, float high, float fraction, bool slope)
{
    return slope ? high - low : low + (high - low) * fraction;
}

/* The distance, or with `slope` from 0 to 2, its slope along that axis. */
VXR_INLINE float vxr_interpolate(const vxr_surface_cube *cube, int slope)
{
    float rows[4];
    VXR_UNROLL
    for (int i = 0; i < 4; i++)
        rows[i] = vxr_between(cube->samples[2 * i]->distance, cube->samples[2 * i + 1]->distance,
                              cube->fraction[0], slope == 0);
    return vxr_between(vxr_between(rows[0], rows[1], cube->fraction[1], slope == 1),
                       vxr_between(rows[2], rows[3], cube->fraction[1], slope == 1),
                       cube->fraction[2], slope == 2);
}

/* NaN where it is not known. */
VXR_INLINE float vxr_distance_along(const vxr_surface_render *work, vxr_surface_ray *ray,
                                    float length)
{
    vxr_surface_cube cube;
    return vxr_cube_at(work, ray, length, &cube) ? vxr_interpolate(&cube, -1)
                                                 : vxr_float_of(VXR_NAN_BITS);
}

/* For a step at which the ray may have gone inside: where it did, or 0. A ray that meets a surface
 * from behind, with nothing outside just before, goes on. */
VXR_INLINE float vxr_crossing_before(const vxr_surface_render *work, vxr_surface_ray *ray, int step)
{
    float far = (float)step * VXR_RENDER_STEP, near = far;
    float inside = vxr_distance_along(work, ray, far), outside = inside;
    if (!(inside < 0))
        return 0;
    for (int back = 1; outside < 0 && back <= VXR_MIN(step, 3); back++) {
        far = near, inside = outside;
        near = (float)(step - back) * VXR_RENDER_STEP;
        outside = vxr_distance_along(work, ray, near);
    }
    if (!(outside >= 0))
        return 0;
    const float guess = near + (far - near) * (outside / (outside - inside));
    const float there = vxr_distance_along(work, ray, guess);
    if (there < 0)
        far = guess, inside = there;
    else if (there >= 0)
        near = guess, outside = there;
    return near + (far - near) * (outside / (outside - inside));
}

/* The length at which the ray leaves the block of a voxel. */
VXR_INLINE float vxr_block_exit(float origin, float direction, int32_t voxel)
{
    const float face = (float)((voxel & ~7) + (direction > 0 ? VXR_BLOCK_SIDE : 0));
    return direction == 0 ? 1e6f : at_most((face - origin) / direction, 1e6f);
}

/* The length to the first surface, or 0. */
VXR_INLINE float vxr_march(const vxr_surface_render *work, vxr_surface_ray *ray)
{
    const int last = (int)(work->range / VXR_RENDER_STEP) + 1;
    for (int step = 1; step <= last; step++) {
        const vectors at = vxr_along(ray, (float)step * VXR_RENDER_STEP);
        const int32_t x = floor_of(at.x), y = floor_of(at.y), z = floor_of(at.z);
        const vxr_surface_voxels *page = (const vxr_surface_voxels *)vxr_cursor_page(
            &ray->cursor, &work->view, work->home[0] + x, work->home[1] + y, work->home[2] + z);
        if (!page) {
            const float exit = at_most(at_most(vxr_block_exit(ray->origin.x, ray->direction.x, x),
                                               vxr_block_exit(ray->origin.y, ray->direction.y, y)),
                                       vxr_block_exit(ray->origin.z, ray->direction.z, z));
            step = greater(step, (int)(at_least(exit, 0) / VXR_RENDER_STEP));
            continue;
        }
        const vxr_surface_sample nearest = page->samples[vxr_cell_of(x, y, z)];
        if (!nearest.weight || nearest.distance >= VXR_SURFACE_DISTANCE_ONE / 2)
            continue;
        const float length = vxr_crossing_before(work, ray, step);
        if (length > 0)
            return length <= work->range ? length : 0;
    }
    return 0;
}

VXR_INLINE void vxr_put_depth(const vxr_pixels *image, int x, int y, float depth, uint32_t none)
{
    void *row = vxr_pixels_row(image, y);
    if (image->format == VXR_F32)
        ((float *)row)[x] = depth > 0 ? depth : vxr_float_of(none);
    else
        ((uint16_t *)row)[x] = depth < UINT16_MAX - 0.5f ? (uint16_t)truncated(depth + 0.5f) : 0;
}

/* `cube` is NULL, in these two, where there is no surface. */
VXR_INLINE void vxr_put_normal(const vxr_pixels *image, int x, int y, const vxr_surface_cube *cube)
{
    vectors slope = {0, 0, 0};
    if (cube)
        slope.x = vxr_interpolate(cube, 0), slope.y = vxr_interpolate(cube, 1),
        slope.z = vxr_interpolate(cube, 2);
    const float length = root(dot(slope, slope)), none = vxr_float_of(VXR_NAN_BITS);
    float *normal = (float *)vxr_pixels_row(image, y) + 3 * x;
    normal[0] = length > 0 ? slope.x / length : none;
    normal[1] = length > 0 ? slope.y / length : none;
    normal[2] = length > 0 ? slope.z / length : none;
}

VXR_INLINE vxr_surface_colour vxr_colour_beside(const vxr_surface_sample *sample)
{
    return *(const vxr_surface_colour *)((const char *)sample +
                                         offsetof(vxr_surface_voxels, colours));
}

VXR_INLINE void vxr_put_colour(const vxr_pixels *image, int x, int y, const vxr_surface_cube *cube)
{
    float sums[3] = {0, 0, 0}, total = 0;
    VXR_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        if (!cube)
            break;
        const vxr_surface_colour colour = vxr_colour_beside(cube->samples[corner]);
        float share = colour.weight ? 1 : 0;
        VXR_UNROLL
        for (int axis = 0; axis < 3; axis++)
            share *= corner >> axis & 1 ? cube->fraction[axis] : 1 - cube->fraction[axis];
        sums[0] += share * (float)colour.red;
        sums[1] += share * (float)colour.green;
        sums[2] += share * (float)colour.blue;
        total += share;
    }
    const int channels = vxr_format_channels(image->format);
    uint8_t *pixel = (uint8_t *)vxr_pixels_row(image, y) + channels * x;
    for (int i = 0; i < 3; i++)
        pixel[i] = total > 0 ? (uint8_t)at_most(sums[i] / total + 0.5f, 255) : 0;
    if (channels == 4)
        pixel[3] = total > 0 ? 255 : 0;
}

VXR_INLINE void vxr_render_surface(const vxr_surface_render *work, size_t pixel)
{
    const vxr_depth_frame *camera = &work->camera;
    const int x = (int)pixel % work->width, y = (int)pixel / work->width;
    const vectors through = {camera->ray_x[camera->pinhole ? (size_t)x : pixel],
                             camera->ray_y[camera->pinhole ? (size_t)y : pixel], 1};
    const float depth_per_length = 1 / root(dot(through, through));
    const bool has_ray = depth_per_length > 0;
    const vectors unit = scaled(through, depth_per_length);
    const float(*pose)[4] = work->pose;
    vxr_surface_ray ray = {{pose[0][3], pose[1][3], pose[2][3]},
                           {pose[0][0] * unit.x + pose[0][1] * unit.y + pose[0][2] * unit.z,
                            pose[1][0] * unit.x + pose[1][1] * unit.y + pose[1][2] * unit.z,
                            pose[2][0] * unit.x + pose[2][1] * unit.y + pose[2][2] * unit.z},
                           vxr_cursor_nowhere()};
    const float length = has_ray ? vxr_march(work, &ray) : 0;
    vxr_surface_cube cube;
    const bool found = length > 0 && vxr_cube_at(work, &ray, length, &cube);
    if (camera->depth.data)
        vxr_put_depth(&camera->depth, x, y,
                      found ? length * depth_per_length * work->units_per_voxel : 0,
                      has_ray ? VXR_INFINITY_BITS : VXR_NAN_BITS);
    if (work->normals.data)
        vxr_put_normal(&work->normals, x, y, found ? &cube : NULL);
    if (work->colour.data)
        vxr_put_colour(&work->colour, x, y, found ? &cube : NULL);
}

VXR_DECLARE_PASS(vxr_render_surface, vxr_surface_render, 256, 1)

VXR_END_C

#endif
