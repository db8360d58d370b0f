/* One serialised message of any kind, as a live node would take it. The first byte is its kind, and
 * the second its encoding. */
#include <math.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "io/ros/tf_buffer.h"
#include "recordings/bag_writer.h"

static void read_points(const vxr_ros_message *message)
{
    vxr_point_arrays cloud = {0};
    if (vxr_message_points(message, NULL, &cloud) == VXR_OK)
        for (size_t i = 0; cloud.has_times && i < cloud.count; i++)
            fuzz_require(fabsf(cloud.times[i]) < 5);
    vxr_point_arrays_destroy(&cloud);
}

static void read_image(const vxr_ros_message *message)
{
    vxr_pixels pixels = {0};
    if (vxr_message_depth(message, &pixels) == VXR_OK)
        fuzz_require(pixels.data && (pixels.format == VXR_U16 || pixels.format == VXR_F32));
    vxr_pixels_destroy(&pixels);
    if (vxr_message_picture(message, &pixels) == VXR_OK)
        fuzz_require(pixels.data && (pixels.format == VXR_U8 || pixels.format == VXR_U8C3));
    vxr_pixels_destroy(&pixels);
}

static void read_transforms(const vxr_ros_message *message)
{
    vxr_tf_buffer *buffer = NULL;
    uint64_t ignored = 0;
    int frame;
    fuzz_require(vxr_tf_create(&buffer, (vxr_tf_options){.history = 2}) == VXR_OK);
    if (vxr_tf_add_message(buffer, message, &ignored) == VXR_OK &&
        vxr_tf_frame(buffer, vxr_chars_of("camera"), &frame) == VXR_OK) {
        vxr_pose pose = vxr_pose_identity();
        const int root = vxr_tf_root(buffer, frame);
        const vxr_tf_result result =
            vxr_tf_carry(buffer, frame, root, (vxr_tf_moment){1, 1}, &pose);
        fuzz_require(result.outcome != VXR_TF_FOUND || result.frame == root);
    }
    vxr_tf_destroy(&buffer);
}

void fuzz_input(const uint8_t *data, size_t size)
{
    if (size < 2)
        return;
    const vxr_ros_message message = {(vxr_message_kind)(data[0] % (VXR_MESSAGE_CHILD_POSE + 1)),
                                     data[1] % 2 ? VXR_ENCODING_ROS1 : VXR_ENCODING_CDR,
                                     1,
                                     {(const char *)data + 2, size - 2}};
    vxr_camera_info camera;
    fuzz_require(isfinite(vxr_message_depth_scale(&message)));
    if (vxr_kind_has_points(message.kind))
        read_points(&message);
    else if (vxr_kind_has_image(message.kind))
        read_image(&message);
    else if (vxr_kind_has_poses(message.kind))
        read_transforms(&message);
    else if (vxr_kind_has_camera(message.kind))
        vxr_message_camera_info(&message, &camera);
    else if (vxr_kind_has_extrinsics(message.kind))
        vxr_message_extrinsics(&message, &camera.to_rectified);
}

static void take_seed(void *data, const char *topic, const char *type, double time,
                      bag_bytes message)
{
    (void)data;
    (void)time;
    bag_bytes seed = {0};
    bag_put_number(&seed, vxr_message_kind_of(type, topic), 2);
    bag_put(&seed, message.data, message.size);
    fuzz_seed(seed.data, seed.size);
    free(seed.data);
}

void fuzz_make_seeds(void)
{
    bag_writer live = bag_begin(NULL, (bag_style){BAG_LIVE});
    live.take = take_seed;
    const bag_stamp stamp = {"/topic", "camera", 1};
    const float values[] = {1, 2, 3, 0, 0.5F, 4, 5, 6, 0.1F, 0.25F};
    bag_records records = {{{"x", 0, 7}, {"y", 4, 7}, {"z", 8, 7}, {"time", 12, 7}, {"rgb", 16, 7}},
                           1,
                           2,
                           20,
                           20,
                           values,
                           sizeof values};
    bag_point_records(&live, stamp, &records);
    records.fields[4].name = "r";
    records.fields[5] = (bag_field){"g", 16, 4};
    records.fields[6] = (bag_field){"b", 12, 8};
    bag_point_records(&live, stamp, &records);
    records.packing = "zlib";
    bag_point_records(&live, stamp, &records);
    bag_livox(&live, stamp, "livox_ros_driver2/CustomMsg", values, 3);
    bag_laser_scan(&live, stamp, (bag_scan){-1, 0.2F, 0.001F, 0.1F, 5, values, 10});

    const vxr_pixels depth = {(uint16_t[8]){900, 0, 1000}, 8, 4, 2, VXR_U16};
    bag_image(&live, stamp, "16UC1", &depth);
    bag_zstd_image(&live, stamp, "16UC1", &depth, "gzip");
    bag_zstd_image(&live, stamp, "mono16", &depth, "zstd");
    bag_image(&live, stamp, "yuv422", &depth);
    bag_image(&live, stamp, "bayer_bggr8", &depth);
    bag_image(&live, stamp, "bgra8", &(vxr_pixels){depth.data, 8, 2, 2, VXR_U8C4});
    bag_transform(&live, "/a/tf/0", (bag_pose){1, 2, 3, 1});
    bag_string(&live, (bag_stamp){"/a/tf/ref_1"}, "rotation=1,0,0,0,1,0,0,0,1;translation=0,0.1,0");
    bag_camera_info(&live, stamp, (bag_camera){4, 2, 3, 3, 0.1});
    bag_string(&live, (bag_stamp){"/a/camera_info"},
               "width=4;height=2;fx=3;ppx=2;fy=3;ppy=1;model=Brown Conrady;coeffs=0,0,0,0,0");
    bag_string(&live, (bag_stamp){"/a/image/metadata"}, "Frame number=0;depth_units=0.000100;");
    bag_tf(&live, (bag_stamp){"/tf", "odom", 1}, "camera", (bag_pose){1, 2, 3, 1});
    bag_tf(&live, (bag_stamp){"/tf_static", "odom", 1}, "camera", (bag_pose){1});
}
