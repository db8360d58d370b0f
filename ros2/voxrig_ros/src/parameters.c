#include "parameters.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <rcl_yaml_param_parser/parser.h>

#include "log.h"

vxr_status parameters_open(node *node)
{
    if (!(node->parameters = node_alloc(1, sizeof *node->parameters)))
        return VXR_ERROR_MEMORY;
    return rcl_checked(rcl_arguments_get_param_overrides(&node->context.global_arguments,
                                                         &node->parameters->given),
                       "read the parameters");
}

void parameters_close(node *node)
{
    if (!node->parameters)
        return;
    if (node->parameters->given)
        rcl_yaml_node_struct_fini(node->parameters->given);
    free(node->parameters->rows);
}

/* What the user gave */

/* In a file's name for a node, "*" is any one part between slashes, and "**" any number of them. */
static bool names_node(const char *pattern, const char *name)
{
    pattern += strspn(pattern, "/");
    name += strspn(name, "/");
    const size_t wanted = strcspn(pattern, "/"), length = strcspn(name, "/");
    if (wanted == 2 && strncmp(pattern, "**", 2) == 0)
        return names_node(pattern + 2, name) || (length && names_node(pattern, name + length));
    if (!wanted || !length)
        return wanted == length;
    const bool matches = (wanted == 1 && *pattern == '*') ||
                         (wanted == length && strncmp(pattern, name, length) == 0);
    return matches && names_node(pattern + wanted, name + length);
}

/* The next section from *index on that is meant for this node, or NULL. */
static const rcl_node_params_t *next_section(const node *node, size_t *index)
{
    const rcl_params_t *given = node->parameters->given;
    while (given && *index < given->num_nodes)
        if (names_node(given->node_names[(*index)++],
                       rcl_node_get_fully_qualified_name(&node->rcl)))
            return &given->params[*index - 1];
    return NULL;
}

/* As in rclcpp, the last one counts. */
static const rcl_variant_t *given_value(const node *node, const char *name)
{
    const rcl_variant_t *found = NULL;
    const rcl_node_params_t *section;
    for (size_t index = 0; (section = next_section(node, &index));)
        for (size_t i = 0; i < section->num_params; i++)
            if (strcmp(section->parameter_names[i], name) == 0)
                found = &section->parameter_values[i];
    return found;
}

bool parameter_is_given(const node *node, const char *name)
{
    return given_value(node, name);
}

/* Taking a value. Each says what it needs in place of the one that it got, or NULL. */

static const char *take_bool(bool *value, const rcl_variant_t *given)
{
    if (!given->bool_value)
        return "true or false";
    *value = *given->bool_value;
    return NULL;
}

static const char *take_int(int *value, const rcl_variant_t *given)
{
    if (!given->integer_value || *given->integer_value < INT_MIN || *given->integer_value > INT_MAX)
        return "a whole number";
    *value = (int)*given->integer_value;
    return NULL;
}

static const char *take_bytes(size_t *value, const rcl_variant_t *given)
{
    if (!given->integer_value || *given->integer_value < 0)
        return "a whole number of bytes";
    *value = (size_t)*given->integer_value;
    return NULL;
}

static const char *take_number(double *value, const rcl_variant_t *given)
{
    if (given->integer_value)
        *value = (double)*given->integer_value;
    else if (given->double_value && !isnan(*given->double_value))
        *value = *given->double_value;
    else
        return "a number";
    return NULL;
}

static const char *take_text(const char **value, const rcl_variant_t *given)
{
    if (!given->string_value)
        return "a text; put quotes around one that looks like a number";
    *value = *given->string_value ? given->string_value : NULL;
    return NULL;
}

/* rcl gives [] no type, and no value. */
static bool is_empty_list(const rcl_variant_t *given)
{
    return !given->bool_value && !given->integer_value && !given->double_value &&
           !given->string_value && !given->byte_array_value && !given->bool_array_value &&
           !given->integer_array_value && !given->double_array_value && !given->string_array_value;
}

static const char *take_texts(text_list *list, const rcl_variant_t *given)
{
    const rcutils_string_array_t *texts = given->string_array_value;
    if (texts)
        *list = (text_list){(const char *const *)texts->data, (int)texts->size};
    else if (given->string_value)
        *list = (text_list){(const char *const *)&given->string_value, *given->string_value != 0};
    else if (is_empty_list(given))
        *list = (text_list){0};
    else
        return "a list of texts";
    return NULL;
}

