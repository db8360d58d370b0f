/* Frames into the surface layer on the GPU: a launch to read each depth image, and one to fuse a
 * whole batch. */
#include "grid/update.cuh"
#include "layers/surface/depth.h"
#include "layers/surface/edit.h"
#include "layers/surface/scan.h"

VXR_SURFACE_EDIT_PASSES(VXR_DEFINE_PASS)
VXR_SCAN_PASSES(VXR_DEFINE_PASS)

enum {
    THREADS = 256,
    ROWS = 2, /* that a thread reads */
    TILE_WIDTH = 32,
    TILE_HEIGHT = THREADS / TILE_WIDTH * ROWS,
    SEEN_BITS = 8,
};

static const unsigned whole_warp = 0xFFFFFFFF;

/* Reading. A thread block lists the distinct spans of its tile, and then wishes for their pages. */

struct tile_spans {
    unsigned long long seen[1 << SEEN_BITS];
    uint64_t labels[THREADS * ROWS];
    int count;
};

static __device__ vectors load_point(const vxr_surface_frame &frame, int x, int y)
{
    depth_pixel pixel;
    load_pixel(&frame.image, x, y, &pixel.depth, &pixel.ray_x, &pixel.ray_y);
    return point_of_pixel(&frame, pixel);
}

/* Returns the label of the pixel's spans, or 0 if it hit nothing. */
static __device__ uint64_t read_pixel(const vxr_surface_frame &frame, int x, int y,
                                      const vectors points[5])
{
    if (x >= frame.lens.width || y >= frame.lens.height)
        return 0;
    const ints reading = reading_of(&frame, points[0], points + 1);
    frame.readings[y * frame.lens.width + x] = reading;
    if (!is_hit(reading))
        return 0;
    const vectors local = transformed(frame.to_local, points[0]);
    if (frame.colour.shadows.ranges && (x | y) % VXR_SHADOW_STRIDE == 0) {
        const shadow cast = shadow_of(&frame.colour, local);
        if (cast.falls)
            darken(&frame.colour.shadows, cast.first, cast.range);
    }
    const spans near = spans_near(local);
    return span_label(near.x, near.y, near.z);
}

static __global__ void __launch_bounds__(THREADS)
    read_kernel(const __grid_constant__ vxr_surface_reading reading)
{
    const vxr_surface_frame &frame = reading.frame;
    __shared__ tile_spans tile;
    static_assert(1 << SEEN_BITS == THREADS, "each thread clears one");
    tile.seen[threadIdx.x] = 0;
    if (threadIdx.x == 0)
        tile.count = 0;
    __syncthreads();
    vxr_await_earlier_work();
    if (reading.copy && blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x < sizeof frame / 8)
        ((uint64_t *)reading.copy)[threadIdx.x] = ((const uint64_t *)&frame)[threadIdx.x];

    const int x = blockIdx.x * TILE_WIDTH + threadIdx.x % TILE_WIDTH, step = VXR_NORMAL_STEP;
    const int top = blockIdx.y * TILE_HEIGHT + threadIdx.x / TILE_WIDTH * ROWS;
    vectors points[ROWS][5];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int y = top + row;
        points[row][0] = load_point(frame, x, y);
        points[row][1] = load_point(frame, x - step, y);
        points[row][2] = load_point(frame, x + step, y);
        points[row][3] = load_point(frame, x, y - step);
        points[row][4] = load_point(frame, x, y + step);
    }
    uint64_t above = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const uint64_t label = read_pixel(frame, x, top + row, points[row]);
        const uint64_t left = __shfl_up_sync(whole_warp, label, 1);
        if (label && label != above && (label != left || threadIdx.x % 32 == 0) &&
            atomicExch(&tile.seen[vxr_end_hash(label, SEEN_BITS)], label) != label)
            tile.labels[atomicAdd(&tile.count, 1)] = label;
        above = label;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < tile.count * 8; i += THREADS) {
        const uint64_t label = tile.labels[i / 8];
        vxr_place place;
        if (spanned_block(&frame, (int16_t)label, (int16_t)(label >> 16), (int16_t)(label >> 32),
                          i % 8, &place))
            vxr_wish_for(&reading.marks, reading.layer, reading.index, place);
    }
}

void vxr_read_depth_cuda(const vxr_job *job, const vxr_surface_reading *reading)
{
    const vxr_projection &lens = reading->frame.lens;
    const dim3 tiles(VXR_DIVIDE_UP(lens.width, TILE_WIDTH),
                     VXR_DIVIDE_UP(lens.height, TILE_HEIGHT));
    vxr_launch_early(job, read_kernel, tiles, THREADS, *reading);
}

/* Fusing. A thread block takes a page, a warp a cube of 4 x 4 x 4 voxels, and a thread two voxels
 * that lie side by side. They stay in registers through all the frames of a batch. */

static __device__ int first_cell_of_warp()
{
    const int warp = threadIdx.x / 32;
    return vxr_cell_of(4 * warp, warp / 2 * 4, warp / 4 * 4);
}

