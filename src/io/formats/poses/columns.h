/* Which column of a table holds which part of a pose, and in what unit. */
#ifndef VXR_IO_FORMATS_POSES_COLUMNS_H
#define VXR_IO_FORMATS_POSES_COLUMNS_H

#include "poses.h"

typedef enum vxr_column {
    VXR_COLUMN_X = 0,
    VXR_COLUMN_Y,
    VXR_COLUMN_Z,
    VXR_COLUMN_QX,
    VXR_COLUMN_QY,
    VXR_COLUMN_QZ,
    VXR_COLUMN_QW,
    VXR_COLUMN_ROLL,
    VXR_COLUMN_PITCH,
    VXR_COLUMN_YAW,
    VXR_COLUMN_TIME,
    VXR_COLUMN_NANOSECONDS, /* to add to the time */
    VXR_COLUMN_ID,          /* the number of the pose's image */
    VXR_COLUMN_PARENT,      /* the names of tf frames, which must be the same in every row */
    VXR_COLUMN_CHILD,
    VXR_COLUMN_KINDS,
} vxr_column;

typedef struct vxr_pose_columns {
    char separator;           /* of cells, which may be empty or hold spaces; 0 for vxr_row_split */
    int count;                /* that each row must have */
    int at[VXR_COLUMN_KINDS]; /* -1 for those that the table lacks */
    /* Units a second, a metre or a radian; 0 if the file does not say. */
    double units[VXR_COLUMN_KINDS];
} vxr_pose_columns;

/* From the names in a header (header.c). `above` is the text before the first row of numbers. False
 * if no line of it names a whole pose; `columns` then has what the likeliest line names, and
 * *header is that line, or is empty if none looks like a header. */
bool vxr_columns_by_header(vxr_pose_columns *columns, vxr_text above, const vxr_row *first,
                           vxr_chars *header);

/* From the look of the first row, as the common tools write it (layouts.c). Gives the columns'
 * names for a message, or NULL if the row is like none of them. */
const char *vxr_columns_by_layout(vxr_pose_columns *columns, const vxr_row *first);

void vxr_columns_clear(vxr_pose_columns *columns);
bool vxr_columns_have(const vxr_pose_columns *columns, vxr_column first, vxr_column last);

#endif
