/* Walks a file from its start, so it needs no index. A block is a chunk, or a run of loose records;
 * threads read and unpack blocks ahead. */
#include <inttypes.h>

#include <libdeflate.h>

#include "base/prefetch.h"
#include "part.h"

enum {
    LOOSE_RUN_BYTES = 1 << 20,
};

typedef struct file_block {
    uint64_t offset;
    vxr_extent extent;
    bool is_whole; /* else the file ends inside it */
    vxr_blob stored, unpacked;
    vxr_chars records;
} file_block;

typedef struct block_reader {
    vxr_part *part;
    const vxr_block_format *format;
    uint64_t walked;
    uint64_t trusted;       /* up to here the lengths were right, so a search may start here */
    uint64_t after_summary; /* while the summary is being walked, where to go on; else 0 */
    vxr_prefetch *ahead;
    const file_block *current;
    vxr_wire records;
} block_reader;

static vxr_status at_byte(vxr_status status, uint64_t offset)
{
    return status == VXR_OK ? VXR_OK
                            : vxr_fail(status, "at byte %" PRIu64 ", %s", offset, vxr_message());
}

static void note_loss(vxr_part *part, uint64_t bytes)
{
    part->loss.places++;
    part->loss.bytes += bytes;
}

static bool is_cut(const block_reader *reader, const vxr_extent *extent)
{
    return extent->size > reader->part->size - reader->walked;
}

static void step_over(block_reader *reader, const vxr_extent *extent)
{
    const uint64_t start = reader->walked;
    reader->walked += VXR_MIN(extent->size, reader->part->size - start);
    reader->trusted = extent->kind == VXR_EXTENT_SKIPPED ? start + 1
                      : extent->kind == VXR_EXTENT_CHUNK && !extent->may_be_open
                          ? VXR_MIN(start + extent->head + extent->packed_size, reader->walked)
                          : reader->walked;
}

/* A fault in a later record is left for the block that starts there. */
static void join_loose_records(block_reader *reader, vxr_extent *run)
{
    vxr_extent next;
    while (run->size < LOOSE_RUN_BYTES &&
           vxr_measure_record(reader->part, reader->format, reader->walked, &next) == VXR_OK &&
           next.kind == VXR_EXTENT_LOOSE && next.size < LOOSE_RUN_BYTES && !is_cut(reader, &next)) {
        run->size += next.size;
        step_over(reader, &next);
    }
    run->packed_size = run->unpacked_size = run->size;
}

/* What makes no sense, or runs past the file's end, is damage if another record follows it. If none
 * does, it is where the file was cut. */
static vxr_status get_past(block_reader *reader, bool makes_sense, vxr_extent *extent)
{
    vxr_part *part = reader->part;
    const bool is_cut_chunk = makes_sense && extent->kind == VXR_EXTENT_CHUNK;
    const uint64_t start = reader->walked, from = reader->trusted + (reader->trusted == start);
    uint64_t next;
    VXR_TRY(vxr_find_record(part, reader->format, from, is_cut_chunk, &next));
    if (next == start)
        VXR_TRY(vxr_find_record(part, reader->format, start + 1, is_cut_chunk, &next));
    if (next == part->size && makes_sense)
        return VXR_OK;
    if (next < part->size || !part->cut_off || !extent->is_blank)
        note_loss(part, next - VXR_MIN(next, start));
    reader->walked = reader->trusted = next;
    *extent = (vxr_extent){VXR_EXTENT_SKIPPED};
    return VXR_OK;
}

/* Measures the record at reader->walked, and steps over it. */
static vxr_status take_record(block_reader *reader, uint64_t *offset, vxr_extent *extent)
{
    const vxr_part *part = reader->part;
    *offset = reader->walked;
    const vxr_status status = vxr_measure_record(part, reader->format, *offset, extent);
    if (reader->after_summary &&
        (status || extent->kind == VXR_EXTENT_END || extent->kind == VXR_EXTENT_CHUNK)) {
        reader->walked = reader->trusted = reader->after_summary;
        reader->after_summary = 0;
        *extent = (vxr_extent){VXR_EXTENT_SKIPPED};
        return VXR_OK;
    }
    if (status && !(vxr_is_corruption(status) && vxr_part_forgives(part)))
        return at_byte(status, *offset);
    if (status || (is_cut(reader, extent) && !extent->may_be_open))
        VXR_TRY(get_past(reader, status == VXR_OK, extent));
    if (extent->size)
        step_over(reader, extent);
    return VXR_OK;
}

static vxr_status plan_block(void *data, void *item, size_t *bytes)
{
    block_reader *reader = data;
    file_block *block = item;
    vxr_extent *extent = &block->extent;
    do
        VXR_TRY(take_record(reader, &block->offset, extent));
    while (extent->kind == VXR_EXTENT_SKIPPED);
    if (extent->kind == VXR_EXTENT_END)
        return VXR_OK;

    if (extent->kind == VXR_EXTENT_LOOSE)
        join_loose_records(reader, extent);
    const uint64_t there = reader->walked - block->offset - extent->head;
    block->is_whole = extent->packed_size <= there;
    if (!block->is_whole) {
        extent->packed_size = VXR_MIN(there, VXR_MAX_RECORD_BYTES);
        extent->unpacked_size = VXR_MIN(extent->unpacked_size, VXR_MAX_RECORD_BYTES);
    }
    *bytes = sizeof *block;
    if (VXR_MAX(extent->packed_size, extent->unpacked_size) <= VXR_MAX_RECORD_BYTES)
        *bytes += extent->packed_size + (extent->packing ? extent->unpacked_size : 0);
    return VXR_OK;
}

