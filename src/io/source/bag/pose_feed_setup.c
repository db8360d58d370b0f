/* From routes to the buffers that follow them. */
#include <inttypes.h>

#include "io/formats/poses/poses.h"
#include "pose_feed_state.h"
#include "tf_warnings.h"

/* Checks */

static vxr_status check_overlap(const char *name, double first, double last,
                                const vxr_surveyed *frames)
{
    if (first <= frames->stamps.last + 1e-6 && frames->stamps.first <= last + 1e-6)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "no frame has a pose: the times of %s run from %.3f to %.3f s and those of %s "
                    "from %.3f to %.3f s; they must be on one clock",
                    name, first, last, frames->name, frames->stamps.first, frames->stamps.last);
}

static vxr_status check_file(const vxr_pose_feed *feed, const char *path,
                             const vxr_surveyed *frames)
{
    double first = 0, last = 0;
    const size_t count = vxr_trajectory_span(feed->file, &first, &last);
    if (feed->file_is_timed)
        return check_overlap(path, first, last, frames);
    if (count == frames->stamps.count)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "%s has %zu poses for the %" PRIu64 " frames of %s; there must be one for "
                    "each, since the poses have no times",
                    path, count, frames->stamps.count, frames->name);
}

/* Setting up */

/* What is known while one sensor's route is set up. */
typedef struct route_setup {
    vxr_pose_feed *feed;
    const vxr_recording_options *options;
    const vxr_surveyed *frames;
    vxr_sensor_poses *poses;
    bool moves;
} route_setup;

/* A mount that is repeated on /tf holds for all time, as one on /tf_static does. Only where nothing
 * else moves the sensor does a constant link say when there are poses. */
static bool needs_stamps(const route_setup *setup, const vxr_tf_link *link)
{
    if (vxr_tf_link_moves(link))
        return true;
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next)
        if (edge->is_static || edge->stamps.count == 1)
            return false;
    return !setup->moves && !setup->options->is_static;
}

/* The survey knows what holds for all time, wherever in the bag that lies. */
static vxr_status preload(const route_setup *setup, const vxr_subscriber *taker,
                          const vxr_tf_link *link)
{
    const bool is_new = !taker->next;
    if (is_new)
        vxr_warn_about_link(link, setup->frames, setup->options);
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next) {
        if (!vxr_feed_takes(setup->feed, edge))
            continue;
        VXR_TRY(vxr_check_edge(edge, is_new ? setup->options->listener : (vxr_listener){0}));
        if (edge->is_static || !taker->is_timed) {
            VXR_TRY(vxr_feed_deliver(setup->feed, taker, edge, edge->first, true));
            VXR_TRY(vxr_feed_deliver(setup->feed, taker, edge, edge->last, true));
        }
    }
    return VXR_OK;
}

static vxr_status subscribe(const route_setup *setup, const vxr_keyed_buffer *owner,
                            const vxr_tf_link *link, const vxr_subscriber **found)
{
    vxr_pose_feed *feed = setup->feed;
    vxr_subscriber *taker = vxr_key_table_add(
        &feed->subscribers, VXR_KEY(owner->key.number, link->key.number), sizeof *taker);
    *found = taker;
    if (!taker || taker->buffer)
        return taker ? VXR_OK : VXR_ERROR_MEMORY;
    vxr_fed_link *state = &feed->links[link->key.number];
    *taker = (vxr_subscriber){taker->key, state->subscribers, owner->buffer,
                              .is_timed = needs_stamps(setup, link)};
    state->subscribers = taker;
    VXR_TRY(vxr_tf_frame(taker->buffer, vxr_fed_child_name(link), &taker->child));
    vxr_tf_set_slow(taker->buffer, taker->child,
                    !vxr_tf_link_moves(link) || (link->space->is_tf && link->stamps.slowness > 0));
    return preload(setup, taker, link);
}

static vxr_status use_link(const route_setup *setup, const vxr_keyed_buffer *owner,
                           const vxr_tf_link *link, bool is_needed)
{
    const vxr_subscriber *taker;
    VXR_TRY(subscribe(setup, owner, link, &taker));
    if (!taker->is_timed)
        return VXR_OK;
    VXR_TRY(vxr_sensor_poses_wait_for(setup->poses, link));

    const vxr_tf_edge *edge = link->edges;
    if (!is_needed || edge->next)
        return VXR_OK;
    return check_overlap(vxr_label_edge(edge).text, link->stamps.first, link->stamps.last,
                         setup->frames);
}

