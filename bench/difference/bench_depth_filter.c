/* Each clean-up filter, and the whole chain, on a noisy 848x480 frame of which a fifth is holes. */
#include <voxrig/depth_filter.h>

#include "bench.h"

enum {
    WIDTH = 848,
    HEIGHT = 480,
};

typedef struct chain {
    vxr_stream *stream;
    vxr_depth_filter *filter;
    vxr_image depth, target;
} chain;

static void clean(void *data, int round)
{
    (void)round;
    const chain *self = data;
    BENCH_OK(vxr_depth_filter_apply(self->stream, self->filter, self->depth, self->target));
}

static void upload_scene(const chain *self)
{
    static uint16_t depth[HEIGHT][WIDTH];
    uint32_t noise = 1;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const int patch = (x / 23 * 7 + y / 31 * 3) % 5;
            noise = noise * 1664525 + 1013904223;
            depth[y][x] = (uint16_t)(patch ? 700 * patch + x + (noise >> 28) : 0);
        }
    }
    BENCH_OK(vxr_image_upload(self->stream, &(vxr_pixels){depth, 0, WIDTH, HEIGHT, VXR_U16},
                              self->depth));
}

static void time_chain(chain *self, const char *name, const vxr_depth_filter_options *options)
{
    vxr_device *device = vxr_stream_device(self->stream);
    const int side = options->decimation ? options->decimation : 1;
    BENCH_OK(vxr_image_ensure(&self->target, device, WIDTH / side, HEIGHT / side, VXR_U16, NULL));
    BENCH_OK(vxr_depth_filter_create(&self->filter, device, WIDTH, HEIGHT, VXR_U16, options));
    bench_row(name, bench_time(self->stream, clean, self, 0.04), NULL, 0, 0);
    vxr_depth_filter_destroy(&self->filter);
}

#define TIME(name, ...) time_chain(&self, name, VXR_OPTIONS(vxr_depth_filter_options, __VA_ARGS__))

int main(int argc, char **argv)
{
    for (int gpu = 0; gpu < 2; gpu++) {
        vxr_device *device =
            bench_open(argc, argv, "Depth clean-up, 848x480", gpu ? "cuda" : "cpu", gpu ? 0 : 1);
        if (!device)
            continue;
        chain self = {vxr_device_stream(device)};
        BENCH_OK(vxr_image_create(&self.depth, device, WIDTH, HEIGHT, VXR_U16, NULL));
        upload_scene(&self);
        TIME("range", .max_depth = 3);
        TIME("decimation by 2", .decimation = 2);
        TIME("decimation by 3", .decimation = 3);
        TIME("decimation by 4", .decimation = 4);
        TIME("decimation by 8", .decimation = 8);
        TIME("flying pixels", .remove_flying = true);
        TIME("spatial", .spatial = true);
        TIME("temporal", .temporal = true, .persistence = VXR_PERSIST_2_OF_4);
        TIME("hole filling", .fill = VXR_FILL_FARTHEST);
        TIME("all but decimation", .max_depth = 4, .remove_flying = true, .spatial = true,
             .temporal = true, .fill = VXR_FILL_FARTHEST);
        TIME("all, decimation by 2", .max_depth = 4, .decimation = 2, .remove_flying = true,
             .spatial = true, .temporal = true, .fill = VXR_FILL_FARTHEST);
        BENCH_OK(vxr_image_release(&self.depth));
        BENCH_OK(vxr_image_release(&self.target));
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
