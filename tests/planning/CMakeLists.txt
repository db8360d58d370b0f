vxr_test(field LIBRARIES test_scenes)
target_include_directories(test_field PRIVATE ../map)
