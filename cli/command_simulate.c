#include <string.h>

#include <voxrig/io/map_file.h>
#include <voxrig/io/sim_recording.h>

#include "cli.h"

static vxr_status show_progress(void *cli, uint64_t done, uint64_t total)
{
    cli_progress(cli, "frames", done, total);
    return cli_interrupted() ? vxr_fail(VXR_ERROR_IO, "interrupted; the frames so far are removed")
                             : VXR_OK;
}

static vxr_status record(cli *cli, const char *folder, const vxr_sim_options *scene,
                         const vxr_sim_recording_options *options)
{
    VXR_TRY(cli_open_device(cli));
    cli_catch_interrupts();
    VXR_TRY(vxr_sim_record(folder, cli->device, scene, options));
    cli_report_text("folder", folder);
    cli_report_count("cameras", (uint64_t)scene->cameras);
    cli_report_count("stereo", (uint64_t)options->stereo_pairs);
    cli_report_count("lidars", options->lidar);
    cli_report_count("frames", (uint64_t)options->frames);
    cli_note(cli, "wrote %s/rig.yaml and its recordings", folder);
    return VXR_OK;
}

/* On the command line, 0 means none. */
static const char *parse_amount(const char *text, void *target)
{
    double *amount = target;
    if (cli_nonnegative(text, amount) || *amount > 1)
        return "a number from 0 to 1";
    *amount = *amount > 0 ? *amount : VXR_SIM_NONE;
    return NULL;
}

static const char *parse_speed(const char *text, void *target)
{
    double *speed = target;
    if (cli_nonnegative(text, speed))
        return "a number from 0";
    *speed = *speed > 0 ? *speed : VXR_SIM_NONE;
    return NULL;
}

static const char *parse_pairs(const char *text, void *target)
{
    return cli_integer(text, target) || *(int *)target < 0 ? "a whole number from 0" : NULL;
}

static int run(cli *cli)
{
    static const char *const scenes[] = {"room", "street", "sphere", NULL};
    cli_choice place = {scenes, VXR_SIM_ROOM};
    vxr_sim_options scene = VXR_SIZED(vxr_sim_options);
    vxr_sim_scan_options scan = VXR_SIZED(vxr_sim_scan_options);
    vxr_sim_depth_options depth = VXR_SIZED(vxr_sim_depth_options);
    vxr_sim_recording_options plan = *VXR_OPTIONS(
        vxr_sim_recording_options, .stereo_pairs = -1, .frames = 40, .depth = &depth, .scan = &scan,
        .progress = show_progress, .data = cli, .namer = cli_name_option);
    cli_extent size = {424, 240}, colour_size = {0};
    const char *folder = NULL;
    const cli_option options[] = {
        {"-o", "FOLDER", "a new or empty folder", cli_text, &folder, true},
        {"--scene", "room|street|sphere", "where the sensors go (room)", cli_choose, &place},
        {"--cameras", "N", "how many, in all (4, or none beside a lidar)", cli_natural,
         &scene.cameras},
        {"--stereo", "N", "how many of them are stereo pairs (one in four)", parse_pairs,
         &plan.stereo_pairs},
        {"--frames", "N", "for each sensor (40)", cli_natural, &plan.frames},
        {"--rate", "HZ", "frames a second; a camera looks all round in 8 s (5; with a lidar 10)",
         cli_positive, &plan.rate},
        {"--size", "WxH", "of the images (424x240)", cli_size, &size},
        {"--colour-size", "WxH", "of the colour images (the same)", cli_size, &colour_size},
        {"--no-colour", NULL, "the depth cameras have no colour camera", cli_flag, &plan.no_colour},
        {"--lidar", NULL, "add a spinning lidar; the street always has one", cli_flag, &plan.lidar},
        {"--beams", "N", "of the lidar (32)", cli_natural, &scene.beams},
        {"--columns", "N", "that it fires in a sweep (1024)", cli_natural, &scene.columns},
        {"--sweep", "SECONDS", "that a sweep takes; with 0 no motion skews it (0.1)", parse_amount,
         &scan.duration},
        {"--speed", "M/S", "along the street (10)", parse_speed, &scene.speed},
        {"--seed", "S", "picks the noise (0)", cli_unsigned, &scene.seed},
        {"--noise", "METRES", "deviation of depth at 1 m; it grows with the square (0.001)",
         parse_amount, &depth.noise},
        {"--range-noise", "METRES", "deviation of the lidar's ranges (0.01)", parse_amount,
         &scan.noise},
        {"--dropouts", "SHARE", "of depth pixels and beams with no reading (0.01)", parse_amount,
         &depth.dropouts},
        {"--speckle", "SHARE", "of depth pixels with a wild reading (0.002)", parse_amount,
         &depth.speckle},
        {"--still", NULL, "the ball does not roll", cli_flag, &scene.still},
        {"--people", "N", "who walk in the room, or on each 100 m of street; up to 8", cli_natural,
         &scene.people},
        {"--walking-speed", "M/S", "of those people (1.4)", parse_amount, &scene.walking_speed},
        {"--traffic", NULL, "cars drive both ways along the street", cli_flag, &scene.traffic},
        {"--arm", NULL, "a robot arm swings in the room", cli_flag, &scene.arm},
        {"--parked", NULL, "the sensors stay where they start", cli_flag, &scene.parked},
        {"--truth", "MAP", "also write the true map at the last frame, at 5 cm", cli_text,
         &plan.truth},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    if (!strcmp(folder, "-") || (plan.truth && !strcmp(plan.truth, "-")))
        return cli_wrong_usage(cli, "-o names a folder and --truth a file; neither can be stdout");
    if (plan.truth && vxr_map_file_check(plan.truth) == VXR_ERROR_ARGUMENT)
        return cli_finish(cli, VXR_ERROR_ARGUMENT);
    scene.scene = (vxr_sim_scene)place.index;
    plan.lidar |= scene.scene == VXR_SIM_STREET;
    if (!scene.cameras && !plan.lidar)
        scene.cameras = 4;
    if (plan.stereo_pairs < 0)
        plan.stereo_pairs = scene.cameras / 4;
    scene.width = size.width;
    scene.height = size.height;
    scene.colour_width = colour_size.width;
    scene.colour_height = colour_size.height;
    scan.dropouts = depth.dropouts;

    const vxr_status status = record(cli, folder, &scene, &plan);
    return status == VXR_ERROR_ARGUMENT ? cli_wrong_usage(cli, "%s", vxr_message())
                                        : cli_finish(cli, status);
}

const cli_command cli_command_simulate = {
    .name = "simulate",
    .summary = "record cameras and a lidar in a simulated room or street",
    .details = "  rig.yaml     all of the sensors, for voxrig rig\n"
               "  depth0/ ...  a recording in the TUM layout, for voxrig map\n"
               "  stereo0/ ... rectified pairs, with their calibration and poses\n"
               "  lidar0/      .pcd scans with each point's time, and the lidar's poses\n"
               "  arm.urdf     with --arm; joints.csv has its joint values\n"
               "\n"
               "Example:\n"
               "  voxrig simulate -o room\n"
               "  voxrig rig room/rig.yaml -o room.png\n"
               "  voxrig simulate --scene street --frames 100 -o drive\n",
    .run = run,
};
