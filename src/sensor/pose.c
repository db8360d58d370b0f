#include <voxrig/pose.h>

#include <math.h>

#include "base/common.h"

/* Wide enough for numbers that were written with two decimals. */
static const double tolerance = 0.03;

static double dot4(const double a[4], const double b[4])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

static double cofactor(const vxr_pose *pose, int row, int column)
{
    const double *a = pose->matrix[(row + 1) % 3], *b = pose->matrix[(row + 2) % 3];
    const int left = (column + 1) % 3, right = (column + 2) % 3;
    return a[left] * b[right] - a[right] * b[left];
}

static double determinant(const vxr_pose *pose)
{
    const double *top = pose->matrix[0];
    return top[0] * cofactor(pose, 0, 0) + top[1] * cofactor(pose, 0, 1) +
           top[2] * cofactor(pose, 0, 2);
}

static double axes_dot(const vxr_pose *pose, int a, int b)
{
    const double(*m)[4] = pose->matrix;
    return m[0][a] * m[0][b] + m[1][a] * m[1][b] + m[2][a] * m[2][b];
}

/* The quaternion may have any length but 0. */
static vxr_pose pose_of(const double position[3], const double quaternion[4])
{
    const double x = quaternion[0], y = quaternion[1], z = quaternion[2], w = quaternion[3];
    const double s = 2 / dot4(quaternion, quaternion);
    return (vxr_pose){{
        {1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), position[0]},
        {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), position[1]},
        {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), position[2]},
    }};
}

vxr_pose vxr_pose_identity(void)
{
    return (vxr_pose){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
}

vxr_status vxr_pose_from_quaternion(vxr_pose *pose, const double position[3],
                                    const double quaternion[4])
{
    VXR_REQUIRE(pose);
    VXR_REQUIRE(position);
    VXR_REQUIRE(quaternion);
    const double length = sqrt(dot4(quaternion, quaternion));
    if (!(fabs(length - 1) <= tolerance))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the pose's quaternion (%g, %g, %g, %g) has length %g; it must be a unit "
                        "quaternion x, y, z, w",
                        quaternion[0], quaternion[1], quaternion[2], quaternion[3], length);
    const vxr_pose made = pose_of(position, quaternion);
    VXR_TRY(vxr_pose_check(&made));
    *pose = made;
    return VXR_OK;
}

vxr_status vxr_pose_from_matrix(vxr_pose *pose, const double matrix[16])
{
    VXR_REQUIRE(pose);
    VXR_REQUIRE(matrix);
    vxr_pose made;
    for (int i = 0; i < 12; i++)
        made.matrix[i / 4][i % 4] = matrix[i];
    VXR_TRY(vxr_pose_check(&made));

    const double *last = matrix + 12;
    if (!(fabs(last[0]) + fabs(last[1]) + fabs(last[2]) + fabs(last[3] - 1) <= 1e-4)) {
        const bool transposed = matrix[3] == 0 && matrix[7] == 0 && matrix[11] == 0 && last[3] == 1;
        return vxr_fail(VXR_ERROR_ARGUMENT, "the pose's last row is %g %g %g %g, not 0 0 0 1%s",
                        last[0], last[1], last[2], last[3],
                        transposed ? "; the matrix looks column-major, so transpose it" : "");
    }
    *pose = made;
    return VXR_OK;
}

vxr_status vxr_pose_check(const vxr_pose *pose)
{
    VXR_REQUIRE(pose);
    for (int i = 0; i < 12; i++)
        if (!isfinite(pose->matrix[i / 4][i % 4]))
            return vxr_fail(VXR_ERROR_ARGUMENT, "the pose is not finite: row %d, column %d is %g",
                            i / 4 + 1, i % 4 + 1, pose->matrix[i / 4][i % 4]);

    const double volume = determinant(pose);
    if (fabs(volume) < 1e-12)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the pose is singular: its 3x3 part is no rotation");
    for (int a = 0; a < 3; a++) {
        const double length = sqrt(axes_dot(pose, a, a));
        if (!(fabs(length * length - 1) <= tolerance))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "the pose is scaled: its %c axis has length %g, not 1", "xyz"[a],
                            length);
    }
    for (int a = 0; a < 3; a++)
        if (fabs(axes_dot(pose, a, (a + 1) % 3)) > tolerance)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "the pose is sheared: its %c and %c axes are not at right angles",
                            "xyz"[a], "yzx"[a]);
    if (volume < 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the pose is mirrored; the camera's axes must be x right, y down and z "
                        "forward, in a right-handed world");
    return VXR_OK;
}

