/* A live input's own copy of its options, checked, and with the files that they name read. */
#ifndef VXR_IO_LIVE_SETTINGS_H
#define VXR_IO_LIVE_SETTINGS_H

#include <voxrig/io/ros_input.h>

#include "io/player/plan.h"

typedef struct vxr_own_rays {
    const char *sensor;
    vxr_ray_options rays;
} vxr_own_rays;

/* It points into itself, and so is never copied. */
typedef struct vxr_live_settings {
    /* Of these two, the numbers, flags and texts are kept, and the rest is below. */
    vxr_ros_input_options input;
    vxr_rig_player_options player;

    vxr_source source; /* what each sensor's starts as; it has the options of a recording */
    vxr_map_options map;
    vxr_ray_options rays;
    vxr_own_rays *own_rays; /* player.sensor_ray_count of them */
    vxr_filter_chain chain;
    vxr_stereo_options matching;
    vxr_track_options track;
    vxr_rig_options rig;

    vxr_intrinsics intrinsics;
    vxr_pose mounting, colour_mounting, start;
    const char **topics;
    vxr_paths texts;
} vxr_live_settings;

/* Fills zeroed settings, which need destroying even if this fails. */
vxr_status vxr_live_settings_read(vxr_live_settings *settings, const vxr_ros_input_options *given);
void vxr_live_settings_destroy(vxr_live_settings *settings);

/* Tries the ranges and the filters on the map, so that they fail now and not with a sensor. */
vxr_status vxr_live_settings_try(const vxr_live_settings *settings, vxr_device *device,
                                 vxr_map *map);

vxr_ray_options vxr_live_rays(const vxr_live_settings *settings, const char *topic);

#endif
