vxr_sources(voxrig
    arrays.c cases.c digests.c islands.c kernels.c mesh_cuda.cu mesh_simd.c record_sort.c
    sources.c watch.c whole.c)
