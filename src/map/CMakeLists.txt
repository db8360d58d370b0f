vxr_sources(voxrig
    block_store.c census.c census_cuda.cu changes.c distance_cuda.cu distance_simd.c edit.c frame.c
    frame_cuda.cu frame_plan.c frame_simd.c map.c marks.c passes.c passes_cuda.cu query.c)
