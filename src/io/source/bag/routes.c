/* Where each sensor's poses come from: tf, a pose topic, a pose file, or nowhere. */
#include "chains.h"

typedef struct route_finder {
    const vxr_survey *survey;
    const vxr_tree *tree;
    const vxr_recording_options *options;
    int *via;
    int world, body; /* -1 until given or settled */
} route_finder;

static const char *frame_name(const route_finder *router, int frame)
{
    return router->tree->frames[frame];
}

static vxr_status find_frame(const route_finder *router, const char *flag, const char *name,
                             int *frame)
{
    *frame = name ? vxr_tree_find_frame(router->tree, vxr_span_of(name + (*name == '/'))) : -1;
    if (!name || *frame >= 0)
        return VXR_OK;
    vxr_names choices = {0};
    for (int i = 0; (size_t)i < router->tree->frame_count; i++)
        if (*frame_name(router, i))
            vxr_names_add(&choices, frame_name(router, i));
    return vxr_fail(VXR_ERROR_ARGUMENT, "there is no frame %s; %s can be %s", name, flag,
                    choices.count ? choices.text : "nothing, since no frames are named");
}

static vxr_status add_link(vxr_chain *chain, int edge, bool inverted)
{
    if (chain->count == VXR_MAX_CHAIN)
        return vxr_fail(VXR_ERROR_LIMIT, "a tf chain is longer than %d, which is the limit",
                        VXR_MAX_CHAIN);
    chain->links[chain->count++] = (vxr_link){edge, inverted};
    return VXR_OK;
}

static bool leads_to(const route_finder *router, int from, int to, unsigned rules)
{
    vxr_tree_walk(router->tree, to, rules, router->via);
    return from == to || router->via[from] >= 0;
}

/* Extends the chain from its end. */
static vxr_status follow_tf(const route_finder *router, vxr_chain *chain, int to, unsigned rules)
{
    if (!leads_to(router, chain->world, to, rules))
        return vxr_fail(VXR_ERROR_ARGUMENT, "no %s transforms join the frames \"%s\" and \"%s\"",
                        rules ? "fixed tf" : "tf", frame_name(router, chain->world),
                        frame_name(router, to));
    while (chain->world != to) {
        const int index = router->via[chain->world];
        const vxr_edge *edge = &router->tree->edges[index];
        const bool inverted = edge->child != chain->world;
        VXR_TRY(add_link(chain, index, inverted));
        chain->world = inverted ? edge->child : edge->parent;
    }
    return VXR_OK;
}

/* The frame at the top of what `frame` is bolted to. */
static int mount_of(const route_finder *router, int frame)
{
    return vxr_tree_walk(router->tree, frame, VXR_WALK_UP | VXR_WALK_FIXED, router->via);
}

static vxr_status route_static(const route_finder *router, vxr_chain *chain)
{
    const int world = router->world >= 0 ? router->world : mount_of(router, chain->world);
    return follow_tf(router, chain, world, VXR_WALK_FIXED);
}

static vxr_status reach_body(const route_finder *router, vxr_chain *chain, int body)
{
    const int sensor = chain->world;
    const vxr_status status = follow_tf(router, chain, body, VXR_WALK_ANY);
    if (status != VXR_ERROR_ARGUMENT)
        return status;
    return vxr_fail(status,
                    "the poses are those of \"%s\", but %s; if they are the sensor's own, give "
                    "--body-frame \"%s\"",
                    frame_name(router, body), vxr_message(), frame_name(router, sensor));
}

static vxr_status route_by_file(route_finder *router, vxr_chain *chain)
{
    if (router->world >= 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "--world-frame does not go with --poses");
    if (router->body < 0)
        router->body = chain->world;
    VXR_TRY(reach_body(router, chain, router->body));
    chain->world = -1;
    return add_link(chain, VXR_POSE_FILE, false);
}

/* PoseStamped does not say what it moves. */
static int guess_body(const route_finder *router, const vxr_edge *edge, int sensor)
{
    const int mount = mount_of(router, sensor);
    const int base = vxr_tree_find_frame(router->tree, vxr_span_of("base_link"));
    const int body = base >= 0 && router->via[base] >= 0 ? base
                     : mount == edge->parent             ? sensor
                                                         : mount;
    if (body != sensor)
        vxr_warn(router->options->listener,
                 "%s does not say what it moves; taking \"%s\", unless --body-frame says otherwise",
                 router->survey->bag.topics[edge->origin].name, frame_name(router, body));
    return body;
}

static vxr_status route_by_topic(route_finder *router, vxr_chain *chain, int index)
{
    const vxr_edge *edge = &router->tree->edges[index];
    if (router->body < 0)
        router->body =
            *frame_name(router, edge->child) ? edge->child : guess_body(router, edge, chain->world);
    VXR_TRY(reach_body(router, chain, router->body));
    VXR_TRY(add_link(chain, index, false));
    chain->world = edge->parent;
    return router->world < 0 ? VXR_OK : follow_tf(router, chain, router->world, VXR_WALK_ANY);
}

/* The edge with the most poses among a topic's, or -1. */
static int main_edge(const vxr_tree *tree, int topic)
{
    int best = -1;
    for (int i = 0; (size_t)i < tree->edge_count; i++)
        if (tree->edges[i].origin == topic &&
            (best < 0 || tree->edges[i].track.count > tree->edges[best].track.count))
            best = i;
    return best;
}

