add_library(test_scenery STATIC scenery.c)
target_link_libraries(test_scenery PUBLIC test_support)

vxr_test(track LIBRARIES test_scenery)
vxr_test(track_troubles LIBRARIES test_scenery)
vxr_test(track_command)
vxr_test(track_real LIBRARIES test_scenery voxrig-io)
vxr_test(track_rig LIBRARIES test_scenery test_rigging)
