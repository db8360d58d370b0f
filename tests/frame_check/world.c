#include "world.h"

#include <math.h>

world furnished_room(void)
{
    return (world){{{-3, -2.5, 0}, {3, 2.5, 2.6}},
                   {{{2, -2, 0}, {2.8, -1, 1.8}},
                    {{1.5, 1, 0}, {2.5, 2, 0.8}},
                    {{-2.9, -1, 0}, {-2.3, 1, 1}},
                    {{-1, 1.9, 0}, {0, 2.5, 2}}},
                   4};
}

world street(void)
{
    world made = {{{-70, -25, 0}, {130, 25, 60}}};
    for (int i = 0; i < 9; i++) {
        const double x = 17 * i - 40 + (i * i) % 5;
        made.things[made.count++] = (box){{x, 8 + i % 3, 0}, {x + 11, 20, 9}};
        made.things[made.count++] = (box){{x + 5, -20, 0}, {x + 15, -9 - i % 2, 7}};
        made.things[made.count++] = (box){{x, -5.5, 0}, {x + 4.2, -3.7, 1.5}};
    }
    return made;
}

vxr_pose body_pose(double x, double y, double z, double yaw, double pitch)
{
    const double c = cos(yaw), s = sin(yaw), level = cos(pitch), down = sin(pitch);
    return (vxr_pose){
        {{c * level, -s, c * down, x}, {s * level, c, s * down, y}, {-down, 0, level, z}}};
}

/* How many times `ray`, in the sensor's frame, fits before it meets a surface. */
static double cast(const world *seen, const vxr_pose *pose, const double ray[3])
{
    double way[3], nearest = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double *m = pose->matrix[axis];
        way[axis] = m[0] * ray[0] + m[1] * ray[1] + m[2] * ray[2] + 1e-12;
        const double wall = (way[axis] > 0 ? seen->walls.high : seen->walls.low)[axis];
        nearest = fmin(nearest, (wall - m[3]) / way[axis]);
    }
    for (const box *thing = seen->things; thing < seen->things + seen->count; thing++) {
        double enter = 0, leave = nearest;
        for (int axis = 0; axis < 3 && enter < leave; axis++) {
            const double a = (thing->low[axis] - pose->matrix[axis][3]) / way[axis];
            const double b = (thing->high[axis] - pose->matrix[axis][3]) / way[axis];
            enter = fmax(enter, a < b ? a : b);
            leave = fmin(leave, a < b ? b : a);
        }
        if (enter < leave)
            nearest = enter;
    }
    return nearest;
}

void render_depth(const world *seen, const vxr_intrinsics *lens, const vxr_pose *pose,
                  bool along_ray, float *depth)
{
    for (int y = 0; y < lens->height; y++) {
        for (int x = 0; x < lens->width; x++) {
            const double ray[] = {(x - lens->cx) / lens->fx, (y - lens->cy) / lens->fy, 1};
            const double length = along_ray ? hypot(hypot(ray[0], ray[1]), 1) : 1;
            *depth++ = (float)(cast(seen, pose, ray) * length);
        }
    }
}

void render_scan(const world *seen, int rings, int columns, const vxr_pose *pose, float *points)
{
    for (int i = 0; i < rings * columns; i++) {
        const int column = i / rings, ring = i % rings;
        const double bearing = 2 * M_PI * column / columns;
        const double elevation = (ring - (rings - 1) / 2.0) * 0.55 / rings;
        const double ray[] = {cos(bearing) * cos(elevation), sin(bearing) * cos(elevation),
                              sin(elevation)};
        const double range = cast(seen, pose, ray);
        for (int axis = 0; axis < 3; axis++)
            *points++ = (float)(range * ray[axis]);
    }
}
