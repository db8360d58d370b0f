/* The parameters of mapping. They have the names of the command's flags, and the library checks
 * their values. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"
#include "parameters.h"

/* The parameters that are not just a field of node->settings. */
typedef struct given {
    const char *device;
    vxr_device_options device_options;
    bool moving;
    const char *axes;
    text_list topics;
    text_list max_ranges, min_ranges, free_ranges, margins;
    vxr_depth_filter_options clean_up;
    int persistence;
    const char *fill;
    vxr_stereo_options matching;
} given;

static void name_parameter(char *text, size_t size, const char *field, const char *value)
{
    static const char *const renamed[][2] = {
        {"calibration", "intrinsics"}, {"colour_calibration", "colour_intrinsics"},
        {"is_static", "static"},       {"decimation", "decimate"},
        {"remove_flying", "flying"},   {"sensor_rays", "max_ranges"},
    };
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (strcmp(field, renamed[i][0]) == 0)
            field = renamed[i][1];
    if (strcmp(field, "no_moving") == 0) {
        field = "moving";
        value = "false";
    }
    snprintf(text, size, "%s%s%s", field, value ? ":=" : "", value ? value : "");
}

static void link_options(settings *all, given *self)
{
    *all = (settings){
        .input = *VXR_OPTIONS(vxr_ros_input_options, .player = &all->player),
        .player = *VXR_OPTIONS(vxr_rig_player_options, .map = &all->map, .rays = &all->rays,
                               .recording = &all->recording, .matching = &self->matching,
                               .notes = log_notes),
        .recording =
            *VXR_OPTIONS(vxr_recording_options, .listener = log_listener, .namer = name_parameter),
        .map = VXR_SIZED(vxr_map_options),
        .rays = VXR_SIZED(vxr_ray_options),
        .writing =
            *VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_Z, .mesh = &all->mesh,
                         .listener = log_listener, .notes = log_notes, .namer = name_parameter),
        .mesh = VXR_SIZED(vxr_mesh_options),
    };
    const char *device = getenv("VOXRIG_DEVICE");
    *self = (given){.device = device && *device ? device : "auto",
                    .device_options = VXR_SIZED(vxr_device_options),
                    .moving = true,
                    .clean_up = VXR_SIZED(vxr_depth_filter_options),
                    .matching = VXR_SIZED(vxr_stereo_options)};
}

/* The map */

