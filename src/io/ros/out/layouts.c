#include "layouts.h"

void vxr_cdr_position(vxr_cdr *cdr, const double position[3])
{
    VXR_CDR(cdr, double, position[0], position[1], position[2], 0, 0, 0, 1);
}

vxr_cloud_point *vxr_cdr_cloud(vxr_cdr *cdr, size_t count, const char *fourth)
{
    const uint8_t float32 = 7;
    const char *const names[] = {"x", "y", "z", fourth};
    const uint32_t fields = fourth ? 4 : 3, bytes = (uint32_t)(count * sizeof(vxr_cloud_point));
    vxr_cdr_begin(cdr, "sensor_msgs/msg/PointCloud2");
    vxr_cdr_header(cdr);
    VXR_CDR(cdr, uint32_t, 1, (uint32_t)count, fields); /* height, width */
    for (uint32_t i = 0; i < fields; i++) {
        vxr_cdr_string(cdr, names[i]);
        VXR_CDR(cdr, uint32_t, 4 * i); /* offset */
        VXR_CDR(cdr, uint8_t, float32);
        VXR_CDR(cdr, uint32_t, 1); /* count */
    }
    VXR_CDR(cdr, bool, false);                                     /* is_bigendian */
    VXR_CDR(cdr, uint32_t, sizeof(vxr_cloud_point), bytes, bytes); /* the steps, and data's size */
    const size_t start = cdr->packet->size;
    vxr_cdr_room(cdr, count * sizeof(vxr_cloud_point), 1);
    VXR_CDR(cdr, bool, true); /* is_dense */
    return cdr->status ? NULL : (vxr_cloud_point *)(cdr->packet->bytes + start);
}

void vxr_cdr_markers(vxr_cdr *cdr, size_t count)
{
    vxr_cdr_begin(cdr, "visualization_msgs/msg/MarkerArray");
    VXR_CDR(cdr, uint32_t, (uint32_t)count);
}

void vxr_cdr_marker_begin(vxr_cdr *cdr, const vxr_marker *marker)
{
    vxr_cdr_header(cdr);
    vxr_cdr_string(cdr, marker->group);
    VXR_CDR(cdr, int32_t, marker->id, marker->shape, marker->action);
    vxr_cdr_position(cdr, marker->position);
    vxr_cdr_values(cdr, marker->scale, 3, sizeof(double));
    vxr_cdr_values(cdr, marker->colour, 4, sizeof(float));
    VXR_CDR(cdr, uint32_t, 0, 0); /* lifetime: for ever */
    VXR_CDR(cdr, bool, false);    /* frame_locked */
}

void vxr_cdr_marker_end(vxr_cdr *cdr)
{
    vxr_cdr_string(cdr, "");   /* texture_resource */
    vxr_cdr_blank_header(cdr); /* texture: its header, */
    vxr_cdr_string(cdr, "");   /* format */
    vxr_cdr_empty(cdr, 2);     /* and data; uv_coordinates */
    vxr_cdr_string(cdr, "");   /* text */
    vxr_cdr_string(cdr, "");   /* mesh_resource */
    vxr_cdr_string(cdr, "");   /* mesh_file: its name */
    vxr_cdr_empty(cdr, 1);     /* and data */
    VXR_CDR(cdr, bool, false); /* mesh_use_embedded_materials */
}

void vxr_cdr_marker(vxr_cdr *cdr, const vxr_marker *marker)
{
    vxr_cdr_marker_begin(cdr, marker);
    vxr_cdr_empty(cdr, 2);
    vxr_cdr_marker_end(cdr);
}

void vxr_cdr_fresh_start(vxr_cdr *cdr)
{
    vxr_cdr_marker(cdr, &(vxr_marker){"", .action = VXR_MARKER_DELETE_ALL});
}

void vxr_cdr_colour(vxr_cdr *cdr, const uint8_t colour[3])
{
    VXR_CDR(cdr, float, (float)colour[0] / 255, (float)colour[1] / 255, (float)colour[2] / 255, 1);
}
