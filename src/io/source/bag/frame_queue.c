#include "frame_queue.h"

#include <math.h>

vxr_status vxr_frame_queue_create(vxr_frame_queue *queue, int sensors)
{
    *queue =
        (vxr_frame_queue){.horizons = vxr_alloc(2 * (size_t)sensors, sizeof(vxr_turn), "sensors"),
                          .sensors = (size_t)sensors};
    return queue->horizons ? VXR_OK : VXR_ERROR_MEMORY;
}

void vxr_frame_queue_destroy(vxr_frame_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        vxr_free((char *)queue->heap[i].message.ros.data.start);
    vxr_free(queue->heap);
    vxr_free(queue->horizons);
}

static bool precedes(vxr_turn a, vxr_turn b)
{
    if (a.time != b.time)
        return a.time < b.time;
    return a.sensor != b.sensor ? a.sensor < b.sensor : a.serial < b.serial;
}

void vxr_frame_queue_set_horizon(vxr_frame_queue *queue, int sensor, double time)
{
    vxr_turn *horizons = queue->horizons;
    size_t at = queue->sensors + (size_t)sensor;
    horizons[at] = (vxr_turn){time, sensor, UINT64_MAX};
    for (; at > 1; at /= 2)
        horizons[at / 2] = horizons[precedes(horizons[at], horizons[at ^ 1]) ? at : at ^ 1];
}

vxr_status vxr_frame_queue_push(vxr_frame_queue *queue, const vxr_queued_frame *frame)
{
    if (vxr_reserve(&queue->heap, &queue->capacity, queue->count + 1, sizeof *frame, "frames")) {
        vxr_free((char *)frame->message.ros.data.start);
        return VXR_ERROR_MEMORY;
    }
    vxr_queued_frame *heap = queue->heap;
    size_t at = queue->count++;
    for (; at > 0 && precedes(frame->turn, heap[(at - 1) / 2].turn); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = *frame;
    return VXR_OK;
}

vxr_queued_frame vxr_frame_queue_pop(vxr_frame_queue *queue)
{
    vxr_queued_frame *heap = queue->heap;
    const vxr_queued_frame earliest = heap[0], last = heap[--queue->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && precedes(heap[child + 1].turn, heap[child].turn);
        if (!precedes(heap[child].turn, last.turn))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

const vxr_queued_frame *vxr_frame_queue_due(const vxr_frame_queue *queue)
{
    return queue->count && precedes(queue->heap->turn, queue->horizons[1]) ? queue->heap : NULL;
}

double vxr_frame_queue_earliest(const vxr_frame_queue *queue)
{
    return fmin(queue->count ? queue->heap->turn.time : INFINITY, queue->horizons[1].time);
}
