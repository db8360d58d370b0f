#include "surface.h"

#include <stdlib.h>
#include <string.h>

enum {
    REACH = 2, /* a normal comes from the voxels this near on each axis */
    PADDED = VXR_BLOCK_SIDE + 2 * REACH,
    WIDEST = (UINT16_MAX + 1) / VXR_BLOCK_SIDE, /* in blocks */
};

/* Normals */

/* A block and its margin, as rows along x with one bit a voxel. */
typedef struct neighbourhood {
    uint16_t occupied[PADDED][PADDED], free[PADDED][PADDED];
} neighbourhood;

/* `offset` is where the block starts in the neighbourhood. */
static void add_neighbour(neighbourhood *around, const vxr_block *block, vxr_voxel offset)
{
    for (int z = VXR_MAX(offset.z, 0); z < VXR_MIN(offset.z + 8, PADDED); z++) {
        for (int y = VXR_MAX(offset.y, 0); y < VXR_MIN(offset.y + 8, PADDED); y++) {
            const int16_t *row = block->log_odds + 8 * (y - offset.y) + 64 * (z - offset.z);
            for (int x = VXR_MAX(offset.x, 0); x < VXR_MIN(offset.x + 8, PADDED); x++) {
                const int16_t value = row[x - offset.x];
                around->occupied[z][y] |= (value >= 0) << x;
                around->free[z][y] |= (value < 0 && value != VXR_UNKNOWN) << x;
            }
        }
    }
}

static neighbourhood neighbourhood_of(const vxr_snapshot *map, const vxr_block *block)
{
    neighbourhood around = {0};
    vxr_block key;
    for (int n = 0; n < 27; n++) {
        const int x = n % 3 - 1, y = n / 3 % 3 - 1, z = n / 9 - 1;
        key.x = block->x + x;
        key.y = block->y + y;
        key.z = block->z + z;
        const vxr_block *found =
            bsearch(&key, map->blocks, map->count, sizeof key, vxr_block_order);
        if (found)
            add_neighbour(&around, found, (vxr_voxel){REACH + 8 * x, REACH + 8 * y, REACH + 8 * z});
    }
    return around;
}

/* Sums over a set of voxels, of their offsets from the centre. */
typedef struct moments {
    int count, x, y, z, xx, yy, zz, xy, xz, yz;
} moments;

static inline void add_row(moments *sums, unsigned bits, int y, int z)
{
    const int far_left = bits & 1, left = bits >> 1 & 1, right = bits >> 3 & 1,
              far_right = bits >> 4 & 1;
    const int count = far_left + left + (bits >> 2 & 1) + right + far_right;
    const int x = right - left + 2 * (far_right - far_left);
    sums->count += count;
    sums->x += x;
    sums->y += count * y;
    sums->z += count * z;
    sums->xx += right + left + 4 * (far_right + far_left);
    sums->yy += count * y * y;
    sums->zz += count * z * z;
    sums->xy += x * y;
    sums->xz += x * z;
    sums->yz += count * y * z;
}

/* Free space alone gives the side but a poor direction, since a camera sees only part of it. Two
 * steps of inverse iteration turn it towards the direction in which the solid is thinnest. */
static vxr_vector normal_from(const moments *solid, const moments *space)
{
    const float n = (float)solid->count, blur = 0.25F * n;
    const vxr_vector sum = {solid->x, solid->y, solid->z};
    const vxr_vector spread[3] = {
        vxr_moved((vxr_vector){solid->xx + blur, solid->xy, solid->xz}, sum, -sum.x / n),
        vxr_moved((vxr_vector){solid->xy, solid->yy + blur, solid->yz}, sum, -sum.y / n),
        vxr_moved((vxr_vector){solid->xz, solid->yz, solid->zz + blur}, sum, -sum.z / n),
    };
    const vxr_vector inverse[3] = {vxr_cross(spread[1], spread[2]), vxr_cross(spread[2], spread[0]),
                                   vxr_cross(spread[0], spread[1])};
    vxr_vector normal = {space->x, space->y, space->z};
    for (int step = 0; step < 2; step++)
        normal = (vxr_vector){vxr_dot(inverse[0], normal), vxr_dot(inverse[1], normal),
                              vxr_dot(inverse[2], normal)};
    return vxr_unit(normal);
}

static void describe(const neighbourhood *around, int place, vxr_surface_voxel *voxel)
{
    const int x = place & 7, y = (place >> 3 & 7) + REACH, z = (place >> 6) + REACH;
    moments solid = {0}, space = {0};
    for (int dz = -REACH; dz <= REACH; dz++) {
        for (int dy = -REACH; dy <= REACH; dy++) {
            add_row(&solid, around->occupied[z + dz][y + dy] >> x, dy, dz);
            add_row(&space, around->free[z + dz][y + dy] >> x, dy, dz);
        }
    }
    const vxr_vector normal = vxr_scaled(normal_from(&solid, &space), 127);
    voxel->normal[0] = (int8_t)lrintf(normal.x);
    voxel->normal[1] = (int8_t)lrintf(normal.y);
    voxel->normal[2] = (int8_t)lrintf(normal.z);
}

static int occupied_in(const vxr_block *block)
{
    int count = 0;
    for (int i = 0; i < VXR_BLOCK_VOXELS; i++)
        count += block->log_odds[i] >= 0;
    return count;
}

