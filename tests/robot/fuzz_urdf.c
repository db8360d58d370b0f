/* URDF files. */
#include <voxrig/io/urdf.h>

#include "fuzz/fuzz.h"

void fuzz_input(const uint8_t *data, size_t size)
{
    vxr_robot *robot = NULL;
    if (vxr_urdf_decode(fuzz_path("robot.urdf"), size ? (const void *)data : "", size, &robot,
                        NULL))
        return;
    const vxr_robot_info *info = vxr_robot_describe(robot);
    fuzz_require(info->shape_count > 0 && info->joint_count < info->link_count);
    static const double zeros[VXR_MAX_ROBOT_LINKS];
    static vxr_pose links[VXR_MAX_ROBOT_LINKS];
    if (vxr_robot_pose_links(robot, zeros, links) == VXR_OK)
        fuzz_require(links[info->root].matrix[0][0] == 1);
    vxr_robot_destroy(&robot);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text(
        "<robot><link name='a'><collision><origin quat_xyzw='0 0 0 1'/><geometry><box size='1 2 "
        "3'/></geometry></collision></link><link name='b'><collision><geometry><capsule radius='1' "
        "length='2'/></geometry></collision></link><link name='c'><visual/></link><joint name='j' "
        "type='revolute'><parent link='a'/><child link='b'/><origin xyz='1 0 0' rpy='0 1 0'/><axis "
        "xyz='0 0 1'/></joint><joint name='k' type='prismatic'><parent link='b'/><child "
        "link='c'/><mimic joint='j' multiplier='2' offset='1'/></joint></robot>");
    fuzz_seed_text("<robot><link name='a'><collision><geometry><mesh filename='package://p/m.stl' "
                   "scale='1 1 1'/></geometry></collision></link></robot>");
}
