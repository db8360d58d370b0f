/* Simulated cameras in a furnished room, with the truth to check a pipeline against.
 *
 * The room is 6 by 5 metres and z is up. Each camera travels its own loop and looks all round in
 * VXR_SIM_TURN seconds. Any of them can serve as a depth camera or as a stereo pair. A frame
 * depends only on the options, the camera and the time: not on the device, nor on earlier calls. */
#ifndef VOXRIG_SIM_H
#define VOXRIG_SIM_H

#include <voxrig/camera.h>
#include <voxrig/snapshot.h>

VXR_BEGIN_API

typedef struct vxr_sim vxr_sim;

#define VXR_SIM_TURN 8.0
#define VXR_MAX_SIM_CAMERAS 1024

typedef struct vxr_sim_options {
    size_t struct_size;
    uint64_t seed;     /* of the noise; the room and the paths are always the same */
    int cameras;       /* spread evenly along the loop; default 1 */
    int width, height; /* default 424 by 240 */
    double baseline;   /* of stereo pairs, in metres; default 0.2 */
    bool still;        /* the ball that rolls across the floor stays where it starts */
} vxr_sim_options;

vxr_status vxr_sim_create(vxr_sim **sim, vxr_device *device, const vxr_sim_options *options);

/* Safe while queued work still uses the simulator. */
void vxr_sim_destroy(vxr_sim **sim);

/* The pinhole that every camera has. Belongs to the simulator. */
const vxr_intrinsics *vxr_sim_intrinsics(const vxr_sim *sim);
double vxr_sim_baseline(const vxr_sim *sim);

/* For a stereo pair, the pose of its left camera. */
vxr_status vxr_sim_pose(const vxr_sim *sim, int camera, double time, vxr_pose *pose);

/* As an amount of noise: none of that kind. */
#define VXR_SIM_NONE (-1.0)

typedef struct vxr_sim_depth_options {
    size_t struct_size;
    double depth_scale; /* metres a unit; default 0.001 for u16 depth and 1 for f32 */
    double noise;       /* deviation at 1 m, growing with the square of depth; default 0.001 m */
    double dropouts;    /* share of pixels with no reading; default 0.01 */
    double speckle;     /* share of pixels with a wild reading; default 0.002 */
    bool exact;         /* the true depth, with none of the three */
} vxr_sim_depth_options;

/* Fills a u16 or f32 image of the cameras' size. No reading is 0, as is one too far for u16. */
vxr_status vxr_sim_depth(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                         vxr_image depth, const vxr_sim_depth_options *options);

typedef struct vxr_sim_stereo_options {
    size_t struct_size;
    double noise; /* deviation in gray levels; default 1.5 */
} vxr_sim_stereo_options;

/* Fills two rectified u8 images. The true disparity is fx * baseline / the exact depth. */
vxr_status vxr_sim_stereo(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                          vxr_image left, vxr_image right, const vxr_sim_stereo_options *options);

/* Metres from a point to the nearest surface; negative inside a solid and beyond the walls. NaN if
 * an argument makes no sense. */
double vxr_sim_distance(const vxr_sim *sim, double time, const double point[3]);

/* The true map, which the caller owns. A voxel is occupied if a surface that faces the air passes
 * through it, free if it holds only air, and otherwise unknown. Blocks. */
vxr_status vxr_sim_occupancy(const vxr_sim *sim, double time, double voxel, vxr_snapshot **truth);

VXR_END_API

#endif
