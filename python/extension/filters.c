#include "options.h"

OBJECT_KIND(difference, vxr_difference_destroy)
OBJECT_KIND(depth_filter, vxr_depth_filter_destroy)

FUNCTION(median)
{
    vxr_stream *stream;
    vxr_image source, target;
    vxr_median_options options = VXR_SIZED(vxr_median_options);
    PARSE("O&KK(ii)O&(ii)idO&O&i", to_stream, &stream, &source.id, &target.id, &options.width,
          &options.height, to_bool, &options.anchored, &options.anchor_x, &options.anchor_y,
          &options.border, &options.border_value, to_bool, &options.ignore_zero, to_bool,
          &options.depth, &options.even);
    return none_if(CALL(vxr_median(stream, source, target, &options)));
}

FUNCTION(difference_create)
{
    vxr_device *device;
    vxr_pixels shape;
    vxr_difference_options options = VXR_SIZED(vxr_difference_options);
    PARSE("O&O&idO&i", to_device, &device, to_pixels, &shape, &options.follow, &options.rate,
          to_bool, &options.depth, &options.bits);
    vxr_difference *difference = NULL;
    if (!CALL(vxr_difference_create(&difference, device, shape.width, shape.height, shape.format,
                                    &options)))
        return NULL;
    return capsule_of(&difference_kind, difference, NULL);
}

#define WITH_ONE_IMAGE(name)                                                                       \
    FUNCTION(name)                                                                                 \
    {                                                                                              \
        vxr_stream *stream;                                                                        \
        vxr_difference *difference;                                                                \
        vxr_image image;                                                                           \
        PARSE("O&O&K", to_stream, &stream, to_difference, &difference, &image.id);                 \
        return none_if(CALL(vxr_##name(stream, difference, image)));                               \
    }
WITH_ONE_IMAGE(difference_set_reference)
WITH_ONE_IMAGE(difference_get_reference)

#define WITH_TWO_IMAGES(name)                                                                      \
    FUNCTION(name)                                                                                 \
    {                                                                                              \
        vxr_stream *stream;                                                                        \
        vxr_difference *difference;                                                                \
        vxr_image source, target;                                                                  \
        PARSE("O&O&KK", to_stream, &stream, to_difference, &difference, &source.id, &target.id);   \
        return none_if(CALL(vxr_##name(stream, difference, source, target)));                      \
    }
WITH_TWO_IMAGES(difference_subtract)
WITH_TWO_IMAGES(difference_absolute)
WITH_TWO_IMAGES(difference_residual)
WITH_TWO_IMAGES(difference_restore)

FUNCTION(difference_mask)
{
    vxr_stream *stream;
    vxr_difference *difference;
    vxr_image frame, mask;
    vxr_mask_options options = VXR_SIZED(vxr_mask_options);
    PARSE("O&O&KKdKKi", to_stream, &stream, to_difference, &difference, &frame.id, &mask.id,
          &options.threshold, &options.block_counts.id, &options.block_sums.id, &options.block);
    return none_if(CALL(vxr_difference_mask(stream, difference, frame, mask, &options)));
}

FUNCTION(depth_filter_create)
{
    vxr_device *device;
    vxr_pixels shape;
    vxr_depth_filter_options options;
    PARSE("O&O&O&", to_device, &device, to_pixels, &shape, to_depth_filter_options, &options);
    if (!vxr_depth_filter_options_imply(&options))
        options.remove_flying = options.spatial = options.temporal = true;
    vxr_depth_filter *filter = NULL;
    if (!CALL(vxr_depth_filter_create(&filter, device, shape.width, shape.height, shape.format,
                                      &options)))
        return NULL;
    return capsule_of(&depth_filter_kind, filter, NULL);
}

FUNCTION(depth_filter_apply)
{
    vxr_stream *stream;
    vxr_depth_filter *filter;
    vxr_image depth, target;
    PARSE("O&O&KK", to_stream, &stream, to_depth_filter, &filter, &depth.id, &target.id);
    return none_if(CALL(vxr_depth_filter_apply(stream, filter, depth, target)));
}

FUNCTION(depth_filter_reset)
{
    vxr_stream *stream;
    vxr_depth_filter *filter;
    PARSE("O&O&", to_stream, &stream, to_depth_filter, &filter);
    return none_if(CALL(vxr_depth_filter_reset(stream, filter)));
}

PyMethodDef filter_functions[] = {ENTRY(median),
                                  ENTRY(depth_filter_create),
                                  ENTRY(depth_filter_apply),
                                  ENTRY(depth_filter_reset),
                                  ENTRY(difference_create),
                                  ENTRY(difference_set_reference),
                                  ENTRY(difference_get_reference),
                                  ENTRY(difference_subtract),
                                  ENTRY(difference_absolute),
                                  ENTRY(difference_residual),
                                  ENTRY(difference_restore),
                                  ENTRY(difference_mask),
                                  {0}};
