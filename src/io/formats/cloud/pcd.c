/* PCL's .pcd: lines of a keyword and its values, of which DATA is the last, and then the points. */
#include <string.h>

#include <lzf.h>

#include "cloud_reader.h"

enum {
    MOST_VALUES = 1 << 16, /* in one field */
    LZF_MOST_GROWTH = 90,  /* three bytes stand for 264 at most */
};

/* Each row starts with its keyword, and has a count of 0 if the file lacks it. */
typedef struct pcd_header {
    vxr_row fields, sizes, types, counts, data;
    size_t width, height, points;
    bool has_points;
    size_t field_bytes[VXR_MAX_FIELDS];
} pcd_header;

/* tx ty tz qw qx qy qz */
static vxr_status read_viewpoint(vxr_cloud_reader *reader, const vxr_row *row)
{
    double v[7];
    VXR_TRY(vxr_row_numbers(&reader->text, row, 1, 7, v));
    /* Some programs write zeros for "none". */
    const double w = v[3] == 0 && v[4] == 0 && v[5] == 0 && v[6] == 0 ? 1 : v[3];
    if (vxr_pose_from_quaternion(&reader->viewpoint, v, (double[]){v[4], v[5], v[6], w}) != VXR_OK)
        return vxr_text_fail(&reader->text, "VIEWPOINT: %s", vxr_message());
    return VXR_OK;
}

static vxr_status read_line(vxr_cloud_reader *reader, pcd_header *header, const vxr_row *row)
{
    const struct {
        const char *keyword;
        vxr_row *row;
        size_t *count;
    } lines[] = {
        {"FIELDS", &header->fields},       {"COLUMNS", &header->fields},
        {"SIZE", &header->sizes},          {"TYPE", &header->types},
        {"COUNT", &header->counts},        {"DATA", &header->data},
        {"WIDTH", NULL, &header->width},   {"HEIGHT", NULL, &header->height},
        {"POINTS", NULL, &header->points}, {"VERSION"},
    };
    const vxr_chars keyword = row->fields[0];
    if (vxr_chars_is(keyword, "VIEWPOINT"))
        return read_viewpoint(reader, row);
    header->has_points |= vxr_chars_is(keyword, "POINTS");
    for (size_t i = 0; i < VXR_COUNT_OF(lines); i++) {
        if (!vxr_chars_is(keyword, lines[i].keyword))
            continue;
        if (row->count < 2 || row->count > VXR_MAX_FIELDS)
            return vxr_text_fail(&reader->text, "%s needs from 1 to %d values", lines[i].keyword,
                                 VXR_MAX_FIELDS - 1);
        if (lines[i].row)
            *lines[i].row = *row;
        return lines[i].count ? vxr_cloud_count(&reader->text, row->fields[1], lines[i].count)
                              : VXR_OK;
    }
    return vxr_text_fail(&reader->text, "\"%.*s\" is no keyword of a .pcd's header",
                         VXR_CHARS(keyword));
}

static vxr_value_type type_of(vxr_chars letter, size_t size)
{
    static const struct {
        const char *letter;
        vxr_value_type types[4];
    } kinds[] = {{"I", {VXR_VALUE_S8, VXR_VALUE_S16, VXR_VALUE_S32, VXR_VALUE_S64}},
                 {"U", {VXR_VALUE_U8, VXR_VALUE_U16, VXR_VALUE_U32, VXR_VALUE_U64}},
                 {"F", {VXR_VALUE_F32, VXR_VALUE_F64}}};
    for (size_t i = 0; i < VXR_COUNT_OF(kinds); i++)
        for (int k = 0; k < 4 && vxr_chars_is(letter, kinds[i].letter); k++)
            if (vxr_value_size(kinds[i].types[k]) == size)
                return kinds[i].types[k];
    return VXR_VALUE_NONE;
}

/* Without SIZE, TYPE or COUNT, a field is one float. */
static vxr_status read_fields(vxr_cloud_reader *reader, pcd_header *header)
{
    const vxr_text *text = &reader->text;
    const vxr_row *others[3] = {&header->sizes, &header->types, &header->counts};
    for (int i = 0; i < 3; i++)
        if (others[i]->count && others[i]->count != header->fields.count)
            return vxr_fail(VXR_ERROR_FORMAT, "%s: %.*s has %d values for %d FIELDS", reader->name,
                            VXR_CHARS(others[i]->fields[0]), others[i]->count - 1,
                            VXR_MAX(header->fields.count - 1, 0));
    for (int i = 1; i < header->fields.count; i++) {
        size_t size = 4, count = 1;
        if (header->sizes.count)
            VXR_TRY(vxr_cloud_count(text, header->sizes.fields[i], &size));
        if (header->counts.count)
            VXR_TRY(vxr_cloud_count(text, header->counts.fields[i], &count));
        const vxr_chars name = header->fields.fields[i];
        const vxr_chars letter = header->types.count ? header->types.fields[i] : vxr_chars_of("F");
        const vxr_value_type type = type_of(letter, size);
        if (!type || count > MOST_VALUES)
            return vxr_fail(VXR_ERROR_FORMAT,
                            "%s: the field %.*s cannot have TYPE %.*s, SIZE %zu and COUNT %zu",
                            reader->name, VXR_CHARS(name), VXR_CHARS(letter), size, count);
        vxr_cloud_add_field(reader, name, type, count);
        header->field_bytes[i] = size * count;
    }
    return VXR_OK;
}

