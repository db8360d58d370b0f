/* Works out the cases. On each face, a line cuts off each run of corners that lie in front. Two
 * cubes that share a face so agree on it, which leaves no cracks, and corners that lie behind
 * stay joined across a diagonal, which keeps thin things whole. The lines close into loops, and
 * each loop is filled with a fan.
 *
 * Edge 4 a + u + 2 v runs along axis a. It lies at u on the next axis and at v on the one after,
 * where x comes after z. */
#include "map/query/mesh/cases.h"

#include <pthread.h>
#include <string.h>

enum {
    EDGES = 12,
    FACES = 6,
    NO_EDGE = -1,
};

/* Face 2 a + s lies at s on axis a. Its corners go anticlockwise as seen from outside the cube. */
static int corner_of_face(int face, int step)
{
    const int axis = face / 2, side = face % 2, turn = (side ? step : 4 - step % 4) % 4;
    const int u = turn == 1 || turn == 2, v = turn >= 2;
    return side << axis | u << (axis + 1) % 3 | v << (axis + 2) % 3;
}

/* The edge from a face's corner to its next. */
static int edge_of_face(int face, int step)
{
    const int from = corner_of_face(face, step), to = corner_of_face(face, step + 1);
    const int axis = (from ^ to) >> 1;
    return 4 * axis + (from >> (axis + 1) % 3 & 1) + 2 * (from >> (axis + 2) % 3 & 1);
}

/* The two faces that meet at an edge, as bits. */
static int faces_of_edge(int edge)
{
    const int axis = edge / 4;
    return 1 << (2 * ((axis + 1) % 3) + edge % 2) | 1 << (2 * ((axis + 2) % 3) + edge / 2 % 2);
}

static bool is_behind(int number, int face, int step)
{
    return number >> corner_of_face(face, step) & 1;
}

/* Each line runs with the front on its left, so loops go anticlockwise as seen from there. */
static void draw_lines(int number, int next[EDGES])
{
    memset(next, NO_EDGE, EDGES * sizeof *next);
    for (int face = 0; face < FACES; face++) {
        for (int before = 0; before < 4; before++) {
            if (!is_behind(number, face, before) || is_behind(number, face, before + 1))
                continue;
            int last = before + 1;
            while (!is_behind(number, face, last + 1))
                last++;
            next[edge_of_face(face, last)] = edge_of_face(face, before);
        }
    }
}

/* The cube next door could draw the same spoke in their shared face, and four triangles would then
 * meet along it. */
static bool has_spoke_in_face(const int *loop, int length, int hub)
{
    for (int step = 2; step < length - 1; step++)
        if (faces_of_edge(loop[hub]) & faces_of_edge(loop[(hub + step) % length]))
            return true;
    return false;
}

static uint16_t slot_of(int edge)
{
    const int axis = edge / 4;
    int start[3] = {0};
    start[(axis + 1) % 3] = edge % 2;
    start[(axis + 2) % 3] = edge / 2 % 2;
    return (uint16_t)vxr_edge_slot(start[0], start[1], start[2], axis);
}

static void add_fan(vxr_cube_case *cube, const int *loop, int length)
{
    int hub = 0;
    while (hub + 1 < length && has_spoke_in_face(loop, length, hub))
        hub++;
    for (int step = 1; step < length - 1; step++) {
        uint16_t *slots = cube->slots[cube->triangles++];
        slots[0] = slot_of(loop[hub]);
        slots[1] = slot_of(loop[(hub + step) % length]);
        slots[2] = slot_of(loop[(hub + step + 1) % length]);
    }
}

static vxr_cube_case case_of(int number)
{
    int next[EDGES];
    draw_lines(number, next);
    vxr_cube_case cube = {0};
    for (int first = 0; first < EDGES; first++) {
        int loop[EDGES], length = 0;
        for (int edge = first; next[edge] != NO_EDGE; length++) {
            loop[length] = edge;
            edge = next[edge];
            next[loop[length]] = NO_EDGE;
        }
        add_fan(&cube, loop, length);
    }
    return cube;
}

static vxr_cube_case cases[VXR_CUBE_CASES];

static void fill_cases(void)
{
    for (int number = 0; number < VXR_CUBE_CASES; number++)
        cases[number] = case_of(number);
}

const vxr_cube_case *vxr_cube_cases(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_cases);
    return cases;
}
