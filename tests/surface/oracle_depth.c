#include <math.h>
#include <stdlib.h>

#include "oracle.h"

typedef struct reading {
    bool exists, hit, at_edge;
    float range, slant;
} reading;

static int within(int value, int size)
{
    return value < 0 ? 0 : value >= size ? size - 1 : value;
}

static triple point_at(const oracle_frame *frame, int x, int y)
{
    const vxr_intrinsics *lens = &frame->given->lens;
    const vxr_pixels *image = &frame->given->depth;
    x = within(x, lens->width);
    y = within(y, lens->height);
    const bool whole = image->format == VXR_U16;
    float z = whole ? (float)((uint16_t *)vxr_pixels_row(image, y))[x]
                    : ((float *)vxr_pixels_row(image, y))[x];
    if (!(z > 0) || (whole && z == 65535))
        z = 0;
    z = fminf(z * (float)((whole ? 0.001 : 1) / frame->voxel), 8192);
    return (triple){
        {(float)((x - lens->cx) / lens->fx) * z, (float)((y - lens->cy) / lens->fy) * z, z}};
}

static reading read_pixel(const oracle_frame *frame, int x, int y)
{
    const triple point = point_at(frame, x, y);
    const float range = sqrtf(triple_dot(point, point));
    if (point.at[2] == 0 || range < frame->nearest)
        return (reading){0};
    reading result = {true, range <= frame->farthest, false,
                      floorf(fminf(range, frame->farthest) * 128 + 0.5f) / 128, 1};
    int agreeing = 4, present = 0;
    const float focal = (float)fmin(frame->given->lens.fx, fabs(frame->given->lens.fy));
    triple around[4] = {point_at(frame, x - 3, y), point_at(frame, x + 3, y),
                        point_at(frame, x, y - 3), point_at(frame, x, y + 3)};
    for (int i = 0; i < 4; i++) {
        present += around[i].at[2] > 0;
        if (fabsf(around[i].at[2] - point.at[2]) >= point.at[2] * fminf(24 / focal, 0.5f)) {
            around[i] = point;
            agreeing--;
        }
    }
    if (present && !agreeing)
        return (reading){0};
    if (!result.hit)
        return result;
    result.at_edge = agreeing < 4;
    const triple normal =
        triple_cross(triple_minus(around[1], around[0]), triple_minus(around[3], around[2]));
    const float cosine =
        fabsf(triple_dot(normal, point)) / (sqrtf(triple_dot(normal, normal)) * range);
    result.slant = floorf(fmaxf(fminf(cosine, 1), 0.3f) * 255 + 0.5f) * (1.0f / 255);
    return result;
}

static bool all_round_pass(const vxr_intrinsics *lens, const reading *readings, int x, int y,
                           float range)
{
    const int step = (int)fminf((float)fmin(lens->fx, fabs(lens->fy)) / range, 32767) + 2;
    const int moves[4][2] = {{-step, 0}, {step, 0}, {0, -step}, {0, step}};
    for (int i = 0; i < 4; i++) {
        const int at = within(y + moves[i][1], lens->height) * lens->width +
                       within(x + moves[i][0], lens->width);
        if (readings[at].range - range <= 4)
            return false;
    }
    return true;
}

static void update(const oracle_frame *frame, const void *data, triple centre,
                   vxr_surface_sample *sample, vxr_surface_colour *colour)
{
    const vxr_intrinsics *lens = &frame->given->lens;
    const triple point = triple_moved(&frame->to_sensor, centre);
    float place[2];
    if (!oracle_pixel(lens, point, place))
        return;
    const int x = (int)place[0], y = (int)place[1];
    const reading seen = ((const reading *)data)[y * lens->width + x];
    const float range = sqrtf(triple_dot(point, point));
    const float along = seen.range - range;
    float distance = along * seen.slant;
    const float taper = fmaxf(1 - (along * along - distance * distance) / 4, 0.125f);
    if (!seen.exists || along <= -6 || distance <= -2.5f || (!seen.hit && distance < 4))
        return;
    if (distance >= 4) {
        distance = 4;
        if (sample->weight && sample->distance >= 0)
            return;
        if (sample->weight && all_round_pass(lens, data, x, y, range)) {
            sample->weight /= 2;
            *colour = (vxr_surface_colour){0};
        }
    }
    const float nearness = (float)(1 / frame->voxel) / range;
    const int weight =
        1 + (int)(fminf(nearness * nearness * 256, 1022) *
                  (seen.at_edge ? seen.slant / 4 : seen.slant) * (oracle_share(distance) * taper));
    oracle_blend(sample, distance, weight);
    uint8_t painted[3];
    if (fabsf(distance) < 1.5f && oracle_colour(frame, centre, seen.slant, painted))
        oracle_paint(colour, painted, weight);
}

void oracle_add_depth(surface_oracle *self, oracle_frame *frame)
{
    const int width = frame->given->lens.width, height = frame->given->lens.height;
    reading *readings = calloc((size_t)width * (size_t)height, sizeof *readings);
    assert_non_null(readings);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if ((readings[y * width + x] = read_pixel(frame, x, y)).hit)
                oracle_note_reading(self, frame,
                                    triple_moved(&frame->to_local, point_at(frame, x, y)),
                                    x % 4 == 0 && y % 4 == 0);
    oracle_each_voxel(self, frame, update, readings);
    free(readings);
}