static vxr_status start_leg(vxr_pose_feed *feed, vxr_chars key, vxr_chars from, vxr_chars to,
                            vxr_buffer_leg *leg, vxr_keyed_buffer **owner)
{
    if (!(*owner = vxr_key_table_add(&feed->buffers, key, sizeof **owner)))
        return VXR_ERROR_MEMORY;
    if (!(*owner)->buffer)
        VXR_TRY(vxr_tf_create(&(*owner)->buffer, (vxr_tf_options){.max_gap = feed->max_gap}));
    leg->buffer = (*owner)->buffer;
    VXR_TRY(vxr_tf_frame(leg->buffer, from, &leg->from));
    return vxr_tf_frame(leg->buffer, to, &leg->to);
}

static vxr_status use_tf(const route_setup *setup, const vxr_route *route, vxr_leg frames,
                         vxr_buffer_leg *leg)
{
    vxr_tf_path path;
    if (frames.from == frames.to ||
        !vxr_tf_tree_joins(route->tree, frames.from, frames.to, route->over, &path))
        return VXR_OK;
    vxr_keyed_buffer *owner;
    VXR_TRY(start_leg(setup->feed, VXR_KEY(true, route->tree->key.number), frames.from->name.key,
                      frames.to->name.key, leg, &owner));
    for (int i = 0; i < path.count; i++)
        VXR_TRY(use_link(setup, owner, path.links[i], path.is_exact));
    return VXR_OK;
}

static vxr_status use_topic(const route_setup *setup, const vxr_tf_edge *edge)
{
    vxr_keyed_buffer *owner;
    setup->feed->links[edge->link->key.number].only = edge;
    VXR_TRY(start_leg(setup->feed, VXR_KEY(false, edge->key.number), vxr_fed_child_name(edge->link),
                      vxr_fed_parent_name(edge), &setup->poses->topic, &owner));
    return use_link(setup, owner, edge->link, true);
}

static bool leg_moves(const vxr_route *route, vxr_leg leg)
{
    return leg.from != leg.to &&
           !vxr_tf_tree_joins(route->tree, leg.from, leg.to, VXR_FIXED_LINKS, NULL);
}

static vxr_status use_route(vxr_pose_feed *feed, vxr_source *source, int sensor)
{
    const vxr_route *route = &feed->routes->items[sensor];
    const route_setup setup = {
        feed, &source->options, vxr_survey_topic_of(feed->survey, &source->sensors[sensor]),
        &feed->sensors[sensor],
        .moves = route->by_file || (route->topic && route->topic->varies) ||
                 leg_moves(route, route->to_body) || leg_moves(route, route->to_world)};
    *setup.poses =
        (vxr_sensor_poses){*route, .file = feed->file, .file_is_timed = feed->file_is_timed};
    source->poses_can_be_inverted |= route->topic != NULL;
    VXR_TRY(use_tf(&setup, route, route->to_body, &setup.poses->to_body));
    if (route->topic)
        VXR_TRY(use_topic(&setup, route->topic));
    if (route->by_file)
        VXR_TRY(check_file(feed, source->options.poses, setup.frames));
    VXR_TRY(use_tf(&setup, route, route->to_world, &setup.poses->to_world));
    VXR_TRY(use_tf(&setup, route, route->from_cloud, &setup.poses->from_cloud));

    setup.poses->moves = setup.moves;
    setup.poses->follows_time = setup.moves && (!route->by_file || feed->file_is_timed);
    if (setup.poses->follows_time)
        vxr_warn_about_stamps(setup.frames, setup.poses->timed_links, setup.poses->timed_count,
                              source->options.listener);
    vxr_warn_about_namespaces(route, setup.frames, &source->options);
    if (vxr_kind_has_image(setup.frames->kind) && !source->in_rig.mounting)
        vxr_warn_about_axes(route, setup.frames, &source->options);
    return VXR_OK;
}

static bool is_waited_for(const vxr_fed_link *state)
{
    const vxr_subscriber *taker = state->subscribers;
    while (taker && !taker->is_timed)
        taker = taker->next;
    return taker != NULL;
}

