/* A sensor's partner is a second topic of pictures that goes with its frames: a depth camera's
 * colour, or the right view of a stereo pair. */
#ifndef VXR_IO_BAG_PARTNERS_H
#define VXR_IO_BAG_PARTNERS_H

#include "survey.h"
#include "tf_tree.h"

/* What a sensor points into. */
typedef struct vxr_partner_geometry {
    vxr_intrinsics colour_intrinsics;
    vxr_pose colour_mounting;
    vxr_calibration stereo;
} vxr_partner_geometry;

/* The pose of one camera's optical frame in another's, if fixed tf or a RealSense's extrinsics give
 * it (extrinsics.c). */
bool vxr_find_extrinsics(const vxr_survey *survey, vxr_tf_tree *tree, vxr_axes axes,
                         const vxr_surveyed *camera, const vxr_surveyed *other, vxr_pose *pose);

/* Stereo pairs (stereo_topics.c) */

/* Whether a topic is named as either view of a pair. */
bool vxr_names_a_view(const char *topic);

/* The right view that goes with a name, whatever it holds, or with these pictures; or NULL. */
vxr_surveyed *vxr_named_right_view(const vxr_survey *survey, const char *left);
vxr_surveyed *vxr_find_right_view(const vxr_survey *survey, const vxr_surveyed *left);

vxr_status vxr_calibrate_pair(const vxr_survey *survey, vxr_tf_tree *tree, vxr_source *source,
                              vxr_sensor *sensor, vxr_partner_geometry *geometry);

/* Colour (colour_topics.c) */

/* Whether pictures are named as showing something other than how the scene looks. */
bool vxr_is_not_a_photo(const char *topic);

/* Gives a depth sensor its colour camera, and its topic a partner, if the bag has one. */
vxr_status vxr_find_colour(const vxr_survey *survey, vxr_tf_tree *tree, vxr_source *source,
                           vxr_sensor *sensor, vxr_partner_geometry *geometry);

#endif
