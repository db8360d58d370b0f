/* The outputs of every command that ends with a map:
 *
 *     cli_map_outputs outputs;
 *     const cli_option options[] = {..., {.group = cli_map_outputs_options(&outputs, true)}, {0}};
 *     if (!cli_parse(cli, options) || !cli_map_outputs_check(cli, &outputs))
 *         return cli->exit_status;
 *     ...
 *     return cli_finish(cli, cli_map_outputs_write(cli, &outputs, snapshot, CLI_MAP_WHOLE)); */
#ifndef CLI_MAP_OUTPUTS_H
#define CLI_MAP_OUTPUTS_H

#include <voxrig/io/map_file.h>

#include "cli.h"

typedef struct cli_map_outputs {
    cli_list files; /* -o */
    vxr_map_write_options
        options;   /* the command may add camera paths, and a title if it has none */
    bool is_saved; /* the map came from a file, so a failed output loses nothing */
    cli_option group[5];
} cli_map_outputs;

/* Empties `outputs`, and returns the options that fill it: -o, --up, --band and --title. */
const cli_option *cli_map_outputs_options(cli_map_outputs *outputs, bool required);

/* Whether every output could be written. If not, it has said why: return cli->exit_status. */
bool cli_map_outputs_check(cli *cli, const cli_map_outputs *outputs);

typedef enum cli_map_state {
    CLI_MAP_WHOLE,   /* names each file, and reports "outputs" */
    CLI_MAP_PARTIAL, /* the same, but kitchen.bt is left alone and kitchen.partial.bt written */
    CLI_MAP_INTERIM, /* under the real names and without a word, for saves at intervals */
} cli_map_state;

/* Tries every output, whatever becomes of the others. If a format cannot hold the map and no .vxm
 * does, it is also saved as kitchen.rescued.vxm, so that a long job is not lost. */
vxr_status cli_map_outputs_write(cli *cli, const cli_map_outputs *outputs,
                                 const vxr_snapshot *snapshot, cli_map_state state);

#endif
