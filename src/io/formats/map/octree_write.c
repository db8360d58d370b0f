/* Writes OctoMap's .bt and .ot, pruned as OctoMap prunes them. */
#include "octree.h"

#include <stdlib.h>
#include <string.h>

#include "io/formats/text/text.h"

enum {
    BT_NODE_BYTES = 2,
    OT_NODE_BYTES = 5,
    /* A block's own 585 nodes, and those on the way down to it. */
    MOST_BYTES_PER_BLOCK = (585 + VXR_ROOT_LEVEL) * OT_NODE_BYTES,
};

typedef struct keyed_block {
    uint64_t key; /* the child to take at each level, three bits each, with the root's on top */
    const vxr_block *block;
} keyed_block;

typedef struct tree_writer {
    bool binary;
    const keyed_block *next, *end; /* the blocks still to write, by key */
    uint8_t *bytes;
    size_t size, capacity;
    uint64_t nodes;
    vxr_status status;
} tree_writer;

/* What a parent needs to know of a child that has been written. */
typedef struct node {
    int16_t value; /* the highest below it; VXR_UNKNOWN if there is no such node */
    bool is_parent;
} node;

static const node no_node = {VXR_UNKNOWN, false};

static void encode_ot_node(uint8_t *at, int16_t value, uint8_t children)
{
    const float log_odds = (float)value / VXR_LOG_ODDS_ONE;
    memcpy(at, &log_odds, sizeof log_odds);
    at[sizeof log_odds] = children;
}

static node write_leaf(tree_writer *writer, int16_t value)
{
    if (value == VXR_UNKNOWN)
        return no_node;
    writer->nodes++;
    if (writer->binary)
        return (node){value >= 0 ? 0 : -1, false};
    encode_ot_node(writer->bytes + writer->size, value, 0);
    writer->size += OT_NODE_BYTES;
    return (node){value, false};
}

/* Keeps a place for a node whose children come first, and returns it. */
static size_t begin_parent(tree_writer *writer)
{
    const size_t place = writer->size;
    writer->size += writer->binary ? BT_NODE_BYTES : OT_NODE_BYTES;
    return place;
}

/* Fills the place, or takes back the children if one leaf can stand for them all. */
static node end_parent(tree_writer *writer, size_t place, const node children[8])
{
    int16_t highest = VXR_UNKNOWN;
    unsigned present = 0, kinds = 0;
    bool alike = true;
    for (int c = 0; c < 8; c++) {
        const node child = children[c];
        alike &= !child.is_parent && child.value == children[0].value;
        if (child.value == VXR_UNKNOWN)
            continue;
        highest = VXR_MAX(highest, child.value);
        present |= 1U << c;
        const unsigned leaf_kind = child.value >= 0 ? VXR_BT_OCCUPIED : VXR_BT_FREE;
        kinds |= (child.is_parent ? VXR_BT_PARENT : leaf_kind) << 2 * c;
    }
    if (alike) {
        writer->size = place;
        writer->nodes -= present ? 8 : 0;
        return write_leaf(writer, highest);
    }
    if (writer->binary) {
        writer->bytes[place] = (uint8_t)kinds;
        writer->bytes[place + 1] = (uint8_t)(kinds >> 8);
    } else {
        encode_ot_node(writer->bytes + place, highest, (uint8_t)present);
    }
    writer->nodes++;
    return (node){highest, true};
}

/* A cube inside a block, from its first voxel. */
static node write_voxels(tree_writer *writer, const int16_t *corner, int level)
{
    const size_t place = begin_parent(writer);
    node children[8];
    for (int c = 0; c < 8; c++) {
        const int16_t *child = corner + (((c & 1) | (c & 2) << 2 | (c & 4) << 4) << (level - 1));
        children[c] =
            level > 1 ? write_voxels(writer, child, level - 1) : write_leaf(writer, *child);
    }
    return end_parent(writer, place, children);
}

