/* Runs the rig that a rig.yaml describes, with a thread for each recording and pipe; see
 * docs/rig.md. One thread at a time, but for vxr_rig_player_stop. */
#ifndef VOXRIG_IO_RIG_PLAYER_H
#define VOXRIG_IO_RIG_PLAYER_H

#include <voxrig/io/map_file.h>
#include <voxrig/io/recording.h>
#include <voxrig/rig.h>

VXR_BEGIN_API

typedef struct vxr_rig_player vxr_rig_player;

typedef struct vxr_rig_player_options {
    size_t struct_size;
    const vxr_ray_options *rays; /* what is not zero overrides the file, for every camera */
    int median; /* the side of a median for the cameras that the file gives no filters */

    /* Its listener, progress and threads serve every recording. The rest is for a `path` that is
     * itself a recording, and is refused beside a rig.yaml. */
    const vxr_recording_options *recording;
} vxr_rig_player_options;

/* Reads a rig.yaml and opens its sources, without waiting for a pipe. `path` may also be a
 * recording, whose depth sensors then make the rig. Blocks. */
vxr_status vxr_rig_player_open(vxr_rig_player **player, const char *path,
                               const vxr_rig_player_options *options);

/* Stops it first, and blocks. */
void vxr_rig_player_close(vxr_rig_player **player);

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_rig_player_info {
    const vxr_map_options *map; /* zero where the file is silent */
    bool is_live;               /* something comes from a pipe; otherwise it is a replay */
    uint64_t frames;            /* in all, with a pose or without; 0 if that is not known */
    int camera_count;
    const char *const *names;
} vxr_rig_player_info;

/* Belongs to the player and never changes. */
const vxr_rig_player_info *vxr_rig_player_describe(const vxr_rig_player *player);

/* Joins the cameras and sets them going, once. The map must outlive the player. */
vxr_status vxr_rig_player_start(vxr_rig_player *player, vxr_device *device, vxr_map *map);

/* Blocks for at most `seconds`, and says whether every camera has ended. One that fails ends alone,
 * unless the map or the device can take no more. */
bool vxr_rig_player_wait(vxr_rig_player *player, double seconds);

/* Ends every camera soon. From any thread or a signal handler; never blocks. */
void vxr_rig_player_stop(vxr_rig_player *player);

/* Blocks until every camera has ended and its frames are in the map. Fails if any camera did. */
vxr_status vxr_rig_player_finish(vxr_rig_player *player);

/* For a player that has started. */
vxr_status vxr_rig_player_measure(vxr_rig_player *player, int camera, vxr_rig_stats *stats);

/* The frames that were never pushed, because their recordings have no pose for them. */
uint64_t vxr_rig_player_skipped(const vxr_rig_player *player);

/* Where each camera has been, evenly thinned to at most 1,024 poses. The array has camera_count
 * paths, and lasts until the next call. */
const vxr_camera_path *vxr_rig_player_paths(vxr_rig_player *player);

VXR_END_API

#endif
