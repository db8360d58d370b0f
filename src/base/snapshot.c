#include "base/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

vxr_status vxr_check_voxel_size(double voxel)
{
    if (voxel >= 1e-6 && voxel <= 1e6)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "the voxel size is %g m; it may be from 1e-6 to 1e6",
                    voxel);
}

static vxr_status check_rule(vxr_map_rule rule)
{
    if (rule.hit > 0 && rule.miss < 0 && rule.lowest < 0 && rule.lowest != VXR_UNKNOWN &&
        rule.highest >= 0)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "the update rule makes no sense: hit and highest must be probabilities above "
                    "0.5, and miss and lowest below it (as log-odds they are %d, %d, %d and %d)",
                    rule.hit, rule.highest, rule.miss, rule.lowest);
}

vxr_status vxr_rule_from_probabilities(const double given[4], vxr_map_rule *rule)
{
    static const double octomap[4] = {0.7, 0.4, 0.1192, 0.971};
    static const char *const names[4] = {"hit", "miss", "lowest", "highest"};
    int16_t log_odds[4];
    for (int i = 0; i < 4; i++) {
        const double p = given[i] == 0 ? octomap[i] : given[i];
        if (!(p >= 0.0004 && p <= 0.9996))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s is %g, but must be a probability from 0.0004 to 0.9996", names[i],
                            p);
        log_odds[i] = (int16_t)lround(log(p / (1 - p)) * VXR_LOG_ODDS_ONE);
    }
    *rule = (vxr_map_rule){log_odds[0], log_odds[1], log_odds[2], log_odds[3]};
    return check_rule(*rule);
}

vxr_status vxr_snapshot_create(vxr_snapshot **snapshot, double voxel, size_t count)
{
    VXR_REQUIRE_EMPTY(snapshot);
    VXR_TRY(vxr_check_voxel_size(voxel));
    vxr_map_rule rule;
    VXR_TRY(vxr_rule_from_probabilities((const double[4]){0}, &rule));
    vxr_snapshot *made = vxr_alloc(1, sizeof *made, "a snapshot");
    vxr_block *blocks = made ? vxr_alloc(count, sizeof *blocks, "a map's blocks") : NULL;
    if (!blocks) {
        vxr_free(made);
        return VXR_ERROR_MEMORY;
    }
    for (size_t i = 0; i < count; i++)
        for (int j = 0; j < VXR_BLOCK_VOXELS; j++)
            blocks[i].log_odds[j] = VXR_UNKNOWN;
    *made = (vxr_snapshot){.voxel = voxel, .rule = rule, .count = count, .blocks = blocks};
    *snapshot = made;
    return VXR_OK;
}

void vxr_snapshot_destroy(vxr_snapshot **snapshot)
{
    if (!snapshot || !*snapshot)
        return;
    for (vxr_snapshot_layer *layer; (layer = (*snapshot)->layers);) {
        (*snapshot)->layers = layer->next;
        vxr_free(layer->blocks);
        vxr_free(layer);
    }
    vxr_free((*snapshot)->blocks);
    vxr_free(*snapshot);
    *snapshot = NULL;
}

vxr_status vxr_snapshot_add_layer(vxr_snapshot *snapshot, const char *name, size_t block_size,
                                  size_t count, void **blocks)
{
    vxr_snapshot_layer *layer = vxr_alloc(1, sizeof *layer, "a snapshot");
    if (!layer || !(*blocks = vxr_alloc(count, block_size, "a map's blocks"))) {
        vxr_free(layer);
        return VXR_ERROR_MEMORY;
    }
    *layer = (vxr_snapshot_layer){snapshot->layers, "", block_size, count, *blocks};
    vxr_append(layer->name, sizeof layer->name, "%s", name);
    snapshot->layers = layer;
    return VXR_OK;
}

const vxr_snapshot_layer *vxr_snapshot_find_layer(const vxr_snapshot *snapshot, const char *name)
{
    const vxr_snapshot_layer *layer = snapshot->layers;
    while (layer && strcmp(layer->name, name) != 0)
        layer = layer->next;
    return layer;
}

int vxr_compare_places(const void *a, const void *b)
{
    int32_t p[3], q[3];
    memcpy(p, a, sizeof p);
    memcpy(q, b, sizeof q);
    for (int axis = 0; axis < 3; axis++)
        if (p[axis] != q[axis])
            return p[axis] < q[axis] ? -1 : 1;
    return 0;
}

static bool wholly_unknown(const vxr_block *block)
{
    for (int i = 0; i < VXR_BLOCK_VOXELS; i++)
        if (block->log_odds[i] != VXR_UNKNOWN)
            return false;
    return true;
}

static bool in_range(int32_t block)
{
    const int32_t limit = VXR_MAX_VOXEL_INDEX / VXR_BLOCK_SIDE;
    return block >= -limit && block <= limit;
}

static vxr_status check_places(const void *blocks, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *block = (const char *)blocks + i * size;
        vxr_voxel place;
        memcpy(&place, block, sizeof place);
        const int order = i ? vxr_compare_places(block - size, block) : -1;
        if (order >= 0 || !in_range(place.x) || !in_range(place.y) || !in_range(place.z))
            return vxr_fail(VXR_ERROR_ARGUMENT, "block (%d, %d, %d) %s", place.x, place.y, place.z,
                            order == 0  ? "comes twice"
                            : order > 0 ? "is out of order; call vxr_snapshot_tidy"
                                        : "lies out of range");
    }
    return VXR_OK;
}