/* The cube that is reached by `path`, the top bits of a key. */
static node write_blocks(tree_writer *writer, uint64_t path, int level)
{
    if (writer->status != VXR_OK || writer->next == writer->end ||
        writer->next->key >> 3 * (level - VXR_BLOCK_LEVEL) != path)
        return no_node;
    writer->status = vxr_reserve(&writer->bytes, &writer->capacity,
                                 writer->size + MOST_BYTES_PER_BLOCK, 1, "an octree");
    if (writer->status != VXR_OK)
        return no_node;
    if (level == VXR_BLOCK_LEVEL)
        return write_voxels(writer, writer->next++->block->log_odds, level);
    const size_t place = begin_parent(writer);
    node children[8];
    for (int c = 0; c < 8; c++)
        children[c] = write_blocks(writer, path << 3 | (unsigned)c, level - 1);
    return end_parent(writer, place, children);
}

static vxr_status find_key(const char *path, double voxel, const vxr_block *block, uint64_t *key)
{
    const int32_t reach = VXR_OCTREE_REACH / VXR_BLOCK_SIDE;
    const int32_t place[3] = {block->x, block->y, block->z};
    *key = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (place[axis] < -reach || place[axis] >= reach)
            return vxr_fail(VXR_ERROR_LIMIT,
                            "%s cannot hold this map: an OctoMap tree of %g m voxels ends %.1f m "
                            "from the origin, and the map has voxels at %c = %.1f m; write .vxm or "
                            ".ply, or move the poses nearer to the origin",
                            path, voxel, VXR_OCTREE_REACH * voxel, "xyz"[axis],
                            place[axis] * (VXR_BLOCK_SIDE * voxel));
        for (int bit = 0; bit < VXR_ROOT_LEVEL - VXR_BLOCK_LEVEL; bit++)
            *key |= (uint64_t)((place[axis] + reach) >> bit & 1) << (3 * bit + axis);
    }
    return VXR_OK;
}

static int key_order(const void *first, const void *second)
{
    const keyed_block *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static vxr_status save(const char *path, double voxel, const tree_writer *writer)
{
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    fprintf(vxr_output_file(output), "%s\nid OcTree\nsize %llu\nres %s\ndata\n",
            writer->binary ? VXR_BT_SIGNATURE : VXR_OT_SIGNATURE, (unsigned long long)writer->nodes,
            vxr_number_format(voxel).text);
    return vxr_output_finish(
        &output, writer->size ? vxr_output_write(output, writer->bytes, writer->size) : VXR_OK);
}

/* The header counts the nodes, so the tree is built in memory first. */
static vxr_status write_tree(const char *path, const vxr_snapshot *snapshot, bool binary)
{
    keyed_block *blocks = vxr_alloc(snapshot->count, sizeof *blocks, "an octree's keys");
    if (!blocks)
        return VXR_ERROR_MEMORY;
    tree_writer writer = {.binary = binary, .next = blocks, .end = blocks + snapshot->count};
    for (size_t i = 0; i < snapshot->count && writer.status == VXR_OK; i++) {
        blocks[i].block = &snapshot->blocks[i];
        writer.status = find_key(path, snapshot->voxel, blocks[i].block, &blocks[i].key);
    }
    qsort(blocks, snapshot->count, sizeof *blocks, key_order);
    write_blocks(&writer, 0, VXR_ROOT_LEVEL);
    if (writer.status == VXR_OK)
        writer.status = save(path, snapshot->voxel, &writer);
    vxr_free(writer.bytes);
    vxr_free(blocks);
    return writer.status;
}

vxr_status vxr_bt_write(const char *path, const vxr_snapshot *snapshot,
                        const vxr_map_write_options *options)
{
    (void)options;
    return write_tree(path, snapshot, true);
}

vxr_status vxr_ot_write(const char *path, const vxr_snapshot *snapshot,
                        const vxr_map_write_options *options)
{
    (void)options;
    return write_tree(path, snapshot, false);
}
