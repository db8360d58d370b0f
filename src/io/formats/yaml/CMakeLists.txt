vxr_sources(voxrig-io parse.c values.c)
