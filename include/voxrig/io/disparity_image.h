/* Disparity as pixels that image files of whole numbers can hold, for vxr_image_file_write.
 * `disparity` is f32, and unmatched where it is not finite. Each call makes new pixels, which the
 * caller frees with vxr_pixels_destroy. They run on the host, from any thread. */
#ifndef VOXRIG_IO_DISPARITY_IMAGE_H
#define VOXRIG_IO_DISPARITY_IMAGE_H

#include <voxrig/pixels.h>

VXR_BEGIN_API

/* KITTI's encoding: u16 in 256ths of a pixel, with 0 for no match. Matches outside 0 to 256 become
 * 0 too, and *lost, which may be NULL, counts them. */
vxr_status vxr_disparity_to_kitti(const vxr_pixels *disparity, vxr_pixels *encoded, size_t *lost);

/* An RGB picture: blue is far, red is near, and black is unmatched. The colours span all matches
 * but the outer half percent at each end; `span`, which may be NULL, gets the disparities at the
 * ends. */
vxr_status vxr_disparity_to_preview(const vxr_pixels *disparity, vxr_pixels *picture,
                                    float span[2]);

VXR_END_API

#endif
