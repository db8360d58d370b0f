vxr_sources(voxrig-io build.c parse.c values.c xml.c)
