#include "map/block_store.h"

#include "base/spin.h"

enum {
    VOXEL_BYTES = VXR_BLOCK_VOXELS * sizeof(int16_t),
    /* With its place, up to four index entries, and its share of the small tables. */
    BLOCK_BYTES = VOXEL_BYTES + sizeof(vxr_place) + 4 * sizeof(uint32_t) + 1,
    TABLE_HEADER = 64,
    WANTED_HEADROOM = 16384, /* blocks */
    FEWEST_QUEUED_FRAMES = 4,
};

static const uint32_t block_limit = UINT32_C(1) << 30;

vxr_status vxr_block_store_init(vxr_block_store *store, vxr_device *device, size_t max_memory)
{
    const size_t allowed =
        max_memory > TABLE_HEADER ? (max_memory - TABLE_HEADER) / BLOCK_BYTES : 0;
    store->max_memory = max_memory;
    store->most_blocks = max_memory && allowed < block_limit ? (uint32_t)allowed : block_limit;
    VXR_TRY(vxr_buffer_create(
        &store->token, device, uint64_t, 1,
        VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED, .name = "map")));
    void *progress;
    VXR_TRY(vxr_buffer_host(store->token, VXR_WRITE, &progress));
    store->progress = progress;
    *store->progress = 0;
    return VXR_OK;
}

void vxr_block_store_finish(vxr_block_store *store)
{
    void *unused;
    if (store->token.id)
        vxr_buffer_host(store->token, VXR_WRITE, &unused);
    for (size_t i = 0; i < store->run_count; i++)
        vxr_buffer_release(&store->runs[i].buffer);
    vxr_free(store->runs);
    vxr_buffer_release(&store->tables);
    vxr_buffer_release(&store->token);
}

vxr_status vxr_block_store_reindex(vxr_job *job, const vxr_blocks *blocks)
{
    VXR_TRY(
        vxr_job_fill(job, blocks->index, 0, ((size_t)blocks->index_mask + 1) * sizeof(uint32_t)));
    if (VXR_ON_GPU(job))
        vxr_index_blocks_cuda(job, blocks);
    else
        for (uint32_t number = 0; number < *blocks->count; number++)
            vxr_block_enter(blocks, number);
    return VXR_OK;
}

/* Growing. Everything is queued on the stream, and the store changes only once all is in hand. */

typedef struct growth {
    vxr_blocks blocks;
    vxr_buffer tables;
    size_t table_bytes;
    vxr_page_run run;
    int16_t **new_pages;
} growth;

static vxr_status make_tables(vxr_job *job, growth *next, uint32_t capacity)
{
    size_t entries = 1;
    while (entries < 2 * (size_t)capacity)
        entries *= 2;
    const size_t pages = VXR_DIVIDE_UP(capacity, VXR_PAGE_BLOCKS);
    const size_t places_at = sizeof(vxr_place), pages_at = places_at + capacity * sizeof(vxr_place);
    const size_t index_at = pages_at + pages * sizeof(int16_t *);
    next->table_bytes = index_at + entries * sizeof(uint32_t);
    VXR_TRY(vxr_buffer_create(&next->tables, job->device, char, next->table_bytes,
                              VXR_OPTIONS(vxr_memory_options, .name = "map index")));
    char *base = vxr_job_buffer(job, "index", next->tables, VXR_WRITE).data;
    VXR_TRY(job->status);
    next->blocks = (vxr_blocks){(uint32_t *)base,
                                (vxr_place *)(base + places_at),
                                (int16_t **)(base + pages_at),
                                (uint32_t *)(base + index_at),
                                (uint32_t)(entries - 1),
                                capacity};
    return VXR_OK;
}

static vxr_status make_pages(vxr_job *job, growth *next, uint32_t old_capacity)
{
    vxr_page_run *run = &next->run;
    run->first = old_capacity;
    run->count = next->blocks.capacity - old_capacity;
    VXR_TRY(vxr_buffer_create(&run->buffer, job->device, int16_t,
                              (size_t)run->count * VXR_BLOCK_VOXELS,
                              VXR_OPTIONS(vxr_memory_options, .name = "map blocks")));
    run->voxels = vxr_job_buffer(job, "blocks", run->buffer, VXR_WRITE).data;
    VXR_TRY(job->status);

    const size_t pages = VXR_DIVIDE_UP(run->count, VXR_PAGE_BLOCKS);
    if (!(next->new_pages = vxr_alloc(pages, sizeof(int16_t *), "a table of pages")))
        return VXR_ERROR_MEMORY;
    for (size_t page = 0; page < pages; page++)
        next->new_pages[page] = run->voxels + page * VXR_PAGE_BLOCKS * VXR_BLOCK_VOXELS;
    return vxr_job_copy(job, next->new_pages, next->blocks.pages + old_capacity / VXR_PAGE_BLOCKS,
                        pages * sizeof(int16_t *));
}

