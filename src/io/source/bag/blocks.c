/* Walks a file from its start, so it needs no index. A block is a chunk, or a run of loose records;
 * threads read and unpack blocks ahead. */
#include <inttypes.h>

#include <libdeflate.h>

#include "base/prefetch.h"
#include "part.h"

enum {
    HEAD_BYTES = 4096,
    LOOSE_RUN_BYTES = 1 << 20,
};

typedef struct file_block {
    uint64_t offset;
    vxr_extent extent;
    bool is_whole; /* else the file ends inside it */
    vxr_blob stored, unpacked;
    vxr_span records;
} file_block;

typedef struct block_reader {
    vxr_part *part;
    const vxr_block_format *format;
    uint64_t walked;
    vxr_prefetch *ahead;
    const file_block *current;
    vxr_wire records;
} block_reader;

static vxr_status at_byte(vxr_status status, uint64_t offset)
{
    return status == VXR_OK ? VXR_OK
                            : vxr_fail(status, "at byte %" PRIu64 ", %s", offset, vxr_message());
}

static bool is_damage(vxr_status status)
{
    return status == VXR_ERROR_FORMAT || status == VXR_ERROR_LIMIT;
}

/* In a part that is cut off, whatever makes no sense is its end. */
static vxr_status measure(const block_reader *reader, uint64_t offset, vxr_extent *extent)
{
    const vxr_part *part = reader->part;
    *extent = (vxr_extent){0};
    if (offset >= part->size)
        return VXR_OK;
    uint8_t bytes[HEAD_BYTES];
    vxr_wire head = vxr_wire_of(bytes, VXR_MIN(sizeof bytes, part->size - offset));
    VXR_TRY(vxr_part_read(part, offset, bytes, head.size));

    vxr_status status = reader->format->measure(&head, extent);
    if (extent->may_be_open && part->cut_off)
        extent->size = extent->packed_size = extent->unpacked_size = UINT64_MAX;
    if (head.overrun || (status == VXR_OK && !part->cut_off && extent->size > part->size - offset))
        status = vxr_fail(VXR_ERROR_FORMAT, "a record's length is damaged");
    if (is_damage(status) && part->cut_off) {
        reader->part->lost_some |= !head.overrun && bytes[0] != 0;
        *extent = (vxr_extent){0};
        return VXR_OK;
    }
    return at_byte(status, offset);
}

static uint64_t end_of(const block_reader *reader, uint64_t offset, const vxr_extent *extent)
{
    return offset + VXR_MIN(extent->size, reader->part->size - offset);
}

/* A fault in a later record is left for the block that starts there. */
static void join_loose_records(block_reader *reader, vxr_extent *run)
{
    vxr_extent next;
    while (run->size < LOOSE_RUN_BYTES && measure(reader, reader->walked, &next) == VXR_OK &&
           next.kind == VXR_EXTENT_LOOSE && next.size < LOOSE_RUN_BYTES) {
        run->size += next.size;
        reader->walked = end_of(reader, reader->walked, &next);
    }
    run->packed_size = run->unpacked_size = run->size;
}

static vxr_status plan_block(void *data, void *item, size_t *bytes)
{
    block_reader *reader = data;
    file_block *block = item;
    vxr_extent *extent = &block->extent;
    do {
        block->offset = reader->walked;
        VXR_TRY(measure(reader, block->offset, extent));
        if (extent->kind == VXR_EXTENT_END)
            return VXR_OK;
        reader->walked = end_of(reader, block->offset, extent);
    } while (extent->kind == VXR_EXTENT_SKIPPED);

    if (extent->kind == VXR_EXTENT_LOOSE)
        join_loose_records(reader, extent);
    const uint64_t there = reader->walked - block->offset - extent->head;
    block->is_whole = extent->packed_size <= there;
    if (!block->is_whole) {
        extent->packed_size = VXR_MIN(there, VXR_MAX_RECORD_BYTES);
        extent->unpacked_size = VXR_MIN(extent->unpacked_size, VXR_MAX_RECORD_BYTES);
    }
    VXR_TRY(at_byte(vxr_check_record_size(VXR_MAX(extent->packed_size, extent->unpacked_size),
                                          extent->head ? "a chunk" : "a message"),
                    block->offset));
    *bytes = sizeof *block + extent->packed_size + (extent->packing ? extent->unpacked_size : 0);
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
    VXR_TRY(vxr_reserve(&stored->data, &stored->capacity, extent->packed_size + 1, 1, "a chunk"));
    VXR_TRY(vxr_part_read(reader->part, block->offset + extent->head, stored->data,
                          extent->packed_size));
    block->records = (vxr_span){(const char *)stored->data, extent->packed_size};

    vxr_status status = VXR_OK;
    if (extent->packing) {
        status =
            vxr_unpack(extent->packing, block->records, extent->unpacked_size, &block->unpacked);
        block->records = (vxr_span){(const char *)block->unpacked.data, block->unpacked.size};
    }
    if (!block->is_whole)
        return is_damage(status) ? VXR_OK : status;
    return at_byte(status == VXR_OK ? check_block(block) : status, block->offset);
}

static void release_block(void *item)
{
    file_block *block = item;
    vxr_blob_destroy(&block->stored);
    vxr_blob_destroy(&block->unpacked);
}

static vxr_status walk_from(block_reader *reader, uint64_t offset)
{
    vxr_prefetch_destroy(&reader->ahead);
    reader->walked = offset;
    reader->current = NULL;
    reader->records = vxr_wire_of(NULL, 0);
    return vxr_prefetch_create(&reader->ahead, &(vxr_prefetch_job){.data = reader,
                                                                   .item_size = sizeof(file_block),
                                                                   .threads = reader->part->threads,
                                                                   .plan = plan_block,
                                                                   .work = load_block,
                                                                   .release = release_block});
}

vxr_status vxr_blocks_open(vxr_part *part, const vxr_block_format *format, uint64_t first)
{
    block_reader *made = part->reader = vxr_alloc(1, sizeof *made, "a bag's reader");
    if (!made)
        return VXR_ERROR_MEMORY;
    *made = (block_reader){.part = part, .format = format};
    return walk_from(made, first);
}

void vxr_blocks_close(vxr_part *part)
{
    block_reader *old = part->reader;
    if (old)
        vxr_prefetch_destroy(&old->ahead);
    vxr_free(old);
}

static vxr_status forgive(vxr_part *part, const file_block *block, vxr_status status)
{
    if (!is_damage(status) || !part->cut_off)
        return status;
    part->lost_some |= block->is_whole;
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
    return forgive(reader->part, block, status);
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
    reader->records = vxr_wire_of(NULL, 0);
    return forgive(part, reader->current, at_byte(status, reader->current->offset));
}

vxr_status vxr_blocks_seek(vxr_part *part, vxr_spot spot)
{
    block_reader *reader = part->reader;
    if (!reader->current || reader->current->offset != spot.block || !reader->records.size) {
        VXR_TRY(walk_from(reader, spot.block));
        VXR_TRY(next_block(reader));
    }
    reader->records.at = VXR_MIN(spot.offset, reader->records.size);
    return VXR_OK;
}
