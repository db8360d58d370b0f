/* A depth image into the surface layer, on the CPU. */
#include "layers/surface/depth.h"

enum {
    RECENT_BITS = 9,
    NO_SPAN = INT32_MIN,
};

/* Reading. It goes down strips of pixels, one vector wide. */

typedef struct reader {
    const vxr_surface_reading *reading;
    uint64_t recent[1 << RECENT_BITS]; /* spans whose pages have been wished for */
} reader;

static __attribute__((noinline)) depth_pixel load_at_border(const vxr_depth_frame *image, int x,
                                                            int y)
{
    float lanes[3][LANES];
    for (int lane = 0; lane < LANES; lane++)
        load_pixel(image, x + lane, y, &lanes[0][lane], &lanes[1][lane], &lanes[2][lane]);
    depth_pixel pixels;
    memcpy(&pixels, lanes, sizeof pixels);
    return pixels;
}

/* load_pixel, for a vector of them. */
VXR_LANE_INLINE vectors load_points(const vxr_surface_frame *frame, int x, int y)
{
    const vxr_depth_frame *image = &frame->image;
    if (x < 0 || x + LANES > image->depth.width)
        return point_of_pixel(frame, load_at_border(image, x, y));
    y = VXR_CLAMP(y, 0, image->depth.height - 1);
    const void *row = vxr_pixels_row(&image->depth, y);
    depth_pixel pixels;
    if (image->depth.format == VXR_U16) {
        halves raw;
        memcpy(&raw, (const uint16_t *)row + x, sizeof raw);
        pixels.depth = to_floats(widened(raw) & (widened(raw) != UINT16_MAX));
    } else {
        memcpy(&pixels.depth, (const float *)row + x, sizeof pixels.depth);
    }
    const int pixel = y * image->depth.width + x;
    memcpy(&pixels.ray_x, image->ray_x + (image->pinhole ? x : pixel), sizeof pixels.ray_x);
    if (image->pinhole)
        pixels.ray_y = all_floats(image->ray_y[y]);
    else
        memcpy(&pixels.ray_y, image->ray_y + pixel, sizeof pixels.ray_y);
    return point_of_pixel(frame, pixels);
}

static __attribute__((noinline)) void wish_near(reader *self, const spans *near, uint64_t lanes)
{
    const vxr_surface_reading *reading = self->reading;
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctzll(lanes);
        const int32_t x = near->x[lane], y = near->y[lane], z = near->z[lane];
        const uint64_t label = span_label(x, y, z);
        uint64_t *recent = &self->recent[vxr_end_hash(label, RECENT_BITS)];
        if (*recent == label)
            continue;
        *recent = label;
        for (int corner = 0; corner < 8; corner++) {
            vxr_place place;
            if (spanned_block(&reading->frame, x, y, z, corner, &place))
                vxr_wish_for(&reading->marks, reading->layer, reading->index, place);
        }
    }
}

static __attribute__((noinline)) void cast_shadows(const vxr_colour_view *view,
                                                   const vectors *local, uint64_t lanes)
{
    const shadow cast = shadow_of(view, *local);
    for (lanes &= lane_bits(cast.falls); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctzll(lanes);
        darken(&view->shadows, cast.first[lane], cast.range[lane]);
    }
}

/* `readings` gets a vector for each row. */
static void read_strip(const vxr_surface_frame *restrict frame, int x, int first_row, int end_row,
                       ints *restrict readings)
{
    const int width = frame->lens.width, count = VXR_MIN(width - x, LANES), step = VXR_NORMAL_STEP;
    const int ahead = VXR_MIN(x + 4 * LANES, width - 1);
    const char *depth_ahead =
        (char *)frame->image.depth.data + ahead * vxr_format_size(frame->image.depth.format);
    for (int y = first_row; y < end_row; y++) {
        /* Processors foresee a walk along rows, but not one down a strip. */
        __builtin_prefetch(depth_ahead +
                           VXR_MIN(y + step, frame->lens.height - 1) * frame->image.depth.pitch);
        __builtin_prefetch(frame->readings + y * width + ahead, 1);
        const vectors around[4] = {load_points(frame, x - step, y), load_points(frame, x + step, y),
                                   load_points(frame, x, y - step),
                                   load_points(frame, x, y + step)};
        const ints reading =
            reading_of(frame, load_points(frame, x, y), around) & (lane_numbers() < count);
        int32_t *target = frame->readings + y * width + x;
        if (count == LANES)
            memcpy(target, &reading, sizeof reading);
        else
            for (int lane = 0; lane < count; lane++)
                target[lane] = reading[lane];
        readings[y - first_row] = reading;
    }
}

