#include "map/query/mesh/digests.h"

#include "grid/blocks.h"

vxr_digest_entry *vxr_digests_find(const vxr_digests *digests, vxr_voxel place)
{
    for (size_t at = vxr_place_hash((vxr_place){place.x, place.y, place.z});; at++) {
        vxr_digest_entry *entry = &digests->entries[at & (digests->capacity - 1)];
        const vxr_voxel there = entry->place;
        if (!entry->is_used || (there.x == place.x && there.y == place.y && there.z == place.z))
            return entry;
    }
}

bool vxr_digests_set(vxr_digests *digests, vxr_voxel place, uint64_t digest, uint64_t update)
{
    vxr_digest_entry *entry = vxr_digests_find(digests, place);
    const bool differs = entry->digest != digest;
    if (entry->is_used || digest) {
        digests->used += !entry->is_used;
        *entry = (vxr_digest_entry){place, true, digest, update};
    }
    return differs;
}

/* Pieces that are gone stay behind, so a map with a moving window needs no more and more. */
vxr_status vxr_digests_reserve(vxr_digests *digests, size_t more)
{
    if (digests->used + more < digests->capacity / 2)
        return VXR_OK;
    size_t wanted = more;
    for (size_t i = 0; i < digests->capacity; i++)
        wanted += digests->entries[i].digest != 0;
    vxr_digests grown = {.capacity = 64};
    while (grown.capacity < 3 * wanted)
        grown.capacity *= 2;
    grown.entries = vxr_alloc(grown.capacity, sizeof *grown.entries, "a mesh watch's digests");
    if (!grown.entries)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < digests->capacity; i++) {
        const vxr_digest_entry *entry = &digests->entries[i];
        if (entry->digest)
            vxr_digests_set(&grown, entry->place, entry->digest, entry->update);
    }
    vxr_free(digests->entries);
    *digests = grown;
    return VXR_OK;
}
