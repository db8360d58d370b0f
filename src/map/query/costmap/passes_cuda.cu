#include "map/query/costmap/passes.h"

VXR_COSTMAP_PASSES(VXR_DEFINE_PASS)
