/* Makes a rig's map again from its key frames. A second map takes them while the rig goes on, and
 * only the last few, and the change-over, hold the rig up. */
#include <voxrig/map_frames.h>

#include "map/map.h"
#include "rig/key_frames.h"
#include "track/tracker.h"

enum {
    BATCH = 8
};

typedef struct rebuilding {
    vxr_key_frames *keys;
    vxr_trajectory *body;
    vxr_stream *stream;
    vxr_map *fresh;
    size_t done;
    vxr_pose change; /* to the last key frame that the trajectory had a pose for */
} rebuilding;

static bool improve(rebuilding *self, vxr_key_frame *key)
{
    vxr_pose body;
    if (key->sensor->is_static) {
        key->better_pose = key->pose;
        return false;
    }
    if (vxr_trajectory_find(self->body, key->time, &body) != VXR_LOOKUP_FOUND) {
        key->better_pose = vxr_pose_compose(&self->change, &key->pose);
        return false;
    }
    const vxr_pose undo = vxr_pose_invert(&key->pose);
    key->better_pose = vxr_pose_compose(&body, &key->sensor->mounting);
    self->change = vxr_pose_compose(&key->better_pose, &undo);
    return true;
}

/* The key frames before the trajectory move as its first one does. */
static vxr_status find_first_change(rebuilding *self)
{
    const vxr_key_frames *keys = self->keys;
    for (size_t i = 0; i < keys->count; i++)
        if (improve(self, &keys->frames[i]))
            return VXR_OK;
    if (keys->count == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the rig has no key frames yet");
    return vxr_fail(
        VXR_ERROR_ARGUMENT,
        "the trajectory has no pose for any key frame; their times run from %.3f to %.3f",
        keys->frames[0].time, keys->frames[keys->count - 1].time);
}

/* Begins and ends with the lock, but lets go of it for the work unless these are the last. */
static vxr_status add_some(rebuilding *self)
{
    vxr_key_frames *keys = self->keys;
    const size_t count = VXR_MIN(keys->count - self->done, BATCH);
    vxr_posed_frame frames[BATCH];
    vxr_pose colour_poses[BATCH];
    for (size_t i = 0; i < count; i++) {
        vxr_key_frame *key = &keys->frames[self->done++];
        improve(self, key);
        colour_poses[i] = vxr_pose_compose(&key->better_pose, &key->colour_mounting);
        frames[i] = (vxr_posed_frame){sizeof *frames,
                                      key->better_pose,
                                      &key->sensor->rays,
                                      key->sensor->camera,
                                      key->depth,
                                      key->points,
                                      .point_colours = key->point_colours,
                                      .time = key->time,
                                      .known_moving = key->known_moving,
                                      .known_moving_points = key->known_moving_points};
        if (key->colour.id) {
            frames[i].colour = key->colour;
            frames[i].colour_camera = key->sensor->colour_camera;
            frames[i].colour_pose = &colour_poses[i];
        }
    }
    const bool are_last = self->done == keys->count;
    if (!are_last)
        pthread_mutex_unlock(&keys->lock);
    const vxr_status status = vxr_map_add_frames(self->stream, self->fresh, frames, count, NULL);
    if (!are_last)
        pthread_mutex_lock(&keys->lock);
    return status;
}

static vxr_status rebuild(rebuilding *self, vxr_map *map, vxr_tracker *tracker)
{
    vxr_key_frames *keys = self->keys;
    VXR_TRY(find_first_change(self));
    while (self->done < keys->count)
        VXR_TRY(add_some(self));
    VXR_TRY(vxr_map_take_over(self->stream, map, self->fresh));
    for (vxr_key_frame *key = keys->frames; key < keys->frames + keys->count; key++)
        key->sensor->last = key->pose = key->better_pose;
    return tracker ? vxr_tracker_move(tracker, self->stream, &self->change, map) : VXR_OK;
}

static vxr_status rebuild_alone(rebuilding *self, vxr_map *map, vxr_tracker *tracker)
{
    vxr_key_frames *keys = self->keys;
    pthread_mutex_lock(&keys->lock);
    vxr_status status = VXR_OK;
    if (keys->is_rebuilding) {
        status = vxr_fail(VXR_ERROR_ARGUMENT, "another thread is rebuilding the map");
    } else {
        keys->is_rebuilding = true;
        status = rebuild(self, map, tracker);
        keys->is_rebuilding = false;
    }
    pthread_mutex_unlock(&keys->lock);
    return status;
}

vxr_status vxr_key_frames_rebuild(vxr_key_frames *keys, vxr_device *device, vxr_map *map,
                                  vxr_tracker *tracker, vxr_trajectory *body, size_t *count)
{
    if (!keys->most_bytes)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the rig keeps no key frames; give it key_frame_memory");
    rebuilding self = {keys, body, .change = vxr_pose_identity()};
    vxr_status status = vxr_stream_create(&self.stream, device);
    if (!status)
        status = vxr_map_restore(&self.fresh, device, keys->base, &map->options);
    if (!status)
        status = rebuild_alone(&self, map, tracker);
    if (!status && count)
        *count = self.done;
    vxr_map_destroy(&self.fresh);
    vxr_stream_destroy(&self.stream);
    return status;
}
