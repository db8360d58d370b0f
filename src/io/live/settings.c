#include "settings.h"

#include <math.h>

#include "io/player/sensor_options.h"

static const double default_pose_wait = 0.5;
static const size_t default_queue_memory = 512 << 20, default_key_frame_memory = 256 << 20;

/* Replaces a text by a copy, and an empty one by NULL. */
static vxr_status keep_text(vxr_live_settings *settings, const char **text)
{
    const char *given = *text;
    *text = NULL;
    if (!given || !*given)
        return VXR_OK;
    VXR_TRY(vxr_paths_add(&settings->texts, vxr_strdup(given)));
    *text = settings->texts.items[settings->texts.count - 1];
    return VXR_OK;
}

static vxr_status keep_texts(vxr_live_settings *settings)
{
    vxr_recording_options *recording = &settings->source.options;
    const char **const texts[] = {
        &settings->input.robot_topic, &settings->input.path_topic, &settings->input.map_frame,
        &settings->player.start_pose, &settings->player.robot,     &settings->player.joints,
        &settings->player.robot_link, &recording->calibration,     &recording->info_topic,
        &recording->pose_topic,       &recording->world_frame,     &recording->body_frame,
        &recording->mounting,         &recording->sensor_frame,    &recording->colour_calibration,
        &recording->colour_topic,     &recording->colour_mounting};
    for (size_t i = 0; i < VXR_COUNT_OF(texts); i++)
        VXR_TRY(keep_text(settings, texts[i]));

    settings->topics = vxr_alloc((size_t)recording->topic_count + 1, sizeof(char *), "topics");
    if (!settings->topics)
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < recording->topic_count; i++) {
        settings->topics[i] = recording->topics[i];
        VXR_TRY(keep_text(settings, &settings->topics[i]));
        if (!settings->topics[i])
            return vxr_fail(VXR_ERROR_ARGUMENT, "%s holds an empty name",
                            VXR_OPTION(recording->namer, "topics"));
    }
    recording->topics = settings->topics;
    return VXR_OK;
}

static vxr_status keep_rays(vxr_live_settings *settings)
{
    const vxr_rig_player_options *player = &settings->player;
    settings->rays = VXR_SIZED(vxr_ray_options);
    VXR_TRY(vxr_override_rays(&settings->rays, player->rays));
    if (player->sensor_ray_count <= 0)
        return VXR_OK;
    VXR_REQUIRE(player->sensor_rays);
    settings->own_rays =
        vxr_alloc((size_t)player->sensor_ray_count, sizeof(vxr_own_rays), "sensors' ranges");
    if (!settings->own_rays)
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < player->sensor_ray_count; i++) {
        vxr_own_rays *own = &settings->own_rays[i];
        *own = (vxr_own_rays){player->sensor_rays[i].sensor, VXR_SIZED(vxr_ray_options)};
        VXR_TRY(keep_text(settings, &own->sensor));
        VXR_REQUIRE(own->sensor);
        VXR_TRY(vxr_override_rays(&own->rays, player->sensor_rays[i].rays));
    }
    return VXR_OK;
}

vxr_ray_options vxr_live_rays(const vxr_live_settings *settings, const char *topic)
{
    vxr_ray_options rays = settings->rays;
    for (int i = 0; i < settings->player.sensor_ray_count; i++)
        if (vxr_is_same_name(settings->own_rays[i].sensor, topic))
            vxr_override_rays(&rays, &settings->own_rays[i].rays);
    return rays;
}

static vxr_status read_poses(vxr_live_settings *settings)
{
    vxr_source *source = &settings->source;
    const vxr_recording_options *options = &source->options;
    if (options->mounting) {
        VXR_TRY(vxr_mounting_read(options->mounting, &source->in_rig.file_mounting, options));
        settings->mounting = vxr_pose_to_optical(&source->in_rig.file_mounting, options->axes);
        source->in_rig.mounting = &settings->mounting;
        source->in_rig.file_axes = options->axes;
        source->options.axes = VXR_AXES_OPTICAL;
    }
    if (options->colour_mounting)
        VXR_TRY(vxr_mounting_read(options->colour_mounting, &settings->colour_mounting, options));
    if (!settings->player.start_pose)
        return VXR_OK;
    settings->track.start_pose = &settings->start;
    return vxr_mounting_read(settings->player.start_pose, &settings->start, options);
}

