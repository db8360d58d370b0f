add_library(test_maps STATIC maps.c)
target_link_libraries(test_maps PUBLIC test_support voxrig-io)

foreach(name costmap lidar_paths live_saves map_commands map_page map_picture map_saving octree_files recorded_views
        voxel_lists vxm)
    vxr_test(${name} LIBRARIES test_maps)
endforeach()
vxr_test(vxm_sections LIBRARIES test_maps PkgConfig::VOXRIG_FORMATS)

vxr_fuzz(octree SOURCES fuzz_maps.c)
vxr_fuzz(vxm SOURCES fuzz_maps.c LIBRARIES PkgConfig::VOXRIG_FORMATS)

pkg_check_modules(OCTOMAP IMPORTED_TARGET octomap)
if(OCTOMAP_FOUND AND NOT VOXRIG_FUZZ)
    enable_language(CXX)
    vxr_test(octomap_files SOURCES octomap_peer.cpp LIBRARIES test_maps PkgConfig::OCTOMAP)
else()
    add_test(NAME octomap_files COMMAND sh -c "echo OctoMap is not installed; exit 77")
    set_tests_properties(octomap_files PROPERTIES SKIP_RETURN_CODE 77)
endif()
