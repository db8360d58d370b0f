/* What a merger knows of each sender: who it is, whether it has restarted, and what is missing. */
#include <math.h>
#include <string.h>

#include <voxrig/map_blocks.h>
#include <voxrig/map_surface.h>

#include "base/common.h"
#include "holdings.h"

/* In seconds. */
static const double ASK_EVERY = 0.5;
static const double ASK_WHEN_FULL = 10;
static const double SILENCE = 4; /* after which a sender counts as gone */
static const double TRIAL = 0.9; /* for which a new epoch must be heard, unlike a stray packet */
static const double OVERLAP = 2; /* for which two epochs are both heard, unlike in a restart */

typedef struct peer {
    vxr_holder holder;
    uint64_t epoch;
    vxr_sender_state state; /* in its latest report */
    vxr_sender_state first; /* in the report that began this round */

    /* Pieces of earlier rounds go once all versions up to `caught_up_at` have come. */
    bool has_old_rounds;
    uint64_t caught_up_at;

    double rival_since, rival_heard; /* of other epochs under its name */
    double ask_at;
    vxr_merged_sender_stats stats;
} peer;

struct vxr_map_merger {
    vxr_holdings holdings;
    peer *peers[VXR_MAX_SHARE_SENDERS]; /* by name */
    size_t peer_count;
    uint64_t written_frames;
    bool is_full; /* a piece has been refused since the last sweep */
};

static vxr_status read_terms(vxr_stream *stream, vxr_map *shared, vxr_map_terms *terms)
{
    vxr_block_list *list = NULL;
    VXR_TRY(vxr_map_list_blocks(stream, shared, NULL, &list));
    terms->voxel = list->voxel;
    terms->rule = list->rule;
    const bool is_empty = !list->count && !list->frames;
    vxr_block_list_destroy(&list);
    return is_empty ? VXR_OK
                    : vxr_fail(VXR_ERROR_ARGUMENT, "the shared map must start empty; to have a "
                                                   "map in it, give that map a sender");
}

vxr_status vxr_map_merger_create(vxr_map_merger **merger, vxr_stream *stream, vxr_map *shared,
                                 const vxr_map_merger_options *options)
{
    VXR_REQUIRE_EMPTY(merger);
    vxr_map_merger_options given;
    VXR_TRY(VXR_READ_OPTIONS(&given, options));
    vxr_holdings holdings = {.shared = shared,
                             .has_surface = vxr_map_has_surface(shared),
                             .max_memory = given.max_memory ? given.max_memory : (size_t)4 << 30};
    VXR_TRY(vxr_share_name_set(&holdings.terms.frame, "map_frame",
                               given.map_frame ? given.map_frame : "map"));
    VXR_TRY(read_terms(stream, shared, &holdings.terms));
    VXR_TRY(vxr_share_random(&holdings.stacks.seed));
    if (!(*merger = vxr_alloc(1, sizeof **merger, "a merger")))
        return VXR_ERROR_MEMORY;
    (*merger)->holdings = holdings;
    return VXR_OK;
}

void vxr_map_merger_destroy(vxr_map_merger **merger)
{
    if (!merger || !*merger)
        return;
    vxr_holdings_finish(&(*merger)->holdings);
    for (size_t i = 0; i < (*merger)->peer_count; i++) {
        vxr_free((*merger)->peers[i]->holder.received.list);
        vxr_free((*merger)->peers[i]);
    }
    vxr_free(*merger);
    *merger = NULL;
}

/* Receiving */

static double probability(int16_t log_odds)
{
    return 1 / (1 + exp(-(double)log_odds / VXR_LOG_ODDS_ONE));
}

static vxr_status check_terms(const vxr_map_terms *ours, const vxr_packet_head *head)
{
    const vxr_map_terms *theirs = &head->terms;
    const char *name = head->sender.text;
    if (theirs->voxel != ours->voxel)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is left out: its voxel size is %.16g m, and the shared map's %.16g m",
                        name, theirs->voxel, ours->voxel);
    if (strcmp(theirs->frame.text, ours->frame.text) != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is left out: its map is in the frame %s, and the shared map in %s",
                        name, theirs->frame.text, ours->frame.text);
    static const char *const words[] = {"hit", "miss", "lowest", "highest"};
    int16_t their_rule[4], our_rule[4];
    memcpy(their_rule, &theirs->rule, sizeof their_rule);
    memcpy(our_rule, &ours->rule, sizeof our_rule);
    for (int i = 0; i < 4; i++)
        if (their_rule[i] != our_rule[i])
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s is left out: its rule has a %s of %.5f, and the shared map's %.5f",
                            name, words[i], probability(their_rule[i]), probability(our_rule[i]));
    return VXR_OK;
}

