#include "core/checked.h"

#include <string.h>

#include "core/device.h"

enum {
    SLACK_CANARY_BYTES = 4096, /* at most, on each side */
    KEPT_COUNT = 64,
    KEPT_BYTES = 256 << 20,
    GLANCE_COUNT = 8,
    GLANCE_BYTES = 64 << 10,
    PIECE_BYTES = 16 << 10,
};

/* Rows of bytes that should all hold one value. */
typedef struct area {
    char *data;
    size_t row_bytes, pitch, rows;
} area;

enum {
    BEFORE,
    PADDING,
    AFTER,
    CANARY_AREAS
};

static area run_of(char *data, size_t bytes)
{
    return (area){data, bytes, bytes, 1};
}

static area payload_of(const vxr_guarded *guarded)
{
    return run_of(guarded->storage->data, guarded->layout.pitch * guarded->layout.rows);
}

static area canaries_of(const vxr_guarded *guarded, int which)
{
    const vxr_layout *layout = &guarded->layout;
    const area payload = payload_of(guarded);
    const size_t before = (size_t)(payload.data - guarded->mapping.data);
    const size_t after = guarded->mapping.size - before - payload.row_bytes;
    if (which == PADDING)
        return (area){payload.data + layout->row_bytes, layout->pitch - layout->row_bytes,
                      layout->pitch, layout->rows};
    const size_t bytes = VXR_MIN(which == BEFORE ? before : after, SLACK_CANARY_BYTES);
    return run_of(which == BEFORE ? payload.data - bytes : payload.data + payload.row_bytes, bytes);
}

static const vxr_backend *backend_for(const vxr_storage *storage)
{
    return storage->memory == VXR_MEMORY_DEVICE ? storage->device->backend : &vxr_backend_cpu;
}

static vxr_status paint(const vxr_storage *storage, area area, uint8_t byte)
{
    if (!area.row_bytes)
        return VXR_OK;
    vxr_queue *queue = storage->device->checked.queue;
    const vxr_transfer fill = {NULL, area.data, 0, area.pitch, area.row_bytes, area.rows};
    VXR_TRY(backend_for(storage)->fill(queue, &fill, byte));
    return backend_for(storage)->queue_wait(queue);
}

/* Sets *damage to the first byte that is not `byte`, or to NULL, and repairs the area. */
static vxr_status inspect(const vxr_storage *storage, area area, uint8_t byte, const char **damage)
{
    vxr_queue *queue = storage->device->checked.queue;
    uint8_t piece[PIECE_BYTES];
    *damage = NULL;
    for (size_t x = 0; x < area.row_bytes; x += sizeof piece) {
        const size_t width = VXR_MIN(area.row_bytes - x, sizeof piece);
        for (size_t y = 0; y < area.rows; y += sizeof piece / width) {
            const size_t rows = VXR_MIN(area.rows - y, sizeof piece / width);
            const char *first = area.data + y * area.pitch + x;
            const vxr_transfer copy = {first, piece, area.pitch, width, width, rows};
            VXR_TRY(backend_for(storage)->copy(queue, &copy));
            VXR_TRY(backend_for(storage)->queue_wait(queue));
            if (piece[0] == byte && memcmp(piece, piece + 1, width * rows - 1) == 0)
                continue;
            size_t i = 0;
            while (piece[i] == byte)
                i++;
            *damage = first + i / width * area.pitch + i % width;
            return paint(storage, area, byte);
        }
    }
    return VXR_OK;
}

vxr_status vxr_checked_verify(vxr_storage *storage)
{
    const vxr_guarded *guarded = storage->guarded;
    for (int which = 0; guarded && which < CANARY_AREAS; which++) {
        const area canaries = canaries_of(guarded, which);
        const char *damage;
        VXR_TRY(inspect(storage, canaries, VXR_CANARY, &damage));
        if (!damage)
            continue;
        const vxr_origin_text owner = vxr_origin_describe(&storage->origin);
        const size_t offset = (size_t)(damage - canaries.data);
        if (which == PADDING)
            return vxr_fail(VXR_ERROR_BOUNDS,
                            "the padding after row %zu of %s was written; a row has %zu bytes and "
                            "the pitch is %zu, so test x against the width and step by the pitch",
                            offset / canaries.pitch, owner.text, guarded->layout.row_bytes,
                            canaries.pitch);
        return vxr_fail(VXR_ERROR_BOUNDS,
                        "byte %td of %s was written, but it has %zu bytes; test the index against "
                        "the count",
                        damage - storage->data, owner.text, payload_of(guarded).row_bytes);
    }
    return VXR_OK;
}

