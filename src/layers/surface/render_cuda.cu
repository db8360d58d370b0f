#include "layers/surface/render.h"

VXR_DEFINE_PASS(vxr_render_surface, vxr_surface_render, 256, 1)
