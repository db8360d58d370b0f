/* Tells a cloud file's format, and hands it to that format's reader. */
#include "cloud_reader.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are taken as they lie");

bool vxr_cloud_file_readable(const char *path)
{
    return vxr_cloud_file_named(path) || (path && vxr_path_has_extension(path, ".bin"));
}

static bool starts_with(vxr_chars line, const char *word)
{
    return vxr_chars_is((vxr_chars){line.start, VXR_MIN(line.length, strlen(word))}, word);
}

/* The length of a binary file's header; 0 if the whole file is text. */
static size_t binary_header_length(vxr_chars bytes)
{
    const char *end = bytes.start + VXR_MIN(bytes.length, VXR_MAX_CLOUD_HEADER_BYTES);
    bool is_binary = false;
    for (const char *at = bytes.start, *next;
         at < end && (next = memchr(at, '\n', (size_t)(end - at))); at = next + 1) {
        const vxr_chars line = vxr_chars_trim((vxr_chars){at, (size_t)(next - at)});
        const bool is_data = starts_with(line, "DATA");
        if (is_data || starts_with(line, "format"))
            is_binary = memmem(line.start, line.length, "binary", strlen("binary")) != NULL;
        if (is_data || starts_with(line, "end_header"))
            return is_binary ? (size_t)(next + 1 - bytes.start) : 0;
    }
    return 0;
}

vxr_status vxr_cloud_reader_parse(vxr_cloud_reader *reader, const char *name, vxr_chars bytes)
{
    reader->name = name;
    reader->viewpoint = vxr_pose_identity();
    reader->records.stamp = NAN;
    const size_t header = binary_header_length(bytes);
    reader->body = (vxr_chars){bytes.start + header, bytes.length - header};
    if (!header && vxr_path_has_extension(name, ".bin"))
        return vxr_kitti_bin_parse(reader);

    reader->is_ascii = header == 0;
    const vxr_status status =
        vxr_text_decode(&reader->text, name, bytes.start, header ? header : bytes.length);
    if (status == VXR_ERROR_FORMAT)
        return vxr_fail(status, "%s has no header of a binary .pcd or .ply, and %s", name,
                        vxr_message());
    VXR_TRY(status);
    vxr_text start = reader->text;
    vxr_row first;
    if (!vxr_text_row(&start, &first))
        return vxr_fail(VXR_ERROR_FORMAT, "%s is empty, or holds only comments", name);
    const bool is_ply =
        vxr_chars_is(first.fields[0], "ply") ||
        (vxr_path_has_extension(name, ".ply") && !vxr_chars_is(first.fields[0], "VERSION"));
    return is_ply ? vxr_ply_parse(reader) : vxr_pcd_parse(reader);
}

vxr_status vxr_cloud_reader_open(vxr_cloud_reader *reader, const char *path)
{
    VXR_TRY(vxr_file_read(path, VXR_MAX_CLOUD_FILE_BYTES, "a point cloud file", &reader->file));
    return vxr_cloud_reader_parse(reader, vxr_input_name(path),
                                  (vxr_chars){(const char *)reader->file.data, reader->file.size});
}

void vxr_cloud_reader_close(vxr_cloud_reader *reader)
{
    vxr_text_destroy(&reader->text);
    vxr_free(reader->unpacked);
    vxr_free(reader->file.data);
    *reader = (vxr_cloud_reader){0};
}

