/* A robot from its URDF, its filter, and its joints in a rig. */
#include "binding.h"

OBJECT_KIND(robot, vxr_robot_destroy)
OBJECT_KIND(self_filter, vxr_self_filter_destroy)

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
static PyObject *tuple_of_robot(vxr_robot *robot)
{
    PyObject *capsule = capsule_of(&robot_kind, robot, NULL);
    if (!capsule)
        return NULL;
    const vxr_robot_info *info = vxr_robot_describe(robot);
    return Py_BuildValue("NNNN", capsule, PyLong_FromVoidPtr(robot),
                         list_of_names(info->link_names, info->link_count),
                         list_of_names(info->joint_names, info->joint_count));
}

FUNCTION(urdf_read)
{
    const char *path;
    vxr_urdf_options options = {sizeof options, .listener = mailbox};
    PARSE("ydy", &path, &options.padding, &options.packages);
    vxr_robot *robot = NULL;
    return CALL(vxr_urdf_read(path, &robot, &options)) ? tuple_of_robot(robot) : NULL;
}

FUNCTION(sim_room_arm)
{
    PARSE("");
    vxr_robot *robot = NULL;
    return CALL(vxr_sim_room_arm(&robot)) ? tuple_of_robot(robot) : NULL;
}

FUNCTION(sim_joints)
{
    vxr_robot *robot;
    double time, values[VXR_MAX_ROBOT_LINKS];
    PARSE("O&d", to_robot, &robot, &time);
    if (!CALL(vxr_sim_joints(robot, time, values)))
        return NULL;
    return copy_of_rows(values, (size_t)vxr_robot_describe(robot)->joint_count, sizeof *values);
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

/* It keeps its arguments alive. Its calls take the address of a pose for each link. */
FUNCTION(self_filter_create)
{
    vxr_device *device;
    vxr_robot *robot;
    PARSE("O&O&", to_device, &device, to_robot, &robot);
    vxr_self_filter *filter = NULL;
    if (!CALL(vxr_self_filter_create(&filter, device, robot)))
        return NULL;
    return capsule_of(&self_filter_kind, filter, arguments);
}

FUNCTION(self_filter_mask)
{
    vxr_stream *stream;
    vxr_self_filter *filter;
    void *links;
    vxr_camera *camera;
    vxr_image depth, mask;
    optional_pose pose;
    PARSE("O&O&O&O&KO&K", to_stream, &stream, to_self_filter, &filter, to_address, &links,
          to_camera, &camera, &depth.id, to_pose, &pose, &mask.id);
    return none_if(CALL(vxr_self_filter_depth(stream, filter, links, camera, depth, pose.given,
                                              (vxr_image){0}, mask)));
}

FUNCTION(self_filter_points)
{
    vxr_stream *stream;
    vxr_self_filter *filter;
    void *links;
    vxr_buffer points;
    optional_pose pose;
    PARSE("O&O&O&KO&", to_stream, &stream, to_self_filter, &filter, to_address, &links, &points.id,
          to_pose, &pose);
    return none_if(CALL(vxr_self_filter_points(stream, filter, links, points, pose.given)));
}

FUNCTION(self_filter_clear)
{
    vxr_stream *stream;
    vxr_self_filter *filter;
    void *links;
    vxr_map *map;
    PARSE("O&O&O&O&", to_stream, &stream, to_self_filter, &filter, to_address, &links, to_map,
          &map);
    return none_if(CALL(vxr_self_filter_clear(stream, filter, links, map)));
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

PyMethodDef robot_functions[] = {ENTRY(urdf_read),          ENTRY(sim_room_arm),
                                 ENTRY(sim_joints),         ENTRY(robot_pose_links),
                                 ENTRY(self_filter_create), ENTRY(self_filter_mask),
                                 ENTRY(self_filter_points), ENTRY(self_filter_clear),
                                 ENTRY(rig_add_joints),     {0}};
