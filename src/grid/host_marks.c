#include "grid/host_marks.h"

#include "base/spin.h"
#include "grid/sheet.h"

enum {
    PARTS_A_THREAD = 2, /* more would even the load, but mark more blocks twice */
    PARTS_A_THREAD_IN_BATCHES = 4,
    FEWEST_READINGS = 1024, /* in a part */
    FEWEST_ROWS = 8,
    RECENT_WISH_BITS = 12,
    UPDATES_A_TASK = 64,
    PREFETCHED_BYTES = 1024, /* of a page */
};

typedef struct part {
    int frame;
    size_t first, end; /* rows or points */
    vxr_packed_marks packed;
} part;

typedef struct gathered {
    vxr_marked_block block;
    uint32_t number;
    vxr_mark_link *first, *last;
} gathered;

/* An array that only grows, so that a warm frame allocates nothing. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }
#define MAKE_ROOM(array, wanted)                                                                   \
    vxr_reserve(&(array).at, &(array).capacity, wanted, sizeof *(array).at, "a frame's marks")
#define BYTES_OF(array) ((array).capacity * sizeof *(array).at)

struct vxr_host_marks {
    int threads;
    vxr_sheet *sheets;
    ARRAY(part) parts;

    uint64_t recent_wishes[1 << RECENT_WISH_BITS];
    vxr_spin lock;          /* for the next two */
    ARRAY(uint64_t) wishes; /* layer, frame and key */
    bool wishes_lost;

    ARRAY(vxr_mark_link) links;
    ARRAY(gathered) blocks;
    ARRAY(uint32_t) index; /* open-addressed: a position in `blocks` plus 1, or 0 */
    ARRAY(vxr_page_update) updates;
};

static size_t most_parts(int threads)
{
    return (size_t)threads * PARTS_A_THREAD_IN_BATCHES + VXR_MAX_BATCH;
}

vxr_status vxr_host_marks_create(vxr_host_marks **marks, int threads)
{
    vxr_host_marks *self = *marks = vxr_alloc(1, sizeof *self, "a map's marks");
    if (!self ||
        !(self->sheets = vxr_alloc((size_t)threads, sizeof *self->sheets, "a map's marks")))
        return VXR_ERROR_MEMORY;
    self->threads = threads;
    if (!(self->parts.at = vxr_alloc(most_parts(threads), sizeof(part), "a map's marks")))
        return VXR_ERROR_MEMORY;
    self->parts.capacity = most_parts(threads);
    return VXR_OK;
}

void vxr_host_marks_destroy(vxr_host_marks *marks)
{
    if (!marks)
        return;
    for (int i = 0; i < marks->threads; i++)
        vxr_sheet_finish(&marks->sheets[i]);
    for (size_t i = 0; i < marks->parts.capacity; i++) {
        vxr_free(marks->parts.at[i].packed.keys);
        vxr_free(marks->parts.at[i].packed.marks);
    }
    vxr_free(marks->sheets);
    vxr_free(marks->parts.at);
    vxr_free(marks->wishes.at);
    vxr_free(marks->links.at);
    vxr_free(marks->blocks.at);
    vxr_free(marks->index.at);
    vxr_free(marks->updates.at);
    vxr_free(marks);
}

size_t vxr_host_marks_bytes(const vxr_host_marks *marks)
{
    size_t bytes = BYTES_OF(marks->wishes) + BYTES_OF(marks->links) + BYTES_OF(marks->blocks) +
                   BYTES_OF(marks->index) + BYTES_OF(marks->updates);
    for (int i = 0; i < marks->threads; i++)
        bytes += vxr_sheet_bytes(&marks->sheets[i]);
    for (size_t i = 0; i < marks->parts.capacity; i++)
        bytes +=
            marks->parts.at[i].packed.mark_capacity * (sizeof(vxr_block_marks) + sizeof(uint32_t));
    return bytes;
}

/* Marking */

static void cut_into_parts(vxr_host_marks *self, const vxr_frame_batch *batch)
{
    const int each =
        batch->marks.count < PARTS_A_THREAD_IN_BATCHES ? PARTS_A_THREAD : PARTS_A_THREAD_IN_BATCHES;
    const int wanted = self->threads == 1 ? 1 : self->threads * each;
    self->parts.count = 0;
    for (int frame = 0; frame < batch->marks.count; frame++) {
        const vxr_readings *readings = &batch->frames[frame].readings;
        const bool image = readings->image.depth.data;
        const size_t items = image ? (size_t)readings->image.depth.height : readings->points.count;
        const size_t worthwhile =
            VXR_MIN(vxr_reading_count(readings) / FEWEST_READINGS, items / FEWEST_ROWS);
        const size_t parts =
            VXR_CLAMP(worthwhile, 1, (size_t)VXR_DIVIDE_UP(wanted, batch->marks.count));
        for (size_t i = 0; i < parts; i++) {
            part *next = &self->parts.at[self->parts.count++];
            *next = (part){frame, items * i / parts, items * (i + 1) / parts, next->packed};
        }
    }
}

