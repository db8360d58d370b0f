/* One tree of tf frames, fed as messages arrive, with tf2's rules:
 *
 * - A child has one parent at a time. Between two transforms with the same parent its pose is
 *   interpolated; between two with different parents the earlier one holds. Nothing is
 *   extrapolated.
 * - A static transform holds at every time, until another for the same child is received.
 * - A transform from a frame to itself, or with no name or no valid pose, is ignored.
 *
 * Unlike tf2, it does not bridge a dropout: a gap beyond max_gap in a link that is usually fast.
 *
 * With a history, one link's clock may misbehave: a stamp far ahead is dropped when the next one
 * comes, and if time goes back the link starts again.
 *
 * A buffer is for one thread at a time; look-ups count as changes. */
#ifndef VXR_IO_ROS_TF_BUFFER_H
#define VXR_IO_ROS_TF_BUFFER_H

#include <voxrig/trajectory.h>

#include "message.h"
#include "tf_samples.h"

/* The most transforms above a frame. */
#define VXR_MAX_TF_DEPTH 64

/* A link is slow if most of its transforms come further apart than this, in seconds. */
#define VXR_TF_SLOW_INTERVAL 0.25

typedef struct vxr_tf_options {
    /* Seconds. Default 0.5; anything less binds slow links too. */
    double max_gap;
    /* For live use, the seconds to keep. Default everything, until vxr_tf_drop_before. */
    double history;
} vxr_tf_options;

typedef struct vxr_tf_buffer vxr_tf_buffer;

vxr_status vxr_tf_create(vxr_tf_buffer **buffer, vxr_tf_options options);
void vxr_tf_destroy(vxr_tf_buffer **buffer);

/* Frames are numbered from 0 as they are first named, and keep their numbers. */
vxr_status vxr_tf_frame(vxr_tf_buffer *buffer, vxr_chars name, int *frame);
vxr_word vxr_tf_frame_name(const vxr_tf_buffer *buffer, int frame);

/* Feeding */

/* Takes the transforms of a tf message, or of a pose message that names its child. Those that are
 * ignored, and a damaged end, are added to *ignored. It fails only for memory or a limit. */
vxr_status vxr_tf_add_message(vxr_tf_buffer *buffer, const vxr_ros_message *message,
                              uint64_t *ignored);

/* One valid transform. A static one needs no time. */
vxr_status vxr_tf_add(vxr_tf_buffer *buffer, int child, const vxr_tf_sample *sample,
                      bool is_static);

/* A link's pace is learnt from its transforms so far, unless the caller knows it. */
void vxr_tf_set_slow(vxr_tf_buffer *buffer, int child, bool is_slow);

/* While a link is held, its nearest transform serves the times that it does not reach. */
void vxr_tf_set_held(vxr_tf_buffer *buffer, int child, bool is_held);

/* Forgets the timed transforms that no look-up at `time` or later needs. */
void vxr_tf_drop_before(vxr_tf_buffer *buffer, double time);

/* Forgets every timed transform, for a clock that has jumped. */
void vxr_tf_clear(vxr_tf_buffer *buffer);

/* How often, in a buffer with a history, a link's stamps were put right. */
typedef struct vxr_tf_repairs {
    uint64_t strays, restarts;
} vxr_tf_repairs;

vxr_tf_repairs vxr_tf_count_repairs(const vxr_tf_buffer *buffer);

/* Looking up */

/* When a sensor took its readings, and when they were received. The second picks among static
 * transforms, so that a frame gets the same pose however long it has waited. */
typedef struct vxr_tf_moment {
    double time, received;
} vxr_tf_moment;

typedef enum vxr_tf_outcome {
    VXR_TF_FOUND = VXR_LOOKUP_FOUND,
    VXR_TF_BEFORE_FIRST = VXR_LOOKUP_BEFORE_FIRST,
    VXR_TF_NOT_YET = VXR_LOOKUP_NOT_YET, /* worth asking again after more messages */
    VXR_TF_IN_GAP = VXR_LOOKUP_IN_GAP,
    VXR_TF_APART,    /* the frames are in different trees, so far */
    VXR_TF_TOO_DEEP, /* a loop, or more than VXR_MAX_TF_DEPTH transforms */
} vxr_tf_outcome;

typedef struct vxr_tf_result {
    vxr_tf_outcome outcome;
    int frame; /* after a failure, the one that has no parent at that moment */
} vxr_tf_result;

/* Takes *pose, which places something in `source`, to `target`; it changes only if that is found.
 * Start from the identity for the pose of `source` itself. */
vxr_tf_result vxr_tf_carry(vxr_tf_buffer *buffer, int source, int target, vxr_tf_moment moment,
                           vxr_pose *pose);

/* The top of the frame's tree, by each link's latest transform. */
int vxr_tf_root(const vxr_tf_buffer *buffer, int frame);

#endif
