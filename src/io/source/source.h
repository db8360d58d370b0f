/* The one interface to all that gives observations. A source is opened, then made ready in three
 * steps (choose, calibrate, place), then asked for frames by a reader (reader.h). A summary takes
 * the steps that it can. */
#ifndef VXR_IO_SOURCE_SOURCE_H
#define VXR_IO_SOURCE_SOURCE_H

#include <voxrig/io/calibration.h>
#include <voxrig/io/recording.h>
#include <voxrig/rig.h>

#include "base/common.h"
#include "base/option_names.h"
#include "io/formats/cloud/point_records.h"
#include "io/formats/files/files.h"

/* In seconds. A `start` or `end` from here on is a time since 1970. */
#define VXR_LONGEST_RECORDING 1e8

/* In seconds. A time since 1970 is rounded by up to a quarter of this. */
#define VXR_TIME_TOLERANCE 1e-6

/* Whether a time is at a `start` or an `end`, or after it. `origin` is the first frame's. */
static inline bool vxr_has_reached(double time, double origin, double limit)
{
    return (limit < VXR_LONGEST_RECORDING ? time - origin : time) >= limit - VXR_TIME_TOLERANCE;
}

/* A frame on its way, with the memory that it and later ones are decoded into. */
typedef struct vxr_pending {
    /* Planning fills these. */
    vxr_recorded_frame frame; /* its name, sensor, time and pose */
    vxr_lookup lookup;        /* of its pose */
    const char *lacks;        /* why else it must be skipped; or NULL */
    bool is_planned;          /* the reader's: so a failure is this frame's alone */
    size_t index;             /* the source's own number for it */
    char name[512];
    char *message; /* a bag's */
    size_t message_size;
    void *details; /* the source's own, kept from frame to frame; freed with vxr_free */

    /* Decoding fills the readings of this. */
    vxr_observation observation;
    vxr_point_arrays cloud;
    vxr_pixels colour;
    vxr_pose colour_pose;
    char colour_trouble[512]; /* why a frame lacks its colour; may be empty */

    /* The reader keeps the images in one of these. */
    vxr_pixels own[2];
    vxr_image pinned;
    const vxr_rig_buffer *buffer;
} vxr_pending;

/* What is done with a source's poses above it. */
typedef struct vxr_rig_place {
    const vxr_pose *mounting; /* sensor-to-body; may be NULL */
    bool follows_body;        /* the rig's poses replace the source's */
    bool is_tracked;          /* so the poses are only a guess */
    vxr_trajectory *body;     /* those; NULL if they come live */

    /* With options.mounting: the file's pose, and the axes that make `mounting` of it. */
    vxr_pose file_mounting;
    vxr_axes file_axes;
} vxr_rig_place;

typedef struct vxr_source vxr_source;

/* The first three and the last may be NULL, for a source with nothing to do there. */
typedef struct vxr_source_calls {
    /* Narrows the sensors to those that are to be mapped. */
    vxr_status (*choose)(vxr_source *source);
    /* Finds the recording's own intrinsics for a depth sensor, and its scale if that comes along.
     */
    vxr_status (*find_intrinsics)(vxr_source *source, const vxr_sensor *sensor,
                                  vxr_calibration *calibration);
    /* Finds the sensors' poses. */
    vxr_status (*place)(vxr_source *source);
    /* Fills in the next frame but for its readings, or leaves pending->frame.name NULL. */
    vxr_status (*plan)(vxr_source *source, vxr_pending *pending);
    /* Fills in the readings, on any thread. Images go into the pixels that pending->observation
     * already has. A depth image that does not suit those replaces them with new ones, which the
     * caller frees, after a failure too. NULL for a source of one sensor that cannot know its next
     * frame without reading it: `plan` then gets the pixels, and does both. */
    vxr_status (*decode)(const vxr_source *source, vxr_pending *pending);
    void (*destroy)(vxr_source *source);
    /* Wakes a `plan` that waits, and ends the frames. Safe in a signal handler. */
    void (*interrupt)(vxr_source *source);
} vxr_source_calls;

/* The first member of each kind of source. */
struct vxr_source {
    const vxr_source_calls *calls;
    vxr_recording_options options; /* what they point to lasts only until the source is ready */
    char *path;
    bool poses_only;    /* frames are planned, and never decoded */
    double time_offset; /* that the reader adds to the frames' times */

