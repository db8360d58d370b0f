#include "bag_writer.h"

#include <math.h>
#include <string.h>

typedef struct encoder {
    bag_bytes bytes;
    bool is_cdr, big_endian;
} encoder;

static void put(encoder *out, uint64_t value, size_t size)
{
    while (out->is_cdr && (out->bytes.size - 4) % size != 0)
        bag_put_number(&out->bytes, 0xAA, 1);
    for (size_t i = 0; i < size; i++)
        bag_put_number(&out->bytes, value >> 8 * (out->big_endian ? size - 1 - i : i), 1);
}

static void put_doubles(encoder *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        put(out, bits, 8);
    }
}

static void put_array(encoder *out, const void *data, size_t size)
{
    put(out, size, 4);
    bag_put(&out->bytes, data, size);
}

static void put_string(encoder *out, const char *text)
{
    put_array(out, text, strlen(text) + out->is_cdr);
}

static void put_header(encoder *out, bag_stamp stamp)
{
    const uint64_t nanoseconds = (uint64_t)llround(stamp.time * 1e9);
    if (!out->is_cdr)
        put(out, 7, 4);
    put(out, nanoseconds / 1000000000, 4);
    put(out, nanoseconds % 1000000000, 4);
    put_string(out, stamp.frame);
}

static void put_pose(encoder *out, bag_pose pose)
{
    put_doubles(out, (double[]){pose.x, pose.y, pose.z, 0, 0, sin(pose.yaw / 2), cos(pose.yaw / 2)},
                7);
}

static encoder begin(const bag_writer *bag)
{
    encoder out = {.is_cdr = bag->style.container != BAG_ROS1, .big_endian = bag->style.big_endian};
    if (out.is_cdr)
        bag_put(&out.bytes, (uint8_t[]){0, !out.big_endian, 0, 0}, 4);
    return out;
}

static encoder begin_stamped(const bag_writer *bag, bag_stamp stamp)
{
    encoder out = begin(bag);
    put_header(&out, stamp);
    return out;
}

static void send(bag_writer *bag, bag_stamp stamp, const char *type, encoder *out)
{
    bag_add(bag, stamp.topic, type, stamp.time + bag->latency, &out->bytes);
}

void bag_image(bag_writer *bag, bag_stamp stamp, const char *encoding, const vxr_pixels *pixels)
{
    encoder out = begin_stamped(bag, stamp);
    put(&out, (uint64_t)pixels->height, 4);
    put(&out, (uint64_t)pixels->width, 4);
    put_string(&out, encoding);
    put(&out, 0, 1);
    put(&out, pixels->pitch, 4);
    put_array(&out, pixels->data, pixels->pitch * (size_t)pixels->height);
    send(bag, stamp, "sensor_msgs/Image", &out);
}

void bag_compressed(bag_writer *bag, bag_stamp stamp, const char *format, const void *data,
                    size_t size)
{
    encoder out = begin_stamped(bag, stamp);
    put_string(&out, format);
    put_array(&out, data, size);
    send(bag, stamp, "sensor_msgs/CompressedImage", &out);
}

void bag_cloud(bag_writer *bag, bag_stamp stamp, const float *points, size_t count)
{
    encoder out = begin_stamped(bag, stamp);
    put(&out, 1, 4);
    put(&out, count, 4);
    put(&out, 3, 4);
    for (uint64_t axis = 0; axis < 3; axis++) {
        put_string(&out, (char[]){(char)('x' + axis), 0});
        put(&out, 4 * axis, 4);
        put(&out, 7, 1);
        put(&out, 1, 4);
    }
    put(&out, 0, 1);
    put(&out, 12, 4);
    put(&out, 12 * count, 4);
    put_array(&out, points, 12 * count);
    put(&out, 1, 1);
    send(bag, stamp, "sensor_msgs/PointCloud2", &out);
}

void bag_float(bag_writer *bag, const char *topic, float value)
{
    encoder out = begin(bag);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    put(&out, bits, 4);
    send(bag, (bag_stamp){topic}, "std_msgs/Float32", &out);
}

void bag_camera_info(bag_writer *bag, bag_stamp stamp, bag_camera camera)
{
    const double f = camera.focal, r = camera.rectified_focal;
    const double cx = camera.width / 2.0, cy = camera.height / 2.0;
    encoder out = begin_stamped(bag, stamp);
    put(&out, camera.height, 4);
    put(&out, camera.width, 4);
    put_string(&out, "plumb_bob");
    put(&out, 5, 4);
    put_doubles(&out, (double[5]){camera.k1}, 5);
    put_doubles(&out, (double[]){f, 0, cx, 0, f, cy, 0, 0, 1}, 9);
    put_doubles(&out, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, 9);
    put_doubles(&out, r ? (double[]){r, 0, cx, 0, 0, r, cy, 0, 0, 0, 1, 0} : (double[12]){0}, 12);
    for (int i = 0; i < 6; i++)
        put(&out, i < 2 ? camera.binning : 0, 4);
    put(&out, 0, 1);
    send(bag, stamp, "sensor_msgs/CameraInfo", &out);
}

void bag_tf(bag_writer *bag, bag_stamp stamp, const char *child, bag_pose pose)
{
    encoder out = begin(bag);
    put(&out, 1, 4);
    put_header(&out, stamp);
    put_string(&out, child);
    put_pose(&out, pose);
    send(bag, stamp, "tf2_msgs/TFMessage", &out);
}

void bag_odometry(bag_writer *bag, bag_stamp stamp, const char *child, bag_pose pose)
{
    encoder out = begin_stamped(bag, stamp);
    put_string(&out, child);
    put_pose(&out, pose);
    put_doubles(&out, (double[78]){0}, 78); /* two covariances and a twist */
    send(bag, stamp, "nav_msgs/Odometry", &out);
}

void bag_pose_stamped(bag_writer *bag, bag_stamp stamp, bag_pose pose)
{
    encoder out = begin_stamped(bag, stamp);
    put_pose(&out, pose);
    send(bag, stamp, "geometry_msgs/PoseStamped", &out);
}
