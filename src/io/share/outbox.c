#include "outbox.h"

#include <string.h>

#include "base/common.h"
#include "news.h"
#include "piece.h"

enum {
    LEAST_NEWS = 8,             /* voxels of a block; fewer are a hint */
    LEAST_REMOVALS_KEPT = 1024, /* and as many as there are other pieces */
};

/* A piece's bytes. With none, there is no such piece. */
typedef struct contents {
    uint8_t *bytes;
    size_t size;
} contents;

typedef struct vxr_outgoing {
    vxr_placed placed;
    uint64_t listing; /* the last that had it */

    contents sent;    /* packed */
    uint64_t version; /* 0: it is not in the log */

    /* Packed only when its turn comes, since it may change many times before that. */
    contents fresh;
    bool is_waiting, is_packed;
    vxr_urgency urgency;
    double since;
    TAILQ_ENTRY(vxr_outgoing) turn;
} outgoing;

typedef struct vxr_log_line {
    uint64_t version;
    outgoing *piece; /* NULL once it has a later version */
} log_line;

static void empty(vxr_outbox *self, contents *old)
{
    self->bytes -= old->size;
    vxr_free(old->bytes);
    *old = (contents){0};
}

static vxr_status fill(vxr_outbox *self, contents *old, const void *bytes, size_t size)
{
    uint8_t *copy = vxr_alloc(size, 1, "a shared block");
    if (!copy)
        return VXR_ERROR_MEMORY;
    empty(self, old);
    *old = (contents){memcpy(copy, bytes, size), size};
    self->bytes += size;
    return VXR_OK;
}

void vxr_outbox_init(vxr_outbox *outbox)
{
    *outbox = (vxr_outbox){0};
    for (int i = 0; i < VXR_URGENCIES; i++)
        TAILQ_INIT(&outbox->queues[i]);
}

static void empty_both(void *outbox, void *record)
{
    outgoing *piece = record;
    empty(outbox, &piece->sent);
    empty(outbox, &piece->fresh);
}

void vxr_outbox_finish(vxr_outbox *outbox)
{
    vxr_place_table_visit(&outbox->pieces, empty_both, outbox);
    vxr_place_table_destroy(&outbox->pieces);
    vxr_free(outbox->log);
}

size_t vxr_outbox_memory(const vxr_outbox *outbox)
{
    return outbox->bytes + outbox->pieces.count * sizeof(outgoing) +
           outbox->pieces.chain_count * sizeof(void *) + outbox->log_capacity * sizeof(log_line);
}

static void free_if_unused(vxr_outbox *self, outgoing *piece)
{
    if (!piece->version && !piece->is_waiting)
        vxr_place_table_remove(&self->pieces, &piece->placed);
}

/* The log */

