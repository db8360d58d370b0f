/* Finds which way is up. Seen along the true vertical, floors and tables collapse into a few thin
 * layers; so the search is for the direction in which the surfaces that face it pile up most. */
#include "surface.h"

#include "map/costmap_column.h"

enum {
    BINS = 4096,
    GRID_REACH = 2, /* a search tries this many steps to each side */
};

#define WIDEST_TILT (40 * VXR_DEGREE)
#define COARSEST_STEP (5 * VXR_DEGREE)
#define FINEST_STEP (0.1F * VXR_DEGREE)
#define FACING 0.8F /* the cosine within which a voxel faces a direction */

typedef struct sample {
    const vxr_surface *surface;
    vxr_vector centre;
    float radius, typical_radius;
} sample;

typedef struct layers {
    float lowest, thickness;
    float area[BINS + 1];
} layers;

vxr_vector vxr_up_vector(vxr_up up)
{
    const vxr_axis axis = vxr_plan_axes_for(up).up;
    const float sign = axis.reversed ? -1 : 1;
    return (vxr_vector){axis.index == 0 ? sign : 0, axis.index == 1 ? sign : 0,
                        axis.index == 2 ? sign : 0};
}

vxr_up vxr_nearest_up(vxr_vector direction)
{
    vxr_up nearest = VXR_UP_Z;
    for (vxr_up up = VXR_UP_X; up <= VXR_UP_MINUS_Z; up++)
        if (vxr_dot(vxr_up_vector(up), direction) > vxr_dot(vxr_up_vector(nearest), direction))
            nearest = up;
    return nearest;
}

static sample sample_of(const vxr_surface *surface)
{
    sample taken = {.surface = surface};
    const size_t step = vxr_sample_step(surface);
    const size_t count = VXR_DIVIDE_UP(surface->count, step);
    for (size_t i = 0; i < surface->count; i += step)
        taken.centre = vxr_moved(taken.centre, vxr_centre_of(&surface->voxels[i]), 1.0F / count);
    for (size_t i = 0; i < surface->count; i += step) {
        const float radius =
            vxr_length(vxr_moved(vxr_centre_of(&surface->voxels[i]), taken.centre, -1));
        taken.radius = fmaxf(taken.radius, radius);
        taken.typical_radius += radius / count;
    }
    return taken;
}

/* Sorts the voxels that face `up` by height. Each is shared between its two nearest layers, so that
 * the result does not jump as a plane crosses from one to the next. */
static void stack(const sample *from, vxr_vector up, float thickness, layers *pile)
{
    *pile = (layers){.lowest = vxr_dot(from->centre, up) - from->radius - 1,
                     .thickness = fmaxf(thickness, (2 * from->radius + 2) / (BINS - 1))};
    const size_t step = vxr_sample_step(from->surface);
    for (size_t i = 0; i < from->surface->count; i += step) {
        const vxr_surface_voxel *voxel = &from->surface->voxels[i];
        if (vxr_dot(vxr_normal_of(voxel), up) < FACING)
            continue;
        const float level = (vxr_dot(vxr_centre_of(voxel), up) - pile->lowest) / pile->thickness;
        const int below = (int)level;
        pile->area[below] += below + 1 - level;
        pile->area[below + 1] += level - below;
    }
}

/* `step` is how far `up` may be off, which the layers must be thick enough to forgive. */
static float levelness(const sample *from, vxr_vector up, float step)
{
    layers pile;
    stack(from, up, fmaxf(1, from->typical_radius * step), &pile);
    const int used = (int)VXR_MIN((2 * from->radius + 2) / pile.thickness + 1, BINS);
    float sum = 0;
    for (int i = 0; i < used; i++) {
        const float area = pile.area[i] + pile.area[i + 1];
        sum += area * area;
    }
    return sqrtf(sum);
}

