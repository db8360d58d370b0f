/* A device is the CPU or one GPU, with its own memory pool. */
#ifndef VOXRIG_DEVICE_H
#define VOXRIG_DEVICE_H

#include <voxrig/status.h>

VXR_BEGIN_API

typedef struct vxr_device vxr_device;

typedef enum vxr_device_kind {
    VXR_DEVICE_CPU = 1,
    VXR_DEVICE_CUDA,
} vxr_device_kind;

/* Vector instructions of the CPU kernels. Results never depend on the choice. */
typedef enum vxr_isa {
    VXR_ISA_BEST = 0, /* what VOXRIG_ISA names, or else the best that the processor has */
    VXR_ISA_BASELINE, /* SSE2, or NEON on aarch64 */
    VXR_ISA_AVX2,
    VXR_ISA_AVX512, /* Ice Lake, Zen 4 and later */
} vxr_isa;

/* Checked mode finds stray accesses, at a price in time and memory; see docs/memory.md. */
typedef enum vxr_check {
    VXR_CHECK_DEFAULT = 0, /* what VOXRIG_CHECK says: 0, 1 (after), after or before */
    VXR_CHECK_OFF,
    VXR_CHECK_AFTER,  /* each allocation ends at a guard page */
    VXR_CHECK_BEFORE, /* each allocation starts at one */
} vxr_check;

typedef struct vxr_device_options {
    size_t struct_size;
    size_t max_memory; /* cap on the device memory that the pool reserves; default none */
    int threads;       /* for CPU kernels; default every core that the process may use */
    vxr_isa isa;
    vxr_check check;
} vxr_device_options;

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_device_info {
    vxr_device_kind kind;
    int index;      /* CUDA's ordinal */
    char id[16];    /* "cpu", "cuda:0" */
    char name[128]; /* the model */
    size_t memory;  /* bytes in all */
    int multiprocessors;
    int compute_capability; /* 90 for sm_90 */
    int threads;
    vxr_isa isa;
    vxr_check check;
    unsigned : 32; /* padding, in programs that were built without the fields below */
    /* Why "auto" or "cuda" passed over a GPU, to show to the user; empty if there was none. */
    char passed_over[512];
} vxr_device_info;

/* `which` is "cpu", "cuda", "cuda:N", or "auto" (also NULL): the first GPU that can run a
 * kernel, else the CPU. A GPU is used through its primary context; whatever context or device the
 * caller has current is current again when a voxrig call returns. Each call makes a separate
 * device, and objects of one cannot be used with another. Blocks. */
vxr_status vxr_device_create(vxr_device **device, const char *which,
                             const vxr_device_options *options);

/* Waits for queued work. While objects of the device are alive it fails with VXR_ERROR_LEAK,
 * names them, and leaves the device working. */
vxr_status vxr_device_destroy(vxr_device **device);

/* Belongs to the device and never changes. NULL for no device. */
const vxr_device_info *vxr_device_describe(const vxr_device *device);

/* How many GPUs there are. With none it fails and says why. */
vxr_status vxr_gpu_count(int *count);

/* "baseline", "avx2", "avx512"; a static string. */
const char *vxr_isa_name(vxr_isa isa);

VXR_END_API

#endif
