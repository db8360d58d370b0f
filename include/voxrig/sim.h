/* Simulated cameras and a lidar, with the truth to check a pipeline against; see docs/simulator.md.
 *
 * z is up. Any camera can serve as a depth camera or as a stereo pair, and has a colour camera
 * beside it. A frame depends only on the options, the sensor and the time: not on the device, nor
 * on earlier calls. A simulator never changes, so threads may share it. */
#ifndef VOXRIG_SIM_H
#define VOXRIG_SIM_H

#include <voxrig/buffer.h>
#include <voxrig/camera.h>
#include <voxrig/snapshot.h>

VXR_BEGIN_API

typedef struct vxr_sim vxr_sim;

#define VXR_SIM_TURN 8.0
#define VXR_MAX_SIM_CAMERAS 1024
#define VXR_MAX_SIM_BEAMS 256
#define VXR_MAX_SIM_PEOPLE 8

/* As an amount of noise, a speed or a duration: none at all. */
#define VXR_SIM_NONE (-1.0)

typedef enum vxr_sim_scene {
    /* Furnished, and 6 by 5 metres. Each sensor goes round a loop in VXR_SIM_TURN seconds. */
    VXR_SIM_ROOM = 0,
    /* It runs along x for 1,000 km each way. One vehicle carries all the sensors. */
    VXR_SIM_STREET,
    /* Alone in space, and 1 m across. In VXR_SIM_TURN seconds a camera sees it from all sides. */
    VXR_SIM_SPHERE,
} vxr_sim_scene;

typedef struct vxr_sim_options {
    size_t struct_size;
    uint64_t seed;     /* of the noise; the scenes and the paths are always the same */
    int cameras;       /* spread evenly along the loop, or around the vehicle; default 1 */
    int width, height; /* default 424 by 240 */
    double baseline;   /* of stereo pairs, in metres; default 0.2 */
    bool still;        /* the ball that rolls across the room's floor stays where it starts */

    double speed; /* along the street, in metres a second; default 10 */
    vxr_sim_scene scene;
    int beams, columns;              /* of the lidar; default 32 by 1024 */
    int colour_width, colour_height; /* default the other cameras' size */

    int people;           /* who walk to and fro in the room, or along each 100 m of street */
    double walking_speed; /* default 1.4 m/s */
    bool traffic;         /* cars drive both ways along the street */
    bool parked;          /* the sensors stay where they are at time 0 */

    /* A robot arm swings in the room; see sim_robot.h. Each frame's call then blocks. It is in no
     * true map or distance. The alignment keeps it out of an older struct's padding. */
    bool arm __attribute__((aligned(8)));
} vxr_sim_options;

vxr_status vxr_sim_create(vxr_sim **sim, vxr_device *device, const vxr_sim_options *options);

/* Safe while queued work still uses the simulator. */
void vxr_sim_destroy(vxr_sim **sim);

/* The pinhole that every depth camera and stereo view has. Belongs to the simulator. */
const vxr_intrinsics *vxr_sim_intrinsics(const vxr_sim *sim);
double vxr_sim_baseline(const vxr_sim *sim);

/* For a stereo pair, the pose of its left camera. */
vxr_status vxr_sim_pose(const vxr_sim *sim, int camera, double time, vxr_pose *pose);

typedef struct vxr_sim_depth_options {
    size_t struct_size;
    double depth_scale; /* metres a unit; default 0.001 for u16 depth and 1 for f32 */
    double noise;       /* deviation at 1 m, growing with the square of depth; default 0.001 m */
    double dropouts;    /* share of pixels with no reading; default 0.01 */
    double speckle;     /* share of pixels with a wild reading; default 0.002 */
    bool exact;         /* the true depth, with none of the three */
    vxr_image moving;   /* u8, if wanted: gets 255 for the readings of things that move, else 0 */
} vxr_sim_depth_options;

/* Fills a u16 or f32 image of the cameras' size. No reading is 0, as is the sky, and a depth
 * too far for u16. */
vxr_status vxr_sim_depth(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                         vxr_image depth, const vxr_sim_depth_options *options);

typedef struct vxr_sim_stereo_options {
    size_t struct_size;
    double noise; /* deviation in gray levels; default 1.5 */
} vxr_sim_stereo_options;

/* Fills two rectified u8 images. The true disparity is fx * baseline / the exact depth. */
vxr_status vxr_sim_stereo(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                          vxr_image left, vxr_image right, const vxr_sim_stereo_options *options);

/* The colour cameras' pinhole, and where each one is in the frame of the camera that it is beside.
 * Both belong to the simulator. */
const vxr_intrinsics *vxr_sim_colour_intrinsics(const vxr_sim *sim);
const vxr_pose *vxr_sim_colour_mounting(const vxr_sim *sim);

typedef struct vxr_sim_colour_options {
    size_t struct_size;
    double noise; /* deviation in levels, of each channel; default 1.5 */
    bool aligned; /* seen with the depth camera's lens and from its place, pixel for pixel */
} vxr_sim_colour_options;

/* Fills a u8c3 image with red, green and blue. A point has its colour from whichever side it is
 * seen. */
vxr_status vxr_sim_colour(vxr_stream *stream, const vxr_sim *sim, int camera, double time,
                          vxr_image colour, const vxr_sim_colour_options *options);

/* The lidar's axes are x forward, y left and z up. */
vxr_status vxr_sim_lidar_pose(const vxr_sim *sim, double time, vxr_pose *pose);

/* Beams times columns. */
size_t vxr_sim_point_count(const vxr_sim *sim);

typedef struct vxr_sim_scan_options {
    size_t struct_size;
    double duration; /* of the sweep; default 0.1 s. With none, all points are seen from one pose */
    double noise;    /* deviation of the range; default 0.01 m */
    double dropouts; /* share of beams with no return; default 0.01 */
    bool exact;      /* the true ranges, with neither of the two */
    vxr_buffer moving; /* a byte a point, if wanted: gets 255 for the returns of things that move */
} vxr_sim_scan_options;

/* One sweep that starts at `time`, column after column, each from its lowest beam. `points` has
 * vxr_sim_point_count elements of float[3]: metres in the lidar's frame at the point's own time, or
 * NaNs for no return. `times`, which may be empty, has as many floats: seconds after `time`. Things
 * that move are seen where they are at `time`. */
vxr_status vxr_sim_scan(vxr_stream *stream, const vxr_sim *sim, double time, vxr_buffer points,
                        vxr_buffer times, const vxr_sim_scan_options *options);

/* Metres from a point to the nearest surface; negative inside a solid and beyond the walls. NaN if
 * an argument makes no sense. */
double vxr_sim_distance(const vxr_sim *sim, double time, const double point[3]);

/* The true map, which the caller owns. A voxel is occupied if a surface that faces the air passes
 * through it, free if it holds only air, and otherwise unknown. Of the street it has the 40 m
 * around the vehicle, up to a height of 6 m. Blocks. */
vxr_status vxr_sim_occupancy(const vxr_sim *sim, double time, double voxel, vxr_snapshot **truth);

VXR_END_API

#endif
