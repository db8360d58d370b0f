/* What map_file.c dispatches to. Arguments have been checked, and options have their defaults. */
#ifndef VXR_IO_MAP_FORMATS_H
#define VXR_IO_MAP_FORMATS_H

#include <voxrig/io/map_file.h>
#include <voxrig/io/output.h>

#include "base/common.h"
#include "base/snapshot.h"
#include "saved_map.h"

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

/* options->guesses is never NULL. */
typedef vxr_status vxr_map_writer(const char *path, const vxr_saved_map *map,
                                  const vxr_map_write_options *options);

vxr_map_writer vxr_vxm_write, vxr_bt_write, vxr_ot_write, vxr_centres_write, vxr_csv_write,
    vxr_costmap_write, vxr_picture_write, vxr_page_write;

/* Whether the image that goes with a costmap's YAML file could be made. */
vxr_status vxr_costmap_check(const char *path);

/* A failed write may be left for ferror to find. */
vxr_status vxr_vxm_encode(FILE *file, const vxr_saved_map *map);

#endif
