#include "filter_options.h"

#include <string.h>

static const char *parse_fraction(const char *text, void *target)
{
    return cli_positive(text, target) || *(double *)target > 1 ? "a number above 0, up to 1" : NULL;
}

static bool parse_between(const char *text, int *target, int low, int high)
{
    return !cli_integer(text, target) && *target >= low && *target <= high;
}

static const char *parse_decimation(const char *text, void *target)
{
    return parse_between(text, target, 1, VXR_MAX_DECIMATION) ? NULL : "a whole number from 1 to 8";
}

static const char *parse_iterations(const char *text, void *target)
{
    return parse_between(text, target, 1, 5) ? NULL : "a whole number from 1 to 5";
}

static const char *parse_persistence(const char *text, void *target)
{
    int index;
    if (!parse_between(text, &index, 0, VXR_PERSIST_ALWAYS))
        return "a whole number from 0 to 8";
    *(vxr_persistence *)target = (vxr_persistence)index;
    return NULL;
}

static const char *parse_fill(const char *text, void *target)
{
    static const char *const names[] = {"left", "farthest", "nearest", NULL};
    cli_choice choice = {names};
    const char *expected = cli_choose(text, &choice);
    *(vxr_hole_fill *)target = (vxr_hole_fill)(VXR_FILL_LEFT + choice.index);
    return expected;
}

const cli_option *cli_filters_group(cli_filters *filters)
{
    *filters = (cli_filters){.options = VXR_SIZED(vxr_depth_filter_options)};
    vxr_depth_filter_options *set = &filters->options;
    const cli_option group[] = {
        {"--min-depth", "METRES", "drop nearer readings", cli_nonnegative, &set->min_depth},
        {"--max-depth", "METRES", "drop farther readings", cli_positive, &set->max_depth},
        {"--decimate", "N", "make each NxN block one pixel, the median of its readings",
         parse_decimation, &set->decimation},
        {"--flying", NULL, "drop pixels that hang between two surfaces, or stand alone", cli_flag,
         &set->remove_flying},
        {"--flying-step", "PART", "the jump between surfaces, as a part of depth (default 0.04)",
         parse_fraction, &set->flying_step},
        {"--spatial", NULL, "smooth each frame, and keep its edges", cli_flag, &set->spatial},
        {"--spatial-alpha", "A", "lower smooths more (default 0.5)", parse_fraction,
         &set->spatial_alpha},
        {"--spatial-delta", "METRES", "a larger step is an edge (default 0.02)", cli_positive,
         &set->spatial_delta},
        {"--spatial-iterations", "N", "1 to 5 (default 2)", parse_iterations,
         &set->spatial_iterations},
        {"--temporal", NULL, "smooth from frame to frame, and keep movements", cli_flag,
         &set->temporal},
        {"--temporal-alpha", "A", "the new frame's weight (default 0.4)", parse_fraction,
         &set->temporal_alpha},
        {"--temporal-delta", "METRES", "a larger change is a movement (default 0.02)", cli_positive,
         &set->temporal_delta},
        {"--persistence", "INDEX",
         "keep lost readings: 0 never (default) to 8 always, as RealSense", parse_persistence,
         &set->persistence},
        {"--stereo", NULL, "the deltas hold at 1 m, and grow with depth squared", cli_flag,
         &set->stereo},
        {"--fill", "FROM", "fill holes from the left, or the farthest or nearest around them",
         parse_fill, &set->fill},
        {"--fill-radius", "PIXELS", "how far a reading may spread (default any distance)",
         cli_natural, &set->fill_radius},
        {0},
    };
    _Static_assert(sizeof group == sizeof filters->group, "one entry for each option");
    memcpy(filters->group, group, sizeof group);
    return filters->group;
}

bool cli_filters_check(cli *cli, cli_filters *filters)
{
    vxr_depth_filter_options *set = &filters->options;
    filters->has_any = vxr_depth_filter_options_imply(set);
    if (set->stereo && !set->spatial && !set->temporal)
        cli_warn(cli, "--stereo has no effect without --spatial or --temporal");
    if (set->max_depth == 0 || set->min_depth <= set->max_depth)
        return true;
    cli->exit_status = cli_wrong_usage(cli, "--min-depth %g is beyond --max-depth %g",
                                       set->min_depth, set->max_depth);
    return false;
}
