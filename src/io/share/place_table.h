/* Records that are found by a block's place and a part. */
#ifndef VXR_IO_SHARE_PLACE_TABLE_H
#define VXR_IO_SHARE_PLACE_TABLE_H

#include <voxrig/snapshot.h>

typedef struct vxr_piece_key {
    vxr_voxel place;
    int32_t part;
} vxr_piece_key;

/* The first member of each record. */
typedef struct vxr_placed {
    vxr_piece_key key;
    struct vxr_placed *next;
} vxr_placed;

/* Starts as zeros, but for a seed where others choose the places and could make them collide. */
typedef struct vxr_place_table {
    uint64_t seed;
    vxr_placed **chains;
    size_t chain_count, count;
} vxr_place_table;

void *vxr_place_table_find(const vxr_place_table *table, vxr_piece_key key);

/* Makes a record of `size` bytes, zero after its vxr_placed, for a key that has none. NULL if there
 * is no memory. */
void *vxr_place_table_add(vxr_place_table *table, vxr_piece_key key, size_t size);

/* Frees the record. */
void vxr_place_table_remove(vxr_place_table *table, vxr_placed *record);

/* `visit` may remove the record that it is given. */
void vxr_place_table_visit(vxr_place_table *table, void (*visit)(void *data, void *record),
                           void *data);

/* Frees the records too. */
void vxr_place_table_destroy(vxr_place_table *table);

#endif
