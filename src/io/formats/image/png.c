/* PNG through libpng. */
#include <png.h>
#include <string.h>

#include "io/formats/image/codec.h"

typedef struct session {
    const uint8_t *next, *end;
    bool out_of_memory;
} session;

static void on_error(png_structp png, png_const_charp cause)
{
    const session *self = png_get_error_ptr(png);
    if (!self->out_of_memory)
        (void)vxr_fail(VXR_ERROR_FORMAT, "%s", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp warning)
{
    (void)png;
    (void)warning;
}

static png_voidp allocate(png_structp png, png_alloc_size_t bytes)
{
    session *self = png_get_mem_ptr(png);
    void *memory = vxr_realloc(NULL, bytes, 1, "libpng");
    self->out_of_memory |= !memory;
    return memory;
}

static void release(png_structp png, png_voidp memory)
{
    (void)png;
    vxr_free(memory);
}

static void take_bytes(png_structp png, png_bytep target, size_t count)
{
    session *self = png_get_io_ptr(png);
    if (count > (size_t)(self->end - self->next))
        png_error(png, "it is cut short");
    memcpy(target, self->next, count);
    self->next += count;
}

static vxr_status read_image(png_structp png, png_infop info, vxr_decoding *decoding)
{
    /* Text and colour profiles are of no use here, and can be costly to unpack. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);

    const uint64_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    const bool palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    const int channels = !palette                                  ? png_get_channels(png, info)
                         : png_get_valid(png, info, PNG_INFO_tRNS) ? 4
                                                                   : 3;
    const vxr_format sample = png_get_bit_depth(png, info) == 16 ? VXR_U16 : VXR_U8;
    VXR_TRY(vxr_decoding_begin(decoding, width, height, vxr_format_with_channels(sample, channels),
                               png_get_rowbytes(png, info) * height / VXR_BEST_DEFLATE_RATIO));

    if (palette)
        png_set_palette_to_rgb(png);
    png_set_packing(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != vxr_row_bytes(&decoding->pixels))
        png_error(png, "its palette and transparency do not agree");
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < decoding->pixels.height; y++)
            png_read_row(png, vxr_pixels_row(&decoding->pixels, y), NULL);
    png_read_end(png, NULL);
    return VXR_OK;
}

static vxr_status try_reading(png_structp png, png_infop info, vxr_decoding *decoding)
{
    if (setjmp(png_jmpbuf(png)))
        return VXR_ERROR_FORMAT;
    return read_image(png, info, decoding);
}

vxr_status vxr_png_decode(vxr_decoding *decoding)
{
    bool done = false;
    VXR_TRY(vxr_png_decode_plain(decoding, &done));
    if (done)
        return VXR_OK;

    session self = {decoding->bytes, decoding->bytes + decoding->size};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning,
                                               &self, allocate, release);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &self, take_bytes);
    const vxr_status status = info ? try_reading(png, info, decoding) : VXR_ERROR_MEMORY;
    decoding->rest = self.next;
    png_destroy_read_struct(&png, &info, NULL);
    return self.out_of_memory ? VXR_ERROR_MEMORY : status;
}

static void write_image(png_structp png, png_infop info, const vxr_pixels *pixels)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_IHDR(png, info, pixels->width, pixels->height, 8 * (int)vxr_sample_size(pixels->format),
                 colour_types[vxr_format_channels(pixels->format) - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Far quicker to write and to read than the defaults, for slightly larger files. */
    png_set_filter(png, 0, PNG_FILTER_UP);
    png_set_compression_level(png, 2);
    png_write_info(png, info);
    png_set_swap(png);
    for (int y = 0; y < pixels->height; y++)
        png_write_row(png, vxr_pixels_row(pixels, y));
    png_write_end(png, NULL);
}

static vxr_status try_writing(png_structp png, png_infop info, const vxr_pixels *pixels)
{
    if (setjmp(png_jmpbuf(png)))
        return VXR_ERROR_IO;
    write_image(png, info, pixels);
    return VXR_OK;
}

vxr_status vxr_png_encode(const vxr_pixels *pixels, FILE *file)
{
    session self = {0};
    png_structp png = png_create_write_struct_2(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning,
                                                &self, allocate, release);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    const vxr_status status = info ? try_writing(png, info, pixels) : VXR_ERROR_MEMORY;
    png_destroy_write_struct(&png, &info);
    return self.out_of_memory ? VXR_ERROR_MEMORY : status;
}
