vxr_sources(voxrig groups.c moving.c steps_cuda.cu steps_simd.c)
