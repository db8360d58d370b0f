/* A sensor's route in the terms of tf buffers, and its pose at any moment. Whoever makes one feeds
 * its buffers: a bag's pose feed, or a live input. */
#ifndef VXR_IO_BAG_SENSOR_POSES_H
#define VXR_IO_BAG_SENSOR_POSES_H

#include "routes.h"

typedef struct vxr_buffer_leg {
    vxr_tf_buffer *buffer; /* NULL if there is no such leg */
    int from, to;
} vxr_buffer_leg;

/* Free `timed_links` with vxr_free. */
typedef struct vxr_sensor_poses {
    vxr_route route;
    vxr_buffer_leg to_body, topic, to_world, from_cloud;
    vxr_trajectory *file; /* in place of `topic`; borrowed */
    bool file_is_timed;
    const vxr_tf_link **timed_links; /* that its frames wait for */
    size_t timed_count, timed_capacity;
    bool moves;
    bool follows_time; /* it moves, and its poses can be found for any time */
} vxr_sensor_poses;

vxr_status vxr_sensor_poses_wait_for(vxr_sensor_poses *poses, const vxr_tf_link *link);

/* `position` counts the sensor's frames, for a pose file that has no times. */
vxr_tf_outcome vxr_sensor_poses_find(const vxr_sensor_poses *poses, vxr_tf_moment moment,
                                     uint64_t position, vxr_pose *pose);

/* What carries a cloud's points into its sensor's frame, if its route has a from_cloud. */
vxr_tf_outcome vxr_sensor_poses_find_cloud(const vxr_sensor_poses *poses, vxr_tf_moment moment,
                                           const vxr_pose *sensor_pose, vxr_pose *to_sensor);

#endif
