add_library(test_stage STATIC scores.c stage.c)
target_link_libraries(test_stage PUBLIC test_support)

foreach(name moving_rule moving_api moving_people moving_street moving_bits moving_real)
    vxr_test(${name} LIBRARIES test_stage)
endforeach()
vxr_test(moving_rig LIBRARIES test_stage voxrig-io)
vxr_test(moving_command LIBRARIES voxrig-io)
