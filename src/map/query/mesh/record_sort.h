#ifndef VXR_MESH_RECORD_SORT_H
#define VXR_MESH_RECORD_SORT_H

#include "map/query/mesh/piece_items.h"

/* Sorts by x, then y, then z. `spare` has as much room. Returns the one that holds the result. */
vxr_piece_record *vxr_sort_records(vxr_piece_record *records, vxr_piece_record *spare,
                                   size_t count);

#endif
