#include "joint_message.h"

#include <math.h>

vxr_status vxr_message_joints(const vxr_ros_message *message, const vxr_robot *robot, double offset,
                              vxr_joint_log *log)
{
    const vxr_robot_info *info = vxr_robot_describe(robot);
    vxr_wire names = vxr_message_fields(message);
    const double time = vxr_take_header(message, &names).time + offset;
    const uint32_t count = vxr_wire_u32(&names);
    vxr_wire positions = names;
    for (uint32_t i = 0; i < count && !positions.overrun; i++)
        vxr_wire_string(&positions);
    const uint32_t position_count = vxr_wire_u32(&positions);
    for (uint32_t i = 0; i < VXR_MIN(count, position_count) && !positions.overrun; i++) {
        const vxr_chars name = vxr_wire_string(&names);
        const double value = vxr_wire_f64(&positions);
        for (int k = 0; k < info->joint_count && isfinite(value) && !positions.overrun; k++)
            if (vxr_same_bytes(name, vxr_chars_of(info->joint_names[k])))
                VXR_TRY(vxr_joint_log_add(log, time, &info->joint_names[k], &value, 1));
    }
    return vxr_message_check(&positions);
}
