/* A database that is cut off has lost the upper pages of its tree, and with them the way to rows
 * that are whole. So this goes through the pages in order, and takes from each leaf the rows that
 * have a message's columns. */
#include "part.h"

enum {
    TABLE_LEAF = 0x0D,
    LEAF_HEADER_BYTES = 8,
    POINTER_BYTES = 4,
    /* A column's type. Blobs are the even types from the first on, and count their bytes. */
    TYPE_NULL = 0,
    TYPE_ONE = 9,
    TYPE_FIRST_BLOB = 12,
};

static vxr_wire big_endian(const uint8_t *bytes, size_t size, size_t at)
{
    return (vxr_wire){bytes, size, VXR_MIN(at, size), .alignment = 1, .big_endian = true};
}

static uint64_t varint(vxr_wire *wire)
{
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        const uint64_t byte = vxr_wire_number(wire, 1);
        value = value << 7 | (byte & 0x7F);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | vxr_wire_number(wire, 1);
}

/* Another type counts as an overrun. */
static uint64_t integer(vxr_wire *body, uint64_t type)
{
    static const uint8_t sizes[] = {0, 1, 2, 3, 4, 6, 8};
    if (type >= 1 && type < VXR_COUNT_OF(sizes))
        return vxr_wire_number(body, sizes[type]);
    body->overrun |= type != TYPE_ONE && type != TYPE_ONE - 1;
    return type == TYPE_ONE;
}

/* The columns are id (kept outside the row), topic_id, timestamp and data. */
static void parse_row(const vxr_blob *row, vxr_record *record)
{
    vxr_wire types = big_endian(row->data, row->size, 0);
    vxr_wire body = big_endian(row->data, row->size, varint(&types));
    if (varint(&types) != TYPE_NULL)
        return;
    record->id = integer(&body, varint(&types));
    record->time = vxr_seconds_of((int64_t)integer(&body, varint(&types)));
    const uint64_t type = varint(&types);
    record->data = vxr_wire_bytes(&body, (type - TYPE_FIRST_BLOB) / 2);
    if (type >= TYPE_FIRST_BLOB && type % 2 == 0 && !types.overrun && !body.overrun)
        record->kind = VXR_RECORD_MESSAGE;
}

/* How much of a row lies in its leaf; the rest fills a chain of other pages. */
static size_t local_bytes(size_t usable, size_t size)
{
    const size_t most = usable - 35, least = (usable - 12) * 32 / 255 - 23;
    if (size <= most)
        return size;
    const size_t fitting = least + (size - least) % (usable - POINTER_BYTES);
    return fitting <= most ? fitting : least;
}

/* Stops short where the chain leaves the file. */
static vxr_status follow_chain(const vxr_part *part, vxr_pages *pages, uint64_t page, size_t size)
{
    vxr_blob *row = &pages->row;
    while (row->size < size && page > 1) {
        const size_t count = VXR_MIN(size - row->size, pages->usable_size - POINTER_BYTES);
        const uint64_t offset = (page - 1) * pages->page_size;
        if (offset + POINTER_BYTES + count > part->size)
            break;
        uint32_t pointer;
        VXR_TRY(vxr_part_read(part, offset, &pointer, POINTER_BYTES));
        VXR_TRY(vxr_part_read(part, offset + POINTER_BYTES, row->data + row->size, count));
        row->size += count;
        page = __builtin_bswap32(pointer);
    }
    return VXR_OK;
}

static vxr_status read_cell(const vxr_part *part, vxr_pages *pages, vxr_wire cell,
                            vxr_record *record)
{
    const uint64_t size = varint(&cell);
    varint(&cell); /* its id */
    if (size > VXR_MIN(part->size, VXR_MAX_RECORD_BYTES))
        return VXR_OK;
    const vxr_chars local = vxr_wire_bytes(&cell, local_bytes(pages->usable_size, size));
    const uint32_t chain = local.length < size ? vxr_wire_u32(&cell) : 0;
    if (cell.overrun)
        return VXR_OK;

    vxr_blob *row = &pages->row;
    VXR_TRY(vxr_reserve(&row->data, &row->capacity, size + 1, 1, "a message"));
    memcpy(row->data, local.start, local.length);
    row->size = local.length;
    VXR_TRY(follow_chain(part, pages, chain, size));
    if (row->size == size)
        parse_row(row, record);
    return VXR_OK;
}

vxr_status vxr_pages_next(vxr_part *part, vxr_pages *pages, vxr_record *record)
{
    const vxr_spot spot = pages->next;
    const uint64_t offset = (spot.block - 1) * pages->page_size;
    if (offset >= part->size)
        return VXR_OK;
    const size_t size = VXR_MIN(pages->usable_size, part->size - offset);
    if (pages->loaded != spot.block)
        VXR_TRY(vxr_part_read(part, offset, pages->page, size));
    pages->loaded = spot.block;
    part->done = offset;

    *record = (vxr_record){.kind = VXR_RECORD_OTHER, .spot = spot};
    vxr_wire count = big_endian(pages->page, size, 3);
    vxr_wire pointer = big_endian(pages->page, size, LEAF_HEADER_BYTES + 2 * spot.offset);
    const size_t cell = vxr_wire_number(&pointer, 2);
    if (pages->page[0] != TABLE_LEAF || spot.offset >= vxr_wire_number(&count, 2) ||
        pointer.overrun) {
        pages->next = (vxr_spot){spot.block + 1, 0};
        return VXR_OK;
    }
    pages->next.offset++;
    return read_cell(part, pages, big_endian(pages->page, size, cell), record);
}
