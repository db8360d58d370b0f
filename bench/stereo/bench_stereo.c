/* The matcher with its defaults, every stage included, from 8-bit views that are on the device.
 * bench_stereo.py has the CPU beside OpenCV. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/stereo.h>

#include "bench.h"

/* libSGM is in no package registry, so its figures are quoted: commit e4c669b, 4 paths, sub-pixel,
 * left-right check, device to device, CUDA 13.0, the median of batches timed with events. */
static const struct size {
    int width, height, disparities;
    double libsgm_h100, libsgm_h200, libsgm_mib;
} sizes[] = {
    {848, 480, 128, 0, 1025e-6, 210},
    {1242, 375, 128, 0, 1327e-6, 236},
    {1920, 1080, 256, 0, 3813e-6, 2054},
};

typedef struct workload {
    vxr_stream *stream;
    vxr_image left, right, disparity;
    vxr_image_array *costs;
    vxr_stereo_options options;
} workload;

static uint8_t texture(int x, int y)
{
    uint32_t hash = (uint32_t)x * 0x9e3779b1U ^ (uint32_t)y * 0x85ebca77U;
    hash = (hash ^ hash >> 15) * 0x2c1b3c6dU;
    return (uint8_t)(hash >> 24);
}

/* Squares at different depths, so that there are surfaces, occlusions and speckles to find. */
static void upload_views(const workload *work, const struct size *size)
{
    vxr_pixels left = {0}, right = {0};
    BENCH_OK(vxr_pixels_create(&left, size->width, size->height, VXR_U8));
    BENCH_OK(vxr_pixels_create(&right, size->width, size->height, VXR_U8));
    for (int y = 0; y < size->height; y++)
        for (int x = 0; x < size->width; x++) {
            const int disparity = texture(x / 100, y / 100) * size->disparities / 512;
            ((uint8_t *)vxr_pixels_row(&left, y))[x] = texture(x, y);
            ((uint8_t *)vxr_pixels_row(&right, y))[x] = texture(x + disparity, y);
        }
    BENCH_OK(vxr_image_upload(work->stream, &left, work->left));
    BENCH_OK(vxr_image_upload(work->stream, &right, work->right));
    vxr_pixels_destroy(&left);
    vxr_pixels_destroy(&right);
}

static void match(void *data, int round)
{
    (void)round;
    const workload *work = data;
    BENCH_OK(vxr_stereo_match(work->stream, work->left, work->right, work->disparity,
                              (vxr_image){0}, &work->options));
}

static void match_in_two_steps(void *data, int round)
{
    (void)round;
    const workload *work = data;
    BENCH_OK(vxr_stereo_differences(work->stream, work->left, work->right, work->costs, NULL));
    BENCH_OK(vxr_stereo_select(work->stream, work->costs, work->disparity, (vxr_image){0}, NULL));
}

static void row(workload *work, const struct size *size, const char *what, bench_work *unit,
                double libsgm)
{
    char name[80];
    snprintf(name, sizeof name, "%dx%dx%d %s", size->width, size->height, size->disparities, what);
    bench_row(name, bench_time(work->stream, unit, work, 0.1), libsgm ? "libSGM (quoted)" : NULL,
              libsgm, libsgm ? 3 : 0);
}

static void measure(vxr_device *device, const struct size *size)
{
    const char *model = vxr_device_describe(device)->name;
    const double libsgm = strstr(model, "H200")   ? size->libsgm_h200
                          : strstr(model, "H100") ? size->libsgm_h100
                                                  : 0;
    workload work = {vxr_device_stream(device), .options = VXR_SIZED(vxr_stereo_options)};
    work.options.disparities = size->disparities;
    BENCH_OK(vxr_pool_trim(device));
    BENCH_OK(vxr_image_create(&work.left, device, size->width, size->height, VXR_U8, NULL));
    BENCH_OK(vxr_image_create(&work.right, device, size->width, size->height, VXR_U8, NULL));
    BENCH_OK(vxr_image_create(&work.disparity, device, size->width, size->height, VXR_F32, NULL));
    upload_views(&work, size);

    row(&work, size, "SGM", match, libsgm);
    vxr_pool_stats pool = VXR_SIZED(vxr_pool_stats);
    BENCH_OK(vxr_pool_measure(device, VXR_MEMORY_DEVICE, &pool));
    printf("    in %zu MiB; libSGM takes %.0f MiB (quoted)\n", pool.reserved >> 20,
           size->libsgm_mib);

    work.options.paths = 8;
    row(&work, size, "SGM, 8 paths", match, 0);
    work.options.method = VXR_STEREO_BLOCK;
    row(&work, size, "block", match, 0);
    BENCH_OK(vxr_image_array_stack(&work.costs, device, size->width, size->height, VXR_U8,
                                   size->disparities, NULL));
    row(&work, size, "block, two steps", match_in_two_steps, 0);

    vxr_image_array_destroy(&work.costs);
    BENCH_OK(vxr_image_release(&work.left));
    BENCH_OK(vxr_image_release(&work.right));
    BENCH_OK(vxr_image_release(&work.disparity));
}

int main(int argc, char **argv)
{
    static const char *const devices[] = {"cuda", "cpu"};
    for (int i = 0; i < 2; i++) {
        vxr_device *device = bench_open(argc, argv, "Stereo matching", devices[i], 0);
        for (size_t j = 0; device && j < sizeof sizes / sizeof *sizes; j++)
            measure(device, &sizes[j]);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return EXIT_SUCCESS;
}
