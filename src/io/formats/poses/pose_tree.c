/* Poses in YAML or JSON: ROS messages as `rostopic echo` and `ros2 topic echo` print them, Open3D's
 * trajectories, and the matrices that calibration tools give for a sensor's mounting. */
#include <string.h>

#include "io/formats/yaml/tree.h"
#include "poses.h"

#define MOST_DOCUMENT_BYTES ((size_t)64 << 20)

#define POSITION_KEYS "position translation"
#define ROTATION_KEYS "orientation rotation quaternion"

static const struct {
    const char *keys;
    bool by_columns, is_inverse;
} matrix_keys[] = {
    {"extrinsic", true, true},                              /* Open3D */
    {"tcamimu", false, true},                               /* Kalibr */
    {"tbs tbc imutbc1 bodytcam0 localtransform transform"}, /* EuRoC, ORB-SLAM, VINS,
                                                                        RTAB-Map */
};

typedef struct tree_reader {
    vxr_poses *poses;
    vxr_simple_name frames[2];
} tree_reader;

static bool is_named(vxr_chars key, const char *names)
{
    const vxr_simple_name simple = vxr_chars_simplify(key);
    return vxr_name_among(simple.text, strlen(simple.text), names);
}

static int matrix_entry(vxr_chars key)
{
    for (int i = 0; i < (int)VXR_COUNT_OF(matrix_keys); i++)
        if (is_named(key, matrix_keys[i].keys))
            return i;
    return -1;
}

/* The first lines tell. A title may have a colon too, but no such key. */
bool vxr_is_pose_tree(vxr_text text)
{
    vxr_chars line;
    for (int i = 0; i < 200 && vxr_text_line(&text, &line); i++) {
        const char *colon = memchr(line.start, ':', line.length);
        if (line.start[0] == '{' && (colon || line.length == 1))
            return true;
        const vxr_chars key = {line.start, colon ? (size_t)(colon - line.start) : 0};
        const vxr_chars value =
            vxr_chars_trim((vxr_chars){line.start + key.length + 1, line.length - key.length - 1});
        const bool holds_tree = !value.length || strchr("[{!", value.start[0]);
        if (colon && holds_tree &&
            (is_named(key, ROTATION_KEYS " header") || matrix_entry(key) >= 0))
            return true;
    }
    return false;
}

static const vxr_yaml *find(const vxr_yaml *map, const char *names)
{
    for (int i = 0; map && map->kind == VXR_YAML_MAP && i < map->count; i++)
        if (is_named(vxr_chars_of(map->items[i].key), names))
            return &map->items[i];
    return NULL;
}

/* A map of x, y, z and w, or a list in that order. */
static vxr_status read_vector(const vxr_yaml *node, int count, double *values)
{
    if (node->kind != VXR_YAML_MAP || vxr_yaml_get(node, "data"))
        return vxr_yaml_numbers(node, values, count, NULL);
    for (int i = 0; i < count; i++) {
        const char axis[2] = {"xyzw"[i]};
        if (!vxr_yaml_get(node, axis))
            return vxr_yaml_fail(node, "%s has no %s", node->key, axis);
        VXR_TRY(vxr_yaml_number(vxr_yaml_get(node, axis), &values[i]));
    }
    return VXR_OK;
}

/* `message` is the innermost map around the pose that has a header, or NULL. */
static vxr_status add(tree_reader *in, const vxr_yaml *node, const vxr_yaml *message,
                      const vxr_pose *pose)
{
    vxr_poses *poses = in->poses;
    const vxr_yaml *header = find(message, "header"), *stamp = find(header, "stamp");
    const vxr_yaml *frames[2] = {find(header, "frameid"), find(message, "childframeid")};
    for (int i = 0; i < 2; i++)
        if (frames[i] && frames[i]->text &&
            vxr_check_same_frame(&in->frames[i], vxr_chars_of(frames[i]->text)) != VXR_OK)
            return vxr_yaml_fail(frames[i], "%s", vxr_message());

    double seconds = (double)poses->count, nanoseconds = 0;
    const vxr_yaml *whole = stamp && stamp->text ? stamp : find(stamp, "sec secs");
    if (poses->count && poses->timed != (whole != NULL))
        return vxr_yaml_fail(node, "some poses have a stamp, and some have none");
    poses->timed = whole != NULL;
    VXR_TRY(vxr_yaml_number(whole, &seconds));
    VXR_TRY(vxr_yaml_number(find(stamp, "nanosec nsecs nsec"), &nanoseconds));
    if (nanoseconds < 0 || nanoseconds > 1e9)
        return vxr_yaml_fail(stamp, "%g is not the nanoseconds within a second", nanoseconds);
    return vxr_poses_add(poses, &(vxr_timed_pose){seconds + nanoseconds / 1e9, *pose}, node->line);
}

