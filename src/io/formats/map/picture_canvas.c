/* The depth buffer that voxels or triangles are drawn into, and the shading that it gives. */
#include "picture.h"

enum {
    SAMPLES_A_PIXEL = VXR_SAMPLES * VXR_SAMPLES,
    PROBES = 12, /* pairs of depths that are compared for a sample's shade */
};

vxr_status vxr_canvas_create(vxr_canvas *canvas, const vxr_picture *picture)
{
    const vxr_view *view = &picture->view;
    *canvas = (vxr_canvas){
        .picture = picture,
        .width = picture->pixels.width * VXR_SAMPLES,
        .height = picture->pixels.height * VXR_SAMPLES,
        .light =
            vxr_unit(vxr_moved(vxr_moved(view->up, view->right, -0.5F), view->toward_eye, 0.3F)),
    };
    const size_t count = (size_t)canvas->width * (size_t)canvas->height;
    canvas->samples = vxr_alloc(count, sizeof *canvas->samples, "a picture");
    if (!canvas->samples)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        canvas->samples[i].depth = VXR_NOTHING;
    return VXR_OK;
}

typedef struct probe {
    int x, y;
    float length; /* in voxels */
} probe;

static float depth_at(const vxr_canvas *target, int x, int y)
{
    const bool inside = x >= 0 && y >= 0 && x < target->width && y < target->height;
    return inside ? target->samples[y * target->width + x].depth : VXR_NOTHING;
}

/* A sample that lies behind the line between two others is in a hollow, or just beyond an edge. A
 * plane stays bright however it slopes. */
static float hollowness(const vxr_canvas *target, const probe probes[PROBES], int x, int y)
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
    return hollow / PROBES;
}

/* Whether something much nearer begins right beside a sample. */
static bool on_outline(const vxr_canvas *target, int x, int y, float gap)
{
    const float nearest = VXR_MAX(VXR_MAX(depth_at(target, x - 2, y), depth_at(target, x + 2, y)),
                                  VXR_MAX(depth_at(target, x, y - 2), depth_at(target, x, y + 2)));
    return nearest > depth_at(target, x, y) + gap;
}

/* A spiral, of which each of a pixel's samples takes every fourth point. */
static void spread_probes(probe probes[SAMPLES_A_PIXEL][PROBES], float scale)
{
    const float widest = fmaxf(4 * scale, 24 * VXR_SAMPLES), golden_angle = 137.508F * VXR_DEGREE;
    for (int i = 0; i < SAMPLES_A_PIXEL * PROBES; i++) {
        const float share = (i + 1.0F) / (SAMPLES_A_PIXEL * PROBES);
        const float length = 2 + widest * share * share;
        probes[SAMPLES_A_PIXEL - 1 - i % SAMPLES_A_PIXEL][i / SAMPLES_A_PIXEL] =
            (probe){(int)lrintf(length * cosf(i * golden_angle)),
                    (int)lrintf(length * sinf(i * golden_angle)), fmaxf(length / scale, 1)};
    }
}

/* On a smooth mesh, few probes would show as ghosts of each outline. Cubes hide those, so there a
 * pixel's first sample gives the shade of all. */
void vxr_canvas_develop(const vxr_canvas *target, float shadow)
{
    const vxr_pixels *pixels = &target->picture->pixels;
    const float scale = target->picture->scale * VXR_SAMPLES, gap = fmaxf(3.5F, 30 / scale);
    const bool is_smooth = target->picture->mesh.triangle_count > 0;
    probe probes[SAMPLES_A_PIXEL][PROBES];
    spread_probes(probes, scale);
    for (int y = 0; y < pixels->height; y++) {
        uint8_t *out = vxr_pixels_row(pixels, y);
        for (int x = 0; x < pixels->width; x++, out += 3) {
            float sum[3] = {0}, shade = 0;
            for (int i = 0; i < SAMPLES_A_PIXEL; i++) {
                const int column = x * VXR_SAMPLES + i % VXR_SAMPLES,
                          row = y * VXR_SAMPLES + i / VXR_SAMPLES;
                const vxr_sample *taken = &target->samples[row * target->width + column];
                const bool solid = taken->depth > VXR_NOTHING;
                if (solid && (shade == 0 || is_smooth))
                    shade = 1 - shadow * hollowness(target, probes[i], column, row);
                const float ink = on_outline(target, column, row, gap) ? 0.6F : 1;
                for (int channel = 0; channel < 3; channel++)
                    sum[channel] += ink * (solid ? shade * taken->colour[channel] : out[channel]);
            }
            for (int channel = 0; channel < 3; channel++)
                out[channel] = (uint8_t)(sum[channel] / SAMPLES_A_PIXEL);
        }
    }
}
