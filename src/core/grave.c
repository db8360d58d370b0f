#include "core/grave.h"

#include "core/device.h"

/* Only so that leak checkers can reach them. */
static _Atomic(vxr_grave *) graves;

vxr_grave vxr_grave_make(const char *kind, const vxr_device *device)
{
    return (vxr_grave){kind, device && vxr_device_checked(device)};
}

void vxr_bury(vxr_grave *grave, const char *site)
{
    if (!grave->is_checked) {
        vxr_free(grave);
        return;
    }
    __atomic_store_n(&grave->destroyed_at, vxr_site_or_unknown(site), __ATOMIC_RELEASE);
    grave->next = atomic_exchange(&graves, grave);
    vxr_allocation_kept_for_good();
}

vxr_status vxr_refuse_stale(const char *kind, const char *destroyed_at)
{
    return vxr_fail(VXR_ERROR_HANDLE,
                    "this is a stale pointer to a %s (destroyed at %s); destroy it once, and only "
                    "after its last use",
                    kind, destroyed_at);
}
