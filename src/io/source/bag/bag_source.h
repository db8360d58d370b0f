/* A bag as a source. */
#ifndef VXR_IO_BAG_BAG_SOURCE_H
#define VXR_IO_BAG_BAG_SOURCE_H

#include "io/source/source.h"

/* `base` gives the path and the options. After a failure, *opened may still need closing. */
vxr_status vxr_bag_source_open(vxr_source **opened, const vxr_source *base);

/* The next two are for a source that is a bag's, and is ready. */
bool vxr_is_bag_source(const vxr_source *source);

/* The tf frame of a sensor's readings; empty if it has none, or a mounting or axes overrule tf. */
vxr_chars vxr_bag_source_frame(const vxr_source *source, int sensor);

/* Whether its clock goes back, so that frames' times are not their stamps. */
bool vxr_bag_source_restarts(const vxr_source *source);

/* Whether a file is a bag's, and whether a folder holds one. */
bool vxr_bag_recognised(const char *path);
vxr_status vxr_bag_in_folder(const char *folder, bool *found);

#endif
