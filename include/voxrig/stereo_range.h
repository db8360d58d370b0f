/* Which disparities to search, where the user has not said. */
#ifndef VOXRIG_STEREO_RANGE_H
#define VOXRIG_STEREO_RANGE_H

#include <voxrig/option_namer.h>
#include <voxrig/rectify.h>
#include <voxrig/stereo.h>

VXR_BEGIN_API

/* What decided the range, from the most trusted down. */
typedef enum vxr_range_origin {
    VXR_RANGE_GIVEN = 0,   /* the matcher's options had `disparities` */
    VXR_RANGE_CALIBRATION, /* the calibration states one */
    VXR_RANGE_ESTIMATED,   /* from the survey of the images */
    VXR_RANGE_DEFAULT,     /* the images have too little texture */
} vxr_range_origin;

typedef struct vxr_stereo_range_options {
    size_t struct_size;
    const vxr_stereo_geometry *geometry; /* if known; rules out matches beyond infinity */
    int calibrated_disparities;          /* vxr_calibration's `disparities` */
    bool keep_min_disparity;             /* the matcher's was given, even if it is 0 */
    vxr_listener listener;               /* hears if the range is too wide to search whole */
    vxr_option_namer *namer;
} vxr_stereo_range_options;

/* Fills in matcher->disparities and matcher->min_disparity where they are 0. `survey` is from
 * vxr_stereo_inspect, and `origin` may be NULL. Runs on the host, from any thread. */
vxr_status vxr_stereo_choose_range(vxr_stereo_options *matcher, const vxr_stereo_survey *survey,
                                   vxr_range_origin *origin,
                                   const vxr_stereo_range_options *options);

/* "given", "calibration", "estimated" or "default"; a static string. */
const char *vxr_range_origin_name(vxr_range_origin origin);

VXR_END_API

#endif
