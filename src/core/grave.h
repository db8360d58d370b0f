/* How checked mode knows a stale pointer. There the struct of a destroyed map, camera, stream or
 * rig is never freed, so it can still be read, and no later object gets its address. A grave is the
 * first member of each. */
#ifndef VXR_CORE_GRAVE_H
#define VXR_CORE_GRAVE_H

#include <voxrig/device.h>

#include "base/common.h"

VXR_BEGIN_C

typedef struct vxr_grave {
    const char *kind; /* "map", "camera" */
    bool is_checked;
    const char *destroyed_at; /* NULL while the object lives */
    struct vxr_grave *next;
} vxr_grave;

/* For a new object. `device` may be NULL. */
vxr_grave vxr_grave_make(const char *kind, const vxr_device *device);

/* The last step of destroying an object: frees its struct, unless the mode is checked. */
void vxr_bury(vxr_grave *grave, const char *site);

/* Any thread may ask. */
static inline const char *vxr_destroyed_at(const vxr_grave *grave)
{
    return __atomic_load_n(&grave->destroyed_at, __ATOMIC_ACQUIRE);
}

vxr_status vxr_refuse_stale(const char *kind, const char *destroyed_at);

static inline vxr_status vxr_alive(const vxr_grave *grave)
{
    const char *site = vxr_destroyed_at(grave);
    return site ? vxr_never_ok(vxr_refuse_stale(grave->kind, site)) : VXR_OK;
}

/* Refuses a NULL or stale pointer to an object. */
#define VXR_REQUIRE_ALIVE(object)                                                                  \
    do {                                                                                           \
        VXR_REQUIRE(object);                                                                       \
        VXR_TRY(vxr_blame(__func__, vxr_alive(&(object)->grave)));                                 \
    } while (0)

/* For a call that returns no status: prints the refusal, if there is one, and says whether. */
bool vxr_report_refusal(const char *operation, vxr_status status);

/* Whether such a call may go on with `object`. */
#define VXR_MAY_USE(object) ((object) && !vxr_report_refusal(__func__, vxr_alive(&(object)->grave)))

VXR_END_C

#endif
