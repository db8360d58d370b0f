/* What the self-filter does to readings and to voxels. */
#ifndef VXR_ROBOT_PASSES_H
#define VXR_ROBOT_PASSES_H

#include <voxrig/surface.h>

#include "base/float_bits.h"
#include "grid/layer.h"
#include "layers/moving/page.h"
#include "robot/placed.h"
#include "sensor/depth.h"

VXR_BEGIN_C

/* Readings. The shapes are in the sensor's frame. */

typedef struct vxr_pixel_filtering {
    vxr_depth_frame frame;
    float scale;
    vxr_pixels filtered, mask;
    bool is_first; /* later launches only add to what the first has found */
    vxr_placed_shapes body;
} vxr_pixel_filtering;

VXR_INLINE void vxr_filter_own_pixel(const vxr_pixel_filtering *work, size_t pixel)
{
    const vxr_depth_frame *frame = &work->frame;
    const uint32_t width = (uint32_t)frame->depth.width;
    const int y = (int)((uint32_t)pixel / width), x = (int)((uint32_t)pixel % width);
    const bool is_u16 = frame->depth.format == VXR_U16;
    const void *row = vxr_pixels_row(&frame->depth, y);
    const uint32_t bits = is_u16 ? ((const uint16_t *)row)[x] : ((const uint32_t *)row)[x];
    const float z = (is_u16 ? vxr_depth_of_u16((uint16_t)bits) : vxr_float_of(bits)) * work->scale;
    const float point[3] = {frame->ray_x[frame->pinhole ? (size_t)x : pixel] * z,
                            frame->ray_y[frame->pinhole ? (size_t)y : pixel] * z, z};
    const bool is_own = z > 0 && vxr_shapes_hold(&work->body, point);
    if (!is_own && !work->is_first)
        return;
    if (work->mask.data)
        ((uint8_t *)vxr_pixels_row(&work->mask, y))[x] = is_own ? 255 : 0;
    if (work->filtered.data && is_u16)
        ((uint16_t *)vxr_pixels_row(&work->filtered, y))[x] = is_own ? 0 : (uint16_t)bits;
    else if (work->filtered.data)
        ((uint32_t *)vxr_pixels_row(&work->filtered, y))[x] = is_own ? 0 : bits;
}

/* A stereo matcher spreads a thing's depth over the pixels beside it, which then lie outside the
 * padding. */
enum {
    VXR_RIM_PIXELS = 2
};

typedef struct vxr_rim_dropping {
    vxr_pixels mask, depth; /* u8 and f32 */
} vxr_rim_dropping;

VXR_INLINE void vxr_drop_rim_pixel(const vxr_rim_dropping *work, size_t pixel)
{
    const vxr_pixels *mask = &work->mask;
    const int y = (int)((uint32_t)pixel / (uint32_t)mask->width),
              x = (int)((uint32_t)pixel % (uint32_t)mask->width);
    unsigned any = 0;
    for (int v = VXR_MAX(y - VXR_RIM_PIXELS, 0); v <= VXR_MIN(y + VXR_RIM_PIXELS, mask->height - 1);
         v++)
        for (int u = x - VXR_RIM_PIXELS; u <= x + VXR_RIM_PIXELS; u++)
            any |= ((const uint8_t *)vxr_pixels_row(mask, v))[VXR_CLAMP(u, 0, mask->width - 1)];
    if (any)
        ((float *)vxr_pixels_row(&work->depth, y))[x] = 0;
}

typedef struct vxr_point_filtering {
    vxr_span points;
    vxr_placed_shapes body;
} vxr_point_filtering;

VXR_INLINE void vxr_filter_own_point(const vxr_point_filtering *work, size_t i)
{
    float *point = (float *)((char *)work->points.data + i * work->points.element_size);
    const float place[3] = {point[0], point[1], point[2]};
    if (vxr_shapes_hold(&work->body, place))
        point[0] = point[1] = point[2] = vxr_float_of(VXR_NAN_BITS);
}

/* Voxels, in a box of blocks around the body. The shapes are measured from its corner. */

enum {
    VXR_BLOCK_ROWS = VXR_BLOCK_VOXELS / VXR_BLOCK_SIDE
};

typedef struct vxr_body_block {
    uint8_t rows[VXR_BLOCK_ROWS]; /* a bit for each of the body's voxels */
    uint32_t number;
    bool has_body, is_fresh;
} vxr_body_block;

typedef struct vxr_body_box {
    int32_t corner[3];
    uint32_t size[3];
    vxr_body_block *blocks; /* they start as zeros */
} vxr_body_box;

/* Where a block lies, counted from the box's corner. */
VXR_INLINE vxr_place vxr_body_box_step(const vxr_body_box *box, size_t block)
{
    const uint32_t i = (uint32_t)block;
    const vxr_place step = {(int32_t)(i % box->size[0]), (int32_t)(i / box->size[0] % box->size[1]),
                            (int32_t)(i / box->size[0] / box->size[1]), 0};
    return step;
}

VXR_INLINE vxr_place vxr_body_box_place(const vxr_body_box *box, size_t block)
{
    const vxr_place step = vxr_body_box_step(box, block);
    const vxr_place place = {box->corner[0] + step.x, box->corner[1] + step.y,
                             box->corner[2] + step.z, 0};
    return place;
}

typedef struct vxr_body_marking {
    vxr_body_box box;
    float voxel;
    vxr_placed_shapes body;
} vxr_body_marking;

