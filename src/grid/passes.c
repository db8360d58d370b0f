#include "grid/passes.h"

VXR_GRID_PASSES(VXR_DEFINE_PASS)
