/* A player's tracking: its options, and the poses that it finds. */
#ifndef VXR_IO_PLAYER_TRACKING_H
#define VXR_IO_PLAYER_TRACKING_H

#include <pthread.h>

#include <voxrig/io/rig_player.h>

#include "recording.h"

typedef struct vxr_tracking {
    vxr_track_options options;
    vxr_pose start;
    bool keep_trajectory;
    int body_sensor; /* the one whose poses are the trajectory; -1 if all place one body */

    pthread_mutex_t lock; /* for what follows */
    uint64_t counts[VXR_TRACK_LOST + 1];
    vxr_tracked *trajectory;
    size_t count, capacity;
    bool is_incomplete;
} vxr_tracking;

/* Lays the options over the plan's, and has the plan's rig track if either asks for it. */
vxr_status vxr_tracking_set_up(vxr_tracking *tracking, vxr_recording *recording,
                               const vxr_rig_player_options *options);

/* Whether rig.yaml fixes this camera in the world, so that it is not tracked. */
bool vxr_tracking_leaves_out(const vxr_recording *recording, const vxr_rig_entry *entry);

#endif
