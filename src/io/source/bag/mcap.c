/* MCAP: each record is an opcode, a 64-bit length and its contents. */
#include "part.h"

#define MAGIC "\x89MCAP0\r\n"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    PREFIX_BYTES = 9,
    FOOTER_BYTES = 20, /* the first eight say where the summary starts */

    OP_FOOTER = 0x02,
    OP_SCHEMA = 0x03,
    OP_CHANNEL = 0x04,
    OP_MESSAGE = 0x05,
    OP_CHUNK = 0x06,
    OP_LAST = 0x0F,
};

static vxr_status measure_chunk(vxr_wire *head, vxr_extent *extent)
{
    vxr_wire_bytes(head, 16); /* the times of its first and last messages */
    extent->unpacked_size = vxr_wire_number(head, 8);
    extent->crc = vxr_wire_u32(head);
    const vxr_chars packing = vxr_wire_counted(head);
    extent->packed_size = vxr_wire_number(head, 8);
    extent->head = head->at;
    extent->kind = VXR_EXTENT_CHUNK;
    head->overrun |=
        extent->head > extent->size || extent->packed_size > extent->size - extent->head;
    return vxr_packing_named(packing, &extent->packing);
}

/* One wrong bit in an opcode must not hide a chunk. */
static bool is_chunk_in_disguise(vxr_wire head, vxr_extent extent)
{
    return measure_chunk(&head, &extent) == VXR_OK && !head.overrun && vxr_is_sound_chunk(&extent);
}

static vxr_status measure(vxr_wire *head, vxr_extent *extent)
{
    const uint64_t opcode = vxr_wire_number(head, 1), length = vxr_wire_number(head, 8);
    extent->size = PREFIX_BYTES + VXR_MIN(length, UINT64_MAX - PREFIX_BYTES);
    if (opcode == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "there are zeros where a record should start");
    if (opcode == OP_CHUNK)
        return measure_chunk(head, extent);
    if ((opcode == OP_FOOTER && length != FOOTER_BYTES) || is_chunk_in_disguise(*head, *extent))
        return vxr_fail(VXR_ERROR_FORMAT, "a record's kind is damaged");
    extent->is_unknown = opcode > OP_LAST || length == 0;
    extent->kind = opcode == OP_FOOTER                           ? VXR_EXTENT_END
                   : opcode >= OP_SCHEMA && opcode <= OP_MESSAGE ? VXR_EXTENT_LOOSE
                                                                 : VXR_EXTENT_SKIPPED;
    return VXR_OK;
}

static bool may_start(const uint8_t *bytes)
{
    return bytes[0] >= OP_SCHEMA && bytes[0] <= OP_CHUNK && memcmp(bytes + 5, "\0\0\0", 4) == 0 &&
           memcmp(bytes + 1, "\0\0\0", 4) != 0;
}

static vxr_status parse(vxr_wire *block, vxr_record *record)
{
    const uint64_t opcode = vxr_wire_number(block, 1);
    const vxr_chars contents = vxr_wire_bytes(block, vxr_wire_number(block, 8));
    vxr_wire fields = vxr_wire_of(contents.start, contents.length);
    switch (opcode) {
    case OP_SCHEMA:
        record->kind = VXR_RECORD_TYPE;
        record->id = vxr_wire_number(&fields, 2);
        record->type = vxr_wire_string(&fields);
        break;
    case OP_CHANNEL:
        record->kind = VXR_RECORD_CHANNEL;
        record->id = vxr_wire_number(&fields, 2);
        record->type_id = vxr_wire_number(&fields, 2);
        record->topic = vxr_wire_string(&fields);
        record->encoding = vxr_wire_string(&fields);
        break;
    case OP_MESSAGE:
        record->kind = VXR_RECORD_MESSAGE;
        record->id = vxr_wire_number(&fields, 2);
        vxr_wire_u32(&fields); /* its sequence number */
        record->time = vxr_seconds_of((int64_t)vxr_wire_number(&fields, 8));
        vxr_wire_number(&fields, 8); /* when it was published */
        record->data = vxr_wire_bytes(&fields, vxr_wire_left(&fields));
        break;
    case 0:
    case OP_CHUNK:
        return vxr_fail(VXR_ERROR_FORMAT, "a chunk holds %s", opcode ? "another chunk" : "zeros");
    default:
        record->kind = VXR_RECORD_OTHER;
    }
    block->overrun |= fields.overrun;
    return VXR_OK;
}

/* A finished file ends as it starts. */
static vxr_status open_mcap(vxr_part *part, const char *path)
{
    static const vxr_block_format format = {measure, parse, may_start};
    (void)path;
    char last[MAGIC_BYTES];
    VXR_TRY(vxr_part_read(part, part->size - MAGIC_BYTES, last, MAGIC_BYTES));
    part->cut_off = part->size == MAGIC_BYTES || memcmp(last, MAGIC, MAGIC_BYTES) != 0;
    uint64_t summary = 0;
    if (part->size > MAGIC_BYTES + FOOTER_BYTES)
        VXR_TRY(
            vxr_part_read(part, part->size - MAGIC_BYTES - FOOTER_BYTES, &summary, sizeof summary));
    return vxr_blocks_open(part, &format, MAGIC_BYTES, summary);
}

const vxr_container vxr_mcap_container = {
    "ROS 2 bag (MCAP)", MAGIC, open_mcap, vxr_blocks_next, vxr_blocks_seek, vxr_blocks_close,
};
