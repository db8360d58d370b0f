/* A YAML, JSON, XML or INI file as a tree whose nodes know their lines. */
#ifndef VXR_IO_YAML_TREE_H
#define VXR_IO_YAML_TREE_H

#include "io/formats/text/text.h"

#define VXR_MAX_YAML_BYTES ((size_t)4 << 20)
#define VXR_MAX_YAML_DEPTH 32
#define VXR_MAX_YAML_KEYS 1024 /* in one map */

typedef enum vxr_yaml_kind {
    VXR_YAML_SCALAR = 0,
    VXR_YAML_LIST,
    VXR_YAML_MAP,
} vxr_yaml_kind;

typedef struct vxr_yaml {
    vxr_yaml_kind kind;
    const char *file;
    int line;
    char *key;  /* in a map; else NULL */
    char *text; /* of a scalar, and "" if it is empty; else NULL */
    int count;
    struct vxr_yaml *items; /* of a list or a map, in the file's order */
    bool is_alias;          /* text and items belong to an earlier node */
} vxr_yaml;

/* The first document. It takes OpenCV's "%YAML:1.0", ignores tags, and refuses a repeated key.
 * `path`, or the text's name, must outlive the tree. */
vxr_status vxr_yaml_read(vxr_yaml **root, const char *path);
vxr_status vxr_yaml_parse(vxr_yaml **root, const vxr_text *text);
void vxr_yaml_destroy(vxr_yaml **root);

/* One of a file's documents, of any size. */
vxr_status vxr_yaml_parse_part(vxr_yaml **root, const char *file, vxr_chars part, int first_line);

/* The same tree from other notations (build.c, xml.c). Several numbers together are a list. */
vxr_status vxr_yaml_from_xml(vxr_yaml **root, const vxr_text *text); /* as OpenCV writes it */
vxr_status vxr_yaml_from_ini(vxr_yaml **root, vxr_text *text);       /* [SECTION] and KEY = VALUE */

/* For making trees (build.c). An empty map, whose file is the text's. */
vxr_status vxr_yaml_create(vxr_yaml **root, const vxr_text *text);

/* Adds an empty map to a map, or with an empty key to a list. That moves the earlier items. */
vxr_status vxr_yaml_add(vxr_yaml *parent, vxr_chars key, int line, vxr_yaml **item);

/* Refuses a map's last item if its key repeats, or is one too many. */
vxr_status vxr_yaml_check_key(const vxr_yaml *map, const vxr_yaml *item);

/* Makes an empty map a scalar, or a list if `value` is several fields and starts with a number. */
vxr_status vxr_yaml_set(vxr_yaml *node, vxr_chars value);

/* A map's value, by its key in any letter case. NULL if there is none, or `map` is NULL. */
const vxr_yaml *vxr_yaml_get(const vxr_yaml *map, const char *key);

/* Sets the message to "FILE, line N: ..." and returns VXR_ERROR_FORMAT. */
#define vxr_yaml_fail(node, ...) (vxr_yaml_complain(node, __VA_ARGS__), VXR_ERROR_FORMAT)
void vxr_yaml_complain(const vxr_yaml *node, const char *format, ...) VXR_PRINTF(2);

/* Refuses anything but a map, and any key that is not among `keys`, which ends with NULL. */
vxr_status vxr_yaml_only_keys(const vxr_yaml *map, const char *const *keys);

/* Each of these leaves the value alone if `node` is NULL, so an optional key keeps its default.
 * Numbers are finite, and text belongs to the tree. */
vxr_status vxr_yaml_text(const vxr_yaml *node, const char **value);
vxr_status vxr_yaml_flag(const vxr_yaml *node, bool *value);
vxr_status vxr_yaml_number(const vxr_yaml *node, double *value);
vxr_status vxr_yaml_integer(const vxr_yaml *node, int low, int high, int *value);

/* A list, a list of rows, or a matrix as ROS and OpenCV write it, with its numbers under "data".
 * With `count` NULL there must be exactly `capacity` of them. */
vxr_status vxr_yaml_numbers(const vxr_yaml *node, double *values, int capacity, int *count);

#endif
