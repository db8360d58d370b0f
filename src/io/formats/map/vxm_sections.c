/* The tagged sections of a version 2 .vxm file. Every layer is spelt the same way, whatever its
 * voxels mean, so a new kind of layer needs nothing here and an unknown one is kept. */
#include <string.h>

#include <voxrig/surface.h>

#include "base/option_names.h"
#include "io/formats/files/files.h"
#include "vxm.h"

#define LAYER_TAG "LAYR"
#define END_TAG "DONE"

enum {
    TAG_BYTES = 4,
    SECTION_HEAD_BYTES = 8,
    NAME_BYTES = 16,
    LAYER_HEAD_BYTES = NAME_BYTES + 8,
    PLACE_BYTES = sizeof(vxr_voxel),
    BLOCKS_A_SECTION = 128, /* so that a writer holds little, and never seeks */
    MOST_WORDS = 1 << 16,   /* of a block */
    MOST_LAYERS = 64,
};

static size_t bitmap_bytes(size_t words)
{
    return VXR_DIVIDE_UP(words, 8);
}

/* Writing */

typedef struct writer {
    FILE *file;
    const vxr_saved_map *map;
    uint32_t sections;
} writer;

/* The contents start SECTION_HEAD_BYTES into `section`, and a checksum fits after their `end`. */
static vxr_status write_section(writer *self, const char *tag, uint8_t *section, uint8_t *end)
{
    uint8_t *at = mempcpy(section, tag, TAG_BYTES);
    put(&at, (uint64_t)(end - section) - SECTION_HEAD_BYTES, 4);
    put(&end, checksum(0, section, end), CHECKSUM_BYTES);
    self->sections++;
    if (!fwrite(section, (size_t)(end - section), 1, self->file))
        return vxr_file_failure("write", "the map");
    return VXR_OK;
}

static uint8_t *encode_block(const uint8_t *block, size_t words, uint8_t *at)
{
    uint8_t *bitmap = mempcpy(at, block, PLACE_BYTES);
    memset(bitmap, 0, bitmap_bytes(words));
    at = bitmap + bitmap_bytes(words);
    for (size_t i = 0; i < words; i++) {
        uint32_t word;
        memcpy(&word, block + PLACE_BYTES + 4 * i, 4);
        memcpy(at, &word, 4);
        bitmap[i / 8] |= (word != 0) << i % 8;
        at += word ? 4 : 0;
    }
    return at;
}

/* With `places`, the layer's blocks are only room into which a live map's are fetched. */
static vxr_status write_pieces(writer *self, const vxr_snapshot_layer *layer,
                               const vxr_voxel *places, uint8_t *section)
{
    const size_t size = layer->block_size, words = (size - PLACE_BYTES) / 4;
    for (size_t first = 0; first == 0 || first < layer->count; first += BLOCKS_A_SECTION) {
        const size_t count = VXR_MIN(layer->count - first, BLOCKS_A_SECTION);
        uint8_t *blocks = (uint8_t *)layer->blocks + (places ? 0 : first * size);
        for (size_t i = 0; places && i < count; i++)
            memcpy(blocks + i * size, &places[first + i], PLACE_BYTES);
        if (places)
            VXR_TRY(vxr_map_read_blocks(self->map->stream, self->map->live, layer->name, blocks,
                                        count));
        uint8_t *at = mempcpy(section + SECTION_HEAD_BYTES, layer->name, NAME_BYTES);
        put(&at, words, 4);
        put(&at, count, 4);
        for (size_t i = 0; i < count; i++)
            at = encode_block(blocks + i * size, words, at);
        VXR_TRY(write_section(self, LAYER_TAG, section, at));
    }
    return VXR_OK;
}

static vxr_status write_layer(writer *self, const vxr_snapshot_layer *layer,
                              const vxr_voxel *places)
{
    const size_t longest = layer->block_size + bitmap_bytes(layer->block_size / 4);
    uint8_t *section = vxr_alloc(SECTION_HEAD_BYTES + LAYER_HEAD_BYTES +
                                     BLOCKS_A_SECTION * longest + CHECKSUM_BYTES,
                                 1, "blocks on their way to a file");
    const vxr_status status =
        section ? write_pieces(self, layer, places, section) : VXR_ERROR_MEMORY;
    vxr_free(section);
    return status;
}

static vxr_status write_live_layer(writer *self, const char *name)
{
    vxr_block_list *list = NULL;
    VXR_TRY(vxr_map_list_blocks(self->map->stream, self->map->live, name, &list));
    vxr_snapshot_layer layer = {
        .block_size = list->block_size,
        .count = list->count,
        .blocks = vxr_alloc(BLOCKS_A_SECTION, list->block_size, "blocks on their way to a file")};
    vxr_append(layer.name, sizeof layer.name, "%s", name);
    const vxr_status status =
        layer.blocks ? write_layer(self, &layer, list->places) : VXR_ERROR_MEMORY;
    vxr_free(layer.blocks);
    vxr_block_list_destroy(&list);
    return status;
}

