/* Keeps an output from being written over one of the files that it is made from. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include <voxrig/io/image_file.h>

#include "recording.h"

static bool is_at(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* A folder may have a million files, so with `extension` only those that have it are looked at. */
static bool is_among(const struct stat *file, const vxr_paths *paths, const char *extension)
{
    for (size_t i = 0; i < paths->count; i++)
        if ((!extension || strcasecmp(vxr_path_extension(paths->items[i]), extension) == 0) &&
            is_at(file, paths->items[i]))
            return true;
    return false;
}

static bool is_input(const vxr_recording *recording, const char *path)
{
    struct stat file;
    char real[PATH_MAX];
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !realpath(path, real))
        return false;
    if (is_at(&file, recording->plan.path) || is_among(&file, &recording->plan.files, NULL))
        return true;
    for (int i = 0; i < recording->plan.entry_count; i++) {
        const vxr_source *source = recording->inputs[i].source;
        char metadata[PATH_MAX + 16]; /* of a ROS 2 bag */
        snprintf(metadata, sizeof metadata, "%s/metadata.yaml", source->path);
        if ((source->topic_count && is_at(&file, metadata)) ||
            is_among(&file, &source->files, vxr_path_extension(real)) ||
            is_among(&file, &source->files, vxr_path_extension(path)))
            return true;
    }
    return false;
}

/* Whether a folder, which is to get a file for each frame, is where the recording's images lie. */
static bool holds_images(const vxr_recording *recording, const char *path)
{
    char folder[PATH_MAX + 2];
    const char *name = vxr_path_name(path);
    snprintf(folder, sizeof folder, "%.*s",
             (int)(strchr(name, '%') ? (size_t)(name - path) : strlen(path)), path);
    struct stat about;
    if (stat(*folder ? folder : ".", &about) != 0 || !S_ISDIR(about.st_mode))
        return false;
    for (int i = 0; i < recording->plan.entry_count; i++) {
        const vxr_paths *files = &recording->inputs[i].source->files;
        for (size_t k = 0; k < files->count; k++) {
            const char *file = files->items[k];
            snprintf(folder, sizeof folder, "%.*s.", (int)(vxr_path_name(file) - file), file);
            if (vxr_image_file_named(file) && is_at(&about, folder))
                return true;
        }
    }
    return false;
}

vxr_status vxr_recording_check_output(const vxr_recording *recording, const char *path)
{
    VXR_REQUIRE(recording);
    VXR_REQUIRE(path);
    char image[PATH_MAX + 8] = ""; /* a costmap's */
    if (vxr_path_has_extension(path, ".yaml") || vxr_path_has_extension(path, ".yml"))
        snprintf(image, sizeof image, "%.*s.pgm", (int)(vxr_path_extension(path) - path), path);
    const char *input = is_input(recording, path)       ? path
                        : is_input(recording, image)    ? image
                        : holds_images(recording, path) ? "the images"
                                                        : NULL;
    if (!input)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "the output %s would replace %s, which %s reads; give it another name", path,
                    input, recording->plan.path);
}
