/* A camera's `filters`: a list whose items are a filter's name, or its name and its settings. */
#include "plan.h"

void vxr_filter_chain_add_median(vxr_filter_chain *chain, int width, int height)
{
    vxr_median_options *median = &chain->medians[chain->count];
    *median = *VXR_OPTIONS(vxr_median_options, .width = width, .height = height);
    chain->links[chain->count++] = (vxr_rig_filter){VXR_RIG_MEDIAN, .median = median};
}

vxr_depth_filter_options *vxr_filter_chain_add_clean_up(vxr_filter_chain *chain)
{
    vxr_depth_filter_options *options = &chain->clean_ups[chain->count];
    *options = VXR_SIZED(vxr_depth_filter_options);
    chain->links[chain->count++] = (vxr_rig_filter){VXR_RIG_CLEAN_UP, .clean_up = options};
    return options;
}

static vxr_status read_median(const vxr_yaml *node, const vxr_field *field)
{
    int size[2] = {0};
    VXR_TRY(vxr_field_size(
        node, &(vxr_field){field->key, .target = size, .high = VXR_MAX_MEDIAN_WINDOW}));
    vxr_filter_chain_add_median(field->target, size[0], size[1]);
    return VXR_OK;
}

static vxr_status read_range(const vxr_yaml *node, const vxr_field *field)
{
    double range[2];
    VXR_TRY(vxr_yaml_numbers(node, range, 2, NULL));
    if (range[0] < 0 || range[0] >= range[1])
        return vxr_yaml_fail(node, "range must be [nearest, farthest], in metres");
    vxr_depth_filter_options *options = vxr_filter_chain_add_clean_up(field->target);
    options->min_depth = range[0];
    options->max_depth = range[1];
    return VXR_OK;
}

static vxr_status read_decimate(const vxr_yaml *node, const vxr_field *field)
{
    return vxr_yaml_integer(node, 1, VXR_MAX_DECIMATION,
                            &vxr_filter_chain_add_clean_up(field->target)->decimation);
}

static vxr_status read_flying(const vxr_yaml *node, const vxr_field *field)
{
    vxr_depth_filter_options *options = vxr_filter_chain_add_clean_up(field->target);
    options->remove_flying = true;
    const vxr_field fields[] = {{"step", vxr_field_positive, &options->flying_step, 0, 1}, {0}};
    return vxr_fields_read(node, fields);
}

static vxr_status read_spatial(const vxr_yaml *node, const vxr_field *field)
{
    vxr_depth_filter_options *options = vxr_filter_chain_add_clean_up(field->target);
    options->spatial = true;
    const vxr_field fields[] = {
        {"iterations", vxr_field_integer, &options->spatial_iterations, 1, 5},
        {"alpha", vxr_field_positive, &options->spatial_alpha, 0, 1},
        {"delta", vxr_field_positive, &options->spatial_delta},
        {"stereo", vxr_field_flag, &options->stereo},
        {0},
    };
    return vxr_fields_read(node, fields);
}

static vxr_status read_temporal(const vxr_yaml *node, const vxr_field *field)
{
    vxr_depth_filter_options *options = vxr_filter_chain_add_clean_up(field->target);
    int persistence = VXR_PERSIST_NEVER;
    const vxr_field fields[] = {
        {"alpha", vxr_field_positive, &options->temporal_alpha, 0, 1},
        {"delta", vxr_field_positive, &options->temporal_delta},
        {"persistence", vxr_field_integer, &persistence, VXR_PERSIST_NEVER, VXR_PERSIST_ALWAYS},
        {"stereo", vxr_field_flag, &options->stereo},
        {0},
    };
    VXR_TRY(vxr_fields_read(node, fields));
    options->temporal = true;
    options->persistence = (vxr_persistence)persistence;
    return VXR_OK;
}

static vxr_status read_fill(const vxr_yaml *node, const vxr_field *field)
{
    static const char *const sources[] = {"left", "farthest", "nearest", NULL};
    vxr_depth_filter_options *options = vxr_filter_chain_add_clean_up(field->target);
    int from = VXR_FILL_FARTHEST - VXR_FILL_LEFT;
    const vxr_field fields[] = {
        {"from", vxr_field_word, &from, .words = sources},
        {"radius", vxr_field_integer, &options->fill_radius, 1, VXR_MAX_CAMERA_SIDE},
        {0},
    };
    VXR_TRY(vxr_fields_read(node, fields));
    options->fill = (vxr_hole_fill)(VXR_FILL_LEFT + from);
    return VXR_OK;
}

static vxr_status read_item(const vxr_yaml *item, vxr_filter_chain *chain)
{
    const vxr_field filters[] = {
        {"median", read_median, chain},     {"range", read_range, chain},
        {"decimate", read_decimate, chain}, {"flying", read_flying, chain},
        {"spatial", read_spatial, chain},   {"temporal", read_temporal, chain},
        {"fill", read_fill, chain},         {0},
    };
    /* "- spatial" is "- spatial:" */
    vxr_yaml bare = {.file = item->file, .line = item->line, .key = item->text, .text = ""};
    const vxr_yaml named = {VXR_YAML_MAP, item->file, item->line, .count = 1, .items = &bare};
    if (item->text)
        return vxr_fields_read(&named, filters);
    if (item->kind != VXR_YAML_MAP || item->count != 1)
        return vxr_yaml_fail(item, "each item of filters is one filter, such as \"- median: 5\" or "
                                   "\"- spatial: {alpha: 0.4}\"");
    return vxr_fields_read(item, filters);
}

vxr_status vxr_field_chain(const vxr_yaml *node, const vxr_field *field)
{
    if (node->text && !*node->text)
        return VXR_OK;
    if (node->kind != VXR_YAML_LIST)
        return vxr_yaml_fail(node, "filters must be a list, with items such as \"- median: 5\"");
    if (node->count > VXR_MAX_RIG_FILTERS)
        return vxr_yaml_fail(node, "filters has %d items, and can have %d", node->count,
                             VXR_MAX_RIG_FILTERS);
    for (int i = 0; i < node->count; i++)
        VXR_TRY(read_item(&node->items[i], field->target));
    return VXR_OK;
}
