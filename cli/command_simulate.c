#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/map_file.h>

#include "cli.h"
#include "simulation.h"

enum {
    MOST_THREADS = 32,
    MOST_FRAMES = 1000000,
};

/* Threads take frames in turn, since packing a PNG costs more than drawing it. */
typedef struct shoot {
    const cli *cli;
    cli_simulation plan;
    vxr_sim_depth_options depth;
    atomic_int next;
    atomic_bool failed;
    vxr_status status; /* these two are set by the thread that set `failed` */
    char message[2 * PATH_MAX];
} shoot;

typedef struct darkroom {
    vxr_stream *stream;
    vxr_image images[3]; /* depth, left, right */
} darkroom;

static vxr_status write_frame(const shoot *work, darkroom *room, int camera, int frame)
{
    const cli_simulation *plan = &work->plan;
    const vxr_intrinsics *lens = vxr_sim_intrinsics(plan->sim);
    const bool pair = camera >= plan->depth_cameras;
    vxr_image *images = &room->images[pair];
    for (int side = 0; side <= pair; side++)
        VXR_TRY(vxr_image_ensure(&images[side], work->cli->device, lens->width, lens->height,
                                 pair ? VXR_U8 : VXR_U16,
                                 VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED)));

    const double time = cli_simulation_time(plan, frame);
    VXR_TRY(pair ? vxr_sim_stereo(room->stream, plan->sim, camera, time, images[0], images[1], NULL)
                 : vxr_sim_depth(room->stream, plan->sim, camera, time, images[0], &work->depth));
    for (int side = 0; side <= pair; side++) {
        vxr_pixels pixels;
        VXR_TRY(vxr_image_host(images[side], VXR_READ, &pixels));
        VXR_TRY(
            vxr_image_file_write(cli_simulation_image(plan, camera, side, frame).text, &pixels));
    }
    return VXR_OK;
}

static void write_some_frames(shoot *work, bool shows_progress)
{
    const int cameras = work->plan.cameras, total = cameras * work->plan.frames;
    darkroom room = {0};
    vxr_status status = vxr_stream_create(&room.stream, work->cli->device);
    for (int index; status == VXR_OK && !work->failed && (index = work->next++) < total;) {
        status = cli_interrupted()
                     ? vxr_fail(VXR_ERROR_IO, "interrupted; the frames so far are removed")
                     : write_frame(work, &room, index % cameras, index / cameras);
        if (shows_progress)
            cli_progress(work->cli, "frames", (uint64_t)index + 1, (uint64_t)total);
    }
    if (status != VXR_OK && !atomic_exchange(&work->failed, true)) {
        work->status = status;
        snprintf(work->message, sizeof work->message, "%s", vxr_message());
    }
    for (int i = 0; i < 3; i++)
        vxr_image_release(&room.images[i]);
    vxr_stream_destroy(&room.stream);
}

static void *help(void *work)
{
    write_some_frames(work, false);
    return NULL;
}

static vxr_status write_frames(shoot *work)
{
    const int wanted = vxr_device_describe(work->cli->device)->threads - 1;
    pthread_t helpers[MOST_THREADS];
    int count = 0;
    while (count < wanted && count < MOST_THREADS &&
           pthread_create(&helpers[count], NULL, help, work) == 0)
        count++;
    write_some_frames(work, true);
    while (count)
        pthread_join(helpers[--count], NULL);
    return work->failed ? vxr_fail(work->status, "%s", work->message) : VXR_OK;
}

static vxr_status write_truth(const cli_simulation *plan, const char *path)
{
    vxr_snapshot *truth = NULL;
    VXR_TRY(
        vxr_sim_occupancy(plan->sim, cli_simulation_time(plan, plan->frames - 1), 0.05, &truth));
    const vxr_status status = vxr_map_file_write(path, truth, NULL);
    vxr_snapshot_destroy(&truth);
    return status;
}

