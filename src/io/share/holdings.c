#include "holdings.h"

#include <stdlib.h>
#include <string.h>

#include <voxrig/map_edit.h>

#include "base/snapshot.h"
#include "layers/occupancy/kernels.h"
#include "layers/surface/edit.h"
#include "piece.h"

enum {
    BATCH = 256,       /* blocks that go to the map at once */
    OVERHEAD = 32,     /* bytes charged for each allocation, and its share of the tables */
    LEAST_SWEPT = 256, /* removals */
};

typedef struct held {
    struct held *next;
    const vxr_holder *holder;
    uint64_t round, version;
    uint16_t size; /* 0: a removal, which keeps older versions out */
    uint8_t part;
    uint8_t bytes[];
} held;

/* All that makes one page of the shared map. Its key has the layer's first part. */
typedef struct vxr_stack {
    vxr_placed placed;
    held *pieces;    /* by the holders' names, and then by part */
    uint32_t filled; /* those that are not removals */
    bool is_changed;
} stack;

static bool is_surface(const stack *page)
{
    return page->placed.key.part != VXR_OCCUPANCY_PART;
}

/* Memory. A few bytes may unpack into a whole page of the shared map, so that is charged too. */

static const size_t STACK_COST = sizeof(stack) + OVERHEAD;

static size_t piece_cost(size_t size)
{
    return sizeof(held) + size + OVERHEAD;
}

static size_t page_cost(int part)
{
    return part == VXR_OCCUPANCY_PART ? sizeof(vxr_block) : sizeof(vxr_surface_block);
}

static void link_piece(vxr_holdings *self, stack *page, held **link, held *piece)
{
    piece->next = *link;
    *link = piece;
    self->memory += piece_cost(piece->size);
    if (piece->size && page->filled++ == 0)
        self->memory += page_cost(piece->part);
}

static void drop_piece(vxr_holdings *self, stack *page, held **link)
{
    held *piece = *link;
    *link = piece->next;
    self->memory -= piece_cost(piece->size);
    if (piece->size && --page->filled == 0)
        self->memory -= page_cost(piece->part);
    vxr_free(piece);
}

static void free_if_unused(vxr_holdings *self, stack *page)
{
    if (page->pieces || page->is_changed)
        return;
    self->memory -= STACK_COST;
    vxr_place_table_remove(&self->stacks, &page->placed);
}

static void drop_all(void *holdings, void *record)
{
    stack *page = record;
    while (page->pieces)
        drop_piece(holdings, page, &page->pieces);
}

void vxr_holdings_finish(vxr_holdings *holdings)
{
    vxr_place_table_visit(&holdings->stacks, drop_all, holdings);
    vxr_place_table_destroy(&holdings->stacks);
    vxr_free(holdings->changed);
}

static vxr_status reserve_changed(vxr_holdings *self, size_t count)
{
    return vxr_reserve(&self->changed, &self->changed_capacity, count, sizeof(stack *),
                       "a list of changed blocks");
}

static void mark_changed(vxr_holdings *self, stack *page)
{
    if (!page->is_changed)
        self->changed[self->changed_count++] = page;
    page->is_changed = true;
}

/* Taking pieces */

static int compare_piece(const held *piece, const vxr_holder *holder, int part)
{
    return piece->holder == holder ? piece->part - part
                                   : strcmp(piece->holder->name.text, holder->name.text);
}

static vxr_status check_room(const vxr_holdings *self, const stack *page, const held *old,
                             const vxr_record *record)
{
    const size_t freed = old ? piece_cost(old->size) : 0;
    const size_t taken = piece_cost(record->size) +
                         (record->size && !page->filled ? page_cost(record->key.part) : 0);
    if (taken <= freed || self->memory + taken - freed <= self->max_memory)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_LIMIT, "the shared map has reached its max_memory of %s",
                    vxr_bytes_text(self->max_memory).text);
}

