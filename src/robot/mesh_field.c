/* A mesh becomes a lattice of signed distances, so that a reading costs the same whatever the
 * number of triangles. Nodes beside a triangle get their nearest point on it, and pass that on to
 * their neighbours. Inside is what a flood from the border does not reach, which asks nothing of
 * the triangles' winding, and lets parts overlap.
 *
 * Lengths here are in spacings, from the first node. */
#include <math.h>

#include "robot/robot.h"

enum {
    MOST_SPACINGS = 96, /* across the padded mesh */
    BORDER = 2,         /* spacings beyond the padding */
};

static const double finest_spacing = 0.005; /* metres */
static const float far_away = 1e6F;

typedef struct vector {
    double at[3];
} vector;

typedef struct node {
    float nearest[3], squared; /* the nearest point found so far, and its distance squared */
} node;

typedef struct lattice {
    const int *size;
    ptrdiff_t step[3];
    node *nodes;
} lattice;

vxr_mesh_field vxr_mesh_field_plan(const double half[3], double padding)
{
    const double longest = 2 * (fmax(fmax(half[0], half[1]), half[2]) + padding);
    vxr_mesh_field field = {.spacing = (float)fmax(finest_spacing, longest / MOST_SPACINGS)};
    for (int axis = 0; axis < 3; axis++)
        field.nodes[axis] = 2 * ((int)ceil((half[axis] + padding) / field.spacing) + BORDER) + 1;
    return field;
}

/* Beside the triangles */

static vector minus(vector a, vector b)
{
    return (vector){{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]}};
}

static vector moved(vector from, vector along, double amount)
{
    for (int axis = 0; axis < 3; axis++)
        from.at[axis] += along.at[axis] * amount;
    return from;
}

