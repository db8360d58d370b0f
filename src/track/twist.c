#include "track/twist.h"

#include <math.h>
#include <string.h>

static double length(const double v[3])
{
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

/* v + once * (axis x v) + twice * (axis x (axis x v)) */
static void bend(const double axis[3], double once, double twice, double v[3])
{
    double part[3] = {v[0], v[1], v[2]};
    for (int times = 0; times < 2; times++) {
        const double crossed[3] = {axis[1] * part[2] - axis[2] * part[1],
                                   axis[2] * part[0] - axis[0] * part[2],
                                   axis[0] * part[1] - axis[1] * part[0]};
        memcpy(part, crossed, sizeof part);
        for (int i = 0; i < 3; i++)
            v[i] += (times ? twice : once) * part[i];
    }
}

vxr_twist vxr_twist_scaled(vxr_twist twist, double factor)
{
    for (int i = 0; i < 6; i++)
        twist.of[i] *= factor;
    return twist;
}

vxr_pose vxr_twist_pose(vxr_twist twist)
{
    const double *turn = twist.of + 3, angle = fmax(length(turn), 1e-4), square = angle * angle;
    const double sine = sin(angle) / angle, versine = (1 - cos(angle)) / square;
    vxr_pose pose;
    for (int column = 0; column < 3; column++) {
        double axis[3] = {column == 0, column == 1, column == 2};
        bend(turn, sine, versine, axis);
        for (int row = 0; row < 3; row++)
            pose.matrix[row][column] = axis[row];
    }
    bend(turn, versine, (1 - sine) / square, twist.of);
    for (int row = 0; row < 3; row++)
        pose.matrix[row][3] = twist.of[row];
    return pose;
}

vxr_twist vxr_twist_of(const vxr_pose *pose)
{
    vxr_twist twist;
    double q[4];
    vxr_pose_to_quaternion(pose, twist.of, q);
    const double sine = fmax(length(q), 1e-12), angle = 2 * atan2(sine, fabs(q[3]));
    for (int i = 0; i < 3; i++)
        twist.of[3 + i] = q[i] / sine * copysign(angle, q[3]);
    const double half = fmax(angle, 1e-3) / 2;
    bend(twist.of + 3, -0.5, (1 - half / tan(half)) / (4 * half * half), twist.of);
    return twist;
}

vxr_twist vxr_twist_between(const vxr_pose *from, const vxr_pose *to)
{
    const vxr_pose inverse = vxr_pose_invert(from), step = vxr_pose_compose(&inverse, to);
    return vxr_twist_of(&step);
}

vxr_pose vxr_pose_moved(const vxr_pose *pose, vxr_twist twist)
{
    const vxr_pose step = vxr_twist_pose(twist);
    return vxr_pose_compose(pose, &step);
}

vxr_pose vxr_pose_tidied(const vxr_pose *pose)
{
    double position[3], quaternion[4];
    vxr_pose_to_quaternion(pose, position, quaternion);
    vxr_pose tidy;
    return vxr_pose_from_quaternion(&tidy, position, quaternion) ? *pose : tidy;
}

void vxr_constraints_add(vxr_constraints *sum, const vxr_constraints *other)
{
    /* A turn about our centre is the same turn about theirs, and a shift. */
    double theirs[6][6] = {{0}};
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        theirs[i][i] = theirs[3 + i][3 + i] = 1;
        theirs[i][3 + j] = other->centre[k] - sum->centre[k];
        theirs[i][3 + k] = sum->centre[j] - other->centre[j];
    }
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
            for (int a = 0; a < 6; a++)
                for (int b = 0; b < 6; b++)
                    sum->matrix[i][j] += theirs[a][i] * other->matrix[a][b] * theirs[b][j];
}

static void rotate(double *a, double *b, double cosine, double sine)
{
    const double first = *a;
    *a = cosine * first - sine * *b;
    *b = sine * first + cosine * *b;
}

/* Jacobi's method: each rotation clears one element off the diagonal. */
static void diagonalise(double m[6][6], double axes[6][6])
{
    for (bool has_turned = true; has_turned;) {
        has_turned = false;
        for (int p = 0; p < 5; p++) {
            for (int q = p + 1; q < 6; q++) {
                if (!(fabs(m[p][q]) > 1e-7))
                    continue;
                const double ratio = (m[q][q] - m[p][p]) / (2 * m[p][q]);
                const double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
                const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
                for (int i = 0; i < 6; i++)
                    rotate(&m[i][p], &m[i][q], cosine, sine);
                for (int i = 0; i < 6; i++) {
                    rotate(&m[p][i], &m[q][i], cosine, sine);
                    rotate(&axes[p][i], &axes[q][i], cosine, sine);
                }
                has_turned = true;
            }
        }
    }
}

vxr_directions vxr_directions_of(const vxr_constraints *constraints)
{
    const double(*given)[6] = constraints->matrix;
    const double shifts = given[0][0] + given[1][1] + given[2][2];
    const double turns = given[3][3] + given[4][4] + given[5][5];
    vxr_directions directions = {.lever = shifts > 0 && turns > 0 ? sqrt(turns / shifts) : 1};
    double m[6][6];
    for (int i = 0; i < 6; i++) {
        directions.axes[i][i] = 1;
        for (int j = 0; j < 6; j++)
            m[i][j] = shifts > 0 ? given[i][j] / shifts / (i < 3 ? 1 : directions.lever) /
                                       (j < 3 ? 1 : directions.lever)
                                 : 0;
    }
    diagonalise(m, directions.axes);
    for (int i = 0; i < 6; i++)
        directions.strengths[i] = fmax(m[i][i], 0);
    return directions;
}

vxr_pose vxr_keep_to_guess(const vxr_directions *directions, double least, const vxr_pose *guess,
                           const vxr_pose *found)
{
    /* A frame at the guess, with the world's axes. */
    vxr_pose there = vxr_pose_identity();
    for (int i = 0; i < 3; i++)
        there.matrix[i][3] = guess->matrix[i][3];
    const vxr_pose inverse = vxr_pose_invert(guess), turn_back = vxr_pose_compose(&inverse, &there);
    const vxr_pose moved = vxr_pose_compose(found, &turn_back);

    vxr_twist change = vxr_twist_between(&there, &moved);
    for (int k = 0; k < 6; k++) {
        if (directions->strengths[k] >= least)
            continue;
        const double *axis = directions->axes[k];
        double along = 0;
        for (int i = 0; i < 6; i++)
            along += axis[i] * change.of[i] * (i < 3 ? 1 : directions->lever);
        for (int i = 0; i < 6; i++)
            change.of[i] -= along * axis[i] / (i < 3 ? 1 : directions->lever);
    }
    const vxr_pose kept = vxr_pose_moved(&there, change), turn = vxr_pose_invert(&turn_back);
    return vxr_pose_compose(&kept, &turn);
}