/* The first line with a version above this one. */
static size_t line_after(const vxr_outbox *self, uint64_t version)
{
    size_t low = 0, high = self->log_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (self->log[middle].version > version)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void strike_out(vxr_outbox *self, outgoing *piece)
{
    self->log[line_after(self, piece->version) - 1].piece = NULL;
    self->removals -= !piece->sent.size;
    piece->version = 0;
}

/* Keeps the log in proportion to the map, however long a robot drives and forgets. */
static void trim_log(vxr_outbox *self)
{
    const size_t kept = VXR_MAX(self->pieces.count - self->removals, LEAST_REMOVALS_KEPT);
    if (self->removals <= 2 * kept && self->log_count <= 2 * self->pieces.count)
        return;
    for (const log_line *line = self->log; self->removals > kept; line++) {
        outgoing *piece = line->piece;
        if (piece && !piece->sent.size) {
            self->floor = line->version;
            strike_out(self, piece);
            free_if_unused(self, piece);
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < self->log_count; i++)
        if (self->log[i].piece)
            self->log[count++] = self->log[i];
    self->log_count = count;
}

uint64_t vxr_outbox_repeat(const vxr_outbox *outbox, vxr_version_span span, vxr_packet_body *body)
{
    for (size_t i = line_after(outbox, span.after), end = line_after(outbox, span.last); i < end;
         i++) {
        const outgoing *piece = outbox->log[i].piece;
        if (piece && !vxr_body_add_record(body, &(vxr_record){piece->placed.key, piece->version,
                                                              piece->sent.bytes, piece->sent.size}))
            return piece->version - 1;
    }
    return span.last;
}

/* Taking changes */

typedef struct intake {
    vxr_outbox *outbox;
    double now;
} intake;

static void stop_waiting(vxr_outbox *self, outgoing *piece)
{
    TAILQ_REMOVE(&self->queues[piece->urgency], piece, turn);
    piece->is_waiting = false;
    self->waiting--;
}

static void wait_for_turn(const intake *in, outgoing *piece, vxr_urgency urgency)
{
    if (piece->is_waiting && piece->urgency <= urgency)
        return;
    if (piece->is_waiting)
        stop_waiting(in->outbox, piece);
    TAILQ_INSERT_TAIL(&in->outbox->queues[urgency], piece, turn);
    piece->is_waiting = true;
    piece->urgency = urgency;
    piece->since = in->now;
    in->outbox->waiting++;
}

static void take_removal(const intake *in, outgoing *piece)
{
    if (!piece || (!piece->is_waiting && !piece->sent.size))
        return;
    empty(in->outbox, &piece->fresh);
    piece->is_packed = true;
    wait_for_turn(in, piece, VXR_NEWS);
}

static void take_removals(const intake *in, const vxr_voxels *places, int first_part, int end_part)
{
    for (size_t i = 0; i < places->count; i++)
        for (int part = first_part; part < end_part; part++)
            take_removal(in, vxr_place_table_find(&in->outbox->pieces,
                                                  (vxr_piece_key){places->voxels[i], part}));
}

static void remove_if_unlisted(void *data, void *record)
{
    const intake *in = data;
    outgoing *piece = record;
    if (piece->listing != in->outbox->listings)
        take_removal(in, piece);
}

static bool is_news(const outgoing *piece)
{
    return piece && piece->is_waiting && piece->urgency == VXR_NEWS;
}

/* The surface changes with every reading, so it is news when its block's occupancy is. */
static vxr_urgency judge(const vxr_outbox *self, const outgoing *piece, const vxr_piece *voxels)
{
    if (!piece->sent.size || is_news(piece))
        return VXR_NEWS;
    const vxr_piece_key occupancy = {piece->placed.key.place, VXR_OCCUPANCY_PART};
    if (piece->placed.key.part != VXR_OCCUPANCY_PART)
        return is_news(vxr_place_table_find(&self->pieces, occupancy)) ? VXR_NEWS : VXR_DETAIL;
    vxr_piece sent;
    vxr_piece_unpack(VXR_OCCUPANCY_PART, piece->sent.bytes, piece->sent.size, &sent);
    const int count = vxr_count_news(sent.log_odds, voxels->log_odds);
    return count >= LEAST_NEWS ? VXR_NEWS : count ? VXR_HINT : VXR_DETAIL;
}

static vxr_status take_piece(const intake *in, vxr_piece_key key, const vxr_piece *voxels)
{
    vxr_outbox *self = in->outbox;
    outgoing *piece = vxr_place_table_find(&self->pieces, key);
    if (!piece && !(piece = vxr_place_table_add(&self->pieces, key, sizeof *piece)))
        return VXR_ERROR_MEMORY;
    if (fill(self, &piece->fresh, voxels, sizeof *voxels)) {
        free_if_unused(self, piece);
        return VXR_ERROR_MEMORY;
    }
    piece->is_packed = false;
    piece->listing = self->listings;
    wait_for_turn(in, piece, judge(self, piece, voxels));
    return VXR_OK;
}

static vxr_status take_occupancy(const intake *in, const vxr_block *block)
{
    vxr_piece voxels;
    memcpy(voxels.log_odds, block->log_odds, sizeof voxels.log_odds);
    return take_piece(in, (vxr_piece_key){{block->x, block->y, block->z}, VXR_OCCUPANCY_PART},
                      &voxels);
}

static vxr_status take_surface(const intake *in, const vxr_surface_block *block)
{
    for (int part = VXR_FIRST_SURFACE_PART; part < VXR_PARTS; part++) {
        vxr_piece voxels;
        memcpy(voxels.samples, &block->voxels.samples[vxr_first_cell_of(part)],
               sizeof voxels.samples);
        memcpy(voxels.colours, &block->voxels.colours[vxr_first_cell_of(part)],
               sizeof voxels.colours);
        VXR_TRY(take_piece(in, (vxr_piece_key){{block->x, block->y, block->z}, part}, &voxels));
    }
    return VXR_OK;
}

vxr_status vxr_outbox_take(vxr_outbox *outbox, const vxr_map_changes *changes, bool with_surface,
                           double now)
{
    intake in = {outbox, now};
    outbox->listings++;
    take_removals(&in, changes->removed, VXR_OCCUPANCY_PART, VXR_FIRST_SURFACE_PART);
    take_removals(&in, changes->removed_surface, VXR_FIRST_SURFACE_PART, VXR_PARTS);
    for (size_t i = 0; i < changes->blocks->count; i++)
        VXR_TRY(take_occupancy(&in, &changes->blocks->blocks[i]));
    size_t count;
    const vxr_surface_block *surface = vxr_snapshot_surface(changes->blocks, &count);
    for (size_t i = 0; with_surface && i < count; i++)
        VXR_TRY(take_surface(&in, &surface[i]));
    if (changes->whole)
        vxr_place_table_visit(&outbox->pieces, remove_if_unlisted, &in);
    if (!outbox->latest)
        outbox->first_left = outbox->waiting;
    trim_log(outbox);
    return VXR_OK;
}

/* Sending */

static vxr_status pack(vxr_outbox *self, outgoing *piece)
{
    if (piece->is_packed)
        return VXR_OK;
    uint8_t bytes[sizeof(vxr_piece)];
    const size_t size =
        vxr_piece_pack(piece->placed.key.part, (const vxr_piece *)piece->fresh.bytes, bytes);
    VXR_TRY(fill(self, &piece->fresh, bytes, size));
    piece->is_packed = true;
    return VXR_OK;
}

static bool is_as_sent(const outgoing *piece)
{
    const contents fresh = piece->fresh, sent = piece->sent;
    return fresh.size == sent.size &&
           (!sent.size || memcmp(fresh.bytes, sent.bytes, sent.size) == 0);
}

static void log_as_sent(vxr_outbox *self, outgoing *piece)
{
    if (piece->version)
        strike_out(self, piece);
    empty(self, &piece->sent);
    piece->sent = piece->fresh;
    piece->fresh = (contents){0};
    piece->version = ++self->latest;
    self->log[self->log_count++] = (log_line){piece->version, piece};
    self->removals += !piece->sent.size;
}

vxr_status vxr_outbox_send(vxr_outbox *outbox, vxr_urgency urgency, double since, double enough,
                           vxr_packet_body *body)
{
    outgoing *next = TAILQ_FIRST(&outbox->queues[urgency]);
    while (next && next->since <= since && (double)body->size < enough) {
        outgoing *piece = next;
        next = TAILQ_NEXT(piece, turn);
        VXR_TRY(pack(outbox, piece));
        VXR_TRY(vxr_reserve(&outbox->log, &outbox->log_capacity, outbox->log_count + 1,
                            sizeof *outbox->log, "the list of shared blocks"));
        const vxr_record record = {piece->placed.key, outbox->latest + 1, piece->fresh.bytes,
                                   piece->fresh.size};
        if (is_as_sent(piece))
            empty(outbox, &piece->fresh);
        else if (vxr_body_add_record(body, &record))
            log_as_sent(outbox, piece);
        else
            break;
        outbox->first_left -= urgency == VXR_NEWS && outbox->first_left;
        stop_waiting(outbox, piece);
        free_if_unused(outbox, piece);
    }
    return VXR_OK;
}
