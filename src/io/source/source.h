/* What folders and bags have in common. A source is opened, then made ready in three steps (choose,
 * calibrate, place), then asked for frames. A summary takes the steps that it can. */
#ifndef VXR_IO_RECORDING_SOURCE_H
#define VXR_IO_RECORDING_SOURCE_H

#include <voxrig/io/calibration.h>
#include <voxrig/io/recording.h>

#include "base/common.h"

/* A frame on its way, with the memory that it and later ones are decoded into. */
typedef struct vxr_pending {
    vxr_recorded_frame frame;
    vxr_lookup lookup; /* of its pose */
    char name[512];
    vxr_pixels depth;
    vxr_image pinned; /* in its place */
    char *message;    /* a bag's */
    size_t message_size;
    float *points;
    size_t point_capacity;
} vxr_pending;

typedef struct vxr_source vxr_source;

typedef struct vxr_source_calls {
    /* Narrows the sensors to those that are to be mapped. */
    vxr_status (*choose)(vxr_source *source);
    /* Finds the recording's own intrinsics for a depth sensor, and its scale if that comes along.
     */
    vxr_status (*find_intrinsics)(vxr_source *source, const vxr_sensor *sensor,
                                  vxr_calibration *calibration);
    /* Finds the sensors' poses. */
    vxr_status (*place)(vxr_source *source);
    /* Fills in the next frame but for its contents, or leaves pending->frame.name NULL. */
    vxr_status (*plan)(vxr_source *source, vxr_pending *pending);
    /* Fills in the contents, on any thread. Depth goes into frame.depth; an image that does not
     * suit those pixels replaces them with new ones, which the caller frees, after a failure too.
     */
    vxr_status (*decode)(const vxr_source *source, vxr_pending *pending);
    void (*destroy)(vxr_source *source);
} vxr_source_calls;

/* The first member of each kind of source. */
struct vxr_source {
    const vxr_source_calls *calls;
    vxr_recording_options options; /* what they point to lasts only until the source is ready */
    char *path;
    bool poses_only; /* frames are planned, and never decoded */

    const char *layout;
    const char *first_name; /* for messages: the frame that gave a sensor its size */
    bool timed, cut_off;
    double start, end;
    vxr_topic *topics;
    int topic_count;

    /* At first all that could be mapped, each with the size and format of its first frame, and its
     * depth scale if the layout fixes one. */
    vxr_sensor *sensors;
    int sensor_count;

    /* For the advice on poses that look wrong. */
    bool poses_can_be_inverted, poses_are_text;
};

/* Sources (source.c) */

/* Checks the caller's options and fills in their defaults. */
vxr_status vxr_read_recording_options(vxr_recording_options *local,
                                      const vxr_recording_options *given);

vxr_status vxr_source_open(vxr_source **source, const char *path,
                           const vxr_recording_options *options);
void vxr_source_close(vxr_source **source);

/* Settles a sensor's intrinsics and depth scale. The scale is settled even if this fails. */
vxr_status vxr_source_calibrate(vxr_source *source, vxr_sensor *sensor);

/* All three steps. *placed says whether frames can be planned, even after a failure. */
vxr_status vxr_source_prepare(vxr_source *source, bool *placed);

uint64_t vxr_source_frames(const vxr_source *source);
void vxr_pending_release(void *pending);

/* The kinds. Each allocates its own struct and starts it with `base`; after a failure, *opened may
 * still need closing. */
vxr_status vxr_folder_source_open(vxr_source **opened, const vxr_source *base);
vxr_status vxr_bag_source_open(vxr_source **opened, const vxr_source *base);

/* Whether a file is a bag's, and whether a folder holds one. */
bool vxr_bag_recognised(const char *path);
vxr_status vxr_bag_in_folder(const char *folder, bool *found);

/* Depth images (depth.c) */

/* Turns an image file's pixels into u16 or f32, or says why they are not depth. 8-bit images pass
 * only if the user gave their scale. */
vxr_status vxr_depth_adopt(vxr_pixels *pixels, const char *name, bool scale_given);

/* Copies `pixels` if they have the size and format of `target`, which are those of `first`. */
vxr_status vxr_depth_copy(const vxr_pixels *pixels, const char *name, const vxr_pixels *target,
                          const char *first);

#endif
