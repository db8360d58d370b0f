/* What `map`, `rig` and `demo` share: running a player, and saving its map whatever happens. */
#ifndef CLI_PLAYING_H
#define CLI_PLAYING_H

#include "map_options.h"
#include "map_outputs.h"
#include "recording_options.h"

/* It points into itself, so it must stay where it is. */
typedef struct cli_playing {
    cli *cli;

    /* For a replay: a failure or Ctrl-C ends all, and leaves a partial map; and one line sums it
     * up. Otherwise Ctrl-C is a proper end, and each camera has a row. */
    bool is_one_job;

    const char *input, *trajectory;
    cli_map_outputs outputs;
    cli_map_options mapping;
    cli_recording recording;
    double save_every, status_every, duration;

    vxr_snapshot *resumed; /* until the map is made of it */
    vxr_rig_player *player;
    vxr_map *map;
} cli_playing;

/* All of `map` or `rig`, from the arguments to the exit status. `operand` names the input. */
int cli_play_input(cli *cli, const char *operand, bool is_one_job);

/* Reads the map of --resume, if any, before the player opens: a surface in it wants colour. */
vxr_status cli_read_resumed(cli_playing *playing);

/* Runs playing->player if `status`, that of opening it, allows. Saves the map, frees both, and
 * returns the exit status. */
int cli_play(cli_playing *playing, vxr_status status);

#endif
