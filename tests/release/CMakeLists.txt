# What worked with the release still does, and gives the same bytes.
foreach(inputs simulated real)
    add_test(NAME release_${inputs}_maps WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/maps ${PROJECT_BINARY_DIR}/voxrig ${inputs})
    list(APPEND tests release_${inputs}_maps)
endforeach()
if(VOXRIG_PYTHON AND VOXRIG_INSTALL)
    add_test(NAME release_programs
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs ${PROJECT_BINARY_DIR})
    list(APPEND tests release_programs)
endif()
set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200 LABELS release)
