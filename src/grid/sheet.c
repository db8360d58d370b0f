#include "grid/sheet.h"

enum {
    ENTRIES_A_PATCH = 8, /* so that a first entry is seldom another block's */
    PATCH_BYTES = VXR_BLOCK_VOXELS + VXR_BLOCK_VOXELS / 8 +
                  ENTRIES_A_PATCH * sizeof(vxr_sheet_entry) + sizeof(uint32_t),
    RAY_BYTES = 2 * sizeof(vxr_waiting_ray) * VXR_MOST_WAITING,
    FEWEST_PATCHES = 512,
    ALIGNMENT = 64,
};

void vxr_sheet_finish(vxr_sheet *sheet)
{
    vxr_free(sheet->memory);
    vxr_free(sheet->rays);
}

size_t vxr_sheet_bytes(const vxr_sheet *sheet)
{
    return sheet->capacity * PATCH_BYTES + (sheet->rays ? RAY_BYTES : 0);
}

/* Moves the entry to the front of its run, since the next rays will want the same block. */
uint32_t vxr_sheet_search(vxr_sheet *sheet, uint32_t key)
{
    vxr_sheet_entry *entries = sheet->entries;
    const uint32_t first = key * VXR_KEY_MIXER >> sheet->shift;
    uint32_t at = first;
    while (entries[at].key && entries[at].key != key)
        at = (at + 1) & UINT32_MAX >> sheet->shift;
    vxr_sheet_entry found = entries[at];
    if (!found.key) {
        found = (vxr_sheet_entry){key, (uint32_t)sheet->count * VXR_BLOCK_VOXELS};
        sheet->keys[sheet->count++] = key;
    }
    entries[at] = entries[first];
    entries[first] = found;
    return found.patch;
}

void vxr_sheet_restart(vxr_sheet *sheet)
{
    if (sheet->count)
        memset(sheet->entries, 0, sheet->capacity * ENTRIES_A_PATCH * sizeof *sheet->entries);
    sheet->count = 0;
}

static bool move_to_larger(vxr_sheet *sheet, size_t capacity)
{
    if (!sheet->rays && !(sheet->rays = vxr_alloc(1, RAY_BYTES, "a frame's rays")))
        return false;
    char *memory = vxr_alloc(1, capacity * PATCH_BYTES + ALIGNMENT, "a frame's marks");
    if (!memory)
        return false;
    const vxr_sheet old = *sheet;
    sheet->memory = memory;
    sheet->misses = (uint8_t *)memory + (0 - (uintptr_t)memory) % ALIGNMENT;
    sheet->hits = (uint64_t *)(sheet->misses + capacity * VXR_BLOCK_VOXELS);
    sheet->entries = (vxr_sheet_entry *)(sheet->hits + capacity * VXR_BLOCK_VOXELS / 64);
    sheet->keys = (uint32_t *)(sheet->entries + capacity * ENTRIES_A_PATCH);
    sheet->shift = 32 - __builtin_ctzll(capacity * ENTRIES_A_PATCH);
    sheet->capacity = capacity;
    for (sheet->count = 0; sheet->count < old.count;)
        vxr_sheet_search(sheet, old.keys[sheet->count]);
    if (old.count) {
        memcpy(sheet->misses, old.misses, old.count * VXR_BLOCK_VOXELS);
        memcpy(sheet->hits, old.hits, old.count * VXR_BLOCK_VOXELS / 8);
    }
    vxr_free(old.memory);
    return true;
}

bool vxr_sheet_enlarge(vxr_sheet *sheet, size_t more)
{
    size_t capacity = FEWEST_PATCHES;
    while (capacity < sheet->count + more)
        capacity *= 2;
    if (sheet->count > sheet->most_patches)
        sheet->state = VXR_SHEET_FULL;
    if (!sheet->state && !move_to_larger(sheet, capacity))
        sheet->state = VXR_SHEET_NO_MEMORY;
    return !sheet->state;
}
