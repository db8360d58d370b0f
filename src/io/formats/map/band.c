/* Which way is up for a costmap, and which heights it covers. A guess errs towards obstacles. */
#include "costmap.h"

#include "base/floor_doubt.h"
#include "base/option_names.h"
#include "shell.h"

enum {
    MOST_SHELL_VOXELS = 1 << 22
};

/* In metres. The band's ends are above the floor. */
static const double clearance = 0.1, headroom = 1.5;
static const double lowest_table = 0.35, highest_table = 1.3;

static void set_frame(vxr_costmap_plan *plan, vxr_vector up)
{
    const vxr_axis across = plan->axes.x;
    const double length = sqrt((double)up.x * up.x + (double)up.y * up.y + (double)up.z * up.z);
    double(*rows)[4] = plan->from_map.matrix, *x = rows[0], *y = rows[1], *z = rows[2];
    z[0] = up.x / length, z[1] = up.y / length, z[2] = up.z / length;
    const double lean = z[across.index];
    for (int i = 0; i < 3; i++)
        x[i] = ((i == across.index) - lean * z[i]) / sqrt(1 - lean * lean);
    for (int i = 0; i < 3; i++)
        y[i] = z[(i + 1) % 3] * x[(i + 2) % 3] - z[(i + 2) % 3] * x[(i + 1) % 3];
}

static vxr_vector up_of(const vxr_costmap_plan *plan)
{
    const double *z = plan->from_map.matrix[2];
    return (vxr_vector){(float)z[0], (float)z[1], (float)z[2]};
}

/* Who hears of a guess. A caller that takes no notes is warned of the doubtful ones. */
static vxr_listener hearer(const vxr_map_write_options *options, bool is_new, bool is_doubtful)
{
    if (options->notes.hear)
        return is_new ? options->notes : (vxr_listener){0};
    return is_doubtful ? options->listener : (vxr_listener){0};
}

static void choose_frame(const char *path, const vxr_shell *shell,
                         const vxr_map_write_options *options, vxr_costmap_plan *plan)
{
    const bool is_new = !options->guesses->has_band;
    const vxr_vector vertical = vxr_find_up(shell, options);
    const vxr_up up = vxr_nearest_up(vertical);
    const float cosine = vxr_dot(vertical, vxr_up_vector(up));
    plan->axes = vxr_plan_axes_for(up);
    plan->is_levelled = options->level && cosine < 1;
    set_frame(plan, plan->is_levelled ? vertical : vxr_up_vector(up));

    const char *axis = vxr_axis_name(plan->axes.up);
    if (plan->is_levelled)
        vxr_warn(hearer(options, is_new, false),
                 "%s is levelled by %.1f degrees from %s; its first lines give the rotation", path,
                 acosf(cosine) / VXR_DEGREE, axis);
    else if (cosine < 1 && !plan->follows_ground)
        vxr_warn(options->listener,
                 "%s takes %s as up, but the floor seems tilted from that by %.0f degrees and may "
                 "show as an obstacle; %s levels it",
                 path, axis, acosf(cosine) / VXR_DEGREE,
                 VXR_OPTION_SET(options->namer, "level", "true"));
    else if (options->up == VXR_UP_AUTO && up != VXR_UP_Z)
        vxr_warn(hearer(options, is_new, true), "%s takes %s as up; if that is wrong, give %s",
                 path, axis, VXR_OPTION(options->namer, "up"));
}

/* Of the sensor that rose highest; endless if no path is known. */
static double sensor_height(const vxr_map_write_options *options, const double up[3])
{
    double highest = -INFINITY;
    for (size_t i = 0; i < options->path_count; i++) {
        for (size_t k = 0; k < options->paths[i].count; k++) {
            const double(*m)[4] = options->paths[i].poses[k].matrix;
            highest = fmax(highest, up[0] * m[0][3] + up[1] * m[1][3] + up[2] * m[2][3]);
        }
    }
    return isinf(highest) ? INFINITY : highest;
}

/* The lowest level surface may be a table, and a band above that would leave it free. It is doubted
 * if things were seen below it, or if it is at a table's height in a world that is z up. Where
 * nothing tells either way, the band does lie above it, and that is warned of. */
