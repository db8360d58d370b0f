#include "robot/passes.h"

VXR_ROBOT_PASSES(VXR_DEFINE_PASS)
