/* The only place where the library prints, and only in checked mode. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/device.h"
#include "core/grave.h"
#include "core/handle.h"

static vxr_spin lock;
static vxr_device *watched;
static struct sigaction earlier_action;

static void print_error(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return;
}

bool vxr_report_refusal(const char *operation, vxr_status status)
{
    if (status)
        fprintf(stderr, "voxrig: %s: %s\n", operation, vxr_message());
    return status != VXR_OK;
}

static void explain_crash(const vxr_guarded *guarded, const char *address)
{
    const vxr_storage *storage = guarded->storage;
    char text[700];
    snprintf(text, sizeof text,
             "voxrig: an access to byte %td of %s hit its guard page; it has %zu bytes. Test the "
             "index against the size.\n",
             address - storage->data, vxr_origin_describe(&storage->origin).text,
             guarded->layout.pitch * guarded->layout.rows);
    print_error(text);
}

/* The process is about to die, so this takes no lock. Returning repeats the access. */
static void on_crash(int number, siginfo_t *info, void *context)
{
    for (const vxr_device *device = watched; device; device = device->checked.next) {
        for (const vxr_guarded *each = device->checked.newest; each; each = each->older) {
            const vxr_mapping *mapping = &each->mapping;
            const uintptr_t offset = (uintptr_t)info->si_addr - (uintptr_t)mapping->data;
            if (offset + mapping->guard < mapping->size + 2 * mapping->guard)
                explain_crash(each, info->si_addr);
        }
    }
    (void)context;
    sigaction(number, &earlier_action, NULL);
    if (info->si_code <= 0) /* sent, so nothing would repeat it */
        raise(number);
}

static void report_leaks(void)
{
    vxr_spin_lock(&lock);
    for (vxr_device *device = watched; device; device = device->checked.next) {
        char list[8000] = "";
        const size_t count = vxr_device_inherited(device)
                                 ? 0
                                 : vxr_handles_list(device, list, sizeof list) +
                                       vxr_streams_list(device, list, sizeof list);
        if (count)
            fprintf(stderr, "voxrig: %zu %s of %s never released:%s\n", count,
                    count == 1 ? "object" : "objects", device->info.id, list);
    }
    vxr_spin_unlock(&lock);
}

static void install(void)
{
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &earlier_action);
    atexit(report_leaks);
}

void vxr_checked_reports_begin(vxr_device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    vxr_spin_lock(&lock);
    device->checked.next = watched;
    watched = device;
    vxr_spin_unlock(&lock);
}

void vxr_checked_reports_end(vxr_device *device)
{
    vxr_spin_lock(&lock);
    vxr_device **link = &watched;
    while (*link != device)
        link = &(*link)->checked.next;
    *link = device->checked.next;
    vxr_spin_unlock(&lock);
}
