#include "map/query/field/passes.h"

VXR_FIELD_PASSES(VXR_DEFINE_PASS)
