/* A row is drawn in spans: first the walls, then each solid over the pixels where it may show. */
#include "sim/view.h"

enum {
    SPAN = 512
};

typedef struct span {
    int first, count, y;
    float depth[SPAN], gray[SPAN];
    uint32_t tint[SPAN];
} span;

static inline vxr_hit hit_at(const span *pixels, int i)
{
    return (vxr_hit){pixels->depth[i], pixels->gray[i], pixels->tint[i]};
}

static inline void keep_hit(span *pixels, int i, vxr_hit hit)
{
    pixels->depth[i] = hit.depth;
    pixels->gray[i] = hit.gray;
    pixels->tint[i] = hit.tint;
}

/* Inlined with a constant shape, which leaves a loop that the compiler vectorises. */
__attribute__((always_inline)) static inline void cover(span *restrict pixels, const vxr_view *view,
                                                        const vxr_seen *solid, vxr_shape shape)
{
    const int first = pixels->first, y = pixels->y;
    const int end = VXR_MIN(solid->right - first, pixels->count);
    for (int i = VXR_MAX(solid->left - first, 0); i < end; i++) {
        const vxr_hit hit = vxr_hit_solid(shape, solid, vxr_sight_of(view, first + i, y));
        keep_hit(pixels, i, vxr_nearer(hit_at(pixels, i), hit));
    }
}

__attribute__((flatten)) static void trace(span *restrict pixels, const vxr_view *restrict view)
{
    const int first = pixels->first, count = pixels->count, y = pixels->y;
    for (int i = 0; i < count; i++)
        keep_hit(pixels, i, vxr_hit_walls(&view->air, vxr_sight_of(view, first + i, y)));
    for (const vxr_seen *solid = view->solids; solid < view->solids + view->count; solid++) {
        if (y < solid->top || y >= solid->bottom)
            continue;
        if (solid->shape == VXR_SHAPE_BOX)
            cover(pixels, view, solid, VXR_SHAPE_BOX);
        else if (solid->shape == VXR_SHAPE_CYLINDER)
            cover(pixels, view, solid, VXR_SHAPE_CYLINDER);
        else
            cover(pixels, view, solid, VXR_SHAPE_BALL);
    }
}

__attribute__((flatten)) static void develop(const span *pixels, const vxr_view *view,
                                             void *restrict row)
{
    static const float no_normals[3 * SPAN];
    static const uint32_t no_events[SPAN];
    const int first = pixels->first, count = pixels->count, y = pixels->y;
    const size_t start = (size_t)y * (size_t)view->target.width + (size_t)first;
    const size_t channels = (size_t)vxr_format_channels(view->target.format);
    const float *normals = view->normals ? view->normals + start * channels : no_normals;
    const uint32_t *events = view->events ? view->events + start : no_events;
    const float *depth = pixels->depth;

    if (view->moving.data) {
        uint8_t *labels = (uint8_t *)vxr_pixels_row(&view->moving, y) + first;
        for (int i = 0; i < count; i++)
            labels[i] = vxr_mover_label(view, hit_at(pixels, i), events[i]);
    }
    if (view->target.format == VXR_U8) {
        uint8_t *out = (uint8_t *)row + first;
        for (int i = 0; i < count; i++)
            out[i] =
                vxr_gray(view, vxr_sight_of(view, first + i, y), hit_at(pixels, i), normals[i]);
    } else if (view->target.format == VXR_U8C3) {
        uint8_t *out = (uint8_t *)row + 3 * (size_t)first;
        for (int i = 0; i < count; i++, normals += 3, out += 3)
            vxr_colour(view, vxr_sight_of(view, first + i, y), hit_at(pixels, i), normals, out);
    } else if (view->target.format == VXR_U16) {
        uint16_t *out = (uint16_t *)row + first;
        for (int i = 0; i < count; i++)
            out[i] = vxr_reading_u16(vxr_reading(view, depth[i], normals[i], events[i]));
    } else {
        float *out = (float *)row + first;
        for (int i = 0; i < count; i++)
            out[i] = vxr_reading(view, depth[i], normals[i], events[i]);
    }
}

void VXR_SIMD(vxr_render_row)(const void *work, int y)
{
    const vxr_view *view = work;
    span pixels;
    pixels.y = y;
    for (pixels.first = 0; pixels.first < view->target.width; pixels.first += SPAN) {
        pixels.count = VXR_MIN(view->target.width - pixels.first, SPAN);
        trace(&pixels, view);
        develop(&pixels, view, vxr_pixels_row(&view->target, y));
    }
}
