/* Finds the next record after damage. The data of images and clouds can look like the start of one,
 * so a record that is not a chunk counts only if others follow it. */
#include "part.h"

enum {
    WINDOW_BYTES = 1 << 16,
    FOLLOWERS = 3,
};

vxr_status vxr_measure_record(const vxr_part *part, const vxr_block_format *format, uint64_t offset,
                              vxr_extent *extent)
{
    *extent = (vxr_extent){0};
    if (offset >= part->size)
        return VXR_OK;
    uint8_t bytes[VXR_RECORD_HEAD_BYTES];
    vxr_wire head = vxr_wire_of(bytes, VXR_MIN(sizeof bytes, part->size - offset));
    VXR_TRY(vxr_part_read(part, offset, bytes, head.size));

    const vxr_status status = format->measure(&head, extent);
    extent->is_blank = bytes[0] == 0 || (head.overrun && head.size < sizeof bytes);
    if (extent->may_be_open && part->cut_off)
        extent->size = extent->packed_size = extent->unpacked_size = UINT64_MAX;
    if (head.overrun || (status == VXR_OK && !part->cut_off && extent->size > part->size - offset))
        return vxr_fail(VXR_ERROR_FORMAT, "a record's length is damaged");
    return status;
}

static bool starts_a_record(const vxr_part *part, const vxr_block_format *format, uint64_t offset,
                            bool chunks_only)
{
    for (int i = 0; i <= FOLLOWERS; i++) {
        vxr_extent extent;
        if (vxr_measure_record(part, format, offset, &extent) != VXR_OK)
            return false;
        if (extent.kind == VXR_EXTENT_CHUNK)
            return vxr_is_sound_chunk(&extent) || extent.may_be_open;
        if (extent.kind == VXR_EXTENT_END)
            return true;
        if (chunks_only || extent.is_unknown || extent.size > part->size - offset)
            return false;
        offset += extent.size;
    }
    return true;
}

vxr_status vxr_find_record(const vxr_part *part, const vxr_block_format *format, uint64_t from,
                           bool chunks_only, uint64_t *found)
{
    uint8_t window[WINDOW_BYTES];
    for (*found = from; *found + VXR_RECORD_SIGN_BYTES <= part->size;) {
        const size_t size = VXR_MIN(sizeof window, part->size - *found);
        VXR_TRY(vxr_part_read(part, *found, window, size));
        for (size_t at = 0; at + VXR_RECORD_SIGN_BYTES <= size; at++, ++*found)
            if (format->may_start(window + at) &&
                starts_a_record(part, format, *found, chunks_only))
                return VXR_OK;
    }
    *found = part->size;
    return VXR_OK;
}
