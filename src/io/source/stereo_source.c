/* A stereo pair's two folders of images. The left one has the times and the poses. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include <voxrig/io/image_file.h>

#include "folder.h"
#include "kinds.h"

/* In seconds: two views further apart than this are no pair. */
static const double same_time = 0.002;

static const char *const view_keys[2] = {"left", "right"};

typedef struct stereo_source {
    vxr_source base;
    vxr_camera_setup setup;
    vxr_paths found; /* the paths in a setup that the source made itself */
    vxr_folder views[2];
    vxr_pixels shapes[2];
    vxr_calibration calibration;
    size_t next, next_right;
} stereo_source;

/* A folder that holds a pair */

typedef const char *const pair_names[2];

/* Adds the paths of the first pair of `names` that are both in `folder`. */
static vxr_status find_pair(const char *folder, pair_names *names, size_t count, vxr_paths *paths)
{
    VXR_TRY(vxr_reserve(&paths->items, &paths->capacity, paths->count + 2, sizeof *paths->items,
                        "a pair's paths"));
    char **pair = paths->items + paths->count;
    for (size_t i = 0; i < count; i++) {
        pair[0] = vxr_path_join(folder, names[i][0]);
        pair[1] = vxr_path_join(folder, names[i][1]);
        const bool has_memory = pair[0] && pair[1];
        if (has_memory && access(pair[0], F_OK) == 0 && access(pair[1], F_OK) == 0) {
            paths->count += 2;
            break;
        }
        vxr_free(pair[0]);
        vxr_free(pair[1]);
        if (!has_memory)
            return VXR_ERROR_MEMORY;
    }
    return VXR_OK;
}

static vxr_status find_views(const char *folder, vxr_paths *paths)
{
    static pair_names names[] = {
        {"left", "right"},
        {"image_0", "image_1"}, /* KITTI */
        {"cam0", "cam1"},       /* EuRoC */
        {"mav0/cam0", "mav0/cam1"},
    };
    return find_pair(folder, names, VXR_COUNT_OF(names), paths);
}

vxr_status vxr_stereo_in_folder(const char *folder, bool *found)
{
    vxr_paths paths = {0};
    const vxr_status status = find_views(folder, &paths);
    *found = paths.count > 0;
    vxr_paths_destroy(&paths);
    return status;
}

