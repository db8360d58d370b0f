/* A sensor's lens, partner and mounting, by a bag's rules. */
#include "io/source/bag/tf_warnings.h"
#include "live.h"

static vxr_status find_intrinsics(vxr_source *base, const vxr_sensor *sensor,
                                  vxr_calibration *calibration)
{
    return vxr_survey_intrinsics(((vxr_live_source *)base)->survey, &base->options, sensor,
                                 &calibration->intrinsics);
}

vxr_live_source vxr_live_source_of(vxr_ros_input *input, vxr_sensor *sensor, vxr_listener listener)
{
    static const vxr_source_calls calls = {.find_intrinsics = find_intrinsics};
    static vxr_topic topics; /* a source that has any names its sensors by them */
    vxr_live_source source = {input->settings.source, &input->survey};
    source.base.calls = &calls;
    source.base.options.listener = listener;
    source.base.topics = &topics;
    source.base.sensors = sensor;
    source.base.sensor_count = 1;
    return source;
}

void vxr_live_setup_release(vxr_live_setup **setup)
{
    if (*setup && --(*setup)->users == 0)
        vxr_free(*setup);
    *setup = NULL;
}

/* A sensor goes without colour that is not there yet. */
static vxr_status find_colour(vxr_ros_input *input, vxr_source *source, vxr_live_setup *setup)
{
    const vxr_status status =
        vxr_find_colour(&input->survey, &input->tree, source, &setup->sensor, &setup->geometry);
    if (vxr_is_damage(status))
        vxr_warn(source->options.listener, "%s has no colour so far: %s", setup->sensor.name,
                 vxr_message());
    if (setup->sensor.colour_intrinsics && source->options.colour_mounting)
        setup->geometry.colour_mounting = input->settings.colour_mounting;
    return vxr_is_damage(status) ? VXR_OK : status;
}

static vxr_status calibrate(vxr_ros_input *input, vxr_surveyed *topic, vxr_live_setup *setup)
{
    vxr_sensor *sensor = &setup->sensor;
    *sensor = vxr_sensor_of(&input->survey, topic);
    vxr_live_source source = vxr_live_source_of(input, sensor, input->once);
    topic->partner = vxr_find_right_view(&input->survey, topic);
    vxr_status status = vxr_source_calibrate(&source.base, sensor);
    if (!status && sensor->kind == VXR_SENSOR_STEREO)
        status = vxr_calibrate_pair(&input->survey, &input->tree, &source.base, sensor,
                                    &setup->geometry);
    if (!status && sensor->kind == VXR_SENSOR_DEPTH && source.base.options.colour)
        status = find_colour(input, &source.base, setup);
    vxr_paths_destroy(&source.base.files);
    return status;
}

/* What a corrected path is taken to move: the same for all sensors. */
static const vxr_frame_id *find_body(vxr_ros_input *input, const vxr_frame_id *sensor)
{
    const char *given = vxr_live_options(input)->body_frame;
    const vxr_frame_id *body = vxr_key_table_find(
        &input->survey.tf.frames, vxr_chars_of(given ? vxr_without_slash(given) : "base_link"));
    const bool is_joined =
        body && vxr_tf_tree_joins(&input->tree, sensor, body, VXR_ANY_LINKS, NULL);
    if (!input->world.body)
        input->world.body = is_joined ? body : vxr_tf_tree_mount(&input->tree, sensor);
    return input->world.body;
}

static void mount(vxr_ros_input *input, const vxr_live_sensor *sensor, vxr_live_setup *setup)
{
    const vxr_source *source = &input->settings.source;
    const bool is_lidar = setup->sensor.kind == VXR_SENSOR_POINTS;
    if (source->in_rig.mounting) {
        setup->mounting = is_lidar ? source->in_rig.file_mounting : *source->in_rig.mounting;
        setup->sensor.mounting = &setup->mounting;
        return;
    }
    const vxr_frame_id *frame = sensor->poses.route.sensor;
    const vxr_frame_id *body = input->settings.input.path_topic ? find_body(input, frame) : NULL;
    if (!body || !vxr_tf_tree_joins(&input->tree, frame, body, VXR_FIXED_LINKS, NULL))
        return;
    vxr_pose own, of_body;
    vxr_tf_tree_first_pose(&input->tree, frame, &own);
    vxr_tf_tree_first_pose(&input->tree, body, &of_body);
    const vxr_pose to_body = vxr_pose_invert(&of_body), mounting = vxr_pose_compose(&to_body, &own);
    setup->mounting = is_lidar ? mounting : vxr_pose_to_optical(&mounting, source->options.axes);
    setup->sensor.mounting = &setup->mounting;
    setup->is_on_body = true;
}

