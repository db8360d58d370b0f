/* Writes OctoMap's .bt and .ot, pruned as OctoMap prunes them. A map with colours gives a
 * ColorOcTree, in which voxels of different colours stay apart.
 *
 * The header counts the nodes, and a node describes its children before they follow. So the blocks'
 * own trees go to a scratch file first, and the levels above them are put around those. */
#include "octree.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/formats/files/files.h"
#include "io/formats/text/text.h"

enum {
    BT_NODE_BYTES = 2,
    OT_NODE_BYTES = 5,
    COLOUR_BYTES = 3,
    MOST_BYTES_PER_BLOCK = (1 + 8 + 64 + 512) * (OT_NODE_BYTES + COLOUR_BYTES),
    COLOURS_AT_ONCE = 128, /* blocks */
};

typedef struct keyed_block {
    uint64_t key; /* the child to take at each level, three bits each, with the root's on top */
    uint32_t number;
    int16_t value;  /* as a node's */
    uint16_t bytes; /* in the scratch file; 0 if the block is one leaf */
    vxr_surface_colour colour;
} keyed_block;

typedef struct tree_writer {
    const char *path;
    bool binary;
    keyed_block *blocks; /* by key */
    uint64_t nodes_inside_blocks;
    FILE *scratch, *file;
    uint8_t bytes[MOST_BYTES_PER_BLOCK];
    size_t size;

    const vxr_saved_map *map;
    bool is_coloured;
    vxr_surface_block *surface; /* of the blocks whose turn it is */
} tree_writer;

typedef struct node {
    int16_t value;             /* the highest below it; VXR_UNKNOWN if there is no such node */
    uint8_t present;           /* a bit for each child; 0 for a leaf */
    uint16_t kinds;            /* of the children, as .bt has them */
    uint64_t count;            /* of nodes, with itself */
    vxr_surface_colour colour; /* all zeros, or with a weight of 1 */
} node;

static node leaf(const tree_writer *writer, int16_t value, vxr_surface_colour colour)
{
    if (value == VXR_UNKNOWN)
        return (node){VXR_UNKNOWN};
    node self = {writer->binary ? (int16_t) - (value < 0) : value, .count = 1};
    /* White would mean that it has none. */
    const bool is_white = memcmp(&colour, VXR_OCTREE_NO_COLOUR, COLOUR_BYTES) == 0;
    if (colour.weight && value >= 0)
        self.colour = (vxr_surface_colour){colour.red, colour.green, colour.blue - is_white, 1};
    return self;
}

/* Of the children that have one. */
static vxr_surface_colour mean_colour(const node children[8])
{
    int red = 0, green = 0, blue = 0, count = 0;
    for (int c = 0; c < 8; c++) {
        red += children[c].colour.red;
        green += children[c].colour.green;
        blue += children[c].colour.blue;
        count += children[c].colour.weight;
    }
    return count ? (vxr_surface_colour){red / count, green / count, blue / count, 1}
                 : (vxr_surface_colour){0};
}

/* One leaf stands for eight that are alike. */
static node parent_of(const node children[8])
{
    node parent = {VXR_UNKNOWN, .count = 1};
    bool alike = true, has_colour = false;
    for (int c = 0; c < 8; c++) {
        const node child = children[c];
        alike &= !child.present && child.value == children[0].value &&
                 memcmp(&child.colour, &children[0].colour, sizeof child.colour) == 0;
        has_colour |= child.colour.weight;
        if (child.value == VXR_UNKNOWN)
            continue;
        const unsigned leaf_kind = child.value >= 0 ? VXR_BT_OCCUPIED : VXR_BT_FREE;
        parent.value = VXR_MAX(parent.value, child.value);
        parent.present |= 1U << c;
        parent.kinds |= (child.present ? VXR_BT_PARENT : leaf_kind) << 2 * c;
        parent.count += child.count;
    }
    if (has_colour)
        parent.colour = mean_colour(children);
    return alike ? children[0] : parent;
}

static size_t node_bytes(const tree_writer *writer)
{
    return writer->binary ? BT_NODE_BYTES
                          : OT_NODE_BYTES + (writer->is_coloured ? COLOUR_BYTES : 0);
}

/* Returns how many bytes the node takes. */
static size_t encode(const tree_writer *writer, node self, uint8_t *at)
{
    if (writer->binary ? !self.present : self.value == VXR_UNKNOWN)
        return 0;
    if (writer->binary) {
        at[0] = (uint8_t)self.kinds;
        at[1] = (uint8_t)(self.kinds >> 8);
        return BT_NODE_BYTES;
    }
    const float log_odds = (float)self.value / VXR_LOG_ODDS_ONE;
    memcpy(at, &log_odds, sizeof log_odds);
    if (writer->is_coloured)
        memcpy(at + sizeof log_odds,
               self.colour.weight ? (const void *)&self.colour : VXR_OCTREE_NO_COLOUR,
               COLOUR_BYTES);
    at[node_bytes(writer) - 1] = self.present;
    return node_bytes(writer);
}

