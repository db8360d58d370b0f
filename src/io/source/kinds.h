/* How each kind of source is opened; bags are in bag/bag_source.h. `base` gives the path and the
 * options. After a failure, *opened may still need closing. */
#ifndef VXR_IO_SOURCE_KINDS_H
#define VXR_IO_SOURCE_KINDS_H

#include <voxrig/io/rig_player.h>

#include "source.h"

enum {
    VXR_MAX_CALIBRATION_FILES = 4
};

/* What a rig.yaml can say of a camera beyond the options of a recording. */
typedef struct vxr_camera_setup {
    const char *paths[2]; /* the second only for `left` and `right` */
    bool is_stereo, is_live;
    const char *calibrations[VXR_MAX_CALIBRATION_FILES];
    int calibration_count;
    double baseline;

    /* Of raw frames. */
    int size[2];
    const char *format;
    double rate;
} vxr_camera_setup;

/* A folder of depth images (folder_source.c) */

vxr_status vxr_folder_source_open(vxr_source **opened, const vxr_source *base);

/* Two folders of views (stereo_source.c) */

/* Without a setup, base->path is a folder that holds both. */
vxr_status vxr_stereo_source_open(vxr_source **opened, const vxr_source *base,
                                  const vxr_camera_setup *setup);
vxr_status vxr_stereo_in_folder(const char *folder, bool *found);

/* Makes `sensor` a pair with views of these shapes. It points into `calibration`, which is fitted
 * to them. */
vxr_status vxr_stereo_sensor_fit(vxr_source *source, vxr_sensor *sensor,
                                 vxr_calibration *calibration, const vxr_pixels views[2]);

/* A point cloud file, or a folder of them (scan_source.c, scan_folder.c) */

vxr_status vxr_scan_source_open(vxr_source **opened, const vxr_source *base);
vxr_status vxr_scans_in_folder(const char *path, size_t *count);

/* Frames without times, in pipes or files (pipe_source.c) */

vxr_status vxr_pipe_source_open(vxr_source **opened, const vxr_source *base,
                                const vxr_camera_setup *setup);

/* The simulator (sim_source.c) */

vxr_status vxr_sim_source_open(vxr_source **opened, const vxr_source *base, vxr_device *device,
                               const vxr_sim_rig *rig);

#endif
