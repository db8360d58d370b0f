/* octomap_server's topics, services and parameters under their own names, so that the node can take
 * its place; and the same Octomap for MoveIt. */
#include <math.h>
#include <string.h>

#include <octomap_msgs/srv/bounding_box_query.h>
#include <octomap_msgs/srv/get_octomap.h>

#include "feed.h"
#include "log.h"
#include "loop.h"
#include "parameters.h"

typedef struct server {
    node *node;
    loop *services;
    feed_group planners, viewers;

    bool latch, publish_free_space;
    vxr_box points;      /* point_cloud_min_x and so on */
    double occupancy[2]; /* its least and greatest z */
    double colours[2][4];
    struct {
        const char *base_frame_id;
        bool compress_map, incremental_2D_projection, filter_speckles, filter_ground_plane;
    } unused;

    /* The Octomaps are cut to `kept`, and the topics that show them to `shown`. */
    vxr_ros_output_options tree, occupied, free, projected;
    vxr_box kept, shown;
    vxr_costmap_options every_height;
    float occupied_colour[4], free_colour[4];
} server;

/* Parameters */

/* A file brings its own voxels and rule, and the map would refuse others. */
static void yield_to_file(node *node, const parameter *rows, size_t count)
{
    for (const parameter *row = rows; row < rows + count; row++) {
        if (parameter_is_given(node, row->name)) {
            log_warning(
                "the parameter %s is not used with octomap_path: the file's map has its own",
                row->name);
            *(double *)row->value = 0;
        }
    }
}

/* These are second names for parameters of settings.c. */
static vxr_status declare_mapping(node *node)
{
    settings *all = &node->settings;
    vxr_map_options *map = &all->map;
    const bool is_tracking = all->player.track || all->player.localise;
    const parameter rule[] = {
        {"resolution", PARAMETER_NUMBER, &map->voxel, "the same as voxel", 0.05},
        {"sensor_model.hit", PARAMETER_NUMBER, &map->hit, "the same as hit", 0.7},
        {"sensor_model.miss", PARAMETER_NUMBER, &map->miss, "the same as miss", 0.4},
        {"sensor_model.min", PARAMETER_NUMBER, &map->lowest, "the same as lowest", 0.1192},
        {"sensor_model.max", PARAMETER_NUMBER, &map->highest, "the same as highest", 0.971},
    };
    const parameter others[] = {
        {"sensor_model.max_range", PARAMETER_NUMBER, &all->rays.max_range,
         "the same as max_range, but below 0 is as far as rays go, up to 100 m", 5},
        {"sensor_model.min_range", PARAMETER_NUMBER, &all->rays.min_range,
         "the same as min_range, but may be below 0 for none"},
        {"frame_id", PARAMETER_TEXT,
         is_tracking ? &all->input.map_frame : &all->recording.world_frame,
         "the same as world_frame, or with tracking as map_frame"},
        {"octomap_path", PARAMETER_TEXT, &all->resume, "the same as resume"},
    };
    VXR_TRY(parameters_declare(node, rule, COUNT_OF(rule)));
    VXR_TRY(parameters_declare(node, others, COUNT_OF(others)));
    if (all->resume && !parameter_is_given(node, "resume"))
        yield_to_file(node, rule, COUNT_OF(rule));
    if (parameter_is_given(node, "sensor_model.min_range"))
        all->rays.min_range = fmax(all->rays.min_range, 0);
    /* A launch file that was written for octomap_server counts on its default. */
    const bool is_unlimited = parameter_is_given(node, "sensor_model.max_range")
                                  ? all->rays.max_range < 0
                                  : strstr(rcl_node_get_name(&node->rcl), "octomap") &&
                                        !parameter_is_given(node, "max_range");
    if (is_unlimited)
        all->rays.max_range =
            fmin(100, (VXR_MAX_RAY_VOXELS - 1) * (map->voxel ? map->voxel : 0.05));
    return VXR_OK;
}

