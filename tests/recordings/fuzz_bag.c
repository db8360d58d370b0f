/* Bags: the containers, the messages, and what is made of them. */
#include <math.h>
#include <stdlib.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/recording.h>

#include "bag_writer.h"
#include "fuzz/fuzz.h"

static void check_frame(const vxr_recording *recording, const vxr_recorded_frame *frame)
{
    const vxr_sensor *sensor = vxr_recording_sensor(recording, frame->sensor);
    fuzz_require(sensor && frame->name && isfinite(frame->time));
    if (sensor->kind == VXR_SENSOR_DEPTH)
        fuzz_require(frame->depth.data && frame->depth.format == sensor->format &&
                     frame->depth.width == sensor->intrinsics.width &&
                     frame->depth.height == sensor->intrinsics.height);
    else
        fuzz_require(sensor->kind == VXR_SENSOR_STEREO ? frame->observation->right.data
                                                       : frame->points);
}

/* Frames come in order, and none is lost or made up. */
static void play(vxr_recording *recording)
{
    double time = -INFINITY;
    uint64_t given = 0, failed = 0;
    for (;;) {
        const vxr_recorded_frame *frame;
        if (vxr_recording_next(recording, &frame) != VXR_OK) {
            fuzz_require(++failed <= vxr_recording_total(recording) + 2);
            continue;
        }
        if (!frame)
            break;
        check_frame(recording, frame);
        fuzz_require(frame->time >= time);
        time = frame->time;
        given++;
    }
    const uint64_t counted =
        given + vxr_recording_skipped(recording) + vxr_recording_bad(recording);
    fuzz_require(counted <= vxr_recording_total(recording));
    fuzz_require(failed || counted == vxr_recording_total(recording));
}

void fuzz_input(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("input.bag", data, size);
    vxr_recording_options options = VXR_SIZED(vxr_recording_options);
    options.threads = 1;
    options.skip_bad = size / 8 % 2;
    options.colour = size / 16 % 2;
    options.is_static = size % 8 == 0;
    options.world_frame = size % 8 == 1 ? "odom" : NULL;
    options.pose_topic = size % 8 == 2 ? "/pose" : NULL;

    vxr_recording *recording = NULL;
    vxr_recording_summary *summary = NULL;
    if (size % 8 == 3)
        vxr_recording_summary_create(&summary, path, &options);
    else if (vxr_recording_open(&recording, path, &options) == VXR_OK)
        play(recording);
    vxr_recording_summary_destroy(&summary);
    vxr_recording_close(&recording);
}

static uint16_t samples[] = {900, 0, 1000, 1100, 65535, 1200, 1300, 1400};
static const vxr_pixels depth = {samples, 8, 4, 2, VXR_U16};

static void add_png(bag_writer *bag, bag_stamp stamp, const char *format, size_t config_bytes)
{
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    fwrite((float[]){0, 10100, -1009}, 1, config_bytes, file);
    fuzz_require(vxr_image_file_encode("seed.png", &depth, file) == VXR_OK && fclose(file) == 0);
    bag_compressed(bag, stamp, format, bytes, size);
    free(bytes);
}

enum {
    FRAME_KINDS = 7
};

static void add_frame(bag_writer *bag, int kind, double time)
{
    /* The configuration, 4x2, and then: 6 empty pixels, 2 filled, +1, +3. */
    static const uint32_t rvl[] = {0, 0, 0, 4, 2, 0x62260000};
    const bag_stamp stamp = {"/depth/image", "camera", time};
    if (kind == 0)
        bag_image(bag, stamp, "16UC1", &depth);
    else if (kind == 1)
        bag_image(bag, stamp, "32FC1", &(vxr_pixels){(float[8]){1, 2, 3}, 16, 4, 2, VXR_F32});
    else if (kind == 2)
        bag_cloud(bag, stamp, (float[]){1, 2, 3, 4, 5, 6}, 2);
    else if (kind == 3)
        bag_compressed(bag, stamp, "16UC1; compressedDepth rvl", rvl, sizeof rvl);
    else if (kind == 4)
        add_png(bag, stamp, "32FC1; compressedDepth png", 12);
    else if (kind == 5)
        add_png(bag, stamp, "16UC1; png compressed", 0);
    else
        bag_image(bag, (bag_stamp){"/depth/rect", "base_link", time}, "mono16", &depth);
}

