vxr_bench(surface SOURCES shoot.c LIBRARIES voxrig-io)