static vxr_status simulate(shoot *work, const char *truth)
{
    const cli_simulation *plan = &work->plan;
    bool is_new;
    cli_catch_interrupts();
    VXR_TRY(cli_simulation_start(plan, &is_new));
    vxr_status status = truth ? vxr_map_file_check(truth) : VXR_OK;
    if (status == VXR_OK)
        status = write_frames(work);
    if (status == VXR_OK && truth)
        status = write_truth(plan, truth);
    VXR_TRY(cli_simulation_finish(plan, is_new, status));
    cli_report_text("folder", plan->folder);
    cli_report_count("cameras", (uint64_t)plan->cameras);
    cli_report_count("stereo", (uint64_t)(plan->cameras - plan->depth_cameras));
    cli_report_count("frames", (uint64_t)plan->frames);
    cli_note(work->cli, "wrote %s/rig.yaml and its recordings", plan->folder);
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

static const char *parse_pairs(const char *text, void *target)
{
    return cli_integer(text, target) || *(int *)target < 0 ? "a whole number from 0" : NULL;
}

static int check_plan(const cli *cli, const cli_simulation *plan, int pairs, const char *truth)
{
    if (!strcmp(plan->folder, "-") || (truth && !strcmp(truth, "-")))
        return cli_wrong_usage(cli, "-o names a folder and --truth a file; neither can be stdout");
    if (pairs > plan->cameras)
        return cli_wrong_usage(cli, "--stereo is %d, but there are only %d --cameras", pairs,
                               plan->cameras);
    if (plan->frames > MOST_FRAMES)
        return cli_wrong_usage(cli, "--frames is %d; it may be up to %d", plan->frames,
                               MOST_FRAMES);
    if (plan->rate < 0.01 || plan->rate > 10000)
        return cli_wrong_usage(cli, "--rate is %g; it may be from 0.01 to 10000", plan->rate);
    return CLI_DONE;
}

static int run(cli *cli)
{
    shoot work = {cli, {.cameras = 4, .frames = 40, .rate = 5}, VXR_SIZED(vxr_sim_depth_options)};
    cli_simulation *plan = &work.plan;
    vxr_sim_options scene = VXR_SIZED(vxr_sim_options);
    cli_extent size = {424, 240};
    const char *truth = NULL;
    int pairs = -1;
    const cli_option options[] = {
        {"-o", "FOLDER", "a new or empty folder", cli_text, &plan->folder, true},
        {"--cameras", "N", "how many, in all (4)", cli_natural, &plan->cameras},
        {"--stereo", "N", "how many of them are stereo pairs (one in four)", parse_pairs, &pairs},
        {"--frames", "N", "for each camera (40)", cli_natural, &plan->frames},
        {"--rate", "HZ", "frames a second; a camera looks all round in 8 s (5)", cli_positive,
         &plan->rate},
        {"--size", "WxH", "of the images (424x240)", cli_size, &size},
        {"--seed", "S", "picks the noise (0)", cli_unsigned, &scene.seed},
        {"--noise", "METRES", "deviation of depth at 1 m; it grows with the square (0.001)",
         parse_amount, &work.depth.noise},
        {"--dropouts", "SHARE", "of depth pixels with no reading (0.01)", parse_amount,
         &work.depth.dropouts},
        {"--speckle", "SHARE", "of depth pixels with a wild reading (0.002)", parse_amount,
         &work.depth.speckle},
        {"--still", NULL, "the ball does not roll", cli_flag, &scene.still},
        {"--truth", "MAP", "also write the true map at the last frame, at 5 cm", cli_text, &truth},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    if (check_plan(cli, plan, pairs, truth) != CLI_DONE)
        return CLI_WRONG_USAGE;
    plan->depth_cameras = plan->cameras - (pairs < 0 ? plan->cameras / 4 : pairs);
    work.depth.depth_scale = 1.0 / CLI_SIMULATED_UNITS_A_METRE;
    scene.cameras = plan->cameras;
    scene.width = size.width;
    scene.height = size.height;

    vxr_sim *sim = NULL;
    vxr_status status = cli_open_device(cli);
    if (status == VXR_OK &&
        (status = vxr_sim_create(&sim, cli->device, &scene)) == VXR_ERROR_ARGUMENT)
        return cli_wrong_usage(cli, "%s", vxr_message());
    plan->sim = sim;
    if (status == VXR_OK)
        status = simulate(&work, truth);
    vxr_sim_destroy(&sim);
    return cli_finish(cli, status);
}

const cli_command cli_command_simulate = {
    .name = "simulate",
    .summary = "record cameras that move through a simulated room",
    .details = "  rig.yaml     all of the cameras, for voxrig rig\n"
               "  depth0/ ...  a recording in the TUM layout, for voxrig map\n"
               "  stereo0/ ... rectified pairs, with their calibration and poses\n"
               "\n"
               "Example:\n"
               "  voxrig simulate -o room\n"
               "  voxrig rig room/rig.yaml -o room.png\n",
    .run = run,
};
