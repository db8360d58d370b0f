/* Kinds of PNG and TIFF that voxrig never writes, made by libpng and libtiff. */
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include <voxrig/io/image_file.h>

#include "support/test.h"

typedef struct png_kind {
    int colour_type, bits, filters, interlace;
    const png_color *palette; /* of two */
    const png_byte *opacity;
} png_kind;

static void write_png(const char *path, const vxr_pixels *pixels, png_kind kind)
{
    FILE *file = fopen(path, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, pixels->width, pixels->height, kind.bits, kind.colour_type,
                 kind.interlace, 0, 0);
    if (kind.palette)
        png_set_PLTE(png, info, kind.palette, 2);
    if (kind.opacity)
        png_set_tRNS(png, info, kind.opacity, 2, NULL);
    png_set_gAMA(png, info, 0.3);
    png_set_filter(png, 0, kind.filters);
    png_set_compression_level(png, 1);
    png_write_info(png, info);
    png_set_swap(png);
    png_set_packing(png);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (int y = 0; y < pixels->height; y++)
            png_write_row(png, vxr_pixels_row(pixels, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

static void expect(const char *path, const vxr_pixels *expected)
{
    vxr_pixels actual = {0};
    assert_ok(vxr_image_file_read(path, &actual));
    assert_pixels_equal(&actual, expected);
    vxr_pixels_destroy(&actual);
}

static void every_png_filter_at_every_pixel_size(void **state)
{
    (void)state;
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGBA};
    static const int filters[] = {PNG_FILTER_NONE, PNG_FILTER_SUB,   PNG_FILTER_UP,
                                  PNG_FILTER_AVG,  PNG_FILTER_PAETH, PNG_ALL_FILTERS};
    const char *path = test_path("filtered.png");
    uint64_t random = 1;
    for (int i = 0; i < 8 * 6 * 12; i++) {
        const int channels = 1 + i % 4, bits = i / 4 % 2 ? 16 : 8, round = i / 48;
        vxr_pixels pixels =
            test_random_pixels(&random, test_random_between(&random, 1, round < 3 ? 9 : 70),
                               test_random_between(&random, 1, 40),
                               vxr_format_with_channels(bits == 8 ? VXR_U8 : VXR_U16, channels));
        /* Few levels make Paeth's ties common. */
        for (size_t k = 0; round % 2 && k < pixels.pitch * pixels.height; k++)
            ((uint8_t *)pixels.data)[k] &= 0x83;
        write_png(path, &pixels,
                  (png_kind){colour_types[channels - 1], bits, filters[i / 8 % 6], round == 4});
        expect(path, &pixels);
        vxr_pixels_destroy(&pixels);
    }
}

static void palettes_become_colour_and_low_depths_keep_their_values(void **state)
{
    (void)state;
    static const png_color palette[] = {{1, 2, 3}, {4, 5, 6}};
    const vxr_pixels stored = {(uint8_t[]){1, 0}, 2, 2, 1, VXR_U8};
    const char *path = test_path("small.png");
    for (int bits = 1; bits <= 8; bits *= 2) {
        png_kind kind = {PNG_COLOR_TYPE_PALETTE, bits, PNG_FILTER_NONE, .palette = palette};
        write_png(path, &stored, kind);
        expect(path, &(vxr_pixels){(uint8_t[]){4, 5, 6, 1, 2, 3}, 6, 2, 1, VXR_U8C3});
        kind.opacity = (png_byte[]){7, 8};
        write_png(path, &stored, kind);
        expect(path, &(vxr_pixels){(uint8_t[]){4, 5, 6, 8, 1, 2, 3, 7}, 8, 2, 1, VXR_U8C4});
        write_png(path, &stored, (png_kind){PNG_COLOR_TYPE_GRAY, bits, PNG_FILTER_NONE});
        expect(path, &stored);
    }
}

typedef struct tiff_kind {
    const char *mode;
    int compression;
    bool tiled, planar, doubles;
} tiff_kind;

enum {
    TILE = 16
};

static size_t gather_tile(const vxr_pixels *pixels, tiff_kind kind, int left, int top, int plane,
                          char *tile)
{
    const int channels = vxr_format_channels(pixels->format);
    const size_t size = vxr_format_size(pixels->format) / channels,
                 stored = kind.doubles ? 8 : size;
    size_t bytes = 0;
    for (int y = top; y < top + TILE && (kind.tiled || y < pixels->height); y++) {
        for (int x = left; x < left + (kind.tiled ? TILE : pixels->width); x++) {
            for (int c = plane; c < (kind.planar ? plane + 1 : channels); c++, bytes += stored) {
                const void *sample = (char *)vxr_pixels_row(pixels, y % pixels->height) +
                                     (x % pixels->width * channels + c) * size;
                const double wide = kind.doubles ? *(const float *)sample : 0;
                memcpy(tile + bytes, kind.doubles ? &wide : sample, stored);
            }
        }
    }
    return bytes;
}

static void write_tiff(const char *path, const vxr_pixels *pixels, tiff_kind kind)
{
    const int channels = vxr_format_channels(pixels->format);
    const int bits = kind.doubles ? 64 : 8 * (int)vxr_format_size(pixels->format) / channels;
    TIFF *tiff = TIFFOpen(path, kind.mode);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, pixels->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, pixels->height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, bits >= 32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 channels > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 kind.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, kind.compression);
    TIFFSetField(tiff, kind.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, TILE);
    if (kind.tiled)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE);
    uint32_t number = 0;
    for (int plane = 0; plane < (kind.planar ? channels : 1); plane++) {
        for (int top = 0; top < pixels->height; top += TILE) {
            for (int left = 0; left < (kind.tiled ? pixels->width : 1); left += TILE) {
                static _Alignas(double) char tile[1 << 16];
                const tmsize_t bytes = (tmsize_t)gather_tile(pixels, kind, left, top, plane, tile);
                assert_true((kind.tiled ? TIFFWriteEncodedTile
                                        : TIFFWriteEncodedStrip)(tiff, number++, tile, bytes) > 0);
            }
        }
    }
    TIFFClose(tiff);
}