static const char *nearer_after(const char *last, const char *best, const char *name)
{
    return strcmp(name, last) > 0 && (!best || strcmp(name, best) < 0) ? name : best;
}

/* The name of the layer that comes after `last` in the alphabet, or NULL. */
static const char *next_layer(const vxr_saved_map *map, const char *last)
{
    const char *best = NULL, *name;
    for (size_t i = 0; (name = vxr_map_layer_name(map->live, i)); i++)
        best = nearer_after(last, best, name);
    for (const vxr_snapshot_layer *layer = map->live ? NULL : map->snapshot->layers; layer;
         layer = layer->next)
        best = nearer_after(last, best, layer->name);
    return best;
}

bool vxr_vxm_has_sections(const vxr_saved_map *map)
{
    return next_layer(map, "") != NULL;
}

vxr_status vxr_vxm_write_sections(FILE *file, const vxr_saved_map *map)
{
    writer self = {file, map};
    for (const char *name = ""; (name = next_layer(map, name));)
        VXR_TRY(map->live ? write_live_layer(&self, name)
                          : write_layer(&self, vxr_snapshot_find_layer(map->snapshot, name), NULL));
    uint8_t last[SECTION_HEAD_BYTES + 4 + CHECKSUM_BYTES], *at = last + SECTION_HEAD_BYTES;
    put(&at, self.sections, 4);
    return write_section(&self, END_TAG, last, at);
}

/* Reading */

typedef struct section {
    const uint8_t *tag, *at, *end; /* its contents are from `at` to `end` */
} section;

static section section_at(const uint8_t *start)
{
    section found = {start, start + TAG_BYTES};
    const uint64_t length = take(&found.at, 4);
    found.end = found.at + length;
    return found;
}

static section section_after(section before)
{
    return section_at(before.end + CHECKSUM_BYTES);
}

static bool is_tagged(section self, const char *tag)
{
    return memcmp(self.tag, tag, TAG_BYTES) == 0;
}

static vxr_status corrupt(const vxr_map_source *source, const char *fault)
{
    return vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: %s", source->name, fault);
}

static bool is_spelt_with(const char *text, size_t size, const char *letters)
{
    for (size_t i = 0; i < size; i++)
        if (!text[i] || !strchr(letters, text[i]))
            return false;
    return size > 0;
}

#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"

