/* A small robot for bags. At step s, which is the time 100 + s / 10, its base is at x = s in odom,
 * and its lidar 1 m above that. Scans come at half steps. */
#ifndef TESTS_ROS_DRIVE_H
#define TESTS_ROS_DRIVE_H

#include <string.h>

#include "base/common.h"
#include "recordings/bag_writer.h"
#include "recordings/playback.h"

static inline bag_stamp at_step(const char *topic, const char *frame, double step)
{
    return (bag_stamp){topic, frame, 100 + 0.1 * step};
}

static inline bag_writer begin_drive(void)
{
    return bag_begin(test_path("drive.mcap"), (bag_style){BAG_MCAP, "lz4"});
}

static inline void mount(bag_writer *bag, const char *topic, const char *parent, const char *child,
                         bag_pose pose)
{
    bag_tf(bag, at_step(topic, parent, -1), child, pose);
}

static inline void mount_lidar(bag_writer *bag, const char *topic)
{
    mount(bag, topic, "base_link", "lidar", (bag_pose){.z = 1});
}

/* From step 0 to `steps`, at this y. */
static inline void drive(bag_writer *bag, const char *topic, const char *child, int steps, double y)
{
    for (int s = 0; s <= steps; s++)
        bag_tf(bag, at_step(topic, "odom", s), child, (bag_pose){s, y});
}

static inline void scan_at(bag_writer *bag, const char *topic, const char *frame, double step)
{
    bag_cloud(bag, at_step(topic, frame, step), (float[]){10, 2, 3}, 1);
}

static inline void scan(bag_writer *bag, const char *topic, const char *frame, int steps)
{
    for (int s = 0; s < steps; s++)
        scan_at(bag, topic, frame, s + 0.5);
}

/* Ends the bag. */
static inline const char *ended(bag_writer *bag)
{
    bag_end(bag);
    return bag->path;
}

static inline void assert_drives(const playback *played, int steps, double y, double z)
{
    assert_int_equal(played->count, steps);
    for (int s = 0; s < steps; s++)
        assert_pose(&played->frames[s].pose, s + 0.5, y, z, 0);
}

#define assert_quiet(played) assert_string_equal((played)->warnings, "")

#endif
