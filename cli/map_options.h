/* The options of every command that plays sensors into a map. */
#ifndef CLI_MAP_OPTIONS_H
#define CLI_MAP_OPTIONS_H

#include <voxrig/io/rig_player.h>

#include "filter_options.h"

enum {
    CLI_MOST_SENSOR_RANGES = 32
};

/* One sensor's ranges, as from --max-range TOPIC=METRES. */
typedef struct cli_sensor_ranges {
    char name[256];
    vxr_ray_options rays;
} cli_sensor_ranges;

/* It points into itself, so it must stay where it is. Zero means that an option was not given. */
typedef struct cli_map_options {
    vxr_rig_player_options player; /* complete after cli_map_options_check, but for `recording` */
    const char *resume;

    vxr_map_options map;
    vxr_ray_options rays;
    cli_list min_ranges, max_ranges, free_ranges, margins;
    cli_sensor_ranges own[CLI_MOST_SENSOR_RANGES];
    vxr_sensor_rays sensor_rays[CLI_MOST_SENSOR_RANGES];
    cli_extent median;
    cli_filters filters;
    vxr_stereo_options matching;
    cli_option group[21], robot_group[5];
} cli_map_options;

/* Empties `options`, and returns the entries that fill it. */
const cli_option *cli_map_options_group(cli_map_options *options);

/* The entries for --robot and what goes with it. */
const cli_option *cli_map_robot_group(cli_map_options *options);

/* After cli_parse. If the flags do not go together, it has said why: return cli->exit_status. */
bool cli_map_options_check(cli *cli, cli_map_options *options);

#endif
