/* The simulator's sensors as a data set on disk; docs/simulator.md has the layout. */
#ifndef VOXRIG_IO_SIM_RECORDING_H
#define VOXRIG_IO_SIM_RECORDING_H

#include <voxrig/option_namer.h>
#include <voxrig/sim.h>

VXR_BEGIN_API

#define VXR_MAX_SIM_FRAMES 1000000

typedef struct vxr_sim_recording_options {
    size_t struct_size;
    int stereo_pairs; /* how many of the cameras, the last ones, are pairs */
    int frames;       /* of each camera; default 40 */
    double rate;      /* frames a second, from 0.01 to 10000; default 5, or 10 with a lidar */
    const vxr_sim_depth_options *depth; /* the noise; the scale is always TUM's 5000 a metre */
    const char *truth; /* a map file for the true map at the last frame, at 5 cm; or NULL */
    /* Called on the caller's thread between frames, and may be NULL. A failure ends the work. */
    vxr_status (*progress)(void *data, uint64_t done, uint64_t total);
    void *data;
    vxr_option_namer *namer;

    /* The street always has the lidar. Beside it there are no cameras, unless the scene counts
     * some. */
    bool lidar;
    bool no_colour;                   /* beside the depth cameras */
    const vxr_sim_scan_options *scan; /* by default a sweep is no longer than a frame */
} vxr_sim_recording_options;

/* Writes a folder for each sensor, and a rig.yaml that names them all, into
 * `folder`, which must be new or empty. As many threads work as the device has. Blocks. A failure
 * leaves nothing behind. */
vxr_status vxr_sim_record(const char *folder, vxr_device *device, const vxr_sim_options *scene,
                          const vxr_sim_recording_options *options);

VXR_END_API

#endif
