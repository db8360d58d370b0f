/* A buffer is a counted run of equal elements. Its handle is a plain value that may be copied and
 * shared between threads; once released, every copy gives an error that says where. */
#ifndef VOXRIG_BUFFER_H
#define VOXRIG_BUFFER_H

#include <voxrig/memory.h>
#include <voxrig/stream.h>

VXR_BEGIN_API

typedef struct vxr_buffer {
    uint64_t id; /* 0: empty */
} vxr_buffer;

/* `count` elements of `type`, contents undefined; 0 is allowed. A live handle in *buffer is
 * refused, since overwriting it would leak. Blocks only when the pool must grow. */
#define vxr_buffer_create(buffer, device, type, count, options)                                    \
    vxr_buffer_create_at(VXR_HERE, #buffer, buffer, device, sizeof(type), count, options)
vxr_status vxr_buffer_create_at(const char *site, const char *name, vxr_buffer *buffer,
                                vxr_device *device, size_t element_size, size_t count,
                                const vxr_memory_options *options);

/* Keeps *buffer if it is already as asked, and otherwise replaces it without its contents. */
#define vxr_buffer_ensure(buffer, device, type, count, options)                                    \
    vxr_buffer_ensure_at(VXR_HERE, #buffer, buffer, device, sizeof(type), count, options)
vxr_status vxr_buffer_ensure_at(const char *site, const char *name, vxr_buffer *buffer,
                                vxr_device *device, size_t element_size, size_t count,
                                const vxr_memory_options *options);

/* A handle to the caller's memory. The driver is asked what kind it is and how far it reaches. */
#define vxr_buffer_wrap(buffer, device, data, count, options)                                      \
    vxr_buffer_wrap_at(VXR_HERE, #buffer, buffer, device, data, sizeof *(data), count, options)
vxr_status vxr_buffer_wrap_at(const char *site, const char *name, vxr_buffer *buffer,
                              vxr_device *device, void *data, size_t element_size, size_t count,
                              const vxr_wrap_options *options);

/* A new handle to `count` elements of `parent`. It keeps the memory alive until it is released. */
#define vxr_buffer_slice(slice, parent, first, count)                                              \
    vxr_buffer_slice_at(VXR_HERE, #slice, slice, parent, first, count)
vxr_status vxr_buffer_slice_at(const char *site, const char *name, vxr_buffer *slice,
                               vxr_buffer parent, size_t first, size_t count);

/* Empties *buffer. Fails only for a handle that is stale or borrowed, or in checked mode to report
 * a stray write. */
#define vxr_buffer_release(buffer) vxr_buffer_release_at(VXR_HERE, buffer)
vxr_status vxr_buffer_release_at(const char *site, vxr_buffer *buffer);

typedef struct vxr_buffer_info {
    size_t struct_size;
    vxr_device *device;
    vxr_memory memory;
    size_t element_size, count;
} vxr_buffer_info;

vxr_status vxr_buffer_describe(vxr_buffer buffer, vxr_buffer_info *info);

/* Both sides of a copy must have the same size; slice a buffer to copy a part. */
vxr_status vxr_buffer_copy(vxr_stream *stream, vxr_buffer source, vxr_buffer target);

/* Blocks until `data` may be reused. To overlap, copy from a pinned buffer instead. */
vxr_status vxr_buffer_upload(vxr_stream *stream, const void *data, size_t bytes, vxr_buffer target);

/* Blocks until `data` is filled. */
vxr_status vxr_buffer_download(vxr_stream *stream, vxr_buffer source, void *data, size_t bytes);

vxr_status vxr_buffer_fill(vxr_stream *stream, vxr_buffer target, uint8_t byte);

/* Blocks until queued work lets the host read or write a pinned or host buffer, and gives its
 * address. Ask again after queueing more work on it. */
vxr_status vxr_buffer_host(vxr_buffer buffer, vxr_access access, void **data);

VXR_END_API

#endif