/* A loop of its own, so that its branches do not wait for the divisions above. */
static void wish_for_strip(reader *self, const vxr_surface_frame *restrict frame, int x,
                           int first_row, int end_row, const ints *readings)
{
    const uint64_t shading = lane_bits(lane_numbers() % VXR_SHADOW_STRIDE == 0);
    spans above = {all_ints(NO_SPAN)};
    for (int y = first_row; y < end_row; y++) {
        /* Most pixels need the same pages as the one above. */
        const ints hit = is_hit(readings[y - first_row]);
        const vectors local = transformed(frame->to_local, load_points(frame, x, y));
        const spans near = spans_near(local);
        const uint64_t news =
            lane_bits(hit & (((near.x ^ above.x) | (near.y ^ above.y) | (near.z ^ above.z)) != 0));
        above = (spans){pick(hit, near.x, all_ints(NO_SPAN)), near.y, near.z};
        if (news)
            wish_near(self, &(spans){near.x, near.y, near.z}, news);
        if (frame->colour.shadows.ranges && y % VXR_SHADOW_STRIDE == 0)
            cast_shadows(&frame->colour, &(vectors){local.x, local.y, local.z},
                         lane_bits(hit) & shading);
    }
}

static void read_band(const vxr_surface_reading *reading, int band)
{
    const vxr_surface_frame *frame = &reading->frame;
    const int first_row = band * VXR_BAND_ROWS,
              end_row = VXR_MIN(first_row + VXR_BAND_ROWS, frame->lens.height);
    reader self = {reading};
    for (int x = 0; x < frame->lens.width; x += LANES) {
        ints readings[VXR_BAND_ROWS];
        read_strip(frame, x, first_row, end_row, readings);
        wish_for_strip(&self, frame, x, first_row, end_row, readings);
    }
}

/* Fusing. The look-ups are plain loops over a whole page, which many processors run several times
 * as fast as they run gather instructions. */

enum {
    GROUPS = VXR_BLOCK_VOXELS / LANES
};

/* The groups of LANES voxels that are still of interest, and for each voxel a look-up: first its
 * index, and then what was there. */
typedef struct shortlist {
    int count, cells[GROUPS];
    union {
        ints groups[GROUPS];
        int32_t voxels[VXR_BLOCK_VOXELS];
    } found;
} shortlist;

VXR_LANE_INLINE void keep_if(shortlist *list, bool wanted, int cell, ints index)
{
    list->cells[list->count] = cell;
    list->found.groups[list->count] = index;
    list->count += wanted;
}

static bool paint_page(const vxr_colour_view view, shortlist *restrict list, const brush *brushes,
                       vxr_surface_voxels *restrict page)
{
#pragma GCC unroll 4
    for (int i = 0; i < list->count * LANES; i++)
        list->found.voxels[i] = colour_at(&view, list->found.voxels[i]);
    ints changes = {0};
    for (int i = 0; i < list->count; i++) {
        voxel_words voxels = load_voxels(page, list->cells[i]);
        const ints old = voxels.colour;
        voxels.colour = painted(old, brushes[i], list->found.groups[i]);
        store_voxels(page, list->cells[i], voxels);
        changes |= old ^ voxels.colour;
    }
    return any(changes != 0);
}

static bool fuse(const vxr_surface_frame *restrict frame, vxr_place place,
                 vxr_surface_voxels *restrict page)
{
    sighting seen[GROUPS];
    shortlist in_view, to_paint;
    in_view.count = to_paint.count = 0;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell += LANES) {
        __builtin_prefetch(&page->samples[cell]);
        __builtin_prefetch(&page->colours[cell]);
        const sighting own = seen[in_view.count] =
            sight_voxel(frame, voxel_centre(frame, place, lane_numbers() + cell));
        keep_if(&in_view, any(own.visible), cell, pixel_of(frame, own));
    }
    const int32_t *readings = frame->readings;
#pragma GCC unroll 8
    for (int i = 0; i < in_view.count * LANES; i++)
        in_view.found.voxels[i] = readings[in_view.found.voxels[i]];

    brush brushes[GROUPS];
    ints changes = {0};
    for (int i = 0; i < in_view.count; i++) {
        const int cell = in_view.cells[i];
        const voxel_words old = load_voxels(page, cell);
        voxel_words voxels = old;
        const brush paint = brushes[to_paint.count] =
            fuse_reading(frame, voxel_centre(frame, place, lane_numbers() + cell), seen[i],
                         in_view.found.groups[i], &voxels);
        store_voxels(page, cell, voxels);
        changes |= differences(old, voxels);
        keep_if(&to_paint, any(paint.weight != 0), cell, paint.offset);
    }
    return paint_page(frame->colour, &to_paint, brushes, page) || any(changes != 0);
}

const vxr_depth_kernels VXR_SIMD(vxr_depth_kernels_cpu) = {read_band, fuse};
