#include "view.h"

#include <stdlib.h>

enum {
    BEARINGS = 8, /* two on each side of each wall's normal */
    HEIGHT_SAMPLES = 1000,
};

#define ELEVATION (31 * VXR_DEGREE)
#define OBLIQUENESS (30 * VXR_DEGREE)

const vxr_vector vxr_height_colours[VXR_HEIGHT_COLOURS] = {
    {112, 134, 178}, {92, 172, 196},  {128, 204, 168},
    {232, 222, 138}, {246, 176, 110}, {236, 128, 112},
};

const vxr_vector vxr_path_colours[VXR_PATH_COLOURS] = {
    {214, 31, 92}, {28, 78, 216}, {234, 108, 0}, {124, 45, 200},
    {0, 128, 72},  {30, 30, 36},  {0, 138, 168}, {140, 82, 36},
};

vxr_vector vxr_view_colour(const vxr_view *view, vxr_vector place)
{
    const float fraction = (vxr_dot(place, view->up) - view->low) / (view->high - view->low);
    const float position = VXR_CLAMP(fraction, 0, 1) * (VXR_HEIGHT_COLOURS - 1);
    const int below = VXR_MIN((int)position, VXR_HEIGHT_COLOURS - 2);
    return vxr_moved(vxr_scaled(vxr_height_colours[below], below + 1 - position),
                     vxr_height_colours[below + 1], position - below);
}

static int float_order(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* A few stray voxels must not use up the colours. */
static void choose_heights(const vxr_shell *shell, vxr_view *view)
{
    float heights[HEIGHT_SAMPLES] = {0};
    for (size_t i = 0; shell->count && i < HEIGHT_SAMPLES; i++)
        heights[i] =
            vxr_dot(vxr_centre_of(&shell->voxels[i * shell->count / HEIGHT_SAMPLES]), view->up);
    qsort(heights, HEIGHT_SAMPLES, sizeof *heights, float_order);
    view->low = heights[HEIGHT_SAMPLES / 100];
    view->high = fmaxf(heights[HEIGHT_SAMPLES - HEIGHT_SAMPLES / 100], view->low + 1);
}

/* Walls mostly meet at right angles, so four times their bearings agree. */
static float bearing_of_walls(const vxr_shell *shell, vxr_vector east, vxr_vector north)
{
    float cosines = 0, sines = 0;
    for (size_t i = 0; i < shell->count; i += vxr_sample_step(shell)) {
        const vxr_vector normal = vxr_normal_of(&shell->voxels[i]);
        const float x = vxr_dot(normal, east), y = vxr_dot(normal, north);
        cosines += (x * x + y * y) * cosf(4 * atan2f(y, x));
        sines += (x * x + y * y) * sinf(4 * atan2f(y, x));
    }
    return atan2f(sines, cosines) / 4;
}

/* Roughly how much of a 4:3 picture the surfaces would cover. */
static float coverage(const vxr_shell *shell, const vxr_view *view)
{
    float area = 0, left = INFINITY, right = -INFINITY, bottom = INFINITY, top = -INFINITY;
    for (size_t i = 0; i < shell->count; i += vxr_sample_step(shell)) {
        const vxr_vector centre = vxr_centre_of(&shell->voxels[i]);
        area += fmaxf(vxr_dot(vxr_normal_of(&shell->voxels[i]), view->toward_eye), 0);
        left = fminf(left, vxr_dot(centre, view->right));
        right = fmaxf(right, vxr_dot(centre, view->right));
        bottom = fminf(bottom, vxr_dot(centre, view->top));
        top = fmaxf(top, vxr_dot(centre, view->top));
    }
    return area / sqrtf(fmaxf(fmaxf((right - left) / 4, (top - bottom) / 3), 1));
}

static vxr_view best_view(const vxr_shell *shell, vxr_vector up)
{
    vxr_view view = {.up = up}, best;
    choose_heights(shell, &view);
    const vxr_vector east = vxr_across(view.up), north = vxr_cross(view.up, east);
    const float walls = bearing_of_walls(shell, east, north);
    view.along_walls = vxr_turned(east, north, walls);
    float most = 0;
    for (int i = 0; i < BEARINGS; i++) {
        const float bearing = walls + (i >> 1) * 90 * VXR_DEGREE + (i & 1 ? 1 : -1) * OBLIQUENESS;
        const vxr_vector outward = vxr_turned(east, north, bearing);
        view.toward_eye = vxr_turned(outward, view.up, ELEVATION);
        view.right = vxr_cross(view.up, outward);
        view.top = vxr_cross(view.toward_eye, view.right);
        const float covered = coverage(shell, &view);
        if (i == 0 || covered > most) {
            best = view;
            most = covered;
        }
    }
    return best;
}

static bool shows_little(const vxr_shell *shell, const vxr_view *view)
{
    size_t shown = 0;
    for (size_t i = 0; i < shell->count; i++)
        shown += vxr_view_shows(view, &shell->voxels[i]);
    return shown < shell->count / 8;
}

/* A lone wall before a camera at the origin has no floor to tell its up by. With z up it would be
 * taken off as a ceiling, and leave the picture blank. */
vxr_view vxr_view_choose(const vxr_shell *shell, const vxr_map_write_options *options)
{
    const vxr_view view = best_view(shell, vxr_find_up(shell, options));
    if (options->up != VXR_UP_AUTO || !shows_little(shell, &view))
        return view;
    return best_view(shell, vxr_up_vector(VXR_UP_MINUS_Y));
}