static double double_at(const char *at, bool big_endian)
{
    uint64_t bits;
    double value;
    memcpy(&bits, at, sizeof bits);
    bits = big_endian ? __builtin_bswap64(bits) : bits;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void vxr_cloud_reader_origin(const vxr_cloud_reader *reader, double origin[3])
{
    const double float_reach = 8192; /* metres; from here on, floats lie a millimetre apart */
    const vxr_point_records *records = &reader->records;
    const vxr_point_field *fields = records->layout.position;
    origin[0] = origin[1] = origin[2] = 0;
    for (size_t i = 0; i < records->width; i++) {
        double p[3] = {0};
        for (int axis = 0; axis < 3; axis++)
            if (fields[axis].type == VXR_VALUE_F64)
                p[axis] =
                    double_at(records->data.start + i * records->point_step + fields[axis].offset,
                              records->big_endian);
        const double distance = fabs(p[0]) + fabs(p[1]) + fabs(p[2]);
        if (!isfinite(distance))
            continue;
        for (int axis = 0; distance > float_reach && axis < 3; axis++)
            origin[axis] = round(p[axis]);
        return;
    }
}

vxr_status vxr_cloud_reader_points(vxr_cloud_reader *reader, const vxr_pose *sensor,
                                   vxr_point_arrays *arrays)
{
    const vxr_pose to_sensor = vxr_pose_invert(sensor);
    vxr_point_records records = reader->records;
    records.transform = vxr_is_identity(sensor) ? NULL : &to_sensor;
    return vxr_blame(reader->name, vxr_point_records_read(&records, arrays));
}

bool vxr_is_identity(const vxr_pose *pose)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (pose->matrix[row][column] != (row == column))
                return false;
    return true;
}

/* The public cloud */

typedef struct owned_cloud {
    vxr_point_cloud cloud;
    vxr_point_arrays arrays;
    char fields[sizeof(vxr_cloud_reader){0}.fields];
} owned_cloud;

static vxr_status make_cloud(vxr_cloud_reader *reader, vxr_point_cloud **cloud)
{
    owned_cloud *owned = vxr_alloc(1, sizeof *owned, "a point cloud");
    if (!owned)
        return VXR_ERROR_MEMORY;
    vxr_point_cloud *made = &owned->cloud;
    vxr_pose origin = vxr_pose_identity();
    vxr_cloud_reader_origin(reader, made->origin);
    for (int axis = 0; axis < 3; axis++)
        origin.matrix[axis][3] = made->origin[axis];
    const vxr_point_arrays *arrays = &owned->arrays;
    const vxr_status status = vxr_cloud_reader_points(reader, &origin, &owned->arrays);
    if (status != VXR_OK) {
        vxr_point_cloud_destroy(&made);
        return status;
    }
    made->count = arrays->count;
    made->points = arrays->points;
    made->colours = arrays->has_colours ? arrays->colours : NULL;
    made->times = arrays->has_times ? arrays->times : NULL;
    made->viewpoint = reader->viewpoint;
    made->format = reader->format;
    made->fields = memcpy(owned->fields, reader->fields, sizeof owned->fields);
    made->unused_time = arrays->unused_time;
    made->faces = reader->faces;
    *cloud = made;
    return VXR_OK;
}

static vxr_status finish(vxr_cloud_reader *reader, vxr_status status, vxr_point_cloud **cloud)
{
    if (status == VXR_OK)
        status = make_cloud(reader, cloud);
    vxr_cloud_reader_close(reader);
    return status;
}

vxr_status vxr_cloud_file_read(const char *path, vxr_point_cloud **cloud)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE_EMPTY(cloud);
    vxr_cloud_reader reader = {0};
    return finish(&reader, vxr_cloud_reader_open(&reader, path), cloud);
}

vxr_status vxr_cloud_file_decode(const char *name, const void *bytes, size_t size,
                                 vxr_point_cloud **cloud)
{
    VXR_REQUIRE(name);
    VXR_REQUIRE(bytes);
    VXR_REQUIRE_EMPTY(cloud);
    vxr_cloud_reader reader = {0};
    return finish(&reader, vxr_cloud_reader_parse(&reader, name, (vxr_chars){bytes, size}), cloud);
}

void vxr_point_cloud_destroy(vxr_point_cloud **cloud)
{
    if (!cloud || !*cloud)
        return;
    vxr_point_arrays_destroy(&((owned_cloud *)*cloud)->arrays);
    vxr_free(*cloud);
    *cloud = NULL;
}
