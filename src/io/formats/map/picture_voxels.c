/* Draws the voxels. In a parallel projection all cubes look alike, so one is traced once and then
 * stamped for each of them into a depth buffer, which afterwards also shades the corners. */
#include "picture.h"

#include <string.h>

enum {
    SAMPLES = 2, /* to a pixel's side */
    PROBES = 12, /* pairs of depths that are compared for a pixel's shade */
};

#define NOTHING (-1e30F) /* the depth where there is no voxel; nearer is more */

typedef struct sample {
    float depth;
    uint8_t colour[4];
} sample;

typedef struct stamp_sample {
    float depth; /* from the cube's centre */
    int face;    /* the axis that it faces along */
} stamp_sample;

typedef struct canvas {
    const vxr_picture *picture;
    int width, height, reach; /* the stamp goes `reach` samples each way from its centre */
    sample *samples;
    stamp_sample *stamp;
    vxr_vector light;
    float face_light[3];
} canvas;

static stamp_sample trace_cube(const vxr_view *view, float x, float y, float half)
{
    const vxr_vector start = vxr_moved(vxr_scaled(view->right, x), view->top, -y);
    const float from[3] = {start.x, start.y, start.z};
    const float along[3] = {view->toward_eye.x, view->toward_eye.y, view->toward_eye.z};
    stamp_sample front = {INFINITY, 0};
    float back = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const float slope = copysignf(fmaxf(fabsf(along[axis]), 1e-6F), along[axis]);
        const float middle = -from[axis] / slope, spread = half / fabsf(slope);
        if (middle + spread < front.depth)
            front = (stamp_sample){middle + spread, axis};
        back = fmaxf(back, middle - spread);
    }
    return back <= front.depth ? front : (stamp_sample){2 * NOTHING, 0};
}

static float lit(const canvas *target, vxr_vector normal)
{
    return 0.7F + 0.4F * vxr_dot(normal, target->light);
}

static void prepare(canvas *target, float half)
{
    const vxr_view *view = &target->picture->view;
    const float scale = target->picture->scale * SAMPLES;
    stamp_sample *next = target->stamp;
    for (int y = -target->reach; y <= target->reach; y++)
        for (int x = -target->reach; x <= target->reach; x++)
            *next++ = trace_cube(view, x / scale, y / scale, half);
    for (size_t i = 0; i < (size_t)target->width * (size_t)target->height; i++)
        target->samples[i].depth = NOTHING;

    const vxr_vector eye = view->toward_eye;
    target->light = vxr_unit(vxr_moved(vxr_moved(view->up, view->right, -0.5F), eye, 0.3F));
    target->face_light[0] = lit(target, (vxr_vector){copysignf(1, eye.x), 0, 0});
    target->face_light[1] = lit(target, (vxr_vector){0, copysignf(1, eye.y), 0});
    target->face_light[2] = lit(target, (vxr_vector){0, 0, copysignf(1, eye.z)});
}

/* Light by the cube's faces alone would drown a slanted wall in its own steps, so most of it comes
 * from the surface that the voxel is part of. */
static void stamp_voxel(canvas *target, const vxr_shell_voxel *voxel)
{
    const vxr_vector centre = vxr_centre_of(voxel);
    const vxr_vector colour = vxr_view_colour(&target->picture->view, centre);
    const vxr_vector normal = vxr_normal_of(voxel);
    const float smooth = lit(target, normal), smoothness = 0.62F * vxr_dot(normal, normal);
    uint8_t faces[3][4];
    for (int face = 0; face < 3; face++) {
        const vxr_vector shade =
            vxr_scaled(colour, smoothness * smooth + (1 - smoothness) * target->face_light[face]);
        faces[face][0] = (uint8_t)fminf(shade.x, 255);
        faces[face][1] = (uint8_t)fminf(shade.y, 255);
        faces[face][2] = (uint8_t)fminf(shade.z, 255);
        faces[face][3] = 0;
    }
    /* The picture's margin is wider than any stamp. */
    const vxr_vector at = vxr_picture_project(target->picture, centre);
    const int side = 2 * target->reach + 1;
    sample *row = target->samples + ((int)(at.y * SAMPLES) - target->reach) * target->width +
                  (int)(at.x * SAMPLES) - target->reach;
    const stamp_sample *stamp = target->stamp;
    for (int y = 0; y < side; y++, row += target->width, stamp += side) {
        for (int x = 0; x < side; x++) {
            if (at.z + stamp[x].depth > row[x].depth) {
                row[x].depth = at.z + stamp[x].depth;
                memcpy(row[x].colour, faces[stamp[x].face], sizeof row[x].colour);
            }
        }
    }
}

