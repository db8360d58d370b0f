/* Where one CPU thread marks. It shares nothing, so its stores are plain and stay in its own cache.
 * A block gets a patch of the sheet when a ray first comes to it. */
#ifndef VXR_GRID_SHEET_H
#define VXR_GRID_SHEET_H

#include "base/simd.h"
#include "grid/update.h"

typedef struct vxr_patch {
    uint8_t misses[VXR_BLOCK_VOXELS]; /* 0xFF or 0 */
    uint64_t hits[VXR_BLOCK_VOXELS / 64];
} vxr_patch;

typedef struct vxr_sheet_entry {
    uint32_t key; /* or 0 */
    vxr_patch *patch;
} vxr_sheet_entry;

/* What a part of a frame has marked, once its sheet is packed. */
typedef struct vxr_packed_marks {
    uint32_t *keys;
    vxr_block_marks *marks;
    size_t count, key_capacity, mark_capacity;
} vxr_packed_marks;

typedef enum vxr_sheet_state {
    VXR_SHEET_FINE,
    VXR_SHEET_NO_MEMORY,
    VXR_SHEET_FULL, /* it has most_patches */
} vxr_sheet_state;

enum {
    VXR_CHUNK_PATCHES = 128
};

/* All zeros between two parts, but for its memory. */
typedef struct vxr_sheet {
    vxr_sheet_entry *entries; /* open-addressed */
    int shift;                /* from a key times VXR_KEY_MIXER to its first entry */
    size_t entry_count;
    void **chunks;
    size_t chunk_count, chunk_capacity;
    uint32_t *keys; /* of the patches in use */
    size_t count, key_capacity;
    size_t ready; /* patches that it can hold as it is */
    size_t most_patches;
    vxr_sheet_state state;
    char apart[64]; /* from the next thread's */
} vxr_sheet;

#define VXR_KEY_MIXER 0x9E3779B1u

void vxr_sheet_finish(vxr_sheet *sheet);
size_t vxr_sheet_bytes(const vxr_sheet *sheet);

/* Call it before looking up as many as `more` blocks. If it gives false, mark nothing. */
bool vxr_sheet_enlarge(vxr_sheet *sheet, size_t more);
static inline bool vxr_sheet_expect(vxr_sheet *sheet, size_t more)
{
    return sheet->count + more <= sheet->ready || vxr_sheet_enlarge(sheet, more);
}

static inline vxr_patch *vxr_sheet_nth(const vxr_sheet *sheet, size_t n)
{
    char *chunk = sheet->chunks[n / VXR_CHUNK_PATCHES];
    return (vxr_patch *)(chunk + (0 - (uintptr_t)chunk) % 64) + n % VXR_CHUNK_PATCHES;
}

/* Finds or makes a block's patch. `first` is its key's first entry. */
vxr_patch *vxr_sheet_search(vxr_sheet *sheet, uint32_t key, uint32_t first);
static inline vxr_patch *vxr_sheet_patch(vxr_sheet *sheet, uint32_t key)
{
    const uint32_t first = key * VXR_KEY_MIXER >> sheet->shift;
    return sheet->entries[first].key == key ? sheet->entries[first].patch
                                            : vxr_sheet_search(sheet, key, first);
}

/* Marks the rays of some rows or points, packs the marks, and leaves the sheet clear. */
typedef void vxr_cast_fn(const vxr_readings *readings, size_t first, size_t end, vxr_sheet *sheet,
                         vxr_packed_marks *packed);
VXR_SIMD_DECLARE(vxr_cast_fn, vxr_cast);

#endif
