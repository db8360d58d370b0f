/* Finds ROS packages without ROS. A package is a folder whose package.xml gives its name, or which
 * has that name itself; of those, the first that holds the file is taken. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/urdf.h>

#include "elements.h"
#include "io/formats/files/files.h"
#include "meshes.h"

typedef struct search {
    char package[NAME_MAX + 1];
    const char *within;  /* the file's path in the package */
    char path[PATH_MAX]; /* where it is, or else where it should have been; or "" */
} search;

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static bool declares(const char *folder, const char *package)
{
    char path[PATH_MAX];
    if (!join(path, folder, "package.xml") || !vxr_is_file(path))
        return false;
    vxr_text text = {0};
    vxr_element *root = NULL;
    if (!vxr_text_read(&text, path))
        vxr_elements_parse(&root, &text);
    const vxr_element *name = vxr_element_child(root, "name");
    const bool matches = name && vxr_chars_is(vxr_chars_trim(vxr_chars_of(name->text)), package);
    vxr_elements_destroy(&root);
    vxr_text_destroy(&text);
    return matches;
}

static bool try_package(search *s, const char *folder)
{
    char path[PATH_MAX];
    if (!vxr_is_folder(folder) || !join(path, folder, s->within))
        return false;
    const bool is_there = vxr_is_file(path);
    if (is_there || !*s->path)
        memcpy(s->path, path, strlen(path) + 1);
    return is_there;
}

/* The folder may be the package, or hold it as a workspace or an installation does. */
static bool try_folder(search *s, const char *folder)
{
    if ((strcmp(vxr_path_name(folder), s->package) == 0 || declares(folder, s->package)) &&
        try_package(s, folder))
        return true;
    char inner[PATH_MAX], share[PATH_MAX];
    return (join(inner, folder, s->package) && try_package(s, inner)) ||
           (join(share, folder, "share") && join(inner, share, s->package) &&
            try_package(s, inner));
}

static bool try_list(search *s, const char *list)
{
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        char folder[PATH_MAX], real[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)VXR_MIN(length, PATH_MAX - 1), list);
        if (realpath(folder, real) && try_folder(s, real))
            return true;
    }
    return false;
}

static bool try_above(search *s, const char *start)
{
    char folder[PATH_MAX];
    for (bool exists = realpath(start, folder); exists && *folder; *strrchr(folder, '/') = '\0')
        if (try_folder(s, folder))
            return true;
    return false;
}

static vxr_status find_in_package(search *s, const char *name, const char *folder,
                                  const char *packages)
{
    const size_t length = strcspn(name, "/");
    if (!length || length > NAME_MAX || !name[length])
        return vxr_fail(VXR_ERROR_FORMAT, "package://%.200s is not package://PACKAGE/FILE", name);
    memcpy(s->package, name, length);
    s->within = name + length + 1;
    if (try_list(s, packages) || try_above(s, folder) || try_list(s, getenv("AMENT_PREFIX_PATH")) ||
        try_list(s, getenv("ROS_PACKAGE_PATH")) || *s->path)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_IO,
                    "the mesh package://%.300s is missing, since no package %s is above the URDF; "
                    "add its folder to ROS_PACKAGE_PATH",
                    name, s->package);
}

static bool take_prefix(const char **text, const char *prefix)
{
    const bool has_it = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
}

vxr_status vxr_find_mesh(const char *name, const char *urdf, const char *packages, char **path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(vxr_path_name(urdf) - urdf), urdf);
    search s = {0};
    const char *rest = name;
    if (take_prefix(&rest, "package://") || take_prefix(&rest, "model://"))
        VXR_TRY(find_in_package(&s, rest, folder, packages));
    else if (!take_prefix(&rest, "file://") && strstr(rest, "://"))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the mesh %.300s is not read; give a package://, a file:// or a path",
                        name);
    else if (*rest == '/')
        snprintf(s.path, sizeof s.path, "%s", rest);
    else
        join(s.path, folder, rest);
    if (!vxr_is_file(s.path))
        return vxr_fail(VXR_ERROR_IO, "the mesh %.300s is missing: there is no file %.400s", name,
                        s.path);
    return (*path = vxr_strdup(s.path)) ? VXR_OK : VXR_ERROR_MEMORY;
}
