/* A map's occupied voxels, each with the way that it faces: what pictures are drawn from, and what
 * up is found from. Places are in voxels from the shell's origin, so floats hold them anywhere.
 */
#ifndef VXR_IO_MAP_SHELL_H
#define VXR_IO_MAP_SHELL_H

#include "formats.h"
#include "states.h"
#include "vector.h"

/* The page gets these as they are. */
typedef struct vxr_shell_voxel {
    uint16_t index[3];
    int8_t normal[3];   /* towards free space, 127 long; zero if there is none nearby */
    uint8_t neighbours; /* occupied ones, within two voxels on each axis */
} vxr_shell_voxel;

typedef struct vxr_shell {
    double voxel;      /* the map's, or that doubled until the map fits */
    int32_t origin[3]; /* the voxel of that size that has index 0 here */
    size_t count;
    vxr_shell_voxel *voxels;
} vxr_shell;

vxr_status vxr_shell_create(vxr_shell *shell, const vxr_states *map, size_t most_voxels);
void vxr_shell_destroy(vxr_shell *shell);

static inline vxr_vector vxr_centre_of(const vxr_shell_voxel *voxel)
{
    return (vxr_vector){voxel->index[0] + 0.5F, voxel->index[1] + 0.5F, voxel->index[2] + 0.5F};
}

static inline vxr_vector vxr_normal_of(const vxr_shell_voxel *voxel)
{
    return vxr_scaled((vxr_vector){voxel->normal[0], voxel->normal[1], voxel->normal[2]},
                      1.0F / 127);
}

/* Where a camera stands. One that is absurdly far away is brought nearer. */
vxr_vector vxr_shell_place(const vxr_shell *shell, const vxr_pose *pose);

/* The step at which to walk the voxels for an even sample of a few thousand. It is odd, so that it
 * does not keep time with the blocks. */
static inline size_t vxr_sample_step(const vxr_shell *shell)
{
    return shell->count / 6000 | 1;
}

/* Which way is up (upright.c) */

/* A unit vector: the options' axis, or else the one that levels the floors and tables. The first
 * that is found from any voxels is kept in the options' guesses, and given from then on. */
vxr_vector vxr_find_up(const vxr_shell *shell, const vxr_map_write_options *options);

vxr_vector vxr_up_vector(vxr_up up);
vxr_up vxr_nearest_up(vxr_vector direction);

/* The lowest large surface that faces up. Heights are in the shell's voxels. */
typedef struct vxr_level {
    float area; /* square metres; 0 if there is none */
    float height;
    float bottom;          /* of the things that were seen well below it; or else its height */
    bool is_all_one_layer; /* the whole map is, as a 2D scanner's */
} vxr_level;

vxr_level vxr_find_lowest_level(const vxr_shell *shell, vxr_vector up);

static inline bool vxr_is_lidar_path(const vxr_map_write_options *options, size_t path)
{
    return options->path_is_lidar && options->path_is_lidar[path];
}

#endif
