/* A map with colours but no mesh, such as a ColorOcTree, is shown as voxels in those colours. */
#ifndef VXR_IO_MAP_VOXEL_COLOURS_H
#define VXR_IO_MAP_VOXEL_COLOURS_H

#include "shell.h"

/* One for each voxel of the shell, to free with vxr_free. *colours stays NULL if no voxel has a
 * colour, or the shell's voxels are larger than the map's. */
vxr_status vxr_shell_colours(const vxr_shell *shell, const vxr_saved_map *map,
                             vxr_surface_colour **colours);

#endif
