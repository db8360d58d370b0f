#include "spans.h"

#include <string.h>

#include "base/common.h"

enum {
    MOST_SPANS = 8192
};

vxr_status vxr_spans_add(vxr_spans *spans, vxr_version_span span)
{
    if (span.after >= span.last)
        return VXR_OK;
    /* It touches those from `first` to before `end`. Most spans are new, so look from the back. */
    size_t end = spans->count;
    while (end && spans->list[end - 1].after > span.last)
        end--;
    size_t first = end;
    while (first && spans->list[first - 1].last >= span.after)
        first--;
    if (first < end) {
        span.after = VXR_MIN(span.after, spans->list[first].after);
        span.last = VXR_MAX(span.last, spans->list[end - 1].last);
    } else if (spans->count < MOST_SPANS) {
        VXR_TRY(vxr_reserve(&spans->list, &spans->capacity, spans->count + 1, sizeof span,
                            "a list of versions"));
    } else {
        return VXR_OK;
    }
    memmove(spans->list + first + 1, spans->list + end, (spans->count - end) * sizeof span);
    spans->list[first] = span;
    spans->count = spans->count + 1 - (end - first);
    return VXR_OK;
}

void vxr_spans_shorten(vxr_spans *spans, uint64_t last)
{
    spans->list[0].after = last;
    if (last >= spans->list[0].last)
        memmove(spans->list, spans->list + 1, --spans->count * sizeof *spans->list);
}