static vxr_status declare_topics(server *self, node *node)
{
    const char *const cut = "the Octomaps, and what shows them, leave out voxels beyond this";
    const char *const shown = "projected_map, the cloud and the cubes leave out voxels beyond this";
    const char *const occupied = "of occupied cubes, from 0 to 1";
    const char *const free = "of free cubes, from 0 to 1";
    vxr_ros_output_options *tree = &self->tree;
    const parameter rows[] = {
        {"point_cloud_min_x", PARAMETER_NUMBER, &self->points.low[0], cut},
        {"point_cloud_min_y", PARAMETER_NUMBER, &self->points.low[1], cut},
        {"point_cloud_min_z", PARAMETER_NUMBER, &self->points.low[2], cut},
        {"point_cloud_max_x", PARAMETER_NUMBER, &self->points.high[0], cut},
        {"point_cloud_max_y", PARAMETER_NUMBER, &self->points.high[1], cut},
        {"point_cloud_max_z", PARAMETER_NUMBER, &self->points.high[2], cut},
        {"occupancy_min_z", PARAMETER_NUMBER, &self->occupancy[0], shown},
        {"occupancy_max_z", PARAMETER_NUMBER, &self->occupancy[1], shown},
        {"latch", PARAMETER_BOOL, &self->latch, "octomap_server's topics are transient local"},
        {"publish_free_space", PARAMETER_BOOL, &self->publish_free_space,
         "fill free_cells_vis_array"},
        {"max_depth", PARAMETER_INT, &tree->max_depth,
         "of the octree in the cloud and the cubes, from 1 to 16"},
        {"colored_map", PARAMETER_BOOL, &tree->colored_map,
         "colour octomap_full, the cloud and the cubes; turns surface on"},
        {"use_height_map", PARAMETER_BOOL, &tree->use_height_map, "colour the cubes by height"},
        {"color_factor", PARAMETER_NUMBER, &tree->color_factor,
         "the share of all hues that the heights span", 0.8},
        {"color.r", PARAMETER_NUMBER, &self->colours[0][0], occupied},
        {"color.g", PARAMETER_NUMBER, &self->colours[0][1], occupied},
        {"color.b", PARAMETER_NUMBER, &self->colours[0][2], occupied},
        {"color.a", PARAMETER_NUMBER, &self->colours[0][3], occupied},
        {"color_free.r", PARAMETER_NUMBER, &self->colours[1][0], free},
        {"color_free.g", PARAMETER_NUMBER, &self->colours[1][1], free},
        {"color_free.b", PARAMETER_NUMBER, &self->colours[1][2], free},
        {"color_free.a", PARAMETER_NUMBER, &self->colours[1][3], free},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    node->settings.map.surface |= tree->colored_map;
    if (tree->max_depth != VXR_OCTOMAP_DEPTH)
        log_warning("max_depth is the octree's, and coarsens only the cloud and the cubes, not "
                    "projected_map; to drop far readings, give clean_up.max_depth");
    return VXR_OK;
}

static vxr_status declare_unused(server *self, node *node)
{
    const char *const no_ground_filter =
        "the floor stays in the map; leave it out with point_cloud_min_z or occupancy_min_z, or "
        "use ~/map with local_ground";
    const parameter rows[] = {
        {"base_frame_id", PARAMETER_TEXT, &self->unused.base_frame_id,
         "has no effect, as in octomap_server without its ground filter"},
        {"compress_map", PARAMETER_BOOL, &self->unused.compress_map,
         "has no effect: trees are always pruned, which loses nothing"},
        {"incremental_2D_projection", PARAMETER_BOOL, &self->unused.incremental_2D_projection,
         "has no effect: only what has changed is projected, with the same result"},
        {"filter_speckles", PARAMETER_BOOL, &self->unused.filter_speckles, "true is not supported"},
        {"filter_ground_plane", PARAMETER_BOOL, &self->unused.filter_ground_plane,
         "true is not supported"},
        {"ground_filter.distance", PARAMETER_UNSUPPORTED, NULL, no_ground_filter},
        {"ground_filter.angle", PARAMETER_UNSUPPORTED, NULL, no_ground_filter},
        {"ground_filter.plane_distance", PARAMETER_UNSUPPORTED, NULL, no_ground_filter},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    if (self->unused.filter_ground_plane)
        log_warning("the parameter filter_ground_plane is not supported: %s", no_ground_filter);
    if (self->unused.filter_speckles)
        log_warning("the parameter filter_speckles is not supported: the moving layer, which is on "
                    "by default, drops lone readings before they reach the map");
    return VXR_OK;
}

/* octomap_server drops the readings outside the box, so a voxel that the box cuts must not show
 * them: point_cloud_min_z is often just above the floor. */
static void shrink_to_voxels(vxr_box *box, double voxel)
{
    const double nudge = 1e-6;
    for (int axis = 0; axis < 3; axis++) {
        const double low = voxel * ceil(box->low[axis] / voxel - nudge),
                     high = voxel * floor(box->high[axis] / voxel + nudge);
        if (low < high) {
            box->low[axis] = low;
            box->high[axis] = high;
        }
    }
}

static vxr_status derive_options(server *self, const settings *all)
{
    self->kept = self->points;
    shrink_to_voxels(&self->kept, all->map.voxel ? all->map.voxel : 0.05);
    self->shown = self->kept;
    self->shown.low[2] = fmax(self->kept.low[2], self->occupancy[0]);
    self->shown.high[2] = fmin(self->kept.high[2], self->occupancy[1]);
    for (int axis = 0; axis < 3; axis++)
        if (!(self->shown.low[axis] < self->shown.high[axis]))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "the parameters point_cloud_min_%c and point_cloud_max_%c%s leave "
                            "nothing between them",
                            'x' + axis, 'x' + axis,
                            axis == 2 ? ", with occupancy_min_z and occupancy_max_z," : "");
    for (int i = 0; i < 4; i++) {
        self->occupied_colour[i] = (float)self->colours[0][i];
        self->free_colour[i] = (float)self->colours[1][i];
    }
    self->occupied = self->free = self->tree;
    self->occupied.crop = self->free.crop = &self->shown;
    self->occupied.color = self->occupied_colour;
    self->free.color = self->free_colour;
    self->every_height =
        *VXR_OPTIONS(vxr_costmap_options, .band_low = -INFINITY, .band_high = INFINITY);
    self->projected =
        *VXR_OPTIONS(vxr_ros_output_options, .crop = &self->shown, .costmap = &self->every_height,
                     .min_x_size = all->min_size[0], .min_y_size = all->min_size[1]);
    return VXR_OK;
}

static vxr_status configure(void *data, node *node)
{
    server *self = data;
    *self = (server){
        .node = node,
        .latch = true,
        .points = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}},
        .occupancy = {-INFINITY, INFINITY},
        .colours = {{0, 0, 1, 1}, {0, 1, 0, 1}},
        .unused = {"base_footprint", .compress_map = true},
        .tree = *VXR_OPTIONS(vxr_ros_output_options, .crop = &self->kept,
                             .max_depth = VXR_OCTOMAP_DEPTH),
    };
    VXR_TRY(declare_mapping(node));
    VXR_TRY(declare_topics(self, node));
    return declare_unused(self, node);
}

