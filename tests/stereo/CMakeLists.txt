add_library(stereo_support STATIC oracle.c oracle_accurate.c scene.c)
target_link_libraries(stereo_support PUBLIC test_support)

vxr_test(stereo LIBRARIES stereo_support)
vxr_test(stereo_data LIBRARIES stereo_support voxrig-io)
vxr_test(stereo_errors LIBRARIES stereo_support)
vxr_test(stereo_inspect LIBRARIES stereo_support)
vxr_test(stereo_oracle LIBRARIES stereo_support)
