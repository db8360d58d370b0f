/* Frames into the map, on the GPU, in two launches. */
#include "core/early_launch.cuh"
#include "map/frame.h"
#include "map/map.h"

enum {
    THREADS = 256,
    WARPS = THREADS / 32,
    ITEMS = 4, /* pixels or points a thread */
    TILE_WIDTH = 32,
    TILE_HEIGHT = WARPS * ITEMS,
    TILE = THREADS * ITEMS,
    SEEN_BITS = 10,
};

static const unsigned whole_warp = 0xFFFFFFFF;

/* Each frame has one row of the grid. A lone frame gets kernels of its own, with no indexing. */
template <int MOST>
struct batch {
    vxr_map_frame frames[MOST];
    int count;

    __device__ int own() const
    {
        return MOST > 1 ? blockIdx.y : 0;
    }
};
static_assert(sizeof(batch<VXR_MAX_BATCH>) <= 4096, "a kernel's arguments have 4 KiB");
static_assert(2 * VXR_MAX_BATCH <= VXR_MAX_QUEUED_FRAMES, "one batch is queued while one runs");

template <int MOST>
static batch<MOST> batch_of(const vxr_map_frame *frames, int count)
{
    batch<MOST> all = {{}, count};
    memcpy(all.frames, frames, count * sizeof *frames);
    return all;
}

/* Marking. A thread block finds the distinct ends of its tile, then shares their rays out. */

typedef struct tile_ends {
    unsigned long long seen[1 << SEEN_BITS];
    uint64_t ends[TILE], rays[TILE];
    int end_count, ray_count;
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

static __device__ void load_pixels(const vxr_map_frame &frame, uint64_t ends[ITEMS])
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
        ends[i] = packed_or_zero(vxr_end_of_pixel(&frame.sweep, ray_x[i], ray_y[i], depth[i]));
}

static __device__ void load_points(const vxr_map_frame &frame, uint64_t ends[ITEMS])
{
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const size_t index = (size_t)blockIdx.x * TILE + i * THREADS + threadIdx.x;
        const char *point = (const char *)frame.points.data + index * frame.points.element_size;
        ends[i] = index < frame.points.count
                      ? packed_or_zero(vxr_end_of_point(&frame.sweep, (const float *)point))
                      : 0;
    }
}

template <bool hashed>
static __device__ void miss(const vxr_map_frame &frame, const vxr_run &run, int first, int end)
{
    const vxr_marks &marks = frame.marks;
    uint32_t last_key = VXR_NO_SLOT, slot = 0;
    for (int k = first; k < end; k++) {
        const int32_t x = vxr_run_voxel(&frame.sweep, &run, 0, k);
        const int32_t y = vxr_run_voxel(&frame.sweep, &run, 1, k);
        const int32_t z = vxr_run_voxel(&frame.sweep, &run, 2, k);
        const uint32_t key = hashed ? vxr_slot_key(x, y, z) : vxr_box_slot(&marks, x, y, z);
        if (!hashed) {
            if (key != last_key)
                marks.keys[key] = 1;
            marks.misses[key * VXR_BLOCK_VOXELS + vxr_cell_of(x, y, z)] = 1;
        } else {
            if (key != last_key && (slot = vxr_hashed_slot(&marks, key)) == VXR_NO_SLOT)
                return;
            marks.misses[(size_t)slot * VXR_BLOCK_VOXELS + vxr_cell_of(x, y, z)] = 1;
        }
        last_key = key;
    }
}

/* Neighbouring lanes take the same stretch of neighbouring rays, so their stores merge. */
template <bool hashed>
static __device__ void cast(const vxr_map_frame &frame, const uint64_t *rays, int count)
{
    const int stretches = VXR_MAX(THREADS / (3 * count), 1);
    for (int task = threadIdx.x; task < count * 3 * stretches; task += THREADS) {
        const int axis = task / count % 3, stretch = task / count / 3;
        const vxr_ray ray = vxr_ray_to(&frame.sweep, vxr_end_unpack(rays[task % count]));
        const vxr_run run =
            vxr_run_along(&frame.sweep, &ray, vxr_ray_share(&frame.sweep, &ray), axis);
        const int length = VXR_DIVIDE_UP(run.count, stretches);
        miss<hashed>(frame, run, stretch * length, VXR_MIN((stretch + 1) * length, run.count));
    }
}

static __host__ __device__ size_t tiles_of(const vxr_map_frame &frame)
{
    const vxr_pixels &depth = frame.image.depth;
    return depth.data ? (size_t)VXR_DIVIDE_UP(depth.width, TILE_WIDTH) *
                            VXR_DIVIDE_UP(depth.height, TILE_HEIGHT)
                      : VXR_DIVIDE_UP(frame.points.count, TILE);
}