static vxr_status make_timeline(vxr_pose_feed *feed, vxr_survey *survey, const vxr_source *source)
{
    vxr_series *series = vxr_alloc(2 * (size_t)source->sensor_count + feed->subscribers.count,
                                   sizeof *series, "tf chains");
    if (!series)
        return VXR_ERROR_MEMORY;
    size_t count = 0;
    for (vxr_surveyed *topic = survey->topics; topic < survey->topics + survey->topic_count;
         topic++)
        if (topic->sensor >= 0 || topic->partner_number >= 0)
            series[count++] = (vxr_series){topic->name, NULL, &topic->clock, &topic->stamps};
    const size_t topics = count;
    for (size_t i = 0; i < survey->tf.links.count; i++) {
        vxr_tf_link *link = survey->tf.links.records[i];
        if (is_waited_for(&feed->links[i]))
            series[count++] = (vxr_series){NULL, link->edges, &link->clock, &link->stamps};
    }
    const vxr_status status =
        vxr_timeline_make(&feed->timeline, series, count, count > topics || feed->file_is_timed,
                          feed->file_is_timed, source->options.listener);
    vxr_free(series);
    return status;
}

/* The survey also knows where each timed edge starts, so a frame before that need not wait to hear
 * of it. */
static vxr_status preload_starts(vxr_pose_feed *feed)
{
    const vxr_key_table *edges = &feed->survey->tf.edges;
    for (size_t i = 0; i < edges->count; i++) {
        const vxr_tf_edge *edge = edges->records[i];
        if (!edge->is_static && edge->stamps.count &&
            is_waited_for(&feed->links[edge->link->key.number]))
            VXR_TRY(vxr_feed_pass_on(feed, edge, vxr_feed_on_timeline(feed, edge, edge->first)));
    }
    return VXR_OK;
}

static vxr_status use_routes(vxr_pose_feed *feed, vxr_survey *survey, vxr_source *source)
{
    const vxr_recording_options *options = &source->options;
    for (int i = 0; i < source->sensor_count; i++)
        VXR_TRY(use_route(feed, source, i));
    VXR_TRY(make_timeline(feed, survey, source));
    VXR_TRY(preload_starts(feed));
    if (options->invert_poses && !source->poses_can_be_inverted)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for a pose file or a pose topic",
                        VXR_OPTION(options->namer, "invert_poses"));
    for (size_t i = 0; i < survey->topic_count; i++)
        if (survey->topics[i].damaged)
            vxr_warn(options->listener, "passing over %" PRIu64 " damaged messages of %s",
                     survey->topics[i].damaged, survey->topics[i].name);
    return VXR_OK;
}

static vxr_status read_file(vxr_pose_feed *feed, vxr_source *source)
{
    vxr_poses poses = {0};
    vxr_status status = vxr_poses_read(&poses, source->options.poses, &source->options);
    if (status == VXR_OK)
        status = vxr_poses_trajectory(&poses, feed->max_gap, &feed->file);
    feed->file_is_timed = poses.timed;
    source->poses_can_be_inverted = source->poses_are_text = true;
    vxr_poses_destroy(&poses);
    return status;
}

vxr_status vxr_pose_feed_create(vxr_pose_feed **feed, vxr_survey *survey, const vxr_routes *routes,
                                vxr_source *source)
{
    vxr_pose_feed *made = *feed = vxr_alloc(1, sizeof *made, "tf chains");
    if (!made)
        return VXR_ERROR_MEMORY;
    *made = (vxr_pose_feed){
        survey,
        source->options.max_gap,
        source->options.invert_poses,
        routes,
        .sensors = vxr_alloc((size_t)source->sensor_count, sizeof(vxr_sensor_poses), "tf chains"),
        .links = vxr_alloc(survey->tf.links.count + 1, sizeof(vxr_fed_link), "tf chains")};
    if (!made->sensors || !made->links)
        return VXR_ERROR_MEMORY;
    made->sensor_count = source->sensor_count;
    if (source->options.poses)
        VXR_TRY(read_file(made, source));
    return vxr_blame(survey->path, use_routes(made, survey, source));
}

void vxr_pose_feed_destroy(vxr_pose_feed **feed)
{
    vxr_pose_feed *old = *feed;
    if (!old)
        return;
    for (int i = 0; i < old->sensor_count; i++)
        vxr_free(old->sensors[i].timed_links);
    for (size_t i = 0; i < old->buffers.count; i++)
        vxr_tf_destroy(&((vxr_keyed_buffer *)old->buffers.records[i])->buffer);
    vxr_key_table_destroy(&old->buffers);
    vxr_key_table_destroy(&old->subscribers);
    vxr_timeline_destroy(&old->timeline);
    vxr_trajectory_destroy(&old->file);
    vxr_free(old->sensors);
    vxr_free(old->links);
    vxr_free(old);
    *feed = NULL;
}