typedef struct marking {
    const vxr_frame_batch *batch;
    vxr_cast_fn *cast;
} marking;

static void mark_part(void *data, int index, int worker)
{
    const marking *all = data;
    vxr_host_marks *self = all->batch->marks.host;
    part *own = &self->parts.at[index];
    vxr_packed_marks packed = own->packed; /* away from the other threads' parts */
    all->cast(&all->batch->frames[own->frame].readings, own->first, own->end, &self->sheets[worker],
              &packed);
    own->packed = packed;
}

static vxr_status refuse_full_sheet(const vxr_grid *grid, size_t most_patches)
{
    vxr_counts counts = {{(uint32_t)most_patches / 2}};
    counts.of[vxr_stock_count(grid) - 1] = counts.of[VXR_BLOCK_STOCK];
    VXR_TRY(vxr_grid_check_cap(grid, &counts));
    return vxr_refuse_too_many_marks();
}

vxr_status vxr_host_mark(const vxr_job *job, vxr_grid *grid, vxr_frame_batch *batch)
{
    vxr_host_marks *self = batch->marks.host = grid->host_marks;
    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        vxr_job_report(job, &grid->reports->progress[stock],
                       (uint64_t)(batch->revision - 1) << 32 |
                           grid->tables.ledger->counts.of[stock]);
    for (int frame = 0; frame < batch->marks.count; frame++)
        batch->marks.tables[frame].box = batch->frames[frame].box;
    if (self->wishes.count || self->wishes_lost)
        memset(self->recent_wishes, 0, sizeof self->recent_wishes);
    self->wishes.count = 0;
    self->wishes_lost = false;

    /* A frame far beyond the cap is given up early. A few patches stay empty, hence the slack. */
    const uint64_t allowed = vxr_grid_allowance(grid) / grid->item_bytes[vxr_stock_count(grid) - 1];
    const size_t most_patches = VXR_MIN(2 * allowed + 65536, VXR_MOST_MARKED);
    for (int i = 0; i < self->threads; i++) {
        self->sheets[i].most_patches = most_patches;
        self->sheets[i].state = VXR_SHEET_FINE;
    }
    cut_into_parts(self, batch);
    marking all = {batch, VXR_SIMD_PICK(job->info->isa, vxr_cast)};
    vxr_job_parallel(job, (int)self->parts.count, mark_part, &all);
    for (int i = 0; i < self->threads; i++) {
        if (self->sheets[i].state == VXR_SHEET_FULL)
            return refuse_full_sheet(grid, most_patches);
        if (self->sheets[i].state)
            return vxr_fail(VXR_ERROR_MEMORY, "out of memory for a frame's marks");
    }
    return VXR_OK;
}

void vxr_host_wish_for(vxr_host_marks *host, int layer, int frame, uint32_t key)
{
    const uint64_t wish = (uint64_t)layer << 40 | (uint64_t)frame << 32 | key;
    uint64_t *recent = &host->recent_wishes[vxr_end_hash(wish, RECENT_WISH_BITS)];
    if (__atomic_load_n(recent, __ATOMIC_RELAXED) == wish)
        return;
    __atomic_store_n(recent, wish, __ATOMIC_RELAXED);
    vxr_spin_lock(&host->lock);
    if (MAKE_ROOM(host->wishes, host->wishes.count + 1) == VXR_OK)
        host->wishes.at[host->wishes.count++] = wish;
    else
        host->wishes_lost = true;
    vxr_spin_unlock(&host->lock);
}

/* Gathering */

static gathered *gathered_at(vxr_host_marks *self, vxr_place place)
{
    const size_t mask = self->index.count - 1;
    size_t at = vxr_place_hash(place) & mask;
    for (; self->index.at[at]; at = (at + 1) & mask) {
        gathered *there = &self->blocks.at[self->index.at[at] - 1];
        if (vxr_same_place(there->block.place, place))
            return there;
    }
    gathered *made = &self->blocks.at[self->blocks.count];
    *made = (gathered){{place}};
    self->index.at[at] = (uint32_t)++self->blocks.count;
    return made;
}

