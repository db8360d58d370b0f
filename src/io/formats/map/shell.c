#include "shell.h"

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
static void add_neighbour(neighbourhood *around, const vxr_state_block *block, vxr_voxel offset)
{
    const int shift = offset.x + VXR_BLOCK_SIDE; /* never negative */
    for (int z = VXR_MAX(offset.z, 0); z < VXR_MIN(offset.z + 8, PADDED); z++) {
        for (int y = VXR_MAX(offset.y, 0); y < VXR_MIN(offset.y + 8, PADDED); y++) {
            const int own_z = z - offset.z, own_y = y - offset.y;
            around->occupied[z][y] |= block->occupied[own_z][own_y] << shift >> VXR_BLOCK_SIDE;
            around->free[z][y] |= block->free[own_z][own_y] << shift >> VXR_BLOCK_SIDE;
        }
    }
}

static neighbourhood neighbourhood_of(const vxr_states *map, vxr_voxel place)
{
    neighbourhood around = {0};
    for (int n = 0; n < 27; n++) {
        const int x = n % 3 - 1, y = n / 3 % 3 - 1, z = n / 9 - 1;
        const vxr_state_block *found =
            vxr_states_find(map, (vxr_voxel){place.x + x, place.y + y, place.z + z});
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

static void describe(const neighbourhood *around, int place, vxr_shell_voxel *voxel)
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
    voxel->neighbours = (uint8_t)(solid.count - 1);
}

static void add_block(vxr_shell *shell, const vxr_states *map, const vxr_state_block *block)
{
    const neighbourhood around = neighbourhood_of(map, block->place);
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        if (!(block->occupied[cell >> 6][cell >> 3 & 7] >> (cell & 7) & 1))
            continue;
        const vxr_voxel at = vxr_voxel_of(block->place.x, block->place.y, block->place.z, cell);
        vxr_shell_voxel *voxel = &shell->voxels[shell->count++];
        voxel->index[0] = (uint16_t)(at.x - shell->origin[0]);
        voxel->index[1] = (uint16_t)(at.y - shell->origin[1]);
        voxel->index[2] = (uint16_t)(at.z - shell->origin[2]);
        describe(&around, cell, voxel);
    }
}

/* Making the map fit */

/* Sets the origin, and returns the count of occupied voxels, or SIZE_MAX if they lie too far apart.
 */
static size_t measure(const vxr_states *map, int32_t origin[3])
{
    int32_t low[3] = {0}, high[3] = {0};
    size_t count = 0;
    for (const vxr_state_block *block = map->blocks; block < map->blocks + map->count; block++) {
        const int32_t key[3] = {block->place.x, block->place.y, block->place.z};
        const int occupied = vxr_count_bits(block->occupied);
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

vxr_status vxr_shell_create(vxr_shell *shell, const vxr_states *map, size_t most_voxels)
{
    *shell = (vxr_shell){0};
    vxr_states coarse = {0};
    size_t count;
    for (; (count = measure(map, shell->origin)) > most_voxels; map = &coarse) {
        if (!coarse.blocks)
            VXR_TRY(vxr_states_copy(&coarse, map));
        vxr_states_coarsen(&coarse);
    }
    shell->voxel = map->voxel;
    shell->voxels = vxr_alloc(count, sizeof *shell->voxels, "a map's shell");
    for (size_t i = 0; shell->voxels && i < map->count; i++) {
        const vxr_state_block *block = &map->blocks[i];
        if (vxr_count_bits(block->occupied))
            add_block(shell, map, block);
    }
    vxr_states_destroy(&coarse);
    return shell->voxels ? VXR_OK : VXR_ERROR_MEMORY;
}

void vxr_shell_destroy(vxr_shell *shell)
{
    vxr_free(shell->voxels);
    *shell = (vxr_shell){0};
}

vxr_vector vxr_shell_place(const vxr_shell *shell, const vxr_pose *pose)
{
    float place[3];
    for (int axis = 0; axis < 3; axis++) {
        const double exact = pose->matrix[axis][3] / shell->voxel - shell->origin[axis];
        place[axis] = (float)VXR_CLAMP(exact, -1e6, 1e6);
    }
    return (vxr_vector){place[0], place[1], place[2]};
}