static vxr_status set_up_from_folder(stereo_source *source)
{
    static pair_names calibrations[] = {
        {"calib.txt", "calib.txt"},
        {"left.yaml", "right.yaml"},
        {"stereo_left.yaml", "stereo_right.yaml"},
        {"cam0/sensor.yaml", "cam1/sensor.yaml"},
        {"mav0/cam0/sensor.yaml", "mav0/cam1/sensor.yaml"},
    };
    const vxr_source *base = &source->base;
    vxr_paths *found = &source->found;
    vxr_camera_setup *setup = &source->setup;
    VXR_TRY(find_views(base->path, found));
    if (found->count == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s holds no left and right views", base->path);
    VXR_TRY(find_pair(base->path, calibrations, VXR_COUNT_OF(calibrations), found));
    *setup = (vxr_camera_setup){.paths = {found->items[0], found->items[1]}};
    if (base->options.calibration) {
        setup->calibrations[setup->calibration_count++] = base->options.calibration;
    } else if (found->count > 2) {
        setup->calibrations[0] = found->items[2];
        setup->calibrations[1] = found->items[3];
        setup->calibration_count = strcmp(found->items[2], found->items[3]) == 0 ? 1 : 2;
    }
    return VXR_OK;
}

/* Making it ready */

static vxr_status open_view(stereo_source *source, int view)
{
    VXR_TRY(vxr_folder_read(&source->views[view], source->setup.paths[view]));
    vxr_pixels first = {0};
    const vxr_folder *folder = &source->views[view];
    const size_t tries = source->base.options.skip_bad ? folder->count : 1;
    vxr_status status = VXR_ERROR_FORMAT;
    for (size_t i = 0; i < tries && vxr_is_damage(status); i++)
        status = vxr_image_file_read(folder->images[i].path, &first);
    VXR_TRY(status);
    source->shapes[view] =
        (vxr_pixels){.width = first.width, .height = first.height, .format = first.format};
    vxr_pixels_destroy(&first);
    return VXR_OK;
}

vxr_status vxr_stereo_sensor_fit(vxr_source *source, vxr_sensor *sensor,
                                 vxr_calibration *calibration, const vxr_pixels views[2])
{
    const int width = views[0].width, height = views[0].height;
    if (views[1].width != width || views[1].height != height)
        return vxr_source_blame(source, "right",
                                vxr_fail(VXR_ERROR_FORMAT,
                                         "the right has %dx%d frames, but the left has %dx%d",
                                         views[1].width, views[1].height, width, height));
    VXR_TRY(vxr_source_blame(
        source, "calibration",
        vxr_stereo_calibration_fit(&calibration->stereo, width, height, source->options.listener)));
    sensor->kind = VXR_SENSOR_STEREO;
    sensor->format = views[0].format;
    sensor->right_format = views[1].format;
    sensor->intrinsics = calibration->stereo.left;
    sensor->depth_scale = 1;
    sensor->stereo = &calibration->stereo;
    sensor->disparities = VXR_MIN(calibration->disparities, VXR_MAX_DISPARITIES);
    return VXR_OK;
}

static vxr_status choose(vxr_source *base)
{
    stereo_source *source = (stereo_source *)base;
    const vxr_camera_setup *setup = &source->setup;
    const vxr_recording_options *options = &base->options;
    const vxr_folder *left = &source->views[0], *right = &source->views[1];
    VXR_TRY(vxr_source_refuse_topics(base, "a stereo pair"));
    if (options->depth_scale != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for depth images, and %s is a stereo pair",
                        VXR_OPTION(options->namer, "depth_scale"), base->path);
    if (left->count != right->count && !(left->timed && right->timed))
        return vxr_source_blame(base, "right",
                                vxr_fail(VXR_ERROR_FORMAT,
                                         "the right has %zu images and the left has %zu, and they "
                                         "have no times to pair them by",
                                         right->count, left->count));
    if (setup->calibration_count == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the stereo pair's calibration is missing from %s: give %s, or put a "
                        "calib.txt in the folder",
                        base->path, VXR_OPTION_SET(options->namer, "calibration", "FILE"));
    source->calibration = VXR_SIZED(vxr_calibration);
    VXR_TRY(vxr_source_blame(
        base, "calibration",
        vxr_calibration_read_stereo(
            setup->calibrations, setup->calibration_count, &source->calibration,
            VXR_OPTIONS(vxr_calibration_options, .width = source->shapes[0].width,
                        .height = source->shapes[0].height, .listener = options->listener,
                        .colour = vxr_format_channels(source->shapes[0].format) > 1,
                        .baseline = setup->baseline, .namer = options->namer))));
    return vxr_stereo_sensor_fit(base, base->sensors, &source->calibration, source->shapes);
}

static vxr_status place(vxr_source *base)
{
    stereo_source *source = (stereo_source *)base;
    vxr_folder *left = &source->views[0];
    VXR_TRY(vxr_folder_place(left, &base->options));
    if (!left->has_poses && source->found.count)
        VXR_TRY(vxr_folder_place_from(left, base->path, &base->options));
    if (!left->has_poses)
        return vxr_source_ask_for_poses(base);
    for (size_t i = 0; i < source->found.count; i++)
        VXR_TRY(vxr_source_note_file(base, source->found.items[i]));
    VXR_TRY(vxr_folder_settle(left, base));
    return vxr_folder_settle(&source->views[1], base);
}

/* Frames */

/* By time if both folders have times, since either may have lost frames; otherwise by position. */
static bool find_partner(stereo_source *source, size_t index, size_t *partner)
{
    const vxr_folder *left = &source->views[0], *right = &source->views[1];
    *partner = index;
    if (!left->timed || !right->timed)
        return true;
    const double time = left->images[index].time;
    const vxr_listed_image *last = &right->images[right->count - 1];
    const vxr_listed_image *nearest = &right->images[source->next_right];
    while (nearest < last && fabs(nearest[1].time - time) <= fabs(nearest->time - time))
        nearest++;
    *partner = source->next_right = (size_t)(nearest - right->images);
    return fabs(nearest->time - time) <= same_time;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    stereo_source *source = (stereo_source *)base;
    if (source->next == source->views[0].count)
        return VXR_OK;
    vxr_folder_plan(&source->views[0], source->next, pending);
    if (!find_partner(source, source->next++, &pending->index))
        pending->lacks = "it has no right image within 2 ms of it";
    return VXR_OK;
}

static vxr_status decode(const vxr_source *base, vxr_pending *pending)
{
    const vxr_folder *right = &((const stereo_source *)base)->views[1];
    VXR_TRY(vxr_image_file_read_into(pending->frame.name, &pending->observation.left));
    return vxr_image_file_read_into(right->images[pending->index].path,
                                    &pending->observation.right);
}

static void destroy(vxr_source *base)
{
    stereo_source *source = (stereo_source *)base;
    vxr_folder_destroy(&source->views[0]);
    vxr_folder_destroy(&source->views[1]);
    vxr_paths_destroy(&source->found);
}

vxr_status vxr_stereo_source_open(vxr_source **opened, const vxr_source *base,
                                  const vxr_camera_setup *setup)
{
    static const vxr_source_calls calls = {choose, NULL, place, plan, decode, destroy};
    VXR_TRY(vxr_source_create(opened, sizeof(stereo_source), base, &calls));
    stereo_source *source = (stereo_source *)*opened;
    if (setup)
        source->setup = *setup;
    else
        VXR_TRY(set_up_from_folder(source));
    for (int view = 0; view < 2; view++)
        VXR_TRY(vxr_source_blame(*opened, view_keys[view], open_view(source, view)));

    const vxr_pixels *shape = &source->shapes[0];
    vxr_folder_describe(&source->views[0], *opened);
    source->base.layout = "stereo folders";
    return vxr_source_set_sensor(*opened, &(vxr_sensor){.name = source->base.path,
                                                        .kind = VXR_SENSOR_STEREO,
                                                        .frames = source->views[0].count,
                                                        .format = shape->format,
                                                        .intrinsics = {shape->width, shape->height},
                                                        .depth_scale = 1});
}
