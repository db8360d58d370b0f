add_library(test_shapes STATIC shapes.c)
target_link_libraries(test_shapes PUBLIC test_support)

vxr_test(mesh SOURCES oracle.c LIBRARIES test_shapes)
vxr_test(mesh_watch LIBRARIES test_shapes)
vxr_test(mesh_files LIBRARIES test_maps)
vxr_test(mesh_command)

add_executable(write_ball write_ball.c)
target_link_libraries(write_ball PRIVATE test_shapes voxrig-io)
find_program(PYTHON python3)
if(PYTHON)
    add_test(NAME mesh_peers COMMAND ${PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_mesh_peers.py
        ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:write_ball>)
else()
    add_test(NAME mesh_peers COMMAND sh -c "exit 77")
endif()
set_tests_properties(mesh_peers PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS mesh)
