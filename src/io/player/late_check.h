/* Checks that frames line up, for the sensors that a source cannot check: a stereo pair has no
 * depth until the rig has matched it, and poses that come live reach only the rig. */
#ifndef VXR_IO_PLAYER_LATE_CHECK_H
#define VXR_IO_PLAYER_LATE_CHECK_H

#include <voxrig/frame_check.h>

#include "recording.h"

/* Starts zeroed, and then checks nothing. */
typedef struct vxr_late_check {
    vxr_frame_check_options options;
    vxr_frame_check *check; /* made at the first frame, which tells the lens after the filters */
    void *readings;
    size_t capacity;
} vxr_late_check;

void vxr_late_check_set_up(vxr_late_check *late, const vxr_recording *recording,
                           const vxr_input *input, const vxr_sensor *sensor);

/* For a tap. It waits for the few frames that it looks at. */
vxr_status vxr_late_check_see(vxr_late_check *late, vxr_stream *stream, const vxr_rig_frame *frame);

void vxr_late_check_release(vxr_late_check *late);

#endif
