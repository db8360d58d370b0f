/* Threads take frames in turn, since packing a PNG costs more than drawing it. */
#include <voxrig/io/sim_recording.h>

#include <stdatomic.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/map_file.h>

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
    atomic_int next;
    atomic_bool failed;
    vxr_status status; /* these two are set by the thread that set `failed` */
    char message[2 * PATH_MAX];
} recorder;

typedef struct worker {
    vxr_stream *stream;
    vxr_image images[3]; /* depth, left, right */
} worker;

static vxr_status write_frame(const recorder *self, worker *mine, int camera, int frame)
{
    const vxr_sim_layout *layout = &self->layout;
    const vxr_intrinsics *lens = vxr_sim_intrinsics(layout->sim);
    const bool pair = camera >= layout->depth_cameras;
    vxr_image *images = &mine->images[pair];
    for (int side = 0; side <= pair; side++)
        VXR_TRY(vxr_image_ensure(&images[side], self->device, lens->width, lens->height,
                                 pair ? VXR_U8 : VXR_U16,
                                 VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED)));

    const double time = vxr_sim_layout_time(layout, frame);
    VXR_TRY(
        pair ? vxr_sim_stereo(mine->stream, layout->sim, camera, time, images[0], images[1], NULL)
             : vxr_sim_depth(mine->stream, layout->sim, camera, time, images[0], &self->depth));
    for (int side = 0; side <= pair; side++) {
        vxr_pixels pixels;
        VXR_TRY(vxr_image_host(images[side], VXR_READ, &pixels));
        VXR_TRY(
            vxr_image_file_write(vxr_sim_layout_image(layout, camera, side, frame).text, &pixels));
    }
    return VXR_OK;
}

static void write_some_frames(recorder *self, bool tells_progress)
{
    const int cameras = self->layout.cameras, total = cameras * self->layout.frames;
    worker mine = {0};
    vxr_status status = vxr_stream_create(&mine.stream, self->device);
    for (int index; status == VXR_OK && !self->failed && (index = self->next++) < total;) {
        status = write_frame(self, &mine, index % cameras, index / cameras);
        if (status == VXR_OK && tells_progress)
            status =
                self->options.progress(self->options.data, (uint64_t)index + 1, (uint64_t)total);
    }
    if (status != VXR_OK && !atomic_exchange(&self->failed, true)) {
        self->status = status;
        snprintf(self->message, sizeof self->message, "%s", vxr_message());
    }
    for (size_t i = 0; i < VXR_COUNT_OF(mine.images); i++)
        (void)vxr_image_release(&mine.images[i]);
    vxr_stream_destroy(&mine.stream);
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

static vxr_status read_options(vxr_sim_recording_options *local, int cameras,
                               const vxr_sim_recording_options *given)
{
    VXR_TRY(VXR_READ_OPTIONS(local, given));
    local->frames = local->frames ? local->frames : 40;
    local->rate = local->rate != 0 ? local->rate : 5;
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
    const int cameras = VXR_MAX(simulated.cameras, 1);
    VXR_TRY(read_options(&self.options, cameras, options));
    VXR_TRY(VXR_READ_OPTIONS(&self.depth, self.options.depth));
    self.depth.struct_size = sizeof self.depth;
    self.depth.depth_scale = 1.0 / VXR_SIM_UNITS_A_METRE;

    vxr_sim *sim = NULL;
    VXR_TRY(vxr_sim_create(&sim, device, scene));
    self.layout = (vxr_sim_layout){.folder = folder,
                                   .sim = sim,
                                   .depth_cameras = cameras - self.options.stereo_pairs,
                                   .cameras = cameras,
                                   .frames = self.options.frames,
                                   .rate = self.options.rate};
    const vxr_status status = write_all(&self);
    vxr_sim_destroy(&sim);
    return status;
}
