/* YUV4MPEG2: a line of tags, and then each frame's planes after a line that starts with FRAME. */
#ifndef VXR_IO_FRAMES_Y4M_H
#define VXR_IO_FRAMES_Y4M_H

#include <stdio.h>

#include "io/formats/frames/layout.h"

#define VXR_Y4M_SIGNATURE "YUV4MPEG2"
#define VXR_Y4M_USUAL_TAGS " F30:1 Ip A1:1"
#define VXR_Y4M_FRAME "FRAME"
#define VXR_Y4M_MAX_LINE 1024 /* with its end */

/* `line` is what follows the signature. info->tags is left pointing into it, and info->colour into
 * `colour`. */
vxr_status vxr_y4m_parse_header(char *line, vxr_short_text *colour, vxr_frames_info *info);

/* Keeps those of info->tags that still hold for its shape. */
vxr_status vxr_y4m_write_header(const vxr_frames_info *info, FILE *file);

#endif
