/* One map across several machines, over any transport that carries small packets; see
 * docs/sharing.md. A sender turns a map's changes into packets. A merger keeps each sender's latest
 * blocks, and asks for those that it lacks, so packets may be lost, repeated or out of order.
 *
 * Neither has a thread or a socket, and each is for one thread at a time. `now` is in seconds, on
 * any clock of the caller's that never goes back; the machines' clocks need not agree. */
#ifndef VOXRIG_IO_MAP_SHARE_H
#define VOXRIG_IO_MAP_SHARE_H

#include <voxrig/map.h>

VXR_BEGIN_API

#define VXR_MAX_SHARE_PACKET 1280 /* bytes, so that one Ethernet frame holds it */
#define VXR_MAX_SHARE_NAME 63     /* characters of a sender's name, or of a frame's */
#define VXR_MAX_SHARE_SENDERS 1024

/* The caller makes these, so it never grows. */
typedef struct vxr_share_packet {
    size_t size; /* 0: there is nothing to send now */
    uint8_t bytes[VXR_MAX_SHARE_PACKET];
} vxr_share_packet;

/* Sending */

typedef struct vxr_map_sender vxr_map_sender;

typedef struct vxr_map_sender_options {
    size_t struct_size;
    /* Both are printable ASCII with no spaces. The name is required: it must differ from every
     * other sender's, and stay the same after a restart. */
    const char *name;
    const char *map_frame; /* the coordinate frame that the map is in; default "map" */
    double max_rate;       /* bytes a second, repairs included; default 1e6, and at least 2000 */
    /* Bytes a second for changes as small as a sensor's noise, while the map keeps changing;
     * default 400. With INFINITY they go at once, like the rest. */
    double detail_rate;
    bool no_surface; /* send occupancy alone */
} vxr_map_sender_options;

/* The map must outlive the sender. It may be edited, emptied or rebuilt meanwhile. Blocks. */
vxr_status vxr_map_sender_create(vxr_map_sender **sender, vxr_stream *stream, vxr_map *map,
                                 const vxr_map_sender_options *options);
void vxr_map_sender_destroy(vxr_map_sender **sender);

/* Takes the map's changes since the last call. Call it once or twice a second, even if there are
 * none: after 2 s with none, all the details that were held back are sent. Blocks. */
vxr_status vxr_map_sender_update(vxr_stream *stream, vxr_map_sender *sender, double now);

/* The next packet for all the mergers. Call it until there is none, ten times a second or more. */
vxr_status vxr_map_sender_next(vxr_map_sender *sender, double now, vxr_share_packet *packet);

/* Takes a merger's request. Packets that are meant for others are passed over, and damaged ones
 * are VXR_ERROR_FORMAT. */
vxr_status vxr_map_sender_receive(vxr_map_sender *sender, const void *bytes, size_t size);

typedef struct vxr_map_sender_stats {
    size_t struct_size;
    uint64_t packets, bytes;
    uint64_t repair_bytes; /* the part of `bytes` that was sent on request */
    uint64_t waiting;      /* changed pieces that have not been sent; a block has one to five */
    size_t memory;
} vxr_map_sender_stats;

vxr_status vxr_map_sender_measure(const vxr_map_sender *sender, vxr_map_sender_stats *stats);

/* Merging */

typedef struct vxr_map_merger vxr_map_merger;

typedef struct vxr_map_merger_options {
    size_t struct_size;
    const char *map_frame; /* that every sender's map must be in; default "map" */
    size_t max_memory;     /* cap on the senders' blocks and the shared map's; default 4 GiB */
} vxr_map_merger_options;

/* `shared` is an empty map, with the senders' voxel size and rule, and with a surface if theirs
 * are wanted. It must outlive the merger. Any thread may read it, but nothing else may change it.
 * Blocks. */
vxr_status vxr_map_merger_create(vxr_map_merger **merger, vxr_stream *stream, vxr_map *shared,
                                 const vxr_map_merger_options *options);
void vxr_map_merger_destroy(vxr_map_merger **merger);

/* Takes a sender's packet, and passes over other mergers' requests. A refusal does no harm, so
 * report it and go on:
 *
 *   VXR_ERROR_FORMAT    it is damaged, or from a newer release
 *   VXR_ERROR_ARGUMENT  another voxel size, rule or frame; or a second live sender has that name
 *   VXR_ERROR_LIMIT     max_memory, or VXR_MAX_SHARE_SENDERS */
vxr_status vxr_map_merger_receive(vxr_map_merger *merger, const void *bytes, size_t size,
                                  double now);

/* The next request for the senders. Call it until there is none, a few times a second. */
vxr_status vxr_map_merger_next(vxr_map_merger *merger, double now, vxr_share_packet *packet);

/* Brings the shared map up to date with the packets so far. It is then what vxr_map_merge makes
 * of an empty map and each sender's, in strcmp's order of their names. Blocks. */
vxr_status vxr_map_merger_update(vxr_stream *stream, vxr_map_merger *merger);

typedef struct vxr_merged_sender_stats {
    size_t struct_size;
    char name[VXR_MAX_SHARE_NAME + 1];
    double heard;    /* the `now` of its latest packet; a live sender has one every second */
    bool is_current; /* the shared map holds exactly what its map held at that packet */
    uint64_t frames; /* in its map */
    uint64_t packets, bytes, restarts;
} vxr_merged_sender_stats;

/* The senders that have been heard, in the order of their names. One that falls silent stays. */
size_t vxr_map_merger_sender_count(const vxr_map_merger *merger);
vxr_status vxr_map_merger_measure(const vxr_map_merger *merger, size_t sender,
                                  vxr_merged_sender_stats *stats);

VXR_END_API

#endif
