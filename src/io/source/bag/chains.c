#include "chains.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "io/formats/poses/poses.h"

typedef struct edge_label {
    char text[400];
} edge_label;

static edge_label label_of(const vxr_survey *survey, const vxr_edge *edge)
{
    edge_label label;
    if (edge->origin == VXR_TF)
        snprintf(label.text, sizeof label.text, "tf from \"%s\" to \"%s\"",
                 survey->tree.frames[edge->parent], survey->tree.frames[edge->child]);
    else
        snprintf(label.text, sizeof label.text, "%s", survey->bag.topics[edge->origin].name);
    return label;
}

static vxr_status check_overlap(const char *name, double first, double last,
                                const vxr_sensor *sensor, const vxr_track *frames)
{
    if (first <= frames->last + 1e-6 && frames->first <= last + 1e-6)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "no frame has a pose: the times of %s run from %.3f to %.3f s and those of %s "
                    "from %.3f to %.3f s; they must be on one clock",
                    name, first, last, sensor->name, frames->first, frames->last);
}

static vxr_status check_file(const vxr_chains *chains, const char *path, const vxr_sensor *sensor,
                             const vxr_track *frames)
{
    double first = 0, last = 0;
    const size_t count = vxr_trajectory_span(chains->file, &first, &last);
    if (chains->file_is_timed)
        return check_overlap(path, first, last, sensor, frames);
    if (count == frames->count)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "%s has %zu poses for the %" PRIu64 " frames of %s; there must be one for "
                    "each, since the poses have no times",
                    path, count, frames->count, sensor->name);
}

static bool moves(const vxr_tree *tree, const vxr_chain *chain)
{
    for (int i = 0; i < chain->count; i++)
        if (chain->links[i].edge == VXR_POSE_FILE || tree->edges[chain->links[i].edge].varies)
            return true;
    return false;
}

/* A mount that is repeated on /tf holds for all time, as one on /tf_static does. Only where nothing
 * else moves the sensor does a constant edge say when there are poses. */
static vxr_status start_feed(vxr_chains *chains, int index, const vxr_recording_options *options,
                             bool is_mount)
{
    const vxr_edge *edge = &chains->survey->tree.edges[index];
    vxr_feed *feed = &chains->feeds[index];
    if (feed->is_used)
        return VXR_OK;
    feed->is_used = true;
    feed->inverted = options->invert_poses && edge->origin != VXR_TF;

    const edge_label name = label_of(chains->survey, edge);
    if (edge->track.count == 0)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s gives no pose: its numbers are not finite, or not a unit quaternion",
                        name.text);
    if (edge->invalid)
        vxr_warn(options->listener,
                 "passing over %" PRIu64 " poses of %s that are not finite, or have no unit "
                 "quaternion",
                 edge->invalid, name.text);
    if (!edge->varies && (is_mount || !edge->is_timed || edge->track.count == 1))
        return VXR_OK;
    return vxr_trajectory_create(
        &feed->poses,
        VXR_OPTIONS(vxr_trajectory_options, .max_gap = edge->varies ? options->max_gap : INFINITY));
}

static vxr_status start_chain(vxr_chains *chains, vxr_source *source, int index)
{
    const vxr_survey *survey = chains->survey;
    const vxr_recording_options *options = &source->options;
    const vxr_chain *chain = &chains->chains[index];
    const vxr_sensor *sensor = &source->sensors[index];
    const vxr_track *frames = &survey->topics[vxr_survey_topic_of(survey, sensor)].track;
    const bool others_move = options->is_static || moves(&survey->tree, chain);
    for (int i = 0; i < chain->count; i++) {
        const int link = chain->links[i].edge;
        if (link == VXR_POSE_FILE) {
            VXR_TRY(check_file(chains, options->poses, sensor, frames));
            continue;
        }
        const vxr_edge *edge = &survey->tree.edges[link];
        source->poses_can_be_inverted |= edge->origin != VXR_TF;
        VXR_TRY(start_feed(chains, link, options, others_move));
        if (chains->feeds[link].poses)
            VXR_TRY(check_overlap(label_of(survey, edge).text, edge->track.first, edge->track.last,
                                  sensor, frames));
    }
    return VXR_OK;
}

static vxr_status read_file(vxr_chains *chains, vxr_source *source)
{
    vxr_poses poses = {0};
    vxr_status status = vxr_poses_read(&poses, source->options.poses, &source->options);
    if (status == VXR_OK)
        status = vxr_poses_trajectory(&poses, chains->max_gap, &chains->file);
    chains->file_is_timed = poses.timed;
    source->poses_can_be_inverted = source->poses_are_text = true;
    vxr_poses_destroy(&poses);
    return status;
}

static vxr_status start_chains(vxr_chains *chains, vxr_source *source)
{
    const vxr_survey *survey = chains->survey;
    VXR_TRY(vxr_find_routes(survey, source, chains->chains));
    for (int i = 0; i < source->sensor_count; i++)
        VXR_TRY(start_chain(chains, source, i));
    if (source->options.invert_poses && !source->poses_can_be_inverted)
        return vxr_fail(VXR_ERROR_ARGUMENT, "--invert-poses is for a pose file or a pose topic");
    for (size_t i = 0; i < survey->topic_count; i++)
        if (survey->topics[i].damaged)
            vxr_warn(source->options.listener, "passing over %" PRIu64 " damaged messages of %s",
                     survey->topics[i].damaged, survey->bag.topics[i].name);
    return VXR_OK;
}

