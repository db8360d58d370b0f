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

/* Where rays are more metres apart than this, a real obstacle may give a lone return. */
static const float widest_gap = 0.1f;

/* A point as the camera saw it. The depth is 0 if that is no reading, or too far aside. */
typedef struct pixel {
    float x, y, depth;
} pixel;

typedef struct entry {
    pixel seen;
    uint32_t next; /* in its cell */
} entry;

typedef struct cloud {
    const float *points;
    size_t count;
    int axis; /* the optical one: z for a RealSense, x for a ZED */
    float sign;

    /* The points by their directions, in square cells. Links are an index plus 1, or 0. */
    float left, top, cell;
    int columns, rows;
    uint32_t *firsts;
    entry *entries; /* one for each point */

    float spacing, voxel; /* between two rays, in the plane; in metres */
} cloud;

static bool is_reading(const float *point)
{
    const float size = fabsf(point[0]) + fabsf(point[1]) + fabsf(point[2]);
    return size > 0 && size < FLT_MAX;
}

static pixel project(const cloud *self, size_t index)
{
    const float *point = self->points + 3 * index;
    const float depth = point[self->axis] * self->sign, inverse = 1 / depth;
    pixel seen = {point[self->axis == 0] * inverse, point[2 - (self->axis == 2)] * inverse, depth};
    if (!((depth > 0) & (depth < FLT_MAX) & (fabsf(seen.x) < widest) & (fabsf(seen.y) < widest)))
        seen.depth = 0;
    return seen;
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

/* Cells of about six points. False for a cloud that lies all around its sensor, or in a line. */
static bool lay_out_cells(cloud *self)
{
    const int readings = find_axis(self);
    float right = -widest, bottom = -widest;
    int in_view = 0;
    self->left = self->top = widest;
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        const pixel seen = project(self, sample_index(self, sample));
        if (seen.depth == 0)
            continue;
        in_view++;
        self->left = fminf(self->left, seen.x), right = fmaxf(right, seen.x);
        self->top = fminf(self->top, seen.y), bottom = fmaxf(bottom, seen.y);
    }
    if (in_view < RING || 4 * in_view < 3 * readings)
        return false;
    const float width = right - self->left, height = bottom - self->top;
    self->cell = 2.5f * sqrtf(width * height * SAMPLES / ((float)self->count * (float)in_view));
    if (!(self->cell > 0 && self->cell < fminf(width, height)))
        return false;
    self->columns = (int)(width / self->cell) + 3;
    self->rows = (int)(height / self->cell) + 3;
    return true;
}

/* The cells have an empty border. Those inside it take all that lies beyond them. */
static size_t cell_of(const cloud *self, pixel seen)
{
    const float column = (seen.x - self->left) / self->cell,
                row = (seen.y - self->top) / self->cell;
    return (size_t)((int)VXR_CLAMP(row, 0, (float)self->rows - 3) + 1) * (size_t)self->columns +
           (size_t)((int)VXR_CLAMP(column, 0, (float)self->columns - 3) + 1);
}

static void fill_cells(const cloud *self)
{
    for (size_t i = 0; i < self->count; i++) {
        const pixel seen = self->entries[i].seen = project(self, i);
        if (seen.depth == 0)
            continue;
        uint32_t *first = &self->firsts[cell_of(self, seen)];
        self->entries[i].next = *first;
        *first = (uint32_t)i + 1;
    }
}

/* Goes through the other points in a point's own cell, and then in the eight around it. */
typedef struct walk {
    size_t index, home;
    int cells_done, candidates;
    uint32_t link;
} walk;

static walk walk_from(const cloud *self, size_t index)
{
    return (walk){index, cell_of(self, self->entries[index].seen)};
}

static bool is_crowded(const walk *at)
{
    return at->candidates == MOST_CANDIDATES;
}

