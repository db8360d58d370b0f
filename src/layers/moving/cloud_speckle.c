/* Speckle in a depth camera's cloud, found on the host by the rule for its image (sift.h). The
 * points may come in any order, so each one's eight neighbours are those nearest in direction. */
#include <voxrig/map_moving.h>

#include "layers/moving/sift.h"

enum {
    SAMPLES = 256,
    RING = 8,
    MOST_CANDIDATES = 1024, /* keeps the time linear where directions crowd together */
};

/* In the plane at depth 1, so 60 degrees from the axis. A wide lens has few rays beyond that. */
static const float widest = 1.75f;

/* A point as the camera saw it. The depth is 0 if that is no reading, or too far aside. */
typedef struct pixel {
    float x, y, depth;
} pixel;

typedef struct cloud {
    const float *points;
    size_t count;
    int axis; /* the optical one: z for a RealSense, x for a ZED */
    float sign;

    /* The points by their directions, in square cells. Links are an index plus 1, or 0. */
    float left, top, cell;
    int columns, rows;
    uint32_t *firsts, *nexts;

    float spacing, voxel; /* between two rays, in the plane; in metres */
} cloud;

static bool is_reading(const float *point)
{
    const float size = fabsf(point[0]) + fabsf(point[1]) + fabsf(point[2]);
    return size > 0 && size < FLT_MAX;
}

static pixel pixel_at(const cloud *self, size_t index)
{
    const float *point = self->points + 3 * index;
    const float depth = point[self->axis] * self->sign, inverse = 1 / depth;
    const pixel seen = {point[self->axis == 0] * inverse, point[2 - (self->axis == 2)] * inverse,
                        depth};
    const bool is_in_view =
        depth > 0 && depth < FLT_MAX && fabsf(seen.x) < widest && fabsf(seen.y) < widest;
    return is_in_view ? seen : (pixel){0};
}

/* Steps of the golden ratio, which no width of an image falls in with. */
static size_t sample_index(const cloud *self, uint32_t sample)
{
    return (size_t)((uint64_t)(sample * 0x9E3779B9u) * self->count >> 32);
}

/* The cells */

/* Gives the number of samples that are readings. */
static int find_axis(cloud *self)
{
    float sum[3] = {0};
    int readings = 0;
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        const float *point = self->points + 3 * sample_index(self, sample);
        if (!is_reading(point))
            continue;
        readings++;
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += point[axis] / (fabsf(point[0]) + fabsf(point[1]) + fabsf(point[2]));
    }
    for (int axis = 1; axis < 3; axis++)
        self->axis = fabsf(sum[axis]) > fabsf(sum[self->axis]) ? axis : self->axis;
    self->sign = sum[self->axis] < 0 ? -1 : 1;
    return readings;
}

/* Cells of about four points. False for a cloud that lies all around its sensor, or in a line. */
static bool lay_out_cells(cloud *self)
{
    const int readings = find_axis(self);
    float right = -widest, bottom = -widest;
    int in_view = 0;
    self->left = self->top = widest;
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        const pixel seen = pixel_at(self, sample_index(self, sample));
        if (seen.depth == 0)
            continue;
        in_view++;
        self->left = fminf(self->left, seen.x), right = fmaxf(right, seen.x);
        self->top = fminf(self->top, seen.y), bottom = fmaxf(bottom, seen.y);
    }
    if (in_view < RING || 4 * in_view < 3 * readings)
        return false;
    const float width = right - self->left, height = bottom - self->top;
    self->cell = 2 * sqrtf(width * height * SAMPLES / ((float)self->count * (float)in_view));
    if (!(self->cell > 0 && self->cell < fminf(width, height)))
        return false;
    self->columns = (int)(width / self->cell) + 1;
    self->rows = (int)(height / self->cell) + 1;
    return true;
}

/* The outermost cells take all that lies beyond them. */
static int cell_along(float from_edge, float cell, int count)
{
    return (int)VXR_CLAMP(from_edge / cell, 0, (float)(count - 1));
}

static size_t cell_at(const cloud *self, int column, int row)
{
    return (size_t)row * (size_t)self->columns + (size_t)column;
}

static void fill_cells(const cloud *self)
{
    for (size_t i = 0; i < self->count; i++) {
        const pixel seen = pixel_at(self, i);
        if (seen.depth == 0)
            continue;
        uint32_t *first =
            &self->firsts[cell_at(self, cell_along(seen.x - self->left, self->cell, self->columns),
                                  cell_along(seen.y - self->top, self->cell, self->rows))];
        self->nexts[i] = *first;
        *first = (uint32_t)i + 1;
    }
}

/* Neighbours */

typedef struct neighbours {
    int count;
    float gaps[RING]; /* squared, from the least up */
    pixel offsets[RING];
} neighbours;

