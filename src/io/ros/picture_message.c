/* Grey and colour pictures of 8 bits, from sensor_msgs/Image and from CompressedImage. */
#include <voxrig/io/image_file.h>

#include "raw_image.h"

typedef enum pixel_layout {
    LAYOUT_CHANNELS, /* `at` gives the bytes of red, green and blue in a pixel */
    LAYOUT_YUV,      /* `at` gives the bytes of the first Y, of U and of V in a pair of pixels */
    LAYOUT_BAYER,    /* `at` gives the column and row of red in each square of four */
} pixel_layout;

typedef struct picture_encoding {
    const char *name;
    pixel_layout layout;
    uint8_t pixel_bytes, at[3];
} picture_encoding;

static const picture_encoding *encoding_named(vxr_chars name)
{
    /* Those with no order in their names have OpenCV's. */
    static const picture_encoding encodings[] = {
        {"mono8", LAYOUT_CHANNELS, 1},
        {"8UC1", LAYOUT_CHANNELS, 1},
        {"rgb8", LAYOUT_CHANNELS, 3, {0, 1, 2}},
        {"bgr8", LAYOUT_CHANNELS, 3, {2, 1, 0}},
        {"8UC3", LAYOUT_CHANNELS, 3, {2, 1, 0}},
        {"rgba8", LAYOUT_CHANNELS, 4, {0, 1, 2}},
        {"bgra8", LAYOUT_CHANNELS, 4, {2, 1, 0}},
        {"8UC4", LAYOUT_CHANNELS, 4, {2, 1, 0}},
        {"yuv422", LAYOUT_YUV, 2, {1, 0, 2}},
        {"uyvy", LAYOUT_YUV, 2, {1, 0, 2}},
        {"yuv422_yuy2", LAYOUT_YUV, 2, {0, 1, 3}},
        {"yuyv", LAYOUT_YUV, 2, {0, 1, 3}},
        {"bayer_rggb8", LAYOUT_BAYER, 1, {0, 0}},
        {"bayer_grbg8", LAYOUT_BAYER, 1, {1, 0}},
        {"bayer_gbrg8", LAYOUT_BAYER, 1, {0, 1}},
        {"bayer_bggr8", LAYOUT_BAYER, 1, {1, 1}},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(encodings); i++)
        if (vxr_chars_is(name, encodings[i].name))
            return &encodings[i];
    return NULL;
}

static uint8_t clamped(int scaled)
{
    return (uint8_t)(VXR_CLAMP(scaled + 128, 0, 0xFFFF) >> 8);
}

/* ITU-R BT.601, with Y from 16 to 235; the weights are in 256ths. */
static void yuv_to_rgb(const uint8_t *pair, const uint8_t at[3], size_t x, uint8_t rgb[3])
{
    const int y = 298 * (pair[at[0] + 2 * (x % 2)] - 16), u = pair[at[1]] - 128,
              v = pair[at[2]] - 128;
    rgb[0] = clamped(y + 409 * v);
    rgb[1] = clamped(y - 100 * u - 208 * v);
    rgb[2] = clamped(y + 516 * u);
}

/* Each pixel takes the colour of its square. That is coarse, but finer than a voxel. */
static void bayer_to_rgb(const uint8_t *square, size_t step, const uint8_t at[3], uint8_t rgb[3])
{
    const uint8_t *red_row = square + at[1] * step, *blue_row = square + !at[1] * step;
    rgb[0] = red_row[at[0]];
    rgb[1] = (uint8_t)((red_row[!at[0]] + blue_row[at[0]] + 1) / 2);
    rgb[2] = blue_row[!at[0]];
}

static inline void pixel_at(const vxr_raw_image *image, const picture_encoding *encoding, size_t x,
                            size_t y, uint8_t rgb[3])
{
    const uint8_t *data = (const uint8_t *)image->data.start, *row = data + y * image->step;
    if (encoding->layout == LAYOUT_CHANNELS)
        for (int c = 0; c < 3; c++)
            rgb[c] = row[x * encoding->pixel_bytes + encoding->at[c]];
    else if (encoding->layout == LAYOUT_YUV)
        yuv_to_rgb(row + x / 2 * 4, encoding->at, x, rgb);
    else
        bayer_to_rgb(data + y / 2 * 2 * image->step + x / 2 * 2, image->step, encoding->at, rgb);
}

