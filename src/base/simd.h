/* A file named *_simd.c is compiled once for each instruction set, and the device picks one.
 *
 *     header:  VXR_SIMD_DECLARE(vxr_invert_row_fn, vxr_invert_row);
 *     kernel:  void VXR_SIMD(vxr_invert_row)(uint8_t *row, int width) { ... }
 *     caller:  vxr_invert_row_fn *invert = VXR_SIMD_PICK(job->info->isa, vxr_invert_row);
 *
 * Write vectors with the compiler's vector_size(VXR_SIMD_BYTES) types or as plain loops, and keep
 * intrinsics for what those cannot say, with a portable form beside them. */
#ifndef VXR_BASE_SIMD_H
#define VXR_BASE_SIMD_H

#include <voxrig/device.h>

#if defined(__AVX512BW__)
#define VXR_SIMD_BYTES 64
#elif defined(__AVX2__)
#define VXR_SIMD_BYTES 32
#else
#define VXR_SIMD_BYTES 16
#endif

#define VXR_SIMD(name) VXR_SIMD_JOIN(name, VXR_SIMD_SUFFIX)
#define VXR_SIMD_JOIN(name, suffix) VXR_SIMD_PASTE(name, suffix)
#define VXR_SIMD_PASTE(name, suffix) name##_##suffix

/* `type` is a function type, or the const type of a table of functions. */
#ifdef __x86_64__
#define VXR_SIMD_DECLARE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define VXR_SIMD_PICK(isa, name)                                                                   \
    ((isa) == VXR_ISA_AVX512 ? &name##_avx512                                                      \
     : (isa) == VXR_ISA_AVX2 ? &name##_avx2                                                        \
                             : &name##_baseline)
#else
#define VXR_SIMD_DECLARE(type, name) extern type name##_baseline
#define VXR_SIMD_PICK(isa, name) ((void)(isa), &name##_baseline)
#endif

#endif
