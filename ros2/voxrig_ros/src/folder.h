/* The one folder in which the node keeps maps, and the only one that a service's caller reaches. */
#ifndef VOXRIG_ROS_FOLDER_H
#define VOXRIG_ROS_FOLDER_H

#include <limits.h>

#include <voxrig/status.h>

typedef struct path {
    char text[PATH_MAX];
} path;

/* Makes the folder if it is missing, and gives its real path. NULL is "voxrig" in ROS's home. */
vxr_status folder_open(path *folder, const char *name);

/* The path of the file `name`, which is relative to the folder or starts with its real path. It
 * fails if that, or a costmap's image beside it, leads through ".." or a symbolic link, or is there
 * and is no plain file. */
vxr_status folder_find(const path *folder, const char *name, path *file);

#endif
