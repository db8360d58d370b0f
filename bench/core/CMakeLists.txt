vxr_bench(pool)
if(VOXRIG_HAVE_CUDA)
    target_include_directories(bench_pool SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
