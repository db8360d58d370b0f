#include "rig/key_frames.h"

#include <math.h>

#include "base/common.h"
#include "track/twist.h"

/* Between key frames, in metres and radians, until the memory is full for the first time. */
static const double camera_step = 0.1, lidar_step = 0.5, turn = 0.15;

vxr_status vxr_key_frames_start(vxr_key_frames *keys, vxr_stream *stream, vxr_map *map,
                                size_t most_bytes)
{
    keys->most_bytes = most_bytes;
    return most_bytes ? vxr_map_snapshot(stream, map, &keys->base) : VXR_OK;
}

void vxr_key_sensor_release(vxr_key_sensor **sensor)
{
    if (*sensor && --(*sensor)->users == 0) {
        vxr_camera_destroy(&(*sensor)->camera);
        vxr_camera_destroy(&(*sensor)->colour_camera);
        vxr_free(*sensor);
    }
    *sensor = NULL;
}

static void release(vxr_key_frame *key)
{
    vxr_image_release(&key->depth);
    vxr_image_release(&key->colour);
    vxr_buffer_release(&key->points);
    vxr_buffer_release(&key->point_colours);
    vxr_image_release(&key->known_moving);
    vxr_buffer_release(&key->known_moving_points);
    vxr_key_sensor_release(&key->sensor);
}

void vxr_key_frames_finish(vxr_key_frames *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        release(&keys->frames[i]);
    vxr_free(keys->frames);
    vxr_snapshot_destroy(&keys->base);
}

/* Every other frame of each sensor goes, and from now on they lie twice as far apart. So the whole
 * path stays covered. */
static void thin(vxr_key_frames *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        keys->frames[i].sensor->keeps_next = true;
    size_t kept = 0;
    for (vxr_key_frame *key = keys->frames; key < keys->frames + keys->count; key++) {
        const bool stays = key->sensor->keeps_next;
        key->sensor->keeps_next = !stays;
        if (stays) {
            keys->frames[kept++] = *key;
        } else {
            keys->bytes -= key->bytes;
            release(key);
        }
    }
    keys->thinnings += kept < keys->count;
    keys->count = kept;
}

static bool has_moved(const vxr_key_frames *keys, const vxr_key_sensor *sensor,
                      const vxr_pose *pose)
{
    if (!sensor->has_last)
        return true;
    const vxr_twist moved = vxr_twist_between(&sensor->last, pose);
    const double *m = moved.of, step = sensor->camera ? camera_step : lidar_step;
    return hypot(hypot(m[0], m[1]), m[2]) >= ldexp(step, keys->thinnings) ||
           hypot(hypot(m[3], m[4]), m[5]) >= fmin(ldexp(turn, keys->thinnings), M_PI / 2);
}

/* With no stream, these only add up the bytes. */

static vxr_status copy_image(vxr_stream *stream, vxr_image source, vxr_image *copy, size_t *bytes)
{
    vxr_image_info shape = VXR_SIZED(vxr_image_info);
    if (!source.id)
        return VXR_OK;
    VXR_TRY(vxr_image_describe(source, &shape));
    *bytes += (size_t)shape.height * shape.pitch;
    if (!stream)
        return VXR_OK;
    VXR_TRY(vxr_image_create_at(VXR_HERE, "a key frame", copy, shape.device, shape.width,
                                shape.height, shape.format, NULL));
    return vxr_image_copy(stream, source, *copy);
}

static vxr_status copy_list(vxr_stream *stream, vxr_buffer source, vxr_buffer *copy, size_t *bytes)
{
    vxr_buffer_info shape = VXR_SIZED(vxr_buffer_info);
    if (!source.id)
        return VXR_OK;
    VXR_TRY(vxr_buffer_describe(source, &shape));
    *bytes += shape.count * shape.element_size;
    if (!stream)
        return VXR_OK;
    VXR_TRY(vxr_buffer_create_at(VXR_HERE, "a key frame", copy, shape.device, shape.element_size,
                                 shape.count, NULL));
    return vxr_buffer_copy(stream, source, *copy);
}

static vxr_status copy_frame(vxr_stream *stream, const vxr_rig_frame *frame, bool with_colour,
                             vxr_key_frame *key)
{
    key->bytes = sizeof *key;
    VXR_TRY(copy_image(stream, frame->depth, &key->depth, &key->bytes));
    VXR_TRY(copy_list(stream, frame->points, &key->points, &key->bytes));
    VXR_TRY(copy_image(stream, frame->known_moving, &key->known_moving, &key->bytes));
    VXR_TRY(copy_list(stream, frame->known_moving_points, &key->known_moving_points, &key->bytes));
    if (with_colour && frame->point_colours.id)
        return copy_list(stream, frame->point_colours, &key->point_colours, &key->bytes);
    if (with_colour && frame->colour_camera)
        return copy_image(stream, frame->colour, &key->colour, &key->bytes);
    return VXR_OK;
}

vxr_status vxr_key_frames_offer(vxr_key_frames *keys, vxr_stream *stream, vxr_key_sensor *sensor,
                                const vxr_rig_frame *frame, double time, bool with_colour)
{
    if (!has_moved(keys, sensor, &frame->pose))
        return VXR_OK;
    vxr_key_frame key = {sensor, time, frame->pose, .colour_mounting = frame->colour_mounting};
    VXR_TRY(copy_frame(NULL, frame, with_colour, &key));
    if (key.bytes > keys->most_bytes)
        return vxr_fail(VXR_ERROR_LIMIT, "key_frame_memory is %s, but one frame takes %s",
                        vxr_bytes_text(keys->most_bytes).text, vxr_bytes_text(key.bytes).text);
    if (keys->bytes + key.bytes > keys->most_bytes && !keys->is_rebuilding)
        thin(keys);
    if (keys->bytes + key.bytes > keys->most_bytes)
        return VXR_OK;

    VXR_TRY(vxr_reserve(&keys->frames, &keys->capacity, keys->count + 1, sizeof key, "key frames"));
    sensor->users++;
    const vxr_status status = copy_frame(stream, frame, with_colour, &key);
    if (status) {
        release(&key);
        return status;
    }
    keys->frames[keys->count++] = key;
    keys->bytes += key.bytes;
    sensor->last = frame->pose;
    sensor->has_last = true;
    return VXR_OK;
}
