/* Frames of any kind, with their colour. docs/surface.md says how a map takes colour. */
#ifndef VOXRIG_MAP_FRAMES_H
#define VOXRIG_MAP_FRAMES_H

#include <voxrig/map.h>

VXR_BEGIN_API

/* Parts that are absent are zero. */
typedef struct vxr_posed_frame {
    size_t struct_size; /* the same in all frames of a call */
    vxr_pose pose;      /* of the depth camera or the lidar */
    const vxr_ray_options *options;

    /* The readings: a depth image with its camera, or points as for vxr_map_add_points. */
    const vxr_camera *camera;
    vxr_image depth;
    vxr_buffer points;

    /* Red, green and blue as u8c3 or u8c4, or grey as u8, in an image of its camera's size. */
    vxr_image colour;
    const vxr_camera *colour_camera; /* default: `camera` */
    const vxr_pose *colour_pose;     /* in the world, when the image was taken; default: `pose` */

    /* Instead, for points: an element for each, which starts with bytes of red, green and blue. */
    vxr_buffer point_colours;

    /* For the moving layer: seconds on any one clock. A frame with 0 has no time, and counts as
     * 1/30 s after the one before it, or 1/10 s if it is a scan. */
    double time;

    /* Masks, for a map with the moving layer only: u8 images of the depth's size, or for points
     * buffers of a byte each. Where a caller's own, such as a segmenter's, is not 0, a reading
     * counts as moving however long it stays. */
    vxr_image known_moving;
    vxr_buffer known_moving_points;
    /* These get 255 for each reading that moves, and otherwise 0, in the stream's order. */
    vxr_image found_moving;
    vxr_buffer found_moving_points;
} vxr_posed_frame;

/* Adds the frames in their order, and waits no more than vxr_map_add_depths does. A bad frame is
 * refused before any is added. If memory runs out, the frames before that one stay in the map;
 * `added`, which may be NULL, gets their number. A map with no surface layer has no use for colour,
 * and only checks it. */
vxr_status vxr_map_add_frames(vxr_stream *stream, vxr_map *map, const vxr_posed_frame *frames,
                              size_t count, size_t *added);

VXR_END_API

#endif
