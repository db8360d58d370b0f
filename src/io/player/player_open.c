/* Opens a player's recording, and lays the caller's options over what that says. */
#include <math.h>
#include <string.h>

#include "idle_options.h"
#include "lidar_defaults.h"
#include "player.h"
#include "sensor_options.h"

static vxr_status override_map(vxr_map_options *map, const vxr_map_options *given)
{
    vxr_map_options over;
    VXR_TRY(VXR_READ_OPTIONS(&over, given));
    VXR_OVERRIDE(map->voxel, over.voxel);
    VXR_OVERRIDE(map->max_memory, over.max_memory);
    VXR_OVERRIDE(map->hit, over.hit);
    VXR_OVERRIDE(map->miss, over.miss);
    VXR_OVERRIDE(map->lowest, over.lowest);
    VXR_OVERRIDE(map->highest, over.highest);
    VXR_OVERRIDE(map->surface, over.surface);
    VXR_OVERRIDE(map->moving, over.moving);
    VXR_OVERRIDE(map->hold, over.hold);
    VXR_OVERRIDE(map->settle, over.settle);
    return VXR_OK;
}

static vxr_status override_matching(vxr_stereo_options *matching, const vxr_stereo_options *given)
{
    vxr_stereo_options over;
    VXR_TRY(VXR_READ_OPTIONS(&over, given));
    VXR_OVERRIDE(matching->method, over.method);
    VXR_OVERRIDE(matching->min_disparity, over.min_disparity);
    VXR_OVERRIDE(matching->disparities, over.disparities);
    VXR_OVERRIDE(matching->paths, over.paths);
    VXR_OVERRIDE(matching->p1, over.p1);
    VXR_OVERRIDE(matching->p2, over.p2);
    VXR_OVERRIDE(matching->window, over.window);
    VXR_OVERRIDE(matching->uniqueness, over.uniqueness);
    VXR_OVERRIDE(matching->left_right, over.left_right);
    VXR_OVERRIDE(matching->speckle, over.speckle);
    VXR_OVERRIDE(matching->whole_pixels, over.whole_pixels);
    VXR_OVERRIDE(matching->fill_holes, over.fill_holes);
    VXR_OVERRIDE(matching->accurate, over.accurate);
    return VXR_OK;
}

static vxr_status give_filters(vxr_rig_entry *entry, const vxr_rig_player_options *options)
{
    if (vxr_yaml_get(entry->node, "filters"))
        return VXR_OK;
    return vxr_add_given_filters(&entry->chain, options);
}

static void tell_of_colour(const vxr_sensor *sensor, const vxr_rig_entry *entry, vxr_listener notes)
{
    const vxr_recording_options *given = &entry->recording;
    const vxr_intrinsics *colour = sensor->colour_intrinsics, *depth = &sensor->intrinsics;
    if (colour && !given->colour_calibration &&
        fabs(colour->fx / colour->width - depth->fx / depth->width) < 1e-12)
        vxr_warn(notes,
                 "the colour of %s is taken as aligned with its depth; if it is not, give %s",
                 sensor->name, VXR_OPTION(given->namer, "colour_calibration"));
}

static vxr_status set_up_sensor(vxr_played_sensor *played, const vxr_sensor *sensor,
                                const vxr_rig_entry *entry, const vxr_rig_player_options *options)
{
    played->rays = entry->rays;
    VXR_TRY(vxr_override_rays(&played->rays, options->rays));
    played->matching = entry->matching;
    VXR_TRY(override_matching(&played->matching, options->matching));
    vxr_fit_matching(&played->matching, sensor);
    tell_of_colour(sensor, entry, options->notes);
    if (sensor->kind == VXR_SENSOR_POINTS && entry->chain.count)
        vxr_warn(entry->recording.listener,
                 "the filters leave %s alone, since it is no depth image", sensor->name);
    return VXR_OK;
}

