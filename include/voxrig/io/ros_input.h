/* A map made from a running ROS system's messages, with no ROS library; see docs/ros2-inputs.md.
 *
 * A node offers the topics that have publishers, subscribes to those that are wanted, and hands
 * over their serialised messages. They go through the same decoders and rules as a bag's.
 *
 *     vxr_ros_input_offer(input, name, type, &topic)    whenever the graph shows a topic
 *     vxr_ros_input_take(input, topic, bytes, size, now)
 *     vxr_ros_input_tick(input, now)                    every 10 to 50 ms, and then for each topic
 *     vxr_ros_input_wants(input, topic)
 *
 * None of these waits for mapping, which has threads of its own. What goes wrong with a topic is
 * told to the listener once and counted, and stops nothing else. Listeners are called from any
 * thread, and must not call the input. */
#ifndef VOXRIG_IO_ROS_INPUT_H
#define VOXRIG_IO_ROS_INPUT_H

#include <voxrig/io/map_save.h>
#include <voxrig/io/rig_player.h>

VXR_BEGIN_API

typedef struct vxr_ros_input vxr_ros_input;

/* A frame that has been through the rig. Only the library makes these, so fields may be added at
 * the end. */
typedef struct vxr_ros_frame {
    const char *topic;
    double time; /* its stamp */
    bool is_mapped;
    const char *map_frame;
    const char *sensor_frame;
    vxr_pose pose; /* of the sensor in the map; for a camera, with optical axes */

    /* With tracking; else NULL and zeros. tf's tree has `root_frame` at its top: an odometry's
     * world, or what the sensor is bolted to. Publishing `root_pose` from `map_frame` to it joins
     * the tree to the map, and the input passes over that transform when it comes back. */
    const vxr_tracked *tracked;
    const char *root_frame;
    vxr_pose root_pose;
    const char *body_frame; /* the tf frame whose pose tracked->pose is */
} vxr_ros_frame;

/* All of it is copied. */
typedef struct vxr_ros_input_options {
    size_t struct_size;

    /* As for a bag: the map, ranges, filters, tracking, the robot, and in `recording` the topics,
     * frames, listener and namer. The map has the moving layer unless `no_moving`. Bad frames are
     * always passed over. A file of `poses` is refused. */
    const vxr_rig_player_options *player;
    const vxr_snapshot *snapshot; /* a map to go on from, as for vxr_map_restore; may be NULL */

    /* Seconds that a frame may wait for its tf, its colour and its turn; default 0.5. A sensor's
     * first frames wait this long, and at least 1 s, while the input learns what there is. */
    double pose_wait;
    /* Frames reach the map by time across all sensors, and none is dropped to keep up, so the map
     * is the one that a bag of these messages gives. Each frame waits for the slowest sensor. As
     * in a bag, a lidar beside a depth camera is then mapped only if `topics` names it. */
    bool in_order;
    size_t queue_memory; /* bytes of messages that may wait; default 512 MiB */

    const char *robot_topic; /* a String with a URDF, in place of player->robot */
    const char *path_topic;  /* a Path of `body_frame`, whose corrections rebuild the map */
    size_t key_frame_memory; /* for that; default 256 MiB */
    const char *map_frame;   /* with tracking, the name of the map's frame; default "map" */

    /* Told of each frame, on the mapping thread, so it should not wait. It may only measure. */
    void (*on_frame)(void *data, const vxr_ros_frame *frame);
    void *data;
} vxr_ros_input_options;

/* Makes the map too. The device must outlive the input. Blocks. */
vxr_status vxr_ros_input_create(vxr_ros_input **input, vxr_device *device,
                                const vxr_ros_input_options *options);

/* Frames that still wait are dropped. Blocks. */
void vxr_ros_input_destroy(vxr_ros_input **input);

/* It belongs to the input, and stays the same object. Any thread may query, edit or save it while
 * sensors run. */
vxr_map *vxr_ros_input_map(const vxr_ros_input *input);

/* Topics */

/* Tells of a topic that others publish; leave out the node's own. `name` is in full, and `type` is
 * as "sensor_msgs/msg/Image"; without "/msg" the messages are ROS 1's. *topic gets its number, the
 * same each time, or -1 if it can never be of use. Of tf only "/tf" and "/tf_static" are taken, so
 * a node that remaps them offers them under these names. */
