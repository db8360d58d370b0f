/* The outputs of every command that ends with a map:
 *
 *     cli_map_outputs outputs;
 *     const cli_option options[] = {..., {.group = cli_map_outputs_options(&outputs)}, {0}};
 *     if (!cli_parse(cli, options) || !cli_map_outputs_check(cli, &outputs))
 *         return cli->exit_status;
 *     ...
 *     return cli_finish(cli, cli_map_outputs_write(cli, &outputs, VXR_SAVE_WHOLE)); */
#ifndef CLI_MAP_OUTPUTS_H
#define CLI_MAP_OUTPUTS_H

#include <voxrig/io/map_save.h>

#include "cli.h"

typedef struct cli_map_outputs {
    cli_list files, meshes; /* -o and --mesh */
    vxr_mesh_options meshing;
    vxr_map_write_options
        options; /* the command may add camera paths, and a title if it has none */

    /* What to write: one of these. */
    vxr_map *map;
    const vxr_snapshot *snapshot;

    vxr_map_guesses guesses;
    bool is_saved;    /* the map came from a file, so a failed output loses nothing */
    bool has_partial; /* this run has saved under the partial names */
    cli_option group[14];
} cli_map_outputs;

/* Empties `outputs`, and returns the options that fill it. */
const cli_option *cli_map_outputs_options(cli_map_outputs *outputs);

/* Whether there is an output, and each could be written. If not, it has said why: return
 * cli->exit_status. */
bool cli_map_outputs_check(cli *cli, const cli_map_outputs *outputs);

/* Of the flags that serve none of the outputs. `levels_start` says that tracking takes --level. */
void cli_map_outputs_warn_if_idle(const cli *cli, const cli_map_outputs *outputs,
                                  bool levels_start);

/* vxr_map_save. Unless the save is an interim one, it names each file and reports "outputs". */
vxr_status cli_map_outputs_write(cli *cli, cli_map_outputs *outputs, vxr_save_kind kind);

/* The files need not exist yet. */
bool cli_is_same_file(const char *one, const char *other);

#endif
