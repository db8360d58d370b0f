#include <math.h>

#include "route_finder.h"

static vxr_status find_frame(const vxr_route_finder *finder, const char *option, const char *name,
                             const vxr_frame_id **frame)
{
    const vxr_key_table *frames = &finder->survey->tf.frames;
    *frame = name ? vxr_key_table_find(frames, vxr_chars_of(vxr_without_slash(name))) : NULL;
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

vxr_status vxr_refuse_if_cut(const vxr_ancestry *ancestry)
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
    VXR_TRY(vxr_refuse_if_cut(&above));
    return vxr_fail(VXR_ERROR_ARGUMENT, "no %s transforms join the frames \"%s\" and \"%s\"",
                    route->over == VXR_FIXED_LINKS ? "fixed tf" : "tf", VXR_FRAME_NAME(from),
                    VXR_FRAME_NAME(to));
}

vxr_status vxr_reach_world(vxr_route *route, const vxr_frame_id *from, const vxr_frame_id *world)
{
    route->world = world;
    return follow_tf(route, &route->to_world, from, world);
}

static vxr_status route_static(const vxr_route_finder *finder)
{
    const vxr_frame_id *mount = vxr_tf_tree_mount(finder->route->tree, finder->sensor);
    return vxr_reach_world(finder->route, finder->sensor, finder->world ? finder->world : mount);
}

static bool has_static_tf(const vxr_survey *survey)
{
    for (size_t i = 0; i < survey->topic_count; i++)
        if (survey->topics[i].kind == VXR_MESSAGE_STATIC_TF && survey->topics[i].messages)
            return true;
    return false;
}

vxr_status vxr_refuse_missing_link(const vxr_route_finder *finder, const vxr_frame_id *body)
{
    vxr_tf_tree *tree = finder->route->tree;
    const vxr_frame_id *mount = vxr_tf_tree_mount(tree, finder->sensor);
    char text[1000] = "";
    vxr_append(text, sizeof text,
               "the poses are those of \"%s\", but no transform joins that to \"%s\"",
               VXR_FRAME_NAME(body), VXR_FRAME_NAME(mount));
    if (mount != finder->sensor)
        vxr_append(text, sizeof text, ", which carries \"%s\"", VXR_FRAME_NAME(finder->sensor));
    if (vxr_tf_tree_link(tree, body) && !finder->survey->is_live && !has_static_tf(finder->survey))
        vxr_append(text, sizeof text,
                   ". There is no /tf_static, which of a split bag only the first part has: give "
                   "the folder with all parts, or");
    else
        vxr_append(text, sizeof text,
                   finder->survey->is_live ? ": publish one on /tf_static, or give" : ": give");
    vxr_append(text, sizeof text, " %s with the sensor's pose in \"%s\"",
               VXR_OPTION_SET(finder->namer, "mounting", "FILE"), VXR_FRAME_NAME(body));
    if (finder->route->topic || finder->route->by_file)
        vxr_append(text, sizeof text, ". Only if the two are one frame, give %s \"%s\"",
                   VXR_OPTION(finder->namer, "body_frame"), VXR_FRAME_NAME(finder->sensor));
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s", text);
}

/* A mounting takes the place of tf here. */
static vxr_status reach_body(const vxr_route_finder *finder)
{
    vxr_route *route = finder->route;
    if (finder->has_mounting)
        return VXR_OK;
    const vxr_status status = follow_tf(route, &route->to_body, finder->sensor, finder->body);
    return status == VXR_ERROR_ARGUMENT ? vxr_refuse_missing_link(finder, finder->body) : status;
}

static vxr_status route_by_file(vxr_route_finder *finder)
{
    if (finder->world)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s does not go with %s",
                        VXR_OPTION(finder->namer, "world_frame"),
                        VXR_OPTION(finder->namer, "poses"));
    if (!finder->body)
        finder->body = finder->sensor;
    finder->route->by_file = true;
    return reach_body(finder);
}

/* Pose topics */

