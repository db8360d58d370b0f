/* The memory of the CPU's marks, and marking. */
#include "grid/host_batch.h"

enum {
    PARTS_A_THREAD = 2, /* more would even the load, but mark more blocks twice */
    PARTS_A_THREAD_IN_BATCHES = 4,
    FEWEST_READINGS = 1024, /* in a frame_part */
    FEWEST_ROWS = 8,
};

#define BYTES_OF(array) ((array).capacity * sizeof *(array).at)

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
    if (!(self->parts.at = vxr_alloc(most_parts(threads), sizeof(frame_part), "a map's marks")))
        return VXR_ERROR_MEMORY;
    self->parts.capacity = most_parts(threads);
    if (!(self->shares.at = vxr_alloc((size_t)threads, sizeof(block_share), "a map's marks")))
        return VXR_ERROR_MEMORY;
    self->shares.capacity = (size_t)threads;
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
    for (size_t i = 0; i < marks->shares.capacity; i++) {
        vxr_free(marks->shares.at[i].blocks.at);
        vxr_free(marks->shares.at[i].links.at);
        vxr_free(marks->shares.at[i].index.at);
    }
    vxr_free(marks->sheets);
    vxr_free(marks->parts.at);
    vxr_free(marks->wishes.at);
    vxr_free(marks->shares.at);
    vxr_free(marks);
}

size_t vxr_host_marks_bytes(const vxr_host_marks *marks)
{
    size_t bytes = BYTES_OF(marks->wishes);
    for (size_t i = 0; i < marks->shares.capacity; i++) {
        const block_share *share = &marks->shares.at[i];
        bytes += BYTES_OF(share->blocks) + BYTES_OF(share->links) + BYTES_OF(share->index);
    }
    for (int i = 0; i < marks->threads; i++)
        bytes += vxr_sheet_bytes(&marks->sheets[i]);
    for (size_t i = 0; i < marks->parts.capacity; i++)
        bytes +=
            marks->parts.at[i].packed.mark_capacity * (sizeof(vxr_block_marks) + sizeof(uint32_t));
    return bytes;
}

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
            frame_part *next = &self->parts.at[self->parts.count++];
            *next = (frame_part){frame, items * i / parts, items * (i + 1) / parts, next->packed};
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
    frame_part *own = &self->parts.at[index];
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
        host->wishes.at[host->wishes.count++] = (page_wish){key, (uint8_t)layer, (uint8_t)frame};
    else
        host->wishes_lost = true;
    vxr_spin_unlock(&host->lock);
}
