/* Joint values in a table: a row of names, and then a row of numbers for each time. */
#ifndef VXR_IO_URDF_JOINT_FILE_H
#define VXR_IO_URDF_JOINT_FILE_H

#include <voxrig/robot.h>

#include "io/formats/text/text.h"

/* What a row of names says. It points into itself, so it is never copied. */
typedef struct vxr_joint_columns {
    int count, joint_count;
    int time_column; /* -1 if there is none */
    char words[VXR_MAX_FIELDS][256];
    const char *names[VXR_MAX_FIELDS]; /* of the other columns */
} vxr_joint_columns;

/* Whether one of its fields names the time. */
bool vxr_row_names_joints(const vxr_row *row);

vxr_status vxr_joint_columns_read(vxr_joint_columns *columns, const vxr_text *text,
                                  const vxr_row *row);

/* Fills joint_count values. The time is -Inf if no column has it. */
vxr_status vxr_joint_row_read(const vxr_joint_columns *columns, const vxr_text *text,
                              const vxr_row *row, double *time, double *values);

/* Without a column named as the time there is one row, which always holds. */
vxr_status vxr_joint_file_read(const char *path, vxr_joint_log *log);

#endif
