#include "bag_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libdeflate.h>
#include <zstd.h>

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

static void put_floats(encoder *out, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        put(out, bits, 4);
    }
}

static void put_pose(encoder *out, bag_pose pose)
{
    const double cy = cos(pose.yaw / 2), cp = cos(pose.pitch / 2), cr = cos(pose.roll / 2);
    const double sy = sin(pose.yaw / 2), sp = sin(pose.pitch / 2), sr = sin(pose.roll / 2);
    put_doubles(out, (double[]){pose.x, pose.y, pose.z}, 3);
    put_doubles(out,
                (double[]){sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy,
                           cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy},
                4);
}

static void put_packed(bag_bytes *to, const void *data, size_t size, const char *packing)
{
    const size_t room = 2 * size + 1000;
    void *packed = malloc(room);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    bag_put(to, packed,
            strcmp(packing, "zstd") == 0 ? ZSTD_compress(packed, room, data, size, 1)
            : strcmp(packing, "gzip") == 0
                ? libdeflate_gzip_compress(deflater, data, size, packed, room)
                : libdeflate_zlib_compress(deflater, data, size, packed, room));
    libdeflate_free_compressor(deflater);
    free(packed);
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

static encoder begin_image(const bag_writer *bag, bag_stamp stamp, const char *encoding,
                           const vxr_pixels *pixels)
{
    encoder out = begin_stamped(bag, stamp);
    put(&out, (uint64_t)pixels->height, 4);
    put(&out, (uint64_t)pixels->width, 4);
    put_string(&out, encoding);
    put(&out, 0, 1);
    put(&out, pixels->pitch, 4);
    put_array(&out, pixels->data, pixels->pitch * (size_t)pixels->height);
    return out;
}

void bag_image(bag_writer *bag, bag_stamp stamp, const char *encoding, const vxr_pixels *pixels)
{
    encoder out = begin_image(bag, stamp, encoding, pixels);
    send(bag, stamp, "sensor_msgs/Image", &out);
}

void bag_realsense_depth(bag_writer *bag, bag_stamp stamp, const vxr_pixels *pixels, float unit)
{
    encoder out = begin_image(bag, stamp, "mono16", pixels);
    put_floats(&out, &unit, 1);
    send(bag, stamp, "sensor_msgs/Image", &out);
}

void bag_zstd_image(bag_writer *bag, bag_stamp stamp, const char *encoding,
                    const vxr_pixels *pixels, const char *packing)
{
    encoder inner = {0};
    put(&inner, (uint64_t)pixels->height, 4);
    put(&inner, (uint64_t)pixels->width, 4);
    put(&inner, 0, 1);
    put(&inner, pixels->pitch, 4);
    put_string(&inner, encoding);
    put_packed(&inner.bytes, pixels->data, pixels->pitch * (size_t)pixels->height, packing);
    bag_compressed(bag, stamp, "zstd", inner.bytes.data, inner.bytes.size);
    free(inner.bytes.data);
}

void bag_compressed(bag_writer *bag, bag_stamp stamp, const char *format, const void *data,
                    size_t size)
{
    encoder out = begin_stamped(bag, stamp);
    put_string(&out, format);
    put_array(&out, data, size);
    send(bag, stamp, "sensor_msgs/CompressedImage", &out);
}

void bag_point_records(bag_writer *bag, bag_stamp stamp, const bag_records *records)
{
    encoder out = begin_stamped(bag, stamp);
    put(&out, records->height, 4);
    put(&out, records->width, 4);
    size_t count = 0;
    while (records->fields[count].name)
        count++;
    put(&out, count, 4);
    for (size_t i = 0; i < count; i++) {
        put_string(&out, records->fields[i].name);
        put(&out, records->fields[i].offset, 4);
        put(&out, records->fields[i].type, 1);
        put(&out, 1, 4);
    }
    put(&out, records->big_endian, 1);
    put(&out, records->point_step, 4);
    put(&out, records->row_step, 4);
    bag_bytes data = {0};
    if (records->packing)
        put_packed(&data, records->data, records->size, records->packing);
    else
        bag_put(&data, records->data, records->size);
    put_array(&out, data.data, data.size);
    free(data.data);
    put(&out, 1, 1);
    if (records->packing)
        put_string(&out, records->packing);
    send(bag, stamp,
         records->packing ? "point_cloud_interfaces/CompressedPointCloud2"
                          : "sensor_msgs/PointCloud2",
         &out);
}

void bag_cloud(bag_writer *bag, bag_stamp stamp, const float *points, size_t count)
{
    bag_point_records(bag, stamp,
                      &(bag_records){{{"x", 0, 7}, {"y", 4, 7}, {"z", 8, 7}},
                                     (uint32_t)count,
                                     1,
                                     12,
                                     12 * (uint32_t)count,
                                     points,
                                     12 * count});
}

void bag_livox(bag_writer *bag, bag_stamp stamp, const char *type, const float *points,
               size_t count)
{
    encoder out = begin_stamped(bag, stamp);
    put(&out, (uint64_t)llround(stamp.time * 1e9), 8);
    put(&out, count, 4);
    bag_put(&out.bytes, "\1\0\0\0", 4);
    put(&out, count, 4);
    for (size_t i = 0; i < count; i++) {
        put(&out, 1000000 * i, 4);
        put_floats(&out, points + 3 * i, 3);
        bag_put(&out.bytes, "\x50\x10\x02", 3);
    }
    send(bag, stamp, type, &out);
}

void bag_laser_scan(bag_writer *bag, bag_stamp stamp, bag_scan scan)
{
    const float last = scan.angle_min + scan.angle_increment * ((float)scan.count - 1);
    encoder out = begin_stamped(bag, stamp);
    put_floats(&out,
               (float[]){scan.angle_min, last, scan.angle_increment, scan.time_increment, 0.1F,
                         scan.range_min, scan.range_max},
               7);
    put(&out, scan.count, 4);
    put_floats(&out, scan.ranges, scan.count);
    put(&out, 0, 4);
    send(bag, stamp, "sensor_msgs/LaserScan", &out);
}

void bag_float(bag_writer *bag, const char *topic, float value)
{
    encoder out = begin(bag);
    put_floats(&out, &value, 1);
    send(bag, (bag_stamp){topic}, "std_msgs/Float32", &out);
}

void bag_string(bag_writer *bag, bag_stamp stamp, const char *text)
{
    encoder out = begin(bag);
    put_string(&out, text);
    send(bag, stamp, "std_msgs/String", &out);
}

void bag_camera_info(bag_writer *bag, bag_stamp stamp, bag_camera camera)
{
    const double f = camera.focal, r = camera.rectified_focal;
    const double c = cos(camera.turn), s = sin(camera.turn);
    const double cx = camera.width / 2.0 + camera.shift, cy = camera.height / 2.0;
    encoder out = begin_stamped(bag, stamp);
    put(&out, camera.height, 4);
    put(&out, camera.width, 4);
    put_string(&out, "plumb_bob");
    put(&out, 5, 4);
    put_doubles(&out, (double[5]){camera.k1}, 5);
    put_doubles(&out, (double[]){f, 0, cx, 0, f, cy, 0, 0, 1}, 9);
    put_doubles(&out, (double[]){c, 0, s, 0, 1, 0, -s, 0, c}, 9);
    put_doubles(&out,
                r ? (double[]){r, 0, cx, -r * camera.offset, 0, r, cy, 0, 0, 0, 1, 0}
                  : (double[12]){0},
                12);
    for (int i = 0; i < 6; i++)
        put(&out, i < 2 ? camera.binning : 0, 4);
    put(&out, 0, 1);
    send(bag, stamp, "sensor_msgs/CameraInfo", &out);
}

void bag_transform(bag_writer *bag, const char *topic, bag_pose pose)
{
    encoder out = begin(bag);
    put_pose(&out, pose);
    send(bag, (bag_stamp){topic}, "geometry_msgs/Transform", &out);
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

void bag_path(bag_writer *bag, bag_stamp stamp, const double *times, const bag_pose *poses,
              size_t count)
{
    encoder out = begin_stamped(bag, stamp);
    put(&out, count, 4);
    for (size_t i = 0; i < count; i++) {
        put_header(&out, (bag_stamp){.frame = stamp.frame, .time = times[i]});
        put_pose(&out, poses[i]);
    }
    send(bag, stamp, "nav_msgs/Path", &out);
}

void bag_clock(bag_writer *bag, double time)
{
    encoder out = begin(bag);
    put(&out, (uint64_t)time, 4);
    put(&out, (uint64_t)llround(fmod(time, 1) * 1e9), 4);
    send(bag, (bag_stamp){"/clock", .time = time}, "rosgraph_msgs/Clock", &out);
}

void bag_joint(bag_writer *bag, bag_stamp stamp, const char *name, double position)
{
    encoder out = begin_stamped(bag, stamp);
    put(&out, 1, 4);
    put_string(&out, name);
    put(&out, 1, 4);
    put_doubles(&out, &position, 1);
    put(&out, 0, 4);
    put(&out, 0, 4);
    send(bag, stamp, "sensor_msgs/JointState", &out);
}
