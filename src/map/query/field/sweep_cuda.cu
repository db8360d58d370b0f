/* A thread sweeps a line, and a warp's lines are neighbours along x. Each step of a line depends on
 * the one before, so its inputs are loaded a batch ahead. */
#include "map/query/field/sweep.h"

#include <stdlib.h>

enum {
    THREADS = 32,
    MOST_THREADS = 1 << 18, /* each has a stack, and takes further lines in turn */
    MOST_SHARED_BYTES = 48 << 10,
    SHARED_BYTES_IN_ALL = 16 << 20, /* about what a large GPU can hold at once */
};

/* A line along y, from words to gaps. */
struct y_line {
    typedef uint64_t input;
    static const int axis = 1;

    const uint64_t *words;
    vxr_gap *gaps;
    int x;

    __device__ y_line(const vxr_field_sweep &work, uint32_t line, int first)
    {
        const uint32_t column = line % work.size[0], z = line / work.size[0];
        const uint32_t word = (column + work.skipped) / VXR_WORD_VOXELS;
        words = (const uint64_t *)work.words + ((size_t)z * work.row_words + word) * work.word_step + first;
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
    static const int axis = 2;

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
template <int BATCH, int DIRECTION, typename Line, typename Visit>
static __device__ void walk(const vxr_field_sweep &work, const Line &line, int first, int count,
                            Visit visit)
{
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

template <typename Line, bool IS_SHARED, int BATCH>
static __global__ void sweep_kernel(const __grid_constant__ vxr_field_sweep work, uint32_t lines,
                                    uint32_t *stacks)
{
    extern __shared__ uint32_t shared_stacks[];
    const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    const size_t warp_words = (size_t)vxr_stretch_inputs(&work, Line::axis) * THREADS;
    uint32_t *stack = (IS_SHARED ? shared_stacks : stacks + thread / THREADS * warp_words) + thread % THREADS;
    const int side = work.size[Line::axis], reach = work.reach;

    for (uint32_t index = thread; index < lines; index += gridDim.x * blockDim.x) {
        for (int first = 0; first < side; first += VXR_LONGEST_STRETCH) {
            const Line line(work, index, first);
            const int outputs = min(side - first, (int)VXR_LONGEST_STRETCH);
            vxr_envelope envelope = vxr_envelope_in(stack, THREADS);
            walk<BATCH, 1>(work, line, 0, outputs + 2 * reach, [&](int i, vxr_gap before, vxr_gap gap) {
                if (gap != before)
                    vxr_envelope_add(&envelope, i, before, gap);
            });
            walk<BATCH, -1>(work, line, reach + outputs - 1, outputs, [&](int i, vxr_gap, vxr_gap gap) {
                line.store(work, i - reach, vxr_envelope_narrow(&envelope, i, gap));
            });
        }
    }
}

static int knob(const char *name, int usual) { const char *v = getenv(name); return v ? atoi(v) : usual; } //KNOB

/* A small field waits on its stacks' latency, so they go in shared memory if all of them fit. */
template <typename Line, int BATCH> static void sweep(vxr_job *job, const vxr_field_sweep *work, uint32_t lines)
{
    const size_t warp_bytes = vxr_stretch_inputs(work, Line::axis) * THREADS * sizeof(uint32_t);
    const uint32_t warps = VXR_DIVIDE_UP(VXR_MIN(lines, (uint32_t)MOST_THREADS << knob("K_MOST", 0)), THREADS);
    if (warp_bytes <= MOST_SHARED_BYTES && warps * warp_bytes <= (size_t)knob("K_SHARED", 1) * SHARED_BYTES_IN_ALL) {
        sweep_kernel<Line, true, BATCH><<<warps, THREADS, warp_bytes, job->native>>>(*work, lines, NULL);
        return;
    }
    const uint32_t pairs = VXR_DIVIDE_UP(warps, 2);
    uint32_t *stacks = (uint32_t *)vxr_job_scratch(job, 2 * pairs, warp_bytes);
    if (stacks)
        sweep_kernel<Line, false, BATCH><<<pairs, 2 * THREADS, 0, job->native>>>(*work, lines, stacks);
}

void vxr_field_sweep_cuda(vxr_job *job, const vxr_field_sweep *work)
{
    const int y = knob("K_Y", 4), z = knob("K_Z", 8); //KNOB
    if (y) (y == 2 ? sweep<y_line, 2> : y == 4 ? sweep<y_line, 4> : sweep<y_line, 8>)(job, work, work->size[0] * (work->size[2] + 2 * work->reach));
    if (z) (z == 4 ? sweep<z_line, 4> : z == 8 ? sweep<z_line, 8> : sweep<z_line, 16>)(job, work, work->size[0] * work->size[1]);
}
