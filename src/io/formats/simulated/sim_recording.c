/* Threads take frames in turn, since packing a PNG costs more than drawing it. */
#include <voxrig/io/sim_recording.h>

#include <math.h>
#include <stdatomic.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/map_file.h>
#include <voxrig/io/output.h>
#include <voxrig/sim_robot.h>

#include "base/option_names.h"
#include "base/threads.h"
#include "layout.h"

enum {
    MOST_THREADS = 32
};

typedef struct recorder {
    vxr_device *device;
    vxr_sim_recording_options options;
    vxr_sim_layout layout;
    vxr_sim_depth_options depth;
    vxr_sim_scan_options scan;
    atomic_int next;
    atomic_bool failed;
    vxr_status status; /* these two are set by the thread that set `failed` */
    char message[2 * PATH_MAX];
} recorder;

typedef struct worker {
    vxr_stream *stream;
    vxr_image depth, colour, views[2];
    vxr_buffer points, times;
} worker;

static const vxr_memory_options pinned = {sizeof pinned, .memory = VXR_MEMORY_PINNED};

static vxr_status ensure(const recorder *self, vxr_image *image, const vxr_intrinsics *lens,
                         vxr_format format)
{
    return vxr_image_ensure(image, self->device, lens->width, lens->height, format, &pinned);
}

static vxr_status write_image(const recorder *self, vxr_image image, int camera, int side,
                              int frame)
{
    vxr_pixels pixels;
    VXR_TRY(vxr_image_host(image, VXR_READ, &pixels));
    return vxr_image_file_write(vxr_sim_layout_frame(&self->layout, camera, side, frame).text,
                                &pixels);
}

static vxr_status write_depth(const recorder *self, worker *mine, int camera, int frame)
{
    const vxr_sim *sim = self->layout.sim;
    const double time = vxr_sim_layout_time(&self->layout, frame);
    VXR_TRY(ensure(self, &mine->depth, vxr_sim_intrinsics(sim), VXR_U16));
    VXR_TRY(vxr_sim_depth(mine->stream, sim, camera, time, mine->depth, &self->depth));
    VXR_TRY(write_image(self, mine->depth, camera, 0, frame));
    if (!self->layout.has_colour)
        return VXR_OK;
    VXR_TRY(ensure(self, &mine->colour, vxr_sim_colour_intrinsics(sim), VXR_U8C3));
    VXR_TRY(vxr_sim_colour(mine->stream, sim, camera, time, mine->colour, NULL));
    return write_image(self, mine->colour, camera, 1, frame);
}

static vxr_status write_pair(const recorder *self, worker *mine, int camera, int frame)
{
    const vxr_sim *sim = self->layout.sim;
    for (int side = 0; side < 2; side++)
        VXR_TRY(ensure(self, &mine->views[side], vxr_sim_intrinsics(sim), VXR_U8));
    VXR_TRY(vxr_sim_stereo(mine->stream, sim, camera, vxr_sim_layout_time(&self->layout, frame),
                           mine->views[0], mine->views[1], NULL));
    VXR_TRY(write_image(self, mine->views[0], camera, 0, frame));
    return write_image(self, mine->views[1], camera, 1, frame);
}

/* The beams that returned, with their times under the name that Velodyne's driver uses. */
static void print_scan(FILE *file, const float *points, const float *times, size_t count)
{
    size_t returns = 0;
    for (size_t i = 0; i < count; i++)
        returns += !isnan(points[3 * i]);
    fprintf(file,
            "VERSION 0.7\nFIELDS x y z time\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH %zu\n"
            "HEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS %zu\nDATA binary\n",
            returns, returns);
    for (size_t i = 0; i < count; i++) {
        const float row[4] = {points[3 * i], points[3 * i + 1], points[3 * i + 2], times[i]};
        if (!isnan(row[0]))
            fwrite(row, sizeof row, 1, file);
    }
}

static vxr_status write_scan(const recorder *self, worker *mine, int sensor, int frame)
{
    const vxr_sim_layout *layout = &self->layout;
    const size_t count = vxr_sim_point_count(layout->sim);
    VXR_TRY(vxr_buffer_ensure(&mine->points, self->device, float[3], count, &pinned));
    VXR_TRY(vxr_buffer_ensure(&mine->times, self->device, float, count, &pinned));
    VXR_TRY(vxr_sim_scan(mine->stream, layout->sim, vxr_sim_layout_time(layout, frame),
                         mine->points, mine->times, &self->scan));
    void *points, *times;
    VXR_TRY(vxr_buffer_host(mine->points, VXR_READ, &points));
    VXR_TRY(vxr_buffer_host(mine->times, VXR_READ, &times));
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, vxr_sim_layout_frame(layout, sensor, 0, frame).text));
    print_scan(vxr_output_file(output), points, times, count);
    return vxr_output_finish(&output, VXR_OK);
}

static vxr_status write_frame(const recorder *self, worker *mine, int sensor, int frame)
{
    if (sensor < self->layout.depth_cameras)
        return write_depth(self, mine, sensor, frame);
    return (sensor < self->layout.cameras ? write_pair : write_scan)(self, mine, sensor, frame);
}

static void dismiss(worker *mine)
{
    (void)vxr_image_release(&mine->depth);
    (void)vxr_image_release(&mine->colour);
    (void)vxr_image_release(&mine->views[0]);
    (void)vxr_image_release(&mine->views[1]);
    (void)vxr_buffer_release(&mine->points);
    (void)vxr_buffer_release(&mine->times);
    vxr_stream_destroy(&mine->stream);
}

