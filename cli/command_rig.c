#include "playing.h"

static int run(cli *cli)
{
    return cli_play_input(cli, "RIG", false);
}

const cli_command cli_command_rig = {
    .name = "rig",
    .summary = "make one map from several cameras, recorded or live",
    .details = "A rig.yaml, with paths relative to itself (docs/rig.md has every key):\n"
               "\n"
               "  map: {voxel: 0.05, max_range: 5}\n"
               "  poses: body.txt                 # a file or a FIFO: time x y z qx qy qz qw\n"
               "  cameras:\n"
               "    - name: front\n"
               "      recording: front            # a folder of depth images, or a bag\n"
               "      mounting: {position: [0.2, 0, 0.5], rpy: [0, 0.3, 0], axes: ros}\n"
               "      filters: [median: 5]\n"
               "    - name: rear\n"
               "      left: rear/left             # a stereo pair's folders\n"
               "      right: rear/right\n"
               "      calibration: rear/calib.txt\n"
               "    - name: side\n"
               "      frames: side.fifo           # raw frames, live\n"
               "      size: 848x480\n"
               "      intrinsics: [425, 425, 424, 240]\n"
               "      when_full: drop\n"
               "\n"
               "Options override the file. Filter options apply to cameras with no `filters`.\n"
               "Options about lenses, poses and topics apply only to a bag or a folder.\n"
               "Recordings alone give the same map on every run and device. Ctrl-C saves.\n"
               "\n"
               "Examples:\n"
               "  voxrig simulate -o room && voxrig rig room/rig.yaml -o room.html\n"
               "  voxrig rig drive.mcap --topic /front/depth --topic /rear/depth -o drive.vxm\n",
    .run = run,
};
