#include "source.h"

#include <math.h>
#include <stdio.h>

#include "base/processor.h"
#include "io/formats/poses/poses.h"
#include "io/ros/message.h"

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

static vxr_status check_choice_of_frames(const vxr_recording_options *options)
{
    vxr_option_namer *namer = options->namer;
    if (options->every < 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %d; it must be above 0",
                        VXR_OPTION(namer, "every"), options->every);
    if (!(options->start >= 0 && isfinite(options->start) && options->end >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %g and %s is %g; neither may be negative",
                        VXR_OPTION(namer, "start"), options->start, VXR_OPTION(namer, "end"),
                        options->end);
    const bool count_alike =
        (options->start < VXR_LONGEST_RECORDING) == (options->end < VXR_LONGEST_RECORDING);
    if (options->end != 0 && count_alike && options->end <= options->start)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %.15g, which is not after %s, %.15g",
                        VXR_OPTION(namer, "end"), options->end, VXR_OPTION(namer, "start"),
                        options->start);
    return VXR_OK;
}

vxr_status vxr_read_recording_options(vxr_recording_options *local,
                                      const vxr_recording_options *given)
{
    VXR_TRY(VXR_READ_OPTIONS(local, given));
    VXR_TRY(check_topics(local));
    VXR_TRY(check_choice_of_frames(local));
    if (!(local->depth_scale >= 0 && isfinite(local->depth_scale)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "depth_scale is %g; it must be above 0, in metres a unit",
                        local->depth_scale);
    if (!(local->max_gap >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "max_gap is %g; it must be above 0", local->max_gap);
    if (local->threads < 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "threads is %d; it must be above 0", local->threads);
    if (!vxr_axes_name(local->axes))
        return vxr_fail(VXR_ERROR_ARGUMENT, "axes is %d, which is no vxr_axes", (int)local->axes);
    if (local->calibration && local->intrinsics)
        return vxr_fail(VXR_ERROR_ARGUMENT, "give calibration or intrinsics, not both");
    if (local->is_static + !!local->poses + !!local->pose_topic > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "give only one of %s, %s and %s",
                        VXR_OPTION(local->namer, "is_static"), VXR_OPTION(local->namer, "poses"),
                        VXR_OPTION(local->namer, "pose_topic"));
    local->struct_size = sizeof *local;
    local->colour &= !local->no_colour;
    if (local->readings_only && !local->poses && !local->pose_topic)
        local->is_static = true;
    if (local->every == 0)
        local->every = 1;
    if (local->max_gap == 0)
        local->max_gap = 0.5;
    if (local->threads == 0)
        local->threads = vxr_processor_cores();
    return VXR_OK;
}

vxr_status vxr_source_create(vxr_source **opened, size_t size, const vxr_source *base,
                             const vxr_source_calls *calls)
{
    vxr_source *source = *opened = vxr_alloc(1, size, "a source");
    if (!source)
        return VXR_ERROR_MEMORY;
    *source = *base;
    source->calls = calls;
    source->path = vxr_strdup(base->path);
    return source->path ? VXR_OK : VXR_ERROR_MEMORY;
}

void vxr_source_close(vxr_source **source)
{
    vxr_source *old = *source;
    if (!old)
        return;
    old->calls->destroy(old);
    vxr_paths_destroy(&old->files);
    vxr_free(old->sensors);
    vxr_free(old->topics);
    vxr_free(old->path);
    vxr_free(old);
    *source = NULL;
}

vxr_status vxr_source_set_sensor(vxr_source *source, const vxr_sensor *sensor)
{
    if (!(source->sensors = vxr_alloc(1, sizeof *sensor, "a sensor")))
        return VXR_ERROR_MEMORY;
    source->sensors[source->sensor_count++] = *sensor;
    return VXR_OK;
}

vxr_status vxr_source_note_file(vxr_source *source, const char *path)
{
    return path ? vxr_paths_add(&source->files, vxr_strdup(path)) : VXR_OK;
}

vxr_status vxr_source_find_file(vxr_source *source, const char *folder, const char *const *names,
                                const char **path)
{
    for (*path = NULL; *names; names++) {
        char *joined = vxr_path_join(folder, *names);
        if (!joined || vxr_is_file(joined)) {
            VXR_TRY(vxr_paths_add(&source->files, joined));
            *path = joined;
            break;
        }
        vxr_free(joined);
    }
    return VXR_OK;
}

vxr_status vxr_read_one_pose(const char *path, vxr_pose *pose, const vxr_recording_options *options)
{
    vxr_poses poses = {0};
    vxr_status status = vxr_poses_read(
        &poses, path,
        VXR_OPTIONS(vxr_recording_options, .listener = options->listener, .namer = options->namer));
    if (status == VXR_OK && poses.count != 1)
        status = vxr_fail(VXR_ERROR_FORMAT, "%s holds %zu poses, and a mounting is one", path,
                          poses.count);
    if (status == VXR_OK)
        *pose = poses.items->pose;
    vxr_poses_destroy(&poses);
    return status;
}

vxr_status vxr_source_blame(vxr_source *source, const char *key, vxr_status status)
{
    if (status)
        source->culprit = key;
    return status;
}

vxr_status vxr_source_refuse_topics(const vxr_source *source, const char *what)
{
    const vxr_recording_options *options = &source->options;
    const char *field = options->topic_count    ? "topics"
                        : options->info_topic   ? "info_topic"
                        : options->pose_topic   ? "pose_topic"
                        : options->world_frame  ? "world_frame"
                        : options->body_frame   ? "body_frame"
                        : options->sensor_frame ? "sensor_frame"
                        : options->colour_topic ? "colour_topic"
                                                : NULL;
    if (!field)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for bags, and %s is %s",
                    VXR_OPTION(options->namer, field), source->path, what);
}

bool vxr_is_damage(vxr_status status)
{
    /* A damaged header may claim any size. */
    return status == VXR_ERROR_FORMAT || status == VXR_ERROR_IO || status == VXR_ERROR_ARGUMENT ||
           status == VXR_ERROR_LIMIT;
}

vxr_status vxr_source_advise_skipping(const vxr_source *source, vxr_status status)
{
    if (!vxr_is_damage(status))
        return status;
    return vxr_fail(status, "%s; %s passes over such frames", vxr_message(),
                    VXR_OPTION_SET(source->options.namer, "skip_bad", "true"));
}

vxr_status vxr_source_ask_for_poses(const vxr_source *source)
{
    vxr_option_namer *namer = source->options.namer;
    return vxr_fail(
        VXR_ERROR_ARGUMENT,
        "%s has no poses: give %s, or %s to find them, or %s for a sensor that never moves",
        source->path, VXR_OPTION_SET(namer, "poses", "FILE"),
        VXR_OPTION_SET(namer, "track", "true"), VXR_OPTION_SET(namer, "is_static", "true"));
}

static vxr_status find_intrinsics(vxr_source *source, const vxr_sensor *sensor,
                                  vxr_calibration *calibration)
{
    const vxr_recording_options *options = &source->options;
    if (options->calibration)
        return vxr_calibration_read(
            options->calibration, calibration,
            VXR_OPTIONS(vxr_calibration_options, .width = sensor->intrinsics.width,
                        .height = sensor->intrinsics.height,
                        .rectified = source->topics && vxr_topic_is_rectified(sensor->name),
                        .listener = options->listener, .namer = options->namer));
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
    if (sensor->kind != VXR_SENSOR_DEPTH)
        sensor->depth_scale = 1;
    if (sensor->kind != VXR_SENSOR_DEPTH || !source->calls->find_intrinsics)
        return VXR_OK;
    vxr_calibration calibration = VXR_SIZED(vxr_calibration);
    const vxr_status found = find_intrinsics(source, sensor, &calibration);
    sensor->depth_scale = choose_scale(source, sensor, calibration.depth_scale);
    if (found == VXR_ERROR_ARGUMENT && source->options.readings_only &&
        !source->options.calibration)
        return VXR_OK;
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
    VXR_TRY(vxr_source_note_file(source, source->options.calibration));
    VXR_TRY(vxr_source_note_file(source, source->options.poses));
    VXR_TRY(vxr_source_note_file(source, source->options.mounting));
    VXR_TRY(vxr_source_note_file(source, source->options.colour_mounting));
    if (source->calls->choose)
        VXR_TRY(source->calls->choose(source));

    vxr_status calibrated = VXR_OK;
    for (int i = 0; i < source->sensor_count && calibrated == VXR_OK; i++)
        calibrated = vxr_source_calibrate(source, &source->sensors[i]);
    if (calibrated == VXR_ERROR_MEMORY)
        return calibrated;
    char complaint[1024];
    snprintf(complaint, sizeof complaint, "%s", calibrated == VXR_OK ? "" : vxr_message());

    /* Somebody who lacks both intrinsics and poses hears of both at once. */
    const vxr_status status = source->calls->place ? source->calls->place(source) : VXR_OK;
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
    vxr_pixels_destroy(&old->colour);
    vxr_pixels_destroy(&old->own[0]);
    vxr_pixels_destroy(&old->own[1]);
    vxr_image_release(&old->pinned);
    vxr_free(old->message);
    vxr_free(old->details);
    vxr_point_arrays_destroy(&old->cloud);
    *old = (vxr_pending){0};
}

vxr_status vxr_pixels_fit(vxr_pixels *own, int width, int height, vxr_format format)
{
    if (own->width == width && own->height == height && own->format == format)
        return VXR_OK;
    vxr_pixels_destroy(own);
    return vxr_pixels_create(own, width, height, format);
}
