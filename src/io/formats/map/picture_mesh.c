/* Draws the triangles that face the eye, which takes off the ceiling and the near walls, and also
 * the backs of furniture. */
#include "picture.h"

typedef struct corner {
    vxr_vector at; /* x and y in samples, and the depth */
    vxr_vector colour;
    float facing; /* how much its normal points at the eye */
} corner;

/* `side` is 1 for its front and -1 for its back. */
static corner corner_of(const vxr_canvas *canvas, const vxr_drawn_vertex *vertex, float side)
{
    const vxr_vector at = vxr_picture_project(canvas->picture, vertex->place);
    const vxr_vector normal = vxr_scaled(vxr_vertex_normal(vertex), side);
    const float sun = vxr_dot(normal, canvas->light);
    const float light = vertex->colour[3] ? 0.95F + 0.15F * sun : 0.7F + 0.4F * sun;
    return (corner){
        {at.x * VXR_SAMPLES, at.y * VXR_SAMPLES, at.z},
        vxr_scaled((vxr_vector){vertex->colour[0], vertex->colour[1], vertex->colour[2]}, light),
        vxr_dot(normal, canvas->picture->view.toward_eye),
    };
}

/* Twice the area, which is positive if the three go anticlockwise as they are seen. Swapping `a`
 * and `b` negates it exactly, so no sample falls between two triangles. */
static float signed_area(vxr_vector a, vxr_vector b, float x, float y)
{
    return (a.y - y) * (b.x - x) - (a.x - x) * (b.y - y);
}

static void draw_sample(vxr_sample *sample, const corner corners[3], vxr_vector shares)
{
    const float depth =
        vxr_dot(shares, (vxr_vector){corners[0].at.z, corners[1].at.z, corners[2].at.z});
    if (depth <= sample->depth)
        return;
    const vxr_vector colour =
        vxr_moved(vxr_moved(vxr_scaled(corners[0].colour, shares.x), corners[1].colour, shares.y),
                  corners[2].colour, shares.z);
    *sample = (vxr_sample){depth,
                           {(uint8_t)VXR_MIN(colour.x, 255), (uint8_t)VXR_MIN(colour.y, 255),
                            (uint8_t)VXR_MIN(colour.z, 255)}};
}

/* The samples, of `count` along an axis, from the least of three places to the greatest. */
static void span_of(float a, float b, float c, int count, int *first, int *end)
{
    *first = (int)ceilf(VXR_CLAMP(fminf(fminf(a, b), c) - 0.5F, 0, count));
    *end = (int)floorf(VXR_CLAMP(fmaxf(fmaxf(a, b), c) + 0.5F, 0, count));
}

/* Its corners go anticlockwise. */
static void draw_triangle(const vxr_canvas *canvas, const corner corners[3])
{
    const vxr_vector a = corners[0].at, b = corners[1].at, c = corners[2].at;
    int left, right, top, bottom;
    span_of(a.x, b.x, c.x, canvas->width, &left, &right);
    span_of(a.y, b.y, c.y, canvas->height, &top, &bottom);
    for (int row = top; row < bottom; row++) {
        for (int column = left; column < right; column++) {
            const float x = column + 0.5F, y = row + 0.5F;
            const vxr_vector parts = {signed_area(b, c, x, y), signed_area(c, a, x, y),
                                      signed_area(a, b, x, y)};
            const float whole = parts.x + parts.y + parts.z;
            if (parts.x >= 0 && parts.y >= 0 && parts.z >= 0 && whole > 0)
                draw_sample(&canvas->samples[row * canvas->width + column], corners,
                            vxr_scaled(parts, 1 / whole));
        }
    }
}

void vxr_canvas_draw_mesh(const vxr_canvas *canvas)
{
    const vxr_drawn_mesh *mesh = &canvas->picture->mesh;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const vxr_drawn_vertex *a = &mesh->vertices[mesh->triangles[i][0]],
                               *b = &mesh->vertices[mesh->triangles[i][1]],
                               *c = &mesh->vertices[mesh->triangles[i][2]];
        const bool is_furniture = a->is_furniture && b->is_furniture && c->is_furniture;
        const corner front[3] = {corner_of(canvas, a, 1), corner_of(canvas, b, 1),
                                 corner_of(canvas, c, 1)};
        const bool faces_eye =
            signed_area(front[0].at, front[1].at, front[2].at.x, front[2].at.y) > 0;
        /* A bump in a near wall may face the eye, but its normals, which are smoother, do not. */
        const bool is_bump = front[0].facing + front[1].facing + front[2].facing < -0.6F;
        if (faces_eye && (is_furniture || !is_bump))
            draw_triangle(canvas, front);
        else if (is_furniture)
            draw_triangle(canvas, (corner[]){corner_of(canvas, c, -1), corner_of(canvas, b, -1),
                                             corner_of(canvas, a, -1)});
    }
}