/* Unpacked, the data holds all points' first field, then all their second, and so on. */
static void interleave(const pcd_header *header, const char *by_field, size_t count, size_t step,
                       char *records)
{
    for (int i = 1; i < header->fields.count; i++) {
        const size_t bytes = header->field_bytes[i];
        for (size_t point = 0; point < count; point++, by_field += bytes)
            memcpy(records + point * step, by_field, bytes);
        records += bytes;
    }
}

static vxr_status unpack(vxr_cloud_reader *reader, const pcd_header *header, size_t count)
{
    uint32_t sizes[2] = {0}; /* packed, and unpacked */
    const vxr_chars body = reader->body;
    if (body.length >= sizeof sizes)
        memcpy(sizes, body.start, sizeof sizes);
    if (body.length < sizeof sizes + sizes[0])
        return vxr_fail(VXR_ERROR_FORMAT, "%s is cut short, in its compressed points",
                        reader->name);
    const size_t step = reader->records.point_step;
    if (sizes[1] != count * step || sizes[1] > (size_t)sizes[0] * LZF_MOST_GROWTH)
        return vxr_fail(
            VXR_ERROR_FORMAT,
            "%s is damaged: its %u compressed bytes claim to be %u, for %zu points of %zu bytes",
            reader->name, sizes[0], sizes[1], count, step);

    char *by_field = vxr_alloc(count, step, reader->name);
    reader->unpacked = by_field ? vxr_alloc(count, step, reader->name) : NULL;
    vxr_status status = reader->unpacked ? VXR_OK : VXR_ERROR_MEMORY;
    if (status == VXR_OK &&
        lzf_decompress(body.start + sizeof sizes, sizes[0], by_field, sizes[1]) != sizes[1])
        status = vxr_fail(VXR_ERROR_FORMAT, "%s is damaged: its points cannot be decompressed",
                          reader->name);
    if (status == VXR_OK) {
        interleave(header, by_field, count, step, reader->unpacked);
        reader->body = (vxr_chars){reader->unpacked, sizes[1]};
    }
    vxr_free(by_field);
    return status;
}

static vxr_status count_points(const vxr_cloud_reader *reader, const pcd_header *header,
                               size_t *count)
{
    const size_t grid = header->width * header->height;
    *count = header->has_points ? header->points : grid;
    if (header->width && grid != *count)
        return vxr_fail(VXR_ERROR_FORMAT, "%s has WIDTH %zu and HEIGHT %zu, but POINTS %zu",
                        reader->name, header->width, header->height, *count);
    return VXR_OK;
}

vxr_status vxr_pcd_parse(vxr_cloud_reader *reader)
{
    pcd_header header = {.height = 1};
    vxr_row row;
    while (!header.data.count) {
        if (!vxr_text_row(&reader->text, &row))
            return vxr_text_fail(&reader->text, "the header ends without DATA");
        VXR_TRY(read_line(reader, &header, &row));
    }
    const vxr_chars encoding = header.data.fields[1];
    const bool is_packed = vxr_chars_is(encoding, "binary_compressed");
    if (reader->is_ascii ? !vxr_chars_is(encoding, "ascii")
                         : !is_packed && !vxr_chars_is(encoding, "binary"))
        return vxr_text_fail(&reader->text,
                             "DATA is \"%.*s\"; it must be ascii, binary or binary_compressed",
                             VXR_CHARS(encoding));
    reader->format = reader->is_ascii ? "PCD ascii"
                     : is_packed      ? "PCD binary_compressed"
                                      : "PCD binary";

    size_t count;
    VXR_TRY(read_fields(reader, &header));
    VXR_TRY(count_points(reader, &header, &count));
    if (is_packed && count && count <= VXR_MAX_CLOUD_POINTS && reader->records.point_step)
        VXR_TRY(unpack(reader, &header, count));
    VXR_TRY(vxr_cloud_take_records(reader, count));
    if (reader->is_ascii && vxr_text_row(&reader->text, &row))
        return vxr_text_fail(&reader->text, "there are more rows than the header's %zu POINTS",
                             count);
    return VXR_OK;
}
