/* A tracked body, as odometry and as a transform. */
#include <math.h>

#include "cdr.h"

/* What filters take for "not measured". */
static const double unknown_variance = 1e6;

static vxr_status begin(vxr_cdr *cdr, const char *type, const vxr_ros_frame *frame,
                        vxr_ros_packet *packet)
{
    if (!frame || !packet)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frame or the packet is NULL");
    packet->size = 0;
    if (!frame->tracked)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frame was not tracked");
    *cdr = vxr_cdr_for(packet, frame->tracked->time, frame->map_frame);
    vxr_cdr_begin(cdr, type);
    return VXR_OK;
}

/* A geometry_msgs/Pose or Transform. */
static void put_pose(vxr_cdr *cdr, const vxr_pose *pose)
{
    double values[3 + 4];
    vxr_pose_to_quaternion(pose, values, values + 3);
    vxr_cdr_values(cdr, values, VXR_COUNT_OF(values), sizeof *values);
}

static void put_covariance(vxr_cdr *cdr, double variance)
{
    for (int i = 0; i < 6 * 6; i++)
        VXR_CDR(cdr, double, i % 7 ? 0 : fmin(variance, unknown_variance));
}

/* The tracker has no covariance, so the scatter of its readings stands in. */
static double variance_of(const vxr_tracked *tracked)
{
    return tracked->state == VXR_TRACKED ? fmax(tracked->residual * tracked->residual, 1e-6)
                                         : unknown_variance;
}

/* Linear and angular velocity in the body's own frame, and their covariance. */
static void put_twist(vxr_cdr *cdr, const vxr_tracked *now, const vxr_tracked *before)
{
    const double seconds = before ? now->time - before->time : 0;
    if (!(seconds > 0)) {
        vxr_cdr_zeros(cdr, 6, sizeof(double));
        put_covariance(cdr, unknown_variance);
        return;
    }
    const vxr_pose to_body = vxr_pose_invert(&now->pose),
                   back = vxr_pose_compose(&to_body, &before->pose);
    double shift[3], q[4];
    vxr_pose_to_quaternion(&back, shift, q);
    const double sine = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2]);
    const double turn = sine > 0 ? copysign(2 * atan2(sine, fabs(q[3])) / sine, q[3]) : 0;
    for (int i = 0; i < 6; i++)
        VXR_CDR(cdr, double, (i < 3 ? shift[i] : q[i - 3] * turn) / -seconds);
    put_covariance(cdr, (variance_of(now) + variance_of(before)) / (seconds * seconds));
}

vxr_status vxr_ros_odometry_encode(const vxr_ros_frame *frame, const vxr_tracked *before,
                                   vxr_ros_packet *packet)
{
    vxr_cdr cdr;
    VXR_TRY(vxr_blame(__func__, begin(&cdr, "nav_msgs/msg/Odometry", frame, packet)));
    vxr_cdr_header(&cdr);
    vxr_cdr_string(&cdr, frame->body_frame);
    put_pose(&cdr, &frame->tracked->pose);
    put_covariance(&cdr, variance_of(frame->tracked));
    put_twist(&cdr, frame->tracked, before);
    return vxr_cdr_finish(&cdr, VXR_OK);
}

vxr_status vxr_ros_tf_encode(const vxr_ros_frame *frame, vxr_ros_packet *packet)
{
    vxr_cdr cdr;
    VXR_TRY(vxr_blame(__func__, begin(&cdr, "tf2_msgs/msg/TFMessage", frame, packet)));
    VXR_CDR(&cdr, uint32_t, 1);
    vxr_cdr_header(&cdr);
    vxr_cdr_string(&cdr, frame->root_frame);
    put_pose(&cdr, &frame->root_pose);
    return vxr_cdr_finish(&cdr, VXR_OK);
}
