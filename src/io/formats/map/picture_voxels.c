/* Draws the voxels. In a parallel projection all cubes look alike, so one is traced once and then
 * stamped for each of them. */
#include "picture.h"

#include <string.h>

typedef struct stamp_sample {
    float depth; /* from the cube's centre */
    int face;    /* the axis that it faces along */
} stamp_sample;

typedef struct stamper {
    const vxr_canvas *canvas;
    int reach; /* the stamp goes so many samples each way from its centre */
    stamp_sample *stamp;
    float face_light[3];
} stamper;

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
    return back <= front.depth ? front : (stamp_sample){2 * VXR_NOTHING, 0};
}

static float lit(const stamper *target, vxr_vector normal)
{
    return 0.7F + 0.4F * vxr_dot(normal, target->canvas->light);
}

static void prepare(stamper *target, float half)
{
    const vxr_view *view = &target->canvas->picture->view;
    const float scale = target->canvas->picture->scale * VXR_SAMPLES;
    stamp_sample *next = target->stamp;
    for (int y = -target->reach; y <= target->reach; y++)
        for (int x = -target->reach; x <= target->reach; x++)
            *next++ = trace_cube(view, x / scale, y / scale, half);

    const vxr_vector eye = view->toward_eye;
    target->face_light[0] = lit(target, (vxr_vector){copysignf(1, eye.x), 0, 0});
    target->face_light[1] = lit(target, (vxr_vector){0, copysignf(1, eye.y), 0});
    target->face_light[2] = lit(target, (vxr_vector){0, 0, copysignf(1, eye.z)});
}

/* Light by the cube's faces alone would drown a slanted wall in its own steps, so most of it comes
 * from the surface that the voxel is part of. */
static void stamp_voxel(stamper *target, const vxr_shell_voxel *voxel, vxr_vector colour)
{
    const vxr_vector centre = vxr_centre_of(voxel);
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
    const vxr_vector at = vxr_picture_project(target->canvas->picture, centre);
    const int side = 2 * target->reach + 1;
    vxr_sample *row = target->canvas->samples +
                      ((int)(at.y * VXR_SAMPLES) - target->reach) * target->canvas->width +
                      (int)(at.x * VXR_SAMPLES) - target->reach;
    const stamp_sample *stamp = target->stamp;
    for (int y = 0; y < side; y++, row += target->canvas->width, stamp += side) {
        for (int x = 0; x < side; x++) {
            if (at.z + stamp[x].depth > row[x].depth) {
                row[x].depth = at.z + stamp[x].depth;
                memcpy(row[x].colour, faces[stamp[x].face], sizeof row[x].colour);
            }
        }
    }
}

static vxr_vector colour_of(const vxr_picture *picture, size_t voxel)
{
    if (!picture->voxel_colours)
        return vxr_view_colour(&picture->view, vxr_centre_of(&picture->shell.voxels[voxel]));
    const vxr_surface_colour own = picture->voxel_colours[voxel];
    return own.weight ? (vxr_vector){own.red, own.green, own.blue} : (vxr_vector){200, 200, 200};
}

vxr_status vxr_canvas_draw_voxels(const vxr_canvas *canvas)
{
    const vxr_picture *picture = canvas->picture;
    /* Stamps fall on whole samples, so the cube is grown a little to leave no cracks. */
    const float scale = picture->scale * VXR_SAMPLES, half = 0.5F + 0.6F / scale;
    stamper target = {canvas, (int)(half * scale * sqrtf(3))};
    const size_t side = 2 * (size_t)target.reach + 1;
    target.stamp = vxr_alloc(side * side, sizeof *target.stamp, "a picture's cube");
    if (!target.stamp)
        return VXR_ERROR_MEMORY;
    prepare(&target, half);
    for (size_t i = 0; i < picture->shell.count; i++)
        if (vxr_view_shows(&picture->view, &picture->shell.voxels[i]))
            stamp_voxel(&target, &picture->shell.voxels[i], colour_of(picture, i));
    vxr_free(target.stamp);
    return VXR_OK;
}
