#include "folder_colour.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <voxrig/io/image_file.h>

/* In seconds: colour further than this from a depth frame is not that frame's. */
static const double furthest_partner = 0.05;

/* Finding the images */

static bool is_named_colour(const char *path)
{
    const char *name = vxr_path_name(path);
    return vxr_image_file_named(name) && !strcasestr(name, "depth") &&
           (strcasestr(name, "color") || strcasestr(name, "colour") || strcasestr(name, "rgb"));
}

/* frame-7.color.jpg beside frame-7.depth.png, or Replica's frame7.jpg beside depth7.png. */
static vxr_status list_beside(vxr_folder *colour, const vxr_folder *depth)
{
    vxr_paths paths = {0};
    vxr_status status = vxr_folder_list(depth->inner, is_named_colour, &paths);
    if (status == VXR_OK && paths.count == 0) {
        vxr_paths_destroy(&paths);
        status = vxr_folder_list(depth->inner, vxr_path_is_jpeg, &paths);
    }
    /* Depth images may well be called rgbd_1.png. */
    const bool are_depth = is_named_colour(depth->images[0].path);
    for (size_t i = 0; i < paths.count && status == VXR_OK && !are_depth; i++)
        status = vxr_folder_add(colour, vxr_strdup(paths.items[i]), (double)i);
    vxr_paths_destroy(&paths);
    if (status == VXR_OK && colour->count)
        status = vxr_folder_find_times(colour, NULL);
    return status;
}

static vxr_status list_in(vxr_folder *colour, const char *root)
{
    VXR_TRY(vxr_folder_parse_file(colour, root, "rgb.txt", root));
    if (colour->count)
        return VXR_OK;
    static const char *const names[] = {"rgb", "color", "colour", "image", "images", NULL};
    char *inner = NULL;
    VXR_TRY(vxr_folder_find(root, names, &inner));
    const vxr_status status =
        inner && vxr_is_folder(inner) ? vxr_folder_read(colour, inner) : VXR_OK;
    vxr_free(inner);
    return status;
}

/* Whoever names a recording's depth/ means the colour beside that. */
static char *recording_root(const vxr_folder *depth)
{
    const bool is_part = strncasecmp(vxr_path_name(depth->root), "depth", 5) == 0 &&
                         strcmp(depth->root, depth->inner) == 0 &&
                         depth->layout == VXR_LAYOUT_PLAIN;
    return is_part ? vxr_path_join(depth->root, "..") : vxr_strdup(depth->root);
}

/* Giving each depth image its partner */

static size_t pair_by_time(vxr_folder_colour *colour, const vxr_folder *depth)
{
    const vxr_listed_image *nearest = colour->folder.images,
                           *last = nearest + colour->folder.count - 1;
    size_t found = 0;
    for (size_t i = 0; i < depth->count; i++) {
        const double time = depth->images[i].time;
        while (nearest < last && fabs(nearest[1].time - time) <= fabs(nearest->time - time))
            nearest++;
        colour->partners[i] = fabs(nearest->time - time) <= furthest_partner ? nearest : NULL;
        found += colour->partners[i] != NULL;
    }
    return found;
}

static int compare_times(const void *a, const void *b)
{
    const double first = ((const vxr_listed_image *)a)->time,
                 second = ((const vxr_listed_image *)b)->time;
    return (first > second) - (first < second);
}

/* The numbers in the colour images' names take the place of their times. */
static size_t pair_by_number(vxr_folder_colour *colour, const vxr_folder *depth)
{
    vxr_folder *own = &colour->folder;
    own->timed = false;
    for (size_t i = 0; i < own->count; i++)
        if (!vxr_path_frame_number(own->images[i].path, &own->images[i].time))
            own->images[i].time = (double)i;
    qsort(own->images, own->count, sizeof *own->images, compare_times);
    size_t found = 0;
    for (size_t i = 0; i < depth->count; i++) {
        vxr_listed_image key;
        if (vxr_path_frame_number(depth->images[i].path, &key.time))
            colour->partners[i] = bsearch(&key, own->images, own->count, sizeof key, compare_times);
        found += colour->partners[i] != NULL;
    }
    /* As many of each, but numbered in two ways. */
    for (size_t i = 0; found < depth->count && own->count == depth->count && i < depth->count; i++)
        colour->partners[i] = &own->images[i];
    return own->count == depth->count ? depth->count : found;
}

static vxr_status pair_up(vxr_folder_colour *colour, const vxr_folder *depth)
{
    vxr_folder *own = &colour->folder;
    if (!(colour->partners = vxr_alloc(depth->count, sizeof(vxr_listed_image *), "colour images")))
        return VXR_ERROR_MEMORY;
    const bool by_time = own->timed && depth->timed;
    vxr_folder_sort(own);
    if ((by_time ? pair_by_time : pair_by_number)(colour, depth) > 0)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "no colour image, such as %s, has the %s of a depth image, such as %s",
                    own->images[0].path, by_time ? "time" : "number", depth->images[0].path);
}

/* The colour camera */

static vxr_status measure_first(const vxr_folder *images, int *width, int *height)
{
    vxr_pixels first = {0};
    vxr_status status = VXR_ERROR_FORMAT;
    for (size_t i = 0; i < images->count && vxr_is_damage(status); i++)
        status = vxr_image_file_read(images->images[i].path, &first);
    *width = first.width;
    *height = first.height;
    vxr_pixels_destroy(&first);
    return status;
}

