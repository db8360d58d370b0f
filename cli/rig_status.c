#include "rig_status.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 48
};

static vxr_rig_stats measure(vxr_rig_player *player, int camera, double seconds)
{
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    vxr_rig_player_measure(player, camera, &stats);
    if (seconds > 0)
        stats.rate = (double)stats.integrated / seconds;
    return stats;
}

vxr_rig_stats cli_rig_totals(vxr_rig_player *player)
{
    return measure(player, VXR_EVERY_CAMERA, 0);
}

void cli_rig_line(const cli *cli, vxr_rig_player *player)
{
    const vxr_rig_player_info *info = vxr_rig_player_describe(player);
    if (!info->is_live) {
        cli_progress(cli, "frames", vxr_rig_player_position(player), info->frames);
        return;
    }
    char line[512] = "";
    for (int i = 0; i < info->camera_count; i++) {
        const vxr_rig_stats stats = measure(player, i, 0);
        const size_t used = strlen(line);
        snprintf(line + used, sizeof line - used, "%s%.24s %.0f/s %.1f ms %" PRIu64 " lost",
                 i ? " | " : "", info->names[i], stats.rate, 1e3 * stats.latency_median,
                 stats.dropped + stats.unposed + stats.failed);
    }
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F)
            *c = '?';
    cli_status_line(cli, line);
}

void cli_rig_table(const cli *cli, vxr_rig_player *player, double seconds)
{
    const vxr_rig_player_info *info = vxr_rig_player_describe(player);
    int width = (int)strlen("camera");
    for (int i = 0; i < info->camera_count; i++) {
        const int length = (int)strnlen(info->names[i], LONGEST_NAME);
        width = length > width ? length : width;
    }
    cli_note(cli, "%-*s %8s %8s %8s %8s %9s %9s", width, "camera", "mapped", "dropped", "no pose",
             "a second", "median ms", "99% ms");
    for (int i = 0; i < info->camera_count; i++) {
        const vxr_rig_stats stats = measure(player, i, seconds);
        cli_note(cli, "%-*.*s %8" PRIu64 " %8" PRIu64 " %8" PRIu64 " %8.1f %9.2f %9.2f", width,
                 width, info->names[i], stats.integrated, stats.dropped, stats.unposed, stats.rate,
                 1e3 * stats.latency_median, 1e3 * stats.latency_p99);
    }
}

static double milliseconds_a_frame(const vxr_rig_stats *stats)
{
    return stats->integrated ? 1e3 * stats->mapping_seconds / (double)stats->integrated : 0;
}

void cli_rig_summary(const cli *cli, vxr_rig_player *player)
{
    const vxr_rig_stats totals = cli_rig_totals(player);
    cli_report_number("integrate_ms", milliseconds_a_frame(&totals));
    const uint64_t skipped =
        vxr_rig_player_skipped(player) + vxr_rig_player_bad(player) + totals.unposed;
    if (totals.mapping_seconds > 0 && totals.integrated)
        cli_note(cli, "%" PRIu64 " frames at %.3g ms each, %" PRIu64 " skipped", totals.integrated,
                 milliseconds_a_frame(&totals), skipped);
    else if (totals.integrated) /* --localise adds nothing to the map, so nothing was timed */
        cli_note(cli, "%" PRIu64 " frames, %" PRIu64 " skipped", totals.integrated, skipped);
}

static void report_counts(const vxr_rig_stats *stats)
{
    cli_report_count("frames", stats->integrated);
    cli_report_count("dropped", stats->dropped);
    cli_report_count("unposed", stats->unposed);
    cli_report_count("failed", stats->failed);
}

void cli_rig_report(vxr_rig_player *player, double seconds)
{
    const vxr_rig_player_info *info = vxr_rig_player_describe(player);
    const vxr_rig_stats totals = cli_rig_totals(player);
    cli_report_flag("live", info->is_live);
    report_counts(&totals);
    cli_report_count("skipped", vxr_rig_player_skipped(player));
    cli_report_count("bad", vxr_rig_player_bad(player));
    cli_report_number("seconds", seconds);
    cli_report_array("cameras");
    for (int i = 0; i < info->camera_count; i++) {
        const vxr_rig_stats stats = measure(player, i, seconds);
        cli_report_object(NULL);
        cli_report_text("name", info->names[i]);
        report_counts(&stats);
        cli_report_number("rate", stats.rate);
        cli_report_number("latency_median_ms", 1e3 * stats.latency_median);
        cli_report_number("latency_p99_ms", 1e3 * stats.latency_p99);
        cli_report_number("latency_max_ms", 1e3 * stats.latency_max);
        cli_report_close();
    }
    cli_report_close();
}
