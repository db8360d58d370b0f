add_library(test_shots STATIC shots.c)
target_link_libraries(test_shots PUBLIC test_scenes)

vxr_test(surface_rule SOURCES oracle.c oracle_depth.c oracle_scan.c LIBRARIES test_shots)
foreach(name surface_api surface_edit surface_render surface_shape)
    vxr_test(${name} LIBRARIES test_shots)
endforeach()
