/* One map across machines. Packets go best effort, since the library mends losses itself, and a
 * reliable topic would resend blocks that have since changed. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include <voxrig/map_blocks.h>
#include <voxrig/map_surface.h>

#include "feed.h"
#include "log.h"
#include "loop.h"
#include "parameters.h"
#include "share_status.h"

#define PACKET_TYPE "voxrig_msgs/msg/SharePacket"

enum {
    DEPTH = 2048, /* packets that the middleware keeps while this thread is merging */
    CDR_HEAD = 8, /* the encapsulation, and the array's length */
};

/* Seconds. */
static const double turn_period = 0.05, update_period = 0.5, longest_farewell = 2;

typedef struct sharing {
    node *node;
    loop *loop;
    bool shares, merges;
    vxr_map_sender_options options;
    publisher *reports, *requests;

    vxr_map_sender *sender; /* once the map's frame is known; a merger has one for its own map */
    map_header header;
    vxr_map *shared;
    vxr_map_merger *merger;
    double update_at;
    share_status *status;
} sharing;

/* Messages. They are so simple that their CDR is spelt here, which spares each an allocation. */

static vxr_status publish_packet(const publisher *topic, const vxr_share_packet *packet)
{
    uint8_t cdr[CDR_HEAD + VXR_MAX_SHARE_PACKET] = {
        0, 1, 0, 0, (uint8_t)packet->size, (uint8_t)(packet->size >> 8)};
    memcpy(cdr + CDR_HEAD, packet->bytes, packet->size);
    return publish_bytes(topic, cdr, CDR_HEAD + packet->size);
}

/* One that is cut short comes out empty, for the library to refuse. */
static size_t unwrap(const message *message, const uint8_t **bytes)
{
    const uint8_t *cdr = *bytes = message->bytes;
    if (message->size < CDR_HEAD)
        return 0;
    const bool is_little_endian = cdr[1] & 1;
    size_t size = 0;
    for (int i = 0; i < 4; i++)
        size = size << 8 | cdr[is_little_endian ? 7 - i : 4 + i];
    *bytes += CDR_HEAD;
    return size <= message->size - CDR_HEAD ? size : 0;
}

static void merge_packet(sharing *self, const uint8_t *bytes, size_t size)
{
    share_status_note(self->status,
                      vxr_map_merger_receive(self->merger, bytes, size, steady_time()));
}

static vxr_status take_report(void *self, const message *message)
{
    const uint8_t *bytes;
    const size_t size = unwrap(message, &bytes);
    merge_packet(self, bytes, size);
    return VXR_OK;
}

static vxr_status take_request(void *data, const message *message)
{
    sharing *self = data;
    const uint8_t *bytes;
    const size_t size = unwrap(message, &bytes);
    if (self->sender)
        share_status_note(self->status, vxr_map_sender_receive(self->sender, bytes, size));
    return VXR_OK;
}

/* Sending */

static const char *frame_of(const map_header *header)
{
    return header->frame + (header->frame[0] == '/');
}

/* A guess at the frame could put a resumed map into another's, so it waits for the sensors. */
static vxr_status start_sender_if_ready(sharing *self)
{
    const node *node = self->node;
    const settings *all = &node->settings;
    vxr_ros_input_stats input = VXR_SIZED(vxr_ros_input_stats);
    map_header header;
    VXR_TRY(vxr_ros_input_measure(node->input, &input));
    VXR_TRY(map_header_of(node, &header));
    const bool is_named = all->player.track ? all->input.map_frame : all->recording.world_frame;
    if (!(input.map_frame[0] || is_named || all->takes_no_sensors) ||
        (self->sender && strcmp(header.frame, self->header.frame) == 0))
        return VXR_OK;
    vxr_map_sender_destroy(&self->sender);
    self->header = header;
    self->options.map_frame = frame_of(&self->header);
    VXR_TRY(vxr_map_sender_create(&self->sender, loop_stream(self->loop),
                                  vxr_ros_input_map(node->input), &self->options));
    if (self->shares)
        log_info("sharing the map as %s, in the frame %s", self->options.name,
                 self->options.map_frame);
    return VXR_OK;
}

