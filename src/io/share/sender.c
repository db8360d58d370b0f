/* What a sender sends when: news, repairs and details, within its rates. */
#include <math.h>
#include <string.h>

#include <voxrig/map_blocks.h>
#include <voxrig/surface.h>

#include "base/common.h"
#include "outbox.h"

/* In seconds. */
static const double BEAT = 1;           /* the longest time between reports */
static const double BURST = 0.1;        /* of max_rate, that may go at once */
static const double QUIET = 2;          /* with no change, after which all details go */
static const double DETAIL_DELAY = 5;   /* in which a detail's block may change again for nothing */
static const double DETAIL_MEMORY = 10; /* over which an unspent allowance for details fades */

struct vxr_map_sender {
    vxr_map *map;
    vxr_map_sender_options options;
    vxr_packet_head head;
    vxr_outbox outbox;

    uint64_t moment; /* 0 until the map has been read */
    bool is_behind;  /* the last update failed */
    double changed_at;
    bool is_quiet;

    /* Requests are served in one rising sweep. What lies behind it is asked for again later, so a
     * merger that never hears the answers cannot starve the others. */
    vxr_spans wanted;
    uint64_t repaired_until;
    bool is_repairs_turn;

    double refilled_at, beat_at;
    double allowance, detail_allowance; /* bytes; a packet may overdraw them */
    vxr_map_sender_stats stats;
};

static vxr_status start(vxr_map_sender *self, const vxr_map_sender_options *given)
{
    vxr_map_sender_options *options = &self->options;
    VXR_TRY(VXR_READ_OPTIONS(options, given));
    VXR_TRY(vxr_share_name_set(&self->head.sender, "the sender's name", options->name));
    VXR_TRY(vxr_share_name_set(&self->head.terms.frame, "map_frame",
                               options->map_frame ? options->map_frame : "map"));
    options->max_rate = options->max_rate == 0 ? 1e6 : options->max_rate;
    options->detail_rate = options->detail_rate == 0 ? 400 : options->detail_rate;
    if (!(options->max_rate >= 2000))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "max_rate is %g bytes a second, but must be 2000 or more",
                        options->max_rate);
    if (!(options->detail_rate > 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "detail_rate is %g bytes a second, but must be above 0",
                        options->detail_rate);
    self->head.kind = VXR_REPORT;
    self->refilled_at = self->beat_at = -INFINITY;
    return vxr_share_random(&self->head.epoch);
}

vxr_status vxr_map_sender_create(vxr_map_sender **sender, vxr_stream *stream, vxr_map *map,
                                 const vxr_map_sender_options *options)
{
    VXR_REQUIRE_EMPTY(sender);
    VXR_TRY(vxr_map_read_blocks(stream, map, NULL, NULL, 0)); /* refuses a map that is gone */
    vxr_map_sender *made = vxr_alloc(1, sizeof *made, "a sender");
    if (!made)
        return VXR_ERROR_MEMORY;
    made->map = map;
    vxr_outbox_init(&made->outbox);
    const vxr_status status = start(made, options);
    if (status)
        vxr_map_sender_destroy(&made);
    *sender = made;
    return status;
}

void vxr_map_sender_destroy(vxr_map_sender **sender)
{
    if (!sender || !*sender)
        return;
    vxr_outbox_finish(&(*sender)->outbox);
    vxr_free((*sender)->wanted.list);
    vxr_free(*sender);
    *sender = NULL;
}

static vxr_status take_changes(vxr_map_sender *self, const vxr_map_changes *changes, double now)
{
    const vxr_snapshot *blocks = changes->blocks;
    const bool with_surface = !self->options.no_surface;
    VXR_TRY(vxr_outbox_take(&self->outbox, changes, with_surface, now));
    size_t surface_count;
    vxr_snapshot_surface(blocks, &surface_count);
    if (changes->whole || blocks->count || (with_surface && surface_count))
        self->changed_at = now;
    self->is_quiet = now - self->changed_at >= QUIET;
    self->moment = changes->moment;
    self->head.terms.voxel = blocks->voxel;
    self->head.terms.rule = blocks->rule;
    self->head.state.frames = blocks->frames;
    return VXR_OK;
}

vxr_status vxr_map_sender_update(vxr_stream *stream, vxr_map_sender *sender, double now)
{
    VXR_REQUIRE(sender);
    VXR_TRY(vxr_check_now(now));
    vxr_map_changes *changes = NULL;
    vxr_status status = vxr_map_changes_since(stream, sender->map, sender->moment, &changes);
    if (status == VXR_OK)
        status = take_changes(sender, changes, now);
    sender->is_behind = status != VXR_OK;
    vxr_map_changes_destroy(&changes);
    return status;
}

