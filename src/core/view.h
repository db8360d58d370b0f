/* What the core knows of the caller's own kernels: the views that they took. */
#ifndef VXR_CORE_VIEW_H
#define VXR_CORE_VIEW_H

#include "core/stream.h"

vxr_status vxr_views_note(vxr_stream *stream, uint64_t id, const vxr_claim *claim);

/* After the stream has drained: reports a bad access, and forgets the work. */
vxr_status vxr_views_settled(vxr_stream *stream);

/* Appends: "brighten" (launched at app.cu:31), which uses image "depth" (made at app.cu:12) */
void vxr_foreign_work_describe(const vxr_foreign_work *work, char *text, size_t size);

#endif
