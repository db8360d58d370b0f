/* Allocating and releasing 4 MiB, as the time for a pair in each thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <voxrig/buffer.h>

#if VXR_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include "bench.h"

enum {
    BYTES = 4 << 20,
    MAX_THREADS = 8,
    ROUNDS = 7
};

typedef struct worker {
    vxr_stream *stream;
    void (*pair)(vxr_stream *stream);
    int pairs;
    pthread_barrier_t *start;
    double rounds[ROUNDS];
} worker;

static void voxrig_pair(vxr_stream *stream)
{
    vxr_buffer buffer = {0};
    BENCH_OK(vxr_buffer_create(&buffer, vxr_stream_device(stream), char, BYTES, NULL));
    BENCH_OK(vxr_buffer_release(&buffer));
}

static void *work(void *data)
{
    worker *self = data;
    self->pair(self->stream);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(self->start);
        const double start = bench_now();
        for (int i = 0; i < self->pairs; i++)
            self->pair(self->stream);
        self->rounds[round] = (bench_now() - start) / self->pairs;
    }
    return NULL;
}

static double time_pairs(vxr_device *device, void (*pair)(vxr_stream *stream), int threads,
                         int pairs)
{
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    worker workers[MAX_THREADS];
    pthread_t ids[MAX_THREADS];
    for (int i = 0; i < threads; i++) {
        workers[i] = (worker){NULL, pair, pairs, &start};
        BENCH_OK(vxr_stream_create(&workers[i].stream, device));
        if (pthread_create(&ids[i], NULL, work, &workers[i]))
            exit(EXIT_FAILURE);
    }
    double sum = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(ids[i], NULL);
        sum += bench_median(workers[i].rounds, ROUNDS);
        vxr_stream_destroy(&workers[i].stream);
    }
    pthread_barrier_destroy(&start);
    return sum / threads;
}

#if VXR_HAVE_CUDA
static void cuda_pair(vxr_stream *stream)
{
    void *data;
    if (cudaMallocAsync(&data, BYTES, vxr_stream_native(stream)) ||
        cudaFreeAsync(data, vxr_stream_native(stream)))
        exit(EXIT_FAILURE);
}

static void run_on_gpu(vxr_device *device)
{
    cudaMemPool_t pool;
    uint64_t keep_everything = UINT64_MAX;
    if (cudaDeviceGetDefaultMemPool(&pool, 0) ||
        cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything))
        exit(EXIT_FAILURE);
    bench_row("1 thread", time_pairs(device, voxrig_pair, 1, 100000), "cudaMallocAsync",
              time_pairs(device, cuda_pair, 1, 10000), 5);
    bench_row("8 threads", time_pairs(device, voxrig_pair, 8, 100000), "cudaMallocAsync",
              time_pairs(device, cuda_pair, 8, 1000), 30);
}
#endif

int main(int argc, char **argv)
{
    vxr_device *device = bench_open(argc, argv, "Allocate and release", "cuda", 0);
#if VXR_HAVE_CUDA
    if (device)
        run_on_gpu(device);
#endif
    BENCH_OK(vxr_device_destroy(&device));
    if ((device = bench_open(argc, argv, "Allocate and release", "cpu", 1)))
        bench_row("1 thread", time_pairs(device, voxrig_pair, 1, 100000), NULL, 0, 0);
    BENCH_OK(vxr_device_destroy(&device));
    return 0;
}
