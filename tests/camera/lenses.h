/* Lenses and helpers that the camera tests share. */
#ifndef TESTS_CAMERA_LENSES_H
#define TESTS_CAMERA_LENSES_H

#include <math.h>
#include <stdio.h>

#include <voxrig/camera.h>

#include "support/test.h"

/* cmocka's own comparison is in floats. */
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        const double got = (actual), wanted = (expected);                                          \
        if (!(fabs(got - wanted) <= (tolerance)))                                                  \
            fail_msg("%s is %.12g, not %.12g", #actual, got, wanted);                              \
    } while (0)

/* One of each model that RealSense has, with coefficients of the size that its cameras have. */
static const vxr_intrinsics realsense_lenses[] = {
    {848, 480, 424.5, 424.25, 421.5, 238.75, VXR_LENS_PINHOLE, {0}},
    {640,
     480,
     617.5,
     616.75,
     311.25,
     245.5,
     VXR_LENS_MODIFIED_BROWN_CONRADY,
     {-0.075, 0.062, 0.0012, -0.0018, 0.011}},
    {640,
     480,
     475.25,
     475.5,
     311,
     245.75,
     VXR_LENS_INVERSE_BROWN_CONRADY,
     {0.139, 0.115, 0.0043, 0.0021, 0.024}},
    {1280,
     720,
     641.5,
     640.75,
     647.25,
     364.5,
     VXR_LENS_INVERSE_BROWN_CONRADY,
     {-0.0556, 0.0651, -0.0007, 0.0005, -0.0208}},
    {640, 480, 252.5, 253.25, 318.5, 242.25, VXR_LENS_FTHETA, {0.92}},
    {1280,
     720,
     909.5,
     910.25,
     652.75,
     358.5,
     VXR_LENS_BROWN_CONRADY,
     {0.152, -0.487, -0.0009, 0.0006, 0.438}},
    {848,
     800,
     286.25,
     286.5,
     421.75,
     399.5,
     VXR_LENS_KANNALA_BRANDT,
     {-0.0071, 0.0423, -0.0398, 0.0072}},
};

enum {
    REALSENSE_LENSES = sizeof realsense_lenses / sizeof *realsense_lenses
};

/* Rodrigues' formula: a turn by the length of (x, y, z) about it. */
static inline vxr_pose turned(double x, double y, double z, double tx, double ty, double tz)
{
    const double angle = sqrt(x * x + y * y + z * z), scale = angle > 0 ? 1 / angle : 0;
    const double axis[3] = {x * scale, y * scale, z * scale}, position[3] = {tx, ty, tz};
    const double cross[3][3] = {
        {0, -axis[2], axis[1]}, {axis[2], 0, -axis[0]}, {-axis[1], axis[0], 0}};
    vxr_pose pose;
    for (int i = 0; i < 3; i++) {
        for (int k = 0; k < 3; k++)
            pose.matrix[i][k] = (i == k) * cos(angle) + sin(angle) * cross[i][k] +
                                (1 - cos(angle)) * axis[i] * axis[k];
        pose.matrix[i][3] = position[i];
    }
    return pose;
}

static inline void assert_poses_near(vxr_pose actual, vxr_pose expected, double tolerance)
{
    for (int i = 0; i < 12; i++)
        assert_near(actual.matrix[i / 4][i % 4], expected.matrix[i / 4][i % 4], tolerance);
}

/* The device whose bits every variant must give. Destroy it after use. */
static inline vxr_device *plain_cpu(void)
{
    vxr_device *device = NULL;
    assert_ok(vxr_device_create(
        &device, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1, .isa = VXR_ISA_BASELINE)));
    return device;
}

/* A listener that keeps the last warning in a char[1000]. */
static inline void keep_warning(void *data, const char *warning)
{
    snprintf(data, 1000, "%s", warning);
}

#endif
