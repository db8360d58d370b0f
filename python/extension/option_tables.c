/* The options that Python gives the library by keyword. */
#include "options.h"

/* clang-format off */
static const option map_options[] = {
    OPTION(POSITIVE, vxr_map_options, voxel),
    OPTION(COUNT, vxr_map_options, max_memory),
    OPTION(POSITIVE, vxr_map_options, hit),
    OPTION(POSITIVE, vxr_map_options, miss),
    OPTION(POSITIVE, vxr_map_options, lowest),
    OPTION(POSITIVE, vxr_map_options, highest),
    OPTION(FLAG, vxr_map_options, surface),
    OPTION(FLAG, vxr_map_options, moving),
    OPTION(POSITIVE, vxr_map_options, hold),
    OPTION(POSITIVE, vxr_map_options, settle),
    {0},
};
OPTIONS_CONVERTER(map)

PyObject *dict_of_map_options(const vxr_map_options *options)
{
    return dict_of_options(map_options, options);
}

static const option map_write_options[] = {
    OPTION_AMONG(vxr_map_write_options, up, "auto", "x", "y", "z", "-x", "-y", "-z"),
    OPTION(NUMBER, vxr_map_write_options, band_low),
    OPTION(NUMBER, vxr_map_write_options, band_high),
    OPTION(TEXT, vxr_map_write_options, title),
    OPTION(FLAG, vxr_map_write_options, level),
    OPTION(FLAG, vxr_map_write_options, local_ground),
    OPTION(NUMBER, vxr_map_write_options, max_slope),
    OPTION(NUMBER, vxr_map_write_options, inflation_radius),
    OPTION(NUMBER, vxr_map_write_options, inscribed_radius),
    OPTION(NUMBER, vxr_map_write_options, cost_scaling_factor),
    {0},
};
OPTIONS_CONVERTER(map_write)

static const option mesh_options[] = {
    OPTION(POSITIVE, vxr_mesh_options, min_weight),
    OPTION(NUMBER, vxr_mesh_options, min_island),
    {0},
};
OPTIONS_CONVERTER(mesh)

static const option frame_check_options[] = {
    OPTION(TEXT, vxr_frame_check_options, name),
    OPTION(POSITIVE, vxr_frame_check_options, depth_scale),
    OPTION(POSITIVE, vxr_frame_check_options, max_range),
    OPTION_AS("static", FLAG, vxr_frame_check_options, is_static),
    {0},
};
OPTIONS_CONVERTER(frame_check)

static const option ray_options[] = {
    OPTION(NUMBER, vxr_ray_options, min_range),
    OPTION(NUMBER, vxr_ray_options, free_range),
    OPTION(POSITIVE, vxr_ray_options, max_range),
    OPTION(NUMBER, vxr_ray_options, margin),
    {0},
};
OPTIONS_CONVERTER(ray)

static const option depth_filter_options[] = {
    OPTION(POSITIVE, vxr_depth_filter_options, depth_scale),
    OPTION(NUMBER, vxr_depth_filter_options, min_depth),
    OPTION(POSITIVE, vxr_depth_filter_options, max_depth),
    OPTION_AS("decimate", COUNT, vxr_depth_filter_options, decimation),
    OPTION_AS("flying", FLAG, vxr_depth_filter_options, remove_flying),
    OPTION(POSITIVE, vxr_depth_filter_options, flying_step),
    OPTION(FLAG, vxr_depth_filter_options, spatial),
    OPTION(POSITIVE, vxr_depth_filter_options, spatial_alpha),
    OPTION(POSITIVE, vxr_depth_filter_options, spatial_delta),
    OPTION(COUNT, vxr_depth_filter_options, spatial_iterations),
    OPTION(FLAG, vxr_depth_filter_options, temporal),
    OPTION(POSITIVE, vxr_depth_filter_options, temporal_alpha),
    OPTION(POSITIVE, vxr_depth_filter_options, temporal_delta),
    OPTION(NATURAL, vxr_depth_filter_options, persistence),
    OPTION(FLAG, vxr_depth_filter_options, stereo),
    OPTION_AMONG(vxr_depth_filter_options, fill, "nothing", "left", "farthest", "nearest"),
    OPTION(COUNT, vxr_depth_filter_options, fill_radius),
    {0},
};
OPTIONS_CONVERTER(depth_filter)

static const option rig_options[] = {
    OPTION(FLAG, vxr_rig_options, replay),
    OPTION(POSITIVE, vxr_rig_options, window),
    OPTION(POSITIVE, vxr_rig_options, half_life),
    OPTION(POSITIVE, vxr_rig_options, max_gap),
    OPTION(POSITIVE, vxr_rig_options, pose_history),
    OPTION(POSITIVE, vxr_rig_options, pose_wait),
    OPTION_POINTING(ADDRESS, vxr_rig_options, robot),
    OPTION(TEXT, vxr_rig_options, robot_link),
    OPTION(COUNT, vxr_rig_options, key_frame_memory),
    OPTION(FLAG, vxr_rig_options, no_moving),
    {0},
};
OPTIONS_CONVERTER(rig)

