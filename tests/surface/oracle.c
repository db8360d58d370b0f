#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BLOCKS = 4096
};

float triple_dot(triple a, triple b)
{
    float sum = a.at[0] * b.at[0];
    for (int i = 1; i < 3; i++)
        sum += a.at[i] * b.at[i];
    return sum;
}

triple triple_cross(triple a, triple b)
{
    triple result;
    for (int i = 0; i < 3; i++)
        result.at[i] =
            a.at[(i + 1) % 3] * b.at[(i + 2) % 3] - a.at[(i + 2) % 3] * b.at[(i + 1) % 3];
    return result;
}

triple triple_minus(triple a, triple b)
{
    for (int i = 0; i < 3; i++)
        a.at[i] -= b.at[i];
    return a;
}

triple triple_times(triple a, float factor)
{
    for (int i = 0; i < 3; i++)
        a.at[i] *= factor;
    return a;
}

triple triple_moved(const vxr_pose *pose, triple a)
{
    triple result;
    for (int i = 0; i < 3; i++) {
        const double *row = pose->matrix[i];
        result.at[i] = ((float)row[0] * a.at[0] + (float)row[1] * a.at[1]) +
                       ((float)row[2] * a.at[2] + (float)row[3]);
    }
    return result;
}

float oracle_share(float distance)
{
    const float share = fminf((2.5f - fabsf(distance)) * (1 / 1.5f), 1);
    return distance < 0 ? share : fmaxf(share, 0.125f);
}

static int average(int old, int old_weight, int target, int weight)
{
    return old + (int)floorf(
                     (float)(target - old) * ((float)weight / (float)(old_weight + weight)) + 0.5f);
}

static int raised(int old, int more, int cap)
{
    return old >= cap ? old : old + more > cap ? cap : old + more;
}

void oracle_blend(vxr_surface_sample *sample, float distance, int weight)
{
    const int target = (int)fminf(floorf(distance * 8192 + 0.5f), 32767);
    sample->distance = (int16_t)average(sample->distance, sample->weight, target, weight);
    sample->weight = (uint16_t)raised(sample->weight, weight, 64 * weight);
}

void oracle_paint(vxr_surface_colour *colour, const uint8_t seen[3], int weight)
{
    weight = weight < 248 ? weight / 8 + 1 : 32;
    colour->red = (uint8_t)average(colour->red, colour->weight, seen[0], weight);
    colour->green = (uint8_t)average(colour->green, colour->weight, seen[1], weight);
    colour->blue = (uint8_t)average(colour->blue, colour->weight, seen[2], weight);
    colour->weight = (uint8_t)raised(colour->weight, weight, weight < 16 ? 16 * weight : 255);
}

bool oracle_pixel(const vxr_intrinsics *lens, triple point, float place[2])
{
    if (point.at[2] <= 0)
        return false;
    place[0] = point.at[0] * (1 / point.at[2]) * (float)lens->fx + (float)(lens->cx + 0.5);
    place[1] = point.at[1] * (1 / point.at[2]) * (float)lens->fy + (float)(lens->cy + 0.5);
    return place[0] >= 0 && place[1] >= 0 && place[0] < (float)lens->width &&
           place[1] < (float)lens->height;
}

static size_t find(const surface_oracle *self, int x, int y, int z)
{
    size_t i = 0;
    while (i < self->count &&
           (self->blocks[i].x != x || self->blocks[i].y != y || self->blocks[i].z != z))
        i++;
    return i;
}

void oracle_note_reading(surface_oracle *self, oracle_frame *frame, triple local, bool shades)
{
    int ends[3][2];
    for (int i = 0; i < 6; i++)
        ends[i / 2][i % 2] = frame->home[i / 2] +
                             (int)floorf((floorf(local.at[i / 2] - 1.5f) + (i % 2 ? 3 : 0)) / 8);
    for (int x = ends[0][0]; x <= ends[0][1]; x++)
        for (int y = ends[1][0]; y <= ends[1][1]; y++)
            for (int z = ends[2][0]; z <= ends[2][1]; z++) {
                const size_t at = find(self, x, y, z);
                assert_true(at < MOST_BLOCKS);
                if (at == self->count)
                    self->blocks[self->count++] = (vxr_surface_block){x, y, z};
                frame->wanted[at] = true;
            }

    float place[2];
    const triple point = triple_moved(&frame->to_colour, local);
    if (!shades || !frame->has_shadows || !oracle_pixel(&frame->given->colour_lens, point, place))
        return;
    for (int i = 0; i < 4; i++) {
        float *cell = &frame->shadows[(int)(place[1] * frame->cells_per_pixel + 0.5f) + i / 2]
                                     [(int)(place[0] * frame->cells_per_pixel + 0.5f) + i % 2];
        *cell = fminf(*cell, sqrtf(triple_dot(point, point)));
    }
}