static void warn_about_poses(vxr_ros_input *input, const vxr_live_sensor *sensor)
{
    const vxr_surveyed *topic = sensor->topic->surveyed;
    const vxr_sensor_poses *poses = &sensor->poses;
    vxr_recording_options options = *vxr_live_options(input);
    options.listener = input->once;
    for (size_t i = 0; i < poses->timed_count; i++)
        vxr_warn_about_link(poses->timed_links[i], topic, &options);
    if (poses->moves && sensor->seen == 0)
        vxr_warn_about_stamps(topic, poses->timed_links, poses->timed_count, options.listener);
    if (vxr_kind_has_image(topic->kind) && !options.mounting)
        vxr_warn_about_axes(&poses->route, topic, &options);
}

static void adopt(vxr_ros_input *input, vxr_live_sensor *sensor, vxr_live_setup *setup)
{
    const vxr_surveyed *topic = sensor->topic->surveyed;
    const char *named = vxr_live_options(input)->info_topic;
    mount(input, sensor, setup);
    setup->rays = vxr_live_rays(&input->settings, topic->name);
    setup->stands_still = input->world.stands_still;
    vxr_live_setup_release(&sensor->setup);
    sensor->setup = setup;
    sensor->partner = vxr_live_topic_of(input, topic->partner);
    sensor->infos[0] = !vxr_kind_has_image(topic->kind) ? NULL
                       : named                          ? vxr_survey_find(&input->survey, named)
                               : vxr_survey_related_info(&input->survey, topic);
    sensor->infos[1] =
        topic->partner ? vxr_survey_related_info(&input->survey, topic->partner) : NULL;
    warn_about_poses(input, sensor);
    vxr_warn(input->settings.player.notes, "mapping %s%s%s in the frame \"%s\"", topic->name,
             topic->partner ? " with " : "", topic->partner ? topic->partner->name : "",
             vxr_word_of(vxr_chars_of(input->world.map_frame)).text);
}

static vxr_status set_up(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    const vxr_live_topic *first = input->world.founder->topic;
    if (vxr_live_options(input)->mounting && first != sensor->topic && first->is_chosen)
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "%s places one sensor, which is %s; publish the others' places on /tf_static",
            VXR_LIVE_OPTION(input, "mounting"), first->name);
    vxr_live_setup *setup = vxr_alloc(1, sizeof *setup, "a sensor");
    if (!setup)
        return VXR_ERROR_MEMORY;
    setup->users = 1;
    const vxr_status status = calibrate(input, sensor->topic->surveyed, setup);
    if (status)
        vxr_live_setup_release(&setup);
    else
        adopt(input, sensor, setup);
    return status;
}

/* Colour may come after the depth. */
static vxr_status look_for_colour(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    vxr_live_setup trial = {.sensor = sensor->setup->sensor};
    if (!vxr_live_options(input)->colour || trial.sensor.kind != VXR_SENSOR_DEPTH ||
        sensor->partner)
        return VXR_OK;
    vxr_live_source source = vxr_live_source_of(input, &trial.sensor, (vxr_listener){0});
    const vxr_status status = find_colour(input, &source.base, &trial);
    vxr_paths_destroy(&source.base.files);
    if (trial.sensor.colour_intrinsics)
        vxr_live_setup_release(&sensor->setup);
    return status;
}

static vxr_status prepare(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    if (sensor->setup)
        VXR_TRY(look_for_colour(input, sensor));
    if (!sensor->is_routed || !sensor->setup) {
        sensor->is_routed = false;
        VXR_TRY(vxr_live_route(input, sensor));
        if (!sensor->setup)
            VXR_TRY(set_up(input, sensor));
        const vxr_live_source source =
            vxr_live_source_of(input, &sensor->setup->sensor, input->once);
        vxr_sensor_stream_start(&sensor->stream, &input->survey, &source.base, &sensor->poses, 0);
        sensor->stream.largest_unit = sensor->setup->sensor.depth_scale;
    }
    VXR_TRY(vxr_live_view_robot(input, sensor));
    if (input->body && !sensor->view.tf && !input->settings.player.robot_link)
        vxr_warn(input->once,
                 "tf does not join the robot to %s, so it stands at the world's origin; if it "
                 "carries that, give %s",
                 sensor->topic->name, VXR_LIVE_OPTION(input, "robot_link"));
    return VXR_OK;
}

vxr_status vxr_live_prepare(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    const vxr_status status = prepare(input, sensor);
    snprintf(sensor->obstacle, sizeof sensor->obstacle, "%s", status ? vxr_message() : "");
    return status == VXR_ERROR_MEMORY ? status : VXR_OK;
}