/* Services. Their responses cannot tell of a failure, so that is only logged. */

static vxr_status answer_with_tree(const server *self, vxr_ros_output_kind kind,
                                   octomap_msgs__srv__GetOctomap_Response *response)
{
    vxr_stream *stream = loop_stream(self->services);
    map_header header;
    vxr_ros_output *output = NULL;
    vxr_ros_packet packet = {0};
    VXR_TRY(map_header_of(self->node, &header));
    VXR_TRY(output_create(&output, stream, self->node,
                          &(feed_plan){.kind = kind, .options = &self->tree}, &header));
    vxr_status status = vxr_ros_output_next(stream, output, VXR_ROS_WHOLE, header.time, &packet);
    message made = {packet.bytes, packet.size};
    if (!status)
        status = load_type(packet.type, &made.type);
    if (!status)
        status = message_decode(&made, &response->map);
    vxr_ros_packet_destroy(&packet);
    vxr_ros_output_destroy(&output);
    return status;
}

static vxr_status get_binary(void *self, const void *request, void *response)
{
    (void)request;
    return answer_with_tree(self, VXR_ROS_OCTOMAP_BINARY, response);
}

static vxr_status get_full(void *self, const void *request, void *response)
{
    (void)request;
    return answer_with_tree(self, VXR_ROS_OCTOMAP_FULL, response);
}