bool oracle_colour(const oracle_frame *frame, triple local, float slant, uint8_t colour[3])
{
    const vxr_pixels *image = &frame->given->colour;
    const triple point = triple_moved(&frame->to_colour, local);
    float place[2];
    if (!image->data || !oracle_pixel(&frame->given->colour_lens, point, place))
        return false;
    const int channels = vxr_format_channels(image->format);
    const uint8_t *pixel =
        (uint8_t *)vxr_pixels_row(image, (int)place[1]) + (int)place[0] * channels;
    for (int i = 0; i < 3; i++)
        colour[i] = pixel[i % channels];
    if (!frame->has_shadows)
        return true;
    const float range = sqrtf(triple_dot(point, point));
    const float nearest = frame->shadows[(int)(place[1] * frame->cells_per_pixel + 1)]
                                        [(int)(place[0] * frame->cells_per_pixel + 1)];
    return (range - nearest) * slant < 2 + 2 * frame->cell_angle * range;
}

/* The blocks that the frame's rays touch are those of a map of that frame alone, and tests/map
 * holds such maps to an oracle of their own. */
static void want_blocks_on_rays(const surface_oracle *self, oracle_frame *frame)
{
    vxr_map *map = scene_map(test_device(), self->voxel, 0);
    assert_ok(shots_add(test_stream(), map, frame->given, 1, NULL));
    vxr_snapshot *touched = scene_snapshot(test_stream(), map);
    for (const vxr_block *block = touched->blocks; block < touched->blocks + touched->count;
         block++)
        frame->wanted[find(self, block->x, block->y, block->z)] = true;
    vxr_snapshot_destroy(&touched);
    vxr_map_destroy(&map);
}

void oracle_each_voxel(surface_oracle *self, oracle_frame *frame, oracle_update *update,
                       const void *data)
{
    want_blocks_on_rays(self, frame);
    for (size_t i = 0; i < self->count; i++) {
        vxr_surface_block *block = &self->blocks[i];
        for (int cell = 0; frame->wanted[i] && cell < 512; cell++) {
            const int index[3] = {(block->x - frame->home[0]) * 8 + cell % 8,
                                  (block->y - frame->home[1]) * 8 + cell / 8 % 8,
                                  (block->z - frame->home[2]) * 8 + cell / 64};
            const triple centre = {
                {(float)index[0] + 0.5f, (float)index[1] + 0.5f, (float)index[2] + 0.5f}};
            update(frame, data, centre, &block->voxels.samples[cell], &block->voxels.colours[cell]);
        }
    }
}

static vxr_pose in_voxels(vxr_pose pose, const oracle_frame *frame)
{
    for (int i = 0; i < 3; i++)
        pose.matrix[i][3] = pose.matrix[i][3] / frame->voxel - 8.0 * frame->home[i];
    return pose;
}

static void set_up_colour(oracle_frame *frame)
{
    const shot *given = frame->given;
    const vxr_pose local = in_voxels(given->colour_pose, frame);
    frame->to_colour = vxr_pose_invert(&local);
    for (int i = 0; i < 3; i++)
        frame->has_shadows |= given->colour_pose.matrix[i][3] != given->pose.matrix[i][3];
    const float focal = (float)fmin(given->colour_lens.fx, fabs(given->colour_lens.fy));
    const float gap =
        given->depth.data ? 4 / (float)fmin(given->lens.fx, fabs(given->lens.fy)) : 0.03125f;
    const float cell = fmaxf(gap * focal, 1);
    assert_true((float)given->colour.width / cell < 60 && (float)given->colour.height / cell < 60);
    frame->cells_per_pixel = 1 / cell;
    frame->cell_angle = cell / focal;
    for (int i = 0; i < 64 * 64; i++)
        frame->shadows[i / 64][i % 64] = INFINITY;
}

void surface_oracle_add(surface_oracle *self, const shot *given)
{
    if (!self->blocks)
        assert_non_null(self->blocks = malloc(MOST_BLOCKS * sizeof *self->blocks));
    bool wanted[MOST_BLOCKS + 1] = {false};
    oracle_frame frame = {given, self->voxel, .nearest = (float)(given->min_range / self->voxel),
                          .farthest = (float)(given->max_range / self->voxel), .wanted = wanted};
    for (int i = 0; i < 3; i++)
        frame.home[i] = (int)floor(given->pose.matrix[i][3] / self->voxel / 8);
    frame.to_local = in_voxels(given->pose, &frame);
    frame.to_sensor = vxr_pose_invert(&frame.to_local);
    if (given->colour.data)
        set_up_colour(&frame);
    (given->depth.data ? oracle_add_depth : oracle_add_scan)(self, &frame);
}

void surface_oracle_assert_equal(const surface_oracle *self, const vxr_snapshot *snapshot)
{
    size_t count;
    const vxr_surface_block *blocks = vxr_snapshot_surface(snapshot, &count);
    assert_int_equal(count, self->count);
    for (const vxr_surface_block *block = blocks; block < blocks + count; block++) {
        const size_t at = find(self, block->x, block->y, block->z);
        assert_true(at < self->count);
        if (memcmp(block, &self->blocks[at], sizeof *block) != 0)
            assert_memory_equal(block, &self->blocks[at], sizeof *block);
    }
}
