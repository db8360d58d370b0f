/* octomap_msgs/Octomap, alone or in MoveIt's PlanningScene. */
#include "octomap.h"

#include <stdlib.h>

#include "io/formats/map/octree.h"

typedef struct amendments {
    const vxr_band *crop;
    const vxr_voxels *moving;
    int16_t highest;
} amendments;

/* Whether a cube of `side` voxels, given by its first, has any in the crop. */
static bool reaches_crop(const vxr_band crop[3], vxr_voxel first, int side)
{
    const int32_t at[3] = {first.x, first.y, first.z};
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] > crop[axis].last || at[axis] + side <= crop[axis].first)
            return false;
    return true;
}

static int block_holds(const void *place, const void *voxel)
{
    const vxr_voxel its = vxr_block_of(*(const vxr_voxel *)voxel);
    return vxr_compare_places(place, &its);
}

static void amend(const void *data, vxr_block *block)
{
    const amendments *with = data;
    const vxr_voxel *first = with->moving->voxels, *end = first + with->moving->count;
    const vxr_voxel *at = bsearch(block, first, with->moving->count, sizeof *first, block_holds);
    while (at && at > first && block_holds(block, at - 1) == 0)
        at--;
    for (; at && at < end && block_holds(block, at) == 0; at++)
        block->log_odds[vxr_cell_of(at->x, at->y, at->z)] = with->highest;

    const vxr_voxel low = vxr_voxel_of(block->x, block->y, block->z, 0),
                    high = vxr_voxel_of(block->x, block->y, block->z, VXR_BLOCK_VOXELS - 1);
    if (reaches_crop(with->crop, low, 1) && reaches_crop(with->crop, high, 1))
        return;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        if (!reaches_crop(with->crop, vxr_voxel_of(block->x, block->y, block->z, cell), 1))
            block->log_odds[cell] = VXR_UNKNOWN;
}

/* Merges the still map's blocks with those where something moves, and gives their number. */
static size_t gather_places(const vxr_block_list *still, const amendments *with, vxr_voxel *places)
{
    const vxr_voxels *moving = with->moving;
    size_t count = 0;
    for (size_t s = 0, m = 0; s < still->count || m < moving->count;) {
        const bool is_still_next =
            m == moving->count ||
            (s < still->count && block_holds(&still->places[s], &moving->voxels[m]) < 0);
        const vxr_voxel place =
            is_still_next ? still->places[s++] : vxr_block_of(moving->voxels[m++]);
        if ((count == 0 || vxr_compare_places(&places[count - 1], &place)) &&
            reaches_crop(with->crop, vxr_voxel_of(place.x, place.y, place.z, 0), VXR_BLOCK_SIDE))
            places[count++] = place;
    }
    return count;
}

static vxr_status encode(const vxr_saved_map *map, vxr_tree *tree)
{
    FILE *file = open_memstream(&tree->bytes, &tree->size);
    const vxr_status status =
        file ? vxr_octree_encode(file, "the message", map, tree->is_binary, tree->is_coloured)
             : VXR_OK;
    if (!file || fclose(file) != 0)
        return vxr_fail(VXR_ERROR_MEMORY, "there is no memory for an Octomap");
    return status;
}

vxr_tree vxr_tree_for(const vxr_ros_output *output, bool is_binary)
{
    return (vxr_tree){is_binary, !is_binary && output->options.colored_map &&
                                     vxr_map_has_surface(output->map)};
}

bool vxr_tree_is_due(const vxr_tree *tree, const vxr_turn *turn)
{
    return turn->want == VXR_ROS_WHOLE || vxr_obstacles_may_differ(turn) ||
           (tree->is_coloured && turn->is_later);
}

vxr_status vxr_tree_fill(const vxr_ros_output *output, const vxr_turn *turn, vxr_tree *tree)
{
    vxr_block_list *still = NULL;
    VXR_TRY(vxr_map_list_blocks(turn->stream, output->map, NULL, &still));
    const amendments with = {output->crop, turn->moving, still->rule.highest};
    vxr_voxel *places = vxr_alloc(still->count + turn->moving->count, sizeof *places, "an octree");
    vxr_status status = VXR_ERROR_MEMORY;
    if (places)
        status = encode(&(vxr_saved_map){.voxel = output->voxel,
                                         .count = gather_places(still, &with, places),
                                         .places = places,
                                         .live = output->map,
                                         .stream = turn->stream,
                                         .amend = amend,
                                         .amend_data = &with},
                        tree);
    vxr_free(places);
    vxr_block_list_destroy(&still);
    return status;
}

static void put_octomap(vxr_cdr *cdr, const vxr_tree *tree, double voxel)
{
    vxr_cdr_header(cdr);
    VXR_CDR(cdr, bool, tree->is_binary);
    vxr_cdr_string(cdr, tree->is_coloured ? "ColorOcTree" : "OcTree");
    VXR_CDR(cdr, double, voxel);
    VXR_CDR(cdr, uint32_t, (uint32_t)tree->size);
    vxr_cdr_values(cdr, tree->bytes, tree->size, 1);
}

/* A diff in which all else is empty, so that MoveIt keeps its robot and the user's objects. */
static void put_scene(vxr_cdr *cdr, vxr_tree tree, double voxel)
{
    /* MoveIt passes over an Octomap with no data, and would keep the old one. It heeds only
     * occupied leaves, so one free leaf says that there are none. */
    char free_leaf[] = {VXR_BT_FREE, 0};
    if (tree.size == 0)
        tree = (vxr_tree){true, false, free_leaf, sizeof free_leaf};

    vxr_cdr_begin(cdr, "moveit_msgs/msg/PlanningScene");
    vxr_cdr_string(cdr, "");   /* name */
    vxr_cdr_blank_header(cdr); /* robot_state.joint_state */
    vxr_cdr_empty(cdr, 4);
    vxr_cdr_blank_header(cdr); /* robot_state.multi_dof_joint_state */
    vxr_cdr_empty(cdr, 4);
    vxr_cdr_empty(cdr, 1);    /* robot_state.attached_collision_objects */
    VXR_CDR(cdr, bool, true); /* robot_state.is_diff */
    vxr_cdr_string(cdr, "");  /* robot_model_name */
    vxr_cdr_empty(cdr, 1);    /* fixed_frame_transforms */
    vxr_cdr_empty(cdr, 4);    /* allowed_collision_matrix */
    vxr_cdr_empty(cdr, 3);    /* link_padding, link_scale, object_colors */
    vxr_cdr_empty(cdr, 1);    /* world.collision_objects */
    vxr_cdr_header(cdr);      /* world.octomap */
    vxr_cdr_position(cdr, (double[3]){0});
    put_octomap(cdr, &tree, voxel);
    VXR_CDR(cdr, bool, true); /* is_diff */
}

static vxr_status write_octomap(vxr_ros_output *output, const vxr_turn *turn)
{
    vxr_tree tree = vxr_tree_for(output, output->kind != VXR_ROS_OCTOMAP_FULL);
    if (!vxr_tree_is_due(&tree, turn))
        return VXR_OK;
    const vxr_status status = vxr_tree_fill(output, turn, &tree);
    if (!status && output->kind == VXR_ROS_PLANNING_SCENE) {
        put_scene(turn->cdr, tree, output->voxel);
    } else if (!status) {
        vxr_cdr_begin(turn->cdr, "octomap_msgs/msg/Octomap");
        put_octomap(turn->cdr, &tree, output->voxel);
    }
    free(tree.bytes);
    return status;
}

const vxr_writer_kind vxr_octomap_writer = {.needs_moving_voxels = true, .write = write_octomap};
