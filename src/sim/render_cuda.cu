#include "sim/view.h"

enum {
    WARP = 32,
    ROWS = 4
};

static __global__ void render(const __grid_constant__ vxr_view view)
{
    const int x = blockIdx.x * WARP + threadIdx.x, y = blockIdx.y * ROWS + threadIdx.y;
    if (x >= view.target.width || y >= view.target.height)
        return;

    const vxr_sight ray = vxr_sight_of(&view, x, y);
    vxr_hit hit = vxr_hit_walls(&view.air, ray);
    for (int i = 0; i < view.count; i++) {
        const vxr_seen *solid = &view.solids[i];
        if (y >= solid->top && y < solid->bottom && x >= solid->left && x < solid->right)
            hit = vxr_nearer(hit, vxr_hit_solid(solid->shape, solid, ray));
    }

    const size_t index = (size_t)y * view.target.width + x;
    void *row = vxr_pixels_row(&view.target, y);
    if (view.target.format == VXR_U8C3) {
        float normals[3];
        for (int i = 0; i < 3; i++)
            normals[i] = view.normals ? view.normals[3 * index + i] : 0;
        vxr_colour(&view, ray, hit, normals, (uint8_t *)row + 3 * x);
        return;
    }
    const float normal = view.normals ? view.normals[index] : 0;
    const uint32_t event = view.events ? view.events[index] : 0;
    if (view.moving.data)
        ((uint8_t *)vxr_pixels_row(&view.moving, y))[x] = vxr_mover_label(&view, hit, event);
    if (view.target.format == VXR_U8)
        ((uint8_t *)row)[x] = vxr_gray(&view, ray, hit, normal);
    else if (view.target.format == VXR_U16)
        ((uint16_t *)row)[x] = vxr_reading_u16(vxr_reading(&view, hit.depth, normal, event));
    else
        ((float *)row)[x] = vxr_reading(&view, hit.depth, normal, event);
}

void vxr_render_cuda(const vxr_job *job, const vxr_view *view)
{
    const dim3 grid(VXR_DIVIDE_UP(view->target.width, WARP),
                    VXR_DIVIDE_UP(view->target.height, ROWS));
    render<<<grid, dim3(WARP, ROWS), 0, job->native>>>(*view);
}
