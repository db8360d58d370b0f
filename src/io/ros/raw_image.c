#include "raw_image.h"

#include "io/formats/image/codec.h"

/* The transport writes the Image's own fields, packed, and then its data compressed. */
static vxr_status take_transport_header(vxr_raw_image *raw)
{
    vxr_wire fields = vxr_wire_of(raw->data.start, raw->data.length);
    raw->height = vxr_wire_u32(&fields);
    raw->width = vxr_wire_u32(&fields);
    raw->big_endian = vxr_wire_number(&fields, 1);
    raw->step = vxr_wire_u32(&fields);
    raw->encoding = vxr_wire_string(&fields);
    raw->data = vxr_wire_bytes(&fields, vxr_wire_left(&fields));
    raw->is_packed = true;
    return vxr_message_check(&fields);
}

vxr_status vxr_message_image_fields(const vxr_ros_message *message, vxr_image_fields *image)
{
    *image = (vxr_image_fields){message->kind == VXR_MESSAGE_IMAGE, vxr_chars_of(""),
                                .rest = vxr_message_fields(message)};
    vxr_wire *fields = &image->rest;
    vxr_raw_image *raw = &image->raw;
    vxr_take_header(message, fields);
    if (image->is_raw) {
        raw->height = vxr_wire_u32(fields);
        raw->width = vxr_wire_u32(fields);
        raw->encoding = vxr_wire_string(fields);
        raw->big_endian = vxr_wire_number(fields, 1);
        raw->step = vxr_wire_u32(fields);
    } else {
        image->format = vxr_wire_string(fields);
    }
    raw->data = vxr_wire_counted(fields);
    VXR_TRY(vxr_message_check(fields));
    if (vxr_chars_is(image->format, "zstd")) {
        image->is_raw = true;
        VXR_TRY(take_transport_header(raw));
    }
    if (image->is_raw ? !raw->width || !raw->height : !raw->data.length)
        return vxr_fail(VXR_ERROR_FORMAT, "the image is empty, %ux%u", raw->width, raw->height);
    return VXR_OK;
}

vxr_status vxr_raw_image_rows(vxr_raw_image *image, size_t pixel_bytes)
{
    VXR_TRY(vxr_check_file_shape(image->width, image->height, VXR_U8));
    if (image->is_packed) {
        VXR_TRY(vxr_unpack_payload(image->data, &image->unpacked));
        image->data = (vxr_chars){(const char *)image->unpacked.data, image->unpacked.size};
        image->is_packed = false;
    }
    /* Drivers give the step as 0, in pixels, or as the whole image's size. */
    const size_t row = image->width * pixel_bytes;
    if (image->step == 0 || image->data.length == row * image->height)
        image->step = row;
    if (image->step >= row && image->data.length >= image->step * (image->height - 1) + row)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "the image is %ux%u %s, but has %zu bytes in rows of %zu, which are too few",
                    image->width, image->height, vxr_word_of(image->encoding).text,
                    image->data.length, image->step);
}

vxr_status vxr_provide_pixels(vxr_pixels *pixels, uint32_t width, uint32_t height,
                              vxr_format format)
{
    if ((uint32_t)pixels->width == width && (uint32_t)pixels->height == height &&
        pixels->format == format)
        return VXR_OK;
    *pixels = (vxr_pixels){0};
    VXR_TRY(vxr_check_file_shape(width, height, format));
    return vxr_pixels_create(pixels, (int)width, (int)height, format);
}
