/* The packets' bytes, which docs/share-packets.md specifies.
 *
 * A sender numbers each piece as it sends it, with a version that rises from 1. A report speaks for
 * a span of versions: it has every piece in it that no later one has replaced. So a merger knows
 * what it lacks from the spans alone, and a request lists those. */
#ifndef VXR_IO_SHARE_PACKET_H
#define VXR_IO_SHARE_PACKET_H

#include <voxrig/io/map_share.h>

#include "place_table.h"
#include "spans.h"

typedef enum vxr_packet_kind {
    VXR_REPORT = 1,
    VXR_REQUEST = 2,
} vxr_packet_kind;

typedef struct vxr_share_name {
    char text[VXR_MAX_SHARE_NAME + 1];
} vxr_share_name;

/* Refuses, by its role, a name that a packet cannot carry. */
vxr_status vxr_share_name_set(vxr_share_name *name, const char *role, const char *text);

/* What maps must have in common to be merged. */
typedef struct vxr_map_terms {
    vxr_share_name frame;
    double voxel;
    vxr_map_rule rule;
} vxr_map_terms;

typedef struct vxr_sender_state {
    uint64_t serial; /* rises with each report */
    uint64_t latest; /* the highest version so far */
    uint64_t floor;  /* removals up to this version may be left out of repairs */
    uint64_t frames;
    bool has_sent_all; /* every block that the map had at the start has been sent */
    bool is_settled;   /* no change is waiting */
} vxr_sender_state;

typedef struct vxr_packet_head {
    vxr_packet_kind kind;
    uint64_t epoch; /* random, and new each time that a sender starts */
    vxr_share_name sender;

    /* Reports only. */
    vxr_map_terms terms;
    vxr_sender_state state;
    vxr_version_span span;
} vxr_packet_head;

typedef struct vxr_record {
    vxr_piece_key key;
    uint64_t version;
    const uint8_t *bytes;
    size_t size; /* 0: the piece has been removed */
} vxr_record;

/* Writing */

/* What follows the head: a report's records, or a request's spans, in rising order. */
typedef struct vxr_packet_body {
    uint8_t bytes[VXR_MAX_SHARE_PACKET];
    size_t size, room;
    uint64_t version; /* each item is written as a step from the one before */
    vxr_voxel place;
} vxr_packet_body;

/* Of the head it needs the names, and a report's span.after. */
void vxr_body_start(vxr_packet_body *body, const vxr_packet_head *head);

/* False if there is no room, which an empty body always has. */
bool vxr_body_add_record(vxr_packet_body *body, const vxr_record *record);
bool vxr_body_add_span(vxr_packet_body *body, vxr_version_span span);

void vxr_packet_write(const vxr_packet_head *head, const vxr_packet_body *body,
                      vxr_share_packet *packet);

/* Reading */

typedef struct vxr_packet_reader {
    vxr_packet_head head;
    const uint8_t *at, *end;
    bool is_broken;
    uint64_t version;
    vxr_voxel place;
} vxr_packet_reader;

/* Checks all of the packet, so the calls below cannot fail. They are false at its end. */
vxr_status vxr_packet_open(vxr_packet_reader *reader, const void *bytes, size_t size);
bool vxr_packet_next_record(vxr_packet_reader *reader, vxr_record *record);
bool vxr_packet_next_span(vxr_packet_reader *reader, vxr_version_span *span);

/* What senders and mergers both need */

vxr_status vxr_share_random(uint64_t *number);
vxr_status vxr_check_now(double now);

#endif