static vxr_status make_room_to_gather(vxr_host_marks *self)
{
    size_t links = 0;
    for (size_t i = 0; i < self->parts.count; i++)
        links += self->parts.at[i].packed.count;
    const size_t most = links + self->wishes.count;
    for (self->index.count = 2; self->index.count < 2 * most;)
        self->index.count *= 2;
    VXR_TRY(MAKE_ROOM(self->links, links));
    VXR_TRY(MAKE_ROOM(self->blocks, most));
    VXR_TRY(MAKE_ROOM(self->index, self->index.count));
    memset(self->index.at, 0, self->index.count * sizeof *self->index.at);
    self->links.count = self->blocks.count = 0;
    return VXR_OK;
}

vxr_status vxr_host_gather(const vxr_grid *grid, const vxr_marks *marks)
{
    vxr_host_marks *self = marks->host;
    if (self->wishes_lost)
        return vxr_fail(VXR_ERROR_MEMORY, "out of memory for a frame's marks");
    VXR_TRY(make_room_to_gather(self));
    for (const part *each = self->parts.at; each < self->parts.at + self->parts.count; each++) {
        const vxr_block_box *box = &marks->tables[each->frame].box;
        for (size_t i = 0; i < each->packed.count; i++) {
            gathered *own = gathered_at(self, vxr_place_of_key(box, each->packed.keys[i]));
            vxr_mark_link *link = &self->links.at[self->links.count++];
            *link = (vxr_mark_link){&each->packed.marks[i], NULL, each->frame};
            if (own->last)
                own->last->next = link;
            else
                own->first = link;
            own->last = link;
            own->block.ray_frames |= 1 << each->frame;
        }
    }
    for (size_t i = 0; i < self->wishes.count; i++) {
        const uint64_t wish = self->wishes.at[i];
        const int frame = (uint8_t)(wish >> 32);
        gathered *own =
            gathered_at(self, vxr_place_of_key(&marks->tables[frame].box, (uint32_t)wish));
        own->block.wish_frames |= UINT64_C(1) << (8 * (int)(wish >> 40) + frame);
    }
    for (gathered *own = self->blocks.at; own < self->blocks.at + self->blocks.count; own++)
        own->number = vxr_block_find(&grid->tables.blocks, own->block.place);
    return MAKE_ROOM(self->updates, self->blocks.count);
}

void vxr_host_judge(const vxr_job *job, const vxr_host_marks *marks, const vxr_judging *judging)
{
    vxr_mark_tally tally = {{0}};
    for (size_t i = 0; i < marks->blocks.count; i++) {
        const gathered *own = &marks->blocks.at[i];
        for (unsigned lacking = vxr_stocks_lacking(&judging->tables, &own->block, own->number);
             lacking; lacking &= lacking - 1)
            tally.fresh.of[__builtin_ctz(lacking)]++;
    }
    vxr_give_verdict(judging, &tally);
    vxr_job_report(job, &judging->reports->verdicts, judging->verdict_number);
}

/* Updating */

typedef struct updater {
    const vxr_updating *updating;
    vxr_update_fn *update;
    const void *work;
} updater;

/* Pages lie scattered, and the marks may be in another core's cache. */
static void prefetch(const vxr_page_update *update)
{
    for (size_t at = 0; at < PREFETCHED_BYTES; at += VXR_CACHE_LINE)
        __builtin_prefetch((const char *)update->page + at);
    for (const vxr_mark_link *link = update->marks.link; link; link = link->next) {
        __builtin_prefetch(link->marks->misses);
        __builtin_prefetch(link->marks->hits);
    }
}

static void update_some(void *data, int index, int worker)
{
    (void)worker;
    const updater *all = data;
    const vxr_host_marks *self = all->updating->marks.host;
    const size_t first = (size_t)index * UPDATES_A_TASK;
    const size_t end = VXR_MIN(first + UPDATES_A_TASK, self->updates.count);
    for (const vxr_page_update *next = self->updates.at + first; next < self->updates.at + end;
         next++) {
        if (next + 2 < self->updates.at + end)
            prefetch(next + 2);
        all->update(all->updating, next, all->work);
    }
}

void vxr_update_pages(const vxr_job *job, const vxr_updating *updating, vxr_update_fn *update,
                      const void *work)
{
    vxr_host_marks *self = updating->marks.host;
    if (vxr_update_refused(updating))
        return;
    self->updates.count = 0;
    for (size_t i = 0; i < self->blocks.count; i++) {
        gathered *own = &self->blocks.at[i];
        vxr_page_update *next = &self->updates.at[self->updates.count];
        if (!vxr_page_update_begin(updating, &own->block, &own->number, next))
            continue;
        const vxr_mark_link *link = own->first;
        while (link && !(next->ray_frames >> link->frame & 1))
            link = link->next;
        next->marks.link = link;
        self->updates.count++;
    }
    updater all = {updating, update, work};
    vxr_job_parallel(job, (int)VXR_DIVIDE_UP(self->updates.count, UPDATES_A_TASK), update_some,
                     &all);
}
