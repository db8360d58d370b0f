#include "folder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include <rcutils/env.h>

static vxr_status join(path *out, const char *folder, const char *name)
{
    if (snprintf(out->text, sizeof out->text, "%s%s", folder, name) >= (int)sizeof out->text - 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the path %.80s... is too long", out->text);
    return VXR_OK;
}

vxr_status folder_open(path *folder, const char *name)
{
    const char *ros_home = getenv("ROS_HOME"), *home = rcutils_get_home_dir();
    path wanted;
    if (name)
        VXR_TRY(join(&wanted, name, "/"));
    else if (ros_home && *ros_home)
        VXR_TRY(join(&wanted, ros_home, "/voxrig/"));
    else
        VXR_TRY(join(&wanted, home ? home : ".", "/.ros/voxrig/"));

    int error = 0;
    for (char *slash = wanted.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(wanted.text, 0777) && errno != EEXIST)
            error = errno;
        *slash = '/';
    }
    if (!realpath(wanted.text, folder->text))
        return vxr_fail(VXR_ERROR_IO, "cannot keep maps in %s: %s; set the parameter folder",
                        wanted.text, strerror(error ? error : errno));
    return VXR_OK;
}

/* Looks at each step of `file` after its first `known` characters. */
static vxr_status check_steps(path file, size_t known)
{
    for (char *step = file.text + known, *slash;; step = slash + 1) {
        if ((slash = strchr(step, '/')))
            *slash = '\0';
        struct stat facts;
        const bool exists = lstat(file.text, &facts) == 0;
        if (strcmp(step, "..") == 0)
            return vxr_fail(VXR_ERROR_ARGUMENT, "it has \"..\" in it");
        if (!exists && errno != ENOENT)
            return vxr_fail(VXR_ERROR_IO, "%s", strerror(errno));
        if (exists && S_ISLNK(facts.st_mode))
            return vxr_fail(VXR_ERROR_ARGUMENT, "%s is a symbolic link", step);
        if (!slash)
            return exists && !S_ISREG(facts.st_mode)
                       ? vxr_fail(VXR_ERROR_ARGUMENT, "%s is not a plain file", file.text)
                       : VXR_OK;
        *slash = '/';
    }
}

static vxr_status find(const path *folder, const char *name, path *file)
{
    path start;
    VXR_TRY(join(&start, folder->text, folder->text[1] ? "/" : ""));
    const size_t known = strlen(start.text);
    if (name[0] == '/' && strncmp(name, start.text, known) != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "it lies elsewhere");
    VXR_TRY(join(file, start.text, name[0] == '/' ? name + known : name));
    VXR_TRY(check_steps(*file, known));

    path image = *file;
    char *extension = strrchr(image.text + known, '.');
    if (!extension || (strcasecmp(extension, ".yaml") != 0 && strcasecmp(extension, ".yml") != 0))
        return VXR_OK;
    memcpy(extension, ".pgm", sizeof ".pgm");
    return check_steps(image, known);
}

vxr_status folder_find(const path *folder, const char *name, path *file)
{
    const vxr_status status = find(folder, name, file);
    return status ? vxr_fail(status, "\"%.200s\" must be a file under %s, but %s", name,
                             folder->text, vxr_message())
                  : VXR_OK;
}
