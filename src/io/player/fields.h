/* A YAML map read by a table of its keys, so that the keys that are read and the keys that are
 * allowed cannot drift apart. */
#ifndef VXR_IO_RIG_FIELDS_H
#define VXR_IO_RIG_FIELDS_H

#include "io/formats/yaml/tree.h"

typedef struct vxr_field vxr_field;
typedef vxr_status vxr_field_reader(const vxr_yaml *node, const vxr_field *field);

struct vxr_field {
    const char *key;
    vxr_field_reader *read; /* NULL for a key that is read elsewhere */
    void *target;
    double low, high;
    const char *const *words; /* ends with NULL */
    const vxr_field *group;   /* alone in an entry: more fields */
};

vxr_field_reader vxr_field_text;     /* const char *, which belongs to the tree */
vxr_field_reader vxr_field_flag;     /* bool */
vxr_field_reader vxr_field_word;     /* int: the index among `words` */
vxr_field_reader vxr_field_integer;  /* int, from `low` to `high` */
vxr_field_reader vxr_field_or_off;   /* the same, or -1 for "off" and 0 */
vxr_field_reader vxr_field_number;   /* double */
vxr_field_reader vxr_field_positive; /* double, above `low` and at most `high` unless that is 0 */
vxr_field_reader vxr_field_length;   /* double, from 0 */
vxr_field_reader vxr_field_numbers;  /* `high` doubles */
vxr_field_reader vxr_field_bytes;    /* size_t, with K, M or G */
vxr_field_reader vxr_field_size;     /* int[2], from K, WxH or [W, H], each from 1 to `high` */

/* `fields` ends with {0}. Any other key is refused. An empty value stands for an empty map. */
vxr_status vxr_fields_read(const vxr_yaml *map, const vxr_field *fields);

/* Puts a node's file, line and key in front of a failure's message. `node` may be NULL. */
vxr_status vxr_yaml_blame(const vxr_yaml *node, vxr_status status);

#endif
