#include <voxrig/io/map_save.h>

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <voxrig/io/mesh_file.h>
#include <voxrig/map_surface.h>

#include "base/option_names.h"
#include "io/formats/files/files.h"

typedef struct saving {
    const vxr_snapshot *snapshot; /* or these two */
    vxr_stream *stream;
    vxr_map *map;
    vxr_map_save_options options;
    vxr_map_write_options writing;
    vxr_mesh *mesh; /* made for the first output that needs it */
} saving;

typedef struct file_name {
    char text[PATH_MAX + 32];
} file_name;

static bool is_interim(const saving *job)
{
    return job->options.kind == VXR_SAVE_INTERIM || job->options.kind == VXR_SAVE_INTERIM_PARTIAL;
}

/* With ".partial" before its extension, which `extension` replaces unless it is NULL. */
static file_name rename_output(const char *path, bool is_partial, const char *extension)
{
    file_name name;
    const char *own = vxr_path_extension(path);
    snprintf(name.text, sizeof name.text, "%.*s%s%s", (int)(own - path), path,
             is_partial && *own ? ".partial" : "", extension ? extension : own);
    return name;
}

static bool is_partial(const saving *job)
{
    return job->options.kind == VXR_SAVE_PARTIAL || job->options.kind == VXR_SAVE_INTERIM_PARTIAL;
}

static vxr_status write_file(const saving *job, const char *path)
{
    VXR_TRY(job->snapshot ? vxr_map_file_write(path, job->snapshot, &job->writing)
                          : vxr_map_file_save(path, job->stream, job->map, &job->writing));
    if (job->options.wrote)
        job->options.wrote(job->options.data, path);
    return VXR_OK;
}

static vxr_status make_mesh(saving *job)
{
    if (job->snapshot ? !vxr_snapshot_surface(job->snapshot, NULL) : !vxr_map_has_surface(job->map))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the map has no surface, only occupancy; map the recording again with %s",
                        VXR_OPTION_SET(job->writing.namer, "surface", "true"));
    VXR_TRY(job->snapshot ? vxr_snapshot_mesh(job->snapshot, &job->mesh, job->writing.mesh)
                          : vxr_map_mesh(job->stream, job->map, &job->mesh, job->writing.mesh));
    if (job->options.meshed)
        job->options.meshed(job->options.data, job->mesh);
    return VXR_OK;
}

static vxr_status explain_empty_mesh(const saving *job)
{
    vxr_option_namer *namer = job->writing.namer;
    vxr_mesh_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, job->writing.mesh));
    if (options.min_weight > 0 || options.min_island > 0)
        return vxr_fail(VXR_ERROR_FORMAT, "no surface is left by %s and %s",
                        VXR_OPTION(namer, "min_weight"), VXR_OPTION(namer, "min_island"));
    return vxr_fail(VXR_ERROR_FORMAT,
                    "the map has seen no surface; readings must lie within %s, and closer "
                    "together than the voxels",
                    VXR_OPTION(namer, "max_range"));
}

static vxr_status write_mesh(saving *job, const char *path)
{
    vxr_status status = job->mesh ? VXR_OK : make_mesh(job);
    if (job->mesh && !job->mesh->triangle_count)
        status = explain_empty_mesh(job);
    if (status != VXR_OK)
        return vxr_fail(status, "%s is not written: %s", path, vxr_message());
    VXR_TRY(vxr_mesh_file_write(path, job->mesh,
                                VXR_OPTIONS(vxr_mesh_write_options, .up = job->writing.up,
                                            .listener = job->writing.listener)));
    if (job->options.wrote)
        job->options.wrote(job->options.data, path);
    return VXR_OK;
}

static void remove_partial(const char *path)
{
    unlink(rename_output(path, true, NULL).text);
    if (vxr_path_has_extension(path, ".yaml") || vxr_path_has_extension(path, ".yml"))
        unlink(rename_output(path, true, ".pgm").text);
}

