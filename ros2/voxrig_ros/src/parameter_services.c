/* What `ros2 param` and rqt call. */
#include <stdio.h>
#include <string.h>

#include <rcl_interfaces/msg/parameter.h>
#include <rcl_interfaces/msg/parameter_descriptor.h>
#include <rcl_interfaces/msg/parameter_type.h>
#include <rcl_interfaces/msg/parameter_value.h>
#include <rcl_interfaces/msg/set_parameters_result.h>
#include <rcl_interfaces/srv/describe_parameters.h>
#include <rcl_interfaces/srv/get_parameter_types.h>
#include <rcl_interfaces/srv/get_parameters.h>
#include <rcl_interfaces/srv/list_parameters.h>
#include <rcl_interfaces/srv/set_parameters.h>
#include <rcl_interfaces/srv/set_parameters_atomically.h>
#include <rosidl_runtime_c/primitives_sequence_functions.h>
#include <rosidl_runtime_c/string_functions.h>

#include "loop.h"
#include "parameters.h"

#define MSG(name) rcl_interfaces__msg__##name
#define SRV(name) rcl_interfaces__srv__##name
#define TYPE(name) rcl_interfaces__msg__ParameterType__PARAMETER_##name

typedef rosidl_runtime_c__String__Sequence names;

static vxr_status allocated(bool has_worked)
{
    return has_worked ? VXR_OK : out_of_memory();
}

static vxr_status assign(rosidl_runtime_c__String *string, const char *text)
{
    return allocated(rosidl_runtime_c__String__assign(string, text ? text : ""));
}

static uint8_t type_of(const parameter *row)
{
    static const uint8_t types[] = {
        [PARAMETER_BOOL] = TYPE(BOOL),
        [PARAMETER_INT] = TYPE(INTEGER),
        [PARAMETER_BYTES] = TYPE(INTEGER),
        [PARAMETER_NUMBER] = TYPE(DOUBLE),
        [PARAMETER_TEXT] = TYPE(STRING),
        [PARAMETER_TEXTS] = TYPE(STRING_ARRAY),
        [PARAMETER_NUMBERS] = TYPE(DOUBLE_ARRAY),
    };
    return row ? types[row->kind] : TYPE(NOT_SET);
}

/* Listing */

static uint64_t count_dots(const char *text)
{
    uint64_t count = 0;
    for (; *text; text++)
        count += *text == '.';
    return count;
}

static bool is_asked_for(const SRV(ListParameters_Request) * request, const char *name)
{
    const uint64_t depth = request->depth ? request->depth : UINT64_MAX;
    for (size_t i = 0; i < request->prefixes.size; i++) {
        const char *prefix = request->prefixes.data[i].data;
        const size_t length = strlen(prefix);
        if (strncmp(name, prefix, length) == 0 &&
            (!name[length] || (name[length] == '.' && count_dots(name + length + 1) < depth)))
            return true;
    }
    return !request->prefixes.size && count_dots(name) < depth;
}

/* The list has room. */
static vxr_status add_once(names *list, const char *name, size_t length)
{
    for (size_t i = 0; i < list->size; i++)
        if (list->data[i].size == length && strncmp(list->data[i].data, name, length) == 0)
            return VXR_OK;
    return allocated(rosidl_runtime_c__String__assignn(&list->data[list->size++], name, length));
}

static vxr_status list(void *data, const void *request, void *response)
{
    const parameter_table *table = ((const node *)data)->parameters;
    MSG(ListParametersResult) *result = &((SRV(ListParameters_Response) *)response)->result;
    VXR_TRY(allocated(rosidl_runtime_c__String__Sequence__init(&result->names, table->count) &&
                      rosidl_runtime_c__String__Sequence__init(&result->prefixes, table->count)));
    result->names.size = result->prefixes.size = 0;
    for (const parameter *row = table->rows; row < table->rows + table->count; row++) {
        if (row->kind == PARAMETER_UNSUPPORTED || !is_asked_for(request, row->name))
            continue;
        VXR_TRY(add_once(&result->names, row->name, strlen(row->name)));
        const char *dot = strrchr(row->name, '.');
        if (dot)
            VXR_TRY(add_once(&result->prefixes, row->name, (size_t)(dot - row->name)));
    }
    return VXR_OK;
}

/* Reading */

static vxr_status read_texts(const text_list *texts, names *out)
{
    VXR_TRY(allocated(rosidl_runtime_c__String__Sequence__init(out, (size_t)texts->count)));
    for (int i = 0; i < texts->count; i++)
        VXR_TRY(assign(&out->data[i], texts->items[i]));
    return VXR_OK;
}

static vxr_status read_numbers(const number_list *numbers, rosidl_runtime_c__double__Sequence *out)
{
    VXR_TRY(allocated(rosidl_runtime_c__double__Sequence__init(out, (size_t)numbers->count)));
    for (int i = 0; i < numbers->count; i++)
        out->data[i] = numbers->items[i];
    return VXR_OK;
}

static vxr_status read_value(const parameter *row, MSG(ParameterValue) * out)
{
    out->type = type_of(row);
    switch (row ? row->kind : PARAMETER_UNSUPPORTED) {
    case PARAMETER_BOOL:
        out->bool_value = *(bool *)row->value;
        break;
    case PARAMETER_INT:
        out->integer_value = *(int *)row->value;
        break;
    case PARAMETER_BYTES:
        out->integer_value = (int64_t) * (size_t *)row->value;
        break;
    case PARAMETER_NUMBER:
        out->double_value = *(double *)row->value != 0 ? *(double *)row->value : row->zero_means;
        break;
    case PARAMETER_TEXT:
        return assign(&out->string_value, *(const char **)row->value);
    case PARAMETER_TEXTS:
        return read_texts(row->value, &out->string_array_value);
    case PARAMETER_NUMBERS:
        return read_numbers(row->value, &out->double_array_value);
    case PARAMETER_UNSUPPORTED:
        break;
    }
    return VXR_OK;
}

