#include "map_outputs.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *parse_up(const char *text, void *target)
{
    static const char *const names[] = {"auto", "x", "y", "z", "-x", "-y", "-z"};
    const char *name = text + (text[0] == '+' && text[1] != '-');
    for (int up = VXR_UP_AUTO; up <= VXR_UP_MINUS_Z; up++) {
        if (!strcasecmp(name, names[up])) {
            *(vxr_up *)target = (vxr_up)up;
            return NULL;
        }
    }
    return "auto, x, y, z, -x, -y or -z";
}

static const char *parse_band(const char *text, void *target)
{
    vxr_map_write_options *options = target;
    char *comma, *end;
    options->band_low = strtod(text, &comma);
    if (comma != text && *comma == ',') {
        options->band_high = strtod(comma + 1, &end);
        if (end != comma + 1 && !*end && options->band_low < options->band_high)
            return NULL;
    }
    return "two heights in metres with the lower first, such as 0.1,1.5";
}

const cli_option *cli_map_outputs_options(cli_map_outputs *outputs, bool required)
{
    *outputs = (cli_map_outputs){
        .options = *VXR_OPTIONS(vxr_map_write_options, .namer = cli_name_option),
        .group = {
            {"-o", "OUT",
             ".vxm, .bt, .ot, .ply, .pcd, .csv, .yaml (nav2), .png or .html; may repeat",
             cli_append, &outputs->files, required},
            {"--up", "AXIS", "x, y, z, -x, -y or -z, for .yaml, .png and .html (default: found)",
             parse_up, &outputs->options.up},
            {"--band", "LOW,HIGH",
             "the heights that .yaml covers (default: 0.1 to 1.5 m over the floor)", parse_band,
             &outputs->options},
            {"--level", NULL, "for .yaml: turn a tilted world until its floor is level", cli_flag,
             &outputs->options.level},
            {"--title", "TEXT", "the heading of the .html page", cli_text, &outputs->options.title},
        }};
    return outputs->group;
}

static int check_output(const cli *cli, const char *path)
{
    if (cli->json && !strcmp(path, "-"))
        return cli_wrong_usage(cli, "--json and -o - both want stdout; write the map to a file");
    const vxr_status status = vxr_map_file_check(path);
    if (status == VXR_ERROR_ARGUMENT)
        return cli_wrong_usage(cli, "%s", vxr_message());
    return cli_finish(cli, status);
}

bool cli_map_outputs_check(cli *cli, const cli_map_outputs *outputs)
{
    cli->exit_status = CLI_DONE;
    for (int i = 0; i < outputs->files.count && cli->exit_status == CLI_DONE; i++)
        cli->exit_status = check_output(cli, outputs->files.items[i]);
    return cli->exit_status == CLI_DONE;
}

typedef struct saving {
    cli *cli;
    vxr_save_kind kind;
} saving;

static void name_file(void *data, const char *path)
{
    const saving *job = data;
    if (job->kind == VXR_SAVE_PARTIAL)
        cli_warn(job->cli, "the map is incomplete; what there is of it is in %s", path);
    else if (strcmp(path, "-") != 0)
        cli_note(job->cli, "wrote %s", path);
    cli_report_text(NULL, path);
}

vxr_status cli_map_outputs_write(cli *cli, cli_map_outputs *outputs, vxr_save_kind kind)
{
    const bool is_final = kind == VXR_SAVE_WHOLE || kind == VXR_SAVE_PARTIAL;
    const cli_list *files = &outputs->files;
    vxr_map_write_options *writing = &outputs->options;
    writing->listener = cli_listener(cli);
    writing->notes = cli_note_listener(cli);
    writing->guesses = &outputs->guesses;
    const vxr_map_save_options *options =
        VXR_OPTIONS(vxr_map_save_options, .kind = kind, .needs_no_rescue = outputs->is_saved,
                    .ends_partial = outputs->has_partial, .writing = writing,
                    .wrote = is_final ? name_file : NULL, .data = &(saving){cli, kind});
    if (is_final)
        cli_report_array("outputs");
    const vxr_status status =
        outputs->map ? vxr_map_save(files->items, files->count, cli->stream, outputs->map, options)
                     : vxr_snapshot_save(files->items, files->count, outputs->snapshot, options);
    if (is_final)
        cli_report_close();
    return status;
}