vxr_status vxr_chains_create(vxr_chains *chains, const vxr_survey *survey, vxr_source *source)
{
    *chains = (vxr_chains){
        .survey = survey,
        .max_gap = source->options.max_gap,
        .chains = vxr_alloc((size_t)source->sensor_count, sizeof(vxr_chain), "tf chains"),
        .feeds = vxr_alloc(survey->tree.edge_count + 1, sizeof(vxr_feed), "tf chains")};
    if (!chains->chains || !chains->feeds)
        return VXR_ERROR_MEMORY;
    if (source->options.poses)
        VXR_TRY(read_file(chains, source));
    return vxr_blame(survey->path, start_chains(chains, source));
}

void vxr_chains_destroy(vxr_chains *chains)
{
    for (size_t i = 0; chains->feeds && i < chains->survey->tree.edge_count; i++)
        vxr_trajectory_destroy(&chains->feeds[i].poses);
    vxr_trajectory_destroy(&chains->file);
    vxr_free(chains->feeds);
    vxr_free(chains->chains);
    *chains = (vxr_chains){0};
}

typedef struct feed_target {
    vxr_chains *chains;
    int origin;
} feed_target;

static vxr_status take_transform(void *data, const vxr_transform *transform)
{
    const feed_target *delivery = data;
    const int edge =
        vxr_tree_find_edge(&delivery->chains->survey->tree, delivery->origin, transform);
    vxr_feed *feed = edge < 0 ? NULL : &delivery->chains->feeds[edge];
    if (!feed || !feed->poses || !transform->is_valid)
        return VXR_OK;
    vxr_track_add(&feed->seen, transform->header.time);
    const vxr_pose pose = feed->inverted ? vxr_pose_invert(&transform->pose) : transform->pose;
    return vxr_trajectory_add(feed->poses, transform->header.time, &pose);
}

vxr_status vxr_chains_feed(vxr_chains *chains, const vxr_bag_message *message)
{
    const vxr_message_kind kind = chains->survey->topics[message->topic].kind;
    feed_target delivery = {chains, vxr_origin_of(kind, message->topic)};
    bool whole;
    return vxr_message_transforms(message, kind, take_transform, &delivery, &whole);
}

bool vxr_chains_settled(const vxr_chains *chains, int sensor, double time)
{
    const vxr_chain *chain = &chains->chains[sensor];
    for (int i = 0; i < chain->count; i++) {
        const int edge = chain->links[i].edge;
        if (edge == VXR_POSE_FILE || !chains->feeds[edge].poses)
            continue;
        /* In a track that is in order, the first pose after the time is the nearest. */
        const vxr_track *whole = &chains->survey->tree.edges[edge].track;
        const double reach = whole->lateness > 0 ? chains->max_gap : 2e-6;
        if (vxr_track_horizon(whole, &chains->feeds[edge].seen) < time + reach)
            return false;
    }
    return true;
}

static vxr_lookup find_link(const vxr_chains *chains, int edge, double time, uint64_t position,
                            vxr_pose *pose)
{
    if (edge == VXR_POSE_FILE)
        return vxr_trajectory_find(chains->file, chains->file_is_timed ? time : (double)position,
                                   pose);
    const vxr_edge *surveyed = &chains->survey->tree.edges[edge];
    const vxr_feed *feed = &chains->feeds[edge];
    if (!feed->poses) {
        *pose = feed->inverted ? vxr_pose_invert(&surveyed->value) : surveyed->value;
        return VXR_LOOKUP_FOUND;
    }
    const vxr_lookup lookup = vxr_trajectory_find(feed->poses, time, pose);
    return lookup != VXR_LOOKUP_FOUND && time < surveyed->track.first ? VXR_LOOKUP_BEFORE_FIRST
                                                                      : lookup;
}

vxr_lookup vxr_chains_find(const vxr_chains *chains, int sensor, double time, uint64_t position,
                           vxr_pose *pose)
{
    const vxr_chain *chain = &chains->chains[sensor];
    *pose = vxr_pose_identity();
    for (int i = 0; i < chain->count; i++) {
        vxr_pose step;
        const vxr_lookup lookup = find_link(chains, chain->links[i].edge, time, position, &step);
        if (lookup != VXR_LOOKUP_FOUND)
            return lookup;
        if (chain->links[i].inverted)
            step = vxr_pose_invert(&step);
        *pose = vxr_pose_compose(&step, pose);
    }
    return VXR_LOOKUP_FOUND;
}

void vxr_chains_drop_before(vxr_chains *chains, double time)
{
    for (size_t i = 0; i < chains->survey->tree.edge_count; i++)
        vxr_trajectory_drop_before(chains->feeds[i].poses, time);
}
