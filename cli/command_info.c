#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include <voxrig/io/calibration.h>
#include <voxrig/io/cloud_file.h>
#include <voxrig/io/frames.h>
#include <voxrig/io/image_file.h>
#include <voxrig/io/map_file.h>

#include "facts.h"
#include "recording_options.h"

/* Maps */

static vxr_status show_map(const cli *cli, const char *path, const vxr_map_read_options *options)
{
    vxr_snapshot *map = NULL;
    VXR_TRY(vxr_map_file_read(path, &map, options));
    uint64_t occupied, free_voxels;
    vxr_snapshot_count(map, &occupied, &free_voxels);
    const char *format = vxr_map_file_kind(path);
    cli_fact_text(cli, "kind", "map");
    if (format)
        cli_fact_text(cli, "format", format);
    cli_fact_number(cli, "voxel", map->voxel, " m");
    cli_fact_count(cli, "occupied", occupied);
    cli_fact_count(cli, "free", free_voxels);
    cli_fact_count(cli, "blocks", map->count);
    if (!format || !strcmp(format, "vxm"))
        cli_fact_count(cli, "frames", map->frames);
    double low[3], high[3];
    if (vxr_snapshot_bounds(map, low, high)) {
        cli_fact_numbers(cli, "min", low, 3, " m");
        cli_fact_numbers(cli, "max", high, 3, " m");
    }
    vxr_snapshot_destroy(&map);
    return VXR_OK;
}

/* Images and video */

static double sample_at(const void *row, vxr_format format, size_t index)
{
    switch (vxr_format_sample(format)) {
    case VXR_U8:
        return ((const uint8_t *)row)[index];
    case VXR_U16:
        return ((const uint16_t *)row)[index];
    case VXR_S16:
        return ((const int16_t *)row)[index];
    case VXR_U32:
        return ((const uint32_t *)row)[index];
    case VXR_S32:
        return ((const int32_t *)row)[index];
    default:
        return ((const float *)row)[index];
    }
}

static void show_shape(const cli *cli, const vxr_pixels *pixels)
{
    cli_fact_count(cli, "width", (uint64_t)pixels->width);
    cli_fact_count(cli, "height", (uint64_t)pixels->height);
    cli_fact_text(cli, "pixels", vxr_format_name(pixels->format));
}

/* In depth, zero is no reading; the least value besides it hints at the unit. */
static void show_values(const cli *cli, const vxr_pixels *pixels)
{
    const size_t samples = (size_t)pixels->width * (size_t)vxr_format_channels(pixels->format);
    double low = INFINITY, high = -INFINITY, low_nonzero = INFINITY;
    uint64_t zeros = 0, not_finite = 0;
    for (int y = 0; y < pixels->height; y++) {
        for (size_t i = 0; i < samples; i++) {
            const double value = sample_at(vxr_pixels_row(pixels, y), pixels->format, i);
            zeros += value == 0;
            not_finite += !isfinite(value);
            if (!isfinite(value))
                continue;
            low = fmin(low, value);
            high = fmax(high, value);
            low_nonzero = value != 0 ? fmin(low_nonzero, value) : low_nonzero;
        }
    }
    if (low <= high) {
        cli_fact_number(cli, "min", low, "");
        cli_fact_number(cli, "max", high, "");
    }
    if (isfinite(low_nonzero))
        cli_fact_number(cli, "min_nonzero", low_nonzero, "");
    cli_fact_count(cli, "zeros", zeros);
    if (vxr_format_sample(pixels->format) == VXR_F32)
        cli_fact_count(cli, "not_finite", not_finite);
}

static vxr_status show_image(const cli *cli, const char *path, const char *format)
{
    vxr_pixels pixels = {0};
    VXR_TRY(vxr_image_file_read(path, &pixels));
    cli_fact_text(cli, "kind", "image");
    cli_fact_text(cli, "format", format);
    show_shape(cli, &pixels);
    show_values(cli, &pixels);
    vxr_pixels_destroy(&pixels);
    return VXR_OK;
}

static vxr_status show_video(const cli *cli, const char *path)
{
    vxr_frame_reader *reader = NULL;
    VXR_TRY(vxr_frame_reader_open(&reader, path, NULL));
    const vxr_frames_info *info = vxr_frame_reader_describe(reader);
    cli_fact_text(cli, "kind", "video");
    cli_fact_text(cli, "format", "Y4M");
    show_shape(cli, &info->shape.planes[0]);
    if (info->colour)
        cli_fact_text(cli, "colour", info->colour);
    if (info->count)
        cli_fact_count(cli, "frames", info->count);
    vxr_frame_reader_close(&reader);
    return VXR_OK;
}

/* Point clouds */