static bool is_heard(const sharing *self)
{
    return self->sender && (self->merger || publisher_listeners(self->reports));
}

static vxr_status send_reports(sharing *self, double now)
{
    for (vxr_share_packet packet;;) {
        VXR_TRY(vxr_map_sender_next(self->sender, now, &packet));
        if (!packet.size)
            return VXR_OK;
        if (self->merger)
            merge_packet(self, packet.bytes, packet.size);
        if (self->reports)
            VXR_TRY(publish_packet(self->reports, &packet));
    }
}

static vxr_status send_requests(sharing *self, double now)
{
    for (vxr_share_packet packet;;) {
        VXR_TRY(vxr_map_merger_next(self->merger, now, &packet));
        if (!packet.size)
            return VXR_OK;
        if (self->sender)
            VXR_TRY(vxr_map_sender_receive(self->sender, packet.bytes, packet.size));
        VXR_TRY(publish_packet(self->requests, &packet));
    }
}

/* Failures are only logged, so that the sender's do not stop the merger, nor the other way. */
static vxr_status turn(void *data)
{
    sharing *self = data;
    vxr_stream *stream = loop_stream(self->loop);
    const double now = steady_time();
    const bool updates = now >= self->update_at;
    if (updates) {
        self->update_at = now + update_period;
        log_failure(start_sender_if_ready(self));
    }
    if (is_heard(self)) {
        if (updates)
            log_failure(vxr_map_sender_update(stream, self->sender, now));
        log_failure(send_reports(self, now));
    }
    if (self->merger) {
        if (updates)
            log_failure(vxr_map_merger_update(stream, self->merger));
        log_failure(send_requests(self, now));
    }
    return updates
               ? share_status_tell(self->status, self->shares ? self->sender : NULL, self->merger)
               : VXR_OK;
}

/* The part */

static vxr_status configure(void *data, node *node)
{
    sharing *self = data;
    vxr_map_sender_options *options = &self->options;
    *options =
        *VXR_OPTIONS(vxr_map_sender_options, .name = rcl_node_get_fully_qualified_name(&node->rcl));
    const parameter rows[] = {
        {"share", PARAMETER_BOOL, &self->shares,
         "publish this map's changes, for nodes that merge"},
        {"merge", PARAMETER_BOOL, &self->merges,
         "publish and save the merge of the maps that are shared, and of this one"},
        {"share_name", PARAMETER_TEXT, &options->name, "this map's name among them"},
        {"share_rate", PARAMETER_NUMBER, &options->max_rate, "the most bytes a second to share",
         1e6},
        {"share_detail_rate", PARAMETER_NUMBER, &options->detail_rate,
         "bytes a second for changes as small as noise", 400},
        {"share_no_surface", PARAMETER_BOOL, &options->no_surface, "share occupancy alone"},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    /* It would find every robot's sensors, and draw their frames over the network. */
    node->settings.takes_no_sensors =
        self->merges && !self->shares && !node->settings.recording.topic_count;
    return VXR_OK;
}

static vxr_status make_shared_map(sharing *self, vxr_map *own)
{
    vxr_block_list *list = NULL;
    vxr_snapshot *empty = NULL;
    VXR_TRY(vxr_map_list_blocks(loop_stream(self->loop), own, NULL, &list));
    vxr_status status = vxr_snapshot_create(&empty, list->voxel, 0);
    if (status == VXR_OK) {
        empty->rule = list->rule;
        status = vxr_map_restore(&self->shared, self->node->device, empty,
                                 VXR_OPTIONS(vxr_map_options, .surface = vxr_map_has_surface(own)));
    }
    vxr_snapshot_destroy(&empty);
    vxr_block_list_destroy(&list);
    return status;
}

static vxr_status start_merger(sharing *self, node *node)
{
    const settings *all = &node->settings;
    map_header header;
    VXR_TRY(map_header_of(node, &header));
    VXR_TRY(make_shared_map(self, node->map));
    const char *frame = frame_of(&header);
    VXR_TRY(vxr_map_merger_create(&self->merger, loop_stream(self->loop), self->shared,
                                  VXR_OPTIONS(vxr_map_merger_options, .map_frame = frame,
                                              .max_memory = all->map.max_memory)));
    node->map = self->shared;
    if (all->takes_no_sensors)
        log_info("merging maps in the frame %s; to add this node's own sensors, name their topics",
                 frame);
    else if (!all->player.no_moving)
        log_warning("this node publishes the shared map, which lags and has no moving obstacles; "
                    "steer by a node that does not merge");
    VXR_TRY(publisher_create(&self->requests, node, "/map_share/requests", PACKET_TYPE,
                             qos_best_effort(DEPTH)));
    return loop_subscribe(&(subscription *){NULL}, self->loop, "/map_share/reports", PACKET_TYPE,
                          qos_best_effort(DEPTH), take_report, self);
}

static vxr_status start_sharing(sharing *self, node *node)
{
    /* So that bad parameters are refused now, not when the sensors come. */
    vxr_map_sender *trial = NULL;
    if (vxr_map_sender_create(&trial, loop_stream(self->loop), vxr_ros_input_map(node->input),
                              &self->options))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "check share_name, share_rate and share_detail_rate: %s", vxr_message());
    vxr_map_sender_destroy(&trial);
    VXR_TRY(publisher_create(&self->reports, node, "/map_share/reports", PACKET_TYPE,
                             qos_best_effort(DEPTH)));
    return loop_subscribe(&(subscription *){NULL}, self->loop, "/map_share/requests", PACKET_TYPE,
                          qos_best_effort(DEPTH), take_request, self);
}