static vxr_status check(const vxr_live_settings *settings)
{
    const vxr_ros_input_options *input = &settings->input;
    const vxr_rig_player_options *player = &settings->player;
    const vxr_recording_options *recording = &settings->source.options;
    vxr_option_namer *namer = recording->namer;
    if (!(input->pose_wait > 0 && input->pose_wait <= 60))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %g; it must be above 0, and at most 60 seconds",
                        VXR_OPTION(namer, "pose_wait"), input->pose_wait);
    if (recording->poses)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is for recordings; live poses come from tf, or from %s",
                        VXR_OPTION(namer, "poses"), VXR_OPTION(namer, "pose_topic"));
    if (player->joints && vxr_is_pipe(player->joints))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is a pipe; live joints come from tf, or as JointStates",
                        VXR_OPTION(namer, "joints"));
    if (player->start_pose && !player->track)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for tracking; add %s",
                        VXR_OPTION(namer, "start_pose"), VXR_OPTION_SET(namer, "track", "true"));
    if (player->level && !player->track)
        vxr_warn(recording->listener, "%s has no effect without %s", VXR_OPTION(namer, "level"),
                 VXR_OPTION_SET(namer, "track", "true"));
    if (!player->robot && !input->robot_topic &&
        (player->joints || player->robot_link || player->padding != 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "a robot's joints, link or padding need %s or %s",
                        VXR_OPTION(namer, "robot"), VXR_OPTION(namer, "robot_topic"));
    return vxr_stereo_check(&settings->matching);
}

static vxr_status copy_structs(vxr_live_settings *settings, const vxr_ros_input_options *given)
{
    vxr_rig_player_options *player = &settings->player;
    vxr_recording_options *recording = &settings->source.options;
    VXR_TRY(VXR_READ_OPTIONS(&settings->input, given));
    VXR_TRY(VXR_READ_OPTIONS(player, settings->input.player));
    VXR_TRY(vxr_read_recording_options(recording, player->recording));
    VXR_TRY(VXR_READ_OPTIONS(&settings->map, player->map));
    VXR_TRY(VXR_READ_OPTIONS(&settings->matching, player->matching));
    settings->map.struct_size = sizeof settings->map;
    settings->matching.struct_size = sizeof settings->matching;
    if (recording->intrinsics) {
        settings->intrinsics = *recording->intrinsics;
        recording->intrinsics = &settings->intrinsics;
    }
    VXR_TRY(vxr_add_given_filters(&settings->chain, player));
    VXR_TRY(keep_rays(settings));
    return keep_texts(settings);
}

vxr_status vxr_live_settings_read(vxr_live_settings *settings, const vxr_ros_input_options *given)
{
    VXR_TRY(copy_structs(settings, given));
    vxr_ros_input_options *input = &settings->input;
    vxr_rig_player_options *player = &settings->player;
    input->pose_wait = input->pose_wait != 0 ? input->pose_wait : default_pose_wait;
    input->queue_memory = input->queue_memory ? input->queue_memory : default_queue_memory;
    input->key_frame_memory =
        input->key_frame_memory ? input->key_frame_memory : default_key_frame_memory;
    player->track |= player->localise;
    settings->source.in_rig.is_tracked = player->track;
    settings->map.moving = !player->no_moving;
    settings->track = (vxr_track_options){sizeof settings->track, .level = player->level,
                                          .localise = player->localise, .notes = player->notes};
    settings->rig =
        (vxr_rig_options){sizeof settings->rig,
                          .max_gap = settings->source.options.max_gap,
                          .window = player->window,
                          .no_moving = player->no_moving,
                          .half_life = player->half_life,
                          .listener = settings->source.options.listener,
                          .key_frame_memory = input->path_topic ? input->key_frame_memory : 0};
    VXR_TRY(check(settings));
    return read_poses(settings);
}

void vxr_live_settings_destroy(vxr_live_settings *settings)
{
    vxr_free(settings->own_rays);
    vxr_free((void *)settings->topics);
    vxr_paths_destroy(&settings->texts);
}

static vxr_status try_camera(const vxr_live_settings *settings, vxr_rig *rig, const char *topic)
{
    const vxr_sensor sensor = {*topic ? topic : "the options",
                               .intrinsics = {64, 64, 64, 64, 32, 32}};
    const vxr_ray_options rays = vxr_live_rays(settings, topic);
    vxr_rig_camera_options options = vxr_camera_options_for(&sensor, &settings->chain, NULL);
    options.rays = &rays;
    vxr_rig_camera *camera = NULL;
    VXR_TRY(vxr_rig_join(&camera, rig, &options));
    return vxr_rig_leave(&camera);
}

vxr_status vxr_live_settings_try(const vxr_live_settings *settings, vxr_device *device,
                                 vxr_map *map)
{
    vxr_rig_options options = settings->rig;
    options.key_frame_memory = 0;
    vxr_rig *rig = NULL;
    VXR_TRY(vxr_rig_create(&rig, device, map, &options));
    vxr_status status = try_camera(settings, rig, "");
    for (int i = 0; i < settings->player.sensor_ray_count && !status; i++)
        status = try_camera(settings, rig, settings->own_rays[i].sensor);
    vxr_rig_destroy(&rig);
    return status;
}
