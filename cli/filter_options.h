/* The flags of the depth clean-up, for `clean` and for the commands that make a map. */
#ifndef CLI_FILTER_OPTIONS_H
#define CLI_FILTER_OPTIONS_H

#include <voxrig/depth_filter.h>

#include "cli.h"

/* It points into itself, so it must stay where it is. */
typedef struct cli_filters {
    vxr_depth_filter_options options;
    bool has_any; /* set by cli_filters_check */
    cli_option group[17];
} cli_filters;

/* Empties `filters`, and returns the entries that fill it. */
const cli_option *cli_filters_group(cli_filters *filters);

/* After cli_parse. If the flags do not go together, it has said why: return cli->exit_status. */
bool cli_filters_check(cli *cli, cli_filters *filters);

#endif
