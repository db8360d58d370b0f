/* A thread sweeps a stretch of a line, and a warp's lines are neighbours along x. Each step of a
 * line depends on the one before, so its inputs are loaded a batch ahead. */
#include "map/query/field/sweep.h"

enum {
    THREADS = 64,
    WARP = 32,
    MOST_THREADS = 1 << 18, /* each has a stack, and takes further stretches in turn */
    BUSY_THREADS = 256,     /* for each multiprocessor */
    SHORTEST_STRETCH = 16,
};

/* A line along y, from words to gaps. */
struct y_line {
    typedef uint64_t input;
    static const int axis = 1, batch = 4;

    const uint64_t *words;
    vxr_gap *gaps;
    int x;

    __device__ y_line(const vxr_field_sweep &work, uint32_t line, int first)
    {
        const uint32_t column = line % work.size[0], z = line / work.size[0];
        const uint32_t word = (column + work.skipped) / VXR_WORD_VOXELS;
        words = (const uint64_t *)work.words +
                ((size_t)z * work.row_words + word) * work.word_step + first;
        gaps = work.gaps + ((size_t)z * work.size[1] + first) * work.size[0] + column;
        x = (column + work.skipped) % VXR_WORD_VOXELS;
    }
    __device__ input load(const vxr_field_sweep &, int i) const
    {
        return __ldg(&words[i]);
    }
    __device__ vxr_gap gap(const vxr_field_sweep &work, input bits) const
    {
        const vxr_row_word word = {(uint32_t)bits, (uint16_t)(bits >> 32), (uint16_t)(bits >> 48)};
        return vxr_gap_in_word(word, x, work.reach);
    }
    __device__ void store(const vxr_field_sweep &work, int i, vxr_gap gap) const
    {
        gaps[(uint32_t)(i * work.size[0])] = gap;
    }
};

/* A line along z, from gaps to metres. */
struct z_line {
    typedef vxr_gap input;
    static const int axis = 2, batch = 8;

    const vxr_gap *gaps;
    float *distances;
    uint32_t step;

    __device__ z_line(const vxr_field_sweep &work, uint32_t line, int first)
    {
        step = work.size[0] * work.size[1];
        gaps = work.gaps + (size_t)first * step + line;
        distances = work.distances + (size_t)first * step + line;
    }
    __device__ input load(const vxr_field_sweep &, int i) const
    {
        return __ldg(&gaps[(size_t)(uint32_t)i * step]);
    }
    __device__ vxr_gap gap(const vxr_field_sweep &, input gap) const
    {
        return gap;
    }
    __device__ void store(const vxr_field_sweep &work, int i, vxr_gap gap) const
    {
        distances[(uint32_t)i * step] = vxr_gap_metres(&work, gap);
    }
};

/* Calls visit(i, the gap before, the gap) for `count` voxels from `first`, in a DIRECTION. */
template <int DIRECTION, typename Line, typename Visit>
static __device__ void walk(const vxr_field_sweep &work, const Line &line, int first, int count,
                            Visit visit)
{
    const int BATCH = Line::batch;
    typename Line::input now[BATCH], ahead[BATCH];
    const auto load_from = [&](int done) {
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            ahead[k] = line.load(work, first + DIRECTION * min(done + k, count - 1));
    };
    load_from(0);
    typename Line::input last = ahead[0];
    vxr_gap gap = line.gap(work, last);
    for (int done = 0; done < count; done += BATCH) {
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            now[k] = ahead[k];
        load_from(done + BATCH);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const vxr_gap before = gap;
            if (now[k] != last)
                gap = line.gap(work, now[k]);
            last = now[k];
            if (DIRECTION > 0 || done + k < count) /* going up, a repeated voxel adds nothing */
                visit(first + DIRECTION * (done + k), before, gap);
        }
    }
}

template <typename Line>
static __global__ void sweep_kernel(const __grid_constant__ vxr_field_sweep work, uint32_t lines,
                                    int stretch, uint32_t items, uint32_t *stacks)
{
    const uint32_t thread = blockIdx.x * THREADS + threadIdx.x;
    const int side = work.size[Line::axis], reach = work.reach;
    uint32_t *stack =
        stacks + (size_t)(thread / WARP) * WARP * (stretch + 2 * reach) + thread % WARP;

    for (uint32_t item = thread; item < items; item += gridDim.x * THREADS) {
        const int first = item / lines * stretch, outputs = min(side - first, stretch);
        const Line line(work, item % lines, first);
        vxr_envelope envelope = vxr_envelope_in(stack, WARP);
        walk<1>(work, line, 0, outputs + 2 * reach, [&](int i, vxr_gap before, vxr_gap gap) {
            if (gap != before)
                vxr_envelope_add(&envelope, i, before, gap);
        });
        walk<-1>(work, line, reach + outputs - 1, outputs, [&](int i, vxr_gap, vxr_gap gap) {
            line.store(work, i - reach, vxr_envelope_narrow(&envelope, i, gap));
        });
    }
}

/* A small field has too few lines to keep the GPU busy, so they are cut into shorter stretches. */
template <typename Line>
static void sweep(vxr_job *job, const vxr_field_sweep *work, uint32_t lines)
{
    const int side = work->size[Line::axis];
    const int parts = (int)((job->info->multiprocessors * BUSY_THREADS + lines / 2) / lines);
    const int stretch = VXR_CLAMP(VXR_DIVIDE_UP(side, VXR_MAX(parts, 1)), (int)SHORTEST_STRETCH,
                                  (int)VXR_LONGEST_STRETCH);
    const uint32_t items = lines * VXR_DIVIDE_UP(side, stretch);
    const uint32_t groups = VXR_DIVIDE_UP(VXR_MIN(items, (uint32_t)MOST_THREADS), THREADS);
    uint32_t *stacks = (uint32_t *)vxr_job_scratch(
        job, (size_t)groups * THREADS * (stretch + 2 * work->reach), sizeof *stacks);
    if (stacks)
        sweep_kernel<Line>
            <<<groups, THREADS, 0, job->native>>>(*work, lines, stretch, items, stacks);
}

void vxr_field_sweep_cuda(vxr_job *job, const vxr_field_sweep *work)
{
    sweep<y_line>(job, work, work->size[0] * (work->size[2] + 2 * work->reach));
    sweep<z_line>(job, work, work->size[0] * work->size[1]);
}
