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

typedef struct point_rows {
    const double *positions;
    const uint8_t *colours; /* or NULL */
} point_rows;

static void give_point(const void *data, size_t index, vxr_cloud_point *point)
{
    const point_rows *rows = data;
    memcpy(point->position, rows->positions + 3 * index, sizeof point->position);
    if (rows->colours)
        memcpy(point->colour, rows->colours + 3 * index, sizeof point->colour);
}

FUNCTION(cloud_file_write)
{
    const char *path;
    point_rows rows;
    vxr_cloud cloud = {sizeof cloud, .point = give_point, .data = &rows};
    PARSE("ykO&O&O&", &path, &cloud.count, to_address, &rows.positions, to_address, &rows.colours,
          to_bool, &cloud.doubles);
    cloud.coloured = rows.colours;
    return none_if(CALL(vxr_cloud_file_write(path, &cloud)));
}

PyMethodDef cloud_file_functions[] = {ENTRY(cloud_file_read), ENTRY(cloud_file_write), {0}};
