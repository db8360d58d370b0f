/* A frame reader whose frames come from other code than its own. */
#ifndef VXR_IO_FRAMES_SUPPLIER_H
#define VXR_IO_FRAMES_SUPPLIER_H

#include <voxrig/io/frames.h>

/* Fills the planes of the frame with this index, and sets its path. No two calls overlap. */
typedef vxr_status vxr_frame_supplier(void *data, vxr_frame *frame, bool *got);

/* Takes over `data`, which is from vxr_alloc, even if it fails. */
vxr_status vxr_frame_reader_create(vxr_frame_reader **reader, const vxr_frames_info *info,
                                   vxr_frame_supplier *supply, void *data);

#endif