static void tiffs_in_strips_tiles_and_planes(void **state)
{
    (void)state;
    static const vxr_format formats[] = {VXR_U16, VXR_U8C3, VXR_F32, VXR_F32C3};
    static const char *const modes[] = {"wl", "wb", "w8"};
    static const int compressions[] = {COMPRESSION_NONE, COMPRESSION_LZW,
                                       COMPRESSION_ADOBE_DEFLATE};
    const char *path = test_path("kinds.tif");
    uint64_t random = 2;
    for (int i = 0; i < 16 * 9; i++) {
        vxr_pixels pixels = test_random_pixels(&random, test_random_between(&random, 1, 50),
                                               test_random_between(&random, 1, 50), formats[i % 4]);
        write_tiff(path, &pixels,
                   (tiff_kind){modes[i / 16 % 3], compressions[i / 48], i & 4, i & 8,
                               i % 4 >= 2 && i % 3 == 0});
        expect(path, &pixels);
        vxr_pixels_destroy(&pixels);
    }
}

static void a_tiny_tiff_cannot_ask_for_a_huge_tile(void **state)
{
    (void)state;
    const char *path = test_path("tile.tif");
    TIFF *tiff = TIFFOpen(path, "w");
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 1);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 32768);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, 32768);
    TIFFWriteRawTile(tiff, 0, (char[]){0}, 1);
    TIFFClose(tiff);
    assert_fails(vxr_image_file_read(path, &(vxr_pixels){0}), VXR_ERROR_LIMIT, "32768x32768");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_png_filter_at_every_pixel_size),
        cmocka_unit_test(palettes_become_colour_and_low_depths_keep_their_values),
        cmocka_unit_test(tiffs_in_strips_tiles_and_planes),
        cmocka_unit_test(a_tiny_tiff_cannot_ask_for_a_huge_tile),
    };
    return test_main(tests);
}
