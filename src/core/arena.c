#include "core/arena.h"

#include "core/device.h"

static void link_free(vxr_arena *arena, vxr_storage *range)
{
    range->range.free = true;
    range->range.previous = NULL;
    range->next = arena->free_ranges;
    if (range->next)
        range->next->range.previous = range;
    arena->free_ranges = range;
}

static void unlink_free(vxr_arena *arena, vxr_storage *range)
{
    range->range.free = false;
    *(range->range.previous ? &range->range.previous->next : &arena->free_ranges) = range->next;
    if (range->next)
        range->next->range.previous = range->range.previous;
}

vxr_status vxr_arena_take(vxr_arena *arena, size_t size, vxr_storage **out)
{
    vxr_storage *best = NULL;
    for (vxr_storage *range = arena->free_ranges; range; range = range->next)
        if (range->size >= size && (!best || range->size < best->size))
            best = range;
    *out = NULL;
    if (!best)
        return VXR_OK;

    if (best->size > size) {
        vxr_storage *rest = vxr_storage_alloc(best->device, best->memory);
        if (!rest)
            return VXR_ERROR_MEMORY;
        rest->data = best->data + size;
        rest->size = best->size - size;
        rest->range.below = best;
        rest->range.above = best->range.above;
        if (rest->range.above)
            rest->range.above->range.below = rest;
        best->range.above = rest;
        best->size = size;
        link_free(arena, rest);
    }
    unlink_free(arena, best);
    arena->used += size;
    *out = best;
    return VXR_OK;
}

static void absorb_above(vxr_arena *arena, vxr_storage *range)
{
    vxr_storage *above = range->range.above;
    unlink_free(arena, above);
    range->size += above->size;
    range->origin.kind = NULL; /* it had several owners */
    range->range.above = above->range.above;
    if (range->range.above)
        range->range.above->range.below = range;
    vxr_storage_free(above);
}

void vxr_arena_give_back(vxr_arena *arena, vxr_storage *range)
{
    arena->used -= range->size;
    range->use_count = 0;
    range->checkpointed_reads = range->checkpointed_writes = 0;
    link_free(arena, range);
    if (range->range.above && range->range.above->range.free)
        absorb_above(arena, range);
    if (range->range.below && range->range.below->range.free)
        absorb_above(arena, range->range.below);
}

vxr_status vxr_arena_grow(vxr_arena *arena, vxr_device *device, vxr_memory memory, size_t size)
{
    VXR_TRY(vxr_reserve(&arena->chunks, &arena->chunk_capacity, arena->chunk_count + 1,
                        sizeof(vxr_storage *), "a list of chunks"));
    vxr_storage *chunk = vxr_storage_alloc(device, memory);
    if (!chunk)
        return VXR_ERROR_MEMORY;
    void *data;
    const vxr_status status = device->backend->allocate(memory, size, &data);
    if (status) {
        vxr_storage_free(chunk);
        return status;
    }
    chunk->data = data;
    chunk->size = size;
    link_free(arena, chunk);
    arena->chunks[arena->chunk_count++] = chunk;
    return VXR_OK;
}

size_t vxr_arena_trim(vxr_arena *arena)
{
    size_t freed = 0;
    for (size_t i = arena->chunk_count; i--;) {
        vxr_storage *chunk = arena->chunks[i];
        if (!chunk->range.free || chunk->range.above)
            continue;
        unlink_free(arena, chunk);
        chunk->device->backend->free(chunk->memory, chunk->data);
        freed += chunk->size;
        vxr_storage_free(chunk);
        arena->chunks[i] = arena->chunks[--arena->chunk_count];
    }
    return freed;
}

const vxr_storage *vxr_arena_find(const vxr_arena *arena, const void *pointer)
{
    for (size_t i = 0; i < arena->chunk_count; i++)
        for (const vxr_storage *range = arena->chunks[i]; range; range = range->range.above)
            if ((uintptr_t)pointer - (uintptr_t)range->data < range->size)
                return range;
    return NULL;
}
