#include "source.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/processor.h"
#include "folder.h"

static vxr_status check_topics(const vxr_recording_options *options)
{
    if (options->topic_count < 0 || (options->topic_count && !options->topics))
        return vxr_fail(VXR_ERROR_ARGUMENT, "topic_count is %d, and topics holds no such list",
                        options->topic_count);
    for (int i = 0; i < options->topic_count; i++)
        if (!options->topics[i])
            return vxr_fail(VXR_ERROR_ARGUMENT, "topics[%d] is NULL", i);
    return VXR_OK;
}

vxr_status vxr_read_recording_options(vxr_recording_options *local,
                                      const vxr_recording_options *given)
{
    VXR_TRY(VXR_READ_OPTIONS(local, given));
    VXR_TRY(check_topics(local));
    if (!(local->depth_scale >= 0 && isfinite(local->depth_scale)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "depth_scale is %g; it must be above 0, in metres a unit",
                        local->depth_scale);
    if (!(local->max_gap >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "max_gap is %g; it must be above 0", local->max_gap);
    if (local->threads < 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "threads is %d; it must be above 0", local->threads);
    if ((unsigned)local->axes > VXR_AXES_ROS)
        return vxr_fail(VXR_ERROR_ARGUMENT, "axes is %d, which is no vxr_axes", (int)local->axes);
    if (local->calibration && local->intrinsics)
        return vxr_fail(VXR_ERROR_ARGUMENT, "give calibration or intrinsics, not both");
    if (local->is_static + !!local->poses + !!local->pose_topic > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "give only one of --static, --poses and --pose-topic");
    if (local->max_gap == 0)
        local->max_gap = 0.5;
    if (local->threads == 0)
        local->threads = vxr_processor_cores();
    return VXR_OK;
}

bool vxr_recording_recognised(const char *path)
{
    return path && (vxr_is_folder(path) || vxr_bag_recognised(path));
}

/* Images that were taken out of a bag often lie beside it. */
static vxr_status holds_bag(const char *folder, bool *is_bag)
{
    VXR_TRY(vxr_bag_in_folder(folder, is_bag));
    char *images = NULL;
    if (*is_bag)
        VXR_TRY(vxr_folder_find(folder, (const char *[]){"depth.txt", "depth", NULL}, &images));
    *is_bag &= !images;
    vxr_free(images);
    return VXR_OK;
}

vxr_status vxr_source_open(vxr_source **source, const char *path,
                           const vxr_recording_options *options)
{
    vxr_source base = {0};
    VXR_TRY(vxr_read_recording_options(&base.options, options));
    if (access(path, R_OK) != 0)
        return vxr_file_failure("open", path);
    bool is_bag = true;
    if (vxr_is_folder(path))
        VXR_TRY(holds_bag(path, &is_bag));
    base.path = vxr_strdup(path);
    if (!base.path)
        return VXR_ERROR_MEMORY;

    const vxr_status status =
        is_bag ? vxr_bag_source_open(source, &base) : vxr_folder_source_open(source, &base);
    if (!*source)
        vxr_free(base.path);
    if (status != VXR_OK)
        vxr_source_close(source);
    return status;
}

void vxr_source_close(vxr_source **source)
{
    vxr_source *old = *source;
    if (!old)
        return;
    old->calls->destroy(old);
    vxr_free(old->sensors);
    vxr_free(old->topics);
    vxr_free(old->path);
    vxr_free(old);
    *source = NULL;
}

static vxr_status find_intrinsics(vxr_source *source, const vxr_sensor *sensor,
                                  vxr_calibration *calibration)
{
    const vxr_recording_options *options = &source->options;
    if (options->calibration)
        return vxr_calibration_read(
            options->calibration, calibration,
            VXR_OPTIONS(vxr_calibration_options, .listener = options->listener));
    if (!options->intrinsics)
        return source->calls->find_intrinsics(source, sensor, calibration);
    calibration->intrinsics = *options->intrinsics;
    return VXR_OK;
}

/* A calibration's or a layout's scale is that of whole numbers; floats are metres. */
static double choose_scale(const vxr_source *source, const vxr_sensor *sensor, double calibrated)
{
    if (source->options.depth_scale)
        return source->options.depth_scale;
    if (sensor->format == VXR_F32)
        return 1;
    return calibrated ? calibrated : sensor->depth_scale ? sensor->depth_scale : 0.001;
}

vxr_status vxr_source_calibrate(vxr_source *source, vxr_sensor *sensor)
{
    if (sensor->kind == VXR_SENSOR_POINTS) {
        sensor->depth_scale = 1;
        return VXR_OK;
    }
    vxr_calibration calibration = VXR_SIZED(vxr_calibration);
    const vxr_status found = find_intrinsics(source, sensor, &calibration);
    sensor->depth_scale = choose_scale(source, sensor, calibration.depth_scale);
    VXR_TRY(found);

    VXR_TRY(vxr_blame(sensor->name,
                      vxr_intrinsics_fit(&calibration.intrinsics, sensor->intrinsics.width,
                                         sensor->intrinsics.height, source->options.listener)));
    sensor->intrinsics = calibration.intrinsics;
    return VXR_OK;
}

vxr_status vxr_source_prepare(vxr_source *source, bool *placed)
{
    *placed = false;
    VXR_TRY(source->calls->choose(source));

    vxr_status calibrated = VXR_OK;
    for (int i = 0; i < source->sensor_count && calibrated == VXR_OK; i++)
        calibrated = vxr_source_calibrate(source, &source->sensors[i]);
    if (calibrated == VXR_ERROR_MEMORY)
        return calibrated;
    char complaint[1024];
    snprintf(complaint, sizeof complaint, "%s", calibrated == VXR_OK ? "" : vxr_message());

    /* Somebody who lacks both intrinsics and poses hears of both at once. */
    const vxr_status status = source->calls->place(source);
    *placed = status == VXR_OK;
    if (calibrated == VXR_OK || status == VXR_ERROR_MEMORY)
        return status;
    if (*placed)
        return vxr_fail(calibrated, "%s", complaint);
    return vxr_fail(calibrated, "%s. Also, %s", complaint, vxr_message());
}

uint64_t vxr_source_frames(const vxr_source *source)
{
    uint64_t frames = 0;
    for (int i = 0; i < source->sensor_count; i++)
        frames += source->sensors[i].frames;
    return frames;
}

void vxr_pending_release(void *pending)
{
    vxr_pending *old = pending;
    vxr_pixels_destroy(&old->depth);
    vxr_image_release(&old->pinned);
    vxr_free(old->message);
    vxr_free(old->points);
    *old = (vxr_pending){0};
}
