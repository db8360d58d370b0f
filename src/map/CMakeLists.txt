vxr_sources(voxrig
    block_store.c census.c census_cuda.cu frame.c frame_cuda.cu frame_plan.c frame_simd.c map.c
    snapshot.c voxels.c)
