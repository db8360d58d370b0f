/* The CPU's median works on tiles of keys, so its methods know nothing of sample types or borders.
 */
#ifndef VXR_FILTER_MEDIAN_CPU_H
#define VXR_FILTER_MEDIAN_CPU_H

#include "base/simd.h"
#include "filter/median_plan.h"

/* Output (x, y) is the median of the window whose first key is (x, y). */
typedef struct vxr_median_tile {
    vxr_pixels keys; /* the tile's footprint: a window, less one, wider and higher than `medians` */
    vxr_pixels medians;
    void *scratch;
} vxr_median_tile;

typedef struct vxr_median_method {
    void (*run)(const vxr_median_plan *plan, const vxr_median_tile *tile);
    vxr_format key_format; /* one channel at a time, or all of them */
    int width, height;     /* of the largest tile */
    int step_x, step_y;    /* a tile's sides are multiples of these */
    size_t scratch_size;   /* bytes */
    bool stays_inside;     /* it touches nothing beside the tile, so may work on an image itself */
    bool takes_samples;    /* in place of keys, and gives samples back */
} vxr_median_method;

/* Fills `method`, or returns false if a later method suits the plan better. */
typedef bool vxr_median_offer(const vxr_median_plan *plan, vxr_median_method *method);
VXR_SIMD_DECLARE(vxr_median_offer, vxr_median_offer_network);
VXR_SIMD_DECLARE(vxr_median_offer, vxr_median_offer_planes);
VXR_SIMD_DECLARE(vxr_median_offer, vxr_median_offer_histogram);
VXR_SIMD_DECLARE(vxr_median_offer, vxr_median_offer_rank);

/* Between keys and an image, where the first key lies at (x, y) in `channel`. Reading applies the
 * border, and writing drops what lies outside. */
typedef void vxr_median_convert(const vxr_median_plan *plan, const vxr_pixels *image, int channel,
                                int x, int y, const vxr_pixels *keys);
VXR_SIMD_DECLARE(vxr_median_convert, vxr_median_read_keys);
VXR_SIMD_DECLARE(vxr_median_convert, vxr_median_write_keys);

#endif
