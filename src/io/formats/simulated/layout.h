/* A simulated data set's files: a folder for each sensor, and a rig.yaml that names them. */
#ifndef VXR_IO_FORMATS_SIMULATED_LAYOUT_H
#define VXR_IO_FORMATS_SIMULATED_LAYOUT_H

#include <limits.h>
#include <stdio.h>

#include <voxrig/robot.h>
#include <voxrig/sim.h>

/* TUM's, which readers assume for that layout. */
#define VXR_SIM_UNITS_A_METRE 5000

/* The first `depth_cameras` of the simulator's cameras give depth, and the rest are pairs. The
 * lidar, if there is one, is the sensor after them. */
typedef struct vxr_sim_layout {
    const char *folder;
    const vxr_sim *sim;
    const vxr_robot *arm; /* or NULL */
    vxr_sim_scene scene;
    int depth_cameras, cameras, sensors, frames;
    bool has_colour;
    double rate, sweep_duration;
} vxr_sim_layout;

typedef struct vxr_sim_path {
    char text[PATH_MAX];
} vxr_sim_path;

/* In whole microseconds, so that the files say exactly when a frame was taken. */
double vxr_sim_layout_time(const vxr_sim_layout *plan, int frame);

/* `side` is 1 for a pair's right image and for a depth camera's colour, and otherwise 0. */
vxr_sim_path vxr_sim_layout_frame(const vxr_sim_layout *plan, int sensor, int side, int frame);

/* Makes the folders. `plan->folder` must be new or empty; *is_new says which. A failure leaves
 * nothing behind. */
vxr_status vxr_sim_layout_start(const vxr_sim_layout *plan, bool *is_new);

/* If `status` is VXR_OK, writes the lists, the calibrations and, last, rig.yaml. After any failure
 * it removes what was written. */
vxr_status vxr_sim_layout_finish(const vxr_sim_layout *plan, bool is_new, vxr_status status);

/* arm_files.c. The last argument is as for a sensor's files. */
void vxr_sim_print_urdf(FILE *file, const vxr_sim_layout *plan, int unused);
void vxr_sim_print_joints(FILE *file, const vxr_sim_layout *plan, int unused);

#endif