static __device__ void fuse_depth(const vxr_surface_frame &frame, const vectors centres[2],
                                  voxel_words voxels[2])
{
    const sighting seen[2] = {sight_voxel(&frame, centres[0]), sight_voxel(&frame, centres[1])};
    const ints readings[2] = {frame.readings[pixel_of(&frame, seen[0])],
                              frame.readings[pixel_of(&frame, seen[1])]};
    const brush brushes[2] = {fuse_reading(&frame, centres[0], seen[0], readings[0], &voxels[0]),
                              fuse_reading(&frame, centres[1], seen[1], readings[1], &voxels[1])};
    if (!(brushes[0].weight | brushes[1].weight))
        return;
    const ints colours[2] = {colour_at(&frame.colour, brushes[0].offset),
                             colour_at(&frame.colour, brushes[1].offset)};
#pragma unroll
    for (int i = 0; i < 2; i++)
        voxels[i].colour = painted(voxels[i].colour, brushes[i], colours[i]);
}

static __device__ vxr_disc disc_of_lane(const vxr_disc &own, int lane)
{
    vxr_disc disc;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        disc.centre[axis] = __shfl_sync(whole_warp, own.centre[axis], lane);
        disc.normal[axis] = __shfl_sync(whole_warp, own.normal[axis], lane);
    }
    disc.weight = __shfl_sync(whole_warp, own.weight, lane);
    disc.colour = __shfl_sync(whole_warp, own.colour, lane);
    return disc;
}

/* Each lane fetches a disc, and all take those that can reach the warp's cube. */
static __device__ void fuse_scan(const vxr_surface_frame &frame, vxr_place place,
                                 const vectors centres[2], voxel_words voxels[2])
{
    const vectors corner = voxel_centre(&frame, place, first_cell_of_warp());
    const vxr_bin bin = *bin_of(&frame, place);
    disc_sums sums[2] = {};
    for (uint32_t first = bin.end - bin.count; first < bin.end; first += 32) {
        const uint32_t entry = first + threadIdx.x % 32;
        const vxr_disc own = frame.discs[frame.entries[VXR_MIN(entry, bin.end - 1)]];
        const vectors gap = {at_least(fabsf(own.centre[0] - corner.x - 1.5f) - 1.5f, 0),
                             at_least(fabsf(own.centre[1] - corner.y - 1.5f) - 1.5f, 0),
                             at_least(fabsf(own.centre[2] - corner.z - 1.5f) - 1.5f, 0)};
        const bool near = entry < bin.end && dot(gap, gap) < 4;
        for (unsigned lanes = __ballot_sync(whole_warp, near); lanes; lanes &= lanes - 1) {
            const vxr_disc disc = disc_of_lane(own, __ffs(lanes) - 1);
            add_disc(&sums[0], &disc, centres[0]);
            add_disc(&sums[1], &disc, centres[1]);
        }
    }
#pragma unroll
    for (int i = 0; i < 2; i++)
        voxels[i] = fuse_sums(&sums[i], wear_voxel(&frame, centres[i], voxels[i]));
}

/* Scans need more registers, so batches without them have a kernel of their own. */
template <bool scans>
struct surface_updater {
    static constexpr int team = THREADS;
    vxr_surface_frame lone;
    const vxr_surface_frame *__restrict__ several;

    template <int MOST>
    __device__ void update(const vxr_updating &updating, const vxr_page_update &update) const
    {
        const int lane = threadIdx.x % 32;
        const int cell = first_cell_of_warp() + vxr_cell_of(lane % 2 * 2, lane / 2 % 4, lane / 8);
        vxr_surface_voxels *page = (vxr_surface_voxels *)update.page;
        int2 *samples = (int2 *)&page->samples[cell], *colours = (int2 *)&page->colours[cell];
        const int2 old_samples = update.fresh ? int2{} : *samples;
        const int2 old_colours = update.fresh ? int2{} : *colours;
        const voxel_words old[2] = {{old_samples.x, old_colours.x}, {old_samples.y, old_colours.y}};
        voxel_words voxels[2] = {old[0], old[1]};
        for (unsigned frames = MOST > 1 ? update.frames : 1; frames; frames &= frames - 1) {
            const vxr_surface_frame &frame = MOST > 1 ? several[__ffs(frames) - 1] : lone;
            const vectors centres[2] = {voxel_centre(&frame, update.place, cell),
                                        voxel_centre(&frame, update.place, cell + 1)};
            if (scans && !frame.readings)
                fuse_scan(frame, update.place, centres, voxels);
            else
                fuse_depth(frame, centres, voxels);
        }
        if (update.fresh || differences(old[0], voxels[0]) || differences(old[1], voxels[1])) {
            *samples = make_int2(voxels[0].sample, voxels[1].sample);
            *colours = make_int2(voxels[0].colour, voxels[1].colour);
            vxr_page_changed(&updating, &update, 31 - __clz(update.frames));
        }
    }
};

void vxr_fuse_cuda(const vxr_job *job, const vxr_updating *updating, const vxr_surface_batch *batch)
{
    bool scans = false;
    for (int i = 0; i < updating->marks.count; i++)
        scans |= !batch->frames[i].readings;
    if (scans)
        vxr_update_pages_cuda(job, updating,
                              surface_updater<true>{batch->frames[0], batch->copies});
    else
        vxr_update_pages_cuda(job, updating,
                              surface_updater<false>{batch->frames[0], batch->copies});
}

/* The driver loads a kernel at its first launch, which would hold the first frame up. */
void vxr_surface_kernels_load_cuda(void)
{
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, read_kernel);
    cudaFuncGetAttributes(&unused, vxr_update_kernel<1, surface_updater<false>>);
}
