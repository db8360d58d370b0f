include(median.cmake)
vxr_sources(voxrig
    difference.c difference_simd.c difference_cuda.cu
    depth_filter.c depth_filter_simd.c depth_filter_cuda.cu)
