/* Maps to files and bytes, and back. */
#include "options.h"

FUNCTION(map_file_read)
{
    const char *path;
    vxr_map_read_options options = {sizeof options, .listener = mailbox, .namer = name_argument};
    PARSE("yk", &path, &options.max_memory);
    vxr_snapshot *snapshot = NULL;
    if (!CALL(vxr_map_file_read(path, &snapshot, &options)))
        return NULL;
    return capsule_of_snapshot(snapshot);
}

/* The bytes are those of a map that once fitted in memory, so no limit applies. */
FUNCTION(map_file_decode)
{
    const char *bytes;
    Py_ssize_t size;
    PARSE("y#", &bytes, &size);
    const vxr_map_read_options options = {sizeof options, SIZE_MAX, mailbox};
    vxr_snapshot *snapshot = NULL;
    if (!CALL(vxr_map_file_decode("the pickled map", bytes, (size_t)size, &snapshot, &options)))
        return NULL;
    return capsule_of_snapshot(snapshot);
}

FUNCTION(map_file_encode)
{
    vxr_snapshot *snapshot;
    PARSE("O&", to_snapshot, &snapshot);
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    if (!file)
        return PyErr_NoMemory();
    PyObject *vxm = CALL(vxr_map_file_encode(file, snapshot)) ? bytes_of(bytes, size) : NULL;
    fclose(file);
    free(bytes);
    return vxm;
}

/* From a tuple of (name, is_lidar, the bytes of poses), which keeps what they point to. */
static bool read_paths(PyObject *given, size_t count, vxr_camera_path *paths, bool *is_lidar)
{
    for (size_t i = 0; i < count; i++) {
        Py_ssize_t size;
        if (!PyArg_ParseTuple(PyTuple_GetItem(given, (Py_ssize_t)i), "yO&y#", &paths[i].name,
                              to_bool, &is_lidar[i], &paths[i].poses, &size))
            return false;
        paths[i].count = (size_t)size / sizeof(vxr_pose);
    }
    return true;
}

/* Returns what it guessed, as bytes to pass to the next save; the first is given None. */
FUNCTION(map_save)
{
    vxr_stream *stream;
    vxr_map *map;
    const char *path;
    vxr_map_write_options options;
    vxr_mesh_options meshing;
    PyObject *given_paths, *given_guesses;
    PARSE("O&O&yO&O&O!O", to_stream, &stream, to_map, &map, &path, to_map_write_options, &options,
          to_mesh_options, &meshing, &PyTuple_Type, &given_paths, &given_guesses);
    vxr_map_guesses guesses = {0};
    if (given_guesses != Py_None && !copy_bytes(given_guesses, &guesses, sizeof guesses))
        return NULL;
    options.guesses = &guesses;
    options.mesh = &meshing;
    options.listener = mailbox;
    options.namer = name_argument;

    options.path_count = (size_t)PyTuple_Size(given_paths);
    vxr_camera_path *paths = PyMem_Calloc(options.path_count, sizeof *paths + sizeof(bool));
    if (!paths)
        return PyErr_NoMemory();
    bool *is_lidar = (bool *)(paths + options.path_count);
    options.paths = paths;
    options.path_is_lidar = is_lidar;
    const bool is_saved = read_paths(given_paths, options.path_count, paths, is_lidar) &&
                          CALL(vxr_map_file_save(path, stream, map, &options));
    PyMem_Free(paths);
    return is_saved ? bytes_of(&guesses, sizeof guesses) : NULL;
}

PyMethodDef map_file_functions[] = {
    ENTRY(map_file_read), ENTRY(map_file_decode), ENTRY(map_file_encode), ENTRY(map_save), {0}};
