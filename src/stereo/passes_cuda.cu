#include "stereo/passes.h"

VXR_STEREO_PASSES(VXR_DEFINE_PASS)
