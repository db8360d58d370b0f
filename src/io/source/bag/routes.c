#include "routes.h"

#include <math.h>

typedef struct route_finder {
    vxr_survey *survey;
    const vxr_recording_options *options;
    vxr_option_namer *namer;
    const vxr_frame_id *world, *body; /* NULL until given or settled */
    const vxr_frame_id *sensor;       /* that is being routed */
} route_finder;

static vxr_status find_frame(const route_finder *finder, const char *option, const char *name,
                             const vxr_frame_id **frame)
{
    const vxr_key_table *frames = &finder->survey->tf.frames;
    *frame = name ? vxr_key_table_find(frames, vxr_span_of(vxr_without_slash(name))) : NULL;
    if (!name || *frame)
        return VXR_OK;
    vxr_names choices = {0};
    for (size_t i = 0; i < frames->count; i++) {
        const vxr_frame_id *known = frames->records[i];
        if (known->name.key.length)
            vxr_names_add(&choices, VXR_FRAME_NAME(known));
    }
    return vxr_fail(VXR_ERROR_ARGUMENT, "there is no frame %s; %s can be %s", name,
                    VXR_OPTION(finder->namer, option),
                    choices.count ? choices.text : "nothing, since no frames are named");
}

static vxr_status refuse_if_cut(const vxr_ancestry *ancestry)
{
    if (!ancestry->is_cut)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_LIMIT,
                    "the tf chain above \"%s\" is longer than %d, or passes more than %d frames, "
                    "which are the limits",
                    VXR_FRAME_NAME(ancestry->frames[0]), VXR_MAX_TF_DEPTH, VXR_MAX_TF_ANCESTORS);
}

static vxr_status follow_tf(const vxr_route *route, vxr_leg *leg, const vxr_frame_id *from,
                            const vxr_frame_id *to)
{
    *leg = (vxr_leg){from, to};
    if (vxr_tf_tree_joins(route->tree, from, to, route->over, NULL))
        return VXR_OK;
    vxr_ancestry above;
    vxr_tf_tree_climb(route->tree, from, route->over, &above);
    VXR_TRY(refuse_if_cut(&above));
    return vxr_fail(VXR_ERROR_ARGUMENT, "no %s transforms join the frames \"%s\" and \"%s\"",
                    route->over == VXR_FIXED_LINKS ? "fixed tf" : "tf", VXR_FRAME_NAME(from),
                    VXR_FRAME_NAME(to));
}

static vxr_status reach_world(vxr_route *route, const vxr_frame_id *from, const vxr_frame_id *world)
{
    route->world = world;
    return follow_tf(route, &route->to_world, from, world);
}

static vxr_status route_static(const route_finder *finder, vxr_route *route)
{
    route->over = VXR_FIXED_LINKS;
    return reach_world(route, finder->sensor,
                       finder->world ? finder->world
                                     : vxr_tf_tree_mount(route->tree, finder->sensor));
}

static vxr_status reach_body(const route_finder *finder, vxr_route *route)
{
    const vxr_status status = follow_tf(route, &route->to_body, finder->sensor, finder->body);
    if (status != VXR_ERROR_ARGUMENT)
        return status;
    return vxr_fail(status,
                    "the poses are those of \"%s\", but %s; if they are the sensor's own, give %s "
                    "\"%s\"",
                    VXR_FRAME_NAME(finder->body), vxr_message(),
                    VXR_OPTION(finder->namer, "body_frame"), VXR_FRAME_NAME(finder->sensor));
}

static vxr_status route_by_file(route_finder *finder, vxr_route *route)
{
    if (finder->world)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s does not go with %s",
                        VXR_OPTION(finder->namer, "world_frame"),
                        VXR_OPTION(finder->namer, "poses"));
    if (!finder->body)
        finder->body = finder->sensor;
    route->by_file = true;
    return reach_body(finder, route);
}

/* Pose topics */

/* PoseStamped does not say what it moves. */
static const vxr_frame_id *guess_body(const route_finder *finder, const vxr_route *route)
{
    vxr_ancestry fixed;
    vxr_tf_tree_climb(route->tree, finder->sensor, VXR_FIXED_LINKS, &fixed);
    const vxr_frame_id *base =
        vxr_key_table_find(&finder->survey->tf.frames, vxr_span_of("base_link"));
    const vxr_frame_id *mount = vxr_tf_tree_mount(route->tree, finder->sensor);
    const vxr_frame_id *body = base && vxr_ancestry_find(&fixed, base) > 0 ? base
                               : mount == route->topic->parent             ? finder->sensor
                                                                           : mount;
    if (body != finder->sensor)
        vxr_warn(finder->options->listener,
                 "%s does not say what it moves; taking \"%s\", unless %s says otherwise",
                 route->topic->link->space->topic, VXR_FRAME_NAME(body),
                 VXR_OPTION(finder->namer, "body_frame"));
    return body;
}

