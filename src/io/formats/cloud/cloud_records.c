/* From a header's fields and a file's body to binary records. */
#include <string.h>

#include "cloud_reader.h"

void vxr_cloud_add_field(vxr_cloud_reader *reader, vxr_chars name, vxr_value_type type,
                         size_t count)
{
    vxr_point_records *records = &reader->records;
    const bool is_padding = vxr_chars_is(name, "_"); /* PCL's, which its ASCII rows leave out */
    if (count == 1)
        vxr_point_layout_add(&records->layout, name, type, records->point_step);
    if (!is_padding)
        vxr_append(reader->fields, sizeof reader->fields, "%s%.*s", *reader->fields ? " " : "",
                   VXR_CHARS(name));
    records->point_step += count * (reader->is_ascii ? !is_padding : vxr_value_size(type));
}

vxr_status vxr_cloud_count(const vxr_text *text, vxr_chars field, size_t *count)
{
    int64_t value;
    if (!vxr_chars_integer(field, &value) || value < 0 || value > UINT32_MAX)
        return vxr_text_fail(text, "\"%.*s\" is not a count", VXR_CHARS(field));
    *count = (size_t)value;
    return VXR_OK;
}

/* ASCII */

enum {
    USED_FIELDS = sizeof(vxr_point_layout) / sizeof(vxr_point_field),
    VALUE_BYTES = 8,
};

/* A column that is of use, and how it is kept in the record. */
typedef struct kept_column {
    int column;
    enum {
        AS_REAL,
        AS_INTEGER,
        AS_FLOAT_BITS
    } form;
} kept_column;

/* Gives each field that is of use eight bytes of a new record. */
static int keep_columns(vxr_point_layout *layout, kept_column kept[USED_FIELDS])
{
    vxr_point_field *fields[USED_FIELDS] = {&layout->packed_colour};
    for (int i = 0; i < 3; i++) {
        fields[1 + i] = &layout->position[i];
        fields[4 + i] = &layout->channels[i];
        fields[7 + i] = &layout->times[i];
    }
    int count = 0;
    for (int i = 0; i < USED_FIELDS; i++) {
        vxr_point_field *field = fields[i];
        if (!field->type)
            continue;
        const bool is_packed = i == 0, is_position = i >= 1 && i < 4;
        const bool is_real =
            field->type == VXR_VALUE_F32 || field->type == VXR_VALUE_F64 || is_position;
        kept[count] =
            (kept_column){(int)VXR_MIN(field->offset, VXR_MAX_FIELDS), !is_real    ? AS_INTEGER
                                                                       : is_packed ? AS_FLOAT_BITS
                                                                                   : AS_REAL};
        field->type = is_packed ? VXR_VALUE_U32 : is_real ? VXR_VALUE_F64 : VXR_VALUE_S64;
        field->offset = VALUE_BYTES * (size_t)count++;
    }
    return count;
}

static vxr_status keep_value(const vxr_text *text, const vxr_row *row, kept_column kept, char *out)
{
    double real;
    VXR_TRY(vxr_row_numbers(text, row, kept.column, 1, &real));
    const vxr_chars field = row->fields[kept.column];
    int64_t whole;
    const bool is_whole = vxr_chars_integer(field, &whole);
    /* Some versions of PCL print an opaque colour's bits, and still call the field a float. */
    const bool holds_bits = kept.form == AS_FLOAT_BITS && is_whole && whole >= 0xFF000000;
    if (kept.form == AS_REAL) {
        memcpy(out, &real, sizeof real);
    } else if (kept.form == AS_INTEGER || holds_bits) {
        if (!is_whole && !(real > -9e18 && real < 9e18))
            return vxr_text_fail(text, "value %d, \"%.*s\", is not a whole number", kept.column + 1,
                                 VXR_CHARS(field));
        whole = is_whole ? whole : (int64_t)real;
        memcpy(out, &whole, sizeof whole);
    } else {
        const float bits = (float)real;
        memcpy(out, &bits, sizeof bits);
    }
    return VXR_OK;
}

static vxr_status take_rows(vxr_cloud_reader *reader, size_t count)
{
    vxr_text *text = &reader->text;
    vxr_point_records *records = &reader->records;
    const size_t columns = records->point_step, left = text->size - VXR_MIN(text->next, text->size);
    kept_column kept[USED_FIELDS];
    const int used = keep_columns(&records->layout, kept);
    records->point_step = VALUE_BYTES * (size_t)VXR_MAX(used, 1);
    /* A value takes two characters at least, so a header cannot claim memory with no rows. */
    const size_t room = VXR_MIN(count, (left + 1) / (2 * columns) + 1);
    if (!(reader->unpacked = vxr_alloc(room + 1, records->point_step, reader->name)))
        return VXR_ERROR_MEMORY;

    for (size_t i = 0; i < count; i++) {
        vxr_row row;
        if (i == room || !vxr_text_row(text, &row))
            return vxr_text_fail(text, "the file ends after %zu of its %zu points", i, count);
        if ((size_t)row.count != columns)
            return vxr_text_fail(text, "this row has %d values, and should have %zu", row.count,
                                 columns);
        char *record = reader->unpacked + i * records->point_step;
        for (int k = 0; k < used; k++)
            VXR_TRY(keep_value(text, &row, kept[k], record + VALUE_BYTES * (size_t)k));
    }
    records->data = (vxr_chars){reader->unpacked, count * records->point_step};
    return VXR_OK;
}

vxr_status vxr_cloud_take_records(vxr_cloud_reader *reader, size_t count)
{
    vxr_point_records *records = &reader->records;
    if (count > VXR_MAX_CLOUD_POINTS)
        return vxr_fail(VXR_ERROR_LIMIT, "%s has %zu points, and the limit is %zu", reader->name,
                        count, VXR_MAX_CLOUD_POINTS);
    const vxr_point_field *position = records->layout.position;
    if (!position[0].type || !position[1].type || !position[2].type)
        return vxr_fail(VXR_ERROR_FORMAT, "%s has no x, y and z; its fields are: %s", reader->name,
                        reader->fields);
    records->width = count;
    records->height = 1;
    if (reader->is_ascii)
        return take_rows(reader, count);
    const size_t whole = reader->body.length / records->point_step;
    if (whole < count)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is cut short: it ends after %zu of its %zu points",
                        reader->name, whole, count);
    records->data = (vxr_chars){reader->body.start, count * records->point_step};
    return VXR_OK;
}
