#include "rig/pipeline.h"

/* Those that neither the filters nor the program's own account for. */
enum {
    MOST_FIXED_STAGES = 11
};

static vxr_status check_list(const char *name, const void *items, int count, int most)
{
    if (count < 0 || count > most)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s_count is %d; a camera has up to %d %ss", name,
                        count, most, name);
    if (count && !items)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s_count is %d, but %ss is NULL", name, count, name);
    return VXR_OK;
}

static vxr_status check(const vxr_rig_camera_options *options)
{
    if (!!options->intrinsics + !!options->stereo + options->is_lidar != 1)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "give either intrinsics, for a depth camera, or stereo, or is_lidar");
    VXR_TRY(check_list("filter", options->filters, options->filter_count, VXR_MAX_RIG_FILTERS));
    VXR_TRY(check_list("stage", options->stages, options->stage_count, VXR_MAX_RIG_STAGES));
    for (int i = 0; i < options->stage_count; i++) {
        const vxr_rig_stage *own = &options->stages[i];
        if (own->place < VXR_STAGE_BEFORE_POSE || own->place > VXR_STAGE_AFTER_MAP)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "stage %d's place is %d, which is no vxr_stage_place", i,
                            (int)own->place);
        if (!own->run)
            return vxr_fail(VXR_ERROR_ARGUMENT, "stage %d has no function to run", i);
    }
    return VXR_OK;
}

static vxr_stage *next_stage(vxr_pipeline *pipeline)
{
    return &pipeline->stages[pipeline->stage_count++];
}

static vxr_status add(vxr_pipeline *pipeline, vxr_stage_maker *make,
                      const vxr_rig_camera_options *options)
{
    return make(next_stage(pipeline), &pipeline->setting, options);
}

static vxr_pixels shape_of(const vxr_intrinsics *lens, vxr_format format)
{
    return (vxr_pixels){.width = lens->width, .height = lens->height, .format = format};
}

static vxr_status add_first(vxr_pipeline *pipeline, vxr_rig_camera_options options)
{
    if (options.is_lidar)
        return add(pipeline, vxr_points_stage, &options);
    if (options.stereo) {
        options.format = options.format ? options.format : VXR_U8;
        options.right_format = options.right_format ? options.right_format : options.format;
        VXR_TRY(add(pipeline, vxr_stereo_stage, &options));
        pipeline->views[0] = shape_of(&options.stereo->left, options.format);
        pipeline->views[1] = shape_of(&options.stereo->right, options.right_format);
        pipeline->view_count = 2;
    } else {
        VXR_TRY(add(pipeline, vxr_depth_stage, &options));
        pipeline->views[0] = shape_of(options.intrinsics, pipeline->setting.format);
        pipeline->view_count = 1;
    }
    pipeline->setting.colour_lens = pipeline->setting.lens;
    pipeline->mask = shape_of(&pipeline->setting.lens, VXR_U8);
    return VXR_OK;
}

static vxr_status add_filter(vxr_pipeline *pipeline, const vxr_rig_filter *filters, int index)
{
    const vxr_rig_filter *filter = &filters[index];
    if (filter->kind == VXR_RIG_MEDIAN)
        return vxr_median_stage(next_stage(pipeline), &pipeline->setting, filter->median);
    if (filter->kind == VXR_RIG_CLEAN_UP)
        return vxr_clean_up_stage(next_stage(pipeline), &pipeline->setting, filter->clean_up);
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "filter %d is of kind %d; the kinds are VXR_RIG_MEDIAN and VXR_RIG_CLEAN_UP",
                    index, (int)filter->kind);
}

static vxr_status add_own(vxr_pipeline *pipeline, const vxr_rig_camera_options *options, int place)
{
    for (int i = 0; i < options->stage_count; i++)
        if ((int)options->stages[i].place == place)
            VXR_TRY(vxr_own_stage(next_stage(pipeline), &options->stages[i]));
    return VXR_OK;
}

