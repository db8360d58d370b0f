/* Pose files, and their poses matched to frames. */
#ifndef VXR_IO_FORMATS_POSES_H
#define VXR_IO_FORMATS_POSES_H

#include <voxrig/io/recording.h>
#include <voxrig/observation.h>

#include "io/formats/text/text.h"

typedef struct vxr_poses {
    vxr_timed_pose *items; /* in the file's order */
    size_t count, capacity;
    bool timed; /* else the times are 0, 1, 2... */
} vxr_poses;

/* Formats (pose_file.c) */

/* After a failure, the poses still need destroying. */
vxr_status vxr_poses_parse(vxr_poses *poses, vxr_text *text);
void vxr_poses_destroy(vxr_poses *poses);

/* Columns (pose_columns.c) */

typedef struct vxr_pose_columns {
    int count; /* of all columns */
    int time;  /* -1 if there is none */
    int position[3], quaternion[4];
    double ticks;  /* a second; 0 if the header does not say */
    double length; /* units a metre */
} vxr_pose_columns;

/* From the header's names, or else from the count of values in a row. False if neither tells. */
bool vxr_pose_columns_find(vxr_pose_columns *columns, const vxr_row *header, const vxr_row *first);

/* Ticks a second, if a header gives a unit of time such as [ns]; else 0. */
double vxr_header_ticks(const vxr_row *header);

/* A time in seconds. With `ticks` 0, its size tells: a date is in s, ms, us or ns since 1970. */
bool vxr_span_seconds(vxr_span span, double ticks, double *seconds);

/* Use (poses.c) */

/* Reads a file, and inverts its poses if the options say so. */
vxr_status vxr_poses_read(vxr_poses *poses, const char *path, const vxr_recording_options *options);

/* After a failure, the trajectory still needs destroying. */
vxr_status vxr_poses_trajectory(const vxr_poses *poses, double max_gap,
                                vxr_trajectory **trajectory);

#endif
