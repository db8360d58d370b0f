/* A radix sort, since with qsort the host took nearly as long over the pieces as a GPU does. A
 * frame's blocks lie close together, so each axis mostly needs one round. */
#include "map/query/mesh/record_sort.h"

static int32_t coordinate(const vxr_piece_record *record, int axis)
{
    return axis == 0 ? record->place.x : axis == 1 ? record->place.y : record->place.z;
}

/* Keeps the order of those whose byte is the same. */
static void sort_by_byte(const vxr_piece_record *from, vxr_piece_record *to, size_t count, int axis,
                         int32_t least, int shift)
{
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[((coordinate(&from[i], axis) - least) >> shift & 255) + 1]++;
    for (int byte = 1; byte < 256; byte++)
        starts[byte] += starts[byte - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(coordinate(&from[i], axis) - least) >> shift & 255]++] = from[i];
}

vxr_piece_record *vxr_sort_records(vxr_piece_record *records, vxr_piece_record *spare, size_t count)
{
    for (int axis = 2; count && axis >= 0; axis--) {
        int32_t least = INT32_MAX, most = INT32_MIN;
        for (size_t i = 0; i < count; i++) {
            least = VXR_MIN(least, coordinate(&records[i], axis));
            most = VXR_MAX(most, coordinate(&records[i], axis));
        }
        for (int shift = 0; shift < 32 && (most - least) >> shift; shift += 8) {
            vxr_piece_record *sorted = spare;
            sort_by_byte(records, sorted, count, axis, least, shift);
            spare = records;
            records = sorted;
        }
    }
    return records;
}
