/* What the files that find routes share. */
#ifndef VXR_IO_BAG_ROUTE_FINDER_H
#define VXR_IO_BAG_ROUTE_FINDER_H

#include "routes.h"

typedef struct vxr_route_finder {
    vxr_survey *survey;
    const vxr_recording_options *options;
    vxr_option_namer *namer;
    bool has_mounting; /* which the player applies, so that a route starts at the body */
    const vxr_frame_id *world, *body; /* NULL until given or settled */

    /* The sensor that is being routed. */
    const vxr_surveyed *topic;
    const vxr_frame_id *sensor;
    vxr_route *route;
} vxr_route_finder;

/* Steps (routes.c) */

vxr_status vxr_refuse_if_cut(const vxr_ancestry *ancestry);
vxr_status vxr_reach_world(vxr_route *route, const vxr_frame_id *from, const vxr_frame_id *world);
vxr_status vxr_route_by_topic(vxr_route_finder *finder, const vxr_tf_edge *edge);

/* The failure of a sensor that nothing joins to the body which the poses move. */
vxr_status vxr_refuse_missing_link(const vxr_route_finder *finder, const vxr_frame_id *body);

/* With no option that says where the poses are (route_guess.c) */

vxr_status vxr_route_by_itself(vxr_route_finder *finder);

/* Clouds that are not in their sensor's frame (cloud_origin.c) */

/* Makes finder->sensor the frame that the rays start from. `given` may be NULL. */
vxr_status vxr_find_cloud_origin(vxr_route_finder *finder, const vxr_frame_id *given);

/* Once that frame has its route, finds the way from the cloud's frame to it. */
vxr_status vxr_route_cloud(const vxr_route_finder *finder);

/* Whether a cloud is in a frame that stands still while its sensor moves. */
bool vxr_cloud_is_in_world(const vxr_survey *survey, const vxr_surveyed *cloud);

#endif