template <bool hashed, int MOST>
static __global__ void __launch_bounds__(THREADS)
    mark_kernel(const __grid_constant__ batch<MOST> all)
{
    const vxr_map_frame &frame = all.frames[all.own()];
    __shared__ tile_ends tile;
    for (int i = threadIdx.x; i < 1 << SEEN_BITS; i += THREADS)
        tile.seen[i] = 0;
    if (threadIdx.x == 0)
        tile.end_count = tile.ray_count = 0;
    vxr_await_earlier_work();
    if (MOST > 1 && blockIdx.x >= tiles_of(frame))
        return;
    if (blockIdx.x == 0 && all.own() == 0 && threadIdx.x == THREADS - 1)
        *(volatile uint64_t *)frame.progress =
            (uint64_t)(frame.revision - 1) << 32 | *frame.blocks.count;

    uint64_t ends[ITEMS];
    if (frame.image.depth.data)
        load_pixels(frame, ends);
    else
        load_points(frame, ends);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        const uint64_t left = __shfl_up_sync(whole_warp, ends[i], 1);
        if (ends[i] && (ends[i] != left || threadIdx.x % 32 == 0) &&
            (i == 0 || ends[i] != ends[i - 1]))
            offer(&tile, ends[i]);
    }
    __syncthreads();

    /* An end that several tiles see is cast by the first to mark its hit. */
    for (int i = threadIdx.x; i < tile.end_count; i += THREADS) {
        const vxr_end end = vxr_end_unpack(tile.ends[i]);
        if (!vxr_ray_to(&frame.sweep, end).hits ||
            vxr_mark_hit(&frame.marks, frame.sweep.start, end.at, false))
            tile.rays[atomicAdd(&tile.ray_count, 1)] = tile.ends[i];
    }
    __syncthreads();
    if (tile.ray_count)
        cast<hashed>(frame, tile.rays, tile.ray_count);
}

template <bool hashed, int MOST>
static void launch_mark(const vxr_job *job, const batch<MOST> &all)
{
    size_t tiles = 1;
    for (int i = 0; i < all.count; i++)
        tiles = VXR_MAX(tiles, tiles_of(all.frames[i]));
    vxr_launch_early(job, mark_kernel<hashed, MOST>, dim3(tiles, all.count), THREADS, all);
}

static void mark(const vxr_job *job, const vxr_map_frame *frame)
{
    (frame->marks.hashed ? launch_mark<true, 1> : launch_mark<false, 1>)(job,
                                                                         batch_of<1>(frame, 1));
}

/* Counting */

static __global__ void count_kernel(vxr_marks marks, vxr_blocks blocks, uint32_t *fresh)
{
    vxr_await_earlier_work();
    const uint32_t slot = blockIdx.x * THREADS + threadIdx.x;
    const uint32_t key = slot < marks.slots ? marks.keys[slot] : 0;
    const int found = __syncthreads_count(
        key && vxr_block_find(&blocks, vxr_slot_place(&marks, slot, key)) == VXR_NO_BLOCK);
    if (threadIdx.x == 0 && found)
        atomicAdd(fresh, found);
}

static void count(const vxr_job *job, const vxr_map_frame *frame, uint32_t *fresh)
{
    vxr_launch_early(job, count_kernel, VXR_DIVIDE_UP(frame->marks.slots, THREADS), THREADS,
                     frame->marks, frame->blocks, fresh);
}

/* Applying. A warp updates a block, and a lane 16 of its voxels. */

typedef struct lane_marks {
    union {
        uint4 vector;
        uint8_t at[16];
    } misses;
    unsigned hits;
} lane_marks;

static __device__ lane_marks take_marks(const vxr_marks &marks, uint32_t slot)
{
    const int lane = threadIdx.x % 32;
    uint4 *misses = (uint4 *)(marks.misses + (size_t)slot * VXR_BLOCK_VOXELS) + lane;
    uint16_t *hits = (uint16_t *)(marks.hits + (size_t)slot * VXR_HIT_WORDS) + lane;
    const lane_marks taken = {{*misses}, *hits};
    *misses = make_uint4(0, 0, 0, 0);
    *hits = 0;
    if (lane == 0)
        marks.keys[slot] = 0;
    return taken;
}

