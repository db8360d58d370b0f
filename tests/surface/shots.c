#include "shots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double world_distance(const world *all, const double point[3], const solid **nearest)
{
    double least = INFINITY;
    for (const solid *each = all->solids; each < all->solids + all->count; each++) {
        double outside = 0, inside = -INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            const double beyond = fabs(point[axis] - each->centre[axis]) - each->half[axis];
            outside += beyond > 0 ? beyond * beyond : 0;
            inside = beyond > inside ? beyond : inside;
        }
        const double distance = (outside > 0 ? sqrt(outside) : inside) - each->radius;
        if (distance < least && nearest)
            *nearest = each;
        least = distance < least ? distance : least;
    }
    return least;
}

/* In lengths of `way`. A solid is a ball or a box, not both. */
static double meet(const solid *body, const double from[3], const double way[3])
{
    double enter = 0, leave = INFINITY, a = 0, b = 0, c = -body->radius * body->radius;
    for (int axis = 0; axis < 3; axis++) {
        const double start = from[axis] - body->centre[axis];
        const double half = copysign(body->half[axis], way[axis]);
        enter = fmax(enter, (-half - start) / way[axis]);
        leave = fmin(leave, (half - start) / way[axis]);
        a += way[axis] * way[axis], b += way[axis] * start, c += start * start;
    }
    if (body->radius == 0)
        return enter < leave ? enter : INFINITY;
    return b < 0 && b * b > a * c ? (-b - sqrt(b * b - a * c)) / a : INFINITY;
}

/* `ray` is in the sensor's frame. The colour is black where it meets nothing. */
static double trace(const world *all, const vxr_pose *pose, const double ray[3], uint8_t colour[3])
{
    double from[3], way[3], least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pose->matrix[axis];
        from[axis] = row[3];
        way[axis] = row[0] * ray[0] + row[1] * ray[1] + row[2] * ray[2];
    }
    memset(colour, 0, 3);
    for (int i = 0; i < all->count; i++) {
        const double length = meet(&all->solids[i], from, way);
        if (length < least) {
            least = length;
            memcpy(colour, all->solids[i].colour, 3);
        }
    }
    return least;
}

vxr_pose pose_towards(const double from[3], const double at[3])
{
    const double yaw = atan2(at[1] - from[1], at[0] - from[0]);
    const double pitch = atan2(at[2] - from[2], hypot(at[0] - from[0], at[1] - from[1]));
    return (vxr_pose){{{sin(yaw), sin(pitch) * cos(yaw), cos(pitch) * cos(yaw), from[0]},
                       {-cos(yaw), sin(pitch) * sin(yaw), cos(pitch) * sin(yaw), from[1]},
                       {0, -cos(pitch), sin(pitch), from[2]}}};
}

static vxr_pixels photograph(const world *all, const vxr_intrinsics *lens, const vxr_pose *pose,
                             vxr_format format)
{
    vxr_pixels image = {0};
    assert_ok(vxr_pixels_create(&image, lens->width, lens->height, format));
    for (int i = 0; i < lens->width * lens->height; i++) {
        const int x = i % lens->width, y = i / lens->width;
        double ray[3] = {0, 0, 1};
        uint8_t colour[3];
        if (!vxr_intrinsics_unproject(lens, (double[]){x, y}, ray))
            continue;
        const double depth = trace(all, pose, ray, colour);
        if (format == VXR_F32)
            ((float *)image.data)[i] = (float)depth;
        else
            memcpy((uint8_t *)image.data + 3 * i, colour, 3);
    }
    return image;
}

shot shot_of_depth(const world *all, const vxr_intrinsics *lens, const vxr_pose *pose)
{
    return (shot){*pose, .max_range = 5, .lens = *lens,
                  .depth = photograph(all, lens, pose, VXR_F32)};
}