static vxr_status start(void *data, node *node)
{
    sharing *self = data;
    self->node = node;
    if (!self->shares && !self->merges)
        return VXR_OK;
    VXR_TRY(loop_create(&self->loop, node, "share", turn_period, turn, self));
    VXR_TRY(share_status_create(&self->status, node));
    if (self->shares)
        VXR_TRY(start_sharing(self, node));
    else
        self->options = *VXR_OPTIONS(vxr_map_sender_options, .name = "(own)", .max_rate = INFINITY,
                                     .detail_rate = INFINITY);
    return self->merges ? start_merger(self, node) : VXR_OK;
}

/* The last frames and all details go too, as far as the rate allows in a short while. */
static vxr_status say_farewell(sharing *self)
{
    const double began = steady_time(), quiet = 10;
    VXR_TRY(vxr_map_sender_update(loop_stream(self->loop), self->sender, began));
    VXR_TRY(vxr_map_sender_update(loop_stream(self->loop), self->sender, began + quiet));
    for (vxr_map_sender_stats stats = VXR_SIZED(vxr_map_sender_stats);;) {
        VXR_TRY(send_reports(self, steady_time() + quiet));
        VXR_TRY(vxr_map_sender_measure(self->sender, &stats));
        if (!stats.waiting)
            return VXR_OK;
        if (steady_time() - began > longest_farewell) {
            log_warning(
                "the map's last changes were not all shared; share_rate is too low for that");
            return VXR_OK;
        }
        usleep((useconds_t)(1e6 * turn_period));
    }
}

static vxr_status finish(void *data, node *node)
{
    (void)node;
    sharing *self = data;
    if (!self->loop)
        return VXR_OK;
    VXR_TRY(start_sender_if_ready(self));
    if (is_heard(self))
        VXR_TRY(say_farewell(self));
    return self->merger ? vxr_map_merger_update(loop_stream(self->loop), self->merger) : VXR_OK;
}

static void destroy(void *data)
{
    sharing *self = data;
    vxr_map_sender_destroy(&self->sender);
    vxr_map_merger_destroy(&self->merger);
    vxr_map_destroy(&self->shared);
}

const part share_part = {sizeof(sharing), configure, start, .finish = finish, .destroy = destroy};
