#include <voxrig/axes.h>

#include "base/common.h"

static const struct {
    const char *name;
    vxr_pose from_optical;
} layouts[] = {
    [VXR_AXES_OPTICAL] = {"optical"},
    [VXR_AXES_OPENGL] = {"opengl", {{{1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, -1, 0}}}},
    [VXR_AXES_ROS] = {"ros", {{{0, 0, 1, 0}, {-1, 0, 0, 0}, {0, -1, 0, 0}}}},
    [VXR_AXES_NED] = {"ned", {{{0, 0, 1, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}}}},
};

const char *vxr_axes_name(vxr_axes axes)
{
    return (unsigned)axes < VXR_COUNT_OF(layouts) ? layouts[axes].name : NULL;
}

vxr_pose vxr_pose_to_optical(const vxr_pose *pose, vxr_axes axes)
{
    if (axes == VXR_AXES_OPTICAL || !vxr_axes_name(axes))
        return *pose;
    return vxr_pose_compose(pose, &layouts[axes].from_optical);
}
