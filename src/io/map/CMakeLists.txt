find_package(PkgConfig REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
target_link_libraries(voxrig-io PRIVATE PkgConfig::DEFLATE)
vxr_sources(voxrig-io costmap.c map_file.c occupied.c octree_read.c octree_write.c picture.c
    picture_lines.c picture_voxels.c quoted.c surface.c upright.c view.c vxm.c)
