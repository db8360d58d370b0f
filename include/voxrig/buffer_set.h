/* A count of elements split across streams, each part with its own buffer. No element is dropped:
 * the parts differ by at most one granule, and the last ones may be short or empty. */
#ifndef VOXRIG_BUFFER_SET_H
#define VOXRIG_BUFFER_SET_H

#include <voxrig/buffer.h>

VXR_BEGIN_API

typedef struct vxr_buffer_set vxr_buffer_set;

#define VXR_MAX_SET_STREAMS 1024

typedef struct vxr_buffer_set_options {
    size_t struct_size;
    vxr_memory memory;
    bool one_allocation; /* the parts are slices of one buffer */
    size_t granule;      /* parts start at multiples of this many elements; default 1 */
    const char *name;
} vxr_buffer_set_options;

/* The stream and the buffer are borrowed from the set. */
typedef struct vxr_buffer_part {
    vxr_stream *stream;
    vxr_buffer buffer;
    size_t first, count;
} vxr_buffer_part;

#define vxr_buffer_set_create(set, device, type, ...)                                              \
    vxr_buffer_set_create_at(VXR_HERE, #set, set, device, sizeof(type), __VA_ARGS__)
vxr_status vxr_buffer_set_create_at(const char *site, const char *name, vxr_buffer_set **set,
                                    vxr_device *device, size_t element_size, size_t count,
                                    int streams, const vxr_buffer_set_options *options);

/* Waits for the set's streams first. */
void vxr_buffer_set_destroy(vxr_buffer_set **set);

int vxr_buffer_set_streams(const vxr_buffer_set *set);
size_t vxr_buffer_set_count(const vxr_buffer_set *set);

/* All zero if there is no such part. */
vxr_buffer_part vxr_buffer_set_part(const vxr_buffer_set *set, int index);

/* Copies each part on the source's stream. The sets must be split alike. */
vxr_status vxr_buffer_set_copy(const vxr_buffer_set *source, const vxr_buffer_set *target);

/* Blocks until `data` holds every element, in order. */
vxr_status vxr_buffer_set_download(const vxr_buffer_set *source, void *data, size_t bytes);

/* Blocks until the work on all of the set's streams is done. */
vxr_status vxr_buffer_set_wait(const vxr_buffer_set *set);

VXR_END_API

#endif
