/* .ply: a header that lists elements and their properties, and then the elements in that order.
 * Only the vertices are read. */
#include <string.h>

#include "cloud_reader.h"

enum {
    MOST_PROPERTIES = 64 /* of an element that comes before the vertices */
};

typedef struct ply_property {
    vxr_value_type type, length_type; /* the second only for a list */
} ply_property;

typedef struct ply_element {
    vxr_chars name;
    size_t count;
    int property_count;
    ply_property properties[MOST_PROPERTIES];
} ply_element;

static vxr_status read_type(const vxr_text *text, vxr_chars word, vxr_value_type *type)
{
    static const char *const names[] = {
        [VXR_VALUE_S8] = "char int8",      [VXR_VALUE_U8] = "uchar uint8",
        [VXR_VALUE_S16] = "short int16",   [VXR_VALUE_U16] = "ushort uint16",
        [VXR_VALUE_S32] = "int int32",     [VXR_VALUE_U32] = "uint uint32",
        [VXR_VALUE_F32] = "float float32", [VXR_VALUE_F64] = "double float64",
        [VXR_VALUE_S64] = "int64",         [VXR_VALUE_U64] = "uint64"};
    const vxr_simple_name name = vxr_chars_simplify(word);
    for (*type = VXR_VALUE_S8; *type <= VXR_VALUE_U64; ++*type)
        if (vxr_name_among(name.text, strlen(name.text), names[*type]))
            return VXR_OK;
    return vxr_text_fail(text, "\"%.*s\" is no type of a .ply", VXR_CHARS(word));
}

static bool is_vertex(const ply_element *element)
{
    return vxr_chars_is(element->name, "vertex");
}

/* "property TYPE NAME", or "property list LENGTH_TYPE TYPE NAME". */
static vxr_status read_property(vxr_cloud_reader *reader, ply_element *element, const vxr_row *row)
{
    const vxr_text *text = &reader->text;
    const bool is_list = row->count > 1 && vxr_chars_is(row->fields[1], "list");
    if (!element->name.length || row->count < (is_list ? 5 : 3))
        return vxr_text_fail(text, "a property needs an element before it, a type and a name");
    ply_property property = {0};
    if (is_list)
        VXR_TRY(read_type(text, row->fields[2], &property.length_type));
    VXR_TRY(read_type(text, row->fields[is_list ? 3 : 1], &property.type));
    if (is_vertex(element) && is_list)
        return vxr_text_fail(text, "vertices with a list, here %.*s, are not supported",
                             VXR_CHARS(row->fields[4]));
    if (is_vertex(element))
        vxr_cloud_add_field(reader, row->fields[2], property.type, 1);
    else if (element->property_count == MOST_PROPERTIES)
        return vxr_text_fail(text, "%.*s has more than %d properties", VXR_CHARS(element->name),
                             MOST_PROPERTIES);
    else
        element->properties[element->property_count++] = property;
    return VXR_OK;
}

static bool skip_bytes(vxr_chars *body, uint64_t count, size_t size)
{
    if (count > body->length / size)
        return false;
    *body = (vxr_chars){body->start + count * size, body->length - count * size};
    return true;
}

static bool skip_property(vxr_chars *body, ply_property property, bool big_endian)
{
    const char *at = body->start;
    const size_t size = vxr_value_size(property.length_type);
    uint64_t length = size == 0;
    if (!skip_bytes(body, size, 1))
        return false;
    for (size_t i = 0; i < size; i++)
        length = length << 8 | (uint8_t)at[big_endian ? i : size - 1 - i];
    return skip_bytes(body, length, vxr_value_size(property.type));
}

/* In a binary file at once; in an ASCII one, `rows` are skipped when the header has ended. */
static vxr_status skip_element(vxr_cloud_reader *reader, const ply_element *element, size_t *rows)
{
    const size_t count = element->property_count ? element->count : 0;
    *rows += count;
    for (size_t i = 0; !reader->is_ascii && i < count; i++)
        for (int k = 0; k < element->property_count; k++)
            if (!skip_property(&reader->body, element->properties[k], reader->records.big_endian))
                return vxr_fail(VXR_ERROR_FORMAT, "%s is cut short: it ends before its vertices",
                                reader->name);
    return VXR_OK;
}

static vxr_status read_format(vxr_cloud_reader *reader, const vxr_row *row)
{
    static const char *const formats[] = {"PLY ascii", "PLY binary_little_endian",
                                          "PLY binary_big_endian"};
    for (int i = 0; i < 3 && row->count > 1; i++) {
        if (vxr_chars_is(row->fields[1], formats[i] + strlen("PLY ")) &&
            reader->is_ascii == (i == 0)) {
            reader->format = formats[i];
            reader->records.big_endian = i == 2;
            return VXR_OK;
        }
    }
    return vxr_text_fail(&reader->text,
                         "the format must be ascii, binary_little_endian or binary_big_endian");
}

typedef struct ply_header {
    ply_element element; /* the one being listed */
    bool has_vertices;
    size_t vertices, rows_before;
} ply_header;

static vxr_status start_element(vxr_cloud_reader *reader, ply_header *header, const vxr_row *row)
{
    ply_element *element = &header->element;
    if (!header->has_vertices)
        VXR_TRY(skip_element(reader, element, &header->rows_before));
    if (row->count != 3 || !reader->format)
        return vxr_text_fail(&reader->text,
                             "an element needs the format before it, a name and a count");
    *element = (ply_element){.name = row->fields[1]};
    VXR_TRY(vxr_cloud_count(&reader->text, row->fields[2], &element->count));
    if (vxr_chars_is(element->name, "face"))
        reader->faces = element->count;
    if (!is_vertex(element))
        return VXR_OK;
    if (header->has_vertices)
        return vxr_text_fail(&reader->text, "the vertices are listed twice");
    header->has_vertices = true;
    header->vertices = element->count;
    return VXR_OK;
}

vxr_status vxr_ply_parse(vxr_cloud_reader *reader)
{
    vxr_text *text = &reader->text;
    ply_header header = {0};
    vxr_row row;
    for (;;) {
        if (!vxr_text_row(text, &row))
            return vxr_text_fail(text, "the header ends without end_header");
        const vxr_chars keyword = row.fields[0];
        if (vxr_chars_is(keyword, "end_header"))
            break;
        if (vxr_chars_is(keyword, "format"))
            VXR_TRY(read_format(reader, &row));
        else if (vxr_chars_is(keyword, "element"))
            VXR_TRY(start_element(reader, &header, &row));
        else if (vxr_chars_is(keyword, "property"))
            VXR_TRY(read_property(reader, &header.element, &row));
        else if (!vxr_chars_is(keyword, "ply") && !vxr_chars_is(keyword, "comment") &&
                 !vxr_chars_is(keyword, "obj_info"))
            return vxr_text_fail(text, "\"%.*s\" is no keyword of a .ply's header",
                                 VXR_CHARS(keyword));
    }
    if (!header.has_vertices)
        return vxr_fail(VXR_ERROR_FORMAT, "%s has no element named vertex", reader->name);
    for (size_t i = 0; reader->is_ascii && i < header.rows_before; i++)
        if (!vxr_text_row(text, &row))
            return vxr_text_fail(text, "the file ends before its vertices");
    VXR_TRY(vxr_cloud_take_records(reader, header.vertices));
    if (reader->is_ascii && is_vertex(&header.element) && vxr_text_row(text, &row))
        return vxr_text_fail(text, "there are more rows than the header's %zu vertices",
                             header.vertices);
    return VXR_OK;
}