static const char *take_numbers(number_list *list, const rcl_variant_t *given)
{
    const rcl_double_array_t *numbers = given->double_array_value;
    if (numbers)
        *list = (number_list){numbers->values, (int)numbers->size};
    else if (is_empty_list(given))
        *list = (number_list){0};
    else
        return "a list of numbers with decimal points, such as [0.1, 2.0]";
    return NULL;
}

static const char *take(const parameter *row, const rcl_variant_t *given)
{
    switch (row->kind) {
    case PARAMETER_BOOL:
        return take_bool(row->value, given);
    case PARAMETER_INT:
        return take_int(row->value, given);
    case PARAMETER_BYTES:
        return take_bytes(row->value, given);
    case PARAMETER_NUMBER:
        return take_number(row->value, given);
    case PARAMETER_TEXT:
        return take_text(row->value, given);
    case PARAMETER_TEXTS:
        return take_texts(row->value, given);
    case PARAMETER_NUMBERS:
        return take_numbers(row->value, given);
    case PARAMETER_UNSUPPORTED:
        log_warning("the parameter %s is not supported: %s", row->name, row->description);
    }
    return NULL;
}

/* Declaring */

/* Whether a row's variable holds `given` already. Lists have no second names. */
static bool holds(const parameter *row, const rcl_variant_t *given)
{
    union {
        bool flag;
        int whole;
        size_t bytes;
        double number;
        const char *text;
        text_list list;
    } other = {0};
    if (take(&(parameter){row->name, row->kind, &other}, given))
        return false;
    const char *text = row->kind == PARAMETER_TEXT ? *(const char **)row->value : NULL;
    switch (row->kind) {
    case PARAMETER_BOOL:
        return other.flag == *(bool *)row->value;
    case PARAMETER_INT:
        return other.whole == *(int *)row->value;
    case PARAMETER_BYTES:
        return other.bytes == *(size_t *)row->value;
    case PARAMETER_NUMBER:
        return other.number == *(double *)row->value;
    case PARAMETER_TEXT:
        return text && other.text ? strcmp(text, other.text) == 0 : text == other.text;
    default:
        return false;
    }
}

static vxr_status apply(const node *node, const parameter *row)
{
    const rcl_variant_t *given = given_value(node, row->name);
    const char *needed = given ? take(row, given) : NULL;
    if (needed)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the parameter %s must be %s", row->name, needed);
    for (const parameter *twin = node->parameters->rows; given && row->value && twin < row;
         twin++) {
        const rcl_variant_t *also =
            twin->value == row->value ? given_value(node, twin->name) : NULL;
        if (also && !holds(twin, also))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s and %s are two names of one parameter, but their values differ",
                            twin->name, row->name);
    }
    return VXR_OK;
}

vxr_status parameters_declare(node *node, const parameter *rows, size_t count)
{
    parameter_table *table = node->parameters;
    parameter *grown = realloc(table->rows, (table->count + count) * sizeof *grown);
    if (!grown)
        return out_of_memory();
    table->rows = grown;
    for (size_t i = 0; i < count; i++) {
        table->rows[table->count] = rows[i];
        VXR_TRY(apply(node, &table->rows[table->count++]));
    }
    return VXR_OK;
}

static const parameter *row_named(const parameter_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->rows[i].name, name) == 0)
            return &table->rows[i];
    return NULL;
}

const parameter *parameter_named(const node *node, const char *name)
{
    const parameter *row = row_named(node->parameters, name);
    return row && row->kind != PARAMETER_UNSUPPORTED ? row : NULL;
}

void parameters_warn_of_unknown(const node *node)
{
    const rcl_node_params_t *section;
    bool has_section = false;
    for (size_t index = 0; (section = next_section(node, &index)); has_section = true)
        for (size_t i = 0; i < section->num_params; i++)
            if (!row_named(node->parameters, section->parameter_names[i]))
                log_warning(
                    "there is no parameter %s; `ros2 param list` shows those that there are",
                    section->parameter_names[i]);

    const rcl_params_t *given = node->parameters->given;
    if (given && given->num_nodes && !has_section)
        log_warning("the parameters are for %s, and so not for this node, which is %s",
                    given->node_names[0], rcl_node_get_fully_qualified_name(&node->rcl));
}
