/* JPEG through libjpeg-turbo. */
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "io/formats/image/codec.h"

enum {
    QUALITY = 95,
    MAX_SCANS = 256,         /* each may visit the whole image; encoders write about ten */
    MOST_PIXELS_A_BYTE = 512 /* Huffman coding spends a bit or more on each 8x8 block */
};

typedef struct trap {
    struct jpeg_error_mgr manager;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    vxr_status status;
} trap;

static _Noreturn void escape(j_common_ptr jpeg, vxr_status status)
{
    trap *self = (trap *)jpeg->err;
    self->status = status;
    longjmp(self->escape, 1);
}

static void on_error(j_common_ptr jpeg)
{
    const int code = jpeg->err->msg_code;
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    const vxr_status status = code == JERR_OUT_OF_MEMORY   ? VXR_ERROR_MEMORY
                              : code == JERR_IMAGE_TOO_BIG ? VXR_ERROR_LIMIT
                                                           : VXR_ERROR_FORMAT;
    escape(jpeg, vxr_fail(status, "%s", code == JWRN_JPEG_EOF ? "it is cut short" : cause));
}

/* After most warnings libjpeg invents the pixels that it lacks. */
static void on_message(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless)
        on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
    if (((j_decompress_ptr)jpeg)->input_scan_number > MAX_SCANS)
        escape(jpeg, vxr_fail(VXR_ERROR_LIMIT, "it is over the limit of %d scans", MAX_SCANS));
}

static struct jpeg_error_mgr *set_trap(trap *self)
{
    *self = (trap){.progress = {.progress_monitor = on_progress}};
    jpeg_std_error(&self->manager);
    self->manager.error_exit = on_error;
    self->manager.emit_message = on_message;
    return &self->manager;
}

static vxr_status read_image(j_decompress_ptr jpeg, vxr_decoding *decoding)
{
    jpeg_create_decompress(jpeg);
    jpeg->progress = &((trap *)jpeg->err)->progress;
    jpeg_mem_src(jpeg, decoding->bytes, decoding->size);
    jpeg_read_header(jpeg, TRUE);

    const bool gray = jpeg->out_color_space == JCS_GRAYSCALE;
    if (!gray && jpeg->out_color_space != JCS_RGB)
        return vxr_fail(VXR_ERROR_FORMAT, "it has %d colour components; save it as gray or RGB",
                        jpeg->num_components);
    const uint64_t width = jpeg->image_width, height = jpeg->image_height;
    VXR_TRY(vxr_decoding_begin(decoding, width, height, gray ? VXR_U8 : VXR_U8C3,
                               jpeg->arith_code ? 0 : width * height / MOST_PIXELS_A_BYTE));

    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < height) {
        JSAMPROW row = vxr_pixels_row(&decoding->pixels, jpeg->output_scanline);
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_decompress(jpeg);
    decoding->rest = jpeg->src->next_input_byte;
    return VXR_OK;
}

static vxr_status try_reading(trap *self, j_decompress_ptr jpeg, vxr_decoding *decoding)
{
    if (setjmp(self->escape))
        return self->status;
    return read_image(jpeg, decoding);
}

vxr_status vxr_jpeg_decode(vxr_decoding *decoding)
{
    trap self;
    struct jpeg_decompress_struct jpeg = {.err = set_trap(&self)};
    const vxr_status status = try_reading(&self, &jpeg, decoding);
    jpeg_destroy_decompress(&jpeg);
    return status;
}

static void write_image(j_compress_ptr jpeg, const vxr_pixels *pixels, FILE *file)
{
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, file);
    jpeg->image_width = (JDIMENSION)pixels->width;
    jpeg->image_height = (JDIMENSION)pixels->height;
    jpeg->input_components = vxr_format_channels(pixels->format);
    jpeg->in_color_space = pixels->format == VXR_U8 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = 0; y < pixels->height; y++) {
        JSAMPROW row = vxr_pixels_row(pixels, y);
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

static vxr_status try_writing(trap *self, j_compress_ptr jpeg, const vxr_pixels *pixels, FILE *file)
{
    if (setjmp(self->escape))
        return self->status;
    write_image(jpeg, pixels, file);
    return VXR_OK;
}

vxr_status vxr_jpeg_encode(const vxr_pixels *pixels, FILE *file)
{
    trap self;
    struct jpeg_compress_struct jpeg = {.err = set_trap(&self)};
    const vxr_status status = try_writing(&self, &jpeg, pixels, file);
    jpeg_destroy_compress(&jpeg);
    return status;
}
