#include "map_outputs.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include <voxrig/io/mesh_file.h>
#include <voxrig/query.h>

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

static const char *parse_weight(const char *text, void *target)
{
    const double *weight = target;
    return cli_nonnegative(text, target) || *weight > VXR_MAX_MESH_WEIGHT
               ? "a number from 0 to " VXR_QUOTE(VXR_MAX_MESH_WEIGHT)
               : NULL;
}

const cli_option *cli_map_outputs_options(cli_map_outputs *outputs)
{
    *outputs = (cli_map_outputs){
        .options = *VXR_OPTIONS(vxr_map_write_options, .namer = cli_name_option,
                                .mesh = &outputs->meshing),
        .meshing = VXR_SIZED(vxr_mesh_options),
        .group = {
            {"-o", "OUT",
             ".vxm, .bt, .ot, .ply, .pcd, .csv, .yaml (nav2), .png or .html; may repeat",
             cli_append, &outputs->files},
            {"--mesh", "OUT", "the surface as triangles: .ply, .glb, .obj or .stl; may repeat",
             cli_append, &outputs->meshes},
            {"--min-weight", "W", "mesh only what weighs this much; a reading from 1 m is 1 (0.01)",
             parse_weight, &outputs->meshing.min_weight},
            {"--min-island", "AREA", "drop parts of the mesh under so many square metres (0)",
             cli_nonnegative, &outputs->meshing.min_island},
            {"--up", "AXIS", "x, y, z, -x, -y or -z, for .yaml, .png and .html (found), and .glb",
             parse_up, &outputs->options.up},
            {"--band", "LOW,HIGH",
             "the heights that .yaml covers (default: 0.1 to 1.5 m over the floor)", parse_band,
             &outputs->options},
            {"--level", NULL,
             "level the world by its floor: for .yaml, and from the start of --track", cli_flag,
             &outputs->options.level},
            {"--local-ground", NULL, "for .yaml: count --band from the ground, so ramps are free",
             cli_flag, &outputs->options.local_ground},
            {"--max-slope", "RISE", "of that ground, for each metre (0.2)", cli_positive,
             &outputs->options.max_slope},
            {"--inflation-radius", "METRES", "inflate .yaml as nav2 does, this far (0.55)",
             cli_positive, &outputs->options.inflation_radius},
            {"--inscribed-radius", "METRES", "inflate it for a robot of this radius (0.1)",
             cli_positive, &outputs->options.inscribed_radius},
            {"--cost-scaling-factor", "F", "inflate it with costs that fall this fast (10)",
             cli_positive, &outputs->options.cost_scaling_factor},
            {"--title", "TEXT", "the heading of the .html page", cli_text, &outputs->options.title},
        }};
    return outputs->group;
}

static int finish_check(const cli *cli, vxr_status status)
{
    return status == VXR_ERROR_ARGUMENT ? cli_wrong_usage(cli, "%s", vxr_message())
                                        : cli_finish(cli, status);
}

static int check_output(const cli *cli, const char *path)
{
    if (cli->json && !strcmp(path, "-"))
        return cli_wrong_usage(cli, "--json and -o - both want stdout; write the map to a file");
    return finish_check(cli, vxr_map_file_check(path));
}

bool cli_is_same_file(const char *one, const char *other)
{
    char paths[2][PATH_MAX];
    struct stat folders[2];
    snprintf(paths[0], sizeof paths[0], "%s", one);
    snprintf(paths[1], sizeof paths[1], "%s", other);
    return strcmp(basename(paths[0]), basename(paths[1])) == 0 &&
           stat(dirname(paths[0]), &folders[0]) == 0 && stat(dirname(paths[1]), &folders[1]) == 0 &&
           folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino;
}

static int check_mesh(const cli *cli, const cli_list *files, const char *path)
{
    for (int i = 0; i < files->count; i++)
        if (cli_is_same_file(path, files->items[i]))
            return cli_wrong_usage(cli, "%s cannot hold both the voxels (-o) and the mesh", path);
    return finish_check(cli, vxr_mesh_file_check(path));
}