/* The best of a round grid of directions. Of equals, the middle one stays. */
static vxr_vector best_near(const sample *from, vxr_vector middle, float step, int reach)
{
    const vxr_vector east = vxr_across(middle), north = vxr_cross(middle, east);
    vxr_vector best = middle;
    float best_score = levelness(from, middle, step);
    for (int row = -reach; row <= reach; row++) {
        for (int column = -reach; column <= reach; column++) {
            if (row * row + column * column > reach * reach + 1)
                continue;
            const vxr_vector up =
                vxr_turned(vxr_turned(middle, east, column * step), north, row * step);
            const float score = levelness(from, up, step);
            if (score > best_score) {
                best = up;
                best_score = score;
            }
        }
    }
    return best;
}

static vxr_vector level(const sample *from, vxr_vector guess)
{
    vxr_vector up = best_near(from, guess, COARSEST_STEP, (int)lrintf(WIDEST_TILT / COARSEST_STEP));
    for (int halvings = 1; COARSEST_STEP / (1 << halvings) > FINEST_STEP; halvings++)
        up = best_near(from, up, COARSEST_STEP / (1 << halvings), GRID_REACH);
    /* Most worlds are level already, and a slight false tilt would draw terraces on the floor. */
    const vxr_vector axis = vxr_up_vector(vxr_nearest_up(up));
    const bool is_close = vxr_dot(axis, up) > cosf(2.5F * VXR_DEGREE);
    return is_close || levelness(from, axis, 0) >= levelness(from, up, 0) ? axis : up;
}

/* Cameras are held roughly upright, and their y points down. */
static vxr_vector mean_camera_up(const vxr_map_write_options *options)
{
    vxr_vector sum = {0};
    for (size_t i = 0; i < options->path_count; i++) {
        for (size_t k = 0; k < options->paths[i].count; k++) {
            const double(*matrix)[4] = options->paths[i].poses[k].matrix;
            sum = vxr_moved(sum, (vxr_vector){matrix[0][1], matrix[1][1], matrix[2][1]}, -1);
        }
    }
    return vxr_unit(sum);
}

vxr_vector vxr_find_up(const vxr_surface *surface, const vxr_map_write_options *options)
{
    if (options->up != VXR_UP_AUTO)
        return vxr_up_vector(options->up);
    /* A wall is as flat as a floor, so only the usual conventions are tried: that of ROS, that of a
     * world which starts at the first camera, and that of graphics. */
    static const struct {
        vxr_up up;
        float trust;
    } conventions[] = {{VXR_UP_Z, 1}, {VXR_UP_MINUS_Y, 0.4F}, {VXR_UP_Y, 0.15F}};

    const sample from = sample_of(surface);
    const vxr_vector hint = mean_camera_up(options);
    vxr_vector best = vxr_up_vector(vxr_nearest_up(hint));
    float best_score = 0;
    for (size_t i = 0; i <= VXR_COUNT_OF(conventions); i++) {
        const bool is_hint = i == VXR_COUNT_OF(conventions);
        const vxr_vector guess = is_hint ? hint : vxr_up_vector(conventions[i].up);
        if (vxr_length(guess) == 0 || vxr_dot(guess, hint) < -0.2F)
            continue;
        const vxr_vector up = level(&from, guess);
        const float agreement = vxr_length(hint) > 0 ? fmaxf(vxr_dot(up, hint), 0) + 0.05F : 1;
        const float score =
            levelness(&from, up, 0) * agreement * (is_hint ? 0.15F : conventions[i].trust);
        if (score > best_score) {
            best = up;
            best_score = score;
        }
    }
    return best;
}

bool vxr_find_floor(const vxr_surface *surface, vxr_vector up, float *height)
{
    const sample from = sample_of(surface);
    layers pile;
    stack(&from, up, 1, &pile);
    float largest = 0;
    for (int i = 0; i < BINS; i++)
        largest = fmaxf(largest, pile.area[i] + pile.area[i + 1]);
    for (int i = 0; largest > 0 && i < BINS; i++) {
        const float area = pile.area[i] + pile.area[i + 1];
        if (area >= largest / 4 && (i + 1 == BINS || pile.area[i + 2] <= pile.area[i])) {
            *height = pile.lowest + (i + pile.area[i + 1] / area) * pile.thickness;
            return true;
        }
    }
    return false;
}
