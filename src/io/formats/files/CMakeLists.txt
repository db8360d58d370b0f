vxr_sources(voxrig-io files.c paths.c)
