/* From a player's options and a sensor to the options of its camera in a rig. */
#ifndef VXR_IO_PLAYER_SENSOR_OPTIONS_H
#define VXR_IO_PLAYER_SENSOR_OPTIONS_H

#include "plan.h"

/* Topics may be given without their first slash. */
bool vxr_is_same_name(const char *one, const char *other);

/* `given` may be NULL. */
vxr_status vxr_override_rays(vxr_ray_options *rays, const vxr_ray_options *given);

/* The median and the clean-up, if the options have them. */
vxr_status vxr_add_given_filters(vxr_filter_chain *chain, const vxr_rig_player_options *options);

/* Takes the sensor's range of disparities, unless one is given. */
void vxr_fit_matching(vxr_stereo_options *matching, const vxr_sensor *sensor);

/* What follows from the kind of sensor. The result points into the arguments. */
vxr_rig_camera_options vxr_camera_options_for(const vxr_sensor *sensor,
                                              const vxr_filter_chain *chain,
                                              const vxr_stereo_options *matching);

#endif
