/* Finds a folder's images, and their times. */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/image_file.h>

#include "folder.h"
#include "io/formats/poses/poses.h"

vxr_chars vxr_path_stem(const char *path)
{
    const char *name = vxr_path_name(path);
    return (vxr_chars){name, (size_t)(vxr_path_extension(path) - name)};
}

/* The folder may hold many thousands of files, so this keeps and sorts none of them. */
vxr_status vxr_folder_find(const char *folder, const char *const *names, char **path)
{
    /* A folder that cannot be listed, as the one above may not, offers nothing. */
    DIR *entries = opendir(folder);
    char found[NAME_MAX + 1] = "";
    size_t best = SIZE_MAX;
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        for (size_t i = 0; names[i] && i < best; i++) {
            if (vxr_chars_is(vxr_chars_of(entry->d_name), names[i])) {
                snprintf(found, sizeof found, "%s", entry->d_name);
                best = i;
            }
        }
    }
    if (entries)
        closedir(entries);
    *path = *found ? vxr_path_join(folder, found) : NULL;
    return *found && !*path ? VXR_ERROR_MEMORY : VXR_OK;
}

vxr_status vxr_folder_add(vxr_folder *folder, char *path, double time)
{
    if (!path || vxr_reserve(&folder->images, &folder->capacity, folder->count + 1,
                             sizeof *folder->images, "a list of images") != VXR_OK) {
        vxr_free(path);
        return VXR_ERROR_MEMORY;
    }
    folder->images[folder->count++] = (vxr_listed_image){.path = path, .time = time};
    return VXR_OK;
}

void vxr_folder_destroy(vxr_folder *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        vxr_free((char *)folder->images[i].path);
    vxr_paths_destroy(&folder->companions);
    vxr_trajectory_destroy(&folder->trajectory);
    vxr_free(folder->images);
    vxr_free(folder->inner);
    vxr_free(folder->root);
    *folder = (vxr_folder){0};
}

vxr_status vxr_folder_parse_file(vxr_folder *folder, const char *where, const char *name,
                                 const char *base)
{
    char *path = NULL;
    VXR_TRY(vxr_folder_find(where, (const char *[]){name, NULL}, &path));
    if (!path)
        return VXR_OK;
    VXR_TRY(vxr_paths_add(&folder->companions, path));
    vxr_text text = {0};
    vxr_status status = vxr_text_read(&text, path);
    if (status == VXR_OK)
        status = base ? vxr_folder_parse_index(folder, &text, base)
                      : vxr_folder_parse_times(folder, &text);
    vxr_text_destroy(&text);
    return status;
}

static bool is_sequence(const char *path)
{
    return strncmp(vxr_path_name(path), "seq-", 4) == 0 && vxr_is_folder(path);
}

static vxr_status find_sequence(const char *root, char **inner)
{
    vxr_paths sequences = {0};
    VXR_TRY(vxr_folder_list(root, is_sequence, &sequences));
    vxr_status status = VXR_OK;
    if (sequences.count > 1)
        status =
            vxr_fail(VXR_ERROR_ARGUMENT, "%s holds %zu sequences; name one, from %s to %s", root,
                     sequences.count, sequences.items[0], sequences.items[sequences.count - 1]);
    else if (!(*inner = vxr_strdup(sequences.count ? sequences.items[0] : root)))
        status = VXR_ERROR_MEMORY;
    vxr_paths_destroy(&sequences);
    return status;
}

/* Anybody may have a folder of results, but Replica's has a traj.txt beside it. */
static vxr_status find_replica_frames(vxr_folder *folder)
{
    char *poses = vxr_path_join(folder->root, "traj.txt");
    if (!poses)
        return VXR_ERROR_MEMORY;
    const bool is_replica = vxr_is_file(poses);
    vxr_free(poses);
    return is_replica
               ? vxr_folder_find(folder->root, (const char *[]){"results", NULL}, &folder->inner)
               : VXR_OK;
}

static vxr_status find_inner(vxr_folder *folder)
{
    static const char *const names[] = {"depth", "depths", "depth_images", NULL};
    VXR_TRY(vxr_folder_find(folder->root, names, &folder->inner));
    if (!folder->inner)
        VXR_TRY(find_replica_frames(folder));
    if (folder->inner && vxr_is_folder(folder->inner))
        return VXR_OK;
    vxr_free(folder->inner);
    folder->inner = NULL;
    return find_sequence(folder->root, &folder->inner);
}

bool vxr_path_is_jpeg(const char *path)
{
    return vxr_path_has_extension(path, ".jpg") || vxr_path_has_extension(path, ".jpeg");
}

