/* A sensor's route is found by a bag's rules, in what has been heard so far. The first route
 * settles the world, and the others must reach that. */
#include <math.h>

#include "live.h"

/* The rules ask which of tf's transforms hold while the frames are taken, and that is from now. */
static void look_from_now(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    const vxr_held *next = TAILQ_FIRST(&topic->line);
    vxr_surveyed *surveyed = topic->surveyed;
    surveyed->stamps.first = next ? next->time : topic->time;
    surveyed->stamps.last = fmax(surveyed->stamps.first, topic->time);
    surveyed->first_received = next ? next->message.received : input->now;
    surveyed->last_received = input->now;
}

static vxr_status find_once(vxr_ros_input *input, const vxr_source *source, vxr_route *route)
{
    vxr_routes routes = {0};
    const vxr_status status = vxr_routes_find(&routes, &input->survey, source);
    *route = (vxr_route){0};
    if (!routes.items)
        return vxr_never_ok(status);
    *route = *routes.items;
    route->tree = &input->tree;
    vxr_routes_destroy(&routes);
    return status;
}

static bool names_poses(const vxr_recording_options *options)
{
    return options->pose_topic || options->is_static;
}

/* Tracking needs no poses. Nor does a sensor that nothing moves, unless the map is already in some
 * frame, or the user has named one. */
static bool may_do_without(const vxr_ros_input *input, const vxr_route *refused)
{
    const vxr_recording_options *options = vxr_live_options(input);
    if (names_poses(options))
        return false;
    return input->settings.player.track ||
           (refused->lacks_motion && !options->world_frame && !input->has_old_map);
}

/* `world` says whether it stands still; if it has no frame yet, this may make it do so. */
static vxr_status find_route(vxr_ros_input *input, const vxr_live_sensor *sensor,
                             vxr_listener listener, vxr_live_world *world, vxr_route *route)
{
    const vxr_surveyed *topic = sensor->topic->surveyed;
    vxr_sensor described = vxr_sensor_of(&input->survey, topic);
    vxr_live_source source = vxr_live_source_of(input, &described, listener);
    vxr_recording_options *options = &source.base.options;
    if (input->counts.sensor_count > 1 && !vxr_needs_sensor_frame(&input->survey, topic))
        options->sensor_frame = NULL;
    if (world->frame && !options->is_static) {
        options->world_frame = world->frame->name.key.start;
        options->is_static = world->stands_still;
        options->pose_topic = sensor->pose_topic ? sensor->pose_topic : options->pose_topic;
    }
    look_from_now(input, sensor->topic);
    const vxr_status status = find_once(input, &source.base, route);
    if (status != VXR_ERROR_ARGUMENT || world->frame || !may_do_without(input, route))
        return status;
    options->is_static = world->stands_still = true;
    return find_once(input, &source.base, route);
}

/* The world */

static void name_map(const vxr_ros_input *input, vxr_live_world *world)
{
    const char *root = world->frame->name.key.start, *given = input->settings.input.map_frame;
    const char *tracked = given ? vxr_without_slash(given) : "map";
    if (strcmp(tracked, root) == 0)
        tracked = "voxrig_map";
    snprintf(world->map_frame, sizeof world->map_frame, "%s",
             input->settings.player.track ? tracked : root);
}

static void found_world(vxr_ros_input *input, vxr_live_sensor *sensor, vxr_live_world world,
                        const vxr_route *route)
{
    const vxr_recording_options *options = vxr_live_options(input);
    const bool is_tracked = input->settings.player.track;
    world.frame = route->world;
    world.founder = sensor;
    world.is_provisional = !options->world_frame && !names_poses(options) && !is_tracked &&
                           !input->has_old_map &&
                           (world.stands_still || !vxr_role_is_world(world.frame->role));
    name_map(input, &world);
    input->world = world;
    if (world.stands_still && !is_tracked)
        vxr_warn(input->once,
                 "nothing in tf moves %s, so it is mapped as standing still, in the frame \"%s\". "
                 "If it moves, publish its odometry on /tf, or give %s",
                 sensor->topic->name, VXR_FRAME_NAME(world.frame),
                 VXR_LIVE_OPTION_SET(input, "track", "true"));
}