static vxr_status declare_map(given *self, node *node)
{
    settings *all = &node->settings;
    vxr_map_options *map = &all->map;
    const parameter rows[] = {
        {"device", PARAMETER_TEXT, &self->device, "auto, cpu, cuda or cuda:N"},
        {"threads", PARAMETER_INT, &self->device_options.threads, "on the CPU; 0 is all cores"},
        {"voxel", PARAMETER_NUMBER, &map->voxel, "the edge of a voxel, in metres", 0.05},
        {"hit", PARAMETER_NUMBER, &map->hit, "how likely a voxel with a reading is occupied", 0.7},
        {"miss", PARAMETER_NUMBER, &map->miss, "how likely one that a ray passes is occupied", 0.4},
        {"lowest", PARAMETER_NUMBER, &map->lowest, "the least that a voxel's chance can be",
         0.1192},
        {"highest", PARAMETER_NUMBER, &map->highest, "the most that it can be", 0.971},
        {"surface", PARAMETER_BOOL, &map->surface, "also keep a surface with colour, for meshes"},
        {"moving", PARAMETER_BOOL, &self->moving,
         "what is seen is an obstacle at once, and what moves is not saved"},
        {"hold", PARAMETER_NUMBER, &map->hold,
         "seconds that a moving thing stays an obstacle out of view; 0 is 1"},
        {"settle", PARAMETER_NUMBER, &map->settle,
         "seconds after which one that has stopped joins the map; 0 is 2"},
        {"window", PARAMETER_NUMBER, &all->player.window,
         "forget what lies more metres than this from the sensors; 0 is never"},
        {"half_life", PARAMETER_NUMBER, &all->player.half_life,
         "seconds in which every log-odds halves; 0 is never"},
        {"max_memory", PARAMETER_BYTES, &map->max_memory, "bytes of the map; 0 is no limit"},
        {"resume", PARAMETER_TEXT, &all->resume, "go on with a saved map: .vxm, .bt or .ot"},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    all->player.no_moving = !self->moving;
    return vxr_device_create(&node->device, self->device ? self->device : "auto",
                             &self->device_options);
}

/* Sensors */

static vxr_status resolve_topics(given *self, node *node)
{
    vxr_recording_options *recording = &node->settings.recording;
    const char **topics = node_alloc((size_t)self->topics.count + 1, sizeof *topics);
    if (!topics)
        return VXR_ERROR_MEMORY;
    recording->topics = topics;
    for (int i = 0; i < self->topics.count; i++) {
        topics[i] = self->topics.items[i];
        VXR_TRY(node_resolve(node, &topics[recording->topic_count++]));
    }

    /* octomap_server's users name their sensor by remapping this. */
    const char *cloud_in = "cloud_in", *space = rcl_node_get_namespace(&node->rcl);
    char unmapped[512];
    snprintf(unmapped, sizeof unmapped, "%s/cloud_in", space[1] ? space : "");
    VXR_TRY(node_resolve(node, &cloud_in));
    bool is_named = strcmp(cloud_in, unmapped) != 0;
    for (int i = 0; i < self->topics.count; i++)
        is_named &= strcmp(topics[i], cloud_in) != 0;
    if (is_named)
        topics[recording->topic_count++] = cloud_in;

    vxr_ros_input_options *input = &node->settings.input;
    const char **others[] = {&recording->info_topic, &recording->pose_topic,
                             &recording->colour_topic, &input->robot_topic, &input->path_topic};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (*others[i])
            VXR_TRY(node_resolve(node, others[i]));
    return VXR_OK;
}

static vxr_status declare_sensors(given *self, node *node)
{
    vxr_recording_options *recording = &node->settings.recording;
    vxr_ros_input_options *input = &node->settings.input;
    const parameter rows[] = {
        {"topics", PARAMETER_TEXTS, &self->topics,
         "the sensors' depth images, clouds or scans; by default they are found"},
        {"info_topic", PARAMETER_TEXT, &recording->info_topic, "the CameraInfo"},
        {"intrinsics", PARAMETER_TEXT, &recording->calibration,
         "in its place, a calibration file or \"fx,fy,cx,cy\""},
        {"depth_scale", PARAMETER_NUMBER, &recording->depth_scale,
         "metres a unit; 0 goes by the encoding"},
        {"disparities", PARAMETER_INT, &self->matching.disparities,
         "how many a stereo pair searches; 0 is the default"},
        {"accurate", PARAMETER_BOOL, &self->matching.accurate,
         "match stereo pairs more slowly, and better"},
        {"every", PARAMETER_INT, &recording->every, "take only every Nth frame of each sensor"},
        {"colour_topic", PARAMETER_TEXT, &recording->colour_topic, "the colour images"},
        {"colour_intrinsics", PARAMETER_TEXT, &recording->colour_calibration,
         "their calibration, as for intrinsics"},
        {"colour_mounting", PARAMETER_TEXT, &recording->colour_mounting,
         "a file with the colour camera's pose in the depth camera's frame"},
        {"no_colour", PARAMETER_BOOL, &recording->no_colour, "leave the surface uncoloured"},
        {"pose_wait", PARAMETER_NUMBER, &input->pose_wait,
         "seconds that a frame may wait for its tf, its colour and its turn", 0.5},
        {"in_order", PARAMETER_BOOL, &input->in_order,
         "map all sensors' frames by time and drop none, as from a bag"},
        {"queue_memory", PARAMETER_BYTES, &input->queue_memory,
         "bytes of messages that may wait; 0 is 512 MiB"},
    };
    return parameters_declare(node, rows, COUNT_OF(rows));
}

static vxr_status take_axes(const given *self, vxr_axes *axes)
{
    static const char *const names[] = {[VXR_AXES_OPTICAL] = "optical",
                                        [VXR_AXES_OPENGL] = "opengl",
                                        [VXR_AXES_ROS] = "ros",
                                        [VXR_AXES_NED] = "ned"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!self->axes || strcmp(self->axes, names[i]) == 0) {
            *axes = (vxr_axes)i;
            return VXR_OK;
        }
    }
    return vxr_fail(VXR_ERROR_ARGUMENT, "the parameter axes must be optical, opengl, ros or ned");
}

