/* The leaves of the map's octree, as octomap_server shows them: cubes of many sizes, or centres. */
#include <stdlib.h>
#include <string.h>

#include "io/formats/map/octree.h"
#include "octomap.h"

typedef struct leaf {
    int16_t first[3]; /* of its voxels */
    uint8_t level, colour[3];
} leaf;

typedef struct leaves {
    const vxr_ros_output *output;
    bool is_coloured, wants_free;
    int lowest_level;
    const uint8_t *next; /* in the tree's bytes */

    leaf *list;
    size_t count, capacity, count_at[VXR_ROOT_LEVEL + 1];
    int bottom, top; /* of all that is known, in voxels */
} leaves;

/* Reads a node of a full tree, and all below it. */
static vxr_status gather(leaves *found, const int first[3], int level)
{
    float log_odds;
    leaf self = {{(int16_t)first[0], (int16_t)first[1], (int16_t)first[2]}, (uint8_t)level};
    const size_t colour_bytes = found->is_coloured ? sizeof self.colour : 0;
    memcpy(&log_odds, found->next, sizeof log_odds);
    memcpy(self.colour, found->next + sizeof log_odds, colour_bytes);
    found->next += sizeof log_odds + colour_bytes;
    const unsigned children = *found->next++;

    if (children ? level == found->lowest_level : level >= found->lowest_level) {
        found->bottom = VXR_MIN(found->bottom, first[2]);
        found->top = VXR_MAX(found->top, first[2] + (1 << level));
        if ((log_odds < 0) == found->wants_free) {
            VXR_TRY(vxr_reserve(&found->list, &found->capacity, found->count + 1, sizeof self,
                                "an octree's leaves"));
            found->list[found->count++] = self;
            found->count_at[level]++;
        }
    }
    const int half = (1 << level) / 2;
    for (int c = 0; c < 8; c++)
        if (children >> c & 1)
            VXR_TRY(gather(found,
                           (int[]){first[0] + (c & 1) * half, first[1] + (c >> 1 & 1) * half,
                                   first[2] + (c >> 2) * half},
                           level - 1));
    return VXR_OK;
}

/* A large leaf gives as many points as it has cubes of the smallest size. */
static void put_centres(vxr_cdr *cdr, const leaves *found)
{
    size_t count = 0;
    for (int level = found->lowest_level; level <= VXR_ROOT_LEVEL; level++)
        count += found->count_at[level] << 3 * (level - found->lowest_level);
    vxr_cloud_point *point = vxr_cdr_cloud(cdr, count, found->is_coloured ? "rgb" : NULL);
    const double voxel = found->output->voxel, step = 1 << found->lowest_level;
    for (size_t i = 0; point && i < found->count; i++) {
        const leaf *at = &found->list[i];
        const int bits = at->level - found->lowest_level;
        for (size_t part = 0; part < (size_t)1 << 3 * bits; part++) {
            float centre[3];
            for (int axis = 0; axis < 3; axis++) {
                const size_t along = part >> axis * bits & (((size_t)1 << bits) - 1);
                centre[axis] = (float)((at->first[axis] + ((double)along + 0.5) * step) * voxel);
            }
            *point++ =
                (vxr_cloud_point){centre[0], centre[1], centre[2],
                                  .bgra = {at->colour[2], at->colour[1], at->colour[0], 255}};
        }
    }
}

static double centre_of(const leaf *at, int axis)
{
    return at->first[axis] + (1 << at->level) / 2.0;
}

/* Red at the top, and then round the colour wheel. */
static void put_height_colour(vxr_cdr *cdr, const leaves *found, const leaf *at)
{
    const double depth = (found->top - centre_of(at, 2)) / (found->top - found->bottom);
    const double turns = depth * found->output->options.color_factor;
    for (int channel = 0; channel < 3; channel++) {
        const double sixths_away = 6 * fabs(remainder(turns - channel / 3.0, 1));
        VXR_CDR(cdr, float, (float)VXR_CLAMP(2 - sixths_away, 0, 1));
    }
    VXR_CDR(cdr, float, 1);
}

