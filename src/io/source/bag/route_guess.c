/* A route for a sensor, where no option says whether tf or a pose topic moves it. */
#include "route_finder.h"

/* Worlds */

/* Of two publishers that place one child at once, the chosen world picks one. */
static void settle_contests(const vxr_route_finder *finder, const vxr_frame_id *start)
{
    vxr_tf_tree *tree = finder->route->tree;
    vxr_ancestry above;
    vxr_tf_tree_climb(tree, start, VXR_ANY_LINKS, &above);
    for (int i = 0; i < above.count; i++) {
        vxr_tf_link *link = above.links[i];
        if (!link || !vxr_tf_link_rival(link))
            continue;
        for (vxr_tf_edge *edge = link->edges; edge; edge = edge->next)
            edge->is_unused =
                !vxr_tf_tree_joins(tree, edge->parent, finder->world, VXR_ANY_LINKS, NULL);
        vxr_tf_link_drop_unused(link);
    }
}

static vxr_status refuse_rival_namespaces(const vxr_route_finder *finder, const vxr_frame_id *top)
{
    vxr_names topics = {0};
    for (const vxr_tf_link *link = top->links; link; link = link->next_of_child)
        if (vxr_tf_tree_may_borrow(finder->route->tree, link->space))
            vxr_names_add(&topics, link->space->topic);
    if (topics.count == 0)
        return VXR_OK;
    return vxr_fail(
        VXR_ERROR_ARGUMENT,
        "several tf trees place \"%s\", and %s is in the namespace of none; choose with "
        "%s from %s",
        VXR_FRAME_NAME(top), finder->topic->name, VXR_OPTION(finder->namer, "pose_topic"),
        topics.text);
}

