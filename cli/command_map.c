#include "playing.h"

static int run(cli *cli)
{
    return cli_play_input(cli, "INPUT", true);
}

const cli_command cli_command_map = {
    .name = "map",
    .summary = "turn a recording into a voxel map",
    .details = "After Ctrl-C, a bad frame or the memory cap, the map so far is saved beside each\n"
               "output, as NAME.partial.EXT, and the outputs themselves are left alone.\n\n"
               "A SENSOR is a topic, or a camera's name in a rig.yaml; those options may repeat.\n"
               "The filters, from --median on, run in the order of their options.\n\n"
               "Example: voxrig map kitchen/ --voxel 0.02 -o kitchen.bt -o kitchen.png",
    .run = run,
};
