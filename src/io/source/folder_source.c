/* A folder of depth images as a source of frames. */
#include <voxrig/io/image_file.h>

#include "folder_colour.h"
#include "kinds.h"

typedef struct folder_source {
    vxr_source base;
    vxr_folder folder;
    vxr_folder_colour colour;
    size_t next;
} folder_source;

static vxr_status read_depth(const folder_source *source, const char *path, vxr_pixels *depth)
{
    VXR_TRY(vxr_image_file_read(path, depth));
    return vxr_depth_adopt(depth, path, &source->base.options);
}

/* The first image gives the size and the format; under skip_bad, the first that can be read. */
static vxr_status find_sensor(folder_source *source)
{
    const vxr_folder *folder = &source->folder;
    const size_t tries = source->base.options.skip_bad ? folder->count : 1;
    vxr_pixels first = {0};
    vxr_status status = VXR_ERROR_FORMAT;
    for (size_t i = 0; i < tries && vxr_is_damage(status); i++) {
        vxr_pixels_destroy(&first);
        source->base.first_name = folder->images[i].path;
        status = read_depth(source, folder->images[i].path, &first);
    }
    if (status && !first.data && folder->count > 1 && tries == 1)
        status = vxr_source_advise_skipping(&source->base, status);
    const vxr_sensor sensor = {.name = folder->root,
                               .frames = folder->count,
                               .format = first.format,
                               .intrinsics = {first.width, first.height},
                               .depth_scale = folder->layout == VXR_LAYOUT_TUM ? 0.0002 : 0};
    vxr_pixels_destroy(&first);
    VXR_TRY(status);
    return vxr_source_set_sensor(&source->base, &sensor);
}

/* Only 3DMatch's and Replica's own names are trusted in the folder above, which may be anybody's,
 * and so huge that it is not listed. */
static vxr_status find_calibration(folder_source *source, const char **path)
{
    static const char *const names[] = {"camera-intrinsics.txt",
                                        "intrinsics.txt",
                                        "intrinsics.json",
                                        "intrinsic.json",
                                        "camera_info.yaml",
                                        "cam_params.json",
                                        NULL};
    static const char *const elsewhere[] = {"intrinsic/intrinsic_depth.txt", /* ScanNet */
                                            "../camera-intrinsics.txt", "../cam_params.json", NULL};
    char *found = NULL;
    VXR_TRY(vxr_folder_find(source->folder.inner, names, &found));
    if (!found)
        VXR_TRY(vxr_folder_find(source->folder.root, names, &found));
    *path = found;
    return found ? vxr_paths_add(&source->base.files, found)
                 : vxr_source_find_file(&source->base, source->folder.root, elsewhere, path);
}

static vxr_status find_intrinsics(vxr_source *base, const vxr_sensor *sensor,
                                  vxr_calibration *calibration)
{
    const char *path;
    VXR_TRY(find_calibration((folder_source *)base, &path));
    if (!path)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the camera's intrinsics are missing from %s: give %s or %s, "
                        "or put a camera-intrinsics.txt with "
                        "the 3x3 matrix in the folder",
                        sensor->name,
                        VXR_OPTION_SET(base->options.namer, "calibration", "fx,fy,cx,cy"),
                        VXR_OPTION_SET(base->options.namer, "calibration", "FILE"));
    return vxr_calibration_read(
        path, calibration,
        VXR_OPTIONS(vxr_calibration_options, .width = sensor->intrinsics.width,
                    .height = sensor->intrinsics.height, .listener = base->options.listener,
                    .namer = base->options.namer));
}

static vxr_status choose(vxr_source *base)
{
    VXR_TRY(vxr_source_refuse_topics(base, "a folder of images"));
    /* If opening found no depth, this says why. */
    return base->sensor_count ? VXR_OK : find_sensor((folder_source *)base);
}

static vxr_status place(vxr_source *base)
{
    folder_source *source = (folder_source *)base;
    vxr_folder *folder = &source->folder;
    VXR_TRY(vxr_folder_place(folder, &base->options));
    if (!folder->has_poses)
        return vxr_source_ask_for_poses(base);
    VXR_TRY(vxr_folder_settle(folder, base));
    return vxr_folder_colour_find(&source->colour, folder, base);
}

vxr_status vxr_folder_settle(const vxr_folder *folder, vxr_source *source)
{
    for (size_t i = 0; i < folder->count; i++)
        VXR_TRY(vxr_source_note_file(source, folder->images[i].path));
    for (size_t i = 0; i < folder->companions.count; i++)
        VXR_TRY(vxr_source_note_file(source, folder->companions.items[i]));
    return vxr_folder_check_times(folder, source->options.listener);
}

void vxr_folder_plan(const vxr_folder *folder, size_t index, vxr_pending *pending)
{
    const vxr_listed_image *image = &folder->images[index];
    pending->frame.name = image->path;
    pending->frame.time = image->time;
    pending->frame.pose = image->pose;
    pending->lookup = image->posed                       ? VXR_LOOKUP_FOUND
                      : image->time < folder->first_pose ? VXR_LOOKUP_BEFORE_FIRST
                      : image->time > folder->last_pose  ? VXR_LOOKUP_NOT_YET
                                                         : VXR_LOOKUP_IN_GAP;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    folder_source *source = (folder_source *)base;
    if (source->next == source->folder.count)
        return VXR_OK;
    pending->index = source->next++;
    vxr_folder_plan(&source->folder, pending->index, pending);
    vxr_folder_colour_plan(&source->colour, &source->folder, pending);
    return VXR_OK;
}

static vxr_status decode(const vxr_source *base, vxr_pending *pending)
{
    VXR_TRY(vxr_folder_colour_decode(&((const folder_source *)base)->colour, pending));
    vxr_pixels *depth = &pending->observation.depth;
    const vxr_status status = vxr_image_file_read_into(pending->frame.name, depth);
    if (status != VXR_ERROR_ARGUMENT)
        return status;
    *depth = (vxr_pixels){0};
    return read_depth((const folder_source *)base, pending->frame.name, depth);
}

static void destroy(vxr_source *base)
{
    vxr_folder_colour_destroy(&((folder_source *)base)->colour);
    vxr_folder_destroy(&((folder_source *)base)->folder);
}

void vxr_folder_describe(const vxr_folder *folder, vxr_source *source)
{
    static const char *const layouts[] = {"folder", "TUM", "EuRoC", "7-Scenes"};
    source->layout = layouts[folder->layout];
    source->first_name = folder->images[0].path;
    source->timed = folder->timed;
    source->start = folder->images[0].time;
    source->end = folder->images[folder->count - 1].time;
    source->poses_can_be_inverted = source->poses_are_text = true;
}

vxr_status vxr_folder_source_open(vxr_source **opened, const vxr_source *base)
{
    static const vxr_source_calls calls = {choose, find_intrinsics, place, plan, decode, destroy};
    VXR_TRY(vxr_source_create(opened, sizeof(folder_source), base, &calls));
    folder_source *source = (folder_source *)*opened;
    VXR_TRY(vxr_folder_read(&source->folder, base->path));
    vxr_folder_describe(&source->folder, *opened);

    /* A folder of other images still has a summary. */
    const vxr_status status = find_sensor(source);
    return status == VXR_ERROR_MEMORY ? status : VXR_OK;
}