static void guess_band(const char *path, const vxr_shell *shell, const vxr_costmap_plan *plan,
                       const vxr_map_write_options *options)
{
    vxr_map_guesses *guess = options->guesses;
    const vxr_level level = vxr_find_lowest_level(shell, up_of(plan));
    guess->band_low = -INFINITY;
    guess->band_high = INFINITY;
    guess->floor_is_doubtful = level.area == 0 && !level.is_all_one_layer;
    if (level.area == 0)
        return;
    const double *z = plan->from_map.matrix[2];
    const int32_t *origin = shell->origin;
    const double base = z[0] * origin[0] + z[1] * origin[1] + z[2] * origin[2];
    const double height = (base + level.height) * shell->voxel;
    const bool is_z_up = z[2] > 0.99;
    double floor = height;
    if (level.area < VXR_LARGEST_TABLE) {
        floor = (base + level.bottom) * shell->voxel;
        if (is_z_up && height > lowest_table && height < highest_table)
            floor = fmin(floor, 0);
    }
    guess->floor_is_doubtful = floor < height;
    if (floor == height && !(is_z_up && fabs(height) < lowest_table) &&
        vxr_may_be_table(level.area, sensor_height(options, z) - height))
        vxr_warn(options->listener,
                 "%s takes a level surface of only %.1f square metres for the floor; if it is a "
                 "table, it is free there, and %s must start below it",
                 path, level.area, VXR_OPTION(options->namer, "band"));
    /* A floor on the border of two layers fills both. */
    const double gap = fmax(clearance, 1.6 * shell->voxel);
    guess->band_low = floor + gap;
    guess->band_high = fmax(floor + headroom, height + gap + plan->voxel);
}

static void say_band(const char *path, const vxr_map_write_options *options,
                     const vxr_costmap_plan *plan, bool is_new)
{
    const vxr_map_guesses *guess = options->guesses;
    const vxr_listener listener = hearer(options, is_new, guess->floor_is_doubtful);
    const char *axis = plan->is_levelled ? "up" : vxr_axis_name(plan->axes.up);
    const vxr_option_text band = vxr_name_option(options->namer, "band", NULL);
    if (isinf(guess->band_low))
        vxr_warn(guess->floor_is_doubtful ? options->listener : listener,
                 "%s covers every height, as no floor faces %s; choose heights with %s", path, axis,
                 band.text);
    else
        vxr_warn(listener, "%s covers heights from %.2f to %.2f m, %s; choose others with %s", path,
                 guess->band_low, guess->band_high,
                 guess->floor_is_doubtful
                     ? "as the floor was not seen: the lowest level surface may be a table"
                     : "just above the floor that was found",
                 band.text);
}

vxr_status vxr_choose_band(const char *path, const vxr_states *states,
                           const vxr_map_write_options *options, vxr_costmap_plan *plan)
{
    vxr_map_guesses *guess = options->guesses;
    const bool has_heights = options->band_low < options->band_high, is_new = !guess->has_band;
    const bool is_given = has_heights || plan->follows_ground;
    const bool needs_up = !guess->has_up && (options->up == VXR_UP_AUTO || options->level);
    vxr_shell shell = {0};
    if (needs_up || (!is_given && is_new))
        VXR_TRY(vxr_shell_create(&shell, states, MOST_SHELL_VOXELS));
    plan->voxel = states->voxel;
    choose_frame(path, &shell, options, plan);
    if (plan->follows_ground) {
        plan->over_ground[0] = has_heights ? options->band_low : clearance;
        plan->over_ground[1] = has_heights ? options->band_high : headroom;
        guess->band_low = -INFINITY;
        guess->band_high = INFINITY;
    } else if (is_given) {
        guess->band_low = options->band_low;
        guess->band_high = options->band_high;
    } else {
        if (is_new)
            guess_band(path, &shell, plan, options);
        say_band(path, options, plan, is_new);
    }
    guess->has_band |= is_given || shell.count > 0; /* an empty map settles nothing */
    plan->band = vxr_band_between(guess->band_low, guess->band_high, plan->voxel);
    vxr_shell_destroy(&shell);
    return VXR_OK;
}
