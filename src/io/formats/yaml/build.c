/* Trees that are made node by node, and INI files as such trees. */
#include <string.h>

#include "tree.h"

static vxr_status copy_span(char **copy, vxr_chars span)
{
    *copy = vxr_alloc(span.length + 1, 1, "a file's values");
    if (!*copy)
        return VXR_ERROR_MEMORY;
    memcpy(*copy, span.start, span.length);
    return VXR_OK;
}

vxr_status vxr_yaml_create(vxr_yaml **root, const vxr_text *text)
{
    *root = vxr_alloc(1, sizeof **root, "a file's values");
    if (!*root)
        return VXR_ERROR_MEMORY;
    **root = (vxr_yaml){.kind = VXR_YAML_MAP, .file = text->name, .line = 1};
    return VXR_OK;
}

vxr_status vxr_yaml_check_key(const vxr_yaml *map, const vxr_yaml *item)
{
    if (map->count > VXR_MAX_YAML_KEYS)
        return vxr_yaml_fail(item, "there are more than %d keys in one map", VXR_MAX_YAML_KEYS);
    for (const vxr_yaml *other = map->items; other < item; other++)
        if (strcmp(other->key, item->key) == 0)
            return vxr_yaml_fail(item, "%.80s is already given on line %d", item->key, other->line);
    return VXR_OK;
}

vxr_status vxr_yaml_add(vxr_yaml *parent, vxr_chars key, int line, vxr_yaml **item)
{
    const size_t count = (size_t)parent->count;
    if ((count & (count - 1)) == 0) { /* the room doubles at each power of two */
        vxr_yaml *items =
            vxr_realloc(parent->items, VXR_MAX(2 * count, 1), sizeof *items, "a file's values");
        if (!items)
            return VXR_ERROR_MEMORY;
        parent->items = items;
    }
    *item = &parent->items[parent->count++];
    **item = (vxr_yaml){.kind = VXR_YAML_MAP, .file = parent->file, .line = line};
    if (parent->kind == VXR_YAML_LIST)
        return VXR_OK;
    VXR_TRY(copy_span(&(*item)->key, key));
    return vxr_yaml_check_key(parent, *item);
}

static vxr_status set_scalar(vxr_yaml *node, vxr_chars value)
{
    node->kind = VXR_YAML_SCALAR;
    return copy_span(&node->text, value);
}

vxr_status vxr_yaml_set(vxr_yaml *node, vxr_chars value)
{
    vxr_row row;
    double number;
    value = vxr_chars_trim(value);
    vxr_row_split(&row, value);
    if (row.count == 1)
        return set_scalar(node, row.fields[0]);
    /* Alone, a number with a decimal comma looks like two. */
    if (!row.count || vxr_chars_number(value, &number) || !vxr_chars_number(row.fields[0], &number))
        return set_scalar(node, value);
    /* A list that is cut here is still too long for anything that reads one. */
    node->kind = VXR_YAML_LIST;
    for (int i = 0; i < VXR_MIN(row.count, VXR_MAX_FIELDS); i++) {
        vxr_yaml *item;
        VXR_TRY(vxr_yaml_add(node, vxr_chars_of(""), node->line, &item));
        VXR_TRY(set_scalar(item, row.fields[i]));
    }
    return VXR_OK;
}

static vxr_status read_ini(vxr_yaml *root, vxr_text *text)
{
    vxr_yaml *section = root;
    for (vxr_chars line; vxr_text_line(text, &line);) {
        const char *end = line.start + line.length, *equals = memchr(line.start, '=', line.length);
        if (line.start[0] == '[' && end[-1] == ']') {
            const vxr_chars name = vxr_chars_trim((vxr_chars){line.start + 1, line.length - 2});
            VXR_TRY(vxr_yaml_add(root, name, text->line, &section));
        } else if (equals && line.start[0] != ';') {
            vxr_yaml *item;
            const vxr_chars key =
                vxr_chars_trim((vxr_chars){line.start, (size_t)(equals - line.start)});
            VXR_TRY(vxr_yaml_add(section, key, text->line, &item));
            VXR_TRY(vxr_yaml_set(item, (vxr_chars){equals + 1, (size_t)(end - equals - 1)}));
        } else if (root->count && line.start[0] != ';') { /* a title may come first */
            return vxr_text_fail(text, "\"%.*s\" is neither [SECTION] nor KEY = VALUE",
                                 VXR_CHARS(line));
        }
    }
    return VXR_OK;
}

vxr_status vxr_yaml_from_ini(vxr_yaml **root, vxr_text *text)
{
    VXR_TRY(vxr_yaml_create(root, text));
    const vxr_status status = read_ini(*root, text);
    if (status != VXR_OK)
        vxr_yaml_destroy(root);
    return status;
}
