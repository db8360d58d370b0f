#include "partner_queue.h"

#include <math.h>

void vxr_partner_queue_destroy(vxr_partner_queue *queue)
{
    vxr_frame_queue_destroy(&queue->later);
    vxr_free((char *)queue->latest.message.ros.data.start);
}

size_t vxr_partner_queue_advance(vxr_partner_queue *queue, double time)
{
    size_t bytes = 0;
    while (queue->later.count && queue->later.heap->turn.time <= time) {
        const vxr_queued_frame next = vxr_frame_queue_pop(&queue->later);
        const bool is_later = !queue->has_latest || next.turn.time >= queue->latest.turn.time;
        const vxr_chars unwanted = (is_later ? &queue->latest : &next)->message.ros.data;
        bytes += unwanted.length;
        vxr_free((char *)unwanted.start);
        if (is_later)
            queue->latest = next;
        queue->has_latest = true;
    }
    return bytes;
}

const vxr_queued_frame *vxr_partner_queue_nearest(const vxr_partner_queue *queue, double time,
                                                  double within)
{
    const double behind = queue->has_latest ? time - queue->latest.turn.time : INFINITY;
    const double ahead = queue->later.count ? queue->later.heap->turn.time - time : INFINITY;
    if (fmin(behind, ahead) > within)
        return NULL;
    return behind <= ahead ? &queue->latest : queue->later.heap;
}
