#include "pose_feed.h"

#include <inttypes.h>
#include <math.h>

#include "io/formats/poses/poses.h"
#include "tf_warnings.h"

/* A buffer that takes one link's transforms. */
typedef struct subscriber {
    vxr_keyed key;
    struct subscriber *next;
    vxr_tf_buffer *buffer;
    int child;
    bool is_timed; /* else the link holds for all time */
} subscriber;

typedef struct link_state {
    subscriber *subscribers;
    const vxr_tf_edge *only; /* of a pose topic's edges */
    vxr_stamps seen;
} link_state;

typedef struct buffer_leg {
    vxr_tf_buffer *buffer; /* NULL if there is no such leg */
    int from, to;
} buffer_leg;

/* A route, in the buffers' terms. */
typedef struct sensor_poses {
    buffer_leg to_body, topic, to_world, from_cloud;
    const vxr_tf_link **timed_links; /* that its frames wait for */
    size_t timed_count, timed_capacity;
    bool moves, follows_time;
} sensor_poses;

typedef struct keyed_buffer {
    vxr_keyed key;
    vxr_tf_buffer *buffer;
} keyed_buffer;

struct vxr_pose_feed {
    const vxr_survey *survey;
    double max_gap;
    bool inverts; /* the pose topic */
    const vxr_routes *routes;
    sensor_poses *sensors;
    int sensor_count;
    vxr_key_table buffers; /* one for each tree, and each pose topic */
    vxr_key_table subscribers;
    link_state *links; /* one for each of the survey's */
    vxr_trajectory *file;
    bool file_is_timed;
    vxr_timeline timeline;
};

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

/* Feeding */

/* A pose topic's frames may have no names, or the same one. */
static vxr_span parent_name(const vxr_tf_edge *edge)
{
    return edge->link->space->is_tf ? edge->parent->name.key : vxr_span_of("world");
}

static vxr_span child_name(const vxr_tf_link *link)
{
    return link->space->is_tf ? link->child->name.key : vxr_span_of("body");
}

static bool is_fed(const vxr_pose_feed *feed, const vxr_tf_edge *edge)
{
    const vxr_tf_edge *only = feed->links[edge->link->key.number].only;
    return only ? edge == only : !edge->is_unused;
}

static vxr_status deliver(const vxr_pose_feed *feed, const subscriber *taker,
                          const vxr_tf_edge *edge, vxr_tf_sample sample, bool is_static)
{
    VXR_TRY(vxr_tf_frame(taker->buffer, parent_name(edge), &sample.parent));
    if (feed->inverts && !edge->link->space->is_tf)
        sample.pose = vxr_pose_invert(&sample.pose);
    return vxr_tf_add(taker->buffer, taker->child, &sample, is_static);
}

static vxr_status add_transform(vxr_pose_feed *feed, const vxr_tf_edge *edge, vxr_tf_sample sample)
{
    link_state *state = &feed->links[edge->link->key.number];
    if (!edge->is_static) {
        sample.run = vxr_timeline_run(&feed->timeline, &edge->link->clock, state->seen.count);
        sample.time += vxr_timeline_shift(&feed->timeline, sample.run);
        vxr_stamps_add(&state->seen, sample.time);
    }
    if (!is_fed(feed, edge))
        return VXR_OK;
    for (const subscriber *taker = state->subscribers; taker; taker = taker->next)
        if (edge->is_static ? edge->varies || edge->link->edges->next : taker->is_timed)
            VXR_TRY(deliver(feed, taker, edge, sample, edge->is_static));
    return VXR_OK;
}

vxr_status vxr_pose_feed_add(vxr_pose_feed *feed, const vxr_bag_message *message)
{
    const vxr_survey *survey = feed->survey;
    const vxr_tf_space *space = survey->topics[message->topic].space;
    vxr_transform_reader reader = vxr_message_transforms(&message->ros);
    for (vxr_transform transform; vxr_next_transform(&reader, &transform);) {
        const vxr_tf_edge *edge = vxr_tf_survey_edge(&survey->tf, space, &message->ros, &transform);
        if (edge && transform.is_valid)
            VXR_TRY(add_transform(feed, edge,
                                  (vxr_tf_sample){transform.header.time, message->ros.received,
                                                  .pose = transform.pose}));
    }
    return VXR_OK;
}

void vxr_pose_feed_drop_before(vxr_pose_feed *feed, double time)
{
    for (size_t i = 0; i < feed->buffers.count; i++)
        vxr_tf_drop_before(((keyed_buffer *)feed->buffers.records[i])->buffer, time);
}

