vxr_test(field LIBRARIES test_scenes)
vxr_test(costs LIBRARIES test_scenes voxrig-io)
target_include_directories(test_field PRIVATE ../map)
target_include_directories(test_costs PRIVATE ../map)