vxr_status vxr_snapshot_check(const vxr_snapshot *snapshot)
{
    VXR_TRY(vxr_check_voxel_size(snapshot->voxel));
    VXR_TRY(check_rule(snapshot->rule));
    for (const vxr_snapshot_layer *layer = snapshot->layers; layer; layer = layer->next)
        VXR_TRY(
            vxr_blame(layer->name, check_places(layer->blocks, layer->block_size, layer->count)));
    return check_places(snapshot->blocks, sizeof *snapshot->blocks, snapshot->count);
}

vxr_status vxr_snapshot_tidy(vxr_snapshot *snapshot)
{
    VXR_REQUIRE(snapshot);
    vxr_block *blocks = snapshot->blocks;
    size_t kept = 0;
    bool sorted = true;
    for (size_t i = 0; i < snapshot->count; i++) {
        if (wholly_unknown(&blocks[i]))
            continue;
        if (kept != i)
            blocks[kept] = blocks[i];
        sorted &= kept == 0 || vxr_compare_places(&blocks[kept - 1], &blocks[kept]) < 0;
        kept++;
    }
    snapshot->count = kept;
    if (!sorted)
        qsort(blocks, kept, sizeof *blocks, vxr_compare_places);
    for (const vxr_snapshot_layer *layer = snapshot->layers; layer; layer = layer->next)
        qsort(layer->blocks, layer->count, layer->block_size, vxr_compare_places);
    return vxr_snapshot_check(snapshot);
}

int16_t vxr_snapshot_voxel(const vxr_snapshot *snapshot, vxr_voxel voxel)
{
    const int32_t place[3] = {voxel.x >> 3, voxel.y >> 3, voxel.z >> 3};
    const vxr_block *block = snapshot ? bsearch(place, snapshot->blocks, snapshot->count,
                                                sizeof *block, vxr_compare_places)
                                      : NULL;
    return block ? block->log_odds[vxr_cell_of(voxel.x, voxel.y, voxel.z)] : VXR_UNKNOWN;
}

void vxr_tally_block(const int16_t *log_odds, uint64_t *occupied, uint64_t *known)
{
    uint16_t occupied_here = 0, known_here = 0;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        occupied_here += log_odds[cell] >= 0;
        known_here += log_odds[cell] != VXR_UNKNOWN;
    }
    *occupied += occupied_here;
    *known += known_here;
}

vxr_voxel *vxr_list_block(const int16_t *log_odds, int32_t x, int32_t y, int32_t z, vxr_voxel *list)
{
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        if (log_odds[cell] >= 0)
            *list++ = vxr_voxel_of(x, y, z, cell);
    return list;
}

void vxr_snapshot_count(const vxr_snapshot *snapshot, uint64_t *occupied, uint64_t *free_voxels)
{
    uint64_t occupied_sum = 0, known_sum = 0;
    for (size_t i = 0; snapshot && i < snapshot->count; i++)
        vxr_tally_block(snapshot->blocks[i].log_odds, &occupied_sum, &known_sum);
    if (occupied)
        *occupied = occupied_sum;
    if (free_voxels)
        *free_voxels = known_sum - occupied_sum;
}

bool vxr_snapshot_bounds(const vxr_snapshot *snapshot, double low[3], double high[3])
{
    if (!snapshot || !low || !high)
        return false;
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = INFINITY;
        high[axis] = -INFINITY;
    }
    for (size_t number = 0; number < snapshot->count; number++) {
        const vxr_block *block = &snapshot->blocks[number];
        for (int i = 0; i < VXR_BLOCK_VOXELS; i++) {
            const int within[3] = {i % 8, i / 8 % 8, i / 64};
            const double index[3] = {8.0 * block->x + within[0], 8.0 * block->y + within[1],
                                     8.0 * block->z + within[2]};
            for (int axis = 0; block->log_odds[i] != VXR_UNKNOWN && axis < 3; axis++) {
                low[axis] = VXR_MIN(low[axis], index[axis] * snapshot->voxel);
                high[axis] = VXR_MAX(high[axis], (index[axis] + 1) * snapshot->voxel);
            }
        }
    }
    return low[0] < high[0];
}

vxr_status vxr_snapshot_occupied(const vxr_snapshot *snapshot, vxr_voxels **occupied)
{
    VXR_REQUIRE(snapshot);
    VXR_REQUIRE_EMPTY(occupied);
    uint64_t count;
    vxr_snapshot_count(snapshot, &count, NULL);
    vxr_voxels *list = NULL;
    VXR_TRY(vxr_voxels_create(&list, count));
    vxr_voxel *next = list->voxels;
    for (const vxr_block *block = snapshot->blocks; block < snapshot->blocks + snapshot->count;
         block++)
        next = vxr_list_block(block->log_odds, block->x, block->y, block->z, next);
    return vxr_voxels_finish(list, VXR_OK, occupied);
}
