/* The end of a job that made a map: several outputs, written so that the work is not lost. */
#ifndef VOXRIG_IO_MAP_SAVE_H
#define VOXRIG_IO_MAP_SAVE_H

#include <voxrig/io/map_file.h>

VXR_BEGIN_API

typedef enum vxr_save_kind {
    VXR_SAVE_WHOLE = 0,
    VXR_SAVE_PARTIAL, /* the job failed: kitchen.bt is left alone, and kitchen.partial.bt written */
    VXR_SAVE_INTERIM, /* the job goes on: there are no warnings, and no rescue */
    VXR_SAVE_INTERIM_PARTIAL, /* the same under the partial names, for a job that may still fail */
} vxr_save_kind;

typedef struct vxr_map_save_options {
    size_t struct_size;
    vxr_save_kind kind;
    bool no_rescue;      /* the map came from a file, so a failed output loses nothing */
    bool remove_partial; /* each output that is written takes its partial file away */
    const vxr_map_write_options *writing;
    void (*wrote)(void *data, const char *path); /* told of each file; may be NULL */
    void *data;

    /* More outputs, for vxr_mesh_file_write. They share one mesh, made as writing->mesh says. */
    const char *const *meshes;
    int mesh_count;
    void (*meshed)(void *data, const vxr_mesh *mesh); /* shown that mesh; may be NULL */
} vxr_map_save_options;

/* Tries every path as vxr_map_file_save does, whatever becomes of the others, and fails with all
 * their messages. If one fails and no .vxm holds the map, it is rescued: as kitchen.rescued.vxm
 * beside that output, or else in the current folder, $TMPDIR, /var/tmp or /tmp. Blocks. */
vxr_status vxr_map_save(const char *const *paths, int count, vxr_stream *stream, vxr_map *map,
                        const vxr_map_save_options *options);

/* The same, as vxr_map_file_write does. */
vxr_status vxr_snapshot_save(const char *const *paths, int count, const vxr_snapshot *snapshot,
                             const vxr_map_save_options *options);

VXR_END_API

#endif
