/* Which topics to subscribe to. Drivers make a cloud, an aligned image or a compressed one only
 * while somebody listens, so what a name shows to be a copy is left alone. The rest is heard until
 * it is known, and after that only if it is in use. */
#include <math.h>

#include "io/player/sensor_options.h"
#include "live.h"

/* Seconds. A topic that has said nothing for this long no longer stands for its copies. */
static const double patience = 3;

double vxr_live_settling_time(const vxr_ros_input *input)
{
    return fmax(1, input->settings.input.pose_wait);
}

bool vxr_live_is_settled(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    return input->is_finishing ? isfinite(topic->first_heard)
                               : input->now >= topic->first_heard + vxr_live_settling_time(input);
}

/* Offers */

static bool is_named(const char *option, const char *name)
{
    return option && vxr_is_same_name(option, name);
}

static int position_of(const vxr_recording_options *options, const char *name)
{
    for (int i = 0; i < options->topic_count; i++)
        if (vxr_is_same_name(options->topics[i], name))
            return i;
    return -1;
}

static vxr_extra_kind extra_kind_of(const vxr_live_settings *settings, const char *name,
                                    const char *type)
{
    const bool has_robot = settings->player.robot || settings->input.robot_topic;
    if (vxr_is_type(type, "rosgraph_msgs/Clock") && is_named("clock", name))
        return VXR_EXTRA_CLOCK;
    if (vxr_is_type(type, "sensor_msgs/JointState") && has_robot && !settings->player.joints)
        return VXR_EXTRA_JOINTS;
    if (vxr_is_type(type, "std_msgs/String") && is_named(settings->input.robot_topic, name))
        return VXR_EXTRA_ROBOT;
    if (vxr_is_type(type, "nav_msgs/Path") && is_named(settings->input.path_topic, name))
        return VXR_EXTRA_PATH;
    return VXR_EXTRA_NONE;
}

/* Clouds that a mapper or a planner has made. */
static bool shows_a_map(const char *name)
{
    static const char *const makers[] = {"octomap", "costmap", "nvblox", NULL};
    return vxr_name_holds(name, makers) ||
           vxr_shared_words(vxr_path_name(name), "map occupied esdf slice distance moving");
}

static bool may_be_of_use(const vxr_recording_options *options, const char *name,
                          vxr_message_kind kind)
{
    if (vxr_kind_is_tf(kind))
        return is_named("tf", name) || is_named("tf_static", name) ||
               is_named(options->pose_topic, name);
    if (vxr_kind_has_poses(kind))
        return options->pose_topic ? is_named(options->pose_topic, name) : !options->is_static;
    if (vxr_kind_has_points(kind))
        return options->topic_count ? position_of(options, name) >= 0 : !shows_a_map(name);
    return kind != VXR_MESSAGE_OTHER;
}

static vxr_status add_topic(vxr_ros_input *input, vxr_chars key, const char *type,
                            vxr_live_topic **added)
{
    if (input->topics.count == VXR_MAX_LIVE_TOPICS)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "%s is one topic more than the %d that an input can follow", key.start,
                        VXR_MAX_LIVE_TOPICS);
    vxr_live_topic *topic = *added = vxr_key_table_add(&input->topics, key, sizeof *topic);
    if (!topic)
        return VXR_ERROR_MEMORY;
    const char *name = topic->key.key.start;
    const vxr_message_kind kind = vxr_message_kind_of(type, name);
    *topic = (vxr_live_topic){
        topic->key,
        name,
        &input->survey.topics[topic->key.number],
        extra_kind_of(&input->settings, name, type),
        strstr(type, "/msg/") ? VXR_ENCODING_CDR : VXR_ENCODING_ROS1,
        vxr_kind_has_readings(kind) ? position_of(vxr_live_options(input), name) : -1,
        .wanted_at = INFINITY,
        .first_heard = INFINITY,
        .jumped_at = -INFINITY,
        .shared_at = -INFINITY};
    TAILQ_INIT(&topic->line);
    for (int i = 0; i < VXR_TROUBLES; i++)
        topic->troubled_at[i] = -INFINITY;
    return vxr_survey_add_topic(&input->survey, name, kind); /* which has room for all */
}

vxr_status vxr_live_offer(vxr_ros_input *input, const char *name, const char *type, int *number)
{
    VXR_TRY(vxr_check_ros_name(vxr_chars_of(name)));
    if (!extra_kind_of(&input->settings, name, type) &&
        !may_be_of_use(vxr_live_options(input), name, vxr_message_kind_of(type, name))) {
        *number = -1;
        return VXR_OK;
    }
    char text[VXR_MAX_ROS_NAME_BYTES + 100];
    const vxr_chars key = {text, (size_t)snprintf(text, sizeof text, "%s%c%.90s", name, 0, type)};
    vxr_live_topic *topic = vxr_key_table_find(&input->topics, key);
    if (!topic)
        VXR_TRY(add_topic(input, key, type, &topic));
    if (!topic->is_offered)
        input->next_review = -INFINITY;
    topic->is_offered = true;
    *number = topic->key.number;
    return VXR_OK;
}

