#include "rig/stages.h"

#include <math.h>

#include "base/common.h"

static vxr_pixels shape_of(const vxr_intrinsics *lens, vxr_format format)
{
    return (vxr_pixels){.width = lens->width, .height = lens->height, .format = format};
}

static vxr_status make_image(const vxr_stages *stages, vxr_image *image, vxr_pixels shape)
{
    return vxr_image_create(image, vxr_stream_device(stages->stream), shape.width, shape.height,
                            shape.format, VXR_OPTIONS(vxr_memory_options, .name = "a rig's stage"));
}

static vxr_status begin_with_depth(vxr_stages *stages, const vxr_rig_camera_options *options)
{
    if (options->matching || options->right_format)
        return vxr_fail(VXR_ERROR_ARGUMENT, "matching and right_format are for stereo pairs");
    VXR_TRY(vxr_intrinsics_check(options->intrinsics));
    stages->lens = *options->intrinsics;
    stages->format = options->format ? options->format : VXR_U16;
    if (stages->format != VXR_U16 && stages->format != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frames are %s, but depth is u16 or f32",
                        vxr_format_name(stages->format));
    const double usual_scale = stages->format == VXR_U16 ? 0.001 : 1;
    stages->depth_scale = options->depth_scale != 0 ? options->depth_scale : usual_scale;
    stages->view_count = 1;
    stages->views[0] = shape_of(&stages->lens, stages->format);
    return VXR_OK;
}

static vxr_status begin_with_pair(vxr_stages *stages, const vxr_rig_camera_options *options)
{
    if (options->depth_scale != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "depth_scale is for depth cameras; a stereo pair's "
                                            "scale is its baseline");
    VXR_TRY(VXR_READ_OPTIONS(&stages->matching, options->matching));
    stages->matching.struct_size = sizeof stages->matching;
    VXR_TRY(vxr_rectifier_create(&stages->rectifier, vxr_stream_device(stages->stream),
                                 options->stereo));
    stages->lens = vxr_rectifier_geometry(stages->rectifier)->camera;
    stages->format = VXR_F32;
    stages->depth_scale = 1;

    const vxr_format left = options->format ? options->format : VXR_U8;
    const vxr_format right = options->right_format ? options->right_format : left;
    stages->view_count = 2;
    stages->views[0] = shape_of(&options->stereo->left, left);
    stages->views[1] = shape_of(&options->stereo->right, right);
    for (vxr_lane *lane = stages->lanes; lane < stages->lanes + VXR_LANES; lane++) {
        VXR_TRY(make_image(stages, &lane->rectified[0], shape_of(&stages->lens, left)));
        VXR_TRY(make_image(stages, &lane->rectified[1], shape_of(&stages->lens, right)));
        VXR_TRY(make_image(stages, &lane->matched, shape_of(&stages->lens, VXR_F32)));
    }
    return VXR_OK;
}

static vxr_status add_median(const vxr_stages *stages, vxr_link *link,
                             const vxr_median_options *given)
{
    VXR_TRY(VXR_READ_OPTIONS(&link->median, given));
    link->median.struct_size = sizeof link->median;
    link->median.depth = true;
    return vxr_median_check(stages->format, &link->median);
}

static vxr_status add_clean_up(vxr_stages *stages, vxr_link *link,
                               const vxr_depth_filter_options *given)
{
    vxr_depth_filter_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    options.struct_size = sizeof options;
    options.depth_scale = stages->depth_scale;
    VXR_TRY(vxr_depth_filter_create(&link->clean_up, vxr_stream_device(stages->stream),
                                    stages->lens.width, stages->lens.height, stages->format,
                                    &options));
    return vxr_intrinsics_decimate(&stages->lens, options.decimation, &stages->lens);
}

static vxr_status add_link(vxr_stages *stages, const vxr_rig_filter *filter)
{
    const int index = stages->link_count++;
    if (filter->kind == VXR_RIG_MEDIAN)
        VXR_TRY(add_median(stages, &stages->links[index], filter->median));
    else if (filter->kind == VXR_RIG_CLEAN_UP)
        VXR_TRY(add_clean_up(stages, &stages->links[index], filter->clean_up));
    else
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "filter %d is of kind %d; the kinds are VXR_RIG_MEDIAN and VXR_RIG_CLEAN_UP", index,
            (int)filter->kind);
    for (vxr_lane *lane = stages->lanes; lane < stages->lanes + VXR_LANES; lane++)
        VXR_TRY(
            make_image(stages, &lane->filtered[index], shape_of(&stages->lens, stages->format)));
    return VXR_OK;
}

static vxr_status add_change(vxr_stages *stages, const vxr_rig_camera_options *options)
{
    if (!options->tap)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a change mask is asked for, but no tap to take it");
    const double metres = options->change_threshold != 0 ? options->change_threshold : 0.05;
    if (!(metres > 0) || !isfinite(metres))
        return vxr_fail(VXR_ERROR_ARGUMENT, "change_threshold is %g; give metres above 0", metres);
    stages->threshold = metres / stages->depth_scale;

    vxr_difference_options change;
    VXR_TRY(VXR_READ_OPTIONS(&change, options->change));
    change.struct_size = sizeof change;
    change.depth = true;
    for (vxr_lane *lane = stages->lanes; lane < stages->lanes + VXR_LANES; lane++)
        VXR_TRY(make_image(stages, &lane->change, shape_of(&stages->lens, VXR_U8)));
    return vxr_difference_create(&stages->difference, vxr_stream_device(stages->stream),
                                 stages->lens.width, stages->lens.height, stages->format, &change);
}

