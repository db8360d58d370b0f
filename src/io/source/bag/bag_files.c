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

static long number_at(const char *text, char follower)
{
    const size_t digits = strspn(text, "0123456789");
    return digits && digits < 7 && text[digits] == follower ? strtol(text, NULL, 10) : -1;
}

/* The 3 of name_3.mcap or name_3.db3.zstd, or -1. */
static long last_number(const char *path)
{
    const char *mark = strrchr(vxr_path_name(path), '_');
    return mark ? number_at(mark + 1, '.') : -1;
}

/* The 3 of 3_name_2026_01_31-12_00_00.mcap, or -1. */
static long first_number(const char *path)
{
    return number_at(vxr_path_name(path), '_');
}

/* How many of the files, from the first on, have numbers that follow each other. */
static size_t count_in_sequence(const vxr_paths *files, long (*number_of)(const char *))
{
    const long first = number_of(files->items[0]);
    size_t count = 1;
    while (count < files->count && first >= 0 &&
           number_of(files->items[count]) == first + (long)count)
        count++;
    return count;
}

static vxr_status list_by_names(const char *folder, vxr_paths *files)
{
    VXR_TRY(vxr_folder_list(folder, has_bag_name, files));
    if (files->count == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s holds no .mcap, .db3 or .bag file", folder);
    const size_t by_first = count_in_sequence(files, first_number);
    const size_t parts = by_first > 1 ? by_first : count_in_sequence(files, last_number);
    if (parts == files->count)
        return VXR_OK;
    return vxr_fail(
        VXR_ERROR_ARGUMENT,
        "%s holds bags that are not the numbered parts of one; name one, such as %s or %s", folder,
        files->items[parts - 1], files->items[parts]);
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
