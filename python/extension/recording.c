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
    for (int i = 0; sensors && i < count; i++)
        put_item(&sensors, i, tuple_of_sensor(vxr_recording_sensor(recording, i)));
    return Py_BuildValue("Nk", sensors, vxr_recording_total(recording));
}

static PyObject *text_or_none(const char *text)
{
    return text ? PyUnicode_DecodeFSDefault(text) : none();
}

static PyObject *tuple_of_summary(const vxr_recording_summary *summary)
{
    PyObject *sensors = PyTuple_New(summary->sensor_count);
    for (int i = 0; sensors && i < summary->sensor_count; i++)
        put_item(&sensors, i, tuple_of_sensor(summary->sensors[i]));
    PyObject *topics = sensors ? PyTuple_New(summary->topic_count) : NULL;
    for (int i = 0; topics && i < summary->topic_count; i++) {
        const vxr_topic *topic = summary->topics[i];
        put_item(&topics, i,
                 Py_BuildValue("NNk", text_or_none(topic->name), text_or_none(topic->type),
                               topic->messages));
    }
    const bool has_times = summary->timed && summary->frames;
    return Py_BuildValue("skkNNNNN", summary->layout, summary->frames, summary->posed_frames,
                         has_times ? Py_BuildValue("dd", summary->start, summary->end) : none(),
                         PyBool_FromLong(summary->cut_off), sensors, topics,
                         text_or_none(summary->obstacle));
}

FUNCTION(recording_summarise)
{
    const char *path;
    recording_choice choice;
    PARSE("yO&", &path, to_recording_choice, &choice);
    vxr_recording_summary *summary = NULL;
    if (!CALL(vxr_recording_summary_create(&summary, path, &choice.options)))
        return NULL;
    PyObject *facts = tuple_of_summary(summary);
    vxr_recording_summary_destroy(&summary);
    return facts;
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

PyMethodDef recording_functions[] = {ENTRY(recording_open),      ENTRY(recording_describe),
                                     ENTRY(recording_summarise), ENTRY(recording_next),
                                     ENTRY(recording_skipped),   {0}};