static void convert_row(const vxr_raw_image *image, const picture_encoding *encoding, size_t y,
                        const vxr_pixels *picture)
{
    uint8_t *out = vxr_pixels_row(picture, (int)y), rgb[3];
    const bool is_grey = picture->format == VXR_U8;
    if (encoding->layout == LAYOUT_CHANNELS && encoding->at[0] == 0 &&
        encoding->pixel_bytes == vxr_format_size(picture->format)) {
        memcpy(out, image->data.start + y * image->step, vxr_row_bytes(picture));
        return;
    }
    for (size_t x = 0; x < image->width; x++) {
        pixel_at(image, encoding, x, y, is_grey ? rgb : out + 3 * x);
        if (is_grey)
            out[x] = clamped(77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2]);
    }
}

static vxr_status read_raw(vxr_raw_image *image, vxr_pixels *picture)
{
    const picture_encoding *encoding = encoding_named(image->encoding);
    if (!encoding)
        return vxr_fail(
            VXR_ERROR_FORMAT,
            "the image is \"%s\", and a picture is 8-bit grey, RGB, BGR, YUV 4:2:2 or Bayer",
            vxr_word_of(image->encoding).text);
    VXR_TRY(vxr_raw_image_rows(image, encoding->pixel_bytes));
    if ((encoding->layout != LAYOUT_CHANNELS && image->width % 2) ||
        (encoding->layout == LAYOUT_BAYER && image->height % 2))
        return vxr_fail(VXR_ERROR_FORMAT, "the image is %ux%u, and %s needs an even size",
                        image->width, image->height, encoding->name);

    const bool is_grey = encoding->layout == LAYOUT_CHANNELS && encoding->pixel_bytes == 1;
    if (!picture->data)
        VXR_TRY(
            vxr_provide_pixels(picture, image->width, image->height, is_grey ? VXR_U8 : VXR_U8C3));
    if ((uint32_t)picture->width != image->width || (uint32_t)picture->height != image->height)
        return vxr_fail(VXR_ERROR_FORMAT, "the picture is %ux%u, but its topic's first is %dx%d",
                        image->width, image->height, picture->width, picture->height);
    for (size_t y = 0; y < image->height; y++)
        convert_row(image, encoding, y, picture);
    return VXR_OK;
}

/* `format` is like "rgb8; jpeg compressed bgr8": what the image was, and what OpenCV was given. It
 * writes that as if it were BGR. */
static vxr_chars encoding_of_file(vxr_chars format, vxr_format decoded)
{
    const bool is_swapped = strstr(vxr_word_of(format).text, "compressed rgb") != NULL;
    const char *end = memchr(format.start, ';', format.length);
    const vxr_chars original = {format.start, end ? (size_t)(end - format.start) : 0};
    const picture_encoding *before = encoding_named(original);
    switch (decoded) {
    case VXR_U8:
        return before && before->layout == LAYOUT_BAYER ? original : vxr_chars_of("mono8");
    case VXR_U8C3:
        return vxr_chars_of(is_swapped ? "bgr8" : "rgb8");
    case VXR_U8C4:
        return vxr_chars_of(is_swapped ? "bgra8" : "rgba8");
    default:
        return vxr_chars_of(vxr_format_name(decoded));
    }
}

static vxr_status read_file(vxr_chars format, vxr_chars data, vxr_pixels *picture)
{
    vxr_pixels decoded = {0};
    VXR_TRY(vxr_image_file_decode("its picture", data.start, data.length, &decoded));
    vxr_raw_image image = {(uint32_t)decoded.width, (uint32_t)decoded.height,
                           encoding_of_file(format, decoded.format), .step = decoded.pitch,
                           .data = {decoded.data, vxr_pixels_extent(&decoded)}};
    const vxr_status status = read_raw(&image, picture);
    vxr_pixels_destroy(&decoded);
    return status;
}

vxr_status vxr_message_picture(const vxr_ros_message *message, vxr_pixels *picture)
{
    vxr_image_fields image;
    VXR_TRY(vxr_message_image_fields(message, &image));
    if (!image.is_raw)
        return read_file(image.format, image.raw.data, picture);
    const vxr_status status = read_raw(&image.raw, picture);
    vxr_blob_destroy(&image.raw.unpacked);
    return status;
}
