#include <stdio.h>

#include <voxrig/buffer_set.h>

#include "core/handle.h"

struct vxr_buffer_set {
    vxr_origin origin;
    size_t element_size, count;
    int streams;
    vxr_buffer_part parts[];
};

static void split(vxr_buffer_set *set, size_t granule)
{
    const size_t streams = (size_t)set->streams;
    const size_t granules = set->count / granule + (set->count % granule != 0);
    size_t first = 0;
    for (size_t i = 0; i < streams; i++) {
        const size_t share = granules / streams + (i < granules % streams);
        set->parts[i].first = first;
        set->parts[i].count = VXR_MIN(share * granule, set->count - first);
        first += set->parts[i].count;
    }
}

static vxr_status make_parts(vxr_buffer_set *set, vxr_device *device, vxr_buffer whole,
                             const vxr_memory_options *options)
{
    const char *site = set->origin.made_at;
    for (int i = 0; i < set->streams; i++) {
        vxr_buffer_part *part = &set->parts[i];
        char name[64];
        snprintf(name, sizeof name, "%.36s[%d]", set->origin.name, i);
        VXR_TRY(vxr_stream_create_at(site, &part->stream, device));
        VXR_TRY(whole.id ? vxr_buffer_slice_at(site, name, &part->buffer, whole, part->first,
                                               part->count)
                         : vxr_buffer_create_at(site, name, &part->buffer, device,
                                                set->element_size, part->count, options));
        vxr_handle_lend(part->buffer.id);
    }
    return VXR_OK;
}

static vxr_status create(const char *site, const char *name, vxr_buffer_set **out,
                         vxr_device *device, size_t element_size, size_t count, int streams,
                         const vxr_buffer_set_options *given)
{
    vxr_buffer_set_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    if (streams < 1 || streams > VXR_MAX_SET_STREAMS)
        return vxr_fail(VXR_ERROR_ARGUMENT, "streams is %d; it may be from 1 to %d", streams,
                        VXR_MAX_SET_STREAMS);
    if (!element_size || count > PTRDIFF_MAX / 2 / element_size)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the size of %zu elements of %zu bytes overflows",
                        count, element_size);
    vxr_buffer_set *set =
        vxr_alloc(1, sizeof *set + (size_t)streams * sizeof *set->parts, "a buffer set");
    if (!set)
        return VXR_ERROR_MEMORY;
    set->origin = vxr_origin_make("buffer set", options.name ? options.name : name, site);
    set->element_size = element_size;
    set->count = count;
    set->streams = streams;
    split(set, VXR_CLAMP(options.granule, 1, VXR_MAX(count, 1)));

    const vxr_memory_options *memory = VXR_OPTIONS(vxr_memory_options, .memory = options.memory);
    vxr_buffer whole = {0};
    vxr_status status = VXR_OK;
    if (options.one_allocation)
        status = vxr_buffer_create_at(site, set->origin.name, &whole, device, element_size, count,
                                      memory);
    if (!status)
        status = make_parts(set, device, whole, memory);
    vxr_handle_reclaim(whole.id, site);
    if (status)
        vxr_buffer_set_destroy(&set);
    *out = set;
    return status;
}

vxr_status vxr_buffer_set_create_at(const char *site, const char *name, vxr_buffer_set **set,
                                    vxr_device *device, size_t element_size, size_t count,
                                    int streams, const vxr_buffer_set_options *options)
{
    VXR_REQUIRE_EMPTY(set);
    return vxr_blame("vxr_buffer_set_create",
                     create(site, name, set, device, element_size, count, streams, options));
}

void vxr_buffer_set_destroy(vxr_buffer_set **set)
{
    if (!set || !*set)
        return;
    for (int i = 0; i < (*set)->streams; i++) {
        vxr_stream_destroy(&(*set)->parts[i].stream);
        vxr_handle_reclaim((*set)->parts[i].buffer.id, __func__);
    }
    vxr_free(*set);
    *set = NULL;
}

int vxr_buffer_set_streams(const vxr_buffer_set *set)
{
    return set ? set->streams : 0;
}

size_t vxr_buffer_set_count(const vxr_buffer_set *set)
{
    return set ? set->count : 0;
}

vxr_buffer_part vxr_buffer_set_part(const vxr_buffer_set *set, int index)
{
    const bool exists = index >= 0 && index < vxr_buffer_set_streams(set);
    return exists ? set->parts[index] : (vxr_buffer_part){0};
}

static bool split_alike(const vxr_buffer_set *a, const vxr_buffer_set *b)
{
    bool alike = a->streams == b->streams && a->element_size == b->element_size;
    for (int i = 0; alike && i < a->streams; i++)
        alike = a->parts[i].count == b->parts[i].count;
    return alike;
}

vxr_status vxr_buffer_set_copy(const vxr_buffer_set *source, const vxr_buffer_set *target)
{
    VXR_REQUIRE(source);
    VXR_REQUIRE(target);
    if (!split_alike(source, target))
        return vxr_fail(VXR_ERROR_BOUNDS,
                        "%s: %s has %zu elements of %zu bytes on %d streams, and %s has %zu of %zu "
                        "on %d; make both with the same type, count, streams and granule",
                        __func__, vxr_origin_describe(&source->origin).text, source->count,
                        source->element_size, source->streams,
                        vxr_origin_describe(&target->origin).text, target->count,
                        target->element_size, target->streams);
    for (int i = 0; i < source->streams; i++)
        VXR_TRY(
            vxr_blame(__func__, vxr_buffer_copy(source->parts[i].stream, source->parts[i].buffer,
                                                target->parts[i].buffer)));
    return VXR_OK;
}

vxr_status vxr_buffer_set_download(const vxr_buffer_set *source, void *data, size_t bytes)
{
    VXR_REQUIRE(source);
    const size_t size = source->element_size;
    if (bytes != source->count * size)
        return vxr_fail(VXR_ERROR_BOUNDS,
                        "%s: the target has %zu bytes, but %s has %zu (%zu elements of %zu); check "
                        "the sizeof",
                        __func__, bytes, vxr_origin_describe(&source->origin).text,
                        source->count * size, source->count, size);
    if (!bytes)
        return VXR_OK;
    VXR_REQUIRE(data);
    for (const vxr_buffer_part *part = source->parts; part < source->parts + source->streams;
         part++)
        VXR_TRY(vxr_blame(__func__, vxr_buffer_download(part->stream, part->buffer,
                                                        (char *)data + part->first * size,
                                                        part->count * size)));
    return VXR_OK;
}

vxr_status vxr_buffer_set_wait(const vxr_buffer_set *set)
{
    VXR_REQUIRE(set);
    for (int i = 0; i < set->streams; i++)
        VXR_TRY(vxr_blame(__func__, vxr_stream_wait(set->parts[i].stream)));
    return VXR_OK;
}
