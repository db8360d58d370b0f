#include "tf_warnings.h"

#include <inttypes.h>
#include <math.h>

/* Seconds. Two topics' latencies seldom differ by more. */
static const double most_skew = 0.4;

/* More than a slip or two. */
static bool is_habit(uint64_t slips, uint64_t messages)
{
    return slips >= 3 && 20 * slips >= messages;
}

vxr_status vxr_check_edge(const vxr_tf_edge *edge, vxr_listener listener)
{
    if (edge->stamps.count == 0)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s gives no pose: its numbers are not finite, or not a unit quaternion",
                        vxr_label_edge(edge).text);
    if (edge->invalid)
        vxr_warn(listener,
                 "passing over %" PRIu64 " poses of %s that are not finite, or have no unit "
                 "quaternion",
                 edge->invalid, vxr_label_edge(edge).text);
    if (edge->is_static)
        return VXR_OK;
    if (is_habit(edge->zigzags, edge->stamps.count))
        vxr_warn(listener,
                 "%s jumps back and forth %" PRIu64 " times, as if two nodes published it; frames "
                 "may get wrong poses",
                 vxr_label_edge(edge).text, edge->zigzags);
    else if (is_habit(edge->restatements, edge->stamps.count))
        vxr_warn(listener,
                 "%s repeats a time with another pose %" PRIu64 " times; the last of each is used",
                 vxr_label_edge(edge).text, edge->restatements);
    return VXR_OK;
}

void vxr_warn_about_link(const vxr_tf_link *link, const vxr_surveyed *frames,
                         const vxr_recording_options *options)
{
    if (!link->space->is_tf)
        return;
    int statics = 0, timed = 0;
    bool is_replaced = false;
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next) {
        ++*(edge->is_static ? &statics : &timed);
        is_replaced |= edge->is_static && edge->varies && edge->changed > frames->first_received;
    }
    const vxr_tf_edge *rival = vxr_tf_link_rival(link);
    if (rival)
        vxr_warn(
            options->listener,
            "tf gives \"%s\" several parents at once, \"%s\" among them; as in tf2, each holds "
            "until the next transform, so frames may get wrong poses",
            VXR_FRAME_NAME(link->child), VXR_FRAME_NAME(rival->parent));
    else if (statics && timed && vxr_tf_link_moves(link))
        vxr_warn(options->listener,
                 "\"%s\" has both static and timed transforms; the timed ones hold wherever they "
                 "reach",
                 VXR_FRAME_NAME(link->child));
    else if (is_replaced || statics > 1)
        vxr_warn(options->listener,
                 "the static transform of \"%s\" is replaced after the first frame; as in tf2, "
                 "earlier frames have the old one, and %s can leave them out",
                 VXR_FRAME_NAME(link->child), VXR_OPTION(options->namer, "start"));
}

void vxr_warn_about_stamps(const vxr_surveyed *frames, const vxr_tf_link *const *links,
                           size_t count, vxr_listener listener)
{
    if (is_habit(frames->clock.repeats, frames->stamps.count))
        vxr_warn(listener,
                 "%" PRIu64 " of the %" PRIu64 " frames of %s repeat the time of the one before, "
                 "and so get its pose",
                 frames->clock.repeats, frames->stamps.count, frames->name);

    /* Some links are dated ahead on purpose, so one that agrees is enough. */
    const vxr_tf_link *nearest = NULL;
    double skew = INFINITY;
    for (size_t i = 0; i < count && frames->clock.run_count == 0; i++) {
        const double ahead =
            vxr_clock_latency(&links[i]->clock) - vxr_clock_latency(&frames->clock);
        if (links[i]->clock.run_count == 0 && fabs(ahead) < fabs(skew)) {
            nearest = links[i];
            skew = ahead;
        }
    }
    if (nearest && fabs(skew) > most_skew)
        vxr_warn(listener,
                 "the stamps of %s are %.3f s %s those of %s that were recorded with them; unless "
                 "that is latency, they come from two clocks, and frames get wrong poses",
                 frames->name, fabs(skew), skew > 0 ? "ahead of" : "behind",
                 vxr_label_edge(nearest->edges).text);
}

void vxr_warn_about_namespaces(const vxr_route *route, const vxr_surveyed *frames,
                               const vxr_recording_options *options)
{
    const vxr_tf_tree *tree = route->tree;
    for (int i = tree->unborrowed; i < tree->count && route->over == VXR_ANY_LINKS; i++)
        if (tree->spaces[i]->has_timed && tree->spaces[i]->has_sensors)
            vxr_warn(options->listener,
                     "%s takes poses from %s, whose namespace has sensors of its own; if that is "
                     "another robot, the map is wrong",
                     frames->name, tree->spaces[i]->topic);
}

/* A camera does not look at the sky. But z is up only in a robot's world: a visual odometry's may
 * be the first camera frame. */
static bool has_z_up(vxr_tf_tree *tree, const vxr_frame_id *frame)
{
    vxr_pose pose;
    vxr_tf_tree_first_pose(tree, frame, &pose);
    vxr_ancestry above;
    vxr_tf_tree_climb(tree, frame, VXR_ANY_LINKS, &above);
    bool is_on_robot = false;
    for (int i = 0; i < above.count; i++)
        is_on_robot |= above.frames[i]->role == VXR_ROLE_BODY;
    const bool is_raised =
        pose.matrix[2][3] > 0.1 && vxr_role_is_world(above.frames[above.count - 1]->role);
    return above.count > 1 && pose.matrix[2][2] > 0.7 &&
           (is_on_robot || is_raised || strcasestr(frame->name.key.start, "link"));
}

void vxr_warn_about_axes(const vxr_route *route, const vxr_surveyed *depth,
                         const vxr_recording_options *options)
{
    const vxr_frame_id *frame = route->sensor;
    /* The options' axes are those of poses that place the camera itself, if there are such. */
    const bool by_tf_alone = !route->topic && !route->by_file;
    if (!by_tf_alone && route->to_body.from == route->to_body.to)
        return;
    const bool is_optical = frame->role == VXR_ROLE_OPTICAL;
    if (is_optical && options->axes != VXR_AXES_OPTICAL &&
        route->to_world.from != route->to_world.to)
        vxr_warn(
            options->listener,
            "%s is in the frame \"%s\", which is named as an optical one, and %s turns it again",
            depth->name, VXR_FRAME_NAME(frame), VXR_OPTION(options->namer, "axes"));
    if (!is_optical && options->axes == VXR_AXES_OPTICAL &&
        (frame->has_optical_child || has_z_up(route->tree, frame)))
        vxr_warn(options->listener,
                 "%s is stamped with the frame \"%s\", which seems to have x forward and z up, "
                 "where depth has z forward; if so, give %s",
                 depth->name, VXR_FRAME_NAME(frame), VXR_OPTION_SET(options->namer, "axes", "ros"));
}