/* Where colour lies beside depth, depth is named so, or at least is no JPEG. */
static int likeness_to_depth(const char *path)
{
    return vxr_path_is_jpeg(path) ? 0 : strcasestr(vxr_path_name(path), "depth") ? 2 : 1;
}

static vxr_status add_likeliest(vxr_folder *folder, const vxr_paths *paths)
{
    int best = 0;
    for (size_t i = 0; i < paths->count; i++)
        best = VXR_MAX(best, likeness_to_depth(paths->items[i]));
    for (size_t i = 0; i < paths->count; i++)
        if (likeness_to_depth(paths->items[i]) == best)
            VXR_TRY(vxr_folder_add(folder, vxr_strdup(paths->items[i]), (double)folder->count));
    return VXR_OK;
}

/* 1305031229.528784.png, 0.033.png and 1403715273262142976.png; not 17.png, which is a count. */
static bool time_in_name(const char *path, double *time)
{
    const vxr_chars stem = vxr_path_stem(path);
    return vxr_chars_seconds(stem, 0, time) &&
           (memchr(stem.start, '.', stem.length) || *time > 1e8);
}

static void take_times_from_names(vxr_folder *folder)
{
    double time;
    for (size_t i = 0; i < folder->count; i++)
        if (!time_in_name(folder->images[i].path, &time))
            return;
    for (size_t i = 0; i < folder->count; i++)
        time_in_name(folder->images[i].path, &folder->images[i].time);
    folder->timed = true;
}

vxr_status vxr_folder_find_times(vxr_folder *folder, const char *where)
{
    take_times_from_names(folder);
    return folder->timed || !where ? VXR_OK
                                   : vxr_folder_parse_file(folder, where, "times.txt", NULL);
}

/* KITTI keeps times.txt beside image_0 and image_1. */
static vxr_status find_times(vxr_folder *folder)
{
    VXR_TRY(vxr_folder_find_times(folder, folder->root));
    if (folder->timed || strncmp(vxr_path_name(folder->root), "image_", 6) != 0)
        return VXR_OK;
    char *above = vxr_path_join(folder->root, "..");
    const vxr_status status =
        above ? vxr_folder_parse_file(folder, above, "times.txt", NULL) : VXR_ERROR_MEMORY;
    vxr_free(above);
    return status;
}

static vxr_status list_images(vxr_folder *folder)
{
    vxr_paths paths = {0};
    VXR_TRY(vxr_folder_list(folder->inner, vxr_image_file_named, &paths));
    const vxr_status status = add_likeliest(folder, &paths);
    vxr_paths_destroy(&paths);
    VXR_TRY(status);
    if (folder->count == 0)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s holds no recording: no images (PNG, PGM, TIFF, PFM or NPY), no "
                        "depth.txt, no scans (.pcd, .ply or .bin) and no bag",
                        folder->inner);
    if (strcasestr(vxr_path_name(folder->images[0].path), ".depth."))
        folder->layout = VXR_LAYOUT_7SCENES;
    return find_times(folder);
}

static vxr_status read_euroc(vxr_folder *folder)
{
    char *data = vxr_path_join(folder->root, "data");
    if (!data)
        return VXR_ERROR_MEMORY;
    const vxr_status status = vxr_is_folder(data)
                                  ? vxr_folder_parse_file(folder, folder->root, "data.csv", data)
                                  : VXR_OK;
    vxr_free(data);
    return status;
}

static vxr_status find_images(vxr_folder *folder)
{
    VXR_TRY(find_inner(folder));
    folder->layout = VXR_LAYOUT_TUM;
    VXR_TRY(vxr_folder_parse_file(folder, folder->root, "depth.txt", folder->root));
    if (folder->count)
        return VXR_OK;
    folder->layout = VXR_LAYOUT_EUROC;
    VXR_TRY(read_euroc(folder));
    if (folder->count)
        return VXR_OK;
    folder->layout = VXR_LAYOUT_PLAIN;
    return list_images(folder);
}

static int compare_images(const void *a, const void *b)
{
    const vxr_listed_image *first = a, *second = b;
    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return vxr_natural_compare(first->path, second->path);
}

void vxr_folder_sort(vxr_folder *folder)
{
    vxr_folder_find_step_back(folder);
    qsort(folder->images, folder->count, sizeof *folder->images, compare_images);
}

vxr_status vxr_folder_read(vxr_folder *folder, const char *path)
{
    folder->root = vxr_strdup(path);
    if (!folder->root)
        return VXR_ERROR_MEMORY;
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
        folder->root[--end] = '\0';
    VXR_TRY(find_images(folder));
    vxr_folder_sort(folder);
    return VXR_OK;
}
