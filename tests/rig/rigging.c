#include "rigging.h"

#include <math.h>
#include <string.h>
#include <time.h>

const vxr_intrinsics small_lens = {32, 24, 60, 60, 15.5, 11.5};

rigging rigging_create(vxr_device *device, const vxr_rig_options *options)
{
    rigging made = {device};
    assert_ok(vxr_map_create(&made.map, device, NULL));
    assert_ok(vxr_rig_create(&made.rig, device, made.map, options));
    return made;
}

void rigging_destroy(rigging *rigging)
{
    vxr_rig_destroy(&rigging->rig);
    vxr_map_destroy(&rigging->map);
}

vxr_rig_camera *rigging_join_with(rigging *rigging, const vxr_rig_camera_options *options)
{
    vxr_rig_camera *camera = NULL;
    assert_ok(vxr_rig_join(&camera, rigging->rig, options));
    return camera;
}

static void fill(uint16_t *values, int count, int value)
{
    for (int i = 0; i < count; i++)
        values[i] = (uint16_t)value;
}

vxr_pixels wall_pixels(const vxr_intrinsics *lens, int value)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, lens->width, lens->height, VXR_U16));
    fill(pixels.data, lens->width * lens->height, value);
    return pixels;
}

vxr_status push_wall(vxr_rig_camera *camera, int millimetres, double time, const vxr_pose *pose)
{
    uint16_t values[32 * 24];
    fill(values, 32 * 24, millimetres);
    return vxr_rig_push(camera, &(vxr_pixels){values, 0, 32, 24, VXR_U16}, time, pose);
}

vxr_pose pose_at(double x, double y, double z)
{
    return (vxr_pose){{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}};
}

void assert_pose_near(const vxr_pose *actual, vxr_pose expected)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            assert_float_equal(actual->matrix[row][column], expected.matrix[row][column], 1e-6);
}

vxr_rig_stats stats_of(vxr_rig_camera *camera)
{
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    assert_ok(vxr_rig_camera_measure(camera, &stats));
    return stats;
}

vxr_rig_stats totals_of(vxr_rig *rig)
{
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    assert_ok(vxr_rig_measure(rig, &stats));
    return stats;
}

void sleep_for(double seconds)
{
    nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}

vxr_snapshot *snapshot_of(vxr_device *device, vxr_map *map)
{
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_map_snapshot(vxr_device_stream(device), map, &snapshot));
    return snapshot;
}

bool snapshots_equal(const vxr_snapshot *a, const vxr_snapshot *b)
{
    return a->frames == b->frames && a->count == b->count &&
           (!a->count || memcmp(a->blocks, b->blocks, a->count * sizeof *a->blocks) == 0);
}

bool is_occupied(const vxr_snapshot *snapshot, double x, double y, double z)
{
    const double edge = snapshot->voxel;
    const vxr_voxel voxel = {(int)floor(x / edge), (int)floor(y / edge), (int)floor(z / edge)};
    return vxr_snapshot_voxel(snapshot, voxel) >= 0;
}

vxr_status gate_tap(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    (void)stream;
    gate *self = data;
    self->times[self->count % 64] = frame->time;
    self->poses[self->count % 64] = frame->pose;
    self->count++;
    while (self->is_shut)
        sleep_for(0.001);
    return VXR_OK;
}

test_outcome run_well(const char *line)
{
    const test_outcome outcome = test_shell("%s", line);
    if (outcome.status != 0)
        fail_msg("%s\n%s", line, outcome.err);
    return outcome;
}
