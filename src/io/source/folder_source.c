/* A folder of depth images as a source of frames. */
#include <voxrig/io/image_file.h>

#include "folder.h"
#include "source.h"

typedef struct folder_source {
    vxr_source base;
    vxr_folder folder;
    size_t next;
} folder_source;

static vxr_status read_depth(const folder_source *source, const char *path, vxr_pixels *depth)
{
    VXR_TRY(vxr_image_file_read(path, depth));
    return vxr_depth_adopt(depth, path, source->base.options.depth_scale != 0);
}

/* The first image gives the size and the format. */
static vxr_status find_sensor(folder_source *source)
{
    const vxr_folder *folder = &source->folder;
    vxr_pixels first = {0};
    const vxr_status status = read_depth(source, folder->images[0].path, &first);
    const vxr_sensor sensor = {.name = folder->root,
                               .frames = folder->count,
                               .format = first.format,
                               .intrinsics = {first.width, first.height},
                               .depth_scale = folder->layout == VXR_LAYOUT_TUM ? 0.0002 : 0};
    vxr_pixels_destroy(&first);
    VXR_TRY(status);
    source->base.sensors = vxr_alloc(1, sizeof sensor, "a sensor");
    if (!source->base.sensors)
        return VXR_ERROR_MEMORY;
    source->base.sensors[source->base.sensor_count++] = sensor;
    return VXR_OK;
}

/* Only 3DMatch's own name is trusted in the folder above, which may be anybody's. */
static vxr_status find_calibration(const vxr_folder *folder, char **path)
{
    static const char *const names[] = {"camera-intrinsics.txt", "intrinsics.txt",
                                        "intrinsics.json",       "intrinsic.json",
                                        "camera_info.yaml",      NULL};
    VXR_TRY(vxr_folder_find(folder->inner, names, path));
    if (!*path)
        VXR_TRY(vxr_folder_find(folder->root, names, path));
    if (*path)
        return VXR_OK;
    char *above = vxr_path_join(folder->root, "..");
    const vxr_status status =
        above ? vxr_folder_find(above, (const char *[]){names[0], NULL}, path) : VXR_ERROR_MEMORY;
    vxr_free(above);
    return status;
}

static vxr_status find_intrinsics(vxr_source *base, const vxr_sensor *sensor,
                                  vxr_calibration *calibration)
{
    char *path = NULL;
    VXR_TRY(find_calibration(&((folder_source *)base)->folder, &path));
    if (!path)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the camera's intrinsics are missing from %s: give --intrinsics "
                        "fx,fy,cx,cy or --intrinsics FILE, or put a camera-intrinsics.txt with "
                        "the 3x3 matrix in the folder",
                        sensor->name);
    const vxr_status status = vxr_calibration_read(
        path, calibration,
        VXR_OPTIONS(vxr_calibration_options, .listener = base->options.listener));
    vxr_free(path);
    return status;
}

static vxr_status choose(vxr_source *base)
{
    const vxr_recording_options *options = &base->options;
    const char *flag = options->topic_count   ? "--topic"
                       : options->info_topic  ? "--info-topic"
                       : options->pose_topic  ? "--pose-topic"
                       : options->world_frame ? "--world-frame"
                       : options->body_frame  ? "--body-frame"
                                              : NULL;
    if (flag)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for bags, and %s is a folder of images", flag,
                        base->path);
    /* If opening found no depth, this says why. */
    return base->sensor_count ? VXR_OK : find_sensor((folder_source *)base);
}

static vxr_status place(vxr_source *base)
{
    vxr_folder *folder = &((folder_source *)base)->folder;
    VXR_TRY(vxr_folder_place(folder, &base->options));
    if (folder->has_poses)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "%s has no poses: give --poses FILE, or --static for a camera that never moves",
                    base->path);
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    folder_source *source = (folder_source *)base;
    const vxr_folder *folder = &source->folder;
    if (source->next == folder->count)
        return VXR_OK;
    const vxr_listed_image *image = &folder->images[source->next++];
    pending->frame.name = image->path;
    pending->frame.time = image->time;
    pending->frame.pose = image->pose;
    pending->lookup = image->posed                       ? VXR_LOOKUP_FOUND
                      : image->time < folder->first_pose ? VXR_LOOKUP_BEFORE_FIRST
                      : image->time > folder->last_pose  ? VXR_LOOKUP_NOT_YET
                                                         : VXR_LOOKUP_IN_GAP;
    return VXR_OK;
}

static vxr_status decode(const vxr_source *base, vxr_pending *pending)
{
    vxr_recorded_frame *frame = &pending->frame;
    const vxr_status status = vxr_image_file_read_into(frame->name, &frame->depth);
    if (status != VXR_ERROR_ARGUMENT)
        return status;
    frame->depth = (vxr_pixels){0};
    return read_depth((const folder_source *)base, frame->name, &frame->depth);
}

static void destroy(vxr_source *base)
{
    vxr_folder_destroy(&((folder_source *)base)->folder);
}

vxr_status vxr_folder_source_open(vxr_source **opened, const vxr_source *base)
{
    static const vxr_source_calls calls = {choose, find_intrinsics, place, plan, decode, destroy};
    static const char *const layouts[] = {"folder", "TUM", "EuRoC", "7-Scenes"};
    folder_source *source = vxr_alloc(1, sizeof *source, "a recording");
    if (!source)
        return VXR_ERROR_MEMORY;
    source->base = *base;
    source->base.calls = &calls;
    *opened = &source->base;

    const vxr_folder *folder = &source->folder;
    VXR_TRY(vxr_folder_read(&source->folder, base->path));
    source->base.layout = layouts[folder->layout];
    source->base.first_name = folder->images[0].path;
    source->base.timed = folder->timed;
    source->base.start = folder->images[0].time;
    source->base.end = folder->images[folder->count - 1].time;
    source->base.poses_can_be_inverted = source->base.poses_are_text = true;

    /* A folder of other images still has a summary. */
    const vxr_status status = find_sensor(source);
    return status == VXR_ERROR_MEMORY ? status : VXR_OK;
}
