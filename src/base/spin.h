/* A lock for sections of a few instructions, which never call the driver. */
#ifndef VXR_BASE_SPIN_H
#define VXR_BASE_SPIN_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    VXR_CACHE_LINE = 64,
    VXR_SHARDS = 16, /* threads that can allocate without meeting */
};

typedef atomic_bool vxr_spin;

static inline void vxr_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline void vxr_spin_lock(vxr_spin *lock)
{
    for (int tries = 0; atomic_exchange_explicit(lock, true, memory_order_acquire); tries++) {
        if (tries < 64)
            vxr_pause();
        else
            sched_yield();
    }
}

static inline void vxr_spin_unlock(vxr_spin *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

/* Below VXR_SHARDS, and fixed for a thread. */
unsigned vxr_thread_shard(void);

#endif
