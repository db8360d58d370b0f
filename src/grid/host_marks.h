/* Marking on the CPU. Each frame is cut into parts, which threads mark on sheets of their own and
 * pack into bits. Those are then gathered by block, and the updates are shared out by block. */
#ifndef VXR_GRID_HOST_MARKS_H
#define VXR_GRID_HOST_MARKS_H

#include "grid/frame.h"

typedef struct vxr_host_marks vxr_host_marks;

vxr_status vxr_host_marks_create(vxr_host_marks **marks, int threads);
void vxr_host_marks_destroy(vxr_host_marks *marks);
size_t vxr_host_marks_bytes(const vxr_host_marks *marks);

/* In this order, with the layers' wishes before the gathering. */
vxr_status vxr_host_mark(const vxr_job *job, vxr_grid *grid, vxr_frame_batch *batch);
vxr_status vxr_host_gather(const vxr_job *job, const vxr_grid *grid, const vxr_marks *marks);
void vxr_host_judge(const vxr_job *job, const vxr_host_marks *marks, const vxr_judging *judging);

#endif
