/* A robot from its URDF, and its joints in a rig. */
#include "binding.h"

OBJECT_KIND(robot, vxr_robot_destroy)

static PyObject *list_of_names(const char *const *names, int count)
{
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *name = PyUnicode_FromString(names[i]);
        if (!name || PyList_SetItem(list, i, name) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* The robot, its address for a rig's options, and the names of its links and joints. */
FUNCTION(urdf_read)
{
    const char *path;
    vxr_urdf_options options = {sizeof options, .listener = mailbox};
    PARSE("ydy", &path, &options.padding, &options.packages);
    vxr_robot *robot = NULL;
    if (!CALL(vxr_urdf_read(&robot, path, &options)))
        return NULL;
    PyObject *capsule = capsule_of(&robot_kind, robot, NULL);
    if (!capsule)
        return NULL;
    const vxr_robot_info *info = vxr_robot_describe(robot);
    return Py_BuildValue("NNNN", capsule, PyLong_FromVoidPtr(robot),
                         list_of_names(info->link_names, info->link_count),
                         list_of_names(info->joint_names, info->joint_count));
}

FUNCTION(robot_pose_links)
{
    vxr_robot *robot;
    PyObject *given;
    PARSE("O&O", to_robot, &robot, &given);
    const vxr_robot_info *info = vxr_robot_describe(robot);
    double values[VXR_MAX_ROBOT_LINKS];
    if (!copy_bytes(given, values, (size_t)info->joint_count * sizeof *values))
        return NULL;
    vxr_pose *links = PyMem_Malloc((size_t)info->link_count * sizeof *links);
    if (!links)
        return PyErr_NoMemory();
    PyObject *poses = CALL(vxr_robot_pose_links(robot, values, links))
                          ? bytes_of(links, (size_t)info->link_count * sizeof *links)
                          : NULL;
    PyMem_Free(links);
    return poses;
}

/* From a list of (name, value). */
FUNCTION(rig_add_joints)
{
    vxr_rig *rig;
    double time, values[VXR_MAX_ROBOT_LINKS];
    const char *names[VXR_MAX_ROBOT_LINKS];
    PyObject *pairs;
    PARSE("O&dO!", to_rig, &rig, &time, &PyList_Type, &pairs);
    const Py_ssize_t count = PyList_Size(pairs);
    if (!is_within_limit(count, VXR_MAX_ROBOT_LINKS, "joints"))
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_ParseTuple(PyList_GetItem(pairs, i), "sd", &names[i], &values[i]))
            return NULL;
    return none_if(CALL(vxr_rig_add_joints(rig, time, names, values, (int)count)));
}

PyMethodDef robot_functions[] = {
    ENTRY(urdf_read), ENTRY(robot_pose_links), ENTRY(rig_add_joints), {0}};
