/* A sender's pieces: the changes that wait to be sent, and what was last sent of each, for repairs.
 */
#ifndef VXR_IO_SHARE_OUTBOX_H
#define VXR_IO_SHARE_OUTBOX_H

#include <sys/queue.h>

#include <voxrig/map_edit.h>

#include "packet.h"

/* How soon a change should go. */
typedef enum vxr_urgency {
    VXR_NEWS,   /* a block that has come or gone, or shows something else */
    VXR_HINT,   /* a few voxels do: a small thing, or noise */
    VXR_DETAIL, /* only values and edges have moved */
    VXR_URGENCIES,
} vxr_urgency;

/* Each is first come, first served, so a piece that keeps changing holds up no other. */
TAILQ_HEAD(vxr_outbox_queue, vxr_outgoing);

typedef struct vxr_outbox {
    vxr_place_table pieces;
    struct vxr_outbox_queue queues[VXR_URGENCIES];
    size_t waiting, bytes;

    struct vxr_log_line *log; /* by version */
    size_t log_count, log_capacity;
    size_t removals; /* among the log's pieces */
    uint64_t latest, floor;

    uint64_t listings; /* how often changes have been taken */
    size_t first_left; /* of the first changes, the pieces that have not been sent */
} vxr_outbox;

void vxr_outbox_init(vxr_outbox *outbox);
void vxr_outbox_finish(vxr_outbox *outbox);
size_t vxr_outbox_memory(const vxr_outbox *outbox);

/* After a failure, the same changes or later ones from the same moment may be taken again. */
vxr_status vxr_outbox_take(vxr_outbox *outbox, const vxr_map_changes *changes, bool with_surface,
                           double now);

/* Gives versions to the pieces that have waited since `since` or longer, and adds them to the body
 * until it is full or has `enough` bytes. */
vxr_status vxr_outbox_send(vxr_outbox *outbox, vxr_urgency urgency, double since, double enough,
                           vxr_packet_body *body);

/* Adds the pieces of a span again, and returns the last version that the body then speaks for. */
uint64_t vxr_outbox_repeat(const vxr_outbox *outbox, vxr_version_span span, vxr_packet_body *body);

#endif
