vxr_bench(surface SOURCES shoot.c LIBRARIES voxrig-io)
vxr_bench(mesh SOURCES shoot.c LIBRARIES voxrig-io)
vxr_bench(chain SOURCES shoot.c LIBRARIES voxrig-io)
