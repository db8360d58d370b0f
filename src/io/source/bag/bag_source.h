/* A bag as a source. */
#ifndef VXR_IO_BAG_BAG_SOURCE_H
#define VXR_IO_BAG_BAG_SOURCE_H

#include "io/source/source.h"

/* `base` gives the path and the options. After a failure, *opened may still need closing. */
vxr_status vxr_bag_source_open(vxr_source **opened, const vxr_source *base);

/* Whether a file is a bag's, and whether a folder holds one. */
bool vxr_bag_recognised(const char *path);
vxr_status vxr_bag_in_folder(const char *folder, bool *found);

#endif
