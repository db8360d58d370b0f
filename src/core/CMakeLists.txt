vxr_sources(voxrig
    arena.c backend_cpu.c backend_cuda.c buffer.c buffer_set.c checked.c common.c device.c fault.c
    handle.c image.c image_array.c job.c last_words.c pixels.c pointer.c pool.c processor.c
    status.c storage.c stream.c timer.c view.c workers.c)
if(VOXRIG_HAVE_CUDA)
    target_include_directories(voxrig SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
