/* All that a frame needs beside its readings: its poses, and how to read its message. */
#ifndef VXR_IO_BAG_FRAME_PLAN_H
#define VXR_IO_BAG_FRAME_PLAN_H

#include "frame_queue.h"
#include "readings.h"
#include "sensor_poses.h"

/* One sensor's frames, as they go by. */
typedef struct vxr_sensor_stream {
    const vxr_surveyed *topic;
    const vxr_sensor_poses *poses;
    const vxr_depth_units *units; /* NULL if its frames all have the sensor's */
    double largest_unit;
    double reach;         /* seconds before and after a frame's stamp for which it needs poses */
    bool has_sweeps;      /* whose motion can be corrected */
    double time_offset;   /* that the reader adds to the frames' own times */
    double partner_reach; /* and within which its partner's picture must lie */
    vxr_stamps seen;
    uint64_t given;
} vxr_sensor_stream;

void vxr_sensor_stream_start(vxr_sensor_stream *stream, const vxr_survey *survey,
                             const vxr_source *source, const vxr_sensor_poses *poses, int sensor);

/* Whether a message names another frame than its topic's others, where that matters. */
bool vxr_is_in_other_frame(const vxr_sensor_stream *stream, const vxr_ros_message *message);

/* Fills the pending frame's pose and its details, or says what it lacks. `picture` is its
 * partner's, or NULL. */
vxr_status vxr_plan_frame(vxr_sensor_stream *stream, const vxr_queued_frame *frame,
                          const vxr_queued_frame *picture, vxr_pending *pending);

#endif