static void put_level(vxr_cdr *cdr, const leaves *found, int level)
{
    const vxr_ros_output *output = found->output;
    const uint32_t count = (uint32_t)found->count_at[level];
    const double voxel = output->voxel, side = voxel * (1 << level);
    vxr_marker marker = {"map", VXR_ROOT_LEVEL - level, VXR_MARKER_CUBE_LIST,
                         count ? VXR_MARKER_ADD : VXR_MARKER_DELETE, .scale = {side, side, side}};
    memcpy(marker.colour, output->colour, sizeof marker.colour);
    vxr_cdr_marker_begin(cdr, &marker);

    VXR_CDR(cdr, uint32_t, count);
    for (size_t i = 0; count && i < found->count; i++) {
        const leaf *at = &found->list[i];
        if (at->level == level)
            VXR_CDR(cdr, double, centre_of(at, 0) * voxel, centre_of(at, 1) * voxel,
                    centre_of(at, 2) * voxel);
    }

    const bool by_height = output->options.use_height_map;
    const uint32_t colours = !found->wants_free && (by_height || found->is_coloured) ? count : 0;
    VXR_CDR(cdr, uint32_t, colours);
    for (size_t i = 0; colours && i < found->count; i++) {
        const leaf *at = &found->list[i];
        if (at->level == level && by_height)
            put_height_colour(cdr, found, at);
        else if (at->level == level)
            vxr_cdr_colour(cdr, at->colour);
    }
    vxr_cdr_marker_end(cdr);
}

static void put_cubes(vxr_cdr *cdr, const leaves *found)
{
    vxr_cdr_markers(cdr, VXR_ROOT_LEVEL + 1);
    for (int level = VXR_ROOT_LEVEL; level >= 0; level--)
        put_level(cdr, found, level);
}

static vxr_status write_leaves(vxr_ros_output *output, const vxr_turn *turn)
{
    vxr_tree tree = vxr_tree_for(output, false);
    if (!vxr_tree_is_due(&tree, turn))
        return VXR_OK;
    vxr_status status = vxr_tree_fill(output, turn, &tree);
    leaves found = {.output = output,
                    .is_coloured = tree.is_coloured,
                    .wants_free = output->kind == VXR_ROS_FREE_CUBES,
                    .lowest_level = VXR_ROOT_LEVEL - output->options.max_depth,
                    .next = (const uint8_t *)tree.bytes,
                    .bottom = VXR_OCTREE_REACH,
                    .top = -VXR_OCTREE_REACH};
    if (!status && tree.size)
        status = gather(&found, (int[]){-VXR_OCTREE_REACH, -VXR_OCTREE_REACH, -VXR_OCTREE_REACH},
                        VXR_ROOT_LEVEL);
    free(tree.bytes);
    if (!status)
        (output->kind == VXR_ROS_OCCUPIED_CENTRES ? put_centres : put_cubes)(turn->cdr, &found);
    vxr_free(found.list);
    return status;
}

static vxr_status start(vxr_stream *stream, vxr_ros_output *output)
{
    (void)stream;
    vxr_ros_output_options *options = &output->options;
    if (options->max_depth == 0)
        options->max_depth = VXR_OCTOMAP_DEPTH;
    if (options->color_factor == 0)
        options->color_factor = 0.8;
    if (options->max_depth < 1 || options->max_depth > VXR_OCTOMAP_DEPTH)
        return vxr_fail(VXR_ERROR_ARGUMENT, "max_depth is %d, but must be from 1 to %d",
                        options->max_depth, VXR_OCTOMAP_DEPTH);
    if (!isfinite(options->color_factor))
        return vxr_fail(VXR_ERROR_ARGUMENT, "color_factor is %g, but must be finite",
                        options->color_factor);
    return VXR_OK;
}

const vxr_writer_kind vxr_leaves_writer = {
    .needs_moving_voxels = true, .start = start, .write = write_leaves};