/* As in PNG, a tag that starts with a small letter marks a section that a reader may do without. */
static vxr_status check_unknown(const vxr_map_source *source, section self, bool *warned)
{
    const char *tag = (const char *)self.tag;
    if (!is_spelt_with(tag, TAG_BYTES, SMALL_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return corrupt(source, "a section's tag is not four letters");
    if (*tag < 'a')
        return vxr_fail(
            VXR_ERROR_FORMAT,
            "%s needs its section %.4s, which voxrig %s does not know; use a newer release",
            source->name, tag, VXR_VERSION);
    if (!*warned)
        vxr_warn(source->options.listener,
                 "%s has a section %.4s, which voxrig %s does not know; it is left out",
                 source->name, tag, VXR_VERSION);
    *warned = true;
    return VXR_OK;
}

vxr_status vxr_vxm_verify_sections(const vxr_map_source *source, const uint8_t **at)
{
    bool warned = false;
    for (uint64_t count = 0;; count++) {
        const size_t left = (size_t)(source->bytes + source->size - *at);
        if (left < SECTION_HEAD_BYTES + CHECKSUM_BYTES ||
            take(&(const uint8_t *){*at + TAG_BYTES}, 4) >
                left - SECTION_HEAD_BYTES - CHECKSUM_BYTES)
            return vxr_fail(VXR_ERROR_FORMAT,
                            "%s is cut short or corrupt: it ends inside section %llu", source->name,
                            (unsigned long long)count + 1);
        section self = section_at(*at);
        *at = self.end;
        if (take(at, CHECKSUM_BYTES) != checksum(0, self.tag, self.end))
            return corrupt(source, "a section's checksum does not match");
        if (is_tagged(self, END_TAG))
            return self.end - self.at == 4 && take(&self.at, 4) == count
                       ? VXR_OK
                       : corrupt(source, "a section is missing");
        if (!is_tagged(self, LAYER_TAG))
            VXR_TRY(check_unknown(source, self, &warned));
    }
}

/* Part of a layer. Its blocks are from `at` to `end`. */
typedef struct piece {
    const char *name;
    size_t words, count;
    const uint8_t *at, *end;
} piece;

static vxr_status open_piece(const vxr_map_source *source, section self, piece *part)
{
    if (self.end - self.at < LAYER_HEAD_BYTES)
        return corrupt(source, "a layer's section is too short");
    *part = (piece){(const char *)self.at, .at = self.at + NAME_BYTES, .end = self.end};
    part->words = take(&part->at, 4);
    part->count = take(&part->at, 4);
    if (part->name[NAME_BYTES - 1] ||
        !is_spelt_with(part->name, strlen(part->name), SMALL_LETTERS "0123456789_"))
        return corrupt(source, "a layer has no proper name");
    const bool is_surface = strcmp(part->name, VXR_SURFACE_LAYER) == 0;
    if (!part->words || part->words > MOST_WORDS ||
        (is_surface && part->words * 4 != sizeof(vxr_surface_voxels)))
        return corrupt(source, "a layer's blocks have an impossible size");
    if (part->count > (size_t)(part->end - part->at) / (PLACE_BYTES + bitmap_bytes(part->words)))
        return corrupt(source, "a section has fewer blocks than it says");
    return VXR_OK;
}

/* `block` is zeros. False if the piece ends first. */
static bool decode_block(piece *part, uint8_t *block)
{
    if ((size_t)(part->end - part->at) < PLACE_BYTES + bitmap_bytes(part->words))
        return false;
    memcpy(block, part->at, PLACE_BYTES);
    const uint8_t *bitmap = part->at + PLACE_BYTES;
    part->at = bitmap + bitmap_bytes(part->words);
    for (size_t i = 0; i < part->words; i++) {
        if (!(bitmap[i / 8] >> i % 8 & 1))
            continue;
        if (part->end - part->at < 4)
            return false;
        memcpy(block + PLACE_BYTES + 4 * i, part->at, 4);
        part->at += 4;
    }
    return true;
}

/* A layer's sections come one after another. */
typedef struct layer_run {
    piece first;
    size_t count;
    section next;
} layer_run;

static vxr_status measure_layer(const vxr_map_source *source, section start, layer_run *run)
{
    *run = (layer_run){.next = start};
    VXR_TRY(open_piece(source, start, &run->first));
    for (; is_tagged(run->next, LAYER_TAG); run->next = section_after(run->next)) {
        piece part;
        VXR_TRY(open_piece(source, run->next, &part));
        if (strcmp(part.name, run->first.name) != 0 || part.words != run->first.words)
            break;
        run->count += part.count;
    }
    return VXR_OK;
}

static vxr_status decode_layer(const vxr_map_source *source, section self, section end,
                               uint8_t *blocks)
{
    for (; self.tag != end.tag; self = section_after(self)) {
        piece part;
        VXR_TRY(open_piece(source, self, &part));
        for (; part.count && decode_block(&part, blocks); part.count--)
            blocks += PLACE_BYTES + 4 * part.words;
        if (part.count || part.at != part.end)
            return corrupt(source, "a section's blocks do not fill it exactly");
    }
    return VXR_OK;
}

/* Takes the layer's bytes from *room. */
static vxr_status read_layer(const vxr_map_source *source, section *next, size_t *room,
                             vxr_snapshot *snapshot)
{
    layer_run run;
    VXR_TRY(measure_layer(source, *next, &run));
    const char *name = run.first.name;
    const size_t size = PLACE_BYTES + 4 * run.first.words;
    if (vxr_snapshot_find_layer(snapshot, name))
        return corrupt(source, "a layer comes twice");
    if (run.count > *room / size)
        return vxr_fail(
            VXR_ERROR_LIMIT,
            "%s has %zu blocks of %s, with which it needs more than the limit of %s; if "
            "that is right, raise %s",
            source->name, run.count, name, vxr_bytes_text(source->options.max_memory).text,
            VXR_OPTION(source->options.namer, "max_memory"));
    *room -= run.count * size;
    if (strcmp(name, VXR_SURFACE_LAYER) != 0)
        vxr_warn(
            source->options.listener,
            "%s has a layer \"%s\", which voxrig %s does not know; a copy of the file keeps it, "
            "but a map that goes on from it does not",
            source->name, name, VXR_VERSION);
    void *blocks;
    VXR_TRY(vxr_snapshot_add_layer(snapshot, name, size, run.count, &blocks));
    const section start = *next;
    *next = run.next;
    return decode_layer(source, start, run.next, blocks);
}

vxr_status vxr_vxm_read_sections(const vxr_map_source *source, const uint8_t *at,
                                 vxr_snapshot *snapshot)
{
    size_t room = source->options.max_memory - snapshot->count * sizeof(vxr_block);
    int layers = 0;
    for (section next = section_at(at); !is_tagged(next, END_TAG);) {
        if (!is_tagged(next, LAYER_TAG))
            next = section_after(next);
        else if (++layers > MOST_LAYERS)
            return vxr_fail(VXR_ERROR_LIMIT, "%s has more than %d layers", source->name,
                            MOST_LAYERS);
        else
            VXR_TRY(read_layer(source, &next, &room, snapshot));
    }
    return VXR_OK;
}