/* Inside a block */

/* Appends a cube, given by its first cell, to writer->bytes. `colours` may be NULL. */
static node encode_cube(tree_writer *writer, const int16_t *log_odds,
                        const vxr_surface_colour *colours, int corner, int level)
{
    const size_t place = writer->size;
    writer->size += node_bytes(writer);
    node children[8];
    for (int c = 0; c < 8; c++) {
        const int cell = corner + (((c & 1) | (c & 2) << 2 | (c & 4) << 4) << (level - 1));
        children[c] = level > 1 ? encode_cube(writer, log_odds, colours, cell, level - 1)
                                : leaf(writer, log_odds[cell],
                                       colours ? colours[cell] : (vxr_surface_colour){0});
        if (level == 1)
            writer->size += encode(writer, children[c], writer->bytes + writer->size);
    }
    const node self = parent_of(children);
    const size_t own_bytes = encode(writer, self, writer->bytes + place);
    if (!self.present)
        writer->size = place + own_bytes;
    return self;
}

static size_t number_at(void *data, size_t turn)
{
    return ((const tree_writer *)data)->blocks[turn].number;
}

/* Fetches the surface of the blocks from this turn on, and gives their number. */
static vxr_status fetch_surface(tree_writer *writer, size_t turn, size_t *count)
{
    if (!writer->surface &&
        !(writer->surface = vxr_alloc(COLOURS_AT_ONCE, sizeof *writer->surface, "colours")))
        return VXR_ERROR_MEMORY;
    *count = VXR_MIN(writer->map->count - turn, COLOURS_AT_ONCE);
    for (size_t i = 0; i < *count; i++) {
        const vxr_voxel place = vxr_saved_place(writer->map, number_at(writer, turn + i));
        memcpy(&writer->surface[i], &place, sizeof place);
    }
    return vxr_saved_surface(writer->map, writer->surface, *count);
}

static vxr_status look_for_colour(tree_writer *writer)
{
    if (writer->binary || !vxr_saved_has_surface(writer->map))
        return VXR_OK;
    for (size_t turn = 0, count; turn < writer->map->count && !writer->is_coloured; turn += count) {
        VXR_TRY(fetch_surface(writer, turn, &count));
        for (size_t i = 0; i < count * VXR_BLOCK_VOXELS; i++)
            writer->is_coloured |=
                writer->surface[i / VXR_BLOCK_VOXELS].voxels.colours[i % VXR_BLOCK_VOXELS].weight >
                0;
    }
    return VXR_OK;
}

static vxr_status set_block_aside(void *data, size_t turn, const vxr_block *block)
{
    tree_writer *writer = data;
    size_t fetched;
    if (writer->is_coloured && turn % COLOURS_AT_ONCE == 0)
        VXR_TRY(fetch_surface(writer, turn, &fetched));
    const vxr_surface_colour *colours =
        writer->is_coloured ? writer->surface[turn % COLOURS_AT_ONCE].voxels.colours : NULL;
    writer->size = 0;
    const node top = encode_cube(writer, block->log_odds, colours, 0, VXR_BLOCK_LEVEL);
    writer->blocks[turn].colour = top.colour;
    writer->blocks[turn].value = top.value;
    if (!top.present)
        return VXR_OK;
    writer->blocks[turn].bytes = (uint16_t)writer->size;
    writer->nodes_inside_blocks += top.count - 1;
    return fwrite(writer->bytes, writer->size, 1, writer->scratch)
               ? VXR_OK
               : vxr_file_failure("write", writer->path);
}

/* Above the blocks */

typedef struct cube {
    const keyed_block *first, *end;
    int level;
} cube;

/* Takes the blocks of child `c` off the front of its parent. */
static cube take_child(cube *parent, unsigned c)
{
    cube child = {parent->first, NULL, parent->level - 1};
    while (parent->first < parent->end &&
           (parent->first->key >> 3 * (child.level - VXR_BLOCK_LEVEL) & 7) == c)
        parent->first++;
    child.end = parent->first;
    return child;
}

/* A block counts as one node here, and its children are only said to exist. */
static node node_of(cube self)
{
    if (self.first == self.end)
        return (node){VXR_UNKNOWN};
    if (self.level == VXR_BLOCK_LEVEL)
        return (node){self.first->value, self.first->bytes > 0,
                      .count = self.first->value != VXR_UNKNOWN, .colour = self.first->colour};
    node children[8];
    for (unsigned c = 0; c < 8; c++)
        children[c] = node_of(take_child(&self, c));
    return parent_of(children);
}

