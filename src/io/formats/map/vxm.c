/* The .vxm format, which docs/formats.md specifies. A block is a palette of its values and packed
 * indices into it. With no general compressor in between, a map has one spelling for ever. */
#include "vxm.h"

#include <string.h>

#include "io/formats/files/files.h"

enum {
    OCCUPANCY_ALONE = 1, /* versions */
    WITH_SECTIONS = 2,
    SIGNATURE_BYTES = 8,
    HEADER_BYTES = 48,
    BLOCK_HEAD_BYTES = 14, /* x, y, z and the length of the palette */
    LONGEST_BLOCK = BLOCK_HEAD_BYTES + 2 * VXR_BLOCK_VOXELS + VXR_BLOCK_VOXELS * 9 / 8,
};

static int index_bits(unsigned palette_length)
{
    return palette_length > 1 ? 32 - __builtin_clz(palette_length - 1) : 0;
}

/* Writing */

static void encode_header(const vxr_saved_map *map, uint8_t header[HEADER_BYTES])
{
    uint64_t voxel_bits;
    memcpy(&voxel_bits, &map->voxel, sizeof voxel_bits);
    uint8_t *at = mempcpy(header, VXR_VXM_SIGNATURE, SIGNATURE_BYTES);
    put(&at, vxr_vxm_has_sections(map) ? WITH_SECTIONS : OCCUPANCY_ALONE, 4);
    put(&at, voxel_bits, 8);
    put(&at, (uint16_t)map->rule.hit, 2);
    put(&at, (uint16_t)map->rule.miss, 2);
    put(&at, (uint16_t)map->rule.lowest, 2);
    put(&at, (uint16_t)map->rule.highest, 2);
    put(&at, map->frames, 8);
    put(&at, map->count, 8);
    put(&at, checksum(0, header, at), CHECKSUM_BYTES);
}

/* Returns the end of the bytes. `index_of` has an entry for each 16-bit value. An entry counts only
 * if the palette agrees with it, so the table needs no clearing between blocks. */
static uint8_t *encode_block(const vxr_block *block, uint16_t *index_of, uint8_t *at)
{
    uint16_t palette[VXR_BLOCK_VOXELS];
    unsigned length = 0;
    for (int i = 0; i < VXR_BLOCK_VOXELS; i++) {
        const uint16_t value = (uint16_t)block->log_odds[i];
        if (index_of[value] >= length || palette[index_of[value]] != value) {
            index_of[value] = (uint16_t)length;
            palette[length++] = value;
        }
    }
    put(&at, (uint32_t)block->x, 4);
    put(&at, (uint32_t)block->y, 4);
    put(&at, (uint32_t)block->z, 4);
    put(&at, length, 2);
    for (unsigned i = 0; i < length; i++)
        put(&at, palette[i], 2);

    const int bits = index_bits(length);
    uint64_t pending = 0;
    for (int i = 0, held = 0; i < VXR_BLOCK_VOXELS; i++) {
        pending |= (uint64_t)index_of[(uint16_t)block->log_odds[i]] << held;
        if ((held += bits) >= 32) {
            put(&at, pending, 4);
            pending >>= 32;
            held -= 32;
        }
    }
    return at;
}

typedef struct encoder {
    FILE *file;
    uint32_t sum;
    uint16_t index_of[1 << 16];
} encoder;

static vxr_status write_block(void *data, size_t turn, const vxr_block *block)
{
    (void)turn;
    encoder *self = data;
    uint8_t bytes[LONGEST_BLOCK];
    const uint8_t *end = encode_block(block, self->index_of, bytes);
    self->sum = checksum(self->sum, bytes, end);
    if (!fwrite(bytes, (size_t)(end - bytes), 1, self->file))
        return vxr_file_failure("write", "the map");
    return VXR_OK;
}

vxr_status vxr_vxm_encode(FILE *file, const vxr_saved_map *map)
{
    encoder *self = vxr_alloc(1, sizeof *self, "a palette's table");
    if (!self)
        return VXR_ERROR_MEMORY;
    self->file = file;
    uint8_t bytes[HEADER_BYTES], *end = bytes;
    encode_header(map, bytes);
    fwrite(bytes, HEADER_BYTES, 1, file);
    const vxr_status status = vxr_each_block(map, (vxr_block_visitor){write_block, self});
    put(&end, self->sum, CHECKSUM_BYTES);
    if (status == VXR_OK)
        fwrite(bytes, CHECKSUM_BYTES, 1, file);
    vxr_free(self);
    return status == VXR_OK && vxr_vxm_has_sections(map) ? vxr_vxm_write_sections(file, map)
                                                         : status;
}

vxr_status vxr_vxm_write(const char *path, const vxr_saved_map *map,
                         const vxr_map_write_options *options)
{
    (void)options;
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    return vxr_output_finish(&output, vxr_vxm_encode(vxr_output_file(output), map));
}

/* Reading */

