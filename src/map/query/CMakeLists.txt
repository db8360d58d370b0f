vxr_sources(voxrig distance_cuda.cu distance_simd.c passes.c passes_cuda.cu query.c)
add_subdirectory(mesh)