/* Copies */

static bool is_named_as_depth(const vxr_live_topic *topic)
{
    return vxr_kind_has_image(topic->surveyed->kind) &&
           vxr_rank_of(topic->surveyed) == VXR_RANK_DEPTH;
}

static bool is_compressed(const vxr_live_topic *topic)
{
    const vxr_message_kind kind = topic->surveyed->kind;
    return kind == VXR_MESSAGE_COMPRESSED_IMAGE || kind == VXR_MESSAGE_COMPRESSED_CLOUD;
}

/* The name without the part that says how the messages travel. */
static vxr_chars base_name(const vxr_live_topic *topic)
{
    const char *last = vxr_path_name(topic->name);
    return is_compressed(topic) && last > topic->name
               ? (vxr_chars){topic->name, (size_t)(last - topic->name) - 1}
               : vxr_chars_of(topic->name);
}

/* The "compressed" transport spoils depth, and "compressedDepth" refuses all else. */
static int merit_of_form(const vxr_live_topic *topic)
{
    const char *form = vxr_path_name(topic->name);
    const bool is_for_depth = strcmp(form, "compressedDepth") == 0;
    const vxr_chars base = base_name(topic);
    const char *depth = strcasestr(topic->name, "depth");
    const bool has_depth = depth && depth < base.start + base.length;
    if (!is_compressed(topic))
        return 4;
    if (has_depth ? is_for_depth : strcmp(form, "compressed") == 0)
        return 3;
    return strcmp(form, "zstd") == 0 ? 2 : !is_for_depth;
}

static bool is_better_form(const vxr_live_topic *better, const vxr_live_topic *topic)
{
    return vxr_same_bytes(base_name(better), base_name(topic)) &&
           merit_of_form(better) > merit_of_form(topic);
}

static bool is_of_camera(const vxr_live_topic *depth, const vxr_live_topic *topic)
{
    const size_t prefix = vxr_camera_prefix(depth->name);
    if (prefix == 0)
        return strcasestr(topic->name, "depth") && vxr_camera_prefix(topic->name) == 0;
    return strncmp(depth->name, topic->name, prefix + 1) == 0;
}

bool vxr_live_is_registered_copy(const vxr_live_topic *plain, const vxr_live_topic *copy)
{
    return is_named_as_depth(plain) && is_named_as_depth(copy) && !vxr_is_registered(plain->name) &&
           vxr_is_registered(copy->name) && is_of_camera(plain, copy);
}

static bool is_promising(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    const vxr_surveyed *surveyed = topic->surveyed;
    return surveyed->usable || (!surveyed->refusals && input->now < topic->wanted_at + patience);
}

/* What two names share may be a robot's namespace, and not a camera's. */
static bool is_cloud_of(const vxr_live_topic *depth, const vxr_live_topic *points)
{
    const size_t prefix = vxr_camera_prefix(depth->name);
    char shared[VXR_MAX_ROS_NAME_BYTES + 1];
    snprintf(shared, sizeof shared, "%.*s", (int)prefix, depth->name);
    return is_of_camera(depth, points) && (strcasestr(points->name + prefix, "depth") ||
                                           (vxr_frame_role_of(shared) == VXR_ROLE_CAMERA &&
                                            vxr_frame_role_of(points->name) != VXR_ROLE_LIDAR));
}

/* An OAK's depth is stereo/image_raw. */
static bool may_be_unnamed_depth(const vxr_live_topic *topic)
{
    return vxr_shared_words(topic->name, "stereo") && !vxr_names_a_view(topic->name);
}

/* Whether a camera's depth makes another topic needless as a sensor. */
static bool stands_for(const vxr_live_topic *depth, const vxr_live_topic *topic)
{
    if (vxr_kind_has_points(topic->surveyed->kind))
        return is_cloud_of(depth, topic);
    return is_named_as_depth(topic) ? vxr_live_is_registered_copy(depth, topic)
                                    : !may_be_unnamed_depth(topic);
}

static bool has_better_form(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    for (size_t i = 0; i < input->topics.count && is_compressed(topic); i++) {
        const vxr_live_topic *other = vxr_live_topic_at(input, i);
        if (other->is_offered && vxr_kind_has_readings(other->surveyed->kind) &&
            is_better_form(other, topic))
            return true;
    }
    return false;
}

