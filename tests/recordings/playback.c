#include "playback.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"

static void hear(void *data, const char *warning)
{
    playback *result = data;
    const size_t length = strlen(result->warnings);
    snprintf(result->warnings + length, sizeof result->warnings - length, "%s\n", warning);
}

static double sample(const vxr_pixels *depth, int x, int y)
{
    const void *row = vxr_pixels_row(depth, y);
    return depth->format == VXR_U16 ? ((const uint16_t *)row)[x] : (double)((const float *)row)[x];
}

static played_frame digest(const vxr_recorded_frame *frame)
{
    played_frame played = {frame->sensor, frame->time, frame->pose};
    if (frame->depth.data) {
        played.first = sample(&frame->depth, 0, 0);
        played.last = sample(&frame->depth, frame->depth.width - 1, frame->depth.height - 1);
    } else if (frame->point_count) {
        played.first = frame->points[0];
        memcpy(played.point, frame->points, sizeof played.point);
        played.last = frame->points[3 * frame->point_count - 1];
    }
    return played;
}

static vxr_status collect(vxr_recording *recording, playback *result)
{
    result->total = vxr_recording_total(recording);
    result->sensor_count = vxr_recording_sensor_count(recording);
    for (int i = 0; i < result->sensor_count; i++) {
        result->sensors[i] = *vxr_recording_sensor(recording, i);
        result->sensors[i].name = test_format("%s", result->sensors[i].name);
    }
    for (;; result->count++) {
        const vxr_recorded_frame *frame;
        VXR_TRY(vxr_recording_next(recording, &frame));
        result->skipped = vxr_recording_skipped(recording);
        if (!frame)
            return VXR_OK;
        if ((size_t)result->count < VXR_COUNT_OF(result->frames))
            result->frames[result->count] = digest(frame);
    }
}

const playback *play(const char *path, const vxr_recording_options *options)
{
    static playback result;
    result = (playback){0};
    vxr_recording_options local = options ? *options : VXR_SIZED(vxr_recording_options);
    local.listener = (vxr_listener){hear, &result};
    vxr_recording *recording = NULL;
    result.status = vxr_recording_open(&recording, path, &local);
    if (result.status == VXR_OK)
        result.status = collect(recording, &result);
    vxr_recording_close(&recording);
    return &result;
}

const playback *play_well_at(const char *path, const vxr_recording_options *options,
                             const char *file, int line)
{
    const playback *result = play(path, options);
    test_assert_ok(result->status, path, file, line);
    return result;
}

typedef struct request {
    const char *path;
    vxr_recording_options options;
} request;

static vxr_status play_and_summarise(vxr_device *device, void *data)
{
    (void)device;
    const request *asked = data;
    VXR_TRY(play(asked->path, &asked->options)->status);
    vxr_recording_summary *summary = NULL;
    const vxr_status status = vxr_recording_summary_create(&summary, asked->path, &asked->options);
    vxr_recording_summary_destroy(&summary);
    return status;
}

void play_without_memory(const char *path, const vxr_recording_options *options)
{
    request asked = {path, options ? *options : VXR_SIZED(vxr_recording_options)};
    asked.options.threads = 1;
    if (!test_on_gpu()) /* it uses no device, and each fresh one is slow there */
        test_each_allocation_failing(play_and_summarise, &asked);
}

void assert_near_at(double actual, double expected, const char *file, int line)
{
    if (fabs(actual - expected) <= 1e-6)
        return;
    print_error("%.12g is not %.12g\n", actual, expected);
    _fail(file, line);
}

void assert_pose_at(const vxr_pose *pose, double x, double y, double z, double yaw,
                    const char *file, int line)
{
    const double c = cos(yaw), s = sin(yaw);
    const double expected[12] = {c, -s, 0, x, s, c, 0, y, 0, 0, 1, z};
    for (int i = 0; i < 12; i++)
        assert_near_at(pose->matrix[i / 4][i % 4], expected[i], file, line);
}