static vxr_status set_up_sensors(vxr_rig_player *player, const vxr_rig_player_options *options)
{
    const vxr_recording *recording = &player->recording;
    const size_t count = (size_t)recording->sensor_count;
    if (!(player->names = vxr_alloc(count, sizeof *player->names, "cameras' names")) ||
        !(player->sensors = vxr_alloc(count, sizeof(vxr_sensor *), "a rig's cameras")) ||
        !(player->is_lidar = vxr_alloc(count, sizeof(bool), "a rig's cameras")) ||
        !(player->played = vxr_alloc(count, sizeof *player->played, "a rig's cameras")) ||
        !(player->cameras = vxr_alloc(count, sizeof(vxr_rig_camera *), "a rig's cameras")) ||
        !(player->paths = vxr_alloc(count, sizeof *player->paths, "cameras' paths")))
        return VXR_ERROR_MEMORY;
    for (int i = 0, index = 0; i < recording->plan.entry_count; i++) {
        const vxr_input *input = &recording->inputs[i];
        VXR_TRY(give_filters(input->entry, options));
        for (int own = 0; own < input->source->sensor_count; own++, index++) {
            const vxr_sensor *sensor = player->sensors[index] = &recording->sensors[index];
            player->names[index] = sensor->name;
            player->is_lidar[index] = sensor->kind == VXR_SENSOR_POINTS;
            VXR_TRY(set_up_sensor(&player->played[index], sensor, input->entry, options));
        }
    }
    return VXR_OK;
}

static vxr_status give_own_rays(vxr_rig_player *player, const vxr_sensor_rays *own)
{
    VXR_REQUIRE(own->sensor);
    const vxr_recording *recording = &player->recording;
    bool is_found = false;
    for (int i = 0, index = 0; i < recording->plan.entry_count; i++) {
        const vxr_source *source = recording->inputs[i].source;
        for (int k = 0; k < source->sensor_count; k++, index++) {
            if (vxr_is_same_name(own->sensor, player->names[index]) ||
                vxr_is_same_name(own->sensor, source->sensors[k].name)) {
                is_found = true;
                VXR_TRY(vxr_override_rays(&player->played[index].rays, own->rays));
            }
        }
    }
    if (is_found)
        return VXR_OK;
    char names[1024] = "";
    for (int i = 0; i < recording->sensor_count; i++)
        vxr_append(names, sizeof names, "%s%s", i ? ", " : "", player->names[i]);
    return vxr_fail(VXR_ERROR_ARGUMENT, "a range is given for \"%s\", but the sensors are %s",
                    own->sensor, names);
}

static bool leaves_lidars_to_us(const vxr_rig_player *player)
{
    for (int i = 0; i < player->recording.sensor_count; i++)
        if (player->sensors[i]->kind != VXR_SENSOR_POINTS || player->played[i].rays.max_range != 0)
            return false;
    return !player->recording.is_live && player->recording.plan.map.voxel == 0;
}

/* All lidars get the range of the one that sees furthest. */
static void choose_for_lidars(vxr_rig_player *player, const vxr_rig_player_options *options)
{
    vxr_rig_plan *plan = &player->recording.plan;
    double range = 0;
    for (int i = 0; i < plan->entry_count; i++) {
        const vxr_input *input = &player->recording.inputs[i];
        const vxr_pending *first = vxr_reader_peek(input->reader);
        if (first)
            range = fmax(range, vxr_range_for_scan(&first->observation,
                                                   vxr_source_frames(input->source) == 1));
    }
    if (range == 0)
        return;
    for (int i = 0; i < player->recording.sensor_count; i++)
        player->played[i].rays.max_range = range;
    if (options->has_voxel) {
        vxr_warn(options->notes, "by the first scan, rays reach %g m; %s chooses otherwise", range,
                 VXR_OPTION(plan->namer, "max_range"));
        return;
    }
    plan->map.voxel = vxr_voxel_for_range(range);
    vxr_warn(options->notes,
             "by the first scan, rays reach %g m and voxels are %g m; %s and %s choose otherwise",
             range, plan->map.voxel, VXR_OPTION(plan->namer, "max_range"),
             VXR_OPTION(plan->namer, "voxel"));
}

