/* What the matcher's stages hand to each other, on either device.
 *
 *     views - describe - descriptors - SGM or block matching - picks and claims - refine -
 * disparity
 *
 * Below, an "index" counts disparities from min_disparity. */
#ifndef VXR_STEREO_PLAN_H
#define VXR_STEREO_PLAN_H

#include <voxrig/stereo.h>

#include "core/job.h"

VXR_BEGIN_C

#define VXR_DEFAULT_DISPARITIES 128

/* The options with their defaults filled in, and the views' size. */
typedef struct vxr_stereo_plan {
    int width, height;
    vxr_stereo_method method;
    int min_disparity, disparities;
    int paths, p1, p2;
    int window;
    int uniqueness, left_right, speckle; /* VXR_STEREO_OFF, or positive */
    bool whole_pixels, fill_holes;
    bool accurate, omits_guesses;
} vxr_stereo_plan;

/* Each axis carries two opposite paths along each of its lines. Besides the rows there are these,
 * named by their step in x from one row to the next. A diagonal that leaves the image by one side
 * comes back by the other, so all lines have the image's height. */
typedef enum vxr_axis {
    VXR_AXIS_DOWN_LEFT = -1,
    VXR_AXIS_COLUMNS = 0,
    VXR_AXIS_DOWN_RIGHT = 1,
} vxr_axis;

/* The images of one call. What it does not use has no data. */
typedef struct vxr_stereo_images {
    vxr_pixels left, right, disparity, confidence;
    const vxr_image_view *costs; /* the members' table, in device memory */
    vxr_format cost_format;
} vxr_stereo_images;

/* A left pixel's best match, before it is compared with other pixels'. */
typedef struct __attribute__((aligned(4))) vxr_pick {
    int16_t level; /* the index in VXR_SUBPIXELS, or VXR_UNMATCHED */
    uint16_t confidence;
} vxr_pick;

/* A right pixel's cheapest suitor among the left pixels' best matches: cost above, index below. */
typedef unsigned long long vxr_claim_key;

/* Per pixel, in packed rows. */
typedef struct vxr_matches {
    vxr_pick *picks;
    vxr_claim_key *claims; /* all ones before matching */
    int16_t *levels;       /* after the left-right check and the median */
    int32_t *parents;      /* the forest of islands, for speckle removal */
    int32_t *sizes;
} vxr_matches;

/* Cuts one allocation into arrays. Without a base it only measures. */
typedef struct vxr_layout {
    char *base;
    size_t used;
} vxr_layout;

static inline void *vxr_layout_take(vxr_layout *layout, size_t count, size_t size)
{
    const size_t at = layout->used;
    layout->used += VXR_ROUND_UP(count * size, 256);
    return layout->base ? layout->base + at : NULL;
}

/* Turns a layout that has measured into one that gives memory. That is `*memory`, if the job has
 * opened the same layout before, and else new scratch. A failure says what needed it. */
vxr_status vxr_layout_open(vxr_layout *layout, vxr_job *job, const vxr_stereo_plan *plan,
                           char **memory);

vxr_matches vxr_matches_take(vxr_layout *layout, const vxr_stereo_plan *plan);

/* Whether the paths' values fit bytes, also when two are added. */
static inline bool vxr_paths_fit_bytes(const vxr_stereo_plan *plan)
{
    return plan->paths == 4 && plan->p2 <= 127;
}

/* Each runs the stages between the images it is given: views to disparity, views to costs, or
 * costs to disparity. `memory` is vxr_layout_open's. */
vxr_status vxr_stereo_cpu(vxr_job *job, const vxr_stereo_plan *plan,
                          const vxr_stereo_images *images, char **memory);
vxr_status vxr_stereo_cuda(vxr_job *job, const vxr_stereo_plan *plan,
                           const vxr_stereo_images *images, char **memory);

static inline vxr_status vxr_stereo_stages(vxr_job *job, const vxr_stereo_plan *plan,
                                           const vxr_stereo_images *images, char **memory)
{
    if (VXR_ON_GPU(job))
        return vxr_stereo_cuda(job, plan, images, memory);
    return vxr_stereo_cpu(job, plan, images, memory);
}

/* The last stage alone. */
void vxr_fill_holes_cpu(const vxr_job *job, const vxr_pixels *disparity);
void vxr_fill_holes_cuda(const vxr_job *job, const vxr_pixels *disparity);

/* Views to disparity in the accurate mode, on either device. */
vxr_status vxr_stereo_accurate(vxr_job *job, const vxr_stereo_plan *plan,
                               const vxr_stereo_images *images);

/* vxr_stereo_match within a job. */
vxr_status vxr_stereo_run(vxr_job *job, const vxr_stereo_images *images,
                          const vxr_stereo_options *options);

/* vxr_stereo_match for a map, in which a guess would be an obstacle: unless holes are to be filled,
 * the accurate mode gives only the pixels that have confidence. */
vxr_status vxr_stereo_match_for_map(vxr_stream *stream, vxr_image left, vxr_image right,
                                    vxr_image disparity, const vxr_stereo_options *options);

/* Refuses views that cannot be matched. */
vxr_status vxr_stereo_check_views(const vxr_pixels *left, const vxr_pixels *right);

VXR_END_C

#endif
