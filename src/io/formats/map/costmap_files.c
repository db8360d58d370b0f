/* A costmap as nav2's YAML file and PGM image. */
#include "costmap.h"

#include <limits.h>
#include <string.h>

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <voxrig/io/image_file.h>

#include "io/formats/files/files.h"
#include "io/formats/text/text.h"

typedef struct image_path {
    char text[PATH_MAX + 3 * NAME_MAX + sizeof ".pgm"];
} image_path;

/* YAML can only name a file whose name is UTF-8, so any other byte is spelt as %E9. */
static image_path image_path_for(const char *path)
{
    const char *name = vxr_path_name(path);
    image_path image;
    snprintf(image.text, sizeof image.text, "%.*s", (int)(name - path), path);
    const int32_t length = (int32_t)(vxr_path_extension(path) - name);
    for (int32_t at = 0, start = 0; at < length; start = at) {
        UChar32 letter;
        U8_NEXT((const uint8_t *)name, at, length, letter);
        for (int32_t i = start; i < at; i++)
            vxr_append(image.text, sizeof image.text, letter < 0 ? "%%%02X" : "%c",
                       (uint8_t)name[i]);
    }
    vxr_append(image.text, sizeof image.text, ".pgm");
    return image;
}

vxr_status vxr_costmap_check(const char *path)
{
    return vxr_output_check(image_path_for(path).text);
}

/* UTF-8 in double quotes. Only letters, digits and plain ASCII are left as they are. */
static void write_quoted(FILE *file, const char *text)
{
    const int32_t length = (int32_t)strlen(text);
    fputc('"', file);
    for (int32_t at = 0, start = 0; at < length; start = at) {
        UChar32 letter;
        U8_NEXT_OR_FFFD((const uint8_t *)text, at, length, letter);
        if (u_isalnum(letter) || (letter >= ' ' && letter <= '~' && !strchr("\"\\", letter)))
            fwrite(text + start, 1, (size_t)(at - start), file);
        else
            fprintf(file, letter > 0xFFFF ? "\\U%08x" : "\\u%04x", (unsigned)letter);
    }
    fputc('"', file);
}

static vxr_number_text metres(double voxels, double voxel)
{
    vxr_number_text result;
    vxr_format_c(result.text, sizeof result.text, "%.15g", voxels * voxel);
    return result;
}

static void describe_frame(FILE *file, const vxr_costmap_plan *plan)
{
    if (plan->follows_ground)
        fprintf(file, "# Heights from %s to %s m over the local ground, ",
                metres(fmax(plan->over_ground[0], 2 * plan->voxel), 1).text,
                metres(plan->over_ground[1], 1).text);
    else
        fprintf(file, "# Heights from %s to %s m ", metres(plan->band.first, plan->voxel).text,
                metres(plan->band.last + 1, plan->voxel).text);
    if (!plan->is_levelled) {
        fprintf(file, "along %s. Here x is the 3D map's %s, and y its %s.\n",
                vxr_axis_name(plan->axes.up), vxr_axis_name(plan->axes.x),
                vxr_axis_name(plan->axes.y));
        return;
    }
    double origin[3], q[4];
    char numbers[96];
    vxr_pose_to_quaternion(&plan->from_map, origin, q);
    vxr_format_c(numbers, sizeof numbers, "%.9f %.9f %.9f %.9f", q[0], q[1], q[2], q[3]);
    fprintf(file,
            "in a levelled frame with the same origin.\n"
            "# The 3D map's frame in it is qx qy qz qw: %s\n",
            numbers);
}

/* nav2 reads 205 as an occupancy of 50 / 255, which free_thresh must stay just below. */
static void describe(FILE *file, const char *image, const vxr_costmap_plan *plan)
{
    describe_frame(file, plan);
    fputs("image: ", file);
    write_quoted(file, image);
    fprintf(file,
            "\nmode: %s\nresolution: %s\norigin: [%s, %s, 0]\nnegate: 0\n"
            "occupied_thresh: 0.65\nfree_thresh: 0.196\n",
            plan->is_inflated ? "raw" : "trinary", vxr_number_format(plan->voxel).text,
            metres(plan->first_x, plan->voxel).text, metres(plan->first_y, plan->voxel).text);
}

/* Both files are written out before either takes its name, so a full disk leaves the old pair. */
vxr_status vxr_costmap_save(const char *path, const vxr_costmap_plan *plan)
{
    const image_path image = image_path_for(path);
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    describe(vxr_output_file(output), vxr_path_name(image.text), plan);
    const vxr_status status = fflush(vxr_output_file(output)) != 0
                                  ? vxr_file_failure("write", path)
                                  : vxr_image_file_write(image.text, &plan->cells);
    return vxr_output_finish(&output, status);
}