static bool may_be_sensor(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    if (vxr_live_options(input)->topic_count ||
        (vxr_rank_of(topic->surveyed) == VXR_RANK_NOT_DEPTH && !vxr_names_a_view(topic->name)))
        return false;
    for (size_t i = 0; i < input->topics.count; i++) {
        const vxr_live_topic *depth = vxr_live_topic_at(input, i);
        if (depth->is_offered && depth != topic && is_named_as_depth(depth) &&
            is_promising(input, depth) && stands_for(depth, topic) &&
            !has_better_form(input, depth))
            return false;
    }
    return true;
}

/* Wants */

/* Whether some sensor has yet to be found or set up, so that any topic may turn out to matter. */
static bool is_searching(const vxr_ros_input *input)
{
    for (size_t i = 0; i < input->topics.count; i++) {
        const vxr_live_topic *topic = vxr_live_topic_at(input, i);
        const bool is_likely =
            topic->position >= 0 ||
            (topic->is_wanted && (is_named_as_depth(topic) || topic->surveyed->usable));
        if (topic->is_chosen && topic->sensor ? !topic->sensor->setup
                                              : vxr_kind_has_readings(topic->surveyed->kind) &&
                                                    is_likely && !vxr_live_is_settled(input, topic))
            return true;
    }
    return !input->world.frame;
}

static void mark_in_use(const vxr_ros_input *input, const vxr_surveyed *surveyed)
{
    if (surveyed)
        vxr_live_topic_of(input, surveyed)->is_in_use = true;
}

static void mark_those_in_use(const vxr_ros_input *input)
{
    const vxr_recording_options *options = vxr_live_options(input);
    for (size_t i = 0; i < input->topics.count; i++) {
        vxr_live_topic *topic = vxr_live_topic_at(input, i);
        topic->is_in_use = topic->is_chosen || topic->position >= 0 ||
                           is_named(options->info_topic, topic->name) ||
                           (options->colour && is_named(options->colour_topic, topic->name));
    }
    for (size_t i = 0; i < input->topics.count; i++) {
        const vxr_live_topic *topic = vxr_live_topic_at(input, i);
        if (topic->position >= 0 || (topic->is_chosen && topic->surveyed->is_picture))
            mark_in_use(input, topic->surveyed->usable
                                   ? NULL
                                   : vxr_named_right_view(&input->survey, topic->name));
        const vxr_live_sensor *sensor = topic->is_chosen ? topic->sensor : NULL;
        if (!sensor)
            continue;
        mark_in_use(input, sensor->partner ? sensor->partner->surveyed : NULL);
        mark_in_use(input, sensor->infos[0]);
        mark_in_use(input, sensor->infos[1]);
        if (sensor->pose_topic)
            mark_in_use(input, vxr_survey_find(&input->survey, sensor->pose_topic));
    }
}

static bool wants_readings(const vxr_ros_input *input, const vxr_live_topic *topic, bool searches)
{
    const vxr_recording_options *options = vxr_live_options(input);
    const vxr_surveyed *surveyed = topic->surveyed;
    const bool is_known =
        vxr_live_is_settled(input, topic) && (surveyed->usable || surveyed->refusals);
    const bool may_be_colour = options->colour && !options->colour_topic &&
                               vxr_kind_has_image(surveyed->kind) &&
                               !vxr_is_not_a_photo(topic->name);
    if (has_better_form(input, topic))
        return false;
    if (is_known)
        return searches && may_be_colour && surveyed->is_picture;
    return may_be_colour || may_be_sensor(input, topic);
}

static bool wants(const vxr_ros_input *input, const vxr_live_topic *topic, bool searches)
{
    const vxr_surveyed *surveyed = topic->surveyed;
    const vxr_message_kind kind = surveyed->kind;
    if (topic->is_in_use)
        return true;
    if (vxr_kind_has_readings(kind))
        return wants_readings(input, topic, searches);
    if (kind == VXR_MESSAGE_CAMERA_INFO)
        return searches || (vxr_live_options(input)->colour && !surveyed->messages);
    if (vxr_kind_has_poses(kind) && !vxr_kind_is_tf(kind))
        return searches || input->world.is_provisional;
    return true;
}

void vxr_live_update_wants(vxr_ros_input *input)
{
    mark_those_in_use(input);
    /* is_searching depends on which readings are wanted, and the other topics' wants depend on it,
     * so this takes two passes. */
    for (int pass = 0; pass < 2; pass++) {
        const bool searches = is_searching(input);
        for (size_t i = 0; i < input->topics.count; i++) {
            vxr_live_topic *topic = vxr_live_topic_at(input, i);
            topic->is_wanted = topic->is_offered && wants(input, topic, searches);
            if (topic->is_wanted)
                topic->wanted_at = fmin(topic->wanted_at, input->now);
        }
    }
}
