#include "core/handle.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/device.h"

const char vxr_buffer_kind[] = "buffer", vxr_image_kind[] = "image";

enum {
    PAGE_SLOTS = 256,
    PAGES = 1 << 16,
    INDEX_BITS = 24,
    RESTING_SLOTS = 64, /* in each shard */
};

/* Far from 0, so that no small number or pointer passes for a handle. */
static const uint64_t first_generation = UINT64_C(0x5A00000000);

typedef struct slot {
    vxr_spin lock;
    bool live;
    unsigned index, shard;
    uint64_t generation;
    vxr_object object;
    struct slot *next;
} slot;

static _Atomic(slot *) pages[PAGES];
static atomic_uint page_count;

/* Each shard's free slots, first in, first out. */
static struct shard {
    _Alignas(2 * VXR_CACHE_LINE) vxr_spin lock;
    slot *first, *last;
    size_t count;
} shards[VXR_SHARDS];

static void push_free(struct shard *shard, slot *free_slot)
{
    free_slot->next = NULL;
    *(shard->count++ ? &shard->last->next : &shard->first) = free_slot;
    shard->last = free_slot;
}

/* Pages last as long as the process, so that any id can be looked up without a lock. */
static void add_page(unsigned shard)
{
    slot *page = page_count < PAGES - VXR_SHARDS ? calloc(PAGE_SLOTS, sizeof *page) : NULL;
    if (!page)
        return;
    const unsigned number = page_count++;
    for (unsigned i = 0; i < PAGE_SLOTS; i++) {
        page[i].index = number * PAGE_SLOTS + i;
        page[i].shard = shard;
        page[i].generation = first_generation - 1;
        push_free(&shards[shard], &page[i]);
    }
    pages[number] = page;
}

static slot *take_slot(void)
{
    const unsigned number = vxr_thread_shard();
    struct shard *shard = &shards[number];
    vxr_spin_lock(&shard->lock);
    if (shard->count <= RESTING_SLOTS)
        add_page(number);
    slot *taken = shard->count ? shard->first : NULL;
    if (taken) {
        shard->first = taken->next;
        shard->count--;
    }
    vxr_spin_unlock(&shard->lock);
    return taken;
}

static uint64_t id_of(const slot *each)
{
    return each->generation << INDEX_BITS | each->index;
}

/* The slot, locked, if the id was ever given out. */
static slot *lock_slot(uint64_t id)
{
    const uint64_t generation = id >> INDEX_BITS, index = id & ((1 << INDEX_BITS) - 1);
    if (generation < first_generation)
        return NULL;
    slot *page = pages[index / PAGE_SLOTS];
    if (!page)
        return NULL;
    slot *found = &page[index % PAGE_SLOTS];
    vxr_spin_lock(&found->lock);
    if (generation <= found->generation)
        return found;
    vxr_spin_unlock(&found->lock);
    return NULL;
}

static slot *lock_live_slot(uint64_t id)
{
    slot *found = lock_slot(id);
    if (found && !(found->live && id_of(found) == id)) {
        vxr_spin_unlock(&found->lock);
        return NULL;
    }
    return found;
}

vxr_origin_text vxr_handle_describe(uint64_t id)
{
    vxr_origin_text result = {"memory that was released long ago"};
    slot *found = lock_slot(id);
    if (found) {
        const vxr_origin origin = found->object.origin;
        const bool remembered = id_of(found) == id;
        vxr_spin_unlock(&found->lock);
        if (remembered)
            result = vxr_origin_describe(&origin);
    }
    return result;
}

static vxr_status refuse(uint64_t id, const char *role, const char *remedy)
{
    if (!id)
        return vxr_fail(VXR_ERROR_HANDLE, "%s is empty: it was never made, or has been released",
                        role);
    slot *found = lock_slot(id);
    if (!found)
        return vxr_fail(VXR_ERROR_HANDLE,
                        "%s (0x%" PRIx64 ") is no handle; was the variable initialised?", role, id);
    vxr_spin_unlock(&found->lock);
    return vxr_fail(VXR_ERROR_HANDLE, "%s is a stale handle to %s; %s", role,
                    vxr_handle_describe(id).text, remedy);
}

/* On success the slot is locked. */
static vxr_status lock_usable(uint64_t id, const char *kind, const char *role, const char *remedy,
                              slot **out)
{
    slot *found = lock_live_slot(id);
    if (!found)
        return refuse(id, role, remedy);
    const vxr_object *object = &found->object;
    vxr_status status = VXR_OK;
    if (kind && object->origin.kind != kind)
        status = vxr_fail(VXR_ERROR_HANDLE, "%s is %s, which is no %s", role,
                          vxr_origin_describe(&object->origin).text, kind);
    else if (vxr_device_inherited(object->storage->device))
        status = vxr_device_usable(object->storage->device);
    if (status)
        vxr_spin_unlock(&found->lock);
    *out = found;
    return status;
}

