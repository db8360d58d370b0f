#include <voxrig/io/map_save.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "io/formats/files/files.h"

typedef struct saving {
    const vxr_snapshot *snapshot;
    vxr_map_save_options options;
    vxr_map_write_options writing;
} saving;

/* Writes one output, under another extension than its own if one is given. */
static vxr_status write_as(const saving *job, const char *path, const char *extension)
{
    char name[PATH_MAX + 32];
    const char *own = vxr_path_extension(path);
    if (*own) {
        snprintf(name, sizeof name, "%.*s%s%s", (int)(own - path), path,
                 job->options.kind == VXR_SAVE_PARTIAL ? ".partial" : "",
                 extension ? extension : own);
        path = name;
    }
    VXR_TRY(vxr_map_file_write(path, job->snapshot, &job->writing));
    if (job->options.wrote)
        job->options.wrote(job->options.data, path);
    return VXR_OK;
}

static vxr_status write_all(const saving *job, const char *const *paths, int count)
{
    vxr_status failure = VXR_OK;
    char causes[2048] = "";
    const char *too_small = NULL;
    bool is_safe = job->options.needs_no_rescue || job->options.kind == VXR_SAVE_INTERIM;
    for (int i = 0; i < count; i++) {
        const vxr_status status = write_as(job, paths[i], NULL);
        if (status == VXR_OK) {
            is_safe |= vxr_path_has_extension(paths[i], ".vxm") || strcmp(paths[i], "-") == 0;
            continue;
        }
        vxr_append(causes, sizeof causes, "%s%s", failure ? "\n" : "", vxr_message());
        failure = status;
        if (status == VXR_ERROR_LIMIT)
            too_small = paths[i];
    }
    if (too_small && !is_safe && write_as(job, too_small, ".rescued.vxm") != VXR_OK)
        vxr_warn(job->writing.listener, "%s", vxr_message());
    return failure == VXR_OK ? VXR_OK : vxr_fail(failure, "%s", causes);
}

vxr_status vxr_map_save(const char *const *paths, int count, const vxr_snapshot *snapshot,
                        const vxr_map_save_options *options)
{
    VXR_REQUIRE(paths);
    VXR_REQUIRE(snapshot);
    for (int i = 0; i < count; i++)
        VXR_REQUIRE(paths[i]);
    saving job = {snapshot};
    VXR_TRY(VXR_READ_OPTIONS(&job.options, options));
    VXR_TRY(VXR_READ_OPTIONS(&job.writing, job.options.writing));
    job.writing.struct_size = sizeof job.writing;
    if (job.options.kind == VXR_SAVE_INTERIM)
        job.writing.listener.hear = NULL;
    return write_all(&job, paths, count);
}
