/* Recordings, frame by frame. */
#include "options.h"

OBJECT_KIND(recording, vxr_recording_close)

int to_recording_choice(PyObject *given, void *target)
{
    recording_choice *choice = target;
    PyObject *keywords, *lens, *topics;
    if (!PyArg_ParseTuple(given, "OOO!", &keywords, &lens, &PyTuple_Type, &topics) ||
        !to_recording_options(keywords, &choice->options) ||
        (lens != Py_None && !to_intrinsics(lens, &choice->intrinsics)))
        return false;
    const Py_ssize_t count = PyTuple_Size(topics);
    if (!is_within_limit(count, MOST_NAMED_SENSORS, "topics"))
        return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(topics, i), "s", &choice->topics[i]))
            return false;
    choice->options.intrinsics = lens == Py_None ? NULL : &choice->intrinsics;
    choice->options.topics = count ? choice->topics : NULL;
    choice->options.topic_count = (int)count;
    choice->options.listener = mailbox;
    choice->options.namer = name_argument;
    return true;
}

static PyObject *tuple_of_sensor(const vxr_sensor *sensor)
{
    return Py_BuildValue("NikiNNdNNN", PyUnicode_DecodeFSDefault(sensor->name), sensor->kind,
                         sensor->frames, sensor->format, tuple_of_intrinsics(&sensor->intrinsics),
                         sensor->stereo ? tuple_of_pair(sensor->stereo) : none(),
                         sensor->depth_scale, bytes_of_pose(sensor->mounting),
                         sensor->colour_intrinsics ? tuple_of_intrinsics(sensor->colour_intrinsics)
                                                   : none(),
                         bytes_of_pose(sensor->colour_mounting));
}

FUNCTION(recording_open)
{
    const char *path;
    recording_choice choice;
    PARSE("yO&", &path, to_recording_choice, &choice);
    vxr_recording *recording = NULL;
    if (!CALL(vxr_recording_open(&recording, path, &choice.options)))
        return NULL;
    return capsule_of(&recording_kind, recording, arguments);
}

FUNCTION(recording_describe)
{
    vxr_recording *recording;
    PARSE("O&", to_recording, &recording);
    const int count = vxr_recording_sensor_count(recording);
    PyObject *sensors = PyTuple_New(count);
    for (int i = 0; sensors && i < count; i++) {
        PyObject *sensor = tuple_of_sensor(vxr_recording_sensor(recording, i));
        if (!sensor || PyTuple_SetItem(sensors, i, sensor) < 0)
            Py_CLEAR(sensors);
    }
    return Py_BuildValue("Nk", sensors, vxr_recording_total(recording));
}

/* Packed, with its width, height and format; or None. */
static PyObject *copy_of_pixels(const vxr_pixels *pixels)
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

FUNCTION(recording_next)
{
    vxr_recording *recording;
    PARSE("O&", to_recording, &recording);
    const vxr_recorded_frame *frame = NULL;
    if (!CALL(vxr_recording_next(recording, &frame)))
        return NULL;
    if (!frame)
        return none();
    const vxr_observation *seen = frame->observation;
    return Py_BuildValue(
        "NidNN{sNsNsNsNsN}{sNsNsNsNsN}", PyUnicode_DecodeFSDefault(frame->name), frame->sensor,
        frame->time, bytes_of_pose(&frame->pose), bytes_of_pose(seen->colour_pose), "depth",
        copy_of_pixels(&seen->depth), "left", copy_of_pixels(&seen->left), "right",
        copy_of_pixels(&seen->right), "colour", copy_of_pixels(&seen->colour), "mask",
        copy_of_pixels(&seen->mask), "points",
        copy_of_rows(seen->points, seen->point_count, sizeof(float[3])), "mask",
        copy_of_rows(seen->point_mask, seen->point_count, 1), "colour",
        copy_of_rows(seen->point_colours, seen->point_count, 3), "times",
        copy_of_rows(seen->point_times, seen->point_count, sizeof(float)), "motion",
        copy_of_rows(seen->motion, seen->motion_count, sizeof *seen->motion));
}

FUNCTION(recording_skipped)
{
    vxr_recording *recording;
    PARSE("O&", to_recording, &recording);
    return Py_BuildValue("kk", vxr_recording_skipped(recording), vxr_recording_bad(recording));
}

PyMethodDef recording_functions[] = {ENTRY(recording_open),
                                     ENTRY(recording_describe),
                                     ENTRY(recording_next),
                                     ENTRY(recording_skipped),
                                     {0}};