/* Setting up */

/* What is known while one sensor's route is set up. */
typedef struct route_setup {
    vxr_pose_feed *feed;
    const vxr_recording_options *options;
    const vxr_surveyed *frames;
    sensor_poses *poses;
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

/* The survey knows what holds for all time, wherever in the bag that lies, and where the rest
 * starts. */
static vxr_status preload(const route_setup *setup, const subscriber *taker,
                          const vxr_tf_link *link)
{
    const bool is_new = !taker->next;
    if (is_new)
        vxr_warn_about_link(link, setup->frames, setup->options);
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next) {
        if (!is_fed(setup->feed, edge))
            continue;
        VXR_TRY(vxr_check_edge(edge, is_new ? setup->options->listener : (vxr_listener){0}));
        const bool is_static = edge->is_static || !taker->is_timed;
        if (is_static || vxr_clock_run_of(&link->clock, edge->first.serial) == 0)
            VXR_TRY(deliver(setup->feed, taker, edge, edge->first, is_static));
        if (is_static)
            VXR_TRY(deliver(setup->feed, taker, edge, edge->last, true));
    }
    return VXR_OK;
}

static vxr_status subscribe(const route_setup *setup, const keyed_buffer *owner,
                            const vxr_tf_link *link, const subscriber **found)
{
    vxr_pose_feed *feed = setup->feed;
    subscriber *taker = vxr_key_table_add(
        &feed->subscribers, VXR_KEY(owner->key.number, link->key.number), sizeof *taker);
    *found = taker;
    if (!taker || taker->buffer)
        return taker ? VXR_OK : VXR_ERROR_MEMORY;
    link_state *state = &feed->links[link->key.number];
    *taker = (subscriber){taker->key, state->subscribers, owner->buffer,
                          .is_timed = needs_stamps(setup, link)};
    state->subscribers = taker;
    VXR_TRY(vxr_tf_frame(taker->buffer, child_name(link), &taker->child));
    vxr_tf_set_slow(taker->buffer, taker->child,
                    !vxr_tf_link_moves(link) || (link->space->is_tf && link->stamps.slowness > 0));
    return preload(setup, taker, link);
}

static vxr_status use_link(const route_setup *setup, const keyed_buffer *owner,
                           const vxr_tf_link *link, bool is_needed)
{
    const subscriber *taker;
    VXR_TRY(subscribe(setup, owner, link, &taker));
    if (!taker->is_timed)
        return VXR_OK;
    sensor_poses *poses = setup->poses;
    VXR_TRY(vxr_reserve(&poses->timed_links, &poses->timed_capacity, poses->timed_count + 1,
                        sizeof(vxr_tf_link *), "tf chains"));
    poses->timed_links[poses->timed_count++] = link;

    const vxr_tf_edge *edge = link->edges;
    if (!is_needed || edge->next)
        return VXR_OK;
    return check_overlap(vxr_label_edge(edge).text, link->stamps.first, link->stamps.last,
                         setup->frames);
}

static vxr_status start_leg(vxr_pose_feed *feed, vxr_span key, vxr_span from, vxr_span to,
                            buffer_leg *leg, keyed_buffer **owner)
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
                         buffer_leg *leg)
{
    vxr_tf_path path;
    if (frames.from == frames.to ||
        !vxr_tf_tree_joins(route->tree, frames.from, frames.to, route->over, &path))
        return VXR_OK;
    keyed_buffer *owner;
    VXR_TRY(start_leg(setup->feed, VXR_KEY(true, route->tree->key.number), frames.from->name.key,
                      frames.to->name.key, leg, &owner));
    for (int i = 0; i < path.count; i++)
        VXR_TRY(use_link(setup, owner, path.links[i], path.is_exact));
    return VXR_OK;
}

static vxr_status use_topic(const route_setup *setup, const vxr_tf_edge *edge)
{
    keyed_buffer *owner;
    setup->feed->links[edge->link->key.number].only = edge;
    VXR_TRY(start_leg(setup->feed, VXR_KEY(false, edge->key.number), child_name(edge->link),
                      parent_name(edge), &setup->poses->topic, &owner));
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
    if (vxr_kind_has_image(setup.frames->kind) && !source->in_rig.mounting)
        vxr_warn_about_axes(route, setup.frames, &source->options);
    return VXR_OK;
}

