/* The node is a few parts around one vxr_ros_input. Each part has its own parameters, topics and
 * services, and works on its own loops (loop.h), so that none holds up another. */
#ifndef VOXRIG_ROS_NODE_H
#define VOXRIG_ROS_NODE_H

#include <pthread.h>
#include <stdatomic.h>

#include <rcl/rcl.h>
#include <voxrig/io/ros_input.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* What the input is made with, and how files are written. Parameters fill it. */
typedef struct settings {
    vxr_ros_input_options input;
    vxr_rig_player_options player;
    vxr_recording_options recording;
    vxr_map_options map;
    vxr_ray_options rays;
    vxr_map_write_options writing;
    vxr_mesh_options mesh;
    const char *resume; /* a map file to go on from */
    double min_size[2]; /* of the grids, along x and y */
    double view_period; /* of the topics that only viewers need */
    bool takes_no_sensors;
} settings;

typedef struct node {
    rcl_context_t context;
    rcl_node_t rcl;
    pthread_mutex_t lock; /* rcl makes and destroys a node's endpoints on one thread at a time */

    struct parameter_table *parameters;
    struct publisher *publishers;
    struct loop *loops;

    settings settings;
    vxr_device *device;
    vxr_ros_input *input;
    vxr_map *map; /* that is published and saved: the input's, unless a part's start swaps it */

    _Atomic int64_t sim_time; /* nanoseconds, from /clock; -1 without use_sim_time */
    atomic_bool has_failed;
} node;

/* Any call may be NULL. `self` is `size` bytes that start as zeros. main.c lists the parts. */
typedef struct part {
    size_t size;

    /* Declares parameters, and may change node->settings. There is no input yet. */
    vxr_status (*configure)(void *self, node *node);
    /* Makes publishers, loops and services. The loops run once all parts have started. */
    vxr_status (*start)(void *self, node *node);
    /* On the mapping thread, so it should do little more than loop_wake. */
    void (*on_frame)(void *self, const vxr_ros_frame *frame);
    /* The loops have ended and the last frame is in the map. Only after a start of all parts. */
    vxr_status (*finish)(void *self, node *node);
    /* Frees what the part made itself, however far it got. Loops and publishers go by themselves.
     */
    void (*destroy)(void *self);
} part;

extern const part settings_part, clock_part, share_part, intake_part, files_part, outputs_part,
    octomap_server_part, motion_part, diagnostics_part, parameter_services_part;

/* Seconds in ROS's time, for stamps: the system's, or with use_sim_time that of /clock. */
double node_time(const node *node);

/* Seconds on a clock that never jumps, for waiting. */
double steady_time(void);

/* The full name of a topic, after remapping. It is in node_alloc's memory. */
vxr_status node_resolve(node *node, const char **topic);

/* Whether a rule leads a topic's full name elsewhere. From any thread. */
bool node_remaps(const node *node, const char *topic);

/* Turns rcl's failure into voxrig's, with the message "cannot DOING: rcl's cause". */
vxr_status rcl_checked(rcl_ret_t result, const char *doing, ...) VXR_PRINTF(2);

/* For rcl's calls that clean up, whose failure leaves nothing to do but tell of it. */
void rcl_cleaned(rcl_ret_t result);

/* Zeroed memory that lasts as long as the node; NULL with a message if there is none. For
 * configure and start. */
void *node_alloc(size_t count, size_t size);
const char *node_keep(const char *text); /* a copy in such memory */
void node_free_all(void);

vxr_status out_of_memory(void);

#endif
