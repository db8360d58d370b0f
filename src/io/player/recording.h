/* A recording is the sources of a plan, open and ready. Its public calls merge their frames by
 * time; the player gives each source a thread instead. */
#ifndef VXR_IO_PLAYER_RECORDING_H
#define VXR_IO_PLAYER_RECORDING_H

#include "io/source/reader.h"
#include "plan.h"
#include "rig_poses.h"

/* One entry of the plan. */
typedef struct vxr_input {
    vxr_rig_entry *entry;
    vxr_source *source;
    vxr_reader *reader;
    int first_sensor; /* among the recording's */

    /* For the merge. */
    vxr_pending *next;
    bool has_ended;
    bool lacks_poses; /* and is played only because it is tracked */
} vxr_input;

struct vxr_recording {
    bool is_tracked; /* set before it is loaded */
    vxr_rig_plan plan;
    vxr_rig_poses poses;
    vxr_input *inputs; /* plan.entry_count of them */
    int sensor_count;
    vxr_sensor *sensors;  /* they own their names */
    vxr_trajectory *body; /* the rig's poses, if they are in a file */
    bool is_live;
    double origin; /* the time that `start` counts from */

    /* For the merge. */
    vxr_recorded_frame frame;
    vxr_pose body_pose;
    uint64_t unposed;
    bool has_started;
};

/* Whether vxr_recording_load would take `path` as a rig.yaml. */
vxr_status vxr_path_is_rig(const char *path, const vxr_recording_options *options, bool *is_rig);

/* Both fill a zeroed recording, which needs releasing even if they fail. */
vxr_status vxr_recording_load(vxr_recording *recording, const char *path,
                              const vxr_recording_options *options);
vxr_status vxr_recording_simulate(vxr_recording *recording, vxr_device *device,
                                  const vxr_sim_rig *rig, const vxr_recording_options *options);
void vxr_recording_release(vxr_recording *recording);

/* Ends all decoding; the recording can then only be released. */
void vxr_recording_destroy_readers(vxr_recording *recording);

#endif
