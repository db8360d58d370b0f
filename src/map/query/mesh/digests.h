/* What a watch remembers of each piece that it gave out. */
#ifndef VXR_MESH_DIGESTS_H
#define VXR_MESH_DIGESTS_H

#include "base/common.h"
#include "base/snapshot.h"

typedef struct vxr_digest_entry {
    vxr_voxel place;
    bool is_used;
    uint64_t digest; /* 0 once the piece is gone */
    uint64_t update; /* the last one that meshed its block */
} vxr_digest_entry;

/* Open-addressed, and at most half full. It starts as zeros; free `entries` with vxr_free. */
typedef struct vxr_digests {
    vxr_digest_entry *entries;
    size_t capacity, used;
} vxr_digests;

/* Makes room for `more` places. Call it before the others. */
vxr_status vxr_digests_reserve(vxr_digests *digests, size_t more);

/* The place's entry; or where it would go, with a digest of 0. */
vxr_digest_entry *vxr_digests_find(const vxr_digests *digests, vxr_voxel place);

/* Returns whether the digest differs from the one before. */
bool vxr_digests_set(vxr_digests *digests, vxr_voxel place, uint64_t digest, uint64_t update);

#endif
