/* Image files, and frames one after another. */
#include "binding.h"

/* A writer that is let go of without frame_writer_finish was given up. */
typedef struct vxr_frame_sink {
    vxr_frame_writer *writer;
    uint64_t count;
} vxr_frame_sink;

static void frame_sink_destroy(vxr_frame_sink **sink)
{
    if ((*sink)->writer)
        (void)vxr_frame_writer_finish(&(*sink)->writer, VXR_ERROR_IO);
    free(*sink);
}

OBJECT_KIND(frame_sink, frame_sink_destroy)
OBJECT_KIND(frame_reader, vxr_frame_reader_close)

PyObject *copy_of_pixels(const vxr_pixels *pixels)
{
    if (!pixels->data)
        return none();
    const size_t row = (size_t)pixels->width * vxr_format_size(pixels->format);
    const size_t pitch = pixels->pitch ? pixels->pitch : row;
    PyObject *copy = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)row * pixels->height);
    for (size_t y = 0; copy && y < (size_t)pixels->height; y++)
        memcpy(PyByteArray_AsString(copy) + y * row, (const char *)pixels->data + y * pitch, row);
    return Py_BuildValue("N(iii)", copy, pixels->width, pixels->height, pixels->format);
}

static PyObject *take_pixels(vxr_pixels *pixels)
{
    PyObject *copy = copy_of_pixels(pixels);
    vxr_pixels_destroy(pixels);
    return copy;
}

FUNCTION(image_file_read)
{
    const char *path;
    PARSE("y", &path);
    vxr_pixels pixels = {0};
    return CALL(vxr_image_file_read(path, &pixels)) ? take_pixels(&pixels) : NULL;
}

FUNCTION(image_file_write)
{
    const char *path;
    vxr_pixels pixels;
    PARSE("yO&", &path, to_pixels, &pixels);
    return none_if(CALL(vxr_image_file_write(path, &pixels)));
}

FUNCTION(disparity_to_kitti)
{
    vxr_pixels disparity, encoded = {0};
    size_t lost = 0;
    PARSE("O&", to_pixels, &disparity);
    if (!CALL(vxr_disparity_to_kitti(&disparity, &encoded, &lost)))
        return NULL;
    return Py_BuildValue("Nk", take_pixels(&encoded), lost);
}

FUNCTION(disparity_to_preview)
{
    vxr_pixels disparity, picture = {0};
    PARSE("O&", to_pixels, &disparity);
    return CALL(vxr_disparity_to_preview(&disparity, &picture, NULL)) ? take_pixels(&picture)
                                                                      : NULL;
}

FUNCTION(frame_reader_open)
{
    const char *path;
    vxr_frame_reader_options options = {sizeof options, .listener = mailbox};
    PARSE("y(ii)z", &path, &options.width, &options.height, &options.layout);
    vxr_frame_reader *reader = NULL;
    if (!CALL(vxr_frame_reader_open(&reader, path, &options)))
        return NULL;
    return capsule_of(&frame_reader_kind, reader, arguments);
}

FUNCTION(frame_reader_stop)
{
    vxr_frame_reader *reader;
    PARSE("O&", to_frame_reader, &reader);
    vxr_frame_reader_stop(reader);
    return none();
}

/* The next frame's planes; none at the end. */
FUNCTION(frame_reader_read)
{
    vxr_frame_reader *reader;
    PARSE("O&", to_frame_reader, &reader);
    vxr_frame frame = {0};
    bool got = false;
    PyObject *planes = NULL;
    if (CALL(vxr_frame_reader_read(reader, &frame, &got)))
        planes = PyTuple_New(got ? frame.plane_count : 0);
    for (int i = 0; planes && got && i < frame.plane_count; i++)
        put_item(&planes, i, copy_of_pixels(&frame.planes[i]));
    vxr_frame_destroy(&frame);
    return planes;
}

/* From a tuple of pixels. */
static int to_frame(PyObject *given, void *target)
{
    vxr_frame *frame = target;
    const Py_ssize_t count = PyTuple_Size(given);
    if (count < 0 || !is_within_limit(count, VXR_MAX_PLANES, "planes in a frame"))
        return false;
    *frame = (vxr_frame){.plane_count = (int)count};
    for (int i = 0; i < frame->plane_count; i++)
        if (!to_pixels(PyTuple_GetItem(given, i), &frame->planes[i]))
            return false;
    return true;
}

FUNCTION(frame_writer_create)
{
    const char *path;
    vxr_frames_info info = VXR_SIZED(vxr_frames_info);
    PARSE("yO&zi", &path, to_frame, &info.shape, &info.tags, &info.bits);
    vxr_frame_sink *sink = calloc(1, sizeof *sink);
    PyObject *capsule = sink ? capsule_of(&frame_sink_kind, sink, NULL) : PyErr_NoMemory();
    if (capsule &&
        !CALL(vxr_frame_writer_create(&sink->writer, path, &info,
                                      VXR_OPTIONS(vxr_frame_writer_options, .listener = mailbox))))
        Py_CLEAR(capsule);
    return capsule;
}

FUNCTION(frame_writer_write)
{
    vxr_frame_sink *sink;
    vxr_frame frame;
    PARSE("O&O&", to_frame_sink, &sink, to_frame, &frame);
    frame.index = sink->count++;
    return none_if(CALL(vxr_frame_writer_write(sink->writer, &frame)));
}

FUNCTION(frame_writer_finish)
{
    vxr_frame_sink *sink;
    PARSE("O&", to_frame_sink, &sink);
    return none_if(CALL(vxr_frame_writer_finish(&sink->writer, VXR_OK)));
}

PyMethodDef image_file_functions[] = {ENTRY(image_file_read),
                                      ENTRY(image_file_write),
                                      ENTRY(disparity_to_kitti),
                                      ENTRY(disparity_to_preview),
                                      ENTRY(frame_reader_open),
                                      ENTRY(frame_reader_stop),
                                      ENTRY(frame_reader_read),
                                      ENTRY(frame_writer_create),
                                      ENTRY(frame_writer_write),
                                      ENTRY(frame_writer_finish),
                                      {0}};
