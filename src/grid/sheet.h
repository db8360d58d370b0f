/* Where one CPU thread marks. It shares nothing, so its stores are plain and stay in its own cache.
 * A block gets a patch of the sheet when a ray first comes to it. */
#ifndef VXR_GRID_SHEET_H
#define VXR_GRID_SHEET_H

#include "base/simd.h"
#include "grid/update.h"

/* A patch is named by the position of its first voxel among the sheet's. */
typedef struct vxr_sheet_entry {
    uint32_t key; /* or 0 */
    uint32_t patch;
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

typedef struct vxr_waiting_ray {
    int16_t end[3];
    uint16_t order; /* see ray_order.h */
} vxr_waiting_ray;

enum {
    VXR_MOST_WAITING = 1 << 15
};

/* All zeros between two parts, but for its memory. */
typedef struct vxr_sheet {
    void *memory;             /* of the four arrays, which move when it grows */
    uint8_t *misses;          /* 0xFF or 0 for each voxel */
    uint64_t *hits;           /* a bit for each */
    vxr_sheet_entry *entries; /* open-addressed */
    uint32_t *keys;           /* of the patches in use */
    int shift;                /* from a key times VXR_KEY_MIXER to its first entry */
    vxr_waiting_ray *rays;    /* room for twice VXR_MOST_WAITING, once there is any for patches */
    size_t count, capacity, most_patches;
    vxr_sheet_state state;
    char apart[64]; /* from the next thread's */
} vxr_sheet;

void vxr_sheet_finish(vxr_sheet *sheet);
size_t vxr_sheet_bytes(const vxr_sheet *sheet);

/* Call it before looking up as many as `more` blocks. If it gives false, mark nothing. */
bool vxr_sheet_enlarge(vxr_sheet *sheet, size_t more);
static inline bool vxr_sheet_expect(vxr_sheet *sheet, size_t more)
{
    return sheet->count + more <= sheet->capacity || vxr_sheet_enlarge(sheet, more);
}

/* Finds or makes a block's patch. The first of these is the slow way. */
uint32_t vxr_sheet_search(vxr_sheet *sheet, uint32_t key);
static inline uint32_t vxr_sheet_patch(vxr_sheet *sheet, uint32_t key)
{
    const vxr_sheet_entry first = sheet->entries[key * VXR_KEY_MIXER >> sheet->shift];
    return __builtin_expect(first.key == key, 1) ? first.patch : vxr_sheet_search(sheet, key);
}

/* Forgets the patches, which the caller has cleared. */
void vxr_sheet_restart(vxr_sheet *sheet);

/* Marks the rays of some rows or points, packs the marks, and leaves the sheet clear. */
typedef void vxr_cast_fn(const vxr_readings *readings, size_t first, size_t end, vxr_sheet *sheet,
                         vxr_packed_marks *packed);
VXR_SIMD_DECLARE(vxr_cast_fn, vxr_cast);

#endif
