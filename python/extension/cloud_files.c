#include "binding.h"

FUNCTION(cloud_file_read)
{
    const char *path;
    PARSE("y", &path);
    vxr_point_cloud *cloud = NULL;
    if (!CALL(vxr_cloud_file_read(path, &cloud)))
        return NULL;
    PyObject *parts =
        Py_BuildValue("NNN(ddd)NN", copy_of_rows(cloud->points, cloud->count, sizeof(float[3])),
                      copy_of_rows(cloud->colours, cloud->count, 3),
                      copy_of_rows(cloud->times, cloud->count, sizeof(float)), cloud->origin[0],
                      cloud->origin[1], cloud->origin[2], bytes_of_pose(&cloud->viewpoint),
                      cloud->unused_time ? PyUnicode_DecodeFSDefault(cloud->unused_time) : none());
    vxr_point_cloud_destroy(&cloud);
    return parts;
}

PyMethodDef cloud_file_functions[] = {ENTRY(cloud_file_read), {0}};