/* PoseStamped does not say what it moves. */
static const vxr_frame_id *guess_body(const vxr_route_finder *finder, const vxr_route *route)
{
    vxr_ancestry fixed;
    vxr_tf_tree_climb(route->tree, finder->sensor, VXR_FIXED_LINKS, &fixed);
    const vxr_frame_id *base =
        vxr_key_table_find(&finder->survey->tf.frames, vxr_chars_of("base_link"));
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

vxr_status vxr_route_by_topic(vxr_route_finder *finder, const vxr_tf_edge *edge)
{
    vxr_route *route = finder->route;
    const vxr_frame_id *child = edge->link->child;
    route->topic = edge;
    if (!finder->body && !finder->has_mounting)
        finder->body = child->name.key.length ? child : guess_body(finder, route);
    VXR_TRY(reach_body(finder));
    return vxr_reach_world(route, edge->parent, finder->world ? finder->world : edge->parent);
}

/* The space of the topic that the options name, or NULL. */
static const vxr_tf_space *chosen_space(const vxr_route_finder *finder)
{
    const char *name = finder->options->pose_topic;
    const vxr_surveyed *topic = name ? vxr_survey_find(finder->survey, name) : NULL;
    return topic ? topic->space : NULL;
}

static vxr_status route_by_named_topic(vxr_route_finder *finder)
{
    const vxr_tf_space *space = chosen_space(finder);
    if (space && space->is_tf)
        return vxr_route_by_itself(finder);
    const vxr_tf_edge *edge = space ? vxr_tf_space_main_edge(space) : NULL;
    if (edge)
        return vxr_route_by_topic(finder, edge);

    vxr_names choices = {0};
    for (size_t i = 0; i < finder->survey->tf.spaces.count; i++) {
        space = finder->survey->tf.spaces.records[i];
        if (space->links && (!space->is_tf || space->has_timed))
            vxr_names_add(&choices, space->topic);
    }
    vxr_fail(VXR_ERROR_ARGUMENT, "there is no Odometry, PoseStamped or tf on %s",
             finder->options->pose_topic);
    if (choices.count == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s; nor is there on any other topic", vxr_message());
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s; %s can be %s", vxr_message(),
                    VXR_OPTION(finder->namer, "pose_topic"), choices.text);
}

/* One sensor */

static vxr_status find_tree(const vxr_route_finder *finder, vxr_key_table *trees)
{
    const vxr_tf_survey *tf = &finder->survey->tf;
    const vxr_tf_space *own = chosen_space(finder);
    if (!own || !own->is_tf)
        own = vxr_tf_survey_namespace(tf, vxr_chars_of(finder->topic->name));
    vxr_tf_tree *tree = finder->route->tree =
        vxr_key_table_add(trees, VXR_KEY(own ? own->name.number : -1), sizeof *tree);
    if (!tree)
        return VXR_ERROR_MEMORY;
    if (!tree->tf)
        vxr_tf_tree_start(tree, tf, own);
    return VXR_OK;
}

static vxr_status route_sensor(vxr_route_finder *finder)
{
    if (finder->options->is_static)
        return route_static(finder);
    if (finder->options->poses)
        return route_by_file(finder);
    return finder->options->pose_topic ? route_by_named_topic(finder) : vxr_route_by_itself(finder);
}

/* `given` is the frame that the options say the sensor is at, or NULL. */
static vxr_status find_route(vxr_route_finder *finder, const vxr_frame_id *given)
{
    const bool is_cloud = vxr_kind_has_points(finder->topic->kind);
    finder->route->over = finder->options->is_static ? VXR_FIXED_LINKS : VXR_ANY_LINKS;
    finder->sensor = given ? given : finder->topic->frame;
    if (is_cloud)
        VXR_TRY(vxr_find_cloud_origin(finder, given));
    finder->route->sensor = finder->sensor;
    VXR_TRY(route_sensor(finder));
    return is_cloud && finder->sensor != finder->topic->frame ? vxr_route_cloud(finder) : VXR_OK;
}

/* All sensors */

static vxr_status check_same_world(const vxr_route_finder *finder, const vxr_route *first,
                                   const char *first_name)
{
    const vxr_route *route = finder->route;
    const vxr_recording_options *options = finder->options;
    const bool has_same_name = route->world == first->world;
    if (has_same_name &&
        (!route->world || finder->world || !vxr_tf_trees_clash(first->tree, route->tree)))
        return VXR_OK;
    vxr_fail(VXR_ERROR_ARGUMENT, "nothing joins \"%s\", the world of %s, to \"%s\", that of %s%s",
             VXR_FRAME_NAME(first->world), first_name, VXR_FRAME_NAME(route->world),
             finder->topic->name, has_same_name ? ", which is in another namespace's tf" : "");
    if (!options->is_static && !(has_same_name && route->world->role == VXR_ROLE_MAP))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s; choose one with %s", vxr_message(),
                        VXR_OPTION(finder->namer, "topics"));
    vxr_warn(options->listener, "%s; they are taken to be the same", vxr_message());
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

bool vxr_needs_sensor_frame(const vxr_survey *survey, const vxr_surveyed *topic)
{
    return vxr_kind_has_points(topic->kind) &&
           (vxr_cloud_is_in_world(survey, topic) || topic->frame->role == VXR_ROLE_BODY);
}

vxr_status vxr_routes_find(vxr_routes *routes, vxr_survey *survey, const vxr_source *source)
{
    const vxr_recording_options *options = &source->options;
    vxr_route_finder finder = {survey, options, options->namer, source->in_rig.mounting != NULL};
    const vxr_frame_id *sensor_frame;
    VXR_TRY(find_frame(&finder, "world_frame", options->world_frame, &finder.world));
    VXR_TRY(find_frame(&finder, "body_frame", options->body_frame, &finder.body));
    VXR_TRY(find_frame(&finder, "sensor_frame", options->sensor_frame, &sensor_frame));
    narrow_to_frames(survey, source);

    routes->items = vxr_alloc((size_t)source->sensor_count, sizeof *routes->items, "tf chains");
    if (!routes->items)
        return VXR_ERROR_MEMORY;
    int takers = 0;
    bool places_body = false;
    for (int i = 0; i < source->sensor_count; i++) {
        finder.topic = vxr_survey_topic_of(survey, &source->sensors[i]);
        finder.route = &routes->items[i];
        const bool is_taker = sensor_frame && (source->sensor_count == 1 ||
                                               vxr_needs_sensor_frame(survey, finder.topic));
        takers += is_taker;
        VXR_TRY(find_tree(&finder, &routes->trees));
        VXR_TRY(find_route(&finder, is_taker ? sensor_frame : NULL));
        VXR_TRY(check_same_world(&finder, routes->items, source->sensors[0].name));
        places_body |= finder.route->topic || finder.route->by_file;
    }
    /* A live input also names the body of the poses that it gives out. */
    if (options->body_frame && !places_body && !survey->is_live)
        vxr_warn(options->listener, "%s has no effect, since no pose file or pose topic is read",
                 VXR_OPTION(options->namer, "body_frame"));
    if (sensor_frame && takers == 0)
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "%s is for a single topic, or for clouds that are not in their sensor's frame",
            VXR_OPTION(options->namer, "sensor_frame"));
    return VXR_OK;
}

void vxr_routes_destroy(vxr_routes *routes)
{
    vxr_free(routes->items);
    vxr_key_table_destroy(&routes->trees);
}