static void show_extent(const cli *cli, const vxr_point_cloud *cloud)
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    double mean[3] = {0};
    uint64_t finite = 0;
    for (const float *p = cloud->points; p < cloud->points + 3 * cloud->count; p += 3) {
        if (!isfinite(p[0]) || !isfinite(p[1]) || !isfinite(p[2]))
            continue;
        finite++;
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = fmin(low[axis], p[axis]);
            high[axis] = fmax(high[axis], p[axis]);
            mean[axis] += ((double)p[axis] - mean[axis]) / (double)finite;
        }
    }
    cli_fact_count(cli, "not_finite", cloud->count - finite);
    const struct {
        const char *key;
        double *point;
    } facts[] = {{"min", low}, {"max", high}, {"mean", mean}};
    for (int i = 0; finite && i < 3; i++) {
        for (int axis = 0; axis < 3; axis++) /* to a tenth of a millimetre */
            facts[i].point[axis] = round((facts[i].point[axis] + cloud->origin[axis]) * 1e4) / 1e4;
        cli_fact_numbers(cli, facts[i].key, facts[i].point, 3, " m");
    }
}

static void show_sweep(const cli *cli, const vxr_point_cloud *cloud)
{
    double first = INFINITY, last = -INFINITY;
    /* GCC 12 for Arm crashes when it vectorises fmin and fmax here. */
    for (size_t i = 0; cloud->times && i < cloud->count; i++) {
        first = cloud->times[i] < first ? cloud->times[i] : first;
        last = cloud->times[i] > last ? cloud->times[i] : last;
    }
    if (first < last)
        cli_fact_number(cli, "sweep", round((last - first) * 1e6) / 1e6, " s");
    if (cloud->unused_time)
        cli_fact_text(cli, "unused_time", cloud->unused_time);
}

static vxr_status show_cloud(const cli *cli, const char *path)
{
    vxr_point_cloud *cloud = NULL;
    VXR_TRY(vxr_cloud_file_read(path, &cloud));
    cli_fact_text(cli, "kind", "cloud");
    cli_fact_text(cli, "format", cloud->format);
    cli_fact_text(cli, "fields", cloud->fields);
    cli_fact_count(cli, "points", cloud->count);
    if (cloud->faces)
        cli_fact_count(cli, "faces", cloud->faces);
    cli_fact_flag(cli, "coloured", cloud->colours != NULL);
    show_sweep(cli, cloud);
    show_extent(cli, cloud);
    double pose[7];
    vxr_pose_to_quaternion(&cloud->viewpoint, pose, pose + 3);
    if (pose[0] != 0 || pose[1] != 0 || pose[2] != 0 || pose[6] != 1)
        cli_fact_numbers(cli, "viewpoint", pose, 7, " (x y z qx qy qz qw)");
    vxr_point_cloud_destroy(&cloud);
    return VXR_OK;
}

/* Calibrations */

static void show_lens(const cli *cli, const vxr_intrinsics *camera)
{
    if (camera->width) {
        cli_fact_count(cli, "width", (uint64_t)camera->width);
        cli_fact_count(cli, "height", (uint64_t)camera->height);
    }
    if (camera->fx == 0)
        return;
    cli_fact_number(cli, "fx", camera->fx, "");
    cli_fact_number(cli, "fy", camera->fy, "");
    cli_fact_number(cli, "cx", camera->cx, "");
    cli_fact_number(cli, "cy", camera->cy, "");
    cli_fact_text(cli, "lens", vxr_lens_name(camera->lens));
    int count = vxr_lens_coefficients(camera->lens);
    while (count > 5 && camera->distortion[count - 1] == 0)
        count--;
    if (count)
        cli_fact_numbers(cli, "distortion", camera->distortion, count, "");
}

static vxr_status show_calibration(const cli *cli, const char *path, vxr_listener listener)
{
    vxr_calibration found = VXR_SIZED(vxr_calibration);
    const vxr_status status = vxr_calibration_read(
        path, &found, VXR_OPTIONS(vxr_calibration_options, .listener = listener));
    if (status != VXR_OK)
        return vxr_fail(status, "%s is no map, image, video or recording; and as a calibration: %s",
                        path, vxr_message());
    cli_fact_text(cli, "kind", "calibration");
    cli_fact_text(cli, "format", found.format);
    show_lens(cli, &found.intrinsics);
    if (found.depth_scale > 0)
        cli_fact_number(cli, "depth_scale", found.depth_scale, " m a unit");
    if (found.is_stereo) {
        const vxr_pose *right = &found.stereo.right_to_left;
        cli_fact_number(cli, "baseline",
                        hypot(hypot(right->matrix[0][3], right->matrix[1][3]), right->matrix[2][3]),
                        " m");
        for (int side = 0; side < 2; side++) {
            cli_facts_begin(cli, side ? "right" : "left", false);
            show_lens(cli, side ? &found.stereo.right : &found.stereo.left);
            cli_facts_end();
        }
    }
    return VXR_OK;
}

/* Recordings */

