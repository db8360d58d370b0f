/* Files that appear whole or not at all. */
#ifndef VOXRIG_IO_OUTPUT_H
#define VOXRIG_IO_OUTPUT_H

#include <stdio.h>

#include <voxrig/status.h>

VXR_BEGIN_API

/* One thread at a time. */
typedef struct vxr_output vxr_output;

/* Starts a temporary file beside `path`. "-" is stdout; it, pipes and devices are written
 * directly. */
vxr_status vxr_output_create(vxr_output **output, const char *path);

/* Whether vxr_output_create would work, so that a long job can fail before it starts. */
vxr_status vxr_output_check(const char *path);

/* Belongs to the output. A failed write need not be handled: vxr_output_finish reports it. */
FILE *vxr_output_file(vxr_output *output);

/* Writes, and on failure names the file and the cause. */
vxr_status vxr_output_write(vxr_output *output, const void *data, size_t bytes);

/* Ends the output and empties *output. If `status` is VXR_OK, the file is flushed to the disk and
 * takes its name; otherwise it is discarded and `status` is returned. */
vxr_status vxr_output_finish(vxr_output **output, vxr_status status);

VXR_END_API

#endif
