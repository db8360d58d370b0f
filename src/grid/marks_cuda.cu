/* Marking on the GPU. A thread block finds the distinct ends of a tile of readings, and marks their
 * hits. Short rays it casts itself. Long ones would leave a few tiles with most of the work, so
 * they go into a list, which a second launch shares out evenly. */
#include "core/early_launch.cuh"
#include "grid/mark_tables.h"

enum {
    THREADS = 256,
    WARPS = THREADS / 32,
    ITEMS = 4, /* pixels or points a thread */
    TILE_WIDTH = 32,
    TILE_HEIGHT = WARPS * ITEMS,
    TILE = THREADS * ITEMS,
    SEEN_BITS = 10,
    GROUP = 32,  /* rays that are cast together */
    STRETCH = 8, /* crossings a thread takes at a time */
};

static const unsigned whole_warp = 0xFFFFFFFF;

struct frame_work {
    vxr_readings readings;
    vxr_mark_table table;
    uint64_t *rays; /* NULL if they are short */
};

/* Each frame has one row of the grid. A lone frame gets kernels of its own, with no indexing. */
template <int MOST>
struct batch_work {
    frame_work frames[MOST];
    vxr_mark_tally *tally;
    vxr_mark_chores chores;

    __device__ int own() const
    {
        return MOST > 1 ? blockIdx.y : 0;
    }
};
static_assert(sizeof(batch_work<VXR_MAX_BATCH>) <= 4096, "a kernel's arguments have 4 KiB");

/* Casting */

/* The slot of a block that a ray has come to. */
static __device__ uint32_t slot_for_ray(const vxr_mark_table &table, vxr_mark_tally *tally,
                                        uint32_t key)
{
    const uint32_t home = vxr_home_slot(table, key);
    if (!table.most_probes) {
        table.keys[home] = key;
        return home;
    }
    if (__ldca(&table.keys[home]) == key) /* a key stays, so even an old copy of it is right */
        return home;
    /* Neighbouring rays come to a new block together, and one of them takes it for all. */
    const unsigned peers = __match_any_sync(__activemask(), key);
    const int first = __ffs(peers) - 1;
    return __shfl_sync(peers, threadIdx.x % 32 == first ? vxr_slot_take(table, tally, key) : 0,
                       first);
}

static __device__ void miss(const frame_work &frame, vxr_mark_tally *tally, const vxr_run &run,
                            int first, int end)
{
    const vxr_viewpoint *viewpoint = &frame.readings.viewpoint;
    uint32_t last_key = 0, slot = 0;
    for (int k = first; k < end; k++) {
        const int32_t x = vxr_run_voxel(viewpoint, &run, 0, k);
        const int32_t y = vxr_run_voxel(viewpoint, &run, 1, k);
        const int32_t z = vxr_run_voxel(viewpoint, &run, 2, k);
        const uint32_t key = VXR_KEY_OF(x, y, z) | VXR_KEY_RAYS;
        if (key != last_key && (slot = slot_for_ray(frame.table, tally, key)) == VXR_NO_SLOT)
            return;
        frame.table.misses[(size_t)slot * VXR_BLOCK_VOXELS + vxr_cell_of(x, y, z)] = 1;
        last_key = key;
    }
}

static __device__ vxr_run run_of(const vxr_viewpoint *viewpoint, uint64_t end, int axis)
{
    const vxr_ray ray = vxr_ray_to(viewpoint, vxr_end_unpack(end));
    return vxr_run_along(viewpoint, &ray, vxr_ray_share(viewpoint, &ray), axis);
}

/* Neighbouring threads take the same stretch of neighbouring rays, so their stores merge. */
static __device__ void cast_short(const frame_work &frame, vxr_mark_tally *tally,
                                  const uint64_t *rays, int count)
{
    const int stretches = VXR_MAX(THREADS / (3 * count), 1);
    for (int task = threadIdx.x; task < count * 3 * stretches; task += THREADS) {
        const int axis = task / count % 3, stretch = task / count / 3;
        const vxr_run run = run_of(&frame.readings.viewpoint, rays[task % count], axis);
        const int length = VXR_DIVIDE_UP(run.count, stretches);
        miss(frame, tally, run, stretch * length, VXR_MIN((stretch + 1) * length, run.count));
    }
}

