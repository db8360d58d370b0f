/* A map as a PNG image: frames the view, and draws its layers in turn. */
#include "picture.h"

#include <voxrig/io/image_file.h>

enum {
    WIDTH = 1600, /* at most; the picture is cropped to the map */
    HEIGHT = 1200,
    MARGIN = 56,
    LARGEST_VOXEL = 40, /* pixels */
    MOST_VOXELS = 1 << 23,
};

typedef struct extent {
    float left, right, bottom, top;
} extent;

static void take_in(extent *bounds, const vxr_view *view, vxr_vector place)
{
    const float x = vxr_dot(place, view->right), y = vxr_dot(place, view->top);
    *bounds = (extent){fminf(bounds->left, x - 1), fmaxf(bounds->right, x + 1),
                       fminf(bounds->bottom, y - 1), fmaxf(bounds->top, y + 1)};
}

static vxr_status frame(vxr_picture *picture, const vxr_map_write_options *options)
{
    const vxr_shell *shell = &picture->shell;
    extent bounds = {INFINITY, -INFINITY, INFINITY, -INFINITY};
    const vxr_drawn_mesh *mesh = &picture->mesh;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        if (vxr_dot(vxr_vertex_normal(&mesh->vertices[i]), picture->view.toward_eye) > 0)
            take_in(&bounds, &picture->view, mesh->vertices[i].place);
    for (size_t i = 0; !mesh->triangle_count && i < shell->count; i++)
        if (vxr_view_shows(&picture->view, &shell->voxels[i]))
            take_in(&bounds, &picture->view, vxr_centre_of(&shell->voxels[i]));
    for (size_t i = 0; i < options->path_count; i++)
        for (size_t k = 0; k < options->paths[i].count; k++)
            take_in(&bounds, &picture->view, vxr_shell_place(shell, &options->paths[i].poses[k]));
    if (bounds.left > bounds.right)
        take_in(&bounds, &picture->view, (vxr_vector){0});

    const float across = bounds.right - bounds.left, down = bounds.top - bounds.bottom;
    const float scale =
        fminf(fminf((WIDTH - 2 * MARGIN) / across, (HEIGHT - 2 * MARGIN) / down), LARGEST_VOXEL);
    const int width = VXR_MAX((int)lrintf(across * scale) + 2 * MARGIN, WIDTH / 2);
    const int height = VXR_MAX((int)lrintf(down * scale) + 2 * MARGIN, HEIGHT / 2);
    picture->scale = scale;
    picture->left = (bounds.left + bounds.right - width / scale) / 2;
    picture->top = (bounds.bottom + bounds.top + height / scale) / 2;
    return vxr_pixels_create(&picture->pixels, width, height, VXR_U8C3);
}

/* Colours from a camera have their own shadows already. */
static vxr_status draw_solids(const vxr_picture *picture)
{
    vxr_canvas canvas;
    vxr_status status = vxr_canvas_create(&canvas, picture);
    if (status == VXR_OK && picture->mesh.triangle_count)
        vxr_canvas_draw_mesh(&canvas);
    else if (status == VXR_OK)
        status = vxr_canvas_draw_voxels(&canvas);
    if (status == VXR_OK)
        vxr_canvas_develop(&canvas, picture->mesh.is_coloured ? 0.45F : 0.7F);
    vxr_free(canvas.samples);
    return status;
}

static vxr_status draw(vxr_picture *picture, const char *path, const vxr_saved_map *map,
                       const vxr_map_write_options *options)
{
    picture->view = vxr_view_choose(&picture->shell, options);
    const vxr_mesh_setting setting = {path, &picture->shell, &picture->view, options, SIZE_MAX};
    VXR_TRY(vxr_drawn_mesh_create(&picture->mesh, map, &setting));
    if (!picture->mesh.triangle_count)
        VXR_TRY(vxr_shell_colours(&picture->shell, map, &picture->voxel_colours));
    VXR_TRY(frame(picture, options));
    vxr_picture_draw_ground(picture);
    VXR_TRY(draw_solids(picture));
    for (size_t i = 0; i < options->path_count; i++)
        vxr_picture_draw_path(picture, &options->paths[i], vxr_is_lidar_path(options, i),
                              vxr_path_colours[i % VXR_PATH_COLOURS]);
    vxr_picture_draw_scale(picture);
    return VXR_OK;
}

vxr_status vxr_picture_write(const char *path, const vxr_saved_map *map,
                             const vxr_map_write_options *options)
{
    vxr_picture picture = {0};
    vxr_states states;
    VXR_TRY(vxr_states_create(&states, map));
    vxr_status status = vxr_shell_create(&picture.shell, &states, MOST_VOXELS);
    vxr_states_destroy(&states);
    if (status == VXR_OK)
        status = draw(&picture, path, map, options);
    if (status == VXR_OK)
        status = vxr_image_file_write(path, &picture.pixels);
    if (status == VXR_OK && !picture.shell.count && !picture.mesh.triangle_count)
        vxr_warn(options->listener, "%s shows no voxels, as none is occupied", path);
    vxr_free(picture.voxel_colours);
    vxr_drawn_mesh_destroy(&picture.mesh);
    vxr_pixels_destroy(&picture.pixels);
    vxr_shell_destroy(&picture.shell);
    return status;
}
