/* What the readers of cloud files share. Each turns its file into records of named fields, and
 * point_records.c makes points of those. */
#ifndef VXR_IO_CLOUD_CLOUD_READER_H
#define VXR_IO_CLOUD_CLOUD_READER_H

#include <voxrig/io/cloud_file.h>

#include "io/formats/files/files.h"
#include "point_records.h"

/* A binary file's header must end within this. */
#define VXR_MAX_CLOUD_HEADER_BYTES ((size_t)1 << 16)

typedef struct vxr_cloud_reader {
    const char *name;
    vxr_chars body; /* of a binary file: what follows its header */
    vxr_text text;  /* the header, or all of an ASCII file */
    bool is_ascii;

    /* What is found. In an ASCII file, a field's offset is at first its column. */
    vxr_point_records records;
    const char *format;
    char fields[256];
    vxr_pose viewpoint;
    size_t faces;

    vxr_bytes file; /* if the reader read it */
    char *unpacked; /* the records, if they do not lie in the file as they are */
} vxr_cloud_reader;

/* After a failure, the reader still needs closing. `path`, or `name` and `bytes`, must outlive it.
 */
vxr_status vxr_cloud_reader_open(vxr_cloud_reader *reader, const char *path);
vxr_status vxr_cloud_reader_parse(vxr_cloud_reader *reader, const char *name, vxr_chars bytes);
void vxr_cloud_reader_close(vxr_cloud_reader *reader);

/* A point near the cloud if it lies too far out for floats, and otherwise 0. */
void vxr_cloud_reader_origin(const vxr_cloud_reader *reader, double origin[3]);

/* The points as seen from `sensor`, a pose in the file's frame. */
vxr_status vxr_cloud_reader_points(vxr_cloud_reader *reader, const vxr_pose *sensor,
                                   vxr_point_arrays *arrays);

bool vxr_is_identity(const vxr_pose *pose);

/* The formats (pcd.c, ply.c and kitti_bin.c) */

vxr_status vxr_pcd_parse(vxr_cloud_reader *reader);
vxr_status vxr_ply_parse(vxr_cloud_reader *reader);
vxr_status vxr_kitti_bin_parse(vxr_cloud_reader *reader);

/* For the formats (cloud_records.c) */

/* Adds a field of `count` values to the end of the record. */
void vxr_cloud_add_field(vxr_cloud_reader *reader, vxr_chars name, vxr_value_type type,
                         size_t count);

/* A count in a header. */
vxr_status vxr_cloud_count(const vxr_text *text, vxr_chars field, size_t *count);

/* Takes `count` records: from the text's next rows, or from the start of the body. */
vxr_status vxr_cloud_take_records(vxr_cloud_reader *reader, size_t count);

#endif
