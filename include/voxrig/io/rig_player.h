/* Plays a recording, or the rig that a rig.yaml describes, into a map, with a thread for each
 * recording and pipe; see docs/rig.md. One thread at a time, but for vxr_rig_player_stop. */
#ifndef VOXRIG_IO_RIG_PLAYER_H
#define VOXRIG_IO_RIG_PLAYER_H

#include <voxrig/io/map_file.h>
#include <voxrig/io/recording.h>
#include <voxrig/rig.h>
#include <voxrig/sim.h>

VXR_BEGIN_API

typedef struct vxr_rig_player vxr_rig_player;

/* One sensor's own ranges. This comes in arrays, and so never grows. */
typedef struct vxr_sensor_rays {
    const char *sensor; /* its name or its topic */
    const vxr_ray_options *rays;
} vxr_sensor_rays;

/* What is not zero here overrides a rig.yaml. All of it is copied. What can have no effect on the
 * recording is warned of. */
typedef struct vxr_rig_player_options {
    size_t struct_size;
    const vxr_ray_options *rays; /* for every sensor */
    int median; /* the width of a median for the cameras that the file gives no filters */

    /* Its listener, namer, progress, threads, choice of frames, skip_bad, reconnect, colour and
     * no_colour serve every recording. The rest is for a `path` that is itself a recording, and is
     * refused beside a rig.yaml. */
    const vxr_recording_options *recording;

    int median_height;                        /* default its width */
    const vxr_depth_filter_options *clean_up; /* for the same cameras, after the median */
    const vxr_stereo_options *matching;       /* for every pair */

    const vxr_sensor_rays *sensor_rays; /* these override `rays` in turn */
    int sensor_ray_count;

    const vxr_map_options *map; /* passed on to vxr_rig_player_info; a surface asks for colour */
    double window, half_life;   /* forgetting, as in vxr_rig_options */

    bool stop_at_failure; /* in a replay, a sensor that fails ends all the others too */
    bool is_timed;        /* as in vxr_rig_options */

    /* For lidars alone, given no voxel and no max_range, both are chosen by the first scans. */
    bool has_voxel;     /* the map exists already, so only the ranges are chosen */
    vxr_listener notes; /* kept; hears of such choices, and of the floor that `level` takes */

    bool no_moving; /* a live rig's map has the moving layer, unless this or a rig.yaml says not */

    /* With tracking (see track.h) a recording needs no poses; any that it has are odometry. */
    bool track;
    bool localise; /* implies `track` */
    bool level;
    bool keep_trajectory;
    const char *start_pose; /* a file as for `mounting` */

    /* A robot whose body is kept out of the map; see docs/robot.md. */
    const char *robot;      /* a URDF */
    const char *joints;     /* a file or pipe of joint values, in place of a bag's own */
    const char *robot_link; /* as in vxr_rig_options */
    double padding;
} vxr_rig_player_options;

/* Opens a recording, or a rig.yaml and its sources, without waiting for a pipe. Blocks. */
vxr_status vxr_rig_player_open(vxr_rig_player **player, const char *path,
                               const vxr_rig_player_options *options);

typedef struct vxr_sim_rig {
    size_t struct_size;
    const vxr_sim_options *sim;
    int stereo_pairs; /* so many of the simulator's cameras, the last ones, are pairs */
    int frames;       /* of each camera, spread over one turn; default 40 */
} vxr_sim_rig;

/* The same for simulated cameras, named "depth N" and "stereo N", which are drawn on `device`. That
 * must outlive the player. */
vxr_status vxr_rig_player_open_sim(vxr_rig_player **player, vxr_device *device,
                                   const vxr_sim_rig *rig, const vxr_rig_player_options *options);

/* Stops it first, and blocks. */
void vxr_rig_player_close(vxr_rig_player **player);

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_rig_player_info {
    const vxr_map_options *map; /* to make the map with; zero where nothing asks for a value */
    bool is_live;               /* something comes from a pipe; otherwise it is a replay */
    uint64_t frames;            /* in all, as vxr_recording_total counts them */
    int camera_count;           /* lidars count too */
    const char *const *names;
    const vxr_sensor *const *sensors;
    const bool *is_lidar; /* one for each camera, as vxr_map_write_options takes it */
    bool is_tracked;
} vxr_rig_player_info;

/* Belongs to the player and never changes. */
const vxr_rig_player_info *vxr_rig_player_describe(const vxr_rig_player *player);

/* As vxr_recording_check_output. */
vxr_status vxr_rig_player_check_output(const vxr_rig_player *player, const char *path);

#define VXR_EVERY_CAMERA (-1)

/* Gives a camera a stage of the program's own, before the player starts. */
vxr_status vxr_rig_player_add_stage(vxr_rig_player *player, int camera, vxr_rig_stage stage);

/* Joins the cameras and sets them going, once. The map must outlive the player. If it has frames
 * already, this blocks for the first new one, to warn of a recording that is played twice. */
vxr_status vxr_rig_player_start(vxr_rig_player *player, vxr_device *device, vxr_map *map);

/* Blocks for at most `seconds`, and says whether every camera has ended. One that fails ends alone,
 * unless the map or the device can take no more. */
bool vxr_rig_player_wait(vxr_rig_player *player, double seconds);

/* Ends every camera soon. From any thread or a signal handler; never blocks. */
void vxr_rig_player_stop(vxr_rig_player *player);

/* Blocks until every camera has ended and its frames are in the map. Fails if any camera did. */
vxr_status vxr_rig_player_finish(vxr_rig_player *player);

/* For a player that has started. `camera` may be VXR_EVERY_CAMERA. */
vxr_status vxr_rig_player_measure(vxr_rig_player *player, int camera, vxr_rig_stats *stats);

/* The frames that were never pushed, because their recordings have no pose for them. */
uint64_t vxr_rig_player_skipped(const vxr_rig_player *player);

/* The frames that could not be read, under `skip_bad`. */
uint64_t vxr_rig_player_bad(const vxr_rig_player *player);

/* How many of info->frames the player has got past, whatever became of them. */
uint64_t vxr_rig_player_position(const vxr_rig_player *player);

/* The frames that tracking has ended in this state so far. */
uint64_t vxr_rig_player_tracked(vxr_rig_player *player, vxr_track_state state);

/* For a player with `keep_trajectory` that has finished: what tracking found for each frame, by an
 * `index` from 0, and then NULL. It belongs to the player. Where the sensors bring their own poses
 * and so share no body, the frames are the first sensor's. */
vxr_status vxr_rig_player_trajectory(vxr_rig_player *player, size_t index,
                                     const vxr_tracked **found);

/* The same as TUM rows, with a # before those that are partly guesses. */
vxr_status vxr_rig_player_write_trajectory(vxr_rig_player *player, const char *path);

/* Where each camera has been, evenly thinned to at most 1,024 poses. The array has camera_count
 * paths, and lasts until the next call. */
const vxr_camera_path *vxr_rig_player_paths(vxr_rig_player *player);

VXR_END_API

#endif