static vxr_status prepare(vxr_job *job, vxr_block_store *store, growth *next, uint32_t capacity)
{
    const vxr_blocks *old = &store->blocks;
    VXR_TRY(vxr_reserve(&store->runs, &store->run_capacity, store->run_count + 1,
                        sizeof *store->runs, "a list of pages"));
    VXR_TRY(make_tables(job, next, capacity));
    VXR_TRY(make_pages(job, next, old->capacity));
    if (store->tables.id) {
        vxr_job_buffer(job, "index", store->tables, VXR_WRITE); /* so that its reuse waits */
        vxr_job_copy(job, old->count, next->blocks.count,
                     (size_t)((char *)old->pages - (char *)old->count));
        vxr_job_copy(job, old->pages, next->blocks.pages,
                     old->capacity / VXR_PAGE_BLOCKS * sizeof(int16_t *));
    } else {
        vxr_job_fill(job, next->blocks.count, 0, sizeof(uint32_t));
    }
    return vxr_block_store_reindex(job, &next->blocks);
}

/* Only at the cap may the last page be short. */
static vxr_status grow(vxr_job *job, vxr_block_store *store, uint64_t needed)
{
    const uint64_t generous = VXR_ROUND_UP(needed + store->known_count / 8, VXR_PAGE_BLOCKS);
    growth next = {0};
    const vxr_status status =
        prepare(job, store, &next, (uint32_t)VXR_MIN(generous, store->most_blocks));
    vxr_free(next.new_pages);
    if (status) {
        vxr_buffer_release(&next.tables);
        vxr_buffer_release(&next.run.buffer);
        return status;
    }
    vxr_buffer_release(&store->tables);
    store->tables = next.tables;
    store->blocks = next.blocks;
    store->runs[store->run_count++] = next.run;
    store->memory = next.table_bytes + (size_t)next.blocks.capacity * VOXEL_BYTES;
    return VXR_OK;
}

vxr_status vxr_block_store_check(const vxr_block_store *store, uint64_t count)
{
    if (count > store->most_blocks)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "the map would need at least %s, and its memory cap is %s; raise the cap, "
                        "use larger voxels, or lower the range",
                        vxr_bytes_text(TABLE_HEADER + count * BLOCK_BYTES).text,
                        vxr_bytes_text(store->max_memory ? store->max_memory
                                                         : (size_t)block_limit * BLOCK_BYTES)
                            .text);
    return VXR_OK;
}

vxr_status vxr_block_store_reserve(vxr_job *job, vxr_block_store *store, uint64_t count)
{
    VXR_TRY(vxr_block_store_check(store, count));
    return count > store->blocks.capacity ? grow(job, store, count) : VXR_OK;
}

/* Keeping count */

vxr_status vxr_block_store_settle(vxr_job *job, vxr_block_store *store)
{
    if (store->known_revision == store->revision)
        return VXR_OK;
    uint32_t count;
    VXR_TRY(vxr_job_download(job, store->blocks.count, &count, sizeof count));
    store->known_count = count;
    store->known_revision = store->revision;
    return VXR_OK;
}

static uint32_t queued_frames(const vxr_block_store *store)
{
    return (uint32_t)(store->revision - store->known_revision);
}

static void read_progress(vxr_block_store *store)
{
    const uint64_t progress = __atomic_load_n(store->progress, __ATOMIC_RELAXED);
    const uint32_t behind = (uint32_t)store->revision - (uint32_t)(progress >> 32);
    if (behind < queued_frames(store)) {
        store->known_revision = store->revision - behind;
        store->known_count = (uint32_t)progress;
    }
}

/* A frame takes microseconds. If none ends soon, something else holds the stream up. */
static vxr_status await_fewer_than(vxr_job *job, vxr_block_store *store, uint32_t frames)
{
    read_progress(store);
    if (queued_frames(store) < frames)
        return VXR_OK;
    for (const double deadline = vxr_now() + 1e-3; vxr_now() < deadline; vxr_pause()) {
        read_progress(store);
        if (queued_frames(store) < frames)
            return VXR_OK;
    }
    return vxr_block_store_settle(job, store);
}

vxr_status vxr_block_store_make_headroom(vxr_job *job, vxr_block_store *store, uint32_t most,
                                         uint32_t batch, bool *made)
{
    const uint32_t fewest = VXR_MAX(FEWEST_QUEUED_FRAMES, 2 * batch);
    const uint32_t frames = VXR_CLAMP(WANTED_HEADROOM / most, fewest, VXR_MAX_QUEUED_FRAMES);
    /* Only the next launch reports the last batch's end, so that is not waited for. */
    VXR_TRY(await_fewer_than(job, store, VXR_MAX(frames - batch, store->last_batch) + 1));
    store->last_batch = batch;
    uint64_t needed = (uint64_t)store->known_count + batch * most;
    for (uint64_t revision = store->revision; revision != store->known_revision; revision--)
        needed += store->could_add[revision % VXR_MAX_QUEUED_FRAMES];

    *made = needed <= store->most_blocks;
    if (!*made || needed <= store->blocks.capacity)
        return VXR_OK;
    /* A quarter more, since the bound varies with the pose. */
    const uint64_t wanted =
        VXR_MAX(needed, store->known_count + (uint64_t)frames * (most + most / 4));
    store->headroom = VXR_MAX(store->headroom, (uint32_t)(wanted - store->known_count));
    return grow(job, store, wanted);
}

void vxr_block_store_queued(vxr_block_store *store, uint32_t most)
{
    store->could_add[++store->revision % VXR_MAX_QUEUED_FRAMES] = most;
}

void vxr_block_store_changed(vxr_block_store *store, uint32_t count)
{
    store->known_revision = ++store->revision;
    store->known_count = count;
}