/* A frame that changes its parent may have several roots above it. */
static vxr_status find_root(const vxr_route_finder *finder, const vxr_frame_id *start,
                            const vxr_frame_id **root)
{
    vxr_ancestry above;
    vxr_tf_tree_climb(finder->route->tree, start, VXR_ANY_LINKS, &above);
    VXR_TRY(vxr_refuse_if_cut(&above));
    vxr_names roots = {0};
    for (int i = 0; i < above.count; i++) {
        if (!above.links[i]) {
            *root = above.frames[i];
            VXR_TRY(refuse_rival_namespaces(finder, *root));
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
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "tf places \"%s\" in several worlds; choose with %s from %s",
                    VXR_FRAME_NAME(start), VXR_OPTION(finder->namer, "world_frame"), roots.text);
}

/* Pose topics */

typedef struct pose_topics {
    vxr_names names;
    const vxr_tf_edge *edge; /* of one of them */
} pose_topics;

/* The pose topics that could be this sensor's, by what they say they move. */
typedef struct pose_choices {
    pose_topics of_root, of_mount, of_relative; /* the top of its tree; above it; joined to it */
    pose_topics unnamed, of_stranger;
    pose_topics unlikely; /* never taken unasked */
} pose_choices;

/* Goals and commands have the types of poses, and say nothing of where anything is. */
static bool is_a_wish(const char *topic)
{
    static const char *const words[] = {
        "goal",    "initialpose", "initial_pose", "target",    "setpoint", "waypoint", "desired",
        "command", "cmd",         "carrot",       "lookahead", "clicked",  NULL};
    return vxr_name_holds(vxr_path_name(topic), words) || strstr(topic, "/setpoint_");
}

/* A pose that does not say what it moves, in a frame of the sensor's own chain, is that of a marker
 * or an object. A world's frame is left to be weighed. */
static bool is_of_something_seen(const vxr_ancestry *above, const vxr_tf_edge *edge)
{
    const vxr_frame_id *parent = edge->parent;
    return edge->link->child->name.key.length == 0 && parent->name.key.length > 0 &&
           !vxr_role_is_world(parent->role) && vxr_ancestry_find(above, parent) >= 0;
}

static pose_topics *choice_for(const vxr_route_finder *finder, const vxr_ancestry *above,
                               const vxr_tf_edge *edge, pose_choices *choices)
{
    const vxr_frame_id *child = edge->link->child;
    if (is_a_wish(edge->link->space->topic) || is_of_something_seen(above, edge))
        return &choices->unlikely;
    const int position = vxr_ancestry_find(above, child);
    if (child->name.key.length == 0)
        return &choices->unnamed;
    if (position >= 0)
        return above->links[position] ? &choices->of_mount : &choices->of_root;
    return vxr_tf_tree_joins(finder->route->tree, above->frames[0], child, VXR_ANY_LINKS, NULL)
               ? &choices->of_relative
               : &choices->of_stranger;
}

static void sort_pose_topics(const vxr_route_finder *finder, const vxr_frame_id *start,
                             pose_choices *choices)
{
    const vxr_tf_survey *tf = &finder->survey->tf;
    vxr_tf_tree *tree = finder->route->tree;
    vxr_ancestry above;
    vxr_tf_tree_climb(tree, start, VXR_ANY_LINKS, &above);
    for (const vxr_tf_space *space = tf->pose_spaces; space; space = space->next_of_poses) {
        if (!vxr_tf_tree_covers(tree, space->home))
            continue;
        const vxr_tf_edge *edge = vxr_tf_space_main_edge(space);
        pose_topics *topics = edge ? choice_for(finder, &above, edge, choices) : NULL;
        if (topics) {
            vxr_names_add(&topics->names, space->topic);
            topics->edge = edge;
        }
    }
}

static void join_topics(pose_topics *all, const pose_topics *more)
{
    if (!more->edge)
        return;
    vxr_names_add(&all->names, more->names.text);
    all->names.count += more->names.count - 1;
    all->edge = more->edge;
}

/* What tf does for a sensor. */
typedef enum tf_verdict {
    TF_MOVES_IT,
    TF_PLACES_IT, /* in a world, for all time */
    TF_LEAVES_IT,
} tf_verdict;

/* tf may move a head on a body, and leave the body to a pose topic. A topic beats a chain that is
 * complete only if it names a frame of that chain as what it moves. */
static pose_topics weigh_topics(const vxr_route_finder *finder, const pose_choices *choices,
                                tf_verdict verdict)
{
    pose_topics topics = {0};
    if (verdict != TF_MOVES_IT)
        join_topics(&topics, &choices->of_mount);
    if (verdict != TF_MOVES_IT || !finder->world)
        join_topics(&topics, &choices->of_root);
    if (verdict == TF_LEAVES_IT) {
        join_topics(&topics, &choices->of_relative);
        join_topics(&topics, &choices->unnamed);
    }
    return verdict == TF_LEAVES_IT && !topics.edge ? choices->of_stranger : topics;
}

/* Bodies that tf moves */

static bool is_likelier_body(const vxr_tf_edge *edge, const vxr_tf_edge *other)
{
    const bool is_body = edge->link->child->role == VXR_ROLE_BODY;
    if (is_body != (other->link->child->role == VXR_ROLE_BODY))
        return is_body;
    return edge->travel > other->travel;
}

/* The likeliest body of those that tf moves in another tree than the sensor's, or NULL. */
static const vxr_frame_id *find_lost_body(const vxr_route_finder *finder, int *count)
{
    vxr_tf_tree *tree = finder->route->tree;
    const vxr_tf_edge *best = NULL;
    *count = 0;
    for (const vxr_tf_edge *edge = finder->survey->tf.travellers; edge;
         edge = edge->next_traveller) {
        const vxr_frame_id *child = edge->link->child;
        if (edge->is_unused || vxr_tf_tree_link(tree, child) != edge->link ||
            vxr_role_is_world(child->role) ||
            vxr_tf_tree_joins(tree, finder->sensor, child, VXR_ANY_LINKS, NULL))
            continue;
        ++*count;
        best = !best || is_likelier_body(edge, best) ? edge : best;
    }
    return best ? best->link->child : NULL;
}

static vxr_status refuse_standstill(const vxr_route_finder *finder, const pose_choices *choices)
{
    int count;
    const vxr_frame_id *body = find_lost_body(finder, &count);
    if (body)
        return vxr_refuse_missing_link(finder, body);
    finder->route->lacks_motion = true;
    char topics[1000] = "there is no Odometry or PoseStamped";
    if (choices->unlikely.edge)
        snprintf(topics, sizeof topics, "%s seems not to be about it (if it is, name it with %s)",
                 choices->unlikely.names.text, VXR_OPTION(finder->namer, "pose_topic"));
    return vxr_fail(
        VXR_ERROR_ARGUMENT,
        "there are no poses: nothing in /tf moves the frame \"%s\", and %s; give %s, or "
        "%s to find them, or %s for a camera that never moves",
        VXR_FRAME_NAME(finder->sensor), topics,
        finder->survey->is_live ? "it odometry on /tf"
                                : VXR_OPTION_SET(finder->namer, "poses", "FILE"),
        VXR_OPTION_SET(finder->namer, "track", "true"),
        VXR_OPTION_SET(finder->namer, "is_static", "true"));
}

/* Where tf starts: at the sensor, or with a mounting at the body that carries it. */
static vxr_status find_start(const vxr_route_finder *finder, const vxr_frame_id **start)
{
    *start = finder->sensor;
    if (!finder->has_mounting)
        return VXR_OK;
    int count = 0;
    const vxr_frame_id *body = finder->body ? finder->body : find_lost_body(finder, &count);
    if (count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "tf moves several frames, such as \"%s\"; name the one that the sensor is "
                        "mounted on with %s",
                        VXR_FRAME_NAME(body), VXR_OPTION(finder->namer, "body_frame"));
    *start = body ? body : *start;
    return VXR_OK;
}

/* Something else in the bag moves, which tf's answer leaves out. */
static void warn_of_other_motion(const vxr_route_finder *finder, const pose_choices *choices,
                                 tf_verdict verdict)
{
    const vxr_frame_id *world = finder->route->world;
    const bool has_world = finder->world || vxr_role_is_world(world->role);
    const vxr_tf_edge *stray = choices->unnamed.edge;
    if (stray && stray->varies && (verdict == TF_PLACES_IT || !has_world))
        vxr_warn(finder->options->listener,
                 "taking the poses of %s from tf, in \"%s\", and not from %s; %s chooses otherwise",
                 finder->topic->name, VXR_FRAME_NAME(world), choices->unnamed.names.text,
                 VXR_OPTION(finder->namer, "pose_topic"));
    int count;
    const vxr_frame_id *body = has_world ? NULL : find_lost_body(finder, &count);
    if (body && body->role == VXR_ROLE_BODY)
        vxr_warn(finder->options->listener,
                 "the map is made in \"%s\", since no transform joins that to \"%s\", which tf "
                 "moves; if it rides on it, a link is missing and the map is wrong",
                 VXR_FRAME_NAME(world), VXR_FRAME_NAME(body));
}

/* That nothing moves is believable of a camera that somebody has placed in a world. */
static tf_verdict judge_tf(const vxr_route_finder *finder, const vxr_frame_id *start,
                           const vxr_frame_id *world)
{
    vxr_tf_tree *tree = finder->route->tree;
    if (start == world || !vxr_tf_tree_joins(tree, start, world, VXR_ANY_LINKS, NULL))
        return TF_LEAVES_IT;
    if (!vxr_tf_tree_joins(tree, start, world, VXR_FIXED_LINKS, NULL))
        return TF_MOVES_IT;
    return finder->world || vxr_role_is_world(world->role) ? TF_PLACES_IT : TF_LEAVES_IT;
}

vxr_status vxr_route_by_itself(vxr_route_finder *finder)
{
    const vxr_frame_id *start, *world = finder->world;
    VXR_TRY(find_start(finder, &start));
    if (world)
        settle_contests(finder, start);
    else
        VXR_TRY(find_root(finder, start, &world));
    const tf_verdict verdict = judge_tf(finder, start, world);

    pose_choices choices = {0};
    if (!finder->options->pose_topic)
        sort_pose_topics(finder, start, &choices);
    const pose_topics topics = weigh_topics(finder, &choices, verdict);
    if (topics.names.count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "there are several topics of poses; choose with %s from %s",
                        VXR_OPTION(finder->namer, "pose_topic"), topics.names.text);
    if (topics.edge)
        return vxr_route_by_topic(finder, topics.edge);

    VXR_TRY(vxr_reach_world(finder->route, start, world));
    if (verdict == TF_LEAVES_IT)
        return refuse_standstill(finder, &choices);
    warn_of_other_motion(finder, &choices, verdict);
    return VXR_OK;
}
