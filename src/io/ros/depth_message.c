/* Depth from sensor_msgs/Image, and from CompressedImage as image_transport writes it. */
#include <math.h>

#include <voxrig/io/image_file.h>

#include "io/formats/image/codec.h"
#include "raw_image.h"

enum {
    /* Before a compressedDepth picture: a format, and the two floats of inverse depth. */
    CONFIG_BYTES = 12,
    /* A few bytes of RVL can stand for any count of pixels with no reading. */
    MAX_RVL_PIXELS = 1 << 25,
};

static vxr_status not_depth(vxr_chars encoding)
{
    return vxr_fail(VXR_ERROR_FORMAT, "the image is \"%s\", and depth is 16UC1, mono16 or 32FC1",
                    vxr_word_of(encoding).text);
}

static vxr_status read_raw(vxr_raw_image *image, vxr_pixels *depth)
{
    const vxr_chars encoding = image->encoding;
    const bool is_float = vxr_chars_is(encoding, "32FC1");
    if (!is_float && !vxr_chars_is(encoding, "16UC1") && !vxr_chars_is(encoding, "mono16"))
        return not_depth(encoding);
    const vxr_format format = is_float ? VXR_F32 : VXR_U16;
    const size_t sample = vxr_format_size(format), row = image->width * sample;
    VXR_TRY(vxr_raw_image_rows(image, sample));

    VXR_TRY(vxr_provide_pixels(depth, image->width, image->height, format));
    for (int y = 0; y < depth->height; y++) {
        const char *source = image->data.start + (size_t)y * image->step;
        if (image->big_endian)
            vxr_swap_samples(vxr_pixels_row(depth, y), source, row, sample);
        else
            memcpy(vxr_pixels_row(depth, y), source, row);
    }
    return VXR_OK;
}

/* RVL (Wilson 2017): runs of empty pixels, and runs of differences. Each number takes as many
 * nibbles as it needs, of three bits and a fourth for "more"; words give them from the top. */
typedef struct nibbles {
    vxr_wire words;
    uint32_t word;
    int left;
} nibbles;

static uint32_t take_number(nibbles *in)
{
    uint32_t value = 0;
    for (int shift = 0; shift < 32; shift += 3) {
        if (in->left == 0) {
            in->word = vxr_wire_u32(&in->words);
            in->left = 8;
        }
        const uint32_t nibble = in->word >> 4 * --in->left & 15;
        value |= (nibble & 7) << shift;
        if (nibble < 8)
            break;
    }
    return value;
}

static bool expand_runs(nibbles *in, uint16_t *out, size_t count)
{
    uint16_t value = 0;
    while (count > 0) {
        const size_t empty = take_number(in), filled = take_number(in);
        if (empty + filled > count || in->words.overrun)
            return false;
        memset(out, 0, empty * sizeof *out);
        out += empty;
        for (size_t i = 0; i < filled && !in->words.overrun; i++) {
            const uint32_t zigzag = take_number(in);
            *out++ = value = (uint16_t)(value + (zigzag >> 1 ^ -(zigzag & 1)));
        }
        count -= empty + filled;
    }
    return !in->words.overrun;
}

static vxr_status read_rvl(vxr_chars data, vxr_pixels *depth)
{
    nibbles in = {.words = vxr_wire_of(data.start, data.length)};
    const uint32_t width = vxr_wire_u32(&in.words), height = vxr_wire_u32(&in.words);
    VXR_TRY(vxr_check_file_shape(width, height, VXR_U16));
    const size_t count = (size_t)width * height;
    if (count > MAX_RVL_PIXELS)
        return vxr_fail(VXR_ERROR_LIMIT, "the RVL image claims %ux%u pixels, and the limit is %d",
                        width, height, MAX_RVL_PIXELS);
    /* Runs go on from row to row. */
    if (depth->pitch != width * sizeof(uint16_t))
        *depth = (vxr_pixels){0};
    VXR_TRY(vxr_provide_pixels(depth, width, height, VXR_U16));
    if (!expand_runs(&in, depth->data, count))
        return vxr_fail(VXR_ERROR_FORMAT, "the RVL image is damaged: its runs do not fill it");
    return VXR_OK;
}

static vxr_status read_picture(vxr_chars data, vxr_pixels *depth)
{
    const char *name = "its picture";
    const vxr_status status = depth->data
                                  ? vxr_image_file_decode_into(name, data.start, data.length, depth)
                                  : VXR_ERROR_ARGUMENT;
    if (status != VXR_ERROR_ARGUMENT)
        return status;
    *depth = (vxr_pixels){0};
    return vxr_image_file_decode(name, data.start, data.length, depth);
}

/* Floats travel as a / depth + b in 16 bits, with 0 for no reading. */
static vxr_status undo_inverse(const vxr_pixels *coded, vxr_wire config, vxr_pixels *depth)
{
    vxr_wire_u32(&config);
    const float a = vxr_wire_f32(&config), b = vxr_wire_f32(&config);
    if (coded->format != VXR_U16)
        return vxr_fail(VXR_ERROR_FORMAT, "its picture is %s, and inverse depth is u16",
                        vxr_format_name(coded->format));
    VXR_TRY(vxr_provide_pixels(depth, (uint32_t)coded->width, (uint32_t)coded->height, VXR_F32));
    for (int y = 0; y < depth->height; y++) {
        const uint16_t *in = vxr_pixels_row(coded, y);
        float *out = vxr_pixels_row(depth, y);
        for (int x = 0; x < depth->width; x++)
            out[x] = in[x] ? a / ((float)in[x] - b) : NAN;
    }
    return VXR_OK;
}

static vxr_status read_compressed_depth(const char *format, vxr_chars data, vxr_pixels *depth)
{
    vxr_wire whole = vxr_wire_of(data.start, data.length);
    vxr_wire_bytes(&whole, CONFIG_BYTES);
    const vxr_chars picture = vxr_wire_bytes(&whole, vxr_wire_left(&whole));
    VXR_TRY(vxr_message_check(&whole));
    vxr_status (*read)(vxr_chars, vxr_pixels *) = strstr(format, "rvl") ? read_rvl : read_picture;
    if (!strstr(format, "32FC1"))
        return read(picture, depth);

    vxr_pixels coded = {0};
    vxr_status status = read(picture, &coded);
    if (status == VXR_OK)
        status = undo_inverse(&coded, vxr_wire_of(data.start, CONFIG_BYTES), depth);
    vxr_pixels_destroy(&coded);
    return status;
}

static vxr_status read_compressed(vxr_chars stated, vxr_chars data, vxr_pixels *depth)
{
    const vxr_word format = vxr_word_of(stated);
    const char *kind = vxr_image_file_kind(data.start, data.length);
    if (kind && strcmp(kind, "JPEG") != 0)
        VXR_TRY(read_picture(data, depth));
    else if (strstr(format.text, "compressedDepth"))
        VXR_TRY(read_compressed_depth(format.text, data, depth));
    else
        return not_depth(stated);
    return depth->format == VXR_U16 || depth->format == VXR_F32 ? VXR_OK : not_depth(stated);
}

vxr_status vxr_message_depth(const vxr_ros_message *message, vxr_pixels *depth)
{
    vxr_image_fields image;
    VXR_TRY(vxr_message_image_fields(message, &image));
    if (!image.is_raw)
        return read_compressed(image.format, image.raw.data, depth);
    const vxr_status status = read_raw(&image.raw, depth);
    vxr_blob_destroy(&image.raw.unpacked);
    return status;
}