static vxr_status find_lens(vxr_folder_colour *colour, const char *root, vxr_source *source)
{
    static const char *const names[] = {"colour-intrinsics.txt", "color-intrinsics.txt",
                                        "intrinsic/intrinsic_color.txt", NULL};
    int width, height;
    VXR_TRY(measure_first(&colour->folder, &width, &height));
    const char *path = NULL;
    if (!source->options.colour_calibration)
        VXR_TRY(vxr_source_find_file(source, root, names, &path));
    vxr_calibration own = VXR_SIZED(vxr_calibration);
    if (path)
        VXR_TRY(vxr_calibration_read(
            path, &own,
            VXR_OPTIONS(vxr_calibration_options, .listener = source->options.listener)));
    return vxr_source_colour_lens(source, source->sensors, path ? &own.intrinsics : NULL, width,
                                  height, false, &colour->lens);
}

static vxr_status find_mounting(vxr_folder_colour *colour, const char *root, vxr_source *source)
{
    static const char *const names[] = {"colour-mounting.txt", "color-mounting.txt", NULL};
    const char *path;
    VXR_TRY(vxr_source_find_file(source, root, names, &path));
    colour->mounting = vxr_pose_identity();
    return path ? vxr_read_one_pose(path, &colour->mounting, &source->options) : VXR_OK;
}

static vxr_status find_in(vxr_folder_colour *colour, const vxr_folder *depth, const char *root,
                          vxr_source *source)
{
    vxr_folder *own = &colour->folder;
    VXR_TRY(list_beside(own, depth));
    if (own->count == 0)
        VXR_TRY(list_in(own, root));
    if (own->count == 0)
        return source->options.colour_calibration
                   ? vxr_fail(VXR_ERROR_FORMAT,
                              "it has no colour images, beside the depth or in rgb/ or color/")
                   : VXR_OK;
    for (size_t i = 0; i < own->count; i++)
        VXR_TRY(vxr_source_note_file(source, own->images[i].path));
    VXR_TRY(pair_up(colour, depth));
    VXR_TRY(find_lens(colour, root, source));
    VXR_TRY(find_mounting(colour, root, source));
    source->sensors->colour_intrinsics = &colour->lens;
    source->sensors->colour_mounting = &colour->mounting;
    return VXR_OK;
}

vxr_status vxr_folder_colour_find(vxr_folder_colour *colour, const vxr_folder *depth,
                                  vxr_source *source)
{
    const vxr_recording_options *options = &source->options;
    if (!options->colour || source->sensors->intrinsics.fx == 0)
        return VXR_OK;
    char *root = recording_root(depth);
    const vxr_status status = root ? find_in(colour, depth, root, source) : VXR_ERROR_MEMORY;
    vxr_free(root);
    const bool was_asked = options->colour_calibration && colour->partners;
    if (!source->sensors->colour_intrinsics)
        vxr_folder_colour_destroy(colour);
    if (!vxr_is_damage(status) || was_asked)
        return status;
    vxr_warn(options->listener, "%s is mapped without colour: %s", depth->root, vxr_message());
    return VXR_OK;
}

void vxr_folder_colour_destroy(vxr_folder_colour *colour)
{
    vxr_folder_destroy(&colour->folder);
    vxr_free(colour->partners);
    colour->partners = NULL;
}

/* Frames */

void vxr_folder_colour_plan(const vxr_folder_colour *colour, const vxr_folder *depth,
                            vxr_pending *pending)
{
    const vxr_listed_image *partner = colour->partners ? colour->partners[pending->index] : NULL;
    if (!partner || !colour->folder.timed || partner->time == pending->frame.time)
        return;
    pending->observation.colour_delay = partner->time - pending->frame.time;
    if (depth->trajectory && vxr_trajectory_find(depth->trajectory, partner->time,
                                                 &pending->colour_pose) == VXR_LOOKUP_FOUND)
        pending->observation.colour_pose = &pending->colour_pose;
}

static vxr_status read_colour(const char *path, const vxr_intrinsics *lens, vxr_pending *pending)
{
    VXR_TRY(vxr_colour_prepare(pending, lens));
    vxr_status status = vxr_image_file_read_into(path, &pending->colour);
    if (status == VXR_OK)
        pending->observation.colour = pending->colour;
    if (status != VXR_ERROR_ARGUMENT)
        return status;
    vxr_pixels image = {0};
    VXR_TRY(vxr_image_file_read(path, &image));
    status = vxr_colour_adopt(pending, lens, &image, path);
    vxr_pixels_destroy(&image);
    return status;
}

vxr_status vxr_folder_colour_decode(const vxr_folder_colour *colour, vxr_pending *pending)
{
    const vxr_listed_image *partner = colour->partners ? colour->partners[pending->index] : NULL;
    const vxr_status status = partner ? read_colour(partner->path, &colour->lens, pending) : VXR_OK;
    if (!vxr_is_damage(status))
        return status;
    snprintf(pending->colour_trouble, sizeof pending->colour_trouble, "%s", vxr_message());
    return VXR_OK;
}
