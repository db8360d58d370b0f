/* A cloud that was carried into another frame before it was recorded has lost where its rays start.
 * That is found among the tf frames, by their names. */
#include "route_finder.h"

/* Metres. Frames this close are one sensor's, or as good as that. */
static const double same_place = 0.1;

/* The frame that moves in `world`, if there is just one. */
static const vxr_frame_id *only_traveller(const vxr_survey *survey, const vxr_frame_id *world,
                                          bool *any)
{
    const vxr_frame_id *found = NULL;
    *any = false;
    for (const vxr_tf_edge *edge = survey->tf.travellers; edge; edge = edge->next_traveller) {
        const vxr_frame_id *child = edge->link->child;
        if (edge->parent != world || child == found || child->name.key.length == 0)
            continue;
        if (*any)
            return NULL;
        *any = true;
        found = child;
    }
    return found;
}

bool vxr_cloud_is_in_world(const vxr_survey *survey, const vxr_surveyed *cloud)
{
    const vxr_frame_role role = cloud->frame->role;
    bool holds_travellers = false;
    if (role == VXR_ROLE_UNKNOWN)
        only_traveller(survey, cloud->frame, &holds_travellers);
    return vxr_role_is_world(role) || holds_travellers;
}

/* The frames that are most like the cloud's sensor, of those tried so far. */
typedef struct likeliest {
    const vxr_frame_id *frame, *root; /* of the first */
    int likeness;
    vxr_pose pose;
    bool agree; /* on the place */
    vxr_names names;
} likeliest;

enum {
    OF_ITS_KIND = 1,
    SHARED_WORD = 2,
    JOINED = 1 << 12,
};

static int likeness_of(const vxr_route_finder *finder, const vxr_frame_id *frame)
{
    static const char *const camera_words[] = {"cam", "depth", "stereo", "zed", NULL};
    const vxr_route *route = finder->route;
    const char *topic = finder->topic->name;
    const bool is_of_its_kind =
        (frame->role != VXR_ROLE_LIDAR) == vxr_name_holds(topic, camera_words);
    return OF_ITS_KIND * is_of_its_kind +
           SHARED_WORD * vxr_shared_words(frame->name.key.start, topic) +
           JOINED * vxr_tf_tree_joins(route->tree, frame, finder->topic->frame, route->over, NULL);
}

static void try_frame(const vxr_route_finder *finder, const vxr_frame_id *frame, likeliest *best)
{
    const int likeness = likeness_of(finder, frame);
    if (best->frame && likeness < best->likeness)
        return;
    vxr_pose pose;
    const vxr_frame_id *root = vxr_tf_tree_first_pose(finder->route->tree, frame, &pose);
    if (!best->frame || likeness > best->likeness)
        *best = (likeliest){frame, root, likeness, pose, true};
    best->agree &= root == best->root && vxr_pose_distance(&pose, &best->pose) <= same_place;
    vxr_names_add(&best->names, VXR_FRAME_NAME(frame));
}

static likeliest find_likeliest(const vxr_route_finder *finder)
{
    const vxr_key_table *frames = &finder->survey->tf.frames;
    likeliest best = {0};
    for (size_t i = 0; i < frames->count; i++) {
        const vxr_frame_id *frame = frames->records[i];
        if (vxr_role_is_sensor(frame->role) && vxr_tf_tree_link(finder->route->tree, frame))
            try_frame(finder, frame, &best);
    }
    return best;
}

static void take_origin(vxr_route_finder *finder, const vxr_frame_id *origin)
{
    finder->sensor = origin;
    vxr_warn(
        finder->options->listener,
        "%s is in the frame \"%s\", which is no sensor's; its rays start from \"%s\", unless %s "
        "says otherwise",
        finder->topic->name, VXR_FRAME_NAME(finder->topic->frame), VXR_FRAME_NAME(origin),
        VXR_OPTION(finder->namer, "sensor_frame"));
}

static vxr_status guess_origin(vxr_route_finder *finder, bool is_in_world)
{
    const vxr_frame_id *frame = finder->topic->frame;
    const bool may_move = is_in_world && !finder->options->is_static;
    likeliest best = find_likeliest(finder);
    /* A body's frame may well be its lidar's own, so that needs more than a camera nearby. */
    if (best.likeness < (may_move ? 0 : JOINED + !is_in_world))
        best = (likeliest){0};
    bool any;
    const vxr_frame_id *origin = best.agree ? best.frame
                                 : may_move && !best.frame
                                     ? only_traveller(finder->survey, frame, &any)
                                     : NULL;
    if (origin)
        take_origin(finder, origin);
    if (origin || (!is_in_world && !best.frame))
        return VXR_OK;

    vxr_fail(
        VXR_ERROR_ARGUMENT,
        "%s is in the frame \"%s\", which does not say where its rays start; name the sensor's "
        "frame with %s%s%s",
        finder->topic->name, VXR_FRAME_NAME(frame), VXR_OPTION(finder->namer, "sensor_frame"),
        best.frame ? ", such as " : "", best.names.text);
    if (may_move)
        return VXR_ERROR_ARGUMENT;
    vxr_warn(finder->options->listener, "%s; until then they start from that frame's origin",
             vxr_message());
    return VXR_OK;
}

vxr_status vxr_find_cloud_origin(vxr_route_finder *finder, const vxr_frame_id *given)
{
    const bool is_in_world = vxr_cloud_is_in_world(finder->survey, finder->topic);
    if (given)
        finder->sensor = given;
    else if (is_in_world || finder->topic->frame->role == VXR_ROLE_BODY)
        VXR_TRY(guess_origin(finder, is_in_world));
    finder->route->cloud_is_placed = is_in_world && finder->sensor != finder->topic->frame;
    return VXR_OK;
}

vxr_status vxr_route_cloud(const vxr_route_finder *finder)
{
    vxr_route *route = finder->route;
    const vxr_frame_id *frame = finder->topic->frame;
    if (vxr_tf_tree_joins(route->tree, frame, finder->sensor, route->over, NULL)) {
        route->from_cloud = (vxr_leg){frame, finder->sensor};
        return VXR_OK;
    }
    /* A name that tf does not know, and that is no world's, is just another for the sensor. */
    if (!route->cloud_is_placed)
        return VXR_OK;
    if (finder->has_mounting || finder->options->is_static ||
        (route->world && !vxr_tf_tree_joins(route->tree, frame, route->world, route->over, NULL)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "no transforms join \"%s\", the frame of %s, to its sensor's, \"%s\"",
                        VXR_FRAME_NAME(frame), finder->topic->name, VXR_FRAME_NAME(finder->sensor));
    route->from_cloud = (vxr_leg){frame, route->world ? route->world : frame};
    route->cloud_goes_by_world = true;
    return VXR_OK;
}