void vxr_pose_to_quaternion(const vxr_pose *pose, double position[3], double quaternion[4])
{
    /* Each row is the quaternion times four of one component. The longest is the most exact. */
    const double(*m)[4] = pose->matrix;
    const double xy = m[1][0] + m[0][1], xz = m[0][2] + m[2][0], yz = m[2][1] + m[1][2];
    const double xw = m[2][1] - m[1][2], yw = m[0][2] - m[2][0], zw = m[1][0] - m[0][1];
    const double products[4][4] = {
        {1 + m[0][0] - m[1][1] - m[2][2], xy, xz, xw},
        {xy, 1 - m[0][0] + m[1][1] - m[2][2], yz, yw},
        {xz, yz, 1 - m[0][0] - m[1][1] + m[2][2], zw},
        {xw, yw, zw, 1 + m[0][0] + m[1][1] + m[2][2]},
    };
    int best = 3;
    for (int i = 0; i < 3; i++)
        if (products[i][i] > products[best][best])
            best = i;

    const double *row = products[best];
    const double length = copysign(sqrt(dot4(row, row)), row[3]);
    for (int i = 0; i < 4; i++)
        quaternion[i] = row[i] / length;
    for (int i = 0; i < 3; i++)
        position[i] = m[i][3];
}

vxr_pose vxr_pose_compose(const vxr_pose *outer, const vxr_pose *inner)
{
    const double(*b)[4] = inner->matrix;
    vxr_pose result;
    for (int row = 0; row < 3; row++) {
        const double *a = outer->matrix[row];
        for (int column = 0; column < 4; column++)
            result.matrix[row][column] =
                a[0] * b[0][column] + a[1] * b[1][column] + a[2] * b[2][column];
        result.matrix[row][3] += a[3];
    }
    return result;
}

/* A true inverse: far from the origin, the transpose of a nearly orthonormal matrix is far off. */
vxr_pose vxr_pose_invert(const vxr_pose *pose)
{
    const double(*m)[4] = pose->matrix;
    const double volume = determinant(pose);
    vxr_pose result;
    for (int row = 0; row < 3; row++) {
        double *out = result.matrix[row];
        for (int axis = 0; axis < 3; axis++)
            out[axis] = cofactor(pose, axis, row) / volume;
        out[3] = -(out[0] * m[0][3] + out[1] * m[1][3] + out[2] * m[2][3]);
    }
    return result;
}

vxr_pose vxr_pose_interpolate(const vxr_pose *from, const vxr_pose *to, double fraction)
{
    if (fraction == 0)
        return *from;
    if (fraction == 1)
        return *to;

    double start[3], end[3], a[4], b[4];
    vxr_pose_to_quaternion(from, start, a);
    vxr_pose_to_quaternion(to, end, b);

    /* The weights need no common factor, since pose_of normalises. */
    const double cosine = dot4(a, b), angle = acos(fmin(fabs(cosine), 1));
    const bool tiny = angle < 1e-6;
    const double weight_a = tiny ? 1 - fraction : sin((1 - fraction) * angle);
    const double weight_b = (tiny ? fraction : sin(fraction * angle)) * (cosine < 0 ? -1 : 1);

    double position[3], quaternion[4];
    for (int i = 0; i < 3; i++)
        position[i] = start[i] + fraction * (end[i] - start[i]);
    for (int i = 0; i < 4; i++)
        quaternion[i] = weight_a * a[i] + weight_b * b[i];
    return pose_of(position, quaternion);
}
