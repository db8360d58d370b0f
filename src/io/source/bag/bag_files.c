/* Which files make up a bag. */
#include <stdlib.h>

#include "bag.h"
#include "bag_source.h"
#include "io/formats/yaml/tree.h"

static bool is_metadata(const char *path)
{
    return strcmp(vxr_path_name(path), "metadata.yaml") == 0;
}

static bool has_bag_name(const char *path)
{
    static const char *const endings[] = {".mcap", ".db3", ".bag", ".zstd", ".active"};
    for (size_t i = 0; i < VXR_COUNT_OF(endings); i++)
        if (vxr_path_has_extension(path, endings[i]))
            return true;
    return false;
}

static vxr_status add_file(vxr_paths *files, char *path)
{
    if (!path || vxr_reserve(&files->items, &files->capacity, files->count + 1, sizeof path,
                             "a list of files") != VXR_OK) {
        vxr_free(path);
        return VXR_ERROR_MEMORY;
    }
    files->items[files->count++] = path;
    return VXR_OK;
}

/* Old versions put the folder's name before each file's, so only the last part counts. */
static vxr_status read_file_list(const char *path, const char *folder, vxr_paths *files)
{
    vxr_yaml *root = NULL;
    vxr_status status = vxr_yaml_read(&root, path);
    const vxr_yaml *list =
        vxr_yaml_get(vxr_yaml_get(root, "rosbag2_bagfile_information"), "relative_file_paths");
    for (int i = 0; list && i < list->count && status == VXR_OK; i++)
        if (list->items[i].text)
            status = add_file(files, vxr_path_join(folder, vxr_path_name(list->items[i].text)));
    vxr_yaml_destroy(&root);
    return status;
}

/* Leaves `files` empty if there is no metadata.yaml, or none that is of use: the files tell all
 * that it does, except that one of them is missing. */
static vxr_status list_by_metadata(const char *folder, vxr_paths *files)
{
    char *path = vxr_path_join(folder, "metadata.yaml");
    if (!path)
        return VXR_ERROR_MEMORY;
    vxr_status status = read_file_list(path, folder, files);
    if (status != VXR_OK && status != VXR_ERROR_MEMORY) {
        vxr_paths_destroy(files);
        status = VXR_OK;
    }
    for (size_t i = 0; i < files->count && status == VXR_OK; i++)
        if (!vxr_is_file(files->items[i]))
            status = vxr_fail(VXR_ERROR_IO,
                              "%s is missing, though %s lists it; name a file of the bag to read "
                              "that alone",
                              files->items[i], path);
    vxr_free(path);
    return status;
}

/* The 3 of name_3.mcap or name_3.db3.zstd, or -1. */
static long split_number(const char *path)
{
    const char *mark = strrchr(vxr_path_name(path), '_');
    const size_t digits = mark ? strspn(mark + 1, "0123456789") : 0;
    return digits && digits < 7 && mark[1 + digits] == '.' ? strtol(mark + 1, NULL, 10) : -1;
}

static vxr_status list_by_names(const char *folder, vxr_paths *files)
{
    VXR_TRY(vxr_folder_list(folder, has_bag_name, files));
    if (files->count == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s holds no .mcap, .db3 or .bag file", folder);
    for (size_t i = 1; i < files->count; i++) {
        const long previous = split_number(files->items[i - 1]);
        if (previous < 0 || split_number(files->items[i]) != previous + 1)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s holds bags that are not the numbered parts of one; name one, such "
                            "as %s or %s",
                            folder, files->items[i - 1], files->items[i]);
    }
    return VXR_OK;
}

static vxr_status list_folder(const char *folder, vxr_paths *files)
{
    VXR_TRY(list_by_metadata(folder, files));
    return files->count ? VXR_OK : list_by_names(folder, files);
}

vxr_status vxr_bag_list_files(const char *path, vxr_paths *files)
{
    if (vxr_is_folder(path))
        return list_folder(path, files);
    if (!is_metadata(path))
        return add_file(files, vxr_strdup(path));

    char *folder = vxr_strdup(path);
    if (!folder)
        return VXR_ERROR_MEMORY;
    folder[vxr_path_name(path) - path] = '\0';
    const vxr_status status = list_folder(*folder ? folder : ".", files);
    vxr_free(folder);
    return status;
}

bool vxr_bag_recognised(const char *path)
{
    return is_metadata(path) || vxr_part_recognised(path);
}

vxr_status vxr_bag_in_folder(const char *folder, bool *found)
{
    vxr_paths files = {0};
    VXR_TRY(vxr_folder_list(folder, has_bag_name, &files));
    *found = files.count > 0;
    vxr_paths_destroy(&files);
    return VXR_OK;
}
