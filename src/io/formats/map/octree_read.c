/* Reads OctoMap's .bt and .ot. Two bytes of a pruned tree can stand for terabytes of voxels, so the
 * tree is walked twice: once to check it and count its blocks, and once to fill them. */
#include "octree.h"

#include <math.h>
#include <string.h>

#include "base/option_names.h"
#include "io/formats/text/text.h"

enum {
    COLOUR_WEIGHT = 32 /* as of one good look */
};

typedef struct tree_header {
    vxr_chars type;
    int64_t nodes;
    double voxel;
    const uint8_t *data;
} tree_header;

typedef struct tree_reader {
    const vxr_map_source *source;
    bool binary;
    size_t colour_bytes;
    const uint8_t *at;
    uint64_t nodes, blocks; /* met so far; the last of the blocks is the one being filled */
    vxr_snapshot *snapshot; /* NULL on the first walk */

    /* The same for the blocks that have colours, which go to the surface layer. */
    uint64_t painted_blocks;
    uint64_t last_painted; /* `blocks`, when the last of them began */
    vxr_surface_block *painted;
} tree_reader;

typedef struct cube {
    vxr_voxel corner;
    int level;
} cube;

/* The header */

static vxr_status read_header_line(const char *name, vxr_chars line, tree_header *header)
{
    vxr_row row;
    vxr_row_split(&row, line);
    if (row.count < 2)
        return VXR_OK;
    const vxr_chars key = row.fields[0], value = row.fields[1];
    if (vxr_chars_is(key, "id"))
        header->type = value;
    if (vxr_chars_is(key, "size") &&
        (!vxr_chars_integer(value, &header->nodes) || header->nodes < 0))
        return vxr_fail(VXR_ERROR_FORMAT, "%s: its size, \"%.*s\", is not a count of nodes", name,
                        VXR_CHARS(value));
    if (vxr_chars_is(key, "res") &&
        (!vxr_chars_number(value, &header->voxel) || !(header->voxel > 0)))
        return vxr_fail(VXR_ERROR_FORMAT, "%s: its resolution, \"%.*s\", is not a length above 0",
                        name, VXR_CHARS(value));
    return VXR_OK;
}

/* Comments and unknown keys are passed over, as OctoMap does. */
static vxr_status read_header(const vxr_map_source *source, tree_header *header)
{
    *header = (tree_header){.nodes = -1};
    const char *at = (const char *)source->bytes, *const end = at + source->size;
    while (!header->data) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        if (!line_end)
            return vxr_fail(VXR_ERROR_FORMAT, "%s is cut short: its header has no \"data\" line",
                            source->name);
        const size_t length = (size_t)(line_end - at) - (line_end > at && line_end[-1] == '\r');
        const vxr_chars line = vxr_chars_trim((vxr_chars){at, length});
        at = line_end + 1;
        if (vxr_chars_is(line, "data"))
            header->data = (const uint8_t *)at;
        else
            VXR_TRY(read_header_line(source->name, line, header));
    }
    const char *missing = !header->type.length ? "id"
                          : header->nodes < 0  ? "size"
                          : header->voxel == 0 ? "res"
                                               : NULL;
    if (missing)
        return vxr_fail(VXR_ERROR_FORMAT, "%s: its header has no \"%s\" line", source->name,
                        missing);
    return VXR_OK;
}

/* The tree */

static cube child_of(cube parent, int c)
{
    const int32_t half = 1 << (parent.level - 1);
    const vxr_voxel at = parent.corner;
    return (cube){{at.x + (c & 1) * half, at.y + (c >> 1 & 1) * half, at.z + (c >> 2) * half},
                  parent.level - 1};
}

static void begin_block(tree_reader *reader, vxr_voxel corner)
{
    if (reader->snapshot) {
        vxr_block *block = &reader->snapshot->blocks[reader->blocks];
        block->x = corner.x / VXR_BLOCK_SIDE;
        block->y = corner.y / VXR_BLOCK_SIDE;
        block->z = corner.z / VXR_BLOCK_SIDE;
    }
    reader->blocks++;
}

/* What a leaf holds. */
typedef struct contents {
    int16_t log_odds;
    vxr_surface_colour colour;
} contents;