static void start_round(peer *sender, const vxr_packet_head *head)
{
    sender->has_old_rounds = sender->holder.round++ > 0;
    sender->caught_up_at = UINT64_MAX;
    sender->holder.received.count = 0;
    sender->epoch = head->epoch;
    sender->state = sender->first = head->state;
    sender->rival_heard = sender->ask_at = -INFINITY;
}

static vxr_status find_peer(vxr_map_merger *self, const vxr_packet_head *head, peer **found)
{
    size_t at = 0;
    for (; at < self->peer_count; at++) {
        *found = self->peers[at];
        const int order = strcmp((*found)->holder.name.text, head->sender.text);
        if (order == 0)
            return VXR_OK;
        if (order > 0)
            break;
    }
    if (self->peer_count == VXR_MAX_SHARE_SENDERS)
        return vxr_fail(VXR_ERROR_LIMIT, "%s is left out: a merger takes at most %d senders",
                        head->sender.text, VXR_MAX_SHARE_SENDERS);
    if (!(*found = vxr_alloc(1, sizeof **found, "a sender")))
        return VXR_ERROR_MEMORY;
    (*found)->holder.name = head->sender;
    start_round(*found, head);
    memmove(self->peers + at + 1, self->peers + at, (self->peer_count++ - at) * sizeof(peer *));
    self->peers[at] = *found;
    return VXR_OK;
}

/* Another epoch is the same sender after a restart, a late packet from before one, or a second
 * sender with its name. Only time tells which. */
static vxr_status hear_rival(peer *sender, const vxr_packet_head *head, double now)
{
    if (now - sender->rival_heard > SILENCE)
        sender->rival_since = now;
    sender->rival_heard = now;
    const double heard = sender->stats.heard;
    if (now - heard >= SILENCE && now - sender->rival_since >= TRIAL) {
        sender->stats.restarts++;
        start_round(sender, head);
    } else if (heard - sender->rival_since >= OVERLAP) {
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "two live senders are called %s, and the later one is left out; give each "
                        "its own name",
                        head->sender.text);
    }
    return VXR_OK;
}

static void note_state(peer *sender, const vxr_packet_head *head)
{
    /* The sender no longer knows of some removals that may have been missed. Those from before the
     * round began concern no piece of this round. */
    const uint64_t whole_until = vxr_spans_whole_until(&sender->holder.received);
    if (head->state.floor > VXR_MAX(whole_until, sender->first.latest))
        start_round(sender, head);
    if (head->state.serial > sender->state.serial)
        sender->state = head->state;
    if (sender->state.has_sent_all && sender->caught_up_at == UINT64_MAX)
        sender->caught_up_at = sender->state.latest;
}

/* A refusal does not stop the rest, among which may be the removals that make room. */
static vxr_status take_records(vxr_map_merger *self, peer *sender, vxr_packet_reader *reader)
{
    vxr_status failure = VXR_OK;
    for (vxr_record record; vxr_packet_next_record(reader, &record);) {
        const vxr_status status = vxr_holdings_put(&self->holdings, &sender->holder, &record);
        failure = status ? status : failure;
    }
    return failure ? failure : vxr_spans_add(&sender->holder.received, reader->head.span);
}

vxr_status vxr_map_merger_receive(vxr_map_merger *merger, const void *bytes, size_t size,
                                  double now)
{
    VXR_REQUIRE(merger);
    VXR_TRY(vxr_check_now(now));
    vxr_packet_reader reader;
    VXR_TRY(vxr_packet_open(&reader, bytes, size));
    const vxr_packet_head *head = &reader.head;
    if (head->kind != VXR_REPORT)
        return VXR_OK;
    VXR_TRY(check_terms(&merger->holdings.terms, head));
    peer *sender;
    VXR_TRY(find_peer(merger, head, &sender));
    if (head->epoch != sender->epoch)
        VXR_TRY(hear_rival(sender, head, now));
    if (head->epoch != sender->epoch || head->state.serial < sender->first.serial)
        return VXR_OK;

    sender->stats.heard = now;
    sender->stats.packets++;
    sender->stats.bytes += size;
    note_state(sender, head);
    const vxr_status status = take_records(merger, sender, &reader);
    if (status != VXR_ERROR_LIMIT)
        return status;
    /* Asking again soon would only bring the same refusal. The sender's pieces from earlier rounds
     * may be what fills the memory, so they go at the next sweep. */
    merger->is_full = true;
    sender->ask_at = now + ASK_WHEN_FULL;
    sender->caught_up_at = 0;
    return vxr_fail(status, "blocks of %s are left out: %s", head->sender.text, vxr_message());
}

