/* Point cloud files with their times and poses, kept as a folder's images are. */
#ifndef VXR_IO_SOURCE_SCAN_FOLDER_H
#define VXR_IO_SOURCE_SCAN_FOLDER_H

#include "folder.h"

/* `path` is one file, or a folder. folder->inner is where the scans lie, and folder->root where
 * their times and poses may. After a failure, the folder still needs destroying. */
vxr_status vxr_scan_folder_read(vxr_folder *folder, const char *path);

/* Gives the scans their poses, if there are any. *motion, which the caller destroys even after a
 * failure, gets the poses between them too, or stays NULL if the scans have no times. */
vxr_status vxr_scan_folder_place(vxr_folder *folder, const vxr_recording_options *options,
                                 vxr_trajectory **motion);

#endif
