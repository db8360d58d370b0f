#include "robot_motion.h"

#include "bag.h"
#include "io/ros/joint_message.h"

static vxr_status read_all(vxr_bag *bag, const vxr_source *source, const vxr_robot *robot,
                           vxr_tf_buffer *tf, vxr_joint_log *joints)
{
    for (uint64_t ignored = 0;;) {
        vxr_bag_message message;
        VXR_TRY(vxr_bag_next(bag, &message));
        if (message.topic < 0)
            return VXR_OK;
        const vxr_bag_topic *topic = &bag->topics[message.topic];
        const bool has_joints = joints && topic->encoding != VXR_ENCODING_OTHER &&
                                strcmp(topic->type, "sensor_msgs/JointState") == 0;
        if (!has_joints && !vxr_kind_is_tf(message.ros.kind))
            continue;
        VXR_TRY(vxr_bag_unpack(bag, &message));
        vxr_status status = VXR_OK;
        if (has_joints)
            status = vxr_message_joints(&message.ros, robot, source->time_offset, joints);
        else if (vxr_kind_is_tf(message.ros.kind))
            status = vxr_tf_add_message(tf, &message.ros, &ignored);
        if (!(bag->skip_bad && vxr_is_damage(status)))
            VXR_TRY(vxr_blame(topic->name, status));
    }
}

vxr_status vxr_bag_read_motion(const vxr_source *source, const vxr_robot *robot, vxr_tf_buffer *tf,
                               vxr_joint_log *joints)
{
    vxr_recording_options quiet = source->options;
    quiet.listener = (vxr_listener){0}; /* the survey has given the warnings */
    vxr_bag bag = {0};
    vxr_status status = vxr_bag_open(&bag, source->path, &quiet);
    if (!status)
        status = read_all(&bag, source, robot, tf, joints);
    vxr_bag_close(&bag);
    return vxr_blame(source->path, status);
}
