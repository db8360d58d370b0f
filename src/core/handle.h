/* The table behind buffer and image handles. An id is a slot's index and its generation, and a
 * released slot is not reused at once, so a message can still say what a stale handle was. */
#ifndef VXR_CORE_HANDLE_H
#define VXR_CORE_HANDLE_H

#include "core/pool.h"

extern const char vxr_buffer_kind[], vxr_image_kind[];

typedef struct vxr_object {
    vxr_origin origin; /* its kind is one of the two above */
    vxr_storage *storage;
    bool borrowed; /* an array or a set releases it */
    union {
        vxr_span span;
        struct {
            vxr_pixels pixels;
            vxr_pixels whole; /* what a region was cut from */
            int x, y;         /* and its place there */
        };
    };
} vxr_object;

/* Refuses to overwrite a live handle. */
vxr_status vxr_handle_require_empty(uint64_t id);

/* Takes over one ownership of object->storage, also when it fails. */
vxr_status vxr_handle_create(uint64_t *id, const vxr_object *object);

/* The same for the caller's memory, which it makes the object's storage. */
vxr_status vxr_handle_wrap(uint64_t *id, vxr_object *object, vxr_device *device, void *data,
                           size_t bytes, const vxr_wrap_options *options);

typedef enum vxr_hold {
    VXR_HOLD_PIN,
    VXR_HOLD_OWN,
} vxr_hold;

/* Copies the object and holds its storage. `kind` NULL accepts both. */
vxr_status vxr_handle_open(uint64_t id, const char *kind, const char *role, vxr_hold hold,
                           vxr_object *object);

/* For a handle that may be stale: these leave the message alone. */
bool vxr_handle_try_pin(uint64_t id, vxr_object *object);
vxr_origin_text vxr_handle_describe(uint64_t id);

vxr_status vxr_handle_release(uint64_t *id, const char *kind, const char *site);

/* Releases *id and puts `fresh` there; if *id cannot be released, releases `fresh` instead. */
vxr_status vxr_handle_replace(uint64_t *id, uint64_t fresh, const char *kind, const char *site);

/* From now on only vxr_handle_reclaim releases it. */
void vxr_handle_lend(uint64_t id);
void vxr_handle_reclaim(uint64_t id, const char *site);

/* Appends a line for each live handle of the device, and returns their count. */
size_t vxr_handles_list(const vxr_device *device, char *text, size_t size);

/* Lock the table before fork(), and unlock it after in both processes. */
void vxr_handles_freeze(void);
void vxr_handles_thaw(void);

#endif