static void add_pose(bag_writer *bag, int kind, double time)
{
    const bag_pose pose = {time, 1, 2, time};
    if (kind == 0)
        bag_tf(bag, (bag_stamp){"/tf", "odom", time}, "base_link", pose);
    else if (kind == 1)
        bag_odometry(bag, (bag_stamp){"/odom", "odom", time}, "base_link", pose);
    else
        bag_pose_stamped(bag, (bag_stamp){"/pose", "odom", time}, pose);
}

static void make_seed(bag_style style, int frames, int poses)
{
    const char *path = fuzz_path("seed.bag");
    bag_writer bag = bag_begin(path, style);
    bag_tf(&bag, (bag_stamp){"/tf_static", "base_link"}, "camera", (bag_pose){0.5});
    bag_camera_info(&bag, (bag_stamp){"/depth/camera_info", "camera", 1}, (bag_camera){4, 2, 3, 3});
    bag_float(&bag, "/depth/option/Depth Units/value", 0.001F);
    for (int i = 0; i < 3; i++) {
        add_pose(&bag, poses, 1 + 0.2 * i);
        add_frame(&bag, frames == FRAME_KINDS - 1 && i == 0 ? 0 : frames, 1.3 - 0.1 * i);
    }
    bag_end(&bag);
    fuzz_seed_file(path);
}

/* Two robots, a clock that starts again, colour, a stereo pair and a cloud in a world. */
static void make_busy_seed(int sensors)
{
    const vxr_pixels picture = {samples, 4, 4, 2, VXR_U8};
    const char *path = fuzz_path("seed.bag");
    bag_writer bag =
        bag_begin(path, (bag_style){BAG_MCAP, sensors % 2 ? "" : NULL, .has_summary = true});
    bag_tf(&bag, (bag_stamp){"/tf_static", "base_link"}, "camera", (bag_pose){0.5});
    bag_camera_info(&bag, (bag_stamp){"/a/left/camera_info", "camera", 1},
                    (bag_camera){4, 2, 3, 3});
    bag_camera_info(&bag, (bag_stamp){"/a/right/camera_info", "right", 1},
                    (bag_camera){4, 2, 3, 3, .offset = 0.1});
    for (int i = 0; i < 6; i++) {
        const double time = 1 + 0.2 * (i % 3);
        bag.latency = 0.2 * i + 1 - time;
        bag_tf(&bag, (bag_stamp){"/a/tf", "odom", time}, "base_link", (bag_pose){i});
        bag_tf(&bag, (bag_stamp){"/b/tf", "odom", time}, "base_link", (bag_pose){-i});
        bag_image(&bag, (bag_stamp){"/a/left/image", "camera", time}, "mono8", &picture);
        if (sensors == 0)
            bag_image(&bag, (bag_stamp){"/a/right/image", "right", time}, "mono8", &picture);
        else if (sensors == 1)
            bag_image(&bag, (bag_stamp){"/a/depth", "camera", time}, "16UC1", &depth);
        else
            bag_cloud(&bag, (bag_stamp){"/a/points", "odom", time}, (float[]){1, 2, 3}, 1);
    }
    bag_end(&bag);
    fuzz_seed_file(path);
}

void fuzz_make_seeds(void)
{
    static const bag_style styles[] = {
        {BAG_MCAP, NULL, .big_endian = true},
        {BAG_MCAP, "", .checksums = true},
        {BAG_MCAP, "lz4"},
        {BAG_MCAP, "zstd"},
        {BAG_ROS1, ""},
        {BAG_ROS1, "bz2"},
        {BAG_ROS1, "lz4", .unfinished = true},
        {BAG_SQLITE},
    };
    for (int i = 0; i < (int)VXR_COUNT_OF(styles); i++)
        make_seed(styles[i], i % FRAME_KINDS, i % 3);
    for (int sensors = 0; sensors < 3; sensors++)
        make_busy_seed(sensors);
    for (int i = 0; i < 3 * FRAME_KINDS; i++)
        make_seed((bag_style){BAG_MCAP}, i % FRAME_KINDS, i % 3);
}
