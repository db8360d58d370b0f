#include "layers/moving/moving.h"
#include "layers/occupancy/occupancy.h"
#include "layers/surface/surface.h"
#include "map/map.h"

/* Occupancy comes last, so the others see it as it was before the frame. */
const vxr_layer_kind *const vxr_map_layers[] = {
    &vxr_moving_layer,
    &vxr_surface_layer,
    &vxr_occupancy_layer,
    NULL,
};
