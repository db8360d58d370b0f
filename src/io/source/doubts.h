/* Warnings for a depth scale or a pose convention that looks wrong. Nothing here changes a frame.
 */
#ifndef VXR_IO_RECORDING_DOUBTS_H
#define VXR_IO_RECORDING_DOUBTS_H

#include "source.h"

typedef struct vxr_doubts vxr_doubts;

/* Keeps both pointers. The other calls accept NULL. */
vxr_status vxr_doubts_create(vxr_doubts **doubts, const vxr_source *source,
                             const vxr_sensor *sensor);
void vxr_doubts_destroy(vxr_doubts **doubts);

/* Takes the sensor's next frame, with its pose still in the recording's axes. It may warn, once,
 * and costs nothing after the first few frames between which the camera has moved. */
void vxr_doubts_see(vxr_doubts *doubts, const vxr_recorded_frame *frame);

/* Judges by what it has seen, at the end of a short recording. */
void vxr_doubts_conclude(vxr_doubts *doubts);

#endif