static vxr_status clear_bbox(void *data, const void *asked, void *response)
{
    (void)response;
    const server *self = data;
    const octomap_msgs__srv__BoundingBoxQuery_Request *request = asked;
    const vxr_box box = {{request->min.x, request->min.y, request->min.z},
                         {request->max.x, request->max.y, request->max.z}};
    return vxr_ros_clear_bbox(loop_stream(self->services), vxr_ros_input_map(self->node->input),
                              &box);
}

/* The part */

static vxr_status start_topics(server *self, node *node)
{
    const settings *all = &node->settings;
    const bool latch = self->latch, knows_robot = all->player.robot || all->input.robot_topic;
    const feed_plan planners[] = {
        {"octomap_binary", VXR_ROS_OCTOMAP_BINARY, latch, &self->tree},
        {"projected_map", VXR_ROS_GRID, latch, &self->projected},
        {"planning_scene", VXR_ROS_PLANNING_SCENE, .options = &self->tree,
         .caution = knows_robot ? NULL
                                : "has the robot itself as an obstacle wherever a sensor sees it; "
                                  "give robot_topic:=robot_description to leave it out"},
    };
    const feed_plan viewers[] = {
        {"octomap_full", VXR_ROS_OCTOMAP_FULL, latch, &self->tree},
        {"octomap_point_cloud_centers", VXR_ROS_OCCUPIED_CENTRES, latch, &self->occupied},
        {"occupied_cells_vis_array", VXR_ROS_OCCUPIED_CUBES, latch, &self->occupied},
        {"free_cells_vis_array", VXR_ROS_FREE_CUBES, latch, &self->free,
         .refusal = self->publish_free_space ? NULL : "is empty without publish_free_space:=true"},
    };
    VXR_TRY(feeds_start(&self->planners, node, "octomaps", 0.1, planners, COUNT_OF(planners)));
    return feeds_start(&self->viewers, node, "octomap views", all->view_period, viewers,
                       COUNT_OF(viewers));
}

static vxr_status start(void *data, node *node)
{
    server *self = data;
    VXR_TRY(derive_options(self, &node->settings));
    VXR_TRY(start_topics(self, node));
    VXR_TRY(loop_create(&self->services, node, "octomap calls", 1, NULL, self));
    const service_type get = SERVICE_TYPE(octomap_msgs, GetOctomap);
    VXR_TRY(loop_serve(self->services, "octomap_binary", get, get_binary));
    VXR_TRY(loop_serve(self->services, "octomap_full", get, get_full));
    return loop_serve(self->services, "~/clear_bbox", SERVICE_TYPE(octomap_msgs, BoundingBoxQuery),
                      clear_bbox);
}

static void destroy(void *data)
{
    server *self = data;
    feeds_destroy(&self->planners);
    feeds_destroy(&self->viewers);
}

const part octomap_server_part = {sizeof(server), configure, start, .destroy = destroy};
