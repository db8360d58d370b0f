vxr_sources(voxrig count.c count_cuda.cu occupancy.c occupancy_cuda.cu update_simd.c)
