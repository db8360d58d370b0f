add_library(test_rigging STATIC rigging.c)
target_link_libraries(test_rigging PUBLIC test_support)

foreach(name rig_calls rig_live rig_poses rig_replay rig_stages)
    vxr_test(${name} LIBRARIES test_rigging)
endforeach()
