/* NPP's median behind one call, for the tests and the benchmark. */
#ifndef TESTS_MEDIAN_NPP_H
#define TESTS_MEDIAN_NPP_H

#include <voxrig/kernel.h>
#include <voxrig/median.h>

/* NPP has no border, so `source` must be a region with a window's room around it. `scratch` starts
 * empty, and is the caller's to release. */
vxr_status npp_median(vxr_stream *stream, vxr_image source, vxr_image target,
                      const vxr_median_options *options, vxr_buffer *scratch);

#endif
