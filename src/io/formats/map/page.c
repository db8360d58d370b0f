/* A map as one HTML file: the sources under page/, with the map put in where they say {{name}}. */
#include "drawn_mesh.h"
#include "voxel_colours.h"

#include <math.h>
#include <string.h>

#include <jansson.h>

#include <voxrig/io/names.h>

enum {
    MOST_VOXELS = 3000000,     /* 40 MB of page */
    MOST_TRIANGLES = 2500000,  /* 75 MB */
    MOST_STATE_BLOCKS = 60000, /* 11 MB */
    MOST_POSES = 4000,         /* of one path */
};

static const char template[] = {
#include "page_bytes.h"
    0};

_Static_assert(sizeof(vxr_shell_voxel) == 10, "page/scene.js reads ten bytes a voxel");
_Static_assert(sizeof(vxr_drawn_vertex) == 20, "page/scene.js reads twenty bytes a vertex");
_Static_assert(sizeof(vxr_state_block) == 140, "page/slice.js reads 140 bytes a block");

typedef struct page {
    double voxel; /* the map's own */
    uint64_t occupied, free;
    vxr_shell shell;
    vxr_view view;
    vxr_drawn_mesh mesh;
    vxr_surface_colour *voxel_colours;
    vxr_states states; /* for the slice */
} page;

static void write_base64(FILE *file, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint8_t three[3] = {0};
        const size_t count = VXR_MIN(size - at, 3);
        memcpy(three, bytes + at, count);
        const unsigned bits = (unsigned)(three[0] << 16 | three[1] << 8 | three[2]);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', file);
    }
}

/* jansson's calls pass a failure on as NULL, so only the whole description needs checking. */

static json_t *describe_text(const char *text)
{
    char valid[1024];
    vxr_name_to_utf8(valid, sizeof valid, text ? text : "");
    return json_string(valid);
}

/* JSON has no NaN, and a pose that holds one must not cost the page. */
static json_t *describe_number(double value)
{
    return json_real(isfinite(value) ? value : 0);
}

static json_t *describe_vector(vxr_vector vector)
{
    return json_pack("[ooo]", describe_number(vector.x), describe_number(vector.y),
                     describe_number(vector.z));
}

static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *describe_path(const vxr_shell *shell, const vxr_map_write_options *options,
                             size_t index)
{
    const vxr_camera_path *path = &options->paths[index];
    json_t *poses = json_array();
    const size_t count = VXR_MIN(path->count, MOST_POSES);
    for (size_t i = 0; i < count; i++) {
        const vxr_pose *pose = &path->poses[i ? i * (path->count - 1) / (count - 1) : 0];
        const double(*matrix)[4] = pose->matrix;
        poses = append(
            poses,
            json_pack("[ooo]", describe_vector(vxr_shell_place(shell, pose)),
                      describe_vector((vxr_vector){matrix[0][0], matrix[1][0], matrix[2][0]}),
                      describe_vector((vxr_vector){matrix[0][2], matrix[1][2], matrix[2][2]})));
    }
    return json_pack("{so sb so so}", "name", describe_text(path->name), "lidar",
                     vxr_is_lidar_path(options, index), "colour",
                     describe_vector(vxr_path_colours[index % VXR_PATH_COLOURS]), "poses", poses);
}

static json_t *describe(const page *shown, const vxr_map_write_options *options)
{
    const vxr_shell *shell = &shown->shell;
    const vxr_view view = shown->view;
    json_t *colours = json_array(), *paths = json_array();
    for (int i = 0; i < VXR_HEIGHT_COLOURS; i++)
        colours = append(colours, describe_vector(vxr_height_colours[i]));
    for (size_t i = 0; i < options->path_count; i++)
        paths = append(paths, describe_path(shell, options, i));
    return json_pack("{so sI sI sf sf sf sb s[iii] so so s[oo] so so}", "title",
                     describe_text(options->title), "occupied", (json_int_t)shown->occupied, "free",
                     (json_int_t)shown->free, "mapVoxel", shown->voxel, "voxel", shell->voxel,
                     "sliceVoxel", shown->states.voxel, "hasColour", shown->mesh.is_coloured,
                     "origin", shell->origin[0], shell->origin[1], shell->origin[2], "up",
                     describe_vector(view.up), "towardEye", describe_vector(view.toward_eye),
                     "colourRange", describe_number(view.low), describe_number(view.high),
                     "colours", colours, "paths", paths);
}