static bool is_waited_for(const link_state *state)
{
    const subscriber *taker = state->subscribers;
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

static vxr_status use_routes(vxr_pose_feed *feed, vxr_survey *survey, vxr_source *source)
{
    const vxr_recording_options *options = &source->options;
    for (int i = 0; i < source->sensor_count; i++)
        VXR_TRY(use_route(feed, source, i));
    VXR_TRY(make_timeline(feed, survey, source));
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
        .sensors = vxr_alloc((size_t)source->sensor_count, sizeof(sensor_poses), "tf chains"),
        .links = vxr_alloc(survey->tf.links.count + 1, sizeof(link_state), "tf chains")};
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
        vxr_tf_destroy(&((keyed_buffer *)old->buffers.records[i])->buffer);
    vxr_key_table_destroy(&old->buffers);
    vxr_key_table_destroy(&old->subscribers);
    vxr_timeline_destroy(&old->timeline);
    vxr_trajectory_destroy(&old->file);
    vxr_free(old->sensors);
    vxr_free(old->links);
    vxr_free(old);
    *feed = NULL;
}

/* Looking up */

bool vxr_pose_feed_is_settled(const vxr_pose_feed *feed, int sensor, double time)
{
    const sensor_poses *poses = &feed->sensors[sensor];
    for (size_t i = 0; i < poses->timed_count; i++) {
        const vxr_tf_link *link = poses->timed_links[i];
        const vxr_stamps *whole = &link->stamps;
        /* In a series that is in order, the first pose after the time is the nearest. */
        const double reach = whole->lateness == 0  ? 2e-6
                             : whole->slowness > 0 ? whole->longest_step + whole->lateness
                                                   : feed->max_gap;
        if (vxr_stamps_horizon(whole, &feed->links[link->key.number].seen) < time + reach)
            return false;
    }
    return true;
}

static vxr_tf_outcome follow(buffer_leg leg, vxr_tf_moment moment, vxr_pose *pose)
{
    return leg.buffer ? vxr_tf_carry(leg.buffer, leg.from, leg.to, moment, pose).outcome
                      : VXR_TF_FOUND;
}

static vxr_tf_outcome follow_file(const vxr_pose_feed *feed, double time, vxr_pose *pose)
{
    vxr_pose body;
    const vxr_lookup lookup = vxr_trajectory_find(feed->file, time, &body);
    if (lookup == VXR_LOOKUP_FOUND)
        *pose = vxr_pose_compose(&body, pose);
    return (vxr_tf_outcome)lookup;
}

vxr_tf_outcome vxr_pose_feed_find(const vxr_pose_feed *feed, int sensor, vxr_tf_moment moment,
                                  uint64_t position, vxr_pose *pose)
{
    const sensor_poses *poses = &feed->sensors[sensor];
    *pose = vxr_pose_identity();
    vxr_tf_outcome outcome = follow(poses->to_body, moment, pose);
    if (outcome == VXR_TF_FOUND)
        outcome =
            feed->file
                ? follow_file(feed, feed->file_is_timed ? moment.time : (double)position, pose)
                : follow(poses->topic, moment, pose);
    return outcome == VXR_TF_FOUND ? follow(poses->to_world, moment, pose) : outcome;
}

vxr_tf_outcome vxr_pose_feed_find_cloud(const vxr_pose_feed *feed, int sensor, vxr_tf_moment moment,
                                        const vxr_pose *sensor_pose, vxr_pose *to_sensor)
{
    *to_sensor = vxr_pose_identity();
    const vxr_tf_outcome outcome = follow(feed->sensors[sensor].from_cloud, moment, to_sensor);
    if (feed->routes->items[sensor].cloud_goes_by_world) {
        const vxr_pose from_world = vxr_pose_invert(sensor_pose);
        *to_sensor = vxr_pose_compose(&from_world, to_sensor);
    }
    return outcome;
}

const vxr_route *vxr_pose_feed_route(const vxr_pose_feed *feed, int sensor)
{
    return &feed->routes->items[sensor];
}

bool vxr_pose_feed_moves(const vxr_pose_feed *feed, int sensor)
{
    return feed->sensors[sensor].moves;
}

bool vxr_pose_feed_follows_time(const vxr_pose_feed *feed, int sensor)
{
    return feed->sensors[sensor].follows_time;
}

const vxr_timeline *vxr_pose_feed_timeline(const vxr_pose_feed *feed)
{
    return &feed->timeline;
}
