/* How a rig's cameras are doing, for a player that has started. */
#ifndef CLI_RIG_STATUS_H
#define CLI_RIG_STATUS_H

#include <voxrig/io/rig_player.h>

#include "cli.h"

/* The counts of all cameras together. */
vxr_rig_stats cli_rig_totals(vxr_rig_player *player);

/* On a terminal: a replay's bar, or a live rig's rates and losses. */
void cli_rig_line(const cli *cli, vxr_rig_player *player);

/* A row for each camera. The rates are the means over `seconds`, or with 0 the recent ones. */
void cli_rig_table(const cli *cli, vxr_rig_player *player, double seconds);

/* In its place for a player that `is_timed`: one line, and "integrate_ms". */
void cli_rig_summary(const cli *cli, vxr_rig_player *player);

/* The counts, for --json. */
void cli_rig_report(vxr_rig_player *player, double seconds);

#endif
