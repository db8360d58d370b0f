#include "grid/sheet.h"

enum {
    CHUNK_BYTES = VXR_CHUNK_PATCHES * sizeof(vxr_patch) + 64, /* with room to align it */
    ENTRIES_A_PATCH = 4,
};

void vxr_sheet_finish(vxr_sheet *sheet)
{
    for (size_t i = 0; i < sheet->chunk_count; i++)
        vxr_free(sheet->chunks[i]);
    vxr_free(sheet->chunks);
    vxr_free(sheet->entries);
    vxr_free(sheet->keys);
}

size_t vxr_sheet_bytes(const vxr_sheet *sheet)
{
    return sheet->chunk_count * CHUNK_BYTES + sheet->entry_count * sizeof *sheet->entries +
           sheet->key_capacity * sizeof *sheet->keys;
}

/* Moves the entry to the front of its run, since the next rays will want the same block. */
static vxr_patch *enter(vxr_sheet *sheet, uint32_t key, uint32_t first, size_t *next_patch)
{
    vxr_sheet_entry *entries = sheet->entries;
    size_t at = first;
    while (entries[at].key && entries[at].key != key)
        at = (at + 1) & (sheet->entry_count - 1);
    vxr_sheet_entry found = entries[at];
    if (!found.key) {
        sheet->keys[*next_patch] = key;
        found = (vxr_sheet_entry){key, vxr_sheet_nth(sheet, (*next_patch)++)};
    }
    entries[at] = entries[first];
    entries[first] = found;
    return found.patch;
}

vxr_patch *vxr_sheet_search(vxr_sheet *sheet, uint32_t key, uint32_t first)
{
    return enter(sheet, key, first, &sheet->count);
}

static vxr_status enlarge_entries(vxr_sheet *sheet, size_t patches)
{
    int bits = 8;
    while ((size_t)1 << bits < ENTRIES_A_PATCH * patches)
        bits++;
    if ((size_t)1 << bits <= sheet->entry_count)
        return VXR_OK;
    vxr_sheet_entry *entries = vxr_alloc((size_t)1 << bits, sizeof *entries, "a frame's marks");
    if (!entries)
        return VXR_ERROR_MEMORY;
    vxr_free(sheet->entries);
    sheet->entries = entries;
    sheet->entry_count = (size_t)1 << bits;
    sheet->shift = 32 - bits;
    for (size_t next = 0; next < sheet->count;)
        enter(sheet, sheet->keys[next], sheet->keys[next] * VXR_KEY_MIXER >> sheet->shift, &next);
    return VXR_OK;
}

static vxr_status enlarge(vxr_sheet *sheet, size_t chunks)
{
    const size_t patches = chunks * VXR_CHUNK_PATCHES;
    VXR_TRY(vxr_reserve(&sheet->keys, &sheet->key_capacity, patches, sizeof *sheet->keys,
                        "a frame's marks"));
    VXR_TRY(vxr_reserve(&sheet->chunks, &sheet->chunk_capacity, chunks, sizeof *sheet->chunks,
                        "a frame's marks"));
    for (; sheet->chunk_count < chunks; sheet->chunk_count++)
        if (!(sheet->chunks[sheet->chunk_count] = vxr_alloc(1, CHUNK_BYTES, "a frame's marks")))
            return VXR_ERROR_MEMORY;
    VXR_TRY(enlarge_entries(sheet, patches));
    sheet->ready = patches;
    return VXR_OK;
}

bool vxr_sheet_enlarge(vxr_sheet *sheet, size_t more)
{
    if (sheet->count > sheet->most_patches)
        sheet->state = VXR_SHEET_FULL;
    if (!sheet->state && enlarge(sheet, VXR_DIVIDE_UP(sheet->count + more, VXR_CHUNK_PATCHES)))
        sheet->state = VXR_SHEET_NO_MEMORY;
    return !sheet->state;
}
