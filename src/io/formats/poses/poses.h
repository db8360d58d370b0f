/* Pose files, and their poses matched to frames. */
#ifndef VXR_IO_FORMATS_POSES_H
#define VXR_IO_FORMATS_POSES_H

#include <voxrig/io/recording.h>
#include <voxrig/observation.h>

#include "io/formats/text/text.h"

typedef struct vxr_poses {
    vxr_timed_pose *items; /* in the file's order */
    size_t count, capacity;
    bool timed;  /* else the times are 0, 1, 2... */
    double *ids; /* the number of each pose's image, if the file has such a column; else NULL */
    size_t id_capacity;
    int step_back_line; /* where a time first lies before the one above it; else 0 */
    char warning[640];  /* of something that was guessed; else "" */
} vxr_poses;

/* Formats: rows of numbers (pose_file.c), and YAML or JSON (pose_tree.c) */

/* After a failure, the poses still need destroying. */
vxr_status vxr_poses_parse(vxr_poses *poses, vxr_text *text);
void vxr_poses_destroy(vxr_poses *poses);

bool vxr_is_pose_tree(vxr_text text);
vxr_status vxr_poses_parse_tree(vxr_poses *poses, vxr_text *text);

/* `line` is where the pose was found. */
vxr_status vxr_poses_add(vxr_poses *poses, const vxr_timed_pose *pose, int line);

/* Roll, pitch and yaw about the fixed x, y and z axes, as in URDF. */
void vxr_rpy_to_quaternion(const double rpy[3], double quaternion[4]);

/* A pose file is about one tf frame. `first` starts empty, and keeps the first name that it sees.
 */
vxr_status vxr_check_same_frame(vxr_simple_name *first, vxr_chars name);

/* Times (times.c) */

/* Refuses times that cannot be one clock's, and warns of those that repeat. */
vxr_status vxr_poses_check_times(const vxr_poses *poses, const char *path, double max_gap,
                                 vxr_listener listener);

/* Ticks a second, if a header gives a unit of time such as [ns]; else 0. */
double vxr_header_ticks(const vxr_row *header);

/* A time in seconds. With `ticks` 0, its size tells: a date is in s, ms, us or ns since 1970. It
 * may also be written out, as in 2023-11-14 22:13:20.05, which without a zone is UTC. */
bool vxr_chars_seconds(vxr_chars span, double ticks, double *seconds);

/* Use (poses.c) */

/* Reads a file, and inverts its poses if the options say so. */
vxr_status vxr_poses_read(vxr_poses *poses, const char *path, const vxr_recording_options *options);

/* After a failure, the trajectory still needs destroying. */
vxr_status vxr_poses_trajectory(const vxr_poses *poses, double max_gap,
                                vxr_trajectory **trajectory);

#endif
