/* Finds which way is up. Seen along the true vertical, floors and tables collapse into a few thin
 * layers; so the search is for the direction in which the surfaces that face it pile up most. */
#include "shell.h"

#include "base/costmap_column.h"
#include "base/floor_doubt.h"

enum {
    BINS = 4096,
    GRID_REACH = 2, /* a search tries this many steps to each side */
};

#define WIDEST_TILT (40 * VXR_DEGREE)
#define COARSEST_STEP (5 * VXR_DEGREE)
#define FINEST_STEP (0.1F * VXR_DEGREE)
#define FACING 0.8F /* the cosine within which a voxel faces a direction */

typedef struct sample {
    const vxr_shell *shell;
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

static sample sample_of(const vxr_shell *shell)
{
    sample taken = {.shell = shell};
    const size_t step = vxr_sample_step(shell);
    const size_t count = VXR_DIVIDE_UP(shell->count, step);
    for (size_t i = 0; i < shell->count; i += step)
        taken.centre = vxr_moved(taken.centre, vxr_centre_of(&shell->voxels[i]), 1.0F / count);
    for (size_t i = 0; i < shell->count; i += step) {
        const float radius =
            vxr_length(vxr_moved(vxr_centre_of(&shell->voxels[i]), taken.centre, -1));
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
    const size_t step = vxr_sample_step(from->shell);
    for (size_t i = 0; i < from->shell->count; i += step) {
        const vxr_shell_voxel *voxel = &from->shell->voxels[i];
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
static vxr_vector level_exactly(const sample *from, vxr_vector guess, float tilt)
{
    vxr_vector up = best_near(from, guess, COARSEST_STEP, (int)lrintf(tilt / COARSEST_STEP));
    for (int halvings = 1; COARSEST_STEP / (1 << halvings) > FINEST_STEP; halvings++)
        up = best_near(from, up, COARSEST_STEP / (1 << halvings), GRID_REACH);
    return up;
}

/* Most worlds are level already, and a slight false tilt would draw terraces on the floor. So a
 * tilt below `least_degrees` is taken for none, and a small one must prove itself. */
static vxr_vector level(const sample *from, vxr_vector guess, float tilt, float least_degrees)
{
    const vxr_vector up = level_exactly(from, guess, tilt);
    const vxr_vector axis = vxr_up_vector(vxr_nearest_up(up));
    const float off = acosf(fminf(vxr_dot(axis, up), 1)) / VXR_DEGREE;
    const bool is_level =
        off < least_degrees || (off < 6 && levelness(from, axis, 0) >= levelness(from, up, 0));
    return is_level ? axis : up;
}

/* Cameras are held roughly upright, and their y points down. A lidar's z points up, but a depth
 * camera's cloud has z forward; so a sensor of points is believed only if it speaks for z. */
static vxr_vector mean_sensor_up(const vxr_map_write_options *options)
{
    vxr_vector sum = {0};
    for (size_t i = 0; i < options->path_count; i++) {
        for (size_t k = 0; k < options->paths[i].count; k++) {
            const double(*m)[4] = options->paths[i].poses[k].matrix;
            if (!vxr_is_lidar_path(options, i))
                sum = vxr_moved(sum, (vxr_vector){m[0][1], m[1][1], m[2][1]}, -1);
            else if (m[2][2] > FACING)
                sum = vxr_moved(sum, (vxr_vector){m[0][2], m[1][2], m[2][2]}, 1);
        }
    }
    return vxr_unit(sum);
}

/* A wall is as flat as a floor. But rooms are lower than they are long, and a wall mostly faces
 * another that was seen as well, where a ceiling seldom is. */
static float floor_likeness(const sample *from, vxr_vector up, float doubt)
{
    float spread = 0;
    for (size_t i = 0; i < from->shell->count; i += vxr_sample_step(from->shell)) {
        const float height = vxr_dot(vxr_centre_of(&from->shell->voxels[i]), up);
        spread += 1 + fabsf(height - vxr_dot(from->centre, up));
    }
    const float opposite = levelness(from, vxr_scaled(up, -1), 0);
    return (levelness(from, up, 0) - doubt * opposite) / fmaxf(spread, 1);
}

/* In degrees. Clutter on a desk can pass for a slope, and across so small a map it would not lift a
 * floor into a costmap's band anyway. */
static float least_harmful_tilt(const sample *from)
{
    const float rise = 0.075F, radius = from->typical_radius * (float)from->shell->voxel;
    return fminf(fmaxf(atan2f(rise, radius) / VXR_DEGREE, 2.5F), 6);
}

static vxr_vector search_for_up(const vxr_shell *shell, const vxr_map_write_options *options)
{
    const sample from = sample_of(shell);
    const float least_degrees = options->level ? 0.3F : least_harmful_tilt(&from);
    if (options->up != VXR_UP_AUTO)
        return level(&from, vxr_up_vector(options->up), WIDEST_TILT, least_degrees);
    const vxr_vector hint = mean_sensor_up(options);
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
    vxr_vector best = vxr_up_vector(vxr_nearest_up(hint));
    float best_score = 0;
    for (size_t i = 0; i < VXR_COUNT_OF(guesses) - !has_hint; i++) {
        if (vxr_dot(guesses[i].up, hint) < -0.2F)
            continue;
        const vxr_vector up = level(&from, guesses[i].up, WIDEST_TILT, least_degrees);
        const float agreement = fmaxf(vxr_dot(up, hint), 0), doubt = i && !has_hint ? 0.8F : 0;
        const float score =
            floor_likeness(&from, up, doubt) * guesses[i].trust * (0.05F + agreement * agreement);
        if (score > best_score) {
            best = up;
            best_score = score;
        }
    }
    /* The winner may have stopped at the edge of its search. */
    return level(&from, best, COARSEST_STEP, least_degrees);
}

vxr_vector vxr_find_up(const vxr_shell *shell, const vxr_map_write_options *options)
{
    vxr_map_guesses *kept = options->guesses;
    if (options->up != VXR_UP_AUTO && !options->level)
        return vxr_up_vector(options->up);
    if (!kept->has_up) {
        const vxr_vector up = search_for_up(shell, options);
        kept->up[0] = up.x, kept->up[1] = up.y, kept->up[2] = up.z;
        kept->has_up = shell->count > 0;
    }
    return (vxr_vector){(float)kept->up[0], (float)kept->up[1], (float)kept->up[2]};
}

/* Stray readings leave lone voxels below any floor, so only those that are part of something count,
 * and only if they are a hundredth of the map. */
static void look_below(const vxr_shell *shell, vxr_vector up, vxr_level *level)
{
    const size_t step = vxr_sample_step(shell);
    const float well_below = level->height - fmaxf((float)(VXR_WELL_BELOW / shell->voxel), 3);
    float bottom = INFINITY, top = -INFINITY, lowest_thing = INFINITY;
    size_t below = 0;
    for (size_t i = 0; i < shell->count; i += step) {
        const float height = vxr_dot(vxr_centre_of(&shell->voxels[i]), up);
        bottom = fminf(bottom, height);
        top = fmaxf(top, height);
        if (height < well_below && shell->voxels[i].neighbours >= 4) {
            lowest_thing = fminf(lowest_thing, height);
            below += step;
        }
    }
    level->bottom = below > shell->count / 100 ? lowest_thing : level->height;
    level->is_all_one_layer = top - bottom < 2 && shell->count > 1;
}

/* Large is a quarter of the largest, or a square metre, of which enough was sampled. */
vxr_level vxr_find_lowest_level(const vxr_shell *shell, vxr_vector up)
{
    const sample from = sample_of(shell);
    layers pile;
    stack(&from, up, 1, &pile);
    float largest = 0;
    for (int i = 0; i < BINS; i++)
        largest = fmaxf(largest, pile.area[i] + pile.area[i + 1]);
    const float sample_area = (float)(shell->voxel * shell->voxel) * vxr_sample_step(shell);
    const float large = fminf(largest / 4, fmaxf(1 / sample_area, 60));
    vxr_level found = {0};
    for (int i = 0; largest > 0 && i < BINS && found.area == 0; i++) {
        const float area = pile.area[i] + pile.area[i + 1];
        if (area >= large && (i + 1 == BINS || pile.area[i + 2] <= pile.area[i]))
            found = (vxr_level){area * sample_area,
                                pile.lowest + (i + pile.area[i + 1] / area) * pile.thickness};
    }
    look_below(shell, up, &found);
    return found;
}