vxr_status vxr_map_sender_receive(vxr_map_sender *sender, const void *bytes, size_t size)
{
    VXR_REQUIRE(sender);
    vxr_packet_reader reader;
    VXR_TRY(vxr_packet_open(&reader, bytes, size));
    if (reader.head.kind != VXR_REQUEST || reader.head.epoch != sender->head.epoch)
        return VXR_OK;
    if (!sender->wanted.count)
        sender->repaired_until = 0;
    for (vxr_version_span span; vxr_packet_next_span(&reader, &span);)
        VXR_TRY(vxr_spans_add(&sender->wanted,
                              (vxr_version_span){VXR_MAX(span.after, sender->repaired_until),
                                                 VXR_MIN(span.last, sender->outbox.latest)}));
    return VXR_OK;
}

static void refill(vxr_map_sender *self, double now)
{
    const double elapsed = now - self->refilled_at, rate = self->options.max_rate;
    if (elapsed <= 0)
        return;
    self->refilled_at = now;
    self->allowance = fmin(self->allowance + rate * elapsed, rate * BURST);
    const double kept = exp(-elapsed / DETAIL_MEMORY);
    if (isfinite(self->options.detail_rate))
        self->detail_allowance =
            kept * self->detail_allowance + (1 - kept) * self->options.detail_rate * DETAIL_MEMORY;
}

static vxr_status add_changes(vxr_map_sender *self, double now, vxr_packet_body *body)
{
    vxr_outbox *outbox = &self->outbox;
    VXR_TRY(vxr_outbox_send(outbox, VXR_NEWS, INFINITY, INFINITY, body));
    if (!TAILQ_EMPTY(&outbox->queues[VXR_NEWS])) {
        self->detail_allowance += (double)body->size;
        return VXR_OK;
    }
    if (self->is_quiet || isinf(self->options.detail_rate)) {
        VXR_TRY(vxr_outbox_send(outbox, VXR_HINT, INFINITY, INFINITY, body));
        return vxr_outbox_send(outbox, VXR_DETAIL, INFINITY, INFINITY, body);
    }
    /* News earns as much again for details, so that a moving robot leaves exact blocks behind. A
     * small allowance waits for a packet that goes anyway. */
    const double news = (double)body->size;
    self->detail_allowance += news;
    if (!body->size && now < self->beat_at && self->detail_allowance < VXR_MAX_SHARE_PACKET)
        return VXR_OK;
    const double enough = news + self->detail_allowance;
    VXR_TRY(vxr_outbox_send(outbox, VXR_HINT, INFINITY, enough, body));
    VXR_TRY(vxr_outbox_send(outbox, VXR_DETAIL, now - DETAIL_DELAY, enough, body));
    self->detail_allowance -= (double)body->size - news;
    return VXR_OK;
}

static void finish_report(vxr_map_sender *self, const vxr_packet_body *body,
                          vxr_share_packet *packet)
{
    const vxr_outbox *outbox = &self->outbox;
    vxr_sender_state *state = &self->head.state;
    state->serial++;
    state->latest = outbox->latest;
    state->floor = outbox->floor;
    state->has_sent_all = !outbox->first_left;
    state->is_settled = !outbox->waiting && !self->is_behind;
    vxr_packet_write(&self->head, body, packet);
    self->allowance -= (double)packet->size;
    self->stats.packets++;
    self->stats.bytes += packet->size;
}

static vxr_status report_changes(vxr_map_sender *self, double now, vxr_share_packet *packet)
{
    vxr_packet_body body;
    self->head.span.after = self->outbox.latest;
    vxr_body_start(&body, &self->head);
    VXR_TRY(add_changes(self, now, &body));
    if (!body.size && now < self->beat_at)
        return VXR_OK;
    self->head.span.last = self->outbox.latest;
    self->beat_at = now + BEAT;
    finish_report(self, &body, packet);
    return VXR_OK;
}

static void report_repairs(vxr_map_sender *self, vxr_share_packet *packet)
{
    vxr_packet_body body;
    vxr_version_span *span = &self->head.span;
    *span = self->wanted.list[0];
    vxr_body_start(&body, &self->head);
    self->repaired_until = span->last = vxr_outbox_repeat(&self->outbox, *span, &body);
    vxr_spans_shorten(&self->wanted, span->last);
    finish_report(self, &body, packet);
    self->stats.repair_bytes += packet->size;
}

vxr_status vxr_map_sender_next(vxr_map_sender *sender, double now, vxr_share_packet *packet)
{
    VXR_REQUIRE(sender);
    VXR_REQUIRE(packet);
    packet->size = 0;
    VXR_TRY(vxr_check_now(now));
    refill(sender, now);
    if (!sender->moment || sender->allowance <= 0)
        return VXR_OK;
    if (!sender->wanted.count || !sender->is_repairs_turn)
        VXR_TRY(report_changes(sender, now, packet));
    sender->is_repairs_turn = packet->size > 0;
    if (!packet->size && sender->wanted.count)
        report_repairs(sender, packet);
    return VXR_OK;
}

vxr_status vxr_map_sender_measure(const vxr_map_sender *sender, vxr_map_sender_stats *stats)
{
    VXR_REQUIRE(sender);
    vxr_map_sender_stats result = sender->stats;
    result.waiting = sender->outbox.waiting;
    result.memory = vxr_outbox_memory(&sender->outbox);
    return VXR_WRITE_RESULT(stats, &result);
}