static vxr_status read_matrix(const vxr_yaml *node, int entry, vxr_pose *pose)
{
    double given[16] = {[15] = 1}, matrix[16];
    int count;
    VXR_TRY(vxr_yaml_numbers(node, given, 16, &count));
    if (count != 12 && count != 16)
        return vxr_yaml_fail(node, "%s has %d numbers, and needs 12 or 16", node->key, count);
    for (int i = 0; i < 16; i++)
        matrix[i] = given[matrix_keys[entry].by_columns ? i % 4 * 4 + i / 4 : i];
    if (vxr_pose_from_matrix(pose, matrix) != VXR_OK)
        return vxr_yaml_fail(node, "%s: %s", node->key, vxr_message());
    if (matrix_keys[entry].is_inverse)
        *pose = vxr_pose_invert(pose);
    return VXR_OK;
}

static vxr_status read_node(tree_reader *in, const vxr_yaml *node, const vxr_yaml *message)
{
    vxr_pose pose;
    message = find(node, "header") ? node : message;
    const vxr_yaml *position = find(node, POSITION_KEYS), *rotation = find(node, ROTATION_KEYS);
    if (position && rotation) {
        double place[3], quaternion[4];
        VXR_TRY(read_vector(position, 3, place));
        VXR_TRY(read_vector(rotation, 4, quaternion));
        if (vxr_pose_from_quaternion(&pose, place, quaternion) != VXR_OK)
            return vxr_yaml_fail(rotation, "%s", vxr_message());
        return add(in, node, message, &pose);
    }
    const int entry = node->key ? matrix_entry(vxr_chars_of(node->key)) : -1;
    if (entry >= 0 && (node->kind == VXR_YAML_LIST || find(node, "data"))) {
        VXR_TRY(read_matrix(node, entry, &pose));
        return add(in, node, message, &pose);
    }
    /* An alias only repeats poses. Of Kalibr's chain, the first camera is the one that is mounted.
     */
    if (node->is_alias || (node->key && is_named(vxr_chars_of(node->key), "cam1 cam2 cam3")))
        return VXR_OK;
    for (int i = 0; i < node->count; i++) {
        const vxr_yaml *item = &node->items[i];
        if (item->text && strcmp(item->text, "...") == 0)
            return vxr_yaml_fail(item, "the list is cut short; print it with --full-length");
        VXR_TRY(read_node(in, item, message));
    }
    return VXR_OK;
}

static vxr_status read_document(tree_reader *in, const char *file, vxr_chars document,
                                int first_line)
{
    if (document.length > MOST_DOCUMENT_BYTES)
        return vxr_fail(
            VXR_ERROR_LIMIT, "%s has %s in one piece; the limit for poses in JSON or YAML is %s",
            file, vxr_bytes_text(document.length).text, vxr_bytes_text(MOST_DOCUMENT_BYTES).text);
    vxr_yaml *root = NULL;
    VXR_TRY(vxr_yaml_parse_part(&root, file, document, first_line));
    /* Each nav_msgs/Path is the whole path so far, and replaces the one before. */
    if (find(root, "header") && find(root, "poses")) {
        in->poses->count = 0;
        in->poses->step_back_line = 0;
    }
    const vxr_status status = read_node(in, root, NULL);
    vxr_yaml_destroy(&root);
    return status;
}

vxr_status vxr_poses_parse_tree(vxr_poses *poses, vxr_text *text)
{
    tree_reader in = {.poses = poses};
    for (bool more = true; more;) {
        const char *start = text->data + text->next, *end = NULL;
        const int first_line = text->line + 1;
        vxr_chars line;
        /* A --- before any content belongs to the document, as does OpenCV's directive above it. */
        while ((more = vxr_text_line(text, &line)) && !(end && vxr_chars_is(line, "---")))
            end = vxr_chars_is(line, "---") ? NULL : text->data + VXR_MIN(text->next, text->size);
        if (end)
            VXR_TRY(read_document(&in, text->name, (vxr_chars){start, (size_t)(end - start)},
                                  first_line));
    }
    if (!poses->count)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s holds no poses: nothing in it has a position and an orientation, or is "
                        "a matrix named extrinsic, T_BS, T_cam_imu or transform",
                        text->name);
    return VXR_OK;
}