static vxr_status put_in_stack(vxr_holdings *self, stack *page, const vxr_holder *holder,
                               const vxr_record *record)
{
    held **link = &page->pieces;
    int order = 1;
    while (*link && (order = compare_piece(*link, holder, record->key.part)) < 0)
        link = &(*link)->next;
    const held *old = order == 0 ? *link : NULL;
    if (old && old->round == holder->round && old->version >= record->version)
        return VXR_OK;
    VXR_TRY(check_room(self, page, old, record));
    VXR_TRY(reserve_changed(self, self->changed_count + 1));
    held *piece = vxr_alloc(1, sizeof *piece + record->size, "a shared block");
    if (!piece)
        return VXR_ERROR_MEMORY;
    *piece = (held){NULL,
                    holder,
                    holder->round,
                    record->version,
                    (uint16_t)record->size,
                    (uint8_t)record->key.part};
    memcpy(piece->bytes, record->bytes, record->size);
    const size_t old_size = old ? old->size : 0;
    if (old_size != piece->size || (old && memcmp(old->bytes, piece->bytes, old_size) != 0))
        mark_changed(self, page);
    if (old)
        drop_piece(self, page, link);
    link_piece(self, page, link, piece);
    self->new_removals += !piece->size;
    return VXR_OK;
}

vxr_status vxr_holdings_put(vxr_holdings *holdings, const vxr_holder *holder,
                            const vxr_record *record)
{
    const vxr_piece_key key = {record->key.place,
                               VXR_MIN(record->key.part, VXR_FIRST_SURFACE_PART)};
    if ((key.part != VXR_OCCUPANCY_PART && !holdings->has_surface) ||
        record->version <= vxr_spans_whole_until(&holder->received))
        return VXR_OK;
    stack *page = vxr_place_table_find(&holdings->stacks, key);
    if (!page) {
        if (!(page = vxr_place_table_add(&holdings->stacks, key, sizeof *page)))
            return VXR_ERROR_MEMORY;
        holdings->memory += STACK_COST;
    }
    const vxr_status status = put_in_stack(holdings, page, holder, record);
    free_if_unused(holdings, page);
    return status;
}

/* Sweeping */

static bool has_served(const held *piece)
{
    const vxr_holder *holder = piece->holder;
    if (piece->round != holder->round)
        return holder->sheds_old_rounds || !piece->size;
    return !piece->size && piece->version <= vxr_spans_whole_until(&holder->received);
}

static void sweep_stack(void *holdings, void *record)
{
    stack *page = record;
    for (held **link = &page->pieces; *link;) {
        if (!has_served(*link)) {
            link = &(*link)->next;
            continue;
        }
        if ((*link)->size)
            mark_changed(holdings, page);
        drop_piece(holdings, page, link);
    }
    free_if_unused(holdings, page);
}

bool vxr_holdings_need_sweep(const vxr_holdings *holdings)
{
    return holdings->new_removals >= VXR_MAX(holdings->stacks.count / 4, LEAST_SWEPT);
}

vxr_status vxr_holdings_sweep(vxr_holdings *holdings)
{
    VXR_TRY(reserve_changed(holdings, holdings->stacks.count));
    vxr_place_table_visit(&holdings->stacks, sweep_stack, holdings);
    holdings->new_removals = 0;
    return VXR_OK;
}

/* Writing the shared map, by the layers' own rules for merging */

/* False if the block is wholly unknown. */
static bool merge_occupancy(const stack *page, vxr_map_rule rule, int16_t *log_odds)
{
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        log_odds[cell] = VXR_UNKNOWN;
    int known = 0;
    for (const held *piece = page->pieces; piece; piece = piece->next) {
        if (!piece->size)
            continue;
        vxr_piece theirs;
        vxr_piece_unpack(piece->part, piece->bytes, piece->size, &theirs);
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
            if (theirs.log_odds[cell] != VXR_UNKNOWN) {
                log_odds[cell] = vxr_log_odds_add(log_odds[cell], theirs.log_odds[cell], rule);
                known++;
            }
        }
    }
    return known > 0;
}

/* `voxels` starts as zeros. */
static void merge_surface(const stack *page, vxr_surface_voxels *voxels)
{
    bool is_begun[VXR_PARTS] = {false};
    for (const held *piece = page->pieces; piece; piece = piece->next) {
        if (!piece->size)
            continue;
        vxr_piece theirs;
        vxr_piece_unpack(piece->part, piece->bytes, piece->size, &theirs);
        vxr_surface_sample *samples = &voxels->samples[vxr_first_cell_of(piece->part)];
        vxr_surface_colour *colours = &voxels->colours[vxr_first_cell_of(piece->part)];
        const bool is_first = !is_begun[piece->part];
        for (int i = 0; i < VXR_PIECE_VOXELS; i++) {
            samples[i] =
                is_first ? theirs.samples[i] : vxr_merged_sample(samples[i], theirs.samples[i]);
            colours[i] =
                is_first ? theirs.colours[i] : vxr_merged_colour(colours[i], theirs.colours[i]);
        }
        is_begun[piece->part] = true;
    }
}

