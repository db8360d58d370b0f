/* Finds which way is up. Seen along the true vertical, floors and tables collapse into a few thin
 * layers; so the search is for the direction in which the surfaces that face it pile up most. */
#include "surface.h"

#include "base/costmap_column.h"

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

/* `tilt` is how far off the guess may be. */
static vxr_vector level(const sample *from, vxr_vector guess, float tilt)
{
    vxr_vector up = best_near(from, guess, COARSEST_STEP, (int)lrintf(tilt / COARSEST_STEP));
    for (int halvings = 1; COARSEST_STEP / (1 << halvings) > FINEST_STEP; halvings++)
        up = best_near(from, up, COARSEST_STEP / (1 << halvings), GRID_REACH);
    /* Most worlds are level already, and a slight false tilt would draw terraces on the floor. */
    const vxr_vector axis = vxr_up_vector(vxr_nearest_up(up));
    const float off = acosf(fminf(vxr_dot(axis, up), 1)) / VXR_DEGREE;
    return off < 2.5F || (off < 6 && levelness(from, axis, 0) >= levelness(from, up, 0)) ? axis
                                                                                         : up;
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

/* A wall is as flat as a floor. But rooms are lower than they are long, and a wall mostly faces
 * another that was seen as well, where a ceiling seldom is. */
static float floor_likeness(const sample *from, vxr_vector up, float doubt)
{
    float spread = 0;
    for (size_t i = 0; i < from->surface->count; i += vxr_sample_step(from->surface)) {
        const float height = vxr_dot(vxr_centre_of(&from->surface->voxels[i]), up);
        spread += 1 + fabsf(height - vxr_dot(from->centre, up));
    }
    const float opposite = levelness(from, vxr_scaled(up, -1), 0);
    return (levelness(from, up, 0) - doubt * opposite) / fmaxf(spread, 1);
}

vxr_vector vxr_find_up(const vxr_surface *surface, const vxr_map_write_options *options)
{
    if (options->up != VXR_UP_AUTO)
        return vxr_up_vector(options->up);
    const vxr_vector hint = mean_camera_up(options);
    const bool has_hint = vxr_length(hint) > 0;
    const struct {
        vxr_vector up;
        float trust;
    } guesses[] = {
        {{0, 0, 1}, 1},     /* ROS */
        {{0, -1, 0}, 0.7F}, /* a world that starts at the first camera */
        {{0, 1, 0}, 0.7F},  /* graphics */
        {hint, 0.6F},
    };
    const sample from = sample_of(surface);
    vxr_vector best = vxr_up_vector(vxr_nearest_up(hint));
    float best_score = 0;
    for (size_t i = 0; i < VXR_COUNT_OF(guesses) - !has_hint; i++) {
        if (vxr_dot(guesses[i].up, hint) < -0.2F)
            continue;
        const vxr_vector up = level(&from, guesses[i].up, WIDEST_TILT);
        const float agreement = fmaxf(vxr_dot(up, hint), 0), doubt = i && !has_hint ? 0.8F : 0;
        const float score =
            floor_likeness(&from, up, doubt) * guesses[i].trust * (0.05F + agreement * agreement);
        if (score > best_score) {
            best = up;
            best_score = score;
        }
    }
    /* The winner may have stopped at the edge of its search. */
    return level(&from, best, COARSEST_STEP);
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
