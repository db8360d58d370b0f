/* An image as rows of bytes, from a sensor_msgs/Image or from zstd_image_transport's message. */
#ifndef VXR_IO_ROS_RAW_IMAGE_H
#define VXR_IO_ROS_RAW_IMAGE_H

#include "message.h"
#include "unpack.h"

typedef struct vxr_raw_image {
    uint32_t width, height;
    vxr_chars encoding;
    bool big_endian;
    size_t step;
    vxr_chars data;
    bool is_packed; /* until vxr_raw_image_rows */
    vxr_blob unpacked;
} vxr_raw_image;

/* A message of either kind of image. One that is a file, such as a PNG, has only `format` and
 * raw.data. */
typedef struct vxr_image_fields {
    bool is_raw;
    vxr_chars format;
    vxr_raw_image raw;
    vxr_wire rest; /* what follows the data */
} vxr_image_fields;

vxr_status vxr_message_image_fields(const vxr_ros_message *message, vxr_image_fields *image);

/* Unpacks the data if need be, settles the step, and checks that all rows are there. Destroy
 * image->unpacked afterwards, after a failure too. */
vxr_status vxr_raw_image_rows(vxr_raw_image *image, size_t pixel_bytes);

/* If *pixels do not have this size and format, they are replaced by new ones, and not freed. */
vxr_status vxr_provide_pixels(vxr_pixels *pixels, uint32_t width, uint32_t height,
                              vxr_format format);

#endif