/* Room for each of the stacks, in whichever list it turns out to belong. */
static vxr_status start_changes(const vxr_holdings *self, stack *const *pages, size_t count,
                                vxr_map_changes *changes)
{
    size_t filled[2] = {0, 0};
    for (size_t i = 0; i < count; i++)
        filled[is_surface(pages[i])] += pages[i]->filled > 0;
    vxr_surface_block *surface;
    VXR_TRY(vxr_snapshot_create(&changes->blocks, self->terms.voxel, filled[0]));
    VXR_TRY(vxr_snapshot_add_surface(changes->blocks, filled[1], &surface));
    VXR_TRY(vxr_voxels_create(&changes->removed, count));
    VXR_TRY(vxr_voxels_create(&changes->removed_surface, count));
    changes->blocks->rule = self->terms.rule;
    changes->blocks->count = changes->removed->count = changes->removed_surface->count = 0;
    return VXR_OK;
}

static void fill_changes(stack *const *pages, size_t count, vxr_map_changes *changes)
{
    vxr_snapshot *snapshot = changes->blocks;
    vxr_surface_block *surface = snapshot->layers->blocks;
    for (size_t i = 0; i < count; i++) {
        const stack *page = pages[i];
        const vxr_voxel place = page->placed.key.place;
        vxr_block *block = &snapshot->blocks[snapshot->count];
        if (page->filled && is_surface(page)) {
            memcpy(surface, &place, sizeof place);
            merge_surface(page, &surface++->voxels);
        } else if (page->filled && merge_occupancy(page, snapshot->rule, block->log_odds)) {
            memcpy(block, &place, sizeof place);
            snapshot->count++;
        } else {
            vxr_voxels *removed = is_surface(page) ? changes->removed_surface : changes->removed;
            removed->voxels[removed->count++] = place;
        }
    }
}

/* The stacks are in the order of their places. */
static vxr_status write_batch(vxr_stream *stream, const vxr_holdings *self, stack *const *pages,
                              size_t count, uint64_t frames)
{
    vxr_map_changes changes = {0};
    vxr_status status = start_changes(self, pages, count, &changes);
    if (status == VXR_OK) {
        changes.blocks->frames = frames;
        fill_changes(pages, count, &changes);
        status = vxr_map_apply_changes(stream, self->shared, &changes);
    }
    vxr_snapshot_destroy(&changes.blocks);
    vxr_voxels_destroy(&changes.removed);
    vxr_voxels_destroy(&changes.removed_surface);
    return status;
}

/* By place, but those that are to be removed come last. */
static int compare_changed(const void *a, const void *b)
{
    const stack *one = *(stack *const *)a, *other = *(stack *const *)b;
    const int order = !one->filled - !other->filled;
    return order ? order : vxr_compare_places(&one->placed.key.place, &other->placed.key.place);
}

/* Batches are taken from the list's end. Removals come first, to make room, and all at once, since
 * the map then builds its index anew. */
static size_t batch_start(const vxr_holdings *self)
{
    size_t first = self->changed_count;
    while (first && !self->changed[first - 1]->filled)
        first--;
    return first < self->changed_count ? first : first - VXR_MIN(first, BATCH);
}

vxr_status vxr_holdings_write(vxr_stream *stream, vxr_holdings *holdings, uint64_t frames)
{
    VXR_TRY(reserve_changed(holdings, 1));
    stack **changed = holdings->changed;
    qsort(changed, holdings->changed_count, sizeof(stack *), compare_changed);
    do {
        const size_t first = batch_start(holdings);
        VXR_TRY(write_batch(stream, holdings, changed + first, holdings->changed_count - first,
                            frames));
        while (holdings->changed_count > first) {
            stack *page = changed[--holdings->changed_count];
            page->is_changed = false;
            free_if_unused(holdings, page);
        }
    } while (holdings->changed_count);
    return VXR_OK;
}
