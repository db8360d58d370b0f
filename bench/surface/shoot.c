#include "shoot.h"

#include <stdio.h>

#include <voxrig/io.h>

enum {
    KITCHEN_COLOURS = 40
};

static vxr_image upload(vxr_stream *stream, const vxr_pixels *pixels)
{
    vxr_image image = {0};
    BENCH_OK(vxr_image_create(&image, vxr_stream_device(stream), pixels->width, pixels->height,
                              pixels->format, NULL));
    BENCH_OK(vxr_image_upload(stream, pixels, image));
    BENCH_OK(vxr_stream_wait(stream));
    return image;
}

/* 7scenes_kitchen_run has no colour, so it borrows the kitchen's; the work is the same. */
static vxr_image load_colour(vxr_stream *stream, int index)
{
    char name[64];
    snprintf(name, sizeof name, "7scenes_kitchen/frame-%06d.color.jpg",
             index % KITCHEN_COLOURS * 25);
    vxr_pixels pixels = {0};
    BENCH_OK(vxr_image_file_read(bench_data_path(name), &pixels));
    const vxr_image image = upload(stream, &pixels);
    vxr_pixels_destroy(&pixels);
    return image;
}

void shoot_load(shoot *self, vxr_device *device, const char *folder)
{
    *self = (shoot){vxr_device_stream(device)};
    vxr_recording *recording = NULL;
    BENCH_OK(vxr_recording_open(&recording, bench_data_path(folder), NULL));
    vxr_intrinsics lens = vxr_recording_sensor(recording, 0)->intrinsics;
    BENCH_OK(vxr_camera_create(&self->camera, device, &lens, NULL));
    lens.fx = lens.fy = 525;
    BENCH_OK(vxr_camera_create(&self->colour_camera, device, &lens, NULL));
    for (; self->count < MAX_FRAMES; self->count++) {
        const vxr_recorded_frame *frame;
        BENCH_OK(vxr_recording_next(recording, &frame));
        if (!frame)
            break;
        self->frames[self->count] =
            (vxr_posed_frame){sizeof(vxr_posed_frame),
                              frame->pose,
                              .camera = self->camera,
                              .depth = upload(self->stream, &frame->depth),
                              .colour = load_colour(self->stream, self->count),
                              .colour_camera = self->colour_camera};
    }
    vxr_recording_close(&recording);
}

void shoot_unload(shoot *self)
{
    vxr_map_destroy(&self->map);
    vxr_camera_destroy(&self->camera);
    vxr_camera_destroy(&self->colour_camera);
    for (int i = 0; i < self->count; i++) {
        BENCH_OK(vxr_image_release(&self->frames[i].depth));
        BENCH_OK(vxr_image_release(&self->frames[i].colour));
    }
}

void shoot_start_map(shoot *self, double voxel, bool surface)
{
    vxr_map_destroy(&self->map);
    BENCH_OK(vxr_map_create(&self->map, vxr_stream_device(self->stream),
                            VXR_OPTIONS(vxr_map_options, .voxel = voxel, .surface = surface)));
}
