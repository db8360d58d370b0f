#include "map_options.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <voxrig/map_moving.h>

static const char *parse_hit(const char *text, void *target)
{
    const double *value = target;
    return cli_number(text, target) || *value <= 0.5 || *value >= 1 ? "above 0.5 and below 1"
                                                                    : NULL;
}

static const char *parse_miss(const char *text, void *target)
{
    const double *value = target;
    return cli_number(text, target) || *value <= 0 || *value >= 0.5 ? "above 0 and below 0.5"
                                                                    : NULL;
}

static const char *parse_moving_seconds(const char *text, void *target)
{
    return cli_positive(text, target) || *(double *)target > VXR_MAX_MOVING_SECONDS
               ? "above 0 and at most 160"
               : NULL;
}

const cli_option *cli_map_options_group(cli_map_options *options)
{
    *options = (cli_map_options){.player = VXR_SIZED(vxr_rig_player_options),
                                 .map = VXR_SIZED(vxr_map_options),
                                 .rays = VXR_SIZED(vxr_ray_options),
                                 .matching = VXR_SIZED(vxr_stereo_options)};
    const cli_option group[] = {
        {"--voxel", "METRES", "the edge of a voxel (0.05)", cli_positive, &options->map.voxel},
        {"--max-range", "[SENSOR=]METRES", "longer rays are cut here and mark no hit (5)",
         cli_append, &options->max_ranges},
        {"--min-range", "[SENSOR=]METRES", "nearer readings are passed over (0)", cli_append,
         &options->min_ranges},
        {"--free-range", "[SENSOR=]METRES", "rays free nothing beyond this, but still hit",
         cli_append, &options->free_ranges},
        {"--margin", "[SENSOR=]METRES",
         "free nothing this close to a hit, to spare a floor seen from low down (0)", cli_append,
         &options->margins},
        {"--hit", "P", "how likely a voxel with a reading is occupied (0.7)", parse_hit,
         &options->map.hit},
        {"--miss", "P", "how likely a voxel that a ray passes is occupied (0.4)", parse_miss,
         &options->map.miss},
        {"--surface", NULL, "also keep a surface with colour, for meshes and pictures", cli_flag,
         &options->map.surface},
        {"--moving", NULL, "what is seen is an obstacle at once, and what moves is not saved",
         cli_flag, &options->map.moving},
        {"--no-moving", NULL, "keep OctoMap's rule in a live rig too", cli_flag,
         &options->player.no_moving},
        {"--hold", "SECONDS", "that a moving thing stays an obstacle out of view (1)",
         parse_moving_seconds, &options->map.hold},
        {"--settle", "SECONDS", "after which one that has stopped joins the map (2)",
         parse_moving_seconds, &options->map.settle},
        {"--window", "METRES", "forget what lies further than this from the sensors", cli_positive,
         &options->player.window},
        {"--half-life", "SECONDS", "let every log-odds halve in this time", cli_positive,
         &options->player.half_life},
        {"--resume", "MAP", "go on with a saved map: .vxm, .bt or .ot", cli_text, &options->resume},
        {"--max-memory", "SIZE", "stop and save when the map would pass this, such as 512M",
         cli_bytes, &options->map.max_memory},
        {"--disparities", "N", "for a stereo pair's folder, how many to search", cli_natural,
         &options->matching.disparities},
        {"--accurate", NULL, "match stereo pairs both ways, for fewer wrong readings; slower",
         cli_flag, &options->matching.accurate},
        {"--median", "K|WxH", "first take the median of each window's readings", cli_size,
         &options->median},
        {.group = cli_filters_group(&options->filters)},
        {0},
    };
    _Static_assert(sizeof group == sizeof options->group, "one entry for each option");
    memcpy(options->group, group, sizeof group);
    return options->group;
}