static vxr_status set_up(vxr_rig_player *player, const vxr_rig_player_options *options)
{
    vxr_recording *recording = &player->recording;
    vxr_rig_plan *plan = &recording->plan;
    player->runners =
        vxr_alloc((size_t)plan->entry_count + 1, sizeof *player->runners, "a rig's threads");
    if (!player->runners)
        return VXR_ERROR_MEMORY;
    VXR_TRY(set_up_sensors(player, options));
    if (options->sensor_ray_count > 0)
        VXR_REQUIRE(options->sensor_rays);
    for (int i = 0; i < options->sensor_ray_count; i++)
        VXR_TRY(give_own_rays(player, &options->sensor_rays[i]));

    vxr_rig_options *rig = &plan->rig;
    rig->replay = !recording->is_live;
    rig->pose_history = plan->has_live_poses ? VXR_PIPED_HISTORY : INFINITY;
    rig->listener = plan->entries->recording.listener;
    rig->stop_at_failure = options->stop_at_failure && rig->replay;
    rig->is_timed = options->is_timed;
    VXR_OVERRIDE(rig->window, options->window);
    VXR_OVERRIDE(rig->half_life, options->half_life);
    player->info = (vxr_rig_player_info){.map = &plan->map,
                                         .is_live = recording->is_live,
                                         .frames = vxr_recording_total(recording),
                                         .camera_count = recording->sensor_count,
                                         .names = player->names,
                                         .sensors = player->sensors,
                                         .is_lidar = player->is_lidar,
                                         .is_tracked = plan->track};
    VXR_TRY(override_map(&plan->map, options->map));
    plan->map.moving |= recording->is_live && !plan->has_chosen_moving;
    plan->map.moving &= !options->no_moving;
    rig->no_moving = !plan->map.moving;

    VXR_TRY(vxr_tracking_set_up(&player->tracking, recording, options));
    VXR_TRY(vxr_played_robot_open(&player->robot, recording, options));
    if (leaves_lidars_to_us(player))
        choose_for_lidars(player, options);
    return vxr_warn_of_idle_options(recording, options);
}

/* Opens `path`, or if that is NULL the simulator. */
static vxr_status open_player(vxr_rig_player **player, const char *path, vxr_device *device,
                              const vxr_sim_rig *sim, const vxr_rig_player_options *given)
{
    vxr_rig_player_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    vxr_recording_options recording;
    vxr_map_options map;
    VXR_TRY(VXR_READ_OPTIONS(&recording, options.recording));
    VXR_TRY(VXR_READ_OPTIONS(&map, options.map));
    recording.struct_size = sizeof recording;
    recording.colour |= map.surface;
    options.recording = &recording;

    vxr_rig_player *made = vxr_alloc(1, sizeof *made, "a rig's player");
    if (!made)
        return VXR_ERROR_MEMORY;
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_init(&made->tracking.lock, NULL);
    vxr_cond_init_monotonic(&made->input_ended);
    made->recording.is_tracked = options.track || options.localise;
    vxr_status status =
        path ? vxr_recording_load(&made->recording, path, options.recording)
             : vxr_recording_simulate(&made->recording, device, sim, options.recording);
    if (!status)
        status = set_up(made, &options);
    if (status)
        vxr_rig_player_close(&made);
    *player = made;
    return status;
}

vxr_status vxr_rig_player_open(vxr_rig_player **player, const char *path,
                               const vxr_rig_player_options *options)
{
    VXR_REQUIRE_EMPTY(player);
    VXR_REQUIRE(path);
    return open_player(player, path, NULL, NULL, options);
}

vxr_status vxr_rig_player_open_sim(vxr_rig_player **player, vxr_device *device,
                                   const vxr_sim_rig *rig, const vxr_rig_player_options *options)
{
    VXR_REQUIRE_EMPTY(player);
    vxr_sim_rig sim;
    VXR_TRY(VXR_READ_OPTIONS(&sim, rig));
    return open_player(player, NULL, device, &sim, options);
}

vxr_status vxr_rig_player_check_output(const vxr_rig_player *player, const char *path)
{
    VXR_REQUIRE(player);
    return vxr_recording_check_output(&player->recording, path);
}

const vxr_rig_player_info *vxr_rig_player_describe(const vxr_rig_player *player)
{
    return player ? &player->info : NULL;
}