shot shot_of_scan(const world *all, const vxr_pose *pose, int rings, double ring_step, int columns)
{
    shot result = {*pose, .max_range = 5, .point_count = (size_t)rings * (size_t)columns};
    result.points = calloc(result.point_count, sizeof *result.points);
    result.point_colours = calloc(result.point_count, sizeof *result.point_colours);
    if (!result.points || !result.point_colours)
        abort();
    for (int i = 0; i < rings * columns; i++) {
        const int ring = i % rings, column = i / rings;
        const double up = (ring - (rings - 1) / 2.0) * ring_step * M_PI / 180;
        const double round = (column - (columns - 1) / 2.0) * M_PI / 360;
        const double ray[3] = {cos(up) * cos(round), cos(up) * sin(round), sin(up)};
        const double range = trace(all, pose, ray, result.point_colours[i]);
        for (int axis = 0; axis < 3; axis++)
            result.points[i][axis] = (float)(range * ray[axis]);
    }
    return result;
}

void shot_take_colour(shot *self, const world *all, const vxr_intrinsics *lens,
                      const vxr_pose *pose)
{
    free(self->point_colours);
    self->point_colours = NULL;
    self->colour_lens = *lens;
    self->colour_pose = *pose;
    self->colour = photograph(all, lens, pose, VXR_U8C3);
}

void shot_free(shot *self)
{
    vxr_pixels_destroy(&self->depth);
    vxr_pixels_destroy(&self->colour);
    free(self->points);
    free(self->point_colours);
}

typedef struct uploaded {
    vxr_ray_options options;
    vxr_camera *camera, *colour_camera;
} uploaded;

static vxr_buffer upload_elements(vxr_stream *stream, const void *data, size_t count, size_t size)
{
    vxr_buffer buffer = {0};
    assert_ok(vxr_buffer_create_at(VXR_HERE, "elements", &buffer, vxr_stream_device(stream), size,
                                   count, NULL));
    assert_ok(vxr_buffer_upload(stream, data, count * size, buffer));
    return buffer;
}

static vxr_posed_frame upload(vxr_stream *stream, const shot *given, uploaded *parts)
{
    parts->options =
        *VXR_OPTIONS(vxr_ray_options, .min_range = given->min_range, .max_range = given->max_range);
    vxr_posed_frame frame = {sizeof frame, given->pose, &parts->options};
    if (given->depth.data) {
        assert_ok(vxr_camera_create(&parts->camera, vxr_stream_device(stream), &given->lens, NULL));
        frame.camera = parts->camera;
        frame.depth = test_upload(stream, &given->depth);
    } else {
        frame.points =
            upload_elements(stream, given->points, given->point_count, sizeof *given->points);
    }
    if (given->point_colours)
        frame.point_colours = upload_elements(stream, given->point_colours, given->point_count, 3);
    if (given->colour.data) {
        assert_ok(vxr_camera_create(&parts->colour_camera, vxr_stream_device(stream),
                                    &given->colour_lens, NULL));
        frame.colour_camera = parts->colour_camera;
        frame.colour = test_upload(stream, &given->colour);
        frame.colour_pose = &given->colour_pose;
    }
    return frame;
}

vxr_status shots_add(vxr_stream *stream, vxr_map *map, const shot *shots, size_t count,
                     size_t *added)
{
    uploaded parts[32] = {{{0}}};
    vxr_posed_frame frames[32];
    assert_true(count <= 32);
    for (size_t i = 0; i < count; i++)
        frames[i] = upload(stream, &shots[i], &parts[i]);
    const vxr_status status = vxr_map_add_frames(stream, map, frames, count, added);
    for (size_t i = 0; i < count; i++) {
        assert_ok(vxr_image_release(&frames[i].depth));
        assert_ok(vxr_image_release(&frames[i].colour));
        assert_ok(vxr_buffer_release(&frames[i].points));
        assert_ok(vxr_buffer_release(&frames[i].point_colours));
        vxr_camera_destroy(&parts[i].camera);
        vxr_camera_destroy(&parts[i].colour_camera);
    }
    return status;
}

