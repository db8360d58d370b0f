/* What is really there, from the solids themselves and in doubles: no ray is traced. */
#include <math.h>

#include "sim/scene.h"

/* A shape is round on its first axes, and flat on the rest. */
static int round_axes(const vxr_solid *solid)
{
    return solid->shape == VXR_SHAPE_BALL ? 3 : solid->shape == VXR_SHAPE_CYLINDER ? 2 : 0;
}

static double middle(const vxr_solid *solid, int axis)
{
    return (solid->low[axis] + solid->high[axis]) / 2;
}

static double solid_distance(const vxr_solid *solid, const double point[3])
{
    const int round = round_axes(solid);
    double radial = 0, outside = 0, farthest = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double offset = fabs(point[axis] - middle(solid, axis));
        if (axis < round) {
            radial += offset * offset;
            if (axis < round - 1)
                continue;
            offset = sqrt(radial);
        }
        const double beyond = offset - (solid->high[axis] - solid->low[axis]) / 2;
        outside += beyond > 0 ? beyond * beyond : 0;
        farthest = VXR_MAX(farthest, beyond);
    }
    return farthest > 0 ? sqrt(outside) : farthest;
}

double vxr_scene_distance(const vxr_scene *scene, const double point[3])
{
    double nearest = -solid_distance(&scene->air, point);
    for (int i = 0; i < scene->count; i++)
        nearest = fmin(nearest, solid_distance(&scene->solids[i], point));
    return nearest;
}

typedef struct cube {
    double low[3], side;
} cube;

/* On each axis, the cube's point that is nearest to the solid's middle decides. */
static bool touches(const vxr_solid *solid, const cube *cell)
{
    double nearest[3];
    for (int axis = 0; axis < 3; axis++)
        nearest[axis] =
            VXR_CLAMP(middle(solid, axis), cell->low[axis], cell->low[axis] + cell->side);
    return solid_distance(solid, nearest) < 0;
}

/* Whether the cube holds any air, as far as its corners and the middle of its part of the air
 * tell. */
static bool holds_air(const vxr_scene *scene, const cube *cell)
{
    for (int corner = 0; corner <= 8; corner++) {
        double point[3];
        for (int axis = 0; axis < 3; axis++) {
            const double low = fmax(cell->low[axis], scene->air.low[axis] + 1e-6);
            const double high = fmin(cell->low[axis] + cell->side, scene->air.high[axis] - 1e-6);
            point[axis] = corner == 8 ? (low + high) / 2 : corner >> axis & 1 ? high : low;
        }
        if (vxr_scene_distance(scene, point) > 1e-9)
            return true;
    }
    return false;
}

static int16_t classify(const vxr_scene *scene, const cube *cell, vxr_map_rule rule)
{
    if (!touches(&scene->air, cell))
        return VXR_UNKNOWN;
    bool solid = false;
    for (int axis = 0; axis < 3; axis++)
        solid |= cell->low[axis] <= scene->air.low[axis] ||
                 cell->low[axis] + cell->side >= scene->air.high[axis];
    for (int i = 0; i < scene->count && !solid; i++)
        solid = touches(&scene->solids[i], cell);
    return !solid ? rule.lowest : holds_air(scene, cell) ? rule.highest : VXR_UNKNOWN;
}

static void fill_block(const vxr_scene *scene, double voxel, vxr_map_rule rule, vxr_block *block)
{
    const double side = VXR_BLOCK_SIDE * voxel;
    const cube whole = {{block->x * side, block->y * side, block->z * side}, side};
    vxr_scene nearby;
    nearby.air = scene->air;
    nearby.count = 0;
    for (int i = 0; i < scene->count; i++)
        if (touches(&scene->solids[i], &whole))
            nearby.solids[nearby.count++] = scene->solids[i];

    for (int i = 0; i < VXR_BLOCK_VOXELS; i++) {
        cube cell = {.side = voxel};
        for (int axis = 0; axis < 3; axis++)
            cell.low[axis] = whole.low[axis] + (i >> 3 * axis & 7) * voxel;
        block->log_odds[i] = classify(&nearby, &cell, rule);
    }
}

vxr_status vxr_scene_occupancy(const vxr_scene *scene, const vxr_box *box, double voxel,
                               vxr_snapshot **truth)
{
    int first[3], last[3];
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        first[axis] =
            (int)floor(fmax(box->low[axis], scene->air.low[axis]) / (VXR_BLOCK_SIDE * voxel));
        last[axis] =
            (int)floor(fmin(box->high[axis], scene->air.high[axis]) / (VXR_BLOCK_SIDE * voxel));
        count *= (size_t)last[axis] - (size_t)first[axis] + 1;
    }
    VXR_TRY(vxr_snapshot_create(truth, voxel, count));
    vxr_block *block = (*truth)->blocks;
    for (int x = first[0]; x <= last[0]; x++) {
        for (int y = first[1]; y <= last[1]; y++) {
            for (int z = first[2]; z <= last[2]; z++, block++) {
                *block = (vxr_block){x, y, z};
                fill_block(scene, voxel, (*truth)->rule, block);
            }
        }
    }
    const vxr_status status = vxr_snapshot_tidy(*truth);
    if (status != VXR_OK)
        vxr_snapshot_destroy(truth);
    return status;
}
