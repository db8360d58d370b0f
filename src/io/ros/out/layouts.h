/* The standard messages that several outputs fill. */
#ifndef VXR_IO_ROS_OUT_LAYOUTS_H
#define VXR_IO_ROS_OUT_LAYOUTS_H

#include "cdr.h"

/* A geometry_msgs/Pose that is not turned. */
void vxr_cdr_position(vxr_cdr *cdr, const double position[3]);

typedef struct vxr_cloud_point {
    float x, y, z;
    union {
        float intensity;
        uint8_t bgra[4];
    };
} vxr_cloud_point;

/* A whole PointCloud2, whose points the caller fills; NULL after a failure. `fourth` is the name of
 * the last field, "intensity" or "rgb", or NULL if it is padding. */
vxr_cloud_point *vxr_cdr_cloud(vxr_cdr *cdr, size_t count, const char *fourth);

typedef enum vxr_marker_shape {
    VXR_MARKER_ARROW = 0,
    VXR_MARKER_CUBE = 1,
    VXR_MARKER_CUBE_LIST = 6,
    VXR_MARKER_TRIANGLE_LIST = 11,
} vxr_marker_shape;

typedef enum vxr_marker_action {
    VXR_MARKER_ADD = 0,
    VXR_MARKER_DELETE = 2,
    VXR_MARKER_DELETE_ALL = 3,
} vxr_marker_action;

typedef struct vxr_marker {
    const char *group; /* its `ns` */
    int id;
    vxr_marker_shape shape;
    vxr_marker_action action;
    double position[3], scale[3];
    float colour[4];
} vxr_marker;

/* The start of a MarkerArray. */
void vxr_cdr_markers(vxr_cdr *cdr, size_t count);

/* Between these go the marker's sequences of points and of colours. */
void vxr_cdr_marker_begin(vxr_cdr *cdr, const vxr_marker *marker);
void vxr_cdr_marker_end(vxr_cdr *cdr);

/* One that has neither. */
void vxr_cdr_marker(vxr_cdr *cdr, const vxr_marker *marker);

/* One that takes all earlier markers of its topic away. */
void vxr_cdr_fresh_start(vxr_cdr *cdr);

/* An opaque std_msgs/ColorRGBA, from red, green and blue. */
void vxr_cdr_colour(vxr_cdr *cdr, const uint8_t colour[3]);

#endif
