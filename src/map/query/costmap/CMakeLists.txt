vxr_sources(voxrig costmap.c passes_cuda.cu)
