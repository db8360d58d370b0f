/* What the moving layer remembers of a voxel, and how queries read it. */
#ifndef VXR_LAYERS_MOVING_PAGE_H
#define VXR_LAYERS_MOVING_PAGE_H

#include "grid/blocks.h"

enum {
    VXR_TICKS_A_SECOND = 100,
    VXR_MOST_DWELL = (1 << 14) - 1,
};

typedef enum vxr_trace_kind {
    VXR_TRACE_NONE = 0,
    VXR_TRACE_OBSTACLE, /* of a moving thing, and not in the still map */
    VXR_TRACE_PASSED,   /* it was one, until a ray passed through a part of it */
    VXR_TRACE_NEWCOMER, /* in the still map, but free until a moment ago */
} vxr_trace_kind;

/* Times are in ticks. Nothing at all is 0. */
typedef struct vxr_trace {
    uint32_t kind : 2;
    uint32_t dwell : 14; /* from the first reading to the last */
    uint32_t age : 16;   /* from the last reading to the page's time */
} vxr_trace;

typedef struct __attribute__((aligned(16))) vxr_moving_page {
    int64_t time;
    bool has_traces;
    __attribute__((aligned(16))) vxr_trace traces[VXR_BLOCK_VOXELS];
} vxr_moving_page;

/* The layer as kernels read it. Obstacles run out by the clock alone, so no pass removes them. */
typedef struct vxr_moving_view {
    void *const *pages; /* by a block's number; NULL if the map has no such layer */
    int64_t now;
    int32_t hold;
} vxr_moving_view;

/* NULL unless the block may hold a trace that is at most `ticks` old. */
VXR_INLINE const vxr_moving_page *vxr_recent_page(const vxr_moving_view *view, uint32_t number,
                                                  int32_t ticks)
{
    if (!view->pages || number == VXR_NO_BLOCK)
        return NULL;
    const vxr_moving_page *page = (const vxr_moving_page *)view->pages[number];
    return page && page->has_traces && view->now - page->time <= ticks ? page : NULL;
}

/* `page` may be NULL. */
VXR_INLINE bool vxr_is_moving_obstacle(const vxr_moving_view *view, const vxr_moving_page *page,
                                       int cell)
{
    if (!page)
        return false;
    const vxr_trace trace = page->traces[cell];
    return trace.kind == VXR_TRACE_OBSTACLE && view->now - page->time + trace.age <= view->hold;
}

#endif
