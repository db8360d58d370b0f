vxr_test(ros_output LIBRARIES test_maps test_stage)

add_executable(write_messages write_messages.c)
target_link_libraries(write_messages PRIVATE test_maps test_stage)
pkg_check_modules(OCTOMAP IMPORTED_TARGET octomap)
find_program(PYTHON python3)
if(PYTHON AND OCTOMAP_FOUND AND NOT VOXRIG_FUZZ)
    enable_language(CXX)
    add_executable(octomap_leaves octomap_leaves.cpp)
    target_link_libraries(octomap_leaves PRIVATE PkgConfig::OCTOMAP)
    add_test(NAME ros_output_peers
        COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_ros_output_peers.py
            $<TARGET_FILE:write_messages> $<TARGET_FILE:octomap_leaves>
            ${CMAKE_CROSSCOMPILING_EMULATOR})
else()
    add_test(NAME ros_output_peers COMMAND sh -c "echo OctoMap is not installed; exit 77")
endif()
set_tests_properties(ros_output_peers PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS ros_output)
