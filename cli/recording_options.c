#include "recording_options.h"

#include <string.h>

static const char *parse_axes(const char *text, void *target)
{
    static const char *const names[] = {"optical", "opengl", "ros", "ned", NULL};
    cli_choice choice = {names};
    const char *expected = cli_choose(text, &choice);
    *(vxr_axes *)target = (vxr_axes)choice.index;
    return expected;
}

static void show_progress(void *data, uint64_t done, uint64_t total)
{
    if (total >= 64 << 20)
        cli_progress(data, "MiB surveyed", done >> 20, total >> 20);
}

const cli_option *cli_recording_group(cli_recording *recording)
{
    recording->options = VXR_SIZED(vxr_recording_options);
    recording->topics.count = 0;
    vxr_recording_options *options = &recording->options;
    const cli_option group[] = {
        {"--intrinsics", "FILE|fx,fy,cx,cy", "the depth camera's calibration", cli_text,
         &options->calibration},
        {"--depth-scale", "METRES_PER_UNIT", "0.001 for millimetres; default by the recording",
         cli_positive, &options->depth_scale},
        {"--poses", "FILE", "camera-to-world: TUM, KITTI, EuRoC, Redwood or 4x4 matrices", cli_text,
         &options->poses},
        {"--invert-poses", NULL, "the poses are world-to-camera", cli_flag, &options->invert_poses},
        {"--axes", "optical|opengl|ros|ned", "the camera's axes in the poses (optical: z forward)",
         parse_axes, &options->axes},
        {"--mounting", "FILE", "the sensor's pose on the body that the poses place", cli_text,
         &options->mounting},
        {"--static", NULL, "the camera never moves, and needs no poses", cli_flag,
         &options->is_static},
        {"--max-gap", "SECONDS", "skip frames between poses further apart than this (0.5)",
         cli_positive, &options->max_gap},
        {"--topic", "TOPIC", "a bag's depth images or point clouds; repeat it for a rig",
         cli_append, &recording->topics},
        {"--info-topic", "TOPIC", "a bag's CameraInfo", cli_text, &options->info_topic},
        {"--pose-topic", "TOPIC", "a bag's Odometry or PoseStamped, in place of /tf", cli_text,
         &options->pose_topic},
        {"--world-frame", "FRAME", "the tf frame to make the map in", cli_text,
         &options->world_frame},
        {"--body-frame", "FRAME", "the tf frame that --poses or --pose-topic moves", cli_text,
         &options->body_frame},
        {"--sensor-frame", "FRAME", "the tf frame that a cloud's rays start from", cli_text,
         &options->sensor_frame},
        {0},
    };
    _Static_assert(sizeof group == sizeof recording->group, "one entry for each option");
    memcpy(recording->group, group, sizeof group);
    return recording->group;
}

const cli_option *cli_recording_frames_group(cli_recording *recording)
{
    vxr_recording_options *options = &recording->options;
    const cli_option group[] = {
        {"--every", "N", "take only every Nth frame of each sensor", cli_natural, &options->every},
        {"--start", "SECONDS", "begin this long after the first frame, or at this time since 1970",
         cli_nonnegative, &options->start},
        {"--end", "SECONDS", "stop before this time, which counts as --start does", cli_positive,
         &options->end},
        {0},
    };
    _Static_assert(sizeof group == sizeof recording->frames_group, "one entry for each option");
    memcpy(recording->frames_group, group, sizeof group);
    return recording->frames_group;
}

cli_option cli_skip_bad_option(cli_recording *recording)
{
    return (cli_option){"--skip-bad", NULL, "pass over frames that cannot be read, and count them",
                        cli_flag, &recording->options.skip_bad};
}

const cli_option *cli_recording_colour_group(cli_recording *recording)
{
    vxr_recording_options *options = &recording->options;
    const cli_option group[] = {
        {"--colour-intrinsics", "FILE|fx,fy,cx,cy",
         "the colour camera's calibration (the recording's, or the depth's)", cli_text,
         &options->colour_calibration},
        {"--colour-mounting", "FILE", "its pose in the depth camera's frame", cli_text,
         &options->colour_mounting},
        {"--colour-topic", "TOPIC", "a bag's colour images", cli_text, &options->colour_topic},
        {"--no-colour", NULL, "leave the surface uncoloured", cli_flag, &options->no_colour},
        {0},
    };
    _Static_assert(sizeof group == sizeof recording->colour_group, "one entry for each option");
    memcpy(recording->colour_group, group, sizeof group);
    return recording->colour_group;
}

const vxr_recording_options *cli_recording_options(cli *cli, cli_recording *recording)
{
    recording->options.topics = recording->topics.items;
    recording->options.topic_count = recording->topics.count;
    recording->options.threads = cli->threads;
    recording->options.listener = cli_listener(cli);
    recording->options.namer = cli_name_option;
    recording->options.progress = show_progress;
    return &recording->options;
}
