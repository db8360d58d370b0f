#include "sim/view.h"

/* Far less than the way from a camera to the nearest solid. */
#define NEAR_PLANE 0.01

static uint16_t pixel_within(double pixel, int size)
{
    return (uint16_t)VXR_CLAMP(pixel, 0, size);
}

/* Bounds the picture of the solid's box, from the ends of the parts of its edges that lie in front
 * of the camera. False if it shows nowhere. */
static bool frame_solid(vxr_seen *seen, const vxr_intrinsics *lens, const vxr_pose *pose)
{
    double corners[8][3] = {{0}};
    for (int corner = 0; corner < 8; corner++) {
        for (int axis = 0; axis < 3; axis++) {
            const double offset =
                seen->centre[axis] + (corner >> axis & 1 ? seen->half[axis] : -seen->half[axis]);
            for (int i = 0; i < 3; i++)
                corners[corner][i] += pose->matrix[axis][i] * offset;
        }
    }

    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int edge = 0; edge < 24; edge++) {
        const double *end = corners[edge / 3], *other = corners[edge / 3 ^ 1 << edge % 3];
        if (end[2] < NEAR_PLANE && other[2] < NEAR_PLANE)
            continue;
        const double cut = end[2] < NEAR_PLANE ? (NEAR_PLANE - end[2]) / (other[2] - end[2]) : 0;
        for (int i = 0; i < 2; i++) {
            const double ray = (end[i] + cut * (other[i] - end[i])) / VXR_MAX(end[2], NEAR_PLANE);
            low[i] = VXR_MIN(low[i], ray);
            high[i] = VXR_MAX(high[i], ray);
        }
    }
    seen->left = pixel_within(low[0] * lens->fx + lens->cx, lens->width);
    seen->right = pixel_within(high[0] * lens->fx + lens->cx + 2, lens->width);
    seen->top = pixel_within(low[1] * lens->fy + lens->cy, lens->height);
    seen->bottom = pixel_within(high[1] * lens->fy + lens->cy + 2, lens->height);
    return seen->left < seen->right && seen->top < seen->bottom;
}

/* Keeps the texture's coordinates above 0 for all that the camera can see. */
static void anchor_texture(vxr_view *view, const vxr_pose *pose, bool is_wide)
{
    static const uint32_t steps[3] = {VXR_HASH_EAST, VXR_HASH_NORTH, VXR_HASH_UP};
    view->anchor = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double place = pose->matrix[axis][3];
        const double whole = is_wide ? floor(place) - VXR_SIM_REACH : 0;
        view->origin[axis] = (float)(place - whole);
        view->anchor += (uint32_t)(int32_t)whole * steps[axis];
    }
}

void vxr_view_place(vxr_view *view, const vxr_scene *scene, const vxr_intrinsics *lens,
                    const vxr_pose *pose, vxr_seen *solids)
{
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pose->matrix[axis];
        const double across = row[0] / lens->fx, down = row[1] / lens->fy;
        view->across[axis] = (float)across;
        view->down[axis] = (float)down;
        view->corner[axis] = (float)(row[2] - lens->cx * across - lens->cy * down);
    }
    anchor_texture(view, pose, scene->air.high[0] - scene->air.low[0] > VXR_SIM_REACH);
    view->pixel_angle = (float)(1 / lens->fx);
    view->air = vxr_seen_from(&scene->air, pose);
    view->solids = solids;
    view->count = 0;
    for (int i = 0; i < scene->count; i++) {
        solids[view->count] = vxr_seen_from(&scene->solids[i], pose);
        view->count += frame_solid(&solids[view->count], lens, pose);
    }
}
