/* Puts the frames of several sensors in order of time, and then of sensor. Each sensor says how
 * early its frames that are still to come may be, and a frame is due once none can come before it.
 */
#ifndef VXR_IO_BAG_FRAME_QUEUE_H
#define VXR_IO_BAG_FRAME_QUEUE_H

#include "bag.h"

typedef struct vxr_turn {
    double time;
    int sensor;
    uint64_t serial;
} vxr_turn;

typedef struct vxr_queued_frame {
    vxr_turn turn;
    vxr_bag_message message; /* owns its data; they are NULL if it keeps only its place */
    double stamp;            /* as its header has it */
    bool is_in_other_frame;
    bool is_doubtful; /* its time came twice */
} vxr_queued_frame;

typedef struct vxr_frame_queue {
    vxr_queued_frame *heap; /* the earliest first */
    size_t count, capacity;
    /* A tournament: the sensors' horizons from [sensors] on, and the earliest of all at [1]. */
    vxr_turn *horizons;
    size_t sensors;
} vxr_frame_queue;

/* Every horizon must then be set. */
vxr_status vxr_frame_queue_create(vxr_frame_queue *queue, int sensors);
void vxr_frame_queue_destroy(vxr_frame_queue *queue);

/* No frame of the sensor is still to come from before `time`, which is infinite after its last. */
void vxr_frame_queue_set_horizon(vxr_frame_queue *queue, int sensor, double time);

/* The frame's data are the queue's, after a failure too. */
vxr_status vxr_frame_queue_push(vxr_frame_queue *queue, const vxr_queued_frame *frame);
vxr_queued_frame vxr_frame_queue_pop(vxr_frame_queue *queue);

/* The first frame if it is due, or NULL. */
const vxr_queued_frame *vxr_frame_queue_due(const vxr_frame_queue *queue);

/* The time of the next frame, or one before it; infinite if there is none. */
double vxr_frame_queue_earliest(const vxr_frame_queue *queue);

#endif