static const option track_options[] = {
    OPTION_POINTING(STRUCT, vxr_track_options, start_pose),
    OPTION(FLAG, vxr_track_options, level),
    OPTION(FLAG, vxr_track_options, localise),
    {0},
};
OPTIONS_CONVERTER(track)

static const option track_frame_parts[] = {
    OPTION(NUMBER, vxr_track_frame, time),
    OPTION(NATURAL, vxr_track_frame, sensor),
    OPTION_POINTING(STRUCT, vxr_track_frame, mounting),
    OPTION_POINTING(STRUCT, vxr_track_frame, odometry),
    OPTION(NUMBER, vxr_track_frame, min_range),
    OPTION_POINTING(STRUCT, vxr_track_frame, colour_mounting),
    OPTION(NUMBER, vxr_track_frame, first_time),
    OPTION(NUMBER, vxr_track_frame, last_time),
    {0},
};

int to_track_frame(PyObject *given, void *target)
{
    *(vxr_track_frame *)target = VXR_SIZED(vxr_track_frame);
    return read_options(track_frame_parts, given, target);
}

static const option rig_camera_options[] = {
    OPTION(TEXT, vxr_rig_camera_options, name),
    OPTION(NATURAL, vxr_rig_camera_options, format),
    OPTION(POSITIVE, vxr_rig_camera_options, depth_scale),
    OPTION_AS("static", FLAG, vxr_rig_camera_options, is_static),
    OPTION(COUNT, vxr_rig_camera_options, queue),
    OPTION_POINTING(STRUCT, vxr_rig_camera_options, mounting),
    OPTION_POINTING(STRUCT, vxr_rig_camera_options, colour_intrinsics),
    OPTION_POINTING(STRUCT, vxr_rig_camera_options, colour_mounting),
    OPTION(FLAG, vxr_rig_camera_options, no_colour),
    OPTION_AMONG(vxr_rig_camera_options, when_full, "block", "drop-oldest"),
    {0},
};
OPTIONS_CONVERTER(rig_camera)

static const option observation_parts[] = {
    OPTION(NUMBER, vxr_observation, time),
    OPTION(PIXELS, vxr_observation, depth),
    OPTION(PIXELS, vxr_observation, left),
    OPTION(PIXELS, vxr_observation, right),
    OPTION_POINTING(ADDRESS, vxr_observation, points),
    OPTION(NATURAL, vxr_observation, point_count),
    OPTION(PIXELS, vxr_observation, colour),
    OPTION(PIXELS, vxr_observation, mask),
    OPTION_POINTING(ADDRESS, vxr_observation, point_mask),
    OPTION_POINTING(ADDRESS, vxr_observation, point_colours),
    OPTION_POINTING(ADDRESS, vxr_observation, point_times),
    OPTION_POINTING(ADDRESS, vxr_observation, motion),
    OPTION(NATURAL, vxr_observation, motion_count),
    OPTION(NUMBER, vxr_observation, colour_delay),
    OPTION_POINTING(STRUCT, vxr_observation, colour_pose),
    OPTION(PIXELS, vxr_observation, known_moving),
    OPTION_POINTING(ADDRESS, vxr_observation, known_moving_points),
    {0},
};

int to_observation(PyObject *given, void *target)
{
    *(vxr_observation *)target = VXR_SIZED(vxr_observation);
    return read_options(observation_parts, given, target);
}

static const option recording_options[] = {
    OPTION_AS("intrinsics", TEXT, vxr_recording_options, calibration),
    OPTION(POSITIVE, vxr_recording_options, depth_scale),
    OPTION(TEXT, vxr_recording_options, poses),
    OPTION(FLAG, vxr_recording_options, invert_poses),
    OPTION_AMONG(vxr_recording_options, axes, "optical", "opengl", "ros", "ned"),
    OPTION_AS("static", FLAG, vxr_recording_options, is_static),
    OPTION(POSITIVE, vxr_recording_options, max_gap),
    OPTION(TEXT, vxr_recording_options, info_topic),
    OPTION(TEXT, vxr_recording_options, pose_topic),
    OPTION(TEXT, vxr_recording_options, world_frame),
    OPTION(TEXT, vxr_recording_options, body_frame),
    OPTION(COUNT, vxr_recording_options, every),
    OPTION(NUMBER, vxr_recording_options, start),
    OPTION(POSITIVE, vxr_recording_options, end),
    OPTION(COUNT, vxr_recording_options, threads),
    OPTION(TEXT, vxr_recording_options, mounting),
    OPTION(TEXT, vxr_recording_options, sensor_frame),
    OPTION(FLAG, vxr_recording_options, skip_bad),
    OPTION(FLAG, vxr_recording_options, reconnect),
    OPTION(FLAG, vxr_recording_options, readings_only),
    OPTION(FLAG, vxr_recording_options, colour),
    OPTION_AS("colour_intrinsics", TEXT, vxr_recording_options, colour_calibration),
    OPTION(TEXT, vxr_recording_options, colour_topic),
    OPTION(TEXT, vxr_recording_options, colour_mounting),
    OPTION(FLAG, vxr_recording_options, no_colour),
    {0},
};
OPTIONS_CONVERTER(recording)

