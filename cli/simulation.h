/* What `voxrig simulate` writes: a folder for each camera, and a rig.yaml that names them. */
#ifndef CLI_SIMULATION_H
#define CLI_SIMULATION_H

#include <limits.h>

#include <voxrig/sim.h>

/* TUM's, which readers assume for that layout. */
#define CLI_SIMULATED_UNITS_A_METRE 5000

/* The first `depth_cameras` of the simulator's cameras give depth, and the rest are pairs. */
typedef struct cli_simulation {
    const char *folder;
    const vxr_sim *sim;
    int depth_cameras, cameras, frames;
    double rate;
} cli_simulation;

typedef struct cli_simulated_path {
    char text[PATH_MAX];
} cli_simulated_path;

/* In whole microseconds, so that the files say exactly when a frame was taken. */
double cli_simulation_time(const cli_simulation *plan, int frame);

/* `side` is 1 for the right image of a pair, and otherwise 0. */
cli_simulated_path cli_simulation_image(const cli_simulation *plan, int camera, int side,
                                        int frame);

/* Makes the folders. `plan->folder` must be new or empty; *is_new says which. A failure leaves
 * nothing behind. */
vxr_status cli_simulation_start(const cli_simulation *plan, bool *is_new);

/* If `status` is VXR_OK, writes the lists, the calibrations and, last, rig.yaml. After any failure
 * it removes what was written. */
vxr_status cli_simulation_finish(const cli_simulation *plan, bool is_new, vxr_status status);

#endif
