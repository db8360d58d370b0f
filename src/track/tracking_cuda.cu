#include <cooperative_groups.h>

#include "track/kernels.h"

enum {
    WARP = 32,
    THREADS = 256,
    SLOT_BLOCKS = 264, /* for the passes whose number of items only the device knows */
};

static __device__ int thread_number()
{
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

static __global__ void take_samples(const __grid_constant__ vxr_sampling work)
{
    if (thread_number() < work.count)
        vxr_take_sample(&work, thread_number());
}

static void sample(const vxr_job *job, const vxr_sampling *work)
{
    take_samples<<<VXR_DIVIDE_UP(work->count, 128), 128, 0, job->native>>>(*work);
}

/* Solving */

/* Each round halves the sums that a lane looks after, so lane i ends with all of sum i for 31
 * exchanges, where adding each sum by itself would take 160. */
static __device__ int64_t add_across_warp(int64_t sums[WARP])
{
#pragma unroll
    for (int half = WARP / 2; half > 0; half /= 2) {
        const bool is_upper = threadIdx.x & half;
#pragma unroll
        for (int i = 0; i < half; i++) {
            const int64_t kept = is_upper ? sums[half + i] : sums[i];
            sums[i] = kept + __shfl_xor_sync(~0u, is_upper ? sums[i] : sums[half + i], half);
        }
    }
    return sums[0];
}

static __device__ void add_to(int64_t *sum, int64_t value)
{
    atomicAdd((unsigned long long *)sum, (unsigned long long)value);
}

/* All the steps in one launch. Every block takes each step for itself, from the same sums, so the
 * blocks meet only once a step. */
static __global__
__launch_bounds__(THREADS) void solve_all(const __grid_constant__ vxr_problem problem)
{
    __shared__ vxr_estimate estimate;
    __shared__ vxr_sums together;
    __shared__ int64_t of_warps[THREADS / WARP][VXR_SUMS];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    if (threadIdx.x == 0)
        estimate = problem.start;
    __syncthreads();
    while (estimate.rise >= 0) {
        vxr_sums sums = {};
        const int count = problem.count / vxr_step_thinning(estimate.rise);
        /* Warps are dealt out among the blocks, so that a coarse step uses them all. */
        for (int i = (warp * gridDim.x + blockIdx.x) * WARP + lane; i < count;
             i += gridDim.x * THREADS)
            vxr_add_sample(&problem, &estimate, i, &sums);
#pragma unroll
        for (int i = WARP; i < VXR_SUMS; i++) {
            for (int half = WARP / 2; half > 0; half /= 2)
                sums.of[i] += __shfl_xor_sync(~0u, sums.of[i], half);
            if (lane == 0)
                of_warps[warp][i] = sums.of[i];
        }
        of_warps[warp][lane] = add_across_warp(sums.of);
        __syncthreads();

        int64_t *total = problem.step_sums[estimate.steps].of;
        if (threadIdx.x < VXR_SUMS) {
            int64_t of_block = 0;
            for (int i = 0; i < THREADS / WARP; i++)
                of_block += of_warps[i][threadIdx.x];
            add_to(&total[threadIdx.x], of_block);
        }
        cooperative_groups::this_grid().sync();
        if (threadIdx.x < VXR_SUMS)
            together.of[threadIdx.x] = __ldcg((const long long *)&total[threadIdx.x]);
        __syncthreads();
        if (threadIdx.x == 0)
            vxr_take_step(&problem, &together, &estimate);
        __syncthreads();
    }
    if (thread_number() == 0)
        *problem.solution = {estimate, together};
}

static void solve(const vxr_job *job, const vxr_problem *problem)
{
    /* The blocks wait for each other, so all must run at once. */
    const int blocks =
        VXR_CLAMP(VXR_DIVIDE_UP(problem->count, THREADS), 1, job->info->multiprocessors);
    void *arguments[] = {(void *)problem};
    cudaLaunchCooperativeKernel((void *)solve_all, blocks, THREADS, arguments, 0, job->native);
}

/* Learning */

static __global__ void claim(const __grid_constant__ vxr_lesson lesson, int items)
{
    vxr_fall fall;
    vxr_address address;
    if (thread_number() / 8 < items && vxr_fall_of(&lesson, thread_number() / 8, &fall) &&
        vxr_share_of(&lesson, &fall, thread_number() % 8, &address))
        vxr_claim_slot(&lesson, address);
}

static __global__ void settle(const __grid_constant__ vxr_lesson lesson)
{
    for (uint32_t i = thread_number(); i < *lesson.touched; i += SLOT_BLOCKS * THREADS)
        vxr_settle_slot(&lesson.model, lesson.touched[i + 1]);
}

/* A thread for each moment, so that a node's sixteen additions travel together. Eight of them first
 * find a corner each. */
static __global__ void add(const __grid_constant__ vxr_lesson lesson, int items)
{
    const int item = thread_number() / VXR_MOMENTS, moment = thread_number() % VXR_MOMENTS;
    vxr_fall fall = {};
    vxr_address address = {};
    int steps[3], weight = 0;
    if (item < items && vxr_fall_of(&lesson, item, &fall))
        weight = vxr_share_of(&lesson, &fall, moment % 8, &address);
    if (weight && lesson.model.planes[address.slot].tag != address.tag)
        weight = 0;
#pragma unroll
    for (int corner = 0; corner < 8; corner++) {
        const int share = __shfl_sync(~0u, weight, corner, VXR_MOMENTS);
        const uint32_t slot = __shfl_sync(~0u, address.slot, corner, VXR_MOMENTS);
        for (int i = 0; i < 3; i++)
            steps[i] = fall.steps[i] - (corner >> i & 1) * VXR_STEPS_A_CELL;
        const int value =
            share * vxr_factor(0, moment, steps, &fall) * vxr_factor(1, moment, steps, &fall);
        if (value)
            atomicAdd(&lesson.model.moments[slot].of[moment], value);
    }
}

static __global__ void fit(const __grid_constant__ vxr_lesson lesson)
{
    for (uint32_t i = thread_number(); i < *lesson.touched; i += SLOT_BLOCKS * THREADS)
        vxr_fit_slot(&lesson.model, lesson.touched[i + 1]);
}

static void learn(const vxr_job *job, const vxr_lesson *lesson)
{
    const int items = vxr_lesson_items(lesson->count);
    claim<<<VXR_DIVIDE_UP(8 * items, THREADS), THREADS, 0, job->native>>>(*lesson, items);
    settle<<<SLOT_BLOCKS, THREADS, 0, job->native>>>(*lesson);
    add<<<VXR_DIVIDE_UP(VXR_MOMENTS * items, THREADS), THREADS, 0, job->native>>>(*lesson, items);
    fit<<<SLOT_BLOCKS, THREADS, 0, job->native>>>(*lesson);
}

const vxr_track_kernels vxr_track_kernels_cuda = {sample, solve, learn};