static vxr_status verify_poison(const vxr_guarded *guarded, size_t most_bytes)
{
    if (!guarded->lent)
        return VXR_OK;
    const area payload = payload_of(guarded);
    const char *damage;
    VXR_TRY(inspect(guarded->storage, run_of(payload.data, VXR_MIN(payload.row_bytes, most_bytes)),
                    VXR_POISON_RELEASED, &damage));
    if (!damage)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_BOUNDS,
                    "byte %td of %s was written after its release; keep the handle until the work "
                    "is queued, and take a new view for each launch",
                    damage - payload.data, vxr_origin_describe(&guarded->storage->origin).text);
}

static void link_newest(vxr_checked *checked, vxr_guarded *guarded)
{
    guarded->newer = NULL;
    guarded->older = checked->newest;
    *(checked->newest ? &checked->newest->newer : &checked->oldest) = guarded;
    checked->newest = guarded;
}

static void unlink_guarded(vxr_checked *checked, const vxr_guarded *guarded)
{
    *(guarded->newer ? &guarded->newer->older : &checked->newest) = guarded->older;
    *(guarded->older ? &guarded->older->newer : &checked->oldest) = guarded->newer;
}

static void discard(vxr_guarded *guarded)
{
    vxr_storage *storage = guarded->storage;
    if (guarded->mapping.data)
        storage->device->backend->unmap(storage->memory, &guarded->mapping);
    vxr_storage_free(storage);
    vxr_free(guarded);
}

static vxr_status map_and_paint(vxr_guarded *guarded)
{
    vxr_storage *storage = guarded->storage;
    vxr_device *device = storage->device;
    const size_t bytes = guarded->layout.pitch * guarded->layout.rows;
    const size_t aligned = VXR_ROUND_UP(VXR_MAX(bytes, 1), guarded->layout.alignment);
    vxr_mapping mapping;
    VXR_TRY(device->backend->map(device, storage->memory, aligned, &mapping));
    guarded->mapping = mapping;
    storage->data = mapping.data;
    if (device->info.check == VXR_CHECK_AFTER)
        storage->data += mapping.size - aligned;

    VXR_TRY(paint(storage, payload_of(guarded), VXR_POISON_NEW));
    for (int which = 0; which < CANARY_AREAS; which++)
        VXR_TRY(paint(storage, canaries_of(guarded, which), VXR_CANARY));
    return VXR_OK;
}

vxr_status vxr_checked_take(vxr_storage **out, vxr_device *device, vxr_memory memory,
                            const vxr_layout *layout)
{
    vxr_storage *storage = vxr_storage_alloc(device, memory);
    vxr_guarded *guarded = storage ? vxr_alloc(1, sizeof *guarded, "a record of memory") : NULL;
    if (!guarded) {
        vxr_storage_free(storage);
        return VXR_ERROR_MEMORY;
    }
    storage->guarded = guarded;
    guarded->storage = storage;
    guarded->layout = *layout;
    const vxr_status status = map_and_paint(guarded);
    if (status) {
        discard(guarded);
        return status;
    }
    pthread_mutex_lock(&device->checked.lock);
    link_newest(&device->checked, guarded);
    pthread_mutex_unlock(&device->checked.lock);
    *out = storage;
    return VXR_OK;
}

