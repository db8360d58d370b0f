/* Typed values from a tree, with messages that name the line and the key. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tree.h"

void vxr_yaml_complain(const vxr_yaml *node, const char *format, ...)
{
    char complaint[800];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    vxr_fail(VXR_ERROR_FORMAT, "%s, line %d: %s", node->file, node->line, complaint);
}

static const char *name_of(const vxr_yaml *node)
{
    return node->key ? node->key : "a value";
}

static vxr_status refuse(const vxr_yaml *node, const char *expected)
{
    if (node->text && *node->text)
        return vxr_yaml_fail(node, "%s is \"%.80s\"; it must be %s", name_of(node), node->text,
                             expected);
    const char *const kinds[] = {"empty", "a list", "a map"};
    return vxr_yaml_fail(node, "%s is %s; it must be %s", name_of(node), kinds[node->kind],
                         expected);
}

const vxr_yaml *vxr_yaml_get(const vxr_yaml *map, const char *key)
{
    const vxr_yaml *found = NULL;
    for (int i = 0; map && map->kind == VXR_YAML_MAP && i < map->count; i++) {
        const vxr_yaml *item = &map->items[i];
        if (strcmp(item->key, key) == 0)
            return item;
        if (!found && vxr_chars_is(vxr_chars_of(item->key), key))
            found = item;
    }
    return found;
}

static bool is_among(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (vxr_chars_is(vxr_chars_of(text), *words))
            return true;
    return false;
}

vxr_status vxr_yaml_only_keys(const vxr_yaml *map, const char *const *keys)
{
    if (map->kind != VXR_YAML_MAP)
        return refuse(map, "a map of keys and values");
    for (int i = 0; i < map->count; i++) {
        if (is_among(map->items[i].key, keys))
            continue;
        char known[600] = "";
        for (size_t k = 0; keys[k]; k++)
            vxr_append(known, sizeof known, "%s%s", k ? ", " : "", keys[k]);
        return vxr_yaml_fail(&map->items[i], "\"%.80s\" is not a key here; the keys are %s",
                             map->items[i].key, known);
    }
    return VXR_OK;
}

vxr_status vxr_yaml_text(const vxr_yaml *node, const char **value)
{
    if (!node)
        return VXR_OK;
    if (!node->text || !*node->text)
        return refuse(node, "text");
    *value = node->text;
    return VXR_OK;
}

vxr_status vxr_yaml_flag(const vxr_yaml *node, bool *value)
{
    static const char *const yes[] = {"true", "yes", "on", "1", NULL};
    static const char *const no[] = {"false", "no", "off", "0", NULL};
    if (!node)
        return VXR_OK;
    if (!node->text || (!is_among(node->text, yes) && !is_among(node->text, no)))
        return refuse(node, "true or false");
    *value = is_among(node->text, yes);
    return VXR_OK;
}

static bool is_number(const vxr_yaml *node, double *value)
{
    return node->text && vxr_chars_number(vxr_chars_of(node->text), value) && isfinite(*value);
}

vxr_status vxr_yaml_number(const vxr_yaml *node, double *value)
{
    double number;
    if (!node)
        return VXR_OK;
    if (!is_number(node, &number))
        return refuse(node, "a finite number");
    *value = number;
    return VXR_OK;
}

vxr_status vxr_yaml_integer(const vxr_yaml *node, int low, int high, int *value)
{
    double number;
    if (!node)
        return VXR_OK;
    if (!is_number(node, &number) || number != floor(number) || number < low || number > high) {
        char expected[64];
        snprintf(expected, sizeof expected, "a whole number from %d to %d", low, high);
        return refuse(node, expected);
    }
    *value = (int)number;
    return VXR_OK;
}

vxr_status vxr_yaml_numbers(const vxr_yaml *node, double *values, int capacity, int *count)
{
    if (!node)
        return VXR_OK;
    const vxr_yaml *list = node->kind == VXR_YAML_MAP ? vxr_yaml_get(node, "data") : node;
    if (!list || list->kind != VXR_YAML_LIST)
        return refuse(node, "a list of numbers");

    int total = 0;
    for (int i = 0; i < list->count; i++) {
        const vxr_yaml *item = &list->items[i];
        const bool is_row = item->kind == VXR_YAML_LIST;
        for (int k = 0; k < (is_row ? item->count : 1); k++) {
            if (total == capacity)
                return vxr_yaml_fail(node, "%s has more than %d numbers", name_of(node), capacity);
            vxr_yaml named = is_row ? item->items[k] : *item;
            named.key = node->key;
            if (!is_number(&named, &values[total++]))
                return refuse(&named, "a list of finite numbers");
        }
    }
    if (count)
        *count = total;
    else if (total != capacity)
        return vxr_yaml_fail(node, "%s has %d numbers, and needs %d", name_of(node), total,
                             capacity);
    return VXR_OK;
}