/* Three warps work out a group's runs, and then all of them take stretches in turn. */
template <int MOST>
static __global__ void __launch_bounds__(THREADS)
    cast_kernel(const __grid_constant__ batch_work<MOST> all)
{
    const frame_work &frame = all.frames[all.own()];
    __shared__ vxr_run runs[3][GROUP];
    __shared__ int stretches[3];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    vxr_await_earlier_work();
    const uint32_t count = all.tally->rays[all.own()];
    for (uint32_t first = blockIdx.x * GROUP; first < count; first += gridDim.x * GROUP) {
        if (warp < 3) {
            const uint64_t end = frame.rays[VXR_MIN(first + lane, count - 1)];
            const vxr_run run = runs[warp][lane] = run_of(&frame.readings.viewpoint, end, warp);
            int longest = run.count;
            for (int apart = 16; apart; apart /= 2)
                longest = max(longest, __shfl_xor_sync(whole_warp, longest, apart));
            stretches[warp] = VXR_DIVIDE_UP(longest, STRETCH);
        }
        __syncthreads();
        for (int axis = 0, stretch = warp; axis < 3; stretch -= stretches[axis++]) {
            const vxr_run run = runs[axis][lane];
            for (; stretch < stretches[axis]; stretch += WARPS)
                miss(frame, all.tally, run, stretch * STRETCH,
                     VXR_MIN((stretch + 1) * STRETCH, run.count));
        }
        __syncthreads();
    }
}

/* Finding the rays */

typedef struct tile_ends {
    unsigned long long seen[1 << SEEN_BITS];
    uint64_t ends[TILE], rays[TILE];
    int end_count, ray_count;
    uint32_t first_listed;
} tile_ends;

/* A repeat that slips through costs only time. */
static __device__ void offer(tile_ends *tile, uint64_t end)
{
    if (atomicExch(&tile->seen[vxr_end_hash(end, SEEN_BITS)], end) != end)
        tile->ends[atomicAdd(&tile->end_count, 1)] = end;
}

static __device__ uint64_t packed_or_zero(vxr_end end)
{
    return end.at[0] == VXR_NO_END ? 0 : vxr_end_pack(end);
}

static __device__ void load_pixels(const vxr_readings &frame, uint64_t ends[ITEMS])
{
    const vxr_depth_frame &image = frame.image;
    const int tiles_across = VXR_DIVIDE_UP(image.depth.width, TILE_WIDTH);
    const int x = VXR_MIN((int)(blockIdx.x % tiles_across * TILE_WIDTH + threadIdx.x % 32),
                          image.depth.width - 1);
    const int top = blockIdx.x / tiles_across * TILE_HEIGHT + threadIdx.x / 32 * ITEMS;
    float depth[ITEMS], ray_x[ITEMS], ray_y[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const int y = VXR_MIN(top + i, image.depth.height - 1); /* past an edge, a mere repeat */
        const void *row = vxr_pixels_row(&image.depth, y);
        const size_t pixel = (size_t)y * image.depth.width + x;
        depth[i] = image.depth.format == VXR_U16 ? vxr_depth_of_u16(((const uint16_t *)row)[x])
                                                 : ((const float *)row)[x];
        ray_x[i] = image.ray_x[image.pinhole ? x : pixel];
        ray_y[i] = image.ray_y[image.pinhole ? y : pixel];
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        ends[i] = packed_or_zero(vxr_end_of_pixel(&frame.viewpoint, ray_x[i], ray_y[i], depth[i]));
}

static __device__ void load_points(const vxr_readings &frame, uint64_t ends[ITEMS])
{
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const size_t index = (size_t)blockIdx.x * TILE + i * THREADS + threadIdx.x;
        const char *point = (const char *)frame.points.data + index * frame.points.element_size;
        ends[i] = index < frame.points.count
                      ? packed_or_zero(vxr_end_of_point(&frame.viewpoint, (const float *)point))
                      : 0;
    }
}

/* True for the first to mark this end, which then casts its ray. */
static __device__ bool mark_hit(const frame_work &frame, vxr_mark_tally *tally, vxr_end end)
{
    const int32_t *start = frame.readings.viewpoint.start;
    const int32_t x = start[0] + end.at[0], y = start[1] + end.at[1], z = start[2] + end.at[2];
    const uint32_t slot = slot_for_ray(frame.table, tally, VXR_KEY_OF(x, y, z) | VXR_KEY_RAYS);
    if (slot == VXR_NO_SLOT)
        return false;
    const int cell = vxr_cell_of(x, y, z);
    const uint32_t bit = 1u << cell % 32;
    return !(atomicOr(&frame.table.hits[(size_t)slot * VXR_HIT_WORDS + cell / 32], bit) & bit);
}