static void give_up_world(vxr_ros_input *input)
{
    vxr_warn(vxr_live_options(input)->listener,
             "tf now says more of where %s is, so the map that was made in \"%s\" starts again; %s "
             "would have waited for that",
             input->world.founder->topic->name, VXR_FRAME_NAME(input->world.frame),
             VXR_LIVE_OPTION(input, "world_frame"));
    input->world = (vxr_live_world){.number = input->world.number + 1};
    for (int i = 0; i < input->counts.sensor_count; i++) {
        vxr_live_sensor *sensor = input->sensors[i];
        sensor->is_routed = false;
        sensor->pose_topic = NULL;
        vxr_live_setup_release(&sensor->setup);
    }
}

vxr_status vxr_live_review_world(vxr_ros_input *input)
{
    const vxr_live_world *world = &input->world;
    if (!world->frame || vxr_live_options(input)->world_frame || vxr_live_options(input)->is_static)
        return VXR_OK;
    if (!world->is_provisional) {
        const vxr_tf_link *above = vxr_tf_tree_link(&input->tree, world->frame);
        if (above && !world->founder->pose_topic)
            vxr_warn(
                input->once,
                "tf now places \"%s\" in \"%s\", and the poses stay in the former; for the latter, "
                "start again with %s",
                VXR_FRAME_NAME(world->frame), VXR_FRAME_NAME(above->edges->parent),
                VXR_LIVE_OPTION_SET(input, "world_frame", VXR_FRAME_NAME(above->edges->parent)));
        return VXR_OK;
    }
    vxr_live_world fresh = {0};
    vxr_route route;
    const vxr_status status = find_route(input, world->founder, (vxr_listener){0}, &fresh, &route);
    if (status == VXR_ERROR_MEMORY)
        return status;
    /* One that has begun to move under the same frame may have been standing until now. */
    if (status ? world->stands_still
               : route.world != world->frame || fresh.stands_still != world->stands_still)
        give_up_world(input);
    return VXR_OK;
}

/* From a route to the buffer */

static vxr_status follow_tf(vxr_ros_input *input, vxr_sensor_poses *poses, vxr_leg frames,
                            vxr_buffer_leg *leg)
{
    vxr_tf_path path;
    if (frames.from == frames.to ||
        !vxr_tf_tree_joins(&input->tree, frames.from, frames.to, poses->route.over, &path))
        return VXR_OK;
    leg->buffer = input->tf;
    VXR_TRY(vxr_tf_frame(input->tf, frames.from->name.key, &leg->from));
    VXR_TRY(vxr_tf_frame(input->tf, frames.to->name.key, &leg->to));
    for (int i = 0; i < path.count; i++)
        if (path.links[i]->stamps.count)
            VXR_TRY(vxr_sensor_poses_wait_for(poses, path.links[i]));
    return VXR_OK;
}

static vxr_status follow_route(vxr_ros_input *input, vxr_sensor_poses *poses,
                               const vxr_route *route)
{
    vxr_free((void *)poses->timed_links);
    *poses = (vxr_sensor_poses){*route};
    VXR_TRY(follow_tf(input, poses, route->to_body, &poses->to_body));
    VXR_TRY(follow_tf(input, poses, route->to_world, &poses->to_world));
    VXR_TRY(follow_tf(input, poses, route->from_cloud, &poses->from_cloud));
    if (route->topic) {
        poses->topic.buffer = input->tf;
        VXR_TRY(vxr_live_edge_frame(input, route->topic, true, &poses->topic.from));
        VXR_TRY(vxr_live_edge_frame(input, route->topic, false, &poses->topic.to));
        VXR_TRY(vxr_sensor_poses_wait_for(poses, route->topic->link));
    }
    poses->moves = poses->follows_time = poses->timed_count && route->over == VXR_ANY_LINKS;
    return VXR_OK;
}

vxr_status vxr_live_route(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    vxr_live_world world = input->world;
    vxr_route route;
    VXR_TRY(find_route(input, sensor, input->once, &world, &route));
    VXR_TRY(follow_route(input, &sensor->poses, &route));
    if (!world.frame)
        found_world(input, sensor, world, &route);
    else if (route.world != world.frame)
        vxr_warn(input->once,
                 "nothing joins \"%s\", the map's frame, to \"%s\", that of %s; they are taken to "
                 "be the same",
                 VXR_FRAME_NAME(world.frame), VXR_FRAME_NAME(route.world), sensor->topic->name);
    sensor->pose_topic = route.topic ? route.topic->link->space->topic : NULL;
    sensor->is_routed = true;
    return VXR_OK;
}