/* An item is a row of a block. */
VXR_INLINE void vxr_mark_body(const vxr_body_marking *work, size_t item)
{
    const int row = (int)(item % VXR_BLOCK_ROWS);
    const vxr_place step = vxr_body_box_step(&work->box, item / VXR_BLOCK_ROWS);
    float centre[3] = {0, ((float)(step.y * VXR_BLOCK_SIDE + (row & 7)) + 0.5F) * work->voxel,
                       ((float)(step.z * VXR_BLOCK_SIDE + (row >> 3)) + 0.5F) * work->voxel};
    unsigned bits = 0;
    for (int x = 0; x < VXR_BLOCK_SIDE; x++) {
        centre[0] = ((float)(step.x * VXR_BLOCK_SIDE + x) + 0.5F) * work->voxel;
        bits |= (unsigned)vxr_shapes_hold(&work->body, centre) << x;
    }
    work->box.blocks[item / VXR_BLOCK_ROWS].rows[row] |= (uint8_t)bits;
}

typedef struct vxr_body_needs {
    uint32_t blocks, pages; /* that the grid and its occupancy layer lack */
} vxr_body_needs;

/* An item is a block. */
typedef struct vxr_body_clearing {
    vxr_body_box box;
    vxr_body_needs *needs;
    vxr_layer_view occupancy;
    vxr_page_table surface, moving; /* zeros if the map has no such layer */
    int16_t free;
    uint32_t revision;
} vxr_body_clearing;

VXR_INLINE void vxr_find_body_block(const vxr_body_clearing *work, size_t i)
{
    vxr_body_block *block = &work->box.blocks[i];
    unsigned any = 0;
    for (int row = 0; row < VXR_BLOCK_ROWS; row++)
        any |= block->rows[row];
    if (!any)
        return;
    block->has_body = true;
    block->number = vxr_block_find(&work->occupancy.blocks, vxr_body_box_place(&work->box, i));
    block->is_fresh = !vxr_page_of(&work->occupancy.pages, block->number);
    if (block->number == VXR_NO_BLOCK)
        vxr_fetch_add(&work->needs->blocks, 1);
    if (block->is_fresh)
        vxr_fetch_add(&work->needs->pages, 1);
}

VXR_INLINE void vxr_add_body_block(const vxr_body_clearing *work, size_t i)
{
    vxr_body_block *block = &work->box.blocks[i];
    if (block->is_fresh)
        vxr_page_add(&work->occupancy, vxr_body_box_place(&work->box, i), &block->number);
}

VXR_INLINE bool vxr_is_body_cell(const vxr_body_block *block, int cell)
{
    return block->rows[cell >> 3] >> (cell & 7) & 1;
}

/* The whole team calls these. */

VXR_INLINE void vxr_note_body_change(const vxr_body_clearing *work, const vxr_page_table *pages,
                                     const vxr_body_block *block, bool changed)
{
    if (VXR_TEAM_ANY(changed) && VXR_TEAM_LEADS)
        pages->changed_at[block->number] = work->revision;
}

VXR_INLINE void vxr_clear_body_occupancy(const vxr_body_clearing *work, const vxr_body_block *block)
{
    int16_t *voxels = (int16_t *)work->occupancy.pages.of_block[block->number];
    bool changed = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        const int16_t was = block->is_fresh ? (int16_t)VXR_UNKNOWN : voxels[cell];
        voxels[cell] = vxr_is_body_cell(block, cell) ? work->free : was;
        changed |= voxels[cell] != was;
    }
    vxr_note_body_change(work, &work->occupancy.pages, block, changed);
}

VXR_INLINE void vxr_clear_body_surface(const vxr_body_clearing *work, const vxr_body_block *block)
{
    vxr_surface_voxels *page = (vxr_surface_voxels *)work->surface.of_block[block->number];
    if (!page)
        return;
    const vxr_surface_sample unseen = {0, 0};
    const vxr_surface_colour none = {0, 0, 0, 0};
    bool changed = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        if (!vxr_is_body_cell(block, cell))
            continue;
        changed |= page->samples[cell].weight || page->colours[cell].weight;
        page->samples[cell] = unseen;
        page->colours[cell] = none;
    }
    vxr_note_body_change(work, &work->surface, block, changed);
}

VXR_INLINE void vxr_clear_body_traces(const vxr_body_clearing *work, const vxr_body_block *block)
{
    vxr_moving_page *page = (vxr_moving_page *)work->moving.of_block[block->number];
    if (!page || !page->has_traces)
        return;
    const vxr_trace none = {VXR_TRACE_NONE, 0, 0};
    bool changed = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        if (!vxr_is_body_cell(block, cell))
            continue;
        changed |= page->traces[cell].kind != VXR_TRACE_NONE;
        page->traces[cell] = none;
    }
    vxr_note_body_change(work, &work->moving, block, changed);
}

VXR_INLINE void vxr_clear_body_block(const vxr_body_clearing *work, size_t i)
{
    const vxr_body_block *block = &work->box.blocks[i];
    if (!block->has_body)
        return;
    vxr_clear_body_occupancy(work, block);
    if (work->surface.of_block)
        vxr_clear_body_surface(work, block);
    if (work->moving.of_block)
        vxr_clear_body_traces(work, block);
}

#define VXR_ROBOT_PASSES(X)                                                                        \
    X(vxr_filter_own_pixel, vxr_pixel_filtering, 16384, 1)                                         \
    X(vxr_drop_rim_pixel, vxr_rim_dropping, 16384, 1)                                              \
    X(vxr_filter_own_point, vxr_point_filtering, 16384, 1)                                         \
    X(vxr_mark_body, vxr_body_marking, 4096, 1)                                                    \
    X(vxr_find_body_block, vxr_body_clearing, 4096, 1)                                             \
    X(vxr_add_body_block, vxr_body_clearing, VXR_ONE_THREAD, 1)                                    \
    X(vxr_clear_body_block, vxr_body_clearing, 1024, VXR_TEAM)

VXR_ROBOT_PASSES(VXR_DECLARE_PASS)

VXR_END_C

#endif
