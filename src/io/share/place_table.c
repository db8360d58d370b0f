#include "place_table.h"

#include <string.h>

#include "base/common.h"

static vxr_placed **chain_of(const vxr_place_table *table, vxr_piece_key key)
{
    const int32_t words[] = {key.place.x, key.place.y, key.place.z, key.part};
    uint64_t hash = table->seed;
    for (size_t i = 0; i < VXR_COUNT_OF(words); i++) {
        hash = (hash ^ (uint32_t)words[i]) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return &table->chains[hash & (table->chain_count - 1)];
}

void *vxr_place_table_find(const vxr_place_table *table, vxr_piece_key key)
{
    vxr_placed *record = table->count ? *chain_of(table, key) : NULL;
    while (record && memcmp(&record->key, &key, sizeof key) != 0)
        record = record->next;
    return record;
}

static void link_in(void *table, void *record)
{
    vxr_placed *placed = record, **chain = chain_of(table, placed->key);
    placed->next = *chain;
    *chain = placed;
}

static vxr_status grow(vxr_place_table *table)
{
    vxr_place_table larger = *table;
    larger.chain_count = VXR_MAX(2 * table->chain_count, 64);
    if (!(larger.chains = vxr_alloc(larger.chain_count, sizeof(vxr_placed *), "a table of blocks")))
        return VXR_ERROR_MEMORY;
    vxr_place_table_visit(table, link_in, &larger);
    vxr_free(table->chains);
    *table = larger;
    return VXR_OK;
}

void *vxr_place_table_add(vxr_place_table *table, vxr_piece_key key, size_t size)
{
    if (table->count == table->chain_count && grow(table))
        return NULL;
    vxr_placed *record = vxr_alloc(1, size, "a shared block");
    if (!record)
        return NULL;
    record->key = key;
    link_in(table, record);
    table->count++;
    return record;
}

void vxr_place_table_remove(vxr_place_table *table, vxr_placed *record)
{
    vxr_placed **link = chain_of(table, record->key);
    while (*link != record)
        link = &(*link)->next;
    *link = record->next;
    table->count--;
    vxr_free(record);
}

void vxr_place_table_visit(vxr_place_table *table, void (*visit)(void *data, void *record),
                           void *data)
{
    for (size_t i = 0; i < table->chain_count; i++) {
        for (vxr_placed *record = table->chains[i], *next; record; record = next) {
            next = record->next;
            visit(data, record);
        }
    }
}

static void free_record(void *data, void *record)
{
    (void)data;
    vxr_free(record);
}

void vxr_place_table_destroy(vxr_place_table *table)
{
    vxr_place_table_visit(table, free_record, NULL);
    vxr_free(table->chains);
    *table = (vxr_place_table){0};
}
