/* A rover that turns and drives in a room, and the messages of its sensors. Times are seconds after
 * its start, and stamps add ROVER_EPOCH. */
#ifndef TESTS_ROS_INPUT_ROVER_H
#define TESTS_ROS_INPUT_ROVER_H

#include "recordings/bag_writer.h"

#define ROVER_EPOCH 1700000000.0

/* The room's walls; its floor is at 0. */
#define ROOM_FRONT 2.52
#define ROOM_BACK (-1.52)
#define ROOM_LEFT 1.22
#define ROOM_RIGHT (-1.72)
#define ROOM_CEILING 1.52

typedef struct rover_sensor {
    const char *topic, *frame;
    const char *info;
    bag_pose mounting; /* on base_link, with x forward; only its position and yaw count */
    int width;         /* default 32; the height is three quarters of it */
    double offset;     /* of a pair's right view */
} rover_sensor;

extern const rover_sensor rover_front, rover_rear, rover_colour, rover_left, rover_right,
    rover_lidar;

bag_pose rover_at(double time);

/* odom to base_link. */
void rover_tf(bag_writer *bag, double time);

/* base_link to a sensor, on a topic of tf; a camera's frame has optical axes. */
void rover_mount(bag_writer *bag, const char *topic, const rover_sensor *sensor, double time);

/* Each with its CameraInfo. */
void rover_depth(bag_writer *bag, const rover_sensor *sensor, double time);
void rover_picture(bag_writer *bag, const rover_sensor *sensor, double time);

/* A sweep that takes 0.09 s from its stamp. */
void rover_sweep(bag_writer *bag, const rover_sensor *sensor, double time);

#endif
