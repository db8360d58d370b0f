vxr_sources(voxrig arguments.c distance_cuda.cu distance_simd.c obstacles.c passes.c passes_cuda.cu
    query.c)
add_subdirectory(costmap)
add_subdirectory(field)
add_subdirectory(mesh)
