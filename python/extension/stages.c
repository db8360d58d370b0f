/* A Python function as a stage of a rig. It runs on the rig's thread, which takes the GIL for it.
 */
#include "binding.h"

/* The function returns the frame's pose or None, and whether to leave the frame out; or, if the
 * stage failed, the message as bytes. */
static vxr_status take_verdict(PyObject *verdict, vxr_rig_frame *frame)
{
    if (verdict && PyBytes_Check(verdict))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s", PyBytes_AsString(verdict));
    optional_pose pose;
    if (!verdict ||
        !PyArg_ParseTuple(verdict, "O&O&", to_pose, &pose, to_bool, &frame->is_left_out)) {
        PyErr_WriteUnraisable(NULL);
        return vxr_fail(VXR_ERROR_ARGUMENT, "a stage could not be run");
    }
    frame->is_posed = pose.given;
    if (pose.given)
        frame->pose = *pose.given;
    return VXR_OK;
}

vxr_status run_stage(void *function, vxr_stream *stream, vxr_rig_frame *frame)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *verdict = PyObject_CallFunction(
        function, "NdNN(KKKKKK)k", capsule_of_lent_stream(stream), frame->time,
        bytes_of_pose(frame->is_posed ? &frame->pose : NULL),
        frame->camera ? tuple_of_intrinsics(vxr_camera_intrinsics(frame->camera)) : none(),
        frame->depth.id, frame->colour.id, frame->mask.id, frame->points.id,
        frame->known_moving.id | frame->known_moving_points.id,
        frame->found_moving.id | frame->found_moving_points.id, frame->point_count);
    const vxr_status status = take_verdict(verdict, frame);
    Py_XDECREF(verdict);
    PyGILState_Release(state);
    return status;
}
