/* Joint values, as a table and as a JointState message. */
#include <voxrig/sim_robot.h>

#include "fuzz/fuzz.h"
#include "io/formats/urdf/joint_file.h"
#include "io/ros/joint_message.h"

void fuzz_input(const uint8_t *data, size_t size)
{
    vxr_robot *arm = NULL;
    vxr_joint_log *log = NULL;
    fuzz_require(!vxr_sim_arm(&arm) && !vxr_joint_log_create(&log, arm, NULL));
    vxr_joint_file_read(fuzz_file("joints.csv", data, size), log);
    for (int encoding = VXR_ENCODING_ROS1; encoding <= VXR_ENCODING_CDR; encoding++) {
        const vxr_ros_message message = {.encoding = (vxr_encoding)encoding,
                                         .data = {(const char *)data, size}};
        vxr_message_joints(&message, arm, 0, log);
    }
    vxr_pose links[16];
    if (vxr_joint_log_find(log, 1.1, links, NULL) == VXR_LOOKUP_FOUND)
        fuzz_require(!vxr_joint_log_lacking(log));
    vxr_joint_log_destroy(&log);
    vxr_robot_destroy(&arm);
}

void fuzz_make_seeds(void)
{
    static const char message[] = "\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\5\0\0\0waist"
                                  "\1\0\0\0\0\0\0\0\0\0\xf0\x3f";
    fuzz_seed(message, sizeof message - 1);
    fuzz_seed_text("time,waist,shoulder,elbow,wrist,grip\n1,0,0,0,0,0\n1.2,3,1,1,1,0.04\n");
    fuzz_seed_text("# grip other_grip\n0.01 0.02\n");
}