static void add_block(vxr_surface *surface, const vxr_snapshot *map, const vxr_block *block)
{
    const neighbourhood around = neighbourhood_of(map, block);
    for (int place = 0; place < VXR_BLOCK_VOXELS; place++) {
        if (block->log_odds[place] < 0)
            continue;
        vxr_surface_voxel *voxel = &surface->voxels[surface->count++];
        int32_t index[3];
        vxr_block_voxel(block, place, index);
        for (int axis = 0; axis < 3; axis++)
            voxel->index[axis] = (uint16_t)(index[axis] - surface->origin[axis]);
        describe(&around, place, voxel);
    }
}

/* Making the map fit */

/* The key of the block that covers this one in a map of twice the voxel size. */
static void halve_key(vxr_block *coarse, const vxr_block *fine)
{
    coarse->x = fine->x >> 1;
    coarse->y = fine->y >> 1;
    coarse->z = fine->z >> 1;
}

/* Of the blocks that one coarse block covers, the first in order stands for them all. */
static bool leads_its_group(const vxr_snapshot *fine, const vxr_block *block, vxr_block *key,
                            const vxr_block *group[8])
{
    bool leads = true;
    for (int c = 0; c < 8; c++) {
        key->x = (block->x & ~1) + (c & 1);
        key->y = (block->y & ~1) + (c >> 1 & 1);
        key->z = (block->z & ~1) + (c >> 2);
        group[c] = bsearch(key, fine->blocks, fine->count, sizeof *key, vxr_block_order);
        leads &= !group[c] || group[c] >= block;
    }
    return leads;
}

static void merge_into(vxr_block *coarse, const vxr_block *fine)
{
    int16_t *corner =
        coarse->log_odds + 4 * ((fine->x & 1) + 8 * (fine->y & 1) + 64 * (fine->z & 1));
    for (int place = 0; place < VXR_BLOCK_VOXELS; place++) {
        int16_t *value = corner + (place >> 1 & 0333); /* halves each octal digit: x, y and z */
        *value = VXR_MAX(*value, fine->log_odds[place]);
    }
}

/* Each voxel of twice the size takes the highest of its eight, so nothing occupied vanishes. */
static vxr_status coarsen(const vxr_snapshot *fine, vxr_snapshot **coarse)
{
    vxr_block key;
    const vxr_block *group[8];
    size_t count = 0;
    for (size_t i = 0; i < fine->count; i++)
        count += leads_its_group(fine, &fine->blocks[i], &key, group);
    VXR_TRY(vxr_snapshot_create(coarse, fine->voxel, count));
    vxr_block *next = (*coarse)->blocks;
    for (size_t i = 0; i < fine->count; i++) {
        if (!leads_its_group(fine, &fine->blocks[i], &key, group))
            continue;
        halve_key(next, &fine->blocks[i]);
        for (int c = 0; c < 8; c++)
            if (group[c])
                merge_into(next, group[c]);
        next++;
    }
    return vxr_snapshot_tidy(*coarse);
}

/* Sets the origin, and returns the count of occupied voxels, or SIZE_MAX if they lie too far apart.
 */
static size_t measure(const vxr_snapshot *map, int32_t origin[3])
{
    int32_t low[3] = {0}, high[3] = {0};
    size_t count = 0;
    for (size_t i = 0; i < map->count; i++) {
        const vxr_block *block = &map->blocks[i];
        const int32_t key[3] = {block->x, block->y, block->z};
        const int occupied = occupied_in(block);
        for (int axis = 0; occupied && axis < 3; axis++) {
            low[axis] = count ? VXR_MIN(low[axis], key[axis]) : key[axis];
            high[axis] = count ? VXR_MAX(high[axis], key[axis]) : key[axis];
        }
        count += (size_t)occupied;
    }
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = low[axis] * VXR_BLOCK_SIDE;
        if (high[axis] - low[axis] >= WIDEST)
            return SIZE_MAX;
    }
    return count;
}

vxr_status vxr_surface_create(vxr_surface *surface, const vxr_snapshot *snapshot,
                              size_t most_voxels)
{
    *surface = (vxr_surface){.voxel = snapshot->voxel};
    const size_t count = measure(snapshot, surface->origin);
    if (count > most_voxels) {
        vxr_snapshot *coarse = NULL;
        vxr_status status = coarsen(snapshot, &coarse);
        if (status == VXR_OK)
            status = vxr_surface_create(surface, coarse, most_voxels);
        surface->voxel *= 2;
        vxr_snapshot_destroy(&coarse);
        return status;
    }
    surface->voxels = vxr_alloc(count, sizeof *surface->voxels, "a map's surface");
    if (!surface->voxels)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < snapshot->count; i++)
        if (occupied_in(&snapshot->blocks[i]))
            add_block(surface, snapshot, &snapshot->blocks[i]);
    return VXR_OK;
}

void vxr_surface_destroy(vxr_surface *surface)
{
    vxr_free(surface->voxels);
    *surface = (vxr_surface){0};
}

vxr_vector vxr_surface_place(const vxr_surface *surface, const vxr_pose *pose)
{
    float place[3];
    for (int axis = 0; axis < 3; axis++) {
        const double exact = pose->matrix[axis][3] / surface->voxel - surface->origin[axis];
        place[axis] = (float)VXR_CLAMP(exact, -1e6, 1e6);
    }
    return (vxr_vector){place[0], place[1], place[2]};
}
