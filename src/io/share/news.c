#include "news.h"

/* Voxel (i, j, k) is bit i + 8 j of layer k. */
typedef struct voxel_set {
    uint64_t layers[VXR_BLOCK_SIDE];
} voxel_set;

static voxel_set at_least(const int16_t *log_odds, int least)
{
    voxel_set set = {0};
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        set.layers[cell / 64] |= (uint64_t)(log_odds[cell] >= least) << cell % 64;
    return set;
}

/* The voxels of a layer that are in the set or touch it. */
static uint64_t near(const voxel_set *set, int k)
{
    const uint64_t first_column = 0x0101010101010101U;
    uint64_t bits = set->layers[k] | (k > 0 ? set->layers[k - 1] : 0) |
                    (k + 1 < VXR_BLOCK_SIDE ? set->layers[k + 1] : 0);
    bits |= (bits << 1 & ~first_column) | (bits & ~first_column) >> 1;
    return bits | bits << 8 | bits >> 8;
}

static int count_apart(voxel_set a, voxel_set b)
{
    int count = 0;
    for (int k = 0; k < VXR_BLOCK_SIDE; k++)
        count += __builtin_popcountll((a.layers[k] & ~near(&b, k)) | (b.layers[k] & ~near(&a, k)));
    return count;
}

int vxr_count_news(const int16_t before[VXR_BLOCK_VOXELS], const int16_t after[VXR_BLOCK_VOXELS])
{
    const int occupied = 0, known = VXR_UNKNOWN + 1;
    return count_apart(at_least(before, occupied), at_least(after, occupied)) +
           count_apart(at_least(before, known), at_least(after, known));
}
