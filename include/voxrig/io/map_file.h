/* Map files and pictures of maps; docs/formats.md describes each. These calls block. */
#ifndef VOXRIG_IO_MAP_FILE_H
#define VOXRIG_IO_MAP_FILE_H

#include <stdio.h>

#include <voxrig/map.h>
#include <voxrig/mesh.h>
#include <voxrig/option_namer.h>
#include <voxrig/pose.h>
#include <voxrig/snapshot.h>
#include <voxrig/up.h>

VXR_BEGIN_API

typedef struct vxr_map_read_options {
    size_t struct_size;
    size_t max_memory; /* a map whose blocks need more bytes is refused at once; default 4 GiB */
    vxr_listener listener;
    vxr_option_namer *namer; /* for messages; may be NULL */
} vxr_map_read_options;

/* Reads .vxm, or OctoMap's .bt or .ot, into a tidy snapshot that the caller owns. The format is
 * told from the contents, and "-" is stdin. */
vxr_status vxr_map_file_read(const char *path, vxr_snapshot **snapshot,
                             const vxr_map_read_options *options);

/* The same for a file's bytes; `name` is for messages. */
vxr_status vxr_map_file_decode(const char *name, const void *bytes, size_t size,
                               vxr_snapshot **snapshot, const vxr_map_read_options *options);

/* "vxm", "bt" or "ot" (static strings) if a regular file starts as such a map does, else NULL. */
const char *vxr_map_file_kind(const char *path);

/* Where one camera or lidar was, in order of time. */
typedef struct vxr_camera_path {
    const char *name; /* UTF-8; may be NULL */
    const vxr_pose *poses;
    size_t count;
} vxr_camera_path;

/* What the first save of a run had to guess, so that later ones agree with it. Start it zeroed, and
 * use it for one save at a time, with the same options. */
typedef struct vxr_map_guesses {
    bool has_up, has_band, floor_is_doubtful;
    double up[3]; /* a unit vector */
    double band_low, band_high;
    double reserved[4];
} vxr_map_guesses;

/* These shape the pictures and the costmap. No 3D map is moved or turned by them. */
typedef struct vxr_map_write_options {
    size_t struct_size;
    vxr_up up; /* by default found from the camera paths and the map's own surfaces */
    /* The heights along `up`, in the map's own metres, that the costmap looks at. If both are 0:
     * from just above the floor to 1.5 m above it. */
    double band_low, band_high;
    const vxr_camera_path *paths;
    size_t path_count;
    const char *title; /* UTF-8; default the file's name */
    vxr_listener listener;
    vxr_option_namer *namer; /* for messages; may be NULL */
    bool level; /* turn the costmap's frame from the up axis until the floor is level */
    vxr_map_guesses *guesses;  /* read, and filled in; may be NULL */
    vxr_listener notes;        /* hears each guess; without it, the listener hears doubtful ones */
    const bool *path_is_lidar; /* one for each path; NULL if all are cameras' */
    const vxr_mesh_options *mesh; /* for the surface in pictures; may be NULL */

    /* For the costmap, as in query.h. With local_ground the band counts from the ground, which is
     * sought at every height. Any of the last three makes it an inflated one. */
    bool local_ground;
    double max_slope;
    double inflation_radius, inscribed_radius, cost_scaling_factor;
} vxr_map_write_options;

/* Writes a tidy snapshot, whole or not at all. The extension, in any letter case, picks the format:
 *
 *   .vxm              everything, without loss; also for "-", which is stdout
 *   .bt, .ot          OctoMap's trees: occupied and free, or every log-odds
 *   .ply, .pcd, .csv  the occupied voxels: their centres, or in .csv their indices
 *   .yaml             nav2's costmap, with its .pgm beside it
 *   .png, .html       a picture, and a page on which to turn the map about */
vxr_status vxr_map_file_write(const char *path, const vxr_snapshot *snapshot,
                              const vxr_map_write_options *options);

/* The same straight from a map, of which it makes no copy: a 3D format takes under a tenth of the
 * map's memory. Other threads may go on changing the map. Each block is then as it was at some
 * moment of the save, and those that are added meanwhile are left out. A costmap also gets the
 * map's moving obstacles. */
vxr_status vxr_map_file_save(const char *path, vxr_stream *stream, vxr_map *map,
                             const vxr_map_write_options *options);

/* Writes .vxm to an open file, such as one from open_memstream, and flushes it. */
vxr_status vxr_map_file_encode(FILE *file, const vxr_snapshot *snapshot);

/* Whether the extension is one of those (VXR_ERROR_ARGUMENT if not) and the file could be made, so
 * that a long job can fail before it starts. */
vxr_status vxr_map_file_check(const char *path);

VXR_END_API

#endif
