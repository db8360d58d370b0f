/* A map as one HTML file: the sources under page/, with the map put in where they say {{name}}. */
#include "view.h"

#include <string.h>

#include "io/formats/text/text.h"

enum {
    MOST_VOXELS = 3000000, /* 40 MB of page */
    MOST_POSES = 4000,     /* of one path */
};

static const char template[] = {
#include "page_bytes.h"
    0};

_Static_assert(sizeof(vxr_surface_voxel) == 10, "page/scene.js reads ten bytes a voxel");

static void write_base64(FILE *file, const uint8_t *bytes, size_t size)
{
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

static void write_vector(FILE *file, const char *before, vxr_vector vector)
{
    char text[80];
    vxr_format_c(text, sizeof text, "[%.7g,%.7g,%.7g]", vector.x, vector.y, vector.z);
    fprintf(file, "%s%s", before, text);
}

static void write_path(FILE *file, const vxr_surface *surface, const vxr_camera_path *path,
                       size_t index)
{
    fputs(index ? ",\n{\"name\":" : "\n{\"name\":", file);
    vxr_write_quoted(file, path->name ? path->name : "");
    write_vector(file, ",\"colour\":", vxr_path_colours[index % VXR_PATH_COLOURS]);
    fputs(",\"poses\":[", file);
    const size_t count = VXR_MIN(path->count, MOST_POSES);
    for (size_t i = 0; i < count; i++) {
        const vxr_pose *pose = &path->poses[i ? i * (path->count - 1) / (count - 1) : 0];
        const double(*matrix)[4] = pose->matrix;
        write_vector(file, i ? ",[" : "[", vxr_surface_place(surface, pose));
        write_vector(file, ",", (vxr_vector){matrix[0][0], matrix[1][0], matrix[2][0]});
        write_vector(file, ",", (vxr_vector){matrix[0][2], matrix[1][2], matrix[2][2]});
        fputc(']', file);
    }
    fputs("]}", file);
}

static void write_description(FILE *file, const vxr_snapshot *snapshot, const vxr_surface *surface,
                              const vxr_map_write_options *options)
{
    const vxr_view view = vxr_view_choose(surface, options);
    uint64_t occupied, free_voxels;
    vxr_snapshot_count(snapshot, &occupied, &free_voxels);
    fputs("{\"title\":", file);
    vxr_write_quoted(file, options->title);
    fprintf(file,
            ",\n\"occupied\":%llu,\"free\":%llu,\"mapVoxel\":%s,\"voxel\":%s,\"origin\":[%d,%d,%d]",
            (unsigned long long)occupied, (unsigned long long)free_voxels,
            vxr_number_format(snapshot->voxel).text, vxr_number_format(surface->voxel).text,
            surface->origin[0], surface->origin[1], surface->origin[2]);
    write_vector(file, ",\n\"up\":", view.up);
    write_vector(file, ",\"towardEye\":", view.toward_eye);
    fprintf(file, ",\n\"colourRange\":[%s,%s],\"colours\":", vxr_number_format(view.low).text,
            vxr_number_format(view.high).text);
    for (int i = 0; i < VXR_HEIGHT_COLOURS; i++)
        write_vector(file, i ? "," : "[", vxr_height_colours[i]);
    fputs("],\n\"paths\":[", file);
    for (size_t i = 0; i < options->path_count; i++)
        write_path(file, surface, &options->paths[i], i);
    fputs("]}", file);
}

/* Copies the template from *at up to the marker, and moves past that. */
static void write_until(FILE *file, const char **at, const char *marker)
{
    const char *found = strstr(*at, marker);
    fwrite(*at, 1, (size_t)(found - *at), file);
    *at = found + strlen(marker);
}

vxr_status vxr_page_write(const char *path, const vxr_snapshot *snapshot,
                          const vxr_map_write_options *options)
{
    vxr_surface surface;
    VXR_TRY(vxr_surface_create(&surface, snapshot, MOST_VOXELS));
    vxr_output *output = NULL;
    vxr_status status = vxr_output_create(&output, path);
    if (status == VXR_OK) {
        FILE *file = vxr_output_file(output);
        const char *at = template;
        write_until(file, &at, "{{description}}");
        write_description(file, snapshot, &surface, options);
        write_until(file, &at, "{{voxels}}");
        write_base64(file, (const uint8_t *)surface.voxels, surface.count * sizeof *surface.voxels);
        fputs(at, file);
        status = vxr_output_finish(&output, VXR_OK);
    }
    if (status == VXR_OK && surface.voxel != snapshot->voxel)
        vxr_warn(options->listener,
                 "%s shows voxels of %g m, as the map is too large for a page at %g m", path,
                 surface.voxel, snapshot->voxel);
    vxr_surface_destroy(&surface);
    return status;
}