/* NULL at the end, or once it is crowded. */
static const pixel *walk_on(const cloud *self, walk *at)
{
    while (!is_crowded(at) && (at->link || at->cells_done < 9)) {
        if (!at->link) {
            const ptrdiff_t which = (4 + at->cells_done++) % 9;
            at->link = (self->firsts + at->home)[(which / 3 - 1) * self->columns + which % 3 - 1];
            continue;
        }
        const size_t index = at->link - 1;
        at->link = self->entries[index].next;
        at->candidates++;
        if (index != at->index)
            return &self->entries[index].seen;
    }
    return NULL;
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
    walk at = walk_from(self, index);
    near->count = 0;
    for (const pixel *other; (other = walk_on(self, &at));)
        offer(near, self->entries[index].seen, *other, reach);
    return !is_crowded(&at);
}

static int compare_floats(const void *a, const void *b)
{
    const float one = *(const float *)a, other = *(const float *)b;
    return (one > other) - (one < other);
}

/* A pixel has four neighbours at one distance, and four at 1.41 times that; some may be missing. A
 * lidar's rings, or scattered rays, lie otherwise. */
static bool is_in_lattice(const neighbours *near)
{
    const float *gaps = near->gaps;
    return near->count >= 6 && gaps[2] < 1.15f * 1.15f * gaps[0] &&
           gaps[4] > 1.3f * 1.3f * gaps[0] && gaps[5] < 1.6f * 1.6f * gaps[0];
}

/* False unless most of the rays form a square lattice, as a camera's do. */
static bool find_spacing(cloud *self)
{
    float spacings[SAMPLES];
    int probes = 0, regular = 0, alone = 0;
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        const size_t index = sample_index(self, sample);
        neighbours near;
        if (self->entries[index].seen.depth == 0)
            continue;
        probes++;
        if (!find_neighbours(self, index, self->cell, &near))
            continue;
        alone += near.count < 3;
        if (is_in_lattice(&near))
            spacings[regular++] = sqrtf(near.gaps[0]);
    }
    if (2 * regular <= probes || 8 * alone > probes)
        return false;
    qsort(spacings, (size_t)regular, sizeof *spacings, compare_floats);
    self->spacing = spacings[regular / 2];
    return true;
}

/* The rule */

static bool supports(pixel centre, pixel other, float tolerance, float reach)
{
    return vxr_agrees(centre.depth, other.depth, tolerance) &
           (gap_between(centre, other) < reach * reach);
}

/* Whether two rays within reach agree. Drivers keep the image's order, so the list's own
 * neighbours settle nearly all points. */
static bool is_supported(const cloud *self, size_t index, float tolerance, float reach)
{
    const entry *own = &self->entries[index];
    if (index > 0 && index + 1 < self->count &&
        supports(own->seen, own[-1].seen, tolerance, reach) &&
        supports(own->seen, own[1].seen, tolerance, reach))
        return true;
    walk at = walk_from(self, index);
    int support = 0;
    for (const pixel *other; support < 2 && (other = walk_on(self, &at));)
        support += supports(own->seen, *other, tolerance, reach);
    return support == 2;
}

/* From 0 to 4 once round, in the order of the angles. */
static float turn_of(pixel offset)
{
    const float size = fabsf(offset.x) + fabsf(offset.y), along = size > 0 ? offset.x / size : 0;
    return offset.y < 0 ? 3 + along : 1 - along;
}

static bool is_speckle(const cloud *self, size_t index)
{
    const pixel centre = self->entries[index].seen;
    const float tolerance = vxr_tolerance(self->voxel, self->spacing, centre.depth),
                reach = VXR_MIN(2.5f * self->spacing, self->cell);
    neighbours near;
    if (centre.depth == 0 || centre.depth * self->spacing > widest_gap ||
        is_supported(self, index, tolerance, reach) || !find_neighbours(self, index, reach, &near))
        return false;
    /* A rough or steep surface may still account for it. */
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
    const size_t cells = (size_t)self.columns * (size_t)self.rows;
    self.entries =
        vxr_alloc(1, count * sizeof(entry) + cells * sizeof(uint32_t), "a cloud's cells");
    if (!self.entries)
        return vxr_blame(__func__, VXR_ERROR_MEMORY);
    self.firsts = (uint32_t *)(self.entries + count);
    fill_cells(&self);
    const bool is_image = find_spacing(&self);
    for (size_t i = 0; is_image && i < count; i++)
        if (is_speckle(&self, i))
            points[3 * i] = points[3 * i + 1] = points[3 * i + 2] = NAN;
    vxr_free(self.entries);
    return VXR_OK;
}