typedef struct probe {
    int x, y;
    float length; /* in voxels */
} probe;

static float depth_at(const canvas *target, int x, int y)
{
    const bool inside = x >= 0 && y >= 0 && x < target->width && y < target->height;
    return inside ? target->samples[y * target->width + x].depth : NOTHING;
}

/* A sample that lies behind the line between two others is in a hollow, or just beyond an edge. A
 * plane stays bright however it slopes. */
static float openness(const canvas *target, const probe probes[PROBES], int x, int y)
{
    const float depth = depth_at(target, x, y);
    float hollow = 0;
    for (int i = 0; i < PROBES; i++) {
        const probe to = probes[i];
        const float limit = 2.5F * to.length;
        const float first = depth_at(target, x + to.x, y + to.y) - depth;
        const float second = depth_at(target, x - to.x, y - to.y) - depth;
        const float bend =
            (VXR_CLAMP(first, -limit, limit) + VXR_CLAMP(second, -limit, limit)) / limit;
        hollow += VXR_CLAMP(bend - 0.05F, 0, 1);
    }
    return 1 - 0.7F * hollow / PROBES;
}

/* Whether something much nearer begins right beside a sample. */
static bool on_outline(const canvas *target, int x, int y, float gap)
{
    const float nearest = VXR_MAX(VXR_MAX(depth_at(target, x - 2, y), depth_at(target, x + 2, y)),
                                  VXR_MAX(depth_at(target, x, y - 2), depth_at(target, x, y + 2)));
    return nearest > depth_at(target, x, y) + gap;
}

static void develop(const canvas *target, const vxr_pixels *pixels)
{
    const float scale = target->picture->scale * SAMPLES, golden_angle = 137.508F * VXR_DEGREE;
    const float widest = fmaxf(4 * scale, 24 * SAMPLES), gap = fmaxf(3.5F, 30 / scale);
    probe probes[PROBES];
    for (int i = 0; i < PROBES; i++) {
        const float length = 2 + widest * (i + 1) * (i + 1) / (PROBES * PROBES);
        probes[i] = (probe){(int)lrintf(length * cosf(i * golden_angle)),
                            (int)lrintf(length * sinf(i * golden_angle)), fmaxf(length / scale, 1)};
    }
    for (int y = 0; y < pixels->height; y++) {
        uint8_t *out = vxr_pixels_row(pixels, y);
        for (int x = 0; x < pixels->width; x++, out += 3) {
            float sum[3] = {0}, shade = 0;
            for (int i = 0; i < SAMPLES * SAMPLES; i++) {
                const int column = x * SAMPLES + i % SAMPLES, row = y * SAMPLES + i / SAMPLES;
                const sample *taken = &target->samples[row * target->width + column];
                const bool solid = taken->depth > NOTHING;
                if (solid && shade == 0)
                    shade = openness(target, probes, column, row);
                const float ink = on_outline(target, column, row, gap) ? 0.6F : 1;
                for (int channel = 0; channel < 3; channel++)
                    sum[channel] += ink * (solid ? shade * taken->colour[channel] : out[channel]);
            }
            for (int channel = 0; channel < 3; channel++)
                out[channel] = (uint8_t)(sum[channel] / (SAMPLES * SAMPLES));
        }
    }
}

vxr_status vxr_picture_draw_voxels(vxr_picture *picture)
{
    /* Stamps fall on whole samples, so the cube is grown a little to leave no cracks. */
    const float scale = picture->scale * SAMPLES, half = 0.5F + 0.6F / scale;
    canvas target = {.picture = picture,
                     .width = picture->pixels.width * SAMPLES,
                     .height = picture->pixels.height * SAMPLES,
                     .reach = (int)(half * scale * sqrtf(3))};
    const size_t side = 2 * (size_t)target.reach + 1;
    target.stamp = vxr_alloc(side * side, sizeof *target.stamp, "a picture's cube");
    if (target.stamp)
        target.samples = vxr_alloc((size_t)target.width * (size_t)target.height,
                                   sizeof *target.samples, "a picture");
    const vxr_status status = target.samples ? VXR_OK : VXR_ERROR_MEMORY;
    if (status == VXR_OK) {
        prepare(&target, half);
        for (size_t i = 0; i < picture->shell.count; i++)
            if (vxr_view_shows(&picture->view, &picture->shell.voxels[i]))
                stamp_voxel(&target, &picture->shell.voxels[i]);
        develop(&target, &picture->pixels);
    }
    vxr_free(target.samples);
    vxr_free(target.stamp);
    return status;
}