static vxr_status route_by_topic(route_finder *finder, vxr_route *route, const vxr_tf_edge *edge)
{
    const vxr_frame_id *child = edge->link->child;
    route->topic = edge;
    if (!finder->body)
        finder->body = child->name.key.length ? child : guess_body(finder, route);
    VXR_TRY(reach_body(finder, route));
    return reach_world(route, edge->parent, finder->world ? finder->world : edge->parent);
}

/* The edge with the most poses among a pose topic's, or NULL. */
static const vxr_tf_edge *main_edge(const vxr_tf_space *space)
{
    const vxr_tf_edge *best = NULL;
    for (const vxr_tf_link *link = space && !space->is_tf ? space->links : NULL; link;
         link = link->next_of_space)
        for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next)
            if (!best || edge->stamps.count > best->stamps.count)
                best = edge;
    return best;
}

/* Lists the pose topics, or those that move `child` if that is not NULL; *edge is one of them. */
static vxr_names list_pose_topics(const route_finder *finder, const vxr_frame_id *child,
                                  const vxr_tf_edge **edge)
{
    const vxr_key_table *spaces = &finder->survey->tf.spaces;
    vxr_names names = {0};
    for (size_t i = 0; i < spaces->count; i++) {
        const vxr_tf_edge *found = main_edge(spaces->records[i]);
        if (found && (!child || found->link->child == child)) {
            vxr_names_add(&names, found->link->space->topic);
            *edge = found;
        }
    }
    return names;
}

static vxr_status route_by_named_topic(route_finder *finder, vxr_route *route)
{
    const vxr_surveyed *topic = vxr_survey_find(finder->survey, finder->options->pose_topic);
    const vxr_tf_edge *edge = topic ? main_edge(topic->space) : NULL;
    if (edge)
        return route_by_topic(finder, route, edge);
    const vxr_names choices = list_pose_topics(finder, NULL, &edge);
    vxr_fail(VXR_ERROR_ARGUMENT, "there is no Odometry or PoseStamped on %s",
             finder->options->pose_topic);
    if (choices.count == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s; nor is there on any other topic", vxr_message());
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s; %s can be %s", vxr_message(),
                    VXR_OPTION(finder->namer, "pose_topic"), choices.text);
}

/* With nothing given */

/* A frame that changes its parent may have several roots above it. */
static vxr_status find_root(const route_finder *finder, const vxr_route *route,
                            const vxr_frame_id **root)
{
    vxr_ancestry above;
    vxr_tf_tree_climb(route->tree, finder->sensor, VXR_ANY_LINKS, &above);
    VXR_TRY(refuse_if_cut(&above));
    vxr_names roots = {0};
    for (int i = 0; i < above.count; i++) {
        if (!above.links[i]) {
            *root = above.frames[i];
            vxr_names_add(&roots, VXR_FRAME_NAME(*root));
        }
    }
    if (roots.count == 1)
        return VXR_OK;
    if (roots.count == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "tf has a loop through \"%s\", and so no root; choose one with %s",
                        VXR_FRAME_NAME(above.frames[above.count - 1]),
                        VXR_OPTION(finder->namer, "world_frame"));
    return vxr_fail(
        VXR_ERROR_ARGUMENT, "tf places \"%s\" in several worlds; choose with %s from %s",
        VXR_FRAME_NAME(finder->sensor), VXR_OPTION(finder->namer, "world_frame"), roots.text);
}

/* Nothing moves. That is believable of a camera that somebody has placed in a world. */
static vxr_status accept_standstill(const route_finder *finder, const vxr_route *route)
{
    const vxr_span world = vxr_span_of(vxr_path_name(route->world->name.key.start));
    const bool is_placed = finder->world || vxr_span_is(world, "map") ||
                           vxr_span_is(world, "world") || vxr_span_is(world, "odom");
    if (is_placed && route->world != finder->sensor)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "there are no poses: nothing in /tf moves the frame \"%s\", and there is no "
                    "Odometry or PoseStamped; give %s, or %s for a camera that never moves",
                    VXR_FRAME_NAME(finder->sensor), VXR_OPTION_SET(finder->namer, "poses", "FILE"),
                    VXR_OPTION_SET(finder->namer, "is_static", "true"));
}

