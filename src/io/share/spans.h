/* Sets of versions. */
#ifndef VXR_IO_SHARE_SPANS_H
#define VXR_IO_SHARE_SPANS_H

#include <voxrig/status.h>

/* The versions above `after`, up to and with `last`. */
typedef struct vxr_version_span {
    uint64_t after, last;
} vxr_version_span;

/* Starts as zeros. The spans rise, and have gaps between them. */
typedef struct vxr_spans {
    vxr_version_span *list;
    size_t count, capacity;
} vxr_spans;

/* A set that has very many gaps passes over a span that would make one more. That costs only a
 * repeat, since what is still missing is asked for again. */
vxr_status vxr_spans_add(vxr_spans *spans, vxr_version_span span);

/* Takes out the versions of the first span up to `last`. */
void vxr_spans_shorten(vxr_spans *spans, uint64_t last);

/* The set has every version from 1 up to this. */
static inline uint64_t vxr_spans_whole_until(const vxr_spans *spans)
{
    return spans->count && spans->list[0].after == 0 ? spans->list[0].last : 0;
}

#endif
