#ifndef VXR_MAP_QUERY_FIELD_PASSES_H
#define VXR_MAP_QUERY_FIELD_PASSES_H

#include "map/query/field/rows.h"
#include "map/query/field/sample.h"

VXR_BEGIN_C

#define VXR_FIELD_PASSES(X)                                                                        \
    X(vxr_field_block, vxr_field_rows, 512, VXR_BLOCK_SIDE)                                        \
    X(vxr_field_row, vxr_field_rows, 1024, 1)                                                      \
    X(vxr_field_sample, vxr_field_samples, 4096, 1)

VXR_FIELD_PASSES(VXR_DECLARE_PASS)

VXR_END_C

#endif
