/* ROS 1's bag format 2.0, which RealSense writes too: each record is a header of name=value fields
 * and then its data, both after their lengths. */
#include "part.h"

#define MAGIC "#ROSBAG V"
#define FIRST_LINE MAGIC "2.0\n"

enum {
    OP_MESSAGE = 2,
    OP_CHUNK = 5,
    OP_CONNECTION = 7,
};

/* Empty if it is not there. */
static vxr_chars field(vxr_chars header, const char *name)
{
    const size_t length = strlen(name);
    vxr_wire fields = vxr_wire_of(header.start, header.length);
    while (vxr_wire_left(&fields) && !fields.overrun) {
        const vxr_chars pair = vxr_wire_counted(&fields);
        if (pair.length > length && pair.start[length] == '=' && !memcmp(pair.start, name, length))
            return (vxr_chars){pair.start + length + 1, pair.length - length - 1};
    }
    return vxr_chars_of("");
}

/* A missing field counts as an overrun of `record`. */
static uint64_t number(vxr_wire *record, vxr_chars header, const char *name, size_t size)
{
    const vxr_chars bytes = field(header, name);
    vxr_wire value = vxr_wire_of(bytes.start, bytes.length);
    record->overrun |= bytes.length != size;
    return vxr_wire_number(&value, size);
}

static vxr_status measure(vxr_wire *head, vxr_extent *extent)
{
    const vxr_chars header = vxr_wire_counted(head);
    const uint64_t length = vxr_wire_u32(head), op = number(head, header, "op", 1);
    extent->size = head->at + length;
    if (op != OP_CHUNK && field(header, "compression").length)
        return vxr_fail(VXR_ERROR_FORMAT, "a record's kind is damaged");
    if (op != OP_CHUNK) {
        extent->is_unknown = op > OP_CONNECTION;
        extent->kind =
            op == OP_MESSAGE || op == OP_CONNECTION ? VXR_EXTENT_LOOSE : VXR_EXTENT_SKIPPED;
        return VXR_OK;
    }
    extent->kind = VXR_EXTENT_CHUNK;
    extent->head = head->at;
    extent->packed_size = length;
    extent->unpacked_size = number(head, header, "size", 4);
    extent->may_be_open = length == 0; /* a chunk gets its sizes when it is finished */
    return vxr_packing_named(field(header, "compression"), &extent->packing);
}

/* A short header, and a short first field of it. */
static bool may_start(const uint8_t *bytes)
{
    return bytes[0] > bytes[4] && bytes[4] > 0 && memcmp(bytes + 1, "\0\0", 3) == 0 &&
           memcmp(bytes + 5, "\0\0", 3) == 0 && bytes[8] >= 'a' && bytes[8] <= 'z';
}

static vxr_status parse(vxr_wire *block, vxr_record *record)
{
    const vxr_chars header = vxr_wire_counted(block), data = vxr_wire_counted(block);
    const uint64_t op = number(block, header, "op", 1);
    record->kind = VXR_RECORD_OTHER;
    if (op == OP_MESSAGE) {
        const uint64_t time = number(block, header, "time", 8);
        record->kind = VXR_RECORD_MESSAGE;
        record->id = number(block, header, "conn", 4);
        record->time = (double)(uint32_t)time + (double)(time >> 32) / 1e9;
        record->data = data;
    } else if (op == OP_CONNECTION) {
        record->kind = VXR_RECORD_CHANNEL;
        record->id = number(block, header, "conn", 4);
        record->topic = field(header, "topic");
        record->type = field(data, "type");
        record->encoding = vxr_chars_of("ros1");
    }
    return VXR_OK;
}

/* Whether the file ends with as many whole records as its header promises for the index. */
static vxr_status index_is_whole(const vxr_part *part, uint64_t offset, uint64_t records,
                                 bool *whole)
{
    *whole = false;
    for (uint64_t i = 0; i < 2 * records; i++) {
        uint32_t length;
        if (offset > part->size - sizeof length)
            return VXR_OK;
        VXR_TRY(vxr_part_read(part, offset, &length, sizeof length));
        if (length == 0 && i % 2 == 0)
            return VXR_OK;
        offset += sizeof length + length;
    }
    *whole = offset <= part->size;
    return VXR_OK;
}

static vxr_status open_ros1(vxr_part *part, const char *path)
{
    static const vxr_block_format format = {measure, parse, may_start};
    (void)path;
    uint8_t bytes[1024];
    vxr_wire start = vxr_wire_of(bytes, VXR_MIN(sizeof bytes, part->size));
    VXR_TRY(vxr_part_read(part, 0, bytes, start.size));
    if (!vxr_same_bytes(vxr_wire_bytes(&start, strlen(FIRST_LINE)), vxr_chars_of(FIRST_LINE)))
        return vxr_fail(VXR_ERROR_FORMAT, "it is not of bag format 2.0; `rosbag fix` converts it");

    const vxr_chars header = vxr_wire_counted(&start);
    if (field(header, "encryptor").length)
        return vxr_fail(VXR_ERROR_FORMAT, "it is encrypted; `rosbag decrypt` opens it");
    const uint64_t index = number(&start, header, "index_pos", 8);
    const uint64_t records =
        number(&start, header, "conn_count", 4) + number(&start, header, "chunk_count", 4);
    bool whole = false;
    if (index && !start.overrun)
        VXR_TRY(index_is_whole(part, index, records, &whole));
    part->cut_off = !whole;
    return vxr_blocks_open(part, &format, strlen(FIRST_LINE), index);
}

const vxr_container vxr_ros1_container = {
    "ROS 1 bag", MAGIC, open_ros1, vxr_blocks_next, vxr_blocks_seek, vxr_blocks_close,
};