/* Fills everything but the blocks. */
static vxr_status decode_header(const vxr_map_source *source, vxr_snapshot *header,
                                bool *has_sections)
{
    if (source->size < HEADER_BYTES)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is cut short: it ends inside its header",
                        source->name);
    const uint8_t *at = source->bytes + SIGNATURE_BYTES;
    const uint64_t version = take(&at, 4), voxel_bits = take(&at, 8);
    memcpy(&header->voxel, &voxel_bits, sizeof voxel_bits);
    header->rule.hit = (int16_t)take(&at, 2);
    header->rule.miss = (int16_t)take(&at, 2);
    header->rule.lowest = (int16_t)take(&at, 2);
    header->rule.highest = (int16_t)take(&at, 2);
    header->frames = take(&at, 8);
    header->count = take(&at, 8);
    const uint32_t sum = checksum(0, source->bytes, at);
    if (sum != take(&at, CHECKSUM_BYTES))
        return vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: its header's checksum does not match",
                        source->name);
    *has_sections = version == WITH_SECTIONS;
    if (version != OCCUPANCY_ALONE && !*has_sections)
        return vxr_fail(
            VXR_ERROR_FORMAT,
            "%s is a version %llu map, and voxrig %s reads up to version %d; use a newer "
            "release",
            source->name, (unsigned long long)version, VXR_VERSION, WITH_SECTIONS);
    return VXR_OK;
}

/* Proves that `count` blocks are there and undamaged, before any memory is spent on them. *rest
 * gets what follows them. */
static vxr_status verify_blocks(const vxr_map_source *source, size_t count, const uint8_t **rest)
{
    const uint8_t *const start = source->bytes + HEADER_BYTES;
    const size_t size = source->size - HEADER_BYTES;
    size_t offset = 0, whole = 0;
    for (; whole < count && offset + BLOCK_HEAD_BYTES <= size; whole++) {
        const uint8_t *at = start + offset + BLOCK_HEAD_BYTES - 2;
        const unsigned length = (unsigned)take(&at, 2);
        if (length < 1 || length > VXR_BLOCK_VOXELS)
            return vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: block %zu has %u different values",
                            source->name, whole + 1, length);
        offset += BLOCK_HEAD_BYTES + 2 * length + VXR_BLOCK_VOXELS / 8 * index_bits(length);
    }
    if (whole < count || offset + CHECKSUM_BYTES > size)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s is cut short or corrupt: it ends at block %zu of %zu, with no checksum",
                        source->name, whole, count);
    const uint8_t *end = start + offset;
    const uint32_t sum = checksum(0, start, end);
    if (sum != take(&end, CHECKSUM_BYTES))
        return vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: its checksum does not match",
                        source->name);
    *rest = end;
    return VXR_OK;
}

/* False if an index lies outside the palette. */
static bool decode_block(const uint8_t **at, vxr_block *block)
{
    block->x = (int32_t)take(at, 4);
    block->y = (int32_t)take(at, 4);
    block->z = (int32_t)take(at, 4);
    const unsigned length = (unsigned)take(at, 2);
    int16_t palette[VXR_BLOCK_VOXELS];
    for (unsigned i = 0; i < length; i++)
        palette[i] = (int16_t)take(at, 2);

    const int bits = index_bits(length);
    uint64_t pending = 0;
    for (int i = 0, held = 0; i < VXR_BLOCK_VOXELS; i++, held -= bits, pending >>= bits) {
        if (held < bits) {
            pending |= take(at, 4) << held;
            held += 32;
        }
        const unsigned index = pending & ((1U << bits) - 1);
        if (index >= length)
            return false;
        block->log_odds[i] = palette[index];
    }
    return true;
}

vxr_status vxr_vxm_read(const vxr_map_source *source, vxr_snapshot **snapshot)
{
    vxr_snapshot header = {0};
    bool has_sections;
    const uint8_t *sections, *end = source->bytes + source->size;
    VXR_TRY(decode_header(source, &header, &has_sections));
    VXR_TRY(verify_blocks(source, header.count, &sections));
    const uint8_t *rest = sections;
    if (has_sections)
        VXR_TRY(vxr_vxm_verify_sections(source, &rest));
    if (rest != end)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: %zu bytes follow the end of the map",
                        source->name, (size_t)(end - rest));
    VXR_TRY(vxr_map_source_allocate(source, snapshot, header.voxel, header.count));
    (*snapshot)->rule = header.rule;
    (*snapshot)->frames = header.frames;
    const uint8_t *at = source->bytes + HEADER_BYTES;
    for (size_t i = 0; i < header.count; i++)
        if (!decode_block(&at, &(*snapshot)->blocks[i]))
            return vxr_fail(VXR_ERROR_FORMAT,
                            "%s is corrupt: block %zu has an index outside its palette",
                            source->name, i + 1);
    return has_sections ? vxr_vxm_read_sections(source, sections, *snapshot) : VXR_OK;
}
