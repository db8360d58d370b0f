/* The occupied voxels as a list: their centres in .ply and .pcd, and their indices in .csv. */
#include "formats.h"

#include <inttypes.h>
#include <stdlib.h>

#include <voxrig/io/cloud_file.h>

/* Up to this index, a float is within a 256th of a voxel of the centre. */
#define FLOAT_REACH (1 << 16)

typedef struct centres {
    const vxr_voxel *voxels;
    double voxel;
} centres;

static void centre_of(const void *data, size_t index, vxr_cloud_point *point)
{
    const centres *list = data;
    point->position[0] = (list->voxels[index].x + 0.5) * list->voxel;
    point->position[1] = (list->voxels[index].y + 0.5) * list->voxel;
    point->position[2] = (list->voxels[index].z + 0.5) * list->voxel;
}

static bool needs_doubles(const vxr_voxels *occupied)
{
    for (size_t i = 0; i < occupied->count; i++) {
        const vxr_voxel at = occupied->voxels[i];
        if (abs(at.x) > FLOAT_REACH || abs(at.y) > FLOAT_REACH || abs(at.z) > FLOAT_REACH)
            return true;
    }
    return false;
}

vxr_status vxr_centres_write(const char *path, const vxr_snapshot *snapshot,
                             const vxr_map_write_options *options)
{
    vxr_voxels *occupied = NULL;
    VXR_TRY(vxr_snapshot_occupied(snapshot, &occupied));
    const centres list = {occupied->voxels, snapshot->voxel};
    const bool doubles = needs_doubles(occupied);
    const vxr_status status = vxr_cloud_file_write(
        path, VXR_OPTIONS(vxr_cloud, .count = occupied->count, .point = centre_of, .data = &list,
                          .doubles = doubles));
    if (status == VXR_OK && doubles)
        vxr_warn(options->listener,
                 "%s has 64-bit coordinates, as the map is too far from the origin for 32 bits; "
                 "some programs round or refuse them",
                 path);
    vxr_voxels_destroy(&occupied);
    return status;
}

vxr_status vxr_csv_write(const char *path, const vxr_snapshot *snapshot,
                         const vxr_map_write_options *options)
{
    (void)options;
    vxr_voxels *occupied = NULL;
    VXR_TRY(vxr_snapshot_occupied(snapshot, &occupied));
    vxr_output *output = NULL;
    vxr_status status = vxr_output_create(&output, path);
    if (status == VXR_OK) {
        FILE *file = vxr_output_file(output);
        fputs("x,y,z\n", file);
        for (size_t i = 0; i < occupied->count && !ferror(file); i++) {
            const vxr_voxel at = occupied->voxels[i];
            fprintf(file, "%" PRId32 ",%" PRId32 ",%" PRId32 "\n", at.x, at.y, at.z);
        }
        status = vxr_output_finish(&output, VXR_OK);
    }
    vxr_voxels_destroy(&occupied);
    return status;
}
