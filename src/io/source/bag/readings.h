/* A frame's readings, from its messages. The source plans what to do, and any thread does it. */
#ifndef VXR_IO_BAG_READINGS_H
#define VXR_IO_BAG_READINGS_H

#include "io/ros/message.h"
#include "io/source/source.h"

/* How many poses, evenly spaced, describe the motion around a sweep's stamp. */
#define VXR_SWEEP_POSES 65

/* A pending frame's details. */
typedef struct vxr_reading_plan {
    vxr_ros_message message; /* its data are the pending frame's */
    vxr_ros_message picture; /* as are those of its partner's; of no kind if there is none */
    double unit_ratio;       /* of its unit of depth to its sensor's */
    bool is_carried;         /* into its sensor's frame, by this: */
    vxr_pose to_sensor;
    bool drops_times;
    size_t motion_count;
    vxr_timed_pose motion[VXR_SWEEP_POSES];
} vxr_reading_plan;

/* Both do as vxr_source_calls.decode. The second names the frame in a failure. */
vxr_status vxr_decode_planned(const vxr_sensor *sensor, vxr_pending *pending);
vxr_status vxr_decode_readings(const vxr_source *source, vxr_pending *pending);

#endif
