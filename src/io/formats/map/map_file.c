/* Picks a map file's format, and checks the arguments once for all formats. */
#include "formats.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/option_names.h"
#include "io/formats/files/files.h"

#define DEFAULT_MAX_MEMORY ((size_t)4 << 30)

enum {
    SIGNATURE_BYTES = 32,
    /* The wordiest format, a ColorOcTree with nothing pruned, takes 4.6 times its blocks' size. */
    FILE_BYTES_PER_BYTE = 5,
};

typedef struct map_format {
    const char *extension;
    vxr_map_writer *write;
    const char *signature;
    vxr_map_reader *read;
} map_format;

static const map_format formats[] = {
    {"vxm", vxr_vxm_write, VXR_VXM_SIGNATURE, vxr_vxm_read},
    {"bt", vxr_bt_write, VXR_BT_SIGNATURE, vxr_bt_read},
    {"ot", vxr_ot_write, VXR_OT_SIGNATURE, vxr_ot_read},
    {"ply", vxr_centres_write},
    {"pcd", vxr_centres_write},
    {"csv", vxr_csv_write},
    {"yaml", vxr_costmap_write},
    {"yml", vxr_costmap_write},
    {"png", vxr_picture_write},
    {"html", vxr_page_write},
};

/* Reading */

static const map_format *format_of_bytes(const void *bytes, size_t size)
{
    for (size_t i = 0; i < VXR_COUNT_OF(formats); i++) {
        const char *signature = formats[i].signature;
        if (signature && size >= strlen(signature) && !memcmp(bytes, signature, strlen(signature)))
            return &formats[i];
    }
    return NULL;
}

const char *vxr_map_file_kind(const char *path)
{
    FILE *file = path && vxr_is_file(path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    char start[SIGNATURE_BYTES];
    const map_format *format = format_of_bytes(start, fread(start, 1, sizeof start, file));
    fclose(file);
    return format ? format->extension : NULL;
}

static vxr_status not_a_map(const char *name)
{
    return vxr_fail(
        VXR_ERROR_FORMAT,
        "%s is not a map: it is empty, or does not start as a .vxm, .bt or .ot file does", name);
}

static vxr_status read_options(vxr_map_read_options *local, const vxr_map_read_options *given)
{
    VXR_TRY(VXR_READ_OPTIONS(local, given));
    if (!local->max_memory)
        local->max_memory = DEFAULT_MAX_MEMORY;
    return VXR_OK;
}

vxr_status vxr_map_source_allocate(const vxr_map_source *source, vxr_snapshot **snapshot,
                                   double voxel, uint64_t blocks)
{
    if (blocks > source->options.max_memory / sizeof(vxr_block))
        return vxr_fail(VXR_ERROR_LIMIT,
                        "%s describes %llu blocks of voxels, which need more than the limit of %s; "
                        "if that is right, raise %s",
                        source->name, (unsigned long long)blocks,
                        vxr_bytes_text(source->options.max_memory).text,
                        VXR_OPTION(source->options.namer, "max_memory"));
    const vxr_status status = vxr_snapshot_create(snapshot, voxel, blocks);
    if (status != VXR_OK)
        return vxr_fail(status == VXR_ERROR_MEMORY ? status : VXR_ERROR_FORMAT, "%s: %s",
                        source->name, vxr_message());
    return VXR_OK;
}

vxr_status vxr_map_file_decode(const char *name, const void *bytes, size_t size,
                               vxr_snapshot **snapshot, const vxr_map_read_options *options)
{
    VXR_REQUIRE(name);
    VXR_REQUIRE_EMPTY(snapshot);
    vxr_map_source source = {.name = name, .bytes = bytes, .size = size};
    VXR_TRY(read_options(&source.options, options));
    if (size)
        VXR_REQUIRE(bytes);
    const map_format *format = format_of_bytes(bytes, size);
    if (!format)
        return not_a_map(name);

    vxr_status status = format->read(&source, snapshot);
    if (status == VXR_OK && vxr_snapshot_tidy(*snapshot) != VXR_OK)
        status = vxr_fail(VXR_ERROR_FORMAT, "%s is corrupt: %s", name, vxr_message());
    if (status != VXR_OK)
        vxr_snapshot_destroy(snapshot);
    return status;
}

vxr_status vxr_map_file_read(const char *path, vxr_snapshot **snapshot,
                             const vxr_map_read_options *options)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE_EMPTY(snapshot);
    vxr_map_read_options local;
    VXR_TRY(read_options(&local, options));
    /* A recording given by mistake may be very long, so its start alone must refuse it. */
    if (vxr_is_file(path) && !access(path, R_OK) && !vxr_map_file_kind(path))
        return not_a_map(path);

    const size_t limit = VXR_CLAMP(local.max_memory, 1 << 16, SIZE_MAX / 8) * FILE_BYTES_PER_BYTE;
    vxr_bytes bytes;
    char what[400];
    snprintf(what, sizeof what, "a map file within %s", VXR_OPTION(local.namer, "max_memory"));
    VXR_TRY(vxr_file_read(path, limit, what, &bytes));
    const vxr_status status =
        vxr_map_file_decode(vxr_input_name(path), bytes.data, bytes.size, snapshot, &local);
    vxr_free(bytes.data);
    return status;
}

