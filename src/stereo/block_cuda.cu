/* Block matching. A block takes a tile through the disparities one at a time, summing down the
 * columns into shared memory and then along the rows, and keeps each pixel's search in registers.
 */
#include "stereo/gpu.h"
#include "stereo/rules.h"

enum {
    THREADS = 128, /* and the columns summed, with the window's margins */
    TILE_HEIGHT = 8,
    RUN = 8, /* pixels of a row that one thread sums */
    SUMS_PITCH = THREADS + THREADS / RUN,
};

/* Makes runs start in different banks. */
static __device__ __forceinline__ int skewed(int column)
{
    return column + column / RUN;
}

/* The costs of one column at one index, from the descriptors or from the caller's images. */
struct descriptor_column {
    const vxr_left_pixel *left;
    const uint32_t *right;
    int width, pitch;

    __device__ descriptor_column(const vxr_stereo_plan &plan, const vxr_gpu_descriptors &from,
                                 const vxr_image_view *, int x, int index)
        : left(from.left + x), right(from.right + plan.width - 1 - x + index), width(plan.width),
          pitch(from.pitch)
    {
    }

    __device__ uint32_t at(int y) const
    {
        return __popc(__ldg(&left[y * width].descriptor) ^ __ldg(&right[y * pitch]));
    }
};

template <class Sample>
struct image_column {
    const char *top;
    size_t pitch;

    __device__ image_column(const vxr_stereo_plan &, const vxr_gpu_descriptors &,
                            const vxr_image_view *costs, int x, int index)
        : top((const char *)costs[index].data + x * sizeof(Sample)), pitch(costs[index].pitch)
    {
    }

    __device__ uint32_t at(int y) const
    {
        return __ldg((const Sample *)(top + y * pitch));
    }
};

/* With a constant WINDOW, each cost is loaded once, and what is the same for every index stays in
 * registers. 0 takes the plan's. */
template <class Column, int WINDOW>
static __global__ void __launch_bounds__(THREADS, 3)
    match_blocks(vxr_stereo_plan plan, vxr_gpu_descriptors descriptors, const vxr_image_view *costs,
                 vxr_matches matches, int tile_width, int tiles)
{
    __shared__ uint32_t column_sums[2][TILE_HEIGHT][SUMS_PITCH];
    const int radius = (WINDOW ? WINDOW : plan.window) / 2, bottom = plan.height - 1;
    const int left = blockIdx.x % tiles * tile_width, top = blockIdx.x / tiles * TILE_HEIGHT;
    const int x = min(max(left - radius + (int)threadIdx.x, 0), plan.width - 1);
    const int run_row = threadIdx.x / (THREADS / RUN), run = threadIdx.x % (THREADS / RUN) * RUN;

    vxr_search searches[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        searches[i] = vxr_search_start();

    for (int index = 0; index < plan.disparities; index++) {
        const Column column(plan, descriptors, costs, x, index);
        const auto cost_at = [&](int row) { return column.at(min(max(top + row, 0), bottom)); };
        uint32_t(*sums)[SUMS_PITCH] = column_sums[index % 2];
        uint32_t sum = 0, entering[TILE_HEIGHT], leaving[TILE_HEIGHT];
#pragma unroll
        for (int row = 0; row < TILE_HEIGHT; row++) {
            entering[row] = cost_at(row + radius);
            leaving[row] = cost_at(row - radius);
        }
#pragma unroll(WINDOW ? WINDOW : 2)
        for (int row = -radius; row < radius; row++)
            sum += cost_at(row);
#pragma unroll
        for (int row = 0; row < TILE_HEIGHT; row++) {
            sum += entering[row];
            sums[row][skewed(threadIdx.x)] = sum;
            sum -= leaving[row];
        }
        __syncthreads();

        if (run >= tile_width)
            continue;
        const uint32_t *row = &sums[run_row][skewed(run)];
        sum = 0;
#pragma unroll(WINDOW ? WINDOW : 2)
        for (int i = 0; i < 2 * radius; i++)
            sum += row[skewed(i)];
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            sum += row[skewed(i + 2 * radius)];
            searches[i] = vxr_search_next(searches[i], index, sum);
            sum -= row[i];
        }
    }

#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (run < tile_width && left + run + i < plan.width && top + run_row <= bottom)
            vxr_record(&plan, &matches, left + run + i, top + run_row, searches[i].best);
}

template <class Column>
static auto specialised(int window)
{
    return window == 5   ? match_blocks<Column, 5>
           : window == 7 ? match_blocks<Column, 7>
           : window == 9 ? match_blocks<Column, 9>
                         : match_blocks<Column, 0>;
}

void vxr_launch_block(const vxr_job *job, const vxr_stereo_plan *plan,
                      const vxr_stereo_images *images, const vxr_gpu_descriptors *descriptors,
                      const vxr_matches *matches)
{
    const int tile_width = (THREADS - (plan->window - 1)) / RUN * RUN;
    const int tiles = VXR_DIVIDE_UP(plan->width, tile_width);
    auto kernel = specialised<descriptor_column>(plan->window);
    if (images->costs)
        kernel = images->cost_format == VXR_U8 ? specialised<image_column<uint8_t>>(plan->window)
                                               : match_blocks<image_column<uint16_t>, 0>;
    kernel<<<tiles * VXR_DIVIDE_UP(plan->height, TILE_HEIGHT), THREADS, 0, job->native>>>(
        *plan, *descriptors, images->costs, *matches, tile_width, tiles);
}

static __global__ void write_differences(vxr_stereo_plan plan, vxr_gpu_descriptors descriptors,
                                         const vxr_image_view *__restrict__ costs)
{
    const int at = blockIdx.x * blockDim.x + threadIdx.x, x = at % plan.width, y = at / plan.width;
    if (y >= plan.height)
        return;
    const uint32_t descriptor = descriptors.left[at].descriptor;
    const uint32_t *candidates = descriptors.right + y * descriptors.pitch + plan.width - 1 - x;
#pragma unroll 8
    for (int index = 0; index < plan.disparities; index++)
        ((uint8_t *)costs[index].data)[y * costs[index].pitch + x] =
            __popc(descriptor ^ __ldg(&candidates[index]));
}

void vxr_launch_differences(const vxr_job *job, const vxr_stereo_plan *plan,
                            const vxr_gpu_descriptors *descriptors, const vxr_image_view *costs)
{
    write_differences<<<VXR_DIVIDE_UP(plan->width * plan->height, 256), 256, 0, job->native>>>(
        *plan, *descriptors, costs);
}
