/* The colour images that go with a folder's depth. Nothing that is wrong with them costs any depth.
 */
#ifndef VXR_IO_SOURCE_FOLDER_COLOUR_H
#define VXR_IO_SOURCE_FOLDER_COLOUR_H

#include "folder.h"

/* Starts zeroed. */
typedef struct vxr_folder_colour {
    vxr_folder folder;
    const vxr_listed_image **partners; /* one for each depth image, or NULL where it has none */
    vxr_intrinsics lens;
    vxr_pose mounting;
} vxr_folder_colour;

/* Looks for colour beside `depth`, which has its poses, and tells the source's sensor of it. Only
 * what the options ask for by name can fail; other trouble is a warning, and there is no colour
 * then. */
vxr_status vxr_folder_colour_find(vxr_folder_colour *colour, const vxr_folder *depth,
                                  vxr_source *source);
void vxr_folder_colour_destroy(vxr_folder_colour *colour);

/* For the depth image with the index pending->index. Both do nothing if no colour was found. */
void vxr_folder_colour_plan(const vxr_folder_colour *colour, const vxr_folder *depth,
                            vxr_pending *pending);
vxr_status vxr_folder_colour_decode(const vxr_folder_colour *colour, vxr_pending *pending);

#endif