vxr_status vxr_stages_create(vxr_stages *stages, vxr_device *device,
                             const vxr_rig_camera_options *options)
{
    if (!options->intrinsics == !options->stereo)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "give either intrinsics, for a depth camera, or stereo");
    if (options->filter_count < 0 || options->filter_count > VXR_MAX_RIG_FILTERS)
        return vxr_fail(VXR_ERROR_ARGUMENT, "filter_count is %d; a chain has up to %d filters",
                        options->filter_count, VXR_MAX_RIG_FILTERS);
    if (options->filter_count && !options->filters)
        return vxr_fail(VXR_ERROR_ARGUMENT, "filter_count is %d, but filters is NULL",
                        options->filter_count);

    VXR_TRY(vxr_stream_create(&stages->stream, device));
    VXR_TRY((options->stereo ? begin_with_pair : begin_with_depth)(stages, options));
    if (vxr_device_describe(device)->kind != VXR_DEVICE_CPU)
        for (vxr_lane *lane = stages->lanes; lane < stages->lanes + VXR_LANES; lane++)
            for (int view = 0; view < stages->view_count; view++)
                VXR_TRY(make_image(stages, &lane->uploaded[view], stages->views[view]));
    for (int i = 0; i < options->filter_count; i++)
        VXR_TRY(add_link(stages, &options->filters[i]));
    VXR_TRY(vxr_camera_create(&stages->camera, device, &stages->lens,
                              VXR_OPTIONS(vxr_camera_options, .depth_scale = stages->depth_scale)));
    return options->change ? add_change(stages, options) : VXR_OK;
}

void vxr_stages_destroy(vxr_stages *stages)
{
    for (vxr_lane *lane = stages->lanes; lane < stages->lanes + VXR_LANES; lane++) {
        for (int view = 0; view < 2; view++) {
            vxr_image_release(&lane->uploaded[view]);
            vxr_image_release(&lane->rectified[view]);
        }
        for (int i = 0; i < stages->link_count; i++)
            vxr_image_release(&lane->filtered[i]);
        vxr_image_release(&lane->matched);
        vxr_image_release(&lane->change);
    }
    for (int i = 0; i < stages->link_count; i++)
        vxr_depth_filter_destroy(&stages->links[i].clean_up);
    vxr_difference_destroy(&stages->difference);
    vxr_camera_destroy(&stages->camera);
    vxr_rectifier_destroy(&stages->rectifier);
    vxr_stream_destroy(&stages->stream);
}

static vxr_status match(const vxr_stages *stages, const vxr_lane *lane, const vxr_image *views)
{
    const vxr_image no_confidence = {0};
    VXR_TRY(vxr_rectify(stages->stream, stages->rectifier, views[0], views[1], lane->rectified[0],
                        lane->rectified[1]));
    VXR_TRY(vxr_stereo_match(stages->stream, lane->rectified[0], lane->rectified[1], lane->matched,
                             no_confidence, &stages->matching));
    VXR_TRY(vxr_rectify_mask(stages->stream, stages->rectifier, lane->matched, no_confidence));
    return vxr_disparity_to_depth(stages->stream, vxr_rectifier_geometry(stages->rectifier),
                                  lane->matched, lane->matched, NULL);
}

static vxr_status find_depth(const vxr_stages *stages, const vxr_lane *lane, const vxr_image *views,
                             vxr_rig_frame *frame)
{
    if (lane->uploaded[0].id) {
        for (int view = 0; view < stages->view_count; view++)
            VXR_TRY(vxr_image_copy(stages->stream, views[view], lane->uploaded[view]));
        views = lane->uploaded;
    }
    if (stages->rectifier)
        VXR_TRY(match(stages, lane, views));
    frame->depth = frame->unfiltered = stages->rectifier ? lane->matched : views[0];

    for (int i = 0; i < stages->link_count; i++) {
        const vxr_link *link = &stages->links[i];
        const vxr_image target = lane->filtered[i];
        VXR_TRY(link->clean_up
                    ? vxr_depth_filter_apply(stages->stream, link->clean_up, frame->depth, target)
                    : vxr_median(stages->stream, frame->depth, target, &link->median));
        frame->depth = target;
    }
    return VXR_OK;
}

vxr_status vxr_stages_rehearse(vxr_stages *stages, const vxr_image *views)
{
    for (int view = 0; view < stages->view_count; view++)
        VXR_TRY(vxr_image_fill(stages->stream, views[view], 0));
    vxr_rig_frame frame;
    VXR_TRY(find_depth(stages, &stages->lanes[0], views, &frame));
    for (int i = 0; i < stages->link_count; i++)
        if (stages->links[i].clean_up)
            VXR_TRY(vxr_depth_filter_reset(stages->stream, stages->links[i].clean_up));
    return vxr_stream_wait(stages->stream);
}

vxr_status vxr_stages_run(vxr_stages *stages, int lane, const vxr_image *views,
                          vxr_rig_frame *frame)
{
    VXR_TRY(find_depth(stages, &stages->lanes[lane], views, frame));
    frame->camera = stages->camera;
    frame->change = stages->lanes[lane].change;
    if (!stages->difference)
        return VXR_OK;
    return vxr_difference_mask(stages->stream, stages->difference, frame->depth, frame->change,
                               VXR_OPTIONS(vxr_mask_options, .threshold = stages->threshold));
}
