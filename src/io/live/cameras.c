/* The rig and its cameras, made as frames need them. All of this runs on the mapper's thread, and
 * is called without the lock. */
#include <math.h>

#include <voxrig/map_edit.h>

#include "io/player/sensor_options.h"
#include "io/source/sensor_check.h"
#include "live.h"

static int count_sensors(vxr_ros_input *input)
{
    pthread_mutex_lock(&input->lock);
    const int count = input->counts.sensor_count;
    pthread_mutex_unlock(&input->lock);
    return count;
}

static void leave(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    vxr_rig_leave(&sensor->camera);
    vxr_frame_check_destroy(&sensor->check);
    vxr_late_check_release(&sensor->late_check);
    sensor->late_check = (vxr_late_check){0};
    sensor->owes_failure = false;
    pthread_mutex_lock(&input->lock);
    vxr_live_setup_release(&sensor->joined);
    pthread_mutex_unlock(&input->lock);
}

void vxr_live_end_rig(vxr_ros_input *input)
{
    vxr_live_mapper *mapper = &input->mapper;
    for (int i = count_sensors(input); i-- > 0;)
        leave(input, input->sensors[i]);
    pthread_mutex_lock(&input->rebuilder.rig_lock);
    vxr_rig_destroy(&mapper->rig);
    pthread_mutex_lock(&input->lock);
    vxr_live_body_release(&mapper->body);
    input->rebuilder.count = input->rebuilder.seen = input->rebuilder.halvings = 0;
    pthread_mutex_unlock(&input->lock);
    pthread_mutex_unlock(&input->rebuilder.rig_lock);
}

static void note_tracked(void *data, const vxr_tracked *result)
{
    vxr_live_mapper *mapper = data;
    mapper->tracked = *result;
    mapper->is_tracked = true;
}

static vxr_status start_rig(vxr_ros_input *input, vxr_live_body *body, const vxr_pose *start)
{
    vxr_live_mapper *mapper = &input->mapper;
    vxr_rig_options options = input->settings.rig;
    vxr_track_options track = input->settings.track;
    if (start)
        track = (vxr_track_options){sizeof track, start, .localise = track.localise};
    options.track = input->settings.player.track ? &track : NULL;
    options.on_tracked = note_tracked;
    options.tracked_data = mapper;
    if (body) {
        options.robot = body->jointed.robot;
        options.joints = body->jointed.joints;
        options.robot_link = input->settings.player.robot_link;
    }
    mapper->counted = (vxr_rig_stats){0};
    pthread_mutex_lock(&input->rebuilder.rig_lock);
    const vxr_status status = vxr_rig_create(&mapper->rig, input->device, input->map, &options);
    pthread_mutex_unlock(&input->rebuilder.rig_lock);
    pthread_mutex_lock(&input->lock);
    if (body && !status)
        (mapper->body = body)->users++;
    pthread_mutex_unlock(&input->lock);
    return status;
}

static vxr_status see_frame(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    return vxr_late_check_see(data, stream, frame);
}

static vxr_status make_checks(vxr_ros_input *input, vxr_live_sensor *sensor, vxr_live_setup *setup)
{
    vxr_live_source source =
        vxr_live_source_of(input, &setup->sensor, vxr_live_options(input)->listener);
    vxr_recording_options *options = &source.base.options;
    options->is_static |= setup->stands_still;
    if (setup->sensor.kind == VXR_SENSOR_STEREO && !input->settings.player.track)
        sensor->late_check.options = (vxr_frame_check_options){sizeof(vxr_frame_check_options),
                                                               setup->sensor.name,
                                                               .depth_scale = 1,
                                                               .max_range = INFINITY,
                                                               .listener = options->listener,
                                                               .namer = options->namer,
                                                               .is_static = options->is_static};
    return vxr_sensor_check_create(&sensor->check, &source.base, &setup->sensor,
                                   setup->rays.max_range);
}

static vxr_status join(vxr_ros_input *input, vxr_live_sensor *sensor, vxr_live_setup *setup)
{
    leave(input, sensor);
    vxr_stereo_options matching = input->settings.matching;
    vxr_fit_matching(&matching, &setup->sensor);
    vxr_rig_camera_options options =
        vxr_camera_options_for(&setup->sensor, &input->settings.chain, &matching);
    options.rays = &setup->rays;
    options.queue = 1;
    options.tap = see_frame;
    options.tap_data = &sensor->late_check;
    options.no_colour = vxr_live_options(input)->no_colour;
    VXR_TRY(make_checks(input, sensor, setup));
    VXR_TRY(vxr_rig_join(&sensor->camera, input->mapper.rig, &options));
    pthread_mutex_lock(&input->lock);
    (sensor->joined = setup)->users++;
    pthread_mutex_unlock(&input->lock);
    return VXR_OK;
}

vxr_status vxr_live_reset_map(vxr_ros_input *input, const void *snapshot)
{
    vxr_live_end_rig(input);
    for (int i = count_sensors(input); i-- > 0;)
        vxr_trail_clear(&input->sensors[i]->trail);
    return vxr_map_reset(input->mapper.stream, input->map, snapshot);
}

vxr_status vxr_live_finish_checks(vxr_ros_input *input, const void *data)
{
    (void)data;
    for (int i = count_sensors(input); i-- > 0;) {
        vxr_frame_check_finish(input->sensors[i]->check);
        vxr_frame_check_finish(input->sensors[i]->late_check.check);
    }
    return VXR_OK;
}

vxr_status vxr_live_provide_camera(vxr_ros_input *input, const vxr_live_job *job)
{
    vxr_live_mapper *mapper = &input->mapper;
    if (job->world.number != mapper->world_number)
        VXR_TRY(vxr_live_reset_map(input, NULL));
    mapper->world_number = job->world.number;
    /* A rig for another robot goes on from where this one has been tracked to. */
    const bool has_new_robot = mapper->rig && mapper->body != job->body;
    const bool goes_on = has_new_robot && mapper->tracked.struct_size;
    if (has_new_robot)
        vxr_live_end_rig(input);
    if (!mapper->rig)
        VXR_TRY(start_rig(input, job->body, goes_on ? &mapper->tracked.pose : NULL));
    return job->sensor->joined == job->setup ? VXR_OK : join(input, job->sensor, job->setup);
}
