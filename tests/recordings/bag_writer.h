/* Writes small bags for tests and fuzz seeds. It shares no code with the reader, and aborts if it
 * cannot write. test_rosbags.py holds the reader against other people's writers. */
#ifndef TESTS_RECORDINGS_BAG_WRITER_H
#define TESTS_RECORDINGS_BAG_WRITER_H

#include <voxrig/pixels.h>

typedef enum bag_container {
    BAG_MCAP,
    BAG_ROS1,
    BAG_SQLITE,
    BAG_LIVE, /* no file: each message goes to `take`, in CDR, as to a subscriber */
} bag_container;

typedef struct bag_style {
    bag_container container;
    const char *compression; /* of chunks: "", "lz4", "zstd" or "bz2"; NULL for no chunks */
    int chunk_messages;      /* default 5 */
    bool checksums;          /* MCAP */
    bool big_endian;         /* CDR */
    bool unfinished;         /* ROS 1: the last chunk never gets its sizes, and there is no index */
    bool has_summary;        /* MCAP: the topics are described again at the end */
} bag_style;

typedef struct bag_bytes {
    uint8_t *data;
    size_t size;
} bag_bytes;

/* Containers (bag_containers.c) */

typedef struct bag_writer {
    bag_style style;
    const char *path;
    bag_bytes file, chunk, summary;
    int chunk_messages;
    const char **topics;
    int topic_count;
    double latency; /* how long after its stamp a message is received */
    void (*take)(void *data, const char *topic, const char *type, double time, bag_bytes message);
    void *data;
    struct sqlite3 *database;
} bag_writer;

bag_writer bag_begin(const char *path, bag_style style);
void bag_end(bag_writer *bag);

/* `type` is as "sensor_msgs/Image". Frees the message. */
void bag_add(bag_writer *bag, const char *topic, const char *type, double time, bag_bytes *message);

void bag_put(bag_bytes *bytes, const void *data, size_t size);
void bag_put_number(bag_bytes *bytes, uint64_t value, size_t size); /* little-endian */

/* Messages (bag_messages.c) */

typedef struct bag_stamp {
    const char *topic, *frame;
    double time;
} bag_stamp;

void bag_image(bag_writer *bag, bag_stamp stamp, const char *encoding, const vxr_pixels *pixels);
void bag_compressed(bag_writer *bag, bag_stamp stamp, const char *format, const void *data,
                    size_t size);
void bag_cloud(bag_writer *bag, bag_stamp stamp, const float *points, size_t count);
void bag_float(bag_writer *bag, const char *topic, float value);
void bag_string(bag_writer *bag, bag_stamp stamp, const char *text);

/* As the RealSense SDK writes it into a .bag, with its unit at the end. */
void bag_realsense_depth(bag_writer *bag, bag_stamp stamp, const vxr_pixels *pixels, float unit);

/* As zstd_image_transport writes it; `packing` is "gzip", "zlib" or "zstd". */
void bag_zstd_image(bag_writer *bag, bag_stamp stamp, const char *encoding,
                    const vxr_pixels *pixels, const char *packing);

/* `type` is PointField's number. */
typedef struct bag_field {
    const char *name;
    uint32_t offset, type;
} bag_field;

typedef struct bag_records {
    bag_field fields[8]; /* up to the first with no name */
    uint32_t width, height, point_step, row_step;
    const void *data;
    size_t size;
    bool big_endian;
    const char *packing; /* for a CompressedPointCloud2: "zlib" or "zstd" */
} bag_records;

void bag_point_records(bag_writer *bag, bag_stamp stamp, const bag_records *records);

/* Point i comes i milliseconds after the stamp. */
void bag_livox(bag_writer *bag, bag_stamp stamp, const char *type, const float *points,
               size_t count);

typedef struct bag_scan {
    float angle_min, angle_increment, time_increment, range_min, range_max;
    const float *ranges;
    size_t count;
} bag_scan;

void bag_laser_scan(bag_writer *bag, bag_stamp stamp, bag_scan scan);

typedef struct bag_camera {
    uint32_t width, height;
    double focal;           /* of K; the principal point is the middle */
    double rectified_focal; /* of P, which is zero without it */
    double k1;
    uint32_t binning;
    double offset; /* of a pair's right camera, in metres */
    double turn;   /* of R, about y */
    double shift;  /* of the principal point, in pixels to the right */
} bag_camera;

void bag_camera_info(bag_writer *bag, bag_stamp stamp, bag_camera camera);

/* A position, and turns about z, then the new y, then the new x. */
typedef struct bag_pose {
    double x, y, z, yaw, pitch, roll;
} bag_pose;

void bag_transform(bag_writer *bag, const char *topic, bag_pose pose);
void bag_tf(bag_writer *bag, bag_stamp stamp, const char *child, bag_pose pose);
void bag_odometry(bag_writer *bag, bag_stamp stamp, const char *child, bag_pose pose);
void bag_pose_stamped(bag_writer *bag, bag_stamp stamp, bag_pose pose);
void bag_path(bag_writer *bag, bag_stamp stamp, const double *times, const bag_pose *poses,
              size_t count);

void bag_clock(bag_writer *bag, double time);
void bag_joint(bag_writer *bag, bag_stamp stamp, const char *name, double position);

#endif