static double dot(vector a, vector b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static vector cross(vector a, vector b)
{
    return (vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

typedef struct triangle {
    vector corners[3], edges[3], outwards[3], normal;
} triangle;

static void offer(node *target, vector place, vector point)
{
    const vector apart = minus(point, place);
    const float squared = (float)dot(apart, apart);
    if (squared < target->squared)
        *target = (node){{(float)point.at[0], (float)point.at[1], (float)point.at[2]}, squared};
}

/* The nearest point is on an edge that the place lies beyond, or else straight below it. */
static void offer_triangle(node *target, vector place, const triangle *t)
{
    bool is_above = true;
    for (int i = 0; i < 3; i++) {
        const vector from = minus(place, t->corners[i]);
        if (dot(from, t->outwards[i]) <= 0)
            continue;
        is_above = false;
        const double along = dot(from, t->edges[i]) / dot(t->edges[i], t->edges[i]);
        offer(target, place, moved(t->corners[i], t->edges[i], VXR_CLAMP(along, 0, 1)));
    }
    if (is_above)
        offer(target, place, moved(place, t->normal, -dot(minus(place, t->corners[0]), t->normal)));
}

/* False for a triangle without area, whose edges are also its neighbours'. */
static bool make_triangle(triangle *t, const vxr_body_shape *mesh, size_t index)
{
    for (int i = 0; i < 9; i++)
        t->corners[i / 3].at[i % 3] =
            mesh->triangles[index][i / 3][i % 3] / (double)mesh->field.spacing +
            (mesh->field.nodes[i % 3] - 1) / 2.0;
    for (int i = 0; i < 3; i++)
        t->edges[i] = minus(t->corners[(i + 1) % 3], t->corners[i]);
    const vector normal = cross(t->edges[0], t->edges[1]);
    const double length = sqrt(dot(normal, normal));
    if (length < 1e-12)
        return false;
    t->normal = moved((vector){{0}}, normal, 1 / length);
    for (int i = 0; i < 3; i++)
        t->outwards[i] = cross(t->edges[i], t->normal);
    return true;
}

/* Visits all nodes within a spacing of the triangle, in columns along the axis that it faces. */
static void draw(const lattice *grid, const triangle *t)
{
    const double *normal = t->normal.at;
    int low[3], high[3], w = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double a = t->corners[0].at[axis], b = t->corners[1].at[axis],
                     c = t->corners[2].at[axis];
        low[axis] = VXR_MAX((int)ceil(fmin(fmin(a, b), c) - 1.01), 0);
        high[axis] = VXR_MIN((int)floor(fmax(fmax(a, b), c) + 1.01), grid->size[axis] - 1);
        w = fabs(normal[axis]) > fabs(normal[w]) ? axis : w;
    }
    const int u = (w + 1) % 3, v = (w + 2) % 3;
    const double plane = dot(t->normal, t->corners[0]), reach = 1.01 / fabs(normal[w]);
    for (int i = low[u]; i <= high[u]; i++) {
        for (int j = low[v]; j <= high[v]; j++) {
            const double middle = (plane - normal[u] * i - normal[v] * j) / normal[w];
            const int last = VXR_MIN((int)floor(middle + reach), high[w]);
            for (int k = VXR_MAX((int)ceil(middle - reach), low[w]); k <= last; k++) {
                vector place;
                place.at[u] = i, place.at[v] = j, place.at[w] = k;
                offer_triangle(
                    &grid->nodes[i * grid->step[u] + j * grid->step[v] + k * grid->step[w]], place,
                    t);
            }
        }
    }
}

/* Away from them */

/* One sweep through the lattice, forwards (1) or backwards (-1) along each axis. A node takes the
 * best of the three that came just before it. */
static void sweep(const lattice *grid, const int way[3])
{
    int first[3];
    ptrdiff_t back[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = way[axis] > 0 ? 1 : grid->size[axis] - 2;
        back[axis] = -way[axis] * grid->step[axis];
    }
    for (int k = 1, z = first[2]; k < grid->size[2]; k++, z += way[2]) {
        for (int j = 1, y = first[1]; j < grid->size[1]; j++, y += way[1]) {
            for (int i = 1, x = first[0]; i < grid->size[0]; i++, x += way[0]) {
                node *here = &grid->nodes[x + y * grid->step[1] + z * grid->step[2]];
                for (int axis = 0; axis < 3; axis++) {
                    const float *point = here[back[axis]].nearest;
                    const float dx = point[0] - (float)x, dy = point[1] - (float)y,
                                dz = point[2] - (float)z, squared = dx * dx + dy * dy + dz * dz;
                    if (squared < here->squared)
                        *here = (node){{point[0], point[1], point[2]}, squared};
                }
            }
        }
    }
}

/* All distances start negative. No triangle lies between two neighbours whose distances add up to
 * more than their spacing. A step off one side of the lattice comes in on the other, which is
 * outside too. */
static void flood(const lattice *grid, ptrdiff_t count, uint32_t *waiting, float *distances)
{
    size_t end = 0;
    distances[0] = -distances[0];
    waiting[end++] = 0;
    for (size_t next = 0; next < end; next++) {
        const ptrdiff_t from = waiting[next];
        for (int side = 0; side < 6; side++) {
            const ptrdiff_t to = from + (side & 1 ? 1 : -1) * grid->step[side / 2];
            if (to >= 0 && to < count && distances[to] < 0 &&
                distances[from] - distances[to] > 1.001F) {
                distances[to] = -distances[to];
                waiting[end++] = (uint32_t)to;
            }
        }
    }
}

static vxr_status fill(const vxr_body_shape *mesh, const lattice *grid, uint32_t *waiting,
                       float *distances)
{
    const size_t count = vxr_mesh_field_size(&mesh->field);
    for (size_t i = 0; i < count; i++)
        grid->nodes[i] = (node){{far_away, far_away, far_away}, far_away};
    bool has_area = false;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        triangle t;
        if (make_triangle(&t, mesh, i)) {
            draw(grid, &t);
            has_area = true;
        }
    }
    if (!has_area)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a mesh has no triangle with an area");
    for (int ways = 0; ways < 8; ways++)
        sweep(grid, (int[]){ways & 1 ? -1 : 1, ways & 2 ? -1 : 1, ways & 4 ? -1 : 1});
    for (size_t i = 0; i < count; i++)
        distances[i] = -sqrtf(grid->nodes[i].squared);
    flood(grid, (ptrdiff_t)count, waiting, distances);
    for (size_t i = 0; i < count; i++)
        distances[i] *= mesh->field.spacing;
    return VXR_OK;
}

vxr_status vxr_mesh_field_fill(const vxr_body_shape *mesh, float *distances)
{
    const int *size = mesh->field.nodes;
    const size_t count = vxr_mesh_field_size(&mesh->field);
    const lattice grid = {size,
                          {1, size[0], (ptrdiff_t)size[0] * size[1]},
                          vxr_alloc(count, sizeof(node), "a mesh's distances")};
    uint32_t *waiting = vxr_alloc(count, sizeof *waiting, "a mesh's distances");
    const vxr_status status =
        grid.nodes && waiting ? fill(mesh, &grid, waiting, distances) : VXR_ERROR_MEMORY;
    vxr_free(grid.nodes);
    vxr_free(waiting);
    return status;
}
