/* What a node and its ROS graph do for a live input, on a clock of the test's own. */
#ifndef TESTS_ROS_INPUT_GRAPH_H
#define TESTS_ROS_INPUT_GRAPH_H

#include <pthread.h>

#include <voxrig/io/ros_input.h>

#include "rover.h"
#include "support/test.h"

#define RECORDING(...) VXR_OPTIONS(vxr_recording_options, __VA_ARGS__)
#define PLAYER(...) VXR_OPTIONS(vxr_rig_player_options, __VA_ARGS__)
#define INPUT(...) VXR_OPTIONS(vxr_ros_input_options, __VA_ARGS__)

typedef struct graph {
    vxr_ros_input *input;
    bag_writer bag; /* what is written to it is published now */
    double now;
    pthread_mutex_t lock;
    char warnings[8000]; /* one a line */
} graph;

/* The one graph. Its map has 10 cm voxels and no moving layer, unless the options have a map. */
graph *graph_start(const vxr_ros_input_options *options);
void graph_end(graph *ros);

/* `type` is as "sensor_msgs/Image". */
int graph_offer(graph *ros, const char *topic, const char *type);
bool graph_wants(graph *ros, const char *topic, const char *type);

/* Lets time pass, and waits for the frames that it frees. */
void graph_wait(graph *ros, double seconds);

/* The counts of a sensor, which must exist, and add up. */
vxr_ros_sensor_stats graph_sensor(graph *ros, const char *topic);
vxr_ros_input_stats graph_counts(graph *ros);

/* How many warnings hold these words. */
int graph_told(graph *ros, const char *words);

/* Plays a bag with each topic late by its own seeded time, and each message by a little more. The
 * saved map must have the bytes of the one that a player makes of it, and something in it. Returns
 * the graph, which has yet to be ended. */
graph *assert_maps_as_bag(const char *path, const vxr_ros_input_options *options, uint64_t seed);

#endif
