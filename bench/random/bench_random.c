/* MTGP32 beside cuRAND's, over several streams, and skipping. */
#include <stdio.h>
#include <stdlib.h>

#include <voxrig/kernel.h>
#include <voxrig/random.h>

#include "bench.h"

#ifdef HAVE_CURAND
#include <curand.h>
#endif

#define COUNT ((size_t)1 << 28)

static const char *const names[] = {[VXR_DISTRIBUTION_BITS] = "words", "uniforms", "normals"};

typedef struct work {
    vxr_stream *stream;
    bool on_gpu;
    double budget;
    vxr_ordering ordering;
    vxr_draw_options options;
    vxr_random *random;
    vxr_buffer buffer;
    vxr_image image;
    vxr_buffer_set *set;
    void *data; /* the buffer's */
    void *peer;
} work;

static void fill(void *data, int round)
{
    (void)round;
    const work *w = data;
    BENCH_OK(vxr_random_fill(w->stream, w->random, w->buffer, &w->options));
}

#ifdef HAVE_CURAND
static void require_curand(curandStatus_t status)
{
    if (status != CURAND_STATUS_SUCCESS)
        BENCH_OK(vxr_fail(VXR_ERROR_DRIVER, "cuRAND gave status %d", (int)status));
}

static void fill_by_curand(void *data, int round)
{
    (void)round;
    const work *w = data;
    if (w->options.distribution == VXR_DISTRIBUTION_NORMAL)
        require_curand(curandGenerateNormal(w->peer, w->data, COUNT, 0, 1));
    else if (w->options.distribution == VXR_DISTRIBUTION_UNIFORM)
        require_curand(curandGenerateUniform(w->peer, w->data, COUNT));
    else
        require_curand(curandGenerate(w->peer, w->data, COUNT));
}

static double time_curand(work *w)
{
    curandGenerator_t peer;
    require_curand(w->on_gpu ? curandCreateGenerator(&peer, CURAND_RNG_PSEUDO_MTGP32)
                             : curandCreateGeneratorHost(&peer, CURAND_RNG_PSEUDO_MTGP32));
    if (w->ordering == VXR_ORDERING_LEGACY)
        require_curand(curandSetGeneratorOrdering(peer, CURAND_ORDERING_PSEUDO_LEGACY));
    if (w->on_gpu)
        require_curand(curandSetStream(peer, vxr_stream_native(w->stream)));
    require_curand(curandGenerateSeeds(peer));
    w->peer = peer;

    double seconds;
    if (w->on_gpu) {
        seconds = bench_time(w->stream, fill_by_curand, w, w->budget);
    } else { /* It takes seconds, so once will do. */
        const double start = bench_now();
        fill_by_curand(w, 0);
        seconds = bench_now() - start;
    }
    require_curand(curandDestroyGenerator(peer));
    return seconds;
}
#else
static double time_curand(work *w)
{
    (void)w;
    return 0;
}
#endif

static void compare(work *w, vxr_ordering ordering, vxr_distribution distribution, double target)
{
    w->ordering = ordering;
    w->options.distribution = distribution;
    BENCH_OK(vxr_random_create(&w->random, vxr_stream_device(w->stream), 1,
                               VXR_OPTIONS(vxr_random_options, .ordering = ordering)));
    const double seconds = bench_time(w->stream, fill, w, w->budget), peer = time_curand(w);
    char what[64];
    snprintf(what, sizeof what, "2^28 %s%s, %.1f G/s", names[distribution],
             ordering == VXR_ORDERING_LEGACY ? " (legacy)" : "", COUNT / seconds / 1e9);
    bench_row(what, seconds, peer > 0 ? "cuRAND" : NULL, peer, target);
    vxr_random_destroy(&w->random);
}

static void write_constant(void *data, int round)
{
    const work *w = data;
    BENCH_OK(vxr_buffer_fill(w->stream, w->buffer, (uint8_t)(round | 1)));
}

static void compare_all(work *w)
{
    vxr_buffer_view view;
    BENCH_OK(vxr_buffer_create(&w->buffer, vxr_stream_device(w->stream), uint32_t, COUNT, NULL));
    bench_row("the limit: writing 1 GiB", bench_time(w->stream, write_constant, w, w->budget), NULL,
              0, 0);
    BENCH_OK(vxr_buffer_use(w->stream, w->buffer, VXR_WRITE, &view));
    w->data = view.data;
    const double target = w->on_gpu ? 3 : 5;
    compare(w, VXR_ORDERING_DEFAULT, VXR_DISTRIBUTION_BITS, target);
    compare(w, VXR_ORDERING_DEFAULT, VXR_DISTRIBUTION_NORMAL, target);
    if (w->on_gpu) {
        compare(w, VXR_ORDERING_DEFAULT, VXR_DISTRIBUTION_UNIFORM, 0);
        compare(w, VXR_ORDERING_LEGACY, VXR_DISTRIBUTION_BITS, 0);
        compare(w, VXR_ORDERING_LEGACY, VXR_DISTRIBUTION_NORMAL, 0);
    }
    BENCH_OK(vxr_buffer_release(&w->buffer));
}

