/* Records that are found by a key in constant time, and numbered 0, 1, 2... as they are added. A
 * key is any bytes: a name, or a few integers. A table starts as zeros, and its records never move.
 */
#ifndef VXR_IO_ROS_KEY_TABLE_H
#define VXR_IO_ROS_KEY_TABLE_H

#include "io/formats/text/text.h"

/* The first member of each record. */
typedef struct vxr_keyed {
    vxr_chars key; /* a copy, with a NUL after it */
    int number;
} vxr_keyed;

typedef struct vxr_key_table {
    void **records; /* by number */
    size_t count, capacity;
    vxr_keyed **slots; /* a power of two of them, at most half in use */
    size_t slot_count;
} vxr_key_table;

/* A key of integers, which lasts to the end of its block. */
#define VXR_KEY(...)                                                                               \
    ((vxr_chars){(const char *)(const int64_t[]){__VA_ARGS__}, sizeof(int64_t[]){__VA_ARGS__}})

void vxr_key_table_destroy(vxr_key_table *table);

/* The key's record, or NULL. */
void *vxr_key_table_find(const vxr_key_table *table, vxr_chars key);

/* The key's record. One that is new has `size` bytes, which are zero after its vxr_keyed. NULL if
 * there is no memory. */
void *vxr_key_table_add(vxr_key_table *table, vxr_chars key, size_t size);

#endif
