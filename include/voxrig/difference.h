/* Frames compared with a reference that stays on the device; see docs/difference.md. */
#ifndef VOXRIG_DIFFERENCE_H
#define VOXRIG_DIFFERENCE_H

#include <voxrig/buffer.h>
#include <voxrig/image.h>

VXR_BEGIN_API

/* Threads and streams may share one. Calls take effect whole, in the order they were made. */
typedef struct vxr_difference vxr_difference;

/* What becomes of the reference after each frame. */
typedef enum vxr_follow {
    VXR_FOLLOW_NOTHING = 0,
    VXR_FOLLOW_PREVIOUS,
    VXR_FOLLOW_AVERAGE,
} vxr_follow;

typedef struct vxr_difference_options {
    size_t struct_size;
    vxr_follow follow;
    double rate; /* a new frame's weight in the average, from 1/4096 to 1; default 1/16 */

    /* For u16 and f32 depth. A pixel with no reading, in the frame or in the reference, has not
     * changed, and a reference that follows keeps its last reading. */
    bool depth;
    int bits; /* for 9- to 15-bit video in u16: the range in which residuals wrap */
} vxr_difference_options;

/* For frames of this size and format: u8, u16 or f32, with one to four channels. Until a reference
 * is set, the first frame becomes it. */
vxr_status vxr_difference_create(vxr_difference **difference, vxr_device *device, int width,
                                 int height, vxr_format format,
                                 const vxr_difference_options *options);

/* Safe while queued work still uses it. */
void vxr_difference_destroy(vxr_difference **difference);

/* Both copy the pixels. Setting the reference also restarts the average. */
vxr_status vxr_difference_set_reference(vxr_stream *stream, vxr_difference *difference,
                                        vxr_image reference);
vxr_status vxr_difference_get_reference(vxr_stream *stream, vxr_difference *difference,
                                        vxr_image target);

/* Each call below takes one frame, and then lets the reference follow it. An output of the input's
 * format may be that same image. */

/* max(frame - reference, 0) and |frame - reference|, in the frame's format. */
vxr_status vxr_difference_subtract(vxr_stream *stream, vxr_difference *difference, vxr_image frame,
                                   vxr_image target);
vxr_status vxr_difference_absolute(vxr_stream *stream, vxr_difference *difference, vxr_image frame,
                                   vxr_image target);

/* frame - reference, for u8 and u16, whether or not a pixel has a reading. `residual` is signed and
 * twice as wide (s16, s32); or it has the frame's format, and then holds the difference plus half
 * of the range, wrapped. */
vxr_status vxr_difference_residual(vxr_stream *stream, vxr_difference *difference, vxr_image frame,
                                   vxr_image residual);

/* The exact inverse of either form, given the same options, reference and order of frames. */
vxr_status vxr_difference_restore(vxr_stream *stream, vxr_difference *difference,
                                  vxr_image residual, vxr_image frame);

typedef struct vxr_mask_options {
    size_t struct_size;
    double threshold; /* in the samples' units; a change is a difference above it */

    /* Further outputs, each left out while empty. The images are u32 with a pixel for each block,
     * the partial ones at the right and the bottom included. */
    vxr_buffer count;       /* one uint64_t: how many pixels changed */
    vxr_image block_counts; /* the same for each block */
    vxr_image block_sums;   /* the sum of |frame - reference| over each block; not for f32 */
    int block;              /* its side: 8, 16, 32 or 64 pixels; default 16 */
} vxr_mask_options;

/* `mask` is u8: 255 where any channel changed, and 0 elsewhere. It may be empty. */
vxr_status vxr_difference_mask(vxr_stream *stream, vxr_difference *difference, vxr_image frame,
                               vxr_image mask, const vxr_mask_options *options);

VXR_END_API

#endif
