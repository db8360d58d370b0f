#include "feed.h"

vxr_status vxr_rig_feed_open(vxr_rig_feed *feed, vxr_rig_entry *entry)
{
    static const vxr_rig_feed_kind *const kinds[] = {
        [VXR_SOURCE_RECORDING] = &vxr_rig_feed_recording,
        [VXR_SOURCE_FOLDERS] = &vxr_rig_feed_folders,
        [VXR_SOURCE_FRAMES] = &vxr_rig_feed_frames,
    };
    feed->kind = kinds[entry->source];
    feed->entry = entry;
    feed->camera_count = 1;
    return feed->kind->open(feed);
}

void vxr_rig_feed_close(vxr_rig_feed *feed)
{
    vxr_recording_close(&feed->recording);
    vxr_trajectory_destroy(&feed->poses);
    for (int view = 0; view < 2; view++) {
        vxr_image_list_destroy(&feed->lists[view]);
        vxr_frame_reader_close(&feed->readers[view]);
        for (int plane = 0; plane < VXR_MAX_PLANES; plane++)
            vxr_pixels_destroy(&feed->spares[view].planes[plane]);
    }
}

void vxr_rig_feed_interrupt(vxr_rig_feed *feed)
{
    for (int view = 0; view < 2; view++)
        if (feed->readers[view])
            vxr_frame_reader_stop(feed->readers[view]);
}

vxr_status vxr_rig_feed_read_calibration(vxr_rig_feed *feed)
{
    const vxr_rig_entry *entry = feed->entry;
    const vxr_calibration_options *options =
        VXR_OPTIONS(vxr_calibration_options, .listener = entry->recording.listener,
                    .baseline = entry->baseline);
    feed->calibration = VXR_SIZED(vxr_calibration);
    return vxr_yaml_blame(
        entry->calibration_node,
        entry->is_stereo
            ? vxr_calibration_read_stereo(entry->calibrations, entry->calibration_count,
                                          &feed->calibration, options)
            : vxr_calibration_read(entry->calibrations[0], &feed->calibration, options));
}

vxr_status vxr_rig_feed_fit(vxr_rig_feed *feed, const vxr_pixels *left, const vxr_pixels *right)
{
    vxr_rig_entry *entry = feed->entry;
    const vxr_listener listener = entry->recording.listener;
    vxr_calibration *calibration = &feed->calibration;
    feed->formats[0] = left->format;
    if (!right)
        return vxr_yaml_blame(
            entry->calibration_node,
            vxr_intrinsics_fit(&calibration->intrinsics, left->width, left->height, listener));
    if (left->width != right->width || left->height != right->height)
        return vxr_yaml_fail(entry->path_nodes[1], "right has %dx%d frames, but left has %dx%d",
                             right->width, right->height, left->width, left->height);
    feed->formats[1] = right->format;
    if (!entry->matching.disparities && !entry->matching.min_disparity)
        entry->matching.disparities = VXR_MIN(calibration->disparities, VXR_MAX_DISPARITIES);
    return vxr_yaml_blame(
        entry->calibration_node,
        vxr_stereo_calibration_fit(&calibration->stereo, left->width, left->height, listener));
}

void vxr_rig_feed_describe(const vxr_rig_feed *feed, int camera, vxr_rig_camera_options *options)
{
    (void)camera;
    const vxr_rig_entry *entry = feed->entry;
    options->name = vxr_input_name(entry->path_nodes[0]->text);
    options->format = feed->formats[0];
    if (entry->is_stereo) {
        options->stereo = &feed->calibration.stereo;
        options->right_format = feed->formats[1];
        options->matching = &entry->matching;
    } else {
        options->intrinsics = &feed->calibration.intrinsics;
        options->depth_scale = entry->recording.depth_scale != 0 ? entry->recording.depth_scale
                                                                 : feed->calibration.depth_scale;
    }
    options->is_static = entry->source == VXR_SOURCE_FRAMES && !entry->follows_rig && !feed->poses;
}