/* Counts the block that is being filled among the painted ones, unless it is already. */
static void begin_painting(tree_reader *reader, vxr_voxel corner)
{
    if (reader->last_painted == reader->blocks)
        return;
    if (reader->painted) {
        vxr_surface_block *block = &reader->painted[reader->painted_blocks];
        block->x = corner.x >> VXR_BLOCK_LEVEL;
        block->y = corner.y >> VXR_BLOCK_LEVEL;
        block->z = corner.z >> VXR_BLOCK_LEVEL;
    }
    reader->last_painted = reader->blocks;
    reader->painted_blocks++;
}

static void fill(tree_reader *reader, cube leaf, contents value)
{
    if (leaf.level > VXR_BLOCK_LEVEL) {
        for (int c = 0; c < 8; c++)
            fill(reader, child_of(leaf, c), value);
        return;
    }
    if (leaf.level == VXR_BLOCK_LEVEL)
        begin_block(reader, leaf.corner);
    int16_t *log_odds = reader->snapshot->blocks[reader->blocks - 1].log_odds;
    vxr_surface_colour *colours = NULL;
    if (value.colour.weight) {
        begin_painting(reader, leaf.corner);
        colours = reader->painted[reader->painted_blocks - 1].voxels.colours;
    }
    const int side = 1 << leaf.level;
    for (int i = 0; i < side * side * side; i++) {
        const int cell =
            vxr_cell_of(leaf.corner.x + i % side, leaf.corner.y + (i >> leaf.level) % side,
                        leaf.corner.z + (i >> 2 * leaf.level));
        log_odds[cell] = value.log_odds;
        if (colours)
            colours[cell] = value.colour;
    }
}

static void add_leaf(tree_reader *reader, cube leaf, contents value)
{
    reader->nodes++;
    if (reader->snapshot) {
        fill(reader, leaf, value);
    } else if (leaf.level >= VXR_BLOCK_LEVEL) {
        const uint64_t blocks = (uint64_t)1 << 3 * (leaf.level - VXR_BLOCK_LEVEL);
        reader->blocks += blocks;
        reader->painted_blocks += value.colour.weight ? blocks : 0;
    } else if (value.colour.weight) {
        begin_painting(reader, leaf.corner);
    }
}

static vxr_status add_parent(tree_reader *reader, cube parent)
{
    if (parent.level == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: its tree is more than %d levels deep",
                        reader->source->name, VXR_ROOT_LEVEL);
    reader->nodes++;
    if (parent.level == VXR_BLOCK_LEVEL)
        begin_block(reader, parent.corner);
    return VXR_OK;
}

static vxr_status take(tree_reader *reader, uint8_t *bytes, size_t count)
{
    const vxr_map_source *source = reader->source;
    if (count > (size_t)(source->bytes + source->size - reader->at))
        return vxr_fail(VXR_ERROR_FORMAT, "%s is cut short: it ends after %llu nodes of its tree",
                        source->name, (unsigned long long)reader->nodes);
    memcpy(bytes, reader->at, count);
    reader->at += count;
    return VXR_OK;
}

/* Like OctoMap, this gives a leaf the most certain value of its kind. */
static vxr_status read_bt_parent(tree_reader *reader, cube parent)
{
    uint8_t kinds[2] = {0};
    VXR_TRY(add_parent(reader, parent));
    VXR_TRY(take(reader, kinds, sizeof kinds));
    const vxr_map_rule rule = reader->snapshot ? reader->snapshot->rule : (vxr_map_rule){0};
    for (int c = 0; c < 8; c++) {
        const int kind = kinds[c / 4] >> 2 * (c % 4) & 3;
        if (kind == VXR_BT_PARENT)
            VXR_TRY(read_bt_parent(reader, child_of(parent, c)));
        else if (kind != VXR_BT_UNKNOWN)
            add_leaf(reader, child_of(parent, c),
                     (contents){kind == VXR_BT_FREE ? rule.lowest : rule.highest});
    }
    return VXR_OK;
}

/* The nearest value that is as occupied or as free as the float is. */
static int16_t quantise(float log_odds)
{
    const float scaled = roundf(log_odds * VXR_LOG_ODDS_ONE);
    return (int16_t)(log_odds >= 0 ? VXR_MIN(scaled, INT16_MAX)
                                   : VXR_CLAMP(scaled, -INT16_MAX, -1));
}

