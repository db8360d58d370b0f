/* The frame check of a source's sensor, which is told how the source came by its poses. */
#ifndef VXR_IO_SOURCE_SENSOR_CHECK_H
#define VXR_IO_SOURCE_SENSOR_CHECK_H

#include <voxrig/frame_check.h>

#include "source.h"

/* Leaves *check NULL for a stereo pair, whose depth the host never has. */
vxr_status vxr_sensor_check_create(vxr_frame_check **check, const vxr_source *source,
                                   const vxr_sensor *sensor, double max_range);

/* `frame` is as the source gives it, before a rig has placed it. */
void vxr_sensor_check_see(vxr_frame_check *check, const vxr_source *source,
                          const vxr_observation *frame);

#endif