    vxr_rig_place in_rig;
    vxr_paths files; /* that it reads, where an output could have such a name */
    const char *layout;
    const char *first_name; /* for messages: the frame that gave a sensor its size */
    bool timed, cut_off;
    bool is_live; /* frames come when they come, and their times are not known ahead */
    double start, end;
    vxr_topic *topics;
    int topic_count;

    /* At first all that could be mapped, each with the size and format of its first frame, and its
     * depth scale if the layout fixes one. */
    vxr_sensor *sensors;
    int sensor_count;

    /* For the advice on poses that look wrong. */
    bool poses_can_be_inverted, poses_are_text;

    const char *culprit; /* after a failure, the rig.yaml key that caused it, if one did */
};

/* Sources (source.c) */

/* Checks the caller's options and fills in their defaults. */
vxr_status vxr_read_recording_options(vxr_recording_options *local,
                                      const vxr_recording_options *given);

/* For a kind's `open`: allocates its struct of `size` bytes, which starts with a copy of `base`.
 * After any failure of an `open`, *opened may still need closing. */
vxr_status vxr_source_create(vxr_source **opened, size_t size, const vxr_source *base,
                             const vxr_source_calls *calls);
void vxr_source_close(vxr_source **source);

/* For a source of one sensor. */
vxr_status vxr_source_set_sensor(vxr_source *source, const vxr_sensor *sensor);

/* Adds to source->files. `path` may be NULL. */
vxr_status vxr_source_note_file(vxr_source *source, const char *path);

/* The first of `names` (ended by NULL) that is a file in `folder`, now among source->files; or
 * NULL. */
vxr_status vxr_source_find_file(vxr_source *source, const char *folder, const char *const *names,
                                const char **path);

/* A pose file that holds just one. */
vxr_status vxr_read_one_pose(const char *path, vxr_pose *pose,
                             const vxr_recording_options *options);

/* Returns `status`, and if that is a failure makes `key` the culprit. */
vxr_status vxr_source_blame(vxr_source *source, const char *key, vxr_status status);

/* Refuses the options that only bags have. `what` the source is: "a folder of images". */
vxr_status vxr_source_refuse_topics(const vxr_source *source, const char *what);

/* Whether a failure to read a frame lies in the frame, so that skip_bad may pass over it. */
bool vxr_is_damage(vxr_status status);

/* Returns `status`. If that is such damage, its message now names skip_bad. */
vxr_status vxr_source_advise_skipping(const vxr_source *source, vxr_status status);

/* The failure of a source that has no poses. */
vxr_status vxr_source_ask_for_poses(const vxr_source *source);

/* Settles a sensor's intrinsics and depth scale. The scale is settled even if this fails. */
vxr_status vxr_source_calibrate(vxr_source *source, vxr_sensor *sensor);

/* All three steps. *placed says whether frames can be planned, even after a failure. */
vxr_status vxr_source_prepare(vxr_source *source, bool *placed);

uint64_t vxr_source_frames(const vxr_source *source);
void vxr_pending_release(void *pending);

/* Replaces pixels of its own, unless they have this size and format. */
vxr_status vxr_pixels_fit(vxr_pixels *own, int width, int height, vxr_format format);

/* Colour (colour.c) */

/* The lens of a depth sensor's colour images: the options', or else the recording's `own`, or if
 * that is NULL the depth's. */
vxr_status vxr_source_colour_lens(vxr_source *source, const vxr_sensor *sensor,
                                  const vxr_intrinsics *own, int width, int height,
                                  bool is_rectified, vxr_intrinsics *lens);

/* Gives pending->colour the lens's size. */
vxr_status vxr_colour_prepare(vxr_pending *pending, const vxr_intrinsics *lens);

/* Makes an 8-bit image of that size, gray or with alpha too, the observation's colour. */
vxr_status vxr_colour_adopt(vxr_pending *pending, const vxr_intrinsics *lens,
                            const vxr_pixels *image, const char *name);

/* Depth images (depth.c) */

/* Turns an image file's pixels into u16 or f32, or says why they are not depth. 8-bit images pass
 * only if the options give their scale. */
vxr_status vxr_depth_adopt(vxr_pixels *pixels, const char *name,
                           const vxr_recording_options *options);

/* Copies `pixels` if they have the size and format of `target`, which are those of `first`. */
vxr_status vxr_depth_copy(const vxr_pixels *pixels, const char *name, const vxr_pixels *target,
                          const char *first);

#endif
