/* Depth clean-up as the manual words it, one pixel at a time. */
#ifndef TESTS_DEPTH_FILTER_ORACLE_H
#define TESTS_DEPTH_FILTER_ORACLE_H

#include <voxrig/depth_filter.h>

typedef struct oracle {
    vxr_depth_filter_options options; /* with no defaults left */
    struct pixel_memory *memory;      /* NULL before the first frame */
} oracle;

/* Free the result with vxr_pixels_destroy. */
vxr_pixels oracle_clean(oracle *self, const vxr_pixels *depth);
void oracle_forget(oracle *self);

#endif
