/* A live map as ROS 2 messages, serialised for rcl_publish_serialized_message or a bag. It needs no
 * ROS. The layouts are those of Humble, Jazzy and Kilted; docs/ros2-outputs.md has the contents.
 *
 * The map's z is up. What its moving layer holds is an obstacle in all but the mesh. */
#ifndef VOXRIG_IO_ROS_OUTPUT_H
#define VOXRIG_IO_ROS_OUTPUT_H

#include <voxrig/io/ros_input.h>
#include <voxrig/mesh.h>
#include <voxrig/query.h>

VXR_BEGIN_API

/* One message in CDR, with its four bytes of preamble. Start it zeroed, and use it again to spare
 * the allocations. A call that fails, or has nothing to say, leaves a size of 0. The caller
 * makes these, so it never grows. */
typedef struct vxr_ros_packet {
    uint8_t *bytes;
    size_t size, capacity;
    const char *type; /* as "nav_msgs/msg/OccupancyGrid"; a static string */
    bool is_update;   /* it builds on the messages before it */
} vxr_ros_packet;

void vxr_ros_packet_destroy(vxr_ros_packet *packet);

/* The map */

typedef enum vxr_ros_output_kind {
    VXR_ROS_OCTOMAP_BINARY = 1, /* octomap_msgs/Octomap: occupied and free */
    VXR_ROS_OCTOMAP_FULL,       /* the same with every log-odds */
    VXR_ROS_PLANNING_SCENE,     /* moveit_msgs/PlanningScene: a diff that holds the first */
    VXR_ROS_OCCUPIED_CENTRES,   /* sensor_msgs/PointCloud2 */
    VXR_ROS_OCCUPIED_CUBES,     /* visualization_msgs/MarkerArray: a marker for each size */
    VXR_ROS_FREE_CUBES,         /* the same */
    VXR_ROS_GRID,               /* nav_msgs/OccupancyGrid, and map_msgs/OccupancyGridUpdate */
    VXR_ROS_DISTANCE_SLICE,     /* PointCloud2: from each known cell of the grid to an obstacle */
    VXR_ROS_MESH,               /* MarkerArray: one for each block; the map needs a surface */
    VXR_ROS_MOVING_OBJECTS,     /* MarkerArray: boxes and velocities; it needs a moving layer */
} vxr_ros_output_kind;

/* The depth of single voxels in an Octomap. */
#define VXR_OCTOMAP_DEPTH 16

/* Each kind takes what concerns it. Nothing that they point to is kept. */
typedef struct vxr_ros_output_options {
    size_t struct_size;
    const char *map_frame; /* the frame_id of the messages; default "map" */
    const vxr_box *crop;   /* voxels that do not reach into it are unknown; not for the last two */

    /* For the grid and the slice. The band's ends may be infinite, and the ground is by default
     * sought at every height, as in files. `up` and `origin` are not used. */
    const vxr_costmap_options *costmap;
    double min_x_size, min_y_size; /* metres around the origin that the grid always covers */
    double max_distance;           /* of the slice; default 2 m */

    /* For the Octomaps, the centres and the cubes, under octomap_server's names. */
    bool colored_map;    /* with the surface's colours: the full Octomap is a ColorOcTree */
    bool use_height_map; /* occupied cubes take their hue from their height instead */
    int max_depth;       /* of the centres and the cubes; each less doubles their size */
    double color_factor; /* the share of all hues that the heights span; default 0.8 */
    const float *color;  /* of the cubes: red, green, blue and alpha; default blue, or green */

    const vxr_mesh_options *mesh;
} vxr_ros_output_options;

/* What the listeners of one topic have been told. A map may have many. One thread at a time. */
typedef struct vxr_ros_output vxr_ros_output;

/* The map must outlive the output, which costs nothing between calls. Blocks. */
vxr_status vxr_ros_output_create(vxr_ros_output **output, vxr_stream *stream, vxr_map *map,
                                 vxr_ros_output_kind kind, const vxr_ros_output_options *options);
void vxr_ros_output_destroy(vxr_ros_output **output);

typedef enum vxr_ros_want {
    VXR_ROS_CHANGES = 0,      /* nothing if nothing changed; of the grid and the mesh, an update */
    VXR_ROS_WHOLE_IF_CHANGED, /* since the last whole one, for listeners that take no updates */
    VXR_ROS_WHOLE,            /* for a new listener */
} vxr_ros_want;

/* The next message, stamped with `time`. It is a whole one at first, after a failure, and when the
 * grid's extent has changed. Blocks, and is safe while other threads add frames. */
vxr_status vxr_ros_output_next(vxr_stream *stream, vxr_ros_output *output, vxr_ros_want want,
                               double time, vxr_ros_packet *packet);

/* What octomap_server's clear_bbox does: the known voxels of the box become as free as the rule
 * allows. Its surface and what moves in it are forgotten. Blocks. */
vxr_status vxr_ros_clear_bbox(vxr_stream *stream, vxr_map *map, const vxr_box *box);

/* The input */

/* Both refuse a frame that was not tracked. The first is a nav_msgs/Odometry of the body in the
 * map; `before` is an earlier result, for the velocity, or NULL. The second is a tf2_msgs/TFMessage
 * from the map to the top of tf's tree, which is the odometry's frame if there is one (REP 105). */
vxr_status vxr_ros_odometry_encode(const vxr_ros_frame *frame, const vxr_tracked *before,
                                   vxr_ros_packet *packet);
vxr_status vxr_ros_tf_encode(const vxr_ros_frame *frame, vxr_ros_packet *packet);

/* A diagnostic_msgs/DiagnosticArray, with a status for the input and one for each of its
 * sensor_count `sensors`, which all have one struct_size. The statuses' names start with `node`. */
vxr_status vxr_ros_diagnostics_encode(const char *node, double time,
                                      const vxr_ros_input_stats *input,
                                      const vxr_ros_sensor_stats *sensors, vxr_ros_packet *packet);

VXR_END_API

#endif
