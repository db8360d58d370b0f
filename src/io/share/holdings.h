/* A merger's pieces: each sender's latest, still packed, and the shared map that they make. */
#ifndef VXR_IO_SHARE_HOLDINGS_H
#define VXR_IO_SHARE_HOLDINGS_H

#include "packet.h"

/* A sender, as far as its pieces are concerned. */
typedef struct vxr_holder {
    vxr_share_name name;
    /* Rises when its versions lose their meaning. Pieces of an earlier round stay in the map until
     * they are replaced or swept away, so that a restart leaves no hole meanwhile. */
    uint64_t round;
    bool sheds_old_rounds; /* at the next sweep */
    vxr_spans received;    /* in this round */
} vxr_holder;

/* Starts as zeros, but for the first four and the table's seed. */
typedef struct vxr_holdings {
    vxr_map *shared;
    vxr_map_terms terms;
    bool has_surface;
    size_t max_memory;

    size_t memory;
    vxr_place_table stacks;
    struct vxr_stack **changed; /* since the shared map was written */
    size_t changed_count, changed_capacity;
    size_t new_removals; /* since the last sweep */
} vxr_holdings;

void vxr_holdings_finish(vxr_holdings *holdings);

/* Keeps the piece, unless a later version is held or its layer is not wanted. */
vxr_status vxr_holdings_put(vxr_holdings *holdings, const vxr_holder *holder,
                            const vxr_record *record);

/* Goes through all the pieces, and drops those that are shed, and the removals that no older
 * version can follow any more. */
bool vxr_holdings_need_sweep(const vxr_holdings *holdings);
vxr_status vxr_holdings_sweep(vxr_holdings *holdings);

/* Merges the changed blocks anew, into the shared map. Blocks. */
vxr_status vxr_holdings_write(vxr_stream *stream, vxr_holdings *holdings, uint64_t frames);

#endif