static vxr_status route_by_itself(route_finder *finder, vxr_route *route)
{
    const vxr_frame_id *sensor = finder->sensor, *world = finder->world;
    if (!world)
        VXR_TRY(find_root(finder, route, &world));
    const bool moves = vxr_tf_tree_joins(route->tree, sensor, world, VXR_ANY_LINKS, NULL) &&
                       !vxr_tf_tree_joins(route->tree, sensor, world, VXR_FIXED_LINKS, NULL);

    /* tf may move a head on a body, and leave the body to a pose topic. */
    const vxr_tf_edge *edge = NULL;
    vxr_names topics = {0};
    if (!moves || !finder->world)
        topics = list_pose_topics(finder, moves ? world : NULL, &edge);
    if (topics.count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "there are several topics of poses; choose with %s from %s",
                        VXR_OPTION(finder->namer, "pose_topic"), topics.text);
    if (edge)
        return route_by_topic(finder, route, edge);
    VXR_TRY(reach_world(route, sensor, world));
    return moves ? VXR_OK : accept_standstill(finder, route);
}

static vxr_status route_sensor(route_finder *finder, vxr_route *route)
{
    if (finder->options->is_static)
        return route_static(finder, route);
    if (finder->options->poses)
        return route_by_file(finder, route);
    return finder->options->pose_topic ? route_by_named_topic(finder, route)
                                       : route_by_itself(finder, route);
}

/* All sensors */

static vxr_status check_same_world(const route_finder *finder, const vxr_source *source,
                                   const vxr_route *routes, int sensor)
{
    if (routes[sensor].world == routes[0].world)
        return VXR_OK;
    vxr_fail(VXR_ERROR_ARGUMENT, "nothing joins \"%s\", the world of %s, to \"%s\", that of %s",
             VXR_FRAME_NAME(routes[0].world), source->sensors[0].name,
             VXR_FRAME_NAME(routes[sensor].world), source->sensors[sensor].name);
    if (!finder->options->is_static)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s; choose one with %s", vxr_message(),
                        VXR_OPTION(finder->namer, "topics"));
    vxr_warn(finder->options->listener, "%s; they are taken to be the same", vxr_message());
    return VXR_OK;
}

static void narrow_to_frames(vxr_survey *survey, const vxr_source *source)
{
    vxr_tf_moment first = {INFINITY, INFINITY}, last = {-INFINITY, -INFINITY};
    for (int i = 0; i < source->sensor_count; i++) {
        const vxr_surveyed *topic = vxr_survey_topic_of(survey, &source->sensors[i]);
        first.time = fmin(first.time, topic->stamps.first);
        first.received = fmin(first.received, topic->first_received);
        last.time = fmax(last.time, topic->stamps.last);
        last.received = fmax(last.received, topic->last_received);
    }
    vxr_tf_survey_narrow(&survey->tf, first, last);
}

vxr_status vxr_routes_find(vxr_routes *routes, vxr_survey *survey, const vxr_source *source)
{
    const vxr_recording_options *options = &source->options;
    route_finder finder = {survey, options, options->namer};
    VXR_TRY(find_frame(&finder, "world_frame", options->world_frame, &finder.world));
    VXR_TRY(find_frame(&finder, "body_frame", options->body_frame, &finder.body));
    narrow_to_frames(survey, source);

    routes->items = vxr_alloc((size_t)source->sensor_count, sizeof *routes->items, "tf chains");
    vxr_tf_tree *tree = vxr_key_table_add(&routes->trees, vxr_span_of(""), sizeof *tree);
    if (!routes->items || !tree)
        return VXR_ERROR_MEMORY;
    tree->tf = &survey->tf;
    tree->space = vxr_key_table_find(&survey->tf.spaces, vxr_span_of(""));
    for (int i = 0; i < source->sensor_count; i++) {
        finder.sensor = vxr_survey_topic_of(survey, &source->sensors[i])->frame;
        routes->items[i].tree = tree;
        VXR_TRY(route_sensor(&finder, &routes->items[i]));
        VXR_TRY(check_same_world(&finder, source, routes->items, i));
    }
    return VXR_OK;
}

void vxr_routes_destroy(vxr_routes *routes)
{
    vxr_free(routes->items);
    vxr_key_table_destroy(&routes->trees);
}
