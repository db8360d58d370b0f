vxr_sources(voxrig cloud_speckle.c groups.c moving.c steps_cuda.cu steps_simd.c)
