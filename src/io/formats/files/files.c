#include "io/formats/files/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

vxr_status vxr_file_failure(const char *verb, const char *path)
{
    return vxr_fail(VXR_ERROR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

static vxr_status too_large(const char *name, size_t limit, const char *what)
{
    return vxr_fail(VXR_ERROR_LIMIT, "%s is larger than the limit of %s for %s", name,
                    vxr_bytes_text(limit).text, what);
}

vxr_status vxr_file_read_rest(int file, const char *name, size_t limit, const char *what,
                              vxr_bytes *bytes)
{
    struct stat about;
    if (fstat(file, &about) != 0)
        return vxr_file_failure("read", name);
    const size_t expected = S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
    if (expected > limit)
        return too_large(name, limit, what);

    /* One spare byte shows where the file ends, and then holds the NUL. */
    for (size_t capacity = bytes->size;;) {
        if (bytes->size == capacity) {
            const size_t wanted = expected > capacity ? expected : 2 * capacity + 65536;
            capacity = VXR_MIN(wanted, limit) + 1;
            uint8_t *larger = vxr_realloc(bytes->data, capacity, 1, name);
            if (!larger)
                return VXR_ERROR_MEMORY;
            bytes->data = larger;
        }
        const ssize_t got = read(file, bytes->data + bytes->size, capacity - bytes->size);
        if (got < 0)
            return vxr_file_failure("read", name);
        if (got == 0)
            break;
        bytes->size += (size_t)got;
        if (bytes->size > limit)
            return too_large(name, limit, what);
    }
    bytes->data[bytes->size] = 0;
    return VXR_OK;
}

vxr_status vxr_file_read(const char *path, size_t limit, const char *what, vxr_bytes *bytes)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    const int file = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return vxr_file_failure("open", path);

    vxr_bytes whole = {0};
    const vxr_status status = vxr_file_read_rest(file, vxr_input_name(path), limit, what, &whole);
    if (!is_stdin)
        close(file);
    if (status == VXR_OK)
        *bytes = whole;
    else
        vxr_free(whole.data);
    return status;
}

bool vxr_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool vxr_is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

static vxr_status collect(DIR *entries, const char *folder, bool (*wanted)(const char *path),
                          vxr_paths *paths)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry)
            return errno ? vxr_file_failure("list", folder) : VXR_OK;
        if (entry->d_name[0] == '.')
            continue;
        VXR_TRY(vxr_reserve(&paths->items, &paths->capacity, paths->count + 1, sizeof(char *),
                            "a folder's names"));
        char *path = vxr_path_join(folder, entry->d_name);
        if (!path)
            return VXR_ERROR_MEMORY;
        if (!wanted || wanted(path))
            paths->items[paths->count++] = path;
        else
            vxr_free(path);
    }
}

static int compare_paths(const void *a, const void *b)
{
    return vxr_natural_compare(vxr_path_name(*(char *const *)a), vxr_path_name(*(char *const *)b));
}

vxr_status vxr_folder_list(const char *folder, bool (*wanted)(const char *path), vxr_paths *paths)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return vxr_file_failure("list", folder);
    vxr_paths found = {0};
    const vxr_status status = collect(entries, folder, wanted, &found);
    closedir(entries);
    if (status != VXR_OK) {
        vxr_paths_destroy(&found);
        return status;
    }
    if (found.count > 1)
        qsort(found.items, found.count, sizeof *found.items, compare_paths);
    *paths = found;
    return VXR_OK;
}

vxr_status vxr_paths_add(vxr_paths *paths, char *path)
{
    if (!path || vxr_reserve(&paths->items, &paths->capacity, paths->count + 1,
                             sizeof *paths->items, "a list of paths")) {
        vxr_free(path);
        return VXR_ERROR_MEMORY;
    }
    paths->items[paths->count++] = path;
    return VXR_OK;
}

void vxr_paths_destroy(vxr_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        vxr_free(paths->items[i]);
    vxr_free(paths->items);
    *paths = (vxr_paths){0};
}
