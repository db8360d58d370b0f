vxr_sources(voxrig-io output.c)
vxr_add_subdirectories(.)
