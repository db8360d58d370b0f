vxr_sources(voxrig
    stereo.c inspect.c patches.c range.c
    accurate.c passes.c passes_cuda.cu
    stereo_cpu.c describe_simd.c sgm_simd.c block_simd.c refine_cpu.c
    stereo_cuda.c describe_cuda.cu columns_cuda.cu rows_cuda.cu block_cuda.cu refine_cuda.cu)
