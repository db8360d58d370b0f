#include "rover.h"

#include <math.h>
#include <stdlib.h>

const rover_sensor rover_front = {
    "/front/depth/image_raw", "front_optical", "/front/depth/camera_info", {0.2, 0, 0.5, 0.3}};
const rover_sensor rover_rear = {
    "/rear/depth/image_raw", "rear_optical", "/rear/depth/camera_info", {-0.2, 0, 0.4, 2.5}};
const rover_sensor rover_colour = {"/front/color/image_raw",
                                   "front_colour_optical",
                                   "/front/color/camera_info",
                                   {0.2, 0.03, 0.5, 0.3}};
const rover_sensor rover_left = {
    "/pair/left/image_rect", "left_optical", "/pair/left/camera_info", {0.2, 0, 0.5}, 64};
const rover_sensor rover_right = {
    "/pair/right/image_rect", "left_optical", "/pair/right/camera_info", {0.2, -0.2, 0.5}, 64, 0.2};
const rover_sensor rover_lidar = {"/lidar/points", "lidar", NULL, {0, 0, 0.8}};

static const double focal_in_widths = 0.5;

bag_pose rover_at(double time)
{
    return (bag_pose){0.3 * time, 0.1 * sin(2 * time), 0, 0.25 * time};
}

void rover_tf(bag_writer *bag, double time)
{
    bag_tf(bag, (bag_stamp){"/tf", "odom", ROVER_EPOCH + time}, "base_link", rover_at(time));
}

void rover_mount(bag_writer *bag, const char *topic, const rover_sensor *sensor, double time)
{
    bag_pose pose = sensor->mounting;
    if (sensor->info) {
        pose.yaw -= M_PI / 2;
        pose.roll = -M_PI / 2;
    }
    bag_tf(bag, (bag_stamp){topic, "base_link", ROVER_EPOCH + time}, sensor->frame, pose);
}

/* How many times a ray, given forward, left and up, fits between the sensor and the room. */
static double cast(const rover_sensor *sensor, double time, const double ray[3], double hit[3])
{
    static const double low[] = {ROOM_BACK, ROOM_RIGHT, 0},
                        high[] = {ROOM_FRONT, ROOM_LEFT, ROOM_CEILING};
    const bag_pose base = rover_at(time), on = sensor->mounting;
    const double c = cos(base.yaw), s = sin(base.yaw), yaw = base.yaw + on.yaw;
    const double from[] = {base.x + c * on.x - s * on.y, base.y + s * on.x + c * on.y, on.z};
    const double along[] = {cos(yaw) * ray[0] - sin(yaw) * ray[1],
                            sin(yaw) * ray[0] + cos(yaw) * ray[1], ray[2]};
    double reach = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (along[axis] != 0)
            reach = fmin(reach, ((along[axis] > 0 ? high : low)[axis] - from[axis]) / along[axis]);
    for (int axis = 0; axis < 3; axis++)
        hit[axis] = from[axis] + reach * along[axis];
    return reach;
}

static uint8_t paint(const double at[3], int channel)
{
    const double cell = floor(at[0] * 7) * 37 + floor(at[1] * 7) * 101 + floor(at[2] * 7) * 59;
    return (uint8_t)(128 + 127 * sin(cell * cell + channel));
}

static void film(bag_writer *bag, const rover_sensor *sensor, double time, vxr_format format)
{
    const int width = sensor->width ? sensor->width : 32, height = width * 3 / 4;
    const double focal = focal_in_widths * width;
    const size_t size = vxr_format_size(format);
    uint8_t *data = malloc((size_t)width * (size_t)height * size), *pixel = data;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, pixel += size) {
            double hit[3];
            const double depth =
                cast(sensor, time,
                     (double[]){1, (width / 2.0 - x) / focal, (height / 2.0 - y) / focal}, hit);
            for (size_t i = 0; i < size; i++)
                pixel[i] = format == VXR_U16 ? (uint8_t)(lround(1000 * depth) >> 8 * i)
                                             : paint(hit, (int)i);
        }
    }
    bag_image(bag, (bag_stamp){sensor->topic, sensor->frame, ROVER_EPOCH + time},
              format == VXR_U16 ? "16UC1" : "rgb8",
              &(vxr_pixels){data, (size_t)width * size, width, height, format});
    bag_camera_info(
        bag, (bag_stamp){sensor->info, sensor->frame, ROVER_EPOCH + time},
        (bag_camera){(uint32_t)width, (uint32_t)height, focal, focal, .offset = sensor->offset});
    free(data);
}

void rover_depth(bag_writer *bag, const rover_sensor *sensor, double time)
{
    film(bag, sensor, time, VXR_U16);
}

void rover_picture(bag_writer *bag, const rover_sensor *sensor, double time)
{
    film(bag, sensor, time, VXR_U8C3);
}

void rover_sweep(bag_writer *bag, const rover_sensor *sensor, double time)
{
    enum {
        COLUMNS = 60,
        RINGS = 5,
        FLOAT32 = 7
    };
    float points[COLUMNS][RINGS][4];
    for (int column = 0; column < COLUMNS; column++) {
        for (int ring = 0; ring < RINGS; ring++) {
            const double after = 0.09 * column / COLUMNS, angle = 2 * M_PI * column / COLUMNS;
            const double ray[] = {cos(angle), sin(angle), 0.3 * (ring - 2)};
            double hit[3];
            const double reach = cast(sensor, time + after, ray, hit);
            for (int axis = 0; axis < 3; axis++)
                points[column][ring][axis] = (float)(reach * ray[axis]);
            points[column][ring][3] = (float)after;
        }
    }
    bag_point_records(
        bag, (bag_stamp){sensor->topic, sensor->frame, ROVER_EPOCH + time},
        &(bag_records){
            {{"x", 0, FLOAT32}, {"y", 4, FLOAT32}, {"z", 8, FLOAT32}, {"time", 12, FLOAT32}},
            COLUMNS * RINGS,
            1,
            sizeof **points,
            sizeof points,
            points,
            sizeof points});
}