const cli_option *cli_map_robot_group(cli_map_options *options)
{
    const cli_option group[] = {
        {"--robot", "URDF", "keep this robot's body out of the map", cli_text,
         &options->player.robot},
        {"--joints", "FILE", "its joint values, in place of a bag's tf or JointStates", cli_text,
         &options->player.joints},
        {"--robot-link", "LINK", "the link that the poses place, if the robot carries the sensors",
         cli_text, &options->player.robot_link},
        {"--padding", "METRES", "readings this near to the robot are its own (0.02)", cli_positive,
         &options->player.padding},
        {0},
    };
    _Static_assert(sizeof group == sizeof options->robot_group, "one entry for each option");
    memcpy(options->robot_group, group, sizeof group);
    return options->robot_group;
}

/* The ranges of the sensor with this name, or of all if it is empty. NULL if there are too many. */
static vxr_ray_options *rays_of(cli_map_options *options, const char *name, int length)
{
    if (length == 0)
        return &options->rays;
    char wanted[sizeof options->own->name];
    snprintf(wanted, sizeof wanted, "%.*s", length, name);
    int *count = &options->player.sensor_ray_count;
    for (int i = 0; i < *count; i++)
        if (strcmp(options->own[i].name, wanted) == 0)
            return &options->own[i].rays;
    if (*count == CLI_MOST_SENSOR_RANGES)
        return NULL;
    cli_sensor_ranges *own = &options->own[*count];
    memcpy(own->name, wanted, sizeof wanted);
    own->rays = VXR_SIZED(vxr_ray_options);
    options->sensor_rays[(*count)++] = (vxr_sensor_rays){own->name, &own->rays};
    return &own->rays;
}

/* A flag that sets one field of vxr_ray_options, for all sensors or for one. */
typedef struct range_flag {
    const char *name;
    const cli_list *values;
    cli_parser *parse;
    size_t field;
} range_flag;

static int take_ranges(const cli *cli, cli_map_options *options, const range_flag *flag)
{
    for (int i = 0; i < flag->values->count; i++) {
        const char *text = flag->values->items[i], *equals = strrchr(text, '=');
        vxr_ray_options *rays = rays_of(options, text, equals ? (int)(equals - text) : 0);
        if (!rays)
            return cli_wrong_usage(
                cli,
                "at most %d sensors can have ranges of their own; a rig.yaml has no such limit",
                CLI_MOST_SENSOR_RANGES);
        double *metres = (double *)((char *)rays + flag->field);
        if (*metres != 0)
            return cli_wrong_usage(cli, "%s is given twice", flag->name);
        const char *expected = flag->parse(equals ? equals + 1 : text, metres);
        if (expected)
            return cli_wrong_usage(cli, "%s is \"%s\", but must be %s", flag->name, text, expected);
    }
    return CLI_DONE;
}

static int take_values(const cli *cli, cli_map_options *options)
{
    const range_flag flags[] = {
        {"--max-range", &options->max_ranges, cli_positive, offsetof(vxr_ray_options, max_range)},
        {"--min-range", &options->min_ranges, cli_nonnegative,
         offsetof(vxr_ray_options, min_range)},
        {"--free-range", &options->free_ranges, cli_positive,
         offsetof(vxr_ray_options, free_range)},
        {"--margin", &options->margins, cli_nonnegative, offsetof(vxr_ray_options, margin)},
    };
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (take_ranges(cli, options, &flags[i]) != CLI_DONE)
            return CLI_WRONG_USAGE;
    if (options->map.moving && options->player.no_moving)
        return cli_wrong_usage(cli, "give --moving or --no-moving, not both");
    if (vxr_median_check(VXR_U16, VXR_OPTIONS(vxr_median_options, .width = options->median.width,
                                              .height = options->median.height)))
        return cli_wrong_usage(cli, "--median: %s", vxr_message());
    return CLI_DONE;
}

bool cli_map_options_check(cli *cli, cli_map_options *options)
{
    cli->exit_status = take_values(cli, options);
    if (cli->exit_status != CLI_DONE || !cli_filters_check(cli, &options->filters))
        return false;
    vxr_rig_player_options *player = &options->player;
    player->map = &options->map;
    player->rays = &options->rays;
    player->sensor_rays = options->sensor_rays;
    player->median = options->median.width;
    player->median_height = options->median.height;
    player->clean_up = options->filters.has_any ? &options->filters.options : NULL;
    player->matching = &options->matching;
    return true;
}