/* By the host's clock, from the call until every stream is done. */
static double time_whole(work *w, uint64_t skip)
{
    double seconds[15];
    const size_t runs = skip ? 3 : 15;
    for (size_t i = 0; i < runs; i++) {
        const double start = bench_now();
        BENCH_OK(vxr_random_skip(w->random, skip));
        if (w->set) {
            BENCH_OK(vxr_random_fill_set(w->random, w->set, NULL));
            BENCH_OK(vxr_buffer_set_wait(w->set));
        } else {
            BENCH_OK(vxr_random_fill_image(w->stream, w->random, w->image, NULL));
            BENCH_OK(vxr_stream_wait(w->stream));
        }
        seconds[i] = bench_now() - start;
    }
    return bench_median(seconds, runs);
}

static double time_set(work *w, int streams, bool one_allocation)
{
    BENCH_OK(vxr_buffer_set_create(
        &w->set, vxr_stream_device(w->stream), uint32_t, COUNT, streams,
        VXR_OPTIONS(vxr_buffer_set_options, .one_allocation = one_allocation)));
    const double seconds = time_whole(w, 0);
    vxr_buffer_set_destroy(&w->set);
    return seconds;
}

/* `pad` columns of the allocation are left out, which gives the rows a pitch. */
static double time_image(work *w, int width, int height, int pad, uint64_t skip)
{
    vxr_image whole = {0};
    BENCH_OK(
        vxr_image_create(&whole, vxr_stream_device(w->stream), width + pad, height, VXR_U32, NULL));
    BENCH_OK(vxr_image_region(&w->image, whole, ((vxr_rect){0, 0, width, height})));
    const double seconds = time_whole(w, skip);
    BENCH_OK(vxr_image_release(&w->image));
    BENCH_OK(vxr_image_release(&whole));
    return seconds;
}

static void show_layouts(work *w)
{
    BENCH_OK(vxr_random_seed(w->random, 1));
    printf("\n  2^28 words, call to finish, in us\n  %7s %18s %22s\n", "streams",
           "separate buffers", "rows of one allocation");
    for (int streams = 1; streams <= 8; streams *= 2) {
        const double separate = time_set(w, streams, false), joined = time_set(w, streams, true);
        printf("  %7d %18.0f %22.0f\n", streams, separate * 1e6, joined * 1e6);
    }
    bench_row("one packed 16384x16384 image", time_image(w, 1 << 14, 1 << 14, 0, 0), NULL, 0, 0);
    bench_row("the same with a pitch", time_image(w, 1 << 14, 1 << 14, 64, 0), NULL, 0, 0);
    BENCH_OK(vxr_random_skip(w->random, 1));
    bench_row("packed, from an odd position", time_image(w, 1 << 14, 1 << 14, 0, 0), NULL, 0, 0);
}

static void show_skips(work *w)
{
    for (int bits = 20; bits <= 60; bits += 10) {
        char what[64];
        snprintf(what, sizeof what, "skip 2^%d and draw one", bits);
        bench_row(what, time_image(w, 1, 1, 0, (uint64_t)1 << bits), NULL, 0, 0);
    }
}

static void run(vxr_device *device)
{
    if (!device)
        return;
    const bool on_gpu = vxr_device_describe(device)->kind == VXR_DEVICE_CUDA;
    work w = {vxr_device_stream(device), on_gpu, on_gpu ? 0.05 : 0.3,
              .options = VXR_SIZED(vxr_draw_options)};
    compare_all(&w);
    BENCH_OK(vxr_random_create(&w.random, device, 1, NULL));
    show_skips(&w);
    if (on_gpu)
        show_layouts(&w);
    vxr_random_destroy(&w.random);
    BENCH_OK(vxr_device_destroy(&device));
}

int main(int argc, char **argv)
{
#ifndef HAVE_CURAND
    puts("This build has no cuRAND to compare with.");
#endif
    run(bench_open(argc, argv, "MTGP32", "cuda", 0));
    run(bench_open(argc, argv, "MTGP32", "cpu", 1));
    return 0;
}
