/* Decoding real 640x480 depth PNGs from memory on one thread, beside libpng. */
#include <png.h>
#include <stdio.h>

#include <voxrig/io/image_file.h>

#include "bench.h"

typedef struct depth_png {
    char bytes[1 << 20];
    size_t size;
    uint16_t depth[480][640];
} depth_png;

static void decode_with_voxrig(void *data, int round)
{
    (void)round;
    depth_png *self = data;
    BENCH_OK(vxr_image_file_decode_into("the frame", self->bytes, self->size,
                                        &(vxr_pixels){self->depth, 0, 640, 480, VXR_U16}));
}

static void decode_with_libpng(void *data, int round)
{
    (void)round;
    depth_png *self = data;
    FILE *memory = fmemopen(self->bytes, self->size, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, memory);
    png_read_info(png, info);
    png_set_swap(png);
    for (int y = 0; y < 480; y++)
        png_read_row(png, (png_bytep)self->depth[y], NULL);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(memory);
}

int main(int argc, char **argv)
{
    static const char *const frames[][2] = {
        {"7-Scenes", "7scenes_kitchen/frame-000000.depth.png"},
        {"TUM RGB-D", "tum_fr1_rpy/depth/1305031229.528784.png"},
        {"Person", "depth_pair_person/depth_image_1.png"},
    };
    static depth_png frame;
    vxr_device *device = bench_open(argc, argv, "Decoding a depth PNG", "cpu", 1);
    for (size_t i = 0; device && i < sizeof frames / sizeof *frames; i++) {
        const char *path = bench_data_path(frames[i][1]);
        FILE *file = path ? fopen(path, "rb") : NULL;
        if (!file) {
            printf("  skipped: VOXRIG_DATA has no %s\n", frames[i][1]);
            continue;
        }
        frame.size = fread(frame.bytes, 1, sizeof frame.bytes, file);
        fclose(file);
        vxr_stream *stream = vxr_device_stream(device);
        const double seconds = bench_time(stream, decode_with_voxrig, &frame, 0.1);
        bench_row(frames[i][0], seconds, "libpng",
                  bench_time(stream, decode_with_libpng, &frame, 0.1), 0);
    }
    BENCH_OK(vxr_device_destroy(&device));
    return 0;
}
