#include "fields.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_KEYS = 64
};

vxr_status vxr_field_text(const vxr_yaml *node, const vxr_field *field)
{
    return vxr_yaml_text(node, field->target);
}

vxr_status vxr_field_flag(const vxr_yaml *node, const vxr_field *field)
{
    return vxr_yaml_flag(node, field->target);
}

vxr_status vxr_field_word(const vxr_yaml *node, const vxr_field *field)
{
    char choices[300] = "";
    for (int i = 0; field->words[i]; i++) {
        if (node->text && strcasecmp(node->text, field->words[i]) == 0) {
            *(int *)field->target = i;
            return VXR_OK;
        }
        vxr_append(choices, sizeof choices, "%s%s", i ? ", " : "", field->words[i]);
    }
    return vxr_yaml_fail(node, "%s is \"%.80s\"; it must be one of %s", field->key,
                         node->text ? node->text : "...", choices);
}

vxr_status vxr_field_integer(const vxr_yaml *node, const vxr_field *field)
{
    return vxr_yaml_integer(node, (int)field->low, (int)field->high, field->target);
}

vxr_status vxr_field_or_off(const vxr_yaml *node, const vxr_field *field)
{
    if (!node->text || (strcasecmp(node->text, "off") != 0 && strcmp(node->text, "0") != 0))
        return vxr_field_integer(node, field);
    *(int *)field->target = -1;
    return VXR_OK;
}

vxr_status vxr_field_number(const vxr_yaml *node, const vxr_field *field)
{
    return vxr_yaml_number(node, field->target);
}

vxr_status vxr_field_positive(const vxr_yaml *node, const vxr_field *field)
{
    double *value = field->target;
    VXR_TRY(vxr_yaml_number(node, value));
    if (*value <= field->low)
        return vxr_yaml_fail(node, "%s is %s; it must be above %g", field->key, node->text,
                             field->low);
    if (field->high != 0 && *value > field->high)
        return vxr_yaml_fail(node, "%s is %s; it must be at most %g", field->key, node->text,
                             field->high);
    return VXR_OK;
}

vxr_status vxr_field_length(const vxr_yaml *node, const vxr_field *field)
{
    double *value = field->target;
    VXR_TRY(vxr_yaml_number(node, value));
    if (*value < 0)
        return vxr_yaml_fail(node, "%s is %s; it must not be negative", field->key, node->text);
    return VXR_OK;
}

vxr_status vxr_field_numbers(const vxr_yaml *node, const vxr_field *field)
{
    return vxr_yaml_numbers(node, field->target, (int)field->high, NULL);
}

vxr_status vxr_field_bytes(const vxr_yaml *node, const vxr_field *field)
{
    static const char units[] = "KMGkmg";
    const char *text = "";
    VXR_TRY(vxr_yaml_text(node, &text));
    vxr_chars digits = vxr_chars_of(text);
    const char *unit = strchr(units, text[digits.length - 1]);
    digits.length -= unit != NULL;
    double bytes;
    if (vxr_chars_number(digits, &bytes)) {
        bytes = ldexp(bytes, unit ? 10 * (int)((unit - units) % 3 + 1) : 0);
        if (bytes >= 1 && bytes < 0x1p62) {
            *(size_t *)field->target = (size_t)bytes;
            return VXR_OK;
        }
    }
    return vxr_yaml_fail(node, "%s is \"%.80s\"; it must be bytes, such as 512M", field->key, text);
}

static bool split_size(const vxr_yaml *node, vxr_chars sides[2])
{
    if (node->kind == VXR_YAML_LIST && node->count == 2 && node->items[0].text &&
        node->items[1].text) {
        sides[0] = vxr_chars_of(node->items[0].text);
        sides[1] = vxr_chars_of(node->items[1].text);
        return true;
    }
    if (!node->text)
        return false;
    const size_t cut = strcspn(node->text, "xX");
    sides[0] = (vxr_chars){node->text, cut};
    sides[1] = node->text[cut] ? vxr_chars_of(node->text + cut + 1) : sides[0];
    return true;
}

vxr_status vxr_field_size(const vxr_yaml *node, const vxr_field *field)
{
    vxr_chars sides[2];
    bool is_good = split_size(node, sides);
    for (int i = 0; i < 2 && is_good; i++) {
        int64_t side;
        is_good = vxr_chars_integer(vxr_chars_trim(sides[i]), &side) && side >= 1 &&
                  side <= (int64_t)field->high;
        if (is_good)
            ((int *)field->target)[i] = (int)side;
    }
    return is_good
               ? VXR_OK
               : vxr_yaml_fail(node, "%s must be N, WxH or [W, H], in whole numbers from 1 to %g",
                               field->key, field->high);
}

static int gather(const vxr_field *fields, const vxr_field **all, int count)
{
    for (; fields->key || fields->group; fields++) {
        if (fields->group)
            count = gather(fields->group, all, count);
        else if (count < MOST_KEYS)
            all[count++] = fields;
    }
    return count;
}

vxr_status vxr_fields_read(const vxr_yaml *map, const vxr_field *fields)
{
    if (!map || (map->text && !*map->text))
        return VXR_OK;
    const vxr_field *all[MOST_KEYS];
    const char *keys[MOST_KEYS + 1] = {NULL};
    const int count = gather(fields, all, 0);
    for (int i = 0; i < count; i++)
        keys[i] = all[i]->key;
    VXR_TRY(vxr_yaml_only_keys(map, keys));
    for (int item = 0; item < map->count; item++) {
        const vxr_yaml *node = &map->items[item];
        for (int i = 0; i < count; i++) {
            if (strcasecmp(node->key, keys[i]) != 0)
                continue;
            if (node != vxr_yaml_get(map, keys[i]))
                return vxr_yaml_fail(node, "%s is given twice", keys[i]);
            if (all[i]->read)
                VXR_TRY(all[i]->read(node, all[i]));
        }
    }
    return VXR_OK;
}

vxr_status vxr_yaml_blame(const vxr_yaml *node, vxr_status status)
{
    if (!status || !node)
        return status;
    return vxr_fail(status, "%s, line %d: %s%s%s", node->file, node->line,
                    node->key ? node->key : "", node->key ? ": " : "", vxr_message());
}