static const option rig_player_options[] = {
    OPTION(POSITIVE, vxr_rig_player_options, window),
    OPTION(POSITIVE, vxr_rig_player_options, half_life),
    OPTION(FLAG, vxr_rig_player_options, has_voxel),
    OPTION(TEXT, vxr_rig_player_options, robot),
    OPTION(TEXT, vxr_rig_player_options, joints),
    OPTION(TEXT, vxr_rig_player_options, robot_link),
    OPTION(POSITIVE, vxr_rig_player_options, padding),
    OPTION(FLAG, vxr_rig_player_options, no_moving),
    OPTION(FLAG, vxr_rig_player_options, track),
    OPTION(FLAG, vxr_rig_player_options, localise),
    OPTION(FLAG, vxr_rig_player_options, level),
    OPTION(FLAG, vxr_rig_player_options, keep_trajectory),
    OPTION(TEXT, vxr_rig_player_options, start_pose),
    {0},
};
OPTIONS_CONVERTER(rig_player)

static const option sim_options[] = {
    OPTION(NATURAL, vxr_sim_options, seed),
    OPTION(COUNT, vxr_sim_options, cameras),
    OPTION(COUNT, vxr_sim_options, width),
    OPTION(COUNT, vxr_sim_options, height),
    OPTION(POSITIVE, vxr_sim_options, baseline),
    OPTION(FLAG, vxr_sim_options, still),
    OPTION_AMONG(vxr_sim_options, scene, "room", "street", "sphere"),
    OPTION(AMOUNT, vxr_sim_options, speed),
    OPTION(COUNT, vxr_sim_options, beams),
    OPTION(COUNT, vxr_sim_options, columns),
    OPTION(NATURAL, vxr_sim_options, colour_width),
    OPTION(NATURAL, vxr_sim_options, colour_height),
    OPTION(NATURAL, vxr_sim_options, people),
    OPTION(AMOUNT, vxr_sim_options, walking_speed),
    OPTION(FLAG, vxr_sim_options, traffic),
    OPTION(FLAG, vxr_sim_options, parked),
    OPTION(FLAG, vxr_sim_options, arm),
    {0},
};
OPTIONS_CONVERTER(sim)

static const option sim_depth_options[] = {
    OPTION(POSITIVE, vxr_sim_depth_options, depth_scale),
    OPTION(AMOUNT, vxr_sim_depth_options, noise),
    OPTION(AMOUNT, vxr_sim_depth_options, dropouts),
    OPTION(AMOUNT, vxr_sim_depth_options, speckle),
    OPTION(FLAG, vxr_sim_depth_options, exact),
    {0},
};
OPTIONS_CONVERTER(sim_depth)

static const option sim_stereo_options[] = {
    OPTION(AMOUNT, vxr_sim_stereo_options, noise),
    {0},
};
OPTIONS_CONVERTER(sim_stereo)

static const option sim_colour_options[] = {
    OPTION(AMOUNT, vxr_sim_colour_options, noise),
    OPTION(FLAG, vxr_sim_colour_options, aligned),
    {0},
};
OPTIONS_CONVERTER(sim_colour)

static const option sim_scan_options[] = {
    OPTION(AMOUNT, vxr_sim_scan_options, duration),
    OPTION(AMOUNT, vxr_sim_scan_options, noise),
    OPTION(AMOUNT, vxr_sim_scan_options, dropouts),
    OPTION(FLAG, vxr_sim_scan_options, exact),
    {0},
};
OPTIONS_CONVERTER(sim_scan)

static const option sim_recording_options[] = {
    OPTION_AS("stereo", NATURAL, vxr_sim_recording_options, stereo_pairs),
    OPTION(COUNT, vxr_sim_recording_options, frames),
    OPTION(POSITIVE, vxr_sim_recording_options, rate),
    OPTION(TEXT, vxr_sim_recording_options, truth),
    OPTION(FLAG, vxr_sim_recording_options, lidar),
    OPTION(FLAG, vxr_sim_recording_options, no_colour),
    {0},
};
OPTIONS_CONVERTER(sim_recording)