/* Inside <script>, a name that holds "</script>" would end the element. */
static int write_in_script(const char *json, size_t size, void *file)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(json[i], file);
    }
    return 0;
}

/* Takes over the description. */
static vxr_status write_description(FILE *file, json_t *description)
{
    const size_t flags = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10);
    const int failed = json_dump_callback(description, write_in_script, file, flags);
    json_decref(description);
    return failed ? vxr_fail(VXR_ERROR_MEMORY, "out of host memory for the page") : VXR_OK;
}

/* Copies the template from *at up to the marker, and moves past that. */
static void write_until(FILE *file, const char **at, const char *marker)
{
    const char *found = strstr(*at, marker);
    fwrite(*at, 1, (size_t)(found - *at), file);
    *at = found + strlen(marker);
}

static vxr_status gather(page *shown, const char *path, const vxr_saved_map *map,
                         const vxr_map_write_options *options)
{
    vxr_states *states = &shown->states;
    VXR_TRY(vxr_states_create(states, map));
    for (size_t i = 0; i < states->count; i++) {
        const vxr_state_block *block = &states->blocks[i];
        shown->occupied += (uint64_t)vxr_count_bits(block->occupied);
        shown->free += (uint64_t)vxr_count_bits(block->free);
    }
    VXR_TRY(vxr_shell_create(&shown->shell, states, MOST_VOXELS));
    while (states->count > MOST_STATE_BLOCKS)
        vxr_states_coarsen(states);
    shown->view = vxr_view_choose(&shown->shell, options);
    const vxr_mesh_setting setting = {path, &shown->shell, &shown->view, options, MOST_TRIANGLES};
    VXR_TRY(vxr_drawn_mesh_create(&shown->mesh, map, &setting));
    return shown->mesh.triangle_count
               ? VXR_OK
               : vxr_shell_colours(&shown->shell, map, &shown->voxel_colours);
}

static vxr_status write_page(const page *shown, const char *path,
                             const vxr_map_write_options *options)
{
    const vxr_drawn_mesh *mesh = &shown->mesh;
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    FILE *file = vxr_output_file(output);
    const char *at = template;
    write_until(file, &at, "{{description}}");
    const vxr_status status = write_description(file, describe(shown, options));
    write_until(file, &at, "{{voxels}}");
    write_base64(file, shown->shell.voxels, shown->shell.count * sizeof(vxr_shell_voxel));
    write_until(file, &at, "{{paints}}");
    if (shown->voxel_colours)
        write_base64(file, shown->voxel_colours, shown->shell.count * sizeof(vxr_surface_colour));
    write_until(file, &at, "{{vertices}}");
    write_base64(file, mesh->vertices, mesh->vertex_count * sizeof *mesh->vertices);
    write_until(file, &at, "{{triangles}}");
    write_base64(file, mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
    write_until(file, &at, "{{states}}");
    write_base64(file, shown->states.blocks, shown->states.count * sizeof(vxr_state_block));
    fputs(at, file);
    return vxr_output_finish(&output, status);
}

vxr_status vxr_page_write(const char *path, const vxr_saved_map *map,
                          const vxr_map_write_options *options)
{
    page shown = {map->voxel};
    vxr_status status = gather(&shown, path, map, options);
    if (status == VXR_OK)
        status = write_page(&shown, path, options);
    if (status == VXR_OK && shown.shell.voxel != map->voxel)
        vxr_warn(options->listener,
                 "%s shows voxels of %g m, as the map is too large for a page at %g m", path,
                 shown.shell.voxel, map->voxel);
    vxr_free(shown.voxel_colours);
    vxr_drawn_mesh_destroy(&shown.mesh);
    vxr_shell_destroy(&shown.shell);
    vxr_states_destroy(&shown.states);
    return status;
}