static vxr_status check_block(const file_block *block)
{
    const vxr_extent *extent = &block->extent;
    if (block->records.length != extent->unpacked_size)
        return vxr_fail(VXR_ERROR_FORMAT, "a chunk holds %zu bytes, but claims %" PRIu64,
                        block->records.length, extent->unpacked_size);
    if (extent->crc &&
        extent->crc != libdeflate_crc32(0, block->records.start, block->records.length))
        return vxr_fail(VXR_ERROR_FORMAT, "a chunk is damaged: its checksum is wrong");
    return VXR_OK;
}

static vxr_status load_block(void *data, void *item)
{
    const block_reader *reader = data;
    file_block *block = item;
    const vxr_extent *extent = &block->extent;
    vxr_blob *stored = &block->stored;
    VXR_TRY(at_byte(vxr_check_record_size(VXR_MAX(extent->packed_size, extent->unpacked_size),
                                          extent->head ? "a chunk" : "a message"),
                    block->offset));
    VXR_TRY(vxr_reserve(&stored->data, &stored->capacity, extent->packed_size + 1, 1, "a chunk"));
    VXR_TRY(vxr_part_read(reader->part, block->offset + extent->head, stored->data,
                          extent->packed_size));
    block->records = (vxr_chars){(const char *)stored->data, extent->packed_size};

    vxr_status status = VXR_OK;
    if (extent->packing) {
        status =
            vxr_unpack(extent->packing, block->records, extent->unpacked_size, &block->unpacked);
        block->records = (vxr_chars){(const char *)block->unpacked.data, block->unpacked.size};
    }
    if (!block->is_whole)
        return vxr_is_corruption(status) ? VXR_OK : status;
    return at_byte(status == VXR_OK ? check_block(block) : status, block->offset);
}

static void release_block(void *item)
{
    file_block *block = item;
    vxr_blob_destroy(&block->stored);
    vxr_blob_destroy(&block->unpacked);
}

static vxr_status walk_from(block_reader *reader, uint64_t offset, uint64_t after_summary)
{
    vxr_prefetch_destroy(&reader->ahead);
    reader->walked = reader->trusted = offset;
    reader->after_summary = after_summary;
    reader->current = NULL;
    reader->records = vxr_wire_of(NULL, 0);
    return vxr_prefetch_create(&reader->ahead, &(vxr_prefetch_job){.data = reader,
                                                                   .item_size = sizeof(file_block),
                                                                   .threads = reader->part->threads,
                                                                   .plan = plan_block,
                                                                   .work = load_block,
                                                                   .release = release_block});
}

vxr_status vxr_blocks_open(vxr_part *part, const vxr_block_format *format, uint64_t first,
                           uint64_t summary)
{
    block_reader *made = part->reader = vxr_alloc(1, sizeof *made, "a bag's reader");
    if (!made)
        return VXR_ERROR_MEMORY;
    *made = (block_reader){.part = part, .format = format};
    const bool reads_summary =
        part->skips_damage && !part->cut_off && summary > first && summary < part->size;
    return reads_summary ? walk_from(made, summary, first) : walk_from(made, first, 0);
}

void vxr_blocks_close(vxr_part *part)
{
    block_reader *old = part->reader;
    if (old)
        vxr_prefetch_destroy(&old->ahead);
    vxr_free(old);
}

/* `share` is how much of the block is lost. */
static vxr_status forgive(vxr_part *part, const file_block *block, double share, vxr_status status)
{
    if (!vxr_is_corruption(status) || !vxr_part_forgives(part))
        return status;
    if (block->is_whole)
        note_loss(part, (uint64_t)(share * (double)block->extent.size));
    return VXR_OK;
}

/* Leaves reader->current NULL at the end. */
static vxr_status next_block(block_reader *reader)
{
    void *item;
    const vxr_status status = vxr_prefetch_next(reader->ahead, &item);
    const file_block *block = reader->current = item;
    reader->records = vxr_wire_of(NULL, 0);
    if (!block)
        return VXR_OK;
    reader->part->done = block->offset;
    if (status == VXR_OK)
        reader->records = vxr_wire_of(block->records.start, block->records.length);
    return forgive(reader->part, block, 1, status);
}

vxr_status vxr_blocks_next(vxr_part *part, vxr_record *record)
{
    block_reader *reader = part->reader;
    *record = (vxr_record){0};
    while (vxr_wire_left(&reader->records) == 0) {
        VXR_TRY(next_block(reader));
        if (!reader->current)
            return VXR_OK;
    }
    record->spot = (vxr_spot){reader->current->offset, reader->records.at};
    vxr_status status = reader->format->parse(&reader->records, record);
    if (reader->records.overrun)
        status = vxr_fail(VXR_ERROR_FORMAT, "a record is damaged: its contents do not fit in it");
    if (status == VXR_OK)
        return VXR_OK;
    record->kind = VXR_RECORD_OTHER;
    const double share = 1 - (double)record->spot.offset / (double)reader->records.size;
    reader->records = vxr_wire_of(NULL, 0);
    return forgive(part, reader->current, share, at_byte(status, reader->current->offset));
}

vxr_status vxr_blocks_seek(vxr_part *part, vxr_spot spot)
{
    block_reader *reader = part->reader;
    if (!reader->current || reader->current->offset != spot.block || !reader->records.size) {
        VXR_TRY(walk_from(reader, spot.block, 0));
        VXR_TRY(next_block(reader));
    }
    reader->records.at = VXR_MIN(spot.offset, reader->records.size);
    return VXR_OK;
}
