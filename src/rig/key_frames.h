/* Frames that a rig keeps on the device, so that its map can be made again with better poses. */
#ifndef VXR_RIG_KEY_FRAMES_H
#define VXR_RIG_KEY_FRAMES_H

#include <pthread.h>

#include <voxrig/rig.h>
#include <voxrig/trajectory.h>

/* What one camera's key frames share. It outlives the camera while there are any. */
typedef struct vxr_key_sensor {
    vxr_camera *camera, *colour_camera;
    vxr_ray_options rays;
    vxr_pose mounting;
    bool is_static;

    size_t users; /* its key frames, and the camera */
    bool has_last, keeps_next;
    vxr_pose last;
} vxr_key_sensor;

typedef struct vxr_key_frame {
    vxr_key_sensor *sensor;
    double time;
    vxr_pose pose, better_pose, colour_mounting;
    vxr_image depth, colour, known_moving;
    vxr_buffer points, point_colours, known_moving_points;
    size_t bytes;
} vxr_key_frame;

typedef struct vxr_key_frames {
    pthread_mutex_t lock; /* the rig's thread holds it while it tracks and adds frames */
    vxr_snapshot *base;   /* the map as the rig found it */
    size_t most_bytes, bytes;
    int thinnings;
    bool is_rebuilding; /* so none may go */
    vxr_key_frame *frames;
    size_t count, capacity;
} vxr_key_frames;

/* Fills zeroed key frames, but for the lock. Finish them even if this fails. Blocks. */
vxr_status vxr_key_frames_start(vxr_key_frames *keys, vxr_stream *stream, vxr_map *map,
                                size_t most_bytes);
void vxr_key_frames_finish(vxr_key_frames *keys);

/* These two need the lock. */

/* Copies the frame if its sensor has moved far enough. `time` is that of its pose. */
vxr_status vxr_key_frames_offer(vxr_key_frames *keys, vxr_stream *stream, vxr_key_sensor *sensor,
                                const vxr_rig_frame *frame, double time, bool with_colour);
void vxr_key_sensor_release(vxr_key_sensor **sensor);

/* See vxr_rig_rebuild. `tracker` may be NULL. */
vxr_status vxr_key_frames_rebuild(vxr_key_frames *keys, vxr_device *device, vxr_map *map,
                                  vxr_tracker *tracker, vxr_trajectory *body, size_t *count);

#endif
