/* The arm's part of a simulated data set: its URDF, and its joint values. */
#include <string.h>

#include <voxrig/sim_robot.h>

#include "io/formats/text/text.h"
#include "layout.h"
#include "sim/arm_parts.h"

static void print_origin(FILE *file, const vxr_pose *origin)
{
    if (origin)
        vxr_print_c(file, "<origin xyz=\"%g %g %g\"/>", origin->matrix[0][3], origin->matrix[1][3],
                    origin->matrix[2][3]);
}

static void print_shape(FILE *file, const vxr_robot_shape *shape)
{
    fputs("    <collision>", file);
    print_origin(file, shape->origin);
    if (shape->kind == VXR_ROBOT_BOX)
        vxr_print_c(file, "<geometry><box size=\"%g %g %g\"/>", shape->size[0], shape->size[1],
                    shape->size[2]);
    else if (shape->kind == VXR_ROBOT_SPHERE)
        vxr_print_c(file, "<geometry><sphere radius=\"%g\"/>", shape->radius);
    else
        vxr_print_c(file, "<geometry><cylinder radius=\"%g\" length=\"%g\"/>", shape->radius,
                    shape->length);
    fputs("</geometry></collision>\n", file);
}

static void print_joint(FILE *file, const vxr_robot_link *link)
{
    static const char *const kinds[] = {[VXR_JOINT_FIXED] = "fixed",
                                        [VXR_JOINT_REVOLUTE] = "revolute",
                                        [VXR_JOINT_CONTINUOUS] = "continuous",
                                        [VXR_JOINT_PRISMATIC] = "prismatic"};
    fprintf(file,
            "  <joint name=\"%s\" type=\"%s\">\n    <parent link=\"%s\"/><child link=\"%s\"/>",
            link->joint, kinds[link->kind], link->parent, link->name);
    print_origin(file, link->origin);
    const double limit = link->kind == VXR_JOINT_PRISMATIC ? 0.04 : 2;
    if (link->kind != VXR_JOINT_FIXED) /* ROS's own parser insists on limits */
        vxr_print_c(file,
                    "\n    <axis xyz=\"%g %g %g\"/>"
                    "<limit lower=\"%g\" upper=\"%g\" effort=\"100\" velocity=\"2\"/>",
                    link->axis[0], link->axis[1], link->axis[2], -limit, limit);
    if (link->mimics)
        vxr_print_c(file, "\n    <mimic joint=\"%s\" multiplier=\"%g\"/>", link->mimics,
                    link->multiplier);
    fputs("\n  </joint>\n", file);
}

void vxr_sim_print_urdf(FILE *file, const vxr_sim_layout *plan, int unused)
{
    (void)plan, (void)unused;
    fputs("<?xml version=\"1.0\"?>\n<robot name=\"arm\">\n", file);
    for (const vxr_robot_link *link = vxr_arm_links; link < vxr_arm_links + VXR_ARM_LINKS; link++) {
        fprintf(file, "  <link name=\"%s\">\n", link->name);
        for (int i = 0; i < VXR_ARM_SHAPES; i++)
            if (strcmp(vxr_arm_shapes[i].link, link->name) == 0)
                print_shape(file, &vxr_arm_shapes[i]);
        fputs("  </link>\n", file);
        if (link->parent)
            print_joint(file, link);
    }
    fputs("</robot>\n", file);
}

void vxr_sim_print_joints(FILE *file, const vxr_sim_layout *plan, int unused)
{
    (void)unused;
    const vxr_robot_info *info = vxr_robot_describe(plan->arm);
    fputs("time", file);
    for (int i = 0; i < info->joint_count; i++)
        fprintf(file, ", %s", info->joint_names[i]);
    for (int frame = 0; frame < plan->frames; frame++) {
        double values[VXR_ARM_LINKS];
        const double time = vxr_sim_layout_time(plan, frame);
        vxr_sim_joints(plan->arm, time, values);
        vxr_print_c(file, "\n%.6f", time);
        for (int i = 0; i < info->joint_count; i++)
            vxr_print_c(file, ", %.9f", values[i]);
    }
    fputc('\n', file);
}
