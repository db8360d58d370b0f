/* The steps of drawing a map as an image. The projection is parallel. */
#ifndef VXR_IO_MAP_PICTURE_H
#define VXR_IO_MAP_PICTURE_H

#include "drawn_mesh.h"
#include "voxel_colours.h"

typedef struct vxr_picture {
    vxr_shell shell;
    vxr_view view;
    vxr_drawn_mesh mesh;               /* if it has triangles, it is drawn and the voxels are not */
    vxr_surface_colour *voxel_colours; /* NULL for colours by height */
    float scale;                       /* pixels a voxel */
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

/* The ground fills every pixel. The canvas goes over it, and the lines over that. */
void vxr_picture_draw_ground(vxr_picture *picture);
void vxr_picture_draw_path(vxr_picture *picture, const vxr_camera_path *path, bool is_lidar,
                           vxr_vector colour);
void vxr_picture_draw_scale(vxr_picture *picture);

enum {
    VXR_SAMPLES = 2 /* to a pixel's side */
};

#define VXR_NOTHING (-1e30F) /* the depth where nothing is drawn; nearer is more */

typedef struct vxr_sample {
    float depth;
    uint8_t colour[4];
} vxr_sample;

typedef struct vxr_canvas {
    const vxr_picture *picture;
    int width, height;
    vxr_sample *samples; /* free them with vxr_free */
    vxr_vector light;    /* towards it */
} vxr_canvas;

vxr_status vxr_canvas_create(vxr_canvas *canvas, const vxr_picture *picture);
vxr_status vxr_canvas_draw_voxels(const vxr_canvas *canvas);
void vxr_canvas_draw_mesh(const vxr_canvas *canvas);

/* Puts the canvas into the picture's pixels. The deepest hollow loses `shadow` of its light. */
void vxr_canvas_develop(const vxr_canvas *target, float shadow);

#endif
