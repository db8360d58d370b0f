/* Writes the messages of some scenes into the current folder, beside the files that they must agree
 * with, for test_ros_output_peers.py. NAME.cdr has each of a topic's messages after a line with its
 * type and size. */
#include <math.h>

#include <voxrig/io.h>
#include <voxrig/map_edit.h>

#include "map_files/maps.h"
#include "moving/stage.h"

#define WITH(...) VXR_OPTIONS(vxr_ros_output_options, __VA_ARGS__)
#define COSTMAP(...) WITH(.costmap = VXR_OPTIONS(vxr_costmap_options, __VA_ARGS__))

typedef struct topic {
    const char *name;
    vxr_ros_output_kind kind;
    const vxr_ros_output_options *options;
    vxr_ros_output *output;
} topic;

static vxr_ros_packet packet;

static FILE *append_to(const char *name, const char *extension)
{
    char path[100];
    snprintf(path, sizeof path, "%s.%s", name, extension);
    FILE *file = fopen(path, "a");
    MUST(file ? VXR_OK : vxr_fail(VXR_ERROR_IO, "cannot write %s", path));
    return file;
}

static void record(const char *name)
{
    if (!packet.size)
        return;
    FILE *file = append_to(name, "cdr");
    fprintf(file, "%s %zu\n", packet.type, packet.size);
    fwrite(packet.bytes, 1, packet.size, file);
    fclose(file);
}

/* The list ends with a topic that has no name. */
static void publish(vxr_stream *stream, vxr_map *map, topic *topics, double time)
{
    for (topic *at = topics; at->name; at++) {
        if (!at->output)
            MUST(vxr_ros_output_create(&at->output, stream, map, at->kind, at->options));
        MUST(vxr_ros_output_next(stream, at->output, VXR_ROS_CHANGES, time, &packet));
        record(at->name);
    }
}

static void close_all(topic *topics)
{
    for (topic *at = topics; at->name; at++)
        vxr_ros_output_destroy(&at->output);
}

static void publish_once(vxr_stream *stream, vxr_map *map, topic *topics)
{
    publish(stream, map, topics, 1700000000.25);
    close_all(topics);
}

static void list_what_moves(const stage *room)
{
    vxr_voxels *moving = NULL;
    MUST(vxr_map_moving_voxels(room->stream, room->map, &moving));
    FILE *file = append_to("moving", "csv");
    for (const vxr_voxel *at = moving->voxels; at < moving->voxels + moving->count; at++)
        fprintf(file, "%d,%d,%d\n", at->x, at->y, at->z);
    fclose(file);
    vxr_voxels_destroy(&moving);

    vxr_moving_groups *found = NULL;
    MUST(vxr_map_moving_groups(room->stream, room->map, &found));
    file = append_to("groups", "f64");
    for (const vxr_moving_group *at = found->groups; at < found->groups + found->count; at++) {
        fwrite(&at->box, sizeof at->box, 1, file);
        fwrite(at->velocity, sizeof at->velocity, 1, file);
    }
    fclose(file);
    vxr_moving_groups_destroy(&found);
}

/* A person walks through the room while a part of the map is forgotten. */
static void write_walk(vxr_device *device)
{
    stage room =
        stage_open(device, &(stage_plan){LIDAR, .sim = {.people = 2, .beams = 32, .columns = 256},
                                         .map = {.voxel = 0.1, .surface = true}});
    topic topics[] = {{"walk_grid", VXR_ROS_GRID},
                      {"walk_mesh", VXR_ROS_MESH},
                      {"walk_objects", VXR_ROS_MOVING_OBJECTS},
                      {0}};
    double time = stage_run(&room, room.empty, 0, 10, 6);
    for (int i = 0; i < 4; i++) {
        publish(room.stream, room.map, topics, time);
        time = stage_run(&room, room.sim, time, 10, 1);
    }
    MUST(vxr_map_clear_box(room.stream, room.map, &(vxr_box){{-9, -9, -9}, {9, -1.5, 9}}));
    publish(room.stream, room.map, topics, time);
    close_all(topics);
    publish_once(room.stream, room.map,
                 (topic[]){{"walk_scene", VXR_ROS_PLANNING_SCENE, WITH(.map_frame = "world")},
                           {"walk_slice", VXR_ROS_DISTANCE_SLICE, WITH(.max_distance = 0.75)},
                           {0}});

    list_what_moves(&room);
    MUST(vxr_map_save((const char *[]){"walk.csv", "walk.yaml"}, 2, room.stream, room.map,
                      VXR_OPTIONS(vxr_map_save_options, .meshes = (const char *[]){"walk.stl"},
                                  .mesh_count = 1,
                                  .writing = VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_Z,
                                                         .band_low = 0.1, .band_high = 1.5))));
    stage_close(&room);
}

static vxr_map *restore(vxr_device *device, vxr_snapshot *snapshot)
{
    vxr_map *map = NULL;
    MUST(vxr_map_restore(&map, device, snapshot, NULL));
    vxr_snapshot_destroy(&snapshot);
    return map;
}