static vxr_status declare_poses(given *self, node *node)
{
    vxr_recording_options *recording = &node->settings.recording;
    vxr_rig_player_options *player = &node->settings.player;
    vxr_ros_input_options *input = &node->settings.input;
    const parameter rows[] = {
        {"world_frame", PARAMETER_TEXT, &recording->world_frame,
         "the tf frame to make the map in; by default it is found"},
        {"pose_topic", PARAMETER_TEXT, &recording->pose_topic,
         "Odometry or PoseStamped, in place of /tf"},
        {"body_frame", PARAMETER_TEXT, &recording->body_frame,
         "the tf frame that pose_topic and path_topic place"},
        {"sensor_frame", PARAMETER_TEXT, &recording->sensor_frame,
         "the tf frame that a cloud's rays start from"},
        {"mounting", PARAMETER_TEXT, &recording->mounting,
         "a file with the sensor's pose on the body"},
        {"axes", PARAMETER_TEXT, &self->axes,
         "of the cameras' tf frames: optical (z forward), ros (x forward), opengl or ned"},
        {"invert_poses", PARAMETER_BOOL, &recording->invert_poses,
         "pose_topic gives the world's pose in the body"},
        {"static", PARAMETER_BOOL, &recording->is_static, "the sensors never move, and need no tf"},
        {"max_gap", PARAMETER_NUMBER, &recording->max_gap,
         "the most seconds between two poses to interpolate over", 0.5},
        {"track", PARAMETER_BOOL, &player->track,
         "find the poses from the frames; any that are given are a first guess"},
        {"localise", PARAMETER_BOOL, &player->localise,
         "track in the map of resume, and leave it unchanged"},
        {"level", PARAMETER_BOOL, &player->level,
         "level the world by its floor as tracking starts"},
        {"start_pose", PARAMETER_TEXT, &player->start_pose,
         "a file with the pose at which tracking starts"},
        {"map_frame", PARAMETER_TEXT, &input->map_frame,
         "with tracking, the name of the map's frame; by default map"},
        {"path_topic", PARAMETER_TEXT, &input->path_topic,
         "a Path whose corrections rebuild the map"},
        {"key_frame_memory", PARAMETER_BYTES, &input->key_frame_memory,
         "bytes of frames to keep for that; 0 is 256 MiB"},
        {"robot", PARAMETER_TEXT, &player->robot, "a URDF file: keep this robot out of the map"},
        {"robot_topic", PARAMETER_TEXT, &input->robot_topic,
         "the same from a topic, such as robot_description"},
        {"robot_link", PARAMETER_TEXT, &player->robot_link,
         "the link that the poses place, if the robot carries the sensors"},
        {"padding", PARAMETER_NUMBER, &player->padding,
         "readings this near to the robot are its own; 0 is 0.02 m"},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    return take_axes(self, &recording->axes);
}

/* Ranges */

/* Sets one field of a sensor's own rays from "TOPIC=METRES". The arrays have room. */
static vxr_status take_own_range(node *node, vxr_sensor_rays *sensors, vxr_ray_options *rays,
                                 const char *text, size_t field)
{
    const char *equals = strrchr(text, '=');
    char *end = NULL, name[512];
    const double metres = equals ? strtod(equals + 1, &end) : 0;
    if (!equals || end == equals + 1 || *end)
        return vxr_fail(VXR_ERROR_ARGUMENT, "\"%s\" must be TOPIC=METRES, such as /lidar=40", text);
    snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
    const char *topic = name;
    VXR_TRY(node_resolve(node, &topic));

    int *count = &node->settings.player.sensor_ray_count, i = 0;
    while (i < *count && strcmp(sensors[i].sensor, topic) != 0)
        i++;
    if (i == *count) {
        rays[i] = VXR_SIZED(vxr_ray_options);
        sensors[(*count)++] = (vxr_sensor_rays){topic, &rays[i]};
    }
    memcpy((char *)&rays[i] + field, &metres, sizeof metres);
    return VXR_OK;
}

static vxr_status take_own_ranges(const given *self, node *node)
{
    const struct {
        text_list texts;
        size_t field;
    } lists[] = {
        {self->max_ranges, offsetof(vxr_ray_options, max_range)},
        {self->min_ranges, offsetof(vxr_ray_options, min_range)},
        {self->free_ranges, offsetof(vxr_ray_options, free_range)},
        {self->margins, offsetof(vxr_ray_options, margin)},
    };
    size_t most = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        most += (size_t)lists[i].texts.count;
    vxr_sensor_rays *sensors = node_alloc(most, sizeof *sensors);
    vxr_ray_options *rays = node_alloc(most, sizeof *rays);
    if (!sensors || !rays)
        return VXR_ERROR_MEMORY;
    node->settings.player.sensor_rays = sensors;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (int j = 0; j < lists[i].texts.count; j++)
            VXR_TRY(take_own_range(node, sensors, rays, lists[i].texts.items[j], lists[i].field));
    return VXR_OK;
}

static vxr_status declare_ranges(given *self, node *node)
{
    vxr_ray_options *rays = &node->settings.rays;
    const char *const own = "the same for single sensors, each as TOPIC=METRES";
    const parameter rows[] = {
        {"max_range", PARAMETER_NUMBER, &rays->max_range,
         "metres; longer rays are cut here and mark no hit", 5},
        {"max_ranges", PARAMETER_TEXTS, &self->max_ranges, own},
        {"min_range", PARAMETER_NUMBER, &rays->min_range, "nearer readings are passed over"},
        {"min_ranges", PARAMETER_TEXTS, &self->min_ranges, own},
        {"free_range", PARAMETER_NUMBER, &rays->free_range,
         "rays free nothing beyond this, but still hit; 0 is max_range"},
        {"free_ranges", PARAMETER_TEXTS, &self->free_ranges, own},
        {"margin", PARAMETER_NUMBER, &rays->margin, "free nothing this close to a hit"},
        {"margins", PARAMETER_TEXTS, &self->margins, own},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    return take_own_ranges(self, node);
}

/* Filters */

static vxr_status take_fill(given *self)
{
    static const char *const names[] = {"left", "farthest", "nearest"};
    for (size_t i = 0; self->fill && i < COUNT_OF(names); i++)
        if (strcmp(self->fill, names[i]) == 0)
            self->clean_up.fill = (vxr_hole_fill)(VXR_FILL_LEFT + i);
    if (self->fill && !self->clean_up.fill)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the parameter fill must be left, farthest or nearest");
    return VXR_OK;
}

static vxr_status declare_filters(given *self, node *node)
{
    vxr_depth_filter_options *set = &self->clean_up;
    const parameter rows[] = {
        {"median", PARAMETER_INT, &node->settings.player.median,
         "first take the median of each window of this width"},
        {"clean_up.min_depth", PARAMETER_NUMBER, &set->min_depth, "drop nearer readings"},
        {"clean_up.max_depth", PARAMETER_NUMBER, &set->max_depth,
         "drop farther readings; 0 drops none"},
        {"decimate", PARAMETER_INT, &set->decimation, "make each NxN block one pixel"},
        {"flying", PARAMETER_BOOL, &set->remove_flying, "drop pixels that hang between surfaces"},
        {"flying_step", PARAMETER_NUMBER, &set->flying_step,
         "the jump between surfaces, as a part of depth; 0 is 0.04"},
        {"spatial", PARAMETER_BOOL, &set->spatial, "smooth each frame, and keep its edges"},
        {"spatial_alpha", PARAMETER_NUMBER, &set->spatial_alpha, "lower smooths more; 0 is 0.5"},
        {"spatial_delta", PARAMETER_NUMBER, &set->spatial_delta,
         "a larger step is an edge; 0 is 0.02 m"},
        {"spatial_iterations", PARAMETER_INT, &set->spatial_iterations, "1 to 5; 0 is 2"},
        {"temporal", PARAMETER_BOOL, &set->temporal, "smooth from frame to frame"},
        {"temporal_alpha", PARAMETER_NUMBER, &set->temporal_alpha,
         "the new frame's weight; 0 is 0.4"},
        {"temporal_delta", PARAMETER_NUMBER, &set->temporal_delta,
         "a larger change is a movement; 0 is 0.02 m"},
        {"persistence", PARAMETER_INT, &self->persistence,
         "keep lost readings: 0 never to 8 always, as RealSense"},
        {"stereo", PARAMETER_BOOL, &set->stereo, "the deltas grow with depth squared"},
        {"fill", PARAMETER_TEXT, &self->fill, "fill holes from the left, farthest or nearest"},
        {"fill_radius", PARAMETER_INT, &set->fill_radius,
         "how many pixels a reading may spread; 0 is any"},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    VXR_TRY(take_fill(self));
    set->persistence = (vxr_persistence)self->persistence;
    if (vxr_depth_filter_options_imply(set))
        node->settings.player.clean_up = set;
    return VXR_OK;
}

static vxr_status configure(void *self, node *node)
{
    link_options(&node->settings, self);
    VXR_TRY(declare_map(self, node));
    VXR_TRY(declare_sensors(self, node));
    VXR_TRY(declare_poses(self, node));
    VXR_TRY(declare_ranges(self, node));
    VXR_TRY(declare_filters(self, node));
    return resolve_topics(self, node);
}

const part settings_part = {sizeof(given), configure};