/* Asking */

static bool lacks_versions(const peer *sender)
{
    return vxr_spans_whole_until(&sender->holder.received) < sender->state.latest;
}

static void write_request(const peer *sender, vxr_share_packet *packet)
{
    const vxr_packet_head head = {VXR_REQUEST, sender->epoch, sender->holder.name};
    const vxr_spans *received = &sender->holder.received;
    vxr_packet_body body;
    vxr_body_start(&body, &head);
    for (size_t i = 0; i <= received->count; i++) {
        const vxr_version_span gap = {i ? received->list[i - 1].last : 0,
                                      i < received->count ? received->list[i].after
                                                          : sender->state.latest};
        if (gap.after < gap.last && !vxr_body_add_span(&body, gap))
            break;
    }
    vxr_packet_write(&head, &body, packet);
}

vxr_status vxr_map_merger_next(vxr_map_merger *merger, double now, vxr_share_packet *packet)
{
    VXR_REQUIRE(merger);
    VXR_REQUIRE(packet);
    packet->size = 0;
    VXR_TRY(vxr_check_now(now));
    for (size_t i = 0; i < merger->peer_count && !packet->size; i++) {
        peer *sender = merger->peers[i];
        if (now >= sender->ask_at && now - sender->stats.heard < SILENCE &&
            lacks_versions(sender)) {
            sender->ask_at = now + ASK_EVERY;
            write_request(sender, packet);
        }
    }
    return VXR_OK;
}

/* Merging */

static vxr_status sweep_if_due(vxr_map_merger *self)
{
    bool is_due = self->is_full || vxr_holdings_need_sweep(&self->holdings);
    for (size_t i = 0; i < self->peer_count; i++) {
        peer *sender = self->peers[i];
        vxr_holder *holder = &sender->holder;
        holder->sheds_old_rounds = sender->has_old_rounds &&
                                   vxr_spans_whole_until(&holder->received) >= sender->caught_up_at;
        is_due |= holder->sheds_old_rounds;
    }
    if (!is_due)
        return VXR_OK;
    VXR_TRY(vxr_holdings_sweep(&self->holdings));
    for (size_t i = 0; i < self->peer_count; i++)
        self->peers[i]->has_old_rounds &= !self->peers[i]->holder.sheds_old_rounds;
    self->is_full = false;
    return VXR_OK;
}

static uint64_t count_frames(const vxr_map_merger *self)
{
    uint64_t frames = 0;
    for (size_t i = 0; i < self->peer_count; i++)
        frames += self->peers[i]->state.frames;
    return frames;
}

static bool is_written(const vxr_map_merger *self)
{
    return !self->holdings.changed_count && self->written_frames == count_frames(self);
}

vxr_status vxr_map_merger_update(vxr_stream *stream, vxr_map_merger *merger)
{
    VXR_REQUIRE(merger);
    VXR_TRY(sweep_if_due(merger));
    if (is_written(merger))
        return VXR_OK;
    VXR_TRY(vxr_holdings_write(stream, &merger->holdings, count_frames(merger)));
    merger->written_frames = count_frames(merger);
    return VXR_OK;
}

size_t vxr_map_merger_sender_count(const vxr_map_merger *merger)
{
    return merger ? merger->peer_count : 0;
}

vxr_status vxr_map_merger_measure(const vxr_map_merger *merger, size_t sender,
                                  vxr_merged_sender_stats *stats)
{
    VXR_REQUIRE(merger);
    if (sender >= merger->peer_count)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: there is no sender %zu among %zu", __func__,
                        sender, merger->peer_count);
    const peer *known = merger->peers[sender];
    vxr_merged_sender_stats result = known->stats;
    memcpy(result.name, known->holder.name.text, sizeof result.name);
    result.frames = known->state.frames;
    result.is_current = known->state.is_settled && !lacks_versions(known) &&
                        !known->has_old_rounds && is_written(merger);
    return VXR_WRITE_RESULT(stats, &result);
}
