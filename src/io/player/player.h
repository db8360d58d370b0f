/* A player is opened in player_open.c, and runs in player.c. */
#ifndef VXR_IO_PLAYER_PLAYER_H
#define VXR_IO_PLAYER_PLAYER_H

#include "base/threads.h"
#include "late_check.h"
#include "played_robot.h"
#include "recording.h"
#include "resuming.h"
#include "tracking.h"
#include "trail.h"

/* What the player adds to one sensor of the recording. */
typedef struct vxr_played_sensor {
    vxr_rig_player *player;
    vxr_ray_options rays;
    vxr_stereo_options matching;
    vxr_rig_stage stages[VXR_MAX_RIG_STAGES];
    int stage_count;
    vxr_trail trail;
    vxr_late_check check;
    int queue;
    uint64_t last_round; /* in which it pushed a frame */
} vxr_played_sensor;

/* A thread that plays an input, or without one follows the pipes of poses and joints. */
typedef struct vxr_runner {
    vxr_rig_player *player;
    vxr_input *input;
    uint64_t round; /* counts the times that it has told the rig how far its sensors are */
    const char *name;
    pthread_t thread;
    bool is_started;
    vxr_status status;
    char message[2048];
} vxr_runner;

struct vxr_rig_player {
    vxr_rig_player_info info;
    vxr_recording recording;
    vxr_runner *runners; /* one for each input, and a last one for those pipes */

    /* One for each sensor. */
    const char **names;
    const vxr_sensor **sensors;
    bool *is_lidar;
    vxr_played_sensor *played;
    vxr_rig_camera **cameras;
    vxr_camera_path *paths;

    vxr_rig *rig;
    vxr_resuming resuming;
    vxr_played_robot robot;
    vxr_tracking tracking;
    atomic_bool is_stopping, has_ended;
    pthread_mutex_t lock;
    pthread_cond_t input_ended;
    int running;
};

#endif
