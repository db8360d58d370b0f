/* RealSense cameras, a thread each, feeding one map until Ctrl-C.
 *
 *     realsense_rig room.html               every camera that is plugged in
 *     realsense_rig room.bt a.bag b.bag     recordings, to their ends
 *
 * The rig stands still, and its cameras look outwards from one point. On a robot, give the real
 * mountings, leave out is_static, and call vxr_rig_add_pose from the odometry's thread. */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <librealsense2/h/rs_config.h>
#include <librealsense2/h/rs_pipeline.h>
#include <librealsense2/rs.h>
#include <voxrig/io/calibration.h>
#include <voxrig/io/map_file.h>
#include <voxrig/rig.h>

enum {
    MOST_CAMERAS = 16,
    WAIT_MS = 200,
};

typedef struct source {
    char name[1024]; /* a serial number or a file */
    bool is_file, is_started;
    vxr_pose mounting;
    vxr_rig *rig;
    pthread_t thread;

    vxr_rig_camera *camera;
    rs2_context *context;
    rs2_pipeline *pipeline;
    rs2_config *config;
    rs2_pipeline_profile *profile;
    rs2_device *device;
} source;

static atomic_bool interrupted;

static vxr_status outcome(rs2_error *error)
{
    if (!error)
        return VXR_OK;
    const vxr_status status = vxr_fail(VXR_ERROR_DRIVER, "%s", rs2_get_error_message(error));
    rs2_free_error(error);
    return status;
}

/* Returns the failure of a librealsense call whose last argument is &error. */
#define RS_TRY(statement)                                                                          \
    do {                                                                                           \
        rs2_error *error = NULL;                                                                   \
        statement;                                                                                 \
        VXR_TRY(outcome(error));                                                                   \
    } while (0)

/* Left to itself, a recording keeps its own pace and loses frames. */
static vxr_status play_every_frame(source *s)
{
    rs2_pipeline_profile *resolved;
    RS_TRY(resolved = rs2_config_resolve(s->config, s->pipeline, &error));
    RS_TRY(s->device = rs2_pipeline_profile_get_device(resolved, &error);
           rs2_delete_pipeline_profile(resolved));
    RS_TRY(rs2_playback_device_set_real_time(s->device, 0, &error));
    return VXR_OK;
}

static vxr_status start_streaming(source *s)
{
    RS_TRY(s->context = rs2_create_context(RS2_API_VERSION, &error));
    RS_TRY(s->pipeline = rs2_create_pipeline(s->context, &error));
    RS_TRY(s->config = rs2_create_config(&error));
    if (s->is_file)
        RS_TRY(rs2_config_enable_device_from_file_repeat_option(s->config, s->name, 0, &error));
    else
        RS_TRY(rs2_config_enable_device(s->config, s->name, &error));
    RS_TRY(
        rs2_config_enable_stream(s->config, RS2_STREAM_DEPTH, -1, 0, 0, RS2_FORMAT_Z16, 0, &error));
    if (s->is_file)
        VXR_TRY(play_every_frame(s));
    RS_TRY(s->profile = rs2_pipeline_start_with_config(s->pipeline, s->config, &error));
    return VXR_OK;
}

static void stop_streaming(source *s)
{
    if (s->device)
        rs2_delete_device(s->device);
    if (s->profile) {
        rs2_pipeline_stop(s->pipeline, NULL);
        rs2_delete_pipeline_profile(s->profile);
    }
    if (s->config)
        rs2_delete_config(s->config);
    if (s->pipeline)
        rs2_delete_pipeline(s->pipeline);
    if (s->context)
        rs2_delete_context(s->context);
}

/* The first frame tells the lens and the depth scale. */
static vxr_status join(source *s, const rs2_frame *frame)
{
    const rs2_stream_profile *profile;
    rs2_intrinsics in;
    float scale;
    RS_TRY(profile = rs2_get_frame_stream_profile(frame, &error));
    RS_TRY(rs2_get_video_stream_intrinsics(profile, &in, &error));
    RS_TRY(scale = rs2_depth_frame_get_units(frame, &error));

    vxr_intrinsics lens = {in.width, in.height, in.fx, in.fy, in.ppx, in.ppy};
    const double k[] = {in.coeffs[0], in.coeffs[1], in.coeffs[2], in.coeffs[3], in.coeffs[4]};
    VXR_TRY(vxr_intrinsics_set_lens(&lens, rs2_distortion_to_string(in.model), k, 5));
    const vxr_rig_filter median = {VXR_RIG_MEDIAN,
                                   .median = VXR_OPTIONS(vxr_median_options, .width = 5)};
    return vxr_rig_join(
        &s->camera, s->rig,
        VXR_OPTIONS(vxr_rig_camera_options, .name = s->name, .intrinsics = &lens,
                    .depth_scale = scale, .mounting = &s->mounting, .is_static = true,
                    .filters = &median, .filter_count = 1,
                    .when_full = s->is_file ? VXR_FULL_BLOCK : VXR_FULL_DROP_OLDEST));
}

static vxr_status push(source *s, const rs2_frame *frame)
{
    if (!s->camera)
        VXR_TRY(join(s, frame));
    vxr_pixels depth = {.format = VXR_U16};
    double milliseconds;
    RS_TRY(depth.data = (void *)rs2_get_frame_data(frame, &error));
    RS_TRY(depth.pitch = (size_t)rs2_get_frame_stride_in_bytes(frame, &error));
    RS_TRY(depth.width = rs2_get_frame_width(frame, &error));
    RS_TRY(depth.height = rs2_get_frame_height(frame, &error));
    RS_TRY(milliseconds = rs2_get_frame_timestamp(frame, &error));
    return vxr_rig_push(s->camera, &depth, milliseconds / 1000, NULL);
}