static __host__ __device__ size_t tiles_of(const vxr_readings &frame)
{
    const vxr_pixels &depth = frame.image.depth;
    return depth.data ? (size_t)VXR_DIVIDE_UP(depth.width, TILE_WIDTH) *
                            VXR_DIVIDE_UP(depth.height, TILE_HEIGHT)
                      : VXR_DIVIDE_UP(frame.points.count, TILE);
}

static __device__ void do_chores(const vxr_mark_chores &chores)
{
    const uint32_t threads = gridDim.x * gridDim.y * THREADS;
    const uint32_t thread = (blockIdx.y * gridDim.x + blockIdx.x) * THREADS + threadIdx.x;
    for (uint32_t word = thread; word < chores.stale_words; word += threads)
        chores.stale[word] = 0;
    const uint32_t stock = threads - 1 - thread;
    if (stock < chores.stocks)
        *(volatile uint64_t *)&chores.reports->progress[stock] =
            (uint64_t)chores.finished_revision << 32 | chores.ledger->counts.of[stock];
}

template <int MOST>
static __global__ void __launch_bounds__(THREADS)
    tile_kernel(const __grid_constant__ batch_work<MOST> all)
{
    const frame_work &frame = all.frames[all.own()];
    __shared__ tile_ends tile;
    for (int i = threadIdx.x; i < 1 << SEEN_BITS; i += THREADS)
        tile.seen[i] = 0;
    if (threadIdx.x == 0)
        tile.end_count = tile.ray_count = 0;
    vxr_await_earlier_work();
    do_chores(all.chores);
    if (MOST > 1 && blockIdx.x >= tiles_of(frame.readings))
        return;

    uint64_t ends[ITEMS];
    if (frame.readings.image.depth.data)
        load_pixels(frame.readings, ends);
    else
        load_points(frame.readings, ends);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const uint64_t left = __shfl_up_sync(whole_warp, ends[i], 1);
        if (ends[i] && (ends[i] != left || threadIdx.x % 32 == 0) &&
            (i == 0 || ends[i] != ends[i - 1]))
            offer(&tile, ends[i]);
    }
    __syncthreads();

    for (int i = threadIdx.x; i < tile.end_count; i += THREADS) {
        const vxr_end end = vxr_end_unpack(tile.ends[i]);
        if (!vxr_ray_to(&frame.readings.viewpoint, end).hits || mark_hit(frame, all.tally, end))
            tile.rays[atomicAdd(&tile.ray_count, 1)] = tile.ends[i];
    }
    __syncthreads();
    if (!tile.ray_count)
        return;
    if (!frame.rays) {
        cast_short(frame, all.tally, tile.rays, tile.ray_count);
        return;
    }
    if (threadIdx.x == 0)
        tile.first_listed = atomicAdd(&all.tally->rays[all.own()], tile.ray_count);
    __syncthreads();
    for (int i = threadIdx.x; i < tile.ray_count; i += THREADS)
        frame.rays[tile.first_listed + i] = tile.rays[i];
}

template <int MOST>
static void launch(const vxr_job *job, const vxr_frame_batch *batch, const vxr_mark_chores *chores,
                   uint64_t *rays)
{
    const int count = batch->marks.count;
    batch_work<MOST> all = {{}, batch->marks.tally, *chores};
    size_t tiles = 1;
    for (int i = 0; i < count; i++) {
        const vxr_readings &readings = batch->frames[i].readings;
        all.frames[i] = {readings, batch->marks.tables[i], rays};
        tiles = VXR_MAX(tiles, tiles_of(readings));
        if (rays)
            rays += tiles_of(readings) * TILE;
    }
    vxr_launch_early(job, tile_kernel<MOST>, dim3(tiles, count), THREADS, all);
    const size_t groups = VXR_MIN(tiles * TILE / GROUP, (size_t)job->info->multiprocessors * 16);
    if (rays)
        vxr_launch_early(job, cast_kernel<MOST>, dim3(groups, count), THREADS, all);
}

void vxr_mark_cuda(const vxr_job *job, const vxr_frame_batch *batch, const vxr_mark_chores *chores,
                   uint64_t *rays)
{
    (batch->marks.count > 1 ? launch<VXR_MAX_BATCH> : launch<1>)(job, batch, chores, rays);
}

size_t vxr_most_rays_cuda(const vxr_readings *readings)
{
    return tiles_of(*readings) * TILE;
}

void vxr_mark_kernels_load_cuda(void)
{
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, tile_kernel<1>);
    cudaFuncGetAttributes(&unused, cast_kernel<1>);
}
