/* Disparity from a rectified stereo pair; see docs/stereo.md.
 *
 * The two views have one size. Each is u8 or u16, with 1, 3 (RGB) or 4 (RGBA) channels.
 * Disparity is an f32 image that belongs to the left view: x_right = x_left - disparity, and +Inf
 * means unmatched. Confidence is a u8 image, from 0 (unmatched, guessed or filled in) to 255 (no
 * rival). */
#ifndef VOXRIG_STEREO_H
#define VOXRIG_STEREO_H

#include <voxrig/image_array.h>

VXR_BEGIN_API

#define VXR_MAX_DISPARITIES 512
#define VXR_MAX_STEREO_PENALTY 2000
#define VXR_MAX_STEREO_WINDOW 31

/* For an option whose zero means the default: turns that check off. */
#define VXR_STEREO_OFF (-1)

typedef enum vxr_stereo_method {
    VXR_STEREO_SGM = 0, /* semi-global matching */
    VXR_STEREO_BLOCK,   /* the lowest sum over a window */
} vxr_stereo_method;

typedef struct vxr_stereo_options {
    size_t struct_size;
    vxr_stereo_method method;
    int min_disparity; /* the first one tried; may be negative */
    int disparities;   /* how many are tried, 1 to VXR_MAX_DISPARITIES; default 128 */
    int paths;         /* SGM: 4 (the default) or 8 */
    int p1, p2;        /* SGM: the penalties for a step of one disparity, and for a jump */
    int window;        /* block matching: the side of the window, odd */
    int uniqueness;    /* percent by which the best cost must lie below its rival's */
    int left_right;    /* pixels by which the right view may disagree */
    int speckle;       /* islands of at most this many pixels are removed */
    bool whole_pixels; /* no sub-pixel refinement */
    bool fill_holes;   /* an unmatched pixel takes the smaller of its row's nearest matches */
    unsigned : 16;     /* padding, in programs that were built without the field below */
    unsigned : 32;

    /* Matches both ways, moves edges to where the colour changes, and guesses what one view does
     * not show. Guesses have no confidence, and a rig leaves them out unless it fills holes. */
    bool accurate;
} vxr_stereo_options;

/* Refuses the options that vxr_stereo_match would, before there are any images. */
vxr_status vxr_stereo_check(const vxr_stereo_options *options);

/* Fills `disparity` and, unless it is an empty handle, `confidence`; both have the views' size.
 * Working memory comes from the pool, so only the first frame of a size reaches the driver. */
vxr_status vxr_stereo_match(vxr_stream *stream, vxr_image left, vxr_image right,
                            vxr_image disparity, vxr_image confidence,
                            const vxr_stereo_options *options);

/* Block matching in two steps, for costs of your own. Together they give the same bits as
 * vxr_stereo_match with VXR_STEREO_BLOCK. Member i of the array stands for min_disparity + i, and
 * the array's count is the number of disparities. */

/* Fills `costs`, u8 images of the views' size, with how much each left pixel differs from the right
 * pixel at that disparity. */
vxr_status vxr_stereo_differences(vxr_stream *stream, vxr_image left, vxr_image right,
                                  const vxr_image_array *costs, const vxr_stereo_options *options);

/* Sums each of `costs`, all u8 or all u16, over the window, and picks the lowest. */
vxr_status vxr_stereo_select(vxr_stream *stream, const vxr_image_array *costs, vxr_image disparity,
                             vxr_image confidence, const vxr_stereo_options *options);

typedef struct vxr_stereo_survey {
    size_t struct_size;
    int matches;                    /* distinct patches found in both views */
    bool conclusive;                /* there were enough of them for the rest to mean something */
    int min_disparity, disparities; /* a range that covers the scene; else 0 and 128 */
    double row_error;               /* the patches' median vertical offset, in pixels */
    bool swapped;                   /* nearly all disparities are negative */
    bool unrectified;               /* matching points lie on different rows */
} vxr_stereo_survey;

/* Looks at a pair before matching it: finds its range of disparities, and warns `listener` if it
 * looks swapped or unrectified. Runs on the host and blocks, so call it once, not for each frame.
 */
vxr_status vxr_stereo_inspect(vxr_stream *stream, vxr_image left, vxr_image right,
                              vxr_stereo_survey *survey, vxr_listener listener);

VXR_END_API

#endif
