/* The robot that a player keeps out of the map, and where its postures come from. */
#ifndef VXR_IO_PLAYER_PLAYED_ROBOT_H
#define VXR_IO_PLAYER_PLAYED_ROBOT_H

#include <stdatomic.h>

#include "io/formats/urdf/joint_file.h"
#include "line_pipe.h"
#include "recording.h"
#include "robot_view.h"

typedef struct vxr_played_robot {
    vxr_jointed_robot body; /* its robot is NULL if there is none */
    vxr_listener listener;
    int input_count, sensor_count;
    vxr_tf_buffer **buffers; /* by input; in each, the links are the first frames */
    vxr_robot_view *views;   /* by sensor */
    _Atomic uint64_t skipped;

    /* For a live rig whose joint values come down a pipe. */
    vxr_line_pipe pipe;
    vxr_joint_columns columns;
    vxr_rig *rig;
} vxr_played_robot;

/* Fills a zeroed one, and the rig's options in the plan. It needs destroying even after a failure.
 */
vxr_status vxr_played_robot_open(vxr_played_robot *played, vxr_recording *recording,
                                 const vxr_rig_player_options *options);
void vxr_played_robot_destroy(vxr_played_robot *played);

/* Its pipe, which may not be open, set to feed this rig. */
vxr_line_pipe *vxr_played_robot_pipe(vxr_played_robot *played, vxr_rig *rig);

/* Gives an observation its link_poses, if tf is to. False if the frame must be skipped for want of
 * them. For the thread of the sensor's input. */
bool vxr_played_robot_pose(vxr_played_robot *played, int sensor, vxr_observation *observation);

#endif
