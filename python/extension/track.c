/* A tracker, and what a rig's tracker finds. */
#include <pthread.h>
#include <stdlib.h>

#include "options.h"

PyObject *tuple_of_tracked(const vxr_tracked *found)
{
    return Py_BuildValue("sdNdddii", vxr_track_state_name(found->state), found->time,
                         bytes_of_pose(&found->pose), found->quality, found->residual,
                         found->constraint, found->blind_directions, found->sensor);
}

static PyObject *list_of_tracked(const vxr_tracked *found, size_t count)
{
    PyObject *all = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; all && i < count; i++) {
        PyObject *one = tuple_of_tracked(&found[i]);
        if (!one || PyList_SetItem(all, (Py_ssize_t)i, one) < 0)
            Py_CLEAR(all);
    }
    return all;
}

/* A tracker */

OBJECT_KIND(tracker, vxr_tracker_destroy)

FUNCTION(tracker_create)
{
    PyObject *device_capsule, *map_capsule;
    vxr_track_options options;
    PARSE("OOO&", &device_capsule, &map_capsule, to_track_options, &options);
    options.listener = mailbox;
    vxr_device *device;
    vxr_map *map = NULL;
    vxr_tracker *tracker = NULL;
    if (!to_device(device_capsule, &device) ||
        (map_capsule != Py_None && !to_map(map_capsule, &map)) ||
        !CALL(vxr_tracker_create(&tracker, device, map, &options)))
        return NULL;
    return capsule_of(&tracker_kind, tracker, device_capsule);
}

static PyObject *track(vxr_stream *stream, vxr_tracker *tracker, const vxr_track_frame *frame)
{
    vxr_tracked found = VXR_SIZED(vxr_tracked);
    return CALL(vxr_track(stream, tracker, frame, &found)) ? tuple_of_tracked(&found) : NULL;
}

FUNCTION(track_depth)
{
    vxr_stream *stream;
    vxr_tracker *tracker;
    vxr_track_frame frame;
    PARSE("O&O&O&O&KO&K", to_stream, &stream, to_tracker, &tracker, to_track_frame, &frame,
          to_camera, &frame.camera, &frame.depth.id, to_camera_or_none, &frame.colour_camera,
          &frame.colour.id);
    return track(stream, tracker, &frame);
}

/* The library corrects a sweep in place, so it gets a copy of the caller's in `corrected`. */
FUNCTION(track_points)
{
    vxr_stream *stream;
    vxr_tracker *tracker;
    vxr_track_frame frame;
    vxr_buffer corrected;
    PARSE("O&O&O&KKK", to_stream, &stream, to_tracker, &tracker, to_track_frame, &frame,
          &frame.points.id, &frame.point_times.id, &corrected.id);
    if (corrected.id) {
        if (!CALL(vxr_buffer_copy(stream, frame.points, corrected)))
            return NULL;
        frame.points = corrected;
    }
    return track(stream, tracker, &frame);
}

/* A rig's results. Its thread must never wait for the GIL, so they wait here to be taken. */

enum {
    MOST_UNTAKEN = 1 << 17
};

typedef struct vxr_track_log {
    pthread_mutex_t lock;
    size_t count; /* since the last were taken; beyond the limit, each replaces the oldest */
    vxr_tracked *ring;
} vxr_track_log;

static void free_track_log(vxr_track_log **log)
{
    pthread_mutex_destroy(&(*log)->lock);
    free((*log)->ring);
    free(*log);
}

OBJECT_KIND(track_log, free_track_log)

void log_tracked(void *track_log, const vxr_tracked *found)
{
    vxr_track_log *log = track_log;
    pthread_mutex_lock(&log->lock);
    log->ring[log->count++ % MOST_UNTAKEN] = *found;
    pthread_mutex_unlock(&log->lock);
}

FUNCTION(track_log_create)
{
    PARSE("");
    vxr_track_log *log = malloc(sizeof *log);
    vxr_tracked *ring = malloc(MOST_UNTAKEN * sizeof *ring);
    if (!log || !ring) {
        free(log);
        free(ring);
        return PyErr_NoMemory();
    }
    *log = (vxr_track_log){PTHREAD_MUTEX_INITIALIZER, .ring = ring};
    return capsule_of(&track_log_kind, log, NULL);
}

/* Returns the results and how many older ones were dropped. They are copied out first, since making
 * objects may run a finaliser that waits for the rig. */
FUNCTION(track_log_take)
{
    vxr_track_log *log;
    PARSE("O&", to_track_log, &log);
    pthread_mutex_lock(&log->lock);
    const size_t count = log->count < MOST_UNTAKEN ? log->count : MOST_UNTAKEN;
    const size_t dropped = log->count - count;
    vxr_tracked *taken = malloc((count + 1) * sizeof *taken);
    for (size_t i = 0; taken && i < count; i++)
        taken[i] = log->ring[(dropped + i) % MOST_UNTAKEN];
    if (taken)
        log->count = 0;
    pthread_mutex_unlock(&log->lock);
    if (!taken)
        return PyErr_NoMemory();
    PyObject *all = list_of_tracked(taken, count);
    free(taken);
    return Py_BuildValue("Nk", all, dropped);
}

PyMethodDef track_functions[] = {ENTRY(tracker_create), ENTRY(track_depth),
                                 ENTRY(track_points),   ENTRY(track_log_create),
                                 ENTRY(track_log_take), {0}};