/* Lists the pose topics, or those that move `child` if that is not -1; *edge is one of them. */
static vxr_names list_pose_topics(const route_finder *router, int child, int *edge)
{
    vxr_names names = {0};
    for (int i = 0; (size_t)i < router->survey->topic_count; i++) {
        const int index =
            vxr_kind_has_poses(router->survey->topics[i].kind) ? main_edge(router->tree, i) : -1;
        if (index >= 0 && (child < 0 || router->tree->edges[index].child == child)) {
            vxr_names_add(&names, router->survey->bag.topics[i].name);
            *edge = index;
        }
    }
    return names;
}

static vxr_status route_by_named_topic(route_finder *router, vxr_chain *chain)
{
    const int topic = vxr_survey_find(router->survey, router->options->pose_topic);
    int edge = topic < 0 ? -1 : main_edge(router->tree, topic);
    if (edge >= 0)
        return route_by_topic(router, chain, edge);
    const vxr_names choices = list_pose_topics(router, -1, &edge);
    return vxr_fail(VXR_ERROR_ARGUMENT, "there is no Odometry or PoseStamped on %s; %s%s",
                    router->options->pose_topic,
                    choices.count ? "--pose-topic can be " : "nor is there on any other topic",
                    choices.text);
}

/* A frame that changes its parent has several roots above it. */
static vxr_status find_root(const route_finder *router, int frame, int *root)
{
    const vxr_tree *tree = router->tree;
    vxr_names roots = {0};
    *root = vxr_tree_walk(tree, frame, VXR_WALK_UP, router->via);
    for (int i = 0; (size_t)i < tree->frame_count; i++) {
        bool is_root = router->via[i] >= 0;
        for (size_t k = 0; is_root && k < tree->edge_count; k++)
            is_root = tree->edges[k].origin != VXR_TF || tree->edges[k].child != i;
        if (is_root) {
            vxr_names_add(&roots, frame_name(router, i));
            *root = i;
        }
    }
    if (roots.count <= 1)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "tf places \"%s\" in several worlds; choose with --world-frame from %s",
                    frame_name(router, frame), roots.text);
}

/* Nothing moves. That is believable of a camera that somebody has placed in a world. */
static vxr_status accept_standstill(const route_finder *router, const vxr_chain *chain, int sensor)
{
    const vxr_span world = vxr_span_of(vxr_path_name(frame_name(router, chain->world)));
    const bool is_placed = router->world >= 0 || vxr_span_is(world, "map") ||
                           vxr_span_is(world, "world") || vxr_span_is(world, "odom");
    if (is_placed && chain->count > 0)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "there are no poses: nothing in /tf moves the frame \"%s\", and there is no "
                    "Odometry or PoseStamped; give --poses FILE, or --static for a camera that "
                    "never moves",
                    frame_name(router, sensor));
}

static vxr_status route_by_itself(route_finder *router, vxr_chain *chain)
{
    const int sensor = chain->world;
    int world = router->world, edge = -1;
    if (world < 0)
        VXR_TRY(find_root(router, sensor, &world));
    const bool is_joined = leads_to(router, sensor, world, VXR_WALK_ANY);
    const bool moves = is_joined && !leads_to(router, sensor, world, VXR_WALK_FIXED);

    /* tf may move a head on a body, and leave the body to a pose topic. */
    vxr_names topics = {0};
    if (!moves || router->world < 0)
        topics = list_pose_topics(router, moves ? world : -1, &edge);
    if (topics.count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "there are several topics of poses; choose with --pose-topic from %s",
                        topics.text);
    if (topics.count == 1)
        return route_by_topic(router, chain, edge);
    VXR_TRY(follow_tf(router, chain, world, VXR_WALK_ANY));
    return moves ? VXR_OK : accept_standstill(router, chain, sensor);
}

static vxr_status route(route_finder *router, vxr_chain *chain)
{
    if (router->options->is_static)
        return route_static(router, chain);
    if (router->options->poses)
        return route_by_file(router, chain);
    return router->options->pose_topic ? route_by_named_topic(router, chain)
                                       : route_by_itself(router, chain);
}

static vxr_status route_all(route_finder *router, const vxr_source *source, vxr_chain *chains)
{
    const vxr_recording_options *options = router->options;
    VXR_TRY(find_frame(router, "--world-frame", options->world_frame, &router->world));
    VXR_TRY(find_frame(router, "--body-frame", options->body_frame, &router->body));
    for (int i = 0; i < source->sensor_count; i++) {
        const int topic = vxr_survey_topic_of(router->survey, &source->sensors[i]);
        chains[i].world = router->survey->topics[topic].frame;
        VXR_TRY(route(router, &chains[i]));
        if (chains[i].world == chains[0].world)
            continue;
        vxr_fail(VXR_ERROR_ARGUMENT, "nothing joins \"%s\", the world of %s, to \"%s\", that of %s",
                 frame_name(router, chains[0].world), source->sensors[0].name,
                 frame_name(router, chains[i].world), source->sensors[i].name);
        if (!options->is_static)
            return vxr_fail(VXR_ERROR_ARGUMENT, "%s; choose one with --topic", vxr_message());
        vxr_warn(options->listener, "%s; they are taken to be the same", vxr_message());
    }
    return VXR_OK;
}

vxr_status vxr_find_routes(const vxr_survey *survey, const vxr_source *source, vxr_chain *chains)
{
    route_finder router = {survey, &survey->tree, &source->options,
                           vxr_alloc(2 * survey->tree.frame_count, sizeof(int), "tf frames")};
    const vxr_status status = router.via ? route_all(&router, source, chains) : VXR_ERROR_MEMORY;
    vxr_free(router.via);
    return status;
}
