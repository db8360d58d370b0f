/* How a map is first shown, in a picture and on a page alike: like a doll's house, from above, with
 * the ceiling and the near walls taken off, and coloured by height. */
#ifndef VXR_IO_MAP_VIEW_H
#define VXR_IO_MAP_VIEW_H

#include "shell.h"

typedef struct vxr_view {
    vxr_vector up, along_walls;        /* the world's */
    vxr_vector right, top, toward_eye; /* the screen's */
    float low, high;                   /* the heights at the ends of the colour scale */
} vxr_view;

vxr_view vxr_view_choose(const vxr_shell *shell, const vxr_map_write_options *options);

/* A ceiling or a near wall is one that is seen from behind. */
static inline bool vxr_view_shows(const vxr_view *view, const vxr_shell_voxel *voxel)
{
    return vxr_dot(vxr_normal_of(voxel), view->toward_eye) > -0.1F;
}

/* Colours are red, green and blue, from 0 to 255. */
enum {
    VXR_HEIGHT_COLOURS = 6,
    VXR_PATH_COLOURS = 8,
};

extern const vxr_vector vxr_height_colours[VXR_HEIGHT_COLOURS], vxr_path_colours[VXR_PATH_COLOURS];

vxr_vector vxr_view_colour(const vxr_view *view, vxr_vector place);

#endif