/* Unmaps the oldest released memory until at most so much is kept. */
static vxr_status evict(vxr_checked *checked, size_t count, size_t bytes, vxr_status status)
{
    pthread_mutex_lock(&checked->lock);
    for (vxr_guarded *guarded = checked->oldest, *newer;
         guarded && (checked->released_count > count || checked->released_bytes > bytes);
         guarded = newer) {
        newer = guarded->newer;
        if (!guarded->released)
            continue;
        if (!status)
            status = verify_poison(guarded, SIZE_MAX);
        checked->released_count--;
        checked->released_bytes -= guarded->storage->size;
        unlink_guarded(checked, guarded);
        discard(guarded);
    }
    pthread_mutex_unlock(&checked->lock);
    return status;
}

vxr_status vxr_checked_give_back(vxr_storage *storage)
{
    vxr_device *device = storage->device;
    vxr_checked *checked = &device->checked;
    vxr_guarded *guarded = storage->guarded;
    vxr_visit visit;
    if (!vxr_device_enter_anyway(device, &visit))
        return VXR_OK;

    vxr_status status = vxr_storage_settle(storage);
    if (!status)
        status = vxr_checked_verify(storage);
    if (status != VXR_ERROR_FAULT && paint(storage, payload_of(guarded), VXR_POISON_RELEASED))
        guarded->lent = false;

    pthread_mutex_lock(&checked->lock);
    guarded->released = true;
    checked->released_count++;
    checked->released_bytes += storage->size;
    unlink_guarded(checked, guarded);
    link_newest(checked, guarded);
    pthread_mutex_unlock(&checked->lock);
    return vxr_device_leave(device, &visit, evict(checked, KEPT_COUNT, KEPT_BYTES, status));
}

static vxr_status verify_released(vxr_checked *checked, size_t count, size_t bytes_of_each)
{
    vxr_status status = VXR_OK;
    pthread_mutex_lock(&checked->lock);
    for (const vxr_guarded *each = checked->newest; each && count && !status; each = each->older) {
        if (each->released && each->lent) {
            status = verify_poison(each, bytes_of_each);
            count--;
        }
    }
    pthread_mutex_unlock(&checked->lock);
    return status;
}

vxr_status vxr_checked_verify_released(vxr_device *device)
{
    return verify_released(&device->checked, GLANCE_COUNT, GLANCE_BYTES);
}

vxr_status vxr_checked_verify_before_closing(vxr_device *device)
{
    vxr_visit visit;
    if (!vxr_device_checked(device) || !vxr_device_enter_anyway(device, &visit))
        return VXR_OK;
    const vxr_status status = verify_released(&device->checked, SIZE_MAX, SIZE_MAX);
    device->backend->leave(&visit);
    return status == VXR_ERROR_BOUNDS ? status : VXR_OK; /* a dead device must still close */
}

vxr_status vxr_checked_trim(vxr_device *device)
{
    return evict(&device->checked, 0, 0, VXR_OK);
}

bool vxr_checked_find(vxr_device *device, const void *pointer, vxr_finding *finding)
{
    pthread_mutex_lock(&device->checked.lock);
    const vxr_guarded *each = device->checked.newest;
    while (each && (uintptr_t)pointer - (uintptr_t)each->storage->data >=
                       VXR_MAX(payload_of(each).row_bytes, 1))
        each = each->older;
    if (each)
        *finding = (vxr_finding){each->storage->data, each->storage->memory, each->storage->origin};
    pthread_mutex_unlock(&device->checked.lock);
    return each;
}

vxr_status vxr_checked_init(vxr_device *device)
{
    pthread_mutex_init(&device->checked.lock, NULL);
    if (!vxr_device_checked(device))
        return VXR_OK;
    vxr_visit visit;
    VXR_TRY(vxr_device_enter(device, &visit));
    VXR_TRY(
        vxr_device_leave(device, &visit, device->backend->queue_create(&device->checked.queue)));
    device->checked.has_queue = true;
    vxr_checked_reports_begin(device);
    return VXR_OK;
}

void vxr_checked_finish(vxr_device *device)
{
    vxr_checked *checked = &device->checked;
    if (checked->has_queue) {
        vxr_checked_reports_end(device);
        for (vxr_guarded *guarded = checked->oldest, *newer; guarded; guarded = newer) {
            newer = guarded->newer;
            discard(guarded);
        }
        device->backend->queue_destroy(checked->queue);
    }
    pthread_mutex_destroy(&checked->lock);
}