static vxr_status add_by_place(vxr_pipeline *pipeline, const vxr_rig_camera_options *options)
{
    const bool has_mask = vxr_stages_before_map(options) && !options->is_lidar;
    const bool is_tracked = pipeline->setting.tracker;
    if (has_mask)
        VXR_TRY(add(pipeline, vxr_blank_mask_stage, options));
    for (int place = VXR_STAGE_BEFORE_POSE; place <= VXR_STAGE_AFTER_POSE; place++) {
        /* A tracker takes a scan that the odometry, if there is any, has corrected. */
        if (options->is_lidar &&
            place == (is_tracked ? VXR_STAGE_FINDS_POSE : VXR_STAGE_AFTER_POSE))
            VXR_TRY(add(pipeline, vxr_sweep_stage, options));
        if (pipeline->setting.self_filter && place != VXR_STAGE_FINDS_POSE)
            VXR_TRY(vxr_self_filter_stage(next_stage(pipeline), &pipeline->setting,
                                          place == VXR_STAGE_AFTER_POSE));
        VXR_TRY(add_own(pipeline, options, place));
        if (is_tracked && place == VXR_STAGE_BEFORE_POSE && has_mask)
            VXR_TRY(add(pipeline, vxr_apply_mask_stage, options));
        if (is_tracked && place == VXR_STAGE_FINDS_POSE)
            VXR_TRY(add(pipeline, vxr_track_stage, options));
        pipeline->ends[place] = pipeline->stage_count;
    }
    return has_mask ? add(pipeline, vxr_apply_mask_stage, options) : VXR_OK;
}

vxr_status vxr_pipeline_create(vxr_pipeline *pipeline, vxr_stage_setting setting,
                               const vxr_rig_camera_options *options)
{
    VXR_TRY(check(options));
    const int most = MOST_FIXED_STAGES + options->filter_count + options->stage_count;
    if (!(pipeline->stages = vxr_alloc((size_t)most, sizeof(vxr_stage), "a camera's stages")))
        return VXR_ERROR_MEMORY;
    setting.decimation = 1;
    setting.to_view = vxr_pose_identity();
    pipeline->setting = setting;
    VXR_TRY(vxr_stream_create(&pipeline->stream, setting.device));

    VXR_TRY(add_first(pipeline, *options));
    for (int i = 0; i < options->filter_count; i++)
        VXR_TRY(add_filter(pipeline, options->filters, i));
    VXR_TRY(add(pipeline, vxr_colour_stage, options));
    if (!options->is_lidar) {
        pipeline->rehearsed_count = pipeline->stage_count;
        VXR_TRY(add(pipeline, vxr_pushed_mask_stage, options));
        VXR_TRY(vxr_camera_create(
            &pipeline->camera, setting.device, &pipeline->setting.lens,
            VXR_OPTIONS(vxr_camera_options, .depth_scale = pipeline->setting.depth_scale)));
    }
    if (setting.has_moving)
        VXR_TRY(add(pipeline, vxr_moving_masks_stage, options));
    VXR_TRY(add_by_place(pipeline, options));
    if (options->change)
        VXR_TRY(add(pipeline, vxr_change_stage, options));
    pipeline->ends[VXR_STAGE_AFTER_POSE] = pipeline->stage_count;
    VXR_TRY(add_own(pipeline, options, VXR_STAGE_AFTER_MAP));
    pipeline->ends[VXR_STAGE_AFTER_MAP] = pipeline->stage_count;
    return VXR_OK;
}

void vxr_pipeline_destroy(vxr_pipeline *pipeline)
{
    for (int i = 0; i < pipeline->stage_count; i++)
        vxr_stage_destroy(&pipeline->stages[i]);
    vxr_free(pipeline->stages);
    vxr_camera_destroy(&pipeline->camera);
    vxr_stream_destroy(&pipeline->stream);
}

vxr_status vxr_pipeline_rehearse(vxr_pipeline *pipeline, const vxr_image *views)
{
    const vxr_pushed blank = {.views = {views[0], views[1]}};
    for (int view = 0; view < pipeline->view_count; view++)
        VXR_TRY(vxr_image_fill(pipeline->stream, views[view], 0));
    const vxr_stage_call call = {pipeline->stream, &blank, 0, &(vxr_rig_frame){0}};
    for (int i = 0; i < pipeline->rehearsed_count; i++) {
        vxr_stage *stage = &pipeline->stages[i];
        VXR_TRY(stage->run(stage, &call));
        if (stage->reset)
            VXR_TRY(stage->reset(stage, pipeline->stream));
    }
    return vxr_stream_wait(pipeline->stream);
}

vxr_status vxr_pipeline_run(vxr_pipeline *pipeline, vxr_stage_place place,
                            const vxr_stage_call *call)
{
    for (int i = pipeline->ends[place - 1]; i < pipeline->ends[place] && !call->frame->is_left_out;
         i++)
        VXR_TRY(pipeline->stages[i].run(&pipeline->stages[i], call));
    return VXR_OK;
}
