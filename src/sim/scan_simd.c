/* A column's beams are traced side by side: first to the walls, then to each solid in their plane.
 */
#include "sim/scan.h"

/* Inlined with a constant shape, which leaves a loop that the compiler vectorises. */
__attribute__((always_inline)) static inline void cover(float *restrict ranges,
                                                        const vxr_scan *scan,
                                                        const vxr_column *column,
                                                        const vxr_seen *solid, vxr_shape shape)
{
    for (int beam = 0; beam < scan->beam_count; beam++)
        ranges[beam] = vxr_lesser(
            vxr_hit_solid(shape, solid, vxr_beam_of(scan, column, beam)).depth, ranges[beam]);
}

__attribute__((flatten)) void VXR_SIMD(vxr_scan_column)(const void *work, int index)
{
    const vxr_scan *scan = work;
    const vxr_column column = scan->columns[index];
    const int beam_count = scan->beam_count;
    float still[VXR_MAX_SIM_BEAMS] = {0}, movers[VXR_MAX_SIM_BEAMS] = {0};
    const vxr_seen air = vxr_seen_by(&column, &scan->air);
    for (int beam = 0; beam < beam_count; beam++) {
        still[beam] = vxr_hit_walls(&air, vxr_beam_of(scan, &column, beam)).depth;
        movers[beam] = INFINITY;
    }

    for (int i = 0; i < scan->count; i++) {
        const vxr_seen solid = vxr_seen_by(&column, &scan->solids[i]);
        if (!vxr_column_may_meet(&column, &solid))
            continue;
        float *ranges = solid.tint & VXR_MOVER_TINT ? movers : still;
        if (solid.shape == VXR_SHAPE_BOX)
            cover(ranges, scan, &column, &solid, VXR_SHAPE_BOX);
        else if (solid.shape == VXR_SHAPE_CYLINDER)
            cover(ranges, scan, &column, &solid, VXR_SHAPE_CYLINDER);
        else
            cover(ranges, scan, &column, &solid, VXR_SHAPE_BALL);
    }
    for (int beam = 0; beam < beam_count; beam++)
        vxr_scan_store(scan, index, beam, still[beam], movers[beam]);
}