static void show_sensor(const cli *cli, const vxr_sensor *sensor)
{
    cli_facts_begin(cli, "sensor", true);
    cli_fact_text(cli, "name", sensor->name);
    cli_fact_text(cli, "kind", (const char *[]){"depth", "points", "stereo"}[sensor->kind]);
    cli_fact_count(cli, "frames", sensor->frames);
    if (sensor->kind == VXR_SENSOR_DEPTH) {
        cli_fact_text(cli, "pixels", vxr_format_name(sensor->format));
        show_lens(cli, &sensor->intrinsics);
        cli_fact_number(cli, "depth_scale", sensor->depth_scale, " m a unit");
    }
    cli_facts_end();
}

static void show_topic(const cli *cli, const vxr_topic *topic)
{
    cli_fact_row(cli, "topic", "%s  (%s, %" PRIu64 ")", topic->name, topic->type, topic->messages);
    cli_report_object(NULL);
    cli_report_text("name", topic->name);
    cli_report_text("type", topic->type);
    cli_report_count("messages", topic->messages);
    cli_report_close();
}

static vxr_status show_recording(const cli *cli, const char *path,
                                 const vxr_recording_options *options)
{
    vxr_recording_summary *summary = NULL;
    VXR_TRY(vxr_recording_summary_create(&summary, path, options));
    cli_fact_text(cli, "kind", "recording");
    cli_fact_text(cli, "format", summary->layout);
    cli_fact_count(cli, "frames", summary->frames);
    cli_fact_count(cli, "posed_frames", summary->posed_frames);
    if (summary->timed && summary->frames) {
        cli_fact_number(cli, "start", summary->start, " s");
        cli_fact_number(cli, "duration", round((summary->end - summary->start) * 1e6) / 1e6, " s");
    }
    if (summary->cut_off)
        cli_fact_flag(cli, "cut_off", true);
    cli_report_array("sensors");
    for (int i = 0; i < summary->sensor_count; i++)
        show_sensor(cli, summary->sensors[i]);
    cli_report_close();
    cli_report_array("topics");
    for (int i = 0; i < summary->topic_count; i++)
        show_topic(cli, summary->topics[i]);
    cli_report_close();
    cli_fact_flag(cli, "mappable", !summary->obstacle);
    if (summary->obstacle)
        cli_fact_text(cli, "reason", summary->obstacle);
    vxr_recording_summary_destroy(&summary);
    return VXR_OK;
}

/* Telling them apart */

static bool named_as_map(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (!strcasecmp(dot, ".vxm") || !strcasecmp(dot, ".bt") || !strcasecmp(dot, ".ot"));
}

/* The contents decide. If they are nothing known, the name picks who explains that. */
static vxr_status show(cli *cli, const char *path, cli_recording *recording,
                       const vxr_map_read_options *reading)
{
    if (!strcmp(path, "-") || vxr_map_file_kind(path))
        return show_map(cli, path, reading);
    struct stat about;
    if (vxr_cloud_file_readable(path) && (stat(path, &about) || !S_ISDIR(about.st_mode)))
        return show_cloud(cli, path);
    const char *slash = strrchr(path, '/');
    if (vxr_recording_recognised(path) || strcmp(slash ? slash + 1 : path, "rig.yaml") == 0)
        return show_recording(cli, path, cli_recording_options(cli, recording));
    if (!stat(path, &about) && !S_ISREG(about.st_mode))
        return show_map(cli, path, reading); /* a pipe cannot be tried twice */

    FILE *file = fopen(path, "rbe");
    if (!file)
        return vxr_fail(VXR_ERROR_IO, "cannot open %s: %s", path, strerror(errno));
    char start[10] = "";
    const char *image_format = vxr_image_file_kind(start, fread(start, 1, sizeof start - 1, file));
    fclose(file);
    if (!strcmp(start, "YUV4MPEG2"))
        return show_video(cli, path);
    if (image_format || vxr_image_file_named(path))
        return show_image(cli, path, image_format ? image_format : "image");
    return named_as_map(path) ? show_map(cli, path, reading)
                              : show_calibration(cli, path, reading->listener);
}

static int run(cli *cli)
{
    const char *path = NULL;
    cli_recording recording;
    vxr_map_read_options reading = VXR_SIZED(vxr_map_read_options);
    const cli_option options[] = {
        {"FILE", NULL, "a map, image, video, cloud, calibration, bag or folder; - is a map",
         cli_text, &path, true},
        {"--max-memory", "BYTES", "refuse a map that needs more than this (4G)", cli_bytes,
         &reading.max_memory},
        {.group = cli_recording_group(&recording)},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    reading.listener = cli_listener(cli);
    return cli_finish(cli, show(cli, path, &recording, &reading));
}

const cli_command cli_command_info = {
    .name = "info",
    .summary = "say what a map, image, cloud, calibration or recording holds",
    .details = "For a recording it also says whether `voxrig map` would take it with the same\n"
               "options, and if not, why.\n"
               "\n"
               "Example:\n"
               "  voxrig info kitchen.vxm --json\n",
    .run = run,
};
