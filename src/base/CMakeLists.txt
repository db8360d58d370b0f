vxr_sources(voxrig common.c pixels.c prefetch.c processor.c status.c threads.c)
