/* The steps of drawing a map as an image. The projection is parallel. */
#ifndef VXR_IO_MAP_PICTURE_H
#define VXR_IO_MAP_PICTURE_H

#include "view.h"

typedef struct vxr_picture {
    vxr_shell shell;
    vxr_view view;
    float scale;     /* pixels a voxel */
    float left, top; /* where the image's corner lies along view.right and view.top */
    vxr_pixels pixels;
} vxr_picture;

/* x and y in pixels, and z in voxels towards the eye. */
static inline vxr_vector vxr_picture_project(const vxr_picture *picture, vxr_vector place)
{
    return (vxr_vector){(vxr_dot(place, picture->view.right) - picture->left) * picture->scale,
                        (picture->top - vxr_dot(place, picture->view.top)) * picture->scale,
                        vxr_dot(place, picture->view.toward_eye)};
}

/* The layers, from the back. The ground fills every pixel. */
void vxr_picture_draw_ground(vxr_picture *picture);
vxr_status vxr_picture_draw_voxels(vxr_picture *picture);
void vxr_picture_draw_path(vxr_picture *picture, const vxr_camera_path *path, bool is_lidar,
                           vxr_vector colour);
void vxr_picture_draw_scale(vxr_picture *picture);

#endif
