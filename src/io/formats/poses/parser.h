/* What the readers of rows share. */
#ifndef VXR_IO_FORMATS_POSES_PARSER_H
#define VXR_IO_FORMATS_POSES_PARSER_H

#include "columns.h"

typedef struct vxr_pose_parser {
    vxr_text *text;
    vxr_poses *poses;
    vxr_row row;
    int width; /* of the first row */
    vxr_pose_columns columns;
    vxr_simple_name frames[2]; /* the tf frames that the first row names */
} vxr_pose_parser;

/* Puts the file and the line in front of a failure's message (pose_file.c). */
vxr_status vxr_parser_locate(const vxr_pose_parser *parser, vxr_status status);
vxr_status vxr_parser_expect_width(const vxr_pose_parser *parser, int width);
vxr_status vxr_parser_read_time(const vxr_pose_parser *parser, int column, double *time);

/* At the first row, with the text `above` it. Sets *is_table unless the rows are matrices
 * (table.c). */
vxr_status vxr_parser_find_columns(vxr_pose_parser *parser, vxr_text above, bool *is_table);
vxr_status vxr_parser_read_table_row(vxr_pose_parser *parser, vxr_timed_pose *pose);

#endif