static void write_some_frames(recorder *self, bool tells_progress)
{
    const int sensors = self->layout.sensors, total = sensors * self->layout.frames;
    worker mine = {0};
    vxr_status status = vxr_stream_create(&mine.stream, self->device);
    for (int index; status == VXR_OK && !self->failed && (index = self->next++) < total;) {
        status = write_frame(self, &mine, index % sensors, index / sensors);
        if (status == VXR_OK && tells_progress)
            status =
                self->options.progress(self->options.data, (uint64_t)index + 1, (uint64_t)total);
    }
    if (status != VXR_OK && !atomic_exchange(&self->failed, true)) {
        self->status = status;
        snprintf(self->message, sizeof self->message, "%s", vxr_message());
    }
    dismiss(&mine);
}

static void *run_helper(void *self)
{
    write_some_frames(self, false);
    return NULL;
}

static vxr_status write_frames(recorder *self)
{
    const int wanted = VXR_MIN(vxr_device_describe(self->device)->threads - 1, MOST_THREADS);
    pthread_t helpers[MOST_THREADS];
    int count = 0;
    while (count < wanted && vxr_thread_start(&helpers[count], run_helper, self) == VXR_OK)
        count++;
    write_some_frames(self, self->options.progress != NULL);
    while (count)
        pthread_join(helpers[--count], NULL);
    return self->failed ? vxr_fail(self->status, "%s", self->message) : VXR_OK;
}

static vxr_status write_truth(const vxr_sim_layout *layout, const char *path)
{
    vxr_snapshot *truth = NULL;
    VXR_TRY(vxr_sim_occupancy(layout->sim, vxr_sim_layout_time(layout, layout->frames - 1), 0.05,
                              &truth));
    const vxr_status status = vxr_map_file_write(path, truth, NULL);
    vxr_snapshot_destroy(&truth);
    return status;
}

static vxr_status complete_options(vxr_sim_recording_options *local, int cameras)
{
    local->frames = local->frames ? local->frames : 40;
    local->rate = local->rate != 0 ? local->rate : local->lidar ? 10 : 5;
    if (local->stereo_pairs < 0 || local->stereo_pairs > cameras)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %d, but there are only %d %s",
                        VXR_OPTION(local->namer, "stereo_pairs"), local->stereo_pairs, cameras,
                        VXR_OPTION(local->namer, "cameras"));
    if (local->frames < 0 || local->frames > VXR_MAX_SIM_FRAMES)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %d; it may be up to %d",
                        VXR_OPTION(local->namer, "frames"), local->frames, VXR_MAX_SIM_FRAMES);
    if (!(local->rate >= 0.01 && local->rate <= 10000))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %g; it may be from 0.01 to 10000",
                        VXR_OPTION(local->namer, "rate"), local->rate);
    return VXR_OK;
}

static vxr_status write_all(recorder *self)
{
    const char *truth = self->options.truth;
    bool is_new;
    VXR_TRY(vxr_sim_layout_start(&self->layout, &is_new));
    /* Only now, since the true map may go into the new folder. */
    vxr_status status = truth ? vxr_map_file_check(truth) : VXR_OK;
    if (status == VXR_OK)
        status = write_frames(self);
    if (status == VXR_OK && truth)
        status = write_truth(&self->layout, truth);
    return vxr_sim_layout_finish(&self->layout, is_new, status);
}

vxr_status vxr_sim_record(const char *folder, vxr_device *device, const vxr_sim_options *scene,
                          const vxr_sim_recording_options *options)
{
    VXR_REQUIRE(folder);
    recorder self = {.device = device};
    vxr_sim_options simulated;
    VXR_TRY(VXR_READ_OPTIONS(&simulated, scene));
    VXR_TRY(VXR_READ_OPTIONS(&self.options, options));
    self.options.lidar |= simulated.scene == VXR_SIM_STREET;
    const int cameras = VXR_MAX(simulated.cameras, !self.options.lidar);
    VXR_TRY(complete_options(&self.options, cameras));
    VXR_TRY(VXR_READ_OPTIONS(&self.scan, self.options.scan));
    self.scan.struct_size = sizeof self.scan;
    if (self.scan.duration == 0)
        self.scan.duration = fmin(0.1, 1 / self.options.rate);
    VXR_TRY(VXR_READ_OPTIONS(&self.depth, self.options.depth));
    self.depth.struct_size = sizeof self.depth;
    self.depth.depth_scale = 1.0 / VXR_SIM_UNITS_A_METRE;

    vxr_sim *sim = NULL;
    VXR_TRY(vxr_sim_create(&sim, device, scene));
    self.layout = (vxr_sim_layout){.folder = folder,
                                   .sim = sim,
                                   .depth_cameras = cameras - self.options.stereo_pairs,
                                   .cameras = cameras,
                                   .sensors = cameras + self.options.lidar,
                                   .scene = simulated.scene,
                                   .has_colour = !self.options.no_colour,
                                   .sweep_duration = fmax(self.scan.duration, 0),
                                   .frames = self.options.frames,
                                   .rate = self.options.rate};
    vxr_robot *arm = NULL;
    vxr_status status = simulated.arm ? vxr_sim_room_arm(&arm) : VXR_OK;
    self.layout.arm = arm;
    if (status == VXR_OK)
        status = write_all(&self);
    vxr_robot_destroy(&arm);
    vxr_sim_destroy(&sim);
    return status;
}
