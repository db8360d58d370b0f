vxr_sources(voxrig changes.c edit.c frames.c layers.c map.c)
add_subdirectory(query)
