/* Which kind of source a path is. */
#ifndef VXR_IO_PLAYER_SOURCE_KIND_H
#define VXR_IO_PLAYER_SOURCE_KIND_H

#include "io/source/source.h"

/* Opens base->path as the kind that it is. After a failure, *opened may still need closing. */
vxr_status vxr_source_open(vxr_source **opened, const vxr_source *base);

/* Whether a folder has images of its own, as a source of depth would take them. */
vxr_status vxr_folder_has_images(const char *path, bool *found);

#endif
