#include "sensor_options.h"

#include <string.h>

bool vxr_is_same_name(const char *one, const char *other)
{
    return strcmp(one + (*one == '/'), other + (*other == '/')) == 0;
}

vxr_status vxr_override_rays(vxr_ray_options *rays, const vxr_ray_options *given)
{
    vxr_ray_options over;
    VXR_TRY(VXR_READ_OPTIONS(&over, given));
    VXR_OVERRIDE(rays->min_range, over.min_range);
    VXR_OVERRIDE(rays->max_range, over.max_range);
    VXR_OVERRIDE(rays->free_range, over.free_range);
    VXR_OVERRIDE(rays->margin, over.margin);
    return VXR_OK;
}

vxr_status vxr_add_given_filters(vxr_filter_chain *chain, const vxr_rig_player_options *options)
{
    if (options->median)
        vxr_filter_chain_add_median(chain, options->median,
                                    options->median_height ? options->median_height
                                                           : options->median);
    if (!options->clean_up)
        return VXR_OK;
    vxr_depth_filter_options *clean_up = vxr_filter_chain_add_clean_up(chain);
    VXR_TRY(VXR_READ_OPTIONS(clean_up, options->clean_up));
    clean_up->struct_size = sizeof *clean_up;
    return VXR_OK;
}

void vxr_fit_matching(vxr_stereo_options *matching, const vxr_sensor *sensor)
{
    matching->struct_size = sizeof *matching;
    if (!matching->disparities && !matching->min_disparity)
        matching->disparities = sensor->disparities;
}

vxr_rig_camera_options vxr_camera_options_for(const vxr_sensor *sensor,
                                              const vxr_filter_chain *chain,
                                              const vxr_stereo_options *matching)
{
    vxr_rig_camera_options options = {
        .struct_size = sizeof options,
        .name = sensor->name,
        .mounting = sensor->mounting,
        .is_lidar = sensor->kind == VXR_SENSOR_POINTS,
        .colour_intrinsics = sensor->colour_intrinsics,
        .colour_mounting = sensor->colour_mounting,
    };
    if (!options.is_lidar) {
        options.format = sensor->format;
        options.filters = chain->links;
        options.filter_count = chain->count;
    }
    if (sensor->kind == VXR_SENSOR_DEPTH) {
        options.intrinsics = &sensor->intrinsics;
        options.depth_scale = sensor->depth_scale;
    } else if (sensor->kind == VXR_SENSOR_STEREO) {
        options.stereo = sensor->stereo;
        options.right_format = sensor->right_format;
        options.matching = matching;
    }
    return options;
}
