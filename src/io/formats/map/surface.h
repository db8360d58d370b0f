/* A map's occupied voxels, each with the way that it faces: what pictures are drawn from, and what
 * up is found from. Places are in voxels from the surface's origin, so floats hold them anywhere.
 */
#ifndef VXR_IO_MAP_SURFACE_H
#define VXR_IO_MAP_SURFACE_H

#include "formats.h"
#include "vector.h"

/* The page gets these as they are. */
typedef struct vxr_surface_voxel {
    uint16_t index[3];
    int8_t normal[3]; /* towards free space, 127 long; zero if there is none nearby */
    uint8_t spare;
} vxr_surface_voxel;

typedef struct vxr_surface {
    double voxel;      /* the snapshot's, or that doubled until the map fits */
    int32_t origin[3]; /* the voxel of that size that has index 0 here */
    size_t count;
    vxr_surface_voxel *voxels;
} vxr_surface;

vxr_status vxr_surface_create(vxr_surface *surface, const vxr_snapshot *snapshot,
                              size_t most_voxels);
void vxr_surface_destroy(vxr_surface *surface);

static inline vxr_vector vxr_centre_of(const vxr_surface_voxel *voxel)
{
    return (vxr_vector){voxel->index[0] + 0.5F, voxel->index[1] + 0.5F, voxel->index[2] + 0.5F};
}

static inline vxr_vector vxr_normal_of(const vxr_surface_voxel *voxel)
{
    return vxr_scaled((vxr_vector){voxel->normal[0], voxel->normal[1], voxel->normal[2]},
                      1.0F / 127);
}

/* Where a camera stands. One that is absurdly far away is brought nearer. */
vxr_vector vxr_surface_place(const vxr_surface *surface, const vxr_pose *pose);

/* The step at which to walk the voxels for an even sample of a few thousand. It is odd, so that it
 * does not keep time with the blocks. */
static inline size_t vxr_sample_step(const vxr_surface *surface)
{
    return surface->count / 6000 | 1;
}

/* Which way is up (upright.c) */

/* A unit vector: the options' axis, or else the one that levels the floors and tables. */
vxr_vector vxr_find_up(const vxr_surface *surface, const vxr_map_write_options *options);

vxr_vector vxr_up_vector(vxr_up up);
vxr_up vxr_nearest_up(vxr_vector direction);

/* The height along `up` of the lowest large surface that faces up, if there is one. */
bool vxr_find_floor(const vxr_surface *surface, vxr_vector up, float *height);

#endif
