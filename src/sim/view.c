#include "sim/view.h"

/* Far less than the way from a camera to the nearest solid. */
#define NEAR_PLANE 0.01

static vxr_seen seen_from(const vxr_solid *solid, const vxr_pose *pose)
{
    vxr_seen seen = {.gray = (float)solid->gray, .shape = solid->shape};
    for (int axis = 0; axis < 3; axis++) {
        const double middle = (solid->low[axis] + solid->high[axis]) / 2;
        seen.centre[axis] = (float)(middle - pose->matrix[axis][3]);
        seen.half[axis] = (float)(solid->high[axis] - middle);
    }
    return seen;
}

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

void vxr_view_aim(vxr_view *view, const vxr_scene *scene, const vxr_intrinsics *lens,
                  const vxr_pose *pose)
{
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pose->matrix[axis];
        const double across = row[0] / lens->fx, down = row[1] / lens->fy;
        view->origin[axis] = (float)row[3];
        view->across[axis] = (float)across;
        view->down[axis] = (float)down;
        view->corner[axis] = (float)(row[2] - lens->cx * across - lens->cy * down);
    }
    view->pixel_angle = (float)(1 / lens->fx);
    view->room = seen_from(&scene->room, pose);
    view->count = 0;
    for (int i = 0; i < scene->count; i++) {
        view->solids[view->count] = seen_from(&scene->solids[i], pose);
        view->count += frame_solid(&view->solids[view->count], lens, pose);
    }
}
