/* Takes a source's frames: chooses among them, has them decoded ahead on threads, and checks them
 * for sense. For one thread at a time, but for the counts and vxr_reader_interrupt. */
#ifndef VXR_IO_SOURCE_READER_H
#define VXR_IO_SOURCE_READER_H

#include "source.h"

typedef struct vxr_reader vxr_reader;

/* The source is ready, and outlives the reader. `origin` is the time that options.start and
 * options.end count from; NaN means the first frame's. */
vxr_status vxr_reader_create(vxr_reader **reader, vxr_source *source, double origin);
void vxr_reader_destroy(vxr_reader **reader);

/* Before the first frame: has a sensor's check also warn of readings beyond this range. */
vxr_status vxr_reader_check_range(vxr_reader *reader, int sensor, double max_range);

/* Before the first frame, either of these moves the images out of the reader's own memory. */

/* Into pinned images. */
void vxr_reader_pin(vxr_reader *reader, vxr_device *device);

/* Into buffers of these cameras, one for each sensor, whose `held` is vxr_reader_held. The reader
 * must be destroyed before their rig. */
void vxr_reader_borrow_from(vxr_reader *reader, vxr_rig_camera *const *cameras);
int vxr_reader_held(const vxr_reader *reader, int sensor);

/* The next frame, or NULL at the end. It lasts until the next call, and the caller may submit its
 * buffer. After a failure, the next call goes on with the frame after it. */
vxr_status vxr_reader_next(vxr_reader *reader, vxr_pending **frame);

/* The frame that vxr_reader_next will give, with only its time, sensor and readings filled in; NULL
 * if that will be the end or a failure. */
const vxr_pending *vxr_reader_peek(vxr_reader *reader);

/* Ends the frames soon. Safe in a signal handler. */
void vxr_reader_interrupt(vxr_reader *reader);

/* The frames that had no pose or no second view; those that could not be read; and all that the
 * reader has got past. */
uint64_t vxr_reader_skipped(const vxr_reader *reader);
uint64_t vxr_reader_bad(const vxr_reader *reader);
uint64_t vxr_reader_position(const vxr_reader *reader);

#endif
