#include "map_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *parse_hit(const char *text, void *target)
{
    const double *value = target;
    return cli_number(text, target) || *value <= 0.5 || *value >= 1 ? "above 0.5 and below 1"
                                                                    : NULL;
}

static const char *parse_miss(const char *text, void *target)
{
    const double *value = target;
    return cli_number(text, target) || *value <= 0 || *value >= 0.5 ? "above 0 and below 0.5"
                                                                    : NULL;
}

const cli_option *cli_map_options_group(cli_map_options *options)
{
    *options = (cli_map_options){
        .map = VXR_SIZED(vxr_map_options),
        .rays = VXR_SIZED(vxr_ray_options),
        .group =
            {
                {"--voxel", "METRES", "the edge of a voxel (0.05)", cli_positive,
                 &options->map.voxel},
                {"--max-range", "METRES", "longer rays are cut here and mark no hit (5)",
                 cli_positive, &options->rays.max_range},
                {"--margin", "METRES",
                 "free nothing this close to a hit, to spare a floor seen from low down (0)",
                 cli_nonnegative, &options->rays.margin},
                {"--hit", "P", "how likely a voxel with a reading is occupied (0.7)", parse_hit,
                 &options->map.hit},
                {"--miss", "P", "how likely a voxel that a ray passes is occupied (0.4)",
                 parse_miss, &options->map.miss},
                {"--resume", "MAP", "go on with a saved map: .vxm, .bt or .ot", cli_text,
                 &options->resume},
                {"--max-memory", "SIZE", "stop and save when the map would pass this, such as 512M",
                 cli_bytes, &options->map.max_memory},
            },
    };
    return options->group;
}

vxr_status cli_map_open(cli *cli, const cli_map_options *options, vxr_map **map)
{
    if (!options->resume)
        return vxr_map_create(map, cli->device, &options->map);
    vxr_snapshot *saved = NULL;
    VXR_TRY(
        vxr_map_file_read(options->resume, &saved,
                          VXR_OPTIONS(vxr_map_read_options, .max_memory = options->map.max_memory,
                                      .listener = cli_listener(cli), .namer = cli_name_option)));
    const vxr_status status = vxr_map_restore(map, cli->device, saved, &options->map);
    vxr_snapshot_destroy(&saved);
    return status ? vxr_fail(status, "cannot resume %s: %s", options->resume, vxr_message())
                  : VXR_OK;
}

static vxr_status report_and_save(cli *cli, vxr_map *map, const cli_map_outputs *outputs,
                                  cli_map_state state)
{
    vxr_map_stats summary = VXR_SIZED(vxr_map_stats);
    VXR_TRY(vxr_map_measure(cli->stream, map, &summary));
    cli_report_number("voxel", summary.voxel);
    cli_report_count("occupied", summary.occupied);
    cli_report_count("free", summary.free);
    cli_report_count("blocks", summary.blocks);
    cli_report_count("memory", summary.memory - summary.spare_memory);
    cli_report_count("working_memory", summary.working_memory + summary.spare_memory);
    if (state == CLI_MAP_PARTIAL && !summary.blocks)
        return VXR_OK;
    cli_note(cli, "%" PRIu64 " occupied and %" PRIu64 " free voxels of %g m", summary.occupied,
             summary.free, summary.voxel);
    if (!summary.occupied)
        cli_warn(cli, "no voxel is occupied; check the depth scale and --max-range");

    vxr_snapshot *snapshot = NULL;
    VXR_TRY(vxr_map_snapshot(cli->stream, map, &snapshot));
    const vxr_status status = cli_map_outputs_write(cli, outputs, snapshot, state);
    vxr_snapshot_destroy(&snapshot);
    return status;
}

vxr_status cli_map_conclude(cli *cli, vxr_map *map, const cli_map_outputs *outputs,
                            vxr_status status)
{
    if (!status)
        return report_and_save(cli, map, outputs, CLI_MAP_WHOLE);
    char cause[4096];
    snprintf(cause, sizeof cause, "%s", vxr_message());
    if (map && report_and_save(cli, map, outputs, CLI_MAP_PARTIAL))
        cli_warn(cli, "the map so far cannot be saved: %s", vxr_message());
    return vxr_fail(status, "%s", cause);
}
