/* A partner's pictures as the bag goes by, of which each frame takes the nearest in time. */
#ifndef VXR_IO_BAG_PARTNER_QUEUE_H
#define VXR_IO_BAG_PARTNER_QUEUE_H

#include "frame_queue.h"
#include "stamps.h"

/* It starts as zeros. */
typedef struct vxr_partner_queue {
    vxr_frame_queue later;   /* than the time that it has reached */
    vxr_queued_frame latest; /* that is not */
    bool has_latest;
    vxr_stamps seen;
} vxr_partner_queue;

void vxr_partner_queue_destroy(vxr_partner_queue *queue);

/* Forgets the pictures that no frame at `time` or later can take, and returns their bytes. */
size_t vxr_partner_queue_advance(vxr_partner_queue *queue, double time);

/* After advancing to `time`: the nearest, if it is within so many seconds; else NULL. */
const vxr_queued_frame *vxr_partner_queue_nearest(const vxr_partner_queue *queue, double time,
                                                  double within);

#endif
