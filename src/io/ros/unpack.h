/* The compressions of messages, and of bags' chunks. Messages give the cause alone. */
#ifndef VXR_IO_ROS_UNPACK_H
#define VXR_IO_ROS_UNPACK_H

#include "io/formats/text/text.h"

/* The largest chunk or message, packed or not. */
#define VXR_MAX_RECORD_BYTES ((size_t)1 << 30)

typedef enum vxr_packing {
    VXR_PACKING_NONE = 0,
    VXR_PACKING_LZ4,
    VXR_PACKING_ZSTD,
    VXR_PACKING_BZ2,
} vxr_packing;

typedef struct vxr_blob {
    uint8_t *data;
    size_t size, capacity;
} vxr_blob;

void vxr_blob_destroy(vxr_blob *blob);

/* Refuses a size over the limit; `what` is "a chunk" or "a message". */
vxr_status vxr_check_record_size(uint64_t size, const char *what);

vxr_status vxr_packing_named(vxr_chars name, vxr_packing *packing);
bool vxr_starts_as_zstd(const void *bytes, size_t size);

/* Replaces the contents of `out`. It grows as data come, so a false claim of size costs nothing;
 * more than `limit` bytes are an error. After a failure, `out` holds what came before the fault. */
vxr_status vxr_unpack(vxr_packing packing, vxr_chars in, size_t limit, vxr_blob *out);

/* The same for what a transport has packed, as zstd, gzip or zlib, whatever its name. */
vxr_status vxr_unpack_payload(vxr_chars in, vxr_blob *out);

/* From one file to another. Input that is cut off gives what it holds. */
vxr_status vxr_unpack_zstd_file(int in, int out);

#endif
