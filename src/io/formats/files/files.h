/* Whole files, folders and paths. These calls block, and their messages name the path. */
#ifndef VXR_IO_FILES_FILES_H
#define VXR_IO_FILES_FILES_H

#include "base/common.h"

typedef struct vxr_bytes {
    uint8_t *data; /* a NUL follows the last byte; free with vxr_free */
    size_t size;
} vxr_bytes;

/* Reads a file or a pipe; "-" is stdin. More than `limit` bytes give VXR_ERROR_LIMIT, for a regular
 * file before anything is allocated. `what` is for that message: "an image file". */
vxr_status vxr_file_read(const char *path, size_t limit, const char *what, vxr_bytes *bytes);

/* The same for an open file, after the bytes already in *bytes. Those are the caller's to free. */
vxr_status vxr_file_read_rest(int file, const char *name, size_t limit, const char *what,
                              vxr_bytes *bytes);

/* VXR_ERROR_IO with "cannot VERB PATH: " and errno's text. */
vxr_status vxr_file_failure(const char *verb, const char *path);

/* Both follow links. */
bool vxr_is_folder(const char *path);
bool vxr_is_file(const char *path);

typedef struct vxr_paths {
    char **items;
    size_t count, capacity;
} vxr_paths;

/* The entries of `folder` as "folder/name", in natural order, without hidden ones. `wanted` is
 * given each such path, and may be NULL. */
vxr_status vxr_folder_list(const char *folder, bool (*wanted)(const char *path), vxr_paths *paths);

/* Takes over `path`, which is NULL if it could not be allocated. */
vxr_status vxr_paths_add(vxr_paths *paths, char *path);
void vxr_paths_destroy(vxr_paths *paths);

/* As strcmp, but runs of digits compare as numbers (2 before 10) and letter case counts last. A
 * decimal time stamp, with nine or more digits before its point, compares as one number. */
int vxr_natural_compare(const char *a, const char *b);

/* "folder/name", or `name` if that is absolute. Free with vxr_free; NULL without memory. */
char *vxr_path_join(const char *folder, const char *name);

/* Parts of `path`: what follows its last slash, and that name's last dot onwards (or ""). */
const char *vxr_path_name(const char *path);
const char *vxr_path_extension(const char *path);

/* `extension` is in lower case with its dot; the path's may be in any case. */
bool vxr_path_has_extension(const char *path, const char *extension);

/* For messages: the path, or "standard input" for "-". */
const char *vxr_input_name(const char *path);

#endif
