#include "map_outputs.h"

#include <string.h>

static int run(cli *cli)
{
    const char *input = NULL;
    vxr_map_read_options reading = VXR_SIZED(vxr_map_read_options);
    cli_map_outputs outputs;
    const cli_option options[] = {
        {"MAP", NULL, "a .vxm, .bt or .ot file", cli_text, &input, true},
        {.group = cli_map_outputs_options(&outputs)},
        {"--max-memory", "BYTES", "refuse a map that needs more than this (4G)", cli_bytes,
         &reading.max_memory},
        {0},
    };
    if (!cli_parse(cli, options) || !cli_map_outputs_check(cli, &outputs))
        return cli->exit_status;
    cli_map_outputs_warn_if_idle(cli, &outputs, false);
    outputs.is_saved = strcmp(input, "-") != 0;
    reading.listener = cli_listener(cli);
    reading.namer = cli_name_option;

    vxr_snapshot *snapshot = NULL;
    vxr_status status = vxr_map_file_read(input, &snapshot, &reading);
    if (status == VXR_OK) {
        uint64_t occupied, free_voxels;
        vxr_snapshot_count(snapshot, &occupied, &free_voxels);
        cli_report_count("occupied", occupied);
        cli_report_count("free", free_voxels);
        outputs.snapshot = snapshot;
        status = cli_map_outputs_write(cli, &outputs, VXR_SAVE_WHOLE);
    }
    vxr_snapshot_destroy(&snapshot);
    return cli_finish(cli, status);
}

const cli_command cli_command_export = {
    .name = "export",
    .summary = "write a saved map in other formats, or draw it",
    .details = "  .vxm              everything, without loss; map --resume goes on from it\n"
               "  .bt, .ot          OctoMap's trees: occupied and free, or every log-odds\n"
               "  .ply, .pcd, .csv  the occupied voxels: their centres, or in .csv their indices\n"
               "  .yaml             nav2's costmap of a height band, with its .pgm beside it\n"
               "  .png, .html       a picture, and a page on which to turn and slice the map\n"
               "--mesh needs a map that was made with --surface or --mesh.\n"
               "\n"
               "Example:\n"
               "  voxrig export kitchen.vxm -o kitchen.bt -o kitchen.html\n",
    .run = run,
};
