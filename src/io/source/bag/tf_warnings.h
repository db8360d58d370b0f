/* What may be wrong with the transforms and stamps that a sensor's poses come from. */
#ifndef VXR_IO_BAG_TF_WARNINGS_H
#define VXR_IO_BAG_TF_WARNINGS_H

#include "routes.h"

/* Of one edge that is used; it fails if the edge has no valid pose. */
vxr_status vxr_check_edge(const vxr_tf_edge *edge, vxr_listener listener);

/* Of a link that has two publishers, or is replaced while `frames` are taken. */
void vxr_warn_about_link(const vxr_tf_link *link, const vxr_surveyed *frames,
                         const vxr_recording_options *options);

/* Of stamps that repeat, or that lie apart from those of all the links which move the sensor. */
void vxr_warn_about_stamps(const vxr_surveyed *frames, const vxr_tf_link *const *links,
                           size_t count, vxr_listener listener);

/* Of a sensor that is moved by the tf of a namespace which has sensors of its own. */
void vxr_warn_about_namespaces(const vxr_route *route, const vxr_surveyed *frames,
                               const vxr_recording_options *options);

/* Of depth that is stamped with a frame whose axes are not the ones that the options say. */
void vxr_warn_about_axes(const vxr_route *route, const vxr_surveyed *depth,
                         const vxr_recording_options *options);

#endif
