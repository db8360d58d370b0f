/* Keeping count of the stocks while frames are queued, and keeping room for those frames. */
#include "base/spin.h"
#include "grid/grid.h"

enum {
    WANTED_ROOM = 17 << 20,       /* bytes, for all the queued frames */
    MOST_ROOM_A_FRAME = 32 << 20, /* a frame that could add more gets a verdict instead */
    FEWEST_QUEUED_FRAMES = 4,
};

/* A frame takes microseconds. If no report comes this soon, something else holds the stream up. */
static const double longest_spin = 1e-3;

vxr_status vxr_grid_settle(vxr_job *job, vxr_grid *grid)
{
    if (grid->known_revision == grid->revision)
        return job->status;
    vxr_counts counts;
    VXR_TRY(vxr_job_download(job, &grid->tables.ledger->counts, &counts, sizeof counts));
    vxr_grid_changed(grid, 0, &counts);
    return VXR_OK;
}

void vxr_grid_queued(vxr_grid *grid, uint32_t most)
{
    grid->could_add[++grid->revision % VXR_MAX_QUEUED_FRAMES] = most;
}

void vxr_grid_changed(vxr_grid *grid, int revisions, const vxr_counts *counts)
{
    grid->known_revision = grid->revision += (uint64_t)revisions;
    grid->known = *counts;
}

static uint32_t queued_frames(const vxr_grid *grid)
{
    return (uint32_t)(grid->revision - grid->known_revision);
}

/* A report that is only partly written is passed over. */
static void read_progress(vxr_grid *grid)
{
    vxr_counts counts = {{0}};
    uint32_t revision = 0;
    for (int stock = 0; stock < vxr_stock_count(grid); stock++) {
        const uint64_t word = __atomic_load_n(&grid->reports->progress[stock], __ATOMIC_RELAXED);
        if (stock && word >> 32 != revision)
            return;
        revision = (uint32_t)(word >> 32);
        counts.of[stock] = (uint32_t)word;
    }
    const uint32_t behind = (uint32_t)grid->revision - revision;
    if (behind < queued_frames(grid)) {
        grid->known_revision = grid->revision - behind;
        grid->known = counts;
    }
}

static vxr_status await_fewer_than(vxr_job *job, vxr_grid *grid, uint32_t frames)
{
    read_progress(grid);
    if (queued_frames(grid) < frames)
        return VXR_OK;
    for (const double deadline = vxr_now() + longest_spin; vxr_now() < deadline; vxr_pause()) {
        read_progress(grid);
        if (queued_frames(grid) < frames)
            return VXR_OK;
    }
    return vxr_grid_settle(job, grid);
}

vxr_status vxr_grid_await_verdict(vxr_job *job, vxr_grid *grid, vxr_verdict *verdict)
{
    const double deadline = vxr_now() + longest_spin;
    while (__atomic_load_n(&grid->reports->verdicts, __ATOMIC_ACQUIRE) != grid->verdicts) {
        if (vxr_now() > deadline) {
            VXR_TRY(vxr_job_wait(job));
            break;
        }
        vxr_pause();
    }
    *verdict = grid->reports->verdict;
    return VXR_OK;
}

/* Room that is only a precaution is no reason to refuse a frame. As in the pool, a failure that a
 * test has injected still counts. */
static vxr_status try_to_grow(vxr_job *job, vxr_grid *grid, const vxr_counts *needed,
                              uint32_t extra, bool *grown)
{
    *grown = false;
    if (!vxr_grid_cap_allows(grid, needed))
        return VXR_OK;
    const bool injecting = vxr_allocation_failure_pending();
    const vxr_status status = vxr_grid_grow(job, grid, &grid->known, needed, extra);
    *grown = vxr_grid_has_room(grid, needed);
    return job->status || injecting ? status : VXR_OK;
}

vxr_status vxr_grid_room_for_most(vxr_job *job, vxr_grid *grid, uint32_t most, uint32_t batch,
                                  bool *made)
{
    vxr_counts needed = {{0}};
    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        needed.of[stock] = most;
    const uint64_t bytes = vxr_grid_bytes(grid, &needed);
    *made = false;
    if (bytes > MOST_ROOM_A_FRAME)
        return VXR_OK;

    const uint32_t fewest = VXR_MAX(FEWEST_QUEUED_FRAMES, 2 * batch);
    const uint32_t frames = (uint32_t)VXR_CLAMP(WANTED_ROOM / bytes, fewest, VXR_MAX_QUEUED_FRAMES);
    /* Only the next launch reports the last batch's end, so that is not waited for. */
    VXR_TRY(await_fewer_than(job, grid, VXR_MAX(frames - batch, grid->last_batch) + 1));
    grid->last_batch = batch;
    uint32_t coming = batch * most;
    for (uint64_t revision = grid->revision; revision != grid->known_revision; revision--)
        coming += grid->could_add[revision % VXR_MAX_QUEUED_FRAMES];
    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        needed.of[stock] = grid->known.of[stock] + coming;

    /* A quarter more, since the bound varies with the pose. */
    const uint32_t wanted = VXR_MAX(coming, frames * (most + most / 4));
    VXR_TRY(try_to_grow(job, grid, &needed, wanted - coming, made));
    if (*made)
        grid->headroom = VXR_MAX(grid->headroom, wanted);
    return VXR_OK;
}

vxr_status vxr_grid_room_for_usual(vxr_job *job, vxr_grid *grid)
{
    vxr_counts needed = grid->known;
    uint32_t most = 0;
    for (int stock = 0; stock < vxr_stock_count(grid); stock++) {
        needed.of[stock] += grid->lately_added.of[stock] * 3 / 2;
        most = VXR_MAX(most, needed.of[stock] - grid->known.of[stock]);
    }
    bool made;
    VXR_TRY(try_to_grow(job, grid, &needed, 0, &made));
    if (made)
        grid->headroom = VXR_MAX(grid->headroom, most);
    return VXR_OK;
}