vxr_status vxr_ros_input_offer(vxr_ros_input *input, const char *name, const char *type,
                               int *topic);

/* The topic's last publisher has gone. It may be offered again. */
void vxr_ros_input_withdraw(vxr_ros_input *input, int topic);

/* Whether to subscribe now. The answer changes: the input looks at some topics only briefly. */
bool vxr_ros_input_wants(vxr_ros_input *input, int topic);

/* Copies what it needs of a message. `now` is in seconds, on any clock that keeps running, and all
 * waiting goes by it. A damaged message is no failure; lack of memory, and a topic that was not
 * offered, are. */
vxr_status vxr_ros_input_take(vxr_ros_input *input, int topic, const void *bytes, size_t size,
                              double now);

/* The transport knows that `count` more of the topic's messages never arrived. */
void vxr_ros_input_lose(vxr_ros_input *input, int topic, uint64_t count);

/* Lets time pass with no message. Fails for lack of memory, or once the device has faulted. */
vxr_status vxr_ros_input_tick(vxr_ros_input *input, double now);

/* The map. These block, but hold up no message. */

/* Returns once the frames that have all that they need are in the map, and it has been rebuilt by
 * the paths so far. */
vxr_status vxr_ros_input_flush(vxr_ros_input *input);

/* For the end: the same, but the other frames make do with what has come. More may follow. */
vxr_status vxr_ros_input_finish(vxr_ros_input *input);

/* Empties the map, or replaces what it holds by a snapshot with its voxel size. Tracking and key
 * frames start again. */
vxr_status vxr_ros_input_reset(vxr_ros_input *input, const vxr_snapshot *snapshot);

/* vxr_map_save, with the sensors' paths for pictures and for finding which way is up. */
vxr_status vxr_ros_input_save(vxr_ros_input *input, const char *const *paths, int count,
                              const vxr_map_save_options *options);

/* Counts */

typedef struct vxr_ros_input_stats {
    size_t struct_size;
    char map_frame[256]; /* the tf frame that the map is in; empty until that is known */
    int sensor_count;    /* of all that have been chosen so far; they keep their numbers */
    uint64_t integrated; /* frames, of all sensors */
    double time;         /* the stamp of the last of them */
    uint64_t damaged;    /* messages that are no sensor's frames: tf, CameraInfo and so on */
    uint64_t time_jumps; /* back, as when a bag loops */
    uint64_t rebuilds;
    size_t queue_memory; /* in use */
} vxr_ros_input_stats;

typedef enum vxr_ros_sensor_state {
    VXR_ROS_SENSOR_WAITING = 0, /* for its first frames, its calibration or its poses */
    VXR_ROS_SENSOR_MAPPING,
    VXR_ROS_SENSOR_SILENT,
    VXR_ROS_SENSOR_REPLACED, /* by a better topic that came later */
} vxr_ros_sensor_state;

typedef struct vxr_ros_sensor_stats {
    size_t struct_size;
    const char *topic; /* belongs to the input */
    vxr_ros_sensor_state state;

    uint64_t received; /* always the sum of the next six */
    uint64_t integrated;
    uint64_t bad;      /* damaged, or refused by the rig */
    uint64_t unposed;  /* for want of a pose, a calibration or a right view */
    uint64_t dropped;  /* because mapping could not keep up */
    uint64_t left_out; /* by `every`, `start` and `end`, or for a better topic */
    uint64_t pending;

    uint64_t lost;       /* never received, by the gaps in the stamps or by the transport's count */
    uint64_t colourless; /* integrated without the colour that they should have had */
    double rate;         /* frames a second, by the stamps */
    double latency;      /* seconds from the take until the map had it, of the last frame */

    /* What has gone wrong in the last five seconds, and the cure; empty if nothing has. */
    char trouble[1024];
} vxr_ros_sensor_stats;

vxr_status vxr_ros_input_measure(vxr_ros_input *input, vxr_ros_input_stats *stats);
vxr_status vxr_ros_input_measure_sensor(vxr_ros_input *input, int sensor,
                                        vxr_ros_sensor_stats *stats);

VXR_END_API

#endif