static void write_room(vxr_device *device)
{
    vxr_stream *stream = vxr_device_stream(device);
    const vxr_pose upright = vxr_pose_identity();
    vxr_map *map = restore(device, test_room(&upright, false));
    const vxr_box crop = {{-INFINITY, -1, 0.3}, {1.25, INFINITY, 1}};
    publish_once(stream, map,
                 (topic[]){{"binary", VXR_ROS_OCTOMAP_BINARY},
                           {"full", VXR_ROS_OCTOMAP_FULL},
                           {"centres", VXR_ROS_OCCUPIED_CENTRES},
                           {"cubes", VXR_ROS_OCCUPIED_CUBES, WITH(.use_height_map = true)},
                           {"free", VXR_ROS_FREE_CUBES, WITH(.color = (float[]){1, 0, 1, 0.5F})},
                           {"coarse", VXR_ROS_OCCUPIED_CUBES, WITH(.max_depth = 14)},
                           {"cropped", VXR_ROS_OCTOMAP_BINARY, WITH(.crop = &crop)},
                           {"band", VXR_ROS_GRID, COSTMAP(.band_low = 0.3, .band_high = 0.5)},
                           {"ground", VXR_ROS_GRID, COSTMAP(.local_ground = true)},
                           {0}});
    MUST(vxr_map_save((const char *[]){"room.bt", "room.ot", "room.csv", "band.yaml"}, 4, stream,
                      map,
                      VXR_OPTIONS(vxr_map_save_options,
                                  .writing = VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_Z,
                                                         .band_low = 0.3, .band_high = 0.5))));
    MUST(vxr_map_file_save(
        "ground.yaml", stream, map,
        VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_Z, .local_ground = true)));

    MUST(vxr_map_clear_box(stream, map, &(vxr_box){{-99, -99, -99}, {99, 99, 99}}));
    publish_once(stream, map,
                 (topic[]){{"empty_binary", VXR_ROS_OCTOMAP_BINARY},
                           {"empty_scene", VXR_ROS_PLANNING_SCENE},
                           {"empty_centres", VXR_ROS_OCCUPIED_CENTRES},
                           {"empty_cubes", VXR_ROS_OCCUPIED_CUBES},
                           {"empty_grid", VXR_ROS_GRID},
                           {0}});
    vxr_map_destroy(&map);
}

static void write_ball(vxr_device *device)
{
    vxr_map *map = restore(device, test_red_ball(true));
    const vxr_box cap = {{10.8, -9, -9}, {99, 9, 9}};
    MUST(vxr_map_keep_box(vxr_device_stream(device), map, &cap));
    const vxr_ros_output_options *coloured = WITH(.colored_map = true);
    publish_once(vxr_device_stream(device), map,
                 (topic[]){{"ball_plain", VXR_ROS_OCTOMAP_FULL},
                           {"ball_full", VXR_ROS_OCTOMAP_FULL, coloured},
                           {"ball_scene", VXR_ROS_PLANNING_SCENE, coloured},
                           {"ball_centres", VXR_ROS_OCCUPIED_CENTRES, coloured},
                           {"ball_cubes", VXR_ROS_OCCUPIED_CUBES, coloured},
                           {"ball_mesh", VXR_ROS_MESH},
                           {0}});
    vxr_map_destroy(&map);
}

/* Facing along y, a body goes ahead at 2 m/s and turns left at 0.2 rad/s. Then it is lost. */
static void write_motion(void)
{
    vxr_tracked tracked[2];
    for (int i = 0; i < 2; i++) {
        const double yaw = M_PI / 2 - 0.1 * (1 - i);
        tracked[i] = (vxr_tracked){sizeof *tracked, .time = 5 + 0.5 * i, .residual = 0.01};
        MUST(vxr_pose_from_quaternion(&tracked[i].pose, (double[]){3, i, 0},
                                      (double[]){0, 0, sin(yaw / 2), cos(yaw / 2)}));
    }
    const vxr_ros_frame frame = {.map_frame = "map",
                                 .tracked = &tracked[1],
                                 .body_frame = "base_link",
                                 .root_frame = "odom",
                                 .root_pose = tracked[0].pose};
    MUST(vxr_ros_tf_encode(&frame, &packet));
    record("tf");
    MUST(vxr_ros_odometry_encode(&frame, &tracked[0], &packet));
    record("odometry");
    tracked[1].state = VXR_TRACK_LOST;
    MUST(vxr_ros_odometry_encode(&frame, NULL, &packet));
    record("odometry");
}

static void write_diagnostics(void)
{
    const vxr_ros_sensor_stats sensors[] = {
        {sizeof *sensors, "/depth", VXR_ROS_SENSOR_MAPPING, .received = 5000000000, .rate = 29.97},
        {sizeof *sensors, "/scan", VXR_ROS_SENSOR_MAPPING, .lost = 3,
         .trouble = "lost \xFF frames"},
        {sizeof *sensors, "/rear", VXR_ROS_SENSOR_SILENT},
    };
    MUST(vxr_ros_diagnostics_encode(
        "voxrig", 1, VXR_OPTIONS(vxr_ros_input_stats, .sensor_count = 3), sensors, &packet));
    record("diagnostics");
}

int main(void)
{
    vxr_device *device = NULL;
    MUST(vxr_device_create(&device, test_device_name(), NULL));
    write_walk(device);
    write_room(device);
    write_ball(device);
    write_motion();
    write_diagnostics();
    vxr_ros_packet_destroy(&packet);
    MUST(vxr_device_destroy(&device));
    return 0;
}