/* `marking` has a bit for each frame that marks the block; `slot` is the warp's own frame's. */
template <int MOST>
static __device__ void update_block(const batch<MOST> &all, unsigned marking, uint32_t slot,
                                    vxr_place place)
{
    const vxr_map_frame &first = all.frames[0];
    lane_marks marks[MOST] = {};
#pragma unroll
    for (int i = 0; i < MOST; i++) {
        const vxr_marks &box = all.frames[i].marks;
        if (marking >> i & 1)
            marks[i] = take_marks(box, MOST > 1 ? vxr_place_slot(&box, place) : slot);
    }

    const int lane = threadIdx.x % 32;
    uint32_t number = 0;
    bool fresh = false;
    if (lane == 0) {
        place.revision = first.revision + 31 - __clz(marking);
        number = vxr_block_find(&first.blocks, place);
        if ((fresh = number == VXR_NO_BLOCK))
            number = vxr_block_add(&first.blocks, place);
        else
            first.blocks.places[number].revision = place.revision;
    }
    fresh = __any_sync(whole_warp, fresh);
    uint4 *voxel_place =
        (uint4 *)vxr_block_voxels(&first.blocks, __shfl_sync(whole_warp, number, 0)) + 2 * lane;

    const unsigned unknown = (uint16_t)VXR_UNKNOWN * 0x10001u;
    union {
        uint4 vectors[2];
        int16_t at[16];
    } voxels;
#pragma unroll
    for (int i = 0; i < 2; i++)
        voxels.vectors[i] = fresh ? make_uint4(unknown, unknown, unknown, unknown) : voxel_place[i];
#pragma unroll
    for (int i = 0; i < MOST; i++) {
        if (!(marking >> i & 1))
            continue;
#pragma unroll
        for (int cell = 0; cell < 16; cell++)
            voxels.at[cell] = vxr_updated(voxels.at[cell], marks[i].hits >> cell & 1,
                                          marks[i].misses.at[cell], first.rule);
    }
    voxel_place[0] = voxels.vectors[0];
    voxel_place[1] = voxels.vectors[1];
}

/* A block belongs to the first frame whose box holds it, marked or not, so no two warps meet. */
template <int MOST>
static __device__ unsigned frames_marking(const batch<MOST> &all, vxr_place place)
{
    unsigned holding = 0;
    uint32_t slots[MOST];
#pragma unroll
    for (int i = 0; i < MOST; i++) {
        slots[i] = vxr_place_slot(&all.frames[i].marks, place); /* an unused box is empty */
        holding |= (slots[i] != VXR_NO_SLOT) << i;
    }
    if (__ffs(holding) - 1 != all.own())
        return 0;
    unsigned marking = 0;
#pragma unroll
    for (int i = 0; i < MOST; i++)
        marking |= (holding >> i & 1 ? all.frames[i].marks.keys[slots[i]] != 0 : 0) << i;
    return marking;
}

template <int MOST>
static __global__ void __launch_bounds__(THREADS)
    apply_kernel(const __grid_constant__ batch<MOST> all)
{
    const vxr_marks &marks = all.frames[all.own()].marks;
    vxr_await_earlier_work();
    /* Marked slots come in clusters, so a warp's 32 lie far apart. */
    const uint32_t warps = gridDim.x * WARPS, warp = blockIdx.x * WARPS + threadIdx.x / 32;
    const uint32_t own = warp + threadIdx.x % 32 * warps;
    uint32_t found = 0; /* a lone frame's key, or the frames that mark the slot */
    if (own < marks.slots)
        found = MOST > 1 ? frames_marking(all, vxr_slot_place(&marks, own, 0)) : marks.keys[own];
    for (unsigned lanes = __ballot_sync(whole_warp, found); lanes; lanes &= lanes - 1) {
        const int lane = __ffs(lanes) - 1;
        const uint32_t slot = warp + lane * warps, word = __shfl_sync(whole_warp, found, lane);
        update_block(all, MOST > 1 ? word : 1, slot, vxr_slot_place(&marks, slot, word));
    }
}

template <int MOST>
static void launch_apply(const vxr_job *job, const batch<MOST> &all)
{
    uint32_t slots = 0;
    for (int i = 0; i < all.count; i++)
        slots = VXR_MAX(slots, all.frames[i].marks.slots);
    const uint32_t resident = job->info->multiprocessors * (MOST > 1 ? 1 : 4);
    const uint32_t fewest = VXR_DIVIDE_UP(slots, THREADS), most = VXR_DIVIDE_UP(slots, WARPS);
    vxr_launch_early(job, apply_kernel<MOST>, dim3(VXR_CLAMP(resident, fewest, most), all.count),
                     THREADS, all);
}

static void apply(const vxr_job *job, const vxr_map_frame *frame)
{
    launch_apply(job, batch_of<1>(frame, 1));
}

const vxr_frame_kernels vxr_frame_kernels_cuda = {mark, count, apply};

template <int MOST>
static void integrate(const vxr_job *job, const vxr_map_frame *frames, int count)
{
    const batch<MOST> all = batch_of<MOST>(frames, count);
    launch_mark<false>(job, all);
    launch_apply(job, all);
}

void vxr_integrate_cuda(const vxr_job *job, const vxr_map_frame *frames, int count)
{
    (count > 1 ? integrate<VXR_MAX_BATCH> : integrate<1>)(job, frames, count);
}

void vxr_frame_kernels_load_cuda(void)
{
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, mark_kernel<false, 1>);
    cudaFuncGetAttributes(&unused, apply_kernel<1>);
}
