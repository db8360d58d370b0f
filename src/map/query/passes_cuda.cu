#include "map/query/passes.h"

VXR_QUERY_PASSES(VXR_DEFINE_PASS)
