/* Image files. What decodes must also fill pitched pixels, and survive being written again. */
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/image_file.h>

#include "fuzz/fuzz.h"

enum {
    SMALL_IMAGE = 1 << 16,
    RECIPE_BYTES = 5,
};

static bool same_pixels(const vxr_pixels *a, const vxr_pixels *b)
{
    bool same = a->width == b->width && a->height == b->height && a->format == b->format;
    for (int y = 0; same && y < a->height; y++)
        same = memcmp(vxr_pixels_row(a, y), vxr_pixels_row(b, y), a->pitch) == 0;
    return same;
}

static char *encode(const char *name, const vxr_pixels *pixels, size_t *size)
{
    char *bytes = NULL;
    FILE *memory = open_memstream(&bytes, size);
    fuzz_require(vxr_image_file_encode(name, pixels, memory) == VXR_OK);
    fclose(memory);
    return bytes;
}

static void decode(const uint8_t *data, size_t size)
{
    vxr_pixels pixels = {0}, wider = {0};
    if (vxr_image_file_decode("input", data, size, &pixels) != VXR_OK) {
        fuzz_require(!pixels.data && strncmp(vxr_message(), "input", 5) == 0);
        return;
    }
    if (pixels.pitch * (size_t)pixels.height < SMALL_IMAGE) {
        fuzz_require(!vxr_pixels_create(&wider, pixels.width + 1, pixels.height, pixels.format));
        wider.width--;
        fuzz_require(vxr_image_file_decode_into("input", data, size, &wider) == VXR_OK);
        char *again = encode("again.npy", &pixels, &size);
        fuzz_require(vxr_image_file_decode_into("again", again, size, &wider) == VXR_OK);
        fuzz_require(same_pixels(&pixels, &wider));
        free(again);
    }
    vxr_pixels_destroy(&pixels);
    vxr_pixels_destroy(&wider);
}

/* Frames the bytes that are already in place behind the length and the type. */
static uint8_t *close_chunk(uint8_t *start, const char type[4], size_t size)
{
    memcpy(start, &(uint32_t){__builtin_bswap32((uint32_t)size)}, 4);
    memcpy(start + 4, type, 4);
    memcpy(start + 8 + size,
           &(uint32_t){__builtin_bswap32(libdeflate_crc32(0, start + 4, size + 4))}, 4);
    return start + size + 12;
}

/* Checksums keep changed bytes away from a PNG's rows, so a recipe builds a sound file around them:
 * a NUL, the width, height, bits and colour type, and then the filtered rows. */
static void decode_recipe(const uint8_t *recipe, size_t size)
{
    const uint8_t start[] = {0x89,
                             'P',
                             'N',
                             'G',
                             '\r',
                             '\n',
                             0x1a,
                             '\n',
                             [19] = recipe[1],
                             [23] = recipe[2],
                             recipe[3],
                             recipe[4],
                             [28] = 0};
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    const size_t room = libdeflate_zlib_compress_bound(deflater, size);
    uint8_t *png = malloc(room + 64);
    memcpy(png, start, sizeof start);
    uint8_t *end = close_chunk(png + 8, "IHDR", 13);
    end = close_chunk(end, "IDAT",
                      libdeflate_zlib_compress(deflater, recipe + RECIPE_BYTES, size - RECIPE_BYTES,
                                               end + 8, room));
    decode(png, (size_t)(close_chunk(end, "IEND", 0) - png));
    free(png);
    libdeflate_free_compressor(deflater);
}

void fuzz_input(const uint8_t *data, size_t size)
{
    if (size >= RECIPE_BYTES && data[0] == 0)
        decode_recipe(data, size);
    else
        decode(data, size);
}

void fuzz_make_seeds(void)
{
    static const char *const names[] = {".png", ".jpg", ".tif", ".pgm", ".ppm", ".pfm", ".npy"};
    static const vxr_format formats[] = {VXR_U8, VXR_U16, VXR_F32, VXR_U8C3, VXR_F32C3};
    static float samples[3 * 2 * 3] = {1.5f, -2.25f, 3e9f};
    for (size_t i = 0; i < VXR_COUNT_OF(names); i++) {
        for (size_t k = 0; k < VXR_COUNT_OF(formats); k++) {
            if (vxr_image_file_check(names[i], formats[k]) != VXR_OK)
                continue;
            size_t size = 0;
            char *bytes = encode(names[i], &(vxr_pixels){samples, 0, 3, 2, formats[k]}, &size);
            fuzz_seed(bytes, size);
            free(bytes);
        }
    }
    fuzz_seed_text("P2\r\n# plain\n2 2 1000\n0 1000 7 8");
    fuzz_seed_text("P3 1 1 15 1 2 15\n");
    fuzz_seed_text("Pf\r\n1 1\r\n1.0\r\nabcd");
    static const char columns[] = "\x93NUMPY\2\0\x38\0\0\0{'descr':'>f8','fortran_order':True,"
                                  "'shape':(1,2L,1,1),}0123456789abcdef";
    fuzz_seed(columns, sizeof columns - 1);
    const uint8_t depth[RECIPE_BYTES + 9 * 7] = {0, 3, 9, 16, 0, 4, [12] = 3, [19] = 2, [26] = 1};
    const uint8_t colour[RECIPE_BYTES + 2 * 7] = {0, 2, 2, 8, 2, 4, [12] = 3};
    fuzz_seed(depth, sizeof depth);
    fuzz_seed(colour, sizeof colour);
}
