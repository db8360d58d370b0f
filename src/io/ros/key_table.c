#include "key_table.h"

#include <string.h>

#include <libdeflate.h>

#include "wire.h"

void vxr_key_table_destroy(vxr_key_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        vxr_free(table->records[i]);
    vxr_free(table->records);
    vxr_free(table->slots);
    *table = (vxr_key_table){0};
}

/* The slot that holds the key, or the empty one where it would go. */
static vxr_keyed **slot_of(const vxr_key_table *table, vxr_chars key)
{
    /* Keys of small integers differ in few bits of a CRC, so a product spreads those. */
    const uint64_t hash = libdeflate_crc32(0, key.start, key.length) * 0x9E3779B97F4A7C15ULL;
    for (size_t at = hash >> 40;; at++) {
        vxr_keyed **slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot || vxr_same_bytes((*slot)->key, key))
            return slot;
    }
}

void *vxr_key_table_find(const vxr_key_table *table, vxr_chars key)
{
    return table->count ? *slot_of(table, key) : NULL;
}

static vxr_status make_room(vxr_key_table *table)
{
    VXR_TRY(vxr_reserve(&table->records, &table->capacity, table->count + 1, sizeof(void *),
                        "a table of names"));
    if (2 * table->count < table->slot_count)
        return VXR_OK;
    const size_t count = VXR_MAX(2 * table->slot_count, 16);
    vxr_keyed **slots = vxr_alloc(count, sizeof(vxr_keyed *), "a table of names");
    if (!slots)
        return VXR_ERROR_MEMORY;
    vxr_free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    for (size_t i = 0; i < table->count; i++) {
        vxr_keyed *record = table->records[i];
        *slot_of(table, record->key) = record;
    }
    return VXR_OK;
}

void *vxr_key_table_add(vxr_key_table *table, vxr_chars key, size_t size)
{
    vxr_keyed *record = vxr_key_table_find(table, key);
    if (record)
        return record;
    if (make_room(table) != VXR_OK || !(record = vxr_alloc(1, size + key.length + 1, "a name")))
        return NULL;
    record->key = (vxr_chars){memcpy((char *)record + size, key.start, key.length), key.length};
    record->number = (int)table->count;
    table->records[table->count++] = *slot_of(table, key) = record;
    return record;
}