vxr_status vxr_handle_require_empty(uint64_t id)
{
    slot *found = lock_live_slot(id);
    if (!found)
        return VXR_OK;
    vxr_spin_unlock(&found->lock);
    return vxr_fail(VXR_ERROR_LEAK,
                    "the variable still holds %s, which would leak; release it first, use the "
                    "_ensure call to make it only once, or initialise the variable to {0}",
                    vxr_handle_describe(id).text);
}

vxr_status vxr_handle_create(uint64_t *id, const vxr_object *object)
{
    slot *taken = take_slot();
    if (!taken) {
        vxr_storage_disown(object->storage, object->origin.made_at);
        return vxr_fail(VXR_ERROR_MEMORY, "no handle is left for %s; are they being released?",
                        vxr_origin_describe(&object->origin).text);
    }
    vxr_spin_lock(&taken->lock);
    taken->generation++;
    taken->live = true;
    taken->object = *object;
    *id = id_of(taken);
    vxr_spin_unlock(&taken->lock);
    return VXR_OK;
}

vxr_status vxr_handle_wrap(uint64_t *id, vxr_object *object, vxr_device *device, void *data,
                           size_t bytes, const vxr_wrap_options *options)
{
    VXR_TRY(vxr_handle_require_empty(*id));
    VXR_TRY(vxr_storage_wrap(&object->storage, device, data, bytes, &object->origin));
    VXR_TRY(vxr_handle_create(id, object));
    vxr_storage_call_when_released(object->storage, options);
    return VXR_OK;
}

vxr_status vxr_handle_open(uint64_t id, const char *kind, const char *role, vxr_hold hold,
                           vxr_object *object)
{
    slot *found = NULL;
    VXR_TRY(lock_usable(id, kind, role, "release it only after its last use", &found));
    *object = found->object;
    (hold == VXR_HOLD_OWN ? vxr_storage_own : vxr_storage_pin)(object->storage);
    vxr_spin_unlock(&found->lock);
    return VXR_OK;
}

bool vxr_handle_try_pin(uint64_t id, vxr_object *object)
{
    slot *found = lock_live_slot(id);
    if (!found)
        return false;
    *object = found->object;
    vxr_storage_pin(object->storage);
    vxr_spin_unlock(&found->lock);
    return true;
}

static vxr_status release_locked(slot *released, const char *site)
{
    vxr_storage *storage = released->object.storage;
    released->live = false;
    released->object.origin.released_at = site;
    vxr_spin_unlock(&released->lock);

    struct shard *shard = &shards[released->shard];
    vxr_spin_lock(&shard->lock);
    push_free(shard, released);
    vxr_spin_unlock(&shard->lock);
    return vxr_storage_disown(storage, site);
}

vxr_status vxr_handle_release(uint64_t *id, const char *kind, const char *site)
{
    if (!*id)
        return VXR_OK;
    slot *found = NULL;
    VXR_TRY(lock_usable(*id, kind, "this", "it is being released twice, so let one owner do that",
                        &found));
    if (found->object.borrowed) {
        vxr_spin_unlock(&found->lock);
        return vxr_fail(VXR_ERROR_HANDLE,
                        "%s is borrowed; destroy the array or set that it belongs to instead",
                        vxr_handle_describe(*id).text);
    }
    *id = 0;
    return release_locked(found, vxr_site_or_unknown(site));
}

vxr_status vxr_handle_replace(uint64_t *id, uint64_t fresh, const char *kind, const char *site)
{
    const vxr_status status = vxr_handle_release(id, kind, site);
    if (*id)
        vxr_handle_reclaim(fresh, site);
    else
        *id = fresh;
    return status;
}

void vxr_handle_lend(uint64_t id)
{
    slot *found = lock_live_slot(id);
    if (found) {
        found->object.borrowed = true;
        vxr_spin_unlock(&found->lock);
    }
}

void vxr_handle_reclaim(uint64_t id, const char *site)
{
    slot *found = lock_live_slot(id);
    if (found && vxr_device_inherited(found->object.storage->device))
        vxr_spin_unlock(&found->lock);
    else if (found)
        release_locked(found, site);
}

size_t vxr_handles_list(const vxr_device *device, char *text, size_t size)
{
    size_t count = 0;
    for (unsigned number = 0; number < page_count; number++) {
        slot *page = pages[number];
        for (slot *each = page; page && each < page + PAGE_SLOTS; each++) {
            vxr_spin_lock(&each->lock);
            if (each->live && each->object.storage->device == device) {
                const vxr_object *object = &each->object;
                const size_t bytes = object->origin.kind == vxr_image_kind
                                         ? vxr_pixels_extent(&object->pixels)
                                         : object->span.count * object->span.element_size;
                vxr_append(text, size, "\n  %s, %s of %s memory",
                           vxr_origin_describe(&object->origin).text, vxr_bytes_text(bytes).text,
                           vxr_memory_name(object->storage->memory));
                count++;
            }
            vxr_spin_unlock(&each->lock);
        }
    }
    return count;
}

void vxr_handles_freeze(void)
{
    for (int i = 0; i < VXR_SHARDS; i++)
        vxr_spin_lock(&shards[i].lock);
}

void vxr_handles_thaw(void)
{
    for (int i = 0; i < VXR_SHARDS; i++)
        vxr_spin_unlock(&shards[i].lock);
}
