/* Unrolls the next loop, of up to 16 turns, so that its arrays can live in registers. */
#ifndef VXR_BASE_UNROLL_H
#define VXR_BASE_UNROLL_H

#if defined(__CUDA_ARCH__)
#define VXR_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__clang__)
#define VXR_UNROLL
#else
#define VXR_UNROLL _Pragma("GCC unroll 16")
#endif

#endif
