vxr_sources(voxrig-io
    band.c costmap.c costmap_files.c costmap_query.c
    drawn_mesh.c map_file.c occupied.c octree_read.c
    octree_write.c page.c picture.c picture_canvas.c picture_lines.c picture_mesh.c
    picture_voxels.c saved_map.c shell.c states.c upright.c view.c voxel_colours.c vxm.c
    vxm_sections.c)

file(GLOB page_sources CONFIGURE_DEPENDS page/*)
set(page_bytes ${CMAKE_CURRENT_BINARY_DIR}/page_bytes.h)
add_custom_command(OUTPUT ${page_bytes} DEPENDS ${page_sources}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_bytes} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake)
add_custom_target(map_page DEPENDS ${page_bytes})
add_dependencies(voxrig-io map_page)
target_include_directories(voxrig-io PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