/* In a folder that others use too, so under a name that nothing has yet. */
static bool rescue_in(const saving *job, const char *folder, const char *output, file_name *rescued)
{
    static const char ending[] = ".rescued.vxm";
    const char *name = vxr_path_name(output);
    snprintf(rescued->text, sizeof rescued->text, "%s/%.*s-XXXXXX%s", folder,
             (int)(vxr_path_extension(name) - name), name, ending);
    const int file = mkostemps(rescued->text, sizeof ending - 1, O_CLOEXEC);
    if (file < 0)
        return false;
    close(file);
    if (write_file(job, rescued->text) == VXR_OK)
        return true;
    unlink(rescued->text);
    return false;
}

static bool rescue(const saving *job, const char *output, file_name *rescued)
{
    if (strcmp(output, "-") == 0)
        output = "map.vxm";
    *rescued = rename_output(output, is_partial(job), ".rescued.vxm");
    if (write_file(job, rescued->text) == VXR_OK)
        return true;
    const char *const folders[] = {".", getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t i = 0; i < VXR_COUNT_OF(folders); i++)
        if (folders[i] && *folders[i] && rescue_in(job, folders[i], output, rescued))
            return true;
    return false;
}

static vxr_status write_all(saving *job, const char *const *paths, int count)
{
    vxr_status failure = VXR_OK;
    char causes[2048] = "";
    const char *failed = NULL;
    bool is_safe = job->options.no_rescue || is_interim(job);
    for (int i = 0; i < count + job->options.mesh_count; i++) {
        const char *path = i < count ? paths[i] : job->options.meshes[i - count];
        const file_name name = rename_output(path, is_partial(job), NULL);
        const vxr_status status =
            i < count ? write_file(job, name.text) : write_mesh(job, name.text);
        if (status) {
            vxr_append(causes, sizeof causes, "%s%s", failure ? "\n" : "", vxr_message());
            failure = status;
            failed = path;
            continue;
        }
        is_safe |= vxr_path_has_extension(path, ".vxm") || strcmp(path, "-") == 0;
        if (job->options.remove_partial && !is_partial(job) && *vxr_path_extension(path))
            remove_partial(path);
    }
    if (!failed || is_safe)
        return failed ? vxr_fail(failure, "%s", causes) : VXR_OK;
    file_name rescued;
    if (rescue(job, failed, &rescued))
        return vxr_fail(failure, "%s\nThe map is safe in %s", causes, rescued.text);
    return vxr_fail(failure, "%s\nNor could it be rescued: %s", causes, vxr_message());
}

static vxr_status check_paths(const char *const *paths, int count)
{
    if (count < 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a map cannot be saved to %d files", count);
    for (int i = 0; i < count; i++) {
        VXR_REQUIRE(paths);
        VXR_REQUIRE(paths[i]);
    }
    return VXR_OK;
}

static vxr_status save(saving job, const char *const *paths, int count,
                       const vxr_map_save_options *options)
{
    VXR_TRY(VXR_READ_OPTIONS(&job.options, options));
    VXR_TRY(check_paths(paths, count));
    VXR_TRY(check_paths(job.options.meshes, job.options.mesh_count));
    VXR_TRY(VXR_READ_OPTIONS(&job.writing, job.options.writing));
    job.writing.struct_size = sizeof job.writing;
    if (is_interim(&job))
        job.writing.listener.hear = NULL;
    const vxr_status status = write_all(&job, paths, count);
    vxr_mesh_destroy(&job.mesh);
    return status;
}

vxr_status vxr_map_save(const char *const *paths, int count, vxr_stream *stream, vxr_map *map,
                        const vxr_map_save_options *options)
{
    VXR_REQUIRE(map);
    return save((saving){.stream = stream, .map = map}, paths, count, options);
}

vxr_status vxr_snapshot_save(const char *const *paths, int count, const vxr_snapshot *snapshot,
                             const vxr_map_save_options *options)
{
    VXR_REQUIRE(snapshot);
    return save((saving){.snapshot = snapshot}, paths, count, options);
}