static vxr_status read_ot_node(tree_reader *reader, cube node)
{
    uint8_t bytes[8] = {0};
    float log_odds;
    VXR_TRY(take(reader, bytes, sizeof log_odds + reader->colour_bytes + 1));
    memcpy(&log_odds, bytes, sizeof log_odds);
    const uint8_t children = bytes[sizeof log_odds + reader->colour_bytes];
    if (!children) {
        if (isnan(log_odds))
            return vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: node %llu's log-odds is NaN",
                            reader->source->name, (unsigned long long)reader->nodes + 1);
        const uint8_t *rgb = bytes + sizeof log_odds;
        contents value = {quantise(log_odds)};
        if (reader->colour_bytes && log_odds >= 0 && memcmp(rgb, VXR_OCTREE_NO_COLOUR, 3) != 0)
            value.colour = (vxr_surface_colour){rgb[0], rgb[1], rgb[2], COLOUR_WEIGHT};
        add_leaf(reader, node, value);
        return VXR_OK;
    }
    VXR_TRY(add_parent(reader, node));
    for (int c = 0; c < 8; c++)
        if (children >> c & 1)
            VXR_TRY(read_ot_node(reader, child_of(node, c)));
    return VXR_OK;
}

static vxr_status walk(tree_reader *reader, const tree_header *header)
{
    const cube root = {{-VXR_OCTREE_REACH, -VXR_OCTREE_REACH, -VXR_OCTREE_REACH}, VXR_ROOT_LEVEL};
    reader->at = header->data;
    reader->nodes = reader->blocks = reader->painted_blocks = reader->last_painted = 0;
    if (!header->nodes)
        return VXR_OK;
    return reader->binary ? read_bt_parent(reader, root) : read_ot_node(reader, root);
}

static vxr_status read_tree(tree_reader *reader, const tree_header *header, vxr_snapshot **snapshot)
{
    const vxr_map_source *source = reader->source;
    VXR_TRY(walk(reader, header));
    const size_t unread = (size_t)(source->bytes + source->size - reader->at);
    /* OctoMap does not check an .ot file's count, so a wrong one alone is no sign of damage. */
    if (reader->nodes != (uint64_t)header->nodes && (reader->binary || unread))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s is corrupt: its tree has %llu nodes, and its header says %lld",
                        source->name, (unsigned long long)reader->nodes, (long long)header->nodes);
    if (unread)
        vxr_warn(source->options.listener, "%s: %zu bytes follow the tree, and were not read",
                 source->name, unread);
    const uint64_t painted_bytes = reader->painted_blocks * sizeof *reader->painted;
    VXR_TRY(vxr_map_source_allocate(source, snapshot, header->voxel, reader->blocks));
    if (painted_bytes > source->options.max_memory - reader->blocks * sizeof(vxr_block))
        return vxr_fail(VXR_ERROR_LIMIT,
                        "%s needs more than the limit of %s with its colours; if that is right, "
                        "raise %s",
                        source->name, vxr_bytes_text(source->options.max_memory).text,
                        VXR_OPTION(source->options.namer, "max_memory"));
    if (painted_bytes)
        VXR_TRY(vxr_snapshot_add_surface(*snapshot, reader->painted_blocks, &reader->painted));
    reader->snapshot = *snapshot;
    return walk(reader, header);
}

/* Every type of tree is written alike in .bt. */
vxr_status vxr_bt_read(const vxr_map_source *source, vxr_snapshot **snapshot)
{
    tree_header header;
    VXR_TRY(read_header(source, &header));
    return read_tree(&(tree_reader){.source = source, .binary = true}, &header, snapshot);
}

vxr_status vxr_ot_read(const vxr_map_source *source, vxr_snapshot **snapshot)
{
    tree_header header;
    VXR_TRY(read_header(source, &header));
    tree_reader reader = {.source = source};
    if (vxr_chars_is(header.type, "ColorOcTree"))
        reader.colour_bytes = 3;
    else if (!vxr_chars_is(header.type, "OcTree") && !vxr_chars_is(header.type, "OcTreeStamped"))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s holds a %.*s, and voxrig reads OcTree, OcTreeStamped and ColorOcTree; "
                        "save it as .bt, which is the same for every type",
                        source->name, VXR_CHARS(header.type));
    return read_tree(&reader, &header, snapshot);
}
