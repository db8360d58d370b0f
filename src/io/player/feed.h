/* A feed reads one entry's source on a thread of its own, and pushes into its cameras. */
#ifndef VXR_IO_RIG_FEED_H
#define VXR_IO_RIG_FEED_H

#include <pthread.h>
#include <stdatomic.h>

#include <voxrig/io/calibration.h>
#include <voxrig/io/frames.h>

#include "plan.h"

typedef struct vxr_rig_feed vxr_rig_feed;

typedef struct vxr_rig_feed_kind {
    vxr_status (*open)(vxr_rig_feed *feed);
    /* Fills in a camera's name, lens and format. */
    void (*describe)(const vxr_rig_feed *feed, int camera, vxr_rig_camera_options *options);
    /* Pushes the next frame, or passes over it, or sets *has_ended. */
    vxr_status (*step)(vxr_rig_feed *feed, bool *has_ended);
} vxr_rig_feed_kind;

extern const vxr_rig_feed_kind vxr_rig_feed_recording, vxr_rig_feed_folders, vxr_rig_feed_frames;

struct vxr_rig_feed {
    const vxr_rig_feed_kind *kind;
    vxr_rig_entry *entry;
    int camera_count;
    uint64_t total; /* frames; 0 if unknown */
    vxr_rig_camera **cameras;
    _Atomic uint64_t skipped;

    vxr_recording *recording;

    vxr_calibration calibration; /* for the other two kinds */
    vxr_format formats[2];
    uint64_t next;
    vxr_image_list *lists[2];
    size_t next_right;
    vxr_frame_reader *readers[2];
    vxr_frame spares[2]; /* for the planes that do not go straight into the ring */
    vxr_trajectory *poses;
};

/* Fills a zeroed feed, which needs closing even if this fails. */
vxr_status vxr_rig_feed_open(vxr_rig_feed *feed, vxr_rig_entry *entry);
void vxr_rig_feed_close(vxr_rig_feed *feed);

/* Wakes a step that waits for a pipe. Safe in a signal handler. */
void vxr_rig_feed_interrupt(vxr_rig_feed *feed);

/* For the kinds that have no recording to ask */

vxr_status vxr_rig_feed_read_calibration(vxr_rig_feed *feed);

/* Fits the calibration to frames of this shape. `right` is NULL for depth. */
vxr_status vxr_rig_feed_fit(vxr_rig_feed *feed, const vxr_pixels *left, const vxr_pixels *right);
void vxr_rig_feed_describe(const vxr_rig_feed *feed, int camera, vxr_rig_camera_options *options);

#endif