vxr_map *surface_map(vxr_device *device, double voxel, size_t max_memory)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_create(
        &map, device,
        VXR_OPTIONS(vxr_map_options, .surface = true, .voxel = voxel, .max_memory = max_memory)));
    return map;
}

void assert_same_maps(vxr_stream *stream, vxr_map *map, const vxr_snapshot *expected)
{
    scene_assert_same(stream, map, expected);
    vxr_snapshot *actual = scene_snapshot(stream, map);
    size_t count, expected_count;
    const vxr_surface_block *blocks = vxr_snapshot_surface(actual, &count);
    const vxr_surface_block *expected_blocks = vxr_snapshot_surface(expected, &expected_count);
    assert_int_equal(count, expected_count);
    assert_true(memcmp(blocks, expected_blocks, count * sizeof *blocks) == 0);
    vxr_snapshot_destroy(&actual);
}

/* NULL if there is none. */
static const vxr_surface_block *next_block(const vxr_surface_block *block,
                                           const vxr_surface_block *end, int axis)
{
    for (const vxr_surface_block *next = block; next < end; next++)
        if (next->x == block->x + (axis == 0) && next->y == block->y + (axis == 1) &&
            next->z == block->z + (axis == 2))
            return next;
    return NULL;
}

static void add_crossings(crossings *all, const vxr_surface_block *block,
                          const vxr_surface_block *next, int axis, double voxel)
{
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        const int index[3] = {cell % 8, cell / 8 % 8, cell / 64}, stride = 1 << 3 * axis;
        const vxr_surface_block *other = index[axis] == 7 ? next : block;
        const int other_cell = cell + (index[axis] == 7 ? -7 : 1) * stride;
        const vxr_surface_sample a = block->voxels.samples[cell];
        const vxr_surface_sample b =
            other ? other->voxels.samples[other_cell] : (vxr_surface_sample){0};
        if (!other || !a.weight || !b.weight || (a.distance < 0) == (b.distance < 0))
            continue;
        const double part = (double)a.distance / (a.distance - b.distance);
        crossing *found = &all->list[all->count++];
        *found = (crossing){
            {(8.0 * block->x + index[0] + 0.5) * voxel, (8.0 * block->y + index[1] + 0.5) * voxel,
             (8.0 * block->z + index[2] + 0.5) * voxel},
            part < 0.5 ? block->voxels.colours[cell] : other->voxels.colours[other_cell]};
        found->at[axis] += part * voxel;
    }
}

crossings crossings_of(vxr_map *map)
{
    vxr_snapshot *snapshot = scene_snapshot(test_stream(), map);
    size_t count;
    const vxr_surface_block *blocks = vxr_snapshot_surface(snapshot, &count);
    crossings all = {0, malloc((count * 3 * VXR_BLOCK_VOXELS + 1) * sizeof *all.list)};
    if (!all.list)
        abort();
    for (const vxr_surface_block *block = blocks; block < blocks + count; block++)
        for (int axis = 0; axis < 3; axis++)
            add_crossings(&all, block, next_block(block, blocks + count, axis), axis,
                          snapshot->voxel);
    vxr_snapshot_destroy(&snapshot);
    return all;
}

const world ball_and_wall = {2,
                             {{{0, 0, 0}, .radius = 0.25, .colour = {200, 30, 10}},
                              {{0.703, 0, 0}, {0.1, 3, 3}, .colour = {10, 40, 220}}}};

shot shot_of_ball(double aside)
{
    const vxr_intrinsics lens = scene_lens(96, 72);
    const vxr_pose pose = pose_towards((double[]){-1, aside, 0.1}, (double[3]){0});
    shot result = shot_of_depth(&ball_and_wall, &lens, &pose);
    shot_take_colour(&result, &ball_and_wall, &lens, &pose);
    result.max_range = 2.5;
    return result;
}

void add_ball(vxr_stream *stream, vxr_map *map, double aside)
{
    shot frame = shot_of_ball(aside);
    assert_ok(shots_add(stream, map, &frame, 1, NULL));
    shot_free(&frame);
}