/* Writing */

static vxr_status writer_for(const char *path, vxr_map_writer **write)
{
    const char *dot = strcmp(path, "-") == 0 ? ".vxm" : strrchr(path, '.');
    for (size_t i = 0; dot && i < VXR_COUNT_OF(formats); i++) {
        if (!strcasecmp(dot + 1, formats[i].extension)) {
            *write = formats[i].write;
            return VXR_OK;
        }
    }
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "%s does not name a map format; end it with .vxm, .bt, .ot, .ply, .pcd, .csv, "
                    ".yaml, .png or .html",
                    path);
}

vxr_status vxr_map_file_check(const char *path)
{
    VXR_REQUIRE(path);
    vxr_map_writer *write;
    VXR_TRY(writer_for(path, &write));
    VXR_TRY(vxr_output_check(path));
    return write == vxr_costmap_write ? vxr_costmap_check(path) : VXR_OK;
}

static vxr_status check_write_options(const vxr_map_write_options *options)
{
    if ((unsigned)options->up > VXR_UP_MINUS_Z)
        return vxr_fail(VXR_ERROR_ARGUMENT, "up is %d, which is no vxr_up", (int)options->up);
    const double low = options->band_low, high = options->band_high;
    if (!(low < high) && (low != 0 || high != 0))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the band runs from %g to %g; give the lower height first", low, high);
    const vxr_map_guesses *guesses = options->guesses;
    if (guesses && guesses->has_up &&
        !(fabs(hypot(hypot(guesses->up[0], guesses->up[1]), guesses->up[2]) - 1) < 1e-3))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the guesses' up is no unit vector; start them zeroed");
    if (options->path_count)
        VXR_REQUIRE(options->paths);
    for (size_t i = 0; i < options->path_count; i++) {
        const vxr_camera_path *path = &options->paths[i];
        if (path->count)
            VXR_REQUIRE(path->poses);
        for (size_t k = 0; k < path->count; k++)
            if (vxr_pose_check(&path->poses[k]) != VXR_OK)
                return vxr_fail(VXR_ERROR_ARGUMENT, "pose %zu of camera path %zu: %s", k, i,
                                vxr_message());
    }
    return VXR_OK;
}

static vxr_status write_map(const char *path, const vxr_saved_map *map,
                            const vxr_map_write_options *options)
{
    vxr_map_write_options local;
    VXR_TRY(VXR_READ_OPTIONS(&local, options));
    VXR_TRY(check_write_options(&local));
    vxr_map_writer *write;
    VXR_TRY(writer_for(path, &write));
    vxr_map_guesses for_this_file = {0};
    if (!local.guesses)
        local.guesses = &for_this_file;
    if (!local.title)
        local.title = vxr_path_name(path);
    return write(path, map, &local);
}

static vxr_saved_map saved_snapshot(const vxr_snapshot *snapshot)
{
    return (vxr_saved_map){snapshot->voxel, snapshot->rule, snapshot->frames, snapshot->count,
                           snapshot};
}

vxr_status vxr_map_file_write(const char *path, const vxr_snapshot *snapshot,
                              const vxr_map_write_options *options)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE(snapshot);
    VXR_TRY(vxr_snapshot_check(snapshot));
    const vxr_saved_map saved = saved_snapshot(snapshot);
    return write_map(path, &saved, options);
}

vxr_status vxr_map_file_save(const char *path, vxr_stream *stream, vxr_map *map,
                             const vxr_map_write_options *options)
{
    VXR_REQUIRE(path);
    vxr_block_list *list = NULL;
    VXR_TRY(vxr_map_list_blocks(stream, map, NULL, &list));
    const vxr_saved_map saved = {list->voxel, list->rule,   list->frames, list->count,
                                 NULL,        list->places, map,          stream};
    const vxr_status status = write_map(path, &saved, options);
    vxr_block_list_destroy(&list);
    return status;
}

vxr_status vxr_map_file_encode(FILE *file, const vxr_snapshot *snapshot)
{
    VXR_REQUIRE(file);
    VXR_REQUIRE(snapshot);
    VXR_TRY(vxr_snapshot_check(snapshot));
    const vxr_saved_map saved = saved_snapshot(snapshot);
    VXR_TRY(vxr_vxm_encode(file, &saved));
    return fflush(file) || ferror(file) ? vxr_file_failure("write", "the map") : VXR_OK;
}