static float gap_between(pixel a, pixel b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static void offer(neighbours *near, pixel centre, pixel other, float reach)
{
    const float gap = gap_between(centre, other);
    if (gap >= (near->count == RING ? near->gaps[RING - 1] : reach * reach))
        return;
    near->count += near->count < RING;
    int at = near->count - 1;
    for (; at > 0 && near->gaps[at - 1] > gap; at--) {
        near->gaps[at] = near->gaps[at - 1];
        near->offsets[at] = near->offsets[at - 1];
    }
    near->gaps[at] = gap;
    near->offsets[at] = (pixel){other.x - centre.x, other.y - centre.y, other.depth};
}

/* The nearest within `reach`, which is at most a cell. False if there are too many to look at. */
static bool find_neighbours(const cloud *self, size_t index, float reach, neighbours *near)
{
    const pixel centre = pixel_at(self, index);
    const int column = cell_along(centre.x - self->left, self->cell, self->columns),
              row = cell_along(centre.y - self->top, self->cell, self->rows);
    int candidates = 0;
    near->count = 0;
    for (int y = VXR_MAX(row - 1, 0); y <= VXR_MIN(row + 1, self->rows - 1); y++) {
        for (int x = VXR_MAX(column - 1, 0); x <= VXR_MIN(column + 1, self->columns - 1); x++) {
            for (uint32_t link = self->firsts[cell_at(self, x, y)]; link;
                 link = self->nexts[link - 1]) {
                if (++candidates > MOST_CANDIDATES)
                    return false;
                if (link - 1 != index)
                    offer(near, centre, pixel_at(self, link - 1), reach);
            }
        }
    }
    return true;
}

static int compare_floats(const void *a, const void *b)
{
    const float one = *(const float *)a, other = *(const float *)b;
    return (one > other) - (one < other);
}

/* False unless the rays form a square lattice, where the sixth neighbour is 1.41 times as far as
 * the first. Between a lidar's rings, or among scattered rays, it is farther. */
static bool find_spacing(cloud *self)
{
    float spacings[SAMPLES];
    int probes = 0, regular = 0, alone = 0;
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        const size_t index = sample_index(self, sample);
        neighbours near;
        if (pixel_at(self, index).depth == 0)
            continue;
        probes++;
        if (!find_neighbours(self, index, self->cell, &near))
            continue;
        alone += near.count < 3;
        if (near.count >= 6 && near.gaps[5] < 1.7f * 1.7f * near.gaps[0])
            spacings[regular++] = sqrtf(near.gaps[0]);
    }
    if (2 * regular <= probes || 8 * alone > probes)
        return false;
    qsort(spacings, (size_t)regular, sizeof *spacings, compare_floats);
    self->spacing = spacings[regular / 2];
    return true;
}

/* The rule */

/* Drivers keep the image's order, so this settles nearly all points. */
static bool agrees_along_list(const cloud *self, size_t index, pixel centre, float tolerance)
{
    static const ptrdiff_t steps[] = {-1, 1, -2, 2};
    const float reach = 2.5f * self->spacing;
    int agreeing = 0;
    for (size_t i = 0; i < VXR_COUNT_OF(steps) && agreeing < 2; i++) {
        const size_t beside = index + (size_t)steps[i];
        const pixel other = beside < self->count ? pixel_at(self, beside) : (pixel){0};
        agreeing += vxr_agrees(centre.depth, other.depth, tolerance) &&
                    gap_between(centre, other) < reach * reach;
    }
    return agreeing == 2;
}

/* From 0 to 4 once round, in the order of the angles. */
static float turn_of(pixel offset)
{
    const float size = fabsf(offset.x) + fabsf(offset.y), along = size > 0 ? offset.x / size : 0;
    return offset.y < 0 ? 3 + along : 1 - along;
}

static bool is_speckle(const cloud *self, size_t index)
{
    const pixel centre = pixel_at(self, index);
    const float tolerance = vxr_tolerance(self->voxel, self->spacing, centre.depth);
    neighbours near;
    if (centre.depth == 0 || agrees_along_list(self, index, centre, tolerance) ||
        !find_neighbours(self, index, fminf(3 * self->spacing, self->cell), &near))
        return false;
    float ring[RING] = {0}, turns[RING];
    for (int i = 0; i < near.count; i++) {
        const float turn = turn_of(near.offsets[i]);
        int at = i;
        for (; at > 0 && turns[at - 1] > turn; at--) {
            turns[at] = turns[at - 1];
            ring[at] = ring[at - 1];
        }
        turns[at] = turn;
        ring[at] = near.offsets[i].depth;
    }
    return vxr_standing_among(ring, centre.depth, tolerance) != VXR_AGREED;
}

vxr_status vxr_drop_speckle(float *points, size_t count, double voxel)
{
    if (count)
        VXR_REQUIRE(points);
    if (!(voxel > 0 && voxel < FLT_MAX))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: voxel is %g; give metres above 0", __func__,
                        voxel);
    if (count >= UINT32_MAX)
        return vxr_fail(VXR_ERROR_LIMIT, "%s: there are %zu points, and the most is %u", __func__,
                        count, UINT32_MAX - 1);
    cloud self = {points, count, .voxel = (float)voxel};
    if (count < SAMPLES || !lay_out_cells(&self))
        return VXR_OK;
    const size_t cells = cell_at(&self, 0, self.rows);
    if (!(self.firsts =
              vxr_alloc(cells + count + count / 4 + 1, sizeof(uint32_t), "a cloud's cells")))
        return vxr_blame(__func__, VXR_ERROR_MEMORY);
    self.nexts = self.firsts + cells;
    fill_cells(&self);
    if (find_spacing(&self)) {
        /* All are judged before any goes, or a wire would unravel from its end. */
        uint8_t *goes = (uint8_t *)(self.nexts + count);
        for (size_t i = 0; i < count; i++)
            goes[i] = is_speckle(&self, i);
        for (size_t i = 0; i < count; i++)
            if (goes[i])
                points[3 * i] = points[3 * i + 1] = points[3 * i + 2] = NAN;
    }
    vxr_free(self.firsts);
    return VXR_OK;
}
