vxr_sources(voxrig blocks.c changes.c edit.c frames.c layers.c map.c moving.c surface.c)
add_subdirectory(query)
