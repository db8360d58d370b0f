/* An unbounded occupancy map, in sparse blocks on a device. docs/map.md gives the rule.
 *
 * Calls on one map may come from any threads and streams; they take effect in the order in which
 * they are made. A failed call leaves the map as it was. */
#ifndef VOXRIG_MAP_H
#define VOXRIG_MAP_H

#include <voxrig/buffer.h>
#include <voxrig/camera.h>
#include <voxrig/snapshot.h>

VXR_BEGIN_API

typedef struct vxr_map vxr_map;

/* The voxels that hold any point from `low` to `high`, in metres. Infinities are allowed. */
typedef struct vxr_box {
    double low[3], high[3];
} vxr_box;

typedef struct vxr_map_options {
    size_t struct_size;
    double voxel;      /* edge in metres; default 0.05 */
    size_t max_memory; /* cap on the blocks and their index, in bytes; default none */
    /* Probabilities. The defaults are OctoMap's: 0.7, 0.4, 0.1192 and 0.971. */
    double hit, miss, lowest, highest;
    bool surface; /* also keep the surface and its colour, for meshes; see docs/surface.md */

    /* What a sensor sees is an obstacle at once, and what moves stays out of the still map. Turn it
     * on for any map that steers a robot; see docs/moving.md. */
    bool moving;
    double hold;   /* seconds that a moving thing stays an obstacle out of view; default 1 */
    double settle; /* seconds after which one that has stopped joins the still map; default 2 */
} vxr_map_options;

vxr_status vxr_map_create(vxr_map **map, vxr_device *device, const vxr_map_options *options);

/* A map that goes on from a tidy snapshot, with its voxel size and rule; options that name others
 * are refused. It has a surface layer if the snapshot has one or the options ask. Blocks. */
vxr_status vxr_map_restore(vxr_map **map, vxr_device *device, const vxr_snapshot *snapshot,
                           const vxr_map_options *options);

/* Waits for the work that still uses the map. */
void vxr_map_destroy(vxr_map **map);
#define vxr_map_destroy(...) vxr_map_destroy_at(VXR_HERE, __VA_ARGS__)
void vxr_map_destroy_at(const char *site, vxr_map **map);

/* The longest ray, in voxels. */
#define VXR_MAX_RAY_VOXELS 4000

typedef struct vxr_ray_options {
    size_t struct_size;
    double max_range;  /* metres; a longer ray is cut here and marks no hit; default 5 */
    double margin;     /* the last metres before a hit free nothing, which spares grazed floors */
    double min_range;  /* a reading nearer than this, along its ray, is passed over; default 0 */
    double free_range; /* rays free nothing beyond this, but still hit; default and at most
                          max_range */
} vxr_ray_options;

/* Integrates one frame, and does not wait for it to end. Close to the memory cap, or if its range
 * holds more than about 30,000 blocks, the call waits until the rays are marked, to learn whether
 * the frame fits (VXR_ERROR_LIMIT if not). It may wait for earlier frames when many are queued. */
vxr_status vxr_map_add_depth(vxr_stream *stream, vxr_map *map, const vxr_camera *camera,
                             vxr_image depth, const vxr_pose *pose, const vxr_ray_options *options);

typedef struct vxr_posed_depth {
    const vxr_camera *camera;
    vxr_image depth;
    vxr_pose pose;
    const vxr_ray_options *options; /* may be NULL */
} vxr_posed_depth;

/* Gives the map that vxr_map_add_depth gives for each frame in turn, but takes up to eight at
 * once. A bad frame is refused before any is added. If memory runs out, the frames before that one
 * stay in the map; `added`, which may be NULL, gets their number. */
vxr_status vxr_map_add_depths(vxr_stream *stream, vxr_map *map, const vxr_posed_depth *frames,
                              size_t count, size_t *added);

/* Integrates a scan, like vxr_map_add_depth. Each element of `points` starts with float x, y, z in
 * the sensor's frame, and is a multiple of 4 bytes long. Points that are not finite, or are at the
 * sensor, are passed over. */
vxr_status vxr_map_add_points(vxr_stream *stream, vxr_map *map, vxr_buffer points,
                              const vxr_pose *pose, const vxr_ray_options *options);

typedef struct vxr_map_stats {
    size_t struct_size;
    double voxel;
    uint64_t frames, blocks, occupied, free;
    size_t memory;           /* bytes of blocks and index, spare ones included */
    size_t spare_memory;     /* the part of it that is held ready for queued frames */
    size_t working_memory;   /* bytes of per-frame marks, which do not grow with the map */
    uint64_t surface_blocks; /* each takes a vxr_surface_voxels of `memory` */
} vxr_map_stats;

/* These three block. The caller owns what they make. */
vxr_status vxr_map_measure(vxr_stream *stream, vxr_map *map, vxr_map_stats *stats);
vxr_status vxr_map_occupied(vxr_stream *stream, vxr_map *map, vxr_voxels **occupied);
vxr_status vxr_map_snapshot(vxr_stream *stream, vxr_map *map, vxr_snapshot **snapshot);

VXR_END_API

#endif
