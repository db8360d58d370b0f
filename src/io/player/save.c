#include <voxrig/io/map_save.h>

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/formats/files/files.h"

typedef struct saving {
    const vxr_snapshot *snapshot; /* or these two */
    vxr_stream *stream;
    vxr_map *map;
    vxr_map_save_options options;
    vxr_map_write_options writing;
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

static vxr_status write_all(const saving *job, const char *const *paths, int count)
{
    vxr_status failure = VXR_OK;
    char causes[2048] = "";
    const char *failed = NULL;
    bool is_safe = job->options.needs_no_rescue || is_interim(job);
    for (int i = 0; i < count; i++) {
        const vxr_status status =
            write_file(job, rename_output(paths[i], is_partial(job), NULL).text);
        if (status) {
            vxr_append(causes, sizeof causes, "%s%s", failure ? "\n" : "", vxr_message());
            failure = status;
            failed = paths[i];
            continue;
        }
        is_safe |= vxr_path_has_extension(paths[i], ".vxm") || strcmp(paths[i], "-") == 0;
        if (job->options.ends_partial && !is_partial(job) && *vxr_path_extension(paths[i]))
            remove_partial(paths[i]);
    }
    if (!failed || is_safe)
        return failed ? vxr_fail(failure, "%s", causes) : VXR_OK;
    file_name rescued;
    if (rescue(job, failed, &rescued))
        return vxr_fail(failure, "%s\nThe map is safe in %s", causes, rescued.text);
    return vxr_fail(failure, "%s\nNor could it be rescued: %s", causes, vxr_message());
}

static vxr_status save(saving job, const char *const *paths, int count,
                       const vxr_map_save_options *options)
{
    VXR_REQUIRE(paths);
    for (int i = 0; i < count; i++)
        VXR_REQUIRE(paths[i]);
    VXR_TRY(VXR_READ_OPTIONS(&job.options, options));
    VXR_TRY(VXR_READ_OPTIONS(&job.writing, job.options.writing));
    job.writing.struct_size = sizeof job.writing;
    if (is_interim(&job))
        job.writing.listener.hear = NULL;
    return write_all(&job, paths, count);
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
