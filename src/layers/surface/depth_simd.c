/* A depth image into the surface layer, on the CPU. */
#include "layers/surface/depth.h"

enum {
    STRIP = 320, /* columns at a time, so that the rows in use stay in the nearest cache */
    RING_ROWS = 8,
    RECENT_BITS = 9,
    NO_LABEL = 1024 + (1024 << 11), /* that of spans which are beyond any range */
};

_Static_assert(RING_ROWS > 2 * VXR_NORMAL_STEP, "neighbours are at hand");

/* Reading */

/* A row of a strip, with a vector's worth of margin on each side. */
typedef struct point_row {
    _Alignas(VXR_SIMD_BYTES) float x[STRIP + 2 * LANES], y[STRIP + 2 * LANES], z[STRIP + 2 * LANES];
} point_row;

typedef struct reader {
    const vxr_surface_reading *reading;
    int left, width; /* of the strip */
    point_row ring[RING_ROWS];
    spans near[STRIP / LANES];
    int32_t labels[2]
                  [LANES + STRIP]; /* of this row and the last; equal where neighbours' spans are */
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

static point_row *ring_row(reader *self, int y)
{
    return &self->ring[(y + RING_ROWS) % RING_ROWS];
}

static void fill_ring_row(reader *restrict self, const vxr_surface_frame *restrict frame, int y)
{
    point_row *row = ring_row(self, y);
    for (int x = 0; x < self->width + 2 * LANES; x += LANES) {
        const vectors points = load_points(frame, self->left + x - LANES, y);
        memcpy(&row->x[x], &points.x, sizeof points.x);
        memcpy(&row->y[x], &points.y, sizeof points.y);
        memcpy(&row->z[x], &points.z, sizeof points.z);
    }
}

VXR_LANE_INLINE vectors points_at(const point_row *row, int x)
{
    vectors points;
    memcpy(&points.x, &row->x[LANES + x], sizeof points.x);
    memcpy(&points.y, &row->y[LANES + x], sizeof points.y);
    memcpy(&points.z, &row->z[LANES + x], sizeof points.z);
    return points;
}

/* Processors foresee a walk along whole rows, but not one down a strip. */
VXR_LANE_INLINE void fetch_ahead(const reader *self, const vxr_surface_frame *frame, int y)
{
    const vxr_pixels *depth = &frame->image.depth;
    const size_t size = vxr_format_size(depth->format);
    const char *row = vxr_pixels_row(depth, VXR_MIN(y + 2 * VXR_NORMAL_STEP, depth->height - 1));
    for (size_t at = self->left * size; at < (self->left + self->width) * size; at += 64)
        __builtin_prefetch(row + at);
}

static void read_row(reader *restrict self, const vxr_surface_frame *restrict frame, int y)
{
    const point_row *row = ring_row(self, y), *above = ring_row(self, y - VXR_NORMAL_STEP),
                    *below = ring_row(self, y + VXR_NORMAL_STEP);
    ints hits[STRIP / LANES];
    int32_t *readings = frame->readings + y * frame->lens.width + self->left;
    for (int x = 0; x < self->width; x += LANES) {
        const vectors around[4] = {points_at(row, x - VXR_NORMAL_STEP),
                                   points_at(row, x + VXR_NORMAL_STEP), points_at(above, x),
                                   points_at(below, x)};
        const ints reading = reading_of(frame, points_at(row, x), around);
        if (x + LANES <= self->width)
            memcpy(readings + x, &reading, sizeof reading);
        else
            for (int lane = 0; lane < self->width - x; lane++)
                readings[x + lane] = reading[lane];
        hits[x / LANES] = is_hit(reading) & (lane_numbers() < self->width - x);
    }

    /* Two short loops keep more pixels in flight than one long one. */
    for (int x = 0; x < self->width; x += LANES) {
        const spans near = self->near[x / LANES] =
            spans_near(transformed(frame->to_local, points_at(row, x)));
        const words label = (words)near.x + ((words)near.y << 11) + ((words)near.z << 22);
        const ints kept = pick(hits[x / LANES], (ints)label, all_ints(NO_LABEL));
        memcpy(&self->labels[y % 2][LANES + x], &kept, sizeof kept);
    }
}

static void wish_near(reader *self, const spans *near, uint64_t lanes)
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

VXR_LANE_INLINE ints labels_at(const reader *self, int x, int y)
{
    ints labels;
    memcpy(&labels, &self->labels[y % 2][LANES + x], sizeof labels);
    return labels;
}

/* Most pixels need the same pages as one to their left or above. */
static void wish_for_row(reader *self, int y)
{
    for (int x = 0; x < self->width; x += LANES) {
        const ints labels = labels_at(self, x, y);
        const ints news = (labels != NO_LABEL) & (labels != labels_at(self, x - 1, y)) &
                          (labels != labels_at(self, x, y + 1));
        wish_near(self, &self->near[x / LANES], lane_bits(news));
    }
}

static void cast_shadows(reader *self, const vxr_surface_frame *frame, int y)
{
    const ints shading = lane_numbers() % VXR_SHADOW_STRIDE == 0;
    for (int x = 0; x < self->width; x += LANES) {
        const shadow cast = shadow_of(
            &frame->colour, transformed(frame->to_local, points_at(ring_row(self, y), x)));
        uint64_t lanes = lane_bits(shading & cast.falls & (labels_at(self, x, y) != NO_LABEL));
        for (; lanes; lanes &= lanes - 1) {
            const int lane = __builtin_ctzll(lanes);
            darken(&frame->colour.shadows, cast.first[lane], cast.range[lane]);
        }
    }
}

static void read_strip(reader *self, int first_row, int end_row)
{
    const vxr_surface_frame *frame = &self->reading->frame;
    for (int x = 0; x < LANES + STRIP; x++)
        self->labels[0][x] = self->labels[1][x] = NO_LABEL;
    for (int y = first_row - VXR_NORMAL_STEP; y < first_row + VXR_NORMAL_STEP; y++)
        fill_ring_row(self, frame, y);
    for (int y = first_row; y < end_row; y++) {
        fetch_ahead(self, frame, y);
        fill_ring_row(self, frame, y + VXR_NORMAL_STEP);
        read_row(self, frame, y);
        wish_for_row(self, y);
        if (frame->colour.shadows.ranges && y % VXR_SHADOW_STRIDE == 0)
            cast_shadows(self, frame, y);
    }
}

static void read_band(const vxr_surface_reading *reading, int band)
{
    const vxr_projection *lens = &reading->frame.lens;
    reader self;
    self.reading = reading;
    memset(self.recent, 0, sizeof self.recent);
    for (self.left = 0; self.left < lens->width; self.left += STRIP) {
        self.width = VXR_MIN(STRIP, lens->width - self.left);
        read_strip(&self, band * VXR_BAND_ROWS, VXR_MIN((band + 1) * VXR_BAND_ROWS, lens->height));
    }
}

/* Fusing, in groups of LANES voxels. The look-ups are plain loops, which many processors run faster
 * than gather instructions, and are started early, so that they overlap the arithmetic. */

enum {
    GROUPS = VXR_BLOCK_VOXELS / LANES,
    LAG = 2, /* groups; by then an index has been worked out */
};

/* For each voxel first an index, and then what was there. */
typedef union look_ups {
    ints groups[GROUPS];
    int32_t voxels[VXR_BLOCK_VOXELS];
} look_ups;

VXR_LANE_INLINE void start_look_ups(const look_ups *all, int group, const void *base, size_t size)
{
    const volatile int32_t *indices = &all->voxels[group * LANES];
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        __builtin_prefetch((const char *)base + indices[lane] * size);
}

static void find_readings(const vxr_surface_frame *restrict frame, vxr_place place,
                          const vxr_surface_voxels *page, sighting *restrict seen,
                          look_ups *restrict found)
{
    for (int group = 0; group < GROUPS; group++) {
        __builtin_prefetch(&page->samples[group * LANES]);
        seen[group] =
            sight_voxel(frame, voxel_centre(frame, place, lane_numbers() + group * LANES));
        found->groups[group] = pixel_of(frame, seen[group]);
        if (group >= LAG)
            start_look_ups(found, group - LAG, frame->readings, sizeof *frame->readings);
        __builtin_prefetch(&page->colours[group * LANES]);
    }
    const volatile int32_t *readings = frame->readings; /* or compilers make gathers of the loop */
#pragma GCC unroll 8
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        found->voxels[cell] = readings[found->voxels[cell]];
}

/* The groups that take colour. */
typedef struct palette {
    int count, cells[GROUPS];
    brush brushes[GROUPS];
    look_ups colours;
} palette;

static bool paint_page(const vxr_colour_view view, palette *restrict all,
                       vxr_surface_voxels *restrict page)
{
#pragma GCC unroll 4
    for (int i = 0; i < all->count * LANES; i++)
        all->colours.voxels[i] = colour_at(&view, all->colours.voxels[i]);
    ints changes = {0};
    for (int i = 0; i < all->count; i++) {
        voxel_words voxels = load_voxels(page, all->cells[i]);
        const ints old = voxels.colour;
        voxels.colour = painted(old, all->brushes[i], all->colours.groups[i]);
        store_voxels(page, all->cells[i], voxels);
        changes |= old ^ voxels.colour;
    }
    return any(changes != 0);
}

static bool fuse(const vxr_surface_frame *restrict frame, vxr_place place,
                 vxr_surface_voxels *restrict page)
{
    sighting seen[GROUPS];
    look_ups readings;
    find_readings(frame, place, page, seen, &readings);

    palette to_paint;
    to_paint.count = 0;
    ints changes = {0};
    for (int group = 0; group < GROUPS; group++) {
        const int cell = group * LANES;
        const voxel_words old = load_voxels(page, cell);
        voxel_words voxels = old;
        const brush paint = fuse_reading(frame, voxel_centre(frame, place, lane_numbers() + cell),
                                         seen[group], readings.groups[group], &voxels);
        store_voxels(page, cell, voxels);
        changes |= differences(old, voxels);
        if (!any(paint.weight != 0))
            continue;
        const int next = to_paint.count++;
        to_paint.cells[next] = cell;
        to_paint.brushes[next] = paint;
        to_paint.colours.groups[next] = paint.offset & (paint.weight != 0);
        if (next)
            start_look_ups(&to_paint.colours, next - 1, frame->colour.pixels, 1);
    }
    return paint_page(frame->colour, &to_paint, page) || any(changes != 0);
}

const vxr_depth_kernels VXR_SIMD(vxr_depth_kernels_cpu) = {read_band, fuse};
