/* The options of every command that builds a map, and how such a command ends. */
#ifndef CLI_MAP_OPTIONS_H
#define CLI_MAP_OPTIONS_H

#include <voxrig/map.h>

#include "map_outputs.h"

/* It points into itself, so it must stay where it is. Zero means that an option was not given. */
typedef struct cli_map_options {
    vxr_map_options map;
    vxr_ray_options rays;
    const char *resume;
    cli_option group[8];
} cli_map_options;

/* Empties `options`, and returns the entries that fill it. */
const cli_option *cli_map_options_group(cli_map_options *options);

/* A new map on the command's device, or the one that --resume names. */
vxr_status cli_map_open(cli *cli, const cli_map_options *options, vxr_map **map);

/* Reports and saves the map. If `status` is a failure, the map so far goes beside the outputs under
 * partial names, and that failure is returned with its message. */
vxr_status cli_map_conclude(cli *cli, vxr_map *map, const cli_map_outputs *outputs,
                            vxr_status status);

#endif