static vxr_status write_cube(tree_writer *writer, cube self)
{
    const node top = node_of(self);
    const bool is_set_aside = top.present && self.level == VXR_BLOCK_LEVEL;
    const size_t size = is_set_aside ? self.first->bytes : encode(writer, top, writer->bytes);
    if ((is_set_aside && !fread(writer->bytes, size, 1, writer->scratch)) ||
        fwrite(writer->bytes, 1, size, writer->file) != size)
        return vxr_file_failure("write", writer->path);
    for (unsigned c = 0; top.present && !is_set_aside && c < 8; c++)
        VXR_TRY(write_cube(writer, take_child(&self, c)));
    return VXR_OK;
}

/* The file */

static vxr_status find_key(const char *path, double voxel, vxr_voxel block, uint64_t *key)
{
    const int32_t reach = VXR_OCTREE_REACH / VXR_BLOCK_SIDE;
    const int32_t place[3] = {block.x, block.y, block.z};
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

/* Beside the output, since /tmp may be in memory. It has no name, so it goes when it is closed. */
static int scratch_beside(const char *path)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s.voxrig-XXXXXX", (int)(vxr_path_name(path) - path), path);
    const int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(name);
    return descriptor;
}

static vxr_status order_blocks(tree_writer *writer)
{
    const vxr_saved_map *map = writer->map;
    if (!(writer->blocks = vxr_alloc(map->count, sizeof *writer->blocks, "an octree")))
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < map->count; i++) {
        writer->blocks[i].number = (uint32_t)i;
        VXR_TRY(
            find_key(writer->path, map->voxel, vxr_saved_place(map, i), &writer->blocks[i].key));
    }
    qsort(writer->blocks, map->count, sizeof *writer->blocks, key_order);
    return VXR_OK;
}

/* Takes over the descriptor of an empty file, which is -1 if none could be made. */
static vxr_status set_blocks_aside(tree_writer *writer, int scratch)
{
    if (scratch < 0)
        return vxr_file_failure("write", writer->path);
    if (!(writer->scratch = fdopen(scratch, "w+"))) {
        close(scratch);
        return vxr_file_failure("write", writer->path);
    }
    VXR_TRY(vxr_each_block(writer->map, (vxr_block_visitor){set_block_aside, writer, number_at}));
    if (fflush(writer->scratch) || fseek(writer->scratch, 0, SEEK_SET))
        return vxr_file_failure("write", writer->path);
    return VXR_OK;
}

static cube root_of(const tree_writer *writer)
{
    return (cube){writer->blocks, writer->blocks + writer->map->count, VXR_ROOT_LEVEL};
}

static vxr_status finish(tree_writer *writer, vxr_status status)
{
    if (writer->scratch)
        fclose(writer->scratch);
    vxr_free(writer->surface);
    vxr_free(writer->blocks);
    return status;
}

static vxr_status write_with_header(tree_writer *writer, vxr_output **output)
{
    VXR_TRY(order_blocks(writer));
    VXR_TRY(look_for_colour(writer));
    VXR_TRY(vxr_output_create(output, writer->path));
    VXR_TRY(set_blocks_aside(writer, scratch_beside(writer->path)));
    writer->file = vxr_output_file(*output);
    fprintf(writer->file, "%s\nid %s\nsize %llu\nres %s\ndata\n",
            writer->binary ? VXR_BT_SIGNATURE : VXR_OT_SIGNATURE,
            writer->is_coloured ? "ColorOcTree" : "OcTree",
            (unsigned long long)node_of(root_of(writer)).count + writer->nodes_inside_blocks,
            vxr_number_format(writer->map->voxel).text);
    return write_cube(writer, root_of(writer));
}

static vxr_status write_file(const char *path, const vxr_saved_map *map, bool binary)
{
    tree_writer writer = {path, binary, .map = map};
    vxr_output *output = NULL;
    const vxr_status status = finish(&writer, write_with_header(&writer, &output));
    return vxr_output_finish(&output, status);
}

static vxr_status write_bare(tree_writer *writer)
{
    VXR_TRY(order_blocks(writer));
    VXR_TRY(set_blocks_aside(writer, memfd_create("voxrig octree", MFD_CLOEXEC)));
    return write_cube(writer, root_of(writer));
}

vxr_status vxr_octree_encode(FILE *file, const char *name, const vxr_saved_map *map, bool binary,
                             bool is_coloured)
{
    tree_writer writer = {name, binary, .file = file, .map = map, .is_coloured = is_coloured};
    return finish(&writer, write_bare(&writer));
}

vxr_status vxr_bt_write(const char *path, const vxr_saved_map *map,
                        const vxr_map_write_options *options)
{
    (void)options;
    return write_file(path, map, true);
}

vxr_status vxr_ot_write(const char *path, const vxr_saved_map *map,
                        const vxr_map_write_options *options)
{
    (void)options;
    return write_file(path, map, false);
}