static vxr_status get(void *node, const void *request, void *response)
{
    const names *asked = &((const SRV(GetParameters_Request) *)request)->names;
    MSG(ParameterValue__Sequence) *values = &((SRV(GetParameters_Response) *)response)->values;
    VXR_TRY(allocated(MSG(ParameterValue__Sequence__init)(values, asked->size)));
    for (size_t i = 0; i < asked->size; i++)
        VXR_TRY(read_value(parameter_named(node, asked->data[i].data), &values->data[i]));
    return VXR_OK;
}

static vxr_status get_types(void *node, const void *request, void *response)
{
    const names *asked = &((const SRV(GetParameterTypes_Request) *)request)->names;
    rosidl_runtime_c__uint8__Sequence *types =
        &((SRV(GetParameterTypes_Response) *)response)->types;
    VXR_TRY(allocated(rosidl_runtime_c__uint8__Sequence__init(types, asked->size)));
    for (size_t i = 0; i < asked->size; i++)
        types->data[i] = type_of(parameter_named(node, asked->data[i].data));
    return VXR_OK;
}

static vxr_status describe(void *node, const void *request, void *response)
{
    const names *asked = &((const SRV(DescribeParameters_Request) *)request)->names;
    MSG(ParameterDescriptor__Sequence) *all =
        &((SRV(DescribeParameters_Response) *)response)->descriptors;
    VXR_TRY(allocated(MSG(ParameterDescriptor__Sequence__init)(all, asked->size)));
    for (size_t i = 0; i < asked->size; i++) {
        const parameter *row = parameter_named(node, asked->data[i].data);
        all->data[i].type = type_of(row);
        all->data[i].read_only = row && !row->on_set;
        VXR_TRY(assign(&all->data[i].name, asked->data[i].data));
        VXR_TRY(assign(&all->data[i].description, row ? row->description : NULL));
    }
    return VXR_OK;
}

/* Setting. Only switches can change. */

static vxr_status check_change(const node *node, const MSG(Parameter) * change)
{
    const char *name = change->name.data;
    const parameter *row = parameter_named(node, name);
    if (!row)
        return vxr_fail(VXR_ERROR_ARGUMENT, "there is no parameter %s", name);
    if (!row->on_set)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is fixed once the node has started. Save the map, and start again with "
                        "-p %s:=VALUE -p resume:=MAP",
                        name, name);
    if (row->kind != PARAMETER_BOOL || change->value.type != TYPE(BOOL))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s must be true or false", name);
    return VXR_OK;
}

static vxr_status change_all(const node *node, const MSG(Parameter) * changes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        VXR_TRY(check_change(node, &changes[i]));
    for (size_t i = 0; i < count; i++) {
        const parameter *row = parameter_named(node, changes[i].name.data);
        *(bool *)row->value = changes[i].value.bool_value;
        VXR_TRY(row->on_set(row->data));
    }
    return VXR_OK;
}

static vxr_status tell(MSG(SetParametersResult) * result, vxr_status status)
{
    result->successful = status == VXR_OK;
    return assign(&result->reason, status ? vxr_message() : NULL);
}

static vxr_status set(void *node, const void *request, void *response)
{
    const MSG(Parameter__Sequence) *changes =
        &((const SRV(SetParameters_Request) *)request)->parameters;
    MSG(SetParametersResult__Sequence) *results =
        &((SRV(SetParameters_Response) *)response)->results;
    VXR_TRY(allocated(MSG(SetParametersResult__Sequence__init)(results, changes->size)));
    for (size_t i = 0; i < changes->size; i++)
        VXR_TRY(tell(&results->data[i], change_all(node, &changes->data[i], 1)));
    return VXR_OK;
}

static vxr_status set_atomically(void *node, const void *request, void *response)
{
    const MSG(Parameter__Sequence) *changes =
        &((const SRV(SetParametersAtomically_Request) *)request)->parameters;
    return tell(&((SRV(SetParametersAtomically_Response) *)response)->result,
                change_all(node, changes->data, changes->size));
}

static vxr_status start(void *self, node *node)
{
    (void)self;
    const struct {
        const char *name;
        service_type type;
        service_handler *handle;
    } services[] = {
        {"~/list_parameters", SERVICE_TYPE(rcl_interfaces, ListParameters), list},
        {"~/get_parameters", SERVICE_TYPE(rcl_interfaces, GetParameters), get},
        {"~/get_parameter_types", SERVICE_TYPE(rcl_interfaces, GetParameterTypes), get_types},
        {"~/describe_parameters", SERVICE_TYPE(rcl_interfaces, DescribeParameters), describe},
        {"~/set_parameters", SERVICE_TYPE(rcl_interfaces, SetParameters), set},
        {"~/set_parameters_atomically", SERVICE_TYPE(rcl_interfaces, SetParametersAtomically),
         set_atomically},
    };
    loop *loop = NULL;
    VXR_TRY(loop_create(&loop, node, "parameters", 60, NULL, node));
    for (size_t i = 0; i < COUNT_OF(services); i++)
        VXR_TRY(loop_serve(loop, services[i].name, services[i].type, services[i].handle));
    return VXR_OK;
}

const part parameter_services_part = {.start = start};
