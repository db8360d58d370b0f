/* The exact median filter, for every format. Channels are filtered apart.
 *
 * Floats sort from -Inf to +Inf with -0 below +0, and then the NaNs. */
#ifndef VOXRIG_MEDIAN_H
#define VOXRIG_MEDIAN_H

#include <voxrig/image_array.h>

VXR_BEGIN_API

/* The longest side of a window. */
#define VXR_MAX_MEDIAN_WINDOW 255

/* What lies beyond the edge of the row abcd. */
typedef enum vxr_border {
    VXR_BORDER_REPLICATE = 0, /* aaa|abcd|ddd */
    VXR_BORDER_REFLECT,       /* cba|abcd|dcb */
    VXR_BORDER_CONSTANT,      /* vvv|abcd|vvv */
    VXR_BORDER_MIRROR,        /* dcb|abcd|cba */
} vxr_border;

/* The median of an even count of samples. */
typedef enum vxr_even {
    VXR_EVEN_DEFAULT = 0, /* the mean, as in NPP; with ignore_zero or depth, the lower */
    VXR_EVEN_LOWER,       /* of the middle two */
    VXR_EVEN_UPPER,
    VXR_EVEN_MEAN, /* of two integers with an odd sum, the odd one moves toward zero first */
} vxr_even;

typedef struct vxr_median_options {
    size_t struct_size;
    int width;  /* of the window; default 3 */
    int height; /* default the width */

    /* The output pixel's place in its window; (width / 2, height / 2) unless `anchored`. */
    bool anchored;
    int anchor_x, anchor_y;

    vxr_border border;
    double border_value; /* for VXR_BORDER_CONSTANT; the format must be able to hold it */
    bool use_parent; /* around a region, read the image that it was cut from, up to its border */

    /* Take the median of the samples that are neither zero nor NaN, or give 0 if there are none.
     * So a hole is filled as soon as its window holds a valid sample. */
    bool ignore_zero;

    /* For u16 and f32: as ignore_zero, and leave out the other values that mean no reading too,
     * which are 65535 and negative floats. */
    bool depth;

    vxr_even even;
} vxr_median_options;

/* The images must have the same size and format. They may be the same image, or overlap. */
vxr_status vxr_median(vxr_stream *stream, vxr_image source, vxr_image target,
                      const vxr_median_options *options);

/* Filters each source into the target of the same index, all in one launch. The images share one
 * format, and the pairs may differ in size. Targets may overlap sources, but not each other. */
vxr_status vxr_median_batch(vxr_stream *stream, const vxr_image_array *sources,
                            const vxr_image_array *targets, const vxr_median_options *options);

/* Refuses what vxr_median would refuse of these options for this format, without an image. */
vxr_status vxr_median_check(vxr_format format, const vxr_median_options *options);

VXR_END_API

#endif