/* Only depth is enabled, so a set has one frame. */
static vxr_status push_set(source *s, rs2_frame *set)
{
    rs2_frame *frame;
    RS_TRY(frame = rs2_extract_frame(set, 0, &error));
    const vxr_status status = push(s, frame);
    rs2_release_frame(frame);
    return status;
}

static vxr_status stream(source *s)
{
    VXR_TRY(start_streaming(s));
    for (bool has_ended = false; !has_ended && !interrupted;) {
        rs2_frame *set = NULL;
        int got;
        RS_TRY(got = rs2_pipeline_try_wait_for_frames(s->pipeline, &set, WAIT_MS, &error));
        if (got) {
            const vxr_status status = push_set(s, set);
            rs2_release_frame(set);
            VXR_TRY(status);
        } else if (s->is_file) {
            RS_TRY(has_ended = rs2_playback_device_get_current_status(s->device, &error) ==
                               RS2_PLAYBACK_STATUS_STOPPED);
        }
    }
    return VXR_OK;
}

/* A camera that fails leaves, and the others go on. */
static void *run_source(void *data)
{
    source *s = data;
    if (stream(s) != VXR_OK)
        fprintf(stderr, "%s has stopped: %s\n", s->name, vxr_message());
    stop_streaming(s);
    vxr_rig_leave(&s->camera);
    return NULL;
}

static vxr_status read_serial(const rs2_device_list *list, int index, source *s)
{
    rs2_device *device;
    RS_TRY(device = rs2_create_device(list, index, &error));
    rs2_error *error = NULL;
    const char *serial = rs2_get_device_info(device, RS2_CAMERA_INFO_SERIAL_NUMBER, &error);
    snprintf(s->name, sizeof s->name, "%s", serial ? serial : "");
    rs2_delete_device(device);
    return outcome(error);
}

static vxr_status find_cameras(source *sources, int *count)
{
    rs2_context *context;
    RS_TRY(context = rs2_create_context(RS2_API_VERSION, &error));
    rs2_error *error = NULL;
    rs2_device_list *list = rs2_query_devices(context, &error);
    const int found = list ? rs2_get_device_count(list, &error) : 0;
    vxr_status status = outcome(error);
    for (*count = 0; !status && *count < found && *count < MOST_CAMERAS; ++*count)
        status = read_serial(list, *count, &sources[*count]);
    if (list)
        rs2_delete_device_list(list);
    rs2_delete_context(context);
    return status || found ? status : vxr_fail(VXR_ERROR_NO_DEVICE, "no camera is plugged in");
}

static vxr_status run_sources(vxr_rig *rig, source *sources, int count)
{
    for (int i = 0; i < count; i++) {
        const double c = cos(2 * M_PI * i / count), s = sin(2 * M_PI * i / count);
        sources[i].mounting = (vxr_pose){{{c, 0, s, 0}, {0, 1, 0, 0}, {-s, 0, c, 0}}};
        sources[i].rig = rig;
        sources[i].is_started = !pthread_create(&sources[i].thread, NULL, run_source, &sources[i]);
    }
    for (source *s = sources; s < sources + count; s++) {
        if (s->is_started)
            pthread_join(s->thread, NULL);
        else
            fprintf(stderr, "there was no thread for %s\n", s->name);
    }

    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    VXR_TRY(vxr_rig_measure(rig, &stats));
    printf("%" PRIu64 " frames mapped and %" PRIu64 " dropped; 99%% within %.2f ms\n",
           stats.integrated, stats.dropped, 1e3 * stats.latency_p99);
    return stats.integrated ? VXR_OK : vxr_fail(VXR_ERROR_DRIVER, "so no map is written");
}

static vxr_status save(vxr_device *device, vxr_map *map, const char *path)
{
    vxr_snapshot *snapshot = NULL;
    VXR_TRY(vxr_map_snapshot(vxr_device_stream(device), map, &snapshot));
    const vxr_status status = vxr_map_file_write(path, snapshot, NULL);
    vxr_snapshot_destroy(&snapshot);
    return status;
}

static void interrupt(int number)
{
    (void)number;
    interrupted = true;
}

int main(int argc, char **argv)
{
    static source sources[MOST_CAMERAS];
    int count = argc - 2;
    if (count < 0 || count > MOST_CAMERAS) {
        fprintf(stderr, "usage: %s MAP [RECORDING.bag]...\n", argv[0]);
        return 2;
    }
    for (int i = 0; i < count; i++) {
        snprintf(sources[i].name, sizeof sources[i].name, "%s", argv[2 + i]);
        sources[i].is_file = true;
    }
    signal(SIGINT, interrupt);

    vxr_device *device = NULL;
    vxr_map *map = NULL;
    vxr_rig *rig = NULL;
    const bool has_failed =
        vxr_map_file_check(argv[1]) || (count == 0 && find_cameras(sources, &count)) ||
        vxr_device_create(&device, "auto", NULL) || vxr_map_create(&map, device, NULL) ||
        vxr_rig_create(&rig, device, map, NULL) || run_sources(rig, sources, count) ||
        save(device, map, argv[1]);
    if (has_failed)
        fprintf(stderr, "%s\n", vxr_message());
    vxr_rig_destroy(&rig);
    vxr_map_destroy(&map);
    vxr_device_destroy(&device);
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