/* The writer would refuse these too, but only when the whole map has been made. */
static int check_costmap(const cli *cli, const vxr_map_write_options *options)
{
    if (options->max_slope != 0 && !options->local_ground)
        return cli_wrong_usage(cli, "--max-slope needs --local-ground");
    if (options->max_slope > VXR_MAX_SLOPE)
        return cli_wrong_usage(
            cli, "--max-slope is a rise for each metre, at most %d, and no angle", VXR_MAX_SLOPE);
    if (options->inflation_radius != 0 && options->inscribed_radius > options->inflation_radius)
        return cli_wrong_usage(cli, "--inscribed-radius may be at most --inflation-radius");
    return CLI_DONE;
}

static bool has_extension(const cli_list *paths, const char *extension)
{
    for (int i = 0; i < paths->count; i++) {
        const char *dot = strrchr(paths->items[i], '.');
        if (dot && !strcasecmp(dot, extension))
            return true;
    }
    return false;
}

void cli_map_outputs_warn_if_idle(const cli *cli, const cli_map_outputs *outputs, bool levels_start)
{
    const vxr_map_write_options *given = &outputs->options;
    const cli_list *files = &outputs->files;
    const bool costmap = has_extension(files, ".yaml") || has_extension(files, ".yml");
    const bool page = has_extension(files, ".html"), view = page || has_extension(files, ".png");
    const bool mesh = view || outputs->meshes.count;
    const char *yaml = "a .yaml", *meshed = "a mesh, a .png or an .html";
    const struct {
        const char *flag;
        bool is_idle;
        const char *wanted;
    } rules[] = {
        {"--band", given->band_low < given->band_high && !costmap, yaml},
        {"--local-ground", given->local_ground && !costmap, yaml},
        {"--inflation-radius", given->inflation_radius != 0 && !costmap, yaml},
        {"--inscribed-radius", given->inscribed_radius != 0 && !costmap, yaml},
        {"--cost-scaling-factor", given->cost_scaling_factor != 0 && !costmap, yaml},
        {"--level", given->level && !costmap && !view && !levels_start,
         "a .yaml, and no tracking starts afresh"},
        {"--up", given->up && !costmap && !view && !has_extension(&outputs->meshes, ".glb"),
         "a .yaml, .png, .html or .glb"},
        {"--title", given->title && !page, "an .html"},
        {"--min-weight", outputs->meshing.min_weight != 0 && !mesh, meshed},
        {"--min-island", outputs->meshing.min_island != 0 && !mesh, meshed},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].is_idle)
            cli_warn(cli, "%s has no effect, since no output is %s", rules[i].flag,
                     rules[i].wanted);
}

bool cli_map_outputs_check(cli *cli, const cli_map_outputs *outputs)
{
    cli->exit_status = outputs->files.count || outputs->meshes.count
                           ? check_costmap(cli, &outputs->options)
                           : cli_wrong_usage(cli, "-o OUT is missing; or give --mesh OUT");
    for (int i = 0; i < outputs->files.count && cli->exit_status == CLI_DONE; i++)
        cli->exit_status = check_output(cli, outputs->files.items[i]);
    for (int i = 0; i < outputs->meshes.count && cli->exit_status == CLI_DONE; i++)
        cli->exit_status = check_mesh(cli, &outputs->files, outputs->meshes.items[i]);
    return cli->exit_status == CLI_DONE;
}

typedef struct saving {
    cli *cli;
    vxr_save_kind kind;
    size_t vertices, triangles;
} saving;

static void count_mesh(void *data, const vxr_mesh *mesh)
{
    saving *job = data;
    job->vertices = mesh->vertex_count;
    job->triangles = mesh->triangle_count;
    if (job->triangles)
        cli_note(job->cli, "a mesh of %zu vertices and %zu triangles", job->vertices,
                 job->triangles);
}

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
    saving job = {cli, kind};
    const vxr_map_save_options *options = VXR_OPTIONS(
        vxr_map_save_options, .kind = kind, .no_rescue = outputs->is_saved,
        .remove_partial = outputs->has_partial, .writing = writing,
        .wrote = is_final ? name_file : NULL, .data = &job, .meshes = outputs->meshes.items,
        .mesh_count = outputs->meshes.count, .meshed = is_final ? count_mesh : NULL);
    if (is_final)
        cli_report_array("outputs");
    const vxr_status status =
        outputs->map ? vxr_map_save(files->items, files->count, cli->stream, outputs->map, options)
                     : vxr_snapshot_save(files->items, files->count, outputs->snapshot, options);
    if (is_final)
        cli_report_close();
    if (is_final && outputs->meshes.count) {
        cli_report_count("vertices", job.vertices);
        cli_report_count("triangles", job.triangles);
    }
    return status;
}
