/* Where each sensor's poses come from: tf, a pose topic, a pose file, or nowhere. */
#ifndef VXR_IO_BAG_ROUTES_H
#define VXR_IO_BAG_ROUTES_H

#include "survey.h"
#include "tf_tree.h"

/* A stretch of tf. It is absent if its frames are the same, or NULL. */
typedef struct vxr_leg {
    const vxr_frame_id *from, *to;
} vxr_leg;

/* From the sensor outwards: tf to a body, a pose topic or file for the body, and tf again. */
typedef struct vxr_route {
    vxr_tf_tree *tree;
    vxr_tf_links over;
    const vxr_frame_id *sensor;
    vxr_leg to_body;
    const vxr_tf_edge *topic;
    bool by_file;
    vxr_leg to_world;
    const vxr_frame_id *world; /* NULL for a pose file's */

    /* For a cloud that is not in its sensor's frame: tf to the sensor, or else to the world. */
    vxr_leg from_cloud;
    bool cloud_goes_by_world;
    bool cloud_is_placed; /* in a world, by someone who knew the sensor's motion */

    bool lacks_motion; /* after a failure: all that is wrong is that nothing moves the sensor */
} vxr_route;

typedef struct vxr_routes {
    vxr_route *items; /* one a sensor */
    vxr_key_table trees;
} vxr_routes;

/* Whether `sensor_frame` is meant for this one of several sensors: a cloud that needs it. */
bool vxr_needs_sensor_frame(const vxr_survey *survey, const vxr_surveyed *topic);

/* Finds them, or says what the user must choose. After a failure, they still need destroying. */
vxr_status vxr_routes_find(vxr_routes *routes, vxr_survey *survey, const vxr_source *source);
void vxr_routes_destroy(vxr_routes *routes);

#endif
