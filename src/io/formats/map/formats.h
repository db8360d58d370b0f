/* What map_file.c dispatches to. Arguments have been checked, and options have their defaults. */
#ifndef VXR_IO_MAP_FORMATS_H
#define VXR_IO_MAP_FORMATS_H

#include <voxrig/io/map_file.h>
#include <voxrig/io/output.h>

#include "base/common.h"
#include "base/snapshot.h"

/* Reading */

/* A file's bytes, which start with its format's signature. */
typedef struct vxr_map_source {
    const char *name;
    const uint8_t *bytes;
    size_t size;
    vxr_map_read_options options;
} vxr_map_source;

#define VXR_VXM_SIGNATURE "\x89VXM\r\n\x1a\n"
#define VXR_BT_SIGNATURE "# Octomap OcTree binary file"
#define VXR_OT_SIGNATURE "# Octomap OcTree file"

/* The caller tidies the snapshot, or after a failure destroys it. */
typedef vxr_status vxr_map_reader(const vxr_map_source *source, vxr_snapshot **snapshot);

vxr_map_reader vxr_vxm_read, vxr_bt_read, vxr_ot_read;

/* vxr_snapshot_create, within the source's limit on memory. */
vxr_status vxr_map_source_allocate(const vxr_map_source *source, vxr_snapshot **snapshot,
                                   double voxel, uint64_t blocks);

/* Writing */

typedef vxr_status vxr_map_writer(const char *path, const vxr_snapshot *snapshot,
                                  const vxr_map_write_options *options);

vxr_map_writer vxr_vxm_write, vxr_bt_write, vxr_ot_write, vxr_centres_write, vxr_csv_write,
    vxr_costmap_write, vxr_picture_write, vxr_page_write;

/* Whether the image that goes with a costmap's YAML file could be made. */
vxr_status vxr_costmap_check(const char *path);

/* A string in double quotes, which JSON and YAML both read and which is harmless inside HTML. */
void vxr_write_quoted(FILE *file, const char *text);

/* The order of a tidy snapshot, for qsort and bsearch. It looks at the coordinates alone. */
static inline int vxr_block_order(const void *first, const void *second)
{
    const vxr_block *a = first, *b = second;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    if (a->y != b->y)
        return a->y < b->y ? -1 : 1;
    return (a->z > b->z) - (a->z < b->z);
}

/* The index of a block's voxel on each axis. */
static inline void vxr_block_voxel(const vxr_block *block, int place, int32_t index[3])
{
    const vxr_voxel voxel = vxr_voxel_of(block->x, block->y, block->z, place);
    index[0] = voxel.x;
    index[1] = voxel.y;
    index[2] = voxel.z;
}

#endif
