/* Tracking, and then mapping at 5 cm or 20 cm, from the call until the device is idle. The frames
 * are on the device already. bench_track.py sets the CPU's figures beside its peers'. */
#include <stdio.h>

#include <voxrig/io/recording.h>
#include <voxrig/map_frames.h>
#include <voxrig/track.h>

#include "bench.h"

enum {
    MOST_FRAMES = 100
};

typedef struct sequence {
    vxr_camera *camera;
    int count;
    vxr_image depths[MOST_FRAMES];
    vxr_buffer scans[MOST_FRAMES];
} sequence;

static void load(sequence *frames, vxr_device *device, const char *path)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_recording *recording = NULL;
    BENCH_OK(vxr_recording_open(&recording, path, NULL));
    const vxr_sensor *sensor = vxr_recording_sensor(recording, 0);
    if (sensor->kind == VXR_SENSOR_DEPTH)
        BENCH_OK(vxr_camera_create(&frames->camera, device, &sensor->intrinsics, NULL));
    for (int i = 0; i < MOST_FRAMES; frames->count = ++i) {
        const vxr_recorded_frame *frame;
        BENCH_OK(vxr_recording_next(recording, &frame));
        if (!frame)
            break;
        if (frames->camera) {
            const vxr_pixels *depth = &frame->depth;
            BENCH_OK(vxr_image_create(&frames->depths[i], device, depth->width, depth->height,
                                      depth->format, NULL));
            BENCH_OK(vxr_image_upload(stream, depth, frames->depths[i]));
        } else {
            BENCH_OK(
                vxr_buffer_create(&frames->scans[i], device, float[3], frame->point_count, NULL));
            BENCH_OK(vxr_buffer_upload(stream, frame->points, frame->point_count * sizeof(float[3]),
                                       frames->scans[i]));
        }
    }
    vxr_recording_close(&recording);
}

/* The median of all frames but the first, which has nothing to be aligned with. */
static double play(const sequence *frames, vxr_device *device, bool maps)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_tracker *tracker = NULL;
    vxr_map *map = NULL;
    const vxr_ray_options *rays =
        VXR_OPTIONS(vxr_ray_options, .max_range = frames->camera ? 5 : 100);
    BENCH_OK(vxr_tracker_create(&tracker, device, NULL, NULL));
    BENCH_OK(vxr_map_create(&map, device,
                            VXR_OPTIONS(vxr_map_options, .voxel = frames->camera ? 0.05 : 0.2)));
    double seconds[MOST_FRAMES];
    for (int i = 0; i < frames->count; i++) {
        vxr_tracked found = VXR_SIZED(vxr_tracked);
        const double start = bench_now();
        BENCH_OK(vxr_track(stream, tracker,
                           VXR_OPTIONS(vxr_track_frame, .time = i, .camera = frames->camera,
                                       .depth = frames->depths[i], .points = frames->scans[i]),
                           &found));
        const vxr_posed_frame posed = {sizeof posed,   found.pose,        rays,
                                       frames->camera, frames->depths[i], frames->scans[i]};
        BENCH_OK(vxr_map_add_frames(stream, map, &posed, maps, NULL));
        BENCH_OK(vxr_stream_wait(stream));
        seconds[i] = bench_now() - start;
        BENCH_OK(found.state == VXR_TRACKED
                     ? VXR_OK
                     : vxr_fail(VXR_ERROR_FORMAT, "frame %d is not tracked", i));
    }
    vxr_map_destroy(&map);
    vxr_tracker_destroy(&tracker);
    return bench_median(seconds + 1, (size_t)frames->count - 1);
}

static void measure(vxr_device *device, const char *name)
{
    const char *path = bench_data_path(name);
    if (!path) {
        printf("  skipped, since VOXRIG_DATA has no %s\n", name);
        return;
    }
    sequence frames = {0};
    load(&frames, device, path);
    for (int maps = 0; maps < 2; maps++) {
        char what[64];
        snprintf(what, sizeof what, "%s, %s", name, maps ? "and mapped" : "tracked");
        bench_row(what, play(&frames, device, maps), NULL, 0, 0);
    }
    for (int i = 0; i < frames.count; i++) {
        BENCH_OK(vxr_image_release(&frames.depths[i]));
        BENCH_OK(vxr_buffer_release(&frames.scans[i]));
    }
    vxr_camera_destroy(&frames.camera);
}

int main(int argc, char **argv)
{
    static const char *const devices[] = {"cuda", "cpu"};
    for (int i = 0; i < 2; i++) {
        vxr_device *device = bench_open(argc, argv, "Tracking", devices[i], 1);
        if (!device)
            continue;
        measure(device, "7scenes_kitchen_run");
        measure(device, "kitti_00");
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
