/* A recording's depth images behind a frame reader, for whatever filters frames. */
#include <string.h>

#include "io/formats/frames/supplier.h"
#include "io/formats/text/text.h"
#include "recording.h"

/* A frame's path must last while it is filtered and written, beside some others. */
enum {
    NAMES = 64
};

typedef struct depth_frames {
    vxr_recording *recording;
    const char *extension;
    char names[NAMES][48];
} depth_frames;

static vxr_status supply(void *data, vxr_frame *frame, bool *got)
{
    depth_frames *self = data;
    const vxr_recorded_frame *next;
    VXR_TRY(vxr_recording_next(self->recording, &next));
    if (!(*got = next))
        return VXR_OK;
    frame->path = next->name;
    /* A bag's frames are named by their times, which a folder of them then keeps. */
    if (self->recording->inputs->source->topic_count) {
        char *name = self->names[frame->index % NAMES];
        vxr_format_c(name, sizeof *self->names, "%.6f%s", next->time, self->extension);
        frame->path = name;
    }
    return vxr_depth_copy(&next->depth, next->name, frame->planes, "the first frame");
}

vxr_status vxr_recording_frames(vxr_frame_reader **reader, vxr_recording *recording)
{
    VXR_REQUIRE_EMPTY(reader);
    VXR_REQUIRE(recording);
    const vxr_sensor *sensor = recording->sensors;
    if (recording->sensor_count != 1 || sensor->kind != VXR_SENSOR_DEPTH || recording->plan.tree)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is not the depth images of one camera",
                        recording->plan.path);
    depth_frames *frames = vxr_alloc(1, sizeof *frames, "a recording's frames");
    if (!frames)
        return VXR_ERROR_MEMORY;
    frames->recording = recording;
    frames->extension = sensor->format == VXR_F32 ? ".tif" : ".png";

    const int width = sensor->intrinsics.width;
    const size_t bytes = vxr_format_size(sensor->format);
    const vxr_pixels shape = {.width = width,
                              .height = sensor->intrinsics.height,
                              .format = sensor->format,
                              .pitch = (size_t)width * bytes};
    const vxr_frames_info info = {.struct_size = sizeof info,
                                  .kind = VXR_FRAMES_FOLDER,
                                  .shape = {1, {shape}},
                                  .bits = 8 * (int)bytes,
                                  .count = sensor->frames,
                                  .extension = frames->extension};
    return vxr_frame_reader_create(reader, &info, supply, frames);
}
